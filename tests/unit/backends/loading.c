/* When LLVM is loaded, what it may share with its host, and what happens where the system refuses. */
#include "blob.h"
#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool maps_have(const char *text)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    EXPECT(maps);
    bool found = false;
    for (char line[1024]; fgets(line, sizeof(line), maps);)
        found |= strstr(line, text) != NULL;
    (void)fclose(maps);
    return found;
}

static void compile_and_run(struct test *t, uint32_t addend)
{
    char message[256] = "";
    struct program_jit_code code;
    enum program_jit_status status =
        program_jit_compile(blob_adder(t, addend), "adder", NULL, &code, message, sizeof(message));
    EXPECT_MSG(status == PROGRAM_JIT_OK, "%s", message);
    blob_expect_adder(&code, addend);
    program_jit_free(&code);
}

static void expect_unavailable(struct test *t, const char *reason)
{
    char message[256] = "";
    struct program_jit_code code;
    EXPECT_EQ(program_jit_compile(blob_adder(t, 1), "adder", NULL, &code, message, sizeof(message)),
              PROGRAM_JIT_UNAVAILABLE);
    EXPECT_CONTAINS(message, reason);
}

static void expect_exit_status(pid_t child, int expected)
{
    int status;
    EXPECT(waitpid(child, &status, 0) == child && WIFEXITED(status));
    EXPECT_EQ(WEXITSTATUS(status), expected);
}

/* Makes a system call fail if one of its arguments has any of these bits. */
static void refuse(uint32_t call, uint32_t argument, uint32_t bits, uint32_t error)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + sizeof(uint64_t) * argument),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, bits, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ARRAY_COUNT(filter), filter}))
        test_skip("no seccomp filters");
}

TEST(a_warm_cache_gives_code_without_llvm)
{
    setenv("SCORIA_CACHE", test_directory(t), true);
    blob_choose(BLOB_JIT);
    pid_t child = fork();
    if (!child) {
        compile_and_run(t, 7);
        _exit(maps_have(GALLIVM_MODULE_FILE));
    }
    expect_exit_status(child, true);

    compile_and_run(t, 7);
    EXPECT(!maps_have(GALLIVM_MODULE_FILE) && !maps_have("LLVM"));
    compile_and_run(t, 8);
}

TEST(a_full_disk_changes_nothing_and_keeps_no_draft)
{
    const char *folder = test_directory(t);
    setenv("SCORIA_CACHE", folder, true);
    blob_choose(BLOB_JIT);
    refuse(SYS_write, 0, 0, 0); /* Refuses nothing, but skips the test before it forks. */
    pid_t child = fork();
    if (!child) {
        for (int fd = 0; fd <= 3;)
            fd = dup(STDERR_FILENO);
        refuse(SYS_write, 0, ~3U, ENOSPC); /* Every descriptor that is opened from here on. */
        compile_and_run(t, 3);
        _exit(0);
    }
    expect_exit_status(child, 0);
    EXPECT(!access(test_format(t, "%s/code-%u", folder, geteuid()), F_OK));
    glob_t found;
    EXPECT_EQ(glob(test_format(t, "%s/*/*/*", folder), 0, NULL, &found), GLOB_NOMATCH);
}

TEST(code_is_never_writable_and_its_mapping_ends_with_it)
{
    blob_choose(BLOB_JIT);
    char message[256];
    struct program_jit_code code;
    EXPECT_EQ(program_jit_compile(blob_adder(t, 1), "adder", NULL, &code, message, sizeof(message)), PROGRAM_JIT_OK);
    const char *range = test_format(t, "%lx-", (uintptr_t)code.entry - GALLIVM_ENTRY_OFFSET);
    EXPECT(maps_have(test_format(t, "%s%lx r-xp", range, util_align((uintptr_t)code.entry, (uint64_t)getpagesize()))));
    program_jit_free(&code);
    EXPECT(!maps_have(range));
}

TEST(without_executable_memory_llvm_is_not_even_loaded)
{
    blob_choose(BLOB_JIT);
    refuse(SYS_mprotect, 2, PROT_EXEC, EACCES);
    expect_unavailable(t, "executable memory");
    EXPECT(!maps_have(GALLIVM_MODULE_FILE));
}

TEST(a_late_dlopen_may_be_refused)
{
    blob_choose(BLOB_JIT);
    refuse(SYS_mmap, 2, PROT_EXEC, EPERM);
    expect_unavailable(t, GALLIVM_MODULE_FILE);
}

TEST(the_baseline_never_compiles)
{
    setenv("SCORIA_ISA", "baseline", true);
    expect_unavailable(t, "baseline");
}

TEST(the_host_may_have_any_llvm_of_its_own)
{
    blob_choose(BLOB_JIT);
    glob_t found;
    if (glob("/usr/lib/*/libLLVM*.so*.1", 0, NULL, &found))
        test_skip("no shared LLVM is installed");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        test_context("%s", found.gl_pathv[i]);
        pid_t child = fork();
        if (!child) {
            void *library = dlopen(found.gl_pathv[i], RTLD_LAZY | RTLD_GLOBAL);
            EXPECT(library);
            void *(*create_context)(void) = (void *(*)(void))dlsym(library, "LLVMContextCreate");
            void (*dispose_context)(void *) = (void (*)(void *))dlsym(library, "LLVMContextDispose");
            void *context = create_context();
            compile_and_run(t, 5);
            dispose_context(context);
            _exit(0);
        }
        expect_exit_status(child, 0);
    }
    globfree(&found);
}

TEST(the_module_shows_its_host_nothing_of_llvm)
{
    blob_choose(BLOB_JIT);
    compile_and_run(t, 1);
    EXPECT(!dlsym(RTLD_DEFAULT, "LLVMContextCreate") && !dlsym(RTLD_DEFAULT, GALLIVM_MODULE_SYMBOL));
}

static pthread_t compiler;
static atomic_bool exiting;

/* As the driver does when it is unloaded. */
static void stop_compiler(void)
{
    exiting = true;
    pthread_join(compiler, NULL);
}

static void *compile_until_exit(void *flat)
{
    struct gallivm_output output;
    while (program_jit_generate(flat, program_jit_target(), GALLIVM_CODE, &exiting, &output) == PROGRAM_JIT_OK)
        free(output.bytes);
    return NULL;
}

static void exit_at_many_moments(struct test *t)
{
    for (uint32_t delay_ms = 0; delay_ms < 100; delay_ms += 1 + delay_ms / 3) {
        test_context("after %u ms", delay_ms);
        pid_t child = fork();
        if (!child) {
            EXPECT(!atexit(stop_compiler));
            EXPECT(util_thread_start(&compiler, "compile", compile_until_exit, (void *)blob_adder(t, 1)));
            usleep(1000 * delay_ms);
            exit(0);
        }
        expect_exit_status(child, 0);
    }
}

TEST(a_process_may_exit_while_llvm_compiles)
{
    blob_choose(BLOB_JIT);
    compile_and_run(t, 1);
    exit_at_many_moments(t);
}

TEST(a_process_may_exit_while_a_linked_in_llvm_loads)
{
    blob_choose(BLOB_JIT);
    pid_t child = fork();
    if (!child) {
        compile_and_run(t, 1);
        _exit(maps_have("libLLVM"));
    }
    int status;
    EXPECT(waitpid(child, &status, 0) == child && WIFEXITED(status));
    if (WEXITSTATUS(status))
        test_skip("this build uses a shared LLVM");
    exit_at_many_moments(t);
}

static void *abandon_soon(void *flag)
{
    usleep(2000);
    *(atomic_bool *)flag = true;
    return NULL;
}

TEST(a_running_compile_can_be_abandoned_and_the_next_one_works)
{
    blob_choose(BLOB_JIT);
    struct blob *blob = blob_new(t);
    uint32_t value = blob_load(blob, IR_U32, IR_VARYING, 0), divisor = value;
    for (uint32_t i = 0; i < 500; i++)
        value = blob_op(blob, IR_OP_udiv, IR_U32, IR_VARYING, value, divisor);
    blob_store(blob, 0, value);
    const struct ir_flat *flat = blob_finish(blob);

    atomic_bool abandon = false;
    pthread_t thread;
    struct gallivm_output output;
    EXPECT(!pthread_create(&thread, NULL, abandon_soon, &abandon));
    EXPECT_EQ(program_jit_generate(flat, program_jit_target(), GALLIVM_CODE, &abandon, &output), PROGRAM_JIT_CANCELLED);
    pthread_join(thread, NULL);
    compile_and_run(t, 9);
}

TEST(code_can_be_dumped_and_named_for_perf)
{
    const char *folder = test_directory(t), *map = test_format(t, "/tmp/perf-%d.map", getpid());
    setenv("SCORIA_DUMP", folder, true);
    setenv("SCORIA_PERF", "1", true);
    blob_choose(BLOB_JIT);
    compile_and_run(t, 12345);
    const char *names = test_read_file(t, map, NULL);
    unlink(map);
    EXPECT_CONTAINS(names, " scoria_adder\n");
    EXPECT_CONTAINS(test_read_file(t, test_format(t, "%s/adder.ll", folder), NULL), "i32 12345");
    EXPECT_CONTAINS(test_read_file(t, test_format(t, "%s/adder.s", folder), NULL), "routine:");
}

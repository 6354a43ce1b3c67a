/* When LLVM is loaded, what it may share with its host, and what happens where the system refuses. */
#include "blob.h"
#include "harness/sandbox.h"
#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static enum program_code_status generate(const struct ir_flat *flat, struct program_llvm_waiter *waiter,
                                         struct gallivm_output *output)
{
    return program_llvm_generate(flat, program_llvm_target(), GALLIVM_CODE, waiter, output);
}

static void compile_and_run(struct test *t, uint32_t addend)
{
    struct gallivm_output output;
    struct program_mapping code;
    EXPECT_MSG(generate(blob_adder(t, addend), NULL, &output) == PROGRAM_CODE_OK, "%s", output.message);
    EXPECT_EQ(program_map_code(output.bytes, output.size_bytes, &code), PROGRAM_CODE_OK);
    free(output.bytes);
    blob_expect_adder(&code, addend);
    program_unmap_code(&code);
}

static void expect_unavailable(struct test *t, const char *reason)
{
    struct gallivm_output output;
    EXPECT_EQ(generate(blob_adder(t, 1), NULL, &output), PROGRAM_CODE_UNAVAILABLE);
    EXPECT_CONTAINS(output.message, reason);
}

TEST(a_late_dlopen_may_be_refused)
{
    blob_choose(BLOB_JIT);
    test_refuse_call(SYS_mmap, 2, PROT_EXEC, EPERM);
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
        if (test_is_child()) {
            void *library = dlopen(found.gl_pathv[i], RTLD_LAZY | RTLD_GLOBAL);
            EXPECT(library);
            void *(*create_context)(void) = (void *(*)(void))dlsym(library, "LLVMContextCreate");
            void (*dispose_context)(void *) = (void (*)(void *))dlsym(library, "LLVMContextDispose");
            void *context = create_context();
            compile_and_run(t, 5);
            dispose_context(context);
            _exit(0);
        }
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

static bool waits_until_exit(struct program_llvm_waiter *waiter)
{
    return !exiting;
}

static void *compile_until_exit(void *flat)
{
    struct gallivm_output output;
    while (generate(flat, &(struct program_llvm_waiter){waits_until_exit}, &output) == PROGRAM_CODE_OK)
        free(output.bytes);
    return NULL;
}

static void exit_at_many_moments(struct test *t)
{
    for (uint32_t delay_ms = 0; delay_ms < 100; delay_ms += 1 + delay_ms / 3) {
        test_context("after %u ms", delay_ms);
        if (test_is_child()) {
            EXPECT(!atexit(stop_compiler));
            EXPECT(util_thread_start(&compiler, "compile", compile_until_exit, (void *)blob_adder(t, 1)));
            usleep(1000 * delay_ms);
            exit(0);
        }
    }
}

TEST(a_process_may_exit_while_llvm_compiles)
{
    blob_choose(BLOB_JIT);
    compile_and_run(t, 1);
    exit_at_many_moments(t);
}

TEST(a_process_may_exit_while_llvm_loads)
{
    blob_choose(BLOB_JIT);
    exit_at_many_moments(t);
}

/* LLVM takes a while over it, and some megabytes. */
static const struct ir_flat *long_function(struct test *t)
{
    struct blob *blob = blob_new(t);
    uint32_t value = blob_load(blob, IR_U32, IR_VARYING, 0), divisor = value;
    for (uint32_t i = 0; i < 500; i++)
        value = blob_op(blob, IR_OP_udiv, IR_U32, IR_VARYING, value, divisor);
    blob_store(blob, 0, value);
    return blob_finish(blob);
}

static bool waits_once(struct program_llvm_waiter *waiter)
{
    static uint32_t calls;
    return calls++ < 2;
}

TEST(a_running_compile_can_be_abandoned_and_the_next_one_works)
{
    blob_choose(BLOB_JIT);
    struct gallivm_output output;
    EXPECT_EQ(generate(long_function(t), &(struct program_llvm_waiter){waits_once}, &output), PROGRAM_CODE_ABANDONED);
    compile_and_run(t, 9);
}

/* The sanitizers' own allocators end the process. */
static void need_plain_heap(void)
{
    if (dlsym(RTLD_DEFAULT, "__sanitizer_get_allocated_size"))
        test_skip("a sanitizer needs more address space");
}

static void limit_to(int resource, uint64_t limit_bytes)
{
    struct rlimit limit, set;
    EXPECT(!getrlimit(resource, &limit));
    limit.rlim_cur = limit_bytes;
    if (setrlimit(resource, &limit) || getrlimit(resource, &set) || set.rlim_cur != limit_bytes)
        test_skip("memory cannot be limited here");
}

TEST(no_limit_on_address_space_lets_llvm_end_the_process)
{
    enum { MIB = 1 << 20, ENOUGH_MIB = 1000 };
    blob_choose(BLOB_JIT);
    need_plain_heap();
    limit_to(RLIMIT_AS, RLIM_INFINITY - 1);
    const struct ir_flat *flat = blob_adder(t, 1);
    const uint64_t used_bytes = strtoull(test_read_file(t, "/proc/self/statm", NULL), NULL, 10) * getpagesize();
    for (uint64_t spare_mib = 0; spare_mib <= ENOUGH_MIB; spare_mib += spare_mib < 280 ? 4 : 80) {
        test_context("%u MiB to spare", (uint32_t)spare_mib);
        if (!test_is_child())
            continue;
        struct gallivm_output output;
        limit_to(RLIMIT_AS, used_bytes + spare_mib * MIB);
        const enum program_code_status status = generate(flat, NULL, &output);
        EXPECT_MSG(status == PROGRAM_CODE_OK || (spare_mib < ENOUGH_MIB && strstr(output.message, "memory")), "%s",
                   output.message);
        _exit(0);
    }
}

/* Once LLVM is well under way. The limit on data also stops a heap from growing into the address space that it has
 * reserved. */
static bool takes_all_memory(struct program_llvm_waiter *waiter)
{
    enum { GROWTH_KIB = 2048 };
    static long first_kib;
    struct rusage usage;
    EXPECT(!getrusage(RUSAGE_SELF, &usage));
    first_kib = first_kib ? first_kib : usage.ru_maxrss;
    if (usage.ru_maxrss > first_kib + GROWTH_KIB)
        limit_to(RLIMIT_DATA, 1);
    return true;
}

TEST(memory_that_runs_out_in_mid_compile_costs_only_llvm)
{
    blob_choose(BLOB_JIT);
    need_plain_heap();
    compile_and_run(t, 1);
    const struct ir_flat *flat = long_function(t);
    struct rlimit usual;
    EXPECT(!getrlimit(RLIMIT_DATA, &usual));
    limit_to(RLIMIT_DATA, usual.rlim_cur - 1);
    struct gallivm_output output;
    const enum program_code_status status = generate(flat, &(struct program_llvm_waiter){takes_all_memory}, &output);
    EXPECT(!setrlimit(RLIMIT_DATA, &usual));
    EXPECT_EQ(status, PROGRAM_CODE_REFUSED);
    EXPECT_CONTAINS(output.message, "memory");
}

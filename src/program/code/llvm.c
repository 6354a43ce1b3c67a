/* Finds, opens and calls the module that holds LLVM, so that LLVM cannot end the application.
 *
 * The module lies next to the file that this code is linked into. It is opened by the first compile, with its symbols
 * kept local, and never closed: LLVM cannot be unloaded and loaded again. Each compile runs on a thread of its own,
 * since LLVM recurses deeply, and cannot be interrupted, only left behind.
 *
 * Exit:   the module drops LLVM's requests for destructors, so a process may exit at any time. It can do that for a
 *         shared LLVM only in a namespace of its own, where that is the module's private copy.
 * Memory: LLVM is loaded and started only with room to spare. Should it run out all the same, the module leaves the
 *         compile where it is, and refuses all later ones. */
#include "program/code/llvm.h"
#include "program/code/build_id.h"
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>
enum {
    /* Address space for the libraries, with what a shared LLVM depends on. */
    LIBRARY_BYTES = (GALLIVM_STATIC_LLVM ? 64 : 320) << 20,
    /* Memory that a compile may touch, with a wide margin. */
    SPARE_BYTES = 64 << 20,
    BYTES_PER_INSTR = 16 << 10,
    LOW_PRIORITY = 10,
};

static_assert((int)GALLIVM_ENTRY_OFFSET == PROGRAM_ENTRY_OFFSET, "Code is mapped alike, whoever made it");

struct gallivm_target program_llvm_target(void)
{
#ifdef __x86_64__
    uint8_t slice_lanes = util_isa() == UTIL_ISA_AVX512 ? 16 : 8;
#else
    uint8_t slice_lanes = 4;
#endif
    return (struct gallivm_target){.isa = util_isa(), .slice_lanes = slice_lanes, .gathers = util_has_fast_gathers()};
}

static struct {
    char path[PATH_MAX + sizeof(GALLIVM_MODULE_FILE)]; /* Empty if the module's folder is not known. */
    bool exists;
    struct util_digest id;
} file;

static struct {
    _Atomic(const struct gallivm_module *) module;
    char failure[sizeof(((struct gallivm_output *)NULL)->message)];
    atomic_uint running;
    atomic_int process; /* The one that started the latest compile. */
} loaded;

/* NULL if this code is part of the program itself. */
static struct link_map *own_library(void)
{
    Dl_info info;
    struct link_map *self = NULL;
    return dladdr1(&file, &info, (void **)&self, RTLD_DL_LINKMAP) && self && self->l_name[0] ? self : NULL;
}

/* The loader noted the folder when it opened the driver, so a later chdir() does no harm. */
static bool find_own_folder(char folder[PATH_MAX])
{
    struct link_map *self = own_library();
    if (self)
        return dlinfo(self, RTLD_DI_ORIGIN, folder) == 0;
    if (!realpath("/proc/self/exe", folder))
        return false;
    *strrchr(folder, '/') = '\0';
    return true;
}

static void find_file(void)
{
    if (!find_own_folder(file.path))
        return;
    memcpy(file.path + strlen(file.path), "/" GALLIVM_MODULE_FILE, sizeof("/" GALLIVM_MODULE_FILE));
    file.exists = program_file_build_id(file.path, &file.id) || !access(file.path, R_OK);
}

bool program_llvm_exists(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_file);
    return file.exists;
}

struct util_digest program_llvm_build_id(void)
{
    return program_llvm_exists() ? file.id : (struct util_digest){0};
}

static void open_module(void)
{
    const uint64_t traced = util_trace_begin();
    const int flags = RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE;
    void *library = GALLIVM_STATIC_LLVM ? dlopen(file.path, flags) : dlmopen(LM_ID_NEWLM, file.path, flags);
    util_trace_end(traced, "compile", "load LLVM");
    const struct gallivm_module *module = library ? dlsym(library, GALLIVM_MODULE_SYMBOL) : NULL;
    if (!module)
        (void)snprintf(loaded.failure, sizeof(loaded.failure), "%s", dlerror());
    else if (strcmp(module->version, SCORIA_VERSION) != 0 || module->op_count != IR_OP_COUNT)
        (void)snprintf(loaded.failure, sizeof(loaded.failure), "%s is from another release", GALLIVM_MODULE_FILE);
    else
        loaded.module = module;
}

/* A mapping that is never touched meets the limits on address space, data and committed memory, and costs nothing.
 * It comes second, after the thread's first allocation has reserved its heap. */
static bool has_room(const struct ir_flat *flat)
{
    const size_t work_bytes = SPARE_BYTES + (size_t)flat->instr_count * BYTES_PER_INSTR;
    if (util_free_memory_bytes() < work_bytes)
        return false;
    const size_t address_bytes = work_bytes + (loaded.module ? 0 : LIBRARY_BYTES);
    void *probe = mmap(NULL, address_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (probe == MAP_FAILED)
        return false;
    munmap(probe, address_bytes);
    return true;
}

/* A compile has a copy of all that it reads, so that its caller can leave. The caller and the thread each hold it. */
struct job {
    struct gallivm_target target;
    enum gallivm_form form;
    bool is_urgent;
    enum program_code_status status;
    struct gallivm_output output;
    atomic_uint references;
    _Alignas(max_align_t) uint8_t flat[];
};

static void release(struct job *job)
{
    if (util_unref(&job->references)) {
        free(job->output.bytes);
        free(job);
    }
}

/* The module's heap may not be ours, so its bytes are copied. */
static enum program_code_status call_module(const struct gallivm_module *module, struct job *job)
{
    if (!module->compile((const struct ir_flat *)job->flat, job->target, job->form, &job->output))
        return PROGRAM_CODE_REFUSED;
    uint8_t *bytes = job->output.bytes;
    job->output.bytes = calloc(1, job->output.size_bytes + 1);
    if (job->output.bytes)
        memcpy(job->output.bytes, bytes, job->output.size_bytes);
    else
        (void)snprintf(job->output.message, sizeof(job->output.message), "no memory for LLVM's output");
    module->free(bytes);
    return job->output.bytes ? PROGRAM_CODE_OK : PROGRAM_CODE_REFUSED;
}

static enum program_code_status fail(struct gallivm_output *output, enum program_code_status status, const char *reason)
{
    *output = (struct gallivm_output){0};
    (void)snprintf(output->message, sizeof(output->message), "%s", reason);
    return status;
}

/* On Linux both are the calling thread's own. A real-time policy, which it may have inherited, knows no niceness. */
static void lower_priority(void)
{
    const int policy = sched_getscheduler(0);
    if (policy == SCHED_FIFO || policy == SCHED_RR)
        sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + LOW_PRIORITY);
}

/* Looking for room on this thread also gives it a heap. The dynamic loader takes the module's thread-local data from
 * that, and would end the process if it could not. */
static enum program_code_status do_job(struct job *job)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!has_room((const struct ir_flat *)job->flat))
        return fail(&job->output, PROGRAM_CODE_REFUSED, "too little memory is left to run LLVM safely");
    pthread_once(&once, open_module);
    if (!loaded.module)
        return fail(&job->output, PROGRAM_CODE_UNAVAILABLE, loaded.failure);
    /* Not before: loading holds a lock that the application may want. */
    if (!job->is_urgent)
        lower_priority();
    return call_module(loaded.module, job);
}

static void *run_job(void *argument)
{
    struct job *job = argument;
    job->status = do_job(job);
    release(job);
    loaded.running--;
    return NULL;
}

/* Returns false if the thread was left running. */
static bool join_unless_abandoned(pthread_t thread, struct program_llvm_waiter *waiter)
{
    enum { POLL_NS = 2000000, SECOND_NS = 1000000000 };
    if (!waiter)
        return !pthread_join(thread, NULL);
    while (waiter->keeps_waiting(waiter)) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += (deadline.tv_nsec + POLL_NS) / SECOND_NS;
        deadline.tv_nsec = (deadline.tv_nsec + POLL_NS) % SECOND_NS;
        if (!pthread_timedjoin_np(thread, NULL, &deadline))
            return true;
    }
    pthread_detach(thread);
    return false;
}

/* A compile that was left running needs this code after the application has closed the driver. */
static void keep_driver_loaded(void)
{
    const struct link_map *self = own_library();
    void *handle = self ? dlopen(self->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) : NULL;
    if (handle)
        dlclose(handle);
}

static enum program_code_status check_start(struct gallivm_output *output)
{
    if (util_isa() == UTIL_ISA_BASELINE)
        return fail(output, PROGRAM_CODE_UNAVAILABLE, "the baseline instruction set has no compiled code");
    if (!program_llvm_exists())
        return fail(output, PROGRAM_CODE_UNAVAILABLE, GALLIVM_MODULE_FILE " is not next to the driver");
    /* Such a fork may have left LLVM's locks held. */
    if (loaded.running && loaded.process != getpid())
        return fail(output, PROGRAM_CODE_UNAVAILABLE, "the process was forked during a compile");
    return PROGRAM_CODE_OK;
}

enum program_code_status program_llvm_generate(const struct ir_flat *flat, struct gallivm_target target,
                                               enum gallivm_form form, struct program_llvm_waiter *waiter,
                                               struct gallivm_output *output)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    enum program_code_status status = check_start(output);
    if (status != PROGRAM_CODE_OK)
        return status;
    if (waiter && !waiter->keeps_waiting(waiter))
        return fail(output, PROGRAM_CODE_ABANDONED, "the compile was abandoned");
    pthread_once(&once, keep_driver_loaded);
    loaded.process = getpid();
    loaded.running++;

    struct job *job = malloc(sizeof(*job) + flat->size_bytes);
    if (job) {
        *job = (struct job){.target = target, .form = form, .is_urgent = !waiter, .references = 2};
        memcpy(job->flat, flat, flat->size_bytes);
    }
    pthread_t thread;
    if (!job || !util_thread_start(&thread, "scoria-llvm", run_job, job)) {
        free(job);
        loaded.running--;
        return fail(output, PROGRAM_CODE_REFUSED, "no memory or no thread for a compile");
    }

    if (join_unless_abandoned(thread, waiter)) {
        status = job->status;
        *output = job->output;
        job->output.bytes = NULL;
    } else {
        status = fail(output, PROGRAM_CODE_ABANDONED, "the compile was abandoned");
    }
    release(job);
    return status;
}

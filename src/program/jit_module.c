/* Finds, opens and calls the module that holds LLVM.
 *
 * The module lies next to the file that this code is linked into. It is opened by the first compile, with its symbols
 * kept local, and never closed: LLVM cannot be unloaded and loaded again.
 *
 * Each compile runs on a thread of its own: LLVM recurses deeply, and cannot be interrupted, only left behind.
 *
 * A module with LLVM linked in has no destructors, so a process may exit at any time. A shared LLVM has some, which
 * exit() runs while other threads go on. Handlers run newest first, so ours is registered after LLVM has made its
 * globals; it waits for the compiles that are running, and refuses new ones. Nothing can guard the moments in which
 * a shared LLVM is still making them, which is why linking it in is the default. */
#include "program/jit.h"
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static struct {
    char path[PATH_MAX + sizeof(GALLIVM_MODULE_FILE)]; /* Empty if the module's folder is not known. */
    bool exists;
    struct util_digest identity;
} file;

static struct {
    const struct gallivm_module *module;
    char failure[sizeof(((struct gallivm_output *)NULL)->message)];
    atomic_uint running, finished;
    atomic_int process; /* The one that started the latest compile. */
    atomic_bool exiting;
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
    struct stat status;
    file.exists = stat(file.path, &status) == 0;
    if (!file.exists)
        return;
    const int64_t facts[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                             (int64_t)util_hash(SCORIA_VERSION, sizeof(SCORIA_VERSION))};
    file.identity = util_digest(facts, sizeof(facts));
}

bool program_jit_module_identity(struct util_digest *identity)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_file);
    *identity = file.identity;
    return file.exists;
}

static void wait_for_compiles(void)
{
    loaded.exiting = true;
    while (loaded.running && loaded.process == getpid())
        nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
}

static bool guard_exit(const struct gallivm_module *module)
{
    return !module->has_destructors || !atexit(wait_for_compiles);
}

static void open_module(void)
{
    struct util_digest identity;
    if (!program_jit_module_identity(&identity)) {
        (void)snprintf(loaded.failure, sizeof(loaded.failure), "%s is not next to the driver", GALLIVM_MODULE_FILE);
        return;
    }
    uint64_t traced = util_trace_begin();
    void *library = dlopen(file.path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    util_trace_end(traced, "compile", "load LLVM");
    const struct gallivm_module *module = library ? dlsym(library, GALLIVM_MODULE_SYMBOL) : NULL;
    if (!module)
        (void)snprintf(loaded.failure, sizeof(loaded.failure), "%s", dlerror());
    else if (strcmp(module->version, SCORIA_VERSION) != 0 || module->op_count != IR_OP_COUNT)
        (void)snprintf(loaded.failure, sizeof(loaded.failure), "%s is from another release", GALLIVM_MODULE_FILE);
    else if (!guard_exit(module))
        (void)snprintf(loaded.failure, sizeof(loaded.failure), "no memory for an exit handler");
    else
        loaded.module = module;
}

/* A compile has a copy of all that it reads, so that its caller can leave. The caller and the thread each hold it. */
struct job {
    struct gallivm_target target;
    enum gallivm_form form;
    enum program_jit_status status;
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

static void *run_job(void *argument)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct job *job = argument;
    pthread_once(&once, open_module);
    if (loaded.module) {
        bool done = loaded.module->compile((const struct ir_flat *)job->flat, job->target, job->form, &job->output);
        job->status = done ? PROGRAM_JIT_OK : PROGRAM_JIT_REFUSED;
        /* LLVM makes some globals on first use. If this fails, the earlier handler still covers the others. */
        if (!loaded.finished++ && !guard_exit(loaded.module))
            util_log(UTIL_LOG_DEBUG, "no memory for an exit handler");
    } else {
        memcpy(job->output.message, loaded.failure, sizeof(loaded.failure));
        job->status = PROGRAM_JIT_UNAVAILABLE;
    }
    release(job);
    loaded.running--;
    return NULL;
}

/* Returns false if the thread was left running. */
static bool join_unless_abandoned(pthread_t thread, const atomic_bool *abandon)
{
    enum { POLL_NS = 5000000, SECOND_NS = 1000000000 };
    while (!abandon || !*abandon) {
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

/* A compile that was left running, and an exit handler, need this code after the application has closed the driver. */
static void keep_driver_loaded(void)
{
    const struct link_map *self = own_library();
    void *handle = self ? dlopen(self->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) : NULL;
    if (handle)
        dlclose(handle);
}

enum program_jit_status program_jit_generate(const struct ir_flat *flat, struct gallivm_target target,
                                             enum gallivm_form form, const atomic_bool *abandon,
                                             struct gallivm_output *output)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    /* A fork in the middle of a compile may have left LLVM's locks held. */
    if (loaded.running && loaded.process != getpid()) {
        *output = (struct gallivm_output){.message = "the process was forked during a compile"};
        return PROGRAM_JIT_UNAVAILABLE;
    }
    *output = (struct gallivm_output){.message = "the compile was abandoned"};
    if (abandon && *abandon)
        return PROGRAM_JIT_CANCELLED;
    pthread_once(&once, keep_driver_loaded);
    loaded.process = getpid();
    loaded.running++;

    struct job *job = loaded.exiting ? NULL : malloc(sizeof(*job) + flat->size_bytes);
    if (job) {
        *job = (struct job){.target = target, .form = form, .references = 2};
        memcpy(job->flat, flat, flat->size_bytes);
    }
    pthread_t thread;
    if (!job || !util_thread_start(&thread, "scoria-llvm", run_job, job)) {
        free(job);
        loaded.running--;
        *output = (struct gallivm_output){.message = "no memory or no thread for a compile"};
        return loaded.exiting ? PROGRAM_JIT_CANCELLED : PROGRAM_JIT_REFUSED;
    }

    enum program_jit_status status = PROGRAM_JIT_CANCELLED;
    if (join_unless_abandoned(thread, abandon)) {
        status = job->status;
        *output = job->output;
        job->output.bytes = NULL;
    }
    release(job);
    return status;
}

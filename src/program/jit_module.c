/* Finds, opens and calls the module that holds LLVM.
 *
 * The module lies next to the file that this code is linked into. It is opened by the first compile, with its symbols
 * kept local, and never closed: LLVM cannot be unloaded and loaded again.
 *
 * exit() runs LLVM's destructors while other threads go on. Handlers run newest first, so one of ours is registered
 * after LLVM has made its globals; it waits for the compiles that are running, and refuses new ones. */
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

/* The loader noted the folder when it opened the driver, so a later chdir() does no harm. */
static bool find_own_folder(char folder[PATH_MAX])
{
    Dl_info info;
    struct link_map *self = NULL;
    if (dladdr1(&file, &info, (void **)&self, RTLD_DL_LINKMAP) && self && self->l_name[0])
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
    else if (atexit(wait_for_compiles))
        (void)snprintf(loaded.failure, sizeof(loaded.failure), "no memory for an exit handler");
    else
        loaded.module = module;
}

struct request {
    const struct ir_flat *flat;
    struct gallivm_target target;
    enum gallivm_form form;
    struct gallivm_output *output;
    enum program_jit_status status;
};

static void *generate(void *argument)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct request *request = argument;
    pthread_once(&once, open_module);
    if (!loaded.module) {
        memcpy(request->output->message, loaded.failure, sizeof(loaded.failure));
        request->status = PROGRAM_JIT_UNAVAILABLE;
        return NULL;
    }
    bool done = loaded.module->compile(request->flat, request->target, request->form, request->output);
    /* LLVM makes some globals on first use. If this fails, the earlier handler still covers the others. */
    if (!loaded.finished++ && atexit(wait_for_compiles))
        util_log(UTIL_LOG_DEBUG, "no memory for an exit handler");
    request->status = done ? PROGRAM_JIT_OK : PROGRAM_JIT_REFUSED;
    return NULL;
}

enum program_jit_status program_jit_generate(const struct ir_flat *flat, struct gallivm_target target,
                                             enum gallivm_form form, struct gallivm_output *output)
{
    /* A fork in the middle of a compile may have left LLVM's locks held. */
    if (loaded.running && loaded.process != getpid()) {
        *output = (struct gallivm_output){.message = "the process was forked during a compile"};
        return PROGRAM_JIT_UNAVAILABLE;
    }
    struct request request = {flat, target, form, output, PROGRAM_JIT_REFUSED};
    loaded.process = getpid();
    loaded.running++;
    /* LLVM recurses deeply, so it gets a driver thread's stack whoever calls. */
    pthread_t thread;
    *output = (struct gallivm_output){.message = "no thread could be started"};
    if (loaded.exiting)
        request.status = PROGRAM_JIT_CANCELLED;
    else if (util_thread_start(&thread, "scoria-llvm", generate, &request))
        pthread_join(thread, NULL);
    loaded.running--;
    return request.status;
}

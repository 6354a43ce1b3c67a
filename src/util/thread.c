#include "util/thread.h"
#include "util/cpu.h"
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { STACK_BYTES = 8 << 20 };

struct scheduling {
    cpu_set_t processors; /* Empty if the system would not say. */
    int policy;           /* Negative likewise. */
    struct sched_param parameters;
    int niceness;
};

struct start {
    void *(*main)(void *);
    void *argument;
    bool inherits;
};

/* Word by word and without a lock, which a fork could leave held. A mix of two notes does no harm. */
static _Atomic uint32_t noted[sizeof(struct scheduling) / sizeof(uint32_t)];
static atomic_bool has_noted;
static _Thread_local bool is_driver_thread;

/* Of a thread by its id, or of the caller by zero. */
static struct scheduling scheduling_of(pid_t thread)
{
    struct scheduling scheduling = {.policy = sched_getscheduler(thread),
                                    .niceness = getpriority(PRIO_PROCESS, thread)};
    if (sched_getaffinity(thread, sizeof(scheduling.processors), &scheduling.processors))
        CPU_ZERO(&scheduling.processors);
    if (sched_getparam(thread, &scheduling.parameters))
        scheduling.policy = -1;
    return scheduling;
}

void util_threads_note_process(void)
{
    struct scheduling process = scheduling_of(getpid());
    cpu_set_t own;
    if (!sched_getaffinity(0, sizeof(own), &own))
        CPU_OR(&process.processors, &process.processors, &own);
    uint32_t words[ARRAY_COUNT(noted)];
    memcpy(words, &process, sizeof(words));
    for (size_t i = 0; i < ARRAY_COUNT(words); i++)
        atomic_store_explicit(&noted[i], words[i], memory_order_relaxed);
    has_noted = true;
}

static struct scheduling process_scheduling(void)
{
    if (!has_noted)
        util_threads_note_process();
    uint32_t words[ARRAY_COUNT(noted)];
    for (size_t i = 0; i < ARRAY_COUNT(words); i++)
        words[i] = atomic_load_explicit(&noted[i], memory_order_relaxed);
    struct scheduling process;
    memcpy(&process, words, sizeof(process));
    return process;
}

uint32_t util_threads_processor_count(void)
{
    const struct scheduling process = process_scheduling();
    const int count = CPU_COUNT(&process.processors);
    return (uint32_t)(count ? count : sysconf(_SC_NPROCESSORS_ONLN));
}

/* Only what differs is set, since sandboxes watch these calls. A refusal leaves the thread as it was made. */
static void take_process_scheduling(void)
{
    const struct scheduling process = process_scheduling(), own = scheduling_of(0);
    if (CPU_COUNT(&process.processors) && !CPU_EQUAL(&process.processors, &own.processors))
        sched_setaffinity(0, sizeof(process.processors), &process.processors);
    if (process.policy < 0)
        return;
    if (process.policy != own.policy || process.parameters.sched_priority != own.parameters.sched_priority)
        sched_setscheduler(0, process.policy, &process.parameters);
    if (process.niceness != own.niceness)
        setpriority(PRIO_PROCESS, 0, process.niceness);
}

static void *begin(void *argument)
{
    const struct start start = *(struct start *)argument;
    free(argument);
    is_driver_thread = true;
    if (!start.inherits)
        take_process_scheduling();
    return start.main(start.argument);
}

bool util_thread_start(pthread_t *thread, const char *name, void *(*main)(void *), void *argument)
{
    /* While one of these is blocked, the kernel ends the process in place of calling its handler. */
    static const int raised_by_instructions[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    struct start *start = malloc(sizeof(*start));
    pthread_attr_t attributes;
    if (!start || pthread_attr_init(&attributes)) {
        free(start);
        return false;
    }
    *start = (struct start){main, argument, is_driver_thread};
    pthread_attr_setstacksize(&attributes, STACK_BYTES);

    /* A thread inherits its creator's signal mask and floating-point state. */
    sigset_t blocked, saved_mask;
    sigfillset(&blocked);
    for (size_t i = 0; i < ARRAY_COUNT(raised_by_instructions); i++)
        sigdelset(&blocked, raised_by_instructions[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &saved_mask);
    uint64_t saved_fp = util_fp_enter();
    bool started = pthread_create(thread, &attributes, begin, start) == 0;
    util_fp_leave(saved_fp);
    pthread_sigmask(SIG_SETMASK, &saved_mask, NULL);

    pthread_attr_destroy(&attributes);
    if (started)
        pthread_setname_np(*thread, name);
    else
        free(start);
    return started;
}

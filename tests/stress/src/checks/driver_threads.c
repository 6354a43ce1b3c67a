/* What the driver's threads inherit from the application, and what they must not. */
#include <dirent.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shaders.h"
#include "workload.h"

enum { WORDS = 1 << 20 };

/* Records a dispatch that is large enough for every worker. */
static Buffer record_hashing(Job *job)
{
    Buffer buffer = make_buffer(job, WORDS * sizeof(uint32_t));
    use_program(job, (Program){.compute = hash_comp, .constant = 1});
    use_resources(job, (Resources){.storage = &buffer});
    vkCmdDispatch(job->commands, WORDS / 64, 1, 1);
    return buffer;
}

/* Write tracking, as capture tools do it */

static uintptr_t page_size, tracked_start, tracked_end;
static atomic_uint faults;

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    uintptr_t page = (uintptr_t)info->si_addr & -page_size;
    if (page < tracked_start || page >= tracked_end || mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        signal(number, SIG_DFL);
    faults++;
}

static void check_write_tracking(void)
{
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGBUS, &action, NULL);
    Gpu gpu = {0};
    gpu_open(&gpu);
    Job job;
    job_open(&job, &gpu);
    Buffer buffer = record_hashing(&job);

    page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    tracked_start = ((uintptr_t)buffer.data + page_size - 1) & -page_size;
    tracked_end = ((uintptr_t)buffer.data + buffer.size) & -page_size;
    if (mprotect((void *)tracked_start, tracked_end - tracked_start, PROT_READ) != 0)
        unsupported("mapped memory cannot be protected");
    stage("a shader writes to protected pages");
    job_run(&job);
    mprotect((void *)tracked_start, tracked_end - tracked_start, PROT_READ | PROT_WRITE);
    require_pixels(buffer.data, WORDS, scramble(1));
    figure("%u faults handled", faults);
    job_close(&job);
    gpu_close(&gpu);
}

/* Affinity */

static int threads_confined_to(const cpu_set_t *cpus)
{
    DIR *tasks = opendir("/proc/self/task");
    REQUIRE(tasks, "cannot list threads");
    int count = 0;
    for (struct dirent *entry; (entry = readdir(tasks));) {
        cpu_set_t set;
        count += entry->d_name[0] != '.' && sched_getaffinity(atoi(entry->d_name), sizeof set, &set) == 0 &&
                 CPU_EQUAL(&set, cpus);
    }
    closedir(tasks);
    return count;
}

typedef struct {
    Job *job;
    const cpu_set_t *cpus;
} Submitter;

static void *submit(void *argument)
{
    const Submitter *submitter = argument;
    REQUIRE(sched_setaffinity(0, sizeof(cpu_set_t), submitter->cpus) == 0, "cannot set the affinity");
    job_run(submitter->job);
    return NULL;
}

/* A thread on `cpus` makes a new device's first submission. Counts the threads left on `one`. */
static int confined_after_submitting(const cpu_set_t *cpus, const cpu_set_t *one)
{
    Gpu gpu = {0};
    gpu_open(&gpu);
    Job job;
    job_open(&job, &gpu);
    Buffer buffer = record_hashing(&job);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, submit, &(Submitter){&job, cpus}) == 0, "cannot start a thread");
    pthread_join(thread, NULL);
    require_pixels(buffer.data, WORDS, scramble(1));
    job_close(&job);
    exercise(&gpu, 1);
    sleep_seconds(0.05); /* a joined thread stays listed for a moment */
    int count = threads_confined_to(one);
    gpu_close(&gpu);
    return count;
}

static void check_pinned_submitter(void)
{
    cpu_set_t all, one;
    REQUIRE(sched_getaffinity(0, sizeof all, &all) == 0, "cannot read the affinity");
    if (CPU_COUNT(&all) == 1)
        unsupported("needs two CPUs");
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    int usual = confined_after_submitting(&all, &one);
    int pinned = confined_after_submitting(&one, &one);
    figure("%d threads confined to its CPU, %d if it is not pinned", pinned, usual);
    BUDGET(pinned <= usual, "driver threads took the affinity of the first submitter");
}

const Check driver_thread_checks[] = {
    {"worker-write-tracking", check_write_tracking, 20, 1024},
    {"worker-pinned-submitter", check_pinned_submitter, 20, 1024},
    {0},
};

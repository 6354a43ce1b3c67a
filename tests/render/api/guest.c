/* The driver's threads as guests in an application's process. */
#include "support.h"
#include <glob.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

/* Starts the watchdog's, the queue's and the workers' threads, and a compiler's. */
static void *keep_the_driver_busy(void *test)
{
    const char *shader = GLSL(layout(local_size_x = 64) in; layout(binding = 0) buffer Words { uint words[]; }; void main() {
        uint word = gl_GlobalInvocationID.x;
        for (int i = 0; i < 100; i++)
            word = word * word + 1;
        words[gl_GlobalInvocationID.x] = word;
    });
    struct test_buffer *words = test_buffer_new(test, 4096 * 64 * sizeof(uint32_t), NULL);
    test_dispatch(test, &(struct test_dispatch){shader, .groups = {4096}, .bindings = {{.buffer = words}}});
    return NULL;
}

static void open_device(struct test *t)
{
    setenv("SCORIA_THREADS", "3", true);
    setenv("SCORIA_TIMEOUT_MS", "200000", true);
    test_gpu(t);
}

static void for_each_driver_thread(struct test *t, void (*check)(pid_t thread, const char *status))
{
    glob_t threads;
    uint32_t count = 0;
    EXPECT(!glob("/proc/self/task/*", 0, NULL, &threads));
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        /* A compile's own thread may end at any moment. */
        char status[4096] = "";
        FILE *file = fopen(test_format(t, "%s/status", threads.gl_pathv[i]), "re");
        if (file && fread(status, 1, sizeof(status) - 1, file) && strstr(status, "\tscoria-") &&
            !strstr(status, "\tscoria-llvm")) {
            test_context("%.*s", (int)strcspn(status, "\n"), status);
            check(atoi(strrchr(threads.gl_pathv[i], '/') + 1), status);
            count++;
        }
        if (file)
            fclose(file);
    }
    globfree(&threads);
    EXPECT(count >= 4);
}

/* A thread that was started but not needed may not have run yet. */
static void wait_until_asleep(pid_t thread, const char *status)
{
    char path[64], stat[256] = "";
    snprintf(path, sizeof(path), "/proc/self/task/%d/stat", thread);
    while (!strstr(stat, ") S ") && !sched_yield()) {
        FILE *file = fopen(path, "re");
        EXPECT(file && fgets(stat, sizeof(stat), file) && !fclose(file));
    }
}

static void check_signals(pid_t thread, const char *status)
{
    const uint64_t blocked = strtoull(strstr(status, "SigBlk:") + strlen("SigBlk:"), NULL, 16) << 1;
    EXPECT_EQ(blocked & (1U << SIGSEGV | 1U << SIGBUS | 1U << SIGSYS | 1U << SIGILL | 1U << SIGFPE | 1U << SIGTRAP), 0);
    EXPECT_EQ(~blocked & (1U << SIGINT | 1U << SIGTERM | 1U << SIGALRM | 1U << SIGCHLD | 1U << SIGUSR1), 0);
}

TEST(driver_threads_take_their_own_faults_and_no_other_signal)
{
    if (TEST_IS_EMULATED)
        test_skip("the emulator has signal masks of its own");
    open_device(t);
    keep_the_driver_busy(t);
    for_each_driver_thread(t, wait_until_asleep);
    for_each_driver_thread(t, check_signals);
}

static cpu_set_t process_processors;

static void check_scheduling(pid_t thread, const char *status)
{
    cpu_set_t processors;
    EXPECT(!sched_getaffinity(thread, sizeof(processors), &processors));
    EXPECT(CPU_EQUAL(&processors, &process_processors));
    EXPECT(strstr(status, "\tscoria-compiler") || sched_getscheduler(thread) == SCHED_OTHER);
}

static void *pin_and_submit(void *test)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    EXPECT(!sched_setaffinity(0, sizeof(one), &one) && !sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}));
    return keep_the_driver_busy(test);
}

static void expect_scheduling_of_the_process(struct test *t, bool main_thread_submits)
{
    EXPECT(!sched_getaffinity(0, sizeof(process_processors), &process_processors));
    if (CPU_COUNT(&process_processors) < 2 || sched_getscheduler(0) != SCHED_OTHER)
        test_skip("it needs two processors and the usual scheduling policy");
    open_device(t);
    pthread_t thread;
    if (main_thread_submits)
        pin_and_submit(t);
    else
        EXPECT(!pthread_create(&thread, NULL, pin_and_submit, t) && !pthread_join(thread, NULL));
    for_each_driver_thread(t, wait_until_asleep);
    for_each_driver_thread(t, check_scheduling);
}

TEST(driver_threads_are_not_pinned_with_the_first_submitter)
{
    expect_scheduling_of_the_process(t, false);
}

TEST(driver_threads_are_not_pinned_with_the_main_thread)
{
    expect_scheduling_of_the_process(t, true);
}

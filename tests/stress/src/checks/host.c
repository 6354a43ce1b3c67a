/* The driver is a guest in the application's process. */
#include <dirent.h>
#include <fenv.h>
#include <locale.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "big_shaders.h"
#include "shaders.h"
#include "workload.h"

static void varied_work(Gpu *gpu)
{
    exercise(gpu, 1);
    draw_scene(gpu);
}

/* Process and thread state */

typedef struct {
    uint64_t float_control;
    struct sigaction actions[NSIG];
    sigset_t blocked;
    stack_t signal_stack;
    char locale[512];
    locale_t thread_locale;
} HostState;

/* Rounding, denormal handling and traps, without the sticky exception flags. */
static uint64_t float_control(void)
{
#if defined(__x86_64__) || defined(__i386__)
    uint16_t x87;
    uint32_t mxcsr;
    __asm__ volatile("fnstcw %0; stmxcsr %1" : "=m"(x87), "=m"(mxcsr));
    return (uint64_t)x87 << 32 | (mxcsr & ~0x3fu);
#elif defined(__aarch64__)
    uint64_t fpcr;
    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
    return fpcr;
#else
    return (uint64_t)fegetround();
#endif
}

static void capture(HostState *state)
{
    memset(state, 0, sizeof *state);
    state->float_control = float_control();
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &state->actions[number]);
    pthread_sigmask(SIG_BLOCK, NULL, &state->blocked);
    sigaltstack(NULL, &state->signal_stack);
    snprintf(state->locale, sizeof state->locale, "%s", setlocale(LC_ALL, NULL));
    state->thread_locale = uselocale((locale_t)0);
}

static void require_unchanged(const HostState *before, const char *when)
{
    static HostState now;
    capture(&now);
    REQUIRE(now.float_control == before->float_control, "the floating-point control word went from 0x%llx to 0x%llx %s",
            (unsigned long long)before->float_control, (unsigned long long)now.float_control, when);
    for (int number = 1; number < NSIG; number++) {
        REQUIRE(now.actions[number].sa_handler == before->actions[number].sa_handler &&
                    now.actions[number].sa_flags == before->actions[number].sa_flags,
                "the handler of signal %d changed %s", number, when);
        REQUIRE(sigismember(&now.blocked, number) == sigismember(&before->blocked, number),
                "the blocking of signal %d changed %s", number, when);
    }
    REQUIRE(now.signal_stack.ss_sp == before->signal_stack.ss_sp, "the signal stack changed %s", when);
    REQUIRE(strcmp(now.locale, before->locale) == 0 && now.thread_locale == before->thread_locale,
            "the locale changed %s", when);
}

static void work_and_compare(void)
{
    static HostState before;
    capture(&before);
    Gpu gpu = {0};
    gpu_open(&gpu);
    require_unchanged(&before, "on creating the device");
    varied_work(&gpu);
    require_unchanged(&before, "on using the device");
    gpu_close(&gpu);
    require_unchanged(&before, "on destroying the device");
}

static void on_signal(int number)
{
    (void)number;
}

static void check_state(void)
{
    stage("default state");
    setenv("LC_ALL", "C.UTF-8", 1); /* makes a stray setlocale(LC_ALL, "") show */
    work_and_compare();

    stage("own handlers, mask and locale");
    setlocale(LC_ALL, "");
    signal(SIGPIPE, on_signal);
    signal(SIGUSR1, on_signal);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    work_and_compare();
    figure("default and altered state");
}

/* New threads inherit the rounding mode, and it must not reach the results through them. */
static void check_rounding_mode(void)
{
    stage("rounding upward");
    fesetround(FE_UPWARD);
    work_and_compare();
    stage("rounding toward zero");
    fesetround(FE_TOWARDZERO);
    work_and_compare();
    fesetround(FE_TONEAREST);
    figure("2 modes");
}

/* Small stacks */

static void run_on_small_stack(void *(*body)(void *))
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 * 1024);
    pthread_attr_setguardsize(&attributes, 16 * MIB); /* so that a huge frame cannot step over it */
    pthread_t thread;
    REQUIRE(pthread_create(&thread, &attributes, body, NULL) == 0, "cannot start a thread");
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static void *ordinary_work(void *unused)
{
    Gpu gpu = {0};
    gpu_open(&gpu);
    varied_work(&gpu);
    gpu_close(&gpu);
    return unused;
}

static void *big_shader_work(void *unused)
{
    check_private_array();
    check_nested_shader();
    check_long_shader();
    return unused;
}

static void check_small_stack(void)
{
    run_on_small_stack(ordinary_work);
    figure("256 KiB");
}

static void check_small_stack_big_shaders(void)
{
    run_on_small_stack(big_shader_work);
}

/* Idling */

static long context_switches(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

static void check_idle(void)
{
    Gpu gpu = {0};
    gpu_open(&gpu);
    varied_work(&gpu);
    sleep_seconds(0.2); /* spinning briefly for more work is fair */
    /* So is finishing a compile in the background: wait up to 3 s for a quiet tenth of a second. */
    for (int tenths = 0; tenths < 30; tenths++) {
        double before = cpu_seconds();
        sleep_seconds(0.1);
        if (cpu_seconds() - before < 0.001)
            break;
    }
    long switches = context_switches();
    double start = cpu_seconds();
    sleep_seconds(1);
    double busy_ms = 1e3 * (cpu_seconds() - start);
    long wakeups = context_switches() - switches - 1;
    figure("%.1f ms of CPU and %ld wake-ups in 1 s", busy_ms, wakeups);
    BUDGET(busy_ms <= 5, "an idle device used more than 5 ms of CPU a second");
    exercise(&gpu, 2);
    gpu_close(&gpu);
}

/* exit() and fork() */

/* Zeroed memory that a forked child shares with its parent. */
static void *shared_with_children(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED, "cannot map shared memory");
    return memory;
}

typedef struct {
    double delay, exit_time;
    int in_flight;
} Departure;

static void leave_work_in_flight(void *argument)
{
    enum { GROUPS = 2048, ROUNDS = 20000 };
    static Gpu gpu;
    static Job job;
    Departure *departure = argument;
    gpu_open(&gpu);
    job_open(&job, &gpu);
    exercise_job(&job, 1);
    Buffer buffer = make_buffer(&job, GROUPS * 8 * sizeof(uint32_t[2]));
    use_program(&job, (Program){.compute = loop_comp});
    use_resources(&job, (Resources){.storage = &buffer});
    push(&job, 1, ROUNDS, 1);
    vkCmdDispatch(job.commands, GROUPS, 1, 1);
    check_result(job_submit(&job), "vkQueueSubmit");
    sleep_seconds(departure->delay);
    departure->in_flight += vkGetFenceStatus(gpu.device, job.fence) == VK_NOT_READY;
    departure->exit_time = wall_seconds();
}

static void check_exit(void)
{
    static const double delays[] = {0, 0.001, 0.003, 0.01, 0.03, 0.1};
    Departure *departure = shared_with_children(sizeof *departure);
    double slowest = 0;
    for (size_t i = 0; i < COUNT(delays); i++) {
        stage("exit %.0f ms after submitting", 1e3 * delays[i]);
        departure->delay = delays[i];
        in_child(leave_work_in_flight, departure);
        double seconds = wall_seconds() - departure->exit_time;
        slowest = seconds > slowest ? seconds : slowest;
    }
    figure("%d of %zu exits with work in flight, slowest %.0f ms", departure->in_flight, COUNT(delays), 1e3 * slowest);
}

static void work_in_child(void *unused)
{
    ordinary_work(unused);
}

static void check_fork(void)
{
    stage("the parent before fork");
    ordinary_work(NULL);
    figure("%d driver threads at fork", footprint().threads - 1);
    stage("the child");
    in_child(work_in_child, NULL);
    stage("the parent after fork");
    exercise_new_device(2);
}

/* Affinity */

typedef struct {
    int threads, escaped;
} Census;

static int threads_outside(const cpu_set_t *allowed)
{
    DIR *tasks = opendir("/proc/self/task");
    REQUIRE(tasks, "cannot list threads");
    int count = 0;
    for (struct dirent *entry; (entry = readdir(tasks));) {
        cpu_set_t set;
        if (entry->d_name[0] == '.' || sched_getaffinity(atoi(entry->d_name), sizeof set, &set) != 0)
            continue;
        CPU_OR(&set, &set, allowed);
        count += !CPU_EQUAL(&set, allowed);
    }
    closedir(tasks);
    return count;
}

static void take_census(void *result)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    Gpu gpu = {0};
    gpu_open(&gpu);
    varied_work(&gpu);
    *(Census *)result = (Census){thread_count() - 1, threads_outside(&allowed)};
    gpu_close(&gpu);
}

static void check_affinity(void)
{
    enum { ALWAYS_FAIR = 2 }; /* one thread for the queue and one for the work */
    Census *wide = shared_with_children(sizeof *wide);
    Census *narrow = shared_with_children(sizeof *narrow);
    cpu_set_t all, one;
    REQUIRE(sched_getaffinity(0, sizeof all, &all) == 0, "cannot read the affinity");
    stage("all CPUs");
    in_child(take_census, wide);

    stage("one CPU");
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0, "cannot set the affinity");
    in_child(take_census, narrow);
    figure("%d driver threads on %d CPUs, %d on one", wide->threads, CPU_COUNT(&all), narrow->threads);
    if (narrow->threads > ALWAYS_FAIR && CPU_COUNT(&all) == 1)
        unsupported("needs two CPUs to compare");
    BUDGET(narrow->threads <= ALWAYS_FAIR || narrow->threads < wide->threads, "the thread count ignores the affinity");
    REQUIRE(narrow->escaped == 0, "%d of the threads widened their affinity", narrow->escaped);
}

const Check host_checks[] = {
    {"host-state", check_state, 20, 1024},
    {"host-rounding-mode", check_rounding_mode, 20, 1024},
    {"host-small-stack", check_small_stack, 20, 1024},
    {"host-small-stack-shaders", check_small_stack_big_shaders, 60, 2048},
    {"host-idle", check_idle, 20, 1024},
    {"host-exit", check_exit, 30, 1024},
    {"host-fork", check_fork, 20, 1024},
    {"host-affinity", check_affinity, 20, 1024},
    {0},
};

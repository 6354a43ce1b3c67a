/* What is created and destroyed again and again leaves nothing behind. */
#include "workload.h"

/* Runs the cycles and compares the footprint after the first tenth with that at the end. */
static void require_flat(void (*cycle)(Gpu *, uint32_t), Gpu *gpu, uint32_t cycles, double slack_mib)
{
    Footprint warm = {0};
    double start = wall_seconds();
    for (uint32_t i = 0; i < cycles; i++) {
        if (i % (cycles / 10) == 0)
            stage("from cycle %u of %u", i, cycles);
        if (i == cycles / 10)
            warm = footprint();
        cycle(gpu, i);
    }
    double seconds = wall_seconds() - start;
    stage("after %u cycles", cycles);
    Footprint end = footprint();
    figure("RSS %+.1f MiB, threads %+d, fds %+d", end.rss_mib - warm.rss_mib, end.threads - warm.threads,
           end.fds - warm.fds);
    figure("%.1f ms a cycle", 1e3 * seconds / cycles);
    BUDGET(end.rss_mib - warm.rss_mib <= slack_mib, "RSS grew by more than %.0f MiB", slack_mib);
    BUDGET(end.threads <= warm.threads, "threads were left behind");
    BUDGET(end.fds <= warm.fds, "file descriptors were left open");
}

static void device_cycle(Gpu *unused, uint32_t cycle)
{
    (void)unused, (void)cycle;
    exercise_new_device(1);
}

static void check_devices(void)
{
    require_flat(device_cycle, NULL, repeats(300), 4);
}

static void check_pipelines(void)
{
    Gpu gpu = {0};
    gpu_open(&gpu);
    require_flat(exercise, &gpu, repeats(1000), 8); /* two new pipelines a cycle */
    gpu_close(&gpu);
}

const Check lifetime_checks[] = {
    {"lifetime-devices", check_devices, 90, 1024},
    {"lifetime-pipelines", check_pipelines, 90, 1024},
    {0},
};

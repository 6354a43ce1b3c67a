/* A shader that never ends costs the device, not the process. */
#include <stdlib.h>

#include "shaders.h"
#include "workload.h"

static void record_dispatch(Job *job)
{
    enum { GROUPS = 256 };
    Buffer buffer = make_buffer(job, GROUPS * 8 * sizeof(uint32_t[2]));
    use_program(job, (Program){.compute = loop_comp});
    use_resources(job, (Resources){.storage = &buffer});
    vkCmdDispatch(job->commands, GROUPS, 1, 1);
}

static void record_draw(Job *job)
{
    enum { SIDE = 256 };
    Target target = make_target(job, SIDE, SIDE, VK_SAMPLE_COUNT_1_BIT);
    use_program(job, (Program){.vertex = cover_vert, .fragment = loop_frag, .target = &target});
    begin_pass(job, &target);
    vkCmdDraw(job->commands, 3, 1, 0, 0);
    vkCmdEndRenderPass(job->commands);
    Buffer pixels = make_buffer(job, SIDE * SIDE * sizeof(uint32_t));
    copy_rows(job, &target.image, 0, &pixels);
}

static void require_device_lost(void (*record)(Job *))
{
    const double earliest = 0.9, latest = 5;
    setenv("SCORIA_TIMEOUT_MS", "1000", 1);
    Gpu gpu = {0};
    gpu_open(&gpu);
    Job job;
    job_open(&job, &gpu);
    push(&job, 1, 1, 0); /* a loop whose step is zero */
    record(&job);

    stage("submitting");
    double start = wall_seconds();
    VkResult result = job_submit(&job);
    if (result != VK_ERROR_DEVICE_LOST)
        check_result(result, "vkQueueSubmit");
    stage("waiting for the fence");
    result = vkWaitForFences(gpu.device, 1, &job.fence, VK_TRUE, (uint64_t)(latest * 1e9));
    double seconds = wall_seconds() - start;
    REQUIRE(result == VK_ERROR_DEVICE_LOST, "vkWaitForFences returned %s after %.2f s", result_name(result), seconds);
    figure("device lost after %.2f s", seconds);
    REQUIRE(seconds >= earliest, "the device was lost before the timeout");
    REQUIRE(seconds <= latest, "the device was lost too late");

    stage("destroying the lost device");
    job_close(&job);
    gpu_close(&gpu);
    double cpu = cpu_seconds();
    sleep_seconds(0.25);
    REQUIRE(cpu_seconds() - cpu < 0.025, "the shader still runs after its device was destroyed");
    stage("a new device");
    exercise_new_device(1);
}

static void check_compute(void)
{
    require_device_lost(record_dispatch);
}

static void check_fragment(void)
{
    require_device_lost(record_draw);
}

static void leave_it_running(void *unused)
{
    (void)unused;
    static Gpu gpu;
    static Job job;
    unsetenv("SCORIA_TIMEOUT_MS");
    gpu_open(&gpu);
    job_open(&job, &gpu);
    push(&job, 1, 1, 0);
    record_dispatch(&job);
    check_result(job_submit(&job), "vkQueueSubmit");
    VkResult result = vkWaitForFences(gpu.device, 1, &job.fence, VK_TRUE, 500 * 1000 * 1000);
    REQUIRE(result == VK_TIMEOUT, "vkWaitForFences returned %s", result_name(result));
}

static void check_exit(void)
{
    stage("exit() while the shader runs");
    double start = wall_seconds();
    in_child(leave_it_running, NULL);
    double seconds = wall_seconds() - start;
    figure("the process lived %.2f s", seconds);
    REQUIRE(seconds <= 5, "the process took too long to end");
}

const Check endless_checks[] = {
    {"endless-compute", check_compute, 15, 1024},
    {"endless-fragment", check_fragment, 15, 1024},
    {"endless-exit", check_exit, 15, 1024},
    {0},
};

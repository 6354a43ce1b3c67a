/* Ten times the work in one render pass costs about ten times the time, and little memory. */
#include <math.h>

#include "shaders.h"
#include "workload.h"

enum { SIDE = 512, PIXELS = SIDE * SIDE, MAX_RATIO = 20, MAX_EXTRA_MIB = 256 };

/* Below this the smaller run is mostly noise. */
static const double shortest_seconds = 0.02;

/* Draws one-pixel triangles that count themselves in the target, and returns the CPU time. */
static double measure(Job *job, const Target *target, VkPipeline pipeline, uint32_t draws, uint32_t per_draw)
{
    double start = cpu_seconds();
    begin_pass(job, target);
    vkCmdBindPipeline(job->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    for (uint32_t i = 0; i < draws; i++) {
        push(job, i * per_draw, SIDE, 0);
        vkCmdDraw(job->commands, 3 * per_draw, 1, 0, 0);
    }
    const uint32_t *pixels = finish_pass(job, target);
    double seconds = cpu_seconds() - start;

    uint32_t triangles = draws * per_draw;
    for (uint32_t i = 0; i < PIXELS; i++) {
        uint32_t expected = triangles / PIXELS + (i < triangles % PIXELS);
        REQUIRE(pixels[i] == expected, "pixel %u was hit %u times, not %u", i, pixels[i], expected);
    }
    return seconds;
}

/* Measures `amount` triangles in one draw, or draws of four triangles, and then ten times that. */
static void require_linear(uint32_t amount, bool many_draws)
{
    const char *unit = many_draws ? "draws" : "triangles";
    Gpu gpu = {0};
    gpu_open(&gpu);
    Job job;
    job_open(&job, &gpu);
    Target target = make_target(&job, SIDE, SIDE, VK_SAMPLE_COUNT_1_BIT);
    VkPipeline pipeline = use_program(
        &job,
        (Program){.vertex = dots_vert, .fragment = solid_frag, .constant = 1, .target = &target, .blend = BLEND_ADD});
    measure(&job, &target, pipeline, 1, 100); /* compiles the shaders and touches the target */

    double baseline = reset_peak_rss_mib(), seconds[2], extra_mib = 0;
    for (int i = 0; i < 2; i++, amount *= 10) {
        stage("%u %s", amount, unit);
        seconds[i] = measure(&job, &target, pipeline, many_draws ? amount : 1, many_draws ? 4 : amount);
        double readback_mib = (double)((i + 1) * PIXELS * sizeof(uint32_t)) / MIB;
        extra_mib = fmax(0, peak_rss_mib() - baseline - readback_mib);
        figure("%u %s: %.2f CPU s, +%.0f MiB", amount, unit, seconds[i], extra_mib);
    }
    figure("x%.1f", seconds[1] / seconds[0]);
    BUDGET(seconds[1] <= MAX_RATIO * fmax(seconds[0], shortest_seconds),
           "ten times the work took over %d times as long", MAX_RATIO);
    BUDGET(extra_mib <= MAX_EXTRA_MIB, "the pass needed more than %d MiB", MAX_EXTRA_MIB);
    job_close(&job);
    gpu_close(&gpu);
}

static void check_triangles(void)
{
    require_linear(repeats(1000000), false);
}

static void check_draws(void)
{
    require_linear(repeats(20000), true);
}

const Check growth_checks[] = {
    {"growth-triangles", check_triangles, 60, 3072},
    {"growth-draws", check_draws, 60, 3072},
    {0},
};

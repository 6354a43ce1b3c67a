/* Valid shaders of unusual form, or with unusual inputs. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "shaders.h"
#include "workload.h"

/* Runs one workgroup on the buffer. */
static void run_group(Job *job, Spirv shader, const Buffer *buffer)
{
    use_program(job, (Program){.compute = shader});
    use_resources(job, (Resources){.storage = buffer});
    vkCmdDispatch(job->commands, 1, 1, 1);
    job_run(job);
}

static void check_switch_order(void)
{
    static const uint32_t expected[] = {10, 11, 10, 0};
    Gpu gpu = {0};
    gpu_open(&gpu);
    Job job;
    job_open(&job, &gpu);
    Buffer buffer = make_buffer(&job, sizeof expected);
    uint32_t *words = buffer.data;
    for (uint32_t i = 0; i < COUNT(expected); i++)
        words[i] = i;
    run_group(&job, switch_order_comp, &buffer);
    for (uint32_t i = 0; i < COUNT(expected); i++)
        REQUIRE(words[i] == expected[i], "selector %u gave %u, not %u", i, words[i], expected[i]);
    job_close(&job);
    gpu_close(&gpu);
}

/* Programs pass clock values. No precision is asked for so far out, only the range. */
static void check_sine_range(void)
{
    enum { ANGLES = 128 };
    static const float named[] = {1.7e9f, 1.7e12f, FLT_MAX, -FLT_MAX};
    Gpu gpu = {0};
    gpu_open(&gpu);
    Job job;
    job_open(&job, &gpu);
    Buffer buffer = make_buffer(&job, ANGLES * sizeof(float[3]));
    float(*rows)[3] = buffer.data;
    uint32_t random = 1;
    for (uint32_t i = 0; i < ANGLES; i++)
        rows[i][0] = i < COUNT(named) ? named[i] : ldexpf(random_between(&random, -1, 1), (int)i);
    run_group(&job, sine_comp, &buffer);
    for (uint32_t i = 0; i < ANGLES; i++)
        REQUIRE(fabsf(rows[i][1]) <= 1 && fabsf(rows[i][2]) <= 1, "the sine and cosine of %g are %.9g and %.9g",
                rows[i][0], rows[i][1], rows[i][2]);
    figure("%d angles", ANGLES);
    job_close(&job);
    gpu_close(&gpu);
}

/* WGSL and Rust zero their variables in this way. A store for each element takes seconds to
 * compile. */
static void check_null_array(void)
{
    enum { INVOCATIONS = 8, READ = 5 };
    setenv("SCORIA_TIER", "jit", 0);
    setenv("SCORIA_CACHE", "off", 1);
    Gpu gpu = {0};
    gpu_open(&gpu);
    Job job;
    job_open(&job, &gpu);
    Buffer buffer = make_buffer(&job, (INVOCATIONS + 1) * sizeof(uint32_t));
    uint32_t *words = buffer.data;
    for (uint32_t i = 0; i <= INVOCATIONS; i++)
        words[i] = 1000 * (i < INVOCATIONS ? i : READ);
    double start = cpu_seconds();
    run_group(&job, null_array_comp, &buffer);
    double spent = cpu_seconds() - start;
    for (uint32_t i = 0; i < INVOCATIONS; i++)
        REQUIRE(words[i] == (i == READ ? 10 : 0), "invocation %u read %u", i, words[i]);
    BUDGET(spent < 1, "took %.1f s of CPU", spent);
    figure("%.2f s of CPU", spent);
    job_close(&job);
    gpu_close(&gpu);
}

static void make_array_calls(void *job)
{
    use_program(job, (Program){.compute = array_calls_comp});
}

/* If every call in every invocation keeps an array of its own, they add up to 2^32 bytes. */
static void check_array_calls(void)
{
    enum { INVOCATIONS = 1024, CALLS = 4 };
    Gpu gpu = {0};
    gpu_open(&gpu);
    if (gpu.limits.maxComputeWorkGroupInvocations < INVOCATIONS || gpu.limits.maxComputeWorkGroupSize[0] < INVOCATIONS)
        unsupported("no workgroups of %d invocations", INVOCATIONS);
    Job job;
    job_open(&job, &gpu);
    stage("creating the pipeline");
    Outcome outcome = attempt(make_array_calls, &job);
    if (outcome.result != VK_SUCCESS) {
        figure("refused with %s", result_name(outcome.result));
    } else {
        stage("running it");
        Buffer buffer = make_buffer(&job, INVOCATIONS * sizeof(uint32_t));
        uint32_t *words = buffer.data;
        for (uint32_t i = 0; i < INVOCATIONS; i++)
            words[i] = i;
        use_resources(&job, (Resources){.storage = &buffer});
        push(&job, 0, 0, 0);
        vkCmdDispatch(job.commands, 1, 1, 1);
        job_run(&job);
        for (uint32_t i = 0; i < INVOCATIONS; i++) {
            uint32_t expected = INVOCATIONS - 1 - i;
            for (uint32_t call = 0; call < CALLS; call++)
                expected = scramble(expected);
            REQUIRE(words[i] == expected, "word %u is 0x%08x, not 0x%08x", i, words[i], expected);
        }
        figure("peak RSS %.0f MiB", peak_rss_mib());
    }
    job_close(&job);
    stage("ordinary work afterwards");
    exercise(&gpu, 1);
    gpu_close(&gpu);
}

/* The triangle must cover the lower half of the view. */
static void draw_explicit(Gpu *gpu, const float corners[3][4])
{
    enum { SIDE = 64 };
    Job job;
    job_open(&job, gpu);
    Buffer vertices = make_buffer(&job, sizeof(float[3][4]));
    memcpy(vertices.data, corners, vertices.size);
    Target target = make_target(&job, SIDE, SIDE, VK_SAMPLE_COUNT_1_BIT);
    use_program(&job,
                (Program){.vertex = explicit_vert, .fragment = explicit_frag, .target = &target, .attribute = true});
    use_vertices(&job, &vertices);
    begin_pass(&job, &target);
    vkCmdDraw(job.commands, 3, 1, 0, 0);
    const uint32_t *pixels = finish_pass(&job, &target);
    for (uint32_t i = SIDE * SIDE / 2; i < SIDE * SIDE; i++) {
        REQUIRE((pixels[i] & 0xffffff) == 0xc08040, "pixel %u saw the vertex values 0x%06x, not 0xc08040", i,
                pixels[i] & 0xffffff);
        REQUIRE(pixels[i] >> 24 <= 2, "the barycentric coordinates of pixel %u are off by %.2f", i,
                (pixels[i] >> 24) / 255.0);
    }
    job_close(&job);
}

static void check_explicit_vertices(void)
{
    static const float cover[3][4] = {{-1, -1, 0.5f, 1}, {3, -1, 0.5f, 1}, {-1, 3, 0.5f, 1}};
    static const float ground[3][4] = {{0, 1, 999.5f, 1000}, {-1e4f, 1, -1000.5f, -1000}, {1e4f, 1, -1000.5f, -1000}};
    Gpu gpu = {.extension = VK_AMD_SHADER_EXPLICIT_VERTEX_PARAMETER_EXTENSION_NAME};
    gpu_open(&gpu);
    stage("a triangle before the viewer");
    draw_explicit(&gpu, cover);
    stage("a large triangle through the near plane");
    draw_explicit(&gpu, ground);
    gpu_close(&gpu);
}

const Check shader_rule_checks[] = {
    {"rule-switch-order", check_switch_order, 20, 1024},
    {"rule-sine-range", check_sine_range, 20, 1024},
    {"rule-null-array", check_null_array, 30, 2048},
    {"rule-array-calls", check_array_calls, 60, 2048},
    {"rule-explicit-vertices", check_explicit_vertices, 20, 1024},
    {0},
};

/* Shaders that run long, are long, nest deeply or hold much. */
#include "big_shaders.h"

#include "shaders.h"
#include "workload.h"

enum { LOOP_LANES = 8, INVOCATIONS = 256 };

/* `words` holds a count and a hash for each lane; see shaders/loop.glsl. */
static void verify_loops(const uint32_t *words, uint32_t outer, uint32_t inner)
{
    for (uint32_t lane = 0; lane < LOOP_LANES; lane++) {
        uint32_t rounds = outer * (inner + lane), hash = lane;
        for (uint32_t i = 0; i < rounds; i++)
            hash = scramble(hash);
        REQUIRE(words[2 * lane] == rounds, "the loop ran %u times, not %u", words[2 * lane], rounds);
        REQUIRE(words[2 * lane + 1] == hash, "the count is right but the loop's result is not");
    }
}

static void run_loops(bool fragment)
{
    static const uint32_t shapes[][2] = {{1, 1000000}, {1000, 1000}};
    Gpu gpu = {0};
    gpu_open(&gpu);
    for (size_t i = 0; i < COUNT(shapes); i++) {
        uint32_t outer = shapes[i][0], inner = shapes[i][1];
        stage("%u x %u rounds", outer, inner);
        Job job;
        job_open(&job, &gpu);
        push(&job, outer, inner, 1);
        if (fragment) {
            Target target = make_target(&job, 2, LOOP_LANES, VK_SAMPLE_COUNT_1_BIT);
            use_program(&job, (Program){.vertex = cover_vert, .fragment = loop_frag, .target = &target});
            begin_pass(&job, &target);
            vkCmdDraw(job.commands, 3, 1, 0, 0);
            verify_loops(finish_pass(&job, &target), outer, inner);
        } else {
            Buffer buffer = make_buffer(&job, LOOP_LANES * sizeof(uint32_t[2]));
            use_program(&job, (Program){.compute = loop_comp});
            use_resources(&job, (Resources){.storage = &buffer});
            vkCmdDispatch(job.commands, 1, 1, 1);
            job_run(&job);
            verify_loops(buffer.data, outer, inner);
        }
        job_close(&job);
    }
    gpu_close(&gpu);
    figure("1000000 rounds, flat and nested");
}

static void check_compute_loop(void)
{
    run_loops(false);
}

static void check_fragment_loop(void)
{
    run_loops(true);
}

static size_t instruction_count(Spirv code)
{
    size_t count = 0;
    for (size_t at = 5; at < code.size / 4; at += code.words[at] >> 16)
        count++;
    return count;
}

/* Runs a shader that turns word i, which starts as i, into reference(i). */
static void run_against(const char *name, Spirv code, uint32_t (*reference)(uint32_t))
{
    Gpu gpu = {0};
    gpu_open(&gpu);
    Job job;
    job_open(&job, &gpu);
    Buffer buffer = make_buffer(&job, INVOCATIONS * sizeof(uint32_t));
    uint32_t *words = buffer.data;
    for (uint32_t i = 0; i < INVOCATIONS; i++)
        words[i] = i;

    stage("compiling the %s shader", name);
    double start = cpu_seconds();
    use_program(&job, (Program){.compute = code});
    stage("running the %s shader", name);
    use_resources(&job, (Resources){.storage = &buffer});
    push(&job, 1, 0, 0);
    vkCmdDispatch(job.commands, INVOCATIONS / 64, 1, 1);
    job_run(&job);
    figure("%s, %zu instructions: %.2f CPU s, peak RSS %.0f MiB", name, instruction_count(code), cpu_seconds() - start,
           peak_rss_mib());
    for (uint32_t i = 0; i < INVOCATIONS; i++)
        REQUIRE(words[i] == reference(i), "invocation %u gave 0x%08x, not 0x%08x", i, words[i], reference(i));
    job_close(&job);
    gpu_close(&gpu);
}

static uint32_t long_reference(uint32_t x)
{
    uint32_t y = 1, z = 2;
    for (uint32_t n = 0; n < 1024; n++) {
        x = (x ^ (y >> (1 + n % 13))) * (2 * n + 3) + z;
        y += x ^ n;
        z ^= y >> 3;
        if (n % 16 == 15 && (x & 64))
            z += y;
    }
    return x ^ y ^ z;
}

static uint32_t nested_level(uint32_t level, uint32_t depth, uint32_t h)
{
    if (level == 200)
        return h;
    if (level % 10 == 0) /* a loop of one round */
        return nested_level(level + 1, depth, h);
    if (depth <= level)
        return h + 5;
    h = nested_level(level + 1, depth, h * 31 + level);
    return h ^ h >> 7;
}

static uint32_t nested_reference(uint32_t depth)
{
    return nested_level(0, depth, depth);
}

static uint32_t array_reference(uint32_t h)
{
    static uint32_t table[16384];
    for (size_t i = 0; i < COUNT(table); i++)
        table[i] = h = scramble(h);
    for (uint32_t i = 0; i < 1024; i++) {
        h = scramble(h + table[h % COUNT(table)]);
        table[(h >> 16) % COUNT(table)] = i;
    }
    return h;
}

void check_long_shader(void)
{
    run_against("long", long_comp, long_reference);
}

void check_nested_shader(void)
{
    run_against("nested", nested_comp, nested_reference);
}

void check_private_array(void)
{
    run_against("array", array_comp, array_reference);
}

const Check big_shader_checks[] = {
    {"shader-loop-compute", check_compute_loop, 20, 1024},
    {"shader-loop-fragment", check_fragment_loop, 20, 1024},
    {"shader-long", check_long_shader, 30, 2048},
    {"shader-nested", check_nested_shader, 30, 2048},
    {"shader-private-array", check_private_array, 30, 2048},
    {0},
};

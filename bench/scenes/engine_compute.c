/* The engine scenes that only compute: sort, quantized and bvh. */
#include "bench.h"
#include "shaders.h"
#include "textures.h"

/* The sizes here repeat those in the shaders. */
enum { KEYS = 1 << 17, SORT_GROUP = 256, SORT_GROUPS = KEYS / SORT_GROUP, DIGIT_BITS = 4, SORT_STEPS = 3 };
enum { ROWS = 1024, COLUMNS = 2048, BLOCK = 32, LAYERS = 8 };
enum { LEAVES = 16384, TRACE_WIDTH = 384, TRACE_HEIGHT = 216, TRACE_GROUP = 8 };

typedef struct {
    Pipeline pipelines[SORT_STEPS];
    VkDescriptorSet sets[2];
} Kernels;

typedef struct {
    uint16_t scale;
    int8_t weights[BLOCK];
} Block;

typedef struct {
    Vec4 low, high; /* a leaf's radius is in low.w */
} Box;

static Buffer storage_create(Bench *bench, size_t size)
{
    return buffer_create(&bench->gpu, size, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, NULL);
}

static void dispatch(VkCommandBuffer cmd, const Pipeline *pipeline, VkDescriptorSet set, const void *constants,
                     uint32_t x, uint32_t y)
{
    cmd_bind(cmd, pipeline, set);
    cmd_push(cmd, pipeline, constants);
    vkCmdDispatch(cmd, x, y, 1);
    cmd_memory_barrier(cmd, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
}

static void sort_setup(Bench *bench, void *state)
{
    Kernels *s = state;
    bench_output_values(bench, KEYS);
    Buffer spare = storage_create(bench, bench->output.size);
    Buffer counts = storage_create(bench, sizeof(uint32_t) * SORT_GROUPS << DIGIT_BITS);
    for (uint32_t step = 0; step < SORT_STEPS; step++) {
        PipelineDesc desc = {
            .compute = &sort_comp,
            .constants = {{.u = step}},
            .constant_count = 1,
            .bindings = {BIND_BUFFER, BIND_BUFFER, BIND_BUFFER},
            .push_size = sizeof(uint32_t[2]),
        };
        s->pipelines[step] = pipeline_create(&bench->gpu, desc);
    }
    const Buffer *keys[] = {&bench->output, &spare};
    for (int i = 0; i < 2; i++)
        s->sets[i] = set_create(&bench->gpu, &s->pipelines[0],
                                (Binding[]){{.buffer = keys[i]}, {.buffer = keys[!i]}, {.buffer = &counts}});
}

static void sort_frame(Bench *bench, void *state, Frame frame)
{
    Kernels *s = state;
    Rng rng = {frame.salt};
    for (int i = 0; i < KEYS; i++)
        ((uint32_t *)bench->output.data)[i] = rng_next(&rng);
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    for (uint32_t pass = 0; pass < 32 / DIGIT_BITS; pass++)
        for (int step = 0; step < SORT_STEPS; step++)
            dispatch(cmd, &s->pipelines[step], s->sets[pass % 2], (uint32_t[]){pass * DIGIT_BITS, SORT_GROUPS},
                     step == 1 ? 1 : SORT_GROUPS, 1);
    gpu_finish(&bench->gpu);
}

static void quantized_setup(Bench *bench, void *state)
{
    Kernels *s = state;
    bench_output_values(bench, LAYERS * ROWS);
    Buffer blocks = storage_create(bench, ROWS * COLUMNS / BLOCK * sizeof(Block));
    Buffer halves = storage_create(bench, ROWS * COLUMNS * sizeof(uint16_t));
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        Block *block = (Block *)blocks.data + i / BLOCK;
        if (i % BLOCK == 0)
            block->scale = pack_half(rng_range(&bench->rng, 0.004f, 0.012f));
        block->weights[i % BLOCK] = (int)rng_below(&bench->rng, 255) - 127;
        ((uint16_t *)halves.data)[i] = pack_half(rng_range(&bench->rng, -1, 1));
    }
    PipelineDesc desc = {
        .compute = &quantized_comp,
        .bindings = {BIND_BUFFER, BIND_BUFFER, BIND_BUFFER},
        .push_size = sizeof(uint32_t[2]),
    };
    s->pipelines[0] = pipeline_create(&bench->gpu, desc);
    s->sets[0] = set_create(&bench->gpu, &s->pipelines[0],
                            (Binding[]){{.buffer = &blocks}, {.buffer = &halves}, {.buffer = &bench->output}});
}

/* Each layer takes a row of the matrix as its vector. */
static void quantized_frame(Bench *bench, void *state, Frame frame)
{
    Kernels *s = state;
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    for (uint32_t layer = 0; layer < LAYERS; layer++)
        dispatch(cmd, &s->pipelines[0], s->sets[0], (uint32_t[]){scramble(frame.salt + layer) % ROWS, layer * ROWS},
                 ROWS, 1);
    gpu_finish(&bench->gpu);
}

/* The bits of a leaf's number take turns at halving the three axes, so subtrees are compact. */
static Box place_leaf(Rng *rng, uint32_t leaf)
{
    float cell[3] = {0};
    for (int bit = 0; LEAVES >> bit > 1; bit++)
        cell[bit % 3] += (leaf >> bit & 1) << bit / 3;
    Vec3 jitter = rng_vec3(rng, (Vec3){-0.3f, -0.3f, -0.3f}, (Vec3){1.3f, 1.3f, 1.3f});
    Vec3 at = {(cell[0] + jitter.x) / 10 - 1.6f, (cell[1] + jitter.y) / 16 - 1, (cell[2] + jitter.z) / 8 - 1};
    float radius = rng_range(rng, 0.01f, 0.03f);
    Vec3 reach = {radius, radius, radius};
    return (Box){vec4(sub(at, reach), radius), vec4(add(at, reach), 0)};
}

static void bvh_setup(Bench *bench, void *state)
{
    Kernels *s = state;
    bench_output_picture(bench, TRACE_WIDTH, TRACE_HEIGHT);
    Buffer tree = storage_create(bench, 2 * LEAVES * sizeof(Box));
    Box *boxes = tree.data;
    for (uint32_t leaf = 0; leaf < LEAVES; leaf++)
        boxes[LEAVES + leaf] = place_leaf(&bench->rng, leaf);
    for (uint32_t node = LEAVES - 1; node > 0; node--) {
        Box a = boxes[2 * node], b = boxes[2 * node + 1];
        boxes[node] = (Box){{fminf(a.low.x, b.low.x), fminf(a.low.y, b.low.y), fminf(a.low.z, b.low.z), 0},
                            {fmaxf(a.high.x, b.high.x), fmaxf(a.high.y, b.high.y), fmaxf(a.high.z, b.high.z), 0}};
    }
    s->pipelines[0] = pipeline_create(
        &bench->gpu,
        (PipelineDesc){.compute = &bvh_comp, .bindings = {BIND_BUFFER, BIND_BUFFER}, .push_size = sizeof(float)});
    s->sets[0] = set_create(&bench->gpu, &s->pipelines[0], (Binding[]){{.buffer = &tree}, {.buffer = &bench->output}});
}

static void bvh_frame(Bench *bench, void *state, Frame frame)
{
    Kernels *s = state;
    dispatch(gpu_begin(&bench->gpu), &s->pipelines[0], s->sets[0], &frame.time, TRACE_WIDTH / TRACE_GROUP,
             TRACE_HEIGHT / TRACE_GROUP);
    gpu_finish(&bench->gpu);
}

const Scene scene_sort = {"sort", .state_size = sizeof(Kernels), sort_setup, sort_frame};
const Scene scene_quantized = {"quantized", FEATURE_ENGINE, .state_size = sizeof(Kernels), quantized_setup,
                               quantized_frame};
const Scene scene_bvh = {"bvh", .state_size = sizeof(Kernels), bvh_setup, bvh_frame};

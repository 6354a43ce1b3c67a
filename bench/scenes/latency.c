/* startup: the smallest useful program. submits: round trips to the queue. */
#include "bench.h"
#include "shaders.h"

enum { TRIANGLE_SIZE = 256, SUBMITS = 2000, CELLS = 16 };

typedef struct {
    Image target;
    Pass pass;
    Pipeline pipeline;
    Buffer vertices;
} Startup;

typedef struct {
    Pipeline pipeline;
    VkDescriptorSet set;
    Buffer cells;
} Submits;

static void startup_setup(Bench *bench, void *state)
{
    Startup *s = state;
    Gpu *gpu = &bench->gpu;
    struct {
        float x, y;
        Vec4 color;
    } corners[3];
    float turn = rng_range(&bench->rng, 0, 1);
    for (int i = 0; i < 3; i++) {
        corners[i].x = 0.95f * sinf(TAU * (turn + i / 3.0f));
        corners[i].y = 0.95f * cosf(TAU * (turn + i / 3.0f));
        corners[i].color = vec4(hue(turn + i / 3.0f), 1);
    }
    s->vertices = buffer_create(gpu, sizeof corners, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, corners);
    s->target = bench_output_target(bench, TRIANGLE_SIZE, TRIANGLE_SIZE);
    s->pass = pass_create(gpu, (PassDesc){.colors = {&s->target}, .clear.float32 = {0, 0, 0, 1}});
    PipelineDesc desc = {
        .pass = &s->pass,
        .vertex = &color_vert,
        .fragment = &color_frag,
        .attributes = {VK_FORMAT_R32G32_SFLOAT, VK_FORMAT_R32G32B32A32_SFLOAT},
        .stride = sizeof *corners,
    };
    s->pipeline = pipeline_create(gpu, desc);
}

static void startup_frame(Bench *bench, void *state, Frame frame)
{
    (void)frame;
    Startup *s = state;
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    cmd_begin_pass(cmd, &s->pass);
    cmd_bind(cmd, &s->pipeline, VK_NULL_HANDLE);
    cmd_bind_vertices(cmd, &s->vertices);
    vkCmdDraw(cmd, 3, 1, 0, 0);
    vkCmdEndRenderPass(cmd);
    bench_present(bench, &s->target);
}

static void submits_setup(Bench *bench, void *state)
{
    Submits *s = state;
    Gpu *gpu = &bench->gpu;
    bench_output_values(bench, SUBMITS);
    s->cells = buffer_create(gpu, CELLS * sizeof(uint32_t),
                             VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT, NULL);
    PipelineDesc desc = {
        .compute = &step_comp,
        .constants = {{.u = rng_next(&bench->rng) | 1}},
        .constant_count = 1,
        .bindings = {BIND_BUFFER},
        .push_size = sizeof(uint32_t),
    };
    s->pipeline = pipeline_create(gpu, desc);
    s->set = set_create(gpu, &s->pipeline, &(Binding){.buffer = &s->cells});
}

/* Fills and one-group dispatches in turn. Each takes the last one's result, so none can wait. */
static void submits_frame(Bench *bench, void *state, Frame frame)
{
    Submits *s = state;
    const uint32_t *cells = s->cells.data;
    uint32_t *results = bench->output.data, value = frame.salt;
    for (uint32_t i = 0; i < SUBMITS; i++) {
        VkCommandBuffer cmd = gpu_begin(&bench->gpu);
        if (i % 2 == 0) {
            vkCmdFillBuffer(cmd, s->cells.handle, 0, VK_WHOLE_SIZE, value);
        } else {
            cmd_bind(cmd, &s->pipeline, s->set);
            cmd_push(cmd, &s->pipeline, &value);
            vkCmdDispatch(cmd, 1, 1, 1);
        }
        gpu_finish(&bench->gpu);
        results[i] = value = scramble(cells[value % CELLS] + i);
    }
}

const Scene scene_startup = {"startup", .once = true, sizeof(Startup), startup_setup, startup_frame};
const Scene scene_submits = {"submits", .state_size = sizeof(Submits), submits_setup, submits_frame};

/* fill: screen-sized layers of interpolated colour, alpha-blended into RGBA8. */
#include "bench.h"
#include "shaders.h"

enum { LAYERS = 10, CORNERS = 4, LAYER_VERTICES = 3 * CORNERS };

typedef struct {
    float x, y;
    Vec4 color;
} ColorVertex;

typedef struct {
    Image target;
    Pass pass;
    Pipeline pipeline;
    Buffer vertices;
    Vec3 phases[LAYERS];
} Fill;

static void setup(Bench *bench, void *state)
{
    Fill *s = state;
    Gpu *gpu = &bench->gpu;
    s->target = bench_output_target(bench, WIDTH, HEIGHT);
    s->pass = pass_create(gpu, (PassDesc){.colors = {&s->target}, .clear.float32 = {0, 0, 0, 1}});
    PipelineDesc desc = {
        .pass = &s->pass,
        .vertex = &color_vert,
        .fragment = &color_frag,
        .attributes = {VK_FORMAT_R32G32_SFLOAT, VK_FORMAT_R32G32B32A32_SFLOAT},
        .stride = sizeof(ColorVertex),
        .blend = BLEND_ALPHA,
    };
    s->pipeline = pipeline_create(gpu, desc);
    s->vertices =
        buffer_create(gpu, LAYERS * LAYER_VERTICES * sizeof(ColorVertex), VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, NULL);
    for (int layer = 0; layer < LAYERS; layer++)
        s->phases[layer] = rng_vec3(&bench->rng, (Vec3){0, 0, 0}, (Vec3){TAU, TAU, 0.4f});
}

/* A layer is a fan round a wandering centre. Upper layers are fainter, so that all of them show. */
static void write_layer(ColorVertex *out, int layer, Vec3 phase, float time)
{
    static const float corners[CORNERS][2] = {{-1, -1}, {1, -1}, {1, 1}, {-1, 1}};
    float alpha = 1.0f / (layer + 1.5f);
    ColorVertex centre = {0.8f * sinf(phase.x + time), 0.8f * sinf(phase.y + 0.7f * time),
                          vec4(hue(phase.x / TAU), 1.4f * alpha)};
    for (int side = 0; side < CORNERS; side++) {
        *out++ = centre;
        for (int end = 0; end < 2; end++) {
            int corner = (side + end) % CORNERS;
            Vec3 color = hue(phase.z + 0.25f * corner + 0.1f * time);
            *out++ = (ColorVertex){corners[corner][0], corners[corner][1], vec4(color, alpha)};
        }
    }
}

static void frame(Bench *bench, void *state, Frame frame)
{
    Fill *s = state;
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    cmd_begin_pass(cmd, &s->pass);
    cmd_bind(cmd, &s->pipeline, VK_NULL_HANDLE);
    cmd_bind_vertices(cmd, &s->vertices);
    for (int layer = 0; layer < LAYERS; layer++) {
        uint32_t first = layer * LAYER_VERTICES;
        write_layer((ColorVertex *)s->vertices.data + first, layer, s->phases[layer], frame.time);
        vkCmdDraw(cmd, LAYER_VERTICES, 1, first, 0);
    }
    vkCmdEndRenderPass(cmd);
    bench_present(bench, &s->target);
}

const Scene scene_fill = {"fill", .state_size = sizeof(Fill), setup, frame};

/* tess: terrain from quad patches, divided by distance and displaced per vertex. */
#include "shaders.h"
#include "textures.h"
#include "world.h"

enum { PATCHES = 32, PATCH_SIZE = 5 };

typedef struct {
    World world;
    Image target;
    Pass pass;
    Pipeline pipeline;
    VkDescriptorSet set;
    Buffer corners;
} Terrain;

static Buffer create_patches(Gpu *gpu)
{
    Buffer corners =
        buffer_create(gpu, PATCHES * PATCHES * 4 * sizeof(float[2]), VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, NULL);
    float *out = corners.data;
    for (int patch = 0; patch < PATCHES * PATCHES; patch++) {
        for (int corner = 0; corner < 4; corner++) {
            int column = patch % PATCHES + corner % 2 - PATCHES / 2, row = patch / PATCHES + corner / 2 - PATCHES / 2;
            *out++ = PATCH_SIZE * column;
            *out++ = PATCH_SIZE * row;
        }
    }
    return corners;
}

static void setup(Bench *bench, void *state)
{
    Terrain *s = state;
    Gpu *gpu = &bench->gpu;
    Rng *rng = &bench->rng;
    world_init(&s->world, bench, (Camera){58, 27, {0, -4, 0}});
    s->corners = create_patches(gpu);
    s->target = bench_output_target(bench, WIDTH, HEIGHT);
    Image depth = attachment_create(gpu, VK_FORMAT_D32_SFLOAT, WIDTH, HEIGHT, 0);
    s->pass = pass_create(gpu, (PassDesc){.colors = {&s->target}, .depth = &depth, .clear = SKY_CLEAR});
    Vec3 shape = rng_vec3(rng, (Vec3){0, 0, 0.9f}, (Vec3){TAU, TAU, 1.3f});
    PipelineDesc desc = {
        .pass = &s->pass,
        .vertex = &terrain_vert,
        .tess_control = &terrain_tesc,
        .tess_eval = &terrain_tese,
        .fragment = &terrain_frag,
        .constants = {{.f = shape.x}, {.f = shape.y}, {.f = shape.z}},
        .constant_count = 3,
        .bindings = {BIND_UNIFORMS, BIND_TEXTURE},
        .attributes = {VK_FORMAT_R32G32_SFLOAT},
        .stride = sizeof(float[2]),
        .primitive = DRAW_QUAD_PATCHES,
        .cull = VK_CULL_MODE_BACK_BIT,
    };
    s->pipeline = pipeline_create(gpu, desc);
    Image detail = texture_create(gpu, rng, VK_FORMAT_R8G8B8A8_UNORM, random_power_of_two(rng, 256), pattern_grime);
    VkSampler sampler = sampler_create(gpu, VK_SAMPLER_ADDRESS_MODE_REPEAT, false);
    s->set = set_create(gpu, &s->pipeline, (Binding[]){{.buffer = &s->world.uniforms}, {.image = &detail, sampler}});
}

static void frame(Bench *bench, void *state, Frame frame)
{
    Terrain *s = state;
    world_update(&s->world, frame.time);
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    cmd_begin_pass(cmd, &s->pass);
    cmd_bind(cmd, &s->pipeline, s->set);
    cmd_bind_vertices(cmd, &s->corners);
    /* A draw for each row: lavapipe loses patches when one draw yields very many vertices. */
    for (uint32_t row = 0; row < PATCHES; row++)
        vkCmdDraw(cmd, PATCHES * 4, 1, row * PATCHES * 4, 0);
    vkCmdEndRenderPass(cmd);
    bench_present(bench, &s->target);
}

const Scene scene_tess = {"tess", FEATURE_TESSELLATION, .state_size = sizeof(Terrain), setup, frame};

/* geom: a galaxy of points that a geometry shader turns into additive, textured sprites. */
#include "shaders.h"
#include "textures.h"
#include "world.h"

enum { STARS = 20000 };

typedef struct {
    float radius, angle, height, size;
    uint32_t color;
} Star;

typedef struct {
    World world;
    Image target;
    Pass pass;
    Pipeline pipeline;
    VkDescriptorSet set;
    Buffer stars;
} Galaxy;

static Buffer create_stars(Gpu *gpu, Rng *rng)
{
    Buffer buffer = buffer_create(gpu, STARS * sizeof(Star), VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, NULL);
    Star *stars = buffer.data;
    uint32_t arms = 2 + rng_below(rng, 3);
    float twist = rng_range(rng, 3.5f, 5.5f);
    for (uint32_t i = 0; i < STARS; i++) {
        float along = powf(rng_range(rng, 0, 1), 0.7f), bright = i % 12 == 0 ? 1 : 0.42f;
        Vec3 r = rng_vec3(rng, (Vec3){-1, -1, 0}, (Vec3){1, 1, 1});
        float angle = TAU * (i % arms + 0.2f * r.x + 0.3f * r.x * r.x * r.x * r.x * r.x) / arms + twist * along;
        Vec3 color = mix((Vec3){1, 0.55f, 0.22f}, (Vec3){0.25f, 0.45f, 1}, saturate(1.6f * along));
        color = mix(color, (Vec3){1, 0.3f, 0.6f}, i % 7 == 0 ? 0.8f : 0);
        stars[i] = (Star){16 * along, angle, r.y * (1.2f - along), 0.07f + 0.3f * r.z * r.z * r.z,
                          pack_rgba8(vec4(scale(color, bright), 1))};
    }
    return buffer;
}

static void setup(Bench *bench, void *state)
{
    Galaxy *s = state;
    Gpu *gpu = &bench->gpu;
    Rng *rng = &bench->rng;
    world_init(&s->world, bench, (Camera){19, 14, {0, -3, 0}});
    s->stars = create_stars(gpu, rng);
    s->target = bench_output_target(bench, WIDTH, HEIGHT);
    s->pass = pass_create(gpu, (PassDesc){.colors = {&s->target}, .clear.float32 = {0.008f, 0.008f, 0.031f, 1}});
    PipelineDesc desc = {
        .pass = &s->pass,
        .vertex = &sprite_vert,
        .geometry = &sprite_geom,
        .fragment = &sprite_frag,
        .constants = {{.f = rng_range(rng, 0.5f, 1.5f)}},
        .constant_count = 1,
        .bindings = {BIND_UNIFORMS, BIND_TEXTURE},
        .attributes = {VK_FORMAT_R32G32B32A32_SFLOAT, VK_FORMAT_R8G8B8A8_UNORM},
        .stride = sizeof(Star),
        .primitive = DRAW_POINTS,
        .blend = BLEND_ADD,
    };
    s->pipeline = pipeline_create(gpu, desc);
    Image glow = texture_create(gpu, rng, VK_FORMAT_R8G8B8A8_UNORM, random_power_of_two(rng, 32), pattern_glow);
    VkSampler sampler = sampler_create(gpu, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, false);
    s->set = set_create(gpu, &s->pipeline, (Binding[]){{.buffer = &s->world.uniforms}, {.image = &glow, sampler}});
}

static void frame(Bench *bench, void *state, Frame frame)
{
    Galaxy *s = state;
    world_update(&s->world, frame.time);
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    cmd_begin_pass(cmd, &s->pass);
    cmd_bind(cmd, &s->pipeline, s->set);
    cmd_bind_vertices(cmd, &s->stars);
    vkCmdDraw(cmd, STARS, 1, 0, 0);
    vkCmdEndRenderPass(cmd);
    bench_present(bench, &s->target);
}

const Scene scene_geom = {"geom", FEATURE_GEOMETRY, .state_size = sizeof(Galaxy), setup, frame};

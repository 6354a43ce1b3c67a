/* deferred: a G-buffer, a lighting pass, a separable bloom at half size, and tone mapping. */
#include "shaders.h"
#include "textures.h"
#include "world.h"

enum { OBJECTS = 120, LIGHTS = 4, BLUR_RADIUS = 3 };

typedef struct {
    Pass pass;
    Pipeline pipeline;
    VkDescriptorSet set;
} Stage;

typedef struct {
    Image emission, normal, albedo, depth;
} GBuffer;

typedef struct {
    World world;
    Image target;
    Stage geometry, lighting, blur_x, blur_y, tonemap;
} Deferred;

typedef struct {
    float step_x, step_y, threshold;
} BlurConstants;

static Image sampled_target(Gpu *gpu, VkFormat format, uint32_t divisor)
{
    return attachment_create(gpu, format, WIDTH / divisor, HEIGHT / divisor, VK_IMAGE_USAGE_SAMPLED_BIT);
}

static GBuffer create_geometry_stage(Bench *bench, Deferred *s)
{
    Gpu *gpu = &bench->gpu;
    Rng *rng = &bench->rng;
    GBuffer g = {
        sampled_target(gpu, VK_FORMAT_R16G16B16A16_SFLOAT, 1),
        sampled_target(gpu, VK_FORMAT_A2B10G10R10_UNORM_PACK32, 1),
        sampled_target(gpu, VK_FORMAT_R8G8B8A8_UNORM, 1),
        sampled_target(gpu, VK_FORMAT_D32_SFLOAT, 1),
    };
    Stage *stage = &s->geometry;
    stage->pass = pass_create(gpu, (PassDesc){.colors = {&g.emission, &g.normal, &g.albedo}, .depth = &g.depth});
    PipelineDesc desc = {
        .pass = &stage->pass,
        .vertex = &object_vert,
        .fragment = &gbuffer_frag,
        .bindings = {BIND_UNIFORMS, BIND_TEXTURE},
        .cull = VK_CULL_MODE_BACK_BIT,
    };
    stage->pipeline = world_pipeline(gpu, desc);
    Image tiles = texture_create(gpu, rng, VK_FORMAT_R8G8B8A8_UNORM, random_power_of_two(rng, 256), pattern_tiles);
    VkSampler sampler = sampler_create(gpu, VK_SAMPLER_ADDRESS_MODE_REPEAT, false);
    stage->set =
        set_create(gpu, &stage->pipeline, (Binding[]){{.buffer = &s->world.uniforms}, {.image = &tiles, sampler}});
    return g;
}

static Stage screen_stage(Gpu *gpu, const Image *target, PipelineDesc desc, const Binding *bindings)
{
    Stage stage = {.pass = pass_create(gpu, (PassDesc){.colors = {target}, .overwrites = true})};
    desc.pass = &stage.pass;
    desc.vertex = &fullscreen_vert;
    stage.pipeline = pipeline_create(gpu, desc);
    stage.set = set_create(gpu, &stage.pipeline, bindings);
    return stage;
}

static void setup(Bench *bench, void *state)
{
    Deferred *s = state;
    Gpu *gpu = &bench->gpu;
    world_init(&s->world, bench, (Camera){22, 7, {0, 2, 0}});
    world_populate(&s->world, bench, OBJECTS);
    GBuffer g = create_geometry_stage(bench, s);
    Image hdr = sampled_target(gpu, VK_FORMAT_R16G16B16A16_SFLOAT, 1);
    Image streaks = sampled_target(gpu, VK_FORMAT_R16G16B16A16_SFLOAT, 2);
    Image bloom = sampled_target(gpu, VK_FORMAT_R16G16B16A16_SFLOAT, 2);
    s->target = bench_output_target(bench, WIDTH, HEIGHT);
    VkSampler nearest = sampler_create_nearest(gpu);
    VkSampler linear = sampler_create(gpu, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, false);

    PipelineDesc lighting = {
        .fragment = &lighting_frag,
        .constants = {{.u = LIGHTS}},
        .constant_count = 1,
        .bindings = {BIND_UNIFORMS, BIND_TEXTURE, BIND_TEXTURE, BIND_TEXTURE, BIND_TEXTURE},
    };
    Binding inputs[] = {{.buffer = &s->world.uniforms},
                        {.image = &g.emission, nearest},
                        {.image = &g.normal, nearest},
                        {.image = &g.albedo, nearest},
                        {.image = &g.depth, nearest}};
    s->lighting = screen_stage(gpu, &hdr, lighting, inputs);

    PipelineDesc blur = {
        .fragment = &blur_frag,
        .constants = {{.u = BLUR_RADIUS}, {.f = rng_range(&bench->rng, 0.12f, 0.2f)}},
        .constant_count = 2,
        .bindings = {BIND_TEXTURE},
        .push_size = sizeof(BlurConstants),
    };
    s->blur_x = screen_stage(gpu, &streaks, blur, &(Binding){.image = &hdr, linear});
    s->blur_y = screen_stage(gpu, &bloom, blur, &(Binding){.image = &streaks, linear});

    PipelineDesc tonemap = {
        .fragment = &tonemap_frag,
        .constants = {{.f = rng_range(&bench->rng, 1.2f, 1.5f)}},
        .constant_count = 1,
        .bindings = {BIND_TEXTURE, BIND_TEXTURE},
    };
    s->tonemap =
        screen_stage(gpu, &s->target, tonemap, (Binding[]){{.image = &hdr, nearest}, {.image = &bloom, linear}});
}

static void run_stage(VkCommandBuffer cmd, const Stage *stage, const void *constants)
{
    cmd_fullscreen_pass(cmd, &stage->pass, &stage->pipeline, stage->set, constants);
}

static void frame(Bench *bench, void *state, Frame frame)
{
    Deferred *s = state;
    world_update(&s->world, frame.time);
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    world_pass(&s->world, cmd, &s->geometry.pass, &s->geometry.pipeline, s->geometry.set, frame.time);
    run_stage(cmd, &s->lighting, NULL);
    run_stage(cmd, &s->blur_x, &(BlurConstants){4.6f / WIDTH, 0, 0.5f});
    run_stage(cmd, &s->blur_y, &(BlurConstants){0, 4.6f / HEIGHT, 0});
    run_stage(cmd, &s->tonemap, NULL);
    bench_present(bench, &s->target);
}

const Scene scene_deferred = {"deferred", .state_size = sizeof(Deferred), setup, frame};

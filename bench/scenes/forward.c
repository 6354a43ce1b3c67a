/* The forward-shaded 3D scenes: texture, bindless, mesh, msaa and pbr. */
#include "shaders.h"
#include "textures.h"
#include "world.h"

enum { KNOTS = 15, KNOT_COLUMNS = 700, KNOT_ROWS = 48, MSAA_OBJECTS = 120 };
enum { MATERIALS = 16 };
enum { PBR_OBJECTS = 220, PBR_LIGHTS = 3, SHADOW_SIZE = 1024 };

typedef struct {
    World world;
    Image target;
    Pass pass, shadow_pass;
    Pipeline pipeline, shadow_pipeline;
    VkDescriptorSet set, ground_set, shadow_set;
} Forward;

static void create_pass(Bench *bench, Forward *s, VkSampleCountFlagBits samples)
{
    Gpu *gpu = &bench->gpu;
    s->target = bench_output_target(bench, WIDTH, HEIGHT);
    Image depth = image_create(gpu, (ImageDesc){VK_FORMAT_D32_SFLOAT, WIDTH, HEIGHT,
                                                VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, .samples = samples});
    PassDesc desc = {.colors = {&s->target}, .depth = &depth, .clear = SKY_CLEAR};
    Image color;
    if (samples != VK_SAMPLE_COUNT_1_BIT) {
        color = image_create(gpu, (ImageDesc){VK_FORMAT_R8G8B8A8_UNORM, WIDTH, HEIGHT,
                                              VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, .samples = samples});
        desc.colors[0] = &color;
        desc.resolve = &s->target;
    }
    s->pass = pass_create(gpu, desc);
}

static void create_lit_pipeline(Bench *bench, Forward *s)
{
    PipelineDesc desc = {
        .pass = &s->pass,
        .vertex = &object_vert,
        .fragment = &lit_frag,
        .constants = {{.f = rng_range(&bench->rng, 24, 48)}},
        .constant_count = 1,
        .bindings = {BIND_UNIFORMS},
        .cull = VK_CULL_MODE_BACK_BIT,
    };
    s->pipeline = world_pipeline(&bench->gpu, desc);
    s->set = set_create(&bench->gpu, &s->pipeline, &(Binding){.buffer = &s->world.uniforms});
}

static void forward_frame(Bench *bench, void *state, Frame frame)
{
    Forward *s = state;
    world_update(&s->world, frame.time);
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    if (s->shadow_set)
        world_pass(&s->world, cmd, &s->shadow_pass, &s->shadow_pipeline, s->shadow_set, frame.time);
    world_pass(&s->world, cmd, &s->pass, &s->pipeline, s->set, frame.time);
    bench_present(bench, &s->target);
}

static void build_ruins(Bench *bench, World *world)
{
    world_add_ground(world, &bench->gpu);
    Mesh box = mesh_box(&world->geometry);
    for (int x = -7; x <= 7; x++) {
        for (int z = -7; z <= 7; z++) {
            int ring = x * x + z * z;
            if (ring < 10 || rng_below(&bench->rng, 3) == 0)
                continue;
            int storeys = 1 + rng_below(&bench->rng, ring < 30 ? 2 : 3);
            for (int y = 0; y < storeys; y++)
                world_add(world, box, (Vec3){6 * x, 2 + 4 * y, 6 * z}, (Vec3){2, 2, 2});
        }
    }
}

static void texture_setup(Bench *bench, void *state)
{
    Forward *s = state;
    Gpu *gpu = &bench->gpu;
    Rng *rng = &bench->rng;
    world_init(&s->world, bench, (Camera){6, 3.2f, {0, 2.5f, 0}});
    build_ruins(bench, &s->world);
    create_pass(bench, s, VK_SAMPLE_COUNT_1_BIT);
    PipelineDesc desc = {
        .pass = &s->pass,
        .vertex = &object_vert,
        .fragment = &texture_frag,
        .constants = {{.f = rng_range(rng, 1.2f, 1.6f)}},
        .constant_count = 1,
        .bindings = {BIND_UNIFORMS, BIND_TEXTURE, BIND_TEXTURE},
        .cull = VK_CULL_MODE_BACK_BIT,
    };
    s->pipeline = world_pipeline(gpu, desc);

    Image bricks = texture_create(gpu, rng, VK_FORMAT_R8G8B8A8_SRGB, random_power_of_two(rng, 512), pattern_bricks);
    Image tiles = texture_create(gpu, rng, VK_FORMAT_R8G8B8A8_SRGB, random_power_of_two(rng, 512), pattern_tiles);
    Image detail = texture_create(gpu, rng, VK_FORMAT_R8G8B8A8_UNORM, random_extent(rng, 256), pattern_grime);
    VkSampler sampler = sampler_create(gpu, VK_SAMPLER_ADDRESS_MODE_REPEAT, false);
    Binding bindings[] = {{.buffer = &s->world.uniforms}, {.image = &bricks, sampler}, {.image = &detail, sampler}};
    s->set = set_create(gpu, &s->pipeline, bindings);
    bindings[1].image = &tiles;
    s->ground_set = set_create(gpu, &s->pipeline, bindings);
}

static void texture_frame(Bench *bench, void *state, Frame frame)
{
    Forward *s = state;
    world_update(&s->world, frame.time);
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    cmd_begin_pass(cmd, &s->pass);
    cmd_bind(cmd, &s->pipeline, s->set);
    world_draw(&s->world, cmd, &s->pipeline, 1, s->world.object_count - 1, frame.time);
    cmd_bind_set(cmd, &s->pipeline, s->ground_set);
    world_draw(&s->world, cmd, &s->pipeline, 0, 1, frame.time);
    vkCmdEndRenderPass(cmd);
    bench_present(bench, &s->target);
}

static void bindless_setup(Bench *bench, void *state)
{
    static const VkFormat formats[] = {VK_FORMAT_BC1_RGB_UNORM_BLOCK, VK_FORMAT_ASTC_6x6_SRGB_BLOCK,
                                       VK_FORMAT_BC7_SRGB_BLOCK, VK_FORMAT_ASTC_4x4_UNORM_BLOCK};
    static Pattern *const patterns[] = {pattern_bricks, pattern_tiles, pattern_grime};
    Forward *s = state;
    Gpu *gpu = &bench->gpu;
    world_init(&s->world, bench, (Camera){6, 3.2f, {0, 2.5f, 0}});
    build_ruins(bench, &s->world);
    create_pass(bench, s, VK_SAMPLE_COUNT_1_BIT);
    PipelineDesc desc = {
        .pass = &s->pass,
        .vertex = &object_vert,
        .fragment = &bindless_frag,
        .bindings = {BIND_UNIFORMS, BIND_TEXTURE},
        .array_size = MATERIALS,
        .cull = VK_CULL_MODE_BACK_BIT,
    };
    s->pipeline = world_pipeline(gpu, desc);

    VkSampler sampler = sampler_create(gpu, VK_SAMPLER_ADDRESS_MODE_REPEAT, false);
    Image images[MATERIALS];
    Binding bindings[1 + MATERIALS] = {{.buffer = &s->world.uniforms}};
    for (size_t i = 0; i < MATERIALS; i++) {
        VkExtent2D size = random_power_of_two(&bench->rng, 256);
        images[i] = texture_create(gpu, &bench->rng, formats[i % COUNT(formats)], size, patterns[i % COUNT(patterns)]);
        bindings[1 + i] = (Binding){.image = &images[i], sampler};
    }
    s->set = set_create(gpu, &s->pipeline, bindings);
}

/* The knots stand in a 5 x 3 wall that faces the camera. No two share vertices. */
static void mesh_setup(Bench *bench, void *state)
{
    Forward *s = state;
    World *world = &s->world;
    Rng *rng = &bench->rng;
    world_init(world, bench, (Camera){7.6f, 0, {0, 0, 0}});
    world->geometry = geometry_create(&bench->gpu, KNOTS * KNOT_COLUMNS * KNOT_ROWS * 2);
    for (int i = 0; i < KNOTS; i++) {
        int column = i % 5 - 2, row = i / 5 - 1;
        float across = 2.15f * column, up = 2.05f * row;
        Vec3 position = {across * cosf(world->bearing), up, -across * sinf(world->bearing)};
        Mesh mesh = mesh_knot(&world->geometry, rng, KNOT_COLUMNS, KNOT_ROWS);
        Object *knot = world_add(world, mesh, position, (Vec3){1, 1, 1});
        knot->yaw = world->bearing + rng_range(rng, -0.6f, 0.6f);
        knot->pitch = rng_range(rng, 0.9f, 2.2f);
        knot->spin = rng_range(rng, -0.1f, 0.1f);
        knot->color = hue(rng_range(rng, 0, 1));
    }
    create_pass(bench, s, VK_SAMPLE_COUNT_1_BIT);
    create_lit_pipeline(bench, s);
}

static void msaa_setup(Bench *bench, void *state)
{
    Forward *s = state;
    world_init(&s->world, bench, (Camera){23, 7, {0, 2, 0}});
    world_populate(&s->world, bench, MSAA_OBJECTS);
    create_pass(bench, s, VK_SAMPLE_COUNT_4_BIT);
    create_lit_pipeline(bench, s);
}

static Image create_shadow_pass(Gpu *gpu, Forward *s)
{
    Image map = attachment_create(gpu, VK_FORMAT_D16_UNORM, SHADOW_SIZE, SHADOW_SIZE, VK_IMAGE_USAGE_SAMPLED_BIT);
    s->shadow_pass = pass_create(gpu, (PassDesc){.depth = &map});
    PipelineDesc desc = {
        .pass = &s->shadow_pass,
        .vertex = &shadow_vert,
        .bindings = {BIND_UNIFORMS},
        .cull = VK_CULL_MODE_FRONT_BIT,
    };
    s->shadow_pipeline = world_pipeline(gpu, desc);
    s->shadow_set = set_create(gpu, &s->shadow_pipeline, &(Binding){.buffer = &s->world.uniforms});
    return map;
}

static void pbr_setup(Bench *bench, void *state)
{
    Forward *s = state;
    Gpu *gpu = &bench->gpu;
    Rng *rng = &bench->rng;
    world_init(&s->world, bench, (Camera){25, 9, {0, 2, 0}});
    world_populate(&s->world, bench, PBR_OBJECTS);
    create_pass(bench, s, VK_SAMPLE_COUNT_1_BIT);
    Image shadow = create_shadow_pass(gpu, s);
    PipelineDesc desc = {
        .pass = &s->pass,
        .vertex = &object_vert,
        .fragment = &pbr_frag,
        .constants = {{.u = PBR_LIGHTS}, {.f = rng_range(rng, 0.6f, 1.0f) / SHADOW_SIZE}},
        .constant_count = 2,
        .bindings = {BIND_UNIFORMS, BIND_TEXTURE, BIND_TEXTURE, BIND_TEXTURE},
        .cull = VK_CULL_MODE_BACK_BIT,
    };
    s->pipeline = world_pipeline(gpu, desc);

    Image albedo = texture_create(gpu, rng, VK_FORMAT_R8G8B8A8_SRGB, random_power_of_two(rng, 256), pattern_tiles);
    Image normals = texture_create(gpu, rng, VK_FORMAT_R8G8B8A8_UNORM, random_power_of_two(rng, 256), pattern_bumps);
    VkSampler sampler = sampler_create(gpu, VK_SAMPLER_ADDRESS_MODE_REPEAT, false);
    VkSampler compare = sampler_create(gpu, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, true);
    Binding bindings[] = {{.buffer = &s->world.uniforms},
                          {.image = &albedo, sampler},
                          {.image = &normals, sampler},
                          {.image = &shadow, compare}};
    s->set = set_create(gpu, &s->pipeline, bindings);
}

const Scene scene_texture = {"texture", .state_size = sizeof(Forward), texture_setup, texture_frame};
const Scene scene_mesh = {"mesh", .state_size = sizeof(Forward), mesh_setup, forward_frame};
const Scene scene_msaa = {"msaa", .state_size = sizeof(Forward), msaa_setup, forward_frame};
const Scene scene_pbr = {"pbr", .state_size = sizeof(Forward), pbr_setup, forward_frame};
const Scene scene_bindless = {"bindless", FEATURE_BINDLESS, .state_size = sizeof(Forward), bindless_setup,
                              forward_frame};

/* Draws a lit, textured, shadowed still life at 4x on the first Vulkan device, and writes it as a PNG.
 *
 * It is an ordinary Vulkan 1.1 program, on the benchmark's thin layer over the API and with its shaders. */
#include <stdio.h>
#include <stdlib.h>

#include "shaders.h"
#include "textures.h"
#include "world.h"

enum { PICTURE_WIDTH = 1280, PICTURE_HEIGHT = 720, SHADOW_SIZE = 2048, LIGHTS = 3, COLUMNS = 12, BALLS = 9 };

typedef struct {
    Pass pass;
    Pipeline pipeline;
    VkDescriptorSet set;
} Stage;

static Vec3 on_ring(const World *world, float turns, float radius, float height)
{
    float angle = world->bearing + TAU * turns;
    return (Vec3){radius * sinf(angle), height, radius * cosf(angle)};
}

/* A knot above a plinth, inside a ring of balls and the far half of a ring of columns. */
static void build_still_life(Bench *bench, World *world)
{
    enum { TRIANGLES = 65536 };
    world->geometry = geometry_create(&bench->gpu, TRIANGLES);
    Mesh box = mesh_box(&world->geometry), ball = mesh_sphere(&world->geometry, 64, 32);

    Object *ground = world_add(world, mesh_plane(&world->geometry, 32), (Vec3){0, 0, 0}, (Vec3){120, 1, 120});
    ground->color = (Vec3){0.55f, 0.52f, 0.48f};
    ground->uv_scale = 24;
    world_add(world, box, (Vec3){0, 0.4f, 0}, (Vec3){2.6f, 0.4f, 2.6f})->color = (Vec3){0.2f, 0.2f, 0.22f};

    Mesh knot_mesh = mesh_knot(&world->geometry, &bench->rng, 600, 40);
    Object *knot = world_add(world, knot_mesh, (Vec3){0, 4.6f, 0}, (Vec3){3.6f, 3.6f, 3.6f});
    knot->yaw = world->bearing + 0.3f;
    knot->pitch = 1.3f;
    knot->color = (Vec3){1, 0.25f, 0.05f};
    knot->roughness = 0.3f;

    for (int i = 0; i < BALLS; i++) {
        float turns = (i + 0.5f) / BALLS;
        Object *object = world_add(world, ball, on_ring(world, turns, 7, 1.1f), (Vec3){1.1f, 1.1f, 1.1f});
        Vec3 color = hue(turns);
        object->color = (Vec3){color.x * color.x, color.y * color.y, color.z * color.z};
        object->roughness = 0.25f + 0.3f * turns;
    }
    for (int i = 0; i < COLUMNS; i++) {
        float turns = 0.25f + 0.5f * i / (COLUMNS - 1);
        for (int storey = 0; storey < 4; storey++)
            world_add(world, box, on_ring(world, turns, 13, 0.8f + 1.6f * storey), (Vec3){0.8f, 0.8f, 0.8f})->yaw =
                world->bearing + TAU * turns;
    }
}

static Stage create_shadow_stage(Gpu *gpu, const World *world, const Image *map)
{
    Stage stage = {pass_create(gpu, (PassDesc){.depth = map})};
    PipelineDesc desc = {
        .pass = &stage.pass,
        .vertex = &shadow_vert,
        .bindings = {BIND_UNIFORMS},
        .cull = VK_CULL_MODE_FRONT_BIT,
    };
    stage.pipeline = world_pipeline(gpu, desc);
    stage.set = set_create(gpu, &stage.pipeline, &(Binding){.buffer = &world->uniforms});
    return stage;
}

static Stage create_color_stage(Bench *bench, const World *world, const Image *shadow_map, const Image *picture)
{
    Gpu *gpu = &bench->gpu;
    Image color = image_create(gpu, (ImageDesc){picture->desc.format, PICTURE_WIDTH, PICTURE_HEIGHT,
                                                VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, .samples = VK_SAMPLE_COUNT_4_BIT});
    Image depth =
        image_create(gpu, (ImageDesc){VK_FORMAT_D32_SFLOAT, PICTURE_WIDTH, PICTURE_HEIGHT,
                                      VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, .samples = VK_SAMPLE_COUNT_4_BIT});
    Stage stage = {
        pass_create(gpu, (PassDesc){.colors = {&color}, .depth = &depth, .resolve = picture, .clear = SKY_CLEAR})};
    PipelineDesc desc = {
        .pass = &stage.pass,
        .vertex = &object_vert,
        .fragment = &pbr_frag,
        .constants = {{.u = LIGHTS}, {.f = 0.8f / SHADOW_SIZE}},
        .constant_count = 2,
        .bindings = {BIND_UNIFORMS, BIND_TEXTURE, BIND_TEXTURE, BIND_TEXTURE},
        .cull = VK_CULL_MODE_BACK_BIT,
    };
    stage.pipeline = world_pipeline(gpu, desc);

    const VkExtent2D size = {512, 512};
    Image albedo = texture_create(gpu, &bench->rng, VK_FORMAT_R8G8B8A8_SRGB, size, pattern_tiles);
    Image normals = texture_create(gpu, &bench->rng, VK_FORMAT_R8G8B8A8_UNORM, size, pattern_bumps);
    VkSampler repeat = sampler_create(gpu, VK_SAMPLER_ADDRESS_MODE_REPEAT, false);
    VkSampler compare = sampler_create(gpu, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, true);
    const Binding bindings[] = {{.buffer = &world->uniforms},
                                {.image = &albedo, repeat},
                                {.image = &normals, repeat},
                                {.image = shadow_map, compare}};
    stage.set = set_create(gpu, &stage.pipeline, bindings);
    return stage;
}

int main(int argument_count, char **arguments)
{
    if (argument_count != 2 || arguments[1][0] == '-') {
        fputs("usage: demo PICTURE.png\n", stderr);
        return 2;
    }
    static Bench bench = {.rng = {7}};
    static World world;
    Gpu *gpu = &bench.gpu;
    gpu_open(gpu, FEATURE_NONE);

    world_init(&world, &bench, (Camera){17, 7.5f, {0, 2.6f, 0}});
    build_still_life(&bench, &world);
    world_update(&world, 0);
    Image picture = bench_output_target(&bench, PICTURE_WIDTH, PICTURE_HEIGHT);
    Image shadow_map =
        attachment_create(gpu, VK_FORMAT_D16_UNORM, SHADOW_SIZE, SHADOW_SIZE, VK_IMAGE_USAGE_SAMPLED_BIT);
    const Stage stages[] = {create_shadow_stage(gpu, &world, &shadow_map),
                            create_color_stage(&bench, &world, &shadow_map, &picture)};

    double start_ms = now_ms();
    VkCommandBuffer cmd = gpu_begin(gpu);
    for (size_t i = 0; i < COUNT(stages); i++)
        world_pass(&world, cmd, &stages[i].pass, &stages[i].pipeline, stages[i].set, 0);
    bench_present(&bench, &picture);
    printf("%s drew %dx%d pixels in %.0f ms.\n", gpu->properties.deviceName, PICTURE_WIDTH, PICTURE_HEIGHT,
           now_ms() - start_ms);

    bench_save(&bench, bench.output.data, arguments[1]);
    gpu_close(gpu);
    return EXIT_SUCCESS;
}

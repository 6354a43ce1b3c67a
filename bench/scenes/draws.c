/* Many small draws: `draws` with pipelines and sets, and `objects` with shader objects and a descriptor buffer. */
#include "objects.h"
#include "shaders.h"
#include "textures.h"
#include "world.h"

enum { VIEW_WIDTH = 1280, VIEW_HEIGHT = 720, DRAWS = 20000, PIPELINES = 24, SETS = 32 };

typedef struct {
    bool uses_objects;
    World world;
    Image target, depth;
    uint32_t seed;

    Pass pass;
    Pipeline pipelines[PIPELINES];
    VkDescriptorSet sets[SETS];

    Objects objects;
    Program programs[PIPELINES];
} Draws;

static Image square_texture(Bench *bench, VkFormat format, Pattern *pattern)
{
    return texture_create(&bench->gpu, &bench->rng, format, (VkExtent2D){64, 64}, pattern);
}

static void create_pipelines(Bench *bench, Draws *s)
{
    PipelineDesc desc = world_input((PipelineDesc){
        .pass = &s->pass,
        .vertex = &object_vert,
        .fragment = &texture_frag,
        .constant_count = 1,
        .bindings = {BIND_UNIFORMS, BIND_TEXTURE, BIND_TEXTURE},
    });
    if (s->uses_objects)
        s->objects = objects_create(&bench->gpu, desc, SETS);
    else
        s->pass = pass_create(&bench->gpu, (PassDesc){.colors = {&s->target}, .depth = &s->depth, .clear = SKY_CLEAR});
    for (int i = 0; i < PIPELINES; i++) {
        desc.constants[0].f = rng_range(&bench->rng, 0.5f, 2);
        desc.cull = i % 2 ? VK_CULL_MODE_BACK_BIT : VK_CULL_MODE_NONE;
        desc.blend = i % 4 ? BLEND_NONE : BLEND_ALPHA;
        if (s->uses_objects)
            s->programs[i] = program_create(&bench->gpu, &s->objects, desc);
        else
            s->pipelines[i] = pipeline_create(&bench->gpu, desc);
    }
}

static void create_sets(Bench *bench, Draws *s)
{
    VkSampler repeat = sampler_create(&bench->gpu, VK_SAMPLER_ADDRESS_MODE_REPEAT, false);
    VkSampler clamp = sampler_create(&bench->gpu, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, false);
    Image detail = square_texture(bench, VK_FORMAT_R8G8B8A8_UNORM, pattern_grime);
    for (int i = 0; i < SETS; i++) {
        Image base = square_texture(bench, i % 2 ? VK_FORMAT_R8G8B8A8_SRGB : VK_FORMAT_R8G8B8A8_UNORM,
                                    i % 3 ? pattern_bricks : pattern_tiles);
        Binding bindings[] = {
            {.buffer = &s->world.uniforms}, {.image = &base, i % 4 < 2 ? repeat : clamp}, {.image = &detail, repeat}};
        if (s->uses_objects)
            objects_write_set(&bench->gpu, &s->objects, i, bindings);
        else
            s->sets[i] = set_create(&bench->gpu, &s->pipelines[0], bindings);
    }
}

static void draws_setup(Bench *bench, void *state)
{
    Draws *s = state;
    world_init(&s->world, bench, (Camera){30, 8, {0, 2, 0}});
    s->target = bench_output_target(bench, VIEW_WIDTH, VIEW_HEIGHT);
    s->depth = attachment_create(&bench->gpu, VK_FORMAT_D32_SFLOAT, VIEW_WIDTH, VIEW_HEIGHT, 0);
    s->world.geometry = geometry_create(&bench->gpu, 64);
    world_add(&s->world, mesh_box(&s->world.geometry), (Vec3){0, 0, 0}, (Vec3){0.1f, 0.1f, 0.1f});
    s->seed = rng_next(&bench->rng);
    create_pipelines(bench, s);
    create_sets(bench, s);
}

static void objects_setup(Bench *bench, void *state)
{
    ((Draws *)state)->uses_objects = true;
    draws_setup(bench, state);
}

static void draw_box(Draws *s, VkCommandBuffer cmd, const Pipeline *pipeline, Rng *rng, float time)
{
    s->world.objects[0].position = rng_vec3(rng, (Vec3){-14, -5, -14}, (Vec3){14, 9, 14});
    s->world.objects[0].yaw = rng_range(rng, 0, TAU);
    world_draw(&s->world, cmd, pipeline, 0, 1, time);
}

/* The pipeline changes with every eighth draw, and the set, buffers and constants with each. */
static void draws_frame(Bench *bench, void *state, Frame frame)
{
    Draws *s = state;
    Rng rng = {s->seed};
    world_update(&s->world, frame.time);
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    cmd_begin_pass(cmd, &s->pass);
    for (int i = 0; i < DRAWS; i++) {
        const Pipeline *pipeline = &s->pipelines[i / 8 % PIPELINES];
        if (i % 8 == 0)
            cmd_bind(cmd, pipeline, VK_NULL_HANDLE);
        cmd_bind_set(cmd, pipeline, s->sets[rng_below(&rng, SETS)]);
        draw_box(s, cmd, pipeline, &rng, frame.time);
    }
    vkCmdEndRenderPass(cmd);
    bench_present(bench, &s->target);
}

static void objects_frame(Bench *bench, void *state, Frame frame)
{
    Draws *s = state;
    Rng rng = {s->seed};
    world_update(&s->world, frame.time);
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    cmd_begin_objects(cmd, &s->objects, &s->target, &s->depth, (VkClearColorValue)SKY_CLEAR);
    for (int i = 0; i < DRAWS; i++) {
        if (i % 8 == 0)
            cmd_bind_program(cmd, &s->objects, &s->programs[i / 8 % PIPELINES]);
        cmd_choose_set(cmd, &s->objects, rng_below(&rng, SETS));
        draw_box(s, cmd, &s->objects.layout, &rng, frame.time);
    }
    cmd_end_objects(cmd, &s->target);
    bench_present(bench, &s->target);
}

const Scene scene_draws = {"draws", .state_size = sizeof(Draws), draws_setup, draws_frame};
const Scene scene_objects = {"objects", FEATURE_OBJECTS, .state_size = sizeof(Draws), objects_setup, objects_frame};

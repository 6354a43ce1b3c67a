/* sparse: ground with a partly resident texture. Where a block is missing, the shader takes a coarser level. */
#include "shaders.h"
#include "textures.h"
#include "world.h"

typedef struct {
    World world;
    Image target;
    Pass pass;
    Pipeline pipeline;
    VkDescriptorSet set;
} Ground;

static void setup(Bench *bench, void *state)
{
    Ground *s = state;
    Gpu *gpu = &bench->gpu;
    world_init(&s->world, bench, (Camera){8, 7, {0, 0, 0}});
    world_add_ground(&s->world, gpu);
    /* No pixel magnifies, since lavapipe takes all that does to be missing. */
    s->world.objects[0].uv_scale = 20;
    s->target = bench_output_target(bench, WIDTH, HEIGHT);
    s->pass = pass_create(gpu, (PassDesc){.colors = {&s->target}, .clear = SKY_CLEAR});
    s->pipeline = world_pipeline(gpu, (PipelineDesc){.pass = &s->pass,
                                                     .vertex = &object_vert,
                                                     .fragment = &sparse_frag,
                                                     .bindings = {BIND_UNIFORMS, BIND_TEXTURE}});
    const Image map = texture_create_as(
        gpu, &bench->rng, (ImageDesc){VK_FORMAT_R8G8B8A8_UNORM, 2048, 2048, .sparse = true}, pattern_tiles);
    s->set = set_create(
        gpu, &s->pipeline,
        (Binding[]){{&s->world.uniforms}, {.image = &map, sampler_create(gpu, VK_SAMPLER_ADDRESS_MODE_REPEAT, false)}});
}

static void frame(Bench *bench, void *state, Frame frame)
{
    Ground *s = state;
    world_update(&s->world, frame.time);
    world_pass(&s->world, gpu_begin(&bench->gpu), &s->pass, &s->pipeline, s->set, frame.time);
    bench_present(bench, &s->target);
}

const Scene scene_sparse = {"sparse", FEATURE_SPARSE, .state_size = sizeof(Ground), setup, frame};

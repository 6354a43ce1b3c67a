/* The ray scenes: build, shadows and pathtrace. */
#include "shaders.h"
#include "structures.h"
#include "world.h"

enum { TANGLE_TRIANGLES = 1000000, OBJECTS = 150, MAX_MESHES = 4, VIEW_GROUP = 8 };

typedef struct {
    World world;
    Structure meshes[MAX_MESHES], top;
    uint32_t mesh_of[MAX_OBJECTS];
    Image target, depth;
    Pass pass;
    RayPipeline rays;
    Pipeline pipeline;
    VkDescriptorSet set;
} Rays;

static void build_setup(Bench *bench, void *state)
{
    Rays *s = state;
    Gpu *gpu = &bench->gpu;
    world_init(&s->world, bench, (Camera){16, 6, {0, 0, 0}});
    const Mesh tangle = mesh_tangle(&s->world.geometry, gpu, &bench->rng, TANGLE_TRIANGLES);
    s->meshes[0] =
        structure_of_mesh(gpu, &s->world.geometry, tangle, VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR);
    s->top = structure_of_instances(gpu, 1);
    structure_set_instance(&s->top, 0, &s->meshes[0], mat4_place((Vec3){0, 0, 0}, (Vec3){1, 1, 1}, 0, 0), 0);
    bench_output_picture(bench, 256, 144);
    s->pipeline =
        pipeline_create(gpu, (PipelineDesc){&view_comp, .bindings = {BIND_UNIFORMS, BIND_STRUCTURE, BIND_BUFFER}});
    s->set = set_create(gpu, &s->pipeline,
                        (Binding[]){{&s->world.uniforms}, {.structure = s->top.handle}, {&bench->output}});
}

/* The few rays are there to check the structure. */
static void build_frame(Bench *bench, void *state, Frame frame)
{
    Rays *s = state;
    world_update(&s->world, frame.time);
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    cmd_build(&bench->gpu, &s->meshes[0]);
    cmd_build(&bench->gpu, &s->top);
    cmd_bind(cmd, &s->pipeline, s->set);
    vkCmdDispatch(cmd, bench->output_size.width / VIEW_GROUP, bench->output_size.height / VIEW_GROUP, 1);
    gpu_finish(&bench->gpu);
}

static void create_world(Bench *bench, Rays *s)
{
    Gpu *gpu = &bench->gpu;
    world_init(&s->world, bench, (Camera){21, 9, {0, 1, 0}});
    world_populate(&s->world, bench, OBJECTS);
    s->top = structure_of_instances(gpu, s->world.object_count);
    gpu_begin(gpu);
    for (uint32_t i = 0, count = 0; i < s->world.object_count; i++) {
        const Mesh mesh = s->world.objects[i].mesh;
        uint32_t known = 0;
        while (known < count && s->meshes[known].range.primitiveOffset != mesh.first_index * sizeof(uint32_t))
            known++;
        if (known == count) {
            s->meshes[count++] = structure_of_mesh(gpu, &s->world.geometry, mesh,
                                                   VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR);
            cmd_build(gpu, &s->meshes[known]);
        }
        s->mesh_of[i] = known;
    }
    gpu_finish(gpu);
}

static VkCommandBuffer begin_world(Bench *bench, Rays *s, Frame frame)
{
    world_update(&s->world, frame.time);
    for (uint32_t i = 0; i < s->world.object_count; i++)
        structure_set_instance(&s->top, i, &s->meshes[s->mesh_of[i]], object_place(&s->world.objects[i], frame.time),
                               i % MAX_HIT_GROUPS);
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    cmd_build(&bench->gpu, &s->top);
    return cmd;
}

static void shadows_setup(Bench *bench, void *state)
{
    Rays *s = state;
    Gpu *gpu = &bench->gpu;
    create_world(bench, s);
    s->target = bench_output_target(bench, 1280, 720);
    s->depth = attachment_create(gpu, VK_FORMAT_D32_SFLOAT, 1280, 720, 0);
    s->pass = pass_create(gpu, (PassDesc){.colors = {&s->target}, .depth = &s->depth, .clear = SKY_CLEAR});
    s->pipeline = world_pipeline(gpu, (PipelineDesc){.pass = &s->pass,
                                                     .vertex = &object_vert,
                                                     .fragment = &shadowed_frag,
                                                     .cull = VK_CULL_MODE_BACK_BIT,
                                                     .bindings = {BIND_UNIFORMS, BIND_STRUCTURE}});
    s->set = set_create(gpu, &s->pipeline, (Binding[]){{&s->world.uniforms}, {.structure = s->top.handle}});
}

static void shadows_frame(Bench *bench, void *state, Frame frame)
{
    Rays *s = state;
    world_pass(&s->world, begin_world(bench, s, frame), &s->pass, &s->pipeline, s->set, frame.time);
    bench_present(bench, &s->target);
}

static void pathtrace_setup(Bench *bench, void *state)
{
    Rays *s = state;
    Gpu *gpu = &bench->gpu;
    create_world(bench, s);
    bench_output_picture(bench, 640, 360);
    const PipelineDesc layout = {.bindings = {BIND_UNIFORMS, BIND_STRUCTURE, BIND_BUFFER, BIND_BUFFER, BIND_BUFFER},
                                 .push_size = sizeof(uint32_t)};
    s->rays = ray_pipeline_create(gpu, layout, &path_rgen, &path_rmiss, &path_rchit);
    const Geometry *geometry = &s->world.geometry;
    s->set = set_create(gpu, &s->rays.pipeline,
                        (Binding[]){{&s->world.uniforms},
                                    {.structure = s->top.handle},
                                    {&bench->output},
                                    {&geometry->vertices},
                                    {&geometry->indices}});
}

static void pathtrace_frame(Bench *bench, void *state, Frame frame)
{
    Rays *s = state;
    VkCommandBuffer cmd = begin_world(bench, s, frame);
    cmd_bind(cmd, &s->rays.pipeline, s->set);
    cmd_push(cmd, &s->rays.pipeline, &frame.salt);
    cmd_trace(&bench->gpu, &s->rays, bench->output_size);
    gpu_finish(&bench->gpu);
}

const Scene scene_build = {"build", FEATURE_RAYS, .state_size = sizeof(Rays), build_setup, build_frame};
const Scene scene_shadows = {"shadows", FEATURE_RAYS, .state_size = sizeof(Rays), shadows_setup, shadows_frame};
const Scene scene_pathtrace = {"pathtrace", FEATURE_RAYS, .state_size = sizeof(Rays), pathtrace_setup, pathtrace_frame};

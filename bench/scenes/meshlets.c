/* meshlets: a field of knots around the camera, which a task shader culls piece by piece. */
#include "shaders.h"
#include "world.h"

/* A meshlet is a patch of the knot's grid. These repeat shaders/meshlet.glsl. */
enum { COLUMNS = 224, ROWS = 28, PATCH = 7, MESHLETS = COLUMNS / PATCH * (ROWS / PATCH), TASK_SIZE = 32, KNOTS = 160 };

typedef struct {
    World world;
    Image target, depth;
    Pass pass;
    Pipeline pipeline;
    VkDescriptorSet set;
    Buffer bounds, places;
} Meshlets;

/* A sphere around each meshlet. */
static Buffer create_bounds(Gpu *gpu, const Vertex *vertices)
{
    Buffer buffer = buffer_create(gpu, MESHLETS * sizeof(Vec4), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, NULL);
    for (int i = 0; i < MESHLETS; i++) {
        const int corner = i / (ROWS / PATCH) * PATCH * (ROWS + 1) + i % (ROWS / PATCH) * PATCH;
        const Vec3 centre = vertices[corner + PATCH / 2 * (ROWS + 2)].position;
        float radius = 0;
        for (int j = 0; j < (PATCH + 1) * (PATCH + 1); j++) {
            const Vec3 offset = sub(vertices[corner + j / (PATCH + 1) * (ROWS + 1) + j % (PATCH + 1)].position, centre);
            radius = fmaxf(radius, sqrtf(dot(offset, offset)));
        }
        ((Vec4 *)buffer.data)[i] = vec4(centre, radius);
    }
    return buffer;
}

static void setup(Bench *bench, void *state)
{
    Meshlets *s = state;
    Gpu *gpu = &bench->gpu;
    Rng *rng = &bench->rng;
    world_init(&s->world, bench, (Camera){9, 4, {0, 2, 0}});
    s->world.geometry = geometry_create(gpu, 2 * COLUMNS * ROWS);
    const Mesh knot = mesh_knot(&s->world.geometry, rng, COLUMNS, ROWS);
    for (int i = 0; i < KNOTS; i++) {
        Object *object = world_add(&s->world, knot, rng_vec3(rng, (Vec3){-18, -3, -18}, (Vec3){18, 7, 18}),
                                   (Vec3){1.6f, 1.6f, 1.6f});
        object->pitch = rng_range(rng, 0, TAU);
        object->spin = rng_range(rng, -1, 1);
    }
    s->bounds = create_bounds(gpu, s->world.geometry.vertices.data);
    s->places = buffer_create(gpu, KNOTS * sizeof(Mat4), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, NULL);

    s->target = bench_output_target(bench, WIDTH, HEIGHT);
    s->depth = attachment_create(gpu, VK_FORMAT_D32_SFLOAT, WIDTH, HEIGHT, 0);
    s->pass = pass_create(gpu, (PassDesc){.colors = {&s->target}, .depth = &s->depth, .clear = SKY_CLEAR});
    s->pipeline =
        pipeline_create(gpu, (PipelineDesc){.pass = &s->pass,
                                            .task = &meshlet_task,
                                            .mesh = &meshlet_mesh,
                                            .fragment = &meshlet_frag,
                                            .cull = VK_CULL_MODE_BACK_BIT,
                                            .bindings = {BIND_UNIFORMS, BIND_BUFFER, BIND_BUFFER, BIND_BUFFER}});
    s->set = set_create(gpu, &s->pipeline,
                        (Binding[]){{&s->world.uniforms}, {&s->places}, {&s->bounds}, {&s->world.geometry.vertices}});
}

static void frame(Bench *bench, void *state, Frame frame)
{
    Meshlets *s = state;
    world_update(&s->world, frame.time);
    for (int i = 0; i < KNOTS; i++)
        ((Mat4 *)s->places.data)[i] = object_place(&s->world.objects[i], frame.time);
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    cmd_begin_pass(cmd, &s->pass);
    cmd_bind(cmd, &s->pipeline, s->set);
    PROC(&bench->gpu, vkCmdDrawMeshTasksEXT)(cmd, MESHLETS / TASK_SIZE, KNOTS, 1);
    vkCmdEndRenderPass(cmd);
    bench_present(bench, &s->target);
}

const Scene scene_meshlets = {"meshlets", FEATURE_MESHES, .state_size = sizeof(Meshlets), setup, frame};

#include "world.h"

static const float NEAR = 0.5f, FAR = 250, TAN_Y = 0.45f, FIELD_RADIUS = 17;

typedef struct {
    Mat4 view_projection, sun_projection;
    Vec4 eye, sun, ray_x, ray_y, ray_z, planes;
    Vec4 light_positions[MAX_LIGHTS], light_colors[MAX_LIGHTS];
} WorldUniforms;

typedef struct {
    Mat4 model;
    Vec4 color, material;
} ObjectConstants;

static Vec3 on_circle(float angle, float radius, float height)
{
    return (Vec3){radius * sinf(angle), height, radius * cosf(angle)};
}

void world_init(World *world, Bench *bench, Camera camera)
{
    Rng *rng = &bench->rng;
    world->camera = camera;
    world->bearing = rng_range(rng, 0, TAU);
    world->sun_bearing = world->bearing + rng_range(rng, 0.9f, 1.4f);
    for (int i = 0; i < MAX_LIGHTS; i++) {
        world->light_positions[i] = on_circle(world->bearing + 2.4f * i, rng_range(rng, 6, 15), 3.5f);
        world->light_colors[i] = scale(hue(0.38f * i + rng_range(rng, 0, 0.2f)), 30);
    }
    world->uniforms = buffer_create(&bench->gpu, sizeof(WorldUniforms), VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, NULL);
}

Object *world_add(World *world, Mesh mesh, Vec3 position, Vec3 size)
{
    if (world->object_count == MAX_OBJECTS)
        fail("too many objects");
    Object *object = &world->objects[world->object_count++];
    *object = (Object){mesh, position, size, .color = {1, 1, 1}, .roughness = 0.5f, .uv_scale = 1};
    return object;
}

/* A grid, because drivers disagree visibly when they interpolate across huge, clipped triangles. */
void world_add_ground(World *world, Gpu *gpu)
{
    world->geometry = geometry_create(gpu, 8192);
    Mesh plane = mesh_plane(&world->geometry, 32);
    Object *ground = world_add(world, plane, (Vec3){0, 0, 0}, (Vec3){120, 1, 120});
    ground->color = (Vec3){0.55f, 0.55f, 0.55f};
    ground->uv_scale = 40;
}

void world_populate(World *world, Bench *bench, uint32_t count)
{
    Rng *rng = &bench->rng;
    world_add_ground(world, &bench->gpu);
    Mesh box = mesh_box(&world->geometry), sphere = mesh_sphere(&world->geometry, 24, 12);
    Mesh knot = mesh_knot(&world->geometry, rng, 72, 7);
    const Mesh meshes[] = {box, sphere, knot, sphere, box};
    const float sizes[] = {0.6f, 0.9f, 1.4f, 0.7f, 0.75f};

    float palette = rng_range(rng, 0, 1);
    for (uint32_t i = 0; i < count; i++) {
        Vec3 polar = rng_vec3(rng, (Vec3){0, 0, 0}, (Vec3){TAU, 1, 1});
        float size = sizes[i % COUNT(sizes)] * rng_range(rng, 0.65f, 1.2f);
        float height = size + 9 * polar.z * polar.z * (1 - polar.y);
        Object *object = world_add(world, meshes[i % COUNT(meshes)],
                                   on_circle(polar.x, FIELD_RADIUS * sqrtf(polar.y), height), (Vec3){size, size, size});
        object->yaw = rng_range(rng, 0, TAU);
        object->pitch = rng_range(rng, 0, TAU);
        object->spin = rng_range(rng, -1, 1);
        Vec3 color = hue(palette + rng_range(rng, 0, 0.85f));
        object->color = (Vec3){color.x * color.x, color.y * color.y, color.z * color.z};
        object->roughness = rng_range(rng, 0.3f, 0.7f);
        object->metalness = i % 3 == 0;
        object->glow = i % 11 == 0;
    }
}

PipelineDesc world_input(PipelineDesc desc)
{
    desc.attributes[0] = desc.attributes[1] = desc.attributes[2] = VK_FORMAT_R32G32B32_SFLOAT;
    desc.attributes[3] = VK_FORMAT_R32G32_SFLOAT;
    if (!desc.fragment)
        desc.attributes[1] = VK_FORMAT_UNDEFINED; /* a depth-only pass reads just the position */
    desc.stride = sizeof(Vertex);
    desc.push_size = sizeof(ObjectConstants);
    return desc;
}

Pipeline world_pipeline(Gpu *gpu, PipelineDesc desc)
{
    return pipeline_create(gpu, world_input(desc));
}

static Vec4 view_axis(Mat4 view, int row, float length)
{
    return vec4(scale((Vec3){view.m[0][row], view.m[1][row], view.m[2][row]}, length), 0);
}

/* The camera sways rather than travels, so that all frames cost about the same. */
void world_update(World *world, float time)
{
    const Camera *camera = &world->camera;
    const float tan_x = TAN_Y * WIDTH / HEIGHT;
    Vec3 eye = on_circle(world->bearing + 0.08f * sinf(1.3f * time), camera->distance,
                         camera->height + 0.2f * sinf(0.9f * time));
    Vec3 sun = normalize(on_circle(world->sun_bearing + 0.1f * sinf(0.7f * time), 1, 0.85f));
    Mat4 view = mat4_look_at(eye, camera->target);
    Mat4 sun_view = mat4_look_at(scale(sun, 40), (Vec3){0, 0, 0});

    WorldUniforms *uniforms = world->uniforms.data;
    *uniforms = (WorldUniforms){
        .view_projection = mat4_mul(mat4_perspective(tan_x, TAN_Y, NEAR, FAR), view),
        .sun_projection = mat4_mul(mat4_orthographic(FIELD_RADIUS + 4, 100), sun_view),
        .eye = vec4(eye, time),
        .sun = vec4(sun, 0),
        .ray_x = view_axis(view, 0, tan_x),
        .ray_y = view_axis(view, 1, TAN_Y),
        .ray_z = view_axis(view, 2, 1),
        .planes = {NEAR, FAR, 0, 0},
    };
    for (int i = 0; i < MAX_LIGHTS; i++) {
        uniforms->light_positions[i] = vec4(add(world->light_positions[i], on_circle(time + i, 1, 0)), 1);
        uniforms->light_colors[i] = vec4(world->light_colors[i], 0);
    }
}

Mat4 object_place(const Object *object, float time)
{
    return mat4_place(object->position, object->size, object->yaw + object->spin * time, object->pitch);
}

void world_draw(const World *world, VkCommandBuffer cmd, const Pipeline *pipeline, uint32_t first, uint32_t count,
                float time)
{
    cmd_bind_vertices(cmd, &world->geometry.vertices);
    vkCmdBindIndexBuffer(cmd, world->geometry.indices.handle, 0, VK_INDEX_TYPE_UINT32);
    for (uint32_t i = first; i < first + count; i++) {
        const Object *object = &world->objects[i];
        ObjectConstants constants = {
            object_place(object, time),
            vec4(object->color, object->glow),
            {object->roughness, object->metalness, object->uv_scale, 0},
        };
        cmd_push(cmd, pipeline, &constants);
        vkCmdDrawIndexed(cmd, object->mesh.index_count, 1, object->mesh.first_index, 0, 0);
    }
}

void world_pass(const World *world, VkCommandBuffer cmd, const Pass *pass, const Pipeline *pipeline,
                VkDescriptorSet set, float time)
{
    cmd_begin_pass(cmd, pass);
    cmd_bind(cmd, pipeline, set);
    world_draw(world, cmd, pipeline, 0, world->object_count, time);
    vkCmdEndRenderPass(cmd);
}

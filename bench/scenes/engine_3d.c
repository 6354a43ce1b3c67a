/* The engine scenes in 3D: aniso, probes, uber, foliage, skinning and oit. */
#include <stdlib.h>

#include "shaders.h"
#include "textures.h"
#include "world.h"

/* Some of these repeat those in the shaders. */
enum { VIEW_WIDTH = 1280, VIEW_HEIGHT = 720, OBJECTS = 120, CARDS = 8000 };
enum { CUBE_SIZE = 128, CUBE_LEVELS = 6, VOLUME_SIZE = 64, SHADOW_SIZE = 1024 };
enum { CHARACTERS = 40, BONES = 64, KNOT_COLUMNS = 256, KNOT_ROWS = 24, OIT_NODES = 4 << 20 };

typedef struct {
    World world;
    Image target, heads;
    Buffer vertices, storage;
    Mesh mesh;
    Pass pass, early_pass;
    Pipeline pipeline, early_pipeline;
    VkDescriptorSet set, early_set;
} Engine;

typedef struct {
    Vec3 position;
    int16_t normal[4];
    int8_t tangent[4];
    uint16_t uv[2];
    uint32_t color;
    uint8_t joints[4], weights[4];
    uint16_t morph[4];
} SkinnedVertex;

static void create_view(Bench *bench, Engine *s, Camera camera)
{
    world_init(&s->world, bench, camera);
    s->target = bench_output_target(bench, VIEW_WIDTH, VIEW_HEIGHT);
    Image depth = attachment_create(&bench->gpu, VK_FORMAT_D32_SFLOAT, VIEW_WIDTH, VIEW_HEIGHT, 0);
    s->pass = pass_create(&bench->gpu, (PassDesc){.colors = {&s->target}, .depth = &depth, .clear = SKY_CLEAR});
}

/* Shades a field of objects with `fragment`. The first of `bindings` is filled in here. */
static void create_field(Bench *bench, Engine *s, const Shader *fragment, Binding *bindings, uint32_t textures)
{
    create_view(bench, s, (Camera){23, 5, {0, 1, 0}});
    world_populate(&s->world, bench, OBJECTS);
    PipelineDesc desc = {
        .pass = &s->pass,
        .vertex = &object_vert,
        .fragment = fragment,
        .bindings = {BIND_UNIFORMS},
        .cull = VK_CULL_MODE_BACK_BIT,
    };
    for (uint32_t i = 1; i <= textures; i++)
        desc.bindings[i] = BIND_TEXTURE;
    s->pipeline = world_pipeline(&bench->gpu, desc);
    bindings[0] = (Binding){.buffer = &s->world.uniforms};
    s->set = set_create(&bench->gpu, &s->pipeline, bindings);
}

static void field_frame(Bench *bench, void *state, Frame frame)
{
    Engine *s = state;
    world_update(&s->world, frame.time);
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    if (s->early_set)
        world_pass(&s->world, cmd, &s->early_pass, &s->early_pipeline, s->early_set, frame.time);
    world_pass(&s->world, cmd, &s->pass, &s->pipeline, s->set, frame.time);
    bench_present(bench, &s->target);
}

static Image square_texture(Bench *bench, VkFormat format, uint32_t size, Pattern *pattern)
{
    return texture_create(&bench->gpu, &bench->rng, format, (VkExtent2D){size, size}, pattern);
}

static void aniso_setup(Bench *bench, void *state)
{
    Image base = square_texture(bench, VK_FORMAT_BC1_RGB_UNORM_BLOCK, 512, pattern_tiles);
    Image normals = square_texture(bench, VK_FORMAT_R8G8B8A8_UNORM, 512, pattern_bumps);
    VkSampler sampler = sampler_create_anisotropic(&bench->gpu, 16);
    Binding bindings[] = {{0}, {.image = &base, sampler}, {.image = &normals, sampler}};
    create_field(bench, state, &aniso_frag, bindings, 2);
}

/* An RGBA16F cube or volume of smooth colours. */
static Image create_probe(Bench *bench, ImageDesc desc)
{
    desc.format = VK_FORMAT_R16G16B16A16_SFLOAT;
    desc.usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    Image image = image_create(&bench->gpu, desc);
    const uint32_t slices = desc.cube ? 6 : desc.depth;
    const float phase = rng_range(&bench->rng, 0, 1);
    uint16_t *texels = allocate(2 * sizeof(uint16_t[4]) * desc.width * desc.width * slices), *out = texels;
    for (uint32_t level = 0; level < image.desc.levels; level++) {
        uint32_t size = level_size(desc.width, level);
        for (uint32_t i = 0; i < size * size * slices; i++) {
            float x = (float)(i % size) / size, y = (float)(i / size % size) / size,
                  z = floorf((float)i / (float)(size * size)) / slices;
            Vec3 color = hue(phase + x + 2 * y + z + 0.1f * level);
            *out++ = pack_half(color.x);
            *out++ = pack_half(color.y);
            *out++ = pack_half(color.z);
            *out++ = pack_half(color.x * color.y);
        }
    }
    image_upload(&bench->gpu, &image, texels, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    free(texels);
    return image;
}

static void probes_setup(Bench *bench, void *state)
{
    Engine *s = state;
    Gpu *gpu = &bench->gpu;
    Image cube = create_probe(bench, (ImageDesc){.width = CUBE_SIZE, CUBE_SIZE, .levels = CUBE_LEVELS, .cube = true});
    Image volume = create_probe(bench, (ImageDesc){.width = VOLUME_SIZE, VOLUME_SIZE, .depth = VOLUME_SIZE});
    Image shadow = attachment_create(gpu, VK_FORMAT_D32_SFLOAT, SHADOW_SIZE, SHADOW_SIZE, VK_IMAGE_USAGE_SAMPLED_BIT);
    VkSampler sampler = sampler_create(gpu, VK_SAMPLER_ADDRESS_MODE_REPEAT, false);
    VkSampler compare = sampler_create(gpu, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, true);
    Binding bindings[] = {{0}, {.image = &cube, sampler}, {.image = &volume, sampler}, {.image = &shadow, compare}};
    create_field(bench, s, &probes_frag, bindings, 3);
    s->early_pass = pass_create(gpu, (PassDesc){.depth = &shadow});
    s->early_pipeline = world_pipeline(
        gpu, (PipelineDesc){.pass = &s->early_pass, .vertex = &shadow_vert, .bindings = {BIND_UNIFORMS}});
    s->early_set = set_create(gpu, &s->early_pipeline, bindings);
}

static void uber_setup(Bench *bench, void *state)
{
    Image base = square_texture(bench, VK_FORMAT_R8G8B8A8_SRGB, 256, pattern_tiles);
    Image detail = square_texture(bench, VK_FORMAT_R8G8B8A8_UNORM, 256, pattern_grime);
    VkSampler sampler = sampler_create(&bench->gpu, VK_SAMPLER_ADDRESS_MODE_REPEAT, false);
    Binding bindings[] = {{0}, {.image = &base, sampler}, {.image = &detail, sampler}};
    create_field(bench, state, &uber_frag, bindings, 2);
}

static void foliage_setup(Bench *bench, void *state)
{
    Engine *s = state;
    Gpu *gpu = &bench->gpu;
    create_view(bench, s, (Camera){22, 6, {0, 0, 0}});
    PipelineDesc desc = {
        .pass = &s->pass,
        .vertex = &foliage_vert,
        .fragment = &foliage_frag,
        .constants = {{.u = rng_next(&bench->rng)}},
        .constant_count = 1,
        .bindings = {BIND_UNIFORMS, BIND_TEXTURE},
    };
    s->pipeline = pipeline_create(gpu, desc);
    Image leaves = square_texture(bench, VK_FORMAT_R8G8B8A8_SRGB, 256, pattern_confetti);
    VkSampler sampler = sampler_create(gpu, VK_SAMPLER_ADDRESS_MODE_REPEAT, false);
    s->set = set_create(gpu, &s->pipeline, (Binding[]){{.buffer = &s->world.uniforms}, {.image = &leaves, sampler}});
}

static VkCommandBuffer begin_view(Bench *bench, Engine *s, float time)
{
    world_update(&s->world, time);
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    cmd_begin_pass(cmd, &s->pass);
    return cmd;
}

static void end_view(Bench *bench, Engine *s)
{
    vkCmdEndRenderPass(bench->gpu.cmd);
    bench_present(bench, &s->target);
}

static void foliage_frame(Bench *bench, void *state, Frame frame)
{
    Engine *s = state;
    VkCommandBuffer cmd = begin_view(bench, s, frame.time);
    cmd_bind(cmd, &s->pipeline, s->set);
    vkCmdDraw(cmd, 6, CARDS, 0, 0);
    end_view(bench, s);
}

static SkinnedVertex skin_vertex(const Vertex *v, float along)
{
    uint32_t bone = (uint32_t)(along * BONES), t = (uint32_t)((along * BONES - bone) * 127);
    Vec3 n = scale(v->normal, 32767), tangent = scale(v->tangent, 127), morph = scale(v->normal, 0.03f);
    return (SkinnedVertex){
        v->position,
        {n.x, n.y, n.z, 0},
        {tangent.x, tangent.y, tangent.z, 0},
        {pack_half(v->u), pack_half(v->v)},
        pack_rgba8(vec4(hue(along), 1)),
        {bone, (bone + 1) % BONES, (bone + 2) % BONES, (bone + 3) % BONES},
        {(127 - t) / 2, 128 - t / 2, 127 - (127 - t) / 2, t / 2},
        {pack_half(morph.x), pack_half(morph.y), pack_half(morph.z), 0},
    };
}

static void skinning_setup(Bench *bench, void *state)
{
    Engine *s = state;
    Gpu *gpu = &bench->gpu;
    create_view(bench, s, (Camera){12, 0, {0, 0, 0}});
    Geometry *geometry = &s->world.geometry;
    *geometry = geometry_create(gpu, 2 * KNOT_COLUMNS * KNOT_ROWS);
    s->mesh = mesh_knot(geometry, &bench->rng, KNOT_COLUMNS, KNOT_ROWS);
    s->vertices =
        buffer_create(gpu, geometry->vertex_count * sizeof(SkinnedVertex), VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, NULL);
    for (uint32_t i = 0; i < geometry->vertex_count; i++) {
        const Vertex *vertex = (Vertex *)geometry->vertices.data + i;
        float along = 0.499f + 0.49f * atan2f(vertex->position.z, vertex->position.x) * 2 / TAU;
        ((SkinnedVertex *)s->vertices.data)[i] = skin_vertex(vertex, along);
    }
    s->storage = buffer_create(gpu, sizeof(Mat4[CHARACTERS][BONES]), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, NULL);
    PipelineDesc desc = {
        .pass = &s->pass,
        .vertex = &skinned_vert,
        .fragment = &skinned_frag,
        .bindings = {BIND_UNIFORMS, BIND_BUFFER},
        .attributes = {VK_FORMAT_R32G32B32_SFLOAT, VK_FORMAT_R16G16B16A16_SNORM, VK_FORMAT_R8G8B8A8_SNORM,
                       VK_FORMAT_R16G16_SFLOAT, VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_UINT,
                       VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R16G16B16A16_SFLOAT},
        .stride = sizeof(SkinnedVertex),
        .cull = VK_CULL_MODE_BACK_BIT,
    };
    s->pipeline = pipeline_create(gpu, desc);
    s->set = set_create(gpu, &s->pipeline, (Binding[]){{.buffer = &s->world.uniforms}, {.buffer = &s->storage}});
}

static void skinning_frame(Bench *bench, void *state, Frame frame)
{
    Engine *s = state;
    const float bearing = s->world.bearing;
    for (int i = 0; i < CHARACTERS * BONES; i++) {
        int character = i / BONES;
        float across = 2.2f * (character % 8 - 3.5f), bend = 0.2f * sinf(frame.time + TAU * i / BONES + character);
        Vec3 at = {across * cosf(bearing), 2.1f * (floorf((float)character / 8) - 2), -across * sinf(bearing)};
        ((Mat4 *)s->storage.data)[i] = mat4_place(at, (Vec3){1, 1, 1}, bearing + bend, 1.4f + bend);
    }
    VkCommandBuffer cmd = begin_view(bench, s, frame.time);
    cmd_bind(cmd, &s->pipeline, s->set);
    cmd_bind_vertices(cmd, &s->vertices);
    vkCmdBindIndexBuffer(cmd, s->world.geometry.indices.handle, 0, VK_INDEX_TYPE_UINT32);
    vkCmdDrawIndexed(cmd, s->mesh.index_count, CHARACTERS, s->mesh.first_index, 0, 0);
    end_view(bench, s);
}

static void oit_setup(Bench *bench, void *state)
{
    Engine *s = state;
    Gpu *gpu = &bench->gpu;
    world_init(&s->world, bench, (Camera){23, 5, {0, 2, 0}});
    world_populate(&s->world, bench, 2 * OBJECTS);
    s->target = bench_output_target(bench, VIEW_WIDTH, VIEW_HEIGHT);
    s->pass = pass_create(gpu, (PassDesc){.colors = {&s->target}, .overwrites = true});
    s->heads = image_create(gpu, (ImageDesc){VK_FORMAT_R32_UINT, VIEW_WIDTH, VIEW_HEIGHT,
                                             .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT});
    s->storage = buffer_create(gpu, OIT_NODES * sizeof(uint32_t[3]),
                               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT, NULL);
    PipelineDesc desc = {
        .pass = &s->pass,
        .vertex = &fullscreen_vert,
        .fragment = &oit_resolve_frag,
        .bindings = {BIND_UNIFORMS, BIND_BUFFER, BIND_IMAGE},
    };
    s->pipeline = pipeline_create(gpu, desc);
    desc.vertex = &object_vert;
    desc.fragment = &oit_gather_frag;
    desc.no_color = true;
    s->early_pipeline = world_pipeline(gpu, desc);
    Binding bindings[] = {{.buffer = &s->world.uniforms}, {.buffer = &s->storage}, {.image = &s->heads}};
    s->set = set_create(gpu, &s->pipeline, bindings);
    s->early_set = set_create(gpu, &s->early_pipeline, bindings);
}

static void oit_frame(Bench *bench, void *state, Frame frame)
{
    Engine *s = state;
    world_update(&s->world, frame.time);
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    cmd_transition(cmd, &s->heads, 0, 1, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    vkCmdClearColorImage(cmd, s->heads.handle, VK_IMAGE_LAYOUT_GENERAL, &(VkClearColorValue){0}, 1,
                         &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1});
    vkCmdFillBuffer(cmd, s->storage.handle, 0, sizeof(uint32_t), 0);
    cmd_begin_pass(cmd, &s->pass);
    cmd_bind(cmd, &s->early_pipeline, s->early_set);
    world_draw(&s->world, cmd, &s->early_pipeline, 1, s->world.object_count - 1, frame.time);
    vkCmdEndRenderPass(cmd);
    cmd_fullscreen_pass(cmd, &s->pass, &s->pipeline, s->set, NULL);
    bench_present(bench, &s->target);
}

const Scene scene_aniso = {"aniso", FEATURE_ENGINE, .state_size = sizeof(Engine), aniso_setup, field_frame};
const Scene scene_probes = {"probes", .state_size = sizeof(Engine), probes_setup, field_frame};
const Scene scene_uber = {"uber", .state_size = sizeof(Engine), uber_setup, field_frame};
const Scene scene_foliage = {"foliage", .state_size = sizeof(Engine), foliage_setup, foliage_frame};
const Scene scene_skinning = {"skinning", .state_size = sizeof(Engine), skinning_setup, skinning_frame};
const Scene scene_oit = {"oit", FEATURE_ENGINE, .state_size = sizeof(Engine), oit_setup, oit_frame};

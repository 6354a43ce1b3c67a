/* What the 3D scenes share: a camera, lights, and a list of moving objects. */
#pragma once

#include "bench.h"
#include "meshes.h"

enum { MAX_OBJECTS = 512, MAX_LIGHTS = 8 };

/* SKY in shaders/world.glsl, as it is displayed. */
#define SKY_CLEAR {.float32 = {0.6f, 0.72f, 0.84f, 1}}

typedef struct {
    Mesh mesh;
    Vec3 position, size;
    float yaw, pitch, spin;
    Vec3 color;
    float glow, roughness, metalness, uv_scale;
} Object;

typedef struct {
    float distance, height;
    Vec3 target;
} Camera;

typedef struct {
    Camera camera;
    float bearing, sun_bearing;
    Vec3 light_positions[MAX_LIGHTS], light_colors[MAX_LIGHTS];
    Buffer uniforms; /* the World block of shaders/world.glsl */
    Geometry geometry;
    Object objects[MAX_OBJECTS];
    uint32_t object_count;
} World;

void world_init(World *world, Bench *bench, Camera camera);
Object *world_add(World *world, Mesh mesh, Vec3 position, Vec3 size);
/* Makes the geometry buffers, with room for a few small meshes, and adds the ground as object 0. */
void world_add_ground(World *world, Gpu *gpu);
/* Adds the ground and `count` assorted objects, in no useful order. */
void world_populate(World *world, Bench *bench, uint32_t count);

/* Adds the vertex input and push constants of world_draw. */
PipelineDesc world_input(PipelineDesc desc);
/* A pipeline for world_draw: `desc` gives the pass, shaders, culling, bindings and constants. */
Pipeline world_pipeline(Gpu *gpu, PipelineDesc desc);
void world_update(World *world, float time);
Mat4 object_place(const Object *object, float time);
void world_draw(const World *world, VkCommandBuffer cmd, const Pipeline *pipeline, uint32_t first, uint32_t count,
                float time);
/* A whole pass that draws every object. */
void world_pass(const World *world, VkCommandBuffer cmd, const Pass *pass, const Pipeline *pipeline,
                VkDescriptorSet set, float time);

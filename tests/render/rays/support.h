/* Acceleration structures for tests, and ray queries against them. */
#pragma once

#include "harness/draw.h"

struct structure {
    VkAccelerationStructureKHR handle;
    VkDeviceAddress address;
    VkAccelerationStructureBuildSizesInfoKHR sizes;
};

struct build {
    VkGeometryTypeKHR type;
    const void *primitives; /* Of nine floats, of six, or instances. */
    uint32_t count;
    bool is_clear; /* Not opaque. */
    VkBuildAccelerationStructureFlagsKHR flags;
    const struct structure *updated; /* In place. */
    bool on_host;
};

struct structure structure_new(struct test *t, VkAccelerationStructureTypeKHR type, VkDeviceSize size_bytes);
struct structure structure_build(struct test *t, struct build build);
VkAccelerationStructureInstanceKHR instance_of(struct structure structure);
/* A top-level structure with one plain instance. */
struct structure scene_of(struct test *t, struct structure structure);
/* Small triangles inside the unit cube. */
float (*random_triangles(struct test *t, uint32_t count))[3][3];

struct ray {
    float origin[3], direction[3];
    uint32_t flags;
    /* Results. `t` is negative for a miss. Every candidate triangle is counted, and none is confirmed. */
    float t;
    uint32_t primitive, instance, candidates, is_front;
};

void cast_rays(struct test *t, struct structure scene, struct ray *rays, uint32_t count);
/* Casts random rays, and compares their hits with those of a search through all triangles. */
void expect_nearest_hits(struct test *t, struct structure scene, float (*triangles)[3][3], uint32_t count);

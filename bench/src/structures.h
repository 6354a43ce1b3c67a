/* Acceleration structures and ray pipelines. The Gpu owns them all. */
#pragma once

#include "meshes.h"
#include "pipeline.h"

/* It keeps what is needed to build it again. */
typedef struct {
    VkAccelerationStructureKHR handle;
    VkDeviceAddress address;
    VkAccelerationStructureGeometryKHR geometry;
    VkAccelerationStructureBuildRangeInfoKHR range;
    VkBuildAccelerationStructureFlagsKHR flags;
    Buffer storage, scratch, instances;
} Structure;

Structure structure_of_mesh(Gpu *gpu, const Geometry *geometry, Mesh mesh, VkBuildAccelerationStructureFlagsKHR flags);
Structure structure_of_instances(Gpu *gpu, uint32_t count);
/* Hit shaders find the mesh by the instance's custom index, which is that of its first triangle. */
void structure_set_instance(const Structure *top, uint32_t index, const Structure *bottom, Mat4 place,
                            uint32_t hit_group);
/* With a barrier after it. */
void cmd_build(const Gpu *gpu, const Structure *structure);

enum { MAX_HIT_GROUPS = 4 };

typedef struct {
    Pipeline pipeline;
    VkStridedDeviceAddressRegionKHR generation, miss, hit;
} RayPipeline;

/* Each hit group has the same shader, with its own index as specialization constant 0. `desc` gives the layout. */
RayPipeline ray_pipeline_create(Gpu *gpu, PipelineDesc desc, const Shader *generation, const Shader *miss,
                                const Shader *hit);
void cmd_trace(const Gpu *gpu, const RayPipeline *rays, VkExtent2D size);

/* Tangled knots of about that many triangles, as one mesh that reaches about 8 from the origin. */
Mesh mesh_tangle(Geometry *geometry, Gpu *gpu, Rng *rng, uint32_t triangle_count);

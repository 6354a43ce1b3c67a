#include "structures.h"

static VkAccelerationStructureBuildGeometryInfoKHR build_info(const Structure *structure)
{
    const bool is_top = structure->geometry.geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR;
    return (VkAccelerationStructureBuildGeometryInfoKHR){
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
        .type = is_top ? VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR : VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
        .flags = structure->flags,
        .dstAccelerationStructure = structure->handle,
        .geometryCount = 1,
        .pGeometries = &structure->geometry,
        .scratchData = {structure->scratch.address},
    };
}

static Structure create(Gpu *gpu, Structure structure)
{
    structure.geometry.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR;
    structure.geometry.flags = VK_GEOMETRY_OPAQUE_BIT_KHR;
    const VkAccelerationStructureBuildGeometryInfoKHR build = build_info(&structure);
    VkAccelerationStructureBuildSizesInfoKHR sizes = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
    PROC(gpu, vkGetAccelerationStructureBuildSizesKHR)(gpu->device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR,
                                                       &build, &structure.range.primitiveCount, &sizes);
    structure.storage = buffer_create(gpu, sizes.accelerationStructureSize,
                                      VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR, NULL);
    structure.scratch = buffer_create(gpu, sizes.buildScratchSize, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, NULL);
    const VkAccelerationStructureCreateInfoKHR info = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
                                                       .buffer = structure.storage.handle,
                                                       .size = structure.storage.size, .type = build.type};
    CHECK(PROC(gpu, vkCreateAccelerationStructureKHR)(gpu->device, &info, NULL, &structure.handle));
    gpu_own(gpu, VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR, (uint64_t)structure.handle);
    const VkAccelerationStructureDeviceAddressInfoKHR address = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, NULL, structure.handle};
    structure.address = PROC(gpu, vkGetAccelerationStructureDeviceAddressKHR)(gpu->device, &address);
    return structure;
}

Structure structure_of_mesh(Gpu *gpu, const Geometry *geometry, Mesh mesh, VkBuildAccelerationStructureFlagsKHR flags)
{
    const VkAccelerationStructureGeometryTrianglesDataKHR triangles = {
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
        .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
        .vertexData = {geometry->vertices.address},
        .vertexStride = sizeof(Vertex),
        .maxVertex = geometry->vertex_count - 1,
        .indexType = VK_INDEX_TYPE_UINT32,
        .indexData = {geometry->indices.address},
    };
    return create(gpu, (Structure){.geometry.geometry.triangles = triangles,
                                   .range = {mesh.index_count / 3, mesh.first_index * (uint32_t)sizeof(uint32_t)},
                                   .flags = flags});
}

Structure structure_of_instances(Gpu *gpu, uint32_t count)
{
    Structure top = {.geometry.geometryType = VK_GEOMETRY_TYPE_INSTANCES_KHR, .range = {count}};
    top.instances = buffer_create(gpu, count * sizeof(VkAccelerationStructureInstanceKHR), 0, NULL);
    top.geometry.geometry.instances = (VkAccelerationStructureGeometryInstancesDataKHR){
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR, .data = {top.instances.address}};
    return create(gpu, top);
}

void structure_set_instance(const Structure *top, uint32_t index, const Structure *bottom, Mat4 place,
                            uint32_t hit_group)
{
    VkAccelerationStructureInstanceKHR *instance = (VkAccelerationStructureInstanceKHR *)top->instances.data + index;
    *instance = (VkAccelerationStructureInstanceKHR){
        .instanceCustomIndex = bottom->range.primitiveOffset / sizeof(uint32_t[3]),
        .mask = 0xff,
        .instanceShaderBindingTableRecordOffset = hit_group,
        .accelerationStructureReference = bottom->address,
    };
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            instance->transform.matrix[row][column] = place.m[column][row];
}

void cmd_build(const Gpu *gpu, const Structure *structure)
{
    const VkAccelerationStructureBuildGeometryInfoKHR info = build_info(structure);
    const VkAccelerationStructureBuildRangeInfoKHR *range = &structure->range;
    PROC(gpu, vkCmdBuildAccelerationStructuresKHR)(gpu->cmd, 1, &info, &range);
    cmd_memory_barrier(gpu->cmd, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
}

enum { RAY_GROUPS = 2 + MAX_HIT_GROUPS, RECORD_BYTES = 64, HANDLE_BYTES = 32 };

static void create_table(Gpu *gpu, RayPipeline *rays)
{
    const Buffer table =
        buffer_create(gpu, (size_t)RAY_GROUPS * RECORD_BYTES, VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR, NULL);
    for (uint32_t i = 0; i < RAY_GROUPS; i++)
        CHECK(PROC(gpu, vkGetRayTracingShaderGroupHandlesKHR)(gpu->device, rays->pipeline.handle, i, 1, HANDLE_BYTES,
                                                              (uint8_t *)table.data + (size_t)i * RECORD_BYTES));
    const VkDeviceSize stride = RECORD_BYTES;
    rays->generation = (VkStridedDeviceAddressRegionKHR){table.address, stride, stride};
    rays->miss = (VkStridedDeviceAddressRegionKHR){table.address + stride, stride, stride};
    rays->hit = (VkStridedDeviceAddressRegionKHR){table.address + 2 * stride, stride, MAX_HIT_GROUPS * stride};
}

RayPipeline ray_pipeline_create(Gpu *gpu, PipelineDesc desc, const Shader *generation, const Shader *miss,
                                const Shader *hit)
{
    static const VkShaderStageFlagBits kinds[] = {VK_SHADER_STAGE_RAYGEN_BIT_KHR, VK_SHADER_STAGE_MISS_BIT_KHR,
                                                  VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR};
    static const VkSpecializationMapEntry entry = {0, 0, sizeof(uint32_t)};
    RayPipeline rays = {{.bind_point = VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR,
                         .stages = kinds[0] | kinds[1] | kinds[2],
                         .push_size = desc.push_size}};
    layout_create(gpu, &desc, 0, &rays.pipeline);

    const VkShaderModule modules[] = {module_create(gpu, generation), module_create(gpu, miss),
                                      module_create(gpu, hit)};
    VkPipelineShaderStageCreateInfo stages[RAY_GROUPS];
    VkRayTracingShaderGroupCreateInfoKHR groups[RAY_GROUPS];
    VkSpecializationInfo specializations[RAY_GROUPS];
    uint32_t materials[RAY_GROUPS];
    for (uint32_t i = 0; i < RAY_GROUPS; i++) {
        const bool is_hit = i >= 2;
        const uint32_t kind = is_hit ? 2 : i, none = VK_SHADER_UNUSED_KHR;
        materials[i] = i - kind;
        specializations[i] = (VkSpecializationInfo){1, &entry, sizeof(uint32_t), &materials[i]};
        stages[i] = (VkPipelineShaderStageCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                      NULL,
                                                      0,
                                                      kinds[kind],
                                                      modules[kind],
                                                      "main",
                                                      &specializations[i]};
        groups[i] =
            (VkRayTracingShaderGroupCreateInfoKHR){VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
                                                   NULL,
                                                   is_hit ? VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR
                                                          : VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR,
                                                   is_hit ? none : i,
                                                   is_hit ? i : none,
                                                   none,
                                                   none};
    }
    const VkRayTracingPipelineCreateInfoKHR info = {VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
                                                    NULL,
                                                    0,
                                                    RAY_GROUPS,
                                                    stages,
                                                    RAY_GROUPS,
                                                    groups,
                                                    1,
                                                    .layout = rays.pipeline.layout};
    CHECK(PROC(gpu, vkCreateRayTracingPipelinesKHR)(gpu->device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, &info, NULL,
                                                    &rays.pipeline.handle));
    gpu_own(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)rays.pipeline.handle);
    create_table(gpu, &rays);
    return rays;
}

void cmd_trace(const Gpu *gpu, const RayPipeline *rays, VkExtent2D size)
{
    PROC(gpu, vkCmdTraceRaysKHR)(gpu->cmd, &rays->generation, &rays->miss, &rays->hit,
                                 &(VkStridedDeviceAddressRegionKHR){0}, size.width, size.height, 1);
}

Mesh mesh_tangle(Geometry *geometry, Gpu *gpu, Rng *rng, uint32_t triangle_count)
{
    enum { KNOTS = 40 };
    const uint32_t rows = (uint32_t)sqrtf((float)triangle_count / (2 * KNOTS * 20)),
                   columns = triangle_count / (2 * KNOTS * rows);
    *geometry = geometry_create(gpu, triangle_count);
    for (int i = 0; i < KNOTS; i++) {
        const uint32_t first = geometry->vertex_count;
        mesh_knot(geometry, rng, columns, rows);
        const Vec3 at = rng_vec3(rng, (Vec3){-6, -3, -6}, (Vec3){6, 3, 6}),
                   turn = rng_vec3(rng, (Vec3){0, 0, 1.5f}, (Vec3){TAU, TAU, 3});
        const Mat4 place = mat4_place(at, (Vec3){turn.z, turn.z, turn.z}, turn.x, turn.y);
        for (uint32_t j = first; j < geometry->vertex_count; j++) {
            Vec3 *position = &((Vertex *)geometry->vertices.data)[j].position;
            *position = mat4_apply(place, *position);
        }
    }
    return (Mesh){0, geometry->index_count};
}

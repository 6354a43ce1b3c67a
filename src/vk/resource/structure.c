/* Acceleration structures. The host's commands do at once what the device's record, from the same descriptions. */
#include "vk/resource/structure.h"
#include "vk/capabilities.h"
#include "vk/command/command_buffer.h"
#include "vk/device/device.h"
#include "vk/pipeline/stage.h"

#include <string.h>

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateAccelerationStructureKHR(VkDevice device_handle,
                                                                     const VkAccelerationStructureCreateInfoKHR *info,
                                                                     const VkAllocationCallbacks *allocator,
                                                                     VkAccelerationStructureKHR *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_structure *structure =
        vk_object_new(device, allocator, sizeof(*structure), VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR);
    if (!structure)
        return vk_no_memory(device, "an acceleration structure");
    structure->buffer = info->buffer;
    structure->offset_bytes = info->offset;
    structure->size_bytes = info->size;
    *out = vk_structure_to_handle(structure);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyAccelerationStructureKHR(VkDevice device, VkAccelerationStructureKHR structure,
                                                                  const VkAllocationCallbacks *allocator)
{
    vk_object_free(vk_device_from_handle(device), allocator, vk_structure_from_handle(structure));
}

VKAPI_ATTR VkDeviceAddress VKAPI_CALL scoria_GetAccelerationStructureDeviceAddressKHR(
    VkDevice device, const VkAccelerationStructureDeviceAddressInfoKHR *info)
{
    return (uintptr_t)vk_structure_span(info->accelerationStructure).data;
}

/* Capture and replay is not supported, and the data that this would give has no bytes. */
VKAPI_ATTR VkResult VKAPI_CALL scoria_GetAccelerationStructureOpaqueCaptureDescriptorDataEXT(
    VkDevice device, const VkAccelerationStructureCaptureDescriptorDataInfoEXT *info, void *data)
{
    return VK_SUCCESS;
}

/* Builds. */

static const VkAccelerationStructureGeometryKHR *geometry_at(const VkAccelerationStructureBuildGeometryInfoKHR *info,
                                                             uint32_t index)
{
    return info->pGeometries ? &info->pGeometries[index] : info->ppGeometries[index];
}

static VkGeometryTypeKHR geometry_type(const VkAccelerationStructureBuildGeometryInfoKHR *info)
{
    if (info->geometryCount)
        return geometry_at(info, 0)->geometryType;
    return info->type == VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR ? VK_GEOMETRY_TYPE_INSTANCES_KHR
                                                                      : VK_GEOMETRY_TYPE_TRIANGLES_KHR;
}

VKAPI_ATTR void VKAPI_CALL scoria_GetAccelerationStructureBuildSizesKHR(
    VkDevice device, VkAccelerationStructureBuildTypeKHR where, const VkAccelerationStructureBuildGeometryInfoKHR *info,
    const uint32_t *primitive_counts, VkAccelerationStructureBuildSizesInfoKHR *out)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < info->geometryCount; i++)
        count += primitive_counts[i];
    const struct accel_sizes sizes = accel_sizes(geometry_type(info), count);
    out->accelerationStructureSize = sizes.structure_bytes;
    out->buildScratchSize = sizes.scratch_bytes;
    /* Many applications make a buffer of this size without looking, and none may be empty. */
    out->updateScratchSize = ACCEL_SCRATCH_ALIGNMENT;
}

static size_t builds_bytes(uint32_t count, const VkAccelerationStructureBuildGeometryInfoKHR *infos)
{
    size_t size_bytes = count * sizeof(struct accel_build);
    for (uint32_t i = 0; i < count; i++)
        size_bytes += infos[i].geometryCount *
                      (sizeof(VkAccelerationStructureGeometryKHR) + sizeof(VkAccelerationStructureBuildRangeInfoKHR));
    return size_bytes;
}

/* The arrays follow the builds. Without `ranges`, the caller says where those are. Returns false for mixed geometry. */
static bool read_builds(struct accel_build *builds, uint32_t count,
                        const VkAccelerationStructureBuildGeometryInfoKHR *infos,
                        const VkAccelerationStructureBuildRangeInfoKHR *const *ranges)
{
    void *next = builds + count;
    for (uint32_t i = 0; i < count; i++) {
        const VkAccelerationStructureBuildGeometryInfoKHR *info = &infos[i];
        const struct abi_span target = vk_structure_span(info->dstAccelerationStructure);
        VkAccelerationStructureGeometryKHR *geometries = next;
        VkAccelerationStructureBuildRangeInfoKHR *own_ranges = (void *)(geometries + info->geometryCount);
        next = own_ranges + info->geometryCount;
        builds[i] = (struct accel_build){
            .target = target.data,
            .target_bytes = target.size_bytes,
            .source = info->mode == VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR
                          ? vk_structure_span(info->srcAccelerationStructure).data
                          : NULL,
            .scratch = info->scratchData.hostAddress,
            .type = geometry_type(info),
            .is_quick = info->flags & VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_BUILD_BIT_KHR,
            .geometry_count = info->geometryCount,
            .range_stride_bytes = sizeof(*own_ranges),
            .geometries = geometries,
            .ranges = own_ranges,
        };
        for (uint32_t j = 0; j < info->geometryCount; j++) {
            geometries[j] = *geometry_at(info, j);
            if (ranges)
                own_ranges[j] = ranges[i][j];
            if (geometries[j].geometryType != builds[i].type || builds[i].type > VK_GEOMETRY_TYPE_INSTANCES_KHR)
                return false;
        }
    }
    return true;
}

#define MIXED_GEOMETRY "the geometries of an acceleration structure differ in type, or have one that is not supported"

static struct accel_build *record_builds(VkCommandBuffer cmd, uint32_t count,
                                         const VkAccelerationStructureBuildGeometryInfoKHR *infos,
                                         const VkAccelerationStructureBuildRangeInfoKHR *const *ranges)
{
    struct accel_build *builds = exec_stream_copy(vk_cmd_stream(cmd), NULL, builds_bytes(count, infos));
    if (!builds)
        return NULL;
    if (!read_builds(builds, count, infos, ranges)) {
        vk_fail(vk_cmd_from_handle(cmd)->device, VK_ERROR_VALIDATION_FAILED, MIXED_GEOMETRY);
        return NULL;
    }
    EXEC_RECORD(vk_cmd_stream(cmd), build_structures, builds, count);
    return builds;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBuildAccelerationStructuresKHR(
    VkCommandBuffer cmd, uint32_t count, const VkAccelerationStructureBuildGeometryInfoKHR *infos,
    const VkAccelerationStructureBuildRangeInfoKHR *const *ranges)
{
    record_builds(cmd, count, infos, ranges);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBuildAccelerationStructuresIndirectKHR(
    VkCommandBuffer cmd, uint32_t count, const VkAccelerationStructureBuildGeometryInfoKHR *infos,
    const VkDeviceAddress *addresses, const uint32_t *strides_bytes, const uint32_t *const *max_primitive_counts)
{
    struct accel_build *builds = record_builds(cmd, count, infos, NULL);
    for (uint32_t i = 0; builds && i < count; i++) {
        builds[i].ranges = (const void *)(uintptr_t)addresses[i];
        builds[i].range_stride_bytes = strides_bytes[i];
    }
}

static VkResult host_result(VkDevice device, VkDeferredOperationKHR deferred, const char *failure)
{
    if (failure)
        return vk_fail(vk_device_from_handle(device), VK_ERROR_VALIDATION_FAILED, "%s", failure);
    return deferred ? VK_OPERATION_NOT_DEFERRED_KHR : VK_SUCCESS;
}

static uint64_t address_of_handle(uint64_t handle)
{
    return (uintptr_t)vk_structure_span((VkAccelerationStructureKHR)(uintptr_t)handle).data;
}

VKAPI_ATTR VkResult VKAPI_CALL
scoria_BuildAccelerationStructuresKHR(VkDevice handle, VkDeferredOperationKHR deferred, uint32_t count,
                                      const VkAccelerationStructureBuildGeometryInfoKHR *infos,
                                      const VkAccelerationStructureBuildRangeInfoKHR *const *ranges)
{
    struct vk_device *device = vk_device_from_handle(handle);
    struct accel_build *builds =
        vk_host_alloc(&device->allocator, builds_bytes(count, infos), VK_SYSTEM_ALLOCATION_SCOPE_COMMAND);
    if (!builds)
        return vk_no_memory(device, "a build of acceleration structures");
    const char *failure = read_builds(builds, count, infos, ranges) ? NULL : MIXED_GEOMETRY;
    for (uint32_t i = 0; i < count; i++)
        builds[i].address_of = address_of_handle;
    const uint64_t saved_fp = util_fp_enter();
    if (!failure)
        failure = accel_build(device->pool, builds, count);
    util_fp_leave(saved_fp);
    vk_host_free(&device->allocator, builds);
    return host_result(handle, deferred, failure);
}

/* Copies. */

/* Only the build that serialized a structure takes it back. */
static void fill_version(uint8_t version[2 * VK_UUID_SIZE])
{
    vk_driver_uuid(version);
    vk_binary_uuid(version + VK_UUID_SIZE);
}

VKAPI_ATTR void VKAPI_CALL scoria_GetDeviceAccelerationStructureCompatibilityKHR(
    VkDevice device, const VkAccelerationStructureVersionInfoKHR *info, VkAccelerationStructureCompatibilityKHR *out)
{
    uint8_t version[2 * VK_UUID_SIZE];
    fill_version(version);
    *out = memcmp(version, info->pVersionData, sizeof(version))
               ? VK_ACCELERATION_STRUCTURE_COMPATIBILITY_INCOMPATIBLE_KHR
               : VK_ACCELERATION_STRUCTURE_COMPATIBILITY_COMPATIBLE_KHR;
}

static struct accel_copy copy_of(VkCopyAccelerationStructureModeKHR mode, struct abi_span target, const void *source)
{
    struct accel_copy copy = {mode, target.data, target.size_bytes, source};
    fill_version(copy.version);
    return copy;
}

static struct accel_copy plain_copy(const VkCopyAccelerationStructureInfoKHR *info)
{
    return copy_of(VK_COPY_ACCELERATION_STRUCTURE_MODE_CLONE_KHR, vk_structure_span(info->dst),
                   vk_structure_span(info->src).data);
}

static struct accel_copy copy_to_memory(const VkCopyAccelerationStructureToMemoryInfoKHR *info)
{
    return copy_of(VK_COPY_ACCELERATION_STRUCTURE_MODE_SERIALIZE_KHR, (struct abi_span){info->dst.hostAddress},
                   vk_structure_span(info->src).data);
}

static struct accel_copy copy_from_memory(const VkCopyMemoryToAccelerationStructureInfoKHR *info)
{
    return copy_of(VK_COPY_ACCELERATION_STRUCTURE_MODE_DESERIALIZE_KHR, vk_structure_span(info->dst),
                   info->src.hostAddress);
}

static VkResult copy_on_host(VkDevice device, VkDeferredOperationKHR deferred, struct accel_copy copy)
{
    return host_result(device, deferred, accel_copy(&copy));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdCopyAccelerationStructureKHR(VkCommandBuffer cmd,
                                                                  const VkCopyAccelerationStructureInfoKHR *info)
{
    EXEC_RECORD(vk_cmd_stream(cmd), copy_structure, plain_copy(info));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdCopyAccelerationStructureToMemoryKHR(
    VkCommandBuffer cmd, const VkCopyAccelerationStructureToMemoryInfoKHR *info)
{
    EXEC_RECORD(vk_cmd_stream(cmd), copy_structure, copy_to_memory(info));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdCopyMemoryToAccelerationStructureKHR(
    VkCommandBuffer cmd, const VkCopyMemoryToAccelerationStructureInfoKHR *info)
{
    EXEC_RECORD(vk_cmd_stream(cmd), copy_structure, copy_from_memory(info));
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CopyAccelerationStructureKHR(VkDevice device, VkDeferredOperationKHR deferred,
                                                                   const VkCopyAccelerationStructureInfoKHR *info)
{
    return copy_on_host(device, deferred, plain_copy(info));
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CopyAccelerationStructureToMemoryKHR(
    VkDevice device, VkDeferredOperationKHR deferred, const VkCopyAccelerationStructureToMemoryInfoKHR *info)
{
    return copy_on_host(device, deferred, copy_to_memory(info));
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CopyMemoryToAccelerationStructureKHR(
    VkDevice device, VkDeferredOperationKHR deferred, const VkCopyMemoryToAccelerationStructureInfoKHR *info)
{
    return copy_on_host(device, deferred, copy_from_memory(info));
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_WriteAccelerationStructuresPropertiesKHR(
    VkDevice device, uint32_t count, const VkAccelerationStructureKHR *structures, VkQueryType type, size_t size_bytes,
    void *data, size_t stride_bytes)
{
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t value = accel_property(vk_structure_span(structures[i]).data, type);
        memcpy((uint8_t *)data + i * stride_bytes, &value, sizeof(value));
    }
    return VK_SUCCESS;
}

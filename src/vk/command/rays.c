/* Launches of rays. */
#include "vk/command/command_buffer.h"

static VkTraceRaysIndirectCommand2KHR launch_of(const VkStridedDeviceAddressRegionKHR *generation,
                                                const VkStridedDeviceAddressRegionKHR *miss,
                                                const VkStridedDeviceAddressRegionKHR *hit,
                                                const VkStridedDeviceAddressRegionKHR *callable, VkExtent3D size)
{
    return (VkTraceRaysIndirectCommand2KHR){generation->deviceAddress,
                                            generation->size,
                                            miss->deviceAddress,
                                            miss->size,
                                            miss->stride,
                                            hit->deviceAddress,
                                            hit->size,
                                            hit->stride,
                                            callable->deviceAddress,
                                            callable->size,
                                            callable->stride,
                                            size.width,
                                            size.height,
                                            size.depth};
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdTraceRaysKHR(VkCommandBuffer cmd,
                                                  const VkStridedDeviceAddressRegionKHR *generation,
                                                  const VkStridedDeviceAddressRegionKHR *miss,
                                                  const VkStridedDeviceAddressRegionKHR *hit,
                                                  const VkStridedDeviceAddressRegionKHR *callable, uint32_t width,
                                                  uint32_t height, uint32_t depth)
{
    EXEC_RECORD(vk_cmd_stream(cmd), trace_rays,
                launch_of(generation, miss, hit, callable, (VkExtent3D){width, height, depth}));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdTraceRaysIndirectKHR(VkCommandBuffer cmd,
                                                          const VkStridedDeviceAddressRegionKHR *generation,
                                                          const VkStridedDeviceAddressRegionKHR *miss,
                                                          const VkStridedDeviceAddressRegionKHR *hit,
                                                          const VkStridedDeviceAddressRegionKHR *callable,
                                                          VkDeviceAddress address)
{
    EXEC_RECORD(vk_cmd_stream(cmd), trace_rays, launch_of(generation, miss, hit, callable, (VkExtent3D){0}),
                (const void *)(uintptr_t)address);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdTraceRaysIndirect2KHR(VkCommandBuffer cmd, VkDeviceAddress address)
{
    EXEC_RECORD(vk_cmd_stream(cmd), trace_rays, .indirect_launch = (const void *)(uintptr_t)address);
}

/* A worker's scratch grows as calls need it, so shaders have no stack size. */
VKAPI_ATTR void VKAPI_CALL scoria_CmdSetRayTracingPipelineStackSizeKHR(VkCommandBuffer cmd, uint32_t size_bytes)
{
}

VKAPI_ATTR VkDeviceSize VKAPI_CALL scoria_GetRayTracingShaderGroupStackSizeKHR(VkDevice device, VkPipeline pipeline,
                                                                               uint32_t group,
                                                                               VkShaderGroupShaderKHR shader)
{
    return 0;
}

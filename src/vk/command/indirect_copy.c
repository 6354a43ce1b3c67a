/* Copies whose parameters lie in device memory. */
#include "vk/command/command_buffer.h"
#include "vk/resource/image.h"

/* How many of the commands lie inside their range. */
static uint32_t count_inside(const VkStridedDeviceAddressRangeKHR *range, uint32_t count, size_t command_bytes)
{
    if (range->size < command_bytes)
        return 0;
    return range->stride ? (uint32_t)MIN(count, (range->size - command_bytes) / range->stride + 1) : count;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdCopyMemoryIndirectKHR(VkCommandBuffer cmd, const VkCopyMemoryIndirectInfoKHR *info)
{
    const VkStridedDeviceAddressRangeKHR *range = &info->copyAddressRange;
    EXEC_RECORD(vk_cmd_stream(cmd), copy_memory_indirect, range->address, range->stride,
                count_inside(range, info->copyCount, sizeof(VkCopyMemoryIndirectCommandKHR)));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdCopyMemoryToImageIndirectKHR(VkCommandBuffer cmd,
                                                                  const VkCopyMemoryToImageIndirectInfoKHR *info)
{
    const VkStridedDeviceAddressRangeKHR *range = &info->copyAddressRange;
    const uint32_t count = count_inside(range, info->copyCount, sizeof(VkCopyMemoryToImageIndirectCommandKHR));
    for (uint32_t i = 0; i < count; i++)
        EXEC_RECORD(vk_cmd_stream(cmd), copy_to_image_indirect, range->address + i * range->stride,
                    vk_image_texels(info->dstImage), info->pImageSubresources[i]);
}

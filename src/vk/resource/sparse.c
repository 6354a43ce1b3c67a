/* The core commands for sparse resources, as Vulkan defines them for a device that has none. */
#include "vk/queue/queue.h"

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceSparseImageFormatProperties(
    VkPhysicalDevice physical, VkFormat format, VkImageType type, VkSampleCountFlagBits samples,
    VkImageUsageFlags usage, VkImageTiling tiling, uint32_t *count, VkSparseImageFormatProperties *properties)
{
    *count = 0;
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceSparseImageFormatProperties2(
    VkPhysicalDevice physical, const VkPhysicalDeviceSparseImageFormatInfo2 *info, uint32_t *count,
    VkSparseImageFormatProperties2 *properties)
{
    *count = 0;
}

VKAPI_ATTR void VKAPI_CALL scoria_GetImageSparseMemoryRequirements(VkDevice device, VkImage image, uint32_t *count,
                                                                   VkSparseImageMemoryRequirements *requirements)
{
    *count = 0;
}

VKAPI_ATTR void VKAPI_CALL scoria_GetImageSparseMemoryRequirements2(VkDevice device,
                                                                    const VkImageSparseMemoryRequirementsInfo2 *info,
                                                                    uint32_t *count,
                                                                    VkSparseImageMemoryRequirements2 *requirements)
{
    *count = 0;
}

VKAPI_ATTR void VKAPI_CALL scoria_GetDeviceImageSparseMemoryRequirements(VkDevice device,
                                                                         const VkDeviceImageMemoryRequirements *info,
                                                                         uint32_t *count,
                                                                         VkSparseImageMemoryRequirements2 *requirements)
{
    *count = 0;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_QueueBindSparse(VkQueue queue, uint32_t count, const VkBindSparseInfo *infos,
                                                      VkFence fence)
{
    return vk_fail(vk_queue_from_handle(queue)->device, VK_ERROR_FEATURE_NOT_PRESENT,
                   "no queue supports sparse binding");
}

/* Which handle types can be shared with other devices and processes. */
#include "vk/instance.h"

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceExternalBufferProperties(
    VkPhysicalDevice physical, const VkPhysicalDeviceExternalBufferInfo *info, VkExternalBufferProperties *properties)
{
    properties->externalMemoryProperties = (VkExternalMemoryProperties){.compatibleHandleTypes = info->handleType};
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceExternalFenceProperties(
    VkPhysicalDevice physical, const VkPhysicalDeviceExternalFenceInfo *info, VkExternalFenceProperties *properties)
{
    *properties = (VkExternalFenceProperties){.sType = properties->sType, .pNext = properties->pNext};
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceExternalSemaphoreProperties(
    VkPhysicalDevice physical, const VkPhysicalDeviceExternalSemaphoreInfo *info,
    VkExternalSemaphoreProperties *properties)
{
    *properties = (VkExternalSemaphoreProperties){.sType = properties->sType, .pNext = properties->pNext};
}

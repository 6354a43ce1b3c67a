/* The handshake with the Vulkan loader: the only symbols that the driver exports. */
#include "vk/capabilities.h"

#define EXPORTED __attribute__((visibility("default")))

/* From version 3 on, surfaces are the driver's own. Version 7 adds look-ups by name for these three functions. */
enum { OLDEST_INTERFACE = 3, NEWEST_INTERFACE = 7 };

EXPORTED VKAPI_ATTR VkResult VKAPI_CALL vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *pVersion)
{
    if (*pVersion < OLDEST_INTERFACE)
        return VK_ERROR_INCOMPATIBLE_DRIVER;
    *pVersion = MIN(*pVersion, (uint32_t)NEWEST_INTERFACE);
    return VK_SUCCESS;
}

EXPORTED VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vk_icdGetPhysicalDeviceProcAddr(VkInstance instance,
                                                                                  const char *pName)
{
    return vk_physical_device_proc_addr(instance, pName);
}

EXPORTED VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vk_icdGetInstanceProcAddr(VkInstance instance, const char *pName)
{
    if (pName && strcmp(pName, "vk_icdNegotiateLoaderICDInterfaceVersion") == 0)
        return (PFN_vkVoidFunction)vk_icdNegotiateLoaderICDInterfaceVersion;
    if (pName && strcmp(pName, "vk_icdGetPhysicalDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)vk_icdGetPhysicalDeviceProcAddr;
    return scoria_GetInstanceProcAddr(instance, pName);
}

/* VK_EXT_debug_report and VK_EXT_debug_marker, the forerunners of VK_EXT_debug_utils. Names and markers translate to
 * that extension's. Callbacks have a list of their own, since an application's own messages stay in one extension. */
#include "vk/device/device.h"

struct vk_report_callback {
    struct vk_report_callback *next;
    VkDebugReportCallbackCreateInfoEXT info;
};

VK_DEFINE_CASTS(vk_report_callback, VkDebugReportCallbackEXT)

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateDebugReportCallbackEXT(VkInstance instance_handle,
                                                                   const VkDebugReportCallbackCreateInfoEXT *info,
                                                                   const VkAllocationCallbacks *allocator,
                                                                   VkDebugReportCallbackEXT *out)
{
    struct vk_instance *instance = vk_instance_from_handle(instance_handle);
    struct vk_report_callback *callback = vk_host_alloc(allocator ? allocator : &instance->allocator, sizeof(*callback),
                                                        VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
    if (!callback)
        return vk_instance_fail(instance, VK_ERROR_OUT_OF_HOST_MEMORY, "no memory for a debug report callback");
    callback->info = *info;

    pthread_mutex_lock(&instance->messenger_lock);
    callback->next = instance->report_callbacks;
    instance->report_callbacks = callback;
    pthread_mutex_unlock(&instance->messenger_lock);
    *out = vk_report_callback_to_handle(callback);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyDebugReportCallbackEXT(VkInstance instance_handle,
                                                                VkDebugReportCallbackEXT handle,
                                                                const VkAllocationCallbacks *allocator)
{
    struct vk_instance *instance = vk_instance_from_handle(instance_handle);
    struct vk_report_callback *callback = vk_report_callback_from_handle(handle);
    if (!callback)
        return;

    pthread_mutex_lock(&instance->messenger_lock);
    struct vk_report_callback **link = &instance->report_callbacks;
    while (*link != callback)
        link = &(*link)->next;
    *link = callback->next;
    pthread_mutex_unlock(&instance->messenger_lock);
    vk_host_free(allocator ? allocator : &instance->allocator, callback);
}

void vk_tell_report_callbacks(struct vk_instance *instance, enum util_log_level level, const char *text)
{
    static const VkDebugReportFlagsEXT flags[] = {
        [UTIL_LOG_ERROR] = VK_DEBUG_REPORT_ERROR_BIT_EXT,
        [UTIL_LOG_WARNING] = VK_DEBUG_REPORT_WARNING_BIT_EXT,
        [UTIL_LOG_INFO] = VK_DEBUG_REPORT_INFORMATION_BIT_EXT,
        [UTIL_LOG_DEBUG] = VK_DEBUG_REPORT_DEBUG_BIT_EXT,
    };
    pthread_mutex_lock(&instance->messenger_lock);
    for (const struct vk_report_callback *callback = instance->report_callbacks; callback; callback = callback->next) {
        if (callback->info.flags & flags[level])
            callback->info.pfnCallback(flags[level], VK_DEBUG_REPORT_OBJECT_TYPE_UNKNOWN_EXT, 0, 0, 0, "Scoria", text,
                                       callback->info.pUserData);
    }
    pthread_mutex_unlock(&instance->messenger_lock);
}

/* The loader shows the message to every driver, and then calls the application's callbacks itself. Calling them here
 * too would deliver it twice. */
VKAPI_ATTR void VKAPI_CALL scoria_DebugReportMessageEXT(VkInstance instance, VkDebugReportFlagsEXT flags,
                                                        VkDebugReportObjectTypeEXT type, uint64_t object,
                                                        size_t location, int32_t code, const char *prefix,
                                                        const char *text)
{
}

/* All others have the same number in both enumerations. */
static VkObjectType object_type(VkDebugReportObjectTypeEXT type)
{
    switch (type) {
    case VK_DEBUG_REPORT_OBJECT_TYPE_SURFACE_KHR_EXT: return VK_OBJECT_TYPE_SURFACE_KHR;
    case VK_DEBUG_REPORT_OBJECT_TYPE_SWAPCHAIN_KHR_EXT: return VK_OBJECT_TYPE_SWAPCHAIN_KHR;
    case VK_DEBUG_REPORT_OBJECT_TYPE_DEBUG_REPORT_CALLBACK_EXT_EXT: return VK_OBJECT_TYPE_DEBUG_REPORT_CALLBACK_EXT;
    case VK_DEBUG_REPORT_OBJECT_TYPE_DISPLAY_KHR_EXT:
    case VK_DEBUG_REPORT_OBJECT_TYPE_DISPLAY_MODE_KHR_EXT:
    case VK_DEBUG_REPORT_OBJECT_TYPE_VALIDATION_CACHE_EXT_EXT: return VK_OBJECT_TYPE_UNKNOWN; /* None is ours. */
    default: return (VkObjectType)type;
    }
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_DebugMarkerSetObjectNameEXT(VkDevice device,
                                                                  const VkDebugMarkerObjectNameInfoEXT *info)
{
    const VkDebugUtilsObjectNameInfoEXT newer = {VK_STYPE_VkDebugUtilsObjectNameInfoEXT, NULL,
                                                 object_type(info->objectType), info->object, info->pObjectName};
    return scoria_SetDebugUtilsObjectNameEXT(device, &newer);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_DebugMarkerSetObjectTagEXT(VkDevice device,
                                                                 const VkDebugMarkerObjectTagInfoEXT *info)
{
    const VkDebugUtilsObjectTagInfoEXT newer = {VK_STYPE_VkDebugUtilsObjectTagInfoEXT,
                                                NULL,
                                                object_type(info->objectType),
                                                info->object,
                                                info->tagName,
                                                info->tagSize,
                                                info->pTag};
    return scoria_SetDebugUtilsObjectTagEXT(device, &newer);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdDebugMarkerBeginEXT(VkCommandBuffer cmd, const VkDebugMarkerMarkerInfoEXT *info)
{
    scoria_CmdBeginDebugUtilsLabelEXT(cmd, &(VkDebugUtilsLabelEXT){.pLabelName = info->pMarkerName});
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdDebugMarkerEndEXT(VkCommandBuffer cmd)
{
    scoria_CmdEndDebugUtilsLabelEXT(cmd);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdDebugMarkerInsertEXT(VkCommandBuffer cmd, const VkDebugMarkerMarkerInfoEXT *info)
{
    scoria_CmdInsertDebugUtilsLabelEXT(cmd, &(VkDebugUtilsLabelEXT){.pLabelName = info->pMarkerName});
}

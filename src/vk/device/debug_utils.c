/* Messages to the application, and the names that it gives to objects.
 *
 * Test suites fail on any warning from a driver, so nothing that a valid program can meet reaches a messenger above
 * the info level. */
#include "vk/device/checks.h"
#include "vk/device/device.h"
#include <stdarg.h>
#include <stdio.h>

enum { MESSAGE_BYTES = 1024 };

struct vk_messenger {
    struct vk_messenger *next;
    VkDebugUtilsMessengerCreateInfoEXT info;
};

VK_DEFINE_CASTS(vk_messenger, VkDebugUtilsMessengerEXT)

static void deliver(const VkDebugUtilsMessengerCreateInfoEXT *to, VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                    VkDebugUtilsMessageTypeFlagsEXT types, const VkDebugUtilsMessengerCallbackDataEXT *data)
{
    if (to->messageSeverity & severity && to->messageType & types)
        to->pfnUserCallback(severity, types, data, to->pUserData);
}

VKAPI_ATTR void VKAPI_CALL scoria_SubmitDebugUtilsMessageEXT(VkInstance instance_handle,
                                                             VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                                             VkDebugUtilsMessageTypeFlagsEXT types,
                                                             const VkDebugUtilsMessengerCallbackDataEXT *data)
{
    struct vk_instance *instance = vk_instance_from_handle(instance_handle);
    pthread_mutex_lock(&instance->messenger_lock);
    for (const struct vk_messenger *messenger = instance->messengers; messenger; messenger = messenger->next)
        deliver(&messenger->info, severity, types, data);
    pthread_mutex_unlock(&instance->messenger_lock);
}

void vk_tell_messengers(struct vk_instance *instance, enum util_log_level level, const char *text)
{
    static const VkDebugUtilsMessageSeverityFlagBitsEXT severities[] = {
        [UTIL_LOG_ERROR] = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        [UTIL_LOG_WARNING] = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT,
        [UTIL_LOG_INFO] = VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT,
        [UTIL_LOG_DEBUG] = VK_DEBUG_UTILS_MESSAGE_SEVERITY_VERBOSE_BIT_EXT,
    };
    const VkDebugUtilsMessengerCallbackDataEXT data = {
        .sType = VK_STYPE_VkDebugUtilsMessengerCallbackDataEXT,
        .pMessageIdName = "Scoria",
        .pMessage = text,
    };
    if (!instance)
        return;
    scoria_SubmitDebugUtilsMessageEXT(vk_instance_to_handle(instance), severities[level],
                                      VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT, &data);
    vk_tell_report_callbacks(instance, level, text);
}

void vk_message(struct vk_instance *instance, enum util_log_level level, const char *text)
{
    util_log(level, "%s", text);
    vk_tell_messengers(instance, level, text);
}

__attribute__((format(printf, 3, 0))) static void report_failure(struct vk_instance *instance, VkResult result,
                                                                 const char *format, va_list arguments)
{
    char text[MESSAGE_BYTES];
    vsnprintf(text, sizeof(text), format, arguments);
    switch (result) {
    case VK_ERROR_FEATURE_NOT_PRESENT:
    case VK_ERROR_EXTENSION_NOT_PRESENT:
        /* It may be a probe, but more often it is why a program will not start: the user should see the name. */
        util_log(UTIL_LOG_WARNING, "%s", text);
        vk_tell_messengers(instance, UTIL_LOG_INFO, text);
        break;
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_OUT_OF_POOL_MEMORY:
    case VK_ERROR_FORMAT_NOT_SUPPORTED:
    case VK_ERROR_TOO_MANY_OBJECTS:
    case VK_ERROR_NOT_PERMITTED:
    case VK_INCOMPATIBLE_SHADER_BINARY_EXT:
    case VK_ERROR_NATIVE_WINDOW_IN_USE_KHR:
    case VK_ERROR_OUT_OF_DATE_KHR:
    case VK_ERROR_SURFACE_LOST_KHR: vk_message(instance, UTIL_LOG_INFO, text); break;
    default: vk_message(instance, UTIL_LOG_ERROR, text); break;
    }
}

VkResult vk_instance_fail(struct vk_instance *instance, VkResult result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report_failure(instance, result, format, arguments);
    va_end(arguments);
    return result;
}

VkResult vk_fail(struct vk_device *device, VkResult result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report_failure(device->instance, result, format, arguments);
    va_end(arguments);
    return result;
}

VkResult vk_no_memory(struct vk_device *device, const char *what)
{
    return vk_fail(device, VK_ERROR_OUT_OF_HOST_MEMORY, "no memory for %s", what);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateDebugUtilsMessengerEXT(VkInstance instance_handle,
                                                                   const VkDebugUtilsMessengerCreateInfoEXT *info,
                                                                   const VkAllocationCallbacks *allocator,
                                                                   VkDebugUtilsMessengerEXT *out)
{
    struct vk_instance *instance = vk_instance_from_handle(instance_handle);
    struct vk_messenger *messenger = vk_host_alloc(allocator ? allocator : &instance->allocator, sizeof(*messenger),
                                                   VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
    if (!messenger)
        return vk_instance_fail(instance, VK_ERROR_OUT_OF_HOST_MEMORY, "no memory for a messenger");
    messenger->info = *info;

    pthread_mutex_lock(&instance->messenger_lock);
    messenger->next = instance->messengers;
    instance->messengers = messenger;
    pthread_mutex_unlock(&instance->messenger_lock);
    *out = vk_messenger_to_handle(messenger);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyDebugUtilsMessengerEXT(VkInstance instance_handle,
                                                                VkDebugUtilsMessengerEXT handle,
                                                                const VkAllocationCallbacks *allocator)
{
    struct vk_instance *instance = vk_instance_from_handle(instance_handle);
    struct vk_messenger *messenger = vk_messenger_from_handle(handle);
    if (!messenger)
        return;

    pthread_mutex_lock(&instance->messenger_lock);
    struct vk_messenger **link = &instance->messengers;
    while (*link != messenger)
        link = &(*link)->next;
    *link = messenger->next;
    pthread_mutex_unlock(&instance->messenger_lock);
    vk_host_free(allocator ? allocator : &instance->allocator, messenger);
}

/* The others outlive the device, whose allocator holds the names, and no message of ours is about them. */
static bool belongs_to_device(VkObjectType type)
{
    switch (type) {
    case VK_OBJECT_TYPE_UNKNOWN:
    case VK_OBJECT_TYPE_INSTANCE:
    case VK_OBJECT_TYPE_PHYSICAL_DEVICE:
    case VK_OBJECT_TYPE_SURFACE_KHR:
    case VK_OBJECT_TYPE_DISPLAY_KHR:
    case VK_OBJECT_TYPE_DISPLAY_MODE_KHR:
    case VK_OBJECT_TYPE_DEBUG_REPORT_CALLBACK_EXT:
    case VK_OBJECT_TYPE_DEBUG_UTILS_MESSENGER_EXT: return false;
    default: return true;
    }
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_SetDebugUtilsObjectNameEXT(VkDevice device_handle,
                                                                 const VkDebugUtilsObjectNameInfoEXT *info)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_object *object = vk_object_from_handle(info->objectHandle);
    if (!object || !belongs_to_device(info->objectType))
        return VK_SUCCESS;

    char *name = NULL;
    if (info->pObjectName && *info->pObjectName) {
        size_t size_bytes = strlen(info->pObjectName) + 1;
        name = vk_alloc_array(device, NULL, size_bytes, 1);
        if (!name)
            return vk_no_memory(device, "an object's name");
        memcpy(name, info->pObjectName, size_bytes);
    }
    vk_free(device, NULL, object->name);
    object->name = name;
    check_rename_resource(program_reports(device->programs), object, name);
    return VK_SUCCESS;
}

/* Tags and the labels of queues are for tools, which sit in layers above the driver. */

VKAPI_ATTR VkResult VKAPI_CALL scoria_SetDebugUtilsObjectTagEXT(VkDevice device,
                                                                const VkDebugUtilsObjectTagInfoEXT *info)
{
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_QueueBeginDebugUtilsLabelEXT(VkQueue queue, const VkDebugUtilsLabelEXT *label)
{
}

VKAPI_ATTR void VKAPI_CALL scoria_QueueEndDebugUtilsLabelEXT(VkQueue queue)
{
}

VKAPI_ATTR void VKAPI_CALL scoria_QueueInsertDebugUtilsLabelEXT(VkQueue queue, const VkDebugUtilsLabelEXT *label)
{
}

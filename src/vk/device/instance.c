/* Creating an instance, and finding its one physical device. */
#include "vk/capabilities.h"

VKAPI_ATTR VkResult VKAPI_CALL scoria_EnumerateInstanceVersion(uint32_t *version)
{
    *version = VK_DRIVER_API_VERSION;
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_EnumerateInstanceLayerProperties(uint32_t *count, VkLayerProperties *layers)
{
    *count = 0;
    return VK_SUCCESS;
}

/* wgpu hides a driver whose conformance version is zero, without saying why. This is the one place that looks at who is
 * calling, and it changes nothing but stderr. */
static void hint_at_conformance_version(const VkApplicationInfo *application)
{
    if (application && application->pEngineName && strstr(application->pEngineName, "wgpu") &&
        !util_options()->conformance_version[0])
        util_log(UTIL_LOG_WARNING, "wgpu hides a driver whose conformance version is zero; "
                                   "set SCORIA_CONFORMANCE_VERSION=1.4.0.0 to let it use this one");
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateInstance(const VkInstanceCreateInfo *info,
                                                     const VkAllocationCallbacks *allocator, VkInstance *out)
{
    if (!allocator)
        allocator = &vk_default_allocator;
    struct vk_instance *instance = vk_host_alloc(allocator, sizeof(*instance), VK_SYSTEM_ALLOCATION_SCOPE_INSTANCE);
    if (!instance)
        return vk_instance_fail(NULL, VK_ERROR_OUT_OF_HOST_MEMORY, "no memory for an instance");

    VkResult result = vk_enable_extensions(NULL, true, info->ppEnabledExtensionNames, info->enabledExtensionCount,
                                           instance->extensions);
    if (result != VK_SUCCESS) {
        vk_host_free(allocator, instance);
        return result;
    }

    const VkApplicationInfo *application = info->pApplicationInfo;
    vk_object_init(&instance->object, VK_OBJECT_TYPE_INSTANCE);
    instance->allocator = *allocator;
    instance->api_version = MAX(application ? application->apiVersion : 0, VK_API_VERSION_1_0);
    pthread_mutex_init(&instance->messenger_lock, NULL);
    vk_object_init(&instance->physical.object, VK_OBJECT_TYPE_PHYSICAL_DEVICE);
    instance->physical.instance = instance;
    instance->physical.heap_bytes = util_memory_bytes();
    util_threads_note_process();
    hint_at_conformance_version(application);

    *out = vk_instance_to_handle(instance);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyInstance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
    struct vk_instance *instance = vk_instance_from_handle(handle);
    if (!instance)
        return;
    const VkAllocationCallbacks own = instance->allocator;
    pthread_mutex_destroy(&instance->messenger_lock);
    vk_host_free(&own, instance);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_EnumeratePhysicalDevices(VkInstance instance, uint32_t *count,
                                                               VkPhysicalDevice *devices)
{
    struct vk_list list = vk_list_start((void *)devices, sizeof(VkPhysicalDevice), count);
    if (vk_list_add(&list))
        devices[0] = vk_physical_device_to_handle(&vk_instance_from_handle(instance)->physical);
    return list.result;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_EnumeratePhysicalDeviceGroups(VkInstance instance, uint32_t *count,
                                                                    VkPhysicalDeviceGroupProperties *groups)
{
    struct vk_list list = VK_LIST(groups, count);
    VkPhysicalDeviceGroupProperties *group = vk_list_add(&list);
    if (group) {
        *group = (VkPhysicalDeviceGroupProperties){
            .sType = group->sType,
            .pNext = group->pNext,
            .physicalDeviceCount = 1,
            .physicalDevices = {vk_physical_device_to_handle(&vk_instance_from_handle(instance)->physical)},
        };
    }
    return list.result;
}

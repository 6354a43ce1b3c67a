/* Answers questions about entry points, extensions and features from the generated tables. */
#include "vk/capabilities.h"
#include "vk/device/device.h"
#include "vk/tables.h"
#include <stdlib.h>

static int compare_name(const void *name, const void *row)
{
    return strcmp(name, ((const struct vk_entry_point_row *)row)->name);
}

static const struct vk_entry_point_row *find_entry_point(const char *name)
{
    if (!name)
        return NULL;
    return bsearch(name, vk_entry_point_rows, vk_entry_point_row_count, sizeof(*vk_entry_point_rows), compare_name);
}

/* Without a device, each of its extensions counts as enabled. */
static bool is_enabled(const struct vk_entry_point_row *row, const struct vk_instance *instance,
                       const struct vk_device *device)
{
    if (row->core_version <= (device ? instance->api_version : VK_DRIVER_API_VERSION))
        return true;
    for (uint32_t i = 0; i < row->extension_count; i++) {
        uint32_t extension = row->extensions[i];
        if (vk_extension_rows[extension].of_instance ? instance->extensions[extension]
                                                     : !device || device->extensions[extension])
            return true;
    }
    return false;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL scoria_GetInstanceProcAddr(VkInstance instance, const char *name)
{
    const struct vk_entry_point_row *row = find_entry_point(name);
    if (!row)
        return NULL;
    if (row->level == VK_LEVEL_GLOBAL || row->function == (PFN_vkVoidFunction)scoria_GetInstanceProcAddr)
        return row->function;
    return instance && is_enabled(row, vk_instance_from_handle(instance), NULL) ? row->function : NULL;
}

PFN_vkVoidFunction vk_physical_device_proc_addr(VkInstance instance, const char *name)
{
    const struct vk_entry_point_row *row = find_entry_point(name);
    return row && row->level == VK_LEVEL_PHYSICAL_DEVICE ? scoria_GetInstanceProcAddr(instance, name) : NULL;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL scoria_GetDeviceProcAddr(VkDevice device_handle, const char *name)
{
    const struct vk_device *device = vk_device_from_handle(device_handle);
    const struct vk_entry_point_row *row = find_entry_point(name);
    if (!device || !row || row->level != VK_LEVEL_DEVICE)
        return NULL;
    return is_enabled(row, device->instance, device) ? row->function : NULL;
}

/* Programs written for Vulkan 1.3 take internally synchronized queues as soon as they see them, and then share their
 * device with libraries that cannot find such queues. So only an instance of 1.4 has them in its list. */
static bool is_listed(enum vk_extension extension, const struct vk_instance *instance)
{
    if (extension == VK_EXTENSION_KHR_internally_synchronized_queues)
        return instance && instance->api_version >= VK_API_VERSION_1_4;
    return vk_extension_rows[extension].of_instance == !instance;
}

/* Without an instance, those that one may have; with it, its device's. */
static VkResult list_extensions(const struct vk_instance *instance, const char *layer, uint32_t *count,
                                VkExtensionProperties *extensions)
{
    if (layer)
        return VK_ERROR_LAYER_NOT_PRESENT;
    struct vk_list list = VK_LIST(extensions, count);
    for (uint32_t i = 0; i < VK_EXTENSION_COUNT; i++) {
        const struct vk_extension_row *row = &vk_extension_rows[i];
        VkExtensionProperties *item = is_listed(i, instance) ? vk_list_add(&list) : NULL;
        if (item) {
            *item = (VkExtensionProperties){.specVersion = row->version};
            memcpy(item->extensionName, row->name, strlen(row->name) + 1);
        }
    }
    return list.result;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_EnumerateInstanceExtensionProperties(const char *layer, uint32_t *count,
                                                                           VkExtensionProperties *extensions)
{
    return list_extensions(NULL, layer, count, extensions);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_EnumerateDeviceExtensionProperties(VkPhysicalDevice physical, const char *layer,
                                                                         uint32_t *count,
                                                                         VkExtensionProperties *extensions)
{
    return list_extensions(vk_physical_device_from_handle(physical)->instance, layer, count, extensions);
}

VkResult vk_enable_extensions(struct vk_instance *instance, bool of_instance, const char *const *names, uint32_t count,
                              bool enabled[VK_EXTENSION_COUNT])
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = 0;
        while (index < VK_EXTENSION_COUNT && strcmp(vk_extension_rows[index].name, names[i]) != 0)
            index++;
        if (index == VK_EXTENSION_COUNT || vk_extension_rows[index].of_instance != of_instance)
            return vk_instance_fail(instance, VK_ERROR_EXTENSION_NOT_PRESENT, "the %s extension %s is not supported",
                                    of_instance ? "instance" : "device", names[i]);
        enabled[index] = true;
    }
    return VK_SUCCESS;
}

static VkBool32 *feature_in(VkBaseOutStructure *structure, const struct vk_feature_row *row)
{
    return row->structure == structure->sType ? (VkBool32 *)((char *)structure + row->offset_bytes) : NULL;
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceFeatures2(VkPhysicalDevice physical,
                                                             VkPhysicalDeviceFeatures2 *features)
{
    VK_FOR_EACH_STRUCT(structure, features) {
        for (uint32_t i = 0; i < vk_feature_row_count; i++) {
            VkBool32 *feature = feature_in(structure, &vk_feature_rows[i]);
            if (feature)
                *feature = vk_feature_rows[i].supported;
        }
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceFeatures(VkPhysicalDevice physical,
                                                            VkPhysicalDeviceFeatures *features)
{
    VkPhysicalDeviceFeatures2 newer = {.sType = VK_STYPE_VkPhysicalDeviceFeatures2};
    scoria_GetPhysicalDeviceFeatures2(physical, &newer);
    *features = newer.features;
}

VkResult vk_check_features(struct vk_instance *instance, const VkDeviceCreateInfo *info)
{
    VkPhysicalDeviceFeatures2 first = {.sType = VK_STYPE_VkPhysicalDeviceFeatures2, .pNext = (void *)info->pNext};
    if (info->pEnabledFeatures)
        first.features = *info->pEnabledFeatures;

    VK_FOR_EACH_STRUCT(structure, &first) {
        for (uint32_t i = 0; i < vk_feature_row_count; i++) {
            const struct vk_feature_row *row = &vk_feature_rows[i];
            const VkBool32 *wanted = feature_in(structure, row);
            if (wanted && *wanted && !row->supported)
                return vk_instance_fail(instance, VK_ERROR_FEATURE_NOT_PRESENT, "the feature %s is not supported",
                                        row->name);
        }
    }
    return VK_SUCCESS;
}

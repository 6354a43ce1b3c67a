/* The physical device's queue families, memory and clocks. */
#include "vk/capabilities.h"
#include "vk/resource/memory.h"
#include <time.h>

VKAPI_ATTR VkResult VKAPI_CALL scoria_EnumerateDeviceLayerProperties(VkPhysicalDevice physical, uint32_t *count,
                                                                     VkLayerProperties *layers)
{
    *count = 0;
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetPhysicalDeviceToolProperties(VkPhysicalDevice physical, uint32_t *count,
                                                                      VkPhysicalDeviceToolProperties *tools)
{
    *count = 0;
    return VK_SUCCESS;
}

/* Every queue can do everything. The narrower families let applications test their asynchronous paths. */
static VkQueueFamilyProperties family_properties(enum vk_queue_family family)
{
    return (VkQueueFamilyProperties){
        .queueFlags = VK_QUEUE_TRANSFER_BIT | VK_QUEUE_SPARSE_BINDING_BIT |
                      (family != VK_FAMILY_TRANSFER ? VK_QUEUE_COMPUTE_BIT : 0) |
                      (family == VK_FAMILY_UNIVERSAL ? VK_QUEUE_GRAPHICS_BIT : 0),
        .queueCount = VK_QUEUES_PER_FAMILY,
        .timestampValidBits = 64,
        .minImageTransferGranularity = {1, 1, 1},
    };
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice physical, uint32_t *count,
                                                                         VkQueueFamilyProperties *families)
{
    struct vk_list list = VK_LIST(families, count);
    for (enum vk_queue_family family = 0; family < VK_FAMILY_COUNT; family++) {
        VkQueueFamilyProperties *item = vk_list_add(&list);
        if (item)
            *item = family_properties(family);
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceQueueFamilyProperties2(VkPhysicalDevice physical, uint32_t *count,
                                                                          VkQueueFamilyProperties2 *families)
{
    struct vk_list list = VK_LIST(families, count);
    for (enum vk_queue_family family = 0; family < VK_FAMILY_COUNT; family++) {
        VkQueueFamilyProperties2 *item = vk_list_add(&list);
        if (!item)
            continue;
        item->queueFamilyProperties = family_properties(family);
        VkQueueFamilyOwnershipTransferPropertiesKHR *ownership =
            VK_FIND(item, VkQueueFamilyOwnershipTransferPropertiesKHR);
        if (ownership)
            ownership->optimalImageTransferToQueueFamilies = (1U << VK_FAMILY_COUNT) - 1;
        VkQueueFamilyGlobalPriorityProperties *global = VK_FIND(item, VkQueueFamilyGlobalPriorityProperties);
        if (global) {
            /* Priorities promise nothing, so each may be asked for. They all share the processors alike. */
            global->priorityCount = 0;
            for (uint32_t level = VK_QUEUE_GLOBAL_PRIORITY_LOW; level <= VK_QUEUE_GLOBAL_PRIORITY_REALTIME; level *= 2)
                global->priorities[global->priorityCount++] = level;
        }
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceMemoryProperties(VkPhysicalDevice physical,
                                                                    VkPhysicalDeviceMemoryProperties *properties)
{
    const VkMemoryType type = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                               VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT};
    *properties = (VkPhysicalDeviceMemoryProperties){
        .memoryTypeCount = 2, /* The second is for sparse resources. */
        .memoryTypes = {type, type},
        .memoryHeapCount = 1,
        .memoryHeaps = {{vk_physical_device_from_handle(physical)->heap_bytes, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}},
    };
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceMemoryProperties2(VkPhysicalDevice handle,
                                                                     VkPhysicalDeviceMemoryProperties2 *properties)
{
    const struct vk_physical_device *physical = vk_physical_device_from_handle(handle);
    scoria_GetPhysicalDeviceMemoryProperties(handle, &properties->memoryProperties);

    VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget = VK_FIND(properties, VkPhysicalDeviceMemoryBudgetPropertiesEXT);
    if (budget) {
        uint64_t used_bytes = atomic_load(&physical->heap_used_bytes);
        *budget = (VkPhysicalDeviceMemoryBudgetPropertiesEXT){
            .sType = budget->sType,
            .pNext = budget->pNext,
            .heapBudget = {CLAMP(used_bytes + util_free_memory_bytes(), 1, physical->heap_bytes)},
            .heapUsage = {used_bytes},
        };
    }
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetPhysicalDeviceCalibrateableTimeDomainsKHR(VkPhysicalDevice physical,
                                                                                   uint32_t *count,
                                                                                   VkTimeDomainKHR *domains)
{
    static const VkTimeDomainKHR known[] = {VK_TIME_DOMAIN_DEVICE_KHR, VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR,
                                            VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_KHR};
    struct vk_list list = VK_LIST(domains, count);
    for (size_t i = 0; i < ARRAY_COUNT(known); i++) {
        VkTimeDomainKHR *item = vk_list_add(&list);
        if (item)
            *item = known[i];
    }
    return list.result;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetCalibratedTimestampsKHR(VkDevice device, uint32_t count,
                                                                 const VkCalibratedTimestampInfoKHR *infos,
                                                                 uint64_t *timestamps, uint64_t *max_deviation_ns)
{
    /* The device's clock is CLOCK_MONOTONIC. */
    uint64_t start_ns = util_time_ns();
    struct timespec raw;
    clock_gettime(CLOCK_MONOTONIC_RAW, &raw);
    *max_deviation_ns = util_time_ns() - start_ns + 1;

    uint64_t raw_ns = (uint64_t)raw.tv_sec * 1000000000 + (uint64_t)raw.tv_nsec;
    for (uint32_t i = 0; i < count; i++)
        timestamps[i] = infos[i].timeDomain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_KHR ? raw_ns : start_ns;
    return VK_SUCCESS;
}

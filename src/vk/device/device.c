/* Creating and destroying a device, and saying why it was lost. No thread starts here: each does on first need. */
#include "program/program.h"
#include "vk/capabilities.h"
#include "vk/device/checks.h"
#include "vk/queue/queue.h"
#include "vk/queue/watchdog.h"
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static void device_free(struct vk_device *device)
{
    /* A valid program has waited for its work. For any other, this ends an endless shader or wait. */
    if (device->programs)
        program_cancel(device->programs, "the device was destroyed");
    vk_queues_drain(device);
    for (uint32_t i = 0; i < device->queue_count; i++)
        vk_queue_finish(&device->queues[i]);
    vk_watchdog_destroy(device);
    if (device->pool)
        util_pool_destroy(device->pool);
    if (device->programs)
        program_context_destroy(device->programs);

    if (device->sparse_file.size_bytes)
        close(device->sparse_file.fd);
    pthread_cond_destroy(&device->changed);
    pthread_mutex_destroy(&device->lock);
    pthread_mutex_destroy(&device->private_data_lock);
    vk_free(device, NULL, device->border_indices);
    vk_object_finish(device, &device->object);
    const VkAllocationCallbacks allocator = device->allocator;
    vk_host_free(&allocator, device);
}

static VkResult check_queues(struct vk_instance *instance, const VkDeviceCreateInfo *info, uint32_t *queue_count)
{
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        const VkDeviceQueueCreateInfo *queues = &info->pQueueCreateInfos[i];
        if (queues->queueFamilyIndex >= VK_FAMILY_COUNT || queues->queueCount > VK_QUEUES_PER_FAMILY)
            return vk_instance_fail(instance, VK_ERROR_INITIALIZATION_FAILED, "queue family %u does not have %u queues",
                                    queues->queueFamilyIndex, queues->queueCount);
        *queue_count += queues->queueCount;
        if (*queue_count > VK_FAMILY_COUNT * VK_QUEUES_PER_FAMILY)
            return vk_instance_fail(instance, VK_ERROR_INITIALIZATION_FAILED, "the device does not have %u queues",
                                    *queue_count);
    }
    return VK_SUCCESS;
}

static void device_init(struct vk_device *device, const VkDeviceCreateInfo *info)
{
    vk_object_init(&device->object, VK_OBJECT_TYPE_DEVICE);
    pthread_mutex_init(&device->lock, NULL);
    pthread_mutex_init(&device->private_data_lock, NULL);
    vk_cond_init(&device->changed);
    device->shader_checks = vk_device_checks(info);
    const VkPhysicalDeviceFeatures2 *features2 = VK_FIND(info, VkPhysicalDeviceFeatures2);
    const VkPhysicalDeviceFeatures *features = features2 ? &features2->features : info->pEnabledFeatures;
    device->has_sparse_buffers = features && features->sparseResidencyBuffer;
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        const VkDeviceQueueCreateInfo *queues = &info->pQueueCreateInfos[i];
        for (uint32_t index = 0; index < queues->queueCount; index++)
            vk_queue_init(&device->queues[device->queue_count++], device, queues, index);
    }
}

static void log_device(void)
{
    const char *path = util_options()->device_log;
    FILE *file = *path ? fopen(path, "ae") : NULL;
    if (file) {
        fprintf(file, "%d %s\n", getpid(), program_invocation_short_name);
        fclose(file);
    } else if (*path) {
        util_log(UTIL_LOG_INFO, "SCORIA_DEVICE_LOG: cannot write %s: %m", path);
    }
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                                   const VkAllocationCallbacks *allocator, VkDevice *out)
{
    struct vk_instance *instance = vk_physical_device_from_handle(physical)->instance;
    bool extensions[VK_EXTENSION_COUNT] = {0};
    uint32_t queue_count = 0;
    VkResult result =
        vk_enable_extensions(instance, false, info->ppEnabledExtensionNames, info->enabledExtensionCount, extensions);
    if (result == VK_SUCCESS)
        result = vk_check_features(instance, info);
    if (result == VK_SUCCESS)
        result = check_queues(instance, info, &queue_count);
    if (result != VK_SUCCESS)
        return result;

    if (!allocator)
        allocator = &instance->allocator;
    size_t size_bytes = sizeof(struct vk_device);
    size_t queues_at = vk_reserve(&size_bytes, queue_count, sizeof(struct vk_queue));
    struct vk_device *device = vk_host_alloc(allocator, size_bytes, VK_SYSTEM_ALLOCATION_SCOPE_DEVICE);
    if (!device)
        return vk_instance_fail(instance, VK_ERROR_OUT_OF_HOST_MEMORY, "no memory for a device");

    device->instance = instance;
    device->allocator = *allocator;
    device->queues = vk_at(device, queues_at);
    memcpy(device->extensions, extensions, sizeof(extensions));
    device_init(device, info);
    device->programs = program_context_create();
    device->pool = device->programs ? util_pool_create(program_spare_processors(device->programs)) : NULL;
    if (!device->pool || !vk_watchdog_create(device)) {
        device_free(device);
        return vk_instance_fail(instance, VK_ERROR_OUT_OF_HOST_MEMORY, "no memory for a device");
    }

    log_device();
    *out = vk_device_to_handle(device);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyDevice(VkDevice device, const VkAllocationCallbacks *allocator)
{
    if (device)
        device_free(vk_device_from_handle(device));
}

VKAPI_ATTR void VKAPI_CALL scoria_GetDeviceQueue2(VkDevice device_handle, const VkDeviceQueueInfo2 *info, VkQueue *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    *out = VK_NULL_HANDLE;
    for (uint32_t i = 0; i < device->queue_count; i++) {
        struct vk_queue *queue = &device->queues[i];
        if (queue->family == info->queueFamilyIndex && queue->index == info->queueIndex && queue->flags == info->flags)
            *out = vk_queue_to_handle(queue);
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_GetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue *out)
{
    const VkDeviceQueueInfo2 info = {
        .sType = VK_STYPE_VkDeviceQueueInfo2, .queueFamilyIndex = family, .queueIndex = index};
    scoria_GetDeviceQueue2(device, &info, out);
}

VKAPI_ATTR void VKAPI_CALL scoria_GetDeviceGroupPeerMemoryFeatures(VkDevice device, uint32_t heap,
                                                                   uint32_t local_device, uint32_t remote_device,
                                                                   VkPeerMemoryFeatureFlags *features)
{
    *features = VK_PEER_MEMORY_FEATURE_COPY_SRC_BIT | VK_PEER_MEMORY_FEATURE_COPY_DST_BIT |
                VK_PEER_MEMORY_FEATURE_GENERIC_SRC_BIT | VK_PEER_MEMORY_FEATURE_GENERIC_DST_BIT;
}

VkResult vk_device_status(struct vk_device *device)
{
    for (struct check_report report; check_take_report(program_reports(device->programs), &report);)
        vk_tell_messengers(device->instance, report.level, report.text);
    const char *reason = program_failure(device->programs);
    if (LIKELY(!reason))
        return VK_SUCCESS;
    /* The application may free what its commands use as soon as it hears of the loss. */
    vk_queues_drain(device);
    if (atomic_exchange(&device->loss_reported, true))
        return VK_ERROR_DEVICE_LOST;
    return vk_fail(device, VK_ERROR_DEVICE_LOST, "the device is lost: %s", reason);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetDeviceFaultInfoEXT(VkDevice device, VkDeviceFaultCountsEXT *counts,
                                                            VkDeviceFaultInfoEXT *info)
{
    const char *reason = program_failure(vk_device_from_handle(device)->programs);
    counts->addressInfoCount = 0;
    counts->vendorInfoCount = 0;
    counts->vendorBinarySize = 0;
    if (info)
        snprintf(info->description, sizeof(info->description), "%s", reason ? reason : "the device is not lost");
    return VK_SUCCESS;
}

/* Fences and semaphores as file descriptors.
 *
 * An opaque descriptor is the payload's counter in shared memory. A sync file can be imported, but only the kernel can
 * make one. So exporting waits for the signal, which Vulkan requires to be on its way, and gives -1: "signalled". */
#include "vk/external.h"
#include <fcntl.h>

enum handle_kind { HANDLE_OTHER, HANDLE_OPAQUE, HANDLE_SYNC_FILE };

static enum handle_kind fence_kind(VkExternalFenceHandleTypeFlagBits type)
{
    return type == VK_EXTERNAL_FENCE_HANDLE_TYPE_OPAQUE_FD_BIT ? HANDLE_OPAQUE
           : type == VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT ? HANDLE_SYNC_FILE
                                                               : HANDLE_OTHER;
}

static enum handle_kind semaphore_kind(VkExternalSemaphoreHandleTypeFlagBits type, bool timeline)
{
    return type == VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT              ? HANDLE_OPAQUE
           : type == VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT && !timeline ? HANDLE_SYNC_FILE
                                                                                : HANDLE_OTHER;
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceExternalFenceProperties(
    VkPhysicalDevice physical, const VkPhysicalDeviceExternalFenceInfo *info, VkExternalFenceProperties *properties)
{
    bool supported = fence_kind(info->handleType) != HANDLE_OTHER;
    properties->compatibleHandleTypes = properties->exportFromImportedHandleTypes = supported ? info->handleType : 0;
    properties->externalFenceFeatures =
        supported ? VK_EXTERNAL_FENCE_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_FENCE_FEATURE_IMPORTABLE_BIT : 0;
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceExternalSemaphoreProperties(
    VkPhysicalDevice physical, const VkPhysicalDeviceExternalSemaphoreInfo *info,
    VkExternalSemaphoreProperties *properties)
{
    const VkSemaphoreTypeCreateInfo *type = VK_FIND(info, VkSemaphoreTypeCreateInfo);
    bool timeline = type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
    bool supported = semaphore_kind(info->handleType, timeline) != HANDLE_OTHER;
    properties->compatibleHandleTypes = properties->exportFromImportedHandleTypes = supported ? info->handleType : 0;
    properties->externalSemaphoreFeatures =
        supported ? VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_SEMAPHORE_FEATURE_IMPORTABLE_BIT : 0;
}

bool vk_external_sync_init(struct vk_sync *sync, const void *info)
{
    const VkExportFenceCreateInfo *fence = vk_find_struct(info, VK_STYPE_VkExportFenceCreateInfo);
    const VkExportSemaphoreCreateInfo *semaphore = vk_find_struct(info, VK_STYPE_VkExportSemaphoreCreateInfo);
    if (!(fence && fence->handleTypes & VK_EXTERNAL_FENCE_HANDLE_TYPE_OPAQUE_FD_BIT) &&
        !(semaphore && semaphore->handleTypes & VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT))
        return true;

    struct vk_payload *payload = sync->permanent;
    if (!vk_shared_memory_create(&payload->shared, "scoria-sync", sizeof(payload->own)))
        return false;
    payload->counter = memcpy(payload->shared.data, &payload->own, sizeof(payload->own));
    return true;
}

static bool adopt(struct vk_payload *payload, enum handle_kind kind, int fd)
{
    if (kind == HANDLE_OPAQUE && vk_shared_memory_import(&payload->shared, fd, sizeof(payload->own))) {
        payload->counter = payload->shared.data;
        return true;
    }
    if (kind != HANDLE_SYNC_FILE || (fd != -1 && fcntl(fd, F_GETFD) < 0))
        return false;
    payload->sync_file = fd;
    return true;
}

static VkResult import(VkDevice device_handle, struct vk_sync *sync, enum handle_kind kind, int fd, bool temporary)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_payload *payload = vk_payload_create(0);
    if (!payload)
        return vk_no_memory(device, "an imported payload");
    if (!adopt(payload, kind, fd)) {
        vk_payload_unref(payload);
        return vk_fail(device, VK_ERROR_INVALID_EXTERNAL_HANDLE, "descriptor %d is no fence or semaphore of that type",
                       fd);
    }

    vk_payload_unref(sync->temporary);
    sync->temporary = temporary ? payload : NULL;
    if (!temporary) {
        vk_payload_unref(sync->permanent);
        sync->permanent = payload;
    }
    return VK_SUCCESS;
}

/* The caller then resets the object, as exporting a copy does. */
static int export_sync_file(struct vk_device *device, const struct vk_sync *sync)
{
    struct vk_point point = vk_sync_awaited_point(sync, 0);
    int fd = point.payload->sync_file >= 0 ? vk_duplicate_fd(point.payload->sync_file) : -1;
    if (fd < 0)
        vk_points_wait(device, &point, 1, UINT64_MAX);
    return fd;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_ImportFenceFdKHR(VkDevice device, const VkImportFenceFdInfoKHR *info)
{
    return import(device, vk_sync_from_fence(info->fence), fence_kind(info->handleType), info->fd,
                  info->flags & VK_FENCE_IMPORT_TEMPORARY_BIT);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_ImportSemaphoreFdKHR(VkDevice device, const VkImportSemaphoreFdInfoKHR *info)
{
    struct vk_sync *semaphore = vk_sync_from_semaphore(info->semaphore);
    return import(device, semaphore, semaphore_kind(info->handleType, semaphore->timeline), info->fd,
                  info->flags & VK_SEMAPHORE_IMPORT_TEMPORARY_BIT);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetFenceFdKHR(VkDevice device_handle, const VkFenceGetFdInfoKHR *info, int *fd)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_sync *fence = vk_sync_from_fence(info->fence);
    if (fence_kind(info->handleType) != HANDLE_SYNC_FILE)
        return vk_export_shared(device, &vk_sync_payload(fence)->shared, fd);
    *fd = export_sync_file(device, fence);
    vk_fence_reset(fence);
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetSemaphoreFdKHR(VkDevice device_handle, const VkSemaphoreGetFdInfoKHR *info,
                                                        int *fd)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_sync *semaphore = vk_sync_from_semaphore(info->semaphore);
    if (semaphore_kind(info->handleType, semaphore->timeline) != HANDLE_SYNC_FILE)
        return vk_export_shared(device, &vk_sync_payload(semaphore)->shared, fd);
    *fd = export_sync_file(device, semaphore);
    vk_payload_unref(vk_sync_take_wait(semaphore, 0).payload);
    return VK_SUCCESS;
}

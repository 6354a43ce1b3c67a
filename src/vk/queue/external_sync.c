/* Fences and semaphores as file descriptors.
 *
 * An opaque descriptor is the payload's counter in shared memory. A sync file can be imported, but only the kernel can
 * make one. So exporting waits for the signal, which Vulkan requires to be on its way, and gives -1: "signalled".
 * Where the signal still depends on the application, waiting could be for ever. The export is then an eventfd, which
 * can be polled and imported like a sync file. */
#include "vk/external.h"
#include "vk/queue/queue.h"
#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

/* An exported eventfd whose point has not been reached. It holds a reference to the payload. */
struct vk_export {
    struct vk_export *next;
    struct vk_point point;
    int fd; /* Our own duplicate. */
};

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

static void use_shared_counter(struct vk_payload *payload)
{
    struct stat file;
    payload->counter = payload->shared.data;
    payload->order = util_order_object(fstat(payload->shared.fd, &file) ? 0 : file.st_ino);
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
    memcpy(payload->shared.data, &payload->own, sizeof(payload->own));
    use_shared_counter(payload);
    return true;
}

static bool adopt(struct vk_payload *payload, enum handle_kind kind, int fd)
{
    if (kind == HANDLE_OPAQUE && vk_shared_memory_import(&payload->shared, fd, sizeof(payload->own))) {
        use_shared_counter(payload);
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

void vk_exports_settle(struct vk_device *device)
{
    for (struct vk_export **link = &device->exports; *link;) {
        struct vk_export *export = *link;
        util_order_acquire(&device->exports);
        if (!vk_point_is_reached(export->point)) {
            link = &export->next;
            continue;
        }
        *link = export->next;
        eventfd_write(export->fd, 1);
        close(export->fd);
        vk_payload_unref(export->point.payload);
        free(export);
    }
}

static VkResult export_pending(struct vk_device *device, struct vk_point point, int *fd)
{
    struct vk_export *export = malloc(sizeof(*export));
    if (!export)
        return vk_no_memory(device, "an exported signal");
    *export = (struct vk_export){.point = point, .fd = eventfd(0, EFD_CLOEXEC)};
    *fd = export->fd >= 0 ? vk_duplicate_fd(export->fd) : -1;
    if (*fd < 0) {
        if (export->fd >= 0)
            close(export->fd);
        free(export);
        return vk_fail(device, VK_ERROR_TOO_MANY_OBJECTS, "no file descriptor is left for an exported signal");
    }
    atomic_fetch_add(&point.payload->references, 1);

    vk_device_lock(device);
    util_order_release(&device->exports);
    export->next = device->exports;
    device->exports = export;
    vk_exports_settle(device);
    vk_device_unlock(device);
    return VK_SUCCESS;
}

/* The caller then resets the object, as exporting a copy does. */
static VkResult export_sync_file(struct vk_device *device, const struct vk_sync *sync, int *fd)
{
    struct vk_point point = vk_sync_awaited_point(sync, 0);
    *fd = -1;
    if (point.payload->sync_file < 0)
        return vk_point_settle(device, point) ? VK_SUCCESS : export_pending(device, point, fd);
    *fd = vk_duplicate_fd(point.payload->sync_file);
    return *fd >= 0 ? VK_SUCCESS
                    : vk_fail(device, VK_ERROR_TOO_MANY_OBJECTS, "no file descriptor is left for a sync file");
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
    VkResult result = export_sync_file(device, fence, fd);
    if (result == VK_SUCCESS)
        vk_fence_reset(fence);
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetSemaphoreFdKHR(VkDevice device_handle, const VkSemaphoreGetFdInfoKHR *info,
                                                        int *fd)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_sync *semaphore = vk_sync_from_semaphore(info->semaphore);
    if (semaphore_kind(info->handleType, semaphore->timeline) != HANDLE_SYNC_FILE)
        return vk_export_shared(device, &vk_sync_payload(semaphore)->shared, fd);
    VkResult result = export_sync_file(device, semaphore, fd);
    if (result == VK_SUCCESS)
        vk_payload_unref(vk_sync_take_wait(semaphore, 0).payload);
    return result;
}

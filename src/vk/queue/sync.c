/* The fence and semaphore objects, and what the host does with them. */
#include "vk/queue/sync.h"
#include "vk/external.h"
#include <stdlib.h>
#include <unistd.h>

struct vk_payload *vk_payload_create(uint64_t value)
{
    struct vk_payload *payload = malloc(sizeof(*payload));
    if (payload)
        *payload = (struct vk_payload){
            .references = 1, .counter = &payload->own, .own = {value, value}, .order = payload, .sync_file = -1};
    return payload;
}

void vk_payload_unref(struct vk_payload *payload)
{
    if (!payload || !util_unref(&payload->references))
        return;
    vk_shared_memory_free(&payload->shared);
    if (payload->sync_file >= 0)
        close(payload->sync_file);
    free(payload);
}

static void sync_free(struct vk_device *device, const VkAllocationCallbacks *allocator, struct vk_sync *sync)
{
    if (!sync)
        return;
    vk_payload_unref(sync->permanent);
    vk_payload_unref(sync->temporary);
    vk_object_free(device, allocator, sync);
}

static struct vk_sync *sync_new(struct vk_device *device, const VkAllocationCallbacks *allocator, VkObjectType type,
                                uint64_t value, const void *info)
{
    struct vk_sync *sync = vk_object_new(device, allocator, sizeof(*sync), type);
    if (!sync)
        return NULL;
    sync->permanent = vk_payload_create(value);
    if (sync->permanent && vk_external_sync_init(sync, info))
        return sync;
    sync_free(device, allocator, sync);
    return NULL;
}

static void drop_temporary(struct vk_sync *sync)
{
    if (!sync->temporary)
        return;
    vk_payload_unref(sync->temporary);
    sync->temporary = NULL;
}

struct vk_point vk_sync_awaited_point(const struct vk_sync *sync, uint64_t value)
{
    struct vk_payload *payload = vk_sync_payload(sync);
    return (struct vk_point){payload, sync->timeline ? value : atomic_load(&payload->counter->taken)};
}

struct vk_point vk_sync_take_signal(struct vk_sync *sync, uint64_t value)
{
    struct vk_point point = vk_sync_awaited_point(sync, value);
    if (sync->object.type == VK_OBJECT_TYPE_SEMAPHORE && !sync->timeline)
        point.value = atomic_fetch_add(&point.payload->counter->taken, 1) + 1;
    atomic_fetch_add(&point.payload->references, 1);
    return point;
}

struct vk_point vk_sync_take_wait(struct vk_sync *semaphore, uint64_t value)
{
    struct vk_point point = vk_sync_awaited_point(semaphore, value);
    atomic_fetch_add(&point.payload->references, 1);
    drop_temporary(semaphore);
    return point;
}

static void signal_from_host(struct vk_device *device, struct vk_sync *sync, uint64_t value)
{
    struct vk_point point = vk_sync_take_signal(sync, value);
    vk_points_signal(device, &point, 1);
    vk_payload_unref(point.payload);
}

void vk_sync_signal(struct vk_device *device, struct vk_sync *sync)
{
    if (sync)
        signal_from_host(device, sync, 0);
}

void vk_fence_reset(struct vk_sync *fence)
{
    drop_temporary(fence);
    atomic_fetch_add(&fence->permanent->counter->taken, 1);
}

/* Either `fences`, or `semaphores` and `values`. */
struct host_wait {
    const VkFence *fences;
    const VkSemaphore *semaphores;
    const uint64_t *values;
    uint32_t count;
    bool any;
};

static bool host_wait_is_met(const void *context, bool *must_poll)
{
    const struct host_wait *wait = context;
    for (uint32_t i = 0; i < wait->count; i++) {
        struct vk_point point =
            wait->fences ? vk_sync_awaited_point(vk_sync_from_fence(wait->fences[i]), 0)
                         : vk_sync_awaited_point(vk_sync_from_semaphore(wait->semaphores[i]), wait->values[i]);
        if (vk_point_is_met(point, must_poll) == wait->any)
            return wait->any;
    }
    return !wait->any;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateFence(VkDevice device_handle, const VkFenceCreateInfo *info,
                                                  const VkAllocationCallbacks *allocator, VkFence *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_sync *fence = sync_new(device, allocator, VK_OBJECT_TYPE_FENCE, 0, info);
    if (!fence)
        return vk_no_memory(device, "a fence");
    if (!(info->flags & VK_FENCE_CREATE_SIGNALED_BIT))
        vk_fence_reset(fence);
    *out = (VkFence)fence;
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyFence(VkDevice device, VkFence fence, const VkAllocationCallbacks *allocator)
{
    sync_free(vk_device_from_handle(device), allocator, vk_sync_from_fence(fence));
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_ResetFences(VkDevice device, uint32_t count, const VkFence *fences)
{
    for (uint32_t i = 0; i < count; i++)
        vk_fence_reset(vk_sync_from_fence(fences[i]));
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_WaitForFences(VkDevice device, uint32_t count, const VkFence *fences,
                                                    VkBool32 all, uint64_t timeout_ns)
{
    const struct host_wait wait = {.fences = fences, .count = count, .any = !all};
    return vk_host_wait(vk_device_from_handle(device), host_wait_is_met, &wait, timeout_ns);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetFenceStatus(VkDevice device, VkFence fence)
{
    VkResult result = scoria_WaitForFences(device, 1, &fence, true, 0);
    return result == VK_TIMEOUT ? VK_NOT_READY : result;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateSemaphore(VkDevice device_handle, const VkSemaphoreCreateInfo *info,
                                                      const VkAllocationCallbacks *allocator, VkSemaphore *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    const VkSemaphoreTypeCreateInfo *type = VK_FIND(info, VkSemaphoreTypeCreateInfo);
    bool timeline = type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
    struct vk_sync *semaphore =
        sync_new(device, allocator, VK_OBJECT_TYPE_SEMAPHORE, timeline ? type->initialValue : 0, info);
    if (!semaphore)
        return vk_no_memory(device, "a semaphore");
    semaphore->timeline = timeline;
    *out = (VkSemaphore)semaphore;
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroySemaphore(VkDevice device, VkSemaphore semaphore,
                                                   const VkAllocationCallbacks *allocator)
{
    sync_free(vk_device_from_handle(device), allocator, vk_sync_from_semaphore(semaphore));
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetSemaphoreCounterValue(VkDevice device, VkSemaphore semaphore, uint64_t *value)
{
    const struct vk_payload *payload = vk_sync_payload(vk_sync_from_semaphore(semaphore));
    *value = atomic_load(&payload->counter->reached);
    util_order_acquire(payload->order);
    return vk_device_status(vk_device_from_handle(device));
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_SignalSemaphore(VkDevice device, const VkSemaphoreSignalInfo *info)
{
    signal_from_host(vk_device_from_handle(device), vk_sync_from_semaphore(info->semaphore), info->value);
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_WaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo *info,
                                                     uint64_t timeout_ns)
{
    const struct host_wait wait = {.semaphores = info->pSemaphores,
                                   .values = info->pValues,
                                   .count = info->semaphoreCount,
                                   .any = info->flags & VK_SEMAPHORE_WAIT_ANY_BIT};
    return vk_host_wait(vk_device_from_handle(device), host_wait_is_met, &wait, timeout_ns);
}

/* Fences and semaphores. All three kinds are one counter that only rises, and differ in how they name a point on it:
 *
 * - A timeline semaphore's points are the application's.
 * - A binary semaphore's signal takes the next point when it is submitted, and a wait takes the last one taken. Vulkan
 *   asks that the signal is submitted first, so each wait is tied to its own signal, and needs to undo nothing.
 * - Resetting a fence takes the next point. The fence is signalled while the counter has reached the last one taken.
 *
 * Ownership: a payload is counted and on the driver's heap. Submissions hold the payloads that they name, so an object
 *            may be destroyed, or its payload replaced, the moment that a waiter returns. */
#pragma once
#include "vk/device/device.h"
#include "vk/resource/shared_memory.h"

/* Plain bytes, so that processes can share one through a mapping. */
struct vk_counter {
    _Atomic uint64_t reached, taken;
};

struct vk_payload {
    atomic_uint references;
    struct vk_counter *counter; /* `own`, or in `shared`. */
    struct vk_counter own;
    const void *order; /* What stands for the counter in util/order.h. */
    /* No other device or process wakes our waiters, so they poll these. */
    struct vk_shared_memory shared;
    int sync_file; /* -1, or it stands in for the counter: every point is reached once this is readable. */
};

/* Both members of its counter are `value`: a signalled fence or binary semaphore. NULL when there is no memory. */
MUST_USE struct vk_payload *vk_payload_create(uint64_t value);
void vk_payload_unref(struct vk_payload *payload); /* Accepts NULL. */

struct vk_point {
    struct vk_payload *payload;
    uint64_t value;
};

/* A VkFence or a VkSemaphore. */
struct vk_sync {
    struct vk_object object;
    bool timeline;
    struct vk_payload *permanent;
    struct vk_payload *temporary; /* Imported until the next wait on a semaphore, or reset of a fence; or NULL. */
};

static inline struct vk_sync *vk_sync_from_fence(VkFence handle)
{
    return (struct vk_sync *)handle;
}

static inline struct vk_sync *vk_sync_from_semaphore(VkSemaphore handle)
{
    return (struct vk_sync *)handle;
}

static inline struct vk_payload *vk_sync_payload(const struct vk_sync *sync)
{
    return sync->temporary ? sync->temporary : sync->permanent;
}

/* The point that a wait would now wait for, without a reference. */
struct vk_point vk_sync_awaited_point(const struct vk_sync *sync, uint64_t value);
/* The points of an operation that is being submitted; each holds a reference. `value` is a timeline's. */
struct vk_point vk_sync_take_signal(struct vk_sync *sync, uint64_t value);
struct vk_point vk_sync_take_wait(struct vk_sync *semaphore, uint64_t value);

/* Signals a fence or binary semaphore now, from the host. Accepts NULL. */
void vk_sync_signal(struct vk_device *device, struct vk_sync *sync);
void vk_fence_reset(struct vk_sync *fence);

bool vk_point_is_reached(struct vk_point point);
bool vk_points_are_reached(const struct vk_point *points, uint32_t count);
/* The first, for a vk_condition_fn. */
bool vk_point_is_met(struct vk_point point, bool *must_poll);
/* Both raise the counters; the second also wakes the device's waiters. The references stay the caller's. */
void vk_points_raise(const struct vk_point *points, uint32_t count);
void vk_points_signal(struct vk_device *device, const struct vk_point *points, uint32_t count);

/* Under the device's lock, after raising points: signals the exported descriptors that were waiting for them. */
void vk_exports_settle(struct vk_device *device);

/* What a wait is waiting for. It is asked with and without the device's lock, so it only reads atomics. It sets
 * `must_poll` if something outside the device could change the answer. */
typedef bool vk_condition_fn(const void *context, bool *must_poll);

/* Returns VK_SUCCESS, VK_TIMEOUT or, without a message, VK_ERROR_DEVICE_LOST. Any thread that does not hold the
 * device's lock. */
VkResult vk_wait(struct vk_device *device, vk_condition_fn *is_met, const void *context, uint64_t timeout_ns);
/* The same inside a call of the application, which is told of a loss. */
VkResult vk_host_wait(struct vk_device *device, vk_condition_fn *is_met, const void *context, uint64_t timeout_ns);
VkResult vk_points_wait(struct vk_device *device, const struct vk_point *points, uint32_t count, uint64_t timeout_ns);
/* Makes every waiter ask its condition again. */
void vk_wake_waiters(struct vk_device *device);

/* The device's lock. Every submission and signal takes it, so an application's ThreadSanitizer is not shown it. */
void vk_device_lock(struct vk_device *device);
void vk_device_unlock(struct vk_device *device);
/* Condition variables for that lock, on util_time_ns()'s clock. UINT64_MAX is no deadline. */
void vk_cond_init(pthread_cond_t *cond);
void vk_device_sleep(struct vk_device *device, pthread_cond_t *cond, uint64_t deadline_ns);

/* Asks for about as long as sleeping and waking would take, and returns whether the condition was met. */
bool vk_spin(vk_condition_fn *is_met, const void *context);

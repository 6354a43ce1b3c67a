/* Waiting. Whoever changes what a waiter may be waiting for does so first, and then broadcasts under the device's lock.
 * A waiter asks its condition under that lock before each sleep, so no change is missed. */
#include "program/program.h"
#include "vk/queue/sync.h"
#include <poll.h>
#include <sched.h>
#include <time.h>

enum {
    NS_PER_SECOND = 1000000000,
    SPIN_NS = 50000,
    POLL_INTERVAL_NS = 200000,
};

void vk_cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
    pthread_condattr_destroy(&attributes);
}

void vk_device_lock(struct vk_device *device)
{
    util_order_hide_begin();
    pthread_mutex_lock(&device->lock);
    util_order_hide_end();
}

void vk_device_unlock(struct vk_device *device)
{
    pthread_mutex_unlock(&device->lock);
}

void vk_device_sleep(struct vk_device *device, pthread_cond_t *cond, uint64_t deadline_ns)
{
    const struct timespec deadline = {(time_t)(deadline_ns / NS_PER_SECOND), (long)(deadline_ns % NS_PER_SECOND)};
    util_order_hide_begin();
    if (deadline_ns == UINT64_MAX)
        pthread_cond_wait(cond, &device->lock);
    else
        pthread_cond_timedwait(cond, &device->lock, &deadline);
    util_order_hide_end();
}

bool vk_spin(vk_condition_fn *is_met, const void *context)
{
    bool must_poll = false;
    uint64_t end_ns = util_time_ns() + SPIN_NS;
    do {
        /* Yielding, since the thread that we wait for may need this very processor. */
        sched_yield();
        if (is_met(context, &must_poll))
            return true;
    } while (util_time_ns() < end_ns);
    return false;
}

void vk_wake_waiters(struct vk_device *device)
{
    vk_device_lock(device);
    pthread_cond_broadcast(&device->changed);
    vk_device_unlock(device);
}

static bool sleep_until_met(struct vk_device *device, vk_condition_fn *is_met, const void *context,
                            uint64_t deadline_ns)
{
    bool must_poll = false;
    vk_device_lock(device);
    bool met = is_met(context, &must_poll);
    for (uint64_t now_ns = util_time_ns(); !met && now_ns < deadline_ns && !program_failure(device->programs);
         now_ns = util_time_ns()) {
        vk_device_sleep(device, &device->changed,
                        must_poll ? MIN(deadline_ns, now_ns + POLL_INTERVAL_NS) : deadline_ns);
        met = is_met(context, &must_poll);
    }
    vk_device_unlock(device);
    return met;
}

VkResult vk_wait(struct vk_device *device, vk_condition_fn *is_met, const void *context, uint64_t timeout_ns)
{
    bool must_poll = false;
    bool met = is_met(context, &must_poll);
    if (!met && timeout_ns) {
        uint64_t deadline_ns;
        if (__builtin_add_overflow(util_time_ns(), timeout_ns, &deadline_ns))
            deadline_ns = UINT64_MAX;
        met = vk_spin(is_met, context) || sleep_until_met(device, is_met, context, deadline_ns);
    }
    if (program_failure(device->programs))
        return VK_ERROR_DEVICE_LOST;
    return met ? VK_SUCCESS : VK_TIMEOUT;
}

bool vk_point_is_reached(struct vk_point point)
{
    if (point.payload->sync_file >= 0)
        return poll(&(struct pollfd){.fd = point.payload->sync_file, .events = POLLIN}, 1, 0) > 0;
    return util_order_acquire_if(point.payload->order, atomic_load(&point.payload->counter->reached) >= point.value);
}

bool vk_point_is_met(struct vk_point point, bool *must_poll)
{
    *must_poll |= point.payload->shared.data || point.payload->sync_file >= 0;
    return vk_point_is_reached(point);
}

struct point_list {
    const struct vk_point *points;
    uint32_t count;
};

static bool all_reached(const void *context, bool *must_poll)
{
    const struct point_list *list = context;
    for (uint32_t i = 0; i < list->count; i++) {
        if (!vk_point_is_met(list->points[i], must_poll))
            return false;
    }
    return true;
}

bool vk_points_are_reached(const struct vk_point *points, uint32_t count)
{
    return all_reached(&(struct point_list){points, count}, &(bool){false});
}

VkResult vk_points_wait(struct vk_device *device, const struct vk_point *points, uint32_t count, uint64_t timeout_ns)
{
    return vk_wait(device, all_reached, &(struct point_list){points, count}, timeout_ns);
}

void vk_points_raise(const struct vk_point *points, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        util_order_release(points[i].payload->order);
        _Atomic uint64_t *reached = &points[i].payload->counter->reached;
        uint64_t old = atomic_load(reached);
        while (old < points[i].value && !atomic_compare_exchange_weak(reached, &old, points[i].value)) {
        }
    }
}

void vk_points_signal(struct vk_device *device, const struct vk_point *points, uint32_t count)
{
    vk_points_raise(points, count);
    vk_wake_waiters(device);
}

VkResult vk_host_wait(struct vk_device *device, vk_condition_fn *is_met, const void *context, uint64_t timeout_ns)
{
    VkResult result = vk_wait(device, is_met, context, timeout_ns);
    VkResult status = vk_device_status(device);
    return status != VK_SUCCESS ? status : result;
}

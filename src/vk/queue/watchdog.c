/* The thread sleeps until the oldest running batch is due, or for good while none runs. A batch that starts later is
 * due later, so a queue needs to wake it only from the second kind of sleep. Its clock stands still while code
 * is compiled, so it may wake early, and sleeps again. */
#include "vk/queue/watchdog.h"
#include "exec/exec.h"
#include "vk/queue/queue.h"
#include <stdio.h>
#include <stdlib.h>

enum { SHORTEST_SLEEP_NS = 1000000 };

struct vk_watchdog {
    pthread_t thread;
    /* Under the device's lock. */
    pthread_cond_t wake;
    bool idle, stopping;
};

static struct vk_queue *longest_busy(struct vk_device *device, uint64_t *since_ns)
{
    struct vk_queue *longest = NULL;
    for (uint32_t i = 0; i < device->queue_count; i++) {
        uint64_t since = atomic_load(&device->queues[i].busy_since_ns);
        if (since && (!longest || since < *since_ns)) {
            longest = &device->queues[i];
            *since_ns = since;
        }
    }
    return longest;
}

static void end_work(struct vk_queue *queue)
{
    char command[160], reason[256];
    util_order_acquire(&queue->busy_since_ns);
    exec_describe(queue->executor, command, sizeof(command));
    snprintf(reason, sizeof(reason), "a submission ran past SCORIA_TIMEOUT_MS=%u: %s", util_options()->timeout_ms,
             command);
    program_cancel(queue->device->programs, reason);
}

static void *watch(void *argument)
{
    struct vk_device *device = argument;
    struct vk_watchdog *watchdog = device->watchdog;
    uint64_t timeout_ns = util_options()->timeout_ms * UINT64_C(1000000);

    vk_device_lock(device);
    while (!watchdog->stopping && !program_failure(device->programs)) {
        uint64_t since_ns = 0;
        struct vk_queue *queue = longest_busy(device, &since_ns);
        const uint64_t ran_ns = program_clock_ns(device->programs) - since_ns;
        watchdog->idle = !queue;
        if (!queue)
            vk_device_sleep(device, &watchdog->wake, UINT64_MAX);
        else if (ran_ns < timeout_ns)
            vk_device_sleep(device, &watchdog->wake, util_time_ns() + MAX(timeout_ns - ran_ns, SHORTEST_SLEEP_NS));
        else
            end_work(queue);
    }
    vk_device_unlock(device);
    return NULL;
}

bool vk_watchdog_create(struct vk_device *device)
{
    if (!util_options()->timeout_ms)
        return true;
    struct vk_watchdog *watchdog = calloc(1, sizeof(*watchdog));
    if (!watchdog)
        return false;
    vk_cond_init(&watchdog->wake);
    device->watchdog = watchdog;
    if (util_thread_start(&watchdog->thread, "scoria-watchdog", watch, device))
        return true;
    device->watchdog = NULL;
    pthread_cond_destroy(&watchdog->wake);
    free(watchdog);
    return false;
}

void vk_watchdog_destroy(struct vk_device *device)
{
    struct vk_watchdog *watchdog = device->watchdog;
    if (!watchdog)
        return;
    vk_device_lock(device);
    watchdog->stopping = true;
    pthread_cond_signal(&watchdog->wake);
    vk_device_unlock(device);
    pthread_join(watchdog->thread, NULL);
    pthread_cond_destroy(&watchdog->wake);
    free(watchdog);
}

void vk_watchdog_notify(struct vk_device *device)
{
    vk_device_lock(device);
    if (device->watchdog->idle)
        pthread_cond_signal(&device->watchdog->wake);
    vk_device_unlock(device);
}

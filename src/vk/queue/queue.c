/* Batches, and the threads that run them.
 *
 * Submitting has two steps, so that a failure changes nothing: first every batch of the call is allocated and the
 * thread is started if one of them needs it, and only then are semaphores' points taken, which cannot be undone. */
#include "vk/queue/queue.h"
#include "exec/exec.h"
#include "util/trace.h"
#include "vk/command/command_buffer.h"
#include "vk/queue/watchdog.h"
#include "vk/resource/sparse.h"
#include <stdlib.h>

/* On the driver's heap, since the queue's thread frees it. */
struct vk_batch {
    struct vk_batch *next;
    struct vk_point *waits, *signals;
    const struct exec_stream **streams;
    uint32_t wait_count, signal_count, stream_count;
    struct vk_sparse_binds *binds; /* Its own, or NULL. */
};

/* With room for one more signal, a fence's. */
static struct vk_batch *batch_new(size_t waits, size_t streams, size_t signals)
{
    size_t size_bytes = sizeof(struct vk_batch);
    size_t waits_at = vk_reserve(&size_bytes, waits, sizeof(struct vk_point));
    size_t signals_at = vk_reserve(&size_bytes, signals + 1, sizeof(struct vk_point));
    size_t streams_at = vk_reserve(&size_bytes, streams, sizeof(struct exec_stream *));
    struct vk_batch *batch = malloc(size_bytes);
    if (batch)
        *batch = (struct vk_batch){.waits = vk_at(batch, waits_at),
                                   .signals = vk_at(batch, signals_at),
                                   .streams = (const struct exec_stream **)vk_at(batch, streams_at)};
    return batch;
}

static void batch_add_wait(struct vk_batch *batch, VkSemaphore semaphore, uint64_t value)
{
    batch->waits[batch->wait_count++] = vk_sync_take_wait(vk_sync_from_semaphore(semaphore), value);
}

static void batch_add_signal(struct vk_batch *batch, struct vk_sync *sync, uint64_t value)
{
    if (sync)
        batch->signals[batch->signal_count++] = vk_sync_take_signal(sync, value);
}

static void run_streams(struct vk_queue *queue, const struct vk_batch *batch)
{
    struct vk_device *device = queue->device;
    if (device->watchdog) {
        util_order_release(&queue->busy_since_ns);
        atomic_store(&queue->busy_since_ns, program_clock_ns(device->programs));
        vk_watchdog_notify(device);
    }
    uint64_t traced = util_trace_begin();
    for (uint32_t i = 0; i < batch->stream_count && !program_failure(device->programs); i++)
        exec_run(queue->executor, batch->streams[i]);
    util_trace_end(traced, "queue", "submission");
    atomic_store(&queue->busy_since_ns, 0);
}

static void set_waiting(struct vk_queue *queue, const struct vk_batch *batch)
{
    vk_device_lock(queue->device);
    queue->waiting = batch;
    vk_device_unlock(queue->device);
}

static bool wait_for_semaphores(struct vk_queue *queue, const struct vk_batch *batch)
{
    VkResult result = vk_points_wait(queue->device, batch->waits, batch->wait_count, 0);
    if (result == VK_TIMEOUT) {
        set_waiting(queue, batch);
        result = vk_points_wait(queue->device, batch->waits, batch->wait_count, UINT64_MAX);
        set_waiting(queue, NULL);
    }
    return result == VK_SUCCESS;
}

/* Once the device is lost this only signals, so that everything that is queued drains. */
static void run_batch(struct vk_queue *queue, struct vk_batch *batch)
{
    struct vk_device *device = queue->device;
    const bool may_run = wait_for_semaphores(queue, batch);
    if (may_run && batch->binds)
        vk_sparse_apply(device, batch->binds);
    if (may_run && batch->stream_count)
        run_streams(queue, batch);

    /* Under the lock, so that a submitter who has seen the signals also finds the queue idle. */
    vk_device_lock(device);
    vk_points_raise(batch->signals, batch->signal_count);
    vk_exports_settle(device);
    util_order_release(&queue->finished);
    atomic_fetch_add(&queue->finished, 1);
    vk_device_unlock(device);
    pthread_cond_broadcast(&device->changed);

    for (uint32_t i = 0; i < batch->wait_count; i++)
        vk_payload_unref(batch->waits[i].payload);
    for (uint32_t i = 0; i < batch->signal_count; i++)
        vk_payload_unref(batch->signals[i].payload);
    free(batch->binds);
    free(batch);
}

static bool is_busy(const void *context, bool *must_poll)
{
    const struct vk_queue *queue = context;
    return atomic_load(&queue->finished) != atomic_load(&queue->submitted);
}

static bool is_idle(const struct vk_queue *queue)
{
    return util_order_acquire_if(&queue->finished, !is_busy(queue, NULL));
}

/* NULL once the queue is stopping and has drained. */
static struct vk_batch *take_batch(struct vk_queue *queue)
{
    if (!is_busy(queue, NULL))
        vk_spin(is_busy, queue);
    vk_device_lock(queue->device);
    while (!queue->first && !queue->stopping)
        vk_device_sleep(queue->device, &queue->has_work, UINT64_MAX);
    struct vk_batch *batch = queue->first;
    if (util_order_acquire_if(&queue->submitted, batch))
        queue->first = batch->next;
    vk_device_unlock(queue->device);
    return batch;
}

static void *queue_main(void *argument)
{
    struct vk_queue *queue = argument;
    for (struct vk_batch *batch = take_batch(queue); batch; batch = take_batch(queue))
        run_batch(queue, batch);
    return NULL;
}

static bool start_thread(struct vk_queue *queue)
{
    if (!queue->has_thread)
        queue->has_thread = util_thread_start(&queue->thread, "scoria-queue", queue_main, queue);
    return queue->has_thread;
}

static void enqueue(struct vk_queue *queue, struct vk_batch *batch)
{
    batch->next = NULL;
    vk_device_lock(queue->device);
    util_order_release(&queue->submitted);
    atomic_fetch_add(&queue->submitted, 1);
    *(queue->first ? &queue->last->next : &queue->first) = batch;
    queue->last = batch;
    vk_device_unlock(queue->device);
    pthread_cond_signal(&queue->has_work);
}

static void run_here(struct vk_queue *queue, struct vk_batch *batch)
{
    uint64_t fp_state = util_fp_enter();
    atomic_fetch_add(&queue->submitted, 1);
    run_batch(queue, batch);
    util_fp_leave(fp_state);
}

static bool is_brief(const VkSubmitInfo2 *submit)
{
    enum { MAX_BRIEF_STREAMS = 8 };
    for (uint32_t i = 0; i < submit->waitSemaphoreInfoCount; i++) {
        const VkSemaphoreSubmitInfo *wait = &submit->pWaitSemaphoreInfos[i];
        if (!vk_point_is_reached(vk_sync_awaited_point(vk_sync_from_semaphore(wait->semaphore), wait->value)))
            return false;
    }
    for (uint32_t i = 0; i < submit->commandBufferInfoCount; i++) {
        if (!exec_stream_is_brief(&vk_cmd_from_handle(submit->pCommandBufferInfos[i].commandBuffer)->stream))
            return false;
    }
    return submit->commandBufferInfoCount <= MAX_BRIEF_STREAMS;
}

/* Only submissions, which are kept apart, make an idle queue busy. A wait that is met stays met, or is
 * tied to a signal of an earlier batch of this call. */
static bool can_run_here(struct vk_queue *queue, uint32_t count, const VkSubmitInfo2 *submits)
{
    vk_device_lock(queue->device);
    bool can = is_idle(queue);
    vk_device_unlock(queue->device);
    for (uint32_t i = 0; i < count && can; i++)
        can = is_brief(&submits[i]);
    return can;
}

static void batches_free(struct vk_batch *batch)
{
    while (batch) {
        struct vk_batch *next = batch->next;
        free(batch);
        batch = next;
    }
}

/* A list with an empty batch for each submission, or NULL. */
static struct vk_batch *batches_new(struct vk_queue *queue, uint32_t count, const VkSubmitInfo2 *submits)
{
    struct vk_batch *first = NULL;
    for (uint32_t i = count; i--;) {
        const VkSubmitInfo2 *submit = &submits[i];
        if (submit->commandBufferInfoCount && !queue->executor)
            queue->executor = exec_queue_create(queue->device->programs, queue->device->pool);
        struct vk_batch *batch = NULL;
        if (queue->executor || !submit->commandBufferInfoCount)
            batch = batch_new(submit->waitSemaphoreInfoCount, submit->commandBufferInfoCount,
                              submit->signalSemaphoreInfoCount);
        if (!batch) {
            batches_free(first);
            return NULL;
        }
        batch->next = first;
        first = batch;
    }
    return first;
}

static void batch_fill(struct vk_batch *batch, const VkSubmitInfo2 *submit)
{
    for (uint32_t i = 0; i < submit->waitSemaphoreInfoCount; i++)
        batch_add_wait(batch, submit->pWaitSemaphoreInfos[i].semaphore, submit->pWaitSemaphoreInfos[i].value);
    for (uint32_t i = 0; i < submit->commandBufferInfoCount; i++) {
        const struct exec_stream *stream = &vk_cmd_from_handle(submit->pCommandBufferInfos[i].commandBuffer)->stream;
        if (!stream->failed)
            batch->streams[batch->stream_count++] = stream;
    }
    for (uint32_t i = 0; i < submit->signalSemaphoreInfoCount; i++) {
        const VkSemaphoreSubmitInfo *signal = &submit->pSignalSemaphoreInfos[i];
        batch_add_signal(batch, vk_sync_from_semaphore(signal->semaphore), signal->value);
    }
}

/* Returns false, and has changed nothing, if there is no memory or no thread. */
static bool submit_batches(struct vk_queue *queue, uint32_t count, const VkSubmitInfo2 *submits,
                           struct vk_sparse_binds *const *binds, VkFence fence)
{
    bool here = can_run_here(queue, count, submits);
    struct vk_batch *batch = here || start_thread(queue) ? batches_new(queue, count, submits) : NULL;
    if (!batch)
        return false;

    for (const VkSubmitInfo2 *submit = submits; batch; submit++) {
        struct vk_batch *next = batch->next;
        batch_fill(batch, submit);
        batch->binds = binds ? binds[submit - submits] : NULL;
        if (!next)
            batch_add_signal(batch, vk_sync_from_fence(fence), 0);
        (here ? run_here : enqueue)(queue, batch);
        batch = next;
    }
    return true;
}

VkResult vk_queue_submit(struct vk_queue *queue, uint32_t count, const VkSubmitInfo2 *submits,
                         struct vk_sparse_binds *const *binds, VkFence fence)
{
    static const VkSubmitInfo2 only_the_fence = {.sType = VK_STYPE_VkSubmitInfo2};
    VkResult status = vk_device_status(queue->device);
    if (status != VK_SUCCESS)
        return status;

    const bool is_shared = queue->flags & VK_DEVICE_QUEUE_CREATE_INTERNALLY_SYNCHRONIZED_BIT_KHR;
    if (is_shared)
        pthread_mutex_lock(&queue->submit_lock);
    bool submitted =
        submit_batches(queue, MAX(count, 1), count ? submits : &only_the_fence, count ? binds : NULL, fence);
    if (is_shared)
        pthread_mutex_unlock(&queue->submit_lock);
    return submitted ? VK_SUCCESS : vk_no_memory(queue->device, "a submission");
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *submits,
                                                   VkFence fence)
{
    return vk_queue_submit(vk_queue_from_handle(queue), count, submits, NULL, fence);
}

/* The batches of a queue up to some moment. Other threads may go on submitting to an internally synchronized one. */
struct queue_mark {
    const struct vk_queue *queue;
    uint64_t batch_count;
};

static bool has_finished(const void *context, bool *must_poll)
{
    const struct queue_mark *mark = context;
    return util_order_acquire_if(&mark->queue->finished, atomic_load(&mark->queue->finished) >= mark->batch_count);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_QueueWaitIdle(VkQueue handle)
{
    struct vk_queue *queue = vk_queue_from_handle(handle);
    return vk_host_wait(queue->device, has_finished, &(struct queue_mark){queue, queue->submitted}, UINT64_MAX);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_DeviceWaitIdle(VkDevice handle)
{
    struct vk_device *device = vk_device_from_handle(handle);
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < device->queue_count && result == VK_SUCCESS; i++)
        result = scoria_QueueWaitIdle(vk_queue_to_handle(&device->queues[i]));
    return result;
}

/* Under the device's lock, without which no batch can finish. */
static bool is_advancing(const struct vk_queue *queue)
{
    if (queue->waiting)
        return vk_points_are_reached(queue->waiting->waits, queue->waiting->wait_count);
    return is_busy(queue, NULL) && !(queue->executor && exec_waits_for_host(queue->executor));
}

static bool any_is_advancing(const struct vk_device *device)
{
    for (uint32_t i = 0; i < device->queue_count; i++) {
        if (is_advancing(&device->queues[i]))
            return true;
    }
    return false;
}

static bool settle(struct vk_device *device, vk_condition_fn *is_met, const void *context)
{
    /* A queue that comes to a halt wakes nobody. */
    enum { LOOK_AGAIN_NS = 1000000 };
    bool must_poll = false;
    if (is_met(context, &must_poll) || vk_spin(is_met, context))
        return true;
    vk_device_lock(device);
    bool met;
    while (!(met = is_met(context, &must_poll)) && any_is_advancing(device))
        vk_device_sleep(device, &device->changed, util_time_ns() + LOOK_AGAIN_NS);
    vk_device_unlock(device);
    return met;
}

bool vk_queue_settle(struct vk_queue *queue)
{
    return settle(queue->device, has_finished, &(struct queue_mark){queue, queue->submitted});
}

static bool has_been_reached(const void *point, bool *must_poll)
{
    return vk_point_is_reached(*(const struct vk_point *)point);
}

bool vk_point_settle(struct vk_device *device, struct vk_point point)
{
    return settle(device, has_been_reached, &point);
}

void vk_queues_drain(struct vk_device *device)
{
    vk_device_lock(device);
    pthread_cond_broadcast(&device->changed);
    for (uint32_t i = 0; i < device->queue_count; i++) {
        while (!is_idle(&device->queues[i]))
            vk_device_sleep(device, &device->changed, UINT64_MAX);
    }
    vk_device_unlock(device);
}

void vk_queue_init(struct vk_queue *queue, struct vk_device *device, const VkDeviceQueueCreateInfo *info,
                   uint32_t index)
{
    vk_object_init(&queue->object, VK_OBJECT_TYPE_QUEUE);
    queue->device = device;
    queue->family = info->queueFamilyIndex;
    queue->flags = info->flags;
    queue->index = index;
    pthread_mutex_init(&queue->submit_lock, NULL);
    pthread_cond_init(&queue->has_work, NULL);
}

void vk_queue_finish(struct vk_queue *queue)
{
    if (queue->has_thread) {
        vk_device_lock(queue->device);
        queue->stopping = true;
        vk_device_unlock(queue->device);
        pthread_cond_signal(&queue->has_work);
        pthread_join(queue->thread, NULL);
    }
    exec_queue_destroy(queue->executor);
    pthread_cond_destroy(&queue->has_work);
    pthread_mutex_destroy(&queue->submit_lock);
    vk_object_finish(queue->device, &queue->object);
}

/* Batches, and the threads that run them.
 *
 * Submitting has two steps, so that a failure changes nothing: first every batch of the call is allocated and the
 * thread is started if one of them needs it, and only then are semaphores' points taken, which cannot be undone. */
#include "vk/queue/queue.h"
#include "exec/exec.h"
#include "util/trace.h"
#include "vk/command/command_buffer.h"
#include "vk/queue/watchdog.h"
#include <stdlib.h>

/* On the driver's heap, since the queue's thread frees it. */
struct vk_batch {
    struct vk_batch *next;
    struct vk_point *waits, *signals;
    const struct exec_stream **streams;
    uint32_t wait_count, signal_count, stream_count;
};

/* With room for one more signal, a fence's. */
static struct vk_batch *batch_new(uint32_t waits, uint32_t streams, uint32_t signals)
{
    size_t size_bytes = sizeof(struct vk_batch);
    size_t waits_at = vk_reserve(&size_bytes, waits, sizeof(struct vk_point));
    size_t signals_at = vk_reserve(&size_bytes, signals + 1, sizeof(struct vk_point));
    size_t streams_at = vk_reserve(&size_bytes, streams, sizeof(struct exec_stream *));
    struct vk_batch *batch = malloc(size_bytes);
    if (batch)
        *batch = (struct vk_batch){.waits = vk_part(batch, waits_at),
                                   .signals = vk_part(batch, signals_at),
                                   .streams = (const struct exec_stream **)vk_part(batch, streams_at)};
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
        atomic_store(&queue->busy_since_ns, util_time_ns());
        vk_watchdog_notify(device);
    }
    uint64_t traced = util_trace_begin();
    for (uint32_t i = 0; i < batch->stream_count && !program_failure(device->programs); i++)
        exec_run(queue->executor, batch->streams[i]);
    util_trace_end(traced, "queue", "submission");
    atomic_store(&queue->busy_since_ns, 0);
}

/* Once the device is lost this only signals, so that everything that is queued drains. */
static void run_batch(struct vk_queue *queue, struct vk_batch *batch)
{
    struct vk_device *device = queue->device;
    if (vk_points_wait(device, batch->waits, batch->wait_count, UINT64_MAX) == VK_SUCCESS && batch->stream_count)
        run_streams(queue, batch);

    /* Under the lock, so that a submitter who has seen the signals also finds the queue idle. */
    pthread_mutex_lock(&device->lock);
    vk_points_raise(batch->signals, batch->signal_count);
    util_order_release();
    atomic_fetch_sub(&queue->unfinished, 1);
    pthread_mutex_unlock(&device->lock);
    pthread_cond_broadcast(&device->changed);

    for (uint32_t i = 0; i < batch->wait_count; i++)
        vk_payload_unref(batch->waits[i].payload);
    for (uint32_t i = 0; i < batch->signal_count; i++)
        vk_payload_unref(batch->signals[i].payload);
    free(batch);
}

static bool is_busy(const void *context, bool *must_poll)
{
    const struct vk_queue *queue = context;
    return atomic_load(&queue->unfinished);
}

static bool is_idle(const void *context, bool *must_poll)
{
    return !is_busy(context, must_poll);
}

/* NULL once the queue is stopping and has drained. */
static struct vk_batch *take_batch(struct vk_queue *queue)
{
    if (!atomic_load(&queue->unfinished))
        vk_spin(is_busy, queue);
    pthread_mutex_lock(&queue->device->lock);
    while (!queue->first && !queue->stopping)
        pthread_cond_wait(&queue->has_work, &queue->device->lock);
    struct vk_batch *batch = queue->first;
    if (batch)
        queue->first = batch->next;
    pthread_mutex_unlock(&queue->device->lock);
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
    pthread_mutex_lock(&queue->device->lock);
    atomic_fetch_add(&queue->unfinished, 1);
    *(queue->first ? &queue->last->next : &queue->first) = batch;
    queue->last = batch;
    pthread_mutex_unlock(&queue->device->lock);
    pthread_cond_signal(&queue->has_work);
}

static void run_here(struct vk_queue *queue, struct vk_batch *batch)
{
    uint64_t fp_state = util_fp_enter();
    atomic_fetch_add(&queue->unfinished, 1);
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

/* Only the application's own calls, which it keeps apart, make an idle queue busy. A wait that is met stays met, or is
 * tied to a signal of an earlier batch of this call. */
static bool can_run_here(struct vk_queue *queue, uint32_t count, const VkSubmitInfo2 *submits)
{
    pthread_mutex_lock(&queue->device->lock);
    bool can = !atomic_load(&queue->unfinished);
    pthread_mutex_unlock(&queue->device->lock);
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

VKAPI_ATTR VkResult VKAPI_CALL scoria_QueueSubmit2(VkQueue handle, uint32_t count, const VkSubmitInfo2 *submits,
                                                   VkFence fence)
{
    static const VkSubmitInfo2 only_the_fence = {.sType = VK_STYPE_VkSubmitInfo2};
    struct vk_queue *queue = vk_queue_from_handle(handle);
    VkResult status = vk_device_status(queue->device);
    if (status != VK_SUCCESS)
        return status;
    if (!count) {
        count = 1;
        submits = &only_the_fence;
    }

    bool here = can_run_here(queue, count, submits);
    struct vk_batch *batch = here || start_thread(queue) ? batches_new(queue, count, submits) : NULL;
    if (!batch)
        return vk_no_memory(queue->device, "a submission");

    for (const VkSubmitInfo2 *submit = submits; batch; submit++) {
        struct vk_batch *next = batch->next;
        batch_fill(batch, submit);
        if (!next)
            batch_add_signal(batch, vk_sync_from_fence(fence), 0);
        (here ? run_here : enqueue)(queue, batch);
        batch = next;
    }
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_QueueWaitIdle(VkQueue handle)
{
    struct vk_queue *queue = vk_queue_from_handle(handle);
    return vk_host_wait(queue->device, is_idle, queue, UINT64_MAX);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_DeviceWaitIdle(VkDevice handle)
{
    struct vk_device *device = vk_device_from_handle(handle);
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < device->queue_count && result == VK_SUCCESS; i++)
        result = scoria_QueueWaitIdle(vk_queue_to_handle(&device->queues[i]));
    return result;
}

void vk_queues_drain(struct vk_device *device)
{
    pthread_mutex_lock(&device->lock);
    pthread_cond_broadcast(&device->changed);
    for (uint32_t i = 0; i < device->queue_count; i++) {
        while (atomic_load(&device->queues[i].unfinished))
            pthread_cond_wait(&device->changed, &device->lock);
    }
    pthread_mutex_unlock(&device->lock);
}

void vk_queue_init(struct vk_queue *queue, struct vk_device *device, enum vk_queue_family family, uint32_t index)
{
    vk_object_init(&queue->object, VK_OBJECT_TYPE_QUEUE);
    queue->device = device;
    queue->family = family;
    queue->index = index;
    pthread_cond_init(&queue->has_work, NULL);
}

void vk_queue_finish(struct vk_queue *queue)
{
    if (queue->has_thread) {
        pthread_mutex_lock(&queue->device->lock);
        queue->stopping = true;
        pthread_mutex_unlock(&queue->device->lock);
        pthread_cond_signal(&queue->has_work);
        pthread_join(queue->thread, NULL);
    }
    exec_queue_destroy(queue->executor);
    pthread_cond_destroy(&queue->has_work);
    vk_object_finish(queue->device, &queue->object);
}

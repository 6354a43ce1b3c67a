/* Queues. A batch waits for its semaphores, runs its streams and signals, and only then does the next one start.
 *
 * Threads: a queue has a thread of its own, started on first need. A brief batch that finds the queue idle and its
 *          waits met runs on the submitting thread. */
#pragma once
#include "vk/sync.h"

struct vk_queue {
    struct vk_object object;
    struct vk_device *device;
    enum vk_queue_family family;
    uint32_t index;
    struct exec_queue *executor; /* Made by the first batch that has commands. */

    /* Under the device's lock. */
    struct vk_batch *first, *last;
    pthread_cond_t has_work;
    bool stopping;

    atomic_uint unfinished;         /* Batches submitted and not yet signalled. */
    _Atomic uint64_t busy_since_ns; /* When the running batch started its commands, or zero. */
    pthread_t thread;
    bool has_thread;
};

VK_DEFINE_CASTS(vk_queue, VkQueue)

/* Work of the driver's own, such as a present, to run in a queue's order. */
struct vk_queue_task {
    const VkSemaphore *waits; /* Binary. */
    uint32_t wait_count;
    /* Called once, on the queue's thread, when the waits are met or the device is lost. */
    void (*run)(void *context);
    void *context;
    VkFence fence; /* Signalled afterwards; may be null. */
};

/* When this fails for want of memory, `run` is not called. */
MUST_USE VkResult vk_queue_submit_task(struct vk_queue *queue, const struct vk_queue_task *task);

/* On a lost device: returns once no queue runs anything any more. */
void vk_queues_drain(struct vk_device *device);

void vk_queue_init(struct vk_queue *queue, struct vk_device *device, enum vk_queue_family family, uint32_t index);
/* The device's programs have been cancelled, or the queue is idle. */
void vk_queue_finish(struct vk_queue *queue);

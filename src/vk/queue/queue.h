/* Queues. A batch waits for its semaphores, runs its streams and signals, and only then does the next one start.
 *
 * Threads: a queue has a thread of its own, started on first need. A brief batch that finds the queue idle and its
 *          waits met runs on the submitting thread. */
#pragma once
#include "vk/queue/sync.h"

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

/* On a lost device: returns once no queue runs anything any more. */
void vk_queues_drain(struct vk_device *device);

void vk_queue_init(struct vk_queue *queue, struct vk_device *device, enum vk_queue_family family, uint32_t index);
/* The device's programs have been cancelled, or the queue is idle. */
void vk_queue_finish(struct vk_queue *queue);

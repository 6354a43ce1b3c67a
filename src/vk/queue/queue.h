/* Queues. A batch waits for its semaphores, runs its streams and signals, and only then does the next one start.
 *
 * Threads: a queue has a thread of its own, started on first need. A brief batch that finds the queue idle and its
 *          waits met runs on the submitting thread. The application keeps its submissions to one queue apart, unless
 *          it has asked for an internally synchronized one. */
#pragma once
#include "vk/queue/sync.h"

struct vk_queue {
    struct vk_object object;
    struct vk_device *device;
    enum vk_queue_family family;
    uint32_t index;
    VkDeviceQueueCreateFlags flags;
    pthread_mutex_t submit_lock;         /* Only for an internally synchronized queue. */
    struct exec_queue *_Atomic executor; /* Made by the first batch that has commands. */

    /* Under the device's lock. */
    struct vk_batch *first, *last;
    const struct vk_batch *waiting; /* Taken from the list, and asleep until its semaphores are signalled. */
    pthread_cond_t has_work;
    bool stopping;

    _Atomic uint64_t submitted, finished; /* Counts of batches. A finished one has signalled. */
    _Atomic uint64_t busy_since_ns;       /* When the running batch started, by program_clock_ns(), or zero. */
    pthread_t thread;
    bool has_thread;
};

VK_DEFINE_CASTS(vk_queue, VkQueue)

struct vk_sparse_binds;
/* `binds` is NULL, or has an entry for each submission. The queue takes those over if it succeeds. */
MUST_USE VkResult vk_queue_submit(struct vk_queue *queue, uint32_t count, const VkSubmitInfo2 *submits,
                                  struct vk_sparse_binds *const *binds, VkFence fence);

/* These wait for what has been submitted, but give up and return false once only the application or another process
 * could bring it about: the caller may be the very thread that is to signal next. */
bool vk_queue_settle(struct vk_queue *queue);
bool vk_point_settle(struct vk_device *device, struct vk_point point);

/* On a lost device: returns once no queue runs anything any more. */
void vk_queues_drain(struct vk_device *device);

void vk_queue_init(struct vk_queue *queue, struct vk_device *device, const VkDeviceQueueCreateInfo *info,
                   uint32_t index);
/* The device's programs have been cancelled, or the queue is idle. */
void vk_queue_finish(struct vk_queue *queue);

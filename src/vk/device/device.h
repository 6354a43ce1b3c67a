/* The logical device.
 *
 * Threads: `lock` guards the queues' lists and every change that a waiter may be waiting for, and `changed` is
 *          broadcast after each. One pair serves all, so that a wait for any of several objects is an ordinary wait.
 * Loss:    the device is lost once its program context has failed, for good. Waits then end with an error. */
#pragma once
#include "vk/device/instance.h"

struct vk_device {
    struct vk_object object;
    struct vk_instance *instance;
    VkAllocationCallbacks allocator;
    bool extensions[VK_EXTENSION_COUNT];

    struct program_context *programs;
    struct util_pool *pool;
    struct vk_queue *queues;
    uint32_t queue_count;

    pthread_mutex_t lock;
    pthread_cond_t changed;       /* On CLOCK_MONOTONIC. */
    struct vk_watchdog *watchdog; /* NULL without SCORIA_TIMEOUT_MS. */
    struct vk_export *exports;
    atomic_bool loss_reported;
    uint32_t shader_checks;  /* enum spirv_check */
    bool has_sparse_buffers; /* The application enabled sparseResidencyBuffer. */
    /* All memory that sparse resources can be bound to is ranges of one file, under `lock`. It exists once it has a
     * size. */
    struct {
        int fd;
        uint64_t size_bytes;
    } sparse_file;

    struct vk_buffer *descriptor_buffers; /* A list of those that are bound to memory, under `lock`. */
    uint64_t *border_indices;             /* A bit for each that is registered, under `lock`; NULL until one is. */

    pthread_mutex_t private_data_lock;
    _Atomic uint64_t private_slots_made, ray_groups_made;
};

VK_DEFINE_CASTS(vk_device, VkDevice)

/* VK_SUCCESS, or VK_ERROR_DEVICE_LOST; the first caller to see the loss reports its reason.
 * Only inside a call of the application's, and without the device's lock. */
MUST_USE VkResult vk_device_status(struct vk_device *device);

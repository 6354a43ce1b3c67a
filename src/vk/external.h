/* Sharing memory, fences and semaphores with other devices and processes. */
#pragma once
#include "vk/queue/sync.h"
#include "vk/resource/memory.h"

/* Gives an allocation its data, if it is imported or can be exported; otherwise `data` stays NULL. */
MUST_USE VkResult vk_external_memory_init(struct vk_device *device, struct vk_memory *memory,
                                          const VkMemoryAllocateInfo *info);

/* Without features for a handle type that the driver lacks. */
VkExternalMemoryProperties vk_external_memory_properties(VkExternalMemoryHandleTypeFlagBits type);

/* Moves the counter of a new fence or semaphore into shared memory, if `info` says that it may be exported. */
MUST_USE bool vk_external_sync_init(struct vk_sync *sync, const void *info);

/* A new descriptor of an object's shared memory, for the application. */
MUST_USE VkResult vk_export_shared(struct vk_device *device, const struct vk_shared_memory *memory, int *fd);

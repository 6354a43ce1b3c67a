/* The instance and its one physical device. */
#pragma once
#include "vk/object.h"
#include "vk/vk_tables.h"

enum vk_queue_family { VK_FAMILY_UNIVERSAL, VK_FAMILY_COMPUTE, VK_FAMILY_TRANSFER, VK_FAMILY_COUNT };
enum { VK_QUEUES_PER_FAMILY = 4 };

struct vk_physical_device {
    struct vk_object object;
    struct vk_instance *instance;
    uint64_t heap_bytes;
    _Atomic uint64_t heap_used_bytes; /* By all of this instance's devices. */
};

struct vk_instance {
    struct vk_object object;
    VkAllocationCallbacks allocator;
    uint32_t api_version; /* What the application asked for. */
    bool extensions[VK_EXTENSION_COUNT];
    struct vk_physical_device physical;

    pthread_mutex_t messenger_lock;
    struct vk_messenger *messengers;
    struct vk_report_callback *report_callbacks;
};

VK_DEFINE_CASTS(vk_instance, VkInstance)
VK_DEFINE_CASTS(vk_physical_device, VkPhysicalDevice)

/* Sends a line to stderr, as SCORIA_LOG allows, and to the application's messengers. Only on a thread of the
 * application's, inside a call of its own. */
void vk_message(struct vk_instance *instance, enum util_log_level level, const char *text);
/* The same for a line that stderr has already had. */
void vk_tell_messengers(struct vk_instance *instance, enum util_log_level level, const char *text);
/* Its share for the callbacks of VK_EXT_debug_report. */
void vk_tell_report_callbacks(struct vk_instance *instance, enum util_log_level level, const char *text);

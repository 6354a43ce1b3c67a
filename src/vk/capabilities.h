/* What the device offers: versions, extensions, features and limits. */
#pragma once
#include "vk/device/instance.h"

#define VK_DRIVER_API_VERSION VK_MAKE_API_VERSION(0, 1, 4, VK_HEADER_VERSION)

enum {
    /* It goes up whenever the bytes that a valid program gets change, so that users know to renew golden images. */
    VK_PIXEL_REVISION = 3,

    VK_MAX_IMAGE_SIZE = 16384,
    VK_MAX_VOLUME_SIZE = 4096,
    VK_MAX_IMAGE_LAYERS = 2048,
    VK_MAX_DESCRIPTORS = 1 << 20, /* In a set, or of one type in a pipeline layout. */
    VK_MAX_INLINE_BLOCK_BYTES = 1 << 20,
    VK_MAX_PUSH_DESCRIPTORS = 32,
};

void vk_get_properties(struct vk_properties *properties);
void vk_driver_uuid(uint8_t uuid[VK_UUID_SIZE]);

/* Marks the named extensions in `enabled`, or says which one is not there. `instance` may be NULL. */
MUST_USE VkResult vk_enable_extensions(struct vk_instance *instance, bool of_instance, const char *const *names,
                                       uint32_t count, bool enabled[VK_EXTENSION_COUNT]);
/* Says which of the features that a device is asked for is not there. The driver keeps no record of them: every
 * feature, robustness included, always works. */
MUST_USE VkResult vk_check_features(struct vk_instance *instance, const VkDeviceCreateInfo *info);

/* A function of the physical device that the loader may not know. */
PFN_vkVoidFunction vk_physical_device_proc_addr(VkInstance instance, const char *name);

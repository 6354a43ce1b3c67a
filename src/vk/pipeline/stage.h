/* One stage of a pipeline or shader object: from its create info or its binary to a shader that `program` keeps. */
#pragma once
#include "program/program.h"
#include "vk/device/device.h"

/* Vulkan has no error for a bad shader, since it allows none. */
#define VK_BAD_SHADER VK_ERROR_UNKNOWN

/* What the stages of one pipeline have in common. */
struct vk_stage_order {
    struct vk_device *device;
    const VkAllocationCallbacks *allocator;
    VkPipelineCache cache;
    const void *chain; /* Of the pipeline's create info. */
    VkPipelineCreateFlags2 flags;
    VkPipelineLayout layout;
    bool is_portable; /* Its binary must work on a device with other features. */
};

/* The caller gets a reference to the shader. `cached` says whether it came from the order's cache. */
MUST_USE VkResult vk_stage_lower(const struct vk_stage_order *order, const VkPipelineShaderStageCreateInfo *info,
                                 struct program_shader **shader, bool *cached);
/* The digest that its shader would have. */
MUST_USE VkResult vk_stage_digest(const struct vk_stage_order *order, const VkPipelineShaderStageCreateInfo *info,
                                  struct util_digest *digest);

/* A cache keeps shaders by their request's digest. A miss, or an entry that cannot be used, gives NULL. Adding may do
 * nothing when memory is short. */
MUST_USE struct program_shader *vk_pipeline_cache_find(struct vk_device *device, VkPipelineCache cache,
                                                       struct util_digest digest);
void vk_pipeline_cache_add(VkPipelineCache cache, struct util_digest digest, const struct program_shader *shader);
void vk_pipeline_cache_uuid(uint8_t uuid[VK_UUID_SIZE]);

/* A binary is one shader as bytes. Saving follows Vulkan's two calls, but writes all or nothing: VK_INCOMPLETE leaves
 * the size that is needed, and `digest` tells binaries apart. Loading gives a reference, or NULL and in `reason` what
 * is wrong with the bytes. */
void vk_binary_uuid(uint8_t uuid[VK_UUID_SIZE]);
MUST_USE VkResult vk_binary_save(struct vk_device *device, const struct program_shader *shader, size_t *size_bytes,
                                 void *data, struct util_digest *digest);
MUST_USE struct program_shader *vk_binary_load(struct vk_device *device, const void *data, size_t size_bytes,
                                               const char **reason);

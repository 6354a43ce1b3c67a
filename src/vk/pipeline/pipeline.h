/* Pipelines. One is its shaders, lowered once without regard to state, and a copy of its static state. Creating one
 * compiles nothing, and what is dynamic makes no difference to the code that runs. */
#pragma once
#include "exec/commands.h"
#include "vk/device/device.h"

/* Graphics state as a pipeline gives it. */
struct vk_static_state {
    struct state_graphics values;
    uint64_t dynamic_rows;
};

struct vk_pipeline {
    struct vk_object object;
    struct exec_cmd_bind_shaders bind; /* It has a reference to each shader. */
    struct vk_static_state graphics[]; /* One, in a graphics pipeline. */
};

VK_DEFINE_CASTS(vk_pipeline, VkPipeline)

/* `state` starts as zeros. Reads nothing of `info` that Vulkan says to ignore. Returns the rows that it includes. */
uint64_t vk_static_state_init(struct vk_static_state *state, const VkGraphicsPipelineCreateInfo *info,
                              VkPipelineCreateFlags2 flags, bool tessellates);

/* These are shared with the command that sets vertex input. */
void vk_set_vertex_binding(struct state_vertex_input *input, const VkVertexInputBindingDescription *binding);
void vk_set_vertex_attribute(struct state_vertex_input *input, const VkVertexInputAttributeDescription *attribute);

/* A cache keeps shaders by their request's digest. A miss, or an entry that cannot be used, gives NULL. Adding may do
 * nothing when memory is short. */
MUST_USE struct program_shader *vk_pipeline_cache_find(struct vk_device *device, VkPipelineCache cache,
                                                       struct util_digest digest);
void vk_pipeline_cache_add(VkPipelineCache cache, struct util_digest digest, const struct program_shader *shader);
void vk_pipeline_cache_uuid(uint8_t uuid[VK_UUID_SIZE]);

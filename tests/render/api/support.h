/* What the API tests share: objects that the harness's one-call draws and dispatches keep to themselves. */
#pragma once
#include "harness/draw.h"

#define STYPE(name) .sType = VK_STRUCTURE_TYPE_##name

/* `flags` has one for each binding, or is NULL. */
VkDescriptorSetLayout api_set_layout(struct test *t, VkDescriptorSetLayoutCreateFlags layout_flags, uint32_t count,
                                     const VkDescriptorSetLayoutBinding *bindings,
                                     const VkDescriptorBindingFlags *flags);
/* With all push constants, for the compute stage. */
VkPipelineLayout api_pipeline_layout(struct test *t, uint32_t count, const VkDescriptorSetLayout *sets);
/* In a pool of its own, which has room for the bindings. */
VkDescriptorSet api_set(struct test *t, VkDescriptorSetLayout layout, uint32_t count,
                        const VkDescriptorSetLayoutBinding *bindings, uint32_t variable_count);
void api_write_buffer(struct test *t, VkDescriptorSet set, uint32_t binding, uint32_t element, VkDescriptorType type,
                      VkDescriptorBufferInfo buffer);

/* `feedback` may be NULL. */
VkPipeline api_compute_pipeline(struct test *t, VkPipelineLayout layout, VkPipelineCache cache, const char *source,
                                VkPipelineCreationFeedback *feedback);
/* Binds the pipeline, runs one workgroup, and records a barrier. */
void api_dispatch(struct test *t, VkPipeline pipeline);

/* A command buffer of the test's pool that has begun. */
VkCommandBuffer api_begin_commands(struct test *t, VkCommandBufferLevel level);
VkFence api_fence(struct test *t);

/* The physical device's properties of one structure; `properties` has its sType set. */
void api_get_properties(struct test *t, void *properties);

/* Falls back to ordinary validation, if it is called before the device is opened. */
void api_avoid_gpu_assisted_validation(void);

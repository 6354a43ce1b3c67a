/* The parts of a pipeline that draws and dispatches share; also for tests that create pipelines themselves. */
#pragma once
#include "harness/draw.h"

struct test_layout {
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout handle; /* With TEST_PUSH_BYTES of push constants for all stages. */
    VkDescriptorSet set;     /* Written already. */
};

struct test_layout test_layout_new(struct test *t, const struct test_binding bindings[TEST_MAX_BINDINGS]);
/* The module's entry point is "main". */
VkPipelineShaderStageCreateInfo test_stage_new(struct test *t, VkShaderStageFlagBits stage, struct test_spirv spirv,
                                               const VkSpecializationInfo *specialization);
void test_bind(struct test *t, VkPipelineBindPoint point, VkPipeline pipeline, const struct test_layout *layout,
               const void *push, uint32_t push_bytes);
/* Does nothing without a name. */
void test_name_object(struct test *t, VkObjectType type, void *handle, const char *name);

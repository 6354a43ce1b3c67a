#include "support.h"
#include <stdlib.h>

VkDescriptorSetLayout api_set_layout(struct test *t, VkDescriptorSetLayoutCreateFlags layout_flags, uint32_t count,
                                     const VkDescriptorSetLayoutBinding *bindings,
                                     const VkDescriptorBindingFlags *flags)
{
    const VkDescriptorSetLayoutBindingFlagsCreateInfo more = {STYPE(DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO),
                                                              NULL, flags ? count : 0, flags};
    const VkDescriptorSetLayoutCreateInfo info = {STYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), &more, layout_flags, count,
                                                  bindings};
    VkDescriptorSetLayout layout;
    EXPECT_VK(vkCreateDescriptorSetLayout(test_gpu(t)->device, &info, NULL, &layout));
    TEST_OWN(t, DescriptorSetLayout, layout);
    return layout;
}

VkPipelineLayout api_pipeline_layout(struct test *t, uint32_t count, const VkDescriptorSetLayout *sets)
{
    const VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                       test_gpu(t)->properties.limits.maxPushConstantsSize};
    const VkPipelineLayoutCreateInfo info = {STYPE(PIPELINE_LAYOUT_CREATE_INFO), NULL, 0, count, sets, 1, &range};
    VkPipelineLayout layout;
    EXPECT_VK(vkCreatePipelineLayout(test_gpu(t)->device, &info, NULL, &layout));
    TEST_OWN(t, PipelineLayout, layout);
    return layout;
}

VkDescriptorSet api_set(struct test *t, VkDescriptorSetLayout layout, uint32_t count,
                        const VkDescriptorSetLayoutBinding *bindings, uint32_t variable_count)
{
    VkDescriptorPoolSize *sizes = test_alloc(t, count * sizeof(*sizes));
    for (uint32_t i = 0; i < count; i++)
        sizes[i] = (VkDescriptorPoolSize){bindings[i].descriptorType, MAX(bindings[i].descriptorCount, 1)};
    const VkDescriptorPoolInlineUniformBlockCreateInfo blocks = {
        STYPE(DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO), NULL, count};
    const VkDescriptorPoolCreateInfo pool_info = {
        STYPE(DESCRIPTOR_POOL_CREATE_INFO), &blocks, VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT, 1, count, sizes};
    VkDescriptorPool pool;
    EXPECT_VK(vkCreateDescriptorPool(test_gpu(t)->device, &pool_info, NULL, &pool));
    TEST_OWN(t, DescriptorPool, pool);

    const VkDescriptorSetVariableDescriptorCountAllocateInfo variable = {
        STYPE(DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO), NULL, 1, &variable_count};
    const VkDescriptorSetAllocateInfo info = {STYPE(DESCRIPTOR_SET_ALLOCATE_INFO), &variable, pool, 1, &layout};
    VkDescriptorSet set;
    EXPECT_VK(vkAllocateDescriptorSets(test_gpu(t)->device, &info, &set));
    return set;
}

void api_write_buffer(struct test *t, VkDescriptorSet set, uint32_t binding, uint32_t element, VkDescriptorType type,
                      VkDescriptorBufferInfo buffer)
{
    const VkWriteDescriptorSet write = {STYPE(WRITE_DESCRIPTOR_SET), NULL, set, binding, element, 1, type,
                                        .pBufferInfo = &buffer};
    vkUpdateDescriptorSets(test_gpu(t)->device, 1, &write, 0, NULL);
}

VkPipeline api_compute_pipeline(struct test *t, VkPipelineLayout layout, VkPipelineCache cache, const char *source,
                                VkPipelineCreationFeedback *feedback)
{
    struct test_spirv spirv = test_compile(t, VK_SHADER_STAGE_COMPUTE_BIT, source);
    const VkShaderModuleCreateInfo code = {STYPE(SHADER_MODULE_CREATE_INFO), NULL, 0, spirv.word_count * 4,
                                           spirv.words};
    const VkPipelineCreationFeedbackCreateInfo asked = {STYPE(PIPELINE_CREATION_FEEDBACK_CREATE_INFO), NULL, feedback};
    const VkComputePipelineCreateInfo info = {
        STYPE(COMPUTE_PIPELINE_CREATE_INFO),
        .pNext = feedback ? &asked : NULL,
        .stage = {STYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), &code, 0, VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"},
        .layout = layout,
    };
    VkPipeline pipeline;
    EXPECT_VK(vkCreateComputePipelines(test_gpu(t)->device, cache, 1, &info, NULL, &pipeline));
    TEST_OWN(t, Pipeline, pipeline);
    return pipeline;
}

void api_dispatch(struct test *t, VkPipeline pipeline)
{
    vkCmdBindPipeline(test_commands(t), VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdDispatch(test_commands(t), 1, 1, 1);
    test_barrier(t);
}

VkCommandBuffer api_begin_commands(struct test *t, VkCommandBufferLevel level)
{
    const VkCommandBufferAllocateInfo info = {STYPE(COMMAND_BUFFER_ALLOCATE_INFO), NULL, test_gpu(t)->pool, level, 1};
    const VkCommandBufferInheritanceInfo inherited = {STYPE(COMMAND_BUFFER_INHERITANCE_INFO)};
    VkCommandBuffer commands;
    EXPECT_VK(vkAllocateCommandBuffers(test_gpu(t)->device, &info, &commands));
    EXPECT_VK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){STYPE(COMMAND_BUFFER_BEGIN_INFO), NULL,
                                                                         VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
                                                                         &inherited}));
    return commands;
}

VkFence api_fence(struct test *t)
{
    VkFence fence;
    EXPECT_VK(vkCreateFence(test_gpu(t)->device, &(VkFenceCreateInfo){STYPE(FENCE_CREATE_INFO)}, NULL, &fence));
    TEST_OWN(t, Fence, fence);
    return fence;
}

void api_get_properties(struct test *t, void *properties)
{
    vkGetPhysicalDeviceProperties2(test_gpu(t)->physical,
                                   &(VkPhysicalDeviceProperties2){STYPE(PHYSICAL_DEVICE_PROPERTIES_2), properties});
}

void api_avoid_gpu_assisted_validation(void)
{
    const char *mode = getenv("TEST_VALIDATION");
    if (mode && !strcmp(mode, "gpu"))
        setenv("TEST_VALIDATION", "on", true);
}

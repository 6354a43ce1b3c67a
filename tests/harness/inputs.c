/* Descriptors, shader stages, and the dispatch, which needs nothing more. */
#include "harness/inputs.h"

static VkDescriptorType descriptor_type(const struct test_binding *binding)
{
    if (binding->elements && !binding->type)
        binding = binding->elements;
    if (binding->type)
        return binding->type;
    if (binding->buffer)
        return VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    if (binding->structure)
        return VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
    if (binding->buffer_view)
        return VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    if (binding->image || binding->view)
        return binding->sampler ? VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER : VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    return VK_DESCRIPTOR_TYPE_SAMPLER;
}

static bool has_resource(const struct test_binding *binding)
{
    return binding->buffer || binding->buffer_view || binding->image || binding->view || binding->sampler ||
           binding->structure;
}

static void write_descriptor(struct test *t, VkWriteDescriptorSet write, const struct test_binding *source)
{
    VkDescriptorBufferInfo buffer = {source->buffer ? source->buffer->handle : VK_NULL_HANDLE, source->offset_bytes,
                                     source->range_bytes ? source->range_bytes : VK_WHOLE_SIZE};
    VkDescriptorImageInfo image = {source->sampler, source->view || !source->image ? source->view : source->image->view,
                                   VK_IMAGE_LAYOUT_GENERAL};
    write.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET;
    write.descriptorCount = 1;
    write.pBufferInfo = &buffer;
    write.pImageInfo = &image;
    write.pTexelBufferView = &source->buffer_view;
    const VkWriteDescriptorSetAccelerationStructureKHR structure = {
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, NULL, 1, &source->structure};
    if (write.descriptorType == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR)
        write.pNext = &structure;
    vkUpdateDescriptorSets(test_gpu(t)->device, 1, &write, 0, NULL);
}

static VkDescriptorSet allocate_set(struct test *t, VkDescriptorSetLayout layout,
                                    const VkDescriptorSetLayoutCreateInfo *layout_info)
{
    VkDevice device = test_gpu(t)->device;
    VkDescriptorPoolSize sizes[TEST_MAX_BINDINGS];
    /* A YCbCr descriptor may count as one for each plane. */
    for (uint32_t i = 0; i < layout_info->bindingCount; i++)
        sizes[i] = (VkDescriptorPoolSize){layout_info->pBindings[i].descriptorType,
                                          3 * layout_info->pBindings[i].descriptorCount};
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                       .poolSizeCount = layout_info->bindingCount, .pPoolSizes = sizes};
    VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorSetCount = 1,
                                        .pSetLayouts = &layout};
    EXPECT_VK(vkCreateDescriptorPool(device, &pool, NULL, &info.descriptorPool));
    TEST_OWN(t, DescriptorPool, info.descriptorPool);
    VkDescriptorSet set;
    EXPECT_VK(vkAllocateDescriptorSets(device, &info, &set));
    return set;
}

struct test_layout test_layout_new(struct test *t, const struct test_binding bindings[TEST_MAX_BINDINGS])
{
    VkDevice device = test_gpu(t)->device;
    VkDescriptorSetLayoutBinding declared[TEST_MAX_BINDINGS];
    VkDescriptorSetLayoutCreateInfo set_info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                .pBindings = declared};
    for (uint32_t number = 0; number < TEST_MAX_BINDINGS; number++) {
        const struct test_binding *binding = &bindings[number];
        VkDescriptorType type = descriptor_type(binding);
        if (binding->type || binding->elements || has_resource(binding))
            declared[set_info.bindingCount++] = (VkDescriptorSetLayoutBinding){
                number, type, MAX(binding->count, 1),
                type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT ? VK_SHADER_STAGE_FRAGMENT_BIT : VK_SHADER_STAGE_ALL,
                binding->immutable_sampler ? &binding->sampler : NULL};
    }

    struct test_layout layout;
    EXPECT_VK(vkCreateDescriptorSetLayout(device, &set_info, NULL, &layout.set_layout));
    TEST_OWN(t, DescriptorSetLayout, layout.set_layout);
    VkPushConstantRange push = {VK_SHADER_STAGE_ALL, 0, TEST_PUSH_BYTES};
    VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
                                       .pSetLayouts = &layout.set_layout, .pushConstantRangeCount = 1,
                                       .pPushConstantRanges = &push};
    EXPECT_VK(vkCreatePipelineLayout(device, &info, NULL, &layout.handle));
    TEST_OWN(t, PipelineLayout, layout.handle);

    layout.set = allocate_set(t, layout.set_layout, &set_info);
    for (uint32_t i = 0; i < set_info.bindingCount; i++) {
        const struct test_binding *binding = &bindings[declared[i].binding];
        VkWriteDescriptorSet write = {
            .dstSet = layout.set, .dstBinding = declared[i].binding, .descriptorType = declared[i].descriptorType};
        for (; write.dstArrayElement < declared[i].descriptorCount; write.dstArrayElement++) {
            const struct test_binding *source = binding->elements ? &binding->elements[write.dstArrayElement] : binding;
            if (has_resource(source) || source->null_descriptor)
                write_descriptor(t, write, source);
        }
    }
    return layout;
}

VkPipelineShaderStageCreateInfo test_stage_new(struct test *t, VkShaderStageFlagBits stage, struct test_spirv spirv,
                                               const VkSpecializationInfo *specialization)
{
    VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = spirv.word_count * sizeof(uint32_t), .pCode = spirv.words};
    VkPipelineShaderStageCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage,
                                            .pName = "main", .pSpecializationInfo = specialization};
    EXPECT_VK(vkCreateShaderModule(test_gpu(t)->device, &module, NULL, &info.module));
    TEST_OWN(t, ShaderModule, info.module);
    return info;
}

void test_bind(struct test *t, VkPipelineBindPoint point, VkPipeline pipeline, const struct test_layout *layout,
               const void *push, uint32_t push_bytes)
{
    VkCommandBuffer commands = test_commands(t);
    vkCmdBindPipeline(commands, point, pipeline);
    vkCmdBindDescriptorSets(commands, point, layout->handle, 0, 1, &layout->set, 0, NULL);
    if (push_bytes)
        vkCmdPushConstants(commands, layout->handle, VK_SHADER_STAGE_ALL, 0, push_bytes, push);
}

void test_name_object(struct test *t, VkObjectType type, void *handle, const char *name)
{
    VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, .objectType = type,
                                          .objectHandle = (uintptr_t)handle, .pObjectName = name};
    if (name)
        EXPECT_VK(TEST_PROC(t, vkSetDebugUtilsObjectNameEXT)(test_gpu(t)->device, &info));
}

VkResult test_try_dispatch(struct test *t, const struct test_dispatch *dispatch)
{
    const VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
    struct test_spirv spirv = dispatch->shader ? test_compile(t, stage, dispatch->shader) : dispatch->spirv;
    struct test_layout layout = test_layout_new(t, dispatch->bindings);
    VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                        .stage = test_stage_new(t, stage, spirv, dispatch->specialization),
                                        .layout = layout.handle};
    VkPipeline pipeline;
    VkResult result = vkCreateComputePipelines(test_gpu(t)->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline);
    if (result != VK_SUCCESS)
        return result;
    TEST_OWN(t, Pipeline, pipeline);
    test_name_object(t, VK_OBJECT_TYPE_PIPELINE, pipeline, dispatch->name);

    test_bind(t, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline, &layout, dispatch->push, dispatch->push_bytes);
    const uint32_t *groups = dispatch->groups;
    vkCmdDispatch(test_commands(t), MAX(groups[0], 1), MAX(groups[1], 1), MAX(groups[2], 1));
    return test_try_submit(t);
}

void test_dispatch(struct test *t, const struct test_dispatch *dispatch)
{
    EXPECT_VK(test_try_dispatch(t, dispatch));
}

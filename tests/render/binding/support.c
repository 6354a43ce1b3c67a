#include "support.h"

struct test_buffer binding_buffer(struct test *t, VkDeviceSize size_bytes, VkBufferUsageFlags usage)
{
    VkDevice device = test_gpu(t)->device;
    const VkBufferCreateInfo info = {STYPE(BUFFER_CREATE_INFO), .size = size_bytes,
                                     .usage = usage | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                              VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                              VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    struct test_buffer buffer = {.size_bytes = size_bytes};
    VkDeviceMemory memory = test_memory_new(t, 2 * size_bytes, &buffer.data);
    EXPECT_VK(vkCreateBuffer(device, &info, NULL, &buffer.handle));
    TEST_OWN(t, Buffer, buffer.handle);
    EXPECT_VK(vkBindBufferMemory(device, buffer.handle, memory, 0));
    buffer.address = vkGetBufferDeviceAddress(
        device, &(VkBufferDeviceAddressInfo){STYPE(BUFFER_DEVICE_ADDRESS_INFO), NULL, buffer.handle});
    return buffer;
}

struct test_image *binding_image(struct test *t, uint32_t value)
{
    struct test_image *image = test_image_new(t, &(struct test_image_desc){VK_FORMAT_R32_UINT, 1, 1});
    test_image_write(image, 0, 0, &value);
    return image;
}

VkPipeline binding_pipeline(struct test *t, VkPipelineLayout layout, VkPipelineCreateFlags2 flags,
                            const void *stage_chain, const char *source)
{
    const struct test_spirv spirv = test_compile(t, COMPUTE, source);
    const VkShaderModuleCreateInfo code = {STYPE(SHADER_MODULE_CREATE_INFO), stage_chain, 0, spirv.word_count * 4,
                                           spirv.words};
    const VkPipelineCreateFlags2CreateInfo wide = {STYPE(PIPELINE_CREATE_FLAGS_2_CREATE_INFO), NULL, flags};
    const VkComputePipelineCreateInfo info = {
        STYPE(COMPUTE_PIPELINE_CREATE_INFO),
        .pNext = &wide,
        .stage = {STYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), &code, 0, COMPUTE, .pName = "main"},
        .layout = layout,
    };
    VkPipeline pipeline;
    EXPECT_VK(vkCreateComputePipelines(test_gpu(t)->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    TEST_OWN(t, Pipeline, pipeline);
    return pipeline;
}

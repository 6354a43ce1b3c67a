/* Sizes and offsets that pass the end of something, or would wrap: each is refused or cut off. */
#include "support.h"
#include <stdlib.h>

static struct test_gpu *open_unvalidated(struct test *t)
{
    return test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true, .expect_messages = true});
}

TEST(an_image_whose_size_would_wrap_is_refused)
{
    VkDevice device = open_unvalidated(t)->device;
    static const struct {
        VkExtent3D extent;
        uint32_t levels, layers, samples;
    } shapes[] = {
        {{1 << 28, 1, 1}, 1, 1, 1},    {{UINT32_MAX, 4, 1}, 1, 1, 1},
        {{4, UINT32_MAX, 1}, 1, 1, 1}, {{16384, 16384, 1}, 1, 1U << 31, 2},
        {{4, 4, 1}, 1000, 1, 1},       {{4, 4, 1}, 0, 1, 1},
        {{4, 4, 1}, 1, 1, 0},          {{0, 4, 1}, 1, 1, 1},
        {{32768, 16384, 1}, 1, 1, 1},
    };
    for (size_t i = 0; i < ARRAY_COUNT(shapes); i++) {
        test_context("shape %zu", i);
        const VkImageCreateInfo info = {
            STYPE(IMAGE_CREATE_INFO),     .imageType = VK_IMAGE_TYPE_2D,      .format = VK_FORMAT_R32G32B32A32_UINT,
            .extent = shapes[i].extent,   .mipLevels = shapes[i].levels,      .arrayLayers = shapes[i].layers,
            .samples = shapes[i].samples, .usage = VK_IMAGE_USAGE_SAMPLED_BIT};
        VkImage image;
        EXPECT_EQ(vkCreateImage(device, &info, NULL, &image), VK_ERROR_OUT_OF_DEVICE_MEMORY);
        VkMemoryRequirements2 needs = {STYPE(MEMORY_REQUIREMENTS_2)};
        vkGetDeviceImageMemoryRequirements(
            device, &(VkDeviceImageMemoryRequirements){STYPE(DEVICE_IMAGE_MEMORY_REQUIREMENTS), NULL, &info}, &needs);
        EXPECT_EQ(needs.memoryRequirements.size, VK_WHOLE_SIZE);
    }
}

TEST(a_view_outside_its_image_is_refused)
{
    struct test_gpu *gpu = open_unvalidated(t);
    const VkFormat format = VK_FORMAT_R8_UNORM;
    struct test_image *image = test_image_new(t, &(struct test_image_desc){format, 8, 8, .layers = 2, .levels = 2});
    const VkImageAspectFlags color = VK_IMAGE_ASPECT_COLOR_BIT;
    const VkImageViewCreateInfo views[] = {
        {.format = format, .subresourceRange = {color, 2, VK_REMAINING_MIP_LEVELS, 0, 1}},
        {.format = format, .subresourceRange = {color, 0, 1, 3, VK_REMAINING_ARRAY_LAYERS}},
        {.format = format, .subresourceRange = {VK_IMAGE_ASPECT_PLANE_1_BIT, 0, 1, 0, 1}},
        {.format = VK_FORMAT_R32_UINT, .subresourceRange = {color, 0, 1, 0, 1}},
    };
    for (size_t i = 0; i < ARRAY_COUNT(views); i++) {
        VkImageViewCreateInfo info = views[i];
        info.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO;
        info.image = image->handle;
        info.viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY;
        VkImageView view;
        EXPECT_EQ(vkCreateImageView(gpu->device, &info, NULL, &view), VK_ERROR_VALIDATION_FAILED);
    }
    EXPECT_CONTAINS(gpu->messages, "a view from level 2 and layer 0 has none of its image");
    EXPECT_CONTAINS(gpu->messages, "a view of R32_UINT does not fit");
}

TEST(a_resource_must_fit_its_memory)
{
    struct test_gpu *gpu = open_unvalidated(t);
    void *mapping;
    VkDeviceMemory memory = test_memory_new(t, 1024, &mapping);
    const VkBufferCreateInfo buffer_info = {STYPE(BUFFER_CREATE_INFO), .size = 512,
                                            .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    const VkImageCreateInfo image_info = {STYPE(IMAGE_CREATE_INFO),
                                          NULL,
                                          0,
                                          VK_IMAGE_TYPE_2D,
                                          VK_FORMAT_R8_UNORM,
                                          {32, 16, 1},
                                          1,
                                          1,
                                          1,
                                          .usage = VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    VkImage image;
    EXPECT_VK(vkCreateBuffer(gpu->device, &buffer_info, NULL, &buffer));
    TEST_OWN(t, Buffer, buffer);
    EXPECT_VK(vkCreateImage(gpu->device, &image_info, NULL, &image));
    TEST_OWN(t, Image, image);
    const VkDeviceSize offsets[] = {576, 2048, (VkDeviceSize)-64};
    for (size_t i = 0; i < ARRAY_COUNT(offsets); i++) {
        EXPECT_EQ(vkBindBufferMemory(gpu->device, buffer, memory, offsets[i]), VK_ERROR_VALIDATION_FAILED);
        EXPECT_EQ(vkBindImageMemory(gpu->device, image, memory, offsets[i]), VK_ERROR_VALIDATION_FAILED);
    }
    EXPECT_CONTAINS(gpu->messages, "a buffer of 512 bytes does not fit at offset 576 in memory of 1024 bytes");
    EXPECT_VK(vkBindBufferMemory(gpu->device, buffer, memory, 512));
    EXPECT_VK(vkBindImageMemory(gpu->device, image, memory, 512));
}

TEST(layouts_past_the_limits_are_refused)
{
    VkDevice device = open_unvalidated(t)->device;
    const VkDescriptorSetLayoutBinding huge = {0, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1 << 26, COMPUTE};
    const VkDescriptorSetLayoutCreateInfo set_info = {STYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), NULL, 0, 1, &huge};
    VkDescriptorSetLayout sets[64];
    EXPECT_EQ(vkCreateDescriptorSetLayout(device, &set_info, NULL, sets), VK_ERROR_OUT_OF_DEVICE_MEMORY);
    for (size_t i = 0; i < ARRAY_COUNT(sets); i++)
        sets[i] = api_set_layout(t, 0, 0, NULL, NULL);
    const VkPipelineLayoutCreateInfo info = {STYPE(PIPELINE_LAYOUT_CREATE_INFO), NULL, 0, ARRAY_COUNT(sets), sets};
    VkPipelineLayout layout;
    EXPECT_EQ(vkCreatePipelineLayout(device, &info, NULL, &layout), VK_ERROR_VALIDATION_FAILED);
}

enum { BUFFER_WORDS = 64, MEMORY_WORDS = 2 * BUFFER_WORDS };

static VkBuffer buffer_with_room_behind(struct test *t, uint32_t **words)
{
    const struct test_buffer buffer = binding_buffer(t, BUFFER_WORDS * sizeof(uint32_t), 0);
    *words = buffer.data;
    return buffer.handle;
}

TEST(copies_and_updates_end_with_their_buffer)
{
    open_unvalidated(t);
    uint32_t *words, ones[MEMORY_WORDS];
    memset(ones, 1, sizeof(ones));
    VkBuffer buffer = buffer_with_room_behind(t, &words);
    vkCmdCopyBuffer(test_commands(t), test_buffer_new(t, sizeof(ones), ones)->handle, buffer, 1,
                    &(VkBufferCopy){0, 128, 384});
    vkCmdUpdateBuffer(test_commands(t), buffer, 192, 256, ones);
    test_submit(t);
    for (uint32_t i = 0; i < MEMORY_WORDS; i++)
        EXPECT_EQ(words[i], i >= 32 && i < BUFFER_WORDS ? ones[0] : 0);
}

TEST_EACH_TIER(a_dynamic_offset_leads_no_range_out_of_its_buffer_and_is_reported)
{
    setenv("SCORIA_CHECK", "1", true);
    struct test_gpu *gpu = open_unvalidated(t);
    const VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, 1, COMPUTE};
    VkDescriptorSetLayout set_layout = api_set_layout(t, 0, 1, &binding, NULL);
    VkPipelineLayout layout = api_pipeline_layout(t, 1, &set_layout);
    VkPipeline pipeline = api_compute_pipeline(t, layout, VK_NULL_HANDLE,
        GLSL(layout(local_size_x = 16) in; layout(binding = 0) buffer Data { uint words[]; }; void main() {
            for (uint i = gl_LocalInvocationIndex; i < words.length(); i += 16)
                words[i] = 1;
        }), NULL);
    /* In words. */
    static const struct {
        uint32_t start, range, offset;
    } cases[] = {{16, 32, 16}, {0, 0, 16}, {16, 32, 32}, {16, 16, 80}};
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        test_context("case %zu", i);
        uint32_t *words;
        VkDescriptorSet set = api_set(t, set_layout, 1, &binding, 0);
        api_write_buffer(t, set, 0, 0, binding.descriptorType,
                         (VkDescriptorBufferInfo){buffer_with_room_behind(t, &words), cases[i].start * sizeof(uint32_t),
                                                  cases[i].range ? cases[i].range * sizeof(uint32_t) : VK_WHOLE_SIZE});
        gpu->messages[0] = 0;
        vkCmdBindDescriptorSets(test_commands(t), VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 1,
                                &(uint32_t){cases[i].offset * sizeof(uint32_t)});
        api_dispatch(t, pipeline);
        test_submit(t);
        for (uint32_t word = 0; word < MEMORY_WORDS; word++)
            EXPECT_EQ(words[word], word >= cases[i].start + cases[i].offset && word < BUFFER_WORDS);
        EXPECT_EQ(strstr(gpu->messages, "out-of-range dynamic offset") != NULL, i > 0);
    }
}

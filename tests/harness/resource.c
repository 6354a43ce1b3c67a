/* Memory, buffers, images, views and samplers for tests. */
#include "harness/gpu.h"
#include "harness_tables.h"

static const struct test_format_row *find_format(VkFormat format)
{
    for (size_t i = 0; i < ARRAY_COUNT(test_format_rows); i++)
        if (test_format_rows[i].format == format)
            return &test_format_rows[i];
    FAIL("%d is no format", format);
}

static VkImageAspectFlags format_aspects(VkFormat format)
{
    if (format < VK_FORMAT_D16_UNORM || format > VK_FORMAT_D32_SFLOAT_S8_UINT)
        return VK_IMAGE_ASPECT_COLOR_BIT;
    return (format != VK_FORMAT_S8_UINT ? VK_IMAGE_ASPECT_DEPTH_BIT : 0) |
           (format >= VK_FORMAT_S8_UINT ? VK_IMAGE_ASPECT_STENCIL_BIT : 0);
}

static VkImageAspectFlags chosen_aspect(VkFormat format, VkImageAspectFlags aspect)
{
    VkImageAspectFlags all = format_aspects(format);
    return aspect ? aspect : all & -all;
}

uint32_t test_texel_bytes(VkFormat format, VkImageAspectFlags aspect)
{
    switch (chosen_aspect(format, aspect)) {
    case VK_IMAGE_ASPECT_STENCIL_BIT: return 1;
    case VK_IMAGE_ASPECT_DEPTH_BIT:
        return format == VK_FORMAT_D16_UNORM || format == VK_FORMAT_D16_UNORM_S8_UINT ? 2 : 4;
    default: return find_format(format)->block_bytes;
    }
}

VkDeviceMemory test_memory_new(struct test *t, VkDeviceSize size_bytes, void **mapping)
{
    VkDevice device = test_gpu(t)->device;
    VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, size_bytes};
    VkDeviceMemory memory;
    EXPECT_VK(vkAllocateMemory(device, &info, NULL, &memory));
    test_own(t, (PFN_vkVoidFunction)vkFreeMemory, memory);
    if (mapping)
        EXPECT_VK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, mapping));
    return memory;
}

struct test_buffer *test_buffer_new(struct test *t, size_t size_bytes, const void *contents)
{
    const VkBufferUsageFlags original_usages = 2 * VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT - 1;
    VkDevice device = test_gpu(t)->device;
    struct test_buffer *buffer = test_alloc(t, sizeof(*buffer));
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = buffer->size_bytes = size_bytes,
        .usage = original_usages | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                 VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT |
                 VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_COUNTER_BUFFER_BIT_EXT |
                 VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT |
                 VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR |
                 VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR | VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR,
    };
    EXPECT_VK(vkCreateBuffer(device, &info, NULL, &buffer->handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer->handle, &needs);
    EXPECT_VK(vkBindBufferMemory(device, buffer->handle, test_memory_new(t, needs.size, &buffer->data), 0));
    TEST_OWN(t, Buffer, buffer->handle);

    VkBufferDeviceAddressInfo address = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer->handle};
    buffer->address = vkGetBufferDeviceAddress(device, &address);
    if (contents)
        memcpy(buffer->data, contents, size_bytes);
    return buffer;
}

VkBufferView test_buffer_view_new(struct test *t, const struct test_buffer *buffer, VkFormat format)
{
    VkDevice device = test_gpu(t)->device;
    VkFormatProperties properties;
    vkGetPhysicalDeviceFormatProperties(test_gpu(t)->physical, format, &properties);
    VkBufferUsageFlags2CreateInfo usage = {VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO,
                                           .usage = VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT};
    if (properties.bufferFeatures & VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT)
        usage.usage |= VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT;
    VkBufferViewCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, &usage, .buffer = buffer->handle,
                                   .format = format, .range = VK_WHOLE_SIZE};
    VkBufferView view;
    EXPECT_VK(vkCreateBufferView(device, &info, NULL, &view));
    TEST_OWN(t, BufferView, view);
    return view;
}

static VkImageUsageFlags allowed_usage(struct test *t, const struct test_image_desc *desc)
{
    VkFormatProperties properties;
    vkGetPhysicalDeviceFormatProperties(test_gpu(t)->physical, desc->format, &properties);
    VkFormatFeatureFlags features = desc->tiling ? properties.linearTilingFeatures : properties.optimalTilingFeatures;
    VkImageUsageFlags usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    if (features & VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT)
        usage |= VK_IMAGE_USAGE_SAMPLED_BIT;
    if (features & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT)
        usage |= VK_IMAGE_USAGE_STORAGE_BIT;
    if (features & VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT)
        usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
    if (features & VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT)
        usage |= VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
    return usage;
}

static struct test_image_desc with_defaults(struct test *t, struct test_image_desc desc)
{
    if (!desc.typed)
        desc.view_type = desc.depth    ? VK_IMAGE_VIEW_TYPE_3D
                         : desc.layers ? VK_IMAGE_VIEW_TYPE_2D_ARRAY
                                       : VK_IMAGE_VIEW_TYPE_2D;
    if (desc.view_type == VK_IMAGE_VIEW_TYPE_CUBE || desc.view_type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY)
        desc.flags |= VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT;
    desc.width = MAX(desc.width, 1);
    desc.height = MAX(desc.height, 1);
    desc.depth = MAX(desc.depth, 1);
    desc.layers = MAX(desc.layers, 1);
    desc.levels = MAX(desc.levels, 1);
    desc.samples = MAX(desc.samples, VK_SAMPLE_COUNT_1_BIT);
    if (!desc.usage)
        desc.usage = allowed_usage(t, &desc);
    return desc;
}

static VkImageType image_type(VkImageViewType view_type)
{
    if (view_type == VK_IMAGE_VIEW_TYPE_1D || view_type == VK_IMAGE_VIEW_TYPE_1D_ARRAY)
        return VK_IMAGE_TYPE_1D;
    return view_type == VK_IMAGE_VIEW_TYPE_3D ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D;
}

struct test_image *test_image_new(struct test *t, const struct test_image_desc *desc)
{
    VkDevice device = test_gpu(t)->device;
    struct test_image *image = test_alloc(t, sizeof(*image));
    *image = (struct test_image){t, with_defaults(t, *desc), format_aspects(desc->format)};
    desc = &image->desc;
    VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .flags = desc->flags,
        .imageType = image_type(desc->view_type),
        .format = desc->format,
        .extent = {desc->width, desc->height, desc->depth},
        .mipLevels = desc->levels,
        .arrayLayers = desc->layers,
        .samples = desc->samples,
        .tiling = desc->tiling,
        .usage = desc->usage,
    };
    EXPECT_VK(vkCreateImage(device, &info, NULL, &image->handle));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image->handle, &needs);
    EXPECT_VK(vkBindImageMemory(device, image->handle, test_memory_new(t, needs.size, NULL), 0));
    TEST_OWN(t, Image, image->handle);

    VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
        .image = image->handle,
        .subresourceRange = {image->aspects, 0, desc->levels, 0, VK_REMAINING_ARRAY_LAYERS},
    };
    vkCmdPipelineBarrier(test_commands(t), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                         NULL, 0, NULL, 1, &barrier);

    if (!desc->viewless && desc->usage & ~(VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                           VK_IMAGE_USAGE_HOST_TRANSFER_BIT))
        image->view = test_view_new(image, (VkImageViewCreateInfo){.viewType = desc->view_type});
    return image;
}

VkImageView test_view_new(const struct test_image *image, VkImageViewCreateInfo info)
{
    VkImageSubresourceRange *range = &info.subresourceRange;
    info.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO;
    info.image = image->handle;
    info.format = info.format ? info.format : image->desc.format;
    range->aspectMask = range->aspectMask ? range->aspectMask : image->aspects;
    range->levelCount = range->levelCount ? range->levelCount : VK_REMAINING_MIP_LEVELS;
    range->layerCount = range->layerCount ? range->layerCount : VK_REMAINING_ARRAY_LAYERS;
    VkImageView view;
    EXPECT_VK(vkCreateImageView(test_gpu(image->test)->device, &info, NULL, &view));
    TEST_OWN(image->test, ImageView, view);
    return view;
}

VkSampler test_sampler_new(struct test *t, VkSamplerCreateInfo info)
{
    info.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO;
    VkSampler sampler;
    EXPECT_VK(vkCreateSampler(test_gpu(t)->device, &info, NULL, &sampler));
    TEST_OWN(t, Sampler, sampler);
    return sampler;
}

static struct test_buffer *stage_level(const struct test_image *image, VkImageAspectFlags aspect, uint32_t level,
                                       const void *texels, VkBufferImageCopy *region)
{
    const struct test_image_desc *desc = &image->desc;
    const struct test_format_row *row = find_format(desc->format);
    VkExtent3D extent = {MAX(desc->width >> level, 1), MAX(desc->height >> level, 1), MAX(desc->depth >> level, 1)};
    *region = (VkBufferImageCopy){.imageSubresource = {chosen_aspect(desc->format, aspect), level, 0, desc->layers},
                                  .imageExtent = extent};
    size_t blocks = (size_t)DIV_ROUND_UP(extent.width, row->block_width) *
                    DIV_ROUND_UP(extent.height, row->block_height) * extent.depth * desc->layers;
    return test_buffer_new(image->test, blocks * test_texel_bytes(desc->format, aspect), texels);
}

void test_image_write(const struct test_image *image, VkImageAspectFlags aspect, uint32_t level, const void *texels)
{
    VkBufferImageCopy region;
    struct test_buffer *buffer = stage_level(image, aspect, level, texels, &region);
    vkCmdCopyBufferToImage(test_commands(image->test), buffer->handle, image->handle, VK_IMAGE_LAYOUT_GENERAL, 1,
                           &region);
    test_barrier(image->test);
}

void *test_image_read(const struct test_image *image, VkImageAspectFlags aspect, uint32_t level)
{
    VkBufferImageCopy region;
    struct test_buffer *buffer = stage_level(image, aspect, level, NULL, &region);
    test_barrier(image->test);
    vkCmdCopyImageToBuffer(test_commands(image->test), image->handle, VK_IMAGE_LAYOUT_GENERAL, buffer->handle, 1,
                           &region);
    test_submit(image->test);
    return buffer->data;
}

#include "resource.h"
#include "blocks.h"

#include <stdlib.h>
#include <string.h>

static VkDeviceMemory allocate_memory(Gpu *gpu, VkMemoryRequirements needs, VkMemoryPropertyFlags flags)
{
    for (uint32_t i = 0; i < gpu->memory.memoryTypeCount; i++) {
        if (!(needs.memoryTypeBits >> i & 1) || (gpu->memory.memoryTypes[i].propertyFlags & flags) != flags)
            continue;
        VkMemoryAllocateFlagsInfo addressed = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                               .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
        VkMemoryAllocateInfo info = {
            .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
            .pNext = gpu->buffer_usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT ? &addressed : NULL,
            .allocationSize = needs.size,
            .memoryTypeIndex = i,
        };
        VkDeviceMemory memory;
        CHECK(vkAllocateMemory(gpu->device, &info, NULL, &memory));
        gpu_own(gpu, VK_OBJECT_TYPE_DEVICE_MEMORY, (uint64_t)memory);
        return memory;
    }
    fail("no memory type has flags %#x", flags);
}

Buffer buffer_create(Gpu *gpu, size_t size, VkBufferUsageFlags usage, const void *contents)
{
    Buffer buffer = {.size = size};
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = size,
        .usage = usage | gpu->buffer_usage,
    };
    CHECK(vkCreateBuffer(gpu->device, &info, NULL, &buffer.handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, buffer.handle, &needs);
    VkDeviceMemory memory =
        allocate_memory(gpu, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    gpu_own(gpu, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer.handle);
    CHECK(vkBindBufferMemory(gpu->device, buffer.handle, memory, 0));
    CHECK(vkMapMemory(gpu->device, memory, 0, VK_WHOLE_SIZE, 0, &buffer.data));
    if (info.usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT)
        buffer.address = vkGetBufferDeviceAddress(
            gpu->device,
            &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer.handle});
    if (contents)
        memcpy(buffer.data, contents, size);
    return buffer;
}

static VkImageSubresourceRange level_range(const Image *image, uint32_t first, uint32_t count)
{
    bool depth = format_is_depth(image->desc.format);
    VkImageAspectFlags aspects = depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
    if (image->desc.format == VK_FORMAT_D32_SFLOAT_S8_UINT)
        aspects |= VK_IMAGE_ASPECT_STENCIL_BIT;
    return (VkImageSubresourceRange){aspects, first, count, 0, image->desc.cube ? 6 : 1};
}

static void bind_sparsely(Gpu *gpu, const Image *image, VkDeviceMemory memory, VkMemoryRequirements needs)
{
    VkSparseImageMemoryRequirements shape;
    vkGetImageSparseMemoryRequirements(gpu->device, image->handle, &(uint32_t){1}, &shape);
    const VkExtent3D block = shape.formatProperties.imageGranularity;
    VkSparseImageMemoryBind *binds = allocate(needs.size / needs.alignment * sizeof *binds);
    uint32_t count = 0;
    for (uint32_t level = 0; level < shape.imageMipTailFirstLod && level < image->desc.levels; level++) {
        const uint32_t width = level_size(image->desc.width, level), height = level_size(image->desc.height, level);
        for (uint32_t y = 0; y < height; y += block.height) {
            for (uint32_t x = 0; x < width; x += block.width) {
                if (level == 0 && (x / block.width + y / block.height) % 3 == 0)
                    continue;
                const VkExtent3D extent = {width < block.width ? width : block.width,
                                           height < block.height ? height : block.height, 1};
                binds[count] = (VkSparseImageMemoryBind){{VK_IMAGE_ASPECT_COLOR_BIT, level},
                                                         {(int32_t)x, (int32_t)y},
                                                         extent,
                                                         memory,
                                                         count * needs.alignment};
                count++;
            }
        }
    }
    const VkSparseMemoryBind tail = {shape.imageMipTailOffset, shape.imageMipTailSize, memory, count * needs.alignment};
    const VkBindSparseInfo info = {
        .sType = VK_STRUCTURE_TYPE_BIND_SPARSE_INFO,
        .imageOpaqueBindCount = shape.imageMipTailFirstLod < image->desc.levels,
        .pImageOpaqueBinds = &(VkSparseImageOpaqueMemoryBindInfo){image->handle, 1, &tail},
        .imageBindCount = 1,
        .pImageBinds = &(VkSparseImageMemoryBindInfo){image->handle, count, binds},
    };
    CHECK(vkQueueBindSparse(gpu->queue, 1, &info, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(gpu->queue));
    free(binds);
}

Image image_create(Gpu *gpu, ImageDesc desc)
{
    desc.levels = desc.levels ? desc.levels : 1;
    desc.samples = desc.samples ? desc.samples : VK_SAMPLE_COUNT_1_BIT;
    Image image = {.desc = desc};
    VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .flags = (desc.cube ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0) |
                 (desc.sparse ? VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT : 0),
        .imageType = desc.depth ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
        .format = desc.format,
        .extent = {desc.width, desc.height, level_size(desc.depth, 0)},
        .mipLevels = desc.levels,
        .arrayLayers = desc.cube ? 6 : 1,
        .samples = desc.samples,
        .tiling = VK_IMAGE_TILING_OPTIMAL,
        .usage = desc.usage,
    };
    CHECK(vkCreateImage(gpu->device, &info, NULL, &image.handle));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu->device, image.handle, &needs);
    VkDeviceMemory memory = allocate_memory(gpu, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    gpu_own(gpu, VK_OBJECT_TYPE_IMAGE, (uint64_t)image.handle);
    if (desc.sparse)
        bind_sparsely(gpu, &image, memory, needs);
    else
        CHECK(vkBindImageMemory(gpu->device, image.handle, memory, 0));

    if (desc.usage & ~(VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT)) {
        VkImageViewCreateInfo view = {
            .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
            .image = image.handle,
            .viewType = desc.cube    ? VK_IMAGE_VIEW_TYPE_CUBE
                        : desc.depth ? VK_IMAGE_VIEW_TYPE_3D
                                     : VK_IMAGE_VIEW_TYPE_2D,
            .format = desc.format,
            .components = desc.swizzle,
            .subresourceRange = level_range(&image, 0, desc.levels),
        };
        CHECK(vkCreateImageView(gpu->device, &view, NULL, &image.view));
        gpu_own(gpu, VK_OBJECT_TYPE_IMAGE_VIEW, (uint64_t)image.view);
    }
    return image;
}

Image attachment_create(Gpu *gpu, VkFormat format, uint32_t width, uint32_t height, VkImageUsageFlags usage)
{
    usage |=
        format_is_depth(format) ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    return image_create(gpu, (ImageDesc){format, width, height, .usage = usage});
}

void image_upload(Gpu *gpu, const Image *image, const void *texels, VkImageLayout layout)
{
    VkBufferImageCopy regions[16];
    uint32_t levels = image->desc.levels;
    BlockShape block = block_shape(image->desc.format);
    if (!block.side)
        block = (BlockShape){1, format_size(image->desc.format)};
    size_t size = 0;
    for (uint32_t level = 0; level < levels; level++) {
        regions[level] = level_region(image, level, size);
        VkExtent3D extent = regions[level].imageExtent;
        size_t blocks =
            (size_t)((extent.width - 1) / block.side + 1) * ((extent.height - 1) / block.side + 1) * extent.depth;
        size += blocks * regions[level].imageSubresource.layerCount * block.bytes;
    }
    size_t mark = gpu_mark(gpu);
    Buffer staging = buffer_create(gpu, size, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, texels);
    VkCommandBuffer cmd = gpu_begin(gpu);
    cmd_transition(cmd, image, 0, levels, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    vkCmdCopyBufferToImage(cmd, staging.handle, image->handle, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, levels, regions);
    cmd_transition(cmd, image, 0, levels, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, layout);
    gpu_finish(gpu);
    gpu_release(gpu, mark);
}

static VkSampler make_sampler(Gpu *gpu, bool linear, VkSamplerAddressMode address, bool compare, float anisotropy)
{
    VkSamplerCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
        .magFilter = linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST,
        .minFilter = linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST,
        .mipmapMode = linear ? VK_SAMPLER_MIPMAP_MODE_LINEAR : VK_SAMPLER_MIPMAP_MODE_NEAREST,
        .addressModeU = address,
        .addressModeV = address,
        .addressModeW = address,
        .anisotropyEnable = anisotropy > 1,
        .maxAnisotropy = anisotropy,
        .compareEnable = compare,
        .compareOp = VK_COMPARE_OP_LESS_OR_EQUAL,
        .maxLod = VK_LOD_CLAMP_NONE,
    };
    VkSampler sampler;
    CHECK(vkCreateSampler(gpu->device, &info, NULL, &sampler));
    gpu_own(gpu, VK_OBJECT_TYPE_SAMPLER, (uint64_t)sampler);
    return sampler;
}

VkSampler sampler_create(Gpu *gpu, VkSamplerAddressMode address, bool compare)
{
    return make_sampler(gpu, true, address, compare, 0);
}

VkSampler sampler_create_nearest(Gpu *gpu)
{
    return make_sampler(gpu, false, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, false, 0);
}

VkSampler sampler_create_anisotropic(Gpu *gpu, float anisotropy)
{
    return make_sampler(gpu, true, VK_SAMPLER_ADDRESS_MODE_REPEAT, false, anisotropy);
}

void cmd_transition(VkCommandBuffer cmd, const Image *image, uint32_t first_level, uint32_t levels, VkImageLayout from,
                    VkImageLayout to)
{
    VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .oldLayout = from,
        .newLayout = to,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image->handle,
        .subresourceRange = level_range(image, first_level, levels),
    };
    vkCmdPipelineBarrier(cmd, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0,
                         NULL, 1, &barrier);
}

void cmd_read_image(VkCommandBuffer cmd, const Image *image, const Buffer *buffer)
{
    VkBufferImageCopy region = level_region(image, 0, 0);
    vkCmdCopyImageToBuffer(cmd, image->handle, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, buffer->handle, 1, &region);
}

VkBufferImageCopy level_region(const Image *image, uint32_t level, size_t buffer_offset)
{
    return (VkBufferImageCopy){
        .bufferOffset = buffer_offset,
        .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, image->desc.cube ? 6 : 1},
        .imageExtent = {level_size(image->desc.width, level), level_size(image->desc.height, level),
                        level_size(image->desc.depth, level)},
    };
}

uint32_t level_size(uint32_t size, uint32_t level)
{
    return size >> level ? size >> level : 1;
}

uint32_t level_count(uint32_t width, uint32_t height)
{
    uint32_t levels = 1;
    while ((width | height) >> levels)
        levels++;
    return levels;
}

uint32_t format_size(VkFormat format)
{
    switch (format) {
    case VK_FORMAT_R8_UNORM: return 1;
    case VK_FORMAT_R8G8_UNORM: return 2;
    case VK_FORMAT_R8G8B8A8_UNORM:
    case VK_FORMAT_R8G8B8A8_SRGB:
    case VK_FORMAT_R8G8B8A8_SNORM:
    case VK_FORMAT_R8G8B8A8_UINT:
    case VK_FORMAT_R16G16_SFLOAT: return 4;
    case VK_FORMAT_R32G32_SFLOAT:
    case VK_FORMAT_R16G16B16A16_SFLOAT:
    case VK_FORMAT_R16G16B16A16_SNORM: return 8;
    case VK_FORMAT_R32G32B32_SFLOAT: return 12;
    case VK_FORMAT_R32G32B32A32_SFLOAT: return 16;
    default: fail("the size of format %d is not known", format);
    }
}

bool format_is_depth(VkFormat format)
{
    return format == VK_FORMAT_D16_UNORM || format == VK_FORMAT_D32_SFLOAT || format == VK_FORMAT_D32_SFLOAT_S8_UINT;
}

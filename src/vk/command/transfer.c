/* Copies, clears, blits and resolves: one transfer for each region, recorded or, for a host copy, run at once. Image
 * layouts mean nothing in memory, and are ignored. */
#include "vk/command/command_buffer.h"
#include "vk/resource/image.h"

#define RECORD_TRANSFER(cmd, its_kind, ...)                                                                            \
    EXEC_RECORD(vk_cmd_stream(cmd), transfer, {.kind = EXEC_TRANSFER_##its_kind, __VA_ARGS__})

/* These serve the several structures that Vulkan has for each kind of region. */
#define IMAGE_COPY(source, target, region)                                                                             \
    {                                                                                                                  \
        vk_image_texels(target), vk_image_texels(source),                                                              \
        {                                                                                                              \
            (region)->srcSubresource, (region)->srcOffset, (region)->dstSubresource, (region)->dstOffset,              \
                (region)->extent                                                                                       \
        }                                                                                                              \
    }
#define MEMORY_IMAGE_COPY(image, memory, row_length, image_height, region, raw)                                        \
    {vk_image_texels(image), memory, row_length, image_height, (region)->imageSubresource, (region)->imageOffset,      \
     (region)->imageExtent,  raw}

VKAPI_ATTR void VKAPI_CALL scoria_CmdCopyBuffer2(VkCommandBuffer cmd, const VkCopyBufferInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++) {
        const VkBufferCopy2 *region = &info->pRegions[i];
        struct abi_span source = vk_buffer_span(info->srcBuffer, region->srcOffset, region->size);
        struct abi_span target = vk_buffer_span(info->dstBuffer, region->dstOffset, source.size_bytes);
        RECORD_TRANSFER(cmd, COPY_MEMORY, .memory_copy = {target.data, source.data, target.size_bytes});
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdUpdateBuffer(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset,
                                                  VkDeviceSize size, const void *data)
{
    struct abi_span target = vk_buffer_span(buffer, offset, size);
    const void *copy = exec_stream_copy(vk_cmd_stream(cmd), data, target.size_bytes);
    RECORD_TRANSFER(cmd, COPY_MEMORY, .memory_copy = {target.data, copy, target.size_bytes});
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdFillBuffer(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset,
                                                VkDeviceSize size, uint32_t word)
{
    struct abi_span span = vk_buffer_span(buffer, offset, size);
    RECORD_TRANSFER(cmd, FILL_MEMORY, .memory_fill = {span.data, span.size_bytes, word});
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdCopyImage2(VkCommandBuffer cmd, const VkCopyImageInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        RECORD_TRANSFER(cmd, COPY_IMAGE, .image_copy = IMAGE_COPY(info->srcImage, info->dstImage, &info->pRegions[i]));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdResolveImage2(VkCommandBuffer cmd, const VkResolveImageInfo2 *info)
{
    const VkResolveImageModeInfoKHR average = {.resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT};
    const VkResolveImageModeInfoKHR *modes = VK_FIND(info, VkResolveImageModeInfoKHR);
    if (!modes)
        modes = &average;
    for (uint32_t i = 0; i < info->regionCount; i++)
        RECORD_TRANSFER(cmd, RESOLVE_IMAGE,
                        .image_resolve = {IMAGE_COPY(info->srcImage, info->dstImage, &info->pRegions[i]),
                                          modes->resolveMode, modes->stencilResolveMode,
                                          modes->flags & VK_RESOLVE_IMAGE_SKIP_TRANSFER_FUNCTION_BIT_KHR});
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBlitImage2(VkCommandBuffer cmd, const VkBlitImageInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++) {
        const VkImageBlit2 *at = &info->pRegions[i];
        const VkImageBlit region = {at->srcSubresource,
                                    {at->srcOffsets[0], at->srcOffsets[1]},
                                    at->dstSubresource,
                                    {at->dstOffsets[0], at->dstOffsets[1]}};
        RECORD_TRANSFER(
            cmd, BLIT_IMAGE,
            .image_blit = {vk_image_texels(info->dstImage), vk_image_texels(info->srcImage), region, info->filter});
    }
}

static struct exec_memory_image_copy buffer_image_copy(VkBuffer buffer, VkImage image, const VkBufferImageCopy2 *region)
{
    return (struct exec_memory_image_copy)MEMORY_IMAGE_COPY(image, vk_buffer_at(buffer, region->bufferOffset),
                                                            region->bufferRowLength, region->bufferImageHeight, region,
                                                            false);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdCopyBufferToImage2(VkCommandBuffer cmd, const VkCopyBufferToImageInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        RECORD_TRANSFER(cmd, MEMORY_TO_IMAGE,
                        .memory_image_copy = buffer_image_copy(info->srcBuffer, info->dstImage, &info->pRegions[i]));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdCopyImageToBuffer2(VkCommandBuffer cmd, const VkCopyImageToBufferInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        RECORD_TRANSFER(cmd, IMAGE_TO_MEMORY,
                        .memory_image_copy = buffer_image_copy(info->dstBuffer, info->srcImage, &info->pRegions[i]));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdClearColorImage(VkCommandBuffer cmd, VkImage image, VkImageLayout layout,
                                                     const VkClearColorValue *value, uint32_t count,
                                                     const VkImageSubresourceRange *ranges)
{
    for (uint32_t i = 0; i < count; i++)
        RECORD_TRANSFER(cmd, CLEAR_IMAGE, .image_clear = {vk_image_texels(image), ranges[i], {.color = *value}});
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdClearDepthStencilImage(VkCommandBuffer cmd, VkImage image, VkImageLayout layout,
                                                            const VkClearDepthStencilValue *value, uint32_t count,
                                                            const VkImageSubresourceRange *ranges)
{
    for (uint32_t i = 0; i < count; i++)
        RECORD_TRANSFER(cmd, CLEAR_IMAGE, .image_clear = {vk_image_texels(image), ranges[i], {.depthStencil = *value}});
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CopyMemoryToImage(VkDevice device, const VkCopyMemoryToImageInfo *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++) {
        const VkMemoryToImageCopy *region = &info->pRegions[i];
        const struct exec_memory_image_copy copy =
            MEMORY_IMAGE_COPY(info->dstImage, (void *)region->pHostPointer, region->memoryRowLength,
                              region->memoryImageHeight, region, info->flags & VK_HOST_IMAGE_COPY_MEMCPY_BIT);
        exec_transfer_run(NULL,
                          &(struct exec_transfer){.kind = EXEC_TRANSFER_MEMORY_TO_IMAGE, .memory_image_copy = copy});
    }
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CopyImageToMemory(VkDevice device, const VkCopyImageToMemoryInfo *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++) {
        const VkImageToMemoryCopy *region = &info->pRegions[i];
        const struct exec_memory_image_copy copy =
            MEMORY_IMAGE_COPY(info->srcImage, region->pHostPointer, region->memoryRowLength, region->memoryImageHeight,
                              region, info->flags & VK_HOST_IMAGE_COPY_MEMCPY_BIT);
        exec_transfer_run(NULL,
                          &(struct exec_transfer){.kind = EXEC_TRANSFER_IMAGE_TO_MEMORY, .memory_image_copy = copy});
    }
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CopyImageToImage(VkDevice device, const VkCopyImageToImageInfo *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++) {
        const struct exec_image_copy copy = IMAGE_COPY(info->srcImage, info->dstImage, &info->pRegions[i]);
        exec_transfer_run(NULL, &(struct exec_transfer){.kind = EXEC_TRANSFER_COPY_IMAGE, .image_copy = copy});
    }
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_TransitionImageLayout(VkDevice device, uint32_t count,
                                                            const VkHostImageLayoutTransitionInfo *transitions)
{
    return VK_SUCCESS;
}

/* Copies whose parameters are read when they run. Addresses are the application's word; a region that leaves its image
 * is left out. */
#include "exec/internal.h"

static void *pointer_from(VkDeviceAddress address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

void exec_do_copy_memory_indirect(struct exec_queue *queue, const struct exec_cmd_copy_memory_indirect *command)
{
    for (uint32_t i = 0; i < command->count; i++) {
        VkCopyMemoryIndirectCommandKHR copy;
        memcpy(&copy, pointer_from(command->address + i * command->stride_bytes), sizeof(copy));
        const struct exec_memory_copy bytes = {pointer_from(copy.dstAddress), pointer_from(copy.srcAddress), copy.size};
        exec_do_transfer(queue, &(struct exec_cmd_transfer){{EXEC_TRANSFER_COPY_MEMORY, .memory_copy = bytes}});
    }
}

static bool fits(int32_t offset, uint32_t length, uint32_t limit)
{
    return length && (uint32_t)offset <= limit && length <= limit - (uint32_t)offset;
}

void exec_do_copy_to_image_indirect(struct exec_queue *queue, const struct exec_cmd_copy_to_image_indirect *command)
{
    VkCopyMemoryToImageIndirectCommandKHR copy;
    memcpy(&copy, pointer_from(command->address), sizeof(copy));
    const VkImageSubresourceLayers *subresource = &command->subresource;
    const struct format_layout *plane =
        &command->image->planes[format_aspect_plane(format_info(command->image->format), subresource->aspectMask)];
    if (subresource->mipLevel >= plane->level_count)
        return;

    /* In these commands the layers also stand for a volume's steps of depth. */
    const struct format_level *level = &plane->levels[subresource->mipLevel];
    copy.imageOffset.z = (int32_t)subresource->baseArrayLayer;
    copy.imageExtent.depth = MIN(subresource->layerCount, level->sheets - subresource->baseArrayLayer);
    if (!fits(copy.imageOffset.x, copy.imageExtent.width, level->width) ||
        !fits(copy.imageOffset.y, copy.imageExtent.height, level->height) ||
        !fits(copy.imageOffset.z, copy.imageExtent.depth, level->sheets))
        return;
    if (!plane->volume) {
        copy.imageOffset.z = 0;
        copy.imageExtent.depth = 1;
    }
    const struct exec_memory_image_copy region = {command->image,       pointer_from(copy.srcAddress),
                                                  copy.bufferRowLength, copy.bufferImageHeight,
                                                  *subresource,         copy.imageOffset,
                                                  copy.imageExtent};
    exec_do_transfer(queue, &(struct exec_cmd_transfer){{EXEC_TRANSFER_MEMORY_TO_IMAGE, .memory_image_copy = region}});
}

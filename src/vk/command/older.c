/* Vulkan 1.0's transfers and submissions, translated to the commands that replaced them. Only what those read is
 * filled in. Regions are independent, so they are translated one at a time. */
#include "vk/queue/queue.h"

VKAPI_ATTR void VKAPI_CALL scoria_CmdCopyBuffer(VkCommandBuffer cmd, VkBuffer source, VkBuffer target, uint32_t count,
                                                const VkBufferCopy *regions)
{
    for (const VkBufferCopy *at = regions; count--; at++) {
        const VkBufferCopy2 region = {VK_STYPE_VkBufferCopy2, NULL, at->srcOffset, at->dstOffset, at->size};
        const VkCopyBufferInfo2 info = {VK_STYPE_VkCopyBufferInfo2, NULL, source, target, 1, &region};
        scoria_CmdCopyBuffer2(cmd, &info);
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdCopyImage(VkCommandBuffer cmd, VkImage source, VkImageLayout source_layout,
                                               VkImage target, VkImageLayout target_layout, uint32_t count,
                                               const VkImageCopy *regions)
{
    for (const VkImageCopy *at = regions; count--; at++) {
        const VkImageCopy2 region = {VK_STYPE_VkImageCopy2, NULL,          at->srcSubresource, at->srcOffset,
                                     at->dstSubresource,    at->dstOffset, at->extent};
        const VkCopyImageInfo2 info = {
            VK_STYPE_VkCopyImageInfo2, NULL, source, source_layout, target, target_layout, 1, &region};
        scoria_CmdCopyImage2(cmd, &info);
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdResolveImage(VkCommandBuffer cmd, VkImage source, VkImageLayout source_layout,
                                                  VkImage target, VkImageLayout target_layout, uint32_t count,
                                                  const VkImageResolve *regions)
{
    for (const VkImageResolve *at = regions; count--; at++) {
        const VkImageResolve2 region = {VK_STYPE_VkImageResolve2, NULL,          at->srcSubresource, at->srcOffset,
                                        at->dstSubresource,       at->dstOffset, at->extent};
        const VkResolveImageInfo2 info = {
            VK_STYPE_VkResolveImageInfo2, NULL, source, source_layout, target, target_layout, 1, &region};
        scoria_CmdResolveImage2(cmd, &info);
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBlitImage(VkCommandBuffer cmd, VkImage source, VkImageLayout source_layout,
                                               VkImage target, VkImageLayout target_layout, uint32_t count,
                                               const VkImageBlit *regions, VkFilter filter)
{
    for (const VkImageBlit *at = regions; count--; at++) {
        const VkImageBlit2 region = {VK_STYPE_VkImageBlit2, NULL,
                                     at->srcSubresource,    {at->srcOffsets[0], at->srcOffsets[1]},
                                     at->dstSubresource,    {at->dstOffsets[0], at->dstOffsets[1]}};
        const VkBlitImageInfo2 info = {
            VK_STYPE_VkBlitImageInfo2, NULL, source, source_layout, target, target_layout, 1, &region, filter};
        scoria_CmdBlitImage2(cmd, &info);
    }
}

static VkBufferImageCopy2 newer_region(const VkBufferImageCopy *at)
{
    return (VkBufferImageCopy2){VK_STYPE_VkBufferImageCopy2,
                                NULL,
                                at->bufferOffset,
                                at->bufferRowLength,
                                at->bufferImageHeight,
                                at->imageSubresource,
                                at->imageOffset,
                                at->imageExtent};
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdCopyBufferToImage(VkCommandBuffer cmd, VkBuffer source, VkImage target,
                                                       VkImageLayout layout, uint32_t count,
                                                       const VkBufferImageCopy *regions)
{
    for (const VkBufferImageCopy *at = regions; count--; at++) {
        const VkBufferImageCopy2 region = newer_region(at);
        const VkCopyBufferToImageInfo2 info = {
            VK_STYPE_VkCopyBufferToImageInfo2, NULL, source, target, layout, 1, &region};
        scoria_CmdCopyBufferToImage2(cmd, &info);
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdCopyImageToBuffer(VkCommandBuffer cmd, VkImage source, VkImageLayout layout,
                                                       VkBuffer target, uint32_t count,
                                                       const VkBufferImageCopy *regions)
{
    for (const VkBufferImageCopy *at = regions; count--; at++) {
        const VkBufferImageCopy2 region = newer_region(at);
        const VkCopyImageToBufferInfo2 info = {
            VK_STYPE_VkCopyImageToBufferInfo2, NULL, source, layout, target, 1, &region};
        scoria_CmdCopyImageToBuffer2(cmd, &info);
    }
}

/* Fills the memory at `*next`, and moves that on. `values` may be shorter than the list, if no timeline is past it. */
static const VkSemaphoreSubmitInfo *newer_semaphores(VkSemaphoreSubmitInfo **next, uint32_t count,
                                                     const VkSemaphore *semaphores, uint32_t value_count,
                                                     const uint64_t *values)
{
    VkSemaphoreSubmitInfo *newer = *next;
    for (uint32_t i = 0; i < count; i++)
        newer[i] =
            (VkSemaphoreSubmitInfo){.semaphore = semaphores[i], .value = values && i < value_count ? values[i] : 0};
    *next += count;
    return newer;
}

static VkSubmitInfo2 newer_submit(const VkSubmitInfo *older, VkSemaphoreSubmitInfo **semaphores,
                                  VkCommandBufferSubmitInfo *buffers)
{
    static const VkTimelineSemaphoreSubmitInfo no_values;
    const VkTimelineSemaphoreSubmitInfo *values = VK_FIND(older, VkTimelineSemaphoreSubmitInfo);
    if (!values)
        values = &no_values;
    for (uint32_t i = 0; i < older->commandBufferCount; i++)
        buffers[i] = (VkCommandBufferSubmitInfo){.commandBuffer = older->pCommandBuffers[i]};

    VkSubmitInfo2 newer = {.waitSemaphoreInfoCount = older->waitSemaphoreCount,
                           .commandBufferInfoCount = older->commandBufferCount,
                           .pCommandBufferInfos = buffers,
                           .signalSemaphoreInfoCount = older->signalSemaphoreCount};
    newer.pWaitSemaphoreInfos = newer_semaphores(semaphores, older->waitSemaphoreCount, older->pWaitSemaphores,
                                                 values->waitSemaphoreValueCount, values->pWaitSemaphoreValues);
    newer.pSignalSemaphoreInfos = newer_semaphores(semaphores, older->signalSemaphoreCount, older->pSignalSemaphores,
                                                   values->signalSemaphoreValueCount, values->pSignalSemaphoreValues);
    return newer;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *submits,
                                                  VkFence fence)
{
    struct vk_device *device = vk_queue_from_handle(queue)->device;
    size_t semaphore_count = 0, buffer_count = 0, size_bytes = count * sizeof(VkSubmitInfo2);
    for (uint32_t i = 0; i < count; i++) {
        semaphore_count += submits[i].waitSemaphoreCount + submits[i].signalSemaphoreCount;
        buffer_count += submits[i].commandBufferCount;
    }
    size_t semaphores_at = vk_reserve(&size_bytes, semaphore_count, sizeof(VkSemaphoreSubmitInfo));
    size_t buffers_at = vk_reserve(&size_bytes, buffer_count, sizeof(VkCommandBufferSubmitInfo));
    VkSubmitInfo2 *newer = vk_host_alloc(&device->allocator, size_bytes, VK_SYSTEM_ALLOCATION_SCOPE_COMMAND);
    if (!newer)
        return vk_no_memory(device, "a submission");

    VkSemaphoreSubmitInfo *semaphores = vk_at(newer, semaphores_at);
    VkCommandBufferSubmitInfo *buffers = vk_at(newer, buffers_at);
    for (uint32_t i = 0; i < count; i++) {
        newer[i] = newer_submit(&submits[i], &semaphores, buffers);
        buffers += submits[i].commandBufferCount;
    }
    VkResult result = scoria_QueueSubmit2(queue, count, newer, fence);
    vk_host_free(&device->allocator, newer);
    return result;
}

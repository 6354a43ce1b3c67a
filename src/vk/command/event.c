/* Events and barriers. A command outside a render pass has finished before the next one starts, so only a barrier
 * inside a pass is recorded, and no stage or access mask matters but to say whether it stays within a pixel. */
#include "vk/command/command_buffer.h"

struct vk_event {
    struct vk_object object;
    struct exec_event state;
};

VK_DEFINE_CASTS(vk_event, VkEvent)

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateEvent(VkDevice device_handle, const VkEventCreateInfo *info,
                                                  const VkAllocationCallbacks *allocator, VkEvent *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_event *event = vk_object_new(device, allocator, sizeof(*event), VK_OBJECT_TYPE_EVENT);
    if (!event)
        return vk_no_memory(device, "an event");
    *out = vk_event_to_handle(event);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyEvent(VkDevice device, VkEvent event, const VkAllocationCallbacks *allocator)
{
    vk_object_free(vk_device_from_handle(device), allocator, vk_event_from_handle(event));
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetEventStatus(VkDevice device, VkEvent event)
{
    VkResult status = vk_device_status(vk_device_from_handle(device));
    if (status != VK_SUCCESS)
        return status;
    return exec_event_is_set(&vk_event_from_handle(event)->state) ? VK_EVENT_SET : VK_EVENT_RESET;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_SetEvent(VkDevice device, VkEvent event)
{
    exec_event_set(&vk_event_from_handle(event)->state, true);
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_ResetEvent(VkDevice device, VkEvent event)
{
    exec_event_set(&vk_event_from_handle(event)->state, false);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetEvent2(VkCommandBuffer cmd, VkEvent event, const VkDependencyInfo *dependency)
{
    EXEC_RECORD(vk_cmd_stream(cmd), set_event, &vk_event_from_handle(event)->state, true);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetEvent(VkCommandBuffer cmd, VkEvent event, VkPipelineStageFlags stages)
{
    scoria_CmdSetEvent2(cmd, event, NULL);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdResetEvent2(VkCommandBuffer cmd, VkEvent event, VkPipelineStageFlags2 stages)
{
    EXEC_RECORD(vk_cmd_stream(cmd), set_event, &vk_event_from_handle(event)->state, false);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdResetEvent(VkCommandBuffer cmd, VkEvent event, VkPipelineStageFlags stages)
{
    scoria_CmdResetEvent2(cmd, event, stages);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdPipelineBarrier2(VkCommandBuffer cmd, const VkDependencyInfo *dependency)
{
    const VkPipelineStageFlags2 framebuffer_space =
        VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT | VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT |
        VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT;
    if (!vk_cmd_from_handle(cmd)->now.in_pass)
        return;

    VkPipelineStageFlags2 stages = 0;
    for (uint32_t i = 0; i < dependency->memoryBarrierCount; i++)
        stages |= dependency->pMemoryBarriers[i].srcStageMask | dependency->pMemoryBarriers[i].dstStageMask;
    for (uint32_t i = 0; i < dependency->bufferMemoryBarrierCount; i++)
        stages |= dependency->pBufferMemoryBarriers[i].srcStageMask | dependency->pBufferMemoryBarriers[i].dstStageMask;
    for (uint32_t i = 0; i < dependency->imageMemoryBarrierCount; i++)
        stages |= dependency->pImageMemoryBarriers[i].srcStageMask | dependency->pImageMemoryBarriers[i].dstStageMask;
    bool local = dependency->dependencyFlags & VK_DEPENDENCY_BY_REGION_BIT && !(stages & ~framebuffer_space);
    EXEC_RECORD(vk_cmd_stream(cmd), barrier, .framebuffer_local = local);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdPipelineBarrier(VkCommandBuffer cmd, VkPipelineStageFlags before,
                                                     VkPipelineStageFlags after, VkDependencyFlags flags,
                                                     uint32_t memory_count, const VkMemoryBarrier *memory,
                                                     uint32_t buffer_count, const VkBufferMemoryBarrier *buffers,
                                                     uint32_t image_count, const VkImageMemoryBarrier *images)
{
    const VkMemoryBarrier2 barrier = {.srcStageMask = before, .dstStageMask = after};
    scoria_CmdPipelineBarrier2(
        cmd, &(VkDependencyInfo){.dependencyFlags = flags, .memoryBarrierCount = 1, .pMemoryBarriers = &barrier});
}

/* Events are set outside render passes, so nothing that comes before one can still be waiting to be drawn. */
VKAPI_ATTR void VKAPI_CALL scoria_CmdWaitEvents2(VkCommandBuffer cmd, uint32_t count, const VkEvent *events,
                                                 const VkDependencyInfo *dependencies)
{
    for (uint32_t i = 0; i < count; i++)
        EXEC_RECORD(vk_cmd_stream(cmd), wait_event, &vk_event_from_handle(events[i])->state);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdWaitEvents(VkCommandBuffer cmd, uint32_t count, const VkEvent *events,
                                                VkPipelineStageFlags before, VkPipelineStageFlags after,
                                                uint32_t memory_count, const VkMemoryBarrier *memory,
                                                uint32_t buffer_count, const VkBufferMemoryBarrier *buffers,
                                                uint32_t image_count, const VkImageMemoryBarrier *images)
{
    scoria_CmdWaitEvents2(cmd, count, events, NULL);
}

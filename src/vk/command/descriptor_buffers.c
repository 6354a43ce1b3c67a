/* Descriptor buffers. A set in one is laid out like any other, and reaches to the buffer's end, so shaders cannot tell
 * the difference. */
#include "vk/command/resources.h"
#include "vk/descriptor/descriptor.h"
#include "vk/resource/memory.h"
#include <inttypes.h>

VKAPI_ATTR void VKAPI_CALL scoria_CmdBindDescriptorBuffersEXT(VkCommandBuffer handle, uint32_t count,
                                                              const VkDescriptorBufferBindingInfoEXT *infos)
{
    struct vk_cmd *cmd = vk_cmd_from_handle(handle);
    struct abi_span *bound = cmd->now.descriptor_buffers;
    memset(bound, 0, sizeof(cmd->now.descriptor_buffers));
    for (uint32_t i = 0; i < MIN(count, ARRAY_COUNT(cmd->now.descriptor_buffers)); i++) {
        bound[i] = vk_find_descriptor_buffer(cmd->device, infos[i].address);
        if (infos[i].address && !bound[i].data)
            vk_fail(cmd->device, VK_ERROR_VALIDATION_FAILED,
                    "address 0x%" PRIx64 " is in no buffer that was created to hold descriptors", infos[i].address);
    }
}

static void set_offsets(VkCommandBuffer cmd, uint32_t bind_points, uint32_t first, uint32_t count,
                        const uint32_t *buffers, const VkDeviceSize *offsets_bytes)
{
    const struct vk_recording *now = &vk_cmd_from_handle(cmd)->now;
    for (uint32_t i = 0; i < count; i++) {
        const struct abi_span *buffer =
            buffers[i] < ARRAY_COUNT(now->descriptor_buffers) ? &now->descriptor_buffers[buffers[i]] : NULL;
        struct abi_span set = {0};
        if (buffer && offsets_bytes[i] < buffer->size_bytes)
            set = (struct abi_span){(uint8_t *)buffer->data + offsets_bytes[i], buffer->size_bytes - offsets_bytes[i]};
        vk_cmd_bind_set(cmd, bind_points, first + i, set);
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDescriptorBufferOffsets2EXT(VkCommandBuffer cmd,
                                                                    const VkSetDescriptorBufferOffsetsInfoEXT *info)
{
    set_offsets(cmd, vk_bind_points_of(info->stageFlags), info->firstSet, info->setCount, info->pBufferIndices,
                info->pOffsets);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDescriptorBufferOffsetsEXT(VkCommandBuffer cmd, VkPipelineBindPoint bind_point,
                                                                   VkPipelineLayout layout, uint32_t first,
                                                                   uint32_t count, const uint32_t *buffers,
                                                                   const VkDeviceSize *offsets_bytes)
{
    set_offsets(cmd, vk_bind_points_of(vk_stages_of(bind_point)), first, count, buffers, offsets_bytes);
}

/* The stream gets its own copy of the samplers, as the layout may be destroyed before it runs. */
VKAPI_ATTR void VKAPI_CALL scoria_CmdBindDescriptorBufferEmbeddedSamplers2EXT(
    VkCommandBuffer cmd, const VkBindDescriptorBufferEmbeddedSamplersInfoEXT *info)
{
    struct vk_set_layout *layout = vk_pipeline_layout_set(info->layout, info->set);
    uint8_t *data = layout ? exec_stream_copy(vk_cmd_stream(cmd), NULL, layout->size_bytes) : NULL;
    if (!data)
        return;
    vk_descriptors_write_immutable_samplers(&(struct vk_descriptors){layout, data, layout->size_bytes});
    vk_cmd_bind_set(cmd, vk_bind_points_of(info->stageFlags), info->set, (struct abi_span){data, layout->size_bytes});
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBindDescriptorBufferEmbeddedSamplersEXT(VkCommandBuffer cmd,
                                                                             VkPipelineBindPoint bind_point,
                                                                             VkPipelineLayout layout, uint32_t set)
{
    const VkBindDescriptorBufferEmbeddedSamplersInfoEXT info = {VK_STYPE_VkBindDescriptorBufferEmbeddedSamplersInfoEXT,
                                                                NULL, vk_stages_of(bind_point), layout, set};
    scoria_CmdBindDescriptorBufferEmbeddedSamplers2EXT(cmd, &info);
}

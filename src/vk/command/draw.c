/* Draws and dispatches, and the buffers that feed them. */
#include "vk/command/command_buffer.h"
#include "vk/resource/memory.h"

VKAPI_ATTR void VKAPI_CALL scoria_CmdBindVertexBuffers2(VkCommandBuffer cmd, uint32_t first, uint32_t count,
                                                        const VkBuffer *buffers, const VkDeviceSize *offsets,
                                                        const VkDeviceSize *sizes, const VkDeviceSize *strides)
{
    for (uint32_t i = 0; i < count; i++) {
        struct abi_span span = vk_buffer_span(buffers[i], offsets[i], sizes ? sizes[i] : VK_WHOLE_SIZE);
        EXEC_RECORD(vk_cmd_stream(cmd), bind_vertex_buffer, first + i, span);
        if (strides)
            VK_SET_STATE(cmd, VERTEX_STRIDES, vertex_input.stride_bytes[first + i], (uint32_t)strides[i]);
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBindVertexBuffers(VkCommandBuffer cmd, uint32_t first, uint32_t count,
                                                       const VkBuffer *buffers, const VkDeviceSize *offsets)
{
    scoria_CmdBindVertexBuffers2(cmd, first, count, buffers, offsets, NULL, NULL);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBindIndexBuffer2(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset,
                                                      VkDeviceSize size, VkIndexType type)
{
    uint32_t index_bytes = type == VK_INDEX_TYPE_UINT8 ? 1 : 2U << (type == VK_INDEX_TYPE_UINT32);
    EXEC_RECORD(vk_cmd_stream(cmd), bind_index_buffer, vk_buffer_span(buffer, offset, size), index_bytes);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBindIndexBuffer(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset,
                                                     VkIndexType type)
{
    scoria_CmdBindIndexBuffer2(cmd, buffer, offset, VK_WHOLE_SIZE, type);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdDrawMultiEXT(VkCommandBuffer cmd, uint32_t count, const VkMultiDrawInfoEXT *draws,
                                                  uint32_t instance_count, uint32_t first_instance,
                                                  uint32_t stride_bytes)
{
    struct exec_stream *stream = vk_cmd_stream(cmd);
    for (uint32_t i = 0; i < count; i++) {
        const VkMultiDrawInfoEXT *at = (const void *)((const uint8_t *)draws + (size_t)i * stride_bytes);
        EXEC_RECORD(stream, draw, .first = at->firstVertex, .count = at->vertexCount, .first_instance = first_instance,
                    .instance_count = instance_count, .draw_index = i);
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdDrawMultiIndexedEXT(VkCommandBuffer cmd, uint32_t count,
                                                         const VkMultiDrawIndexedInfoEXT *draws,
                                                         uint32_t instance_count, uint32_t first_instance,
                                                         uint32_t stride_bytes, const int32_t *vertex_offset)
{
    struct exec_stream *stream = vk_cmd_stream(cmd);
    for (uint32_t i = 0; i < count; i++) {
        const VkMultiDrawIndexedInfoEXT *at = (const void *)((const uint8_t *)draws + (size_t)i * stride_bytes);
        EXEC_RECORD(stream, draw, .first = at->firstIndex, .count = at->indexCount, .first_instance = first_instance,
                    .instance_count = instance_count,
                    .vertex_offset = vertex_offset ? *vertex_offset : at->vertexOffset, .draw_index = i,
                    .indexed = true);
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdDraw(VkCommandBuffer cmd, uint32_t vertex_count, uint32_t instance_count,
                                          uint32_t first_vertex, uint32_t first_instance)
{
    scoria_CmdDrawMultiEXT(cmd, 1, &(VkMultiDrawInfoEXT){first_vertex, vertex_count}, instance_count, first_instance,
                           0);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdDrawIndexed(VkCommandBuffer cmd, uint32_t index_count, uint32_t instance_count,
                                                 uint32_t first_index, int32_t vertex_offset, uint32_t first_instance)
{
    const VkMultiDrawIndexedInfoEXT draw = {first_index, index_count, vertex_offset};
    scoria_CmdDrawMultiIndexedEXT(cmd, 1, &draw, instance_count, first_instance, 0, NULL);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdDrawIndirectCount(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset,
                                                       VkBuffer count_buffer, VkDeviceSize count_offset,
                                                       uint32_t max_count, uint32_t stride_bytes)
{
    EXEC_RECORD(vk_cmd_stream(cmd), draw_indirect, .commands = vk_buffer_at(buffer, offset),
                .count = vk_buffer_at(count_buffer, count_offset), .max_count = max_count, .stride_bytes = stride_bytes,
                .indexed = false);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdDrawIndirect(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset,
                                                  uint32_t count, uint32_t stride_bytes)
{
    scoria_CmdDrawIndirectCount(cmd, buffer, offset, VK_NULL_HANDLE, 0, count, stride_bytes);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdDrawIndexedIndirectCount(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset,
                                                              VkBuffer count_buffer, VkDeviceSize count_offset,
                                                              uint32_t max_count, uint32_t stride_bytes)
{
    EXEC_RECORD(vk_cmd_stream(cmd), draw_indirect, .commands = vk_buffer_at(buffer, offset),
                .count = vk_buffer_at(count_buffer, count_offset), .max_count = max_count, .stride_bytes = stride_bytes,
                .indexed = true);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdDrawIndexedIndirect(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset,
                                                         uint32_t count, uint32_t stride_bytes)
{
    scoria_CmdDrawIndexedIndirectCount(cmd, buffer, offset, VK_NULL_HANDLE, 0, count, stride_bytes);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdDrawIndirectByteCountEXT(VkCommandBuffer cmd, uint32_t instance_count,
                                                              uint32_t first_instance, VkBuffer buffer,
                                                              VkDeviceSize offset, uint32_t counter_offset_bytes,
                                                              uint32_t vertex_stride_bytes)
{
    EXEC_RECORD(vk_cmd_stream(cmd), draw_byte_count, .counter = vk_buffer_at(buffer, offset),
                .counter_offset_bytes = counter_offset_bytes, .vertex_stride_bytes = vertex_stride_bytes,
                .first_instance = first_instance, .instance_count = instance_count);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdDrawMeshTasksEXT(VkCommandBuffer cmd, uint32_t x, uint32_t y, uint32_t z)
{
    EXEC_RECORD(vk_cmd_stream(cmd), draw_meshes, .max_count = 1, .groups = {x, y, z});
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdDrawMeshTasksIndirectCountEXT(VkCommandBuffer cmd, VkBuffer buffer,
                                                                   VkDeviceSize offset, VkBuffer count_buffer,
                                                                   VkDeviceSize count_offset, uint32_t max_count,
                                                                   uint32_t stride_bytes)
{
    EXEC_RECORD(vk_cmd_stream(cmd), draw_meshes, .commands = vk_buffer_at(buffer, offset),
                .count = vk_buffer_at(count_buffer, count_offset), .max_count = max_count,
                .stride_bytes = stride_bytes);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdDrawMeshTasksIndirectEXT(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset,
                                                              uint32_t count, uint32_t stride_bytes)
{
    scoria_CmdDrawMeshTasksIndirectCountEXT(cmd, buffer, offset, VK_NULL_HANDLE, 0, count, stride_bytes);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdDispatchBase(VkCommandBuffer cmd, uint32_t base_x, uint32_t base_y,
                                                  uint32_t base_z, uint32_t x, uint32_t y, uint32_t z)
{
    EXEC_RECORD(vk_cmd_stream(cmd), dispatch, .base = {base_x, base_y, base_z}, .count = {x, y, z});
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdDispatch(VkCommandBuffer cmd, uint32_t x, uint32_t y, uint32_t z)
{
    scoria_CmdDispatchBase(cmd, 0, 0, 0, x, y, z);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdDispatchIndirect(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset)
{
    EXEC_RECORD(vk_cmd_stream(cmd), dispatch, .indirect_count = vk_buffer_at(buffer, offset));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBindTransformFeedbackBuffersEXT(VkCommandBuffer cmd, uint32_t first,
                                                                     uint32_t count, const VkBuffer *buffers,
                                                                     const VkDeviceSize *offsets,
                                                                     const VkDeviceSize *sizes)
{
    for (uint32_t i = 0; i < count; i++) {
        struct abi_span span = vk_buffer_span(buffers[i], offsets[i], sizes ? sizes[i] : VK_WHOLE_SIZE);
        EXEC_RECORD(vk_cmd_stream(cmd), bind_feedback_buffer, first + i, span);
    }
}

static void set_feedback(VkCommandBuffer cmd, bool active, uint32_t first, uint32_t count, const VkBuffer *counters,
                         const VkDeviceSize *offsets)
{
    struct exec_cmd_set_feedback feedback = {.active = active};
    for (uint32_t i = 0; counters && i < count; i++)
        feedback.counters[first + i] = vk_buffer_at(counters[i], offsets ? offsets[i] : 0);
    exec_record(vk_cmd_stream(cmd), EXEC_OP_set_feedback, &feedback, sizeof(feedback));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBeginTransformFeedbackEXT(VkCommandBuffer cmd, uint32_t first, uint32_t count,
                                                               const VkBuffer *counters, const VkDeviceSize *offsets)
{
    set_feedback(cmd, true, first, count, counters, offsets);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdEndTransformFeedbackEXT(VkCommandBuffer cmd, uint32_t first, uint32_t count,
                                                             const VkBuffer *counters, const VkDeviceSize *offsets)
{
    set_feedback(cmd, false, first, count, counters, offsets);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBeginConditionalRenderingEXT(VkCommandBuffer cmd,
                                                                  const VkConditionalRenderingBeginInfoEXT *info)
{
    EXEC_RECORD(vk_cmd_stream(cmd), set_condition, .predicate = vk_buffer_at(info->buffer, info->offset),
                .inverted = info->flags & VK_CONDITIONAL_RENDERING_INVERTED_BIT_EXT);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdEndConditionalRenderingEXT(VkCommandBuffer cmd)
{
    EXEC_RECORD(vk_cmd_stream(cmd), set_condition, .predicate = NULL);
}

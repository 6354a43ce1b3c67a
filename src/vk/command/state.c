/* Binding pipelines, and the commands that set graphics state. */
#include "vk/command/command_buffer.h"
#include "vk/pipeline/pipeline.h"

void vk_cmd_bind(VkCommandBuffer cmd, const struct exec_cmd_bind_shaders *bind, const struct vk_object *object)
{
    struct exec_stream *stream = vk_cmd_stream(cmd);
    struct exec_cmd_bind_shaders named = *bind;
    /* A copy, since the object may be renamed while the stream runs. */
    if (object && object->name)
        named.name.text = exec_stream_copy(stream, object->name, strlen(object->name) + 1);
    exec_record(stream, EXEC_OP_bind_shaders, &named, sizeof(named));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBindPipeline(VkCommandBuffer cmd, VkPipelineBindPoint bind_point,
                                                  VkPipeline handle)
{
    const struct vk_pipeline *pipeline = vk_pipeline_from_handle(handle);
    vk_cmd_bind(cmd, &pipeline->bind, &pipeline->object);
}

/* Only the attributes and bindings that are given need to be recorded. */
VKAPI_ATTR void VKAPI_CALL scoria_CmdSetVertexInputEXT(VkCommandBuffer cmd, uint32_t binding_count,
                                                       const VkVertexInputBindingDescription2EXT *bindings,
                                                       uint32_t attribute_count,
                                                       const VkVertexInputAttributeDescription2EXT *attributes)
{
    struct state_vertex_input input = {0};
    for (const VkVertexInputBindingDescription2EXT *at = bindings; binding_count--; at++) {
        vk_set_vertex_binding(&input, &(VkVertexInputBindingDescription){at->binding, at->stride, at->inputRate});
        VK_SET_STATE(cmd, VERTEX_STRIDES, vertex_input.stride_bytes[at->binding], at->stride);
        VK_SET_STATE(cmd, VERTEX_INPUT, vertex_input.divisors[at->binding], at->divisor);
    }
    for (const VkVertexInputAttributeDescription2EXT *at = attributes; attribute_count--; at++)
        vk_set_vertex_attribute(
            &input, &(VkVertexInputAttributeDescription){at->location, at->binding, at->format, at->offset});
    const size_t location_count = util_log2(input.attribute_mask | 1) + 1;
    VK_SET_STATE_RUN(cmd, VERTEX_INPUT, vertex_input, &input,
                     offsetof(struct state_vertex_input, attributes[location_count]));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetPrimitiveTopology(VkCommandBuffer cmd, VkPrimitiveTopology topology)
{
    VK_SET_STATE(cmd, TOPOLOGY, assembly.topology, topology);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetPrimitiveRestartEnable(VkCommandBuffer cmd, VkBool32 enable)
{
    VK_SET_STATE(cmd, PRIMITIVE_RESTART, assembly.primitive_restart, enable);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetPatchControlPointsEXT(VkCommandBuffer cmd, uint32_t count)
{
    VK_SET_STATE(cmd, PATCH_CONTROL_POINTS, assembly.patch_control_points, count);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetViewport(VkCommandBuffer cmd, uint32_t first, uint32_t count,
                                                 const VkViewport *viewports)
{
    VK_SET_STATE_RUN(cmd, VIEWPORTS, viewports.viewports[first], viewports, count * sizeof(*viewports));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetViewportWithCount(VkCommandBuffer cmd, uint32_t count,
                                                          const VkViewport *viewports)
{
    VK_SET_STATE(cmd, VIEWPORT_COUNT, viewports.count, count);
    scoria_CmdSetViewport(cmd, 0, count, viewports);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetScissor(VkCommandBuffer cmd, uint32_t first, uint32_t count,
                                                const VkRect2D *scissors)
{
    VK_SET_STATE_RUN(cmd, SCISSORS, viewports.scissors[first], scissors, count * sizeof(*scissors));
}

/* The count must equal that of the viewports. */
VKAPI_ATTR void VKAPI_CALL scoria_CmdSetScissorWithCount(VkCommandBuffer cmd, uint32_t count, const VkRect2D *scissors)
{
    scoria_CmdSetScissor(cmd, 0, count, scissors);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetRasterizerDiscardEnable(VkCommandBuffer cmd, VkBool32 enable)
{
    VK_SET_STATE(cmd, DISCARD, rasterization.discard, enable);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetCullMode(VkCommandBuffer cmd, VkCullModeFlags mode)
{
    VK_SET_STATE(cmd, CULL_MODE, rasterization.cull_mode, mode);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetFrontFace(VkCommandBuffer cmd, VkFrontFace face)
{
    VK_SET_STATE(cmd, FRONT_FACE, rasterization.front_face, face);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetLineWidth(VkCommandBuffer cmd, float width)
{
    VK_SET_STATE(cmd, LINE_WIDTH, rasterization.line_width, width);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetLineStipple(VkCommandBuffer cmd, uint32_t factor, uint16_t pattern)
{
    VK_SET_STATE(cmd, LINE_STIPPLE, rasterization.stipple_factor, factor);
    VK_SET_STATE(cmd, LINE_STIPPLE, rasterization.stipple_pattern, pattern);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthBiasEnable(VkCommandBuffer cmd, VkBool32 enable)
{
    VK_SET_STATE(cmd, DEPTH_BIAS_ENABLE, rasterization.depth_bias, enable);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthBias(VkCommandBuffer cmd, float constant, float clamp, float slope)
{
    const float factors[] = {constant, clamp, slope};
    VK_SET_STATE_RUN(cmd, DEPTH_BIAS, rasterization.depth_bias_constant, factors, sizeof(factors));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthTestEnable(VkCommandBuffer cmd, VkBool32 enable)
{
    VK_SET_STATE(cmd, DEPTH_TEST, depth_stencil.depth_test, enable);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthWriteEnable(VkCommandBuffer cmd, VkBool32 enable)
{
    VK_SET_STATE(cmd, DEPTH_WRITE, depth_stencil.depth_write, enable);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthCompareOp(VkCommandBuffer cmd, VkCompareOp op)
{
    VK_SET_STATE(cmd, DEPTH_COMPARE, depth_stencil.depth_compare, op);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthBoundsTestEnable(VkCommandBuffer cmd, VkBool32 enable)
{
    VK_SET_STATE(cmd, DEPTH_BOUNDS_TEST, depth_stencil.depth_bounds_test, enable);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthBounds(VkCommandBuffer cmd, float min, float max)
{
    const float bounds[] = {min, max};
    VK_SET_STATE_RUN(cmd, DEPTH_BOUNDS, depth_stencil.min_depth_bound, bounds, sizeof(bounds));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetStencilTestEnable(VkCommandBuffer cmd, VkBool32 enable)
{
    VK_SET_STATE(cmd, STENCIL_TEST, depth_stencil.stencil_test, enable);
}

static void set_faces(VkCommandBuffer cmd, VkStencilFaceFlags faces, enum state_row row, const void *data)
{
    const struct state_fields *fields = &state_rows[row].fields;
    UTIL_FOR_EACH_BIT(face, faces & VK_STENCIL_FACE_FRONT_AND_BACK)
        exec_record_state(vk_cmd_stream(cmd), row, fields->offset_bytes + face * fields->stride_bytes, data,
                          fields->size_bytes);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetStencilOp(VkCommandBuffer cmd, VkStencilFaceFlags faces, VkStencilOp fail,
                                                  VkStencilOp pass, VkStencilOp depth_fail, VkCompareOp compare)
{
    set_faces(cmd, faces, STATE_STENCIL_OPS, &(VkStencilOpState){fail, pass, depth_fail, compare});
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetStencilCompareMask(VkCommandBuffer cmd, VkStencilFaceFlags faces, uint32_t mask)
{
    set_faces(cmd, faces, STATE_STENCIL_COMPARE_MASK, &mask);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetStencilWriteMask(VkCommandBuffer cmd, VkStencilFaceFlags faces, uint32_t mask)
{
    set_faces(cmd, faces, STATE_STENCIL_WRITE_MASK, &mask);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetStencilReference(VkCommandBuffer cmd, VkStencilFaceFlags faces,
                                                         uint32_t reference)
{
    set_faces(cmd, faces, STATE_STENCIL_REFERENCE, &reference);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetBlendConstants(VkCommandBuffer cmd, const float constants[4])
{
    VK_SET_STATE_RUN(cmd, BLEND_CONSTANTS, blend.constants, constants, 4 * sizeof(float));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetLogicOpEXT(VkCommandBuffer cmd, VkLogicOp op)
{
    VK_SET_STATE(cmd, LOGIC_OP, blend.logic_op, op);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetAttachmentFeedbackLoopEnableEXT(VkCommandBuffer cmd, VkImageAspectFlags aspects)
{
    VK_SET_STATE(cmd, FEEDBACK_LOOP, feedback_loop, aspects != 0);
}

/* A pipeline must have the same locations as these, so its own are never read. */
VKAPI_ATTR void VKAPI_CALL scoria_CmdSetRenderingAttachmentLocations(VkCommandBuffer cmd,
                                                                     const VkRenderingAttachmentLocationInfo *info)
{
    uint8_t locations[ABI_MAX_COLOR_ATTACHMENTS];
    for (uint32_t i = 0; i < ABI_MAX_COLOR_ATTACHMENTS; i++) {
        const uint32_t location =
            info->pColorAttachmentLocations && i < info->colorAttachmentCount ? info->pColorAttachmentLocations[i] : i;
        locations[i] = (uint8_t)MIN(location, (uint32_t)STATE_NO_LOCATION);
    }
    VK_SET_STATE_RUN(cmd, COLOR_LOCATIONS, blend.locations, locations, sizeof(locations));
}

/* Input attachments are read through their descriptors, whatever their index. */
VKAPI_ATTR void VKAPI_CALL scoria_CmdSetRenderingInputAttachmentIndices(VkCommandBuffer cmd,
                                                                        const VkRenderingInputAttachmentIndexInfo *info)
{
}

/* Binding pipelines, and the commands that set graphics state. */
#include "vk/command/command_buffer.h"
#include "vk/pipeline/pipeline.h"

/* State is compared and recorded in pieces of this size. */
enum { PIECE_BYTES = 32, STATE_BYTES = sizeof(struct state_graphics) };

static bool piece_differs(const struct vk_cmd *cmd, size_t at)
{
    const uint8_t *wanted = (const uint8_t *)&cmd->now.state + at,
                  *recorded = (const uint8_t *)&cmd->recorded_state + at;
    if (at + PIECE_BYTES > STATE_BYTES)
        return memcmp(wanted, recorded, STATE_BYTES % PIECE_BYTES) != 0;
    return memcmp(wanted, recorded, PIECE_BYTES) != 0;
}

static void record_state(struct vk_cmd *cmd, size_t start, size_t end)
{
    const void *wanted = vk_part(&cmd->now.state, start);
    exec_record_state(&cmd->stream, start, wanted, end - start);
    memcpy(vk_part(&cmd->recorded_state, start), wanted, end - start);
}

static void record_changes(struct vk_cmd *cmd)
{
    for (size_t at = 0; at < STATE_BYTES; at += PIECE_BYTES) {
        size_t start = at;
        while (at < STATE_BYTES && piece_differs(cmd, at))
            at += PIECE_BYTES;
        if (at != start)
            record_state(cmd, start, MIN(at, (size_t)STATE_BYTES));
    }
}

struct exec_stream *vk_cmd_prepare_draw(VkCommandBuffer handle)
{
    struct vk_cmd *cmd = vk_cmd_from_handle(handle);
    if (!cmd->now.state_recorded)
        record_state(cmd, 0, STATE_BYTES);
    else if (cmd->now.state_changed)
        record_changes(cmd);
    cmd->now.state_recorded = true;
    cmd->now.state_changed = false;
    return &cmd->stream;
}

static void apply_static_state(uint8_t *restrict state, const struct vk_static_state *restrict pipeline)
{
    const uint8_t *values = (const uint8_t *)&pipeline->values, *dynamic = (const uint8_t *)&pipeline->dynamic;
    for (size_t i = 0; i < STATE_BYTES; i++)
        state[i] = (uint8_t)((state[i] & dynamic[i]) | (values[i] & ~dynamic[i]));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBindPipeline(VkCommandBuffer cmd, VkPipelineBindPoint bind_point,
                                                  VkPipeline handle)
{
    const struct vk_pipeline *pipeline = vk_pipeline_from_handle(handle);
    struct exec_stream *stream = vk_cmd_stream(cmd);
    struct exec_cmd_bind_shaders bind = {.bind_point = pipeline->bind_point};
    memcpy((void *)bind.shaders, (const void *)pipeline->shaders, sizeof(bind.shaders));
    /* A copy, since the pipeline may be renamed while the stream runs. */
    if (pipeline->object.name)
        bind.name = exec_stream_copy(stream, pipeline->object.name, strlen(pipeline->object.name) + 1);
    exec_record(stream, EXEC_OP_bind_shaders, &bind, sizeof(bind));
    if (pipeline->bind_point == EXEC_GRAPHICS)
        apply_static_state((uint8_t *)vk_cmd_state(cmd), pipeline->graphics);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetVertexInputEXT(VkCommandBuffer cmd, uint32_t binding_count,
                                                       const VkVertexInputBindingDescription2EXT *bindings,
                                                       uint32_t attribute_count,
                                                       const VkVertexInputAttributeDescription2EXT *attributes)
{
    struct state_vertex_input *input = &vk_cmd_state(cmd)->vertex_input;
    input->attribute_mask = 0;
    input->per_instance_mask = 0;
    for (const VkVertexInputBindingDescription2EXT *at = bindings; binding_count--; at++) {
        vk_set_vertex_binding(input, &(VkVertexInputBindingDescription){at->binding, at->stride, at->inputRate});
        input->divisors[at->binding] = at->divisor;
    }
    for (const VkVertexInputAttributeDescription2EXT *at = attributes; attribute_count--; at++)
        vk_set_vertex_attribute(
            input, &(VkVertexInputAttributeDescription){at->location, at->binding, at->format, at->offset});
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetPrimitiveTopology(VkCommandBuffer cmd, VkPrimitiveTopology topology)
{
    vk_cmd_state(cmd)->assembly.topology = topology;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetPrimitiveRestartEnable(VkCommandBuffer cmd, VkBool32 enable)
{
    vk_cmd_state(cmd)->assembly.primitive_restart = enable;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetPatchControlPointsEXT(VkCommandBuffer cmd, uint32_t count)
{
    vk_cmd_state(cmd)->assembly.patch_control_points = count;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetViewport(VkCommandBuffer cmd, uint32_t first, uint32_t count,
                                                 const VkViewport *viewports)
{
    memcpy(vk_cmd_state(cmd)->viewports.viewports + first, viewports, count * sizeof(*viewports));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetViewportWithCount(VkCommandBuffer cmd, uint32_t count,
                                                          const VkViewport *viewports)
{
    vk_cmd_state(cmd)->viewports.count = count;
    scoria_CmdSetViewport(cmd, 0, count, viewports);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetScissor(VkCommandBuffer cmd, uint32_t first, uint32_t count,
                                                const VkRect2D *scissors)
{
    memcpy(vk_cmd_state(cmd)->viewports.scissors + first, scissors, count * sizeof(*scissors));
}

/* The count must equal that of the viewports. */
VKAPI_ATTR void VKAPI_CALL scoria_CmdSetScissorWithCount(VkCommandBuffer cmd, uint32_t count, const VkRect2D *scissors)
{
    scoria_CmdSetScissor(cmd, 0, count, scissors);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetRasterizerDiscardEnable(VkCommandBuffer cmd, VkBool32 enable)
{
    vk_cmd_state(cmd)->rasterization.discard = enable;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetCullMode(VkCommandBuffer cmd, VkCullModeFlags mode)
{
    vk_cmd_state(cmd)->rasterization.cull_mode = mode;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetFrontFace(VkCommandBuffer cmd, VkFrontFace face)
{
    vk_cmd_state(cmd)->rasterization.front_face = face;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetLineWidth(VkCommandBuffer cmd, float width)
{
    vk_cmd_state(cmd)->rasterization.line_width = width;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetLineStipple(VkCommandBuffer cmd, uint32_t factor, uint16_t pattern)
{
    vk_cmd_state(cmd)->rasterization.stipple_factor = factor;
    vk_cmd_state(cmd)->rasterization.stipple_pattern = pattern;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthBiasEnable(VkCommandBuffer cmd, VkBool32 enable)
{
    vk_cmd_state(cmd)->rasterization.depth_bias = enable;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthBias(VkCommandBuffer cmd, float constant, float clamp, float slope)
{
    vk_cmd_state(cmd)->rasterization.depth_bias_constant = constant;
    vk_cmd_state(cmd)->rasterization.depth_bias_clamp = clamp;
    vk_cmd_state(cmd)->rasterization.depth_bias_slope = slope;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthTestEnable(VkCommandBuffer cmd, VkBool32 enable)
{
    vk_cmd_state(cmd)->depth_stencil.depth_test = enable;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthWriteEnable(VkCommandBuffer cmd, VkBool32 enable)
{
    vk_cmd_state(cmd)->depth_stencil.depth_write = enable;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthCompareOp(VkCommandBuffer cmd, VkCompareOp op)
{
    vk_cmd_state(cmd)->depth_stencil.depth_compare = op;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthBoundsTestEnable(VkCommandBuffer cmd, VkBool32 enable)
{
    vk_cmd_state(cmd)->depth_stencil.depth_bounds_test = enable;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthBounds(VkCommandBuffer cmd, float min, float max)
{
    vk_cmd_state(cmd)->depth_stencil.min_depth_bound = min;
    vk_cmd_state(cmd)->depth_stencil.max_depth_bound = max;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetStencilTestEnable(VkCommandBuffer cmd, VkBool32 enable)
{
    vk_cmd_state(cmd)->depth_stencil.stencil_test = enable;
}

/* `bit` is the place of a face in VkStencilFaceFlags. */
static VkStencilOpState *stencil_face(VkCommandBuffer cmd, uint64_t bit)
{
    struct state_depth_stencil *state = &vk_cmd_state(cmd)->depth_stencil;
    return bit ? &state->back : &state->front;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetStencilOp(VkCommandBuffer cmd, VkStencilFaceFlags faces, VkStencilOp fail,
                                                  VkStencilOp pass, VkStencilOp depth_fail, VkCompareOp compare)
{
    UTIL_FOR_EACH_BIT(bit, faces) {
        VkStencilOpState *face = stencil_face(cmd, bit);
        face->failOp = fail;
        face->passOp = pass;
        face->depthFailOp = depth_fail;
        face->compareOp = compare;
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetStencilCompareMask(VkCommandBuffer cmd, VkStencilFaceFlags faces, uint32_t mask)
{
    UTIL_FOR_EACH_BIT(bit, faces)
        stencil_face(cmd, bit)->compareMask = mask;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetStencilWriteMask(VkCommandBuffer cmd, VkStencilFaceFlags faces, uint32_t mask)
{
    UTIL_FOR_EACH_BIT(bit, faces)
        stencil_face(cmd, bit)->writeMask = mask;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetStencilReference(VkCommandBuffer cmd, VkStencilFaceFlags faces,
                                                         uint32_t reference)
{
    UTIL_FOR_EACH_BIT(bit, faces)
        stencil_face(cmd, bit)->reference = reference;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetBlendConstants(VkCommandBuffer cmd, const float constants[4])
{
    memcpy(vk_cmd_state(cmd)->blend.constants, constants, 4 * sizeof(float));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetLogicOpEXT(VkCommandBuffer cmd, VkLogicOp op)
{
    vk_cmd_state(cmd)->blend.logic_op = op;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetAttachmentFeedbackLoopEnableEXT(VkCommandBuffer cmd, VkImageAspectFlags aspects)
{
    vk_cmd_state(cmd)->feedback_loop = aspects;
}

/* The bound pipeline must have the same locations, and those are used. */
VKAPI_ATTR void VKAPI_CALL scoria_CmdSetRenderingAttachmentLocations(VkCommandBuffer cmd,
                                                                     const VkRenderingAttachmentLocationInfo *info)
{
}

/* Input attachments are read through their descriptors, whatever their index. */
VKAPI_ATTR void VKAPI_CALL scoria_CmdSetRenderingInputAttachmentIndices(VkCommandBuffer cmd,
                                                                        const VkRenderingInputAttachmentIndexInfo *info)
{
}

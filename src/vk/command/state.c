/* Binding pipelines and shader objects, and the commands that set graphics state. */
#include "vk/command/command_buffer.h"
#include "vk/pipeline/pipeline.h"

static void bind(VkCommandBuffer cmd, const struct exec_cmd_bind_shaders *shaders, const struct vk_object *object)
{
    struct exec_stream *stream = vk_cmd_stream(cmd);
    struct exec_cmd_bind_shaders named = *shaders;
    /* A copy, since the object may be renamed while the stream runs. */
    if (object->name)
        named.name.text = exec_stream_copy(stream, object->name, strlen(object->name) + 1);
    exec_record(stream, EXEC_OP_bind_shaders, &named, sizeof(named));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBindPipeline(VkCommandBuffer cmd, VkPipelineBindPoint bind_point,
                                                  VkPipeline handle)
{
    const struct vk_pipeline *pipeline = vk_pipeline_from_handle(handle);
    bind(cmd, &pipeline->bind, &pipeline->object);
}

/* Even a stage that the device lacks may be given no shader. */
VKAPI_ATTR void VKAPI_CALL scoria_CmdBindShadersEXT(VkCommandBuffer cmd, uint32_t count,
                                                    const VkShaderStageFlagBits *stages, const VkShaderEXT *shaders)
{
    uint32_t emptied = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct vk_shader_object *shader = shaders ? vk_shader_object_from_handle(shaders[i]) : NULL;
        if (shader)
            bind(cmd, &shader->bind, &shader->object);
        else
            emptied |= (1U << shader_stage_of_vulkan_bit(stages[i])) % (1U << SHADER_STAGE_COUNT);
    }
    if (emptied)
        EXEC_RECORD(vk_cmd_stream(cmd), bind_shaders, .stage_mask = emptied);
}

/* Sets one of a row's runs of bytes: that of a face or an attachment, or its only one. */
static void set_run(VkCommandBuffer cmd, enum state_row row, uint64_t index, const void *data)
{
    const struct state_fields *fields = &state_rows[row].fields;
    if (index < fields->count)
        exec_record_state(vk_cmd_stream(cmd), row, fields->offset_bytes + index * fields->stride_bytes, data,
                          fields->size_bytes);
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

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetTessellationDomainOriginEXT(VkCommandBuffer cmd,
                                                                    VkTessellationDomainOrigin origin)
{
    VK_SET_STATE(cmd, DOMAIN_ORIGIN, assembly.domain_origin, origin);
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

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthClipNegativeOneToOneEXT(VkCommandBuffer cmd, VkBool32 enable)
{
    VK_SET_STATE(cmd, NEGATIVE_ONE_TO_ONE, rasterization.depth_negative_one_to_one, enable);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetRasterizerDiscardEnable(VkCommandBuffer cmd, VkBool32 enable)
{
    VK_SET_STATE(cmd, DISCARD, rasterization.discard, enable);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetRasterizationStreamEXT(VkCommandBuffer cmd, uint32_t stream)
{
    VK_SET_STATE(cmd, STREAM, rasterization.stream, stream);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetProvokingVertexModeEXT(VkCommandBuffer cmd, VkProvokingVertexModeEXT mode)
{
    VK_SET_STATE(cmd, PROVOKING_VERTEX, rasterization.provoking_last, mode == VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetPolygonModeEXT(VkCommandBuffer cmd, VkPolygonMode mode)
{
    VK_SET_STATE(cmd, POLYGON_MODE, rasterization.polygon_mode, mode);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetCullMode(VkCommandBuffer cmd, VkCullModeFlags mode)
{
    VK_SET_STATE(cmd, CULL_MODE, rasterization.cull_mode, mode);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetFrontFace(VkCommandBuffer cmd, VkFrontFace face)
{
    VK_SET_STATE(cmd, FRONT_FACE, rasterization.front_face, face);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthClampEnableEXT(VkCommandBuffer cmd, VkBool32 enable)
{
    VK_SET_STATE(cmd, DEPTH_CLAMP, rasterization.depth_clamp, enable);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthClipEnableEXT(VkCommandBuffer cmd, VkBool32 enable)
{
    VK_SET_STATE(cmd, DEPTH_CLIP, rasterization.depth_clip, enable ? STATE_CLIP_ON : STATE_CLIP_OFF);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetLineWidth(VkCommandBuffer cmd, float width)
{
    VK_SET_STATE(cmd, LINE_WIDTH, rasterization.line_width, width);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetLineRasterizationModeEXT(VkCommandBuffer cmd, VkLineRasterizationMode mode)
{
    VK_SET_STATE(cmd, LINE_MODE, rasterization.line_mode, mode);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetConservativeRasterizationModeEXT(VkCommandBuffer cmd,
                                                                         VkConservativeRasterizationModeEXT mode)
{
    VK_SET_STATE(cmd, CONSERVATIVE, rasterization.conservative, mode);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetExtraPrimitiveOverestimationSizeEXT(VkCommandBuffer cmd, float size)
{
    VK_SET_STATE(cmd, OVERESTIMATION, rasterization.overestimation, size);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetFragmentShadingRateKHR(VkCommandBuffer cmd, const VkExtent2D *size,
                                                               const VkFragmentShadingRateCombinerOpKHR combiners[2])
{
    const struct state_shading_rate rate = vk_shading_rate(*size, combiners);
    set_run(cmd, STATE_SHADING_RATE, 0, &rate);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetSampleLocationsEnableEXT(VkCommandBuffer cmd, VkBool32 enable)
{
    VK_SET_STATE(cmd, SAMPLE_LOCATIONS_ENABLE, multisample.has_locations, enable);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetSampleLocationsEXT(VkCommandBuffer cmd, const VkSampleLocationsInfoEXT *info)
{
    uint8_t locations[ABI_MAX_SAMPLES] = {0};
    vk_sample_locations(locations, info);
    set_run(cmd, STATE_SAMPLE_LOCATIONS, 0, locations);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetLineStippleEnableEXT(VkCommandBuffer cmd, VkBool32 enable)
{
    VK_SET_STATE(cmd, LINE_STIPPLE_ENABLE, rasterization.stipple, enable);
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

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthBias2EXT(VkCommandBuffer cmd, const VkDepthBiasInfoEXT *info)
{
    const struct state_rasterization state = {
        .depth_bias_constant = info->depthBiasConstantFactor,
        .depth_bias_clamp = info->depthBiasClamp,
        .depth_bias_slope = info->depthBiasSlopeFactor,
        .depth_bias_unit = vk_depth_bias_unit(info->pNext),
    };
    set_run(cmd, STATE_DEPTH_BIAS, 0,
            (const uint8_t *)&state + offsetof(struct state_rasterization, depth_bias_constant));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDepthBias(VkCommandBuffer cmd, float constant, float clamp, float slope)
{
    scoria_CmdSetDepthBias2EXT(cmd, &(VkDepthBiasInfoEXT){VK_STYPE_VkDepthBiasInfoEXT, NULL, constant, clamp, slope});
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetRasterizationSamplesEXT(VkCommandBuffer cmd, VkSampleCountFlagBits samples)
{
    VK_SET_STATE(cmd, SAMPLES, multisample.samples, samples);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetSampleMaskEXT(VkCommandBuffer cmd, VkSampleCountFlagBits samples,
                                                      const VkSampleMask *mask)
{
    VK_SET_STATE(cmd, SAMPLE_MASK, multisample.sample_mask, mask ? *mask : UINT32_MAX);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetAlphaToCoverageEnableEXT(VkCommandBuffer cmd, VkBool32 enable)
{
    VK_SET_STATE(cmd, ALPHA_TO_COVERAGE, multisample.alpha_to_coverage, enable);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetAlphaToOneEnableEXT(VkCommandBuffer cmd, VkBool32 enable)
{
    VK_SET_STATE(cmd, ALPHA_TO_ONE, multisample.alpha_to_one, enable);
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
    UTIL_FOR_EACH_BIT(face, faces & VK_STENCIL_FACE_FRONT_AND_BACK)
        set_run(cmd, row, face, data);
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

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetColorBlendEnableEXT(VkCommandBuffer cmd, uint32_t first, uint32_t count,
                                                            const VkBool32 *enables)
{
    for (uint32_t i = 0; i < count; i++)
        set_run(cmd, STATE_BLEND_ENABLE, first + i, &enables[i]);
}

/* An equation has the members of that run, in the same order. */
VKAPI_ATTR void VKAPI_CALL scoria_CmdSetColorBlendEquationEXT(VkCommandBuffer cmd, uint32_t first, uint32_t count,
                                                              const VkColorBlendEquationEXT *equations)
{
    for (uint32_t i = 0; i < count; i++)
        set_run(cmd, STATE_BLEND_EQUATION, first + i, &equations[i]);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetColorWriteMaskEXT(VkCommandBuffer cmd, uint32_t first, uint32_t count,
                                                          const VkColorComponentFlags *masks)
{
    for (uint32_t i = 0; i < count; i++)
        set_run(cmd, STATE_COLOR_WRITE_MASK, first + i, &masks[i]);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetColorWriteEnableEXT(VkCommandBuffer cmd, uint32_t count,
                                                            const VkBool32 *enables)
{
    VK_SET_STATE(cmd, COLOR_WRITE_ENABLE, unwritten_colors, vk_unwritten_colors(count, enables));
}

/* The operation takes the place of the equation, so whichever was set last holds. */
VKAPI_ATTR void VKAPI_CALL scoria_CmdSetColorBlendAdvancedEXT(VkCommandBuffer cmd, uint32_t first, uint32_t count,
                                                              const VkColorBlendAdvancedEXT *blends)
{
    for (uint32_t i = 0; i < count && (uint64_t)first + i < ABI_MAX_COLOR_ATTACHMENTS; i++) {
        const VkColorBlendAdvancedEXT *blend = &blends[i];
        const VkColorBlendEquationEXT equation = {.colorBlendOp = blend->advancedBlendOp,
                                                  .alphaBlendOp = blend->advancedBlendOp};
        set_run(cmd, STATE_BLEND_EQUATION, first + i, &equation);
        VK_SET_STATE(cmd, BLEND_ADVANCED, blend.advanced[first + i],
                     vk_advanced_blend(blend->srcPremultiplied, blend->dstPremultiplied, blend->blendOverlap));
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetBlendConstants(VkCommandBuffer cmd, const float constants[4])
{
    VK_SET_STATE_RUN(cmd, BLEND_CONSTANTS, blend.constants, constants, 4 * sizeof(float));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetLogicOpEnableEXT(VkCommandBuffer cmd, VkBool32 enable)
{
    VK_SET_STATE(cmd, LOGIC_OP_ENABLE, blend.logic_op_enable, enable);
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

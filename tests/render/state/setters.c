/* The command of each dynamic state. */
#include "scene.h"

#define SET(name, ...) TEST_PROC(scene->test, vkCmdSet##name)(test_commands(scene->test), __VA_ARGS__)

static void set_vertex_input(const struct scene *scene, const struct scene_settings *s)
{
    const VkVertexInputBindingDescription2EXT binding = {VK_STRUCTURE_TYPE_VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT,
                                                         NULL,
                                                         s->binding.binding,
                                                         s->binding.stride,
                                                         s->binding.inputRate,
                                                         1};
    VkVertexInputAttributeDescription2EXT attributes[ARRAY_COUNT(s->attributes)];
    for (uint32_t i = 0; i < ARRAY_COUNT(attributes); i++) {
        const VkVertexInputAttributeDescription *from = &s->attributes[i];
        attributes[i] =
            (VkVertexInputAttributeDescription2EXT){VK_STRUCTURE_TYPE_VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT,
                                                    NULL,
                                                    from->location,
                                                    from->binding,
                                                    from->format,
                                                    from->offset};
    }
    SET(VertexInputEXT, 1, &binding, ARRAY_COUNT(attributes), attributes);
}

/* The last first, so that a command which wrote past its own face or index would be seen. */
static void set_element(const struct scene *scene, const struct scene_settings *s, VkDynamicState state, uint32_t i)
{
    const VkStencilOpState *face = i ? &s->depth.back : &s->depth.front;
    const VkPipelineColorBlendAttachmentState *color = &s->colors[i];
    const VkStencilFaceFlags flag = i ? VK_STENCIL_FACE_BACK_BIT : VK_STENCIL_FACE_FRONT_BIT;
    switch (state) {
    case VK_DYNAMIC_STATE_VIEWPORT: SET(Viewport, i, 1, &s->viewports[i]); break;
    case VK_DYNAMIC_STATE_SCISSOR: SET(Scissor, i, 1, &s->scissors[i]); break;
    case VK_DYNAMIC_STATE_STENCIL_OP:
        SET(StencilOp, flag, face->failOp, face->passOp, face->depthFailOp, face->compareOp);
        break;
    case VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK: SET(StencilCompareMask, flag, face->compareMask); break;
    case VK_DYNAMIC_STATE_STENCIL_WRITE_MASK: SET(StencilWriteMask, flag, face->writeMask); break;
    case VK_DYNAMIC_STATE_STENCIL_REFERENCE: SET(StencilReference, flag, face->reference); break;
    case VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT: SET(ColorBlendEnableEXT, i, 1, &color->blendEnable); break;
    case VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT: SET(ColorWriteMaskEXT, i, 1, &color->colorWriteMask); break;
    case VK_DYNAMIC_STATE_COLOR_BLEND_ADVANCED_EXT:
        if (scene_blends_advanced(s))
            SET(ColorBlendAdvancedEXT, i, 1,
                &(VkColorBlendAdvancedEXT){color->colorBlendOp, s->advanced.srcPremultiplied,
                                           s->advanced.dstPremultiplied, s->advanced.blendOverlap});
        else
            set_element(scene, s, VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT, i);
        break;
    case VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT:
        SET(ColorBlendEquationEXT, i, 1,
            &(VkColorBlendEquationEXT){color->srcColorBlendFactor, color->dstColorBlendFactor, color->colorBlendOp,
                                       color->srcAlphaBlendFactor, color->dstAlphaBlendFactor, color->alphaBlendOp});
        break;
    default: FAIL("the test knows no command for dynamic state %d", state);
    }
}

static void set(const struct scene *scene, const struct scene_settings *s, VkDynamicState state)
{
    const VkPipelineRasterizationStateCreateInfo *raster = &s->raster;
    switch (state) {
    case VK_DYNAMIC_STATE_VERTEX_INPUT_EXT: set_vertex_input(scene, s); break;
    case VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE:
        vkCmdBindVertexBuffers2(test_commands(scene->test), s->binding.binding, 1, &scene->vertices->handle,
                                &(VkDeviceSize){0}, NULL, &(VkDeviceSize){s->binding.stride});
        break;
    case VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY: SET(PrimitiveTopology, s->assembly.topology); break;
    case VK_DYNAMIC_STATE_PRIMITIVE_RESTART_ENABLE:
        SET(PrimitiveRestartEnable, s->assembly.primitiveRestartEnable);
        break;
    case VK_DYNAMIC_STATE_PATCH_CONTROL_POINTS_EXT: SET(PatchControlPointsEXT, s->patch_control_points); break;
    case VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT: SET(ViewportWithCount, s->viewport_count, s->viewports); break;
    case VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT: SET(ScissorWithCount, s->viewport_count, s->scissors); break;
    case VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE:
        SET(RasterizerDiscardEnable, raster->rasterizerDiscardEnable);
        break;
    case VK_DYNAMIC_STATE_CULL_MODE: SET(CullMode, raster->cullMode); break;
    case VK_DYNAMIC_STATE_FRONT_FACE: SET(FrontFace, raster->frontFace); break;
    case VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE: SET(DepthBiasEnable, raster->depthBiasEnable); break;
    case VK_DYNAMIC_STATE_DEPTH_BIAS:
        if (s->bias.depthBiasRepresentation || s->bias.depthBiasExact)
            SET(DepthBias2EXT,
                &(VkDepthBiasInfoEXT){VK_STRUCTURE_TYPE_DEPTH_BIAS_INFO_EXT, &s->bias, raster->depthBiasConstantFactor,
                                      raster->depthBiasClamp, raster->depthBiasSlopeFactor});
        else
            SET(DepthBias, raster->depthBiasConstantFactor, raster->depthBiasClamp, raster->depthBiasSlopeFactor);
        break;
    case VK_DYNAMIC_STATE_LINE_WIDTH: SET(LineWidth, raster->lineWidth); break;
    case VK_DYNAMIC_STATE_LINE_STIPPLE: SET(LineStipple, s->line.lineStippleFactor, s->line.lineStipplePattern); break;
    case VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE: SET(DepthTestEnable, s->depth.depthTestEnable); break;
    case VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE: SET(DepthWriteEnable, s->depth.depthWriteEnable); break;
    case VK_DYNAMIC_STATE_DEPTH_COMPARE_OP: SET(DepthCompareOp, s->depth.depthCompareOp); break;
    case VK_DYNAMIC_STATE_DEPTH_BOUNDS_TEST_ENABLE: SET(DepthBoundsTestEnable, s->depth.depthBoundsTestEnable); break;
    case VK_DYNAMIC_STATE_DEPTH_BOUNDS: SET(DepthBounds, s->depth.minDepthBounds, s->depth.maxDepthBounds); break;
    case VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE: SET(StencilTestEnable, s->depth.stencilTestEnable); break;
    case VK_DYNAMIC_STATE_LOGIC_OP_EXT: SET(LogicOpEXT, s->blend.logicOp); break;
    case VK_DYNAMIC_STATE_BLEND_CONSTANTS: SET(BlendConstants, s->blend.blendConstants); break;
    case VK_DYNAMIC_STATE_ATTACHMENT_FEEDBACK_LOOP_ENABLE_EXT:
        SET(AttachmentFeedbackLoopEnableEXT, s->feedback_loop ? VK_IMAGE_ASPECT_COLOR_BIT : 0);
        break;
    case VK_DYNAMIC_STATE_TESSELLATION_DOMAIN_ORIGIN_EXT: SET(TessellationDomainOriginEXT, s->origin); break;
    case VK_DYNAMIC_STATE_DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT:
        SET(DepthClipNegativeOneToOneEXT, s->negative_one_to_one);
        break;
    case VK_DYNAMIC_STATE_RASTERIZATION_STREAM_EXT: SET(RasterizationStreamEXT, s->stream); break;
    case VK_DYNAMIC_STATE_PROVOKING_VERTEX_MODE_EXT: SET(ProvokingVertexModeEXT, s->provoking); break;
    case VK_DYNAMIC_STATE_POLYGON_MODE_EXT: SET(PolygonModeEXT, raster->polygonMode); break;
    case VK_DYNAMIC_STATE_DEPTH_CLAMP_ENABLE_EXT: SET(DepthClampEnableEXT, raster->depthClampEnable); break;
    case VK_DYNAMIC_STATE_DEPTH_CLIP_ENABLE_EXT:
        SET(DepthClipEnableEXT, s->chooses_depth_clip ? s->depth_clip : !raster->depthClampEnable);
        break;
    case VK_DYNAMIC_STATE_LINE_RASTERIZATION_MODE_EXT:
        SET(LineRasterizationModeEXT, s->line.lineRasterizationMode);
        break;
    case VK_DYNAMIC_STATE_LINE_STIPPLE_ENABLE_EXT: SET(LineStippleEnableEXT, s->line.stippledLineEnable); break;
    case VK_DYNAMIC_STATE_RASTERIZATION_SAMPLES_EXT:
        SET(RasterizationSamplesEXT, s->multisample.rasterizationSamples);
        break;
    case VK_DYNAMIC_STATE_SAMPLE_MASK_EXT:
        SET(SampleMaskEXT, s->multisample.rasterizationSamples, &s->sample_mask);
        break;
    case VK_DYNAMIC_STATE_ALPHA_TO_COVERAGE_ENABLE_EXT:
        SET(AlphaToCoverageEnableEXT, s->multisample.alphaToCoverageEnable);
        break;
    case VK_DYNAMIC_STATE_ALPHA_TO_ONE_ENABLE_EXT: SET(AlphaToOneEnableEXT, s->multisample.alphaToOneEnable); break;
    case VK_DYNAMIC_STATE_CONSERVATIVE_RASTERIZATION_MODE_EXT:
        SET(ConservativeRasterizationModeEXT, s->conservative.conservativeRasterizationMode);
        break;
    case VK_DYNAMIC_STATE_EXTRA_PRIMITIVE_OVERESTIMATION_SIZE_EXT:
        SET(ExtraPrimitiveOverestimationSizeEXT, s->conservative.extraPrimitiveOverestimationSize);
        break;
    case VK_DYNAMIC_STATE_FRAGMENT_SHADING_RATE_KHR:
        SET(FragmentShadingRateKHR, &s->shading_rate, (VkFragmentShadingRateCombinerOpKHR[2]){0});
        break;
    case VK_DYNAMIC_STATE_SAMPLE_LOCATIONS_ENABLE_EXT: SET(SampleLocationsEnableEXT, s->moves_samples); break;
    case VK_DYNAMIC_STATE_SAMPLE_LOCATIONS_EXT:
        SET(SampleLocationsEXT, (VkSampleLocationsInfoEXT[]){scene_sample_locations(s)});
        break;
    case VK_DYNAMIC_STATE_LOGIC_OP_ENABLE_EXT: SET(LogicOpEnableEXT, s->blend.logicOpEnable); break;
    case VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT: SET(ColorWriteEnableEXT, SCENE_COLORS, s->writes_color); break;
    default: set_element(scene, s, state, 1); set_element(scene, s, state, 0);
    }
}

void scene_set(const struct scene *scene, const struct scene_settings *settings, const struct scene_dynamic *dynamic)
{
    for (uint32_t i = 0; i < dynamic->count; i++)
        set(scene, settings, dynamic->states[i]);
}

void scene_bind_shaders(const struct scene *scene, const struct scene_settings *settings,
                        const VkShaderEXT shaders[SCENE_STAGES])
{
    for (uint32_t i = 0; i < SCENE_STAGES; i++) {
        const VkShaderStageFlagBits stage = scene->stages[i].stage;
        TEST_PROC(scene->test, vkCmdBindShadersEXT)(test_commands(scene->test), 1, &stage,
                                                    scene_has_stage(settings, stage) ? &shaders[i] : NULL);
    }
    TEST_PROC(scene->test, vkCmdBindShadersEXT)(
        test_commands(scene->test), 2,
        (VkShaderStageFlagBits[]){VK_SHADER_STAGE_TASK_BIT_EXT, VK_SHADER_STAGE_MESH_BIT_EXT}, NULL);
#define BY_EITHER(one, other) BY(other)
#define BY(one) set(scene, settings, VK_DYNAMIC_STATE_##one);
#define NEVER
#define STATE(name, group, fields, dynamic, dirty) dynamic
#include "state/rows.def"
}

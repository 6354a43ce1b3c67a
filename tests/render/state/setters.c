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
    default: set_element(scene, s, state, 1); set_element(scene, s, state, 0);
    }
}

void scene_set(const struct scene *scene, const struct scene_settings *settings, const struct scene_dynamic *dynamic)
{
    for (uint32_t i = 0; i < dynamic->count; i++)
        set(scene, settings, dynamic->states[i]);
}

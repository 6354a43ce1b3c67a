/* A graphics pipeline's create info, flattened into struct state_graphics.
 *
 * Vulkan lets the pointers to state that is unused or dynamic be anything at all, so each is followed only once it is
 * known to matter. */
#include "vk/command/render_pass.h"
#include "vk/pipeline/pipeline.h"

struct dynamic_member {
    VkDynamicState state;
    uint16_t offset_bytes, size_bytes;
};

#define MEMBER(state, member)                                                                                          \
    {VK_DYNAMIC_STATE_##state, offsetof(struct state_graphics, member), sizeof(((struct state_graphics *)0)->member)}
#define STENCIL_MEMBER(state, member)                                                                                  \
    MEMBER(state, depth_stencil.front.member), MEMBER(state, depth_stencil.back.member)

static const struct dynamic_member dynamic_members[] = {
    MEMBER(VERTEX_INPUT_EXT, vertex_input),
    MEMBER(VERTEX_INPUT_BINDING_STRIDE, vertex_input.stride_bytes),
    MEMBER(PRIMITIVE_TOPOLOGY, assembly.topology),
    MEMBER(PRIMITIVE_RESTART_ENABLE, assembly.primitive_restart),
    MEMBER(PATCH_CONTROL_POINTS_EXT, assembly.patch_control_points),
    MEMBER(VIEWPORT, viewports.viewports),
    MEMBER(VIEWPORT_WITH_COUNT, viewports.viewports),
    MEMBER(VIEWPORT_WITH_COUNT, viewports.count),
    MEMBER(SCISSOR, viewports.scissors),
    MEMBER(SCISSOR_WITH_COUNT, viewports.scissors),
    MEMBER(RASTERIZER_DISCARD_ENABLE, rasterization.discard),
    MEMBER(CULL_MODE, rasterization.cull_mode),
    MEMBER(FRONT_FACE, rasterization.front_face),
    MEMBER(LINE_WIDTH, rasterization.line_width),
    MEMBER(LINE_STIPPLE, rasterization.stipple_factor),
    MEMBER(LINE_STIPPLE, rasterization.stipple_pattern),
    MEMBER(DEPTH_BIAS_ENABLE, rasterization.depth_bias),
    MEMBER(DEPTH_BIAS, rasterization.depth_bias_constant),
    MEMBER(DEPTH_BIAS, rasterization.depth_bias_clamp),
    MEMBER(DEPTH_BIAS, rasterization.depth_bias_slope),
    MEMBER(DEPTH_TEST_ENABLE, depth_stencil.depth_test),
    MEMBER(DEPTH_WRITE_ENABLE, depth_stencil.depth_write),
    MEMBER(DEPTH_COMPARE_OP, depth_stencil.depth_compare),
    MEMBER(DEPTH_BOUNDS_TEST_ENABLE, depth_stencil.depth_bounds_test),
    MEMBER(DEPTH_BOUNDS, depth_stencil.min_depth_bound),
    MEMBER(DEPTH_BOUNDS, depth_stencil.max_depth_bound),
    MEMBER(STENCIL_TEST_ENABLE, depth_stencil.stencil_test),
    STENCIL_MEMBER(STENCIL_OP, failOp),
    STENCIL_MEMBER(STENCIL_OP, passOp),
    STENCIL_MEMBER(STENCIL_OP, depthFailOp),
    STENCIL_MEMBER(STENCIL_OP, compareOp),
    STENCIL_MEMBER(STENCIL_COMPARE_MASK, compareMask),
    STENCIL_MEMBER(STENCIL_WRITE_MASK, writeMask),
    STENCIL_MEMBER(STENCIL_REFERENCE, reference),
    MEMBER(BLEND_CONSTANTS, blend.constants),
    MEMBER(LOGIC_OP_EXT, blend.logic_op),
    MEMBER(ATTACHMENT_FEEDBACK_LOOP_ENABLE_EXT, feedback_loop),
};

static void mark_dynamic(struct state_graphics *mask, const VkPipelineDynamicStateCreateInfo *info)
{
    for (uint32_t i = 0; info && i < info->dynamicStateCount; i++) {
        for (size_t j = 0; j < ARRAY_COUNT(dynamic_members); j++) {
            if (dynamic_members[j].state == info->pDynamicStates[i])
                memset(vk_part(mask, dynamic_members[j].offset_bytes), 0xff, dynamic_members[j].size_bytes);
        }
    }
}

#define IS_DYNAMIC(state, member) (*(const uint8_t *)&(state)->dynamic.member)

void vk_set_vertex_binding(struct state_vertex_input *input, const VkVertexInputBindingDescription *binding)
{
    input->stride_bytes[binding->binding] = binding->stride;
    input->divisors[binding->binding] = 1;
    if (binding->inputRate == VK_VERTEX_INPUT_RATE_INSTANCE)
        input->per_instance_mask |= 1U << binding->binding;
}

void vk_set_vertex_attribute(struct state_vertex_input *input, const VkVertexInputAttributeDescription *attribute)
{
    input->attribute_mask |= 1U << attribute->location;
    input->attributes[attribute->location] =
        (struct state_vertex_attribute){attribute->format, (uint16_t)attribute->binding, (uint16_t)attribute->offset};
}

static void read_vertex_input(struct state_vertex_input *input, const VkPipelineVertexInputStateCreateInfo *info)
{
    for (uint32_t i = 0; i < info->vertexBindingDescriptionCount; i++)
        vk_set_vertex_binding(input, &info->pVertexBindingDescriptions[i]);
    for (uint32_t i = 0; i < info->vertexAttributeDescriptionCount; i++)
        vk_set_vertex_attribute(input, &info->pVertexAttributeDescriptions[i]);
    const VkPipelineVertexInputDivisorStateCreateInfo *divisors =
        VK_FIND(info, VkPipelineVertexInputDivisorStateCreateInfo);
    for (uint32_t i = 0; divisors && i < divisors->vertexBindingDivisorCount; i++)
        input->divisors[divisors->pVertexBindingDivisors[i].binding] = divisors->pVertexBindingDivisors[i].divisor;
}

static void read_assembly(struct state_assembly *assembly, const VkGraphicsPipelineCreateInfo *info)
{
    if (info->pInputAssemblyState) {
        assembly->topology = info->pInputAssemblyState->topology;
        assembly->primitive_restart = info->pInputAssemblyState->primitiveRestartEnable;
    }
    bool tessellates = false;
    for (uint32_t i = 0; i < info->stageCount; i++)
        tessellates |= info->pStages[i].stage == VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT;
    if (!tessellates || !info->pTessellationState)
        return;
    assembly->patch_control_points = info->pTessellationState->patchControlPoints;
    const VkPipelineTessellationDomainOriginStateCreateInfo *origin =
        VK_FIND(info->pTessellationState, VkPipelineTessellationDomainOriginStateCreateInfo);
    if (origin)
        assembly->domain_origin = origin->domainOrigin;
}

static void read_rasterization(struct state_rasterization *state, const VkPipelineRasterizationStateCreateInfo *info)
{
    state->polygon_mode = info->polygonMode;
    state->cull_mode = info->cullMode;
    state->front_face = info->frontFace;
    state->line_width = info->lineWidth;
    state->discard = info->rasterizerDiscardEnable;
    state->depth_bias = info->depthBiasEnable;
    state->depth_bias_constant = info->depthBiasConstantFactor;
    state->depth_bias_clamp = info->depthBiasClamp;
    state->depth_bias_slope = info->depthBiasSlopeFactor;
    state->depth_clamp = info->depthClampEnable;

    const VkPipelineRasterizationDepthClipStateCreateInfoEXT *clip =
        VK_FIND(info, VkPipelineRasterizationDepthClipStateCreateInfoEXT);
    state->depth_clip = clip ? clip->depthClipEnable : !info->depthClampEnable;
    const VkPipelineRasterizationStateStreamCreateInfoEXT *stream =
        VK_FIND(info, VkPipelineRasterizationStateStreamCreateInfoEXT);
    state->stream = stream ? stream->rasterizationStream : 0;
    const VkPipelineRasterizationProvokingVertexStateCreateInfoEXT *provoking =
        VK_FIND(info, VkPipelineRasterizationProvokingVertexStateCreateInfoEXT);
    state->provoking_last = provoking && provoking->provokingVertexMode == VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT;
    const VkPipelineRasterizationLineStateCreateInfo *line = VK_FIND(info, VkPipelineRasterizationLineStateCreateInfo);
    if (line) {
        state->line_mode = line->lineRasterizationMode;
        state->stipple = line->stippledLineEnable;
        state->stipple_factor = line->lineStippleFactor;
        state->stipple_pattern = line->lineStipplePattern;
    }
}

static void read_viewports(struct vk_static_state *state, const VkPipelineViewportStateCreateInfo *info)
{
    struct state_viewports *viewports = &state->values.viewports;
    viewports->count = MIN(info->viewportCount, (uint32_t)ABI_MAX_VIEWPORTS);
    for (uint32_t i = 0; !IS_DYNAMIC(state, viewports.viewports) && i < viewports->count; i++)
        viewports->viewports[i] = info->pViewports[i];
    for (uint32_t i = 0;
         !IS_DYNAMIC(state, viewports.scissors) && i < MIN(info->scissorCount, (uint32_t)ABI_MAX_VIEWPORTS); i++)
        viewports->scissors[i] = info->pScissors[i];
    const VkPipelineViewportDepthClipControlCreateInfoEXT *range =
        VK_FIND(info, VkPipelineViewportDepthClipControlCreateInfoEXT);
    state->values.rasterization.depth_negative_one_to_one = range && range->negativeOneToOne;
}

static void read_multisample(struct state_multisample *state, const VkPipelineMultisampleStateCreateInfo *info)
{
    state->samples = info->rasterizationSamples;
    if (info->pSampleMask)
        state->sample_mask = *info->pSampleMask;
    state->sample_shading = info->sampleShadingEnable;
    state->min_sample_shading = info->sampleShadingEnable ? info->minSampleShading : 0;
    state->alpha_to_coverage = info->alphaToCoverageEnable;
    state->alpha_to_one = info->alphaToOneEnable;
}

static void read_depth_stencil(struct state_depth_stencil *state, const VkPipelineDepthStencilStateCreateInfo *info)
{
    state->depth_test = info->depthTestEnable;
    state->depth_write = info->depthWriteEnable;
    state->depth_compare = info->depthCompareOp;
    state->depth_bounds_test = info->depthBoundsTestEnable;
    state->min_depth_bound = info->minDepthBounds;
    state->max_depth_bound = info->maxDepthBounds;
    state->stencil_test = info->stencilTestEnable;
    state->front = info->front;
    state->back = info->back;
}

static void read_blend(struct state_blend *state, const VkPipelineColorBlendStateCreateInfo *info, uint32_t colour_mask)
{
    state->logic_op_enable = info->logicOpEnable;
    state->logic_op = info->logicOp;
    memcpy(state->constants, info->blendConstants, sizeof(state->constants));
    UTIL_FOR_EACH_BIT(i, colour_mask) {
        if (i < info->attachmentCount)
            state->attachments[i] = info->pAttachments[i];
    }
}

/* The locations that a command sets must equal the pipeline's, so the pipeline's alone are used. */
static void read_locations(struct state_blend *state, const VkGraphicsPipelineCreateInfo *info)
{
    const VkRenderingAttachmentLocationInfo *map =
        info->renderPass ? NULL : VK_FIND(info, VkRenderingAttachmentLocationInfo);
    for (uint32_t i = 0; i < ABI_MAX_COLOR_ATTACHMENTS; i++) {
        uint32_t location = map && map->pColorAttachmentLocations && i < map->colorAttachmentCount
                                ? map->pColorAttachmentLocations[i]
                                : i;
        state->locations[i] = location == VK_ATTACHMENT_UNUSED ? STATE_NO_LOCATION : (uint8_t)location;
    }
}

struct attachment_use {
    uint32_t colour_mask;
    bool depth_or_stencil;
};

static struct attachment_use attachment_use(const VkGraphicsPipelineCreateInfo *info)
{
    struct attachment_use use = {0};
    const VkPipelineRenderingCreateInfo *rendering = VK_FIND(info, VkPipelineRenderingCreateInfo);
    if (info->renderPass) {
        const struct vk_subpass *subpass = &vk_render_pass_from_handle(info->renderPass)->subpasses[info->subpass];
        for (uint32_t i = 0; i < ABI_MAX_COLOR_ATTACHMENTS; i++)
            use.colour_mask |= (uint32_t)(subpass->targets[i].attachment != VK_ATTACHMENT_UNUSED) << i;
        use.depth_or_stencil = subpass->targets[ABI_ATTACHMENT_DEPTH].attachment != VK_ATTACHMENT_UNUSED;
    } else if (rendering) {
        for (uint32_t i = 0; i < MIN(rendering->colorAttachmentCount, (uint32_t)ABI_MAX_COLOR_ATTACHMENTS); i++)
            use.colour_mask |= (uint32_t)(rendering->pColorAttachmentFormats[i] != VK_FORMAT_UNDEFINED) << i;
        use.depth_or_stencil = rendering->depthAttachmentFormat || rendering->stencilAttachmentFormat;
    }
    return use;
}

void vk_static_state_init(struct vk_static_state *state, const VkGraphicsPipelineCreateInfo *info,
                          VkPipelineCreateFlags2 flags)
{
    struct state_graphics *values = &state->values;
    mark_dynamic(&state->dynamic, info->pDynamicState);
    if (!IS_DYNAMIC(state, vertex_input.attribute_mask) && info->pVertexInputState)
        read_vertex_input(&values->vertex_input, info->pVertexInputState);
    read_assembly(&values->assembly, info);
    read_rasterization(&values->rasterization, info->pRasterizationState);
    values->multisample.samples = 1;
    values->multisample.sample_mask = UINT32_MAX;
    if (values->rasterization.discard && !IS_DYNAMIC(state, rasterization.discard))
        return;

    struct attachment_use use = attachment_use(info);
    if (info->pViewportState)
        read_viewports(state, info->pViewportState);
    if (info->pMultisampleState)
        read_multisample(&values->multisample, info->pMultisampleState);
    if (use.depth_or_stencil && info->pDepthStencilState)
        read_depth_stencil(&values->depth_stencil, info->pDepthStencilState);
    if (use.colour_mask && info->pColorBlendState)
        read_blend(&values->blend, info->pColorBlendState, use.colour_mask);
    read_locations(&values->blend, info);
    values->feedback_loop = flags & (VK_PIPELINE_CREATE_2_COLOR_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT |
                                     VK_PIPELINE_CREATE_2_DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT);
}

/* A graphics pipeline's create info, flattened into the rows that the pipeline includes.
 *
 * Vulkan lets the pointers to state that is unused or dynamic be anything at all, so each is followed only once it is
 * known to matter. */
#include "vk/command/render_pass.h"
#include "vk/pipeline/pipeline.h"

void vk_set_vertex_binding(struct state_vertex_input *input, const VkVertexInputBindingDescription *binding)
{
    input->stride_bytes[binding->binding] = binding->stride;
    input->divisors[binding->binding] = 1;
    if (binding->inputRate == VK_VERTEX_INPUT_RATE_INSTANCE)
        input->per_instance_mask |= 1U << binding->binding;
}

void vk_set_vertex_attribute(struct state_vertex_input *input, const VkVertexInputAttributeDescription *attribute)
{
    UTIL_ASSERT_FITS(ABI_MAX_VERTEX_BINDINGS, 16);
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

static void read_input(struct vk_static_state *state, const VkGraphicsPipelineCreateInfo *info)
{
    if (!(state->dynamic_rows & STATE_BIT(VERTEX_INPUT)) && info->pVertexInputState)
        read_vertex_input(&state->values.vertex_input, info->pVertexInputState);
    if (info->pInputAssemblyState) {
        state->values.assembly.topology = info->pInputAssemblyState->topology;
        state->values.assembly.primitive_restart = info->pInputAssemblyState->primitiveRestartEnable;
    }
}

static void read_tessellation(struct state_assembly *assembly, const VkPipelineTessellationStateCreateInfo *info)
{
    assembly->patch_control_points = info->patchControlPoints;
    const VkPipelineTessellationDomainOriginStateCreateInfo *origin =
        VK_FIND(info, VkPipelineTessellationDomainOriginStateCreateInfo);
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
    if (!(state->dynamic_rows & STATE_BIT(VIEWPORTS))) {
        for (uint32_t i = 0; i < viewports->count; i++)
            viewports->viewports[i] = info->pViewports[i];
    }
    if (!(state->dynamic_rows & STATE_BIT(SCISSORS))) {
        for (uint32_t i = 0; i < MIN(info->scissorCount, (uint32_t)ABI_MAX_VIEWPORTS); i++)
            viewports->scissors[i] = info->pScissors[i];
    }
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

uint64_t vk_static_state_init(struct vk_static_state *state, const VkGraphicsPipelineCreateInfo *info,
                              VkPipelineCreateFlags2 flags, bool tessellates)
{
    struct state_graphics *values = &state->values;
    *values = state_defaults;
    for (uint32_t i = 0; info->pDynamicState && i < info->pDynamicState->dynamicStateCount; i++)
        state->dynamic_rows |= state_rows_made_dynamic_by(info->pDynamicState->pDynamicStates[i]);

    uint32_t groups = STATE_GROUP_INPUT | STATE_GROUP_RASTERIZATION | (tessellates ? STATE_GROUP_TESSELLATION : 0);
    read_input(state, info);
    if (tessellates && info->pTessellationState)
        read_tessellation(&values->assembly, info->pTessellationState);
    read_rasterization(&values->rasterization, info->pRasterizationState);
    if (values->rasterization.discard && !(state->dynamic_rows & STATE_BIT(DISCARD)))
        return state_rows_in(groups) & ~state->dynamic_rows;

    struct attachment_use use = attachment_use(info);
    groups |= STATE_GROUP_VIEWPORT | STATE_GROUP_MULTISAMPLE | STATE_GROUP_OUTPUT |
              (use.depth_or_stencil ? STATE_GROUP_DEPTH_STENCIL : 0) | (use.colour_mask ? STATE_GROUP_BLEND : 0);
    if (info->pViewportState)
        read_viewports(state, info->pViewportState);
    if (info->pMultisampleState)
        read_multisample(&values->multisample, info->pMultisampleState);
    if (use.depth_or_stencil && info->pDepthStencilState)
        read_depth_stencil(&values->depth_stencil, info->pDepthStencilState);
    if (use.colour_mask && info->pColorBlendState)
        read_blend(&values->blend, info->pColorBlendState, use.colour_mask);
    values->feedback_loop = flags & (VK_PIPELINE_CREATE_2_COLOR_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT |
                                     VK_PIPELINE_CREATE_2_DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT);
    return state_rows_in(groups) & ~state->dynamic_rows;
}

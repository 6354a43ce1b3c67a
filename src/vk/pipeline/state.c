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

uint32_t vk_depth_bias_unit(const void *chain)
{
    const VkDepthBiasRepresentationInfoEXT *info = vk_find_struct(chain, VK_STYPE_VkDepthBiasRepresentationInfoEXT);
    if (!info)
        return 0;
    const VkDepthBiasRepresentationEXT kind = info->depthBiasRepresentation;
    return (kind == VK_DEPTH_BIAS_REPRESENTATION_FLOAT_EXT ? STATE_BIAS_BY_ONE : 0) |
           (kind == VK_DEPTH_BIAS_REPRESENTATION_LEAST_REPRESENTABLE_VALUE_FORCE_UNORM_EXT ? STATE_BIAS_AS_UNORM : 0) |
           (info->depthBiasExact ? STATE_BIAS_EXACT : 0);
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
    state->depth_bias_unit = vk_depth_bias_unit(info->pNext);
    state->depth_clamp = info->depthClampEnable;

    const VkPipelineRasterizationDepthClipStateCreateInfoEXT *clip =
        VK_FIND(info, VkPipelineRasterizationDepthClipStateCreateInfoEXT);
    if (clip)
        state->depth_clip = clip->depthClipEnable ? STATE_CLIP_ON : STATE_CLIP_OFF;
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

    const VkPipelineRasterizationConservativeStateCreateInfoEXT *conservative =
        VK_FIND(info, VkPipelineRasterizationConservativeStateCreateInfoEXT);
    if (conservative) {
        state->conservative = conservative->conservativeRasterizationMode;
        state->overestimation = conservative->extraPrimitiveOverestimationSize;
    }
}

struct state_shading_rate vk_shading_rate(VkExtent2D size, const VkFragmentShadingRateCombinerOpKHR combiners[2])
{
    return (struct state_shading_rate){(size.width > 1 ? STATE_RATE_WIDE : 0) | (size.height > 1 ? STATE_RATE_TALL : 0),
                                       {(uint8_t)combiners[0], (uint8_t)combiners[1]}};
}

static void read_shading_rate(struct vk_static_state *state, const VkGraphicsPipelineCreateInfo *info)
{
    const VkPipelineFragmentShadingRateStateCreateInfoKHR *rate =
        VK_FIND(info, VkPipelineFragmentShadingRateStateCreateInfoKHR);
    if (rate && !(state->dynamic_rows & STATE_BIT(SHADING_RATE)))
        state->values.shading_rate = vk_shading_rate(rate->fragmentSize, rate->combinerOps);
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

static uint32_t sixteenths(float coordinate)
{
    return coordinate > 0 ? (uint32_t)(MIN(coordinate, 15.0F / 16) * 16 + 0.5F) : 0;
}

void vk_sample_locations(uint8_t locations[ABI_MAX_SAMPLES], const VkSampleLocationsInfoEXT *info)
{
    for (uint32_t i = 0; i < MIN(info->sampleLocationsCount, (uint32_t)ABI_MAX_SAMPLES); i++)
        locations[i] =
            (uint8_t)(sixteenths(info->pSampleLocations[i].x) | sixteenths(info->pSampleLocations[i].y) << 4);
}

static void read_multisample(struct state_multisample *state, const VkPipelineMultisampleStateCreateInfo *info,
                             uint64_t dynamic_rows)
{
    state->samples = info->rasterizationSamples;
    if (!(dynamic_rows & STATE_BIT(SAMPLE_MASK)) && info->pSampleMask)
        state->sample_mask = *info->pSampleMask;
    state->sample_shading = info->sampleShadingEnable;
    state->min_sample_shading = info->sampleShadingEnable ? info->minSampleShading : 0;
    state->alpha_to_coverage = info->alphaToCoverageEnable;
    state->alpha_to_one = info->alphaToOneEnable;

    const VkPipelineSampleLocationsStateCreateInfoEXT *own = VK_FIND(info, VkPipelineSampleLocationsStateCreateInfoEXT);
    state->has_locations = own && own->sampleLocationsEnable;
    if (own && (state->has_locations || dynamic_rows & STATE_BIT(SAMPLE_LOCATIONS_ENABLE)) &&
        !(dynamic_rows & STATE_BIT(SAMPLE_LOCATIONS)))
        vk_sample_locations(state->locations, &own->sampleLocationsInfo);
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

uint8_t vk_advanced_blend(bool source_premultiplied, bool destination_premultiplied, VkBlendOverlapEXT overlap)
{
    return (uint8_t)((overlap & STATE_BLEND_OVERLAP) | (source_premultiplied ? 0 : STATE_BLEND_STRAIGHT_SOURCE) |
                     (destination_premultiplied ? 0 : STATE_BLEND_STRAIGHT_DESTINATION));
}

static void read_blend(struct vk_static_state *state, const VkPipelineColorBlendStateCreateInfo *info)
{
    struct state_blend *blend = &state->values.blend;
    blend->logic_op_enable = info->logicOpEnable;
    blend->logic_op = info->logicOp;
    memcpy(blend->constants, info->blendConstants, sizeof(blend->constants));
    if (~state->dynamic_rows & (STATE_BIT(BLEND_ENABLE) | STATE_BIT(BLEND_EQUATION) | STATE_BIT(COLOR_WRITE_MASK))) {
        for (uint32_t i = 0; i < MIN(info->attachmentCount, (uint32_t)ABI_MAX_COLOR_ATTACHMENTS); i++)
            blend->attachments[i] = info->pAttachments[i];
    }
    const VkPipelineColorBlendAdvancedStateCreateInfoEXT *advanced =
        VK_FIND(info, VkPipelineColorBlendAdvancedStateCreateInfoEXT);
    if (advanced)
        memset(blend->advanced,
               vk_advanced_blend(advanced->srcPremultiplied, advanced->dstPremultiplied, advanced->blendOverlap),
               sizeof(blend->advanced));

    const VkPipelineColorWriteCreateInfoEXT *writes = VK_FIND(info, VkPipelineColorWriteCreateInfoEXT);
    if (writes && !(state->dynamic_rows & STATE_BIT(COLOR_WRITE_ENABLE)))
        state->values.unwritten_colors = vk_unwritten_colors(writes->attachmentCount, writes->pColorWriteEnables);
}

uint8_t vk_unwritten_colors(uint32_t count, const VkBool32 *enables)
{
    static_assert(ABI_MAX_COLOR_ATTACHMENTS <= 8, "each has a bit");
    uint8_t mask = 0;
    for (uint32_t i = 0; i < MIN(count, (uint32_t)ABI_MAX_COLOR_ATTACHMENTS); i++)
        mask |= (uint8_t)(!enables[i] << i);
    return mask;
}

/* By enum abi_attachment. */
static uint16_t unused_attachments(const VkGraphicsPipelineCreateInfo *info)
{
    static_assert(ABI_ATTACHMENT_COUNT <= 16, "each has a bit");
    uint32_t used = 0;
    const VkPipelineRenderingCreateInfo *rendering = VK_FIND(info, VkPipelineRenderingCreateInfo);
    if (info->renderPass) {
        const struct vk_subpass *subpass = &vk_render_pass_from_handle(info->renderPass)->subpasses[info->subpass];
        for (uint32_t i = 0; i < ABI_ATTACHMENT_COUNT; i++)
            used |= (uint32_t)(subpass->targets[i].attachment != VK_ATTACHMENT_UNUSED) << i;
    } else if (rendering) {
        for (uint32_t i = 0; i < MIN(rendering->colorAttachmentCount, (uint32_t)ABI_MAX_COLOR_ATTACHMENTS); i++)
            used |= (uint32_t)(rendering->pColorAttachmentFormats[i] != VK_FORMAT_UNDEFINED) << i;
        used |= (uint32_t)(rendering->depthAttachmentFormat != VK_FORMAT_UNDEFINED) << ABI_ATTACHMENT_DEPTH |
                (uint32_t)(rendering->stencilAttachmentFormat != VK_FORMAT_UNDEFINED) << ABI_ATTACHMENT_STENCIL;
    }
    return (uint16_t)~used;
}

static uint32_t groups_of(VkGraphicsPipelineLibraryFlagsEXT subsets)
{
    return (subsets & VK_SUBSET_INPUT ? STATE_GROUP_INPUT : 0) |
           (subsets & VK_SUBSET_GEOMETRY ? STATE_GROUP_TESSELLATION | STATE_GROUP_VIEWPORT | STATE_GROUP_RASTERIZATION
                                         : 0) |
           (subsets & VK_SUBSET_FRAGMENT ? STATE_GROUP_MULTISAMPLE | STATE_GROUP_DEPTH_STENCIL : 0) |
           (subsets & VK_SUBSET_OUTPUT ? STATE_GROUP_MULTISAMPLE | STATE_GROUP_BLEND | STATE_GROUP_OUTPUT : 0);
}

/* All but the groups that what has been given so far makes pointless. */
static uint32_t needed_groups(const struct vk_static_state *state)
{
    const uint32_t groups = STATE_GROUP_RASTERIZATION | (state->has_meshes ? 0 : STATE_GROUP_INPUT) |
                            (state->tessellates ? STATE_GROUP_TESSELLATION : 0);
    if (state->values.rasterization.discard && !(state->dynamic_rows & STATE_BIT(DISCARD)))
        return groups;
    const uint32_t used = ~(uint32_t)state->values.unused_attachments;
    return groups | STATE_GROUP_VIEWPORT | STATE_GROUP_MULTISAMPLE | STATE_GROUP_OUTPUT |
           (used & (1U << ABI_ATTACHMENT_DEPTH | 1U << ABI_ATTACHMENT_STENCIL) ? STATE_GROUP_DEPTH_STENCIL : 0) |
           (used % (1U << ABI_MAX_COLOR_ATTACHMENTS) ? STATE_GROUP_BLEND : 0);
}

void vk_static_state_link(struct vk_static_state *state, const struct vk_static_state *library)
{
    state_copy_rows(&state->values, &library->values, state_rows_in(library->given_groups));
    state->dynamic_rows |= library->dynamic_rows;
    state->given_groups |= library->given_groups;
}

/* Whether the create info has this group, one of those that it describes, at `pointer`. */
static bool gives(struct vk_static_state *state, uint32_t group, const void *pointer)
{
    if (!(group & needed_groups(state)) || !pointer)
        return false;
    state->given_groups |= group;
    return true;
}

/* Rasterization and the attachments come first, since they decide which groups are needed. */
void vk_static_state_read(struct vk_static_state *state, const VkGraphicsPipelineCreateInfo *info,
                          VkPipelineCreateFlags2 flags, VkGraphicsPipelineLibraryFlagsEXT subsets)
{
    struct state_graphics *values = &state->values;
    const uint32_t groups = groups_of(subsets);
    uint64_t dynamic_rows = 0;
    for (uint32_t i = 0; groups && info->pDynamicState && i < info->pDynamicState->dynamicStateCount; i++)
        dynamic_rows |= state_rows_made_dynamic_by(info->pDynamicState->pDynamicStates[i]);
    state->dynamic_rows |= dynamic_rows & state_rows_in(groups);

    if (gives(state, groups & STATE_GROUP_RASTERIZATION, info->pRasterizationState)) {
        read_rasterization(&values->rasterization, info->pRasterizationState);
        read_shading_rate(state, info);
    }
    if (gives(state, groups & STATE_GROUP_OUTPUT, info) ||
        (groups & needed_groups(state) & STATE_GROUP_DEPTH_STENCIL && info->renderPass))
        values->unused_attachments = unused_attachments(info);
    values->feedback_loop |= (flags & (VK_PIPELINE_CREATE_2_COLOR_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT |
                                       VK_PIPELINE_CREATE_2_DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT)) != 0;

    if (gives(state, groups & STATE_GROUP_INPUT, info))
        read_input(state, info);
    if (gives(state, groups & STATE_GROUP_TESSELLATION, info->pTessellationState))
        read_tessellation(&values->assembly, info->pTessellationState);
    if (gives(state, groups & STATE_GROUP_VIEWPORT, info->pViewportState))
        read_viewports(state, info->pViewportState);
    if (gives(state, groups & STATE_GROUP_MULTISAMPLE, info->pMultisampleState))
        read_multisample(&values->multisample, info->pMultisampleState, state->dynamic_rows);
    if (gives(state, groups & STATE_GROUP_DEPTH_STENCIL, info->pDepthStencilState))
        read_depth_stencil(&values->depth_stencil, info->pDepthStencilState);
    if (gives(state, groups & STATE_GROUP_BLEND, info->pColorBlendState))
        read_blend(state, info->pColorBlendState);
}

uint64_t vk_static_state_rows(const struct vk_static_state *state)
{
    return state_rows_in(needed_groups(state)) & ~state->dynamic_rows;
}

/* Beginning and ending passes. Dynamic rendering is the one form that is recorded; a subpass is translated to it. */
#include "vk/command/command_buffer.h"
#include "vk/command/render_pass.h"

static VkImageAspectFlagBits aspect_of(uint32_t target)
{
    if (target < ABI_ATTACHMENT_DEPTH)
        return VK_IMAGE_ASPECT_COLOR_BIT;
    return target == ABI_ATTACHMENT_DEPTH ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_STENCIL_BIT;
}

static void read_attachment(struct raster_pass *pass, uint32_t target, const VkRenderingAttachmentInfo *info,
                            VkRenderingFlags flags, uint32_t drawn_samples)
{
    if (!info)
        return;
    struct raster_attachment *attachment = &pass->attachments[target];
    attachment->surface = vk_image_view_surface(vk_image_view_from_handle(info->imageView), aspect_of(target));
    if (!attachment->surface.memory)
        return;

    bool suspending = flags & VK_RENDERING_SUSPENDING_BIT;
    attachment->load = flags & VK_RENDERING_RESUMING_BIT ? VK_ATTACHMENT_LOAD_OP_LOAD : info->loadOp;
    attachment->store = suspending ? VK_ATTACHMENT_STORE_OP_STORE : info->storeOp;
    attachment->clear = info->clearValue;
    attachment->readable = info->imageLayout == VK_IMAGE_LAYOUT_GENERAL ||
                           info->imageLayout == VK_IMAGE_LAYOUT_RENDERING_LOCAL_READ ||
                           info->imageLayout == VK_IMAGE_LAYOUT_ATTACHMENT_FEEDBACK_LOOP_OPTIMAL_EXT;
    if (drawn_samples > 1 && attachment->surface.samples == 1) {
        attachment->drawn_samples = drawn_samples;
        attachment->resolve = attachment->surface;
    } else if (info->resolveMode != VK_RESOLVE_MODE_NONE) {
        attachment->resolve =
            vk_image_view_surface(vk_image_view_from_handle(info->resolveImageView), aspect_of(target));
    }
    if (attachment->resolve.memory && !suspending)
        attachment->resolve_mode = info->resolveMode;
    const VkRenderingAttachmentFlagsInfoKHR *own = VK_FIND(info, VkRenderingAttachmentFlagsInfoKHR);
    if (own && own->flags & VK_RENDERING_ATTACHMENT_RESOLVE_SKIP_TRANSFER_FUNCTION_BIT_KHR)
        attachment->resolve.format = format_without_srgb(attachment->resolve.format);
}

static struct raster_shading_rates read_rates(const VkRenderingInfo *info)
{
    const VkRenderingFragmentShadingRateAttachmentInfoKHR *rates =
        VK_FIND(info, VkRenderingFragmentShadingRateAttachmentInfoKHR);
    if (!rates || !rates->imageView)
        return (struct raster_shading_rates){0};
    const struct vk_image_view *view = vk_image_view_from_handle(rates->imageView);
    return (struct raster_shading_rates){
        .surface = vk_image_view_surface(view, VK_IMAGE_ASPECT_COLOR_BIT),
        .extent = {view->sampled.head.width, view->sampled.head.height, view->range.layerCount},
        .region = {MAX(rates->shadingRateAttachmentTexelSize.width, 1),
                   MAX(rates->shadingRateAttachmentTexelSize.height, 1)},
    };
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBeginRendering(VkCommandBuffer handle, const VkRenderingInfo *info)
{
    struct vk_cmd *cmd = vk_cmd_from_handle(handle);
    const VkDeviceGroupRenderPassBeginInfo *group = VK_FIND(info, VkDeviceGroupRenderPassBeginInfo);
    struct exec_cmd_begin_pass begin = {{
        .area = group && group->deviceRenderAreaCount ? group->pDeviceRenderAreas[0] : info->renderArea,
        .layer_count = info->layerCount,
        .view_mask = info->viewMask,
        .rates = read_rates(info),
        .unrestricted_depth = cmd->device->extensions[VK_EXTENSION_EXT_depth_range_unrestricted],
        .suspends = info->flags & VK_RENDERING_SUSPENDING_BIT,
        .resumes = info->flags & VK_RENDERING_RESUMING_BIT,
    }};
    const uint32_t drawn_samples = vk_drawn_samples(info->pNext);
    for (uint32_t i = 0; i < info->colorAttachmentCount; i++)
        read_attachment(&begin.pass, i, &info->pColorAttachments[i], info->flags, drawn_samples);
    read_attachment(&begin.pass, ABI_ATTACHMENT_DEPTH, info->pDepthAttachment, info->flags, drawn_samples);
    read_attachment(&begin.pass, ABI_ATTACHMENT_STENCIL, info->pStencilAttachment, info->flags, drawn_samples);
    exec_record(&cmd->stream, EXEC_OP_begin_pass, &begin, sizeof(begin));
    cmd->now.in_pass = true;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdEndRendering2KHR(VkCommandBuffer handle, const VkRenderingEndInfoKHR *info)
{
    struct vk_cmd *cmd = vk_cmd_from_handle(handle);
    exec_record_end_pass(&cmd->stream);
    cmd->now.in_pass = false;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdEndRendering(VkCommandBuffer cmd)
{
    scoria_CmdEndRendering2KHR(cmd, NULL);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdClearAttachments(VkCommandBuffer cmd, uint32_t count,
                                                      const VkClearAttachment *attachments, uint32_t rect_count,
                                                      const VkClearRect *rects)
{
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < rect_count; j++)
            EXEC_RECORD(vk_cmd_stream(cmd), clear_attachment, attachments[i], rects[j]);
    }
}

/* An attachment of the render pass object that is being recorded. */
struct vk_bound_attachment {
    VkImageView view;
    VkClearValue clear;
    /* The views that have had their load operation, the second for stencil. Without multiview there is one. */
    uint32_t loaded_views[2];
};

static void begin_targets(VkCommandBuffer cmd, const VkRenderingAttachmentInfo targets[ABI_ATTACHMENT_COUNT],
                          uint32_t view_mask, const void *chain)
{
    const struct vk_pass_progress *progress = &vk_cmd_from_handle(cmd)->now.progress;
    const VkRenderingInfo info = {
        .pNext = chain,
        .renderArea = progress->area,
        .layerCount = progress->layers,
        .viewMask = view_mask,
        .colorAttachmentCount = ABI_MAX_COLOR_ATTACHMENTS,
        .pColorAttachments = targets,
        .pDepthAttachment = &targets[ABI_ATTACHMENT_DEPTH],
        .pStencilAttachment = &targets[ABI_ATTACHMENT_STENCIL],
    };
    scoria_CmdBeginRendering(cmd, &info);
}

static void clear_in_own_pass(VkCommandBuffer cmd, uint32_t target, const struct vk_bound_attachment *bound,
                              uint32_t view_mask)
{
    VkRenderingAttachmentInfo targets[ABI_ATTACHMENT_COUNT] = {0};
    targets[target] = (VkRenderingAttachmentInfo){.imageView = bound->view,
                                                  .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                                  .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
                                                  .clearValue = bound->clear};
    begin_targets(cmd, targets, view_mask, NULL);
    scoria_CmdEndRendering(cmd);
}

/* An attachment's load operation belongs to the first subpass that uses it, view by view. Returns what this subpass
 * does with it. A clear that the subpass itself cannot do, for only some of its views or where `rendered` is false,
 * gets a pass of its own first. */
static VkAttachmentLoadOp take_load(VkCommandBuffer cmd, uint32_t target, uint32_t attachment, bool rendered)
{
    const struct vk_pass_progress *progress = &vk_cmd_from_handle(cmd)->now.progress;
    struct vk_bound_attachment *bound = &progress->attachments[attachment];
    bool stencil = target == ABI_ATTACHMENT_STENCIL;
    VkAttachmentLoadOp load = progress->pass->attachments[attachment].load[stencil];
    uint32_t view_mask = progress->pass->subpasses[progress->subpass].view_mask;
    uint32_t views = view_mask ? view_mask : 1, new_views = views & ~bound->loaded_views[stencil];
    bound->loaded_views[stencil] |= views;

    if (new_views == views && rendered)
        return load;
    if (new_views && load == VK_ATTACHMENT_LOAD_OP_CLEAR)
        clear_in_own_pass(cmd, target, bound, view_mask & new_views);
    return VK_ATTACHMENT_LOAD_OP_LOAD;
}

static VkResolveModeFlagBits resolve_mode(uint32_t target, const struct vk_subpass_target *use, VkImageView view)
{
    const struct format_info *format = format_info(vk_image_view_from_handle(view)->format);
    if (!(format->aspects & aspect_of(target)))
        return VK_RESOLVE_MODE_NONE;
    if (target >= ABI_ATTACHMENT_DEPTH)
        return use->resolve_mode;
    return format_is_integer(format) ? VK_RESOLVE_MODE_SAMPLE_ZERO_BIT : VK_RESOLVE_MODE_AVERAGE_BIT;
}

static VkRenderingAttachmentInfo translate_target(VkCommandBuffer cmd, uint32_t target)
{
    const struct vk_pass_progress *progress = &vk_cmd_from_handle(cmd)->now.progress;
    const struct vk_subpass_target *use = &progress->pass->subpasses[progress->subpass].targets[target];
    VkRenderingAttachmentInfo info = {0};
    if (use->attachment == VK_ATTACHMENT_UNUSED)
        return info;

    const struct vk_pass_attachment *described = &progress->pass->attachments[use->attachment];
    info.imageView = progress->attachments[use->attachment].view;
    info.imageLayout = use->layout;
    info.clearValue = progress->attachments[use->attachment].clear;
    info.loadOp = take_load(cmd, target, use->attachment, true);
    info.storeOp = described->last_subpass == progress->subpass ? described->store[target == ABI_ATTACHMENT_STENCIL]
                                                                : VK_ATTACHMENT_STORE_OP_STORE;

    /* One sample that is drawn as several is its own resolve attachment. */
    const bool own = progress->pass->subpasses[progress->subpass].drawn_samples && described->samples == 1;
    const uint32_t resolve = own ? use->attachment : use->resolve;
    static const VkRenderingAttachmentFlagsInfoKHR as_codes = {
        VK_STYPE_VkRenderingAttachmentFlagsInfoKHR, NULL,
        VK_RENDERING_ATTACHMENT_RESOLVE_SKIP_TRANSFER_FUNCTION_BIT_KHR};
    if (resolve != VK_ATTACHMENT_UNUSED &&
        progress->pass->attachments[resolve].flags & VK_ATTACHMENT_DESCRIPTION_RESOLVE_SKIP_TRANSFER_FUNCTION_BIT_KHR)
        info.pNext = &as_codes;
    if (own) {
        info.resolveMode = resolve_mode(target, use, info.imageView);
    } else if (resolve != VK_ATTACHMENT_UNUSED) {
        info.resolveImageView = progress->attachments[use->resolve].view;
        info.resolveMode = resolve_mode(target, use, info.imageView);
        /* A resolve overwrites all that a clear would, unless this aspect is left out of it. */
        take_load(cmd, target, use->resolve, info.resolveMode != VK_RESOLVE_MODE_NONE);
    }
    return info;
}

static void begin_subpass(VkCommandBuffer cmd)
{
    const struct vk_pass_progress *progress = &vk_cmd_from_handle(cmd)->now.progress;
    if (!progress->pass)
        return;
    VkRenderingAttachmentInfo targets[ABI_ATTACHMENT_COUNT];
    for (uint32_t target = 0; target < ABI_ATTACHMENT_COUNT; target++)
        targets[target] = translate_target(cmd, target);

    const struct vk_subpass *subpass = &progress->pass->subpasses[progress->subpass];
    const VkMultisampledRenderToSingleSampledInfoEXT samples = {VK_STYPE_VkMultisampledRenderToSingleSampledInfoEXT,
                                                                NULL, subpass->drawn_samples != 0,
                                                                (VkSampleCountFlagBits)MAX(subpass->drawn_samples, 1)};
    const VkRenderingFragmentShadingRateAttachmentInfoKHR rates = {
        VK_STYPE_VkRenderingFragmentShadingRateAttachmentInfoKHR, &samples,
        subpass->rates == VK_ATTACHMENT_UNUSED ? VK_NULL_HANDLE : progress->attachments[subpass->rates].view,
        .shadingRateAttachmentTexelSize = subpass->rate_region};
    begin_targets(cmd, targets, subpass->view_mask, &rates);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBeginRenderPass2(VkCommandBuffer cmd, const VkRenderPassBeginInfo *info,
                                                      const VkSubpassBeginInfo *begin)
{
    const struct vk_render_pass *pass = vk_render_pass_from_handle(info->renderPass);
    const struct vk_framebuffer *framebuffer = vk_framebuffer_from_handle(info->framebuffer);
    const VkRenderPassAttachmentBeginInfo *imageless = VK_FIND(info, VkRenderPassAttachmentBeginInfo);
    const VkDeviceGroupRenderPassBeginInfo *group = VK_FIND(info, VkDeviceGroupRenderPassBeginInfo);
    const VkImageView *views = imageless && imageless->attachmentCount ? imageless->pAttachments : framebuffer->views;

    struct vk_bound_attachment *bound =
        exec_stream_copy(vk_cmd_stream(cmd), NULL, pass->attachment_count * sizeof(*bound));
    for (uint32_t i = 0; bound && i < pass->attachment_count; i++) {
        const VkAttachmentLoadOp *load = pass->attachments[i].load;
        bound[i].view = views[i];
        if (i < info->clearValueCount &&
            (load[0] == VK_ATTACHMENT_LOAD_OP_CLEAR || load[1] == VK_ATTACHMENT_LOAD_OP_CLEAR))
            bound[i].clear = info->pClearValues[i];
    }
    vk_cmd_from_handle(cmd)->now.progress = (struct vk_pass_progress){
        .pass = bound ? pass : NULL,
        .attachments = bound,
        .area = group && group->deviceRenderAreaCount ? group->pDeviceRenderAreas[0] : info->renderArea,
        .layers = framebuffer->layers,
    };
    begin_subpass(cmd);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdNextSubpass2(VkCommandBuffer cmd, const VkSubpassBeginInfo *begin,
                                                  const VkSubpassEndInfo *end)
{
    scoria_CmdEndRendering(cmd);
    vk_cmd_from_handle(cmd)->now.progress.subpass++;
    begin_subpass(cmd);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdEndRenderPass2(VkCommandBuffer cmd, const VkSubpassEndInfo *end)
{
    scoria_CmdEndRendering(cmd);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBeginRenderPass(VkCommandBuffer cmd, const VkRenderPassBeginInfo *info,
                                                     VkSubpassContents contents)
{
    scoria_CmdBeginRenderPass2(cmd, info, NULL);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdNextSubpass(VkCommandBuffer cmd, VkSubpassContents contents)
{
    scoria_CmdNextSubpass2(cmd, NULL, NULL);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdEndRenderPass(VkCommandBuffer cmd)
{
    scoria_CmdEndRenderPass2(cmd, NULL);
}

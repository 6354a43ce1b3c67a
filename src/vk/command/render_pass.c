/* Creating render passes and framebuffers. */
#include "vk/command/render_pass.h"

/* Returns the attachment's index. Subpasses are read in order. */
static uint32_t note_use(struct vk_render_pass *pass, uint32_t subpass, const VkAttachmentReference2 *reference)
{
    if (!reference || reference->attachment == VK_ATTACHMENT_UNUSED)
        return VK_ATTACHMENT_UNUSED;
    pass->attachments[reference->attachment].last_subpass = subpass;
    return reference->attachment;
}

uint32_t vk_drawn_samples(const void *chain)
{
    const VkMultisampledRenderToSingleSampledInfoEXT *info =
        vk_find_struct(chain, VK_STYPE_VkMultisampledRenderToSingleSampledInfoEXT);
    return info && info->multisampledRenderToSingleSampledEnable
               ? MIN((uint32_t)info->rasterizationSamples, (uint32_t)ABI_MAX_SAMPLES)
               : 0;
}

static void read_subpass(struct vk_render_pass *pass, uint32_t index, const VkSubpassDescription2 *info)
{
    struct vk_subpass *subpass = &pass->subpasses[index];
    subpass->view_mask = info->viewMask;
    subpass->drawn_samples = vk_drawn_samples(info->pNext);
    const VkFragmentShadingRateAttachmentInfoKHR *rates = VK_FIND(info, VkFragmentShadingRateAttachmentInfoKHR);
    subpass->rates = note_use(pass, index, rates ? rates->pFragmentShadingRateAttachment : NULL);
    if (rates)
        subpass->rate_region = rates->shadingRateAttachmentTexelSize;
    for (uint32_t i = 0; i < info->inputAttachmentCount; i++)
        note_use(pass, index, &info->pInputAttachments[i]);
    for (uint32_t i = 0; i < ABI_MAX_COLOR_ATTACHMENTS; i++) {
        bool listed = i < info->colorAttachmentCount;
        subpass->targets[i].attachment = note_use(pass, index, listed ? &info->pColorAttachments[i] : NULL);
        subpass->targets[i].layout = listed ? info->pColorAttachments[i].layout : VK_IMAGE_LAYOUT_UNDEFINED;
        subpass->targets[i].resolve =
            note_use(pass, index, listed && info->pResolveAttachments ? &info->pResolveAttachments[i] : NULL);
    }

    const VkSubpassDescriptionDepthStencilResolve *resolve = VK_FIND(info, VkSubpassDescriptionDepthStencilResolve);
    struct vk_subpass_target *depth = &subpass->targets[ABI_ATTACHMENT_DEPTH],
                             *stencil = &subpass->targets[ABI_ATTACHMENT_STENCIL];
    depth->attachment = note_use(pass, index, info->pDepthStencilAttachment);
    depth->resolve = note_use(pass, index, resolve ? resolve->pDepthStencilResolveAttachment : NULL);
    *stencil = *depth;
    if (depth->attachment != VK_ATTACHMENT_UNUSED) {
        const VkAttachmentReferenceStencilLayout *own =
            VK_FIND(info->pDepthStencilAttachment, VkAttachmentReferenceStencilLayout);
        depth->layout = info->pDepthStencilAttachment->layout;
        stencil->layout = own ? own->stencilLayout : depth->layout;
    }
    if (resolve) {
        depth->resolve_mode = resolve->depthResolveMode;
        stencil->resolve_mode = resolve->stencilResolveMode;
    }
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateRenderPass2(VkDevice device_handle, const VkRenderPassCreateInfo2 *info,
                                                        const VkAllocationCallbacks *allocator, VkRenderPass *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    size_t size_bytes = sizeof(struct vk_render_pass);
    size_t attachments_at = vk_reserve(&size_bytes, info->attachmentCount, sizeof(struct vk_pass_attachment));
    size_t subpasses_at = vk_reserve(&size_bytes, info->subpassCount, sizeof(struct vk_subpass));
    struct vk_render_pass *pass = vk_object_new(device, allocator, size_bytes, VK_OBJECT_TYPE_RENDER_PASS);
    if (!pass)
        return vk_no_memory(device, "a render pass");

    pass->attachment_count = info->attachmentCount;
    pass->subpass_count = info->subpassCount;
    pass->attachments = vk_at(pass, attachments_at);
    pass->subpasses = vk_at(pass, subpasses_at);
    for (uint32_t i = 0; i < info->attachmentCount; i++) {
        const VkAttachmentDescription2 *source = &info->pAttachments[i];
        pass->attachments[i] = (struct vk_pass_attachment){.flags = source->flags,
                                                           .samples = source->samples,
                                                           .load = {source->loadOp, source->stencilLoadOp},
                                                           .store = {source->storeOp, source->stencilStoreOp}};
    }
    for (uint32_t i = 0; i < info->subpassCount; i++)
        read_subpass(pass, i, &info->pSubpasses[i]);
    *out = vk_render_pass_to_handle(pass);
    return VK_SUCCESS;
}

/* Converts references into the memory at `*next`, and moves that on. */
static const VkAttachmentReference2 *convert_references(VkAttachmentReference2 **next,
                                                        const VkAttachmentReference *older, uint32_t count)
{
    if (!count || !older)
        return NULL;
    VkAttachmentReference2 *newer = *next;
    for (uint32_t i = 0; i < count; i++)
        newer[i] = (VkAttachmentReference2){.attachment = older[i].attachment, .layout = older[i].layout};
    *next += count;
    return newer;
}

/* Translates only what the newer command reads. */
VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateRenderPass(VkDevice device_handle, const VkRenderPassCreateInfo *info,
                                                       const VkAllocationCallbacks *allocator, VkRenderPass *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    size_t reference_count = 0, size_bytes = 0;
    for (uint32_t i = 0; i < info->subpassCount; i++)
        reference_count += info->pSubpasses[i].inputAttachmentCount + 2 * info->pSubpasses[i].colorAttachmentCount + 1;
    size_t attachments_at = vk_reserve(&size_bytes, info->attachmentCount, sizeof(VkAttachmentDescription2));
    size_t subpasses_at = vk_reserve(&size_bytes, info->subpassCount, sizeof(VkSubpassDescription2));
    size_t references_at = vk_reserve(&size_bytes, reference_count, sizeof(VkAttachmentReference2));
    void *memory =
        vk_host_alloc(allocator ? allocator : &device->allocator, size_bytes, VK_SYSTEM_ALLOCATION_SCOPE_COMMAND);
    if (!memory)
        return vk_no_memory(device, "a render pass");

    VkAttachmentDescription2 *attachments = vk_at(memory, attachments_at);
    for (uint32_t i = 0; i < info->attachmentCount; i++) {
        const VkAttachmentDescription *older = &info->pAttachments[i];
        attachments[i] = (VkAttachmentDescription2){.flags = older->flags,
                                                    .loadOp = older->loadOp,
                                                    .storeOp = older->storeOp,
                                                    .stencilLoadOp = older->stencilLoadOp,
                                                    .stencilStoreOp = older->stencilStoreOp};
    }

    const VkRenderPassMultiviewCreateInfo *multiview = VK_FIND(info, VkRenderPassMultiviewCreateInfo);
    VkSubpassDescription2 *subpasses = vk_at(memory, subpasses_at);
    VkAttachmentReference2 *next = vk_at(memory, references_at);
    for (uint32_t i = 0; i < info->subpassCount; i++) {
        const VkSubpassDescription *older = &info->pSubpasses[i];
        VkSubpassDescription2 *newer = &subpasses[i];
        newer->viewMask = multiview && multiview->subpassCount ? multiview->pViewMasks[i] : 0;
        newer->inputAttachmentCount = older->inputAttachmentCount;
        newer->colorAttachmentCount = older->colorAttachmentCount;
        newer->pInputAttachments = convert_references(&next, older->pInputAttachments, older->inputAttachmentCount);
        newer->pColorAttachments = convert_references(&next, older->pColorAttachments, older->colorAttachmentCount);
        newer->pResolveAttachments = convert_references(&next, older->pResolveAttachments, older->colorAttachmentCount);
        newer->pDepthStencilAttachment = convert_references(&next, older->pDepthStencilAttachment, 1);
    }

    const VkRenderPassCreateInfo2 newer = {.attachmentCount = info->attachmentCount,
                                           .pAttachments = attachments,
                                           .subpassCount = info->subpassCount,
                                           .pSubpasses = subpasses};
    VkResult result = scoria_CreateRenderPass2(device_handle, &newer, allocator, out);
    vk_free(device, allocator, memory);
    return result;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyRenderPass(VkDevice device, VkRenderPass pass,
                                                    const VkAllocationCallbacks *allocator)
{
    vk_object_free(vk_device_from_handle(device), allocator, vk_render_pass_from_handle(pass));
}

VKAPI_ATTR void VKAPI_CALL scoria_GetRenderingAreaGranularity(VkDevice device, const VkRenderingAreaInfo *info,
                                                              VkExtent2D *granularity)
{
    *granularity = (VkExtent2D){1, 1};
}

VKAPI_ATTR void VKAPI_CALL scoria_GetRenderAreaGranularity(VkDevice device, VkRenderPass pass, VkExtent2D *granularity)
{
    scoria_GetRenderingAreaGranularity(device, NULL, granularity);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateFramebuffer(VkDevice device_handle, const VkFramebufferCreateInfo *info,
                                                        const VkAllocationCallbacks *allocator, VkFramebuffer *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    uint32_t count = info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT ? 0 : info->attachmentCount;
    struct vk_framebuffer *framebuffer = vk_object_new(
        device, allocator, sizeof(*framebuffer) + count * sizeof(VkImageView), VK_OBJECT_TYPE_FRAMEBUFFER);
    if (!framebuffer)
        return vk_no_memory(device, "a framebuffer");
    framebuffer->layers = info->layers;
    for (uint32_t i = 0; i < count; i++)
        framebuffer->views[i] = info->pAttachments[i];
    *out = vk_framebuffer_to_handle(framebuffer);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyFramebuffer(VkDevice device, VkFramebuffer framebuffer,
                                                     const VkAllocationCallbacks *allocator)
{
    vk_object_free(vk_device_from_handle(device), allocator, vk_framebuffer_from_handle(framebuffer));
}

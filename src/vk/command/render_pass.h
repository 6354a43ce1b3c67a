/* Render pass objects. Each subpass is recorded as a pass of its own, in the form that dynamic rendering has. One pass
 * ends before the next begins, so dependencies need nothing, and input attachments are read through their
 * descriptors, so preserved attachments need nothing either. */
#pragma once
#include "vk/resource/image.h"

struct vk_pass_attachment {
    VkAttachmentDescriptionFlags flags;
    uint32_t samples;
    /* The second of each is for stencil. */
    VkAttachmentLoadOp load[2];
    VkAttachmentStoreOp store[2];
    uint32_t last_subpass; /* That uses it in any way. */
};

/* Indices of attachments, or VK_ATTACHMENT_UNUSED. */
struct vk_subpass_target {
    uint32_t attachment, resolve;
    VkImageLayout layout;
    VkResolveModeFlagBits resolve_mode; /* Of depth or stencil. That of a colour follows from its format. */
};

struct vk_subpass {
    struct vk_subpass_target targets[ABI_ATTACHMENT_COUNT]; /* Depth and stencil name the same attachments. */
    uint32_t view_mask;
    uint32_t drawn_samples; /* Of the attachments that have one; or zero. */
    uint32_t rates;         /* The attachment with shading rates, or VK_ATTACHMENT_UNUSED. */
    VkExtent2D rate_region;
};

struct vk_render_pass {
    struct vk_object object;
    uint32_t attachment_count, subpass_count;
    struct vk_pass_attachment *attachments;
    struct vk_subpass *subpasses;
};

struct vk_framebuffer {
    struct vk_object object;
    uint32_t layers;
    VkImageView views[]; /* None if it is imageless. */
};

VK_DEFINE_CASTS(vk_render_pass, VkRenderPass)
VK_DEFINE_CASTS(vk_framebuffer, VkFramebuffer)

/* The samples that a subpass or a pass with this chain gives to attachments that have one; or zero. */
uint32_t vk_drawn_samples(const void *chain);

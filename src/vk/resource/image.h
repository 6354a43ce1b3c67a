/* Images, and the objects whose descriptors are worked out once, when they are created: views and samplers. */
#pragma once
#include "abi/descriptor.h"
#include "format/layout.h"
#include "vk/resource/memory.h"

struct vk_image {
    struct vk_object object;
    struct format_image texels;
    struct abi_level_table level_tables[FORMAT_MAX_PLANES];
    VkImageType type;
    VkImageCreateFlags flags;
    uint32_t layers;
    struct vk_sparse_range sparse;
};

struct vk_image_view {
    struct vk_object object;
    const struct vk_image *image;
    VkFormat format;
    VkImageSubresourceRange range;                /* Without VK_REMAINING_*. */
    struct abi_image_descriptor sampled, storage; /* The first also serves input attachments. */
};

struct vk_buffer_view {
    struct vk_object object;
    struct abi_texel_buffer_descriptor descriptor;
};

struct vk_sampler {
    struct vk_object object;
    struct abi_sampler_descriptor descriptor;
};

struct vk_ycbcr_conversion {
    struct vk_object object;
    struct abi_ycbcr_conversion conversion;
};

VK_DEFINE_CASTS(vk_image, VkImage)
VK_DEFINE_CASTS(vk_image_view, VkImageView)
VK_DEFINE_CASTS(vk_buffer_view, VkBufferView)
VK_DEFINE_CASTS(vk_sampler, VkSampler)
VK_DEFINE_CASTS(vk_ycbcr_conversion, VkSamplerYcbcrConversion)

static inline const struct format_image *vk_image_texels(VkImage handle)
{
    return &vk_image_from_handle(handle)->texels;
}

/* Fills all that follows from the create info alone. */
VkResult vk_image_lay_out(struct vk_image *image, const VkImageCreateInfo *info);

/* For a view or a sampler that is no object: a heap's descriptors are made from create infos. */
MUST_USE VkResult vk_image_view_init(struct vk_device *device, struct vk_image_view *view,
                                     const VkImageViewCreateInfo *info);
void vk_describe_sampler(struct abi_sampler_descriptor *descriptor, const VkSamplerCreateInfo *info);

/* A NULL view gives the null descriptor. */
static inline const struct abi_image_descriptor *vk_image_view_descriptor(const struct vk_image_view *view,
                                                                          VkDescriptorType type)
{
    static const struct abi_image_descriptor null;
    return !view ? &null : type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE ? &view->storage : &view->sampled;
}

/* Binds all planes to `texels.size_bytes` of memory. */
void vk_image_bind(struct vk_image *image, uint8_t *memory);

/* One aspect of a view as an attachment. It has no memory if the view is NULL or its format lacks the aspect. */
struct format_surface vk_image_view_surface(const struct vk_image_view *view, VkImageAspectFlagBits aspect);

/* Image views: as descriptors, and as attachments. */
#include "vk/resource/image.h"

static VkImageSubresourceRange resolve_range(const struct vk_image *image, const VkImageViewCreateInfo *info)
{
    VkImageSubresourceRange range = info->subresourceRange;
    const struct format_layout *layout = &image->texels.planes[0];
    bool sheets_are_layers = image->type == VK_IMAGE_TYPE_3D && info->viewType != VK_IMAGE_VIEW_TYPE_3D;
    uint32_t layers = sheets_are_layers ? layout->levels[range.baseMipLevel].sheets : image->layers;
    range.levelCount = MIN(range.levelCount, sheets_are_layers ? 1 : layout->level_count - range.baseMipLevel);
    range.layerCount = MIN(range.layerCount, layers - range.baseArrayLayer);
    return range;
}

static void describe(struct vk_image_view *view, const VkImageViewCreateInfo *info)
{
    const struct format_image *texels = &view->image->texels;
    const struct format_info *format = format_info(texels->format);
    const VkSamplerYcbcrConversionInfo *ycbcr = VK_FIND(info, VkSamplerYcbcrConversionInfo);
    /* Shaders read one aspect. A view of depth and stencil together serves only as an attachment. */
    VkImageAspectFlags aspect = view->range.aspectMask & -view->range.aspectMask;
    struct abi_image_view source = {
        .image = texels,
        .tables = view->image->level_tables,
        .plane = format_aspect_plane(format, aspect),
        .format = format->aspects == VK_IMAGE_ASPECT_COLOR_BIT ? info->format : format_aspect_format(format, aspect),
        .type = info->viewType,
        .components = info->components,
        .first_level = view->range.baseMipLevel,
        .level_count = view->range.levelCount,
        .first_sheet = view->range.baseArrayLayer,
        .sheet_count = view->range.layerCount,
        .ycbcr = ycbcr && ycbcr->conversion ? &vk_ycbcr_conversion_from_handle(ycbcr->conversion)->conversion : NULL,
    };
    if (view->image->type == VK_IMAGE_TYPE_3D && info->viewType == VK_IMAGE_VIEW_TYPE_3D)
        source.sheet_count = texels->planes[0].levels[source.first_level].sheets;
    abi_describe_image(&view->descriptor, &source);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateImageView(VkDevice device_handle, const VkImageViewCreateInfo *info,
                                                      const VkAllocationCallbacks *allocator, VkImageView *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_image_view *view = vk_object_new(device, allocator, sizeof(*view), VK_OBJECT_TYPE_IMAGE_VIEW);
    if (!view)
        return vk_no_memory(device, "an image view");
    view->image = vk_image_from_handle(info->image);
    view->format = info->format;
    view->range = resolve_range(view->image, info);
    describe(view, info);
    *out = vk_image_view_to_handle(view);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyImageView(VkDevice device, VkImageView view,
                                                   const VkAllocationCallbacks *allocator)
{
    vk_object_free(vk_device_from_handle(device), allocator, vk_image_view_from_handle(view));
}

struct format_surface vk_image_view_surface(const struct vk_image_view *view, VkImageAspectFlagBits aspect)
{
    if (!view || !(format_info(view->format)->aspects & aspect))
        return (struct format_surface){0};

    /* The view's aspects pick a plane of a colour image, and are ignored for depth and stencil. */
    bool colour = aspect == VK_IMAGE_ASPECT_COLOR_BIT;
    const struct format_image *texels = &view->image->texels;
    uint32_t plane = format_aspect_plane(format_info(texels->format), colour ? view->range.aspectMask : aspect);
    struct format_surface surface = format_surface(texels, plane, view->range.baseMipLevel, view->range.baseArrayLayer);
    if (colour)
        surface.format = view->format;
    return surface;
}

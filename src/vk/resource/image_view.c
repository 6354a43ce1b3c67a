/* Image views: as descriptors, and as attachments. */
#include "vk/resource/image.h"

/* Cuts the range to the image, which also serves VK_REMAINING_*. Returns false if nothing is left. */
static bool resolve_range(const struct vk_image *image, VkImageViewType type, VkImageSubresourceRange *range)
{
    const struct format_layout *layout = &image->texels.planes[0];
    if (range->baseMipLevel >= layout->level_count)
        return false;
    bool sheets_are_layers = layout->volume && type != VK_IMAGE_VIEW_TYPE_3D;
    uint32_t layers = sheets_are_layers ? layout->levels[range->baseMipLevel].sheets : image->layers;
    if (range->baseArrayLayer >= layers)
        return false;
    range->levelCount = MIN(range->levelCount, sheets_are_layers ? 1 : layout->level_count - range->baseMipLevel);
    range->layerCount = MIN(range->layerCount, layers - range->baseArrayLayer);
    return range->levelCount && range->layerCount;
}

/* Shaders read one aspect. A view of depth and stencil together serves only as an attachment. */
static uint32_t plane_of(const struct vk_image_view *view)
{
    return format_aspect_plane(format_info(view->image->texels.format),
                               view->range.aspectMask & -view->range.aspectMask);
}

/* Whether the view's format finds as many blocks in the image as there are, and of their size. */
static bool format_fits(const struct vk_image_view *view)
{
    const struct format_image *texels = &view->image->texels;
    if (plane_of(view) >= texels->plane_count)
        return false;
    if (view->format == texels->format || format_info(texels->format)->aspects != VK_IMAGE_ASPECT_COLOR_BIT)
        return true;
    const struct format_info *ours = format_info(view->format);
    const struct format_info *stored = format_info(texels->planes[plane_of(view)].format);
    bool same_extent = ours->block_width == stored->block_width && ours->block_height == stored->block_height;
    return ours->block_bytes == stored->block_bytes && (same_extent || ours->block_width == 1);
}

static VkFormat shader_format(const struct vk_image_view *view, const VkImageViewCreateInfo *info)
{
    const struct format_image *texels = &view->image->texels;
    if (format_info(texels->format)->aspects != VK_IMAGE_ASPECT_COLOR_BIT)
        return texels->planes[plane_of(view)].format;
    const VkImageViewASTCDecodeModeEXT *astc = VK_FIND(info, VkImageViewASTCDecodeModeEXT);
    return astc ? format_decoding_to(view->format, astc->decodeMode) : view->format;
}

static void describe(struct vk_image_view *view, const VkImageViewCreateInfo *info)
{
    const struct format_image *texels = &view->image->texels;
    const VkSamplerYcbcrConversionInfo *ycbcr = VK_FIND(info, VkSamplerYcbcrConversionInfo);
    struct abi_image_view source = {
        .image = texels,
        .tables = view->image->level_tables,
        .plane = plane_of(view),
        .format = shader_format(view, info),
        .type = info->viewType,
        .components = info->components,
        .first_level = view->range.baseMipLevel,
        .level_count = view->range.levelCount,
        .first_sheet = view->range.baseArrayLayer,
        .sheet_count = view->range.layerCount,
        .ycbcr = ycbcr && ycbcr->conversion ? &vk_ycbcr_conversion_from_handle(ycbcr->conversion)->conversion : NULL,
    };
    if (texels->planes[0].volume && info->viewType == VK_IMAGE_VIEW_TYPE_3D)
        source.sheet_count = texels->planes[0].levels[source.first_level].sheets;

    /* A lowest level of detail is for sampling alone, and a range of depth for storage. */
    const VkImageViewMinLodCreateInfoEXT *lowest = VK_FIND(info, VkImageViewMinLodCreateInfoEXT);
    source.min_lod = lowest ? lowest->minLod : 0;
    abi_describe_image(&view->sampled, &source);
    source.min_lod = 0;
    const VkImageViewSlicedCreateInfoEXT *depth = VK_FIND(info, VkImageViewSlicedCreateInfoEXT);
    if (depth && source.level_count == 1) {
        const uint32_t skipped = MIN(depth->sliceOffset, source.sheet_count);
        source.first_sheet += skipped;
        source.sheet_count = MIN(depth->sliceCount, source.sheet_count - skipped);
    }
    abi_describe_image(&view->storage, &source);
}

VkResult vk_image_view_init(struct vk_device *device, struct vk_image_view *view, const VkImageViewCreateInfo *info)
{
    view->image = vk_image_from_handle(info->image);
    view->format = info->format;
    view->range = info->subresourceRange;
    if (!resolve_range(view->image, info->viewType, &view->range))
        return vk_fail(device, VK_ERROR_VALIDATION_FAILED, "a view from level %u and layer %u has none of its image",
                       view->range.baseMipLevel, view->range.baseArrayLayer);
    if (!format_fits(view))
        return vk_fail(device, VK_ERROR_VALIDATION_FAILED, "a view of %s does not fit aspect 0x%x of an image of %s",
                       format_info(view->format)->name, view->range.aspectMask,
                       format_info(view->image->texels.format)->name);
    describe(view, info);
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateImageView(VkDevice device_handle, const VkImageViewCreateInfo *info,
                                                      const VkAllocationCallbacks *allocator, VkImageView *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_image_view *view = vk_object_new(device, allocator, sizeof(*view), VK_OBJECT_TYPE_IMAGE_VIEW);
    if (!view)
        return vk_no_memory(device, "an image view");
    VkResult result = vk_image_view_init(device, view, info);
    if (result == VK_SUCCESS)
        *out = vk_image_view_to_handle(view);
    else
        vk_object_free(device, allocator, view);
    return result;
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

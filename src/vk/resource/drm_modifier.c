#include "vk/resource/drm_modifier.h"

#ifdef SCORIA_DRM
#include <drm_fourcc.h>

static VkFormatFeatureFlags2 modifier_features(VkFormat format)
{
    const struct format_info *info = format_info(format);
    VkFormatFeatureFlags2 features = format_features(format).linear;
    return features && !format_has_depth(info) && !format_has_stencil(info) && info->kind != FORMAT_COMPRESSED
               ? features
               : 0;
}

void vk_list_drm_modifiers(VkFormat format, VkFormatProperties2 *properties)
{
    VkFormatFeatureFlags2 features = modifier_features(format);
    VkDrmFormatModifierPropertiesListEXT *older = VK_FIND(properties, VkDrmFormatModifierPropertiesListEXT);
    if (older) {
        struct vk_list list = VK_LIST(older->pDrmFormatModifierProperties, &older->drmFormatModifierCount);
        VkDrmFormatModifierPropertiesEXT *item = features ? vk_list_add(&list) : NULL;
        if (item)
            *item = (VkDrmFormatModifierPropertiesEXT){DRM_FORMAT_MOD_LINEAR, format_info(format)->plane_count,
                                                       properties->formatProperties.linearTilingFeatures};
    }
    VkDrmFormatModifierPropertiesList2EXT *newer = VK_FIND(properties, VkDrmFormatModifierPropertiesList2EXT);
    if (newer) {
        struct vk_list list = VK_LIST(newer->pDrmFormatModifierProperties, &newer->drmFormatModifierCount);
        VkDrmFormatModifierProperties2EXT *item = features ? vk_list_add(&list) : NULL;
        if (item)
            *item =
                (VkDrmFormatModifierProperties2EXT){DRM_FORMAT_MOD_LINEAR, format_info(format)->plane_count, features};
    }
}

bool vk_drm_modifier_is_supported(const VkPhysicalDeviceImageFormatInfo2 *info)
{
    const VkPhysicalDeviceImageDrmFormatModifierInfoEXT *asked =
        VK_FIND(info, VkPhysicalDeviceImageDrmFormatModifierInfoEXT);
    return asked && asked->drmFormatModifier == DRM_FORMAT_MOD_LINEAR && info->type == VK_IMAGE_TYPE_2D &&
           modifier_features(info->format);
}

static bool is_usable(const struct format_layout *plane, const VkSubresourceLayout *wanted)
{
    const struct format_level *level = &plane->levels[0];
    return wanted->rowPitch >= (uint64_t)level->width_blocks * plane->block_bytes &&
           wanted->rowPitch <= INT32_MAX / level->height_blocks && wanted->rowPitch % FORMAT_ROW_ALIGNMENT_BYTES == 0 &&
           wanted->offset <= VK_MAX_ALLOCATION_BYTES && wanted->offset % FORMAT_ALIGNMENT_BYTES == 0;
}

bool vk_apply_drm_layout(struct format_image *texels, struct format_image_shape shape, const VkImageCreateInfo *info)
{
    const VkImageDrmFormatModifierExplicitCreateInfoEXT *given =
        VK_FIND(info, VkImageDrmFormatModifierExplicitCreateInfoEXT);
    if (!given)
        return true;
    if (given->drmFormatModifier != DRM_FORMAT_MOD_LINEAR || given->drmFormatModifierPlaneCount != texels->plane_count)
        return false;
    for (uint32_t i = 0; i < texels->plane_count; i++) {
        if (!is_usable(&texels->planes[i], &given->pPlaneLayouts[i]))
            return false;
        shape.row_stride_bytes[i] = (uint32_t)given->pPlaneLayouts[i].rowPitch;
    }

    /* An offset counts from the image's binding, or from the plane's own if it is disjoint. Both hold when every plane
     * starts at the binding, with its offset as unused space before its one level. */
    if (shape.levels > 1 || !format_image_init(texels, &shape))
        return false;
    texels->size_bytes = 0;
    for (uint32_t i = 0; i < texels->plane_count; i++) {
        struct format_layout *plane = &texels->planes[i];
        plane->offset_bytes = 0;
        plane->levels[0].offset_bytes = given->pPlaneLayouts[i].offset;
        plane->size_bytes += given->pPlaneLayouts[i].offset;
        texels->size_bytes = MAX(texels->size_bytes, plane->size_bytes);
    }
    return true;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetImageDrmFormatModifierPropertiesEXT(
    VkDevice device, VkImage image, VkImageDrmFormatModifierPropertiesEXT *properties)
{
    properties->drmFormatModifier = DRM_FORMAT_MOD_LINEAR;
    return VK_SUCCESS;
}
#else
void vk_list_drm_modifiers(VkFormat format, VkFormatProperties2 *properties)
{
}

bool vk_drm_modifier_is_supported(const VkPhysicalDeviceImageFormatInfo2 *info)
{
    return false;
}

bool vk_apply_drm_layout(struct format_image *texels, struct format_image_shape shape, const VkImageCreateInfo *info)
{
    return true;
}
#endif

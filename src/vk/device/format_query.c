/* What can be done with a format, and which images can be made of it. */
#include "format/format.h"
#include "vk/capabilities.h"
#include "vk/external.h"
#include "vk/resource/drm_modifier.h"
#include "vk/resource/sparse.h"

/* The bits of VkFormatFeatureFlags2 that the older type has too. */
static VkFormatFeatureFlags older_features(VkFormatFeatureFlags2 features)
{
    return (VkFormatFeatureFlags)(features & INT32_MAX);
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceFormatProperties2(VkPhysicalDevice physical, VkFormat format,
                                                                     VkFormatProperties2 *properties)
{
    struct format_features features = format_features(format);
    properties->formatProperties = (VkFormatProperties){
        older_features(features.linear), older_features(features.optimal), older_features(features.buffer)};
    VkFormatProperties3 *wide = VK_FIND(properties, VkFormatProperties3);
    if (wide) {
        wide->linearTilingFeatures = features.linear;
        wide->optimalTilingFeatures = features.optimal;
        wide->bufferFeatures = features.buffer;
    }
    VkSubpassResolvePerformanceQueryEXT *resolve = VK_FIND(properties, VkSubpassResolvePerformanceQueryEXT);
    if (resolve)
        resolve->optimal = (features.optimal & (VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT |
                                                VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT)) != 0;
    vk_list_drm_modifiers(format, properties);
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceFormatProperties(VkPhysicalDevice physical, VkFormat format,
                                                                    VkFormatProperties *properties)
{
    VkFormatProperties2 newer = {.sType = VK_STYPE_VkFormatProperties2};
    scoria_GetPhysicalDeviceFormatProperties2(physical, format, &newer);
    *properties = newer.formatProperties;
}

static VkFormatFeatureFlags2 tiling_features(VkFormat format, VkImageTiling tiling)
{
    struct format_features features = format_features(format);
    return tiling == VK_IMAGE_TILING_OPTIMAL ? features.optimal : features.linear;
}

static bool can_view_as(const VkPhysicalDeviceImageFormatInfo2 *info, const struct format_info *view)
{
    const struct format_info *own = format_info(info->format);
    if (own->aspects != VK_IMAGE_ASPECT_COLOR_BIT || view->aspects != VK_IMAGE_ASPECT_COLOR_BIT)
        return false;
    if (own->kind == FORMAT_COMPRESSED && !(info->flags & VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT))
        return false; /* Its sRGB or signed twin can do no more. */
    if (view->kind == FORMAT_COMPRESSED || view->ycbcr || own->kind == FORMAT_SUBSAMPLED)
        return false;
    /* VK_FORMAT_A8_UNORM is a compatibility class of its own. */
    if (info->format == VK_FORMAT_A8_UNORM || view->format == VK_FORMAT_A8_UNORM)
        return false;
    for (uint32_t plane = 0; plane < own->plane_count; plane++) {
        if (format_info(own->planes[plane].format)->block_bytes == view->block_bytes)
            return true;
    }
    return false;
}

/* With extended usage, a use needs only the support of some format that a view could have. */
static VkFormatFeatureFlags2 view_features(const VkPhysicalDeviceImageFormatInfo2 *info)
{
    VkFormatFeatureFlags2 features = tiling_features(info->format, info->tiling);
    if (!(info->flags & VK_IMAGE_CREATE_EXTENDED_USAGE_BIT))
        return features;
    for (uint32_t i = 0; i < format_count(); i++) {
        if (can_view_as(info, format_at(i)))
            features |= tiling_features(format_at(i)->format, info->tiling);
    }
    return features;
}

static bool supports_usage(VkFormatFeatureFlags2 features, VkImageUsageFlags usage)
{
    const VkFormatFeatureFlags2 any_attachment =
        VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT | VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT;
    const struct {
        VkImageUsageFlags usage;
        VkFormatFeatureFlags2 needs_one_of;
    } uses[] = {
        {VK_IMAGE_USAGE_TRANSFER_SRC_BIT, VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT},
        {VK_IMAGE_USAGE_TRANSFER_DST_BIT, VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT},
        {VK_IMAGE_USAGE_SAMPLED_BIT, VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT},
        {VK_IMAGE_USAGE_STORAGE_BIT, VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT},
        {VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT},
        {VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT},
        {VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT, any_attachment},
        {VK_IMAGE_USAGE_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR,
         VK_FORMAT_FEATURE_2_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR},
        {VK_IMAGE_USAGE_HOST_TRANSFER_BIT, VK_FORMAT_FEATURE_2_HOST_IMAGE_TRANSFER_BIT},
    };
    for (size_t i = 0; i < ARRAY_COUNT(uses); i++) {
        if (usage & uses[i].usage && !(features & uses[i].needs_one_of))
            return false;
    }
    return true;
}

static bool supports_sparse(const VkPhysicalDeviceImageFormatInfo2 *info)
{
    if (info->flags & VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT)
        return vk_can_be_paged(info->format, info->type, info->tiling);
    return info->tiling != VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT && !(info->flags & VK_IMAGE_CREATE_DISJOINT_BIT);
}

static bool supports_image(const VkPhysicalDeviceImageFormatInfo2 *info)
{

    const struct format_info *format = format_info(info->format);
    const VkImageStencilUsageCreateInfo *stencil = VK_FIND(info, VkImageStencilUsageCreateInfo);
    VkImageUsageFlags usage = info->usage | (stencil && format_has_stencil(format) ? stencil->stencilUsage : 0);

    if (!tiling_features(info->format, info->tiling) || info->flags & VK_IMAGE_CREATE_PROTECTED_BIT)
        return false;
    if (info->flags & VK_IMAGE_CREATE_SPARSE_BINDING_BIT && !supports_sparse(info))
        return false;
    if (info->tiling == VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT && !vk_drm_modifier_is_supported(info))
        return false;
    if (format->ycbcr && info->type != VK_IMAGE_TYPE_2D)
        return false;
    return supports_usage(view_features(info), usage);
}

static VkImageFormatProperties image_limits(const VkPhysicalDeviceImageFormatInfo2 *info)
{
    bool volume = info->type == VK_IMAGE_TYPE_3D;
    bool ycbcr = format_info(info->format)->ycbcr;
    bool multisampled = info->type == VK_IMAGE_TYPE_2D && info->tiling == VK_IMAGE_TILING_OPTIMAL && !ycbcr &&
                        !(info->flags & (VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT));
    bool flat = info->tiling == VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT;
    const uint32_t size = VK_MAX_IMAGE_SIZE; /* One side of a volume may pass maxImageDimension3D. */
    return (VkImageFormatProperties){
        .maxExtent = {size, info->type == VK_IMAGE_TYPE_1D ? 1 : size, volume ? size : 1},
        .maxMipLevels = flat || ycbcr ? 1 : util_log2(size) + 1,
        .maxArrayLayers = volume || flat ? 1 : VK_MAX_IMAGE_LAYERS,
        .sampleCounts = multisampled ? format_sample_counts(info->format) : VK_SAMPLE_COUNT_1_BIT,
        .maxResourceSize = VK_MAX_ALLOCATION_BYTES,
    };
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetPhysicalDeviceImageFormatProperties2(
    VkPhysicalDevice physical, const VkPhysicalDeviceImageFormatInfo2 *info, VkImageFormatProperties2 *properties)
{
    const VkPhysicalDeviceExternalImageFormatInfo *external = VK_FIND(info, VkPhysicalDeviceExternalImageFormatInfo);
    VkExternalMemoryProperties sharing = vk_external_memory_properties(external ? external->handleType : 0);
    bool supported = supports_image(info) && (!sharing.compatibleHandleTypes || sharing.externalMemoryFeatures);
    properties->imageFormatProperties = supported ? image_limits(info) : (VkImageFormatProperties){0};

    VkExternalImageFormatProperties *external_out = VK_FIND(properties, VkExternalImageFormatProperties);
    if (external_out)
        external_out->externalMemoryProperties = sharing;
    VkSamplerYcbcrConversionImageFormatProperties *ycbcr =
        VK_FIND(properties, VkSamplerYcbcrConversionImageFormatProperties);
    if (ycbcr)
        ycbcr->combinedImageSamplerDescriptorCount = 1;
    VkHostImageCopyDevicePerformanceQuery *host_copy = VK_FIND(properties, VkHostImageCopyDevicePerformanceQuery);
    if (host_copy) {
        host_copy->optimalDeviceAccess = true;
        host_copy->identicalMemoryLayout = true;
    }
    return supported ? VK_SUCCESS : VK_ERROR_FORMAT_NOT_SUPPORTED;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetPhysicalDeviceImageFormatProperties(VkPhysicalDevice physical, VkFormat format,
                                                                             VkImageType type, VkImageTiling tiling,
                                                                             VkImageUsageFlags usage,
                                                                             VkImageCreateFlags flags,
                                                                             VkImageFormatProperties *properties)
{
    const VkPhysicalDeviceImageFormatInfo2 info = {
        VK_STYPE_VkPhysicalDeviceImageFormatInfo2, NULL, format, type, tiling, usage, flags};
    VkImageFormatProperties2 newer = {.sType = VK_STYPE_VkImageFormatProperties2};
    VkResult result = scoria_GetPhysicalDeviceImageFormatProperties2(physical, &info, &newer);
    *properties = newer.imageFormatProperties;
    return result;
}

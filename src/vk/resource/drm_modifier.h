/* Images with a DRM format modifier. The only one is DRM_FORMAT_MOD_LINEAR: a linear 2D image of one level and layer,
 * each plane of which is a memory plane. Builds without libdrm have no modifiers. */
#pragma once
#include "vk/resource/image.h"

void vk_list_drm_modifiers(VkFormat format, VkFormatProperties2 *properties);
bool vk_drm_modifier_is_supported(const VkPhysicalDeviceImageFormatInfo2 *info);

/* Lays the image out anew as `info` dictates, if it does. Returns false for a layout that the driver cannot use. */
MUST_USE bool vk_apply_drm_layout(struct format_image *texels, struct format_image_shape shape,
                                  const VkImageCreateInfo *info);

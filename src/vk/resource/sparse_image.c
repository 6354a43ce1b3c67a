/* What applications are told about paged images. The levels that are smaller than a page on every side are the mip
 * tail. They are laid out like the others, and take a page each at least. */
#include "vk/device/device.h"
#include "vk/resource/image.h"
#include "vk/resource/sparse.h"

bool vk_can_be_paged(VkFormat format, VkImageType type, VkImageTiling tiling)
{
    const struct format_info *info = format_info(format);
    return tiling == VK_IMAGE_TILING_OPTIMAL && type != VK_IMAGE_TYPE_1D &&
           info->aspects == VK_IMAGE_ASPECT_COLOR_BIT && info->plane_count == 1 &&
           util_is_power_of_two(info->block_bytes) && info->block_bytes <= 4 * sizeof(uint32_t);
}

static VkSparseImageFormatProperties paged_format(VkFormat format, VkImageType type)
{
    const struct format_info *info = format_info(format);
    const struct format_page_shape page =
        format_page_shape(type == VK_IMAGE_TYPE_3D ? FORMAT_PAGED_VOLUME : FORMAT_PAGED, info->block_bytes);
    return (VkSparseImageFormatProperties){
        VK_IMAGE_ASPECT_COLOR_BIT,
        {(uint32_t)info->block_width << page.x, (uint32_t)info->block_height << page.y, 1U << page.z}};
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceSparseImageFormatProperties2(
    VkPhysicalDevice physical, const VkPhysicalDeviceSparseImageFormatInfo2 *info, uint32_t *count,
    VkSparseImageFormatProperties2 *properties)
{
    struct vk_list list = VK_LIST(properties, count);
    VkImageFormatProperties limits;
    if (scoria_GetPhysicalDeviceImageFormatProperties(
            physical, info->format, info->type, info->tiling, info->usage,
            VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT, &limits) != VK_SUCCESS ||
        !(limits.sampleCounts & info->samples))
        return;
    VkSparseImageFormatProperties2 *out = vk_list_add(&list);
    if (out)
        out->properties = paged_format(info->format, info->type);
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceSparseImageFormatProperties(
    VkPhysicalDevice physical, VkFormat format, VkImageType type, VkSampleCountFlagBits samples,
    VkImageUsageFlags usage, VkImageTiling tiling, uint32_t *count, VkSparseImageFormatProperties *properties)
{
    const VkPhysicalDeviceSparseImageFormatInfo2 info = {
        VK_STYPE_VkPhysicalDeviceSparseImageFormatInfo2, NULL, format, type, samples, usage, tiling};
    VkSparseImageFormatProperties2 newer = {VK_STYPE_VkSparseImageFormatProperties2};
    scoria_GetPhysicalDeviceSparseImageFormatProperties2(physical, &info, count, properties ? &newer : NULL);
    if (properties && *count)
        *properties = newer.properties;
}

static void list_requirements(const struct vk_image *image, uint32_t *count,
                              VkSparseImageMemoryRequirements2 *requirements)
{
    const struct format_layout *layout = &image->texels.planes[0];
    struct vk_list list = VK_LIST(requirements, count);
    VkSparseImageMemoryRequirements2 *out = layout->tiling >= FORMAT_PAGED ? vk_list_add(&list) : NULL;
    if (!out)
        return;

    const VkSparseImageFormatProperties format = paged_format(image->texels.format, image->type);
    const VkExtent3D page = format.imageGranularity;
    uint32_t tail = 0;
    while (tail < layout->level_count &&
           (layout->levels[tail].width >= page.width || layout->levels[tail].height >= page.height ||
            (layout->volume && layout->levels[tail].sheets >= page.depth)))
        tail++;
    const uint64_t layer_bytes = layout->size_bytes / image->layers;
    const uint64_t offset_bytes = tail < layout->level_count ? layout->levels[tail].offset_bytes : layer_bytes;
    out->memoryRequirements =
        (VkSparseImageMemoryRequirements){format, tail, layer_bytes - offset_bytes, offset_bytes, layer_bytes};
}

VKAPI_ATTR void VKAPI_CALL scoria_GetImageSparseMemoryRequirements2(VkDevice device,
                                                                    const VkImageSparseMemoryRequirementsInfo2 *info,
                                                                    uint32_t *count,
                                                                    VkSparseImageMemoryRequirements2 *requirements)
{
    list_requirements(vk_image_from_handle(info->image), count, requirements);
}

VKAPI_ATTR void VKAPI_CALL scoria_GetImageSparseMemoryRequirements(VkDevice device, VkImage image, uint32_t *count,
                                                                   VkSparseImageMemoryRequirements *requirements)
{
    VkSparseImageMemoryRequirements2 newer = {VK_STYPE_VkSparseImageMemoryRequirements2};
    list_requirements(vk_image_from_handle(image), count, requirements ? &newer : NULL);
    if (requirements && *count)
        *requirements = newer.memoryRequirements;
}

VKAPI_ATTR void VKAPI_CALL scoria_GetDeviceImageSparseMemoryRequirements(VkDevice device,
                                                                         const VkDeviceImageMemoryRequirements *info,
                                                                         uint32_t *count,
                                                                         VkSparseImageMemoryRequirements2 *requirements)
{
    struct vk_image image;
    if (vk_image_lay_out(&image, info->pCreateInfo) == VK_SUCCESS)
        list_requirements(&image, count, requirements);
    else
        *count = 0;
}

/* Images. An image's layout follows from its create info alone, so the commands that ask about an image which does not
 * exist lay one out on the stack. */
#include "vk/resource/image.h"
#include "vk/device/checks.h"
#include "vk/resource/drm_modifier.h"
#include "vk/resource/sparse.h"
#include "vk/wsi/swapchain.h"

static enum format_tiling tiling_of(const VkImageCreateInfo *info)
{
    if (info->flags & VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT && info->samples == 1 &&
        vk_can_be_paged(info->format, info->imageType, info->tiling))
        return info->imageType == VK_IMAGE_TYPE_3D ? FORMAT_PAGED_VOLUME : FORMAT_PAGED;
    /* Stamps would make a 1D image four times as large, and no faster. */
    return info->tiling == VK_IMAGE_TILING_OPTIMAL && info->imageType != VK_IMAGE_TYPE_1D ? FORMAT_TILED
                                                                                          : FORMAT_LINEAR;
}

static bool is_only_sampled(const VkImageCreateInfo *info)
{
    const VkImageUsageFlags copies =
        VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_HOST_TRANSFER_BIT;
    const VkImageStencilUsageCreateInfo *stencil = VK_FIND(info, VkImageStencilUsageCreateInfo);
    return ((info->usage | (stencil ? stencil->stencilUsage : 0)) & ~copies) == VK_IMAGE_USAGE_SAMPLED_BIT &&
           info->samples == 1;
}

VkResult vk_image_lay_out(struct vk_image *image, const VkImageCreateInfo *info)
{
    const struct format_image_shape shape = {
        .format = info->format,
        .extent = info->extent,
        .levels = info->mipLevels,
        .layers = info->arrayLayers,
        .samples = info->samples,
        .tiling = tiling_of(info),
        .volume = info->imageType == VK_IMAGE_TYPE_3D,
        .only_sampled = is_only_sampled(info),
    };
    image->type = info->imageType;
    image->flags = info->flags;
    image->layers = info->arrayLayers;
    if (!format_image_init(&image->texels, &shape))
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if (!vk_apply_drm_layout(&image->texels, shape, info))
        return VK_ERROR_INVALID_DRM_FORMAT_MODIFIER_PLANE_LAYOUT_EXT;
    return VK_SUCCESS;
}

static bool is_sparse(const struct vk_image *image)
{
    return image->flags & VK_IMAGE_CREATE_SPARSE_BINDING_BIT;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateImage(VkDevice device_handle, const VkImageCreateInfo *info,
                                                  const VkAllocationCallbacks *allocator, VkImage *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_image *image = vk_object_new(device, allocator, sizeof(*image), VK_OBJECT_TYPE_IMAGE);
    if (!image)
        return vk_no_memory(device, "an image");

    VkResult result = vk_image_lay_out(image, info);
    if (result == VK_SUCCESS && image->texels.size_bytes > VK_MAX_ALLOCATION_BYTES)
        result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if (result != VK_SUCCESS) {
        vk_object_free(device, allocator, image);
        if (result != VK_ERROR_OUT_OF_DEVICE_MEMORY)
            return result;
        return vk_fail(device, result,
                       "an image of %ux%ux%u texels of %s, with %u layers, %u levels and %u samples, is empty or past "
                       "the device's limits",
                       info->extent.width, info->extent.height, info->extent.depth, format_info(info->format)->name,
                       info->arrayLayers, info->mipLevels, info->samples);
    }
    if (is_sparse(image)) {
        result = vk_sparse_range_init(device, &image->sparse, image->texels.size_bytes,
                                      image->texels.planes[0].tiling >= FORMAT_PAGED);
        if (result != VK_SUCCESS) {
            vk_object_free(device, allocator, image);
            return result;
        }
        vk_image_bind(image, image->sparse.data);
        vk_note_resource(device, &image->object, image->sparse.data, image->sparse.size_bytes);
    }
    abi_tabulate_levels(image->level_tables, &image->texels);
    *out = vk_image_to_handle(image);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyImage(VkDevice device, VkImage image, const VkAllocationCallbacks *allocator)
{
    check_remove_resource(program_reports(vk_device_from_handle(device)->programs), vk_image_from_handle(image));
    if (image)
        vk_sparse_range_finish(&vk_image_from_handle(image)->sparse);
    vk_object_free(vk_device_from_handle(device), allocator, vk_image_from_handle(image));
}

static uint32_t plane_of(const struct vk_image *image, VkImageAspectFlags aspect)
{
    return format_aspect_plane(format_info(image->texels.format), aspect);
}

/* Whether each plane has memory of its own. The flag is also allowed on images that alias one such plane. */
static bool is_disjoint(const struct vk_image *image)
{
    return image->flags & VK_IMAGE_CREATE_DISJOINT_BIT && format_info(image->texels.format)->ycbcr;
}

static uint64_t required_bytes(const struct vk_image *image, VkImageAspectFlags aspect)
{
    return is_disjoint(image) && aspect ? image->texels.planes[plane_of(image, aspect)].size_bytes
                                        : image->texels.size_bytes;
}

VKAPI_ATTR void VKAPI_CALL scoria_GetImageMemoryRequirements2(VkDevice device,
                                                              const VkImageMemoryRequirementsInfo2 *info,
                                                              VkMemoryRequirements2 *requirements)
{
    const VkImagePlaneMemoryRequirementsInfo *plane = VK_FIND(info, VkImagePlaneMemoryRequirementsInfo);
    vk_fill_memory_requirements(requirements,
                                required_bytes(vk_image_from_handle(info->image), plane ? plane->planeAspect : 0),
                                is_sparse(vk_image_from_handle(info->image)));
}

VKAPI_ATTR void VKAPI_CALL scoria_GetImageMemoryRequirements(VkDevice device, VkImage image,
                                                             VkMemoryRequirements *requirements)
{
    VkMemoryRequirements2 newer = {.sType = VK_STYPE_VkMemoryRequirements2};
    scoria_GetImageMemoryRequirements2(device, &(VkImageMemoryRequirementsInfo2){.image = image}, &newer);
    *requirements = newer.memoryRequirements;
}

VKAPI_ATTR void VKAPI_CALL scoria_GetDeviceImageMemoryRequirements(VkDevice device,
                                                                   const VkDeviceImageMemoryRequirements *info,
                                                                   VkMemoryRequirements2 *requirements)
{
    struct vk_image image;
    bool possible = vk_image_lay_out(&image, info->pCreateInfo) == VK_SUCCESS;
    vk_fill_memory_requirements(requirements, possible ? required_bytes(&image, info->planeAspect) : VK_WHOLE_SIZE,
                                is_sparse(&image));
}

void vk_image_bind(struct vk_image *image, uint8_t *memory)
{
    for (uint32_t plane = 0; plane < image->texels.plane_count; plane++)
        image->texels.memory[plane] = memory + image->texels.planes[plane].offset_bytes;
}

static VkResult bind(struct vk_device *device, const VkBindImageMemoryInfo *info)
{
    struct vk_image *image = vk_image_from_handle(info->image);
    const VkBindImagePlaneMemoryInfo *plane = VK_FIND(info, VkBindImagePlaneMemoryInfo);
    const VkBindImageMemorySwapchainInfoKHR *alias = VK_FIND(info, VkBindImageMemorySwapchainInfoKHR);
    VkDeviceMemory handle =
        alias && alias->swapchain ? wsi_swapchain_memory(alias->swapchain, alias->imageIndex) : info->memory;
    uint8_t *memory = vk_memory_range(device, handle, info->memoryOffset,
                                      required_bytes(image, plane ? plane->planeAspect : 0), "an image");
    if (!memory)
        return VK_ERROR_VALIDATION_FAILED;
    if (plane && is_disjoint(image))
        image->texels.memory[plane_of(image, plane->planeAspect)] = memory;
    else
        vk_image_bind(image, memory);
    vk_note_resource(device, &image->object, image->texels.memory[0], image->texels.planes[0].size_bytes);
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_BindImageMemory2(VkDevice device, uint32_t count,
                                                       const VkBindImageMemoryInfo *infos)
{
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < count; i++)
        vk_report_bound(infos[i].pNext, bind(vk_device_from_handle(device), &infos[i]), &result);
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_BindImageMemory(VkDevice device, VkImage image, VkDeviceMemory memory,
                                                      VkDeviceSize offset)
{
    return scoria_BindImageMemory2(device, 1,
                                   &(VkBindImageMemoryInfo){.image = image, .memory = memory, .memoryOffset = offset});
}

static void describe_subresource(const struct vk_image *image, const VkImageSubresource *subresource,
                                 VkSubresourceLayout2 *out)
{
    const struct format_layout *plane = &image->texels.planes[plane_of(image, subresource->aspectMask)];
    out->subresourceLayout =
        format_subresource_layout(plane, MIN(subresource->mipLevel, FORMAT_MAX_LEVELS - 1U), subresource->arrayLayer);
    if (!is_disjoint(image))
        out->subresourceLayout.offset += plane->offset_bytes;
    VkSubresourceHostMemcpySize *memcpy_size = VK_FIND(out, VkSubresourceHostMemcpySize);
    if (memcpy_size)
        memcpy_size->size = out->subresourceLayout.size;
}

VKAPI_ATTR void VKAPI_CALL scoria_GetImageSubresourceLayout2(VkDevice device, VkImage image,
                                                             const VkImageSubresource2 *subresource,
                                                             VkSubresourceLayout2 *layout)
{
    describe_subresource(vk_image_from_handle(image), &subresource->imageSubresource, layout);
}

VKAPI_ATTR void VKAPI_CALL scoria_GetImageSubresourceLayout(VkDevice device, VkImage image,
                                                            const VkImageSubresource *subresource,
                                                            VkSubresourceLayout *layout)
{
    VkSubresourceLayout2 newer = {.sType = VK_STYPE_VkSubresourceLayout2};
    describe_subresource(vk_image_from_handle(image), subresource, &newer);
    *layout = newer.subresourceLayout;
}

VKAPI_ATTR void VKAPI_CALL scoria_GetDeviceImageSubresourceLayout(VkDevice device,
                                                                  const VkDeviceImageSubresourceInfo *info,
                                                                  VkSubresourceLayout2 *layout)
{
    struct vk_image image;
    vk_image_lay_out(&image, info->pCreateInfo);
    describe_subresource(&image, &info->pSubresource->imageSubresource, layout);
}

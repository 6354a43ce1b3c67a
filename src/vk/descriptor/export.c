/* Descriptors for the application to place in its own memory. They are the same bytes that a set holds. */
#include "vk/descriptor/descriptor.h"
#include "vk/resource/image.h"

/* `room_bytes` is what the application says it has. */
static void put(void *target, size_t room_bytes, const void *descriptor, size_t size_bytes)
{
    memcpy(target, descriptor, MIN(room_bytes, size_bytes));
}

static void put_buffer(void *target, size_t room_bytes, VkDeviceAddress address, VkDeviceSize size_bytes)
{
    const struct abi_range range = {address, address ? (uint32_t)MIN(size_bytes, ABI_MAX_BUFFER_RANGE) : 0};
    put(target, room_bytes, &range, sizeof(range));
}

static void put_texel_buffer(void *target, size_t room_bytes, VkFormat format, VkDeviceAddress address,
                             VkDeviceSize size_bytes)
{
    struct abi_texel_buffer_descriptor descriptor;
    abi_describe_texel_buffer(&descriptor, format, (void *)(uintptr_t)address, size_bytes);
    put(target, room_bytes, &descriptor, sizeof(descriptor));
}

static struct abi_sampler_descriptor sampler_descriptor(VkSampler sampler)
{
    return sampler ? vk_sampler_from_handle(sampler)->descriptor : (struct abi_sampler_descriptor){0};
}

/* The members of the union that have one C type are one member. */
VKAPI_ATTR void VKAPI_CALL scoria_GetDescriptorEXT(VkDevice device, const VkDescriptorGetInfoEXT *info,
                                                   size_t room_bytes, void *target)
{
    static const VkDescriptorAddressInfoEXT no_memory;
    const VkDescriptorAddressInfoEXT *memory = info->data.pUniformBuffer ? info->data.pUniformBuffer : &no_memory;
    const VkDescriptorImageInfo *image = info->data.pSampledImage;
    struct abi_combined_descriptor both;
    switch (info->type) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER: put_buffer(target, room_bytes, memory->address, memory->range); break;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
        put_texel_buffer(target, room_bytes, memory->format, memory->address, memory->range);
        break;
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR:
        put_buffer(target, room_bytes, info->data.accelerationStructure, 0);
        break;
    case VK_DESCRIPTOR_TYPE_SAMPLER:
        both.sampler = sampler_descriptor(*info->data.pSampler);
        put(target, room_bytes, &both.sampler, sizeof(both.sampler));
        break;
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
        both.image = *vk_image_view_descriptor(image ? vk_image_view_from_handle(image->imageView) : NULL, info->type);
        both.sampler = sampler_descriptor(image ? image->sampler : VK_NULL_HANDLE);
        put(target, room_bytes, &both, sizeof(both));
        break;
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
        put(target, room_bytes,
            vk_image_view_descriptor(image ? vk_image_view_from_handle(image->imageView) : NULL, info->type),
            sizeof(both.image));
        break;
    default: memset(target, 0, room_bytes);
    }
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_WriteSamplerDescriptorsEXT(VkDevice device, uint32_t count,
                                                                 const VkSamplerCreateInfo *infos,
                                                                 const VkHostAddressRangeEXT *targets)
{
    for (uint32_t i = 0; i < count; i++) {
        struct abi_sampler_descriptor descriptor;
        vk_describe_sampler(&descriptor, &infos[i]);
        put(targets[i].address, targets[i].size, &descriptor, sizeof(descriptor));
    }
    return VK_SUCCESS;
}

static VkResult put_image(struct vk_device *device, VkHostAddressRangeEXT target, VkDescriptorType type,
                          const VkImageDescriptorInfoEXT *info)
{
    struct vk_image_view view;
    const VkResult result = info ? vk_image_view_init(device, &view, info->pView) : VK_SUCCESS;
    put(target.address, target.size, vk_image_view_descriptor(info && result == VK_SUCCESS ? &view : NULL, type),
        sizeof(struct abi_image_descriptor));
    return result;
}

static VkResult put_resource(struct vk_device *device, VkHostAddressRangeEXT target,
                             const VkResourceDescriptorInfoEXT *info)
{
    static const VkTexelBufferDescriptorInfoEXT no_texels;
    switch (info->type) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER: {
        const VkDeviceAddressRangeEXT *range =
            info->data.pAddressRange ? info->data.pAddressRange : &no_texels.addressRange;
        put_buffer(target.address, target.size, range->address, range->size);
        return VK_SUCCESS;
    }
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: {
        const VkTexelBufferDescriptorInfoEXT *texels = info->data.pTexelBuffer ? info->data.pTexelBuffer : &no_texels;
        put_texel_buffer(target.address, target.size, texels->format, texels->addressRange.address,
                         texels->addressRange.size);
        return VK_SUCCESS;
    }
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT: return put_image(device, target, info->type, info->data.pImage);
    default:
        return vk_fail(device, VK_ERROR_VALIDATION_FAILED, "a resource heap holds no descriptors of type %d",
                       info->type);
    }
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_WriteResourceDescriptorsEXT(VkDevice device, uint32_t count,
                                                                  const VkResourceDescriptorInfoEXT *infos,
                                                                  const VkHostAddressRangeEXT *targets)
{
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < count && result == VK_SUCCESS; i++)
        result = put_resource(vk_device_from_handle(device), targets[i], &infos[i]);
    return result;
}

VKAPI_ATTR VkDeviceSize VKAPI_CALL scoria_GetPhysicalDeviceDescriptorSizeEXT(VkPhysicalDevice physical,
                                                                             VkDescriptorType type)
{
    return vk_descriptor_bytes(type);
}

/* Capture and replay is not supported, and the data that these would give has no bytes. */

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetBufferOpaqueCaptureDescriptorDataEXT(
    VkDevice device, const VkBufferCaptureDescriptorDataInfoEXT *info, void *data)
{
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetImageOpaqueCaptureDescriptorDataEXT(
    VkDevice device, const VkImageCaptureDescriptorDataInfoEXT *info, void *data)
{
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetImageViewOpaqueCaptureDescriptorDataEXT(
    VkDevice device, const VkImageViewCaptureDescriptorDataInfoEXT *info, void *data)
{
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetSamplerOpaqueCaptureDescriptorDataEXT(
    VkDevice device, const VkSamplerCaptureDescriptorDataInfoEXT *info, void *data)
{
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetImageOpaqueCaptureDataEXT(VkDevice device, uint32_t count,
                                                                   const VkImage *images, VkHostAddressRangeEXT *data)
{
    return VK_SUCCESS;
}

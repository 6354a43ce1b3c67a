/* Samplers and YCbCr conversions. A sampler's conversion must equal its image view's, so only the view keeps one. */
#include "vk/resource/image.h"

void vk_describe_sampler(struct abi_sampler_descriptor *descriptor, const VkSamplerCreateInfo *info)
{
    const VkSamplerReductionModeCreateInfo *reduction = VK_FIND(info, VkSamplerReductionModeCreateInfo);
    const VkSamplerCustomBorderColorCreateInfoEXT *border = VK_FIND(info, VkSamplerCustomBorderColorCreateInfoEXT);
    const struct abi_sampler_extras extras = {
        .reduction = reduction ? reduction->reductionMode : VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE,
        .custom_border = border ? border->customBorderColor : (VkClearColorValue){{0}},
    };
    abi_describe_sampler(descriptor, info, &extras);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateSampler(VkDevice device_handle, const VkSamplerCreateInfo *info,
                                                    const VkAllocationCallbacks *allocator, VkSampler *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_sampler *sampler = vk_object_new(device, allocator, sizeof(*sampler), VK_OBJECT_TYPE_SAMPLER);
    if (!sampler)
        return vk_no_memory(device, "a sampler");
    vk_describe_sampler(&sampler->descriptor, info);
    *out = vk_sampler_to_handle(sampler);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroySampler(VkDevice device, VkSampler sampler,
                                                 const VkAllocationCallbacks *allocator)
{
    vk_object_free(vk_device_from_handle(device), allocator, vk_sampler_from_handle(sampler));
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateSamplerYcbcrConversion(VkDevice device_handle,
                                                                   const VkSamplerYcbcrConversionCreateInfo *info,
                                                                   const VkAllocationCallbacks *allocator,
                                                                   VkSamplerYcbcrConversion *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_ycbcr_conversion *ycbcr =
        vk_object_new(device, allocator, sizeof(*ycbcr), VK_OBJECT_TYPE_SAMPLER_YCBCR_CONVERSION);
    if (!ycbcr)
        return vk_no_memory(device, "a YCbCr conversion");
    ycbcr->conversion = (struct abi_ycbcr_conversion){
        .model = info->ycbcrModel,
        .range = info->ycbcrRange,
        .components = info->components,
        .x_chroma_offset = info->xChromaOffset,
        .y_chroma_offset = info->yChromaOffset,
        .chroma_filter = info->chromaFilter,
    };
    *out = vk_ycbcr_conversion_to_handle(ycbcr);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroySamplerYcbcrConversion(VkDevice device, VkSamplerYcbcrConversion ycbcr,
                                                                const VkAllocationCallbacks *allocator)
{
    vk_object_free(vk_device_from_handle(device), allocator, vk_ycbcr_conversion_from_handle(ycbcr));
}

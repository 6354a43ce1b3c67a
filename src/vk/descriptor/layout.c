/* Set layouts and pipeline layouts: where each descriptor is. Bindings are packed in the order of their numbers, so
 * layouts that are defined alike are laid out alike, and a variable count shortens a set at its end. */
#include "vk/capabilities.h"
#include "vk/descriptor/descriptor.h"
#include "vk/resource/image.h"
#include <stdlib.h>

enum { BINDING_ALIGNMENT_BYTES = 16 };

static_assert(sizeof(struct vk_dynamic_buffer) == sizeof(struct abi_range), "One offset finds it in both arrays");

struct descriptor_class {
    enum lower_binding_kind kind;
    uint32_t resource_bytes, sampler_bytes;
};

static struct descriptor_class class_of_type(VkDescriptorType type)
{
    const uint32_t image_bytes = sizeof(struct abi_image_descriptor);
    const uint32_t sampler_bytes = sizeof(struct abi_sampler_descriptor);
    switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER: return (struct descriptor_class){LOWER_BINDING_SAMPLER, 0, sampler_bytes};
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
        return (struct descriptor_class){LOWER_BINDING_COMBINED, image_bytes, sampler_bytes};
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT: return (struct descriptor_class){LOWER_BINDING_IMAGE, image_bytes};
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
        return (struct descriptor_class){LOWER_BINDING_IMAGE, sizeof(struct abi_texel_buffer_descriptor)};
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: return (struct descriptor_class){LOWER_BINDING_INLINE_BLOCK, 1};
    default:
        return (struct descriptor_class){
            vk_is_dynamic_buffer(type) ? LOWER_BINDING_DYNAMIC_BUFFER : LOWER_BINDING_BUFFER, sizeof(struct abi_range)};
    }
}

static uint32_t stride_of(struct descriptor_class class)
{
    return class.resource_bytes + class.sampler_bytes;
}

uint32_t vk_descriptor_bytes(VkDescriptorType type)
{
    return stride_of(class_of_type(type));
}

static bool is_for_buffers(const VkDescriptorSetLayoutCreateInfo *info)
{
    return info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT &&
           !(info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT);
}

/* A mutable descriptor has room for the largest of its types. In a set it keeps a sampler where a combined one does, so
 * that no sampler is ever read as something else. In a descriptor buffer, Vulkan has all types start together. */
static struct descriptor_class class_of(const VkDescriptorSetLayoutCreateInfo *info, uint32_t index)
{
    if (info->pBindings[index].descriptorType != VK_DESCRIPTOR_TYPE_MUTABLE_EXT)
        return class_of_type(info->pBindings[index].descriptorType);
    const VkMutableDescriptorTypeCreateInfoEXT *lists = VK_FIND(info, VkMutableDescriptorTypeCreateInfoEXT);
    const VkMutableDescriptorTypeListEXT *list =
        lists && index < lists->mutableDescriptorTypeListCount ? &lists->pMutableDescriptorTypeLists[index] : NULL;
    struct descriptor_class class = {LOWER_BINDING_MUTABLE, sizeof(struct abi_range)};
    uint32_t largest_bytes = 0;
    bool overlaid = false;
    for (uint32_t i = 0; list && i < list->descriptorTypeCount; i++) {
        const struct descriptor_class member = class_of_type(list->pDescriptorTypes[i]);
        class.resource_bytes = MAX(class.resource_bytes, member.resource_bytes);
        class.sampler_bytes = MAX(class.sampler_bytes, member.sampler_bytes);
        largest_bytes = MAX(largest_bytes, stride_of(member));
        overlaid |= member.kind == LOWER_BINDING_SAMPLER && is_for_buffers(info);
    }
    if (overlaid)
        return (struct descriptor_class){LOWER_BINDING_OVERLAID, largest_bytes};
    if (class.sampler_bytes)
        class.resource_bytes = offsetof(struct abi_combined_descriptor, sampler);
    return class;
}

static bool has_immutable_samplers(const VkDescriptorSetLayoutBinding *binding)
{
    return (binding->descriptorType == VK_DESCRIPTOR_TYPE_SAMPLER ||
            binding->descriptorType == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) &&
           binding->pImmutableSamplers;
}

struct census {
    uint64_t size_bytes, dynamic_buffers, immutable_samplers;
    const VkDescriptorSetLayoutBinding *variable; /* The binding with a variable count, or NULL. */
    uint32_t variable_stride_bytes;
};

static uint64_t aligned_size(uint32_t stride_bytes, uint32_t count)
{
    return util_align((uint64_t)stride_bytes * count, BINDING_ALIGNMENT_BYTES);
}

static VkDescriptorBindingFlags binding_flags(const VkDescriptorSetLayoutCreateInfo *info, uint32_t index)
{
    const VkDescriptorSetLayoutBindingFlagsCreateInfo *flags =
        VK_FIND(info, VkDescriptorSetLayoutBindingFlagsCreateInfo);
    return flags && flags->bindingCount ? flags->pBindingFlags[index] : 0;
}

static struct census take_census(const VkDescriptorSetLayoutCreateInfo *info)
{
    struct census census = {0};
    for (uint32_t i = 0; i < info->bindingCount; i++) {
        const VkDescriptorSetLayoutBinding *binding = &info->pBindings[i];
        const uint32_t stride_bytes = stride_of(class_of(info, i));
        if (vk_is_dynamic_buffer(binding->descriptorType))
            census.dynamic_buffers += binding->descriptorCount;
        else if (census.size_bytes <= ABI_MAX_BUFFER_RANGE)
            census.size_bytes += aligned_size(stride_bytes, binding->descriptorCount);
        if (has_immutable_samplers(binding))
            census.immutable_samplers += binding->descriptorCount;
        if (binding_flags(info, i) & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT) {
            census.variable = binding;
            census.variable_stride_bytes = stride_bytes;
        }
    }
    return census;
}

static bool is_supported(const struct census *census)
{
    return census->size_bytes <= ABI_MAX_BUFFER_RANGE && census->dynamic_buffers <= ABI_MAX_DYNAMIC_BUFFERS;
}

static uint32_t max_variable_count(const struct census *census)
{
    if (!census->variable || !is_supported(census))
        return 0;
    VkDescriptorType type = census->variable->descriptorType;
    uint64_t room_bytes = ABI_MAX_BUFFER_RANGE - census->size_bytes +
                          aligned_size(census->variable_stride_bytes, census->variable->descriptorCount);
    uint32_t limit = type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK ? VK_MAX_INLINE_BLOCK_BYTES : VK_MAX_DESCRIPTORS;
    return (uint32_t)MIN(room_bytes / census->variable_stride_bytes, limit);
}

VKAPI_ATTR void VKAPI_CALL scoria_GetDescriptorSetLayoutSupport(VkDevice device,
                                                                const VkDescriptorSetLayoutCreateInfo *info,
                                                                VkDescriptorSetLayoutSupport *support)
{
    struct census census = take_census(info);
    support->supported = is_supported(&census);
    VkDescriptorSetVariableDescriptorCountLayoutSupport *variable =
        VK_FIND(support, VkDescriptorSetVariableDescriptorCountLayoutSupport);
    if (variable)
        variable->maxVariableDescriptorCount = max_variable_count(&census);
}

static int compare_bindings(const void *a, const void *b)
{
    uint32_t first = ((const struct vk_binding *)a)->number, second = ((const struct vk_binding *)b)->number;
    return (first > second) - (first < second);
}

static void gather_bindings(struct vk_set_layout *layout, const VkDescriptorSetLayoutCreateInfo *info,
                            struct abi_sampler_descriptor *samplers)
{
    for (uint32_t i = 0; i < info->bindingCount; i++) {
        const VkDescriptorSetLayoutBinding *source = &info->pBindings[i];
        if (!source->descriptorCount)
            continue;
        const struct descriptor_class class = class_of(info, i);
        layout->bindings[layout->binding_count++] = (struct vk_binding){
            .number = source->binding,
            .type = source->descriptorType,
            .count = source->descriptorCount,
            .stride_bytes = stride_of(class),
            .kind = class.kind,
            .resource_bytes = class.resource_bytes,
            .partially_bound =
                is_for_buffers(info) || binding_flags(info, i) & VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT,
            .immutable_samplers = has_immutable_samplers(source) ? samplers : NULL,
        };
        for (uint32_t j = 0; has_immutable_samplers(source) && j < source->descriptorCount; j++)
            *samplers++ = vk_sampler_from_handle(source->pImmutableSamplers[j])->descriptor;
    }
    qsort(layout->bindings, layout->binding_count, sizeof(*layout->bindings), compare_bindings);
}

static void place_bindings(struct vk_set_layout *layout)
{
    for (uint32_t i = 0; i < layout->binding_count; i++) {
        struct vk_binding *binding = &layout->bindings[i];
        if (vk_is_dynamic_buffer(binding->type)) {
            binding->offset_bytes = layout->dynamic_buffer_count * binding->stride_bytes;
            layout->dynamic_buffer_count += binding->count;
        } else {
            binding->offset_bytes = layout->size_bytes;
            layout->size_bytes += (uint32_t)aligned_size(binding->stride_bytes, binding->count);
        }
    }
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateDescriptorSetLayout(VkDevice device_handle,
                                                                const VkDescriptorSetLayoutCreateInfo *info,
                                                                const VkAllocationCallbacks *allocator,
                                                                VkDescriptorSetLayout *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct census census = take_census(info);
    if (!is_supported(&census))
        return vk_fail(device, VK_ERROR_OUT_OF_DEVICE_MEMORY, "a descriptor set layout is past the device's limits");

    size_t size_bytes = sizeof(struct vk_set_layout);
    size_t bindings_at = vk_reserve(&size_bytes, info->bindingCount, sizeof(struct vk_binding));
    size_t samplers_at = vk_reserve(&size_bytes, census.immutable_samplers, sizeof(struct abi_sampler_descriptor));
    struct vk_set_layout *layout = vk_object_new(device, NULL, size_bytes, VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT);
    if (!layout)
        return vk_no_memory(device, "a descriptor set layout");

    atomic_init(&layout->references, 1);
    layout->bindings = vk_at(layout, bindings_at);
    layout->has_variable_count = census.variable && census.variable->descriptorCount;
    gather_bindings(layout, info, vk_at(layout, samplers_at));
    place_bindings(layout);
    *out = vk_set_layout_to_handle(layout);
    return VK_SUCCESS;
}

struct vk_set_layout *vk_set_layout_ref(struct vk_set_layout *layout)
{
    atomic_fetch_add_explicit(&layout->references, 1, memory_order_relaxed);
    return layout;
}

void vk_set_layout_unref(struct vk_device *device, struct vk_set_layout *layout)
{
    if (layout && util_unref(&layout->references))
        vk_object_free(device, NULL, layout);
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyDescriptorSetLayout(VkDevice device, VkDescriptorSetLayout layout,
                                                             const VkAllocationCallbacks *allocator)
{
    vk_set_layout_unref(vk_device_from_handle(device), vk_set_layout_from_handle(layout));
}

VKAPI_ATTR void VKAPI_CALL scoria_GetDescriptorSetLayoutSizeEXT(VkDevice device, VkDescriptorSetLayout layout,
                                                                VkDeviceSize *size_bytes)
{
    *size_bytes = vk_set_layout_from_handle(layout)->size_bytes;
}

VKAPI_ATTR void VKAPI_CALL scoria_GetDescriptorSetLayoutBindingOffsetEXT(VkDevice device, VkDescriptorSetLayout handle,
                                                                         uint32_t number, VkDeviceSize *offset_bytes)
{
    const struct vk_set_layout *layout = vk_set_layout_from_handle(handle);
    const uint32_t index = vk_set_layout_find(layout, number);
    *offset_bytes = index < layout->binding_count ? layout->bindings[index].offset_bytes : layout->size_bytes;
}

static void add_set(struct vk_pipeline_layout *layout, uint32_t index, struct vk_set_layout *set)
{
    layout->sets[index] = vk_set_layout_ref(set);
    for (uint32_t i = 0; i < set->binding_count; i++) {
        const struct vk_binding *binding = &set->bindings[i];
        layout->bindings[layout->binding_count++] = (struct lower_binding){
            .set = index,
            .binding = binding->number,
            .kind = binding->kind,
            .count = binding->count,
            .offset_bytes = binding->offset_bytes,
            .stride_bytes = binding->stride_bytes,
            .partially_bound = binding->partially_bound,
        };
    }
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreatePipelineLayout(VkDevice device_handle,
                                                           const VkPipelineLayoutCreateInfo *info,
                                                           const VkAllocationCallbacks *allocator,
                                                           VkPipelineLayout *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    const uint32_t set_count = info->setLayoutCount;
    if (set_count > ABI_MAX_SETS)
        return vk_fail(device, VK_ERROR_VALIDATION_FAILED,
                       "a pipeline layout of %u sets is past maxBoundDescriptorSets", set_count);
    size_t binding_count = 0;
    for (uint32_t i = 0; i < set_count; i++)
        binding_count += info->pSetLayouts[i] ? vk_set_layout_from_handle(info->pSetLayouts[i])->binding_count : 0;

    size_t size_bytes = sizeof(struct vk_pipeline_layout);
    size_t bindings_at = vk_reserve(&size_bytes, binding_count, sizeof(struct lower_binding));
    struct vk_pipeline_layout *layout = vk_object_new(device, allocator, size_bytes, VK_OBJECT_TYPE_PIPELINE_LAYOUT);
    if (!layout)
        return vk_no_memory(device, "a pipeline layout");

    layout->bindings = vk_at(layout, bindings_at);
    for (uint32_t i = 0; i < set_count; i++) {
        if (info->pSetLayouts[i])
            add_set(layout, i, vk_set_layout_from_handle(info->pSetLayouts[i]));
    }
    *out = vk_pipeline_layout_to_handle(layout);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyPipelineLayout(VkDevice device_handle, VkPipelineLayout handle,
                                                        const VkAllocationCallbacks *allocator)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_pipeline_layout *layout = vk_pipeline_layout_from_handle(handle);
    for (uint32_t i = 0; layout && i < ABI_MAX_SETS; i++)
        vk_set_layout_unref(device, layout->sets[i]);
    vk_object_free(device, allocator, layout);
}

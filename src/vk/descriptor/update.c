/* Writing and copying descriptors. Views and samplers hold finished descriptors, so a write is a copy of bytes.
 * Every kind of update walks a cursor, which runs on into the following bindings as Vulkan asks. The walk is inlined:
 * most updates are of one descriptor, and would spend longer on passing it around than on the copy. */
#include "vk/descriptor/descriptor.h"
#include "vk/resource/image.h"
#include "vk/resource/structure.h"

struct cursor {
    const struct vk_descriptors *set;
    const struct vk_binding *binding, *end;
    uint32_t element;
};

static ALWAYS_INLINE struct cursor cursor_at(const struct vk_descriptors *set, uint32_t number, uint32_t element)
{
    const struct vk_set_layout *layout = set->layout;
    return (struct cursor){set, layout->bindings + vk_set_layout_find(layout, number),
                           layout->bindings + layout->binding_count, element};
}

/* Descriptors of one binding that follow one another. */
struct run {
    const struct vk_binding *binding;
    uint8_t *slots;
    uint32_t count;
};

/* Up to `count` descriptors, and none past the set's end. */
static ALWAYS_INLINE struct run cursor_take(struct cursor *cursor, uint32_t count)
{
    while (cursor->binding != cursor->end && cursor->element >= cursor->binding->count)
        cursor->element -= cursor->binding++->count;
    const struct vk_binding *binding = cursor->binding;
    if (binding == cursor->end)
        return (struct run){0};

    const struct vk_descriptors *set = cursor->set;
    const bool dynamic = binding->kind == LOWER_BINDING_DYNAMIC_BUFFER;
    uint8_t *bytes = dynamic ? (uint8_t *)set->dynamic_buffers : set->data;
    const uint32_t offset_bytes = binding->offset_bytes + cursor->element * binding->stride_bytes;
    count = MIN(count, binding->count - cursor->element);
    if (!dynamic && offset_bytes + count * binding->stride_bytes > set->size_bytes)
        count = offset_bytes < set->size_bytes ? (set->size_bytes - offset_bytes) / binding->stride_bytes : 0;
    if (!bytes || !count)
        return (struct run){0};
    cursor->element += count;
    return (struct run){binding, bytes + offset_bytes, count};
}

static bool has_sampler(const struct vk_binding *binding)
{
    return binding->stride_bytes > binding->resource_bytes;
}

static struct abi_sampler_descriptor *sampler_in(const struct vk_binding *binding, uint8_t *slot)
{
    return (struct abi_sampler_descriptor *)(slot + binding->resource_bytes);
}

void vk_descriptors_write_immutable_samplers(const struct vk_descriptors *set)
{
    for (uint32_t i = 0; i < set->layout->binding_count; i++) {
        const struct vk_binding *binding = &set->layout->bindings[i];
        if (!binding->immutable_samplers)
            continue;
        const struct run run = cursor_take(&(struct cursor){set, binding, binding + 1, 0}, binding->count);
        for (size_t j = 0; j < run.count; j++)
            *sampler_in(binding, run.slots + j * binding->stride_bytes) = binding->immutable_samplers[j];
    }
}

static ALWAYS_INLINE void write_image(VkDescriptorType type, const struct vk_binding *binding, uint8_t *slot,
                                      const uint8_t *source)
{
    static const struct abi_sampler_descriptor null;
    VkImageView image_handle;
    VkSampler sampler_handle;
    memcpy((void *)&image_handle, source + offsetof(VkDescriptorImageInfo, imageView), sizeof(VkImageView));
    memcpy((void *)&sampler_handle, source + offsetof(VkDescriptorImageInfo, sampler), sizeof(VkSampler));
    const bool with_image = type != VK_DESCRIPTOR_TYPE_SAMPLER;
    const bool with_sampler = !with_image || type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    if (with_image && binding->resource_bytes == sizeof(struct abi_image_descriptor)) {
        const struct vk_image_view *view = vk_image_view_from_handle(image_handle);
        memcpy(slot, vk_image_view_descriptor(view, type), sizeof(struct abi_image_descriptor));
    }
    if (with_sampler && has_sampler(binding) && !binding->immutable_samplers) {
        const struct vk_sampler *sampler = vk_sampler_from_handle(sampler_handle);
        memcpy(sampler_in(binding, slot), sampler ? &sampler->descriptor : &null, sizeof(null));
    }
}

static void write_texel_buffer(const struct vk_binding *binding, uint8_t *slot, const void *source)
{
    VkBufferView handle;
    memcpy((void *)&handle, source, sizeof(VkBufferView));
    const struct vk_buffer_view *view = vk_buffer_view_from_handle(handle);
    if (binding->resource_bytes >= sizeof(view->descriptor))
        *(struct abi_texel_buffer_descriptor *)slot = view ? view->descriptor : (struct abi_texel_buffer_descriptor){0};
}

static void write_buffer(const struct vk_binding *binding, uint8_t *slot, const void *source)
{
    VkDescriptorBufferInfo info;
    memcpy(&info, source, sizeof(info));
    const struct abi_span rest = vk_buffer_span(info.buffer, info.offset, VK_WHOLE_SIZE);
    const uint64_t size_bytes = MIN(MIN(info.range, rest.size_bytes), ABI_MAX_BUFFER_RANGE);
    if (binding->kind == LOWER_BINDING_DYNAMIC_BUFFER) {
        *(struct vk_dynamic_buffer *)slot = (struct vk_dynamic_buffer){
            rest.data, (uint32_t)size_bytes, (uint32_t)MIN(rest.size_bytes - size_bytes, UINT32_MAX)};
    } else {
        *(struct abi_range *)slot = (struct abi_range){(uintptr_t)rest.data, (uint32_t)size_bytes};
    }
}

/* As a buffer of no bytes. */
static void write_structure(uint8_t *slot, const void *source)
{
    VkAccelerationStructureKHR handle;
    memcpy((void *)&handle, source, sizeof(VkAccelerationStructureKHR));
    *(struct abi_range *)slot = (struct abi_range){(uintptr_t)vk_structure_span(handle).data};
}

/* What the application gives for a descriptor of each type. */
enum source { SOURCE_IMAGE, SOURCE_TEXEL_BUFFER, SOURCE_BUFFER, SOURCE_STRUCTURE, SOURCE_BYTE };

static enum source source_of(VkDescriptorType type)
{
    switch (type) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: return SOURCE_TEXEL_BUFFER;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: return SOURCE_BUFFER;
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR: return SOURCE_STRUCTURE;
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: return SOURCE_BYTE;
    default: return SOURCE_IMAGE;
    }
}

static ALWAYS_INLINE void write_run(struct run run, const VkDescriptorUpdateTemplateEntry *entry, const uint8_t *source)
{
    const enum source kind = source_of(entry->descriptorType);
    const struct vk_binding *binding = run.binding;
    if (binding->kind == LOWER_BINDING_MUTABLE && kind != SOURCE_BYTE)
        memset(run.slots, 0, (size_t)run.count * binding->stride_bytes);
    else if (source_of(binding->type) != kind)
        return;
    if (kind == SOURCE_BYTE) {
        memcpy(run.slots, source, run.count);
        return;
    }
    for (uint32_t i = 0; i < run.count; i++, run.slots += binding->stride_bytes, source += entry->stride) {
        if (kind == SOURCE_IMAGE)
            write_image(entry->descriptorType, binding, run.slots, source);
        else if (kind == SOURCE_TEXEL_BUFFER)
            write_texel_buffer(binding, run.slots, source);
        else if (kind == SOURCE_STRUCTURE)
            write_structure(run.slots, source);
        else
            write_buffer(binding, run.slots, source);
    }
}

static ALWAYS_INLINE void write_entry(const struct vk_descriptors *set, const VkDescriptorUpdateTemplateEntry *entry,
                                      const void *data)
{
    const size_t stride_bytes = source_of(entry->descriptorType) == SOURCE_BYTE ? 1 : entry->stride;
    struct cursor cursor = cursor_at(set, entry->dstBinding, entry->dstArrayElement);
    for (uint32_t done = 0; done < entry->descriptorCount;) {
        const struct run run = cursor_take(&cursor, entry->descriptorCount - done);
        if (!run.count)
            return;
        write_run(run, entry, (const uint8_t *)data + entry->offset + done * stride_bytes);
        done += run.count;
    }
}

void vk_descriptors_write(const struct vk_descriptors *set, const VkWriteDescriptorSet *write)
{
    VkDescriptorUpdateTemplateEntry entry = {write->dstBinding, write->dstArrayElement, write->descriptorCount,
                                             write->descriptorType};
    const void *data = NULL;
    switch (source_of(write->descriptorType)) {
    case SOURCE_IMAGE:
        data = write->pImageInfo;
        entry.stride = sizeof(VkDescriptorImageInfo);
        break;
    case SOURCE_TEXEL_BUFFER:
        data = (const void *)write->pTexelBufferView;
        entry.stride = sizeof(VkBufferView);
        break;
    case SOURCE_BUFFER:
        data = write->pBufferInfo;
        entry.stride = sizeof(VkDescriptorBufferInfo);
        break;
    case SOURCE_STRUCTURE: {
        const VkWriteDescriptorSetAccelerationStructureKHR *list =
            VK_FIND(write, VkWriteDescriptorSetAccelerationStructureKHR);
        data = list ? (const void *)list->pAccelerationStructures : NULL;
        entry.stride = sizeof(VkAccelerationStructureKHR);
        break;
    }
    case SOURCE_BYTE: {
        const VkWriteDescriptorSetInlineUniformBlock *block = VK_FIND(write, VkWriteDescriptorSetInlineUniformBlock);
        data = block ? block->pData : NULL;
        break;
    }
    }
    if (data)
        write_entry(set, &entry, data);
}

void vk_descriptors_write_template(const struct vk_descriptors *set, const struct vk_update_template *template,
                                   const void *data)
{
    for (uint32_t i = 0; i < template->entry_count; i++)
        write_entry(set, &template->entries[i], data);
}

static bool can_be_mutable(const struct vk_binding *binding)
{
    return binding->kind != LOWER_BINDING_DYNAMIC_BUFFER && binding->kind != LOWER_BINDING_INLINE_BLOCK;
}

/* Where one side is mutable, the two may differ in size. */
static void copy_descriptor(struct run to, struct run from)
{
    const bool mutates = to.binding->kind == LOWER_BINDING_MUTABLE || from.binding->kind == LOWER_BINDING_MUTABLE;
    if (mutates ? !can_be_mutable(to.binding) || !can_be_mutable(from.binding) : to.binding->type != from.binding->type)
        return;
    const uint32_t shared_bytes = MIN(to.binding->resource_bytes, from.binding->resource_bytes);
    memmove(to.slots, from.slots, shared_bytes);
    memset(to.slots + shared_bytes, 0, to.binding->resource_bytes - shared_bytes);
    if (has_sampler(to.binding) && !to.binding->immutable_samplers) {
        *sampler_in(to.binding, to.slots) =
            has_sampler(from.binding) ? *sampler_in(from.binding, from.slots) : (struct abi_sampler_descriptor){0};
    }
}

static void copy_descriptors(const VkCopyDescriptorSet *copy)
{
    struct cursor from =
        cursor_at(&vk_descriptor_set_from_handle(copy->srcSet)->contents, copy->srcBinding, copy->srcArrayElement);
    struct cursor to =
        cursor_at(&vk_descriptor_set_from_handle(copy->dstSet)->contents, copy->dstBinding, copy->dstArrayElement);
    for (uint32_t i = 0; i < copy->descriptorCount; i++) {
        const struct run source = cursor_take(&from, 1), target = cursor_take(&to, 1);
        if (!source.count || !target.count)
            return;
        copy_descriptor(target, source);
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_UpdateDescriptorSets(VkDevice device, uint32_t write_count,
                                                       const VkWriteDescriptorSet *writes, uint32_t copy_count,
                                                       const VkCopyDescriptorSet *copies)
{
    for (uint32_t i = 0; i < write_count; i++)
        vk_descriptors_write(&vk_descriptor_set_from_handle(writes[i].dstSet)->contents, &writes[i]);
    for (uint32_t i = 0; i < copy_count; i++)
        copy_descriptors(&copies[i]);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateDescriptorUpdateTemplate(VkDevice device_handle,
                                                                     const VkDescriptorUpdateTemplateCreateInfo *info,
                                                                     const VkAllocationCallbacks *allocator,
                                                                     VkDescriptorUpdateTemplate *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    size_t entries_bytes = info->descriptorUpdateEntryCount * sizeof(VkDescriptorUpdateTemplateEntry);
    struct vk_update_template *template =
        vk_object_new(device, allocator, sizeof(*template) + entries_bytes, VK_OBJECT_TYPE_DESCRIPTOR_UPDATE_TEMPLATE);
    if (!template)
        return vk_no_memory(device, "a descriptor update template");
    template->bind_point = info->pipelineBindPoint;
    template->entry_count = info->descriptorUpdateEntryCount;
    for (uint32_t i = 0; i < template->entry_count; i++)
        template->entries[i] = info->pDescriptorUpdateEntries[i];
    *out = vk_update_template_to_handle(template);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyDescriptorUpdateTemplate(VkDevice device, VkDescriptorUpdateTemplate template,
                                                                  const VkAllocationCallbacks *allocator)
{
    vk_object_free(vk_device_from_handle(device), allocator, vk_update_template_from_handle(template));
}

VKAPI_ATTR void VKAPI_CALL scoria_UpdateDescriptorSetWithTemplate(VkDevice device, VkDescriptorSet set,
                                                                  VkDescriptorUpdateTemplate template, const void *data)
{
    vk_descriptors_write_template(&vk_descriptor_set_from_handle(set)->contents,
                                  vk_update_template_from_handle(template), data);
}

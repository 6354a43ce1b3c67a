/* Writing and copying descriptors. Views and samplers hold finished descriptors, so a write is a copy of bytes.
 * Every kind of update walks a cursor, which runs on into the following bindings as Vulkan asks. */
#include "vk/descriptor/descriptor.h"
#include "vk/resource/image.h"

struct cursor {
    const struct vk_descriptors *set;
    const struct vk_binding *binding, *end;
    uint32_t element;
};

/* Bindings without descriptors are not in the layout, so this starts at the first one from `number` on. */
static struct cursor cursor_at(const struct vk_descriptors *set, uint32_t number, uint32_t element)
{
    const struct vk_set_layout *layout = set->layout;
    uint32_t low = 0, high = layout->binding_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (layout->bindings[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return (struct cursor){set, layout->bindings + low, layout->bindings + layout->binding_count, element};
}

/* The next descriptor's bytes, or NULL past the set's end. `binding` is then that descriptor's. */
static uint8_t *cursor_next(struct cursor *cursor)
{
    while (cursor->binding != cursor->end && cursor->element >= cursor->binding->count)
        cursor->element -= cursor->binding++->count;
    if (cursor->binding == cursor->end)
        return NULL;
    size_t offset_bytes = cursor->binding->offset_bytes + (size_t)cursor->element++ * cursor->binding->stride_bytes;
    if (vk_is_dynamic_buffer(cursor->binding->type))
        return vk_part(cursor->set->dynamic_buffers, offset_bytes);
    return offset_bytes < cursor->set->size_bytes ? cursor->set->data + offset_bytes : NULL;
}

static struct abi_sampler_descriptor *sampler_in(const struct vk_binding *binding, uint8_t *slot)
{
    bool combined = binding->type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    return vk_part(slot, combined ? offsetof(struct abi_combined_descriptor, sampler) : 0);
}

void vk_descriptors_write_immutable_samplers(const struct vk_descriptors *set)
{
    for (uint32_t i = 0; i < set->layout->binding_count; i++) {
        const struct vk_binding *binding = &set->layout->bindings[i];
        if (!binding->immutable_samplers)
            continue;
        struct cursor cursor = {set, binding, binding + 1, 0};
        for (uint8_t *slot = cursor_next(&cursor); slot; slot = cursor_next(&cursor))
            *sampler_in(binding, slot) = binding->immutable_samplers[cursor.element - 1];
    }
}

static void write_image(const struct vk_binding *binding, uint8_t *slot, const void *source)
{
    VkDescriptorImageInfo info;
    memcpy(&info, source, sizeof(info));
    bool has_image = binding->type != VK_DESCRIPTOR_TYPE_SAMPLER;
    bool has_sampler = !has_image || binding->type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    if (has_image) {
        const struct vk_image_view *view = vk_image_view_from_handle(info.imageView);
        *(struct abi_image_descriptor *)slot = view ? view->descriptor : (struct abi_image_descriptor){0};
    }
    if (has_sampler && !binding->immutable_samplers) {
        const struct vk_sampler *sampler = vk_sampler_from_handle(info.sampler);
        *sampler_in(binding, slot) = sampler ? sampler->descriptor : (struct abi_sampler_descriptor){0};
    }
}

static void write_texel_buffer(uint8_t *slot, const void *source)
{
    VkBufferView handle;
    memcpy((void *)&handle, source, sizeof(VkBufferView));
    const struct vk_buffer_view *view = vk_buffer_view_from_handle(handle);
    *(struct abi_texel_buffer_descriptor *)slot = view ? view->descriptor : (struct abi_texel_buffer_descriptor){0};
}

static void write_buffer(uint8_t *slot, const void *source)
{
    VkDescriptorBufferInfo info;
    memcpy(&info, source, sizeof(info));
    struct abi_span span = vk_buffer_span(info.buffer, info.offset, MIN(info.range, ABI_MAX_BUFFER_RANGE));
    *(struct abi_range *)slot =
        (struct abi_range){.address = (uintptr_t)span.data, .size_bytes = (uint32_t)span.size_bytes};
}

/* What the application gives for a descriptor of each type. */
enum source { SOURCE_IMAGE, SOURCE_TEXEL_BUFFER, SOURCE_BUFFER, SOURCE_BYTE };

static enum source source_of(VkDescriptorType type)
{
    switch (type) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: return SOURCE_TEXEL_BUFFER;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: return SOURCE_BUFFER;
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: return SOURCE_BYTE;
    default: return SOURCE_IMAGE;
    }
}

static void write_entry(const struct vk_descriptors *set, const VkDescriptorUpdateTemplateEntry *entry,
                        const void *data)
{
    enum source kind = source_of(entry->descriptorType);
    size_t stride_bytes = kind == SOURCE_BYTE ? 1 : entry->stride;
    struct cursor cursor = cursor_at(set, entry->dstBinding, entry->dstArrayElement);
    for (uint32_t i = 0; i < entry->descriptorCount; i++) {
        const uint8_t *source = (const uint8_t *)data + entry->offset + i * stride_bytes;
        uint8_t *slot = cursor_next(&cursor);
        if (!slot || source_of(cursor.binding->type) != kind)
            return;
        switch (kind) {
        case SOURCE_IMAGE: write_image(cursor.binding, slot, source); break;
        case SOURCE_TEXEL_BUFFER: write_texel_buffer(slot, source); break;
        case SOURCE_BUFFER: write_buffer(slot, source); break;
        case SOURCE_BYTE: *slot = *source; break;
        }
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

static void copy_descriptors(const VkCopyDescriptorSet *copy)
{
    struct cursor from =
        cursor_at(&vk_descriptor_set_from_handle(copy->srcSet)->contents, copy->srcBinding, copy->srcArrayElement);
    struct cursor to =
        cursor_at(&vk_descriptor_set_from_handle(copy->dstSet)->contents, copy->dstBinding, copy->dstArrayElement);
    for (uint32_t i = 0; i < copy->descriptorCount; i++) {
        const uint8_t *source = cursor_next(&from);
        uint8_t *target = cursor_next(&to);
        if (!source || !target || from.binding->type != to.binding->type)
            return;
        /* The sampler is last, and an immutable one stays. */
        size_t kept_bytes = to.binding->immutable_samplers ? sizeof(struct abi_sampler_descriptor) : 0;
        memmove(target, source, to.binding->stride_bytes - kept_bytes);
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

/* Descriptor sets and their layouts. A set is plain bytes that shaders read in place, so an update after binding needs
 * nothing more, and a slot that was never written is zero, which is null.
 *
 * Ownership: a set layout is counted, since sets and pipeline layouts may outlive the application's handle. Its memory
 *            is therefore the device allocator's. Nothing keeps a pipeline layout past the call that it is given to. */
#pragma once
#include "abi/descriptor.h"
#include "compiler/spirv/spirv.h"
#include "vk/device/device.h"

struct vk_binding {
    uint32_t number;
    VkDescriptorType type;
    uint32_t count; /* Never zero. Of bytes, for an inline uniform block. */
    /* In the set's bytes or, for a dynamic buffer, in its array of those. */
    uint32_t offset_bytes, stride_bytes;
    enum lower_binding_kind kind;
    /* An element starts with this many bytes of an image or a buffer. What is left of its stride is a sampler. */
    uint32_t resource_bytes;
    bool partially_bound;
    const struct abi_sampler_descriptor *immutable_samplers; /* Or NULL. */
};

struct vk_set_layout {
    struct vk_object object;
    atomic_uint references;
    uint32_t size_bytes; /* With a variable count at its largest. */
    uint32_t dynamic_buffer_count;
    bool has_variable_count; /* In the last binding. */
    uint32_t binding_count;
    struct vk_binding *bindings; /* By ascending number. */
};

struct vk_pipeline_layout {
    struct vk_object object;
    struct vk_set_layout *sets[ABI_MAX_SETS]; /* Any may be NULL. */
    uint32_t binding_count;
    struct lower_binding *bindings; /* Of all sets, as the compiler takes them. */
};

/* A dynamic buffer before its offset is applied. */
struct vk_dynamic_buffer {
    uint8_t *data;
    uint32_t size_bytes;
    uint32_t largest_offset_bytes; /* That keeps the range inside the buffer. */
};

/* The contents of a set, allocated or pushed. */
struct vk_descriptors {
    struct vk_set_layout *layout;
    uint8_t *data;
    uint32_t size_bytes;
    struct vk_dynamic_buffer *dynamic_buffers;
};

struct vk_descriptor_set {
    struct vk_object object;
    struct vk_descriptors contents;
    struct vk_descriptor_set *next, **link; /* In its pool's list. */
};

struct vk_update_template {
    struct vk_object object;
    VkPipelineBindPoint bind_point; /* For push descriptors. */
    uint32_t entry_count;
    VkDescriptorUpdateTemplateEntry entries[];
};

VK_DEFINE_CASTS(vk_set_layout, VkDescriptorSetLayout)
VK_DEFINE_CASTS(vk_pipeline_layout, VkPipelineLayout)
VK_DEFINE_CASTS(vk_descriptor_set, VkDescriptorSet)
VK_DEFINE_CASTS(vk_update_template, VkDescriptorUpdateTemplate)

static inline bool vk_is_dynamic_buffer(VkDescriptorType type)
{
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

/* NULL for a set that the layout lacks. */
static inline struct vk_set_layout *vk_pipeline_layout_set(VkPipelineLayout layout, uint32_t set)
{
    return set < ABI_MAX_SETS ? vk_pipeline_layout_from_handle(layout)->sets[set] : NULL;
}

/* Bindings without descriptors are not in a layout, so this is the index of the first one from `number` on. */
static inline uint32_t vk_set_layout_find(const struct vk_set_layout *layout, uint32_t number)
{
    uint32_t low = 0, high = layout->binding_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (layout->bindings[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t vk_descriptor_bytes(VkDescriptorType type);

struct vk_set_layout *vk_set_layout_ref(struct vk_set_layout *layout);
void vk_set_layout_unref(struct vk_device *device, struct vk_set_layout *layout); /* Accepts NULL. */

void vk_descriptors_write_immutable_samplers(const struct vk_descriptors *set);
/* These ignore what falls outside the set. */
void vk_descriptors_write(const struct vk_descriptors *set, const VkWriteDescriptorSet *write);
void vk_descriptors_write_template(const struct vk_descriptors *set, const struct vk_update_template *template,
                                   const void *data);

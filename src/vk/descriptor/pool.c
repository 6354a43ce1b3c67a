/* Descriptor pools. Each set is one allocation of its own, so a pool costs nothing until it is used, and never
 * fragments. It runs out only of sets. */
#include "vk/descriptor/descriptor.h"
#include "vk/resource/memory.h"

struct vk_descriptor_pool {
    struct vk_object object;
    VkAllocationCallbacks allocator;
    uint32_t sets_left;
    struct vk_descriptor_set *sets;
};

VK_DEFINE_CASTS(vk_descriptor_pool, VkDescriptorPool)

static void set_free(struct vk_device *device, struct vk_descriptor_pool *pool, struct vk_descriptor_set *set)
{
    *set->link = set->next;
    if (set->next)
        set->next->link = set->link;
    pool->sets_left++;
    vk_set_layout_unref(device, set->contents.layout);
    vk_object_free(device, &pool->allocator, set);
}

static uint32_t set_size_bytes(const struct vk_set_layout *layout, uint32_t variable_count)
{
    if (!layout->has_variable_count)
        return layout->size_bytes;
    const struct vk_binding *last = &layout->bindings[layout->binding_count - 1];
    return last->offset_bytes + MIN(variable_count, last->count) * last->stride_bytes;
}

static VkResult set_new(struct vk_device *device, struct vk_descriptor_pool *pool, struct vk_set_layout *layout,
                        uint32_t variable_count, VkDescriptorSet *out)
{
    if (!pool->sets_left)
        return vk_fail(device, VK_ERROR_OUT_OF_POOL_MEMORY, "a descriptor pool has given out its maxSets");

    uint32_t data_bytes = set_size_bytes(layout, variable_count);
    size_t size_bytes = sizeof(struct vk_descriptor_set);
    size_t dynamic_at = vk_reserve(&size_bytes, layout->dynamic_buffer_count, sizeof(struct vk_dynamic_buffer));
    size_t data_at = vk_reserve(&size_bytes, (size_t)data_bytes + VK_MEMORY_ALIGNMENT, 1);
    struct vk_descriptor_set *set = vk_object_new(device, &pool->allocator, size_bytes, VK_OBJECT_TYPE_DESCRIPTOR_SET);
    if (!set)
        return vk_no_memory(device, "a descriptor set");

    /* From the start of a cache line, so that an image descriptor needs only one. */
    data_at += -((uintptr_t)set + data_at) & (VK_MEMORY_ALIGNMENT - 1);
    vk_prefer_huge_pages(vk_at(set, data_at), data_bytes);
    set->contents =
        (struct vk_descriptors){vk_set_layout_ref(layout), vk_at(set, data_at), data_bytes, vk_at(set, dynamic_at)};
    vk_descriptors_write_immutable_samplers(&set->contents);
    set->next = pool->sets;
    set->link = &pool->sets;
    if (set->next)
        set->next->link = &set->next;
    pool->sets = set;
    pool->sets_left--;
    *out = vk_descriptor_set_to_handle(set);
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateDescriptorPool(VkDevice device_handle,
                                                           const VkDescriptorPoolCreateInfo *info,
                                                           const VkAllocationCallbacks *allocator,
                                                           VkDescriptorPool *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_descriptor_pool *pool = vk_object_new(device, allocator, sizeof(*pool), VK_OBJECT_TYPE_DESCRIPTOR_POOL);
    if (!pool)
        return vk_no_memory(device, "a descriptor pool");
    pool->allocator = allocator ? *allocator : device->allocator;
    pool->sets_left = info->maxSets;
    *out = vk_descriptor_pool_to_handle(pool);
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_ResetDescriptorPool(VkDevice device, VkDescriptorPool handle,
                                                          VkDescriptorPoolResetFlags flags)
{
    struct vk_descriptor_pool *pool = vk_descriptor_pool_from_handle(handle);
    for (struct vk_descriptor_set *set = pool->sets, *next; set; set = next) {
        next = set->next;
        set_free(vk_device_from_handle(device), pool, set);
    }
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyDescriptorPool(VkDevice device, VkDescriptorPool pool,
                                                        const VkAllocationCallbacks *allocator)
{
    if (!pool)
        return;
    scoria_ResetDescriptorPool(device, pool, 0);
    vk_object_free(vk_device_from_handle(device), allocator, vk_descriptor_pool_from_handle(pool));
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_FreeDescriptorSets(VkDevice device, VkDescriptorPool pool, uint32_t count,
                                                         const VkDescriptorSet *sets)
{
    for (uint32_t i = 0; i < count; i++) {
        if (sets[i])
            set_free(vk_device_from_handle(device), vk_descriptor_pool_from_handle(pool),
                     vk_descriptor_set_from_handle(sets[i]));
    }
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_AllocateDescriptorSets(VkDevice device, const VkDescriptorSetAllocateInfo *info,
                                                             VkDescriptorSet *sets)
{
    const VkDescriptorSetVariableDescriptorCountAllocateInfo *variable =
        VK_FIND(info, VkDescriptorSetVariableDescriptorCountAllocateInfo);
    for (uint32_t i = 0; i < info->descriptorSetCount; i++) {
        uint32_t variable_count = variable && variable->descriptorSetCount ? variable->pDescriptorCounts[i] : 0;
        VkResult result = set_new(vk_device_from_handle(device), vk_descriptor_pool_from_handle(info->descriptorPool),
                                  vk_set_layout_from_handle(info->pSetLayouts[i]), variable_count, &sets[i]);
        if (result != VK_SUCCESS) {
            scoria_FreeDescriptorSets(device, info->descriptorPool, i, sets);
            memset((void *)sets, 0, info->descriptorSetCount * sizeof(VkDescriptorSet));
            return result;
        }
    }
    return VK_SUCCESS;
}

/* Host allocation, and the life of an object. */
#include "vk/device/device.h"
#include <stdlib.h>

enum { HOST_ALIGNMENT = 16 };
_Static_assert(_Alignof(max_align_t) >= HOST_ALIGNMENT, "malloc() aligns enough");

const VkAllocationCallbacks vk_default_allocator = {0};

void *vk_host_alloc(const VkAllocationCallbacks *allocator, size_t size_bytes, VkSystemAllocationScope scope)
{
    size_bytes = MAX(size_bytes, 1);
    /* calloc() leaves large blocks untouched, so a huge descriptor set costs only what is written of it. */
    if (!allocator->pfnAllocation)
        return calloc(1, size_bytes);
    void *memory = allocator->pfnAllocation(allocator->pUserData, size_bytes, HOST_ALIGNMENT, scope);
    return memory ? memset(memory, 0, size_bytes) : NULL;
}

void vk_host_free(const VkAllocationCallbacks *allocator, void *memory)
{
    if (!allocator->pfnFree)
        free(memory);
    else if (memory)
        allocator->pfnFree(allocator->pUserData, memory);
}

void *vk_alloc_array(struct vk_device *device, const VkAllocationCallbacks *allocator, size_t count, size_t item_bytes)
{
    size_t size_bytes;
    if (__builtin_mul_overflow(count, item_bytes, &size_bytes))
        return NULL;
    return vk_host_alloc(allocator ? allocator : &device->allocator, size_bytes, VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
}

void vk_free(struct vk_device *device, const VkAllocationCallbacks *allocator, void *memory)
{
    vk_host_free(allocator ? allocator : &device->allocator, memory);
}

void vk_object_init(struct vk_object *object, VkObjectType type)
{
    object->loader.loaderMagic = ICD_LOADER_MAGIC;
    object->type = type;
}

void vk_object_finish(struct vk_device *device, struct vk_object *object)
{
    if (object->name)
        vk_free(device, NULL, object->name);
    object->name = NULL;
    while (object->private_values) {
        struct vk_private_value *value = object->private_values;
        object->private_values = value->next;
        vk_free(device, NULL, value);
    }
}

void *vk_object_new(struct vk_device *device, const VkAllocationCallbacks *allocator, size_t size_bytes,
                    VkObjectType type)
{
    struct vk_object *object = vk_alloc_array(device, allocator, 1, size_bytes);
    if (object)
        vk_object_init(object, type);
    return object;
}

void vk_object_free(struct vk_device *device, const VkAllocationCallbacks *allocator, void *object)
{
    if (!object)
        return;
    vk_object_finish(device, object);
    vk_free(device, allocator, object);
}

/* Private data. Each object lists its own values, so they end with it, and a new object at the same address has none.
 * Slots are numbered and never reused, so what a destroyed slot left behind is never found again. */
#include "vk/device/device.h"

struct vk_private_slot {
    struct vk_object object;
    uint64_t number;
};

VK_DEFINE_CASTS(vk_private_slot, VkPrivateDataSlot)

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreatePrivateDataSlot(VkDevice device_handle,
                                                            const VkPrivateDataSlotCreateInfo *info,
                                                            const VkAllocationCallbacks *allocator,
                                                            VkPrivateDataSlot *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_private_slot *slot = vk_object_new(device, allocator, sizeof(*slot), VK_OBJECT_TYPE_PRIVATE_DATA_SLOT);
    if (!slot)
        return vk_no_memory(device, "a private data slot");
    slot->number = atomic_fetch_add(&device->private_slots_made, 1);
    *out = vk_private_slot_to_handle(slot);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyPrivateDataSlot(VkDevice device, VkPrivateDataSlot slot,
                                                         const VkAllocationCallbacks *allocator)
{
    vk_object_free(vk_device_from_handle(device), allocator, vk_private_slot_from_handle(slot));
}

static struct vk_private_value *find_value(const struct vk_object *object, VkPrivateDataSlot slot)
{
    struct vk_private_value *value = object->private_values;
    while (value && value->slot != vk_private_slot_from_handle(slot)->number)
        value = value->next;
    return value;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_SetPrivateData(VkDevice device_handle, VkObjectType type, uint64_t handle,
                                                     VkPrivateDataSlot slot, uint64_t data)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_object *object = vk_object_from_handle(handle);

    pthread_mutex_lock(&device->private_data_lock);
    struct vk_private_value *value = find_value(object, slot);
    if (!value) {
        value = vk_alloc_array(device, NULL, 1, sizeof(*value));
        if (value) {
            value->next = object->private_values;
            value->slot = vk_private_slot_from_handle(slot)->number;
            object->private_values = value;
        }
    }
    if (value)
        value->value = data;
    pthread_mutex_unlock(&device->private_data_lock);
    return value ? VK_SUCCESS : vk_no_memory(device, "private data");
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPrivateData(VkDevice device_handle, VkObjectType type, uint64_t handle,
                                                 VkPrivateDataSlot slot, uint64_t *data)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    pthread_mutex_lock(&device->private_data_lock);
    const struct vk_private_value *value = find_value(vk_object_from_handle(handle), slot);
    *data = value ? value->value : 0;
    pthread_mutex_unlock(&device->private_data_lock);
}

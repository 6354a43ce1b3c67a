/* The indices of custom border colours. A sampler's descriptor holds its colour, so an index stands for nothing, and
 * the device only keeps track of which ones are taken. */
#include "vk/capabilities.h"
#include "vk/device/device.h"

enum { INDEX_COUNT = VK_MAX_DESCRIPTORS, WORD_COUNT = UTIL_BITSET_WORDS(INDEX_COUNT) };

static VkResult take_index(uint64_t *taken, bool requested, uint32_t *index)
{
    if (requested && (*index >= INDEX_COUNT || util_bit_test(taken, *index)))
        return VK_ERROR_INVALID_OPAQUE_CAPTURE_ADDRESS;
    if (!requested) {
        uint32_t word = 0;
        while (word < WORD_COUNT && taken[word] == UINT64_MAX)
            word++;
        if (word == WORD_COUNT)
            return VK_ERROR_TOO_MANY_OBJECTS;
        *index = 64 * word + (uint32_t)__builtin_ctzll(~taken[word]);
    }
    util_bit_set(taken, *index);
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_RegisterCustomBorderColorEXT(VkDevice handle,
                                                                   const VkSamplerCustomBorderColorCreateInfoEXT *color,
                                                                   VkBool32 requested, uint32_t *index)
{
    struct vk_device *device = vk_device_from_handle(handle);
    pthread_mutex_lock(&device->lock);
    if (!device->border_indices)
        device->border_indices = vk_alloc_array(device, NULL, WORD_COUNT, sizeof(uint64_t));
    const VkResult result =
        device->border_indices ? take_index(device->border_indices, requested, index) : VK_ERROR_OUT_OF_HOST_MEMORY;
    pthread_mutex_unlock(&device->lock);
    return result;
}

VKAPI_ATTR void VKAPI_CALL scoria_UnregisterCustomBorderColorEXT(VkDevice handle, uint32_t index)
{
    struct vk_device *device = vk_device_from_handle(handle);
    pthread_mutex_lock(&device->lock);
    if (device->border_indices && index < INDEX_COUNT)
        device->border_indices[index / 64] &= ~(UINT64_C(1) << index % 64);
    pthread_mutex_unlock(&device->lock);
}

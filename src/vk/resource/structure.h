/* Acceleration structures: a range of a buffer, whose bytes are accel's. */
#pragma once
#include "vk/resource/memory.h"

struct vk_structure {
    struct vk_object object;
    VkBuffer buffer;
    uint64_t offset_bytes, size_bytes;
};

VK_DEFINE_CASTS(vk_structure, VkAccelerationStructureKHR)

/* The buffer may be bound after the structure is created. A null handle gives the null span. */
static inline struct abi_span vk_structure_span(VkAccelerationStructureKHR handle)
{
    const struct vk_structure *structure = vk_structure_from_handle(handle);
    return structure ? vk_buffer_span(structure->buffer, structure->offset_bytes, structure->size_bytes)
                     : (struct abi_span){0};
}

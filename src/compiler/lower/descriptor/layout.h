/* Where a shader's descriptors are: plain data, which is all that the compiler knows of Vulkan's layouts. */
#pragma once
#include "abi/descriptor.h"

enum lower_binding_kind {
    LOWER_BINDING_BUFFER,         /* struct abi_range, in the set. */
    LOWER_BINDING_DYNAMIC_BUFFER, /* struct abi_range; the offset is into abi_resources.dynamic_buffers[set]. */
    LOWER_BINDING_INLINE_BLOCK,   /* The bytes themselves, in the set; `count` is their number. */
    LOWER_BINDING_IMAGE,          /* struct abi_image_descriptor or abi_texel_buffer_descriptor. */
    LOWER_BINDING_SAMPLER,        /* struct abi_sampler_descriptor. */
    LOWER_BINDING_COMBINED,       /* struct abi_combined_descriptor. */
    LOWER_BINDING_MUTABLE,        /* Any descriptor that fits the stride. A sampler is where a combined one has it. */
    LOWER_BINDING_OVERLAID,       /* The same, but a sampler that is not combined with an image starts the element. */
};

/* Element i is at offset_bytes + i * stride_bytes. It is null from `count` on, and past the end of the bound set. */
UTIL_BYTES_BEGIN
struct lower_binding {
    uint32_t set, binding;
    uint32_t kind; /* enum lower_binding_kind */
    uint32_t count;
    uint32_t offset_bytes, stride_bytes;
    uint32_t partially_bound; /* An element that the shader does not use may point to memory that is gone. */
};
UTIL_BYTES_END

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

/* What a mapping makes of a resource. The first four find a descriptor in a heap, and the rest are a buffer's bytes. */
enum lower_mapping_source {
    LOWER_MAP_CONSTANT_OFFSET,
    LOWER_MAP_PUSH_INDEX,           /* The index is in the push data. */
    LOWER_MAP_INDIRECT_INDEX,       /* The index is behind an address in the push data. */
    LOWER_MAP_INDIRECT_INDEX_ARRAY, /* Likewise, and each element has its own. */
    LOWER_MAP_HEAP_DATA,            /* In the resource heap, where a word of push data is added to the offset. */
    LOWER_MAP_PUSH_DATA,
    LOWER_MAP_PUSH_ADDRESS,
    LOWER_MAP_INDIRECT_ADDRESS,
    LOWER_MAP_EMBEDDED, /* A sampler that is in the mapping itself. */
    LOWER_MAP_NOTHING,
};

/* Element i is at offset_bytes + index * index_stride_bytes + i * array_stride_bytes in a heap. */
UTIL_BYTES_BEGIN
struct lower_heap_place {
    uint32_t source; /* enum lower_mapping_source */
    uint32_t offset_bytes, index_stride_bytes, array_stride_bytes;
    uint32_t push_offset_bytes, address_offset_bytes; /* In the push data, and then from the address that is there. */
    uint32_t index_first_bit, index_bits;             /* Of the word that is read. */
    uint32_t in_record;                               /* The shader record takes the place of the push data. */
};

/* For variables of a set, a range of bindings and some types. Each binding counts as one element more. */
struct lower_mapping {
    uint32_t set, first_binding, binding_count;
    uint32_t resource_types; /* VkSpirvResourceTypeFlagsEXT */
    struct lower_heap_place resource, sampler;
    struct lower_heap_place combined_image, combined_sampler; /* In their place, for a combined image and sampler. */
    struct abi_sampler_descriptor embedded;
};
UTIL_BYTES_END

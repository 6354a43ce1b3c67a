/* From a set, a binding and an index to an address.
 *
 * The front end knows no layout. It calls lower_descriptor(), which leaves a `descriptor` instruction, and marks every
 * buffer that it gets as IR_READABLE. lower_descriptors() then replaces each instruction by the loads and the bounds
 * checks for one layout. Whatever is missing or out of bounds is null: a buffer of no bytes, or an address of zero. */
#pragma once
#include "compiler/lower/descriptor/layout.h"
#include "compiler/shader.h"

enum lower_descriptor_query {
    LOWER_QUERY_BUFFER,       /* U64: where the buffer's memory starts. */
    LOWER_QUERY_BUFFER_BYTES, /* U32 */
    /* U64: the address of the descriptor itself, for an `image` instruction. */
    LOWER_QUERY_IMAGE,
    LOWER_QUERY_TEXEL_BUFFER,
    LOWER_QUERY_SAMPLER,
};

struct lower_resource {
    uint32_t set, binding;
    VkSpirvResourceTypeFlagBitsEXT type; /* Of the variable. */
};

/* For a shader that finds its descriptors itself. The index of one of these is an offset in bytes. */
static inline struct lower_resource lower_whole_heap(enum abi_heap heap)
{
    return (struct lower_resource){.set = heap};
}

/* `index` is a U32 that counts the descriptors of the variable. */
struct ir_value *lower_descriptor(struct ir_builder *b, enum lower_descriptor_query query,
                                  struct lower_resource resource, struct ir_value *index);

/* BOOL, for SCORIA_CHECK: whether that descriptor would be past the end of its binding, or of what is bound. */
struct ir_value *lower_descriptor_is_stray(struct ir_builder *b, enum lower_descriptor_query query,
                                           struct lower_resource resource, struct ir_value *index);

/* The memory of a heap, for the plain data that a shader reads there. */
struct ir_address lower_heap_bytes(struct ir_builder *b, enum abi_heap heap);

/* In a ray stage: the data of each lane's shader record. */
struct ir_address lower_shader_record(struct ir_builder *b);
bool lower_mappings_use_record(const struct lower_mapping *mappings, uint32_t count);

struct lower_layout {
    const struct lower_binding *bindings; /* Sorted by set, and then by binding. */
    uint32_t binding_count;
    const struct lower_mapping *mappings; /* With descriptor heaps, in place of bindings. */
    uint32_t mapping_count;
};

/* For a body that the front end has just made: until this has run, nothing may move a load. Also gives each `image`
 * instruction its site, since it is only now known which of them name their descriptors by constants. */
void lower_descriptors(struct shader *shader, const struct lower_layout *layout);

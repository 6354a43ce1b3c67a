/* What the ways of binding descriptors share. */
#pragma once
#include "compiler/lower/descriptor/descriptor.h"

/* One `descriptor` instruction. */
struct descriptor_request {
    enum lower_descriptor_query query;
    struct lower_resource resource;
    struct ir_value *index;
    bool always_runs; /* Every invocation asks this. */
    bool wants_stray; /* In place of the answer to the query. */
};

struct descriptor_answer {
    struct ir_value *value;
    struct shader_descriptor origin; /* Of an image or sampler. */
    bool may_be_stale;               /* Unless the shader uses the buffer, its memory may be gone. */
};

/* The bytes of an entry of abi_resources.sets, or of the array at another offset. Loads from them are pure. */
struct ir_address descriptor_range(struct ir_builder *b, size_t array_offset_bytes, uint32_t set);

/* For a descriptor that starts at `at`, in the bytes of entry `set` of abi_resources.sets. */
struct descriptor_answer descriptor_read(struct ir_builder *b, const struct descriptor_request *request, uint32_t set,
                                         struct ir_address at);
/* For a buffer without a descriptor: up to `size_bytes` of memory, from `at` on. */
struct descriptor_answer descriptor_of_bytes(struct ir_builder *b, const struct descriptor_request *request,
                                             struct ir_address at, uint32_t size_bytes);
struct descriptor_answer descriptor_null(struct ir_builder *b, const struct descriptor_request *request);

uint32_t descriptor_size_bytes(enum lower_descriptor_query query);

static inline bool descriptor_is_buffer(enum lower_descriptor_query query)
{
    return query == LOWER_QUERY_BUFFER || query == LOWER_QUERY_BUFFER_BYTES;
}

/* Whether its resource is from lower_whole_heap(). */
static inline bool descriptor_names_heap(const struct descriptor_request *request)
{
    return !request->resource.type;
}

struct descriptor_answer descriptor_in_set(struct ir_builder *b, const struct lower_layout *layout,
                                           const struct descriptor_request *request);
struct descriptor_answer descriptor_in_heap(struct ir_builder *b, const struct lower_layout *layout,
                                            const struct descriptor_request *request);

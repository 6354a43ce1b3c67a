/* Descriptors in sets, wherever those are: allocated, pushed, or in a descriptor buffer. An index is checked against
 * the binding's count, and against the size of the bound set, which may hold fewer. */
#include "compiler/lower/descriptor/internal.h"

static const struct lower_binding *find_binding(const struct lower_layout *layout, struct lower_resource resource)
{
    const uint64_t wanted = (uint64_t)resource.set << 32 | resource.binding;
    uint32_t low = 0, high = resource.set < ABI_MAX_SETS ? layout->binding_count : 0;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        const uint64_t key = (uint64_t)layout->bindings[middle].set << 32 | layout->bindings[middle].binding;
        if (key == wanted)
            return &layout->bindings[middle];
        if (key < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static bool holds(enum lower_binding_kind kind, enum lower_descriptor_query query)
{
    switch (kind) {
    case LOWER_BINDING_IMAGE: return query == LOWER_QUERY_IMAGE || query == LOWER_QUERY_TEXEL_BUFFER;
    case LOWER_BINDING_SAMPLER: return query == LOWER_QUERY_SAMPLER;
    case LOWER_BINDING_COMBINED: return !descriptor_is_buffer(query);
    case LOWER_BINDING_MUTABLE:
    case LOWER_BINDING_OVERLAID: return true;
    default: return descriptor_is_buffer(query);
    }
}

/* From the start of an element. */
static uint32_t offset_within(const struct lower_binding *binding, const struct descriptor_request *request)
{
    const bool alone = request->resource.type == VK_SPIRV_RESOURCE_TYPE_SAMPLER_BIT_EXT;
    if (request->query != LOWER_QUERY_SAMPLER || binding->kind == LOWER_BINDING_SAMPLER ||
        (binding->kind == LOWER_BINDING_OVERLAID && alone))
        return 0;
    return offsetof(struct abi_combined_descriptor, sampler);
}

struct descriptor_answer descriptor_in_set(struct ir_builder *b, const struct lower_layout *layout,
                                           const struct descriptor_request *request)
{
    const struct lower_binding *binding = find_binding(layout, request->resource);
    if (!binding || !holds(binding->kind, request->query))
        return descriptor_null(b, request);
    const bool dynamic = binding->kind == LOWER_BINDING_DYNAMIC_BUFFER;
    struct ir_address at = descriptor_range(
        b, dynamic ? offsetof(struct abi_resources, dynamic_buffers) : offsetof(struct abi_resources, sets),
        binding->set);
    if (binding->kind == LOWER_BINDING_INLINE_BLOCK) {
        at.offset = ir_u32(b, binding->offset_bytes);
        return descriptor_of_bytes(b, request, at, binding->count);
    }

    const uint32_t within = offset_within(binding, request);
    struct ir_value *index = ir_umin_imm(b, request->index, binding->count);
    if (within + descriptor_size_bytes(request->query) > binding->stride_bytes)
        return descriptor_null(b, request);
    at.offset = ir_iadd_imm(b, ir_imul_imm(b, index, binding->stride_bytes), binding->offset_bytes + within);
    if (ir_is_bits(index, binding->count))
        at.offset = ir_u32(b, ABI_MAX_BUFFER_RANGE);
    else if (!ir_is_constant(index))
        at.limit = ir_umin_imm(b, at.limit, binding->offset_bytes + binding->count * binding->stride_bytes);
    struct descriptor_answer answer = descriptor_read(b, request, binding->set, at);
    answer.may_be_stale = binding->partially_bound;
    return answer;
}

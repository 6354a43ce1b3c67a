/* Descriptors in heaps, and the buffers that a mapping gives without a descriptor.
 *
 * Offsets never wrap: each term is cut off at ABI_MAX_BUFFER_RANGE, which is past the end of any heap. An address in
 * the push data is the application's, and is trusted unless it is zero. */
#include "abi/rays.h"
#include "compiler/lower/descriptor/internal.h"

struct ir_address lower_heap_bytes(struct ir_builder *b, enum abi_heap heap)
{
    return descriptor_range(b, offsetof(struct abi_resources, sets), heap);
}

static const struct lower_mapping *find_mapping(const struct lower_layout *layout, struct lower_resource resource)
{
    for (uint32_t i = 0; i < layout->mapping_count; i++) {
        const struct lower_mapping *mapping = &layout->mappings[i];
        if (mapping->set == resource.set && resource.binding >= mapping->first_binding &&
            resource.binding - mapping->first_binding < mapping->binding_count &&
            mapping->resource_types & resource.type)
            return mapping;
    }
    return NULL;
}

struct ir_address lower_shader_record(struct ir_builder *b)
{
    struct ir_value *call = shader_input(b, SHADER_SLOT_RAY_CALL, NULL);
    struct ir_address own = {call, ir_imul_imm(b, ir_lane_index(b), sizeof(uint64_t)),
                             .flags = IR_CONSTANT | IR_READABLE};
    own.offset = ir_iadd_imm(b, own.offset, offsetof(struct abi_ray_call, records));
    /* A mapping may ask for it in a stage that has none. */
    own.mask = ir_ine_imm(b, call, 0);
    struct ir_address record = {ir_load(b, IR_U64, own), .flags = IR_CONSTANT};
    own.offset = ir_u32(b, offsetof(struct abi_ray_call, record_bytes));
    record.limit = ir_load(b, IR_U32, own);
    return record;
}

bool lower_mappings_use_record(const struct lower_mapping *mappings, uint32_t count)
{
    bool uses = false;
    for (uint32_t i = 0; i < count; i++)
        uses |= mappings[i].resource.in_record;
    return uses;
}

static struct ir_address in_push_data(struct ir_builder *b, const struct lower_heap_place *place)
{
    const uint32_t offset_bytes = place->push_offset_bytes;
    if (place->in_record) {
        struct ir_address record = lower_shader_record(b);
        record.offset = ir_u32(b, offset_bytes);
        return record;
    }
    struct ir_value *resources = shader_input(b, SHADER_SLOT_RESOURCES, NULL);
    return (struct ir_address){ir_iadd_imm(b, resources, offsetof(struct abi_resources, push_constants)),
                               ir_u32(b, offset_bytes), ir_u32(b, ABI_PUSH_CONSTANT_BYTES),
                               .flags = IR_CONSTANT | IR_READABLE};
}

static struct ir_value *limit_at(struct ir_builder *b, struct ir_value *address)
{
    return ir_select(b, ir_ieq_imm(b, address, 0), ir_u32(b, 0), ir_u32(b, ABI_MAX_BUFFER_RANGE));
}

/* From the address in the push data, which need be good only if the shader gets here. */
static struct ir_value *load_indirectly(struct ir_builder *b, const struct descriptor_request *request,
                                        enum ir_type type, const struct lower_heap_place *place,
                                        struct ir_value *offset)
{
    struct ir_address address = {ir_load(b, IR_U64, in_push_data(b, place)), offset, .flags = IR_CONSTANT};
    address.limit = limit_at(b, address.base);
    if (request->always_runs && ir_is_constant(offset) && !place->in_record)
        address.flags |= IR_READABLE;
    return ir_load(b, type, address);
}

/* `start` is a U32 of ABI_MAX_BUFFER_RANGE at most, and so is the result. */
static struct ir_value *step(struct ir_builder *b, struct ir_value *start, struct ir_value *count,
                             uint32_t stride_bytes)
{
    if (!stride_bytes || ir_is_bits(count, 0))
        return start;
    const uint32_t most = (ABI_MAX_BUFFER_RANGE - 1) / stride_bytes;
    struct ir_value *sum = ir_umin_imm(b, ir_iadd(b, start, ir_imul_imm(b, count, stride_bytes)), ABI_MAX_BUFFER_RANGE);
    return ir_select(b, ir_ule_imm(b, count, most), sum, ir_u32(b, ABI_MAX_BUFFER_RANGE));
}

/* `skipped` elements come before the variable's first. */
static struct ir_value *step_to_element(struct ir_builder *b, const struct descriptor_request *request,
                                        uint32_t start_bytes, uint32_t skipped, uint32_t stride_bytes)
{
    const uint64_t first_bytes = start_bytes + (uint64_t)skipped * stride_bytes;
    return step(b, ir_u32(b, (uint32_t)MIN(first_bytes, ABI_MAX_BUFFER_RANGE)), request->index, stride_bytes);
}

static struct ir_value *heap_offset(struct ir_builder *b, const struct descriptor_request *request,
                                    const struct lower_heap_place *place, uint32_t skipped)
{
    struct ir_value *offset = step_to_element(b, request, place->offset_bytes, skipped, place->array_stride_bytes);
    if (place->source == LOWER_MAP_CONSTANT_OFFSET)
        return offset;
    struct ir_value *word;
    if (place->source == LOWER_MAP_PUSH_INDEX || place->source == LOWER_MAP_HEAP_DATA) {
        word = ir_load(b, IR_U32, in_push_data(b, place));
    } else {
        const uint32_t stride_bytes = place->source == LOWER_MAP_INDIRECT_INDEX_ARRAY ? sizeof(uint32_t) : 0;
        word = load_indirectly(b, request, IR_U32, place,
                               step_to_element(b, request, place->address_offset_bytes, skipped, stride_bytes));
    }
    if (place->index_bits)
        word = ir_ubits(b, word, place->index_first_bit, place->index_bits);
    return step(b, offset, word, place->index_stride_bytes);
}

static struct descriptor_answer at_address(struct ir_builder *b, const struct descriptor_request *request,
                                           struct ir_value *address)
{
    return descriptor_of_bytes(b, request, (struct ir_address){address, ir_u32(b, 0), limit_at(b, address)},
                               ABI_MAX_BUFFER_RANGE);
}

static struct descriptor_answer follow(struct ir_builder *b, const struct lower_mapping *mapping,
                                       const struct descriptor_request *request)
{
    const bool is_sampler = request->query == LOWER_QUERY_SAMPLER;
    const struct lower_heap_place *place = is_sampler ? &mapping->sampler : &mapping->resource;
    if (request->resource.type == VK_SPIRV_RESOURCE_TYPE_COMBINED_SAMPLED_IMAGE_BIT_EXT)
        place = is_sampler ? &mapping->combined_sampler : &mapping->combined_image;

    switch (place->source) {
    case LOWER_MAP_NOTHING: return descriptor_null(b, request);
    case LOWER_MAP_EMBEDDED: {
        struct descriptor_answer answer = descriptor_null(b, request);
        if (!request->wants_stray)
            answer.value = ir_data(b, &mapping->embedded, sizeof(mapping->embedded));
        return answer;
    }
    case LOWER_MAP_PUSH_DATA:
        return descriptor_of_bytes(b, request, in_push_data(b, place),
                                   place->in_record ? ABI_MAX_BUFFER_RANGE : ABI_PUSH_CONSTANT_BYTES);
    case LOWER_MAP_PUSH_ADDRESS: return at_address(b, request, ir_load(b, IR_U64, in_push_data(b, place)));
    case LOWER_MAP_INDIRECT_ADDRESS:
        return at_address(b, request,
                          load_indirectly(b, request, IR_U64, place, ir_u32(b, place->address_offset_bytes)));
    default: break;
    }

    const enum abi_heap heap = is_sampler ? ABI_SAMPLER_HEAP : ABI_RESOURCE_HEAP;
    struct ir_address at = lower_heap_bytes(b, heap);
    at.offset = heap_offset(b, request, place, request->resource.binding - mapping->first_binding);
    return place->source == LOWER_MAP_HEAP_DATA ? descriptor_of_bytes(b, request, at, ABI_MAX_BUFFER_RANGE)
                                                : descriptor_read(b, request, heap, at);
}

struct descriptor_answer descriptor_in_heap(struct ir_builder *b, const struct lower_layout *layout,
                                            const struct descriptor_request *request)
{
    struct descriptor_answer answer;
    if (descriptor_names_heap(request)) {
        struct ir_address at = lower_heap_bytes(b, request->resource.set);
        at.offset = ir_umin_imm(b, request->index, ABI_MAX_BUFFER_RANGE);
        answer = descriptor_read(b, request, request->resource.set, at);
    } else {
        const struct lower_mapping *mapping = find_mapping(layout, request->resource);
        answer = mapping ? follow(b, mapping, request) : descriptor_null(b, request);
    }
    answer.may_be_stale = true;
    return answer;
}

/* From a variable and an index to a descriptor.
 *
 * An index is checked against the binding's count and against the size of the bound set, which may hold fewer. What
 * fails either check is null: a buffer of no bytes, or a handle of zero. */
#include "compiler/spirv/memory/descriptors.h"
#include "abi/descriptor.h"
#include "compiler/spirv/values.h"

static const struct spirv_binding *find_binding(const struct spirv_request *request, uint32_t set, uint32_t binding)
{
    const uint64_t wanted = (uint64_t)set << 32 | binding;
    uint32_t low = 0, high = set < ABI_MAX_SETS ? request->binding_count : 0;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        const uint64_t key = (uint64_t)request->bindings[middle].set << 32 | request->bindings[middle].binding;
        if (key == wanted)
            return &request->bindings[middle];
        if (key < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

struct spirv_pointer spirv_descriptor_pointer(struct spirv_parser *p, struct spirv_variable *variable)
{
    variable->binding = find_binding(p->request, variable->decorations.set, variable->decorations.binding);
    struct spirv_pointer pointer = {SPIRV_SPACE_DESCRIPTORS, variable->type, variable,
                                    .qualifiers = variable->decorations.flags};
    spirv_enter_buffer(p, &pointer);
    return pointer;
}

/* The set's memory, and the offset of the pointer's descriptor in it. The limit ends with the binding. */
static struct ir_address locate(struct spirv_parser *p, const struct spirv_pointer *pointer)
{
    struct ir_builder *b = &p->b;
    const struct spirv_binding *binding = pointer->variable->binding;
    const size_t table = binding->kind == SPIRV_BINDING_DYNAMIC_BUFFER ? offsetof(struct abi_resources, dynamic_buffers)
                                                                       : offsetof(struct abi_resources, sets);
    const size_t range = table + binding->set * sizeof(struct abi_range);
    struct ir_value *resources = shader_input(b, SHADER_SLOT_RESOURCES, NULL);

    struct ir_address address = {.flags = IR_CONSTANT | IR_READABLE};
    address.base = ir_load_field(b, IR_U64, resources, range + offsetof(struct abi_range, address));
    address.limit = ir_load_field(b, IR_U32, resources, range + offsetof(struct abi_range, size_bytes));
    struct ir_value *index = ir_umin_imm(b, spirv_offset(p, pointer), binding->count);
    address.offset = ir_iadd_imm(b, ir_imul_imm(b, index, binding->stride_bytes), binding->offset_bytes);
    if (!ir_is_constant(index) || index->imm.bits == binding->count)
        address.limit = ir_umin_imm(b, address.limit, binding->offset_bytes + binding->count * binding->stride_bytes);
    return address;
}

static void find_buffer(struct spirv_parser *p, struct spirv_pointer *pointer, struct ir_address *buffer)
{
    struct ir_builder *b = &p->b;
    const struct spirv_binding *binding = pointer->variable->binding;
    const uint32_t kind = binding ? binding->kind : SPIRV_BINDING_IMAGE;
    if (kind == SPIRV_BINDING_BUFFER || kind == SPIRV_BINDING_DYNAMIC_BUFFER) {
        struct ir_address descriptor = locate(p, pointer);
        buffer->base = ir_load(b, IR_U64, descriptor);
        descriptor.offset = ir_iadd_imm(b, descriptor.offset, offsetof(struct abi_range, size_bytes));
        buffer->limit = ir_load(b, IR_U32, descriptor);
    } else if (kind == SPIRV_BINDING_INLINE_BLOCK) {
        const struct ir_address set = locate(p, &(struct spirv_pointer){.variable = pointer->variable});
        struct ir_value *room = ir_isub_imm(b, ir_umax_imm(b, set.limit, binding->offset_bytes), binding->offset_bytes);
        buffer->base = ir_iadd_imm(b, set.base, binding->offset_bytes);
        buffer->limit = ir_umin_imm(b, room, binding->count);
    } else {
        buffer->base = ir_u64(b, 0);
        buffer->limit = ir_u32(b, 0);
    }
}

void spirv_enter_buffer(struct spirv_parser *p, struct spirv_pointer *pointer)
{
    if (pointer->space != SPIRV_SPACE_DESCRIPTORS || pointer->type->kind != SPIRV_STRUCT)
        return;
    const struct spirv_binding *binding = pointer->variable->binding;
    struct ir_address buffer = {.flags = binding && binding->partially_bound ? 0 : IR_READABLE};
    find_buffer(p, pointer, &buffer);
    pointer->space = SPIRV_SPACE_MEMORY;
    pointer->address = buffer;
    pointer->fixed = 0;
    pointer->is_read_only =
        pointer->variable->storage != SpvStorageClassStorageBuffer && !(pointer->type->flags & SPIRV_BUFFER_BLOCK);
}

static struct ir_value *handle(struct spirv_parser *p, const struct spirv_pointer *pointer, bool of_sampler,
                               const struct shader_descriptor **origin)
{
    struct ir_builder *b = &p->b;
    const struct spirv_binding *binding = pointer->variable->binding;
    if (!binding || (binding->kind != SPIRV_BINDING_COMBINED &&
                     binding->kind != (of_sampler ? SPIRV_BINDING_SAMPLER : SPIRV_BINDING_IMAGE)))
        return ir_u64(b, 0);

    const struct ir_address at = locate(p, pointer);
    const uint32_t within =
        of_sampler && binding->kind == SPIRV_BINDING_COMBINED ? offsetof(struct abi_combined_descriptor, sampler) : 0;
    struct ir_value *offset = ir_iadd_imm(b, at.offset, within);
    if (ir_is_constant(offset) && offset->imm.bits < binding->offset_bytes + binding->count * binding->stride_bytes) {
        const struct shader_descriptor descriptor = {binding->set, (uint32_t)offset->imm.bits};
        *origin = util_arena_copy(p->arena, &descriptor, sizeof(descriptor));
    }
    struct ir_value *inside = ir_ule(b, ir_iadd_imm(b, at.offset, binding->stride_bytes), at.limit);
    struct ir_value *address = ir_iadd(b, at.base, ir_zext(b, offset));
    return ir_select(b, inside, address, ir_u64(b, 0));
}

static void load_handles(struct spirv_parser *p, const struct spirv_pointer *pointer, struct spirv_value *value,
                         struct ir_value **parts)
{
    const struct spirv_type *type = pointer->type;
    if (type->kind == SPIRV_ARRAY) {
        for (uint32_t i = 0; i < type->length && type->part_count; i++) {
            struct spirv_pointer element = *pointer;
            spirv_step(p, &element, i);
            load_handles(p, &element, &(struct spirv_value){0}, parts + (size_t)i * type->element->part_count);
        }
        return;
    }
    SPIRV_REQUIRE(p, type->kind == SPIRV_IMAGE || type->kind == SPIRV_SAMPLER || type->kind == SPIRV_SAMPLED_IMAGE,
                  "a resource is not a block, an image or a sampler");
    spirv_charge(p, 1);
    if (type->kind != SPIRV_SAMPLER)
        *parts++ = handle(p, pointer, false, &value->image);
    if (type->kind != SPIRV_IMAGE)
        *parts = handle(p, pointer, true, &value->sampler);
}

struct spirv_value spirv_load_handle(struct spirv_parser *p, const struct spirv_pointer *pointer)
{
    struct spirv_value value = {pointer->type, spirv_new_parts(p, pointer->type->part_count),
                                .resource = pointer->variable, .coherent = pointer->qualifiers & SPIRV_COHERENT};
    load_handles(p, pointer, &value, value.parts);
    return value;
}

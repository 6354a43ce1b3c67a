/* Pointers and access chains.
 *
 * No index leads outside its variable. In registers it selects among the parts; in scratch and tables it is clamped to
 * its array; and memory is checked against its limit when it is accessed. Only a device address is trusted. */
#include "compiler/spirv/checks/checks.h"
#include "compiler/spirv/memory/descriptors.h"
#include "compiler/spirv/values.h"

static bool is_device_address(const struct spirv_pointer *pointer)
{
    return pointer->space == SPIRV_SPACE_MEMORY && !pointer->address.limit;
}

/* A value that leaves its scope means nothing in the lanes that are not active, and is no longer known to be uniform.
 * So a base is made anew where it can be, and otherwise only active lanes may use it. */
struct spirv_pointer spirv_bring_into_scope(struct spirv_parser *p, struct spirv_pointer pointer)
{
    const struct spirv_variable *variable = pointer.variable;
    const struct ir_value *home = pointer.address.base;
    if (pointer.space == SPIRV_SPACE_REGISTERS && variable->storage == SpvStorageClassFunction)
        home = variable->type->part_count ? variable->registers[0] : NULL;
    if (!home || ir_is_in_sight(home))
        return pointer;

    SPIRV_REQUIRE(p, pointer.space == SPIRV_SPACE_MEMORY, "a variable is used outside its function");
    const struct spirv_pointer whole = variable ? spirv_global_pointer(p, pointer.variable) : pointer;
    if (variable && whole.space == SPIRV_SPACE_MEMORY) {
        pointer.address.base = whole.address.base;
        pointer.address.limit = whole.address.limit;
    } else {
        pointer.address.flags &= ~(uint32_t)IR_READABLE;
    }
    return pointer;
}

struct spirv_pointer spirv_pointer_operand(struct spirv_parser *p, uint32_t index)
{
    const struct spirv_value value = spirv_any_operand(p, index);
    if (value.pointer)
        return spirv_bring_into_scope(p, *value.pointer);

    struct spirv_pointer pointer = {SPIRV_SPACE_MEMORY, spirv_pointee(p, value.type), .address.base = value.parts[0]};
    if (value.type->part_count == 1) {
        pointer.address.flags = IR_OFTEN_CONTIGUOUS;
        return pointer;
    }
    pointer.address.offset = value.parts[1];
    pointer.address.limit = value.parts[2];
    pointer.is_shared = value.type->storage == SpvStorageClassWorkgroup;

    return pointer;
}

static bool is_block_or_blocks(const struct spirv_type *type)
{
    while (type->kind == SPIRV_ARRAY)
        type = type->element;
    return type->flags & (SPIRV_BLOCK | SPIRV_BUFFER_BLOCK);
}

void spirv_retype(struct spirv_parser *p, struct spirv_pointer *pointer, const struct spirv_type *type)
{
    if (type == pointer->type)
        return;
    while (pointer->space == SPIRV_SPACE_DESCRIPTORS && pointer->type->kind == SPIRV_ARRAY &&
           is_block_or_blocks(pointer->type) && !is_block_or_blocks(type))
        spirv_step(p, pointer, 0);
    SPIRV_REQUIRE(p,
                  (pointer->space == SPIRV_SPACE_MEMORY && !pointer->is_ray_query) ||
                      pointer->space == SPIRV_SPACE_DESCRIPTORS,
                  "a pointer of this storage class cannot change its type");
    /* A matrix's layout came from the member that held it, and still holds for a matrix of another type. */
    if (type->kind != pointer->type->kind)
        pointer->column_stride_bytes = pointer->component_stride_bytes = 0;
    pointer->type = type;
    pointer->is_retyped = true;
    spirv_enter_buffer(p, pointer);
}

struct spirv_pointer spirv_pointer_to(struct spirv_parser *p, uint32_t index, const struct spirv_type *type)
{
    struct spirv_pointer pointer = spirv_pointer_operand(p, index);
    if (spirv_is_untyped(spirv_operand_type(p, index)))
        spirv_retype(p, &pointer, type);
    return pointer;
}

void spirv_define_pointer(struct spirv_parser *p, const struct spirv_pointer *pointer)
{
    spirv_define_value(p, (struct spirv_value){.pointer = util_arena_copy(p->arena, pointer, sizeof(*pointer))});
}

struct ir_value *spirv_offset(struct spirv_parser *p, const struct spirv_pointer *pointer)
{
    return pointer->address.offset ? ir_iadd_imm(&p->b, pointer->address.offset, pointer->fixed)
                                   : ir_u32(&p->b, pointer->fixed);
}

struct ir_value **spirv_pointer_parts(struct spirv_parser *p, const struct spirv_pointer *pointer)
{
    SPIRV_REQUIRE(p, pointer->space == SPIRV_SPACE_MEMORY && !pointer->is_ray_query,
                  "a pointer of this storage class cannot be a variable one");
    struct ir_value **parts = spirv_new_parts(p, 3);
    parts[0] = pointer->address.base;
    parts[1] = spirv_offset(p, pointer);
    parts[2] = pointer->address.limit;
    if (is_device_address(pointer))
        parts[0] = ir_iadd(&p->b, parts[0], ir_zext(&p->b, parts[1]));
    return parts;
}

static uint32_t greatest_common_divisor(uint32_t x, uint32_t y)
{
    while (y) {
        const uint32_t rest = x % y;
        x = y;
        y = rest;
    }
    return x;
}

static void advance(struct spirv_parser *p, struct spirv_pointer *pointer, struct ir_value *index, uint32_t stride)
{
    struct ir_builder *b = &p->b;
    if (ir_is_constant(index)) {
        pointer->fixed += (uint32_t)index->imm.bits * stride;
        return;
    }
    struct ir_value *distance = ir_imul_imm(b, spirv_resize(b, index, 32, false), stride);
    pointer->address.offset = pointer->address.offset ? ir_iadd(b, pointer->address.offset, distance) : distance;
}

/* A device address may be any distance from its start, and an offset is below 2^31. */
static void advance_far(struct spirv_parser *p, struct spirv_pointer *pointer, struct ir_value *index, uint32_t stride)
{
    struct ir_builder *b = &p->b;
    pointer->address.base = ir_iadd(b, pointer->address.base, ir_imul_imm(b, spirv_resize(b, index, 64, true), stride));
}

static void index_memory(struct spirv_parser *p, struct spirv_pointer *pointer, struct ir_value *index)
{
    const struct spirv_type *type = pointer->type;
    uint32_t stride = type->stride_bytes;
    if (type->kind == SPIRV_MATRIX && pointer->column_stride_bytes)
        stride = pointer->column_stride_bytes;
    else if (type->kind == SPIRV_VECTOR && pointer->component_stride_bytes)
        stride = pointer->component_stride_bytes;

    /* An offset that wrapped could land in the middle of a descriptor. */
    if (spirv_is_heap(pointer->variable) && stride)
        index = ir_umin_imm(&p->b, index, ABI_MAX_BUFFER_RANGE / stride);

    /* In a buffer, the limit decides; but an offset that wraps would pass it. */
    if (p->request->checks && pointer->is_shared)
        spirv_note_index(p, pointer, index, type->length);
    else if (pointer->address.limit && stride > 1 && spirv_checks_bounds(p, pointer))
        spirv_note_index(p, pointer, index, UINT32_MAX / stride);

    if (is_device_address(pointer) && type->kind == SPIRV_ARRAY)
        advance_far(p, pointer, index, stride);
    else
        advance(p, pointer, index, stride);
}

static void index_parts(struct spirv_parser *p, struct spirv_pointer *pointer, struct ir_value *index)
{
    const uint32_t length = pointer->type->length, stride = pointer->type->element->part_count;
    SPIRV_REQUIRE(p, length, "a run-time array is outside a buffer");
    if (p->request->checks)
        spirv_note_index(p, pointer, index, length);
    if (pointer->variable->per_vertex && !pointer->vertex) {
        pointer->vertex = index;
        return;
    }
    if (ir_is_constant(index) || pointer->space != SPIRV_SPACE_REGISTERS) {
        index = ir_umin_imm(&p->b, index, length - 1);
    } else {
        pointer->step = greatest_common_divisor(pointer->step, stride);
        pointer->span += (length - 1) * stride;
    }
    advance(p, pointer, index, stride);
}

static uint32_t descriptor_count(const struct spirv_type *type)
{
    uint32_t count = 1;
    for (; type->kind == SPIRV_ARRAY; type = type->element)
        count *= type->length;
    return count;
}

void spirv_index(struct spirv_parser *p, struct spirv_pointer *pointer, struct ir_value *index)
{
    const struct spirv_type *type = pointer->type;
    SPIRV_REQUIRE(p, type->kind == SPIRV_ARRAY || type->kind == SPIRV_MATRIX || type->kind == SPIRV_VECTOR,
                  "it has more indices than the type has levels");
    if (pointer->space == SPIRV_SPACE_MEMORY)
        index_memory(p, pointer, index);
    else if (pointer->space == SPIRV_SPACE_DESCRIPTORS)
        advance(p, pointer, index, descriptor_count(type->element));
    else if (pointer->space != SPIRV_SPACE_ZEROS)
        index_parts(p, pointer, spirv_resize(&p->b, index, 32, false));
    pointer->type = type->element;
    spirv_enter_buffer(p, pointer);
}

static void enter_member(struct spirv_parser *p, struct spirv_pointer *pointer, uint32_t index)
{
    uint32_t first_part = 0;
    const struct spirv_type *inner = spirv_child(p, pointer->type, index, &first_part);
    const struct spirv_member *member = &pointer->type->members[index];
    pointer->type = inner;
    pointer->fixed += pointer->space == SPIRV_SPACE_MEMORY ? member->offset_bytes : first_part;
    pointer->qualifiers |= member->decorations.flags;

    while (inner->kind == SPIRV_ARRAY)
        inner = inner->element;
    const uint32_t stride = inner->kind == SPIRV_MATRIX ? member->decorations.matrix_stride_bytes : 0;
    const bool row_major = stride && member->decorations.flags & SPIRV_ROW_MAJOR;
    pointer->column_stride_bytes = row_major ? inner->scalar->size_bytes : stride;
    pointer->component_stride_bytes = row_major ? stride : 0;
}

void spirv_step(struct spirv_parser *p, struct spirv_pointer *pointer, uint32_t index)
{
    if (pointer->type->kind == SPIRV_STRUCT)
        enter_member(p, pointer, index);
    else
        spirv_index(p, pointer, ir_u32(&p->b, index));
}

static struct ir_value *read_index(struct spirv_parser *p, uint32_t word)
{
    const struct spirv_numbers index = spirv_read(p, word, SPIRV_AS_SIGNED);
    SPIRV_REQUIRE(p, index.count == 1, "an index is not a scalar");
    return index.at[0];
}

/* The distance between the objects that the pointer in a word steps over, if they are of this size. */
static uint32_t element_stride(struct spirv_parser *p, uint32_t word, uint32_t size_bytes)
{
    const uint32_t declared = spirv_operand_type(p, word)->stride_bytes;
    return declared ? declared : size_bytes;
}

static void step_element(struct spirv_parser *p, struct spirv_pointer *pointer, uint32_t base_word)
{
    struct ir_value *element = read_index(p, base_word + 1);
    if (ir_is_bits(element, 0))
        return;
    SPIRV_REQUIRE(p, pointer->space == SPIRV_SPACE_MEMORY, "a pointer of this storage class has no neighbours");
    const uint32_t stride = element_stride(p, base_word, pointer->type->size_bytes);
    if (is_device_address(pointer))
        advance_far(p, pointer, element, stride);
    else
        advance(p, pointer, element, stride);
}

/* The untyped instructions name the type before the pointer. */
enum { TYPED_BASE = 3, UNTYPED_BASE = 4 };

static struct spirv_pointer read_base(struct spirv_parser *p, uint32_t base_word)
{
    struct spirv_pointer pointer = spirv_pointer_operand(p, base_word);
    if (base_word == UNTYPED_BASE)
        spirv_retype(p, &pointer, spirv_type(p, 3));
    return pointer;
}

static void emit_access_chain(struct spirv_parser *p, uint32_t base_word, bool has_element)
{
    struct spirv_pointer pointer = read_base(p, base_word);
    if (has_element)
        step_element(p, &pointer, base_word);
    spirv_charge(p, p->instr.count / 4);
    for (uint32_t i = base_word + 1 + has_element; i < p->instr.count; i++) {
        if (pointer.type->kind == SPIRV_STRUCT)
            enter_member(p, &pointer, spirv_read_constant(p, i));
        else
            spirv_index(p, &pointer, read_index(p, i));
    }
    spirv_define_pointer(p, &pointer);
}

static void emit_array_length(struct spirv_parser *p, uint32_t base_word)
{
    struct ir_builder *b = &p->b;
    struct spirv_pointer pointer = read_base(p, base_word);
    spirv_step(p, &pointer, spirv_word(p, base_word + 1));
    SPIRV_REQUIRE(p, pointer.address.limit && pointer.type->kind == SPIRV_ARRAY && pointer.type->stride_bytes,
                  "the member is not an array in a buffer");
    struct ir_value *start = spirv_offset(p, &pointer);
    struct ir_value *room = ir_isub(b, ir_umax(b, pointer.address.limit, start), start);
    spirv_write_scalar(p, ir_udiv_imm(b, room, pointer.type->stride_bytes));
}

/* Between a typed and an untyped pointer. One that is a device address is also a number, and is cast as that. */
static bool emit_cast(struct spirv_parser *p)
{
    const struct spirv_type *type = spirv_result_type(p);
    if (type->kind != SPIRV_POINTER || type->part_count == 1)
        return false;
    struct spirv_pointer pointer = spirv_pointer_operand(p, 3);
    if (!spirv_is_untyped(type))
        spirv_retype(p, &pointer, spirv_pointee(p, type));
    spirv_define_pointer(p, &pointer);
    return true;
}

static struct ir_value *address_of(struct spirv_parser *p, uint32_t word)
{
    const struct spirv_value value = spirv_operand(p, word);
    spirv_pointee(p, value.type);
    return value.type->part_count == 1 ? value.parts[0]
                                       : ir_iadd(&p->b, value.parts[0], ir_zext(&p->b, value.parts[1]));
}

static void emit_comparison(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    struct ir_value *x = address_of(p, 3);
    struct ir_value *y = address_of(p, 4);
    if (p->instr.op != SpvOpPtrDiff) {
        spirv_write_scalar(p, p->instr.op == SpvOpPtrEqual ? ir_ieq(b, x, y) : ir_ine(b, x, y));
        return;
    }
    const uint32_t stride = element_stride(p, 3, MAX(spirv_operand_type(p, 3)->element->size_bytes, 1));
    struct ir_value *elements = ir_idiv_imm(b, ir_isub(b, x, y), stride);
    spirv_write_scalar(p, spirv_resize(b, elements, spirv_result_type(p)->bits, true));
}

bool spirv_emit_pointer(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain: emit_access_chain(p, TYPED_BASE, false); return true;
    case SpvOpUntypedAccessChainKHR:
    case SpvOpUntypedInBoundsAccessChainKHR: emit_access_chain(p, UNTYPED_BASE, false); return true;
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain: emit_access_chain(p, TYPED_BASE, true); return true;
    case SpvOpUntypedPtrAccessChainKHR:
    case SpvOpUntypedInBoundsPtrAccessChainKHR: emit_access_chain(p, UNTYPED_BASE, true); return true;
    case SpvOpArrayLength: emit_array_length(p, TYPED_BASE); return true;
    case SpvOpUntypedArrayLengthKHR: emit_array_length(p, UNTYPED_BASE); return true;
    case SpvOpBufferPointerEXT: spirv_emit_buffer_pointer(p); return true;
    case SpvOpBitcast: return emit_cast(p);
    case SpvOpPtrEqual:
    case SpvOpPtrNotEqual:
    case SpvOpPtrDiff: emit_comparison(p); return true;
    default: return false;
    }
}

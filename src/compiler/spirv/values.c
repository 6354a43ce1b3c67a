/* Operands and results.
 *
 * Every bound value has the parts that its type calls for, in number and in IR type: spirv_define() is the one door,
 * and it checks. So code that has checked an operand's type may hand its parts to the builder. */
#include "compiler/spirv/values.h"
#include "compiler/spirv/memory/aggregates.h"

static const struct spirv_id *operand_id(struct spirv_parser *p, uint32_t index)
{
    const uint32_t id = spirv_word(p, index);
    const struct spirv_id *entry = spirv_id(p, id);
    SPIRV_REQUIRE(p,
                  entry->kind == SPIRV_ID_VALUE || entry->kind == SPIRV_ID_CONSTANT || entry->kind == SPIRV_ID_GLOBAL,
                  "id %u is not a value that is defined before this use", id);
    SPIRV_REQUIRE(p, !entry->bound_in || entry->bound_in == p->b.fn, "id %u belongs to another function", id);
    return entry;
}

const struct spirv_type *spirv_operand_type(struct spirv_parser *p, uint32_t index)
{
    return operand_id(p, index)->value.type;
}

struct spirv_value spirv_any_operand(struct spirv_parser *p, uint32_t index)
{
    const struct spirv_id *entry = operand_id(p, index);
    if (entry->kind != SPIRV_ID_GLOBAL)
        return entry->value;
    const struct spirv_pointer pointer = spirv_global_pointer(p, entry->variable);
    return (struct spirv_value){.type = entry->value.type,
                                .pointer = util_arena_copy(p->arena, &pointer, sizeof(pointer))};
}

struct spirv_value spirv_operand(struct spirv_parser *p, uint32_t index)
{
    return spirv_as_parts(p, spirv_any_operand(p, index));
}

struct spirv_value spirv_as_parts(struct spirv_parser *p, struct spirv_value value)
{
    if (value.pointer) {
        value.parts = spirv_pointer_parts(p, value.pointer);
        spirv_check_parts(p, value.type, value.parts, value.pointer->address.limit ? 3 : 1);
        value.pointer = NULL;
    } else if (value.stored) {
        value.parts = spirv_load_parts(p, spirv_storage_of(p, &value));
        value.stored = NULL;
    }
    return value;
}

void spirv_check_parts(struct spirv_parser *p, const struct spirv_type *type, struct ir_value *const *parts,
                       uint32_t count)
{
    SPIRV_REQUIRE(p, count == type->part_count, "a value has %u components where its type has %u", count,
                  type->part_count);
    const struct spirv_type *const *leaves = spirv_leaves(p, type);
    spirv_charge(p, count / 16);
    for (uint32_t i = 0; i < count; i++)
        SPIRV_REQUIRE(p, parts[i]->type == spirv_ir_type(leaves[i]), "component %u has the wrong type", i);
}

struct ir_value **spirv_parts(struct spirv_parser *p, uint32_t index, const struct spirv_type *type)
{
    const struct spirv_value value = spirv_operand(p, index);
    if (value.type != type)
        spirv_check_parts(p, type, value.parts, value.type->part_count);
    return value.parts;
}

struct ir_value **spirv_new_parts(struct spirv_parser *p, uint32_t count)
{
    /* A list costs a small part of what an operation does. */
    spirv_charge(p, count / 8);
    return UTIL_NEW(p->arena, struct ir_value *, count);
}

struct ir_value **spirv_zero_parts(struct spirv_parser *p, const struct spirv_type *type)
{
    const struct spirv_type *const *leaves = spirv_leaves(p, type);
    struct ir_value **parts = spirv_new_parts(p, type->part_count);
    for (uint32_t i = 0; i < type->part_count; i++)
        parts[i] = ir_constant(&p->b, spirv_ir_type(leaves[i]), 0);
    return parts;
}

static struct spirv_value *bind_result(struct spirv_parser *p, struct spirv_value value)
{
    struct spirv_id *entry = spirv_id(p, spirv_word(p, 2));
    SPIRV_REQUIRE(p, entry->kind == SPIRV_ID_UNSET || entry->kind == SPIRV_ID_VALUE, "its id is also a type");
    entry->kind = SPIRV_ID_VALUE;
    entry->bound_in = p->b.fn;
    entry->value = value;
    return &entry->value;
}

struct spirv_value *spirv_define(struct spirv_parser *p, struct ir_value **parts, uint32_t count)
{
    const struct spirv_type *type = spirv_result_type(p);
    spirv_check_parts(p, type, parts, count);
    return bind_result(p, (struct spirv_value){.type = type, .parts = parts});
}

void spirv_define_value(struct spirv_parser *p, struct spirv_value value)
{
    const struct spirv_type *type = spirv_result_type(p);
    if (value.pointer) {
        spirv_pointee(p, type);
    } else if (value.stored) {
        spirv_settle_storage(p, type, &value);
    } else if (value.type != type) {
        spirv_check_parts(p, type, value.parts, value.type->part_count);
        value.factors = NULL;
    }
    value.type = type;
    bind_result(p, value);
}

struct ir_value *spirv_widen(struct ir_builder *b, struct ir_value *part, uint32_t bits, enum spirv_class class)
{
    if (bits >= 32)
        return part;
    if (class == SPIRV_AS_FLOAT)
        return ir_half2f(b, part);
    return class == SPIRV_AS_SIGNED ? ir_ibits(b, part, 0, bits) : part;
}

struct ir_value *spirv_narrow(struct spirv_parser *p, struct ir_value *number, const struct spirv_type *scalar)
{
    if (scalar->bits >= 32)
        return number;
    SPIRV_REQUIRE(p, number->type == (spirv_is_half(scalar) ? IR_F32 : IR_U32), "the result has the wrong type");
    return spirv_is_half(scalar) ? ir_f2half(&p->b, number) : ir_iand_imm(&p->b, number, (1 << scalar->bits) - 1);
}

struct ir_value *spirv_resize(struct ir_builder *b, struct ir_value *x, uint32_t bits, bool is_signed)
{
    if (x->type == IR_U64)
        return bits == 64 ? x : ir_narrow(b, x);
    if (bits < 64)
        return x;
    return is_signed ? ir_sext(b, x) : ir_zext(b, x);
}

struct ir_value *spirv_as_integer(struct ir_builder *b, struct ir_value *part)
{
    if (part->type == IR_BOOL)
        return ir_select(b, part, ir_u32(b, 1), ir_u32(b, 0));
    return ir_bitcast(b, part, ir_type_bytes(part->type) == 8 ? IR_U64 : IR_U32);
}

struct spirv_numbers spirv_read(struct spirv_parser *p, uint32_t index, enum spirv_class class)
{
    const enum spirv_type_kind kind = class == SPIRV_AS_BOOL    ? SPIRV_BOOL
                                      : class == SPIRV_AS_FLOAT ? SPIRV_FLOAT
                                                                : SPIRV_INT;
    const struct spirv_value value = spirv_any_operand(p, index);
    SPIRV_REQUIRE(p, value.parts && value.type->scalar && value.type->scalar->kind == kind, "id %u is not made of %s",
                  spirv_word(p, index),
                  kind == SPIRV_BOOL  ? "booleans"
                  : kind == SPIRV_INT ? "integers"
                                      : "floats");
    struct spirv_numbers numbers = {.count = value.type->part_count, .bits = value.type->scalar->bits};
    for (uint32_t i = 0; i < numbers.count; i++)
        numbers.at[i] = spirv_widen(&p->b, value.parts[i], numbers.bits, class);
    return numbers;
}

struct spirv_numbers spirv_read_sized(struct spirv_parser *p, uint32_t index, enum spirv_class class, uint32_t count,
                                      uint32_t bits)
{
    const struct spirv_numbers numbers = spirv_read(p, index, class);
    SPIRV_REQUIRE(p, numbers.count == count && numbers.bits == bits, "id %u does not have %u components of %u bits",
                  spirv_word(p, index), count, bits);
    return numbers;
}

struct spirv_numbers spirv_read_like(struct spirv_parser *p, uint32_t index, enum spirv_class class,
                                     const struct spirv_numbers *like)
{
    return spirv_read_sized(p, index, class, like->count, like->bits);
}

struct spirv_numbers spirv_read_words(struct spirv_parser *p, uint32_t index, enum spirv_class class)
{
    struct spirv_numbers numbers = spirv_read(p, index, class);
    for (uint32_t i = 0; i < numbers.count; i++)
        numbers.at[i] = spirv_resize(&p->b, numbers.at[i], 32, false);
    numbers.bits = 32;
    return numbers;
}

struct ir_value *spirv_read_word(struct spirv_parser *p, uint32_t index, enum spirv_class class)
{
    const struct spirv_numbers numbers = spirv_read_words(p, index, class);
    SPIRV_REQUIRE(p, numbers.count == 1, "id %u is not a scalar", spirv_word(p, index));
    return numbers.at[0];
}

struct ir_value *spirv_read_condition(struct spirv_parser *p, uint32_t index)
{
    return spirv_read_sized(p, index, SPIRV_AS_BOOL, 1, 32).at[0];
}

uint32_t spirv_read_constant(struct spirv_parser *p, uint32_t index)
{
    const struct ir_value *value = spirv_read_word(p, index, SPIRV_AS_UNSIGNED);
    SPIRV_REQUIRE(p, ir_is_constant(value), "id %u is not a constant", spirv_word(p, index));
    return (uint32_t)value->imm.bits;
}

static void narrow_all(struct spirv_parser *p, const struct spirv_type *type, const struct spirv_numbers *numbers,
                       struct ir_value **parts)
{
    SPIRV_REQUIRE(p, type->scalar, "the result is not a scalar, vector or matrix");
    for (uint32_t i = 0; i < numbers->count; i++)
        parts[i] = spirv_narrow(p, numbers->at[i], type->scalar);
}

struct spirv_value *spirv_write(struct spirv_parser *p, const struct spirv_numbers *numbers)
{
    struct ir_value **parts = spirv_new_parts(p, numbers->count);
    narrow_all(p, spirv_result_type(p), numbers, parts);
    return spirv_define(p, parts, numbers->count);
}

void spirv_write_scalar(struct spirv_parser *p, struct ir_value *number)
{
    spirv_write(p, &(struct spirv_numbers){.count = 1, .at = {number}});
}

void spirv_write_pair(struct spirv_parser *p, const struct spirv_numbers *first, const struct spirv_numbers *second)
{
    const struct spirv_type *type = spirv_result_type(p);
    SPIRV_REQUIRE(p, type->kind == SPIRV_STRUCT && type->length == 2, "the result is not a struct of two members");
    struct ir_value **parts = spirv_new_parts(p, first->count + second->count);
    narrow_all(p, type->members[0].type, first, parts);
    narrow_all(p, type->members[1].type, second, parts + first->count);
    spirv_define(p, parts, first->count + second->count);
}

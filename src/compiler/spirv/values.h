/* The operands and the result of the current instruction.
 *
 * A value is a flat list of scalars, its parts. An integer narrower than 32 bits is a U32 extended with zeros, and a
 * half is its bits in a U32. */
#pragma once
#include "compiler/spirv/module/types.h"

const struct spirv_type *spirv_operand_type(struct spirv_parser *p, uint32_t index);
/* The operand as it is, and as parts whatever it is. */
struct spirv_value spirv_any_operand(struct spirv_parser *p, uint32_t index);
struct spirv_value spirv_operand(struct spirv_parser *p, uint32_t index);
struct spirv_value spirv_as_parts(struct spirv_parser *p, struct spirv_value value);
/* The parts of an operand, checked to be what `type` has. */
struct ir_value **spirv_parts(struct spirv_parser *p, uint32_t index, const struct spirv_type *type);
void spirv_check_parts(struct spirv_parser *p, const struct spirv_type *type, struct ir_value *const *parts,
                       uint32_t count);
struct ir_value **spirv_new_parts(struct spirv_parser *p, uint32_t count);
struct ir_value **spirv_zero_parts(struct spirv_parser *p, const struct spirv_type *type);
/* Binds the instruction's result. The parts are checked against its type, and kept. */
struct spirv_value *spirv_define(struct spirv_parser *p, struct ir_value **parts, uint32_t count);
void spirv_define_value(struct spirv_parser *p, struct spirv_value value);

/* A scalar, vector or matrix in the form for arithmetic: halves are F32, and signed integers are extended. */
enum spirv_class { SPIRV_AS_BOOL, SPIRV_AS_UNSIGNED, SPIRV_AS_SIGNED, SPIRV_AS_FLOAT };
enum { SPIRV_MAX_NUMBERS = 16 };
struct spirv_numbers {
    uint32_t count, bits;
    struct ir_value *at[SPIRV_MAX_NUMBERS];
};

struct ir_value *spirv_widen(struct ir_builder *b, struct ir_value *part, uint32_t bits, enum spirv_class class);
struct ir_value *spirv_narrow(struct spirv_parser *p, struct ir_value *number, const struct spirv_type *scalar);
struct spirv_numbers spirv_read(struct spirv_parser *p, uint32_t index, enum spirv_class class);
/* An operand that must have this many components of this width. */
struct spirv_numbers spirv_read_sized(struct spirv_parser *p, uint32_t index, enum spirv_class class, uint32_t count,
                                      uint32_t bits);
struct spirv_numbers spirv_read_like(struct spirv_parser *p, uint32_t index, enum spirv_class class,
                                     const struct spirv_numbers *like);
/* Integers of any width, as U32. */
struct spirv_numbers spirv_read_words(struct spirv_parser *p, uint32_t index, enum spirv_class class);
struct ir_value *spirv_read_word(struct spirv_parser *p, uint32_t index, enum spirv_class class);
struct ir_value *spirv_read_condition(struct spirv_parser *p, uint32_t index);
uint32_t spirv_read_constant(struct spirv_parser *p, uint32_t index);
/* Rounds or truncates numbers to the result's type, and binds it. A pair is a struct of two members. */
struct spirv_value *spirv_write(struct spirv_parser *p, const struct spirv_numbers *numbers);
void spirv_write_scalar(struct spirv_parser *p, struct ir_value *number);
void spirv_write_pair(struct spirv_parser *p, const struct spirv_numbers *first, const struct spirv_numbers *second);
/* A U32 or U64 as the other, or as it is. */
struct ir_value *spirv_resize(struct ir_builder *b, struct ir_value *x, uint32_t bits, bool is_signed);
/* The bits of a float, or a boolean as 0 or 1. */
struct ir_value *spirv_as_integer(struct ir_builder *b, struct ir_value *part);

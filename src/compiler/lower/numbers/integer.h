/* Integer functions that are more than one core operation. Each takes a U32 or a U64. */
#pragma once
#include "compiler/ir/builder.h"

/* These two give a U32. The highest bit of zero is -1. */
struct ir_value *lower_popcount(struct ir_builder *b, struct ir_value *x);
struct ir_value *lower_highest_bit(struct ir_builder *b, struct ir_value *x);

struct ir_value *lower_reverse_bits(struct ir_builder *b, struct ir_value *x);
/* The upper half of the full product. */
struct ir_value *lower_multiply_high(struct ir_builder *b, struct ir_value *x, struct ir_value *y, bool is_signed);
/* For numbers of `bits` bits, extended as their sign says. */
struct ir_value *lower_add_saturated(struct ir_builder *b, struct ir_value *x, struct ir_value *y, uint32_t bits,
                                     bool is_signed);

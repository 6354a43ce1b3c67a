/* The product of matrices whose rows are values, with a column in each lane. */
#pragma once
#include "compiler/ir/builder.h"

enum { LOWER_MATRIX_SIZE = ABI_LANES };

/* Adds x * y to `sums`. Floats are F32, and each term is added by a fused multiply-add, in ascending order. Integers
 * are U32, and the factors fit 16 bits with a sign. */
void lower_matrix_multiply_add(struct ir_builder *b, struct ir_value *const *x, struct ir_value *const *y,
                               struct ir_value **sums);

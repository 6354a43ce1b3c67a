/* Atomic operations on floats. */
#pragma once
#include "compiler/ir/builder.h"

/* The minimum and the maximum ignore a NaN. */
enum lower_float_atomic { LOWER_FLOAT_ADD, LOWER_FLOAT_MIN, LOWER_FLOAT_MAX, LOWER_FLOAT_EXCHANGE };

/* Returns the old value. `value` is an F32, an F64, or a half's bits in a U32. */
struct ir_value *lower_float_atomic(struct ir_builder *b, enum lower_float_atomic atomic, struct ir_address address,
                                    struct ir_value *value);

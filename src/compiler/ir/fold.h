/* The builder's algebra. */
#pragma once
#include "compiler/ir/builder.h"

/* Something simpler that has the same bits in every lane, or NULL. A constant is the second of two commuting sources.
 */
struct ir_value *ir_fold(struct ir_builder *b, enum ir_op op, enum ir_type type, union ir_immediate imm,
                         struct ir_value *const *sources);

/* The `largest` of a new U32. */
uint32_t ir_bound(const struct ir_value *value);

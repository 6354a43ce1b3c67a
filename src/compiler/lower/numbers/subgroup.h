/* Reductions and scans over the active lanes.
 *
 * `op` is iadd, imul, imin, imax, umin, umax, iand, ior, ixor, fadd, fmul, fmin or fmax; the last two ignore NaNs.
 * `bits` is the width of an integer that was extended to fit its type. Lanes are combined in a fixed order, so a float
 * result depends only on the values and on which lanes are active. */
#pragma once
#include "compiler/ir/builder.h"

/* Within each aligned cluster of lanes, whose size is a power of two. Over all lanes, the result is uniform. */
struct ir_value *lower_subgroup_reduce(struct ir_builder *b, enum ir_op op, struct ir_value *value, uint32_t bits,
                                       uint32_t cluster);
struct ir_value *lower_subgroup_scan(struct ir_builder *b, enum ir_op op, struct ir_value *value, uint32_t bits,
                                     bool inclusive);

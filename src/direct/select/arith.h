/* The table operations of ops.def, and those that move values between lanes. */
#pragma once
#include "direct/select/vector.h"

/* Sources that an operation does not have are NULL. */
struct direct_sources {
    const struct direct_value *a, *b, *c;
};

/* arith.c */
const struct direct_value *direct_arith(struct direct_selector *s, enum ir_op op, struct ir_shape shape,
                                        struct direct_sources sources);
/* The same, with a result that is uniform if its sources are, and varying if not. */
const struct direct_value *direct_apply(struct direct_selector *s, enum ir_op op, const struct direct_value *a,
                                        const struct direct_value *b);
/* With a constant of the type that the second source has. */
const struct direct_value *direct_apply_with(struct direct_selector *s, enum ir_op op, const struct direct_value *a,
                                             uint64_t bits);
const struct direct_value *direct_pick(struct direct_selector *s, const struct direct_value *mask,
                                       const struct direct_value *if_so, const struct direct_value *if_not);
/* The value where the mask holds, and zero elsewhere. */
const struct direct_value *direct_keep_lanes(struct direct_selector *s, const struct direct_value *mask,
                                             const struct direct_value *value);

/* scalar.c: gives the result its starts, or returns false if general registers cannot do the operation. */
bool direct_arith_on_starts(struct direct_selector *s, enum ir_op op, struct direct_sources sources,
                            struct direct_value *result);
/* An operation on two integers by which atomics combine. */
direct_reg direct_combine(struct direct_selector *s, enum ir_op op, uint32_t size_bytes, direct_reg a, direct_reg b);

/* expand.c: an operation that has no instruction, from those that have. */
const struct direct_value *direct_expand(struct direct_selector *s, enum ir_op op, enum ir_type type,
                                         struct direct_sources sources);

/* lanes.c */
const struct direct_value *direct_lane_index(struct direct_selector *s);
const struct direct_value *direct_lane_mask(struct direct_selector *s, const struct direct_value *bits);
const struct direct_value *direct_shuffle(struct direct_selector *s, const struct direct_value *value,
                                          const struct direct_value *lane);
const struct direct_value *direct_swizzle(struct direct_selector *s, const struct direct_value *value,
                                          uint64_t lane_nibbles);

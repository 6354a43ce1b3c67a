/* What the precise functions share: numbers with twice the bits, and the cores of exp and log. */
#pragma once
#include "compiler/lower/numbers/math.h"
#include "opencl/precise/precise.h"

/* The sum of two floats of one type, of which `low` is much the smaller. Nothing here handles an overflow: `low` then
 * is a NaN, and the caller selects another result. */
struct opencl_pair {
    struct ir_value *high, *low;
};

struct opencl_wide_constant {
    double high, low;
};

#include "opencl/precise/precise_constants.h"

struct opencl_pair opencl_pair_of(struct ir_builder *b, struct ir_value *x);
struct opencl_pair opencl_pair_constant(struct ir_builder *b, const struct ir_value *like,
                                        struct opencl_wide_constant constant);
struct opencl_pair opencl_pair_negate(struct ir_builder *b, struct opencl_pair x);
/* These two are exact. */
struct opencl_pair opencl_pair_sum(struct ir_builder *b, struct ir_value *x, struct ir_value *y);
struct opencl_pair opencl_pair_product(struct ir_builder *b, struct ir_value *x, struct ir_value *y);
struct opencl_pair opencl_pair_add(struct ir_builder *b, struct opencl_pair x, struct opencl_pair y);
struct opencl_pair opencl_pair_multiply(struct ir_builder *b, struct opencl_pair x, struct opencl_pair y);
struct opencl_pair opencl_pair_divide(struct ir_builder *b, struct opencl_pair x, struct ir_value *y);
struct ir_value *opencl_pair_round(struct ir_builder *b, struct opencl_pair x);

/* e^x * 2^shift, within an ULP, for any x.high. */
struct ir_value *opencl_pair_exp(struct ir_builder *b, struct opencl_pair x, int32_t shift);
/* For a positive and finite x. With `extended`, an F64 result is good to 2^-62 of itself, and otherwise to 2^-57. */
struct opencl_pair opencl_pair_log(struct ir_builder *b, struct ir_value *x, bool extended);

/* x < limit ? x : limit, but a NaN stays. */
static inline struct ir_value *opencl_at_most(struct ir_builder *b, struct ir_value *x, double limit)
{
    return ir_fmin(b, ir_float_like(b, x, limit), x);
}

static inline struct ir_value *opencl_exceeds(struct ir_builder *b, struct ir_value *x, double limit)
{
    return ir_flt(b, ir_float_like(b, x, limit), x);
}

static inline struct ir_value *opencl_negate_if(struct ir_builder *b, struct ir_value *x, struct ir_value *condition)
{
    return ir_select(b, condition, ir_fneg(b, x), x);
}

/* True for infinities too. */
static inline struct ir_value *opencl_is_whole(struct ir_builder *b, struct ir_value *x)
{
    return ir_feq(b, ir_ffloor(b, x), x);
}

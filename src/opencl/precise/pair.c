/* Arithmetic on pairs of floats, after Dekker and Knuth. The IR never reorders or fuses what it is given, so the
 * rounding errors that these recover are the true ones. */
#include "opencl/precise/internal.h"

struct lower_pair lower_pair_of(struct ir_builder *b, struct ir_value *x)
{
    return (struct lower_pair){x, ir_float_like(b, x, -0.0)};
}

struct lower_pair lower_pair_constant(struct ir_builder *b, const struct ir_value *like,
                                      struct lower_wide_constant constant)
{
    const double high = like->type == IR_F64 ? constant.high : (float)constant.high;
    struct lower_pair pair = {ir_float_like(b, like, high)};
    pair.low = ir_float_like(b, like, constant.high - high + constant.low);
    return pair;
}

struct lower_pair lower_pair_negate(struct ir_builder *b, struct lower_pair x)
{
    x.high = ir_fneg(b, x.high);
    x.low = ir_fneg(b, x.low);
    return x;
}

struct lower_pair lower_pair_sum(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    struct ir_value *sum = ir_fadd(b, x, y);
    struct ir_value *y_share = ir_fsub(b, sum, x);
    struct ir_value *x_error = ir_fsub(b, x, ir_fsub(b, sum, y_share));
    return (struct lower_pair){sum, ir_fadd(b, x_error, ir_fsub(b, y, y_share))};
}

struct lower_pair lower_pair_product(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    struct ir_value *product = ir_fmul(b, x, y);
    return (struct lower_pair){product, ir_ffma(b, x, y, ir_fneg(b, product))};
}

struct lower_pair lower_pair_add(struct ir_builder *b, struct lower_pair x, struct lower_pair y)
{
    struct lower_pair sum = lower_pair_sum(b, x.high, y.high);
    sum.low = ir_fadd(b, sum.low, ir_fadd(b, x.low, y.low));
    return sum;
}

struct lower_pair lower_pair_multiply(struct ir_builder *b, struct lower_pair x, struct lower_pair y)
{
    struct lower_pair product = lower_pair_product(b, x.high, y.high);
    product.low = ir_ffma(b, x.high, y.low, ir_ffma(b, x.low, y.high, product.low));
    return product;
}

struct lower_pair lower_pair_divide(struct ir_builder *b, struct lower_pair x, struct ir_value *y)
{
    struct ir_value *quotient = ir_fdiv(b, x.high, y);
    struct ir_value *remainder = ir_ffma(b, ir_fneg(b, quotient), y, x.high);
    return (struct lower_pair){quotient, ir_fdiv(b, ir_fadd(b, remainder, x.low), y)};
}

struct ir_value *lower_pair_round(struct ir_builder *b, struct lower_pair x)
{
    return ir_fadd(b, x.high, x.low);
}

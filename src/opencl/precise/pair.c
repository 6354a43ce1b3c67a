/* Arithmetic on pairs of floats, after Dekker and Knuth. The IR never reorders or fuses what it is given, so the
 * rounding errors that these recover are the true ones. */
#include "opencl/precise/internal.h"

struct opencl_pair opencl_pair_of(struct ir_builder *b, struct ir_value *x)
{
    return (struct opencl_pair){x, ir_float_like(b, x, -0.0)};
}

struct opencl_pair opencl_pair_constant(struct ir_builder *b, const struct ir_value *like,
                                        struct opencl_wide_constant constant)
{
    const double high = like->type == IR_F64 ? constant.high : (float)constant.high;
    struct opencl_pair pair = {ir_float_like(b, like, high)};
    pair.low = ir_float_like(b, like, constant.high - high + constant.low);
    return pair;
}

struct opencl_pair opencl_pair_negate(struct ir_builder *b, struct opencl_pair x)
{
    x.high = ir_fneg(b, x.high);
    x.low = ir_fneg(b, x.low);
    return x;
}

struct opencl_pair opencl_pair_sum(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    struct ir_value *sum = ir_fadd(b, x, y);
    struct ir_value *y_share = ir_fsub(b, sum, x);
    struct ir_value *x_error = ir_fsub(b, x, ir_fsub(b, sum, y_share));
    return (struct opencl_pair){sum, ir_fadd(b, x_error, ir_fsub(b, y, y_share))};
}

struct opencl_pair opencl_pair_product(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    struct ir_value *product = ir_fmul(b, x, y);
    return (struct opencl_pair){product, ir_ffma(b, x, y, ir_fneg(b, product))};
}

struct opencl_pair opencl_pair_add(struct ir_builder *b, struct opencl_pair x, struct opencl_pair y)
{
    struct opencl_pair sum = opencl_pair_sum(b, x.high, y.high);
    sum.low = ir_fadd(b, sum.low, ir_fadd(b, x.low, y.low));
    return sum;
}

struct opencl_pair opencl_pair_multiply(struct ir_builder *b, struct opencl_pair x, struct opencl_pair y)
{
    struct opencl_pair product = opencl_pair_product(b, x.high, y.high);
    product.low = ir_ffma(b, x.high, y.low, ir_ffma(b, x.low, y.high, product.low));
    return product;
}

struct opencl_pair opencl_pair_divide(struct ir_builder *b, struct opencl_pair x, struct ir_value *y)
{
    struct ir_value *quotient = ir_fdiv(b, x.high, y);
    struct ir_value *remainder = ir_ffma(b, ir_fneg(b, quotient), y, x.high);
    return (struct opencl_pair){quotient, ir_fdiv(b, ir_fadd(b, remainder, x.low), y)};
}

struct ir_value *opencl_pair_round(struct ir_builder *b, struct opencl_pair x)
{
    return ir_fadd(b, x.high, x.low);
}

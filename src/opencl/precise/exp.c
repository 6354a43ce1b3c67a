/* Exponentials, logarithms, and what is made of them: powers, roots and the hyperbolic functions.
 *
 * Both cores reduce their argument exactly and sum a Taylor series that is cut off below a quarter of an ULP. They pass
 * pairs, so a power loses nothing between its logarithm and its exponential. */
#include "opencl/precise/internal.h"
#include <math.h>

/* Past this, e^-x is lost beside e^x and beside 1. */
#define NEGLIGIBLE_EXPONENT 40

static struct ir_value *power_of_two(struct ir_builder *b, const struct ir_value *like, struct ir_value *exponent)
{
    if (like->type == IR_F32)
        return ir_as_f32(b, ir_ishl_imm(b, ir_iadd_imm(b, exponent, 127), 23));
    return ir_as_f64(b, ir_ishl_imm(b, ir_zext(b, ir_iadd_imm(b, exponent, 1023)), 52));
}

/* e^x = 2^exponent * (1 + fraction) */
struct exponential {
    struct ir_value *exponent;
    struct opencl_pair fraction;
};

/* For |x| up to half as much again as where the result overflows. */
static struct exponential split_exponential(struct ir_builder *b, struct opencl_pair x)
{
    static const double series[] = OPENCL_EXP_SERIES;
    const struct opencl_pair minus_ln_2 = opencl_pair_negate(b, opencl_pair_constant(b, x.high, OPENCL_LN_2));
    struct ir_value *whole = ir_fround(b, ir_fmul_imm(b, x.high, OPENCL_LOG2_E.high));
    struct ir_value *rest = ir_ffma(b, whole, minus_ln_2.high, x.high);
    struct ir_value *correction = ir_ffma(b, whole, minus_ln_2.low, x.low);

    struct ir_value *reduced = ir_fadd(b, rest, correction);
    struct ir_value *tail = lower_polynomial(b, reduced, series, x.high->type == IR_F64 ? ARRAY_COUNT(series) : 6);
    struct ir_value *low = ir_ffma(b, ir_fmul(b, reduced, reduced), tail, correction);
    return (struct exponential){ir_f2i32(b, whole), {rest, low}};
}

struct ir_value *opencl_pair_exp(struct ir_builder *b, struct opencl_pair x, int32_t shift)
{
    const double limit = x.high->type == IR_F64 ? 1100 : 110;
    if (!ir_is_constant(x.low))
        x.low = opencl_override(b, x.low, opencl_exceeds(b, ir_fabs(b, x.high), limit), 0);
    x.high = ir_fmax(b, ir_float_like(b, x.high, -limit), opencl_at_most(b, x.high, limit));
    struct exponential split = split_exponential(b, x);

    /* In two steps, of which only the second can leave the normal range, and so round. */
    struct ir_value *exponent = ir_iadd_imm(b, split.exponent, shift);
    struct ir_value *half = ir_ishr_imm(b, exponent, 1);
    struct ir_value *first = power_of_two(b, x.high, half);
    struct ir_value *second = power_of_two(b, x.high, ir_isub(b, exponent, half));
    return ir_fmul(b, ir_ffma(b, opencl_pair_round(b, split.fraction), first, first), second);
}

struct ir_value *opencl_precise_exp(struct ir_builder *b, struct ir_value *x)
{
    return opencl_pair_exp(b, opencl_pair_of(b, x), 0);
}

static struct ir_value *exp_in_base(struct ir_builder *b, struct ir_value *x, struct opencl_wide_constant ln_base)
{
    struct opencl_pair factor = opencl_pair_constant(b, x, ln_base);
    return opencl_pair_exp(b, opencl_pair_multiply(b, opencl_pair_of(b, x), factor), 0);
}

struct ir_value *opencl_precise_exp2(struct ir_builder *b, struct ir_value *x)
{
    return exp_in_base(b, x, OPENCL_LN_2);
}

struct ir_value *opencl_precise_exp10(struct ir_builder *b, struct ir_value *x)
{
    return exp_in_base(b, x, OPENCL_LN_10);
}

/* For |x| up to twice NEGLIGIBLE_EXPONENT. */
static struct ir_value *moderate_expm1(struct ir_builder *b, struct ir_value *x)
{
    struct exponential split = split_exponential(b, opencl_pair_of(b, x));
    struct ir_value *scale = power_of_two(b, x, split.exponent);
    struct ir_value *leading = ir_ffma(b, scale, split.fraction.high, ir_fsub_imm(b, scale, 1));
    return ir_ffma(b, scale, split.fraction.low, leading);
}

struct ir_value *opencl_precise_expm1(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *moderate = moderate_expm1(b, ir_fmax(b, ir_float_like(b, x, -NEGLIGIBLE_EXPONENT), x));
    struct ir_value *large = opencl_precise_exp(b, x);
    return lower_copysign(b, ir_select(b, opencl_exceeds(b, x, NEGLIGIBLE_EXPONENT), large, moderate), x);
}

/* With x = 2^e * (1 + s) / (1 - s) and |s| < 0.172, log(x) = e * log(2) + 2s + 2s^3 / 3 + 2s^5 / 5 + ... */
struct opencl_pair opencl_pair_log(struct ir_builder *b, struct ir_value *x, bool extended)
{
    static const double series[] = OPENCL_ATANH_SERIES;
    struct ir_value *exponent, *mantissa = lower_frexp(b, x, &exponent);
    struct ir_value *is_small = ir_flt_imm(b, mantissa, M_SQRT1_2);
    struct ir_value *f = ir_fsub_imm(b, ir_select(b, is_small, ir_fadd(b, mantissa, mantissa), mantissa), 1);
    exponent = ir_select(b, is_small, ir_isub_imm(b, exponent, 1), exponent);

    struct ir_value *inverse = opencl_reciprocal(b, ir_fadd_imm(b, f, 2));
    struct opencl_pair s = {ir_fmul(b, f, inverse)};
    struct ir_value *twice_s = ir_fadd(b, s.high, s.high);
    struct ir_value *minus_s = ir_fneg(b, s.high);
    s.low = ir_fmul(b, ir_ffma(b, minus_s, f, ir_fsub(b, f, twice_s)), inverse);
    struct opencl_pair sum = {twice_s, ir_fadd(b, s.low, s.low)};

    struct opencl_pair square = opencl_pair_multiply(b, s, s), cube = opencl_pair_multiply(b, square, s);
    if (extended) {
        struct ir_value *rest = lower_polynomial(b, square.high, series + 1, ARRAY_COUNT(series) - 1);
        struct opencl_pair factor = opencl_pair_of(b, ir_fmul(b, rest, square.high));
        factor = opencl_pair_add(b, factor, opencl_pair_constant(b, x, OPENCL_TWO_THIRDS));
        sum = opencl_pair_add(b, sum, opencl_pair_multiply(b, cube, factor));
    } else {
        sum.low = ir_ffma(b, cube.high, lower_polynomial(b, square.high, series, x->type == IR_F64 ? 10 : 4), sum.low);
    }

    struct opencl_pair whole = opencl_pair_of(b, x->type == IR_F64 ? ir_i2f64(b, exponent) : ir_i2f32(b, exponent));
    return opencl_pair_add(b, opencl_pair_multiply(b, whole, opencl_pair_constant(b, x, OPENCL_LN_2)), sum);
}

/* Replaces the logarithm of `x` where that is not positive and finite. */
static struct ir_value *with_log_limits(struct ir_builder *b, struct ir_value *x, struct ir_value *logarithm)
{
    logarithm = ir_select(b, ir_flt_imm(b, x, INFINITY), logarithm, x);
    logarithm = opencl_override(b, logarithm, ir_feq_imm(b, x, 0), -INFINITY);
    return opencl_override(b, logarithm, ir_flt_imm(b, x, 0), NAN);
}

struct ir_value *opencl_precise_log(struct ir_builder *b, struct ir_value *x)
{
    return with_log_limits(b, x, opencl_pair_round(b, opencl_pair_log(b, x, false)));
}

static struct ir_value *log_in_base(struct ir_builder *b, struct ir_value *x, struct opencl_wide_constant log_of_e)
{
    struct opencl_pair factor = opencl_pair_constant(b, x, log_of_e);
    return with_log_limits(b, x, opencl_pair_round(b, opencl_pair_multiply(b, opencl_pair_log(b, x, false), factor)));
}

struct ir_value *opencl_precise_log2(struct ir_builder *b, struct ir_value *x)
{
    return log_in_base(b, x, OPENCL_LOG2_E);
}

struct ir_value *opencl_precise_log10(struct ir_builder *b, struct ir_value *x)
{
    return log_in_base(b, x, OPENCL_LOG10_E);
}

struct ir_value *opencl_precise_log1p(struct ir_builder *b, struct ir_value *x)
{
    struct opencl_pair sum = opencl_pair_sum(b, x, ir_float_like(b, x, 1));
    struct opencl_pair logarithm = opencl_pair_log(b, sum.high, false);
    logarithm.low = ir_fadd(b, logarithm.low, ir_fdiv(b, sum.low, sum.high));
    return lower_copysign(b, with_log_limits(b, sum.high, opencl_pair_round(b, logarithm)), x);
}

/* The logarithm of any magnitude. At zero and infinity it is infinite, which drives an exponential to its limit. */
static struct opencl_pair log_for_power(struct ir_builder *b, struct ir_value *magnitude)
{
    struct opencl_pair logarithm = opencl_pair_log(b, magnitude, true);
    logarithm.high = with_log_limits(b, magnitude, logarithm.high);
    return logarithm;
}

static struct ir_value *is_odd(struct ir_builder *b, struct ir_value *y)
{
    struct ir_value *whole = opencl_is_whole(b, y);
    return ir_iand(b, whole, ir_inot(b, opencl_is_whole(b, ir_fmul_imm(b, ir_ffloor(b, y), 0.5))));
}

static struct ir_value *with_sign_of_power(struct ir_builder *b, struct ir_value *magnitude, struct ir_value *x,
                                           struct ir_value *y)
{
    struct ir_value *odd = is_odd(b, y);
    return opencl_negate_if(b, magnitude, ir_iand(b, odd, opencl_has_minus(b, x)));
}

/* Its special cases all follow from the product: 0 * infinity is a NaN. */
struct ir_value *opencl_precise_powr(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    struct opencl_pair logarithm = log_for_power(b, x);
    return opencl_pair_exp(b, opencl_pair_multiply(b, logarithm, opencl_pair_of(b, y)), 0);
}

struct ir_value *opencl_precise_pow(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    struct ir_value *magnitude = ir_fabs(b, x);
    struct ir_value *power = opencl_precise_powr(b, magnitude, y);
    struct ir_value *is_unit = ir_feq_imm(b, magnitude, 1);
    power = opencl_override(b, power, ir_iand(b, is_unit, ir_feq(b, y, y)), 1);
    power = with_sign_of_power(b, power, x, y);

    struct ir_value *negative = ir_flt_imm(b, x, 0);
    struct ir_value *negative_finite = ir_iand(b, negative, opencl_exceeds(b, x, -INFINITY));
    power = opencl_override(b, power, ir_iand(b, negative_finite, ir_inot(b, opencl_is_whole(b, y))), NAN);
    power = opencl_override(b, power, ir_feq_imm(b, x, 1), 1);
    return opencl_override(b, power, ir_feq_imm(b, y, 0), 1);
}

struct ir_value *opencl_precise_rootn(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    struct ir_value *root = opencl_pair_exp(b, opencl_pair_divide(b, log_for_power(b, ir_fabs(b, x)), y), 0);
    root = with_sign_of_power(b, root, x, y);
    struct ir_value *negative = ir_flt_imm(b, x, 0);
    root = opencl_override(b, root, ir_iand(b, negative, ir_inot(b, is_odd(b, y))), NAN);
    return opencl_override(b, root, ir_feq_imm(b, y, 0), NAN);
}

struct ir_value *opencl_precise_cbrt(struct ir_builder *b, struct ir_value *x)
{
    return opencl_precise_rootn(b, x, ir_f64(b, 3));
}

struct ir_value *opencl_precise_sinh(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *magnitude = ir_fabs(b, x);
    struct ir_value *t = moderate_expm1(b, magnitude);
    struct ir_value *moderate = ir_fmul_imm(b, ir_fadd(b, t, ir_fdiv(b, t, ir_fadd_imm(b, t, 1))), 0.5);
    struct ir_value *large = opencl_pair_exp(b, opencl_pair_of(b, magnitude), -1);
    return lower_copysign(b, ir_select(b, opencl_exceeds(b, magnitude, NEGLIGIBLE_EXPONENT), large, moderate), x);
}

struct ir_value *opencl_precise_cosh(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *half = opencl_pair_exp(b, opencl_pair_of(b, ir_fabs(b, x)), -1);
    return ir_fadd(b, half, ir_fdiv(b, ir_float_like(b, x, 0.25), half));
}

struct ir_value *opencl_precise_tanh(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *t = moderate_expm1(b, opencl_at_most(b, ir_fmul_imm(b, ir_fabs(b, x), 2), NEGLIGIBLE_EXPONENT));
    return lower_copysign(b, ir_fdiv(b, t, ir_fadd_imm(b, t, 2)), x);
}

/* log(1 + moderate), or where `magnitude` is so large that this would be log(2 * magnitude), that without overflow. */
static struct ir_value *area(struct ir_builder *b, struct ir_value *magnitude, struct ir_value *moderate)
{
    struct ir_value *is_large = opencl_exceeds(b, magnitude, 0x1p56);
    struct ir_value *logarithm = opencl_precise_log1p(b, ir_select(b, is_large, magnitude, moderate));
    return ir_select(b, is_large, ir_fadd_imm(b, logarithm, OPENCL_LN_2.high), logarithm);
}

struct ir_value *opencl_precise_asinh(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *magnitude = ir_fabs(b, x);
    struct ir_value *root = ir_fsqrt(b, ir_ffma(b, x, x, ir_float_like(b, x, 1)));
    struct ir_value *ratio = ir_fdiv(b, magnitude, ir_fadd_imm(b, root, 1));
    return lower_copysign(b, area(b, magnitude, ir_ffma(b, magnitude, ratio, magnitude)), x);
}

struct ir_value *opencl_precise_acosh(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *t = ir_fsub_imm(b, x, 1);
    struct ir_value *result = area(b, x, ir_fadd(b, t, ir_fsqrt(b, ir_ffma(b, t, t, ir_fadd(b, t, t)))));
    return opencl_override(b, result, ir_flt_imm(b, x, 1), NAN);
}

struct ir_value *opencl_precise_atanh(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *magnitude = ir_fabs(b, x);
    struct ir_value *ratio = ir_fdiv(b, magnitude, ir_fsub(b, ir_float_like(b, x, 1), magnitude));
    return lower_copysign(b, ir_fmul_imm(b, opencl_precise_log1p(b, ir_fadd(b, ratio, ratio)), 0.5), x);
}

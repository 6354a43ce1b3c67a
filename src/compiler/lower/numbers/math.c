/* Each function reduces its argument to a short interval, exactly or nearly so, and evaluates a polynomial there.
 *
 * The polynomials are minimax fits by Remez's exchange, with the leading term fixed where that makes a value exact:
 * exp2 of a whole number, log2 of a power of two, sin and cos of zero. The bounds are those of the whole function in
 * float arithmetic, and the unit tests hold the code to them. */
#include "compiler/lower/numbers/math.h"
#include <float.h>
#include <math.h>

enum { MANTISSA_BITS = FLT_MANT_DIG - 1, EXPONENT_BIAS = FLT_MAX_EXP - 1 };

#define POLYNOMIAL(b, x, coefficients) lower_polynomial(b, x, coefficients, ARRAY_COUNT(coefficients))

struct ir_value *lower_polynomial(struct ir_builder *b, struct ir_value *x, const double *coefficients, uint32_t count)
{
    struct ir_value *sum = ir_float_like(b, x, coefficients[count - 1]);
    for (uint32_t i = count - 1; i--;)
        sum = ir_ffma(b, sum, x, ir_float_like(b, x, coefficients[i]));
    return sum;
}

static struct ir_value *bits_of(struct ir_builder *b, struct ir_value *x)
{
    return ir_bitcast(b, x, x->type == IR_F64 ? IR_U64 : IR_U32);
}

struct ir_value *lower_copysign(struct ir_builder *b, struct ir_value *magnitude, struct ir_value *sign)
{
    struct ir_value *sign_bit = ir_iand_imm(b, bits_of(b, sign), sign->type == IR_F64 ? INT64_MIN : INT32_MIN);
    return ir_bitcast(b, ir_ior(b, bits_of(b, ir_fabs(b, magnitude)), sign_bit), magnitude->type);
}

struct ir_value *lower_isinf(struct ir_builder *b, struct ir_value *x)
{
    return ir_feq_imm(b, ir_fabs(b, x), INFINITY);
}

/* fmin and fmax already drop a NaN in their first source; the second needs a select. */
static struct ir_value *ignoring_nan(struct ir_builder *b, enum ir_op op, struct ir_value *x, struct ir_value *y)
{
    struct ir_value *y_is_nan = ir_isnan(b, y);
    return ir_select(b, y_is_nan, x, ir_alu(b, op, x, y, NULL));
}

struct ir_value *lower_nmin(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    return ignoring_nan(b, IR_OP_fmin, x, y);
}

struct ir_value *lower_nmax(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    return ignoring_nan(b, IR_OP_fmax, x, y);
}

/* Exponentials and logarithms. */

/* Within 2.5 ULP. The fraction's power is in [1, 2], so scaling it gives a normal number, zero or infinity. */
struct ir_value *lower_exp2(struct ir_builder *b, struct ir_value *x)
{
    static const double fraction_power[] = {1, 0.693151312, 0.24016445, 0.0557999132, 0.00901703015, 0.00186713015};
    x = ir_fmax(b, ir_f32(b, -EXPONENT_BIAS), ir_fmin(b, ir_f32(b, EXPONENT_BIAS + 1), x)); /* A NaN stays. */
    struct ir_value *whole = ir_ffloor(b, x);
    struct ir_value *biased = ir_as_u32(b, ir_fadd_imm(b, whole, 0x1p23 + EXPONENT_BIAS));
    struct ir_value *scale = ir_as_f32(b, ir_ishl_imm(b, biased, MANTISSA_BITS));
    return ir_fmul(b, POLYNOMIAL(b, ir_fsub(b, x, whole), fraction_power), scale);
}

struct ir_value *lower_exp(struct ir_builder *b, struct ir_value *x)
{
    return lower_exp2(b, ir_fmul_imm(b, x, M_LOG2E));
}

/* For a positive normal number: within 2^-22 on [0.5, 2], and 2 ULP elsewhere. The mantissa is taken around 1. */
static struct ir_value *log2_of_normal(struct ir_builder *b, struct ir_value *x)
{
    static const double log_over_t[] = {1.44269496,  -0.721352788, 0.480923242, -0.360239641,
                                        0.287098703, -0.24887685,  0.234042329, -0.145811676};
    struct ir_value *bits = ir_as_u32(b, x);
    struct ir_value *exponent = ir_ishr_imm(b, ir_isub_imm(b, bits, util_float_bits((float)M_SQRT1_2)), MANTISSA_BITS);
    struct ir_value *t = ir_fsub_imm(b, ir_as_f32(b, ir_isub(b, bits, ir_ishl_imm(b, exponent, MANTISSA_BITS))), 1);
    struct ir_value *ratio = POLYNOMIAL(b, t, log_over_t);
    return ir_ffma(b, t, ratio, ir_i2f32(b, exponent));
}

/* A denormal counts as zero. */
struct ir_value *lower_log2(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *log = log2_of_normal(b, x);
    log = ir_select(b, ir_flt_imm(b, x, INFINITY), log, x);
    struct ir_value *low = ir_select(b, ir_flt_imm(b, x, 0), ir_f32(b, NAN), ir_f32(b, -INFINITY));
    return ir_select(b, ir_flt_imm(b, x, FLT_MIN), low, log);
}

struct ir_value *lower_log(struct ir_builder *b, struct ir_value *x)
{
    return ir_fmul_imm(b, lower_log2(b, x), M_LN2);
}

static struct ir_value *whole_power(struct ir_builder *b, struct ir_value *x, uint32_t n)
{
    if (n == 1)
        return x;
    struct ir_value *root = whole_power(b, x, n / 2);
    struct ir_value *square = ir_fmul(b, root, root);
    return n % 2 ? ir_fmul(b, square, x) : square;
}

struct ir_value *lower_pow(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    /* Higher powers of ordinary numbers would pass through denormals, which are slow. */
    enum { MAX_MULTIPLIED = 5 };
    for (uint32_t n = 1; n <= MAX_MULTIPLIED; n++) {
        if (ir_is_bits(y, util_float_bits((float)n)))
            return whole_power(b, x, n);
    }
    /* A negative base is undefined, and counts as zero. A finite logarithm makes pow(0, 0) one and not a NaN. */
    struct ir_value *log = log2_of_normal(b, x);
    log = ir_select(b, ir_flt_imm(b, x, INFINITY), log, x);
    log = ir_select(b, ir_flt_imm(b, x, FLT_MIN), ir_f32(b, -FLT_MAX), log);
    return lower_exp2(b, ir_fmul(b, y, log));
}

/* Within 1.5 ULP, and exact at powers of four. */
struct ir_value *lower_inverse_sqrt(struct ir_builder *b, struct ir_value *x)
{
    return ir_fdiv(b, ir_float_like(b, x, 1), ir_fsqrt(b, x));
}

/* Trigonometry. */

/* x = turns * pi + rest, with |rest| about pi / 2 at most. A sine and a cosine of one angle share all of it. */
struct angle {
    struct ir_value *rest, *rest_squared;
    struct ir_value *sign_bit; /* Set for an odd number of half turns. */
};

static struct angle reduce_angle(struct ir_builder *b, struct ir_value *x)
{
    /* Adding this rounds to a whole number, and leaves that in the low bits. */
    const float rounder = 0x1.8p23F, pi_high = (float)M_PI, pi_low = (float)(M_PI - (double)(float)M_PI);
    struct ir_value *rounded = ir_ffma(b, x, ir_f32(b, (float)M_1_PI), ir_f32(b, rounder));
    struct ir_value *turns = ir_fsub_imm(b, rounded, rounder);
    struct angle angle;
    angle.rest = ir_ffma(b, turns, ir_f32(b, -pi_low), ir_ffma(b, turns, ir_f32(b, -pi_high), x));
    angle.rest_squared = ir_fmul(b, angle.rest, angle.rest);
    angle.sign_bit = ir_ishl_imm(b, ir_as_u32(b, rounded), 31);
    return angle;
}

static struct ir_value *sine_of_rest(struct ir_builder *b, struct angle angle)
{
    static const double sine_over_x[] = {1, -0.166666595, 0.00833306461, -0.00019809475, 2.60548164e-06};
    struct ir_value *sine = ir_fmul(b, POLYNOMIAL(b, angle.rest_squared, sine_over_x), angle.rest);
    return ir_fmax(b, ir_f32(b, -1), ir_fmin(b, ir_f32(b, 1), sine)); /* A NaN stays. */
}

static struct ir_value *cosine_of_rest(struct ir_builder *b, struct angle angle)
{
    static const double cosine[] = {1, -0.499999318, 0.0416639736, -0.0013855798, 2.31912707e-05};
    /* The polynomial is within [-1, 1] up to about its second root, where the sine has reached its bound. */
    const float second_root = 18.7F;
    return POLYNOMIAL(b, ir_fmin(b, ir_f32(b, second_root), angle.rest_squared), cosine);
}

/* Sine and cosine are within 2^-21 for |x| up to 10^4. Beyond 10^7, where neighbouring floats are a radian apart, the
 * reduction fails, and they are only within [-1, 1]. */
struct ir_value *lower_sin(struct ir_builder *b, struct ir_value *x)
{
    const struct angle angle = reduce_angle(b, x);
    return ir_as_f32(b, ir_ixor(b, ir_as_u32(b, sine_of_rest(b, angle)), angle.sign_bit));
}

struct ir_value *lower_cos(struct ir_builder *b, struct ir_value *x)
{
    const struct angle angle = reduce_angle(b, x);
    return ir_as_f32(b, ir_ixor(b, ir_as_u32(b, cosine_of_rest(b, angle)), angle.sign_bit));
}

struct ir_value *lower_tan(struct ir_builder *b, struct ir_value *x)
{
    const struct angle angle = reduce_angle(b, x);
    struct ir_value *sine = sine_of_rest(b, angle);
    return ir_fdiv(b, sine, cosine_of_rest(b, angle));
}

/* Within 16 ULP. The smaller coordinate over the larger gives the angle in the first octant. */
struct ir_value *lower_atan2(struct ir_builder *b, struct ir_value *y, struct ir_value *x)
{
    static const double angle_over_t[] = {
        1, -0.33328492, 0.198978734, -0.135445765, 0.0848410475, -0.0377967282, 0.00810637068};
    struct ir_value *across = ir_fabs(b, x);
    struct ir_value *up = ir_fabs(b, y);
    struct ir_value *steep = ir_flt(b, across, up);
    struct ir_value *smaller = ir_select(b, steep, across, up);
    struct ir_value *larger = ir_select(b, steep, up, across);
    struct ir_value *t = ir_fdiv(b, smaller, ir_fmax(b, ir_f32(b, FLT_TRUE_MIN), larger));
    t = ir_select(b, ir_feq_imm(b, smaller, INFINITY), ir_f32(b, 1), t);
    struct ir_value *angle = ir_fmul(b, POLYNOMIAL(b, ir_fmul(b, t, t), angle_over_t), t);
    angle = ir_select(b, steep, ir_fsub(b, ir_f32(b, (float)M_PI_2), angle), angle);
    struct ir_value *behind = ir_flt_imm(b, x, 0);
    angle = ir_select(b, behind, ir_fsub(b, ir_f32(b, (float)M_PI), angle), angle);
    return lower_copysign(b, angle, y);
}

struct ir_value *lower_atan(struct ir_builder *b, struct ir_value *x)
{
    return lower_atan2(b, x, ir_f32(b, 1));
}

struct ir_value *lower_asin(struct ir_builder *b, struct ir_value *x)
{
    return lower_atan2(b, x, ir_fsqrt(b, ir_ffma(b, ir_fneg(b, x), x, ir_f32(b, 1))));
}

/* Within 4 ULP. */
struct ir_value *lower_acos(struct ir_builder *b, struct ir_value *x)
{
    static const double angle_over_root[] = {M_PI_2,       -0.214590086, 0.0887964842, -0.0489478806,
                                             0.0271488089, -0.01134944,  0.00235952154};
    struct ir_value *size = ir_fabs(b, x);
    struct ir_value *root = ir_fsqrt(b, ir_fsub(b, ir_f32(b, 1), size));
    struct ir_value *angle = ir_fmul(b, POLYNOMIAL(b, size, angle_over_root), root);
    struct ir_value *behind = ir_flt_imm(b, x, 0);
    return ir_select(b, behind, ir_fsub(b, ir_f32(b, (float)M_PI), angle), angle);
}

/* Hyperbolic functions. Near zero their formulas cancel, so the odd ones take x + cubic * x^3 there. */

static struct ir_value *odd_function(struct ir_builder *b, struct ir_value *x, double cubic, struct ir_value *magnitude)
{
    struct ir_value *near_zero = ir_flt_imm(b, ir_fabs(b, x), 0x1p-5);
    struct ir_value *series = ir_fmul(b, x, ir_ffma(b, ir_fmul(b, x, x), ir_f32(b, (float)cubic), ir_f32(b, 1)));
    return ir_select(b, near_zero, series, lower_copysign(b, magnitude, x));
}

/* (e^|x| + sign * e^-|x|) / 2. Vulkan defines both by this formula, so they overflow where e^|x| does. */
static struct ir_value *half_exponentials(struct ir_builder *b, struct ir_value *x, float sign)
{
    struct ir_value *half = ir_fmul_imm(b, lower_exp(b, ir_fabs(b, x)), 0.5);
    return ir_fadd(b, half, ir_fdiv(b, ir_f32(b, sign / 4), half));
}

struct ir_value *lower_sinh(struct ir_builder *b, struct ir_value *x)
{
    return odd_function(b, x, 1.0 / 6, half_exponentials(b, x, -1));
}

struct ir_value *lower_cosh(struct ir_builder *b, struct ir_value *x)
{
    return half_exponentials(b, x, 1);
}

struct ir_value *lower_tanh(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *decay = lower_exp2(b, ir_fmul_imm(b, ir_fabs(b, x), -2 * M_LOG2E));
    struct ir_value *difference = ir_fsub(b, ir_f32(b, 1), decay);
    return odd_function(b, x, -1.0 / 3, ir_fdiv(b, difference, ir_fadd_imm(b, decay, 1)));
}

/* log(x + sqrt(x^2 + sign)), which is log(2x) where the square would overflow. */
static struct ir_value *area(struct ir_builder *b, struct ir_value *x, float sign)
{
    struct ir_value *sum = ir_fadd(b, x, ir_fsqrt(b, ir_ffma(b, x, x, ir_f32(b, sign))));
    struct ir_value *fits = ir_flt_imm(b, x, 0x1p64);
    struct ir_value *log = lower_log2(b, ir_select(b, fits, sum, x));
    return ir_fmul_imm(b, ir_select(b, fits, log, ir_fadd_imm(b, log, 1)), M_LN2);
}

struct ir_value *lower_asinh(struct ir_builder *b, struct ir_value *x)
{
    return odd_function(b, x, -1.0 / 6, area(b, ir_fabs(b, x), 1));
}

struct ir_value *lower_acosh(struct ir_builder *b, struct ir_value *x)
{
    return area(b, x, -1);
}

struct ir_value *lower_atanh(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *sum = ir_fadd_imm(b, x, 1);
    struct ir_value *ratio = ir_fdiv(b, sum, ir_fsub(b, ir_f32(b, 1), x));
    return odd_function(b, x, 1.0 / 3, ir_fmul_imm(b, lower_log2(b, ratio), M_LN2 / 2));
}

/* Remainders. Their formulas round, and so may leave the interval from zero to the divisor: by a hair for a tiny
 * negative number, and by any amount for a large quotient. */

static double just_below_one(uint32_t bits)
{
    return bits == 16 ? 1 - 0x1p-11 : bits == 32 ? 1 - 0x1p-24 : 1 - 0x1p-53;
}

/* A NaN stays. */
static struct ir_value *between_zero_and(struct ir_builder *b, struct ir_value *x, struct ir_value *end, uint32_t bits)
{
    struct ir_value *last = ir_fmul_imm(b, end, just_below_one(bits));
    x = ir_fmax(b, ir_fmin_imm(b, last, 0), x);
    return ir_fmin(b, ir_fmax_imm(b, last, 0), x);
}

struct ir_value *lower_fraction(struct ir_builder *b, struct ir_value *x, uint32_t bits)
{
    return ir_fmin(b, ir_float_like(b, x, just_below_one(bits)), ir_fsub(b, x, ir_ffloor(b, x)));
}

/* Not fused: where the quotient rounded up to a whole number, the rounded product gives zero and not a sliver below. */
struct ir_value *lower_modulo(struct ir_builder *b, struct ir_value *x, struct ir_value *y, uint32_t bits)
{
    return between_zero_and(b, ir_fsub(b, x, ir_fmul(b, y, ir_ffloor(b, ir_fdiv(b, x, y)))), y, bits);
}

struct ir_value *lower_remainder(struct ir_builder *b, struct ir_value *x, struct ir_value *y, uint32_t bits)
{
    struct ir_value *rest = ir_fsub(b, x, ir_fmul(b, y, ir_ftrunc(b, ir_fdiv(b, x, y))));
    return between_zero_and(b, rest, lower_copysign(b, y, x), bits);
}

/* Exponents. */

struct float_format {
    int64_t mantissa_bits, bias;
};

static struct float_format format_of(const struct ir_value *x)
{
    return x->type == IR_F64 ? (struct float_format){DBL_MANT_DIG - 1, DBL_MAX_EXP - 1}
                             : (struct float_format){MANTISSA_BITS, EXPONENT_BIAS};
}

/* Three normal factors reach from any number to any other. The largest goes last, so only that one rounds. */
struct ir_value *lower_ldexp(struct ir_builder *b, struct ir_value *x, struct ir_value *exponent)
{
    const struct float_format format = format_of(x);
    struct ir_value *factors[3];
    for (size_t i = 0; i < ARRAY_COUNT(factors); i++) {
        struct ir_value *step = ir_imin_imm(b, ir_imax_imm(b, exponent, 1 - format.bias), format.bias);
        exponent = ir_isub(b, exponent, step);
        struct ir_value *biased = ir_iadd_imm(b, step, format.bias);
        factors[i] = ir_ishl_imm(b, x->type == IR_F64 ? ir_zext(b, biased) : biased, format.mantissa_bits);
    }
    for (size_t i = ARRAY_COUNT(factors); i--;)
        x = ir_fmul(b, x, ir_bitcast(b, factors[i], x->type));
    return x;
}

/* Zero, infinity and NaN are their own significands, with an exponent of zero. */
struct ir_value *lower_frexp(struct ir_builder *b, struct ir_value *x, struct ir_value **exponent)
{
    enum { LIFT = 64 };
    const struct float_format format = format_of(x);
    const int64_t field_ones = 2 * format.bias + 1;
    struct ir_value *size = ir_fabs(b, x);
    struct ir_value *denormal = ir_flt_imm(b, size, x->type == IR_F64 ? DBL_MIN : FLT_MIN);
    struct ir_value *lift = ir_select(b, denormal, ir_float_like(b, x, 0x1p64), ir_float_like(b, x, 1));
    struct ir_value *bits = bits_of(b, ir_fmul(b, x, lift));

    struct ir_value *field = ir_iand_imm(b, ir_ushr_imm(b, bits, format.mantissa_bits), field_ones);
    struct ir_value *ordinary = ir_ult_imm(b, ir_isub_imm(b, field, 1), field_ones - 1);
    struct ir_value *power = ir_isub_imm(b, field, format.bias - 1);
    struct ir_value *significand = ir_isub(b, bits, ir_ishl_imm(b, power, format.mantissa_bits));
    if (x->type == IR_F64)
        power = ir_narrow(b, power);
    power = ir_isub(b, power, ir_select(b, denormal, ir_u32(b, LIFT), ir_u32(b, 0)));
    *exponent = ir_select(b, ordinary, power, ir_u32(b, 0));
    return ir_select(b, ordinary, ir_bitcast(b, significand, x->type), x);
}

/* A float that keeps in its last bit whether anything was lost rounds to a half as the double would. */
static struct ir_value *round_to_odd(struct ir_builder *b, struct ir_value *x)
{
    const int64_t lost = (INT64_C(1) << (DBL_MANT_DIG - FLT_MANT_DIG)) - 1;
    struct ir_value *bits = ir_as_u64(b, x);
    struct ir_value *sticky = ir_iadd_imm(b, ir_iand_imm(b, bits, lost), lost);
    return ir_f2f32(b, ir_as_f64(b, ir_iand_imm(b, ir_ior(b, bits, sticky), ~lost)));
}

struct ir_value *lower_to_half(struct ir_builder *b, struct ir_value *x, bool toward_zero)
{
    struct ir_value *half = ir_f2half(b, x->type == IR_F64 ? round_to_odd(b, x) : x);
    if (!toward_zero)
        return half;
    struct ir_value *rounded = ir_fabs(b, ir_half2f(b, half));
    if (x->type == IR_F64)
        rounded = ir_f2f64(b, rounded);
    struct ir_value *too_far = ir_flt(b, ir_fabs(b, x), rounded);
    return ir_select(b, too_far, ir_isub_imm(b, half, 1), half);
}

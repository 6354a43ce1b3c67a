/* The error and gamma functions, hypot, and exact remainders. */
#include "opencl/precise/internal.h"
#include <math.h>

/* Shepherd and Laframboise: (1 + 2x) * erfc(x) * e^(x^2) is nearly constant, and smooth in (x - k) / (x + k). */
static struct ir_value *erfc_of_magnitude(struct ir_builder *b, struct ir_value *x)
{
    static const double fit[] = OPENCL_ERFC_FIT;
    x = opencl_at_most(b, x, OPENCL_ERFC_END);
    struct ir_value *below = ir_fsub_imm(b, x, OPENCL_ERFC_PIVOT);
    struct ir_value *t = ir_fdiv(b, below, ir_fadd_imm(b, x, OPENCL_ERFC_PIVOT));
    struct ir_value *smooth = lower_polynomial(b, t, fit, ARRAY_COUNT(fit));
    struct ir_value *scaled = ir_fdiv(b, smooth, ir_ffma(b, x, ir_f64(b, 2), ir_f64(b, 1)));
    return ir_fmul(b, scaled, opencl_pair_exp(b, opencl_pair_product(b, x, ir_fneg(b, x)), 0));
}

struct ir_value *opencl_precise_erfc(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *tail = erfc_of_magnitude(b, ir_fabs(b, x));
    struct ir_value *mirrored = ir_fsub(b, ir_f64(b, 2), tail);
    return ir_select(b, ir_flt_imm(b, x, 0), mirrored, tail);
}

struct ir_value *opencl_precise_erf(struct ir_builder *b, struct ir_value *x)
{
    static const double series[] = OPENCL_ERF_SERIES;
    struct ir_value *magnitude = ir_fabs(b, x);
    struct ir_value *small = ir_fmul(b, magnitude, lower_polynomial(b, ir_fmul(b, x, x), series, ARRAY_COUNT(series)));
    struct ir_value *large = ir_fsub(b, ir_f64(b, 1), erfc_of_magnitude(b, magnitude));
    return lower_copysign(b, ir_select(b, ir_flt_imm(b, magnitude, 1), small, large), x);
}

static struct opencl_pair log_of_pair(struct ir_builder *b, struct opencl_pair x)
{
    struct opencl_pair logarithm = opencl_pair_log(b, x.high, true);
    logarithm.low = ir_fadd(b, logarithm.low, ir_fdiv(b, x.low, x.high));
    return logarithm;
}

/* Past this, log(gamma(x)) is x * (log(x) - 1) to the last bit. */
#define GAMMA_ASYMPTOTE 0x1p64

/* log(gamma(x + 1)) for 0 <= x <= GAMMA_ASYMPTOTE, by Stirling's series at x + 10 and the recurrence down from there.
 */
static struct opencl_pair log_factorial(struct ir_builder *b, struct ir_value *x)
{
    enum { SHIFT = 10 };
    static const double series[] = OPENCL_STIRLING_SERIES;
    struct opencl_pair product = opencl_pair_sum(b, x, ir_f64(b, 1));
    for (uint32_t i = 2; i < SHIFT; i++)
        product = opencl_pair_multiply(b, product, opencl_pair_sum(b, x, ir_f64(b, i)));

    struct opencl_pair z = opencl_pair_sum(b, x, ir_f64(b, SHIFT));
    struct opencl_pair power = opencl_pair_sum(b, x, ir_f64(b, SHIFT - 0.5));
    struct opencl_pair sum = opencl_pair_multiply(b, power, log_of_pair(b, z));
    sum = opencl_pair_add(b, sum, opencl_pair_negate(b, z));
    sum = opencl_pair_add(b, sum, opencl_pair_constant(b, x, OPENCL_LN_SQRT_2_PI));

    struct ir_value *inverse = opencl_reciprocal(b, z.high);
    struct ir_value *tail = lower_polynomial(b, ir_fmul(b, inverse, inverse), series, ARRAY_COUNT(series));
    sum = opencl_pair_add(b, sum, opencl_pair_of(b, ir_fmul(b, inverse, tail)));
    return opencl_pair_add(b, sum, opencl_pair_negate(b, log_of_pair(b, product)));
}

static struct ir_value *is_gamma_pole(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *whole = opencl_is_whole(b, x);
    return ir_iand(b, whole, ir_fle_imm(b, x, 0));
}

/* log |gamma(x)|. Gamma is x! / x, and below zero, pi / (sin(pi * x) * (-x)!). */
static struct opencl_pair log_gamma(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *negative = ir_flt_imm(b, x, 0);
    struct ir_value *magnitude = opencl_at_most(b, ir_fabs(b, x), GAMMA_ASYMPTOTE);
    struct opencl_pair sum = log_factorial(b, magnitude);
    sum.high = opencl_negate_if(b, sum.high, negative);
    sum.low = opencl_negate_if(b, sum.low, negative);

    struct ir_value *reflection = ir_fdiv_imm(b, ir_fabs(b, opencl_precise_sinpi(b, x)), OPENCL_PI.high);
    struct ir_value *divisor = ir_select(b, negative, reflection, magnitude);
    sum = opencl_pair_add(b, sum, opencl_pair_negate(b, opencl_pair_log(b, divisor, true)));
    sum = opencl_pair_sum(b, sum.high, sum.low);
    sum.high = opencl_override(b, sum.high, is_gamma_pole(b, x), INFINITY);
    return sum;
}

static struct ir_value *gamma_is_negative(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *below_zero = opencl_has_minus(b, x);
    return ir_iand(b, below_zero, opencl_has_minus(b, opencl_precise_sinpi(b, x)));
}

struct ir_value *opencl_precise_tgamma(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *magnitude = opencl_pair_exp(b, log_gamma(b, x), 0);
    struct ir_value *gamma = opencl_negate_if(b, magnitude, gamma_is_negative(b, x));
    struct ir_value *pole = is_gamma_pole(b, x);
    return opencl_override(b, gamma, ir_iand(b, pole, ir_flt_imm(b, x, 0)), NAN);
}

struct ir_value *opencl_precise_lgamma(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *moderate = log_gamma(b, x).high;
    struct ir_value *large = ir_fmul(b, x, ir_fsub_imm(b, opencl_precise_log(b, x), 1));
    struct ir_value *result = ir_select(b, opencl_exceeds(b, x, GAMMA_ASYMPTOTE), large, moderate);
    result = opencl_override(b, result, ir_feq_imm(b, x, 1), 0);
    return opencl_override(b, result, ir_feq_imm(b, x, 2), 0);
}

struct ir_value *opencl_precise_gamma_sign(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *sign = ir_select(b, gamma_is_negative(b, x), ir_u32(b, UINT32_MAX), ir_u32(b, 1));
    return ir_select(b, is_gamma_pole(b, x), ir_u32(b, 0), sign);
}

struct ir_value *opencl_precise_hypot(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    x = ir_fabs(b, x);
    y = ir_fabs(b, y);
    struct ir_value *large = lower_nmax(b, x, y);
    struct ir_value *scale = opencl_override(b, ir_f64(b, 1), opencl_exceeds(b, large, 0x1p500), 0x1p-600);
    scale = opencl_override(b, scale, ir_flt_imm(b, large, 0x1p-450), 0x1p600);
    x = ir_fmul(b, x, scale);
    y = ir_fmul(b, y, scale);
    struct ir_value *length = ir_fdiv(b, ir_fsqrt(b, ir_ffma(b, x, x, ir_fmul(b, y, y))), scale);
    return opencl_override(b, length, ir_feq_imm(b, large, INFINITY), INFINITY);
}

/* Long division of magnitudes, 50 bits a step. Each remainder is a multiple of the divisor's last place and is smaller
 * than the divisor, so the fused operation that forms it is exact. */
static struct ir_value *divide_magnitudes(struct ir_builder *b, struct ir_value *x, struct ir_value *y,
                                          struct ir_value **low_quotient)
{
    enum { STEP_BITS = 50 };
    struct ir_value *is_finite = ir_flt_imm(b, x, INFINITY), *y_exponent;
    struct ir_value *is_defined = ir_iand(b, is_finite, opencl_exceeds(b, y, 0));
    struct ir_value *remainder = ir_variable_from(b, ir_select(b, is_defined, x, ir_f64(b, NAN)));
    struct ir_value *quotient = ir_variable(b, IR_U32);
    lower_frexp(b, y, &y_exponent);

    struct ir_value *loop = ir_push_loop(b, IR_LOOP_BOUNDED);
    struct ir_value *rest = ir_get(b, remainder), *rest_exponent;
    ir_break_if(b, loop, ir_inot(b, ir_fle(b, y, rest)));
    lower_frexp(b, rest, &rest_exponent);
    struct ir_value *shift = ir_imax_imm(b, ir_isub_imm(b, ir_isub(b, rest_exponent, y_exponent), STEP_BITS), 0);
    struct ir_value *divisor = lower_ldexp(b, y, shift);
    struct ir_value *digits = ir_ftrunc(b, ir_fdiv(b, rest, divisor));
    struct ir_value *rounded_up = ir_flt_imm(b, ir_ffma(b, ir_fneg(b, digits), divisor, rest), 0);
    digits = ir_select(b, rounded_up, ir_fsub_imm(b, digits, 1), digits);
    ir_set(b, remainder, ir_ffma(b, ir_fneg(b, digits), divisor, rest));

    struct ir_value *whole = ir_f2i64(b, digits);
    struct ir_value *placed = ir_narrow(b, ir_ishl(b, whole, ir_umin_imm(b, shift, 32)));
    ir_set(b, quotient, ir_iadd(b, ir_get(b, quotient), placed));
    ir_pop(b);

    *low_quotient = ir_get(b, quotient);
    return ir_get(b, remainder);
}

struct ir_value *opencl_precise_fmod(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    struct ir_value *magnitude = ir_fabs(b, x), *quotient;
    return lower_copysign(b, divide_magnitudes(b, magnitude, ir_fabs(b, y), &quotient), x);
}

struct ir_value *opencl_precise_remquo(struct ir_builder *b, struct ir_value *x, struct ir_value *y,
                                       struct ir_value **quotient)
{
    struct ir_value *divisor = ir_fabs(b, y), *whole;
    struct ir_value *remainder = divide_magnitudes(b, ir_fabs(b, x), divisor, &whole);

    /* To the nearest quotient, and at a tie to the even one. */
    struct ir_value *excess = ir_fsub(b, divisor, remainder);
    struct ir_value *is_odd = ir_ine_imm(b, ir_iand_imm(b, whole, 1), 0);
    struct ir_value *odd_tie = ir_iand(b, is_odd, ir_feq(b, excess, remainder));
    struct ir_value *round_up = ir_ior(b, odd_tie, ir_flt(b, excess, remainder));
    remainder = ir_select(b, round_up, ir_fneg(b, excess), remainder);
    whole = ir_iand_imm(b, ir_select(b, round_up, ir_iadd_imm(b, whole, 1), whole), INT32_MAX);

    struct ir_value *negative = opencl_has_minus(b, x);
    struct ir_value *opposite = ir_ixor(b, negative, opencl_has_minus(b, y));
    *quotient = ir_select(b, opposite, ir_ineg(b, whole), whole);
    return opencl_negate_if(b, remainder, negative);
}

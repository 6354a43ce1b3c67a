/* The circular functions and their inverses. An angle is reduced to [-pi / 4, pi / 4] with an error of half an ULP,
 * however large it is, and then goes through Taylor series that are cut off below a quarter of an ULP. */
#include "opencl/precise/internal.h"
#include <math.h>

/* quadrant * pi / 2 + rest */
struct angle {
    struct ir_value *quadrant, *rest;
};

enum { WINDOW_WORDS = 6, DOUBLE_MANTISSA_BITS = 52, DOUBLE_EXPONENT_BIAS = 1023 };

/* The 192 bits of 2 / pi that matter for a number with this exponent field, as U64 of 32 bits each, lowest first.
 * Those before them only add whole turns. */
static void load_window(struct ir_builder *b, struct ir_value *exponent_field, struct ir_value *window[WINDOW_WORDS])
{
    /* Highest first, after two words of zeros. */
    static const uint32_t two_over_pi[] = OPENCL_TWO_OVER_PI_WORDS;
    const int32_t first_field = DOUBLE_EXPONENT_BIAS + DOUBLE_MANTISSA_BITS + 2 - 64;
    struct ir_value *first_bit = ir_isub_imm(b, ir_umax_imm(b, exponent_field, first_field), first_field);
    struct ir_value *shift = ir_isub(b, ir_u32(b, 32), ir_iand_imm(b, first_bit, 31));
    struct ir_address address = {ir_data(b, two_over_pi, sizeof(two_over_pi)), .flags = IR_CONSTANT};
    address.offset = ir_ishl_imm(b, ir_ushr_imm(b, first_bit, 5), 2);

    struct ir_value *upper = ir_load(b, IR_U32, address);
    for (uint32_t i = WINDOW_WORDS; i-- > 0;) {
        address.offset = ir_iadd_imm(b, address.offset, 4);
        struct ir_value *lower = ir_load(b, IR_U32, address);
        window[i] = ir_iand_imm(b, ir_ushr(b, ir_pack64(b, lower, upper), shift), UINT32_MAX);
        upper = lower;
    }
}

/* Payne and Hanek's reduction of a large and positive F64: its mantissa times the window, modulo 2^192, counts
 * quadrants in its top two bits. */
static struct angle reduce_large(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *bits = ir_as_u64(b, x), *window[WINDOW_WORDS], *mantissa[2], *product[WINDOW_WORDS];
    load_window(b, ir_ushr_imm(b, ir_high32(b, bits), DOUBLE_MANTISSA_BITS - 32), window);
    mantissa[0] = ir_iand_imm(b, bits, UINT32_MAX);
    mantissa[1] = ir_ior_imm(b, ir_iand_imm(b, ir_ushr_imm(b, bits, 32), 0xfffff), 0x100000);
    for (uint32_t row = 0; row < 2; row++) {
        struct ir_value *carry = ir_u64(b, 0);
        for (uint32_t i = row; i < WINDOW_WORDS; i++) {
            struct ir_value *sum = ir_iadd(b, ir_imul(b, mantissa[row], window[i - row]), carry);
            if (row)
                sum = ir_iadd(b, sum, product[i]);
            product[i] = ir_iand_imm(b, sum, UINT32_MAX);
            carry = ir_ushr_imm(b, sum, 32);
        }
    }

    /* Each part is rounded to nearest, and passes a signed remainder down. */
    struct ir_value *low = ir_ior(b, ir_ishl_imm(b, product[3], 32), product[2]);
    struct ir_value *high = ir_ior(b, ir_ishl_imm(b, product[5], 32), product[4]);
    high = ir_iadd(b, high, ir_ushr_imm(b, low, 63));
    struct ir_value *quadrant = ir_ushr_imm(b, ir_iadd_imm(b, high, INT64_C(1) << 61), 62);
    high = ir_isub(b, high, ir_ishl_imm(b, quadrant, 62));

    struct opencl_pair rest = {ir_i2f64(b, high)};
    struct ir_value *dropped = ir_i2f64(b, ir_isub(b, high, ir_f2i64(b, rest.high)));
    rest.low = ir_ffma(b, ir_i2f64(b, low), ir_f64(b, 0x1p-64), dropped);
    rest = opencl_pair_multiply(b, rest, opencl_pair_constant(b, x, OPENCL_PI));
    struct angle angle = {ir_narrow(b, quadrant)};
    angle.rest = ir_fmul_imm(b, opencl_pair_round(b, rest), 0x1p-63);
    return angle;
}

/* For a magnitude. Up to 2^17, three parts of pi / 2 are enough, and the first product cancels exactly. */
static struct angle reduce(struct ir_builder *b, struct ir_value *x)
{
    double parts[] = OPENCL_HALF_PI_PARTS;
    if (x->type == IR_F32) {
        const double rest = parts[0] - (float)parts[0];
        parts[2] = rest - (float)rest + parts[1];
        parts[1] = rest;
    }
    struct ir_value *whole = ir_fround(b, ir_fmul_imm(b, x, M_2_PI)), *small = x;
    for (uint32_t i = 0; i < ARRAY_COUNT(parts); i++)
        small = ir_ffma(b, whole, ir_float_like(b, x, -parts[i]), small);
    struct ir_value *quadrant = ir_variable_from(b, ir_f2i32(b, whole));
    struct ir_value *rest = ir_variable_from(b, small);

    struct ir_value *is_finite = ir_flt_imm(b, x, INFINITY);
    ir_push_if_odds(b, ir_iand(b, is_finite, opencl_exceeds(b, x, 0x1p17)), IR_RARELY);
    struct angle large = reduce_large(b, x->type == IR_F32 ? ir_f2f64(b, x) : x);
    ir_set(b, quadrant, large.quadrant);
    ir_set(b, rest, x->type == IR_F32 ? ir_f2f32(b, large.rest) : large.rest);
    ir_pop(b);

    struct angle angle = {ir_get(b, quadrant)};
    angle.rest = ir_get(b, rest);
    return angle;
}

/* For a number of half turns, which is reduced exactly. */
static struct angle reduce_half_turns(struct ir_builder *b, struct ir_value *x)
{
    x = ir_ffma(b, ir_fround(b, ir_fmul_imm(b, x, 0.5)), ir_float_like(b, x, -2), x);
    struct ir_value *whole = ir_fround(b, ir_fadd(b, x, x));
    struct ir_value *rest = ir_ffma(b, whole, ir_float_like(b, x, -0.5), x);
    struct opencl_pair pi = opencl_pair_constant(b, x, OPENCL_PI);
    struct angle angle = {ir_f2i32(b, whole)};
    angle.rest = ir_ffma(b, rest, pi.high, ir_fmul(b, rest, pi.low));
    return angle;
}

/* The sine, so many quadrants further on: one for the cosine. */
static struct ir_value *sine(struct ir_builder *b, struct angle angle, uint32_t more_quadrants)
{
    static const double sin_series[] = OPENCL_SIN_SERIES, cos_series[] = OPENCL_COS_SERIES;
    struct ir_value *x = angle.rest, *square = ir_fmul(b, x, x);
    const bool wide = x->type == IR_F64;
    struct ir_value *sin_tail = lower_polynomial(b, square, sin_series, wide ? ARRAY_COUNT(sin_series) : 4);
    struct ir_value *cos_tail = lower_polynomial(b, square, cos_series, wide ? ARRAY_COUNT(cos_series) : 5);
    struct ir_value *sin = ir_ffma(b, ir_fmul(b, x, square), sin_tail, x);
    struct ir_value *cos = ir_ffma(b, square, cos_tail, ir_float_like(b, x, 1));

    struct ir_value *quadrant = ir_iadd_imm(b, angle.quadrant, more_quadrants);
    struct ir_value *value = ir_select(b, ir_ine_imm(b, ir_iand_imm(b, quadrant, 1), 0), cos, sin);
    /* Subtracting from zero, unlike negation, leaves a zero positive. */
    struct ir_value *negated = ir_fsub(b, ir_float_like(b, x, 0), value);
    return ir_select(b, ir_ine_imm(b, ir_iand_imm(b, quadrant, 2), 0), negated, value);
}

static struct ir_value *signed_sine(struct ir_builder *b, struct angle of_magnitude, struct ir_value *x)
{
    struct ir_value *value = sine(b, of_magnitude, 0);
    return opencl_negate_if(b, value, opencl_has_minus(b, x));
}

static struct ir_value *tangent(struct ir_builder *b, struct angle of_magnitude, struct ir_value *x)
{
    struct ir_value *sin = signed_sine(b, of_magnitude, x);
    return ir_fdiv(b, sin, sine(b, of_magnitude, 1));
}

struct ir_value *opencl_precise_sin(struct ir_builder *b, struct ir_value *x)
{
    return signed_sine(b, reduce(b, ir_fabs(b, x)), x);
}

struct ir_value *opencl_precise_cos(struct ir_builder *b, struct ir_value *x)
{
    return sine(b, reduce(b, ir_fabs(b, x)), 1);
}

struct ir_value *opencl_precise_tan(struct ir_builder *b, struct ir_value *x)
{
    return tangent(b, reduce(b, ir_fabs(b, x)), x);
}

struct ir_value *opencl_precise_sinpi(struct ir_builder *b, struct ir_value *x)
{
    return signed_sine(b, reduce_half_turns(b, ir_fabs(b, x)), x);
}

struct ir_value *opencl_precise_cospi(struct ir_builder *b, struct ir_value *x)
{
    return sine(b, reduce_half_turns(b, ir_fabs(b, x)), 1);
}

struct ir_value *opencl_precise_tanpi(struct ir_builder *b, struct ir_value *x)
{
    return tangent(b, reduce_half_turns(b, ir_fabs(b, x)), x);
}

/* atan(small / large), for finite magnitudes with 0 <= small <= large and 0 < large. It turns the point back by the
 * angle whose tangent is the next multiple of a quarter, which leaves a tangent between -1/16 and 3/16. */
static struct ir_value *first_octant(struct ir_builder *b, struct ir_value *small, struct ir_value *large)
{
    static const double series[] = OPENCL_ATAN_SERIES, turns[] = OPENCL_ATAN_OF_QUARTERS;
    struct ir_value *scale = opencl_override(b, ir_f64(b, 1), opencl_exceeds(b, large, 0x1p1000), 0.25);
    scale = opencl_override(b, scale, ir_flt_imm(b, large, 0x1p-900), 0x1p200);
    small = ir_fmul(b, small, scale);
    large = ir_fmul(b, large, scale);

    struct ir_value *quarters = ir_ffloor(b, ir_ffma(b, ir_fdiv(b, small, large), ir_f64(b, 4), ir_f64(b, 0.25)));
    struct ir_value *turn = ir_fmul_imm(b, quarters, 0.25);
    struct ir_value *across = ir_ffma(b, turn, small, large);
    struct ir_value *t = ir_fdiv(b, ir_ffma(b, ir_fneg(b, turn), large, small), across);

    struct opencl_pair known = opencl_pair_of(b, ir_f64(b, 0));
    for (size_t i = 1; i < ARRAY_COUNT(turns) / 2; i++) {
        struct ir_value *is_this = ir_feq_imm(b, quarters, (double)i);
        known.high = opencl_override(b, known.high, is_this, turns[2 * i]);
        known.low = opencl_override(b, known.low, is_this, turns[2 * i + 1]);
    }
    struct ir_value *square = ir_fmul(b, t, t);
    struct ir_value *tail = lower_polynomial(b, square, series, ARRAY_COUNT(series));
    return ir_fadd(b, known.high, ir_fadd(b, t, ir_ffma(b, ir_fmul(b, t, square), tail, known.low)));
}

/* share * pi - angle, where the condition holds. */
static struct ir_value *reflect_if(struct ir_builder *b, struct ir_value *angle, struct ir_value *condition,
                                   double share)
{
    struct ir_value *reflected =
        ir_fsub(b, ir_f64(b, share * OPENCL_PI.high), ir_fsub_imm(b, angle, share * OPENCL_PI.low));
    return ir_select(b, condition, reflected, angle);
}

struct ir_value *opencl_precise_atan2(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    struct ir_value *up = ir_fabs(b, x), *across = ir_fabs(b, y);
    struct ir_value *is_steep = ir_flt(b, across, up);
    struct ir_value *small = ir_select(b, is_steep, across, up), *large = ir_select(b, is_steep, up, across);

    struct ir_value *is_infinite = ir_feq_imm(b, large, INFINITY);
    struct ir_value *both_infinite = ir_feq_imm(b, small, INFINITY);
    struct ir_value *vanished = opencl_override(b, ir_fmul_imm(b, small, 0), both_infinite, 1);
    small = ir_select(b, is_infinite, vanished, small);
    large = opencl_override(b, large, ir_ior(b, is_infinite, ir_feq_imm(b, large, 0)), 1);

    struct ir_value *angle = reflect_if(b, first_octant(b, small, large), is_steep, 0.5);
    return lower_copysign(b, reflect_if(b, angle, opencl_has_minus(b, y), 1), x);
}

struct ir_value *opencl_precise_atan(struct ir_builder *b, struct ir_value *x)
{
    return opencl_precise_atan2(b, x, ir_f64(b, 1));
}

static struct ir_value *other_side(struct ir_builder *b, struct ir_value *x)
{
    return ir_fsqrt(b, ir_ffma(b, ir_fneg(b, x), x, ir_f64(b, 1)));
}

struct ir_value *opencl_precise_asin(struct ir_builder *b, struct ir_value *x)
{
    return opencl_precise_atan2(b, x, other_side(b, x));
}

struct ir_value *opencl_precise_acos(struct ir_builder *b, struct ir_value *x)
{
    return opencl_precise_atan2(b, other_side(b, x), x);
}

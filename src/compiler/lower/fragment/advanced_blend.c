/* The operations of VK_EXT_blend_operation_advanced, in the specification's terms.
 *
 * Most split a pixel into the part that both colours cover, where a function mixes them, and the two parts that one
 * covers alone. The rest work on premultiplied colours. */
#include "compiler/lower/fragment/internal.h"
#include "state/state.h"

#define OP(name) VK_BLEND_OP_##name##_EXT

struct rgb {
    struct ir_value *of[3];
};

static struct ir_value *one_minus(struct ir_builder *b, struct ir_value *x)
{
    return ir_fsub(b, ir_f32(b, 1), x);
}

static struct ir_value *divide_or_zero(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    struct ir_value *quotient = ir_fdiv(b, x, y);
    return ir_select(b, ir_feq_imm(b, y, 0), ir_f32(b, 0), quotient);
}

/* `low` where x is the limit at most. */
static struct ir_value *up_to(struct ir_builder *b, struct ir_value *x, float limit, struct ir_value *low,
                              struct ir_value *high)
{
    return ir_select(b, ir_fle_imm(b, x, limit), low, high);
}

/* `low` where x is less than the limit. */
static struct ir_value *below(struct ir_builder *b, struct ir_value *x, float limit, struct ir_value *low,
                              struct ir_value *high)
{
    return ir_select(b, ir_flt_imm(b, x, limit), low, high);
}

static struct ir_value *hard_light(struct ir_builder *b, struct ir_value *s, struct ir_value *d)
{
    struct ir_value *dark = ir_fmul(b, ir_fadd(b, s, s), d), *rest = ir_fmul_imm(b, one_minus(b, s), 2);
    return up_to(b, s, 0.5F, dark, one_minus(b, ir_fmul(b, rest, one_minus(b, d))));
}

static struct ir_value *soft_light(struct ir_builder *b, struct ir_value *s, struct ir_value *d)
{
    struct ir_value *cubic = ir_fmul(b, d, ir_ffma(b, ir_ffma(b, d, ir_f32(b, 16), ir_f32(b, -12)), d, ir_f32(b, 3)));
    struct ir_value *light = up_to(b, d, 0.25F, cubic, ir_fsub(b, ir_fsqrt(b, d), d));
    struct ir_value *change = up_to(b, s, 0.5F, ir_fmul(b, d, one_minus(b, d)), light);
    return ir_ffma(b, ir_ffma(b, s, ir_f32(b, 2), ir_f32(b, -1)), change, d);
}

static struct ir_value *dodge(struct ir_builder *b, struct ir_value *s, struct ir_value *d)
{
    return below(b, s, 1, ir_fmin_imm(b, ir_fdiv(b, d, one_minus(b, s)), 1), ir_f32(b, 1));
}

static struct ir_value *burn(struct ir_builder *b, struct ir_value *s, struct ir_value *d)
{
    return up_to(b, s, 0, ir_f32(b, 0), one_minus(b, ir_fmin_imm(b, ir_fdiv(b, one_minus(b, d), s), 1)));
}

/* What these leave unused is dropped. */
static struct ir_value *mix_channel(struct ir_builder *b, VkBlendOp op, struct ir_value *s, struct ir_value *d)
{
    struct ir_value *zero = ir_f32(b, 0), *one = ir_f32(b, 1);
    struct ir_value *sum = ir_fadd(b, s, d), *product = ir_fmul(b, s, d);
    struct ir_value *twice = ir_fadd(b, s, s), *excess = ir_fsub(b, twice, one);
    switch (op) {
    case OP(SRC):
    case OP(SRC_OVER):
    case OP(SRC_IN):
    case OP(SRC_ATOP): return s;
    case OP(DST):
    case OP(DST_OVER):
    case OP(DST_IN):
    case OP(DST_ATOP): return d;
    case OP(MULTIPLY): return product;
    case OP(SCREEN): return ir_fsub(b, sum, product);
    case OP(OVERLAY): return hard_light(b, d, s);
    case OP(DARKEN): return ir_fmin(b, s, d);
    case OP(LIGHTEN): return ir_fmax(b, s, d);
    case OP(COLORDODGE): return up_to(b, d, 0, zero, dodge(b, s, d));
    case OP(COLORBURN): return below(b, d, 1, burn(b, s, d), one);
    case OP(HARDLIGHT): return hard_light(b, s, d);
    case OP(SOFTLIGHT): return soft_light(b, s, d);
    case OP(DIFFERENCE): return ir_fabs(b, ir_fsub(b, d, s));
    case OP(EXCLUSION): return ir_ffma(b, product, ir_f32(b, -2), sum);
    case OP(INVERT): return one_minus(b, d);
    case OP(INVERT_RGB): return ir_fmul(b, s, one_minus(b, d));
    case OP(LINEARDODGE): return ir_fmin(b, sum, one);
    case OP(LINEARBURN): return ir_fmax(b, ir_fsub(b, sum, one), zero);
    case OP(VIVIDLIGHT): {
        struct ir_value *dark = burn(b, twice, d);
        return below(b, s, 0.5F, dark, dodge(b, excess, d));
    }
    case OP(LINEARLIGHT): return ir_saturate(b, ir_fadd(b, excess, d));
    case OP(PINLIGHT): {
        struct ir_value *raised = ir_fmax(b, excess, zero), *lowered = ir_fmin(b, twice, d);
        return ir_select(b, ir_flt(b, d, excess), raised, lowered);
    }

    default: return zero;
    }
}

static struct ir_value *least(struct ir_builder *b, struct rgb color)
{
    return ir_fmin(b, ir_fmin(b, color.of[0], color.of[1]), color.of[2]);
}

static struct ir_value *greatest(struct ir_builder *b, struct rgb color)
{
    return ir_fmax(b, ir_fmax(b, color.of[0], color.of[1]), color.of[2]);
}

static struct ir_value *luminosity(struct ir_builder *b, struct rgb color)
{
    return ir_ffma(b, color.of[2], ir_f32(b, 0.11F),
                   ir_ffma(b, color.of[1], ir_f32(b, 0.59F), ir_fmul_imm(b, color.of[0], 0.3)));
}

/* Where `extreme` is past `limit`, draws the colour towards its grey until it no longer is. */
static struct rgb pull_in(struct ir_builder *b, struct rgb color, struct ir_value *grey, struct ir_value *extreme,
                          float limit)
{
    struct ir_value *past = limit > 0 ? ir_flt(b, ir_f32(b, limit), extreme) : ir_flt_imm(b, extreme, limit);
    struct ir_value *room = ir_fsub(b, ir_f32(b, limit), grey),
                    *scale = divide_or_zero(b, room, ir_fsub(b, extreme, grey));
    for (uint32_t i = 0; i < 3; i++)
        color.of[i] = ir_select(b, past, ir_ffma(b, ir_fsub(b, color.of[i], grey), scale, grey), color.of[i]);
    return color;
}

static struct rgb with_luminosity(struct ir_builder *b, struct rgb color, struct rgb model)
{
    struct ir_value *grey = luminosity(b, model), *change = ir_fsub(b, grey, luminosity(b, color));
    for (uint32_t i = 0; i < 3; i++)
        color.of[i] = ir_fadd(b, color.of[i], change);
    struct ir_value *low = least(b, color), *high = greatest(b, color);
    return pull_in(b, pull_in(b, color, grey, low, 0), grey, high, 1);
}

static struct rgb with_saturation(struct ir_builder *b, struct rgb color, struct rgb model)
{
    struct ir_value *low = least(b, color), *own = ir_fsub(b, greatest(b, color), low);
    struct ir_value *model_low = least(b, model);
    struct ir_value *scale = divide_or_zero(b, ir_fsub(b, greatest(b, model), model_low), own);
    for (uint32_t i = 0; i < 3; i++)
        color.of[i] = ir_fmul(b, ir_fsub(b, color.of[i], low), scale);
    return color;
}

/* The result jumps where the sum is one, so the rounding of a stored colour must not keep it from getting there. */
static struct rgb hard_mix(struct ir_builder *b, const struct format_info *format, struct rgb s, struct rgb d)
{
    for (uint32_t i = 0; i < 3; i++) {
        const float half_step =
            format->numeric == FORMAT_UNORM ? 0.5F / (float)((1U << MAX(format->channels[i].bits, 1)) - 1) : 0;
        s.of[i] = below(b, ir_fadd(b, s.of[i], d.of[i]), 1 - half_step, ir_f32(b, 0), ir_f32(b, 1));
    }
    return s;
}

static struct rgb mix(struct ir_builder *b, const struct lower_color_key *key, struct rgb s, struct rgb d)
{
    const VkBlendOp op = key->color.op;
    switch (op) {
    case OP(HARDMIX): return hard_mix(b, format_info(key->format), s, d);
    case OP(HSL_HUE): return with_luminosity(b, with_saturation(b, s, d), d);
    case OP(HSL_SATURATION): return with_luminosity(b, with_saturation(b, d, s), d);
    case OP(HSL_COLOR): return with_luminosity(b, s, d);
    case OP(HSL_LUMINOSITY): return with_luminosity(b, d, s);
    default:
        for (uint32_t i = 0; i < 3; i++)
            s.of[i] = mix_channel(b, op, s.of[i], d.of[i]);
        return s;
    }
}

enum { BOTH = 1, SOURCE_ALONE = 2, DESTINATION_ALONE = 4 };

static uint32_t kept_parts(VkBlendOp op)
{
    switch (op) {
    case OP(ZERO): return 0;
    case OP(SRC):
    case OP(DST_ATOP): return BOTH | SOURCE_ALONE;
    case OP(DST):
    case OP(SRC_ATOP):
    case OP(INVERT):
    case OP(INVERT_RGB): return BOTH | DESTINATION_ALONE;
    case OP(SRC_IN):
    case OP(DST_IN): return BOTH;
    case OP(SRC_OUT): return SOURCE_ALONE;
    case OP(DST_OUT): return DESTINATION_ALONE;
    case OP(XOR): return SOURCE_ALONE | DESTINATION_ALONE;
    default: return BOTH | SOURCE_ALONE | DESTINATION_ALONE;
    }
}

/* The part that both cover. Each covers the rest of its own alpha alone. */
static struct ir_value *overlap_of(struct ir_builder *b, uint32_t overlap, struct ir_value *s, struct ir_value *d)
{
    if (overlap == VK_BLEND_OVERLAP_CONJOINT_EXT)
        return ir_fmin(b, s, d);
    return overlap == VK_BLEND_OVERLAP_DISJOINT_EXT ? ir_fmax_imm(b, ir_fsub_imm(b, ir_fadd(b, s, d), 1), 0)
                                                    : ir_fmul(b, s, d);
}

static struct rgb straight(struct ir_builder *b, struct ir_value *const color[4], bool is_straight)
{
    struct rgb result;
    for (uint32_t i = 0; i < 3; i++)
        result.of[i] = is_straight ? color[i] : divide_or_zero(b, color[i], color[3]);
    return result;
}

static void blend_parts(struct ir_builder *b, const struct lower_color_key *key, struct ir_value *const source[4],
                        struct ir_value *const destination[4], struct ir_value *results[4])
{
    struct rgb colors[3];
    colors[1] = straight(b, source, key->advanced & STATE_BLEND_STRAIGHT_SOURCE);
    colors[2] = straight(b, destination, key->advanced & STATE_BLEND_STRAIGHT_DESTINATION);
    colors[0] = mix(b, key, colors[1], colors[2]);
    struct ir_value *weights[3] = {overlap_of(b, key->advanced & STATE_BLEND_OVERLAP, source[3], destination[3])};
    weights[1] = ir_fsub(b, source[3], weights[0]);
    weights[2] = ir_fsub(b, destination[3], weights[0]);

    for (uint32_t i = 0; i < 4; i++) {
        results[i] = ir_f32(b, 0);
        UTIL_FOR_EACH_BIT(part, kept_parts(key->color.op))
            results[i] = ir_ffma(b, weights[part], i < 3 ? colors[part].of[i] : ir_f32(b, 1), results[i]);
    }
}

/* `s` and `d` are premultiplied. */
static struct ir_value *premultiplied_channel(struct ir_builder *b, VkBlendOp op, struct ir_value *const s[4],
                                              struct ir_value *const d[4], uint32_t i)
{
    struct ir_value *sum = ir_fadd(b, s[i], d[i]), *alphas = ir_fadd(b, s[3], d[3]), *alpha = ir_fmin_imm(b, alphas, 1);
    switch (op) {
    case OP(PLUS): return sum;
    case OP(PLUS_CLAMPED): return ir_fmin_imm(b, sum, 1);
    case OP(PLUS_CLAMPED_ALPHA): return ir_fmin(b, sum, alpha);
    case OP(PLUS_DARKER): return ir_fmax_imm(b, ir_fsub(b, alpha, ir_fsub(b, alphas, sum)), 0);
    case OP(MINUS): return ir_fsub(b, d[i], s[i]);
    case OP(MINUS_CLAMPED): return ir_fmax_imm(b, ir_fsub(b, d[i], s[i]), 0);
    case OP(CONTRAST): {
        struct ir_value *middle = ir_fmul_imm(b, d[3], 0.5), *strength = ir_fsub(b, ir_fadd(b, s[i], s[i]), s[3]);
        return i < 3 ? ir_ffma(b, ir_fsub(b, d[i], middle), strength, middle) : d[3];
    }
    case OP(INVERT_OVG): return ir_ffma(b, s[3], one_minus(b, i < 3 ? ir_fadd(b, d[i], d[i]) : d[i]), d[i]);
    default: return i == (uint32_t)(op - OP(RED)) ? s[i] : d[i];
    }
}

static void blend_premultiplied(struct ir_builder *b, const struct lower_color_key *key,
                                struct ir_value *const source[4], struct ir_value *const destination[4],
                                struct ir_value *results[4])
{
    struct ir_value *s[4], *d[4];
    for (uint32_t i = 0; i < 4; i++) {
        s[i] = i < 3 && key->advanced & STATE_BLEND_STRAIGHT_SOURCE ? ir_fmul(b, source[i], source[3]) : source[i];
        d[i] = i < 3 && key->advanced & STATE_BLEND_STRAIGHT_DESTINATION ? ir_fmul(b, destination[i], destination[3])
                                                                         : destination[i];
    }
    for (uint32_t i = 0; i < 4; i++)
        results[i] = premultiplied_channel(b, key->color.op, s, d, i);
}

void lower_blend_advanced(struct ir_builder *b, const struct lower_color_key *key, struct ir_value *const source[4],
                          struct ir_value *const destination[4], struct ir_value *results[4])
{
    (key->color.op < OP(PLUS) ? blend_parts : blend_premultiplied)(b, key, source, destination, results);
    for (uint32_t i = 0; i < 3 && key->advanced & STATE_BLEND_STRAIGHT_DESTINATION; i++)
        results[i] = divide_or_zero(b, results[i], results[3]);
}

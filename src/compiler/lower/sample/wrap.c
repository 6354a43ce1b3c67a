/* From a coordinate to texels: scaling, offsets and the address modes.
 *
 * The repeating modes reduce the coordinate to one period while it is still a float, so no integer division is needed
 * unless an offset moves it out again. Each mode ends in a clamp, which is what keeps NaNs and infinities safe. */
#include "compiler/lower/sample/sample.h"

/* Far outside any image, and small enough for a position in fixed point. */
#define FAR_TEXELS 0x1p22

static struct ir_value *fraction(struct ir_builder *b, struct ir_value *x)
{
    return ir_fsub(b, x, ir_ffloor(b, x));
}

/* The remainder that is never negative. Exact below 2^22: the half keeps the quotient away from whole numbers. */
static struct ir_value *modulo(struct ir_builder *b, struct ir_value *texel, struct ir_value *period)
{
    struct ir_value *centre = ir_fadd_imm(b, ir_i2f32(b, texel), 0.5);
    struct ir_value *quotient = ir_fdiv(b, centre, ir_i2f32(b, period));
    return ir_isub(b, texel, ir_imul(b, ir_f2i32(b, ir_ffloor(b, quotient)), period));
}

static struct ir_value *reduce_to_period(struct ir_builder *b, VkSamplerAddressMode mode, struct ir_value *coord)
{
    switch (mode) {
    case VK_SAMPLER_ADDRESS_MODE_REPEAT: return fraction(b, coord);
    case VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT: return ir_fmul_imm(b, fraction(b, ir_fmul_imm(b, coord, 0.5)), 2);
    default: return coord;
    }
}

static struct ir_value *scale_of(const struct sample_state *state, struct ir_value *size)
{
    return state->key.unnormalized ? ir_f32(state->b, 1) : ir_i2f32(state->b, size);
}

/* An F32, in which a texel is SAMPLE_WEIGHT_ONE. That factor goes with what is the same for most samples. */
static struct ir_value *from_first_centre(const struct sample_state *state, struct ir_value *coord,
                                          struct ir_value *scale)
{
    struct ir_builder *b = state->b;
    struct ir_value *shared = state->key.first_level_only ? scale : coord, *other = shared == scale ? coord : scale;
    return ir_ffma(b, ir_fmul_imm(b, shared, SAMPLE_WEIGHT_ONE), other, ir_f32(b, -0.5F * SAMPLE_WEIGHT_ONE));
}

/* The first texel, and the weight of the second. A conversion that overflows gives the lowest integer, so only the
 * upper side needs a bound. */
static struct ir_value *first_texel(const struct sample_state *state, struct ir_value *coord, struct ir_value *size,
                                    bool unbounded, struct ir_value **weight)
{
    struct ir_builder *b = state->b;
    struct ir_value *scale = scale_of(state, size);

    struct ir_value *nearest = ir_fmul(b, coord, scale);
    if (unbounded)
        nearest = ir_fclamp(b, nearest, ir_f32(b, -FAR_TEXELS), ir_f32(b, FAR_TEXELS));
    nearest = ir_f2i32(b, ir_ffloor(b, nearest));

    struct ir_value *position = from_first_centre(state, coord, scale);
    if (unbounded)
        position = ir_fmin_imm(b, position, FAR_TEXELS * SAMPLE_WEIGHT_ONE);
    position = ir_round2i32(b, position);

    *weight = ir_select(b, state->linear, ir_iand_imm(b, position, SAMPLE_WEIGHT_ONE - 1), ir_u32(b, 0));
    return ir_select(b, state->linear, ir_ishr_imm(b, position, SAMPLE_WEIGHT_BITS), nearest);
}

struct sample_span sample_wrap(const struct sample_state *state, uint32_t axis, struct ir_value *coord,
                               struct ir_value *size)
{
    struct ir_builder *b = state->b;
    VkSamplerAddressMode mode = state->modes[axis];
    struct ir_value *offset = state->offsets[axis];
    struct ir_value *zero = ir_u32(b, 0);
    struct ir_value *last = ir_isub_imm(b, size, 1);
    bool repeats = mode == VK_SAMPLER_ADDRESS_MODE_REPEAT || mode == VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT;

    struct sample_span span = {.outside = {ir_bool(b, false), ir_bool(b, false)}};
    struct ir_value *first = first_texel(state, reduce_to_period(b, mode, coord), size, !repeats, &span.weight);
    if (offset)
        first = ir_iadd(b, first, offset);

    if (state->seamless) {
        span.texels[0] = ir_iclamp(b, first, ir_u32(b, UINT32_MAX), last);
        span.texels[1] = ir_iadd_imm(b, span.texels[0], 1);
        return span;
    }
    if (mode == VK_SAMPLER_ADDRESS_MODE_REPEAT) {
        /* As unsigned numbers, -1 is above the last texel, and only `size` itself is not below `size`. */
        span.texels[0] = ir_umin(b, offset ? modulo(b, first, size) : first, last);
        struct ir_value *next = ir_iadd_imm(b, span.texels[0], 1);
        span.texels[1] = ir_umin(b, next, ir_isub(b, span.texels[0], last));
        return span;
    }

    for (uint32_t i = 0; i < 2; i++) {
        struct ir_value *texel = ir_iadd_imm(b, first, i);
        if (mode == VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT) {
            if (offset)
                texel = modulo(b, texel, ir_ishl_imm(b, size, 1));
            texel = ir_imin(b, texel, ir_isub(b, ir_iadd(b, size, last), texel));
        } else if (mode == VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE) {
            texel = ir_ixor(b, texel, ir_ishr_imm(b, texel, 31));
        } else if (mode == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER) {
            span.outside[i] = ir_ult(b, last, texel);
        }
        span.texels[i] = ir_iclamp(b, texel, zero, last);
    }
    return span;
}

/* Clamping the position, and not its two texels, leaves no weight beyond an edge. Without one the two are the same. */
static struct sample_span clamp_position(const struct sample_state *state, struct ir_value *coord,
                                         struct ir_value *size)
{
    struct ir_builder *b = state->b;
    struct ir_value *last = ir_ffma(b, ir_i2f32(b, size), ir_f32(b, SAMPLE_WEIGHT_ONE), ir_f32(b, -SAMPLE_WEIGHT_ONE));
    struct ir_value *position = from_first_centre(state, coord, scale_of(state, size));
    position = ir_round2i32(b, ir_fclamp(b, position, ir_f32(b, 0), last));
    struct sample_span span = {.outside = {ir_bool(b, false), ir_bool(b, false)}};
    span.texels[0] = ir_ushr_imm(b, position, SAMPLE_WEIGHT_BITS);
    span.texels[1] = ir_ushr_imm(b, ir_iadd_imm(b, position, SAMPLE_WEIGHT_ONE - 1), SAMPLE_WEIGHT_BITS);
    span.weight = ir_iand_imm(b, position, SAMPLE_WEIGHT_ONE - 1);
    return span;
}

struct sample_span sample_wrap_to_filter(const struct sample_state *state, uint32_t axis, struct ir_value *coord,
                                         struct ir_value *size)
{
    const bool clamps = state->modes[axis] == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE && !state->seamless &&
                        !state->offsets[axis] && ir_is_bits(state->linear, true);
    const bool repeats = state->modes[axis] == VK_SAMPLER_ADDRESS_MODE_REPEAT && !ir_is_bits(state->linear, false);
    struct sample_span span = clamps ? clamp_position(state, coord, size) : sample_wrap(state, axis, coord, size);
    span.paired = axis == 0 && (clamps || repeats) && image_wraps(&state->view) && !state->view.residency;
    return span;
}

/* The level of detail. Lengths stay squared until the logarithm halves them, so the usual path has no square root. */
#include "compiler/lower/sample/sample.h"

/* Half the base-2 logarithm, within 0.0005, and exact at powers of two; plus the bias, and times SAMPLE_WEIGHT_ONE. The
 * polynomial is a minimax fit of log2(1 + m) on [0, 1] that is exact at both ends. Zero counts as 2^-127, and a NaN of
 * either sign gives more than any level. */
static struct ir_value *half_log2(struct ir_builder *b, struct ir_value *x, struct ir_value *bias)
{
    const float half = 0.5F * SAMPLE_WEIGHT_ONE, unit = 0x1p-23F; /* Of the mantissa, which stays a whole number. */
    struct ir_value *bits = ir_as_u32(b, x);
    struct ir_value *exponent = ir_i2f32(b, ir_ushr_imm(b, bits, 23));
    struct ir_value *m = ir_i2f32(b, ir_iand_imm(b, bits, 0x7fffff));
    struct ir_value *sum = ir_f32(b, 0.1592F * half * unit * unit * unit);
    sum = ir_ffma(b, sum, m, ir_f32(b, -0.582F * half * unit * unit));
    sum = ir_ffma(b, sum, m, ir_f32(b, 1.4228F * half * unit));
    struct ir_value *start = ir_ffma(b, bias, ir_f32(b, SAMPLE_WEIGHT_ONE), ir_f32(b, -127 * half));
    return ir_ffma(b, sum, m, ir_ffma(b, exponent, ir_f32(b, half), start));
}

static bool is_one_swizzle(struct ir_value *const gradient[3], uint32_t axes)
{
    bool same = true;
    for (uint32_t axis = 0; axis < axes; axis++)
        same &= gradient[axis]->op == IR_OP_swizzle && gradient[axis]->imm.bits == gradient[0]->imm.bits;
    return same;
}

/* In texels of the first level. A quad's two implicit gradients are lanes of the same values, so they are measured
 * where they are, both at once. */
static struct ir_value *squared_length(const struct sample_state *state, struct ir_value *const gradient[3])
{
    struct ir_builder *b = state->b;
    struct image_level level = image_level(&state->view, NULL);
    const bool in_place = is_one_swizzle(gradient, state->axes);
    struct ir_value *sum = NULL;
    for (uint32_t axis = 0; axis < state->axes; axis++) {
        struct ir_value *change = in_place ? gradient[axis]->src[0] : gradient[axis];
        struct ir_value *texels = ir_fmul(b, change, ir_i2f32(b, level.size[axis]));
        sum = sum ? ir_ffma(b, texels, texels, sum) : ir_fmul(b, texels, texels);
    }
    return in_place ? ir_swizzle(b, sum, gradient[0]->imm.bits) : sum;
}

/* Fills in the line of samples, and returns the squared length that is left for each. */
static struct ir_value *spread_over_line(const struct sample_state *state, const struct sample_point *point,
                                         struct ir_value *const squares[2], struct sample_lod *lod)
{
    struct ir_builder *b = state->b;
    struct ir_value *y_is_longer = ir_flt(b, squares[0], squares[1]);
    struct ir_value *longer = ir_select(b, y_is_longer, squares[1], squares[0]);
    struct ir_value *shorter = ir_select(b, y_is_longer, squares[0], squares[1]);
    for (uint32_t axis = 0; axis < state->axes; axis++)
        lod->line[axis] = ir_select(b, y_is_longer, point->gradients[1][axis], point->gradients[0][axis]);

    struct ir_value *limit = ir_fmin_imm(b, SAMPLE_FIELD(state, max_anisotropy), ABI_MAX_ANISOTROPY);
    struct ir_value *ratio = ir_fclamp(b, ir_fsqrt(b, ir_fdiv(b, longer, shorter)), ir_f32(b, 1), limit);
    /* Samples less than a texel apart add nothing, and neither does one more for a ratio just above a whole number. */
    struct ir_value *useful = ir_fmin(b, ir_fsqrt(b, longer), ratio);
    lod->count = ir_fmax_imm(b, ir_fceil(b, ir_fsub_imm(b, useful, 1.0 / 16)), 1);
    return ir_fdiv(b, longer, ir_fmul(b, ratio, ratio));
}

struct sample_lod sample_find_lod(const struct sample_state *state, const struct image_operation *operation,
                                  const struct sample_point *point)
{
    struct ir_builder *b = state->b;
    struct ir_value *const *operands = operation->operands;
    struct sample_lod lod = {0};

    struct ir_value *bias = SAMPLE_FIELD(state, lod_bias);
    if (operands[IMAGE_BIAS]) {
        bias = ir_fadd(b, bias, operands[IMAGE_BIAS]);
        bias = ir_fclamp(b, bias, ir_f32(b, -(float)ABI_MAX_LOD_BIAS), ir_f32(b, ABI_MAX_LOD_BIAS));
    }
    if (point->gradients[0][0]) {
        struct ir_value *squares[2];
        for (uint32_t i = 0; i < 2; i++)
            squares[i] = squared_length(state, point->gradients[i]);
        lod.biased = half_log2(b,
                               state->key.anisotropic ? spread_over_line(state, point, squares, &lod)
                                                      : ir_fmax(b, squares[0], squares[1]),
                               bias);
    } else {
        lod.biased =
            ir_fmul_imm(b, operands[IMAGE_LOD] ? ir_fadd(b, operands[IMAGE_LOD], bias) : bias, SAMPLE_WEIGHT_ONE);
    }

    struct ir_value *range =
        ir_load_field(b, IR_U32, state->sampler, offsetof(struct abi_sampler_descriptor, lod_range));
    lod.lowest = ir_i2f32(b, ir_ibits(b, range, 0, 16));
    lod.highest = ir_i2f32(b, ir_ibits(b, range, 16, 16));
    if (operands[IMAGE_MIN_LOD])
        lod.lowest = ir_fmax(b, ir_fmul_imm(b, operands[IMAGE_MIN_LOD], SAMPLE_WEIGHT_ONE), lod.lowest);
    return lod;
}

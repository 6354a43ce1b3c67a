/* Filtering within one level: loads a footprint, replaces and compares its texels, and blends them.
 *
 * Every blend gives its first colour exactly when the second has no weight or is equal to it. */
#include "compiler/lower/sample/sample.h"

struct sample_color sample_color_variable(struct ir_builder *b, struct sample_color initial)
{
    struct sample_color variable = {0};
    for (uint32_t i = 0; i < 4 && initial.words[i]; i++)
        variable.words[i] = ir_variable_from(b, initial.words[i]);
    return variable;
}

void sample_color_set(struct ir_builder *b, struct sample_color variable, struct sample_color color)
{
    for (uint32_t i = 0; i < 4 && variable.words[i]; i++)
        ir_set(b, variable.words[i], color.words[i]);
}

struct sample_color sample_color_get(struct ir_builder *b, struct sample_color variable)
{
    struct sample_color color = {0};
    for (uint32_t i = 0; i < 4 && variable.words[i]; i++)
        color.words[i] = ir_get(b, variable.words[i]);
    return color;
}

static struct ir_value *blend_word(const struct sample_state *state, struct ir_value *first, struct ir_value *second,
                                   struct ir_value *weight)
{
    struct ir_builder *b = state->b;
    if (first == second)
        return first;
    if (state->packed)
        return sample_blend_halves(b, first, second, weight);
    if (state->key.reduction != VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE) {
        bool minimum = state->key.reduction == VK_SAMPLER_REDUCTION_MODE_MIN;
        struct ir_value *extreme = minimum ? ir_fmin(b, first, second) : ir_fmax(b, first, second);
        return ir_select(b, ir_ieq_imm(b, weight, 0), first, extreme);
    }
    struct ir_value *share = ir_fmul_imm(b, ir_i2f32(b, weight), 1.0 / SAMPLE_WEIGHT_ONE);
    return ir_ffma(b, ir_fsub(b, second, first), share, first);
}

struct sample_color sample_blend(const struct sample_state *state, struct sample_color first,
                                 struct sample_color second, struct ir_value *weight)
{
    for (uint32_t i = 0; i < 4 && first.words[i]; i++)
        first.words[i] = blend_word(state, first.words[i], second.words[i], weight);
    return first;
}

static struct ir_value *border_channel(const struct sample_state *state, uint32_t channel)
{
    struct ir_builder *b = state->b;
    const struct format_info *format = state->view.format;
    bool integer = format_is_integer(format);
    size_t field = offsetof(struct abi_sampler_descriptor, border) + channel * sizeof(uint32_t);
    struct ir_value *value = ir_load_field(b, integer ? IR_U32 : IR_F32, state->sampler, field);
    switch (format->numeric) {
    case FORMAT_UNORM:
    case FORMAT_SRGB: return ir_saturate(b, value);
    case FORMAT_SNORM: return ir_fclamp(b, value, ir_f32(b, -1), ir_f32(b, 1));
    case FORMAT_UFLOAT: return ir_fmax_imm(b, value, 0);
    default: return value;
    }
}

static void replace_by_border(const struct sample_state *state, struct ir_value *outside, struct sample_color *texel)
{
    struct ir_value *border[4];
    for (uint32_t i = 0; i < 4; i++)
        border[i] = border_channel(state, i);
    if (format_is_integer(state->view.format))
        lower_clamp_integers(state->b, state->view.format, border);
    UTIL_FOR_EACH_BIT(i, state->view.format->channel_mask)
        texel->words[i] = ir_select(state->b, outside, border[i], texel->words[i]);
}

static struct ir_value *compare(struct ir_builder *b, VkCompareOp op, struct ir_value *reference,
                                struct ir_value *depth)
{
    switch (op) {
    case VK_COMPARE_OP_LESS: return ir_flt(b, reference, depth);
    case VK_COMPARE_OP_EQUAL: return ir_feq(b, reference, depth);
    case VK_COMPARE_OP_LESS_OR_EQUAL: return ir_fle(b, reference, depth);
    case VK_COMPARE_OP_GREATER: return ir_flt(b, depth, reference);
    case VK_COMPARE_OP_NOT_EQUAL: return ir_fne(b, reference, depth);
    case VK_COMPARE_OP_GREATER_OR_EQUAL: return ir_fle(b, depth, reference);
    default: return ir_bool(b, op == VK_COMPARE_OP_ALWAYS);
    }
}

static struct sample_color texel_color(const struct sample_state *state, const struct image_tap *tap,
                                       struct ir_value *outside)
{
    struct ir_builder *b = state->b;
    if (state->view.residency) {
        struct ir_value *hole = ir_select(b, outside, ir_f32(b, 0), tap->words[0]);
        return (struct sample_color){{hole, hole, hole, hole}};
    }

    struct sample_color texel;
    image_unpack_tap(&state->view, tap, texel.words);
    if (!ir_is_bits(outside, false))
        replace_by_border(state, outside, &texel);
    if (state->dref) {
        struct ir_value *passes = compare(b, state->key.compare_op, state->dref, texel.words[0]);
        texel.words[0] = ir_select(b, passes, ir_f32(b, 1), ir_f32(b, 0));
    }
    return texel;
}

/* A level, and a sample's place in it on each axis. */
struct footprint {
    struct image_level level;
    struct sample_span spans[3];
};

static struct footprint find_footprint(const struct sample_state *state, struct ir_value *level,
                                       struct ir_value *const coords[3], bool filters)
{
    struct ir_builder *b = state->b;
    struct footprint footprint = {.level = image_level(&state->view, level)};
    struct ir_value *zero = ir_u32(b, 0), *inside = ir_bool(b, false);
    footprint.spans[1] = (struct sample_span){{zero, zero}, {inside, inside}, zero};
    footprint.spans[2] = (struct sample_span){{state->layer, state->layer}, {inside, inside}, zero};
    /* Taps that cross an edge swap their axes, so even a view that is no cube must be square here. */
    if (state->seamless)
        footprint.level.size[0] = footprint.level.size[1] =
            ir_umin(b, footprint.level.size[0], footprint.level.size[1]);
    for (uint32_t axis = 0; axis < state->axes; axis++)
        footprint.spans[axis] =
            (filters ? sample_wrap_to_filter : sample_wrap)(state, axis, coords[axis], footprint.level.size[axis]);
    return footprint;
}

static struct ir_value *sheet_of_face(const struct sample_state *state, const struct footprint *footprint,
                                      struct ir_value *face)
{
    struct ir_builder *b = state->b;
    struct ir_value *sheet = state->layer ? ir_iadd(b, state->layer, face) : face;
    return ir_umin(b, sheet, ir_isub_imm(b, footprint->level.size[2], 1));
}

static void load_pair(const struct sample_state *state, const struct footprint *footprint, struct image_tap pair[2])
{
    struct ir_builder *b = state->b;
    const struct format_info *format = state->view.format;
    image_load_pair(&state->view, &footprint->level, pair);
    /* An infinity at the far edge of the image would show even without a weight. */
    if (state->modes[0] != VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE ||
        (format->numeric != FORMAT_SFLOAT && format->numeric != FORMAT_UFLOAT))
        return;
    struct ir_value *unweighted = ir_ieq_imm(b, footprint->spans[0].weight, 0);
    for (uint32_t i = 0; i < format_word_count(format); i++)
        pair[1].words[i] = ir_select(b, unweighted, pair[0].words[i], pair[1].words[i]);
}

/* `count` texels from `first` on, of the 2x2 square in one of the footprint's two sheets. */
static void load_square(const struct sample_state *state, const struct footprint *footprint, uint32_t sheet,
                        uint32_t first, uint32_t count, struct sample_color *texels)
{
    struct ir_builder *b = state->b;
    const struct sample_span *spans = footprint->spans;
    struct image_tap taps[4];
    for (uint32_t i = first; i < first + count; i++) {
        taps[i] = (struct image_tap){.x = spans[0].texels[i % 2], .y = spans[1].texels[i / 2]};
        taps[i].sheet = state->face ? sheet_of_face(state, footprint, state->face) : spans[2].texels[sheet];
    }
    /* The first texel alone, from a single level, is how a pass reads the pixels of the pass before. */
    uint32_t flags = first + count == 1 && !state->view.key.mipmapped ? IR_OFTEN_CONTIGUOUS : 0;
    for (uint32_t i = first; spans[0].paired && i < first + count; i += 2)
        load_pair(state, footprint, &taps[i]);
    if (!spans[0].paired)
        image_load_taps(&state->view, &footprint->level, &taps[first], count, NULL, flags);
    if (state->packed) {
        sample_pack_texels(state, &taps[first], count, texels);
        return;
    }
    for (uint32_t i = first; i < first + count; i++) {
        struct ir_value *outside = ir_ior(b, spans[0].outside[i % 2], spans[1].outside[i / 2]);
        texels[i - first] = texel_color(state, &taps[i], ir_ior(b, outside, spans[2].outside[sheet]));
    }
}

/* Three faces meet at a corner, so the fourth texel there is the mean of the others. */
static void average_corners(const struct sample_state *state, struct ir_value *const corners[4],
                            struct sample_color texels[4])
{
    struct ir_builder *b = state->b;
    struct ir_value *at_corner = ir_bool(b, false);
    struct sample_color variables[4];
    for (uint32_t i = 0; i < 4; i++) {
        at_corner = ir_ior(b, at_corner, corners[i]);
        variables[i] = sample_color_variable(b, texels[i]);
    }

    ir_push_if_odds(b, ir_any(b, at_corner), IR_RARELY);
    for (uint32_t i = 0; i < 4; i++) {
        UTIL_FOR_EACH_BIT(channel, state->view.format->channel_mask) {
            struct ir_value *opposite = texels[i ^ 3].words[channel];
            struct ir_value *excess = ir_fsub(b, texels[i ^ 1].words[channel], opposite);
            excess = ir_fadd(b, excess, ir_fsub(b, texels[i ^ 2].words[channel], opposite));
            struct ir_value *mean = ir_ffma(b, excess, ir_f32(b, 1.0F / 3), opposite);
            ir_set(b, variables[i].words[channel], ir_select(b, corners[i], mean, texels[i].words[channel]));
        }
    }
    ir_pop(b);
    for (uint32_t i = 0; i < 4; i++)
        texels[i] = sample_color_get(b, variables[i]);
}

static void load_seamless_square(const struct sample_state *state, const struct footprint *footprint,
                                 struct sample_color texels[4])
{
    struct ir_builder *b = state->b;
    const struct sample_span *spans = footprint->spans;
    struct ir_value *size = footprint->level.size[0];
    struct ir_value *corners[4], *crosses = ir_bool(b, false);
    struct image_tap taps[4], variables[4];
    for (uint32_t i = 0; i < 4; i++) {
        taps[i] = (struct image_tap){.x = spans[0].texels[i % 2], .y = spans[1].texels[i / 2], .sheet = state->face};
        struct ir_value *crosses_x = ir_ule(b, size, taps[i].x);
        struct ir_value *crosses_y = ir_ule(b, size, taps[i].y);
        corners[i] = ir_iand(b, crosses_x, crosses_y);
        if (i == 0 || i == 3)
            crosses = ir_ior(b, crosses, ir_ior(b, crosses_x, crosses_y));
        variables[i].x = ir_variable_from(b, taps[i].x);
        variables[i].y = ir_variable_from(b, taps[i].y);
        variables[i].sheet = ir_variable_from(b, taps[i].sheet);
    }

    ir_push_if(b, ir_any(b, crosses));
    for (uint32_t i = 0; i < 4; i++) {
        sample_cross_edge(b, &taps[i], size);
        ir_set(b, variables[i].x, taps[i].x);
        ir_set(b, variables[i].y, taps[i].y);
        ir_set(b, variables[i].sheet, taps[i].sheet);
    }
    ir_pop(b);

    /* Inactive lanes load too, and the variables hold anything for them. */
    struct ir_value *last = ir_isub_imm(b, size, 1);
    for (uint32_t i = 0; i < 4; i++) {
        taps[i].x = ir_umin(b, ir_get(b, variables[i].x), last);
        taps[i].y = ir_umin(b, ir_get(b, variables[i].y), last);
        taps[i].sheet = sheet_of_face(state, footprint, ir_get(b, variables[i].sheet));
    }
    image_load_taps(&state->view, &footprint->level, taps, 4, NULL, 0);
    for (uint32_t i = 0; i < 4; i++)
        texels[i] = texel_color(state, &taps[i], ir_bool(b, false));
    if (!format_is_integer(state->view.format) && state->key.reduction == VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE)
        average_corners(state, corners, texels);
}

void sample_footprint(const struct sample_state *state, struct ir_value *const coords[3], struct sample_color texels[4])
{
    struct footprint footprint = find_footprint(state, NULL, coords, false);
    if (state->seamless)
        load_seamless_square(state, &footprint, texels);
    else
        load_square(state, &footprint, 0, 0, 4, texels);
}

static struct sample_color filter_sheet(const struct sample_state *state, const struct footprint *footprint,
                                        uint32_t sheet)
{
    struct sample_color texels[4];
    if (state->seamless)
        load_seamless_square(state, footprint, texels);
    else
        load_square(state, footprint, sheet, 0, state->axes == 1 ? 2 : 4, texels);

    struct ir_value *across = footprint->spans[0].weight;
    struct sample_color color = sample_blend_texels(state, texels[0], texels[1], across);
    if (state->axes > 1)
        color = sample_blend(state, color, sample_blend_texels(state, texels[2], texels[3], across),
                             footprint->spans[1].weight);
    return color;
}

void sample_push_if_weighted(struct ir_builder *b, struct ir_value *weight)
{
    ir_push_if(b, ir_any(b, ir_ine_imm(b, weight, 0)));
}

static struct sample_color filter_row_lazily(const struct sample_state *state, const struct footprint *footprint,
                                             uint32_t row)
{
    struct ir_builder *b = state->b;
    struct sample_color texels[2];
    if (footprint->spans[0].paired) {
        load_square(state, footprint, 0, 2 * row, 2, texels);
        return sample_blend_texels(state, texels[0], texels[1], footprint->spans[0].weight);
    }
    load_square(state, footprint, 0, 2 * row, 1, &texels[0]);
    struct sample_color variable = sample_color_variable(b, sample_unblended(state, texels[0]));
    sample_push_if_weighted(b, footprint->spans[0].weight);
    load_square(state, footprint, 0, 2 * row + 1, 1, &texels[1]);
    sample_color_set(b, variable, sample_blend_texels(state, texels[0], texels[1], footprint->spans[0].weight));
    ir_pop(b);
    return sample_color_get(b, variable);
}

/* Passes and user interfaces mostly sample at the centres of texels, on both axes or on one. So a row or a column is
 * read only if some lane gives it a weight. */
static struct sample_color filter_lazily(const struct sample_state *state, const struct footprint *footprint)
{
    struct ir_builder *b = state->b;
    struct ir_value *weight = footprint->spans[1].weight;
    struct sample_color top = filter_row_lazily(state, footprint, 0);
    struct sample_color variable = sample_color_variable(b, top);
    sample_push_if_weighted(b, weight);
    sample_color_set(b, variable, sample_blend(state, top, filter_row_lazily(state, footprint, 1), weight));
    ir_pop(b);
    return sample_color_get(b, variable);
}

struct sample_color sample_filter_level(const struct sample_state *state, struct ir_value *level,
                                        struct ir_value *const coords[3])
{
    struct footprint footprint = find_footprint(state, level, coords, true);
    struct sample_color color;
    if (ir_is_bits(state->linear, false)) {
        load_square(state, &footprint, 0, 0, 1, &color);
        return sample_unblended(state, color);
    }
    if (state->axes == 2 && !level && !state->face && !state->dref && state->view.format->kind != FORMAT_COMPRESSED)
        return filter_lazily(state, &footprint);

    color = filter_sheet(state, &footprint, 0);
    if (state->axes == 3)
        color = sample_blend(state, color, filter_sheet(state, &footprint, 1), footprint.spans[2].weight);
    return color;
}

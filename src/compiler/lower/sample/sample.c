/* Samples, gathers and queries of the level of detail, from their operands to their results.
 *
 * The keys are first cut down to what the view and the operation can use, so the later steps need no such tests, and
 * emit only what can change the result. */
#include "compiler/lower/sample/sample.h"

static struct abi_sampler_key usable_key(const struct image_view *view, const struct image_operation *operation)
{
    struct abi_sampler_key key = operation->key.sampler;
    if (key.reduction > VK_SAMPLER_REDUCTION_MODE_MAX)
        key.reduction = VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE;
    if (operation->form.dim == LOWER_IMAGE_CUBE || view->key.ycbcr)
        key.unnormalized = false;
    if (view->key.has_min_lod)
        key.first_level_only = false;
    if (key.unnormalized || !view->key.mipmapped)
        key.first_level_only = true;
    if (format_is_integer(view->decoded))
        key.mag_linear = key.min_linear = key.mip_linear = key.anisotropic = false;
    if (key.unnormalized || view->key.ycbcr || key.reduction != VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE ||
        operation->form.dim == LOWER_IMAGE_1D)
        key.anisotropic = false;
    return key;
}

static struct sample_point read_point(struct ir_builder *b, const struct image_operation *operation)
{
    struct ir_value *const *operands = operation->operands;
    struct ir_value *zero = ir_f32(b, 0);
    bool has_gradients = !operands[IMAGE_LOD] && operation->form.op != LOWER_IMAGE_GATHER;
    struct sample_point point = {0};
    for (uint32_t axis = 0; axis < image_form_coords(operation->form); axis++) {
        point.coords[axis] = operands[IMAGE_COORD + axis] ? operands[IMAGE_COORD + axis] : zero;
        if (has_gradients) {
            point.gradients[0][axis] = operands[IMAGE_DDX + axis] ? operands[IMAGE_DDX + axis] : zero;
            point.gradients[1][axis] = operands[IMAGE_DDY + axis] ? operands[IMAGE_DDY + axis] : zero;
        }
    }
    return point;
}

static struct ir_value *select_layer(const struct image_view *view, struct ir_value *coord, uint32_t layer_sheets)
{
    struct ir_builder *b = view->b;
    /* A volume has fewer sheets in its later levels. */
    if (view->key.kind == ABI_IMAGE_VOLUME)
        return NULL;
    struct ir_value *layers = ir_udiv_imm(b, IMAGE_FIELD(view, sheets), layer_sheets);
    struct ir_value *last = ir_i2f32(b, ir_isub_imm(b, ir_umax_imm(b, layers, 1), 1));
    return ir_imul_imm(b, ir_round2i32(b, ir_fclamp(b, coord, ir_f32(b, 0), last)), layer_sheets);
}

static struct sample_state make_state(const struct image_view *view, const struct image_operation *operation)
{
    struct ir_builder *b = view->b;
    struct ir_value *const *operands = operation->operands;
    bool cube = operation->form.dim == LOWER_IMAGE_CUBE;
    uint32_t coord_count = image_form_coords(operation->form);
    struct sample_state state = {
        .b = b,
        .view = *view,
        .key = usable_key(view, operation),
        .sampler = operation->sampler,
        .axes = cube ? 2 : coord_count,
    };
    for (uint32_t axis = 0; axis < state.axes; axis++) {
        uint32_t mode = state.key.address_modes >> 3 * axis & 7;
        bool ignored = (cube && !state.key.non_seamless) || mode > VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE;
        state.modes[axis] = ignored ? VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE : (VkSamplerAddressMode)mode;
        state.offsets[axis] = operands[IMAGE_OFFSET + axis];
    }
    bool filters = state.key.mag_linear || state.key.min_linear || operation->form.op == LOWER_IMAGE_GATHER;
    state.seamless = cube && !state.key.non_seamless && filters && !view->key.ycbcr;

    if (operands[IMAGE_COORD + coord_count])
        state.layer = select_layer(view, operands[IMAGE_COORD + coord_count], cube ? SAMPLE_CUBE_FACES : 1);
    if (operands[IMAGE_DREF] && !format_is_integer(view->decoded)) {
        bool normalized = view->decoded->numeric == FORMAT_UNORM;
        state.dref = normalized ? ir_saturate(b, operands[IMAGE_DREF]) : operands[IMAGE_DREF];
    }
    /* Holes are filtered as a colour is, so that exactly the texels with a weight count. */
    if (view->residency) {
        state.view.decoded = format_info(VK_FORMAT_R32G32B32A32_SFLOAT);
        state.key.reduction = VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE;
    }
    return state;
}

/* The level that is read, with a fraction if two are blended. */
static struct ir_value *level_position(const struct sample_state *state, const struct sample_lod *lod)
{
    struct ir_builder *b = state->b;
    if (state->key.first_level_only)
        return ir_u32(b, 0);
    struct ir_value *last = ir_ishl_imm(b, ir_isub_imm(b, IMAGE_FIELD(&state->view, levels), 1), SAMPLE_WEIGHT_BITS);
    struct ir_value *first = state->view.key.has_min_lod ? IMAGE_FIELD(&state->view, min_lod) : ir_u32(b, 0);
    first = ir_i2f32(b, first);
    last = ir_i2f32(b, last);
    /* The two ranges become one, which all lanes share. */
    struct ir_value *lowest = ir_fclamp(b, lod->lowest, first, last),
                    *highest = ir_fclamp(b, lod->highest, first, last);
    struct ir_value *position = ir_round2i32(b, ir_fclamp(b, lod->biased, lowest, highest));
    if (state->key.mip_linear)
        return position;
    /* A tie goes to the finer level. */
    return ir_iand_imm(b, ir_iadd_imm(b, position, SAMPLE_WEIGHT_ONE / 2 - 1), -SAMPLE_WEIGHT_ONE);
}

static struct sample_color filter_levels(const struct sample_state *state, const struct sample_lod *lod,
                                         struct ir_value *const coords[3])
{
    struct ir_builder *b = state->b;
    if (state->key.first_level_only)
        return sample_unpack(state, sample_filter_level(state, NULL, coords));

    struct ir_value *position = level_position(state, lod);
    struct ir_value *finer = ir_ushr_imm(b, position, SAMPLE_WEIGHT_BITS);
    struct sample_color color = sample_filter_level(state, finer, coords);
    if (!state->key.mip_linear)
        return sample_unpack(state, color);

    /* Rounding up keeps a lane without a weight, which may be at the last level, in the level that it has read. */
    struct ir_value *weight = ir_iand_imm(b, position, SAMPLE_WEIGHT_ONE - 1);
    struct sample_color variable = sample_color_variable(b, color);
    sample_push_if_weighted(b, weight);
    struct ir_value *coarser = ir_ushr_imm(b, ir_iadd_imm(b, position, SAMPLE_WEIGHT_ONE - 1), SAMPLE_WEIGHT_BITS);
    sample_color_set(b, variable, sample_blend(state, color, sample_filter_level(state, coarser, coords), weight));
    ir_pop(b);
    return sample_unpack(state, sample_color_get(b, variable));
}

/* The mean of samples spread evenly along the longer gradient, kept as a running mean so that equal samples give
 * their value exactly. All lanes go through the loop until the last has had its share. */
static struct sample_color filter_line(const struct sample_state *state, const struct sample_lod *lod,
                                       const struct sample_point *point)
{
    struct ir_builder *b = state->b;
    struct ir_value *zero = ir_f32(b, 0), *one = ir_f32(b, 1);
    struct ir_value *step = ir_fdiv(b, one, lod->count);
    struct ir_value *start = ir_ffma(b, step, ir_f32(b, -0.5F), ir_f32(b, -0.5F));
    struct sample_color mean = sample_color_variable(b, (struct sample_color){{zero, zero, zero, zero}});
    struct ir_value *counter = ir_variable_from(b, zero);

    struct ir_value *loop = ir_push_loop(b, IR_LOOP_BOUNDED);
    struct ir_value *number = ir_fadd(b, ir_get(b, counter), one);
    struct ir_value *along = ir_ffma(b, number, step, start);
    struct ir_value *single = ir_feq(b, lod->count, one);
    struct ir_value *coords[3] = {0};
    for (uint32_t axis = 0; axis < state->axes; axis++) {
        struct ir_value *moved = ir_ffma(b, lod->line[axis], along, point->coords[axis]);
        coords[axis] = ir_select(b, single, point->coords[axis], moved);
        if (state->seamless)
            coords[axis] = ir_saturate(b, coords[axis]);
    }

    struct sample_color color = filter_levels(state, lod, coords);
    struct sample_color before = sample_color_get(b, mean);
    struct ir_value *share = ir_fdiv(b, one, number);
    struct ir_value *wanted = ir_fle(b, number, lod->count);
    for (uint32_t i = 0; i < 4; i++) {
        struct ir_value *after = ir_ffma(b, ir_fsub(b, color.words[i], before.words[i]), share, before.words[i]);
        ir_set(b, mean.words[i], ir_select(b, wanted, after, before.words[i]));
    }
    ir_set(b, counter, number);
    ir_break_if(b, loop, ir_inot(b, ir_any(b, ir_flt(b, number, lod->count))));
    ir_pop(b);
    return sample_color_get(b, mean);
}

static void build_sample(struct sample_state *state, const struct sample_lod *lod, const struct sample_point *point,
                         struct ir_value *results[4])
{
    struct ir_builder *b = state->b;
    state->linear = ir_bool(b, state->key.mag_linear);
    if (state->key.min_linear != state->key.mag_linear) {
        struct ir_value *magnified = ir_fle_imm(b, ir_fclamp(b, lod->biased, lod->lowest, lod->highest), 0.5);
        state->linear = state->key.mag_linear ? magnified : ir_inot(b, magnified);
    }
    state->packed = sample_can_pack(state);

    struct sample_color color;
    if (state->view.format->kind == FORMAT_PLANAR || state->view.format->kind == FORMAT_SUBSAMPLED)
        color = sample_filter_planes(state, point->coords);
    else if (lod->count)
        color = filter_line(state, lod, point);
    else
        color = filter_levels(state, lod, point->coords);

    memcpy(results, color.words, sizeof(color.words));
    if (state->view.residency)
        return;
    image_fill_missing_channels(&state->view, results);
    image_swizzle(&state->view, results);
    if (state->view.key.ycbcr)
        sample_convert_ycbcr(&state->view, results);
}

static void build_gather(struct sample_state *state, uint32_t component, const struct sample_point *point,
                         struct ir_value *results[4])
{
    /* Anticlockwise from the lower left, with y pointing down. */
    static const uint8_t order[] = {2, 3, 1, 0};
    struct sample_color texels[4];
    state->linear = ir_bool(state->b, true);
    sample_footprint(state, point->coords, texels);
    struct ir_value *readable = ir_ieq_imm(state->b, image_lowest_level(&state->view), 0);
    for (uint32_t i = 0; i < 4; i++) {
        struct ir_value **channels = texels[order[i]].words;
        if (!state->view.residency)
            image_swizzle(&state->view, channels);
        results[i] =
            ir_select(state->b, readable, channels[component], ir_constant(state->b, channels[component]->type, 0));
    }
}

void sample_build(const struct image_view *view, const struct image_operation *operation, struct ir_value *results[4])
{
    struct ir_builder *b = view->b;
    struct sample_state state = make_state(view, operation);
    struct sample_point point = read_point(b, operation);
    if (operation->form.dim == LOWER_IMAGE_CUBE)
        state.face = sample_select_face(b, &point);
    if (operation->form.op == LOWER_IMAGE_GATHER) {
        build_gather(&state, operation->form.gather_component, &point, results);
        return;
    }

    struct sample_lod lod = sample_find_lod(&state, operation, &point);
    if (operation->form.op == LOWER_IMAGE_QUERY_LOD) {
        results[0] = ir_fmul_imm(b, ir_i2f32(b, level_position(&state, &lod)), 1.0 / SAMPLE_WEIGHT_ONE);
        results[1] = ir_fmul_imm(b, lod.biased, 1.0 / SAMPLE_WEIGHT_ONE);
    } else {
        build_sample(&state, &lod, &point, results);
    }
}

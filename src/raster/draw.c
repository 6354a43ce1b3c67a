/* Decides how a draw's fragments are tested and shaded, and makes the keys of its routines.
 *
 * Tests run on their own, ahead of shading, whenever nobody can tell: the shader neither changes their inputs nor has
 * effects that a failed test would have let happen. Shading can then wait for the rest of the tile, unless it can
 * observe which of its neighbours were hidden, or what the attachments hold meanwhile.
 *
 * A shader that only drops samples gets a preview of the depth test instead, so that its lanes are filled with what may
 * be seen. If it replaces all colours too, its primitives may come in any order (waves.c). */
#include "raster/internal.h"

bool raster_wants_slot(const struct shader_info *fragment, enum abi_primitive_kind kind,
                       const struct state_rasterization *rasterization, uint32_t slot)
{
    if (abi_slot_is_position(slot))
        return false;
    if (slot == SHADER_SLOT_POINT_SIZE)
        return setup_drawn_kind(kind, rasterization->polygon_mode) == ABI_POINTS;
    if (slot == SHADER_SLOT_LAYER || slot == SHADER_SLOT_VIEWPORT_INDEX || slot == SHADER_SLOT_SHADING_RATE ||
        slot >= SHADER_SLOT_CLIP_DISTANCE)
        return true;
    return fragment && lower_reads_attribute(fragment, slot);
}

static bool writes(const struct shader_info *shader, uint32_t slot)
{
    return shader && util_bit_test(shader->outputs.bits, slot);
}

static struct lower_stencil_key stencil_key(const VkStencilOpState *face)
{
    struct lower_stencil_key key = {.compare = (uint8_t)face->compareOp};
    if (face->writeMask & UINT8_MAX) {
        key.fail = (uint8_t)face->failOp;
        key.depth_fail = (uint8_t)face->depthFailOp;
        key.pass = (uint8_t)face->passOp;
    }
    return key;
}

/* As a mask of attachments. */
static uint32_t written_by_tests(const struct lower_tests_key *key)
{
    bool stencil = false;
    for (uint32_t i = 0; i < 2; i++)
        stencil |= key->stencil[i].fail || key->stencil[i].depth_fail || key->stencil[i].pass;
    return (uint32_t)key->depth_write << ABI_ATTACHMENT_DEPTH | (uint32_t)stencil << ABI_ATTACHMENT_STENCIL;
}

static struct lower_tests_key tests_key(const struct raster *raster, const struct raster_draw *draw,
                                        const struct raster_draw_info *info)
{
    const struct state_depth_stencil *state = &info->state->depth_stencil;
    struct lower_tests_key key = {
        .samples = (uint8_t)draw->samples,
        .count_samples = info->count_samples,
        .clip_count = (uint8_t)(abi_vertex_word(&info->layout, SHADER_SLOT_CULL_DISTANCE) -
                                abi_vertex_word(&info->layout, SHADER_SLOT_CLIP_DISTANCE)),
    };
    if (key.clip_count) {
        key.clip_word = (uint8_t)abi_vertex_word(&info->layout, SHADER_SLOT_CLIP_DISTANCE);
        key.stride_words = (uint8_t)draw->setup.stride_words;
    }
    const uint32_t in_use = state_attachments_in_use(info->state, raster->attachment_mask);
    if (in_use >> ABI_ATTACHMENT_DEPTH & 1 && (state->depth_test || state->depth_bounds_test)) {
        key.depth_format = raster->pass.attachments[ABI_ATTACHMENT_DEPTH].surface.format;
        key.depth_compare = (uint8_t)(state->depth_test ? state->depth_compare : VK_COMPARE_OP_ALWAYS);
        key.depth_write = state->depth_test && state->depth_write;
        key.depth_bounds = state->depth_bounds_test;
    }
    if (in_use >> ABI_ATTACHMENT_STENCIL & 1 && state->stencil_test) {
        key.stencil_test = true;
        key.stencil[0] = stencil_key(&state->front);
        key.stencil[1] = stencil_key(&state->back);
    }
    return key;
}

static struct lower_blend_key blend_key(VkBlendFactor source, VkBlendFactor destination, VkBlendOp op)
{
    if (op >= VK_BLEND_OP_MIN) /* The advanced operations have no factors either. */
        return (struct lower_blend_key){.op = op};
    return (struct lower_blend_key){(uint16_t)source, (uint16_t)destination, op};
}

static bool replaces(struct lower_blend_key key)
{
    return key.source == VK_BLEND_FACTOR_ONE && key.destination == VK_BLEND_FACTOR_ZERO && key.op == VK_BLEND_OP_ADD;
}

static struct lower_color_key color_key(const struct raster *raster, const struct state_blend *blend,
                                        const struct shader_info *shader, uint32_t attachment)
{
    const VkPipelineColorBlendAttachmentState *state = &blend->attachments[attachment];
    const struct format_info *format = format_info(raster->pass.attachments[attachment].surface.format);
    uint32_t location = blend->locations[attachment], write_mask = state->colorWriteMask & format->channel_mask;
    if (location >= ABI_MAX_COLOR_ATTACHMENTS || !write_mask || !(shader->outputs.bits[0] >> 4 * location & 15))
        return (struct lower_color_key){0};

    struct lower_color_key key = {
        .format = format->format,
        .location = (uint8_t)location,
        .write_mask = (uint8_t)write_mask,
    };
    if (blend->logic_op_enable) {
        key.logic = format_is_integer(format) || format->numeric == FORMAT_UNORM || format->numeric == FORMAT_SNORM;
        key.logic_op = key.logic ? (uint16_t)blend->logic_op : 0;
    } else if (state->blendEnable && !format_is_integer(format)) {
        struct lower_blend_key color =
            blend_key(state->srcColorBlendFactor, state->dstColorBlendFactor, state->colorBlendOp);
        struct lower_blend_key alpha =
            blend_key(state->srcAlphaBlendFactor, state->dstAlphaBlendFactor, state->alphaBlendOp);
        if (!replaces(color) || !replaces(alpha)) {
            key.blend = true;
            key.color = color;
            key.alpha = alpha;
            key.advanced = lower_is_advanced(color.op) ? blend->advanced[attachment] : 0;
        }
    }
    return key;
}

static bool first_output_is_integer(const struct raster *raster, const struct state_blend *blend)
{
    for (uint32_t i = 0; i < ABI_MAX_COLOR_ATTACHMENTS; i++) {
        if (blend->locations[i] == 0 && format_is_integer(format_info(raster->pass.attachments[i].surface.format)))
            return true;
    }
    return false;
}

/* Zero unless a fragment may be larger than a pixel. */
static struct lower_rate_key rate_key(const struct raster *raster, const struct raster_draw *draw,
                                      const struct raster_draw_info *info, const struct shader_info *shader)
{
    const struct state_shading_rate *state = &info->state->shading_rate;
    const bool by_primitive = abi_vertex_has(&info->layout, SHADER_SLOT_SHADING_RATE),
               by_attachment = raster->pass.rates.surface.memory;
    if (!state->rate && !(by_primitive && state->combiners[0]) && !(by_attachment && state->combiners[1]))
        return (struct lower_rate_key){0};

    const uint32_t coverage_bits = (1U << 4 * MIN(draw->samples, LOWER_MAX_COARSE_SAMPLES)) - 1;
    if (draw->samples > LOWER_MAX_COARSE_SAMPLES || shader->fragment.per_sample ||
        info->state->multisample.sample_shading || ~draw->sample_mask & coverage_bits ||
        draw->setup.rasterization.conservative)
        return (struct lower_rate_key){0};
    return (struct lower_rate_key){true, by_attachment, state->rate, {state->combiners[0], state->combiners[1]}};
}

/* Fills all of the fragment key but its tests. Returns the mask of the colours that are written. */
static uint32_t fill_key(const struct raster *raster, struct raster_draw *draw, const struct raster_draw_info *info,
                         const struct shader_info *shader)
{
    const struct state_multisample *multisample = &info->state->multisample;
    struct lower_fragment_key *key = &draw->key;
    key->layout = info->layout;
    key->points = info->kind == ABI_POINTS;
    key->smooth_lines = draw->setup.drawn == ABI_LINES &&
                        draw->setup.rasterization.line_mode == VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH;
    bool by_state = multisample->sample_shading && multisample->min_sample_shading * (float)draw->samples > 1;
    key->per_sample = draw->samples > 1 && (shader->fragment.per_sample || by_state);
    key->alpha_to_coverage = multisample->alpha_to_coverage;
    key->alpha_to_one = multisample->alpha_to_one;
    key->count_invocations = info->count_invocations;
    key->rate = rate_key(raster, draw, info, shader);
    if (lower_reads_vertex_order(shader)) {
        key->lines = info->kind == ABI_LINES;
        key->provoking_last = draw->setup.rasterization.provoking_last;
    }
    if ((key->smooth_lines || key->alpha_to_coverage) && first_output_is_integer(raster, &info->state->blend))
        key->smooth_lines = key->alpha_to_coverage = false;

    uint32_t written = 0;
    draw->opaque = true;
    const uint32_t in_use = state_attachments_in_use(info->state, raster->attachment_mask);
    UTIL_FOR_EACH_BIT(i, raster->attachment_mask % (1U << ABI_MAX_COLOR_ATTACHMENTS)) {
        struct lower_color_key color = key->colors[i] =
            in_use >> i & 1 ? color_key(raster, &info->state->blend, shader, (uint32_t)i) : (struct lower_color_key){0};
        written |= (uint32_t)(color.write_mask != 0) << i;
        draw->opaque &= color.write_mask && color.write_mask == format_info(color.format)->channel_mask &&
                        !color.blend && !color.logic;
    }
    return written;
}

/* A packed quad costs more than one in a stamp, so the longer the shader, the fuller the stamps that are worth
 * splitting. A very long one that draws a scene's surfaces gets all its stamps split: compiling it a second time, for
 * stamps, would take longer than those could save. */
static uint8_t most_split_quads(const struct shader_info *shader, const struct lower_tests_key *tests)
{
    if (shader->length == SHADER_VERY_LONG && tests->depth_format)
        return 4;
    return shader->length == SHADER_SHORT ? 2 : 3;
}

static float depth_sign_of(const struct lower_tests_key *tests)
{
    VkCompareOp op = lower_or_equal(tests->depth_compare);
    return op == VK_COMPARE_OP_LESS_OR_EQUAL ? 1 : op == VK_COMPARE_OP_GREATER_OR_EQUAL ? -1 : 0;
}

static uint8_t stamp_cost(const struct shader_info *shader)
{
    return shader->has_unbounded_loop || shader->length == SHADER_VERY_LONG ? 32
           : shader->length == SHADER_LONG                                  ? 8
                                                                            : 2;
}

/* Sets the draw's shader, if that has any effect. Where tests run in its routine, `tests` becomes what is left to run
 * on its own, ahead of it. */
static void plan_shading(struct raster *raster, struct raster_draw *draw, const struct raster_draw_info *info,
                         struct lower_tests_key *tests)
{
    const struct shader_info *shader = program_shader_info(info->fragment);
    struct lower_fragment_key *key = &draw->key;
    uint32_t writes_color = fill_key(raster, draw, info, shader);
    raster_note_writes(raster, draw, writes_color);
    raster_note_reads(raster, draw, info);
    bool reads_attachments = draw->reads == RASTER_READS_DRAWN;

    bool drops_samples =
        writes(shader, SHADER_SLOT_DISCARDED) || writes(shader, SHADER_SLOT_SAMPLE_MASK) || key->alpha_to_coverage;
    bool feeds_tests = (tests->depth_format && writes(shader, SHADER_SLOT_FRAG_DEPTH)) ||
                       (tests->stencil_test && writes(shader, SHADER_SLOT_STENCIL_REFERENCE));
    bool tests_have_effects = written_by_tests(tests) || tests->count_samples;
    bool late = !shader->fragment.early_tests && (shader->has_side_effects || feeds_tests ||
                                                  (tests_have_effects && (drops_samples || reads_attachments)));
    if (!writes_color && !late && !shader->has_side_effects && !info->count_invocations)
        return;

    draw->shader = info->fragment;
    draw->stamp_cost = stamp_cost(shader);
    draw->most_split_quads = key->rate.coarse ? 0 : most_split_quads(shader, tests);
    /* SCORIA_CHECK asks for helpers too, so its shaders run for hidden samples as well, unless that could change what
     * they read. */
    bool sees_helpers = util_bit_test(shader->inputs.bits, SHADER_SLOT_HELPER) &&
                        (shader->fragment.asks_for_helpers || draw->reads != RASTER_READS_UNKNOWN);
    bool sees_neighbours = shader->uses_subgroups || sees_helpers ||
                           ((draw->samples > 1 || key->rate.coarse) && lower_reads_coverage(shader));
    bool unobserved = !shader->has_side_effects && !reads_attachments && !sees_neighbours && !info->count_invocations;
    bool replaces_colors = draw->opaque;
    draw->can_wait = unobserved && !late;
    draw->opaque &= draw->can_wait && !drops_samples;

    key->tests = draw->can_wait ? (struct lower_tests_key){.samples = tests->samples} : *tests;
    key->tests.stride_words = (uint8_t)draw->setup.stride_words;
    if (draw->can_wait)
        return;
    if (late) {
        bool can_preview = tests->depth_format && !tests->stencil_test && !feeds_tests && !shader->has_side_effects;
        key->order = can_preview ? LOWER_TESTS_AROUND_SHADER : LOWER_TESTS_AFTER_SHADER;
    }
    *tests = (struct lower_tests_key){.samples = tests->samples};
    if (key->order == LOWER_TESTS_AROUND_SHADER && unobserved && depth_sign_of(&key->tests) != 0) {
        tests->depth_format = key->tests.depth_format;
        tests->depth_compare = (uint8_t)lower_or_equal(key->tests.depth_compare);
        key->tests.ranked = replaces_colors && !key->tests.count_samples && !key->tests.depth_bounds &&
                            !draw->setup.rasterization.conservative;
    }
}

/* A stamp may be dropped by its depth bound if failing the depth test is all that would have happened to it. It gives
 * a bound if every sample that it covers reaches the depth test and can write. */
static void plan_depth_bounds(struct raster_draw *draw, const struct lower_tests_key *tests)
{
    if (!tests->depth_format)
        return;
    draw->depth_sign = depth_sign_of(tests);
    draw->writes_depth = tests->depth_write;
    /* The bounds start anew with each flush, and which lanes share a subgroup must not depend on that. */
    if (draw->shader && program_shader_info(draw->shader)->uses_subgroups)
        return;
    draw->culls_by_depth = draw->depth_sign != 0 && draw->key.order != LOWER_TESTS_AFTER_SHADER &&
                           !tests->stencil_test && !draw->setup.rasterization.depth_clamp &&
                           !draw->setup.rasterization.conservative;
    uint32_t all_samples = (1U << draw->samples) - 1;
    draw->tightens_depth = tests->depth_write && draw->key.order == LOWER_TESTS_BEFORE_SHADER && !tests->depth_bounds &&
                           !tests->clip_count && (draw->sample_mask & all_samples) == all_samples;
}

static struct abi_fragment_constants *make_constants(const struct raster *raster, struct util_arena *arena,
                                                     const struct raster_draw_info *info, uint32_t viewport_count)
{
    const struct state_graphics *state = info->state;
    struct abi_fragment_constants *constants =
        util_arena_take(arena, sizeof(*constants) + viewport_count * sizeof(constants->depth_ranges[0]), 8);
    if (!constants)
        return NULL;
    const VkStencilOpState *faces[2] = {&state->depth_stencil.front, &state->depth_stencil.back};
    memcpy(constants->blend, state->blend.constants, sizeof(constants->blend));
    constants->depth_bounds[0] = state->depth_stencil.min_depth_bound;
    constants->depth_bounds[1] = state->depth_stencil.max_depth_bound;
    /* A fixed-point depth is compared with the bounds' own codes, which end at zero and one. */
    if (!raster->target.float_depth && (constants->depth_bounds[0] > 1 || constants->depth_bounds[1] < 0))
        memcpy(constants->depth_bounds, (const float[]){1, 0}, sizeof(constants->depth_bounds));
    for (uint32_t i = 0; i < 2; i++)
        constants->stencil[i] =
            (struct abi_stencil_face){faces[i]->compareMask & UINT8_MAX, faces[i]->writeMask, faces[i]->reference};
    const struct abi_depth_range widest = raster->pass.unrestricted_depth
                                              ? (struct abi_depth_range){-__builtin_inff(), __builtin_inff()}
                                              : (struct abi_depth_range){0, 1};
    for (uint32_t i = 0; i < viewport_count; i++) {
        float near = state->viewports.viewports[i].minDepth, far = state->viewports.viewports[i].maxDepth;
        constants->depth_ranges[i] =
            state->rasterization.depth_clamp ? (struct abi_depth_range){MIN(near, far), MAX(near, far)} : widest;
    }
    return constants;
}

static struct raster_draw *create_draw(struct raster *raster, struct util_arena *arena,
                                       const struct raster_draw_info *info)
{
    const struct shader_info *shader = info->fragment ? program_shader_info(info->fragment) : NULL;
    struct raster_draw *draw = UTIL_NEW(arena, struct raster_draw, 1);
    if (draw && setup_state_init(&draw->setup, arena, &raster->target, info->state, info->kind, &info->layout, shader))
        draw->constants = make_constants(raster, arena, info, draw->setup.viewport_count);
    if (!draw || !draw->constants) {
        raster_out_of_memory(raster);
        return NULL;
    }
    draw->constants->sample_pattern = draw->setup.sample_pattern;
    draw->counters = info->counters;
    draw->samples = CLAMP(info->state->multisample.samples, 1, raster->samples ? raster->samples : ABI_MAX_SAMPLES);
    draw->sample_mask = info->state->multisample.sample_mask;

    const struct lower_tests_key tests = tests_key(raster, draw, info);
    struct lower_tests_key ahead = tests;
    draw->stamp_cost = 1;
    raster_note_writes(raster, draw, written_by_tests(&tests));
    if (info->fragment)
        plan_shading(raster, draw, info, &ahead);
    plan_depth_bounds(draw, &tests);
    bool thins = ahead.depth_format || ahead.stencil_test || ahead.clip_count;
    if (written_by_tests(&ahead) || ahead.count_samples || (thins && draw->shader)) {
        draw->tests = program_routine(raster->programs, &lower_tests_recipe, &ahead, NULL, NULL);
        if (!draw->tests)
            return NULL;
    }
    return draw;
}

struct raster_use *raster_use_create(struct raster *raster, struct util_arena *arena,
                                     const struct raster_draw_info *info, const struct raster_use *alike)
{
    struct raster_use *use = util_arena_take(arena, sizeof(*use), _Alignof(struct raster_use));
    if (!use) {
        raster_out_of_memory(raster);
        return NULL;
    }
    const bool shares = alike && raster_reads_alike(raster, alike->draw, info);
    *use = (struct raster_use){shares ? alike->draw : create_draw(raster, arena, info), info->resources};
    return use->draw ? use : NULL;
}

const struct setup_state *raster_use_setup(const struct raster_use *use)
{
    return &use->draw->setup;
}

struct program_routine *raster_shade_routine(const struct raster *raster, const struct raster_span *span, bool packed)
{
    const struct raster_draw *draw = span->draw;
    _Atomic(struct program_routine *) *known = &span->use->shade[span->bins->affine][packed];
    struct program_routine *routine = atomic_load_explicit(known, memory_order_acquire);
    if (!util_order_acquire_if(known, routine)) {
        struct lower_fragment_key key = draw->key;
        key.packed = packed;
        key.affine = span->bins->affine;
        routine = program_routine(raster->programs, &lower_fragment_recipe, &key, draw->shader, span->use->resources);
        util_order_release(known);
        atomic_store_explicit(known, routine, memory_order_release);
    }
    return routine;
}

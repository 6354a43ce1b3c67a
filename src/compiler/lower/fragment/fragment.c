/* The fragment recipe: walks a list of stamps or packed quads, and runs the fragment operations in Vulkan's order
 * around the shader's body.
 *
 * An entry is finished before the next is read, and holds no pixel twice, so the list's order is the pixels' order. */
#include "compiler/lower/fragment/internal.h"
#include "format/format.h"

static void clamped_ramp(const struct lower_fragments *f, size_t plane, size_t half_extent, struct ir_value **coverage)
{
    struct ir_builder *b = f->b;
    struct ir_value *half = lower_planes_word(f, IR_F32, ABI_OWN_OFFSET_BYTES + half_extent);
    struct ir_value *distance = ir_fabs(b, lower_plane(f, ABI_OWN_OFFSET_BYTES + plane).centre);
    struct ir_value *ramp = ir_saturate(b, ir_fsub(b, ir_fadd_imm(b, half, 0.5), distance));
    *coverage = ir_fmul(b, *coverage, ir_fmin(b, ramp, ir_fadd(b, half, half)));
}

/* Scales the first colour's alpha by how much of the pixel the line would cover if the two were aligned. */
static void smooth_line(const struct lower_fragments *f, struct lower_io *io)
{
    struct ir_value **alpha = &io->outputs[SHADER_SLOT_GENERIC + 3];
    struct ir_value *coverage = *alpha ? ir_as_f32(f->b, *alpha) : ir_f32(f->b, 1);
    clamped_ramp(f, offsetof(struct abi_smooth_line, across), offsetof(struct abi_smooth_line, half_width), &coverage);
    clamped_ramp(f, offsetof(struct abi_smooth_line, along), offsetof(struct abi_smooth_line, half_length), &coverage);
    *alpha = ir_as_u32(f->b, coverage);
}

/* A component that the shader does not write is 0, or 1 for a float's alpha. */
static void read_color(const struct lower_fragments *f, const struct lower_fragment_key *key,
                       struct ir_value *const *outputs, bool is_float, struct ir_value *color[4])
{
    struct ir_builder *b = f->b;
    for (uint32_t i = 0; i < 4; i++)
        color[i] = outputs[i] ? outputs[i] : ir_u32(b, i == 3 && is_float ? util_float_bits(1) : 0);
    if (is_float && key->alpha_to_one)
        color[3] = ir_u32(b, util_float_bits(1));
}

/* What the shader's outputs leave of the coverage. */
static void apply_outputs(struct lower_fragments *f, const struct lower_fragment_key *key, const struct lower_io *io)
{
    struct ir_builder *b = f->b;
    struct ir_value *discarded = io->outputs[SHADER_SLOT_DISCARDED], *mask = io->outputs[SHADER_SLOT_SAMPLE_MASK];
    struct ir_value *alpha = key->alpha_to_coverage ? io->outputs[SHADER_SLOT_GENERIC + 3] : NULL;
    for (uint32_t i = 0; i < f->sample_count; i++) {
        if (discarded)
            lower_keep_sample(f, i, ir_ieq_imm(b, discarded, 0));
        if (mask)
            lower_keep_sample(f, i, ir_ine_imm(b, ir_iand_imm(b, ir_ushr(b, mask, f->samples[i]), 1), 0));
        if (alpha) {
            struct ir_value *middle = ir_fadd_imm(b, ir_i2f32(b, f->samples[i]), 0.5);
            struct ir_value *threshold = ir_fmul_imm(b, middle, 1.0 / key->tests.samples);
            lower_keep_sample(f, i, ir_flt(b, threshold, ir_as_f32(b, alpha)));
        }
    }
}

static void write_attachments(struct lower_fragments *f, const struct lower_fragment_key *key, struct lower_io *io)
{
    if (key->smooth_lines)
        smooth_line(f, io);
    apply_outputs(f, key, io);
    if (key->order != LOWER_TESTS_BEFORE_SHADER) {
        struct ir_value *depth = io->outputs[SHADER_SLOT_FRAG_DEPTH];
        lower_depth_stencil(f, depth ? ir_as_f32(f->b, depth) : NULL, io->outputs[SHADER_SLOT_STENCIL_REFERENCE]);
    }
    for (uint32_t attachment = 0; attachment < ABI_MAX_COLOR_ATTACHMENTS; attachment++) {
        const struct lower_color_key *color = &key->colors[attachment];
        if (color->format == VK_FORMAT_UNDEFINED)
            continue;
        bool is_float = !format_is_integer(format_info(color->format));
        struct ir_value *first[4], *second[4];
        read_color(f, key, &io->outputs[SHADER_SLOT_GENERIC + 4 * color->location], is_float, first);
        read_color(f, key, &io->outputs[SHADER_SLOT_SECOND_SOURCE + 4 * color->location], is_float, second);
        lower_write_color(f, attachment, color, first, second);
    }
}

/* All four lanes of each quad that has one. */
static struct ir_value *whole_quads(struct ir_builder *b, struct ir_value *pixels)
{
    struct ir_value *pairs = ir_ior(b, pixels, ir_ushr_imm(b, pixels, 1));
    struct ir_value *firsts = ir_iand_imm(b, ir_ior(b, pairs, ir_ushr_imm(b, pairs, 2)), 0x1111);
    return ir_imul_imm(b, firsts, 15);
}

static void shade(struct lower_fragments *f, const struct lower_job *job)
{
    struct ir_builder *b = f->b;
    const struct lower_fragment_key *key = job->key;
    const struct shader_info *info = &job->shader->info;

    lower_clip_by_distance(f);
    struct lower_fragments untested = *f;
    if (key->order == LOWER_TESTS_BEFORE_SHADER)
        lower_depth_stencil(f, NULL, NULL);
    else if (key->order == LOWER_TESTS_AROUND_SHADER)
        lower_depth_preview(f);

    struct lower_fragments shaded = *f;
    if (key->rate.coarse) {
        struct ir_value *rate = lower_shading_rate(f, key);
        untested = lower_coarsen(&untested, rate);
        shaded = lower_coarsen(f, rate);
    }
    struct ir_value *pixels = lower_covered_pixels(&shaded);
    if (key->count_invocations)
        lower_count(b, offsetof(struct abi_fragment_results, invocations), ir_popcount(b, pixels));
    struct lower_io *io = UTIL_NEW(b->fn->arena, struct lower_io, 1);
    lower_fragment_inputs(&untested, key, info, io);
    if (info->fragment.post_depth_coverage)
        io->inputs[SHADER_SLOT_SAMPLE_MASK] = lower_sample_mask(&shaded);
    if (info->fragment.needs_helpers)
        io->inputs[SHADER_SLOT_HELPER] = ir_select(b, ir_lane_mask(b, pixels), ir_u32(b, 0), ir_u32(b, 1));

    ir_push_if_odds(b, ir_lane_mask(b, info->fragment.needs_helpers ? whole_quads(b, pixels) : pixels), IR_MOSTLY);
    lower_run_body(b, job, io);
    if (key->rate.coarse) {
        ir_pop(b);
        lower_spread_outputs(&shaded, io);
        ir_push_if_odds(b, ir_lane_mask(b, lower_covered_pixels(f)), IR_MOSTLY);
    }
    write_attachments(f, key, io);
    ir_pop(b);
}

static void shade_entry(struct lower_fragments *f, const struct lower_job *job, struct ir_value *entry)
{
    struct ir_builder *b = f->b;
    const struct lower_fragment_key *key = job->key;
    if (!key->per_sample) {
        lower_read_entry(f, entry, NULL);
        shade(f, job);
        return;
    }
    struct ir_for loop;
    lower_read_entry(f, entry, ir_push_for(b, &loop, ir_u32(b, 0), ir_u32(b, key->tests.samples), 1));
    shade(f, job);
    ir_pop_for(b, &loop);
}

static void shade_quads(struct lower_fragments *f, const struct lower_job *job, struct ir_value *list_bytes)
{
    struct ir_for loop;
    struct ir_value *entry = ir_push_for(f->b, &loop, ir_u32(f->b, 0), list_bytes, sizeof(struct abi_quads));
    f->planes_offset_bytes = lower_entry_planes(f, entry);
    shade_entry(f, job, entry);
    ir_pop_for(f->b, &loop);
}

/* The inner loop stays with one primitive, so all that is loaded from it and its vertices can leave that loop. */
static void shade_stamps(struct lower_fragments *f, const struct lower_job *job, struct ir_value *list_bytes)
{
    struct ir_builder *b = f->b;
    struct ir_value *position = ir_variable(b, IR_U32);
    struct ir_value *primitives = ir_push_loop(b, IR_LOOP_BOUNDED);
    f->planes_offset_bytes = lower_entry_planes(f, ir_get(b, position));

    struct ir_value *stamps = ir_push_loop(b, IR_LOOP_BOUNDED);
    struct ir_value *entry = ir_get(b, position);
    shade_entry(f, job, entry);
    struct ir_value *next = ir_iadd_imm(b, entry, abi_stamp_bytes(f->tests->samples));
    ir_set(b, position, next);
    ir_break_if(b, primitives, ir_ule(b, list_bytes, next));
    ir_break_if(b, stamps, ir_ine(b, lower_entry_planes(f, next), f->planes_offset_bytes));
    ir_pop(b);
    ir_pop(b);
}

static void build_fragment(struct ir_builder *b, const struct lower_job *job)
{
    const struct lower_fragment_key *key = job->key;
    struct lower_fragments f = {.b = b, .tests = &key->tests, .packed = key->packed, .affine = key->affine};
    struct ir_value *list_bytes = LOWER_ARGUMENT(b, IR_U32, list_bytes);
    if (key->packed)
        shade_quads(&f, job, list_bytes);
    else
        shade_stamps(&f, job, list_bytes);
}

const struct lower_recipe lower_fragment_recipe = {
    .name = "fragment",
    .key_bytes = sizeof(struct lower_fragment_key),
    .split = true,
    .build = build_fragment,
};

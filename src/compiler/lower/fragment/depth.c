/* The depth bounds, stencil and depth tests, and the routine that runs them ahead of shading.
 *
 * Early and late tests are this same code, so a primitive has one depth at a sample whichever way it is drawn. A
 * fixed-point depth is compared after it has been rounded, as it would be stored. */
#include "compiler/lower/fragment/internal.h"
#include "compiler/lower/texel/format.h"

#define CONSTANT_AT(b, field) ir_u32(b, offsetof(struct abi_fragment_constants, field))

/* On F32, or on U32 below 2^31. */
static struct ir_value *compare(struct ir_builder *b, VkCompareOp op, struct ir_value *x, struct ir_value *y)
{
    bool floats = x->type == IR_F32;
    switch (op) {
    case VK_COMPARE_OP_LESS: return floats ? ir_flt(b, x, y) : ir_ilt(b, x, y);
    case VK_COMPARE_OP_LESS_OR_EQUAL: return floats ? ir_fle(b, x, y) : ir_ile(b, x, y);
    case VK_COMPARE_OP_GREATER: return floats ? ir_flt(b, y, x) : ir_ilt(b, y, x);
    case VK_COMPARE_OP_GREATER_OR_EQUAL: return floats ? ir_fle(b, y, x) : ir_ile(b, y, x);
    case VK_COMPARE_OP_EQUAL: return floats ? ir_feq(b, x, y) : ir_ieq(b, x, y);
    case VK_COMPARE_OP_NOT_EQUAL: return floats ? ir_fne(b, x, y) : ir_ine(b, x, y);
    default: return ir_bool(b, op == VK_COMPARE_OP_ALWAYS);
    }
}

struct depth_sample {
    const struct format_info *format;
    struct ir_address address;
    struct ir_value *old, *new; /* F32, or a fixed-point format's code. */
    struct ir_value *passes;
};

static struct ir_value *clamp_depth(const struct lower_fragments *f, struct ir_value *depth)
{
    struct ir_builder *b = f->b;
    struct ir_value *range = ir_imul_imm(b, lower_viewport_index(f), sizeof(struct abi_depth_range));
    struct ir_value *min = lower_draw_constant(b, IR_F32, ir_iadd(b, range, CONSTANT_AT(b, depth_ranges[0].min)));
    struct ir_value *max = lower_draw_constant(b, IR_F32, ir_iadd(b, range, CONSTANT_AT(b, depth_ranges[0].max)));
    return ir_fclamp(b, depth, min, max);
}

static struct depth_sample test_depth(const struct lower_fragments *f, uint32_t index, struct ir_value *depth)
{
    struct ir_builder *b = f->b;
    struct depth_sample sample = {.format = format_info(f->tests->depth_format)};
    if (!depth) {
        struct lower_plane plane = lower_plane(f, offsetof(struct abi_planes, z));
        depth = lower_plane_at(b, plane, lower_offset_of_sample(f, index));
    }
    sample.new = clamp_depth(f, depth);
    sample.address = lower_attachment_address(f, ABI_ATTACHMENT_DEPTH, index, sample.format->block_bytes);
    lower_load_texel(b, sample.format->block_bytes, sample.address, &sample.old);
    if (sample.format->numeric == FORMAT_SFLOAT) {
        sample.old = ir_as_f32(b, sample.old);
    } else {
        sample.old = ir_ubits(b, sample.old, 0, sample.format->channels[0].bits);
        sample.new = lower_float_to_unorm(b, sample.new, sample.format->channels[0].bits);
    }
    VkCompareOp op = f->tests->ranked ? lower_or_equal(f->tests->depth_compare) : f->tests->depth_compare;
    sample.passes = compare(b, op, sample.new, sample.old);
    return sample;
}

/* Of equal depths, the primitive that comes first in API order stays, or the last if the comparison lets them pass. */
static void settle_ties(const struct lower_fragments *f, uint32_t index, struct depth_sample *sample)
{
    struct ir_builder *b = f->b;
    struct ir_address address =
        lower_surface_address(f, offsetof(struct abi_fragment_arguments, ranks), index, sizeof(uint32_t));
    struct ir_value *first_rank = LOWER_ARGUMENT(b, IR_U32, first_rank), *holder = ir_load(b, IR_U32, address);
    struct ir_value *rank = ir_iadd(b, first_rank, ir_ushr_imm(b, f->planes_offset_bytes, ABI_RANK_SHIFT));
    struct ir_value *wins =
        f->tests->depth_compare & VK_COMPARE_OP_EQUAL ? ir_ilt(b, holder, rank) : ir_ilt(b, rank, holder);
    struct ir_value *differs = compare(b, VK_COMPARE_OP_NOT_EQUAL, sample->new, sample->old);
    sample->passes = ir_iand(b, sample->passes, ir_ior(b, differs, wins));
    address.mask = ir_iand(b, sample->passes, ir_lane_mask(b, f->coverage[index]));
    ir_store(b, address, rank);
}

static struct ir_value *within_bounds(struct ir_builder *b, const struct depth_sample *sample)
{
    struct ir_value *bounds[2];
    for (uint32_t i = 0; i < 2; i++) {
        bounds[i] = lower_draw_constant(b, IR_F32, i ? CONSTANT_AT(b, depth_bounds[1]) : CONSTANT_AT(b, depth_bounds));
        if (sample->format->numeric != FORMAT_SFLOAT)
            bounds[i] = lower_float_to_unorm(b, bounds[i], sample->format->channels[0].bits);
    }
    struct ir_value *above = compare(b, VK_COMPARE_OP_LESS_OR_EQUAL, bounds[0], sample->old);
    return ir_iand(b, above, compare(b, VK_COMPARE_OP_LESS_OR_EQUAL, sample->old, bounds[1]));
}

/* Bits above the lowest eight do not matter. */
static struct ir_value *stencil_op(struct ir_builder *b, VkStencilOp op, struct ir_value *old,
                                   struct ir_value *reference)
{
    switch (op) {
    case VK_STENCIL_OP_ZERO: return ir_u32(b, 0);
    case VK_STENCIL_OP_REPLACE: return reference;
    case VK_STENCIL_OP_INCREMENT_AND_CLAMP: return ir_imin_imm(b, ir_iadd_imm(b, old, 1), UINT8_MAX);
    case VK_STENCIL_OP_DECREMENT_AND_CLAMP: return ir_imax_imm(b, ir_isub_imm(b, old, 1), 0);
    case VK_STENCIL_OP_INVERT: return ir_inot(b, old);
    case VK_STENCIL_OP_INCREMENT_AND_WRAP: return ir_iadd_imm(b, old, 1);
    case VK_STENCIL_OP_DECREMENT_AND_WRAP: return ir_isub_imm(b, old, 1);
    default: return old;
    }
}

/* Tests and updates the covered lanes, and returns where they pass. */
static struct ir_value *test_stencil(const struct lower_fragments *f, uint32_t index, struct ir_value *reference,
                                     struct ir_value *depth_passes)
{
    struct ir_builder *b = f->b;
    struct ir_value *back = lower_back_facing(f);
    struct ir_value *face = ir_select(b, back, CONSTANT_AT(b, stencil[1]), CONSTANT_AT(b, stencil[0]));
    struct ir_value *compare_mask = lower_draw_constant(b, IR_U32, face);
    struct ir_value *write_mask =
        lower_draw_constant(b, IR_U32, ir_iadd_imm(b, face, offsetof(struct abi_stencil_face, write_mask)));
    if (!reference)
        reference = lower_draw_constant(b, IR_U32, ir_iadd_imm(b, face, offsetof(struct abi_stencil_face, reference)));

    struct ir_address address = lower_attachment_address(f, ABI_ATTACHMENT_STENCIL, index, 1);
    struct ir_value *old = ir_load_narrow(b, 1, address);
    struct ir_value *masked_reference = ir_iand(b, reference, compare_mask),
                    *masked_old = ir_iand(b, old, compare_mask);
    struct ir_value *passes[2], *results[2];
    for (uint32_t i = 0; i < 2; i++) {
        const struct lower_stencil_key *key = &f->tests->stencil[i];
        passes[i] = compare(b, key->compare, masked_reference, masked_old);
        struct ir_value *on_pass = stencil_op(b, key->pass, old, reference);
        on_pass = ir_select(b, depth_passes, on_pass, stencil_op(b, key->depth_fail, old, reference));
        results[i] = ir_select(b, passes[i], on_pass, stencil_op(b, key->fail, old, reference));
    }

    struct ir_value *result = ir_select(b, back, results[1], results[0]);
    if (result != old) {
        address.mask = ir_lane_mask(b, f->coverage[index]);
        ir_store_narrow(b, 1, address, ir_ixor(b, old, ir_iand(b, ir_ixor(b, old, result), write_mask)));
    }
    return ir_select(b, back, passes[1], passes[0]);
}

void lower_depth_stencil(struct lower_fragments *f, struct ir_value *depth, struct ir_value *stencil_reference)
{
    struct ir_builder *b = f->b;
    const struct lower_tests_key *key = f->tests;
    for (uint32_t i = 0; i < f->sample_count; i++) {
        struct depth_sample sample = {.passes = ir_bool(b, true)};
        if (key->depth_format)
            sample = test_depth(f, i, depth);
        if (key->depth_format && key->ranked)
            settle_ties(f, i, &sample);
        if (key->depth_format && key->depth_bounds)
            lower_keep_sample(f, i, within_bounds(b, &sample));
        struct ir_value *passes = sample.passes;
        if (key->stencil_test)
            passes = ir_iand(b, passes, test_stencil(f, i, stencil_reference, sample.passes));
        if (key->depth_format && key->depth_write) {
            sample.address.mask = ir_iand(b, passes, ir_lane_mask(b, f->coverage[i]));
            struct ir_value *word = ir_bitcast(b, sample.new, IR_U32);
            lower_store_texel(b, sample.format->block_bytes, sample.address, &word);
        }
        if (key->depth_format || key->stencil_test)
            lower_keep_sample(f, i, passes);
        if (key->count_samples)
            lower_count(b, offsetof(struct abi_fragment_results, samples_passed), ir_popcount(b, f->coverage[i]));
    }
}

void lower_depth_preview(struct lower_fragments *f)
{
    for (uint32_t i = 0; i < f->sample_count; i++)
        lower_keep_sample(f, i, test_depth(f, i, NULL).passes);
}

static void store_stamp(const struct lower_fragments *f, struct ir_value *entry, struct ir_value *pixels)
{
    struct ir_builder *b = f->b;
    struct ir_value *words[2 + ABI_MAX_SAMPLES / 2] = {f->planes_offset_bytes};
    words[1] = ir_ior(b, f->position, ir_ishl_imm(b, pixels, 16));
    for (size_t i = 0; i < f->sample_count / 2; i++)
        words[2 + i] = ir_ior(b, f->coverage[2 * i], ir_ishl_imm(b, f->coverage[2 * i + 1], 16));
    struct ir_address address = {.base = LOWER_ARGUMENT(b, IR_U64, list), .flags = IR_OWNED};
    for (uint32_t i = 0; i < 2 + f->sample_count / 2; i++) {
        address.offset = ir_iadd_imm(b, entry, INT64_C(4) * i);
        ir_store(b, address, words[i]);
    }
}

/* Every stamp is written back, and the next one overwrites it if nothing passed: there is no branch to mispredict. */
static void build_tests(struct ir_builder *b, const struct lower_job *job)
{
    struct lower_fragments f = {.b = b, .tests = job->key};
    uint32_t stamp_bytes = abi_stamp_bytes(f.tests->samples);
    struct ir_value *kept = ir_variable(b, IR_U32);

    struct ir_for loop;
    struct ir_value *entry = ir_push_for(b, &loop, ir_u32(b, 0), LOWER_ARGUMENT(b, IR_U32, list_bytes), stamp_bytes);
    f.planes_offset_bytes = lower_entry_planes(&f, entry);
    lower_read_entry(&f, entry, NULL);
    lower_clip_by_distance(&f);
    lower_depth_stencil(&f, NULL, NULL);

    struct ir_value *pixels = lower_covered_pixels(&f), *next = ir_get(b, kept);
    store_stamp(&f, next, pixels);
    ir_set(b, kept, ir_iadd(b, next, ir_select(b, ir_ine_imm(b, pixels, 0), ir_u32(b, stamp_bytes), ir_u32(b, 0))));
    ir_pop_for(b, &loop);
    lower_count(b, offsetof(struct abi_fragment_results, kept_bytes), ir_get(b, kept));
}

const struct lower_recipe lower_tests_recipe = {
    .name = "tests",
    .key_bytes = sizeof(struct lower_tests_key),
    .build = build_tests,
};

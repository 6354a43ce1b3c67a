/* Shading rates: fragments of up to two pixels by two.
 *
 * A stamp has one rate, which may be known only as the routine runs. Its fragments take the lanes of the pixels in its
 * upper left corner, so a quad of lanes is a quad of fragments. Tests and writes stay with the pixels. */
#include "compiler/lower/fragment/internal.h"
#include "state/state.h"

/* Four pixels become two. */
static struct ir_value *clamp_rate(struct ir_builder *b, struct ir_value *rate)
{
    return ir_iand_imm(b, ir_ior(b, rate, ir_ushr_imm(b, rate, 1)), STATE_RATE_WIDE | STATE_RATE_TALL);
}

static struct ir_value *combine(struct ir_builder *b, uint32_t combiner, struct ir_value *first,
                                struct ir_value *second)
{
    switch (combiner) {
    case VK_FRAGMENT_SHADING_RATE_COMBINER_OP_KEEP_KHR: return first;
    case VK_FRAGMENT_SHADING_RATE_COMBINER_OP_REPLACE_KHR: return second;
    case VK_FRAGMENT_SHADING_RATE_COMBINER_OP_MIN_KHR: return ir_iand(b, first, second);
    default: /* Once it is clamped, the product is the greater. */ return ir_ior(b, first, second);
    }
}

struct ir_value *lower_shading_rate(const struct lower_fragments *pixels, const struct lower_fragment_key *key)
{
    struct ir_builder *b = pixels->b;
    struct ir_value *of_primitive = ir_u32(b, 0), *of_attachment = of_primitive;
    if (abi_vertex_has(&key->layout, SHADER_SLOT_SHADING_RATE))
        of_primitive =
            ir_as_u32(b, lower_vertex_word(pixels, 0, abi_vertex_word(&key->layout, SHADER_SLOT_SHADING_RATE)));
    if (key->rate.has_attachment)
        of_attachment = ir_load_narrow(b, 1,
                                       (struct ir_address){LOWER_ARGUMENT(b, IR_U64, shading_rates), pixels->position,
                                                           .flags = IR_CONSTANT | IR_READABLE});
    struct ir_value *rate = combine(b, key->rate.combiners[0], ir_u32(b, key->rate.rate), clamp_rate(b, of_primitive));
    return combine(b, key->rate.combiners[1], rate, clamp_rate(b, of_attachment));
}

/* 1 where a fragment has two pixels along the axis, and otherwise 0. */
static struct ir_value *size_log2(struct ir_builder *b, struct ir_value *rate, uint32_t axis)
{
    return ir_ubits(b, rate, util_log2(axis ? STATE_RATE_TALL : STATE_RATE_WIDE), 1);
}

static struct ir_value *own_place(struct ir_builder *b, uint32_t axis)
{
    uint32_t places[ABI_LANES];
    for (uint32_t lane = 0; lane < ABI_LANES; lane++)
        places[lane] = axis ? abi_lane_y(lane) : abi_lane_x(lane);
    return ir_lane_constants(b, IR_U32, places);
}

/* A place past the stamp's edge gives a number that is no lane. */
static struct ir_value *lane_at(struct ir_builder *b, struct ir_value *const place[2])
{
    struct ir_value *lane = ir_u32(b, 0);
    for (uint32_t axis = 0; axis < 2; axis++) {
        for (uint32_t bit = 0; bit < 3; bit++)
            lane = ir_ior(b, lane, ir_ishl_imm(b, ir_ubits(b, place[axis], bit, 1), 2 * bit + axis));
    }
    return lane;
}

/* The coverage index of the first sample of the pixel at this place in its fragment. */
static struct ir_value *first_index(const struct lower_fragments *f, struct ir_value *const within[2])
{
    struct ir_builder *b = f->b;
    struct ir_value *wide = size_log2(b, f->rate, 0), *tall = size_log2(b, f->rate, 1);
    struct ir_value *row = ir_ishl(b, ir_isub(b, tall, within[1]), wide);
    return ir_imul_imm(b, ir_iadd(b, row, ir_isub(b, wide, within[0])), f->tests->samples);
}

/* In a fragment of fewer than four pixels, some are listed twice. */
static void add_pixel(struct lower_fragments *f, const struct lower_fragments *pixels, uint32_t corner)
{
    struct ir_builder *b = f->b;
    struct ir_value *within[2], *place[2];
    for (uint32_t axis = 0; axis < 2; axis++) {
        struct ir_value *shift = size_log2(b, f->rate, axis);
        within[axis] = ir_iand_imm(b, shift, corner >> axis & 1);
        place[axis] = ir_iadd(b, ir_ishl(b, own_place(b, axis), shift), within[axis]);
    }
    struct ir_value *lane = ir_umin_imm(b, lane_at(b, place), ABI_LANES), *first = first_index(f, within);

    for (uint32_t i = 0; i < pixels->sample_count; i++, f->sample_count++) {
        f->samples[f->sample_count] = ir_iadd_imm(b, first, i);
        f->coverage[f->sample_count] =
            ir_lane_bits(b, ir_ine_imm(b, ir_iand_imm(b, ir_ushr(b, pixels->coverage[i], lane), 1), 0));

        const struct lower_offset in_pixel = lower_offset_of_sample(pixels, i);
        struct ir_value *offset[2] = {in_pixel.x, in_pixel.y};
        for (uint32_t axis = 0; axis < 2; axis++) {
            struct ir_value *from_corner = ir_fadd_imm(b, ir_i2f32(b, within[axis]), 0.5);
            if (in_pixel.x)
                from_corner = ir_fadd(b, from_corner, offset[axis]);
            offset[axis] = ir_fsub_imm(b, ir_fdiv(b, from_corner, f->size[axis]), 0.5);
        }
        f->offsets[f->sample_count] = (struct lower_offset){offset[0], offset[1]};
    }
}

struct lower_fragments lower_coarsen(const struct lower_fragments *pixels, struct ir_value *rate)
{
    struct ir_builder *b = pixels->b;
    struct lower_fragments f = *pixels;
    f.rate = rate;
    for (uint32_t axis = 0; axis < 2; axis++) {
        struct ir_value *doubled = ir_i2f32(b, size_log2(b, rate, axis));
        f.size[axis] = ir_fadd_imm(b, doubled, 1);
        f.displacement[axis] = ir_fmul(b, doubled, ir_fadd_imm(b, ir_i2f32(b, own_place(b, axis)), 0.5));
    }
    f.sample_count = 0;
    for (uint32_t corner = 0; corner < 4; corner++)
        add_pixel(&f, pixels, corner);
    return f;
}

void lower_spread_outputs(const struct lower_fragments *fragments, struct lower_io *io)
{
    struct ir_builder *b = fragments->b;
    struct ir_value *place[2], *within[2];
    for (uint32_t axis = 0; axis < 2; axis++) {
        struct ir_value *own = own_place(b, axis), *shift = size_log2(b, fragments->rate, axis);
        place[axis] = ir_ushr(b, own, shift);
        within[axis] = ir_iand(b, own, shift);
    }
    struct ir_value *lane = lane_at(b, place);
    for (uint32_t slot = 0; slot < SHADER_SLOT_COUNT; slot++) {
        if (io->outputs[slot])
            io->outputs[slot] = ir_shuffle(b, io->outputs[slot], lane);
    }
    struct ir_value **mask = &io->outputs[SHADER_SLOT_SAMPLE_MASK];
    if (*mask)
        *mask = ir_ushr(b, *mask, first_index(fragments, within));
}

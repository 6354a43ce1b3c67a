/* Blits and resolves, as "Image Copies with Scaling" in the specification describes them: coordinates are clamped to
 * the edge of the source's level, and filtering happens between decoding the source and encoding the target. */
#include "compiler/lower/texel/blit.h"
#include "compiler/lower/texel/format.h"
#include "compiler/lower/texel/holes.h"

struct blit {
    struct ir_builder *b;
    const struct lower_blit_key *key;
    const struct format_info *source, *decoded, *target;
    struct ir_value *arguments;
};

struct words {
    struct ir_value *at[FORMAT_MAX_TEXEL_WORDS];
};

struct color {
    struct ir_value *at[4];
};

#define FIELD(blit, type, name)                                                                                        \
    ir_load_field((blit)->b, type, (blit)->arguments, offsetof(struct lower_blit_arguments, name))

/* Entry `index` of an array of per-lane arrays. */
#define LANES(blit, type, name, index)                                                                                 \
    load_lanes(blit, type,                                                                                             \
               offsetof(struct lower_blit_arguments, name) + (size_t)(index) * ABI_LANES * ir_type_bytes(type))

static struct ir_value *load_lanes(const struct blit *blit, enum ir_type type, size_t offset_bytes)
{
    struct ir_builder *b = blit->b;
    struct ir_value *offset = ir_imul_imm(b, ir_lane_index(b), ir_type_bytes(type));
    struct ir_value *base = ir_iadd_imm(b, blit->arguments, (int64_t)offset_bytes);
    return ir_load(b, type, (struct ir_address){base, offset, .flags = IR_CONSTANT | IR_READABLE});
}

static struct color decode(const struct blit *blit, struct words words)
{
    struct color color;
    lower_unpack(blit->b, blit->decoded, words.at, color.at);
    return color;
}

static struct words encode(const struct blit *blit, struct color color)
{
    struct words words;
    lower_clamp_integers(blit->b, blit->target, color.at);
    lower_pack(blit->b, blit->target, color.at, words.at);
    return words;
}

static struct color lerp(struct ir_builder *b, struct color from, struct color to, struct ir_value *weight)
{
    for (uint32_t i = 0; i < 4; i++)
        from.at[i] = ir_ffma(b, ir_fsub(b, to.at[i], from.at[i]), weight, from.at[i]);
    return from;
}

/* Two channels at a time, rounding halves up. */
static struct words mean_unorm8x4(struct ir_builder *b, const struct words *texels, uint32_t count)
{
    const uint32_t even_bytes = 0x00ff00ff;
    struct ir_value *even = ir_u32(b, count / 2 * 0x00010001), *odd = even;
    for (uint32_t i = 0; i < count; i++) {
        even = ir_add16(b, even, ir_iand_imm(b, texels[i].at[0], even_bytes));
        odd = ir_add16(b, odd, ir_ushr16_imm(b, texels[i].at[0], 8));
    }
    even = ir_ushr16_imm(b, even, util_log2(count));
    odd = ir_iand_imm(b, ir_shl16_imm(b, odd, 8 - util_log2(count)), ~even_bytes);
    return (struct words){{ir_ior(b, even, odd)}};
}

/* The target's texel from a power of two of the source's. Equal texels give exactly their value. */
static struct words mean(const struct blit *blit, const struct words *texels, uint32_t count)
{
    struct ir_builder *b = blit->b;
    if (blit->decoded == blit->target && count == 1)
        return texels[0];
    if (blit->decoded == blit->target && format_is_unorm8x4(blit->target))
        return mean_unorm8x4(b, texels, count);

    /* A sum of full floats could overflow, so they are scaled first. The others are scaled once, at the end. */
    bool scale_first = blit->decoded->channels[0].bits == 32;
    struct color colors[ABI_LANES];
    for (uint32_t i = 0; i < count; i++)
        colors[i] = decode(blit, texels[i]);
    for (uint32_t channel = 0; channel < 4 && count > 1; channel++) {
        for (uint32_t i = 0; i < count && scale_first; i++)
            colors[i].at[channel] = ir_fmul_imm(b, colors[i].at[channel], 1.0 / count);
        for (uint32_t step = 1; step < count; step *= 2) {
            for (uint32_t i = 0; i < count; i += 2 * step)
                colors[i].at[channel] = ir_fadd(b, colors[i].at[channel], colors[i + step].at[channel]);
        }
        if (!scale_first)
            colors[0].at[channel] = ir_fmul_imm(b, colors[0].at[channel], 1.0 / count);
    }
    return encode(blit, colors[0]);
}

static struct words resolve_samples(const struct blit *blit, struct ir_address address)
{
    struct words samples[ABI_LANES];
    for (uint32_t i = 0; i < blit->key->samples; i++) {
        lower_load_texel(blit->b, blit->source->block_bytes, address, samples[i].at);
        address.base = ir_iadd(blit->b, address.base, FIELD(blit, IR_U64, sample_stride_bytes));
    }
    if (!blit->key->extreme)
        return mean(blit, samples, blit->key->samples);
    for (uint32_t i = 1; i < blit->key->samples; i++)
        samples[0].at[0] = lower_extreme(blit->b, blit->source, blit->key->extreme, samples[0].at[0], samples[i].at[0]);
    return samples[0];
}

/* The lane's column or row. */
static struct ir_value *place_in_stamp(const struct blit *blit, uint32_t axis)
{
    uint32_t places[ABI_LANES];
    for (uint32_t lane = 0; lane < ABI_LANES; lane++) {
        places[lane] =
            lower_blit_goes_by_rows(blit->key) ? lane >> 2 * axis & 3 : (lane >> axis & 1) | (lane >> (axis + 1) & 2);
    }
    return ir_lane_constants(blit->b, IR_U32, places);
}

/* In a linear surface, from the stamp's first texel to the lane's. */
static struct ir_value *linear_offset(const struct blit *blit, struct ir_value *row_bytes, uint32_t column_bytes)
{
    struct ir_builder *b = blit->b;
    struct ir_value *down = ir_imul(b, place_in_stamp(blit, 1), row_bytes);
    struct ir_value *offset = ir_iadd(b, down, ir_imul_imm(b, place_in_stamp(blit, 0), column_bytes));
    return lower_blit_goes_by_rows(blit->key)
               ? ir_assume(b, offset, (struct ir_shape){FORMAT_STAMP_SIZE, (int32_t)column_bytes})
               : offset;
}

/* Where the source's stamps for this one start. There are `scale` of them across for each of the target's. */
static struct ir_value *source_stamps(const struct blit *blit, struct ir_value *stamp_x, uint32_t scale)
{
    struct ir_builder *b = blit->b;
    struct ir_value *first_x = ir_iand_imm(b, FIELD(blit, IR_U32, first_x), -FORMAT_STAMP_SIZE);
    const int64_t rows = blit->key->source_tiling == FORMAT_TILED ? FORMAT_STAMP_SIZE : 1;
    struct ir_value *offset = ir_imul_imm(b, ir_isub(b, stamp_x, first_x), rows * scale * blit->source->block_bytes);
    struct ir_value *first_stamp = FIELD(blit, IR_U64, source_rows);
    return ir_iadd(b, first_stamp, ir_zext(b, offset));
}

static struct words read_same_stamp(const struct blit *blit, struct ir_value *stamp_x)
{
    struct ir_value *offset = ir_imul_imm(blit->b, ir_lane_index(blit->b), blit->source->block_bytes);
    return resolve_samples(blit, (struct ir_address){source_stamps(blit, stamp_x, 1), offset, .flags = IR_READABLE});
}

/* In quad order, the upper eight lanes of a stamp read eight consecutive quads, and the lower eight those below. */
static struct words read_halved_stamps(const struct blit *blit, struct ir_value *stamp_x)
{
    struct ir_builder *b = blit->b;
    const uint32_t bytes = blit->source->block_bytes, quad_bytes = 4 * bytes;
    struct ir_value *lane = ir_lane_index(b);
    struct ir_value *across = ir_imul_imm(b, ir_iand_imm(b, lane, 7), quad_bytes);
    struct ir_value *row_stride = FIELD(blit, IR_U32, source_row_stride_bytes);
    struct ir_value *down = ir_imul(b, ir_ushr_imm(b, lane, 3), row_stride);
    struct ir_value *offset = ir_assume(b, ir_iadd(b, across, down), (struct ir_shape){8, (int32_t)quad_bytes});
    struct ir_address address = {source_stamps(blit, stamp_x, 2), offset, .flags = IR_READABLE};

    /* Texels of up to a word come with one load for the whole quad. */
    struct words texels[4], quad;
    if (bytes <= 4)
        lower_load_texel(b, quad_bytes, address, quad.at);
    for (uint32_t i = 0; i < 4; i++) {
        if (bytes == 4) {
            texels[i].at[0] = quad.at[i];
        } else if (bytes < 4) {
            texels[i].at[0] = ir_ubits(b, quad.at[i * bytes / 4], i * bytes % 4 * 8, bytes * 8);
        } else {
            lower_load_texel(b, bytes, address, texels[i].at);
            address.base = ir_iadd_imm(b, address.base, bytes);
        }
    }
    return mean(blit, texels, 4);
}

static struct words read_halved_rows(const struct blit *blit, struct ir_value *stamp_x)
{
    struct ir_builder *b = blit->b;
    const uint32_t bytes = blit->source->block_bytes;
    struct ir_value *row_stride = FIELD(blit, IR_U32, source_row_stride_bytes);
    struct ir_value *offset = linear_offset(blit, ir_ishl_imm(b, row_stride, 1), 2 * bytes);
    struct ir_address address = {source_stamps(blit, stamp_x, 2), offset, .flags = IR_READABLE};
    struct words texels[4];
    lower_load_pair(b, bytes, address, texels[0].at, texels[1].at);
    address.base = ir_iadd(b, address.base, ir_zext(b, row_stride));
    lower_load_pair(b, bytes, address, texels[2].at, texels[3].at);
    return mean(blit, texels, 4);
}

static struct ir_value *source_u(const struct blit *blit, struct ir_value *x)
{
    struct ir_builder *b = blit->b;
    struct ir_value *centre = ir_fadd_imm(b, ir_i2f32(b, ir_isub(b, x, FIELD(blit, IR_U32, first_x))), 0.5);
    struct ir_value *scale = FIELD(blit, IR_F32, x_scale);
    return ir_ffma(b, centre, scale, FIELD(blit, IR_F32, x_origin));
}

static struct ir_value *clamp_column(const struct blit *blit, struct ir_value *column)
{
    return ir_iclamp(blit->b, column, ir_u32(blit->b, 0), FIELD(blit, IR_U32, last_source_x));
}

/* `row` indexes source_rows as one array. */
static struct ir_address texel_address(const struct blit *blit, uint32_t row, struct ir_value *column)
{
    struct ir_value *offset = lower_x_offset(blit->b, blit->key->source_tiling, blit->source->block_bytes, column);
    return (struct ir_address){LANES(blit, IR_U64, source_rows, row), offset, .flags = IR_READABLE};
}

static struct words fetch(const struct blit *blit, uint32_t row, struct ir_value *column)
{
    struct words words;
    if (blit->source->kind != FORMAT_COMPRESSED) {
        lower_load_texel(blit->b, blit->source->block_bytes, texel_address(blit, row, column), words.at);
        return words;
    }
    struct lower_block_coord x = lower_split_coord(blit->b, column, blit->source->block_width);
    struct ir_address block = texel_address(blit, row, x.block);
    struct lower_compressed_tap tap = {block.offset, x.within, LANES(blit, IR_U32, rows_in_block, row % 2)};
    if (lower_is_s3tc(blit->source)) {
        lower_load_texel(blit->b, blit->source->block_bytes, block, words.at);
        lower_decode_s3tc(blit->b, blit->source, words.at, &tap);
    } else {
        lower_fetch_compressed(blit->b, blit->source, block.base, &tap, 1);
    }
    return (struct words){{tap.words[0], tap.words[1]}};
}

static struct words read_nearest(const struct blit *blit, struct ir_value *x)
{
    struct ir_value *column = clamp_column(blit, ir_f2i32(blit->b, source_u(blit, x)));
    if (blit->key->samples > 1)
        return resolve_samples(blit, texel_address(blit, 0, column));
    struct words texel = fetch(blit, 0, column);
    return mean(blit, &texel, 1);
}

static struct words read_filtered(const struct blit *blit, struct ir_value *x)
{
    struct ir_builder *b = blit->b;
    struct ir_value *u = ir_fsub_imm(b, source_u(blit, x), 0.5);
    struct ir_value *floor = ir_ffloor(b, u);
    struct ir_value *right_weight = ir_fsub(b, u, floor);
    struct ir_value *column = ir_f2i32(b, floor);
    struct ir_value *left = clamp_column(blit, column);
    struct ir_value *right = clamp_column(blit, ir_iadd_imm(b, column, 1));

    struct color sheets[2];
    const uint32_t sheet_count = blit->key->path == LOWER_BLIT_TRILINEAR ? 2 : 1;
    for (uint32_t sheet = 0; sheet < sheet_count; sheet++) {
        struct color rows[2];
        for (uint32_t row = 0; row < 2; row++) {
            struct color left_color = decode(blit, fetch(blit, 2 * sheet + row, left));
            struct color right_color = decode(blit, fetch(blit, 2 * sheet + row, right));
            rows[row] = lerp(b, left_color, right_color, right_weight);
        }
        sheets[sheet] = lerp(b, rows[0], rows[1], LANES(blit, IR_F32, lower_row_weights, 0));
    }
    if (sheet_count == 2)
        sheets[0] = lerp(b, sheets[0], sheets[1], FIELD(blit, IR_F32, far_sheet_weight));
    return encode(blit, sheets[0]);
}

static struct ir_address target_address(const struct blit *blit, struct ir_value *stamp_x, struct ir_value *x)
{
    struct ir_builder *b = blit->b;
    const uint32_t bytes = blit->target->block_bytes;
    struct ir_address address = {.base = FIELD(blit, IR_U64, target_row)};
    const bool paged = blit->key->target_tiling >= FORMAT_PAGED;
    if (paged) {
        struct ir_value *stamp = lower_x_offset(b, blit->key->target_tiling, bytes, stamp_x);
        address.offset = ir_iadd(b, stamp, ir_imul_imm(b, ir_lane_index(b), bytes));
    } else if (blit->key->target_tiling == FORMAT_TILED) {
        struct ir_value *first_block = ir_imul_imm(b, stamp_x, FORMAT_STAMP_SIZE);
        address.offset = ir_imul_imm(b, ir_iadd(b, first_block, ir_lane_index(b)), bytes);
    } else {
        address.base = ir_iadd(b, address.base, ir_zext(b, ir_imul_imm(b, stamp_x, bytes)));
        address.offset = linear_offset(blit, FIELD(blit, IR_U32, target_row_stride_bytes), bytes);
    }
    if (blit->key->path != LOWER_BLIT_HALVE) {
        struct ir_value *after_first = ir_ule(b, FIELD(blit, IR_U32, first_x), x);
        struct ir_value *in_columns = ir_iand(b, after_first, ir_ult(b, x, FIELD(blit, IR_U32, end_x)));
        address.mask = ir_iand(b, in_columns, ir_lane_mask(b, FIELD(blit, IR_U32, row_lanes)));
    }
    return paged ? lower_without_holes(b, address) : address;
}

static struct words read_stamp(const struct blit *blit, struct ir_value *stamp_x, struct ir_value *x)
{
    switch (blit->key->path) {
    case LOWER_BLIT_NEAREST: return read_nearest(blit, x);
    case LOWER_BLIT_SAME_STAMP: return read_same_stamp(blit, stamp_x);
    case LOWER_BLIT_HALVE:
        return blit->key->source_tiling == FORMAT_TILED ? read_halved_stamps(blit, stamp_x)
                                                        : read_halved_rows(blit, stamp_x);
    default: return read_filtered(blit, x);
    }
}

static void build_blit(struct ir_builder *b, const struct lower_job *job)
{
    const struct lower_blit_key *key = job->key;
    const struct format_info *source = format_info(key->source_format);
    const struct blit blit = {
        b,
        key,
        source,
        format_info(source->decoded),
        format_info(key->target_format),
        ir_parameter(b, ABI_PARAMETER_ARGUMENTS),
    };

    struct ir_for stamps;
    struct ir_value *first_x = ir_iand_imm(b, FIELD(&blit, IR_U32, first_x), -FORMAT_STAMP_SIZE);
    struct ir_value *stamp_x = ir_push_for(b, &stamps, first_x, FIELD(&blit, IR_U32, end_x), FORMAT_STAMP_SIZE);
    struct ir_value *x = ir_iadd(b, stamp_x, place_in_stamp(&blit, 0));
    struct words texel = read_stamp(&blit, stamp_x, x);
    lower_store_texel(b, blit.target->block_bytes, target_address(&blit, stamp_x, x), texel.at);
    ir_pop_for(b, &stamps);
}

const struct lower_recipe lower_blit_recipe = {
    .name = "blit",
    .key_bytes = sizeof(struct lower_blit_key),
    .build = build_blit,
};

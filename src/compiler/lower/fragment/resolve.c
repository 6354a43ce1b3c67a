/* Resolves the samples of one tile while they are in the cache, a stamp at a time. */
#include "compiler/lower/fragment/internal.h"
#include "compiler/lower/texel/format.h"

#define ARGUMENT(b, field)                                                                                             \
    ir_load_field(b, IR_U32, ir_parameter(b, ABI_PARAMETER_ARGUMENTS), offsetof(struct abi_resolve_arguments, field))

typedef struct ir_value *texel_words[FORMAT_MAX_TEXEL_WORDS];

/* Two channels to each add, rounded to nearest. */
static struct ir_value *average_bytes(struct ir_builder *b, texel_words *samples, uint32_t count)
{
    struct ir_value *even = ir_u32(b, count / 2 * 0x10001), *odd = even;
    for (uint32_t i = 0; i < count; i++) {
        even = ir_iadd(b, even, ir_iand_imm(b, samples[i][0], 0x00ff00ff));
        odd = ir_iadd(b, odd, ir_ushr16_imm(b, samples[i][0], 8));
    }
    even = ir_ushr16_imm(b, even, util_log2(count));
    return ir_ior(b, even, ir_ishl_imm(b, ir_ushr16_imm(b, odd, util_log2(count)), 8));
}

/* Halves are averaged in pairs, so equal samples give their own value and nothing overflows. */
static void average(struct ir_builder *b, const struct format_info *format, texel_words *samples, uint32_t count,
                    texel_words result)
{
    struct ir_value *channels[ABI_MAX_SAMPLES][4] = {0};
    for (uint32_t i = 0; i < count; i++)
        lower_unpack(b, format, samples[i], channels[i]);
    UTIL_FOR_EACH_BIT(channel, format->channel_mask) {
        for (uint32_t half = count / 2; half; half /= 2) {
            for (uint32_t i = 0; i < half; i++) {
                struct ir_value *other = ir_fmul_imm(b, channels[half + i][channel], 0.5);
                channels[i][channel] = ir_ffma(b, channels[i][channel], ir_f32(b, 0.5F), other);
            }
        }
    }
    lower_pack(b, format, channels[0], result);
}

static struct ir_value *extreme(struct ir_builder *b, const struct lower_tile_resolve_key *key, texel_words *samples)
{
    struct ir_value *result = samples[0][0];
    for (uint32_t i = 1; i < key->samples; i++)
        result = lower_extreme(b, format_info(key->format), key->mode, result, samples[i][0]);
    return result;
}

static void resolve_stamp(struct ir_builder *b, const struct lower_tile_resolve_key *key, struct ir_value *column,
                          struct ir_value *row, struct ir_value *mask)
{
    const struct format_info *format = format_info(key->format);
    struct ir_value *first = ir_imul_imm(b, column, ABI_LANES);
    struct ir_value *texel = ir_iadd(b, first, ir_lane_index(b));
    texel_words samples[ABI_MAX_SAMPLES] = {0}, result = {0};
    for (uint32_t i = 0; i < key->samples; i++) {
        struct ir_address address = lower_tile_address(b, offsetof(struct abi_resolve_arguments, source), ir_u32(b, i),
                                                       row, texel, format->block_bytes);
        lower_load_texel(b, format->block_bytes, address, samples[i]);
    }

    if (key->mode == VK_RESOLVE_MODE_MIN_BIT || key->mode == VK_RESOLVE_MODE_MAX_BIT)
        result[0] = extreme(b, key, samples);
    else if (key->mode != VK_RESOLVE_MODE_AVERAGE_BIT || format_is_integer(format))
        memcpy(result, samples[0], sizeof(result));
    else if (format_is_unorm8x4(format))
        result[0] = average_bytes(b, samples, key->samples);
    else
        average(b, format, samples, key->samples, result);

    struct ir_address address = lower_tile_address(b, offsetof(struct abi_resolve_arguments, destination), ir_u32(b, 0),
                                                   row, texel, format->block_bytes);
    address.mask = mask;
    lower_store_texel(b, format->block_bytes, address, result);
}

/* Loops over the stamps that hold pixels `first` to `last` of an axis, and narrows the mask to those pixels. */
static struct ir_value *push_stamps(struct ir_builder *b, struct ir_for *loop, uint32_t axis, struct ir_value **mask)
{
    uint32_t within[ABI_LANES];
    for (uint32_t lane = 0; lane < ABI_LANES; lane++)
        within[lane] = axis ? abi_lane_y(lane) : abi_lane_x(lane);
    struct ir_value *first = axis ? ARGUMENT(b, y0) : ARGUMENT(b, x0), *last = axis ? ARGUMENT(b, y1) : ARGUMENT(b, x1);
    struct ir_value *end = ir_iadd_imm(b, ir_ushr_imm(b, last, 2), 1);
    struct ir_value *stamp = ir_push_for(b, loop, ir_ushr_imm(b, first, 2), end, 1);
    struct ir_value *corner = ir_ishl_imm(b, stamp, 2);
    struct ir_value *pixel = ir_iadd(b, corner, ir_lane_constants(b, IR_U32, within));
    *mask = ir_iand(b, *mask, ir_ile(b, first, pixel));
    *mask = ir_iand(b, *mask, ir_ile(b, pixel, last));
    return stamp;
}

static void build_resolve(struct ir_builder *b, const struct lower_job *job)
{
    struct ir_for rows, columns;
    struct ir_value *mask = ir_bool(b, true);
    struct ir_value *row = push_stamps(b, &rows, 1, &mask);
    struct ir_value *column = push_stamps(b, &columns, 0, &mask);
    resolve_stamp(b, job->key, column, row, mask);
    ir_pop_for(b, &columns);
    ir_pop_for(b, &rows);
}

const struct lower_recipe lower_tile_resolve_recipe = {
    .name = "tile_resolve",
    .key_bytes = sizeof(struct lower_tile_resolve_key),
    .build = build_resolve,
};

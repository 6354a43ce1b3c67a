/* Blending, logic operations and the write to one colour attachment.
 *
 * Blending is in float, and rounds once. With four UNORM bytes it works in units of their codes, which spares a
 * division for each channel that is read and a multiplication for each that is written. Its error is then below 2^-14
 * of a code, and a blend of 8-bit values is never within 1/510 of a tie, so those are rounded correctly. */
#include "compiler/lower/fragment/internal.h"
#include "compiler/lower/texel/format.h"

struct blend {
    struct ir_builder *b;
    const struct format_info *format;
    float unit; /* What stands for one in `destination` and in results. */
    struct ir_value *first[4], *second[4], *destination[4];
};

static struct ir_value *clamp_to_format(const struct blend *blend, struct ir_value *value)
{
    struct ir_builder *b = blend->b;
    if (blend->format->numeric == FORMAT_SNORM)
        return ir_fclamp(b, value, ir_f32(b, -1), ir_f32(b, 1));
    bool unorm = blend->format->numeric == FORMAT_UNORM || blend->format->numeric == FORMAT_SRGB;
    return unorm ? ir_saturate(b, value) : value;
}

/* A factor's operands are clamped, and its result is not, so for SNORM this reaches 2. The specification's words clamp
 * the result too, but other drivers do not, and the CTS checks for that. */
static struct ir_value *one_minus(const struct blend *blend, struct ir_value *value)
{
    return ir_fsub(blend->b, ir_f32(blend->b, 1), value);
}

static struct ir_value *scaled(struct ir_builder *b, struct ir_value *value, float scale)
{
    return scale == 1 ? value : ir_fmul_imm(b, value, scale);
}

static struct ir_value *blend_constant(const struct blend *blend, uint32_t channel)
{
    struct ir_value *offset =
        ir_u32(blend->b, offsetof(struct abi_fragment_constants, blend) + channel * sizeof(float));
    return clamp_to_format(blend, lower_draw_constant(blend->b, IR_F32, offset));
}

/* Of those that do not say "one minus". */
static struct ir_value *plain_factor(const struct blend *blend, VkBlendFactor factor, uint32_t channel)
{
    struct ir_builder *b = blend->b;
    switch (factor) {
    case VK_BLEND_FACTOR_SRC_COLOR: return blend->first[channel];
    case VK_BLEND_FACTOR_SRC_ALPHA: return blend->first[3];
    case VK_BLEND_FACTOR_DST_COLOR: return scaled(b, blend->destination[channel], 1 / blend->unit);
    case VK_BLEND_FACTOR_DST_ALPHA: return scaled(b, blend->destination[3], 1 / blend->unit);
    case VK_BLEND_FACTOR_CONSTANT_COLOR: return blend_constant(blend, channel);
    case VK_BLEND_FACTOR_CONSTANT_ALPHA: return blend_constant(blend, 3);
    case VK_BLEND_FACTOR_SRC1_COLOR: return blend->second[channel];
    case VK_BLEND_FACTOR_SRC1_ALPHA: return blend->second[3];
    default: return NULL;
    }
}

/* NULL for zero, so that an infinity or a NaN in the other operand has no effect. */
static struct ir_value *blend_factor(const struct blend *blend, VkBlendFactor factor, uint32_t channel)
{
    if (factor == VK_BLEND_FACTOR_ZERO)
        return NULL;
    if (factor == VK_BLEND_FACTOR_ONE || (factor == VK_BLEND_FACTOR_SRC_ALPHA_SATURATE && channel == 3))
        return ir_f32(blend->b, 1);
    if (factor == VK_BLEND_FACTOR_SRC_ALPHA_SATURATE)
        return ir_fmin(blend->b, blend->first[3], one_minus(blend, plain_factor(blend, VK_BLEND_FACTOR_DST_ALPHA, 3)));
    struct ir_value *plain = plain_factor(blend, factor, channel);
    if (plain)
        return plain;
    plain = plain_factor(blend, factor - 1, channel); /* Each "one minus" follows its plain factor. */
    return plain ? one_minus(blend, plain) : NULL;
}

static struct ir_value *blend_channel(const struct blend *blend, struct lower_blend_key key, uint32_t channel)
{
    struct ir_builder *b = blend->b;
    struct ir_value *source = blend->first[channel], *destination = blend->destination[channel];
    if (key.op == VK_BLEND_OP_MIN)
        return ir_fmin(b, scaled(b, source, blend->unit), destination);
    if (key.op == VK_BLEND_OP_MAX)
        return ir_fmax(b, scaled(b, source, blend->unit), destination);

    struct ir_value *result = ir_f32(b, 0), *factor = blend_factor(blend, key.destination, channel);
    if (factor)
        result = ir_fmul(b, destination, key.op == VK_BLEND_OP_SUBTRACT ? ir_fneg(b, factor) : factor);
    factor = blend_factor(blend, key.source, channel);
    if (factor)
        result = ir_ffma(
            b, source, scaled(b, factor, key.op == VK_BLEND_OP_REVERSE_SUBTRACT ? -blend->unit : blend->unit), result);
    return result;
}

/* Of a sum: whether it has one term, or lies between the source and the destination. */
static bool stays_in_range(struct lower_blend_key key, uint32_t channel)
{
    bool by_alpha = key.source == VK_BLEND_FACTOR_SRC_ALPHA || (key.source == VK_BLEND_FACTOR_ONE && channel == 3);
    return key.source == VK_BLEND_FACTOR_ZERO || key.destination == VK_BLEND_FACTOR_ZERO ||
           (by_alpha && key.destination == VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA);
}

static struct ir_value *blend_bytes(struct blend *blend, const struct lower_color_key *key, struct ir_value *old)
{
    struct ir_builder *b = blend->b;
    const struct format_channel *channels = blend->format->channels;
    blend->unit = UINT8_MAX;
    for (uint32_t i = 0; i < 4; i++) {
        bool inner = channels[i].shift == 8 || channels[i].shift == 16;
        struct ir_value *code = inner ? ir_permute8_imm(b, old, 0x80808000 | channels[i].shift / 8)
                                      : ir_ubits(b, old, channels[i].shift, 8);
        blend->destination[i] = ir_i2f32(b, code);
    }
    struct ir_value *word = ir_u32(b, 0);
    uint32_t added_bits = 0;
    for (uint32_t i = 0; i < 4; i++) {
        struct lower_blend_key equation = i == 3 ? key->alpha : key->color;
        if (equation.op == VK_BLEND_OP_ADD && equation.destination == VK_BLEND_FACTOR_ONE) {
            equation.destination = VK_BLEND_FACTOR_ZERO;
            added_bits |= 0xffU << channels[i].shift;
        }
        struct ir_value *result = blend_channel(blend, equation, i);
        if (equation.op != VK_BLEND_OP_ADD)
            result = ir_fmax_imm(b, result, 0);
        else if (!stays_in_range(equation, i))
            result = ir_fmin_imm(b, result, UINT8_MAX);
        word = ir_ior(b, word, ir_ishl_imm(b, ir_round2i32(b, result), channels[i].shift));
    }
    /* A destination that counts in full is a whole number already, and is added after the rounding. */
    return ir_addsat8(b, word, ir_iand_imm(b, old, added_bits));
}

static void blend_texel(struct blend *blend, const struct lower_color_key *key, struct ir_value *const *old,
                        struct ir_value **words)
{
    if (format_is_unorm8x4(blend->format) && !lower_is_advanced(key->color.op)) {
        words[0] = blend_bytes(blend, key, old[0]);
        return;
    }
    struct ir_value *results[4] = {0};
    lower_unpack(blend->b, blend->format, old, blend->destination);
    if (lower_is_advanced(key->color.op)) {
        lower_blend_advanced(blend->b, key, blend->first, blend->destination, results);
    } else {
        UTIL_FOR_EACH_BIT(i, blend->format->channel_mask)
            results[i] = blend_channel(blend, i == 3 ? key->alpha : key->color, (uint32_t)i);
    }
    lower_pack(blend->b, blend->format, results, words);
}

/* A VkLogicOp is its truth table: from the lowest bit, for s & d, s & ~d, ~s & d and ~s & ~d. */
static struct ir_value *logic_op(struct ir_builder *b, uint32_t op, struct ir_value *source,
                                 struct ir_value *destination)
{
    struct ir_value *sources[2] = {source, ir_inot(b, source)};
    struct ir_value *destinations[2] = {destination, ir_inot(b, destination)};
    struct ir_value *result = ir_u32(b, 0);
    UTIL_FOR_EACH_BIT(row, op)
        result = ir_ior(b, result, ir_iand(b, sources[row >> 1], destinations[row & 1]));
    return result;
}

/* Applies the logic operation, and keeps the channels that are not written. */
static void merge_bits(struct ir_builder *b, const struct lower_color_key *key, struct ir_value *const *old,
                       struct ir_value **words)
{
    const struct format_info *format = format_info(key->format);
    bool partial = key->write_mask != format->channel_mask;
    uint32_t written[FORMAT_MAX_TEXEL_WORDS] = {0};
    if (partial)
        format_channel_bits(format, key->write_mask, written);
    for (uint32_t i = 0; i < format_word_count(format); i++) {
        if (key->logic)
            words[i] = logic_op(b, key->logic_op, words[i], old[i]);
        if (partial)
            words[i] = ir_ixor(b, old[i], ir_iand_imm(b, ir_ixor(b, old[i], words[i]), written[i]));
    }
}

void lower_write_color(const struct lower_fragments *f, uint32_t attachment, const struct lower_color_key *key,
                       struct ir_value *const first[4], struct ir_value *const second[4])
{
    struct ir_builder *b = f->b;
    const struct format_info *format = format_info(key->format);
    struct blend blend = {.b = b, .format = format, .unit = 1};
    struct ir_value *packed[FORMAT_MAX_TEXEL_WORDS] = {0};
    if (key->blend) {
        for (uint32_t i = 0; i < 4; i++) {
            blend.first[i] = clamp_to_format(&blend, ir_as_f32(b, first[i]));
            blend.second[i] = clamp_to_format(&blend, ir_as_f32(b, second[i]));
        }
    } else {
        struct ir_value *channels[4] = {first[0], first[1], first[2], first[3]};
        lower_clamp_integers(b, format, channels);
        lower_pack(b, format, channels, packed);
    }

    for (uint32_t index = 0; index < f->sample_count; index++) {
        struct ir_address address = lower_attachment_address(f, attachment, index, format->block_bytes);
        struct ir_value *old[FORMAT_MAX_TEXEL_WORDS], *words[FORMAT_MAX_TEXEL_WORDS];
        memcpy(words, packed, sizeof(words));
        if (key->blend || key->logic || key->write_mask != format->channel_mask) {
            lower_load_texel(b, format->block_bytes, address, old);
            if (key->blend)
                blend_texel(&blend, key, old, words);
            merge_bits(b, key, old, words);
        }
        address.mask = ir_lane_mask(b, f->coverage[index]);
        lower_store_texel(b, format->block_bytes, address, words);
    }
}

/* Filtering of byte channels as 16-bit integers, two in each lane.
 *
 * A packed UNORM colour is two words: bytes 0 and 2 of the texel in the halves of the first, and bytes 1 and 3 in those
 * of the second. A texel starts as its bytes, and its first blend, which is exact, scales it by SAMPLE_WEIGHT_ONE.
 *
 * A packed sRGB colour is linear, and has three words: bytes 0 and 2, byte 1, and alpha. The last two use their lower
 * halves only. Every later blend is within one unit of the 16 bits. */
#include "compiler/lower/sample/sample.h"

enum {
    UNORM_ONE = 255 * SAMPLE_WEIGHT_ONE,
    /* Makes each step of the curve's straight stretch a whole number, and leaves room for the polynomial's partial
     * sums.
     */
    SRGB_STEP = 19,
    SRGB_ONE = 62597,
    SRGB_LAST_STRAIGHT = 10,
};

static bool is_srgb(const struct sample_state *state)
{
    return state->view.decoded->numeric == FORMAT_SRGB;
}

bool sample_can_pack(const struct sample_state *state)
{
    const struct format_info *format = state->view.decoded;
    if (format->kind != FORMAT_PLAIN || (format->numeric != FORMAT_UNORM && !is_srgb(state)) ||
        ir_is_bits(state->linear, false) || state->seamless || state->dref ||
        state->key.reduction != VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE)
        return false;
    for (uint32_t axis = 0; axis < state->axes; axis++) {
        if (state->modes[axis] == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER)
            return false;
    }
    UTIL_FOR_EACH_BIT(i, format->channel_mask) {
        if (format->channels[i].bits != 8)
            return false;
    }
    return true;
}

static struct ir_value *halves(struct ir_builder *b, uint32_t value)
{
    return ir_u32(b, value * 0x10001U);
}

/* From a code in the upper byte of each half. Past the straight stretch comes a minimax polynomial that reaches
 * SRGB_ONE exactly. With its truncations it is within 0.0004 of the curve, and within 0.1 of the distance between two
 * codes. */
static struct ir_value *decode_srgb(struct ir_builder *b, struct ir_value *codes)
{
    struct ir_value *straight = ir_umin16(b, codes, halves(b, SRGB_LAST_STRAIGHT << 8));
    struct ir_value *t = ir_sub16(b, codes, straight);
    struct ir_value *sum = ir_sub16(b, halves(b, 31787), ir_umulhi16(b, t, halves(b, 7047)));
    sum = ir_add16(b, halves(b, 39240), ir_umulhi16(b, t, sum));
    sum = ir_add16(b, halves(b, 4719), ir_umulhi16(b, t, sum));
    sum = ir_umulhi16(b, t, sum);
    return ir_add16(b, sum, ir_umulhi16(b, straight, halves(b, SRGB_STEP << 8)));
}

/* The given bytes of a word in the upper bytes of the halves; NO_BYTE is zero. */
enum { NO_BYTE = 0x80 };
static struct ir_value *upper_bytes(struct ir_builder *b, struct ir_value *word, uint32_t low, uint32_t high)
{
    return ir_permute8_imm(b, word, NO_BYTE | low << 8 | NO_BYTE << 16 | high << 24);
}

static void pack_srgb_texels(struct ir_builder *b, const struct image_tap *taps, uint32_t count,
                             struct sample_color *texels)
{
    for (uint32_t i = 0; i < count; i++) {
        struct ir_value *word = taps[i].words[0];
        texels[i] = (struct sample_color){{decode_srgb(b, ir_shl16_imm(b, word, 8))}};
        texels[i].words[2] = upper_bytes(b, word, 3, NO_BYTE);
        /* Two texels share the decoding of their greens. */
        if (i % 2) {
            texels[i].words[1] = ir_ushr_imm(b, texels[i - 1].words[1], 16);
            continue;
        }
        struct ir_value *greens = upper_bytes(b, word, 1, NO_BYTE);
        if (i + 1 < count)
            greens = ir_ior(b, greens, upper_bytes(b, taps[i + 1].words[0], NO_BYTE, 1));
        texels[i].words[1] = decode_srgb(b, greens);
    }
}

void sample_pack_texels(const struct sample_state *state, const struct image_tap *taps, uint32_t count,
                        struct sample_color *texels)
{
    struct ir_builder *b = state->b;
    if (is_srgb(state)) {
        pack_srgb_texels(b, taps, count, texels);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        texels[i] = (struct sample_color){{ir_iand(b, taps[i].words[0], halves(b, 0xff))}};
        texels[i].words[1] = ir_ushr16_imm(b, taps[i].words[0], 8);
    }
}

struct sample_color sample_unblended(const struct sample_state *state, struct sample_color texel)
{
    for (uint32_t i = 0; i < 2 && state->packed && !is_srgb(state); i++)
        texel.words[i] = ir_shl16_imm(state->b, texel.words[i], SAMPLE_WEIGHT_BITS);
    return texel;
}

struct sample_color sample_blend_texels(const struct sample_state *state, struct sample_color first,
                                        struct sample_color second, struct ir_value *weight)
{
    if (!state->packed || is_srgb(state))
        return sample_blend(state, first, second, weight);

    struct ir_builder *b = state->b;
    struct ir_value *share = ir_permute8_imm(b, weight, NO_BYTE << 8 | (uint32_t)NO_BYTE << 24);
    struct ir_value *rest = ir_sub16(b, halves(b, SAMPLE_WEIGHT_ONE), share);
    for (uint32_t i = 0; i < 2; i++) {
        struct ir_value *product = ir_mul16(b, first.words[i], rest);
        first.words[i] = ir_add16(b, product, ir_mul16(b, second.words[i], share));
    }
    return first;
}

struct ir_value *sample_blend_halves(struct ir_builder *b, struct ir_value *first, struct ir_value *second,
                                     struct ir_value *weight)
{
    /* The two products truncate alike, so equal colours stay as they are. */
    struct ir_value *share = upper_bytes(b, weight, 0, 0);
    struct ir_value *rest = ir_sub16(b, first, ir_umulhi16(b, first, share));
    return ir_add16(b, rest, ir_umulhi16(b, second, share));
}

struct sample_color sample_unpack(const struct sample_state *state, struct sample_color color)
{
    if (!state->packed)
        return color;
    struct ir_builder *b = state->b;
    struct sample_color unpacked = {0};
    UTIL_FOR_EACH_BIT(i, state->view.format->channel_mask) {
        uint32_t byte = state->view.decoded->channels[i].shift / 8;
        bool own_word = is_srgb(state) && byte == 3;
        struct ir_value *half = own_word ? color.words[2] : ir_ubits(b, color.words[byte % 2], byte / 2 * 16, 16);
        float one = is_srgb(state) && !own_word ? SRGB_ONE : UNORM_ONE;
        unpacked.words[i] = ir_fmul_imm(b, ir_i2f32(b, half), 1 / one);
    }
    image_fill_missing_channels(&state->view, unpacked.words);
    return unpacked;
}

/* BC1 to BC5 (S3TC and RGTC) as IR: a block has two end points, and for each texel an index into the values between
 * them.
 *
 * One texel takes about 25 operations, which is less than finding its block in a cache of decoded ones. The index picks
 * a share for each end point, and the end points are the halves of one word, so a channel is one dot product. The
 * specification interpolates real numbers; here they are rounded to the nearest that the decoded format has. */
#include "compiler/lower/texel/format.h"

enum { BLOCK_SIZE = 4, HALF_BLOCK_TEXELS = 8 };

/* For each index a nibble of twelfths: the first end point's in the lower half, and the second's in the upper. The
 * black of a block with three colours has a share of neither. */
#define FOUR_COLOR_SHARES 0x84c0480cU
#define THREE_COLOR_SHARES 0x06c0060cU

/* In units of 2^-15, from twelfths of a field to a byte. They round correctly for every sum. */
enum { FIVE_BITS_TO_BYTE = 22462, SIX_BITS_TO_BYTE = 11053 };

/* For each index a nibble: the second end point's sevenths or fifths, or one of these. */
enum { LEAST = 8, GREATEST };
#define EIGHT_VALUE_SHARES 0x65432170U
#define SIX_VALUE_SHARES 0x98432150U

static struct ir_value *halves(struct ir_builder *b, uint32_t value)
{
    return ir_u32(b, value * 0x10001U);
}

/* Field number `place` of a word, and whatever lies above it. */
static struct ir_value *from_field(struct ir_builder *b, struct ir_value *word, struct ir_value *place, uint32_t bits)
{
    return ir_ushr(b, word, ir_imul_imm(b, place, bits));
}

/* The field of a texel, where each of two words has those of half the block. */
static struct ir_value *field_of(struct ir_builder *b, struct ir_value *first, struct ir_value *second,
                                 struct ir_value *texel, uint32_t bits)
{
    struct ir_value *word = ir_select(b, ir_ilt_imm(b, texel, HALF_BLOCK_TEXELS), first, second);
    return ir_ubits(b, from_field(b, word, ir_iand_imm(b, texel, HALF_BLOCK_TEXELS - 1), bits), 0, bits);
}

static struct ir_value *color_shares(struct ir_builder *b, struct ir_value *const block[2], struct ir_value *texel,
                                     bool may_have_three)
{
    struct ir_value *table = ir_u32(b, FOUR_COLOR_SHARES);
    if (may_have_three) {
        struct ir_value *second = ir_ushr_imm(b, block[0], 16);
        struct ir_value *has_four = ir_ilt(b, second, ir_ubits(b, block[0], 0, 16));
        table = ir_select(b, has_four, table, ir_u32(b, THREE_COLOR_SHARES));
    }
    struct ir_value *index = ir_ubits(b, from_field(b, block[1], texel, 2), 0, 2);
    return ir_iand(b, from_field(b, table, index, 4), halves(b, 15));
}

/* Three bytes, red lowest. */
static struct ir_value *mix_colors(struct ir_builder *b, struct ir_value *ends, struct ir_value *shares)
{
    struct ir_value *red = ir_dot16(b, ir_ushr16_imm(b, ends, 11), shares);
    struct ir_value *green = ir_dot16(b, ir_iand(b, ir_ushr_imm(b, ends, 5), halves(b, 63)), shares);
    struct ir_value *blue = ir_dot16(b, ir_iand(b, ends, halves(b, 31)), shares);
    struct ir_value *outer = ir_mulround16(b, ir_ior(b, red, ir_ishl_imm(b, blue, 16)), halves(b, FIVE_BITS_TO_BYTE));
    return ir_ior(b, outer, ir_ishl_imm(b, ir_mulround16_imm(b, green, SIX_BITS_TO_BYTE), 8));
}

/* A block of one channel, scaled so that 1.0 is `one`. A signed result may be off by a hundredth before it is rounded.
 */
static struct ir_value *mix_channel(struct ir_builder *b, struct ir_value *const block[2], struct ir_value *texel,
                                    bool is_signed, int32_t one)
{
    const int32_t largest = is_signed ? INT8_MAX : UINT8_MAX;
    struct ir_value *ends[2];
    for (uint32_t i = 0; i < 2; i++)
        ends[i] = is_signed ? ir_ibits(b, block[0], 8 * i, 8) : ir_ubits(b, block[0], 8 * i, 8);
    struct ir_value *has_eight = ir_ilt(b, ends[1], ends[0]);
    for (uint32_t i = 0; i < 2 && is_signed; i++)
        ends[i] = ir_ubits(b, ir_imax_imm(b, ends[i], -largest), 0, 16);

    struct ir_value *first_indices = ir_ushr_imm(b, block[0], 16);
    first_indices = ir_ior(b, first_indices, ir_ishl_imm(b, block[1], 16));
    struct ir_value *index = field_of(b, first_indices, ir_ushr_imm(b, block[1], 8), texel, 3);
    struct ir_value *table = ir_select(b, has_eight, ir_u32(b, EIGHT_VALUE_SHARES), ir_u32(b, SIX_VALUE_SHARES));
    struct ir_value *share = ir_ubits(b, from_field(b, table, index, 4), 0, 4);
    struct ir_value *shares = ir_isub(b, ir_select(b, has_eight, ir_u32(b, 7), ir_u32(b, 5)), share);
    shares = ir_iadd(b, shares, ir_ishl_imm(b, share, 16));

    const double scale = (double)one / largest;
    struct ir_value *sum = ir_i2f32(b, ir_dot16(b, ir_ior(b, ends[0], ir_ishl_imm(b, ends[1], 16)), shares));
    struct ir_value *unit = ir_select(b, has_eight, ir_f32(b, (float)(scale / 7)), ir_f32(b, (float)(scale / 5)));
    struct ir_value *mixed = ir_round2i32(b, ir_fmul(b, sum, unit));
    mixed = ir_select(b, ir_ieq_imm(b, share, LEAST), ir_u32(b, is_signed ? (uint32_t)-one : 0), mixed);
    return ir_select(b, ir_ieq_imm(b, share, GREATEST), ir_u32(b, (uint32_t)one), mixed);
}

static struct ir_value *decode_rgtc(struct ir_builder *b, const struct format_info *format,
                                    struct ir_value *const *block, struct ir_value *texel)
{
    const bool is_signed = format->numeric == FORMAT_SNORM;
    const int32_t one = is_signed ? INT16_MAX : UINT16_MAX;
    struct ir_value *red = ir_ubits(b, mix_channel(b, block, texel, is_signed, one), 0, 16);
    if (format->codec == FORMAT_CODEC_BC4)
        return red;
    return ir_ior(b, red, ir_ishl_imm(b, mix_channel(b, block + 2, texel, is_signed, one), 16));
}

static struct ir_value *decode_rgba(struct ir_builder *b, const struct format_info *format,
                                    struct ir_value *const *block, struct ir_value *texel)
{
    const bool is_bc1 = format->codec <= FORMAT_CODEC_BC1_RGBA;
    struct ir_value *const *colors = is_bc1 ? block : block + 2;
    struct ir_value *shares = color_shares(b, colors, texel, is_bc1), *alpha = ir_u32(b, 0xff000000);
    if (format->codec == FORMAT_CODEC_BC1_RGBA)
        alpha = ir_select(b, ir_ieq_imm(b, shares, 0), ir_u32(b, 0), alpha);
    else if (format->codec == FORMAT_CODEC_BC2)
        alpha = ir_imul_imm(b, field_of(b, block[0], block[1], texel, 4), 0x11 << 24);
    else if (format->codec == FORMAT_CODEC_BC3)
        alpha = ir_ishl_imm(b, mix_channel(b, block, texel, false, UINT8_MAX), 24);
    return ir_ior(b, mix_colors(b, colors[0], shares), alpha);
}

void lower_decode_s3tc(struct ir_builder *b, const struct format_info *format, struct ir_value *const *block,
                       struct lower_compressed_tap *tap)
{
    struct ir_value *texel = ir_iadd(b, ir_imul_imm(b, tap->y, BLOCK_SIZE), tap->x);
    tap->words[0] = (format->codec >= FORMAT_CODEC_BC4 ? decode_rgtc : decode_rgba)(b, format, block, texel);
}

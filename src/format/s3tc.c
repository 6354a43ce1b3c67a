/* BC1 to BC5 (S3TC and RGTC): two end points, and for each texel an index into the values between them. The
 * specification interpolates real numbers; here they are rounded to the nearest that the decoded format has. */
#include "format/codecs.h"

static uint32_t mix_channel(uint32_t first, uint32_t second, uint32_t largest, uint32_t first_share, uint32_t shares)
{
    uint32_t sum = first * first_share + second * (shares - first_share);
    return (sum * 255 + largest * shares / 2) / (largest * shares);
}

static ALWAYS_INLINE uint32_t mix_565(uint32_t first, uint32_t second, uint32_t first_share, uint32_t shares)
{
    return format_rgba(mix_channel(first >> 11, second >> 11, 31, first_share, shares),
                       mix_channel(first >> 5 & 63, second >> 5 & 63, 63, first_share, shares),
                       mix_channel(first & 31, second & 31, 31, first_share, shares), 255);
}

void format_decode_s3tc_color(const uint8_t *block, enum format_s3tc_black black, uint32_t texels[16])
{
    const uint64_t bits = format_load_half_block(block);
    const uint32_t first = format_field(bits, 0, 16), second = format_field(bits, 16, 16);
    uint32_t palette[4] = {mix_565(first, second, 1, 1), mix_565(first, second, 0, 1)};
    if (first > second || black == FORMAT_S3TC_NO_BLACK) {
        palette[2] = mix_565(first, second, 2, 3);
        palette[3] = mix_565(first, second, 1, 3);
    } else {
        palette[2] = mix_565(first, second, 1, 2);
        palette[3] = format_rgba(0, 0, 0, black == FORMAT_S3TC_OPAQUE_BLACK ? 255 : 0);
    }
    for (uint32_t i = 0; i < 16; i++)
        texels[i] = palette[format_field(bits, 32 + 2 * i, 2)];
}

static void set_alpha(uint32_t *texel, uint32_t alpha)
{
    *texel = (*texel & 0xffffff) | alpha << 24;
}

void format_decode_bc2(const uint8_t *block, uint32_t texels[16])
{
    const uint64_t alphas = format_load_half_block(block);
    format_decode_s3tc_color(block + 8, FORMAT_S3TC_NO_BLACK, texels);
    for (uint32_t i = 0; i < 16; i++)
        set_alpha(&texels[i], format_widen(format_field(alphas, 4 * i, 4), 4));
}

static ALWAYS_INLINE int32_t divide_rounded(int32_t dividend, int32_t divisor)
{
    return (dividend + (dividend < 0 ? -divisor : divisor) / 2) / divisor;
}

/* The eight values of a block of one channel, scaled so that 1.0 is `one`. */
static ALWAYS_INLINE void channel_palette(const uint8_t *block, bool is_signed, int32_t one, int32_t palette[8])
{
    const int32_t largest = is_signed ? INT8_MAX : UINT8_MAX;
    int32_t first = is_signed ? format_sign_extend(block[0], 8) : block[0];
    int32_t second = is_signed ? format_sign_extend(block[1], 8) : block[1];
    const bool has_extremes = first <= second;
    first = MAX(first, -largest) * one;
    second = MAX(second, -largest) * one;

    palette[0] = divide_rounded(first, largest);
    palette[1] = divide_rounded(second, largest);
    if (has_extremes) {
        for (int32_t i = 1; i < 5; i++)
            palette[i + 1] = divide_rounded((5 - i) * first + i * second, 5 * largest);
        palette[6] = is_signed ? -one : 0;
        palette[7] = one;
    } else {
        for (int32_t i = 1; i < 7; i++)
            palette[i + 1] = divide_rounded((7 - i) * first + i * second, 7 * largest);
    }
}

void format_decode_bc3(const uint8_t *block, uint32_t texels[16])
{
    const uint64_t bits = format_load_half_block(block);
    int32_t palette[8];
    channel_palette(block, false, UINT8_MAX, palette);
    format_decode_s3tc_color(block + 8, FORMAT_S3TC_NO_BLACK, texels);
    for (uint32_t i = 0; i < 16; i++)
        set_alpha(&texels[i], (uint32_t)palette[format_field(bits, 16 + 3 * i, 3)]);
}

void format_decode_rgtc(const uint8_t *block, bool is_signed, uint16_t *texels, size_t stride)
{
    const uint64_t bits = format_load_half_block(block);
    int32_t palette[8];
    if (is_signed)
        channel_palette(block, true, INT16_MAX, palette);
    else
        channel_palette(block, false, UINT16_MAX, palette);
    for (uint32_t i = 0; i < 16; i++)
        texels[i * stride] = (uint16_t)palette[format_field(bits, 16 + 3 * i, 3)];
}

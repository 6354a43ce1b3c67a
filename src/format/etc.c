/* ETC2 and EAC. A block is one big-endian number, and its indices run down the columns. */
#include "format/codecs.h"

static const int16_t intensities[8][2] = {{2, 8}, {5, 17}, {9, 29}, {13, 42}, {18, 60}, {24, 80}, {33, 106}, {47, 183}};
static const int8_t distances[8] = {3, 6, 11, 16, 23, 32, 41, 64};

/* The positive half of each table. Index i gives -1 minus what index i + 4 gives. */
static const int8_t eac_modifiers[16][4] = {
    {2, 5, 8, 14}, {2, 6, 9, 12}, {1, 4, 7, 12}, {1, 3, 5, 12}, {2, 5, 7, 11}, {2, 6, 8, 10},
    {3, 6, 7, 10}, {2, 4, 7, 10}, {1, 5, 7, 9},  {1, 4, 7, 9},  {1, 3, 7, 9},  {1, 4, 6, 9},
    {2, 3, 6, 9},  {0, 1, 2, 9},  {3, 5, 7, 8},  {2, 4, 6, 8},
};

struct color {
    int32_t red, green, blue;
};

/* The colours that each half of a block chooses from. */
struct palettes {
    uint32_t at[2][4];
};

static uint64_t load_big_endian(const uint8_t *block)
{
    return __builtin_bswap64(format_load_half_block(block));
}

static struct color widened(uint32_t red, uint32_t green, uint32_t blue, uint32_t bits)
{
    return (struct color){(int32_t)format_widen(red, bits), (int32_t)format_widen(green, bits),
                          (int32_t)format_widen(blue, bits)};
}

/* Three fields, `step` bits apart, with blue lowest. */
static struct color color_at(uint64_t bits, uint32_t first, uint32_t step, uint32_t count)
{
    return widened(format_field(bits, first + 2 * step, count), format_field(bits, first + step, count),
                   format_field(bits, first, count), count);
}

static uint32_t brightened(struct color color, int32_t amount)
{
    return format_rgba_clamped(color.red + amount, color.green + amount, color.blue + amount, 255);
}

static struct palettes subblock_palettes(uint64_t bits, struct color first, struct color second, bool opaque)
{
    struct palettes palettes;
    for (uint32_t half = 0; half < 2; half++) {
        const int16_t *intensity = intensities[format_field(bits, half ? 34 : 37, 3)];
        const int32_t amounts[4] = {opaque ? intensity[0] : 0, intensity[1], -intensity[0], -intensity[1]};
        for (uint32_t i = 0; i < 4; i++)
            palettes.at[half][i] = brightened(half ? second : first, amounts[i]);
    }
    return palettes;
}

static struct palettes one_palette(uint32_t first, uint32_t second, uint32_t third, uint32_t fourth)
{
    return (struct palettes){{{first, second, third, fourth}, {first, second, third, fourth}}};
}

static struct palettes t_mode_palettes(uint64_t bits)
{
    uint32_t red = format_field(bits, 59, 2) << 2 | format_field(bits, 56, 2);
    struct color lone = widened(red, format_field(bits, 52, 4), format_field(bits, 48, 4), 4);
    struct color line = color_at(bits, 36, 4, 4);
    int32_t distance = (int32_t)distances[format_field(bits, 34, 2) << 1 | format_field(bits, 32, 1)];
    return one_palette(brightened(lone, 0), brightened(line, distance), brightened(line, 0),
                       brightened(line, -distance));
}

static struct palettes h_mode_palettes(uint64_t bits)
{
    uint32_t first_bits = format_field(bits, 56, 7) << 5 | format_field(bits, 51, 2) << 3 | format_field(bits, 47, 3);
    uint32_t second_bits = format_field(bits, 35, 12);
    struct color first = color_at(first_bits, 0, 4, 4), second = color_at(second_bits, 0, 4, 4);
    uint32_t index = format_field(bits, 34, 1) << 2 | format_field(bits, 32, 1) << 1 | (first_bits >= second_bits);
    int32_t distance = (int32_t)distances[index];
    return one_palette(brightened(first, distance), brightened(first, -distance), brightened(second, distance),
                       brightened(second, -distance));
}

static struct color planar_color(uint32_t red, uint32_t green, uint32_t blue)
{
    return (struct color){(int32_t)format_widen(red, 6), (int32_t)format_widen(green, 7),
                          (int32_t)format_widen(blue, 6)};
}

static int32_t planar_channel(int32_t origin, int32_t right, int32_t down, int32_t texel)
{
    return (texel % 4 * (right - origin) + texel / 4 * (down - origin) + 4 * origin + 2) >> 2;
}

static void decode_planar(uint64_t bits, uint32_t texels[16])
{
    struct color origin =
        planar_color(format_field(bits, 57, 6), format_field(bits, 56, 1) << 6 | format_field(bits, 49, 6),
                     format_field(bits, 48, 1) << 5 | format_field(bits, 43, 2) << 3 | format_field(bits, 39, 3));
    struct color right = planar_color(format_field(bits, 34, 5) << 1 | format_field(bits, 32, 1),
                                      format_field(bits, 25, 7), format_field(bits, 19, 6));
    struct color down = planar_color(format_field(bits, 13, 6), format_field(bits, 6, 7), format_field(bits, 0, 6));
    for (int32_t i = 0; i < 16; i++) {
        texels[i] = format_rgba_clamped(planar_channel(origin.red, right.red, down.red, i),
                                        planar_channel(origin.green, right.green, down.green, i),
                                        planar_channel(origin.blue, right.blue, down.blue, i), 255);
    }
}

/* A channel of the second colour in differential mode. Above 31, it selects one of the other modes. */
static uint32_t differential_channel(uint64_t bits, uint32_t first)
{
    return format_field(bits, first + 3, 5) + (uint32_t)format_sign_extend(format_field(bits, first, 3), 3);
}

static uint32_t transposed(uint32_t texel)
{
    return texel % 4 * 4 + texel / 4;
}

void format_decode_etc2_color(const uint8_t *block, bool punch_through, uint32_t texels[16])
{
    const uint64_t bits = load_big_endian(block);
    const bool flipped = format_field(bits, 32, 1), flag = format_field(bits, 33, 1), opaque = flag || !punch_through;
    const uint32_t red = differential_channel(bits, 56), green = differential_channel(bits, 48),
                   blue = differential_channel(bits, 40);

    struct palettes palettes;
    if (!flag && !punch_through) {
        palettes = subblock_palettes(bits, color_at(bits, 44, 8, 4), color_at(bits, 40, 8, 4), true);
    } else if (red > 31) {
        palettes = t_mode_palettes(bits);
    } else if (green > 31) {
        palettes = h_mode_palettes(bits);
    } else if (blue > 31) {
        decode_planar(bits, texels);
        return;
    } else {
        palettes = subblock_palettes(bits, color_at(bits, 43, 8, 5), widened(red, green, blue, 5), opaque);
    }
    if (!opaque)
        palettes.at[0][2] = palettes.at[1][2] = 0;

    for (uint32_t i = 0; i < 16; i++) {
        uint32_t place = transposed(i);
        uint32_t index = format_field(bits, 16 + place, 1) << 1 | format_field(bits, place, 1);
        texels[i] = palettes.at[(flipped ? i : place) / 8][index];
    }
}

static int32_t eac_modifier(uint64_t bits, uint32_t index)
{
    int32_t positive = (int32_t)eac_modifiers[format_field(bits, 48, 4)][index % 4];
    return index < 4 ? -1 - positive : positive;
}

static uint32_t eac_index(uint64_t bits, uint32_t texel)
{
    return format_field(bits, 45 - 3 * transposed(texel), 3);
}

void format_decode_etc2_rgba(const uint8_t *block, uint32_t texels[16])
{
    const uint64_t bits = load_big_endian(block);
    uint32_t palette[8];
    for (uint32_t i = 0; i < 8; i++)
        palette[i] = format_rgba_clamped(255, 255, 255, block[0] + (block[1] >> 4) * eac_modifier(bits, i));
    format_decode_etc2_color(block + 8, false, texels);
    for (uint32_t i = 0; i < 16; i++)
        texels[i] &= palette[eac_index(bits, i)];
}

/* From 11 bits to 16. */
static int32_t widen_eac(int32_t value, bool is_signed)
{
    if (!is_signed) {
        value = CLAMP(value, 0, 2047);
        return value << 5 | value >> 6;
    }
    int32_t magnitude = MIN(value < 0 ? -value : value, 1023);
    magnitude = magnitude << 5 | magnitude >> 5;
    return value < 0 ? -magnitude : magnitude;
}

void format_decode_eac(const uint8_t *block, bool is_signed, uint16_t *texels, size_t stride)
{
    const uint64_t bits = load_big_endian(block);
    const int32_t base = is_signed ? 8 * MAX(format_sign_extend(block[0], 8), -127) : 8 * block[0] + 4;
    const int32_t multiplier = MAX(8 * (block[1] >> 4), 1);
    uint16_t palette[8];
    for (uint32_t i = 0; i < 8; i++)
        palette[i] = (uint16_t)widen_eac(base + multiplier * eac_modifier(bits, i), is_signed);
    for (uint32_t i = 0; i < 16; i++)
        texels[i * stride] = palette[eac_index(bits, i)];
}

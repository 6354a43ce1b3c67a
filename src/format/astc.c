/* ASTC, in its LDR profile and two dimensions. An illegal block, and any texel with HDR end points, is magenta.
 *
 * Every texel is interpolated to 16 bits a channel, and then cut down as the decode mode says. */
#include "format/codecs.h"

/* Holds base * 2^bits values, where the base is 1, 3 or 5. */
struct range {
    uint8_t base, bits;
};

#include "format/astc_tables.inc"

enum {
    BLOCK_BITS = 128,
    MAX_SIDE = 12,
    MAX_PARTITIONS = 4,
    MAX_COLOR_VALUES = 18,
    MAX_WEIGHTS = 64,
    MIN_WEIGHT_BITS = 24,
    MAX_WEIGHT_BITS = 96,
    SMALLEST_COLOR_RANGE = 4, /* Of six values. */
    GROUP_SLACK = 4,          /* A sequence is decoded in whole groups. */
};
#define ERROR_COLOR 0xffff00ffU

/* Four channels of 16 bits in the order of a struct format_ramp: red, blue, green, alpha. */
typedef uint64_t wide_color;
#define WIDE_ERROR_COLOR UINT64_C(0xffff0000ffffffff)
#define EACH_CHANNEL UINT64_C(0x0001000100010001)

struct header {
    uint32_t grid_width, grid_height, planes;
    uint32_t weight_range, weight_bits;
    uint32_t partitions, seed;
    uint32_t end_modes[MAX_PARTITIONS];
    uint32_t second_plane_channel;
    uint32_t color_count, color_range, first_color_bit;
};

static uint32_t field(format_bits bits, uint32_t first, uint32_t count)
{
    return format_field((uint64_t)(bits >> first), 0, count);
}

static uint32_t sequence_bits(uint32_t range_index, uint32_t count)
{
    struct range range = ranges[range_index];
    uint32_t digit_bits = range.base == 3   ? DIV_ROUND_UP(8 * count, 5)
                          : range.base == 5 ? DIV_ROUND_UP(7 * count, 3)
                                            : 0;
    return count * range.bits + digit_bits;
}

/* In a group, each value's low bits are followed by a share of the bits that encode all the high digits. */
static ALWAYS_INLINE void decode_groups(format_bits bits, uint32_t low_bits, uint32_t count, uint32_t group_size,
                                        const uint8_t *unquantized, uint8_t *values)
{
    static const uint8_t trit_shares[] = {2, 2, 1, 2, 1}, quint_shares[] = {3, 2, 2};
    for (uint32_t first = 0; first < count; first += group_size) {
        uint32_t lows[5], group = 0, group_bits = 0, taken_bits = 0;
#pragma GCC unroll 5
        for (uint32_t i = 0; i < group_size; i++) {
            uint32_t share = group_size == 5 ? trit_shares[i] : quint_shares[i];
            lows[i] = format_field((uint64_t)bits, taken_bits, low_bits);
            group |= format_field((uint64_t)bits, taken_bits + low_bits, share) << group_bits;
            group_bits += share;
            taken_bits += low_bits + share;
        }
        bits >>= taken_bits & 63;
        const uint8_t *digits = group_size == 5 ? trits_of_group[group] : quints_of_group[group];
#pragma GCC unroll 5
        for (uint32_t i = 0; i < group_size; i++)
            values[first + i] = unquantized[(uint32_t)digits[i] << low_bits | lows[i]];
    }
}

static void decode_sequence(format_bits bits, uint32_t range_index, uint32_t count, const uint8_t *unquantized,
                            uint8_t *values)
{
    const struct range range = ranges[range_index];
    bits &= ((format_bits)1 << sequence_bits(range_index, count)) - 1;
    if (range.base == 3) {
        decode_groups(bits, range.bits, count, 5, unquantized, values);
    } else if (range.base == 5) {
        decode_groups(bits, range.bits, count, 3, unquantized, values);
    } else {
        for (uint32_t i = 0; i < count; i++)
            values[i] = unquantized[format_take(&bits, range.bits)];
    }
}

static void set_grid(struct header *header, uint32_t width, uint32_t height)
{
    header->grid_width = width;
    header->grid_height = height;
}

static bool read_block_mode(uint32_t mode, struct header *header)
{
    const uint32_t a = format_field(mode, 5, 2), b = format_field(mode, 7, 2), middle = format_field(mode, 2, 2);
    uint32_t precise = format_field(mode, 9, 1), upper_range = mode & 3;
    header->planes = 1 + format_field(mode, 10, 1);
    if (upper_range) {
        switch (middle) {
        case 0: set_grid(header, b + 4, a + 2); break;
        case 1: set_grid(header, b + 8, a + 2); break;
        case 2: set_grid(header, a + 2, b + 8); break;
        default: set_grid(header, b >= 2 ? b : a + 2, b >= 2 ? a + 2 : b + 6);
        }
    } else {
        upper_range = middle;
        if (!upper_range || (b == 3 && a >= 2))
            return false;
        switch (b) {
        case 0: set_grid(header, 12, a + 2); break;
        case 1: set_grid(header, a + 2, 12); break;
        case 3: set_grid(header, a ? 10 : 6, a ? 6 : 10); break;
        default:
            set_grid(header, a + 6, format_field(mode, 9, 2) + 6);
            precise = 0;
            header->planes = 1;
        }
    }
    header->weight_range = 6 * precise + (upper_range << 1 | format_field(mode, 4, 1)) - 2;

    uint32_t weight_count = header->grid_width * header->grid_height * header->planes;
    header->weight_bits = sequence_bits(header->weight_range, weight_count);
    return weight_count <= MAX_WEIGHTS && header->weight_bits >= MIN_WEIGHT_BITS &&
           header->weight_bits <= MAX_WEIGHT_BITS;
}

/* Returns the bit at which the fields below the weights start. */
static uint32_t read_end_modes(format_bits bits, struct header *header)
{
    const uint32_t partitions = header->partitions, selector = field(bits, 23, 2);
    uint32_t end_bit = BLOCK_BITS - header->weight_bits;
    if (partitions == 1 || selector == 0) {
        for (uint32_t i = 0; i < partitions; i++)
            header->end_modes[i] = field(bits, partitions == 1 ? 13 : 25, 4);
        return end_bit;
    }
    const uint32_t extra_bits = 3 * partitions - 4;
    end_bit -= extra_bits;
    uint32_t modes = field(bits, 25, 4) | field(bits, end_bit, extra_bits) << 4;
    for (uint32_t i = 0; i < partitions; i++)
        header->end_modes[i] = (selector - 1 + (modes >> i & 1)) << 2 | format_field(modes, partitions + 2 * i, 2);
    return end_bit;
}

static uint32_t end_mode_values(uint32_t mode)
{
    return 2 * (mode / 4 + 1);
}

static bool read_header(format_bits bits, uint32_t width, uint32_t height, struct header *header)
{
    header->partitions = field(bits, 11, 2) + 1;
    header->seed = field(bits, 13, 10);
    header->first_color_bit = header->partitions == 1 ? 17 : 29;
    if (!read_block_mode(field(bits, 0, 11), header) || header->grid_width > width || header->grid_height > height ||
        (header->planes == 2 && header->partitions == MAX_PARTITIONS))
        return false;

    uint32_t end_bit = read_end_modes(bits, header) - 2 * (header->planes - 1);
    header->second_plane_channel = field(bits, end_bit, 2);
    header->color_count = 0;
    for (uint32_t i = 0; i < header->partitions; i++)
        header->color_count += end_mode_values(header->end_modes[i]);
    if (header->color_count > MAX_COLOR_VALUES)
        return false;

    header->color_range = ARRAY_COUNT(ranges) - 1;
    while (header->first_color_bit + sequence_bits(header->color_range, header->color_count) > end_bit) {
        if (header->color_range-- == SMALLEST_COLOR_RANGE)
            return false;
    }
    return true;
}

struct color {
    int32_t red, green, blue, alpha;
};

static struct format_ramp ramp(struct color from, struct color to)
{
    return format_ramp(format_rgba_clamped(from.red, from.green, from.blue, from.alpha),
                       format_rgba_clamped(to.red, to.green, to.blue, to.alpha));
}

static struct color grey(int32_t luminance, int32_t alpha)
{
    return (struct color){luminance, luminance, luminance, alpha};
}

static struct color blue_contracted(struct color color)
{
    return (struct color){(color.red + color.blue) >> 1, (color.green + color.blue) >> 1, color.blue, color.alpha};
}

/* End points that are stored with the brighter one first ask for blue contraction. */
static struct format_ramp rgba_ramp(const int32_t v[8])
{
    struct color from = {v[0], v[2], v[4], v[6]}, to = {v[1], v[3], v[5], v[7]};
    if (to.red + to.green + to.blue >= from.red + from.green + from.blue)
        return ramp(from, to);
    return ramp(blue_contracted(to), blue_contracted(from));
}

/* Turns pairs of a base and a signed offset, which lends the base its top bit, into pairs of end points. */
static void add_offsets(int32_t *v, uint32_t count)
{
    for (uint32_t i = 0; i < count; i += 2) {
        v[i] = v[i] >> 1 | (v[i + 1] & 0x80);
        v[i + 1] = v[i] + format_sign_extend((uint32_t)v[i + 1] >> 1, 6);
    }
}

static struct format_ramp decode_ends(uint32_t mode, const uint8_t *values)
{
    const uint32_t count = end_mode_values(mode);
    int32_t v[8] = {0, 0, 255, 255, 255, 255, 255, 255}; /* Where a mode lacks alpha, it finds 255. */
    for (uint32_t i = 0; i < count; i++)
        v[i] = values[i];
    if (mode % 4 == 1 && mode != 1)
        add_offsets(v, count);

    switch (mode) {
    case 1: {
        int32_t luminance = v[0] >> 2 | (v[1] & 0xc0);
        return ramp(grey(luminance, 255), grey(luminance + (v[1] & 0x3f), 255));
    }
    case 0:
    case 4:
    case 5: return ramp(grey(v[0], v[2]), grey(v[1], v[3]));
    case 6:
    case 10:
        return ramp((struct color){v[0] * v[3] >> 8, v[1] * v[3] >> 8, v[2] * v[3] >> 8, v[4]},
                    (struct color){v[0], v[1], v[2], v[5]});
    case 8:
    case 9:
    case 12:
    case 13: return rgba_ramp(v);
    default: return format_ramp(ERROR_COLOR, ERROR_COLOR);
    }
}

static uint32_t hash_seed(uint32_t p)
{
    p ^= p >> 15;
    p -= p << 17;
    p += p << 7;
    p += p << 4;
    p ^= p >> 5;
    p += p << 16;
    p ^= p >> 7;
    p ^= p >> 3;
    p ^= p << 6;
    return p ^ p >> 17;
}

/* A row of texels, with room for the widest block. */
typedef uint8_t byte_row __attribute__((vector_size(16), aligned(1)));

/* Each partition has a sawtooth over the block, and a texel belongs to the first one that is highest there. */
static void find_partitions(const struct header *header, uint32_t width, uint32_t height, uint8_t *partitions)
{
    const uint32_t seed = header->seed, random = hash_seed(seed + 1024 * (header->partitions - 1));
    const uint32_t shifts[2] = {header->partitions == 3 ? 6 : 5, seed & 2 ? 4 : 5};
    const uint32_t scale = width * height < 31 ? 2 : 1;
    const byte_row columns = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};

    byte_row teeth[MAX_PARTITIONS];
    uint8_t row_steps[MAX_PARTITIONS];
    for (uint32_t i = 0; i < header->partitions; i++) {
        uint32_t across = format_field(random, 8 * i, 4), down = format_field(random, 8 * i + 4, 4);
        uint8_t column_step = (uint8_t)((across * across >> shifts[seed & 1]) * scale);
        teeth[i] = columns * column_step + (uint8_t)(random >> (14 - 4 * i));
        row_steps[i] = (uint8_t)((down * down >> shifts[~seed & 1]) * scale);
    }
    for (size_t y = 0; y < height; y++) {
        byte_row highest = {0}, chosen = {0};
        for (uint32_t i = 0; i < header->partitions; i++) {
            byte_row tooth = teeth[i] & 0x3f, higher = (byte_row)(tooth > highest);
            highest = (tooth & higher) | (highest & ~higher);
            chosen = (higher & (uint8_t)i) | (chosen & ~higher);
            teeth[i] += row_steps[i];
        }
        *(byte_row *)&partitions[y * width] = chosen;
    }
}

/* Where a texel is in the grid of weights, in sixteenths. */
static uint32_t grid_position(uint32_t texel, uint32_t step)
{
    return (texel * step + 32) >> 6;
}

static uint32_t grid_step(uint32_t block_size, uint32_t grid_size)
{
    return (1024 + block_size / 2) / (block_size - 1) * (grid_size - 1);
}

/* Interpolates one plane of the grid, whose weights are `planes` apart. Taps past its edge have a share of zero. */
static void infill(const struct header *header, const uint8_t *grid, uint32_t width, uint32_t height, uint8_t *weights)
{
    const size_t across = header->planes, down = across * header->grid_width;
    if (header->grid_width == width && header->grid_height == height) {
        for (uint32_t i = 0; i < width * height; i++)
            weights[i] = grid[i * across];
        return;
    }
    const uint32_t x_step = grid_step(width, header->grid_width), y_step = grid_step(height, header->grid_height);
    for (uint32_t y = 0; y < height; y++) {
        const uint32_t t = grid_position(y, y_step), lower = t % 16;
        for (uint32_t x = 0; x < width; x++) {
            const uint32_t s = grid_position(x, x_step), right = s % 16, both = (right * lower + 8) >> 4;
            const uint8_t *at = &grid[t / 16 * down + s / 16 * across];
            uint32_t sum = at[0] * (16 - right - lower + both) + at[across] * (right - both) +
                           at[down] * (lower - both) + at[down + across] * both;
            *weights++ = (uint8_t)((sum + 8) >> 4);
        }
    }
}

static uint64_t reverse_word(uint64_t bits)
{
    bits = __builtin_bswap64(bits);
    bits = (bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f);
    bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
    return (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
}

static void decode_weights(format_bits bits, const struct header *header, uint32_t width, uint32_t height,
                           uint8_t weights[2][FORMAT_MAX_BLOCK_TEXELS])
{
    uint8_t grid[MAX_WEIGHTS + 2 * (MAX_SIDE + 1) + GROUP_SLACK] = {0};
    format_bits reversed = (format_bits)reverse_word((uint64_t)bits) << 64 | reverse_word((uint64_t)(bits >> 64));
    decode_sequence(reversed, header->weight_range, header->grid_width * header->grid_height * header->planes,
                    unquantized_weights[header->weight_range], grid);
    for (uint32_t plane = 0; plane < header->planes; plane++)
        infill(header, grid + plane, width, height, weights[plane]);
}

static void decode_ramps(format_bits bits, const struct header *header, struct format_ramp ramps[MAX_PARTITIONS])
{
    uint8_t values[MAX_COLOR_VALUES + GROUP_SLACK] = {0};
    decode_sequence(bits >> header->first_color_bit, header->color_range, header->color_count,
                    unquantized_colors[header->color_range], values);
    for (uint32_t i = 0, first = 0; i < header->partitions; first += end_mode_values(header->end_modes[i++]))
        ramps[i] = decode_ends(header->end_modes[i], &values[first]);
}

static bool is_void_extent(format_bits bits)
{
    return field(bits, 0, 9) == 0x1fc;
}

static wide_color void_extent_color(format_bits bits)
{
    const uint64_t extents = (uint64_t)bits >> 12;
    bool ordered = format_field(extents, 0, 13) < format_field(extents, 13, 13) &&
                   format_field(extents, 26, 13) < format_field(extents, 39, 13);
    if (field(bits, 9, 1) || (!ordered && extents != UINT64_MAX >> 12))
        return WIDE_ERROR_COLOR;
    const uint64_t rgba = (uint64_t)(bits >> 64);
    return (rgba & 0xffff00000000ffff) | (rgba >> 16 & 0xffff0000) | (rgba << 16 & 0xffff00000000);
}

/* End points widen to 257 times their value, or for sRGB to 256 times and 128. With s as the weighted sum of the
 * narrow ones, (257 s + 32) / 64 is 4 s + (s + 32) / 64, and no channel carries into the next. */
static wide_color interpolate(struct format_ramp ramp, uint32_t weight, bool srgb)
{
    const uint64_t rounded_sum = ramp.start + ramp.step * weight;
    return 4 * (rounded_sum - 32 * EACH_CHANNEL) + (srgb ? 128 * EACH_CHANNEL : rounded_sum >> 6 & FORMAT_SPREAD_BYTES);
}

/* Returns how many there are. */
static uint32_t decode_colors(format_bits bits, uint32_t width, uint32_t height, bool srgb, wide_color *colors)
{
    const uint32_t texel_count = width * height;
    struct header header;
    if (is_void_extent(bits) || !read_header(bits, width, height, &header)) {
        wide_color color = is_void_extent(bits) ? void_extent_color(bits) : WIDE_ERROR_COLOR;
        for (uint32_t i = 0; i < texel_count; i++)
            colors[i] = color;
        return texel_count;
    }

    struct format_ramp ramps[MAX_PARTITIONS];
    uint8_t weights[2][FORMAT_MAX_BLOCK_TEXELS], partitions[FORMAT_MAX_BLOCK_TEXELS + sizeof(byte_row)];
    decode_ramps(bits, &header, ramps);
    decode_weights(bits, &header, width, height, weights);
    if (header.partitions > 1)
        find_partitions(&header, width, height, partitions);
    else
        memset(partitions, 0, texel_count);

    for (uint32_t i = 0; i < texel_count; i++)
        colors[i] = interpolate(ramps[partitions[i]], weights[0][i], srgb);
    if (header.planes == 2) {
        static const uint8_t shifts[] = {0, 32, 16, 48};
        const wide_color mask = UINT64_C(0xffff) << shifts[header.second_plane_channel];
        for (uint32_t i = 0; i < texel_count; i++)
            colors[i] = (colors[i] & ~mask) | (interpolate(ramps[partitions[i]], weights[1][i], srgb) & mask);
    }
    return texel_count;
}

static uint32_t to_bytes(wide_color color)
{
    const uint64_t spread = color >> 8 & FORMAT_SPREAD_BYTES;
    return (uint32_t)(spread | spread >> 24);
}

typedef int32_t four_ints __attribute__((vector_size(16)));
typedef float four_floats __attribute__((vector_size(16)));
typedef uint16_t four_shorts __attribute__((vector_size(8)));

/* Red, green, blue and alpha in units of 2^-16, but with the largest value at exactly one. */
static four_ints to_fractions(wide_color color)
{
    four_ints channels = __builtin_convertvector((four_shorts)color, four_ints);
    channels = __builtin_shufflevector(channels, channels, 0, 2, 1, 3);
    return channels - (channels == UINT16_MAX);
}

/* Rounds toward zero. Below four units, a half has no leading one. */
static uint64_t to_halves(wide_color color)
{
    const four_ints units = to_fractions(color), small = units < 4;
    const four_ints normal = ((four_ints) __builtin_convertvector(units, four_floats) >> 13) - ((127 + 16 - 15) << 10);
    return (uint64_t)__builtin_convertvector((normal & ~small) | (units << 8 & small), four_shorts);
}

/* The largest channel keeps its upper nine bits. */
static uint32_t to_shared_exponent(wide_color color)
{
    const four_ints units = to_fractions(color);
    const uint32_t exponent = util_log2((uint32_t)(units[0] | units[1] | units[2] | 1));
    const four_ints mantissas = units << (int32_t)(16 - exponent) >> 8;
    return exponent << 27 | (uint32_t)(mantissas[2] << 18 | mantissas[1] << 9 | mantissas[0]);
}

void format_decode_astc(const struct format_info *format, const uint8_t *block, void *texels)
{
    wide_color colors[FORMAT_MAX_BLOCK_TEXELS];
    const uint32_t texel_count = decode_colors(format_load_bits(block), format->block_width, format->block_height,
                                               format->numeric == FORMAT_SRGB, colors);
    if (format->decoded == VK_FORMAT_R16G16B16A16_SFLOAT) {
        for (uint32_t i = 0; i < texel_count; i++)
            ((uint64_t *)texels)[i] = to_halves(colors[i]);
        return;
    }
    const bool shared = format->decoded == VK_FORMAT_E5B9G9R9_UFLOAT_PACK32;
    for (uint32_t i = 0; i < texel_count; i++)
        ((uint32_t *)texels)[i] = shared ? to_shared_exponent(colors[i]) : to_bytes(colors[i]);
}

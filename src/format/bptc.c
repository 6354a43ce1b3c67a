/* BC6H and BC7 (BPTC). A block's mode says how its texels are split into subsets, and how each subset's end points are
 * stored. The tables are the specification's, and follow no formula. */
#include "format/codecs.h"

/* clang-format off */
/* Each texel's subset, from the lowest bits up: one bit for two subsets, and two bits for three. */
static const uint16_t two_subsets[64] = {
    0xcccc, 0x8888, 0xeeee, 0xecc8, 0xc880, 0xfeec, 0xfec8, 0xec80, 0xc800, 0xffec, 0xfe80, 0xe800, 0xffe8,
    0xff00, 0xfff0, 0xf000, 0xf710, 0x008e, 0x7100, 0x08ce, 0x008c, 0x7310, 0x3100, 0x8cce, 0x088c, 0x3110,
    0x6666, 0x366c, 0x17e8, 0x0ff0, 0x718e, 0x399c, 0xaaaa, 0xf0f0, 0x5a5a, 0x33cc, 0x3c3c, 0x55aa, 0x9696,
    0xa55a, 0x73ce, 0x13c8, 0x324c, 0x3bdc, 0x6996, 0xc33c, 0x9966, 0x0660, 0x0272, 0x04e4, 0x4e40, 0x2720,
    0xc936, 0x936c, 0x39c6, 0x639c, 0x9336, 0x9cc6, 0x817e, 0xe718, 0xccf0, 0x0fcc, 0x7744, 0xee22,
};
static const uint32_t three_subsets[64] = {
    0xaa685050, 0x6a5a5040, 0x5a5a4200, 0x5450a0a8, 0xa5a50000, 0xa0a05050, 0x5555a0a0, 0x5a5a5050,
    0xaa550000, 0xaa555500, 0xaaaa5500, 0x90909090, 0x94949494, 0xa4a4a4a4, 0xa9a59450, 0x2a0a4250,
    0xa5945040, 0x0a425054, 0xa5a5a500, 0x55a0a0a0, 0xa8a85454, 0x6a6a4040, 0xa4a45000, 0x1a1a0500,
    0x0050a4a4, 0xaaa59090, 0x14696914, 0x69691400, 0xa08585a0, 0xaa821414, 0x50a4a450, 0x6a5a0200,
    0xa9a58000, 0x5090a0a8, 0xa8a09050, 0x24242424, 0x00aa5500, 0x24924924, 0x24499224, 0x50a50a50,
    0x500aa550, 0xaaaa4444, 0x66660000, 0xa5a0a5a0, 0x50a050a0, 0x69286928, 0x44aaaa44, 0x66666600,
    0xaa444444, 0x54a854a8, 0x95809580, 0x96969600, 0xa85454a8, 0x80959580, 0xaa141414, 0x96960000,
    0xaaaa1414, 0xa05050a0, 0xa0a5a5a0, 0x96000000, 0x40804080, 0xa9a8a9a8, 0xaaaaaa44, 0x2a4a5254,
};

/* The texel of each subset whose index lacks its top bit. In the first subset it is texel 0. */
static const uint8_t second_of_two_anchors[64] = {
    15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15,
    15,  2,  8,  2,  2,  8,  8, 15,  2,  8,  2,  2,  8,  8,  2,  2,
    15, 15,  6,  8,  2,  8, 15, 15,  2,  8,  2,  2,  2, 15, 15,  6,
     6,  2,  6,  8, 15, 15,  2,  2, 15, 15, 15, 15, 15,  2,  2, 15,
};
static const uint8_t second_of_three_anchors[64] = {
     3,  3, 15, 15,  8,  3, 15, 15,  8,  8,  6,  6,  6,  5,  3,  3,
     3,  3,  8, 15,  3,  3,  6, 10,  5,  8,  8,  6,  8,  5, 15, 15,
     8, 15,  3,  5,  6, 10,  8, 15, 15,  3, 15,  5, 15, 15, 15, 15,
     3, 15,  5,  5,  5,  8,  5, 10,  5, 10,  8, 13, 15, 12,  3,  3,
};
static const uint8_t third_of_three_anchors[64] = {
    15,  8,  8,  3, 15, 15,  3,  8, 15, 15, 15, 15, 15, 15, 15,  8,
    15,  8, 15,  3, 15,  8, 15,  8,  3, 15,  6, 10, 15, 15, 10,  8,
    15,  3, 15, 10, 10,  8,  9, 10,  6, 15,  8, 15,  3,  6,  6,  8,
    15,  3, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15,  3, 15, 15,  8,
};
/* clang-format on */

struct partition {
    uint32_t subsets, subset_bits;
    uint32_t anchors; /* A bit for each. */
};

static struct partition find_partition(uint32_t subset_count, uint32_t number)
{
    if (subset_count == 1)
        return (struct partition){0, 0, 1};
    if (subset_count == 2)
        return (struct partition){two_subsets[number], 1, 1 | 1U << second_of_two_anchors[number]};
    return (struct partition){three_subsets[number], 2,
                              1 | 1U << second_of_three_anchors[number] | 1U << third_of_three_anchors[number]};
}

static uint32_t subset_of(struct partition partition, uint32_t texel)
{
    return format_field(partition.subsets, texel * partition.subset_bits, partition.subset_bits);
}

/* Takes an index for each texel, and gives its weight out of 64. */
static void take_weights(format_bits *bits, uint32_t index_bits, uint32_t anchors, uint8_t weights[16])
{
    const uint32_t largest = (1U << index_bits) - 1, scale = (64 << 8) / largest;
    uint64_t indices = (uint64_t)*bits;
    uint32_t taken_bits = 0;
    for (uint32_t i = 0; i < 16; i++) {
        uint32_t count = index_bits - (anchors >> i & 1);
        weights[i] = (uint8_t)((format_field(indices, taken_bits, count) * scale + 128) >> 8);
        taken_bits += count;
    }
    *bits >>= taken_bits;
}

struct bc7_mode {
    uint8_t subsets, partition_bits, rotation_bits, selection_bits;
    uint8_t color_bits, alpha_bits;
    uint8_t ends_per_low_bit; /* How many end points share one more bit below the others; zero without such bits. */
    uint8_t index_bits, second_index_bits;
};

static const struct bc7_mode bc7_modes[8] = {
    {3, 4, 0, 0, 4, 0, 1, 3, 0}, {2, 6, 0, 0, 6, 0, 2, 3, 0}, {3, 6, 0, 0, 5, 0, 0, 2, 0}, {2, 6, 0, 0, 7, 0, 1, 2, 0},
    {1, 0, 2, 1, 5, 6, 0, 2, 3}, {1, 0, 2, 0, 7, 8, 0, 2, 2}, {1, 0, 0, 0, 7, 7, 1, 4, 0}, {2, 6, 0, 0, 5, 5, 1, 2, 0},
};

/* A rotation exchanges alpha with another channel. It is applied to the end points, as all else is by channel. */
static void take_bc7_ramps(format_bits *bits, const struct bc7_mode *mode, uint32_t alpha_place,
                           struct format_ramp ramps[3])
{
    const uint32_t end_count = 2U * mode->subsets, low_bit_count = mode->ends_per_low_bit != 0;
    const uint32_t low_bits_at = end_count * (3 * mode->color_bits + mode->alpha_bits);
    const uint32_t low_bits = (uint32_t)(*bits >> low_bits_at), sharing = mode->ends_per_low_bit / 2U;
    uint32_t ends[6] = {0};
    for (uint32_t channel = 0; channel < 4; channel++) {
        const uint32_t count = channel == 3 ? mode->alpha_bits : mode->color_bits;
        const uint32_t place = channel == 3 ? alpha_place : channel == alpha_place ? 3 : channel;
        for (uint32_t end = 0; end < end_count; end++) {
            uint32_t value = format_take(bits, count) << low_bit_count | (low_bits >> (end >> sharing) & low_bit_count);
            ends[end] |= (count ? format_widen(value, count + low_bit_count) : 255) << 8 * place;
        }
    }
    *bits >>= low_bit_count * (end_count >> sharing);
    for (size_t subset = 0; subset < mode->subsets; subset++)
        ramps[subset] = format_ramp(ends[2 * subset], ends[2 * subset + 1]);
}

void format_decode_bc7(const uint8_t *block, uint32_t texels[16])
{
    if (!block[0]) {
        memset(texels, 0, sizeof(uint32_t[16]));
        return;
    }
    const uint32_t mode_number = (uint32_t)__builtin_ctz(block[0]);
    const struct bc7_mode *mode = &bc7_modes[mode_number];
    format_bits bits = format_load_bits(block) >> (mode_number + 1);
    const struct partition partition = find_partition(mode->subsets, format_take(&bits, mode->partition_bits));
    const uint32_t alpha_place = (format_take(&bits, mode->rotation_bits) + 3) % 4;
    const uint32_t color_set = format_take(&bits, mode->selection_bits);

    struct format_ramp ramps[3];
    take_bc7_ramps(&bits, mode, alpha_place, ramps);
    uint8_t weights[2][16];
    take_weights(&bits, mode->index_bits, partition.anchors, weights[0]);
    if (!mode->second_index_bits) {
        for (uint32_t i = 0; i < 16; i++)
            texels[i] = format_ramp_at(ramps[subset_of(partition, i)], weights[0][i]);
        return;
    }

    const uint32_t alpha_mask = 0xffU << 8 * alpha_place;
    take_weights(&bits, mode->second_index_bits, partition.anchors, weights[1]);
    for (uint32_t i = 0; i < 16; i++) {
        texels[i] = (format_ramp_at(ramps[0], weights[color_set][i]) & ~alpha_mask) |
                    (format_ramp_at(ramps[0], weights[!color_set][i]) & alpha_mask);
    }
}

/* Some bits of one end point's channel. They are stored from `first` to `last`, which may count down. */
struct bc6h_run {
    uint8_t end, channel, first, last, present;
};

struct bc6h_mode {
    uint8_t code, subsets;
    uint8_t end_bits;
    uint8_t delta_bits[3]; /* The other end points are differences from the first, unless this equals `end_bits`. */
    struct bc6h_run runs[24];
};

/* clang-format off */
#define R(end, first, last) {end, 0, first, last, true}
#define G(end, first, last) {end, 1, first, last, true}
#define B(end, first, last) {end, 2, first, last, true}
#define FIRST_END R(0, 0, 9), G(0, 0, 9), B(0, 0, 9)

static const struct bc6h_mode bc6h_modes[] = {
    {0, 2, 10, {5, 5, 5}, {G(2, 4, 4), B(2, 4, 4), B(3, 4, 4), FIRST_END, R(1, 0, 4), G(3, 4, 4), G(2, 0, 3),
                           G(1, 0, 4), B(3, 0, 0), G(3, 0, 3), B(1, 0, 4), B(3, 1, 1), B(2, 0, 3), R(2, 0, 4),
                           B(3, 2, 2), R(3, 0, 4), B(3, 3, 3)}},
    {1, 2, 7, {6, 6, 6}, {G(2, 5, 5), G(3, 4, 5), R(0, 0, 6), B(3, 0, 1), B(2, 4, 4), G(0, 0, 6), B(2, 5, 5),
                          B(3, 2, 2), G(2, 4, 4), B(0, 0, 6), B(3, 3, 3), B(3, 5, 4), R(1, 0, 5), G(2, 0, 3),
                          G(1, 0, 5), G(3, 0, 3), B(1, 0, 5), B(2, 0, 3), R(2, 0, 5), R(3, 0, 5)}},
    {2, 2, 11, {5, 4, 4}, {FIRST_END, R(1, 0, 4), R(0, 10, 10), G(2, 0, 3), G(1, 0, 3), G(0, 10, 10), B(3, 0, 0),
                           G(3, 0, 3), B(1, 0, 3), B(0, 10, 10), B(3, 1, 1), B(2, 0, 3), R(2, 0, 4), B(3, 2, 2),
                           R(3, 0, 4), B(3, 3, 3)}},
    {6, 2, 11, {4, 5, 4}, {FIRST_END, R(1, 0, 3), R(0, 10, 10), G(3, 4, 4), G(2, 0, 3), G(1, 0, 4), G(0, 10, 10),
                           G(3, 0, 3), B(1, 0, 3), B(0, 10, 10), B(3, 1, 1), B(2, 0, 3), R(2, 0, 3), B(3, 0, 0),
                           B(3, 2, 2), R(3, 0, 3), G(2, 4, 4), B(3, 3, 3)}},
    {10, 2, 11, {4, 4, 5}, {FIRST_END, R(1, 0, 3), R(0, 10, 10), B(2, 4, 4), G(2, 0, 3), G(1, 0, 3), G(0, 10, 10),
                            B(3, 0, 0), G(3, 0, 3), B(1, 0, 4), B(0, 10, 10), B(2, 0, 3), R(2, 0, 3), B(3, 1, 2),
                            R(3, 0, 3), B(3, 4, 3)}},
    {14, 2, 9, {5, 5, 5}, {R(0, 0, 8), B(2, 4, 4), G(0, 0, 8), G(2, 4, 4), B(0, 0, 8), B(3, 4, 4), R(1, 0, 4),
                           G(3, 4, 4), G(2, 0, 3), G(1, 0, 4), B(3, 0, 0), G(3, 0, 3), B(1, 0, 4), B(3, 1, 1),
                           B(2, 0, 3), R(2, 0, 4), B(3, 2, 2), R(3, 0, 4), B(3, 3, 3)}},
    {18, 2, 8, {6, 5, 5}, {R(0, 0, 7), G(3, 4, 4), B(2, 4, 4), G(0, 0, 7), B(3, 2, 2), G(2, 4, 4), B(0, 0, 7),
                           B(3, 3, 4), R(1, 0, 5), G(2, 0, 3), G(1, 0, 4), B(3, 0, 0), G(3, 0, 3), B(1, 0, 4),
                           B(3, 1, 1), B(2, 0, 3), R(2, 0, 5), R(3, 0, 5)}},
    {22, 2, 8, {5, 6, 5}, {R(0, 0, 7), B(3, 0, 0), B(2, 4, 4), G(0, 0, 7), G(2, 5, 4), B(0, 0, 7), G(3, 5, 5),
                           B(3, 4, 4), R(1, 0, 4), G(3, 4, 4), G(2, 0, 3), G(1, 0, 5), G(3, 0, 3), B(1, 0, 4),
                           B(3, 1, 1), B(2, 0, 3), R(2, 0, 4), B(3, 2, 2), R(3, 0, 4), B(3, 3, 3)}},
    {26, 2, 8, {5, 5, 6}, {R(0, 0, 7), B(3, 1, 1), B(2, 4, 4), G(0, 0, 7), B(2, 5, 5), G(2, 4, 4), B(0, 0, 7),
                           B(3, 5, 4), R(1, 0, 4), G(3, 4, 4), G(2, 0, 3), G(1, 0, 4), B(3, 0, 0), G(3, 0, 3),
                           B(1, 0, 5), B(2, 0, 3), R(2, 0, 4), B(3, 2, 2), R(3, 0, 4), B(3, 3, 3)}},
    {30, 2, 6, {6, 6, 6}, {R(0, 0, 5), G(3, 4, 4), B(3, 0, 1), B(2, 4, 4), G(0, 0, 5), G(2, 5, 5), B(2, 5, 5),
                           B(3, 2, 2), G(2, 4, 4), B(0, 0, 5), G(3, 5, 5), B(3, 3, 3), B(3, 5, 4), R(1, 0, 5),
                           G(2, 0, 3), G(1, 0, 5), G(3, 0, 3), B(1, 0, 5), B(2, 0, 3), R(2, 0, 5), R(3, 0, 5)}},
    {3, 1, 10, {10, 10, 10}, {FIRST_END, R(1, 0, 9), G(1, 0, 9), B(1, 0, 9)}},
    {7, 1, 11, {9, 9, 9}, {FIRST_END, R(1, 0, 8), R(0, 10, 10), G(1, 0, 8), G(0, 10, 10), B(1, 0, 8), B(0, 10, 10)}},
    {11, 1, 12, {8, 8, 8}, {FIRST_END, R(1, 0, 7), R(0, 11, 10), G(1, 0, 7), G(0, 11, 10), B(1, 0, 7), B(0, 11, 10)}},
    {15, 1, 16, {4, 4, 4}, {FIRST_END, R(1, 0, 3), R(0, 15, 10), G(1, 0, 3), G(0, 15, 10), B(1, 0, 3), B(0, 15, 10)}},
};
/* clang-format on */

/* NULL for a reserved mode. */
static const struct bc6h_mode *take_bc6h_mode(format_bits *bits)
{
    uint32_t code = format_take(bits, *bits & 2 ? 5 : 2);
    for (uint32_t i = 0; i < ARRAY_COUNT(bc6h_modes); i++) {
        if (bc6h_modes[i].code == code)
            return &bc6h_modes[i];
    }
    return NULL;
}

static int32_t unquantize_bc6h(uint32_t code, uint32_t bits, bool is_signed)
{
    if (!is_signed) {
        if (bits >= 15 || code == 0)
            return (int32_t)code;
        return code == (1U << bits) - 1 ? UINT16_MAX : (int32_t)(((code << 15) + 0x4000) >> (bits - 1));
    }
    int32_t value = format_sign_extend(code, bits), magnitude = value < 0 ? -value : value;
    if (bits >= 16 || value == 0)
        return value;
    magnitude = magnitude >= (1 << (bits - 1)) - 1 ? INT16_MAX : ((magnitude << 15) + 0x4000) >> (bits - 1);
    return value < 0 ? -magnitude : magnitude;
}

static void take_bc6h_ends(format_bits *bits, const struct bc6h_mode *mode, bool is_signed, int32_t ends[4][3])
{
    uint32_t codes[4][3] = {0};
    for (const struct bc6h_run *run = mode->runs; run->present; run++) {
        uint32_t *code = &codes[run->end][run->channel];
        if (run->first <= run->last) {
            *code |= format_take(bits, run->last - run->first + 1U) << run->first;
            continue;
        }
        for (uint32_t bit = run->first; bit >= run->last; bit--)
            *code |= format_take(bits, 1) << bit;
    }

    for (uint32_t end = 0; end < 4; end++) {
        for (uint32_t channel = 0; channel < 3; channel++) {
            uint32_t code = codes[end][channel];
            if (end > 0 && mode->delta_bits[channel] != mode->end_bits)
                code = codes[0][channel] + (uint32_t)format_sign_extend(code, mode->delta_bits[channel]);
            ends[end][channel] = unquantize_bc6h(format_field(code, 0, mode->end_bits), mode->end_bits, is_signed);
        }
    }
}

/* Scales an interpolated value to the bits of a finite half. */
static uint16_t finish_bc6h(int32_t value, bool is_signed)
{
    if (!is_signed)
        return (uint16_t)(value * 31 >> 6);
    return (uint16_t)(value < 0 ? 0x8000 | -value * 31 >> 5 : value * 31 >> 5);
}

void format_decode_bc6h(const uint8_t *block, bool is_signed, uint16_t texels[16][4])
{
    const uint16_t half_one = 0x3c00;
    for (uint32_t i = 0; i < 16; i++)
        memcpy(texels[i], (uint16_t[4]){0, 0, 0, half_one}, sizeof(texels[i]));

    format_bits bits = format_load_bits(block);
    const struct bc6h_mode *mode = take_bc6h_mode(&bits);
    if (!mode)
        return;
    int32_t ends[4][3];
    take_bc6h_ends(&bits, mode, is_signed, ends);
    const struct partition partition = find_partition(mode->subsets, format_take(&bits, mode->subsets == 2 ? 5 : 0));
    uint8_t weights[16];
    take_weights(&bits, mode->subsets == 2 ? 3 : 4, partition.anchors, weights);

    for (uint32_t i = 0; i < 16; i++) {
        const size_t subset = subset_of(partition, i);
        const int32_t *from = ends[2 * subset], *to = ends[2 * subset + 1];
        for (uint32_t channel = 0; channel < 3; channel++) {
            int32_t value = (from[channel] * (64 - weights[i]) + to[channel] * weights[i] + 32) >> 6;
            texels[i][channel] = finish_bc6h(value, is_signed);
        }
    }
}

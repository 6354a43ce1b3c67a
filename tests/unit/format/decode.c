/* Blocks that were put together and decoded by hand, and the cache in front of the decoders. */
#include "format/decode.h"
#include "format/block_cache.h"
#include "harness/test.h"
#include "util/hash.h"

struct block {
    uint8_t bytes[16];
    uint32_t used_bits;
};

union texels {
    uint32_t words[2 * FORMAT_MAX_BLOCK_TEXELS];
    uint16_t halves[4 * FORMAT_MAX_BLOCK_TEXELS];
    uint64_t pairs[FORMAT_MAX_BLOCK_TEXELS];
};

static void append(struct block *block, uint32_t count, uint64_t value)
{
    for (uint32_t i = 0; i < count; i++, block->used_bits++)
        block->bytes[block->used_bits / 8] |= (uint8_t)((value >> i & 1) << block->used_bits % 8);
}

static union texels decode(VkFormat format, struct block block)
{
    union texels texels = {0};
    format_decode_block(format_info(format), block.bytes, &texels);
    return texels;
}

TEST(bc6h_reaches_the_largest_half)
{
    struct block block = {0};
    append(&block, 5, 3);
    append(&block, 30, 1023 | 512 << 10); /* The first end point: red, green, and no blue. */
    EXPECT_EQ(decode(VK_FORMAT_BC6H_UFLOAT_BLOCK, block).pairs[0], 0x3c0000003e0f7bff);
}

TEST(bc7_interpolates_with_the_low_bit_of_each_end)
{
    struct block block = {0};
    append(&block, 7, 1 << 6);
    for (uint32_t channel = 0; channel < 4; channel++)
        append(&block, 14, 127 << 7);
    append(&block, 2, 2);
    append(&block, 11, 0 | 15 << 3 | 7 << 7);
    const uint32_t expected[] = {0, 0xffffffff, 0x78787878}; /* Index 7 weighs 30 of 64. */
    EXPECT_BYTES(decode(VK_FORMAT_BC7_UNORM_BLOCK, block).words, expected, sizeof(expected));
}

TEST(etc2_has_a_colour_for_each_half)
{
    const struct block block = {{0x1f, 0x20, 0x38, 0x04, 0x00, 0x00, 0x00, 0x02}};
    union texels texels = decode(VK_FORMAT_ETC2_R8G8B8_UNORM_BLOCK, block);
    EXPECT_EQ(texels.words[0], 0xff352413); /* 0x11, 0x22 and 0x33, plus 2. */
    EXPECT_EQ(texels.words[4], 0xff3b2a19); /* Plus 8. */
    EXPECT_EQ(texels.words[2], 0xff8d05ff); /* 0xff, 0 and 0x88, plus 5. */
}

TEST(eac_widens_eleven_bits)
{
    const struct block block = {{100, 0x20, 0xe0}};
    const uint32_t value = 100 * 8 + 4 + 14 * 2 * 8;
    EXPECT_EQ(decode(VK_FORMAT_EAC_R11_UNORM_BLOCK, block).halves[0], value << 5 | value >> 6);
}

static VkFormat as_bytes(VkFormat format)
{
    return format_decoding_to(format, VK_FORMAT_R8G8B8A8_UNORM);
}

TEST(astc_blends_end_points_by_weights_from_the_top)
{
    struct block block = {0};
    append(&block, 11, 0x42); /* 4x4 weights of two bits. */
    append(&block, 6, 8 << 2);
    append(&block, 48, 0xff0080004000); /* From black to (0x40, 0x80, 0xff). */
    block.bytes[15] = 0x38;             /* Weights 0, 3 and 1. */
    const uint32_t expected[] = {0xff000000, 0xffff8040, 0xff542a15};
    EXPECT_BYTES(decode(as_bytes(VK_FORMAT_ASTC_4x4_UNORM_BLOCK), block).words, expected, sizeof(expected));
    /* 21/64 of 0x4040, 0x8080 and 0xffff is 0x1515, 0x2a2a and 0x5400. */
    const uint64_t halves[] = {0x3c00000000000000, 0x3c003c0038043404, 0x3c00354031452d45};
    EXPECT_BYTES(decode(VK_FORMAT_ASTC_4x4_UNORM_BLOCK, block).pairs, halves, sizeof(halves));
}

TEST(astc_has_constant_and_illegal_blocks)
{
    struct block constant = {0};
    append(&constant, 64, 0xfffffffffffffdfc);
    append(&constant, 64, 0xffff000080801212);
    EXPECT_EQ(decode(as_bytes(VK_FORMAT_ASTC_12x12_UNORM_BLOCK), constant).words[143], 0xff008012);
    EXPECT_EQ(decode(VK_FORMAT_ASTC_6x5_SRGB_BLOCK, (struct block){0}).words[29], 0xffff00ff);
}

TEST(astc_rounds_every_value_toward_zero_to_a_half)
{
    for (uint64_t value = 0; value <= UINT16_MAX; value++) {
        struct block constant = {0};
        append(&constant, 64, 0xfffffffffffffdfc);
        append(&constant, 64, value << 16);
        const uint16_t half = decode(VK_FORMAT_ASTC_4x4_UNORM_BLOCK, constant).halves[1];
        const float exact = value == UINT16_MAX ? 1 : (float)value / 65536;
        EXPECT_MSG(util_half_to_float(half) <= exact && util_half_to_float(half + 1) > exact, "%g gives 0x%x", exact,
                   half);
    }
}

static struct block noise_block(uint64_t seed)
{
    struct util_digest digest = util_digest(&seed, sizeof(seed));
    struct block block = {0};
    memcpy(block.bytes, &digest, sizeof(block.bytes));
    return block;
}

/* Noise reaches every mode. The hashes pin texels that were compared with a second decoder. */
TEST(noise_decodes_as_it_always_has)
{
    static const uint64_t expected[] = {

        [FORMAT_CODEC_BC6H] = 0xb8f9b201148922e0,       [FORMAT_CODEC_BC7] = 0xd4f91178da89864e,
        [FORMAT_CODEC_ETC2_RGB] = 0xdbc0141a17fd1222,   [FORMAT_CODEC_ETC2_RGBA1] = 0xdbc394affecd4102,
        [FORMAT_CODEC_ETC2_RGBA8] = 0xeb3d7346db9d8270, [FORMAT_CODEC_EAC_R] = 0xda1ab73c2686f16c,
        [FORMAT_CODEC_EAC_RG] = 0x93492e09c1209fd2,     [FORMAT_CODEC_ASTC] = 0x387aa5a22efd41f5,
    };
    uint64_t hashes[ARRAY_COUNT(expected)] = {0};
    for (uint32_t i = 0; i < format_count(); i++) {
        const struct format_info *info = format_at(i);
        for (uint64_t seed = 0; seed < 3000 && info->codec >= FORMAT_CODEC_BC6H; seed++) {
            union texels texels = decode(info->format, noise_block(seed));
            const size_t size_bytes =
                sizeof(texels) /
                (info->decoded == VK_FORMAT_R16G16B16A16_SFLOAT && info->codec == FORMAT_CODEC_ASTC ? 1 : 2);
            hashes[info->codec] = hashes[info->codec] * 31 + util_hash(&texels, size_bytes);
        }
    }
    for (uint32_t codec = 0; codec < ARRAY_COUNT(expected); codec++) {
        test_context("codec %u", codec);
        EXPECT_EQ(hashes[codec], expected[codec]);
    }
}

TEST(the_cache_notices_new_bytes_and_a_new_format)
{
    static const VkFormat formats[] = {VK_FORMAT_BC7_UNORM_BLOCK, VK_FORMAT_ETC2_R8G8B8A8_UNORM_BLOCK,
                                       VK_FORMAT_ETC2_R8G8B8_UNORM_BLOCK, VK_FORMAT_ASTC_8x8_SRGB_BLOCK};
    struct format_block_cache cache = {0};
    struct block block;
    struct format_fetch *fetch = test_alloc(t, sizeof(*fetch));
    for (uint32_t lane = 1; lane < FORMAT_FETCH_LANES; lane++) {
        fetch->bases[lane] = (uintptr_t)block.bytes;
        fetch->taps[0].texels[lane] = lane;
    }
    for (uint32_t round = 0; round < 64; round++) {
        const VkFormat format = formats[round / 2 % ARRAY_COUNT(formats)];
        block = noise_block((round + 1) / 2);
        format_fetch_texels(&cache, (uintptr_t)fetch, UINT64_C(1) << 32 | format, 0x7fff);
        union texels expected = decode(format, block);
        expected.words[0] = expected.words[15] = 0; /* No base, and not active. */
        EXPECT_BYTES(fetch->taps[0].words[0], expected.words, sizeof(fetch->taps[0].words[0]));
    }
    format_block_cache_free(&cache);
}

/* So many blocks that those of one fetch evict each other. */
TEST(the_cache_serves_scattered_taps)
{
    enum { BLOCKS = 8192 };
    const VkFormat format = VK_FORMAT_BC7_UNORM_BLOCK;
    struct format_block_cache cache = {0};
    struct block *blocks = test_alloc(t, BLOCKS * sizeof(*blocks));
    for (uint32_t i = 0; i < BLOCKS; i++)
        blocks[i] = noise_block(i);
    struct format_fetch *fetch = test_alloc(t, sizeof(*fetch));
    for (uint32_t round = 0; round < 200; round++) {
        for (uint32_t i = 0; i < FORMAT_FETCH_MAX_TAPS * FORMAT_FETCH_LANES; i++) {
            uint32_t lane = i % FORMAT_FETCH_LANES;
            struct format_tap *tap = &fetch->taps[i / FORMAT_FETCH_LANES];
            fetch->bases[lane] = (uintptr_t)&blocks[lane % (1 + round % 3)];
            tap->offsets[lane] = test_random_below(t, round % 2 ? BLOCKS - 2 : 5) * sizeof(*blocks);
            tap->texels[lane] = test_random_below(t, 16);
        }
        format_fetch_texels(&cache, (uintptr_t)fetch, (uint64_t)FORMAT_FETCH_MAX_TAPS << 32 | format, 0xffff);
        for (uint32_t i = 0; i < FORMAT_FETCH_MAX_TAPS * FORMAT_FETCH_LANES; i++) {
            uint32_t lane = i % FORMAT_FETCH_LANES;
            const struct format_tap *tap = &fetch->taps[i / FORMAT_FETCH_LANES];
            struct block block = blocks[lane % (1 + round % 3) + tap->offsets[lane] / sizeof(*blocks)];
            EXPECT_EQ(tap->words[0][lane], decode(format, block).words[tap->texels[lane]]);
        }
    }
    format_block_cache_free(&cache);
}

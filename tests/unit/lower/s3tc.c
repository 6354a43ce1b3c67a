/* BC1 to BC5 against the specification's formulas. The blocks are constants, so the builder works their texels out. */
#include "../passes/machine.h"
#include "compiler/lower/texel/format.h"
#include <math.h>

static uint32_t decode(struct ir_builder *b, VkFormat format, const uint64_t block[2], uint32_t texel)
{
    struct ir_value *words[4];
    for (uint32_t i = 0; i < 4; i++)
        words[i] = ir_u32(b, (uint32_t)(block[i / 2] >> i % 2 * 32));
    struct lower_compressed_tap tap = {.x = ir_u32(b, texel % 4), .y = ir_u32(b, texel / 4)};
    lower_decode_s3tc(b, format_info(format), words, &tap);
    return (uint32_t)tap.words[0]->imm.bits;
}

static uint64_t random_block(struct test *t)
{
    const uint64_t high = test_random(t);
    return high << 32 ^ test_random(t);
}

/* Black is clear. */
static uint32_t color_of(uint64_t block, uint32_t texel, bool may_have_three)
{
    static const uint32_t shifts[] = {11, 5, 0}, largest[] = {31, 63, 31}, sixths[2][4] = {{0, 6, 2, 4}, {0, 6, 3}};
    const uint32_t first = block & 0xffff, second = block >> 16 & 0xffff, index = block >> (32 + 2 * texel) & 3;
    const bool three = may_have_three && first <= second;
    if (three && index == 3)
        return 0;
    uint32_t color = 0xff000000;
    for (uint32_t i = 0; i < 3; i++) {
        const uint32_t sum = (first >> shifts[i] & largest[i]) * (6 - sixths[three][index]) +
                             (second >> shifts[i] & largest[i]) * sixths[three][index];
        color |= (uint32_t)lround(sum * 255.0 / (6 * largest[i])) << 8 * i;
    }
    return color;
}

static double channel_of(uint64_t block, uint32_t texel, bool is_signed)
{
    const int32_t codes[2] = {is_signed ? (int8_t)block : (uint8_t)block,
                              is_signed ? (int8_t)(block >> 8) : (uint8_t)(block >> 8)};
    const double first = fmax(codes[0] / (is_signed ? 127.0 : 255), -1),
                 second = fmax(codes[1] / (is_signed ? 127.0 : 255), -1);
    const uint32_t index = block >> (16 + 3 * texel) & 7, steps = codes[0] > codes[1] ? 7 : 5;
    if (index < 2)
        return index ? second : first;
    if (index > steps)
        return index == 7 ? 1 : -is_signed;
    return first + (second - first) * (index - 1) / steps;
}

TEST(s3tc_colours_and_alphas_are_rounded_to_nearest)
{
    struct ir_builder b = machine_builder(t);
    for (uint32_t round = 0; round < 8000; round++) {
        uint64_t block[2] = {random_block(t), random_block(t)};
        if (round % 50 == 0)
            block[0] = block[0] >> 32 << 32 | (block[0] & 0xffff) * 0x10001;
        const uint32_t texel = round % 16, color = color_of(block[1], texel, false) & 0xffffff;
        EXPECT_EQ(decode(&b, VK_FORMAT_BC1_RGBA_UNORM_BLOCK, block, texel), color_of(block[0], texel, true));
        EXPECT_EQ(decode(&b, VK_FORMAT_BC1_RGB_SRGB_BLOCK, block, texel), color_of(block[0], texel, true) | 0xff000000);
        EXPECT_EQ(decode(&b, VK_FORMAT_BC2_UNORM_BLOCK, block, texel), color | (block[0] >> 4 * texel & 15) * 17 << 24);
        EXPECT_EQ(decode(&b, VK_FORMAT_BC3_UNORM_BLOCK, block, texel),
                  color | (uint32_t)lround(255 * channel_of(block[0], texel, false)) << 24);
    }
}

TEST(rgtc_keeps_sixteen_bits)
{
    struct ir_builder b = machine_builder(t);
    for (uint32_t round = 0; round < 8000; round++) {
        const uint64_t block[2] = {random_block(t), random_block(t)};
        const uint32_t texel = round % 16;
        const uint32_t plain = decode(&b, VK_FORMAT_BC5_UNORM_BLOCK, block, texel);
        const uint32_t with_sign = decode(&b, VK_FORMAT_BC5_SNORM_BLOCK, block, texel);
        for (uint32_t i = 0; i < 2; i++) {
            EXPECT_EQ(plain >> 16 * i & 0xffff, lround(65535 * channel_of(block[i], texel, false)));
            EXPECT(fabs((int16_t)(with_sign >> 16 * i) - 32767 * channel_of(block[i], texel, true)) < 0.51);
        }
        EXPECT_EQ(decode(&b, VK_FORMAT_BC4_UNORM_BLOCK, block, texel), plain & 0xffff);
        EXPECT_EQ(decode(&b, VK_FORMAT_BC4_SNORM_BLOCK, block, texel), with_sign & 0xffff);
    }
}

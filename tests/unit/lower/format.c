/* Texel conversions against the specification's formulas. They are given constants, so the builder works them out. */
#include "compiler/lower/texel/format.h"
#include "format/layout.h"
#include "harness/test.h"
#include <math.h>

static void free_arena(void *arena)
{
    util_arena_free(arena);
}

static struct ir_builder *new_builder(struct test *t)
{
    struct util_arena *arena = test_alloc(t, sizeof(*arena));
    arena->on_failure = test_alloc(t, sizeof(jmp_buf));
    test_defer(t, free_arena, arena);
    struct ir_builder *b = test_alloc(t, sizeof(*b));
    *b = ir_builder_for(ir_function_new(arena));
    return b;
}

static uint32_t bits_of(const struct ir_value *value)
{
    EXPECT(ir_is_constant(value));
    return (uint32_t)value->imm.bits;
}

static float float_of(const struct ir_value *value)
{
    return util_float_from_bits(bits_of(value));
}

static uint32_t pack(VkFormat format, VkClearColorValue value)
{
    uint32_t words[FORMAT_MAX_TEXEL_WORDS];
    EXPECT(lower_pack_constant(format_info(format), &value, words));
    return words[0];
}

TEST(normalized_codes_are_within_an_ulp_and_come_back)
{
    struct ir_builder *b = new_builder(t);
    static const uint32_t widths[] = {1, 2, 4, 5, 6, 8, 10, 12, 16, 24};
    for (uint32_t i = 0; i < ARRAY_COUNT(widths); i++) {
        const uint32_t bits = widths[i], largest = (1U << bits) - 1;
        for (uint32_t step = 0; step < 600; step++) {
            uint32_t code = step < 300 ? (largest / 2 + step - 150) & largest : test_random_below(t, largest + 1);
            test_context("%u of %u bits", code, bits);
            struct ir_value *value = lower_unorm_to_float(b, ir_u32(b, code), bits);
            EXPECT_NEAR(float_of(value), (double)code / largest, 0x1p-23 * code / largest);
            EXPECT_EQ(bits_of(lower_float_to_unorm(b, value, bits)), code);
        }
        EXPECT(float_of(lower_unorm_to_float(b, ir_u32(b, largest), bits)) == 1);
        if (bits > 1) {
            EXPECT(float_of(lower_snorm_to_float(b, ir_u32(b, largest / 2), bits)) == 1);
            EXPECT(float_of(lower_snorm_to_float(b, ir_u32(b, ~(largest / 2)), bits)) == -1);
        }
    }
}

static double srgb_from_linear(double linear)
{
    return linear < 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055;
}

TEST(srgb_follows_its_curve)
{
    struct ir_builder *b = new_builder(t);
    for (uint32_t code = 0; code < 256; code++) {
        struct ir_value *linear = lower_srgb8_to_linear(b, ir_u32(b, code));
        EXPECT_NEAR(255 * srgb_from_linear(float_of(linear)), code, 0.03);
        EXPECT_EQ(bits_of(lower_linear_to_srgb8(b, linear)), code);
    }
    EXPECT(float_of(lower_srgb8_to_linear(b, ir_u32(b, 255))) == 1);
    for (uint32_t i = 0; i <= 5000; i++) {
        float linear = (float)(i * i) / (5000.0F * 5000);
        EXPECT_NEAR(bits_of(lower_linear_to_srgb8(b, ir_f32(b, linear))), 255 * srgb_from_linear(linear), 0.52);
    }
}

TEST(values_out_of_range_are_clamped)
{
    EXPECT_EQ(pack(VK_FORMAT_R8G8B8A8_UNORM, (VkClearColorValue){{-1, 2, NAN, INFINITY}}), 0xff00ff00);
    EXPECT_EQ(pack(VK_FORMAT_R8G8B8A8_SNORM, (VkClearColorValue){{-2, 2, NAN, -0.5F}}), 0xc0007f81);
    EXPECT_EQ(pack(VK_FORMAT_B8G8R8A8_SRGB, (VkClearColorValue){{2, 0.5F, NAN, 0.25F}}), 0x40ffbc00);
    EXPECT_EQ(pack(VK_FORMAT_R8G8_SINT, (VkClearColorValue){.int32 = {-200, 200}}), 0x7f80);
    EXPECT_EQ(pack(VK_FORMAT_B10G11R11_UFLOAT_PACK32, (VkClearColorValue){{1e9F, -1, INFINITY}}), 0x3e0U << 22 | 0x7bf);
    EXPECT_EQ(pack(VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, (VkClearColorValue){{1e9F, -1, NAN}}), 0xf80001ff);
}

TEST(small_floats_round_to_nearest)
{
    EXPECT_EQ(pack(VK_FORMAT_B10G11R11_UFLOAT_PACK32, (VkClearColorValue){{1 + 0x1p-7F}}), 15 << 6);
    EXPECT_EQ(pack(VK_FORMAT_B10G11R11_UFLOAT_PACK32, (VkClearColorValue){{1 + 0x3p-7F}}), 15 << 6 | 2);
    EXPECT_EQ(pack(VK_FORMAT_B10G11R11_UFLOAT_PACK32, (VkClearColorValue){{0x3p-20F}}), 3);
    /* The mantissa would round up to 512, so the exponent grows. */
    EXPECT_EQ(pack(VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, (VkClearColorValue){{0.9995F, 0.5F}}), 16U << 27 | 128 << 9 | 256);
}

/* Unpacking may merge codes, such as the two for -1, but what it gives must then be stable. */
TEST(every_format_packs_what_it_unpacked)
{
    struct ir_builder *b = new_builder(t);
    for (uint32_t i = 0; i < format_count(); i++) {
        const struct format_info *format = format_at(i);
        const bool is_scaled = format->numeric == FORMAT_USCALED || format->numeric == FORMAT_SSCALED;
        if (is_scaled || (format->kind != FORMAT_PLAIN && format->kind != FORMAT_SHARED_EXPONENT))
            continue;
        test_context("%s", format->name);
        for (uint32_t round = 0; round < 20; round++) {
            struct ir_value *words[FORMAT_MAX_TEXEL_WORDS], *first[4], *second[4];
            for (uint32_t word = 0; word < format_word_count(format); word++)
                words[word] = ir_u32(b, (uint32_t)test_random(t));
            lower_unpack(b, format, words, first);
            lower_pack(b, format, first, words);
            lower_unpack(b, format, words, second);
            for (uint32_t channel = 0; channel < 4; channel++) {
                bool is_nan = first[channel]->type == IR_F32 && isnan(float_of(first[channel]));
                EXPECT(is_nan ? isnan(float_of(second[channel])) : first[channel] == second[channel]);
            }
        }
    }
}

TEST(offsets_agree_with_the_layout)
{
    struct ir_builder *b = new_builder(t);
    uint8_t *memory = test_alloc(t, 1 << 16);
    for (uint32_t i = 0; i < 2 * 19 * 19; i++) {
        const uint32_t x = i / 2 % 19, y = i / 2 / 19;
        const struct format_surface surface = {memory, 1024, 12, i % 2};
        uint32_t across = bits_of(lower_x_offset(b, surface.tiling, 12, ir_u32(b, x)));
        uint32_t down = bits_of(lower_y_offset(b, surface.tiling, 12, ir_u32(b, y), ir_u32(b, 1024)));
        EXPECT_EQ(across + down, format_block_address(&surface, x, y) - memory);
    }
}

TEST(coordinates_split_exactly_up_to_the_largest)
{
    struct ir_builder *b = new_builder(t);
    static const uint32_t sizes[] = {4, 5, 6, 8, 10, 12};
    for (uint32_t i = 0; i < ARRAY_COUNT(sizes); i++) {
        for (uint32_t coord = 65400; coord < 65536; coord++) {
            struct lower_block_coord split = lower_split_coord(b, ir_u32(b, coord), sizes[i]);
            EXPECT_EQ(bits_of(split.block), coord / sizes[i]);
            EXPECT_EQ(bits_of(split.within), coord % sizes[i]);
        }
    }
}

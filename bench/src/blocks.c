#include "blocks.h"

enum { GRID = 4, WEIGHTS = GRID * GRID };

typedef struct {
    uint32_t ends[2];      /* the darkest and the brightest colour */
    float shares[WEIGHTS]; /* of the brightest */
} Fit;

BlockShape block_shape(VkFormat format)
{
    switch (format) {
    case VK_FORMAT_BC1_RGB_UNORM_BLOCK: return (BlockShape){4, 8};
    case VK_FORMAT_BC7_SRGB_BLOCK:
    case VK_FORMAT_ASTC_4x4_UNORM_BLOCK: return (BlockShape){4, 16};
    case VK_FORMAT_ASTC_6x6_SRGB_BLOCK: return (BlockShape){6, 16};
    default: return (BlockShape){0};
    }
}

static uint32_t channel(uint32_t color, uint32_t index)
{
    return color >> 8 * index & 255;
}

static uint32_t brightness(uint32_t color)
{
    return channel(color, 0) + channel(color, 1) + channel(color, 2);
}

static Fit fit_block(const uint32_t colors[WEIGHTS])
{
    Fit fit = {{colors[0], colors[0]}};
    for (uint32_t i = 1; i < WEIGHTS; i++) {
        if (brightness(colors[i]) < brightness(fit.ends[0]))
            fit.ends[0] = colors[i];
        if (brightness(colors[i]) > brightness(fit.ends[1]))
            fit.ends[1] = colors[i];
    }
    uint32_t darkest = brightness(fit.ends[0]), range = brightness(fit.ends[1]) - darkest;
    for (uint32_t i = 0; i < WEIGHTS && range; i++)
        fit.shares[i] = (float)(brightness(colors[i]) - darkest) / (float)range;
    return fit;
}

static uint32_t weight(const Fit *fit, uint32_t index, uint32_t largest)
{
    return (uint32_t)(fit->shares[index] * (float)largest + 0.5f);
}

static void put_bits(uint8_t *block, uint32_t *position, uint32_t value, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++, ++*position)
        block[*position / 8] |= (value >> i & 1) << *position % 8;
}

static void encode_bc1(const Fit *fit, uint8_t *block)
{
    static const uint32_t codes[] = {0, 2, 3, 1};
    uint32_t ends[2], position = 0;
    for (uint32_t i = 0; i < 2; i++)
        ends[i] =
            channel(fit->ends[i], 0) >> 3 << 11 | channel(fit->ends[i], 1) >> 2 << 5 | channel(fit->ends[i], 2) >> 3;
    /* A block has four colours only if its first end is the larger number. */
    bool swapped = ends[0] < ends[1];
    put_bits(block, &position, ends[swapped], 16);
    put_bits(block, &position, ends[!swapped], 16);
    for (uint32_t i = 0; i < WEIGHTS && ends[0] != ends[1]; i++)
        put_bits(block, &position, codes[weight(fit, i, 3)] ^ swapped, 2);
}

/* Mode 6: one subset, ends of 7 bits and a shared one, weights of 4. */
static void encode_bc7(const Fit *fit, uint8_t *block)
{
    /* The first weight has no top bit. */
    bool swapped = weight(fit, 0, 15) >= 8;
    uint32_t position = 0;
    put_bits(block, &position, 1 << 6, 7);
    for (uint32_t i = 0; i < 8; i++)
        put_bits(block, &position, i < 6 ? channel(fit->ends[i % 2 ^ swapped], i / 2) >> 1 : 127, 7);
    put_bits(block, &position, 3, 2);
    for (uint32_t i = 0; i < WEIGHTS; i++)
        put_bits(block, &position, weight(fit, i, 15) ^ (swapped ? 15 : 0), i ? 4 : 3);
}

/* One partition, direct RGB ends of 8 bits, and a grid of weights of 2 bits, which is stored from the top down. */
static void encode_astc(const Fit *fit, uint8_t *block)
{
    enum { BLOCK_MODE = 0x42, ENDS_RGB_DIRECT = 8 };
    uint32_t position = 0;
    put_bits(block, &position, BLOCK_MODE, 13);
    put_bits(block, &position, ENDS_RGB_DIRECT, 4);
    for (uint32_t i = 0; i < 6; i++)
        put_bits(block, &position, channel(fit->ends[i % 2], i / 2), 8);
    position = 128 - 2 * WEIGHTS;
    for (uint32_t bit = 2 * WEIGHTS; bit-- > 0;)
        put_bits(block, &position, weight(fit, bit / 2, 3) >> bit % 2, 1);
}

uint8_t *blocks_encode(VkFormat format, const uint32_t *texels, uint32_t width, uint32_t height, uint8_t *blocks)
{
    BlockShape shape = block_shape(format);
    for (uint32_t top = 0; top < height; top += shape.side) {
        for (uint32_t left = 0; left < width; left += shape.side, blocks += shape.bytes) {
            uint32_t colors[WEIGHTS];
            for (uint32_t i = 0; i < WEIGHTS; i++) {
                uint32_t x = left + i % GRID * (shape.side - 1) / (GRID - 1);
                uint32_t y = top + i / GRID * (shape.side - 1) / (GRID - 1);
                colors[i] = texels[(y < height ? y : height - 1) * width + (x < width ? x : width - 1)];
            }
            Fit fit = fit_block(colors);
            if (format == VK_FORMAT_BC1_RGB_UNORM_BLOCK)
                encode_bc1(&fit, blocks);
            else if (format == VK_FORMAT_BC7_SRGB_BLOCK)
                encode_bc7(&fit, blocks);
            else
                encode_astc(&fit, blocks);
        }
    }
    return blocks;
}

#include "textures.h"
#include "blocks.h"

#include <stdlib.h>
#include <string.h>

static float lattice(uint32_t x, uint32_t y, uint32_t seed)
{
    return (float)(scramble(seed + x * 0x2f6b1u + y * 0x5bd3a47u) >> 8) / (1 << 24);
}

static float smooth(float t)
{
    t = saturate(t);
    return t * t * (3 - 2 * t);
}

/* Value noise that tiles; `cells` is a power of two. */
static float noise(float u, float v, uint32_t cells, uint32_t seed)
{
    uint32_t x = (uint32_t)(u * cells), y = (uint32_t)(v * cells), mask = cells - 1;
    float s = smooth(u * cells - x), t = smooth(v * cells - y);
    uint32_t x0 = x & mask, x1 = (x + 1) & mask, y0 = y & mask, y1 = (y + 1) & mask;
    return lerp(lerp(lattice(x0, y0, seed), lattice(x1, y0, seed), s),
                lerp(lattice(x0, y1, seed), lattice(x1, y1, seed), s), t);
}

static float grain(float u, float v, uint32_t seed)
{
    return 0.55f * noise(u, v, 16, seed) + 0.45f * noise(u, v, 128, seed + 1);
}

/* The distance from x >= 0 to the nearest whole number. */
static float seam_distance(float x)
{
    return 0.5f - fabsf(x - (uint32_t)x - 0.5f);
}

Vec4 pattern_bricks(float u, float v, uint32_t seed)
{
    float y = v * 12, x = u * 6 + 0.5f * ((uint32_t)y & 1);
    float tone = lattice((uint32_t)x % 6, (uint32_t)y, seed);
    Vec3 brick = mix((Vec3){0.62f, 0.26f, 0.18f}, (Vec3){0.88f, 0.56f, 0.36f}, tone);
    float inside = smooth(seam_distance(x) * 50 - 1) * smooth(seam_distance(y) * 25 - 1);
    Vec3 color = mix((Vec3){0.84f, 0.81f, 0.74f}, brick, inside);
    return vec4(scale(color, 0.7f + 0.45f * grain(u, v, seed)), 1);
}

Vec4 pattern_tiles(float u, float v, uint32_t seed)
{
    float x = u * 4, y = v * 4;
    Vec3 glaze = hue(0.5f + 0.15f * lattice((uint32_t)x, (uint32_t)y, seed));
    float tint = ((uint32_t)x ^ (uint32_t)y) & 1 ? 0.4f : 0.04f;
    float inside = smooth(seam_distance(x) * 60 - 0.6f) * smooth(seam_distance(y) * 60 - 0.6f);
    Vec3 color = mix((Vec3){0.3f, 0.28f, 0.26f}, mix((Vec3){0.92f, 0.88f, 0.8f}, glaze, tint), inside);
    return vec4(scale(color, 0.72f + 0.36f * grain(u, v, seed)), 1);
}

Vec4 pattern_grime(float u, float v, uint32_t seed)
{
    float level = 0.5f + 0.25f * noise(u, v, 4, seed) + 0.25f * grain(u, v, seed);
    return (Vec4){level, level, level * level, 1};
}

static float relief(float u, float v, uint32_t seed)
{
    float plate = smooth(seam_distance(u * 4) * 14) * smooth(seam_distance(v * 4) * 14);
    return 0.007f * plate + 0.004f * noise(u, v, 32, seed);
}

Vec4 pattern_bumps(float u, float v, uint32_t seed)
{
    const float step = 1.0f / 512;
    float here = relief(u, v, seed);
    Vec3 n = normalize((Vec3){here - relief(u + step, v, seed), here - relief(u, v + step, seed), step});
    return (Vec4){0.5f + 0.5f * n.x, 0.5f + 0.5f * n.y, 0.5f + 0.5f * n.z, 1};
}

Vec4 pattern_glow(float u, float v, uint32_t seed)
{
    float falloff = smooth(1 - 2 * hypotf(u - 0.5f, v - 0.5f));
    float light = falloff * falloff * (0.7f + 0.3f * noise(u, v, 8, seed));
    return (Vec4){light, light, light, light};
}

Vec4 pattern_confetti(float u, float v, uint32_t seed)
{
    float x = u * 8, y = v * 8;
    uint32_t bits = scramble(seed + (uint32_t)x * 8 + (uint32_t)y);
    Vec3 color = {0.2f + (bits & 15) / 19.0f, 0.2f + (bits >> 4 & 15) / 19.0f, 0.2f + (bits >> 8 & 15) / 19.0f};
    float dx = 0.5f - seam_distance(x), dy = 0.5f - seam_distance(y);
    float speckle = lattice((uint32_t)(u * 1024), (uint32_t)(v * 512), seed);
    return vec4(scale(color, 0.75f + 0.25f * speckle), smooth(2.6f - 11 * (dx * dx + dy * dy)));
}

static uint32_t to_unorm8(float x)
{
    return (uint32_t)(saturate(x) * 255 + 0.5f);
}

uint32_t pack_rgba8(Vec4 color)
{
    return to_unorm8(color.x) | to_unorm8(color.y) << 8 | to_unorm8(color.z) << 16 | to_unorm8(color.w) << 24;
}

uint16_t pack_half(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    uint32_t magnitude = bits & 0x7fffffff;
    return (bits >> 16 & 0x8000) | (magnitude < 113u << 23 ? 0 : (magnitude >> 13) - (112 << 10));
}

void pattern_paint(uint32_t *texels, uint32_t width, uint32_t height, Pattern *pattern, Rng *rng)
{
    uint32_t seed = rng_next(rng);
    for (uint32_t y = 0; y < height; y++)
        for (uint32_t x = 0; x < width; x++)
            *texels++ = pack_rgba8(pattern((x + 0.5f) / width, (y + 0.5f) / height, seed));
}

/* Writes the next mip level right after `texels`, and returns it. */
static uint32_t *append_level(uint32_t *texels, uint32_t width, uint32_t height)
{
    uint32_t *next = texels + width * height, *out = next;
    uint32_t columns = level_size(width, 1), rows = level_size(height, 1);
    uint32_t right = width > 1, below = height > 1 ? width : 0;
    for (uint32_t y = 0; y < rows; y++) {
        for (uint32_t x = 0; x < columns; x++) {
            const uint32_t *at = texels + y * height / rows * width + x * width / columns;
            uint32_t average = 0;
            for (int shift = 0; shift < 32; shift += 8) {
                uint32_t sum = (at[0] >> shift & 255) + (at[right] >> shift & 255) + (at[below] >> shift & 255) +
                               (at[below + right] >> shift & 255);
                average |= (sum + 2) / 4 << shift;
            }
            *out++ = average;
        }
    }
    return next;
}

/* Replaces a mip chain of RGBA8 by its blocks. */
static void *compress_levels(VkFormat format, uint32_t *texels, VkExtent2D size, uint32_t levels)
{
    uint8_t *blocks = allocate(2 * sizeof *texels * size.width * size.height), *next = blocks;
    const uint32_t *source = texels;
    for (uint32_t level = 0; level < levels; level++) {
        uint32_t width = level_size(size.width, level), height = level_size(size.height, level);
        next = blocks_encode(format, source, width, height, next);
        source += (size_t)width * height;
    }
    free(texels);
    return blocks;
}

Image texture_create_as(Gpu *gpu, Rng *rng, ImageDesc desc, Pattern *pattern)
{
    const VkExtent2D size = {desc.width, desc.height};
    uint32_t levels = level_count(size.width, size.height);
    uint32_t *texels = allocate(2 * sizeof *texels * size.width * size.height), *last = texels;
    pattern_paint(texels, size.width, size.height, pattern, rng);
    for (uint32_t level = 0; level + 1 < levels; level++)
        last = append_level(last, level_size(size.width, level), level_size(size.height, level));
    if (block_shape(desc.format).side)
        texels = compress_levels(desc.format, texels, size, levels);

    desc.usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    desc.levels = levels;
    Image image = image_create(gpu, desc);
    image_upload(gpu, &image, texels, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    free(texels);
    return image;
}

Image texture_create(Gpu *gpu, Rng *rng, VkFormat format, VkExtent2D size, Pattern *pattern)
{
    return texture_create_as(gpu, rng, (ImageDesc){format, size.width, size.height}, pattern);
}

VkExtent2D random_power_of_two(Rng *rng, uint32_t base)
{
    uint32_t bits = rng_next(rng);
    return (VkExtent2D){base << (bits & 1), base << (bits >> 1 & 1)};
}

VkExtent2D random_extent(Rng *rng, uint32_t base)
{
    uint32_t width = base + rng_below(rng, base);
    return (VkExtent2D){width, base + rng_below(rng, base)};
}

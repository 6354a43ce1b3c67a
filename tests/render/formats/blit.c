/* Blits and resolves, against filtering done in double precision. */
#include "harness/draw.h"
#include <math.h>

#define GENERAL VK_IMAGE_LAYOUT_GENERAL
static const VkImageSubresourceLayers color_layer = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};

struct picture {
    struct test_image *image;
    uint8_t *texels; /* RGBA8 */
    int32_t size[3];
};

static struct picture noise(struct test *t, struct test_image_desc desc)
{
    struct picture picture = {test_image_new(t, &desc)};
    desc = picture.image->desc;
    memcpy(picture.size, (uint32_t[]){desc.width, desc.height, desc.depth}, sizeof(picture.size));
    size_t size_bytes = (size_t)4 * desc.width * desc.height * desc.depth;
    picture.texels = test_alloc(t, size_bytes);
    for (size_t i = 0; i < size_bytes; i++)
        picture.texels[i] = (uint8_t)test_random(t);
    test_image_write(picture.image, 0, 0, picture.texels);
    return picture;
}

static bool is_curved(const struct picture *picture, int32_t channel)
{
    return picture->image->desc.format == VK_FORMAT_R8G8B8A8_SRGB && channel < 3;
}

static double decode(const struct picture *picture, const int32_t at[3], int32_t channel)
{
    int32_t index = 0;
    for (int32_t axis = 2; axis >= 0; axis--)
        index = index * picture->size[axis] + CLAMP(at[axis], 0, picture->size[axis] - 1);
    double value = picture->texels[4 * index + channel] / 255.0;
    if (!is_curved(picture, channel))
        return value;
    return value < 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static double encode(const struct picture *picture, double value, int32_t channel)
{
    if (is_curved(picture, channel))
        value = value < 0.0031308 ? 12.92 * value : 1.055 * pow(value, 1 / 2.4) - 0.055;
    return 255 * value;
}

static double sample(const struct picture *picture, const double at[3], VkFilter filter, int32_t channel)
{
    double sum = 0;
    for (int32_t corner = 0; corner < 8; corner++) {
        double weight = 1;
        int32_t texel[3];
        for (int32_t axis = 0; axis < 3; axis++) {
            double position = filter == VK_FILTER_LINEAR ? at[axis] - 0.5 : floor(at[axis]);
            texel[axis] = (int32_t)floor(position) + (corner >> axis & 1);
            weight *= 1 - fabs(position - texel[axis]);
        }
        if (weight > 0)
            sum += weight * decode(picture, texel, channel);
    }
    return sum;
}

/* The corners are those of the source, then those of the target. */
static void check_blit(struct test *t, struct test_image_desc from, struct test_image_desc to,
                       const int32_t corners[4][3], VkFilter filter)
{
    struct picture source = noise(t, from), target = noise(t, to);
    VkImageBlit region = {.srcSubresource = color_layer, .dstSubresource = color_layer};
    memcpy(region.srcOffsets, corners[0], sizeof(region.srcOffsets));
    memcpy(region.dstOffsets, corners[2], sizeof(region.dstOffsets));
    vkCmdBlitImage(test_commands(t), source.image->handle, GENERAL, target.image->handle, GENERAL, 1, &region, filter);
    test_barrier(t);
    const uint8_t *actual = test_image_read(target.image, 0, 0);

    for (int32_t i = 0; i < 4 * target.size[0] * target.size[1] * target.size[2]; i++) {
        double at[3];
        bool inside = true;
        for (int32_t axis = 0, rest = i / 4; axis < 3; rest /= target.size[axis++]) {
            double share = (rest % target.size[axis] + 0.5 - corners[2][axis]) / (corners[3][axis] - corners[2][axis]);
            inside &= share > 0 && share < 1;
            at[axis] = corners[0][axis] + share * (corners[1][axis] - corners[0][axis]);
        }
        double expected = inside ? encode(&target, sample(&source, at, filter, i % 4), i % 4) : target.texels[i];
        EXPECT_MSG(fabs(actual[i] - expected) < 0.6, "byte %d is %d, not %.2f", i, actual[i], expected);
    }
}

#define UNORM VK_FORMAT_R8G8B8A8_UNORM
#define SRGB VK_FORMAT_R8G8B8A8_SRGB
#define IMAGE(...) ((struct test_image_desc){__VA_ARGS__})

TEST_EACH_TIER(halving_averages_quads_up_to_a_ragged_edge)
{
    const int32_t corners[4][3] = {{0, 0, 0}, {38, 22, 1}, {0, 0, 0}, {19, 11, 1}};
    check_blit(t, IMAGE(UNORM, 38, 22), IMAGE(UNORM, 19, 11), corners, VK_FILTER_LINEAR);
    check_blit(t, IMAGE(SRGB, 38, 22), IMAGE(SRGB, 19, 11), corners, VK_FILTER_LINEAR);
    check_blit(t, IMAGE(SRGB, 38, 22), IMAGE(UNORM, 23, 15, .tiling = VK_IMAGE_TILING_LINEAR), corners,
               VK_FILTER_LINEAR);
}

TEST_EACH_TIER(a_blit_scales_and_mirrors_within_its_region)
{
    const int32_t corners[4][3] = {{16, 0, 0}, {2, 10, 1}, {3, 14, 0}, {26, 1, 1}};
    for (VkFilter filter = VK_FILTER_NEAREST; filter <= VK_FILTER_LINEAR; filter++) {
        check_blit(t, IMAGE(UNORM, 16, 10), IMAGE(UNORM, 29, 17), corners, filter);
        check_blit(t, IMAGE(UNORM, 16, 10, .tiling = VK_IMAGE_TILING_LINEAR), IMAGE(UNORM, 29, 17), corners, filter);
    }
}

TEST_EACH_TIER(a_blit_without_scaling_converts_or_copies)
{
    const int32_t same_phase[4][3] = {{5, 2, 0}, {16, 9, 1}, {1, 6, 0}, {12, 13, 1}};
    const int32_t other_phase[4][3] = {{5, 2, 0}, {16, 9, 1}, {2, 1, 0}, {13, 8, 1}};
    check_blit(t, IMAGE(SRGB, 16, 10), IMAGE(UNORM, 15, 15), same_phase, VK_FILTER_LINEAR);
    check_blit(t, IMAGE(SRGB, 16, 10), IMAGE(UNORM, 15, 15), other_phase, VK_FILTER_LINEAR);
    check_blit(t, IMAGE(SRGB, 16, 10), IMAGE(SRGB, 15, 15), other_phase, VK_FILTER_NEAREST);
}

TEST_EACH_TIER(a_volume_is_filtered_between_sheets)
{
    const int32_t corners[4][3] = {{0, 0, 7}, {9, 6, 0}, {0, 0, 1}, {5, 7, 4}};
    check_blit(t, IMAGE(UNORM, 9, 6, 7), IMAGE(UNORM, 5, 7, 5), corners, VK_FILTER_LINEAR);
}

TEST(a_blit_of_many_bands_has_no_seams)
{
    const int32_t corners[4][3] = {{0, 0, 0}, {40, 40, 1}, {1, 3, 0}, {150, 141, 1}};
    check_blit(t, IMAGE(UNORM, 40, 40), IMAGE(UNORM, 150, 143), corners, VK_FILTER_LINEAR);
}

static void *blit_whole(struct test *t, struct test_image_desc from, const void *texels, VkFormat format)
{
    struct test_image *source = test_image_new(t, &from);
    struct test_image *target = test_image_new(t, &IMAGE(format, from.width, from.height));
    test_image_write(source, 0, 0, texels);
    const VkOffset3D corner = {(int32_t)from.width, (int32_t)from.height, 1};
    const VkImageBlit region = {color_layer, {{0}, corner}, color_layer, {{0}, corner}};
    vkCmdBlitImage(test_commands(t), source->handle, GENERAL, target->handle, GENERAL, 1, &region, VK_FILTER_NEAREST);
    test_barrier(t);
    return test_image_read(target, 0, 0);
}

TEST_EACH_TIER(a_blit_saturates_integers)
{
    const int32_t wide[] = {-1000, -5, 7, 1000};
    const int8_t narrow[] = {-128, -5, 7, 127};
    EXPECT_BYTES(blit_whole(t, IMAGE(VK_FORMAT_R32_SINT, 4, 1), wide, VK_FORMAT_R8_SINT), narrow, sizeof(narrow));
}

TEST_EACH_TIER(a_blit_decodes_compressed_blocks)
{
    /* Four ASTC blocks of one colour each, cut off by the image's edge. */
    const uint64_t constant = 0xfffffffffffffdfc;
    const uint64_t blocks[] = {constant, 0x1111, constant, 0x2222, constant, 0x3333, constant, 0x4444};
    const uint8_t *red = blit_whole(t, IMAGE(VK_FORMAT_ASTC_6x5_UNORM_BLOCK, 9, 7), blocks, VK_FORMAT_R8_UNORM);
    for (uint32_t i = 0; i < 9 * 7; i++)
        EXPECT_EQ(red[i], 0x11 * (1 + (i % 9 >= 6) + 2 * (i / 9 >= 5)));
}

TEST_EACH_TIER(a_resolve_averages_samples_into_its_region)
{
    for (uint32_t samples = 4; samples <= 8; samples *= 2) {
        struct test_target *drawn = test_target_with(t, &IMAGE(UNORM, 12, 12, .samples = samples));
        test_clear(drawn, 0);
        test_draw(
            drawn, &(struct test_draw) {
                .fragment = GLSL(layout(location = 0) out vec4 color; void main() { color = vec4(floor(gl_FragCoord.xy), 16 * gl_SampleID, 255) / 255;
                  })
            });

        for (int32_t x = 1; x <= 2; x++) {
            struct picture target = noise(t, IMAGE(UNORM, 12, 12));
            const VkImageResolve region = {color_layer, {1, 2, 0}, color_layer, {x, 2, 0}, {9, 7, 1}};
            vkCmdResolveImage(test_commands(t), drawn->colors[0]->handle, GENERAL, target.image->handle, GENERAL, 1,
                              &region);
            test_barrier(t);
            for (size_t i = 0; i < (size_t)9 * 7; i++) {
                const uint8_t expected[] = {1 + i % 9, 2 + i / 9, 8 * (samples - 1), 255};
                memcpy(&target.texels[4 * ((2 + i / 9) * 12 + x + i % 9)], expected, 4);
            }
            EXPECT_BYTES(test_image_read(target.image, 0, 0), target.texels, (size_t)4 * 12 * 12);
        }
    }
}

/* An image that is only sampled is stored in rows that wrap, and any other in stamps. Nobody can tell them apart. */
#include "model.h"
#include <math.h>

enum { WIDTH = 24, HEIGHT = 16, LEVELS = 5, WRAPPING = 0, TILED };

static const VkFormat formats[] = {
    VK_FORMAT_R8_UNORM,      VK_FORMAT_R8G8_UNORM, VK_FORMAT_R5G6B5_UNORM_PACK16, VK_FORMAT_R8G8B8A8_UNORM,
    VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_R32_SFLOAT, VK_FORMAT_R16G16B16A16_SFLOAT, VK_FORMAT_R32G32B32A32_SFLOAT,
};

static struct test_image *new_image(struct test *t, VkFormat format, uint32_t layout)
{
    const VkImageUsageFlags only_sampled =
        VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    return test_image_new(t, &(struct test_image_desc){format, WIDTH, HEIGHT, .levels = LEVELS,
                                                       .usage = layout == WRAPPING ? only_sampled : 0});
}

/* As floats of any size, these are finite. */
static uint8_t *noise(struct test *t, VkFormat format)
{
    const size_t size_bytes = (size_t)WIDTH * HEIGHT * test_texel_bytes(format, 0);
    uint8_t *bytes = test_alloc(t, size_bytes);
    for (size_t i = 0; i < size_bytes; i++)
        bytes[i] = (uint8_t)(test_random(t) & 0xbf);
    return bytes;
}

static const float *sample(struct test *t, const struct test_image *image, VkSamplerAddressMode mode,
                           VkFilter min_filter, const struct model_point *points)
{
    const VkSamplerCreateInfo sampler = {.magFilter = VK_FILTER_LINEAR,
                                         .minFilter = min_filter,
                                         .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
                                         .addressModeU = mode,
                                         .addressModeV = mode,
                                         .maxLod = VK_LOD_CLAMP_NONE};
    const struct test_binding binding = {.image = image, .sampler = test_sampler_new(t, sampler)};
    return model_run(t, &(struct model_probe){"uniform sampler2D s", "textureLod(s, p.xy, 2 * q.x)", binding, points});
}

static void expect_same_samples(struct test *t, struct test_image *const images[2], VkSamplerAddressMode mode,
                                VkFilter min_filter)
{
    const struct model_point *points = model_random_points(t, -0.5F, 2.5F);
    const float *wrapping = sample(t, images[WRAPPING], mode, min_filter, points);
    EXPECT_BYTES(wrapping, sample(t, images[TILED], mode, min_filter, points), sizeof(float[MODEL_POINTS][4]));
}

static void blit_level(struct test *t, const struct test_image *source, const struct test_image *target, int32_t level)
{
    const VkImageBlit region = {
        .srcSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, (uint32_t)level - 1, 0, 1},
        .srcOffsets[1] = {WIDTH >> (level - 1), HEIGHT >> (level - 1), 1},
        .dstSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, (uint32_t)level, 0, 1},
        .dstOffsets[1] = {WIDTH >> level, HEIGHT >> level, 1},
    };
    vkCmdBlitImage(test_commands(t), source->handle, VK_IMAGE_LAYOUT_GENERAL, target->handle, VK_IMAGE_LAYOUT_GENERAL,
                   1, &region, VK_FILTER_LINEAR);
    test_barrier(t);
}

/* With `crossed`, each level is made from the other image's level before it. */
static void new_twins(struct test *t, VkFormat format, bool crossed, struct test_image *images[2])
{
    const uint8_t *texels = noise(t, format);
    for (uint32_t i = 0; i < 2; i++) {
        images[i] = new_image(t, format, i);
        test_image_write(images[i], 0, 0, texels);
    }
    for (int32_t level = 1; level < LEVELS; level++) {
        for (uint32_t i = 0; i < 2; i++)
            blit_level(t, images[i ^ crossed], images[i], level);
    }
}

TEST_EACH_TIER(both_layouts_blit_and_filter_alike)
{
    for (size_t i = 0; i < ARRAY_COUNT(formats); i++) {
        test_context("format %u", formats[i]);
        struct test_image *images[2];
        new_twins(t, formats[i], i % 2, images);
        expect_same_samples(t, images, VK_SAMPLER_ADDRESS_MODE_REPEAT, i % 3 ? VK_FILTER_LINEAR : VK_FILTER_NEAREST);
        expect_same_samples(t, images, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, VK_FILTER_LINEAR);
    }
}

TEST(clears_and_partial_copies_reach_across_the_seam)
{
    struct test_image *images[2];
    new_twins(t, VK_FORMAT_R8G8B8A8_UNORM, false, images);
    const VkImageSubresourceLayers first = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
    const VkImageCopy to_left_edge = {first, {9, 1, 0}, first, {0, 3, 0}, {5, 11, 1}};
    for (uint32_t i = 0; i < 2; i++) {
        vkCmdClearColorImage(test_commands(t), images[i]->handle, VK_IMAGE_LAYOUT_GENERAL,
                             &(VkClearColorValue){{1, 0, 1, 0}}, 1,
                             &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 2, 2, 0, 1});
        vkCmdCopyImage(test_commands(t), images[i]->handle, VK_IMAGE_LAYOUT_GENERAL, images[i]->handle,
                       VK_IMAGE_LAYOUT_GENERAL, 1, &to_left_edge);
    }
    test_barrier(t);
    for (uint32_t round = 0; round < 4; round++)
        expect_same_samples(t, images, VK_SAMPLER_ADDRESS_MODE_REPEAT, VK_FILTER_LINEAR);
}

TEST(an_infinity_at_one_edge_does_not_show_at_the_other)
{
    float texels[HEIGHT][WIDTH];
    for (uint32_t i = 0; i < WIDTH * HEIGHT; i++)
        texels[i / WIDTH][i % WIDTH] = i % WIDTH ? 2 : INFINITY;
    struct test_image *image = new_image(t, VK_FORMAT_R32_SFLOAT, WRAPPING);
    test_image_write(image, 0, 0, texels);
    struct model_point *points = model_random_points(t, 0.9F, 1.2F);
    for (size_t i = 0; i < MODEL_POINTS; i++)
        points[i].q[0] = 0;
    const float *results = sample(t, image, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, VK_FILTER_LINEAR, points);
    for (size_t i = 0; i < MODEL_POINTS; i++)
        model_expect(results, i, (struct model_color){{2, 0, 0, 1}}, 0);
}

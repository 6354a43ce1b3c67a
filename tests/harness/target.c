/* Render targets for tests, and expectations on their pixels. */
#include "harness/draw.h"
#include <png.h>
#include <stdlib.h>

struct test_target *test_target_with(struct test *t, const struct test_image_desc *desc)
{
    struct test_image *image = test_image_new(t, desc);
    struct test_target *target = test_alloc(t, sizeof(*target));
    *target = (struct test_target){t, image->desc.width, image->desc.height, image->desc.layers};
    if (image->aspects != VK_IMAGE_ASPECT_COLOR_BIT) {
        target->depth_stencil = image;
        return target;
    }
    target->colors[0] = image;
    if (desc->samples > VK_SAMPLE_COUNT_1_BIT) {
        struct test_image_desc resolved = *desc;
        resolved.samples = VK_SAMPLE_COUNT_1_BIT;
        target->resolve = test_image_new(t, &resolved);
    }
    return target;
}

struct test_target *test_target_new(struct test *t, VkFormat format, uint32_t width, uint32_t height)
{
    return test_target_with(t, &(struct test_image_desc){format, width, height});
}

void test_target_add_depth(struct test_target *target, VkFormat format)
{
    const struct test_image_desc *color = &target->colors[0]->desc;
    struct test_image_desc desc = {.format = format,
                                   .width = color->width,
                                   .height = color->height,
                                   .layers = color->layers,
                                   .samples = color->samples,
                                   .typed = true,
                                   .view_type = color->view_type};
    target->depth_stencil = test_image_new(target->test, &desc);
}

static const struct test_image *visible_image(const struct test_target *target)
{
    return target->resolve ? target->resolve : target->colors[0] ? target->colors[0] : target->depth_stencil;
}

void *test_read(const struct test_target *target)
{
    return test_image_read(visible_image(target), 0, 0);
}

/* Texels of four bytes are saved as RGBA; others as grey, a pixel for each byte. Layers lie below each other. */
static const char *save_picture(const struct test_image *image, const void *texels, uint32_t texel_bytes)
{
    char *name = test_format(image->test, "%s", test_name(image->test));
    for (char *slash; (slash = strchr(name, '/'));)
        *slash = '-';
    const char *path = test_format(image->test, TEST_BUILD_DIR "/tests/%s.png", name);
    png_image picture = {
        .version = PNG_IMAGE_VERSION,
        .width = image->desc.width * (texel_bytes == 4 ? 1 : texel_bytes),
        .height = image->desc.height * image->desc.layers,
        .format = texel_bytes == 4 ? PNG_FORMAT_RGBA : PNG_FORMAT_GRAY,
    };
    return png_image_write_to_file(&picture, path, false, texels, 0, NULL) ? path : "(not saved)";
}

static const char *hex_bytes(struct test *t, const uint8_t *bytes, uint32_t count)
{
    const char *text = "";
    for (uint32_t i = 0; i < count; i++)
        text = test_format(t, "%s%s%02x", text, i ? " " : "", bytes[i]);
    return text;
}

/* With `repeats`, `expected` is one texel. */
static void compare(const char *file, int line, const struct test_target *target, const uint8_t *expected, bool repeats,
                    uint32_t tolerance)
{
    const struct test_image *image = visible_image(target);
    size_t width = image->desc.width, height = image->desc.height;
    uint32_t texel_bytes = test_texel_bytes(image->desc.format, 0);
    const uint8_t *actual = test_read(target);
    for (size_t i = 0; i < width * height * image->desc.layers; i++) {
        const uint8_t *got = actual + i * texel_bytes, *wanted = expected + (repeats ? 0 : i * texel_bytes);
        for (uint32_t byte = 0; byte < texel_bytes; byte++)
            if ((uint32_t)abs(got[byte] - wanted[byte]) > tolerance)
                test_fail(file, line, "pixel (%zu, %zu) of layer %zu is [%s], not [%s]; see %s", i % width,
                          i / width % height, i / width / height, hex_bytes(target->test, got, texel_bytes),
                          hex_bytes(target->test, wanted, texel_bytes), save_picture(image, actual, texel_bytes));
    }
}

void test_expect_every_byte(const char *file, int line, const struct test_target *target, uint8_t value)
{
    uint8_t largest_texel[32];
    compare(file, line, target, memset(largest_texel, value, sizeof(largest_texel)), true, 0);
}

void test_expect_every_word(const char *file, int line, const struct test_target *target, uint32_t value)
{
    EXPECT_EQ(test_texel_bytes(visible_image(target)->desc.format, 0), sizeof(value));
    compare(file, line, target, (const uint8_t *)&value, true, 0);
}

void test_expect_pixels(const char *file, int line, const struct test_target *target, const void *texels,
                        uint32_t tolerance)
{
    compare(file, line, target, texels, false, tolerance);
}

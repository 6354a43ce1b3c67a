/* Sampler YCbCr conversion: planes, the position of chroma, ranges and the colour model. */
#include "model.h"

enum { WIDTH = 12, HEIGHT = 8 };

/* Both are ramps, so that linear filtering between any two samples has a value that is easy to state. */
static double luma_at(double x, double y)
{
    return 20 + 10 * x + 12 * y;
}

static double chroma_at(bool red, double x, double y)
{
    return red ? 200 - 16 * x - 4 * y : 40 + 8 * x + 16 * y;
}

static void write_plane(struct test *t, const struct test_image *image, VkImageAspectFlags aspect, uint32_t width,
                        uint32_t height, const uint8_t *bytes, size_t size_bytes)
{
    VkBufferImageCopy region = {.imageSubresource = {aspect, 0, 0, 1}, .imageExtent = {width, height, 1}};
    vkCmdCopyBufferToImage(test_commands(t), test_buffer_new(t, size_bytes, bytes)->handle, image->handle,
                           VK_IMAGE_LAYOUT_GENERAL, 1, &region);
    test_barrier(t);
}

static void write_ramps(struct test *t, const struct test_image *image)
{
    uint8_t luma[HEIGHT][WIDTH], chroma[HEIGHT / 2][WIDTH / 2][2], packed[HEIGHT][WIDTH][2];
    for (uint32_t y = 0; y < HEIGHT; y++) {
        for (uint32_t x = 0; x < WIDTH; x++) {
            uint32_t column = x / 2, row = y / 2;
            luma[y][x] = packed[y][x][0] = (uint8_t)luma_at(x, y);
            chroma[row][column][x % 2] = (uint8_t)chroma_at(x % 2, column, row);
            packed[y][x][1] = (uint8_t)chroma_at(x % 2, column, y);
        }
    }
    if (image->desc.format == VK_FORMAT_G8B8G8R8_422_UNORM) {
        write_plane(t, image, VK_IMAGE_ASPECT_COLOR_BIT, WIDTH, HEIGHT, &packed[0][0][0], sizeof(packed));
        return;
    }
    write_plane(t, image, VK_IMAGE_ASPECT_PLANE_0_BIT, WIDTH, HEIGHT, &luma[0][0], sizeof(luma));
    write_plane(t, image, VK_IMAGE_ASPECT_PLANE_1_BIT, WIDTH / 2, HEIGHT / 2, &chroma[0][0][0], sizeof(chroma));
}

static struct test_binding bind_ramps(struct test *t, VkFormat format, VkChromaLocation location)
{
    VkSamplerYcbcrConversionCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_CREATE_INFO,
        .format = format,
        .ycbcrModel = VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_709,
        .ycbcrRange = VK_SAMPLER_YCBCR_RANGE_ITU_NARROW,
        .xChromaOffset = location,
        .yChromaOffset = location,
        .chromaFilter = VK_FILTER_LINEAR,
    };
    VkSamplerYcbcrConversionInfo conversion = {VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO};
    EXPECT_VK(vkCreateSamplerYcbcrConversion(test_gpu(t)->device, &info, NULL, &conversion.conversion));
    TEST_OWN(t, SamplerYcbcrConversion, conversion.conversion);

    struct test_image *image = test_image_new(
        t, &(struct test_image_desc){format, WIDTH, HEIGHT, .viewless = true,
                                     .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT});
    write_ramps(t, image);
    VkSamplerCreateInfo sampler = {
        .pNext = &conversion,
        .magFilter = VK_FILTER_LINEAR,
        .minFilter = VK_FILTER_LINEAR,
        .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
        .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
        .addressModeW = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
    };
    VkImageView view =
        test_view_new(image, (VkImageViewCreateInfo){.pNext = &conversion, .viewType = VK_IMAGE_VIEW_TYPE_2D});
    return (struct test_binding){
        .image = image, .view = view, .sampler = test_sampler_new(t, sampler), .immutable_sampler = true};
}

TEST_EACH_TIER(ycbcr_reconstructs_chroma_and_converts)
{
    for (uint32_t variant = 0; variant < 4; variant++) {
        test_context("variant %u", variant);
        bool midpoint = variant & 1, planar = variant & 2;
        struct test_binding binding =
            bind_ramps(t, planar ? VK_FORMAT_G8_B8R8_2PLANE_420_UNORM : VK_FORMAT_G8B8G8R8_422_UNORM,
                       midpoint ? VK_CHROMA_LOCATION_MIDPOINT : VK_CHROMA_LOCATION_COSITED_EVEN);
        struct model_point *points = model_random_points(t, 0.2F, 0.8F);
        const float *results =
            model_run(t, &(struct model_probe){"uniform sampler2D s", "textureLod(s, p.xy, 0)", binding, points});
        for (size_t i = 0; i < MODEL_POINTS; i++) {
            /* Counted from the centre of the first sample of each kind. */
            double x = points[i].p[0] * WIDTH - 0.5, y = points[i].p[1] * HEIGHT - 0.5, shift = midpoint ? 0.5 : 0;
            double chroma_x = (x - shift) / 2, chroma_y = planar ? (y - shift) / 2 : y;
            double luma = (luma_at(x, y) - 16) / 219;
            double cb = (chroma_at(false, chroma_x, chroma_y) - 128) / 224;
            double cr = (chroma_at(true, chroma_x, chroma_y) - 128) / 224;
            struct model_color expected = {
                {luma + 1.5748 * cr, luma - 0.1873 * cb - 0.4681 * cr, luma + 1.8556 * cb, 1}};
            model_expect(results, i, expected, 0.001);
        }
    }
}

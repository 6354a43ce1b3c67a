/* What a shader reads from ASTC in each decode mode. */
#include "harness/draw.h"

/* Of a block of one colour. */
static const float *fetch(struct test *t, VkFormat format, VkFormat mode, uint64_t rgba16)
{
    const uint64_t block[] = {0xfffffffffffffdfc, rgba16};
    struct test_image *image = test_image_new(t, &(struct test_image_desc){format, 5, 4});
    test_image_write(image, 0, 0, block);
    const VkImageViewASTCDecodeModeEXT decode = {VK_STRUCTURE_TYPE_IMAGE_VIEW_ASTC_DECODE_MODE_EXT, NULL, mode};
    VkImageView view = test_view_new(
        image, (VkImageViewCreateInfo){.pNext = mode ? &decode : NULL, .viewType = VK_IMAGE_VIEW_TYPE_2D});
    VkSampler sampler = test_sampler_new(t, (VkSamplerCreateInfo){.magFilter = VK_FILTER_LINEAR});
    struct test_buffer *result = test_buffer_new(t, 4 * sizeof(float), NULL);
    const char *shader = GLSL(layout(binding = 0) buffer Result { vec4 color; }; layout(binding = 1) uniform sampler2D image;
                              void main() { color = textureLod(image, vec2(0.4), 0); });
    test_dispatch(t, &(struct test_dispatch){
                         shader, .bindings = {{.buffer = result}, {.image = image, .view = view, .sampler = sampler}}});
    return result->data;
}

#define COLOR UINT64_C(0xffff000380ff1234)

TEST_EACH_TIER(astc_decodes_to_halves_by_default)
{
    const float expected[] = {0x1234p-16F, 0x80e0p-16F, 3 * 0x1p-16F, 1};
    EXPECT_BYTES(fetch(t, VK_FORMAT_ASTC_5x4_UNORM_BLOCK, VK_FORMAT_UNDEFINED, COLOR), expected, sizeof(expected));
}

TEST_EACH_TIER(a_view_chooses_the_decode_mode)
{
    const VkFormat format = VK_FORMAT_ASTC_5x4_UNORM_BLOCK;
    EXPECT_NEAR(fetch(t, format, VK_FORMAT_R16G16B16A16_SFLOAT, COLOR)[0], 0x1234p-16F, 0);
    const float *bytes = fetch(t, format, VK_FORMAT_R8G8B8A8_UNORM, COLOR);
    const float upper_bytes[] = {0x12, 0x80, 0, 0xff};
    for (uint32_t i = 0; i < 4; i++)
        EXPECT_NEAR(bytes[i] * 255, upper_bytes[i], 1e-4);
    const float nine_bits[] = {0x1200p-16F, 0x8080p-16F, 0, 1};
    EXPECT_BYTES(fetch(t, format, VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, COLOR << 16 >> 16), nine_bits, sizeof(nine_bits));
}

TEST(srgb_has_no_decode_modes)
{
    const VkFormat format = VK_FORMAT_ASTC_5x4_SRGB_BLOCK;
    EXPECT_BYTES(fetch(t, format, VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, COLOR),
                 fetch(t, format, VK_FORMAT_UNDEFINED, COLOR), 4 * sizeof(float));
}

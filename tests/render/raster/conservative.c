/* Conservative rasterization. */
#include "harness/draw.h"

enum { SIDE = 80 };

static void estimate(struct test_pipeline_state *state, void *context)
{
    state->rasterization.pNext = context;
}

/* Bit 0 says that the pixel is drawn, and bit 1 that it is fully covered. */
static const uint32_t *draw(struct test *t, const float corners[3][2], VkConservativeRasterizationModeEXT mode,
                            float extra)
{
    float xy[3][2];
    for (uint32_t i = 0; i < 6; i++)
        xy[i / 2][i % 2] = corners[i / 2][i % 2] * 2 / SIDE - 1;
    struct test_target *target = test_target_new(t, VK_FORMAT_R32_UINT, SIDE, SIDE);
    test_clear(target, 0);
    test_draw(
        target, &(struct test_draw) {
            xy, .count = 3,
                .fragment = "#extension GL_NV_conservative_raster_underestimation : require\n" GLSL(
            layout(location = 0) out uint color; void main() { color = gl_FragFullyCoveredNV ? 3 : 1; }),
                    .adjust = estimate, .context = &(VkPipelineRasterizationConservativeStateCreateInfoEXT)
            {
                VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT, NULL, 0, mode, extra
            }
        });
    return test_read(target);
}

TEST_EACH_TIER(estimates_take_the_pixels_that_a_triangle_touches_or_contains)
{
    static const float corners[3][2] = {{3.75F, 5.75F}, {70.5F, 5.75F}, {3.75F, 72.5F}};
    const uint32_t *over = draw(t, corners, VK_CONSERVATIVE_RASTERIZATION_MODE_OVERESTIMATE_EXT, 0);
    const uint32_t *under = draw(t, corners, VK_CONSERVATIVE_RASTERIZATION_MODE_UNDERESTIMATE_EXT, 0);
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        const uint32_t x = i % SIDE, y = i / SIDE;
        test_context("pixel %u, %u", x, y);
        const bool touches = x >= 3 && x <= 70 && y >= 5 && y <= 72 && x + y <= 76,
                   contains = x >= 4 && y >= 6 && x + y <= 74;
        EXPECT_EQ(over[i], contains ? 3 : touches);
        EXPECT_EQ(under[i], contains ? 3 : 0);
    }
}

TEST(a_triangle_without_area_is_overestimated_by_the_extra_size)
{
    static const float corners[3][2] = {{10.5F, 20.5F}, {30.5F, 20.5F}, {20.5F, 20.5F}};
    const uint32_t *pixels = draw(t, corners, VK_CONSERVATIVE_RASTERIZATION_MODE_OVERESTIMATE_EXT, 2);
    for (uint32_t i = 0; i < SIDE * SIDE; i++)
        EXPECT_EQ(pixels[i], i % SIDE >= 8 && i % SIDE <= 32 && i / SIDE >= 18 && i / SIDE <= 22);
}

TEST(a_line_without_length_is_overestimated_as_a_square_of_its_width)
{
    static const float xy[2][2] = {{-0.375F, -0.375F}, {-0.375F, -0.375F}};
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, 4, 4);
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){
                          xy, .count = 2, .topology = VK_PRIMITIVE_TOPOLOGY_LINE_LIST, .red = 1, .adjust = estimate,
                          .context = &(VkPipelineRasterizationConservativeStateCreateInfoEXT){
                              VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT, NULL, 0,
                              VK_CONSERVATIVE_RASTERIZATION_MODE_OVERESTIMATE_EXT}});
    EXPECT_PIXELS(target, ((uint8_t[4][4]){{255, 255}, {255, 255}}), 0);
}

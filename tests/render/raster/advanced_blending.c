/* Advanced blend operations, against the specification's formulas. */
#include <math.h>

#include "harness/draw.h"

struct blend {
    VkBlendOp op;
    VkPipelineColorBlendAdvancedStateCreateInfoEXT info;
};

static void use_blend(struct test_pipeline_state *state, void *context)
{
    const struct blend *blend = context;
    state->blends[0].blendEnable = true;
    state->blends[0].colorBlendOp = state->blends[0].alphaBlendOp = blend->op;
    state->blend.pNext = &blend->info;
}

static float luminosity(const float c[3])
{
    return 0.30F * c[0] + 0.59F * c[1] + 0.11F * c[2];
}

static float mixed(VkBlendOp op, const float source[4], const float destination[4], uint32_t channel)
{
    const float s = source[channel], d = destination[channel];
    switch (op) {
    case VK_BLEND_OP_MULTIPLY_EXT: return s * d;
    case VK_BLEND_OP_OVERLAY_EXT: return d <= 0.5F ? 2 * s * d : 1 - 2 * (1 - s) * (1 - d);
    case VK_BLEND_OP_COLORDODGE_EXT: return fminf(1, d / (1 - s));
    case VK_BLEND_OP_DIFFERENCE_EXT: return fabsf(d - s);
    default: return d + luminosity(source) - luminosity(destination);
    }
}

TEST(a_hard_mix_is_not_undone_by_the_rounding_of_its_destination)
{
    struct blend blend = {VK_BLEND_OP_HARDMIX_EXT,
                          {VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_ADVANCED_STATE_CREATE_INFO_EXT}};
    struct test_target *target = test_target_new(t, VK_FORMAT_R8G8B8A8_UNORM, 4, 4);
    test_clear_to(target, (VkClearColorValue){{0.75F, 0.75F, 0.75F, 1}}, (VkClearDepthStencilValue){0});
    test_draw(target,
              &(struct test_draw){.red = 0.25F, .green = 0.245F, .alpha = 1, .adjust = use_blend, .context = &blend});
    EXPECT_EVERY_PIXEL_U32(target, 0xff0000ff);
}

TEST_EACH_TIER(advanced_blending_weighs_the_overlap)
{
    static const VkBlendOp ops[] = {VK_BLEND_OP_MULTIPLY_EXT, VK_BLEND_OP_OVERLAY_EXT, VK_BLEND_OP_COLORDODGE_EXT,
                                    VK_BLEND_OP_DIFFERENCE_EXT, VK_BLEND_OP_HSL_LUMINOSITY_EXT};
    const float s[4] = {0.25F, 0.5F, 0.625F, 0.75F}, d[4] = {0.75F, 0.375F, 0.25F, 0.5F};
    const float both_by_overlap[] = {s[3] * d[3], s[3] + d[3] - 1, d[3]};
    struct test_target *target = test_target_new(t, VK_FORMAT_R32G32B32A32_SFLOAT, 4, 4);
    for (uint32_t i = 0; i < 3 * ARRAY_COUNT(ops); i++) {
        test_context("operation %u, overlap %u", i / 3, i % 3);
        struct blend blend = {
            ops[i / 3],
            {VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_ADVANCED_STATE_CREATE_INFO_EXT, NULL, false, true, i % 3}};
        test_clear_to(target, (VkClearColorValue){{d[0] * d[3], d[1] * d[3], d[2] * d[3], d[3]}},
                      (VkClearDepthStencilValue){0});
        test_draw(target,
                  &(struct test_draw){
                      .red = s[0], .green = s[1], .blue = s[2], .alpha = s[3], .adjust = use_blend, .context = &blend});
        const float *pixel = test_read(target), both = both_by_overlap[i % 3];
        for (uint32_t c = 0; c < 3; c++)
            EXPECT_NEAR(pixel[c], mixed(blend.op, s, d, c) * both + s[c] * (s[3] - both) + d[c] * (d[3] - both), 1e-5);
        EXPECT_NEAR(pixel[3], s[3] + d[3] - both, 1e-6);
    }
}

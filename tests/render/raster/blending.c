/* Blending, logic operations and write masks. */
#include "model.h"
#include <math.h>

/* Every source against every destination, at alphas that differ for each pair and each round. */
TEST_EACH_TIER(unorm8_blending_is_correctly_rounded)
{
    enum { SIDE = 256, ROUNDS = 4 };
    struct test_target *target = test_target_new(t, VK_FORMAT_B8G8R8A8_UNORM, SIDE, SIDE);
    const char *fragment = GLSL(
        layout(push_constant) uniform Push { uint salt; };
        layout(location = 0) out vec4 color;
        void main() {
            uvec2 at = uvec2(gl_FragCoord.xy);
            color = vec4(at.x, 255 - at.x, at.x ^ 85, (at.x * 7 + at.y * 13 + salt) % 256) / 255;
        });
    uint8_t(*before)[4] = test_alloc(t, sizeof(*before) * SIDE * SIDE);
    for (uint32_t i = 0; i < SIDE * SIDE; i++)
        memset(before[i], (int)(i / SIDE), 4);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        uint32_t salt = test_random_below(t, 256);
        test_image_write(target->colors[0], 0, 0, before);
        test_draw(target,
                  &(struct test_draw){.fragment = fragment, .blend = TEST_BLEND_ALPHA, .push = &salt, .push_bytes = 4});
        const uint8_t(*after)[4] = test_read(target);
        for (uint32_t i = 0; i < SIDE * SIDE; i++) {
            uint32_t x = i % SIDE, y = i / SIDE, alpha = (x * 7 + y * 13 + salt) % 256,
                     sources[] = {x ^ 85, 255 - x, x};
            for (uint32_t channel = 0; channel < 3; channel++)
                EXPECT_EQ(after[i][channel], (2 * (sources[channel] * alpha + y * (255 - alpha)) + 255) / 510);
        }
    }
}

static const float first[] = {0.2f, 0.9f, 0.4f, 0.7f}, second[] = {0.3f, 0.1f, 0.8f, 0.45f};
static const float constant[] = {0.6f, 0.25f, 0.5f, 0.15f}, destination[] = {0.8f, 0.2f, 0.4f, 0.6f};

static double factor_of(VkBlendFactor factor, uint32_t i)
{
    const double saturated = i == 3 ? 1 : fminf(first[3], 1 - destination[3]);
    const double factors[] = {0,
                              1,
                              first[i],
                              1 - first[i],
                              destination[i],
                              1 - destination[i],
                              first[3],
                              1 - first[3],
                              destination[3],
                              1 - destination[3],
                              constant[i],
                              1 - constant[i],
                              constant[3],
                              1 - constant[3],
                              saturated,
                              second[i],
                              1 - second[i],
                              second[3],
                              1 - second[3]};
    return factors[factor];
}

static double blended(VkBlendOp op, VkBlendFactor of_source, VkBlendFactor of_destination, uint32_t i)
{
    double s = first[i] * factor_of(of_source, i), d = destination[i] * factor_of(of_destination, i);
    const double results[] = {s + d, s - d, d - s, fminf(first[i], destination[i]), fmaxf(first[i], destination[i])};
    return results[op];
}

static void set_blend(struct test_pipeline_state *state, void *context)
{
    state->blends[0] = *(VkPipelineColorBlendAttachmentState *)context;
    memcpy(state->blend.blendConstants, constant, sizeof(constant));
}

TEST(every_blend_factor_and_operation_follows_its_formula)
{
    enum { FACTORS = VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA + 1 };
    const char *fragment = GLSL(
        layout(location = 0, index = 0) out vec4 first;
        layout(location = 0, index = 1) out vec4 second;
        void main() {
            first = vec4(0.2, 0.9, 0.4, 0.7);
            second = vec4(0.3, 0.1, 0.8, 0.45);
        });
    struct test_target *bytes = test_target_new(t, VK_FORMAT_R8G8B8A8_UNORM, 1, 1);
    struct test_target *floats = test_target_new(t, VK_FORMAT_R32G32B32A32_SFLOAT, 1, 1);
    for (uint32_t i = 0; i < FACTORS + 2; i++) {
        VkBlendOp op = i < FACTORS ? i % 3 : VK_BLEND_OP_MIN + i - FACTORS;
        VkPipelineColorBlendAttachmentState state = {
            true, i % FACTORS, (i + 5) % FACTORS, op, (i + 9) % FACTORS, (i + 2) % FACTORS, op, 15};
        VkClearColorValue clear;
        memcpy(clear.float32, destination, sizeof(destination));
        for (uint32_t k = 0; k < 2; k++) {
            test_clear_to(k ? floats : bytes, clear, (VkClearDepthStencilValue){0});
            test_draw(k ? floats : bytes,
                      &(struct test_draw){.fragment = fragment, .adjust = set_blend, .context = &state});
        }
        const uint8_t *codes = test_read(bytes);
        const float *values = test_read(floats);
        for (uint32_t channel = 0; channel < 4; channel++) {
            double expected = channel < 3 ? blended(op, state.srcColorBlendFactor, state.dstColorBlendFactor, channel)
                                          : blended(op, state.srcAlphaBlendFactor, state.dstAlphaBlendFactor, channel);
            test_context("case %u, channel %u", i, channel);
            EXPECT_NEAR(values[channel], expected, 1e-6);
            EXPECT_NEAR(codes[channel], 255 * fmin(fmax(expected, 0), 1), 0.501);
        }
    }
}

TEST(signed_blend_factor_reaches_two)
{
    VkPipelineColorBlendAttachmentState state = {true, VK_BLEND_FACTOR_ONE_MINUS_DST_COLOR, .colorWriteMask = 1};
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_SNORM, 1, 1);
    test_clear(target, -1);
    test_draw(target, &(struct test_draw){.red = 40.0f / 127, .adjust = set_blend, .context = &state});
    EXPECT_EVERY_PIXEL_U8(target, 80);
}

static void set_logic_op(struct test_pipeline_state *state, void *context)
{
    state->blend.logicOpEnable = true;
    state->blend.logicOp = *(VkLogicOp *)context;
    state->blends[0].colorWriteMask = VK_COLOR_COMPONENT_G_BIT;
}

TEST(logic_operations_change_only_the_written_channels)
{
    const int s = 0xcc, d = 0xaa;
    const int results[] = {0,        s & d,    s & ~d, s,      ~s & d, d,      s ^ d,    s | d,
                           ~(s | d), ~(s ^ d), ~d,     s | ~d, ~s,     ~s | d, ~(s & d), -1};
    const char *fragment = GLSL(
        layout(location = 0) out uvec2 color;
        void main() { color = uvec2(0xcc); });
    struct test_target *target = test_target_new(t, VK_FORMAT_R8G8_UINT, 1, 1);
    for (VkLogicOp op = 0; op < ARRAY_COUNT(results); op++) {
        test_context("operation %u", op);
        test_clear_to(target, (VkClearColorValue){.uint32 = {0xaa, 0xaa}}, (VkClearDepthStencilValue){0});
        test_draw(target, &(struct test_draw){.fragment = fragment, .adjust = set_logic_op, .context = &op});
        EXPECT_PIXELS(target, ((uint8_t[]){0xaa, (uint8_t)results[op]}), 0);
    }
}

static void scale_by_second_sources(struct test_pipeline_state *state, void *context)
{
    for (uint32_t i = 0; i < state->blend.attachmentCount; i++)
        state->blends[i] = (VkPipelineColorBlendAttachmentState){
            true, VK_BLEND_FACTOR_SRC1_COLOR, .srcAlphaBlendFactor = VK_BLEND_FACTOR_SRC1_ALPHA, .colorWriteMask = 15};
}

TEST_EACH_TIER(each_attachment_up_to_the_limit_blends_with_its_own_second_source)
{
    const uint32_t count = test_gpu(t)->properties.limits.maxFragmentDualSrcAttachments;
    struct test_target *target = test_target_new(t, VK_FORMAT_R8G8B8A8_UNORM, 9, 9);
    const char *outputs = "", *body = "";
    for (uint32_t i = 0; i < count; i++) {
        target->colors[i] = test_image_new(t, &target->colors[0]->desc);
        outputs = test_format(t, "%s layout(location = %u, index = 0) out vec4 first%u;", outputs, i, i);
        outputs = test_format(t, "%s layout(location = %u, index = 1) out vec4 second%u;", outputs, i, i);
        body = test_format(t, "%s first%u = vec4(1); second%u = vec4(1, 2, 3, 4) * %u / 255;", body, i, i, i + 1);
    }
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){.fragment = test_format(t, "%s void main() { %s }", outputs, body),
                                          .adjust = scale_by_second_sources});
    for (uint32_t i = 0; i < count; i++)
        EXPECT_EVERY_PIXEL_U32((&(struct test_target){t, 9, 9, .colors = {target->colors[i]}}), 0x04030201 * (i + 1));
}

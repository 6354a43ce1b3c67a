/* What a fragment shader sees of its samples, and what it can do to them. */
#include "model.h"

enum { SAMPLES = 4, SIDE = 16 };

static struct test_target *sampled_target(struct test *t)
{
    struct test_target *target = test_target_with(
        t, &(struct test_image_desc){VK_FORMAT_R32_SFLOAT, SIDE, SIDE, .samples = VK_SAMPLE_COUNT_4_BIT});
    test_clear(target, 0);
    return target;
}

TEST_EACH_TIER(sample_shading_runs_at_each_sample)
{
    struct test_target *target = sampled_target(t);
    const char *fragment = GLSL(
        layout(location = 0) out float red;
        void main() { red = gl_SampleMaskIn[0] * 1000 + gl_SampleID * 100 + gl_FragCoord.x + gl_SamplePosition.y * 32; });
    test_draw(target, &(struct test_draw){.fragment = fragment});
    const float *samples = model_read_samples(target);
    for (uint32_t i = 0; i < SIDE * SIDE * SAMPLES; i++) {
        uint32_t sample = i % SAMPLES;
        struct model_point at = model_sample(i / SAMPLES % SIDE, 0, SAMPLES, sample);
        EXPECT_NEAR(samples[i], (1000 << sample) + sample * 100 + (double)(at.x + at.y * 32) / MODEL_SUBPIXELS, 0);
    }
}

/* The weights are positive inside the triangle alone. */
TEST_EACH_TIER(centroid_lies_inside_and_the_input_mask_is_the_coverage)
{
    struct test_target *target = sampled_target(t);
    const struct model_triangle triangle = {{{100, 300}, {3900, 1000}, {1500, 3700}}};
    const float weights[3][4] = {{1}, {0, 1}, {0, 0, 1}};
    float positions[3][4];
    for (uint32_t i = 0; i < 3; i++)
        model_position(target, triangle.corners[i], 0, positions[i]);
    const char *fragment = GLSL(
        layout(location = 0) centroid in vec4 weights;
        layout(location = 0) out float red;
        void main() { red = all(greaterThan(weights, vec4(-1e-5))) ? gl_SampleMaskIn[0] : -1; });
    test_draw(target, &(struct test_draw){.xyzw = positions, .values = weights, .count = 3, .fragment = fragment});

    const float *samples = model_read_samples(target);
    for (uint32_t pixel = 0; pixel < SIDE * SIDE; pixel++) {
        uint32_t mask = 0;
        for (uint32_t i = 0; i < SAMPLES; i++)
            mask |= (uint32_t)model_covers(&triangle, model_sample(pixel % SIDE, pixel / SIDE, SAMPLES, i)) << i;
        for (uint32_t i = 0; i < SAMPLES; i++)
            EXPECT_NEAR(samples[pixel * SAMPLES + i], mask >> i & 1 ? mask : 0, 0);
    }
}

static void set_sample_mask(struct test_pipeline_state *state, void *context)
{
    state->multisample.pSampleMask = context;
}

TEST_EACH_TIER(both_sample_masks_apply)
{
    struct test_target *target = sampled_target(t);
    const char *fragment = GLSL(
        layout(location = 0) out float red;
        void main() {
            red = 1;
            gl_SampleMask[0] = int(gl_FragCoord.x);
        });
    VkSampleMask mask = 0xb;
    test_draw(target, &(struct test_draw){.fragment = fragment, .adjust = set_sample_mask, .context = &mask});
    const float *samples = model_read_samples(target);
    for (uint32_t i = 0; i < SIDE * SIDE * SAMPLES; i++)
        EXPECT_NEAR(samples[i], (i / SAMPLES % SIDE & mask) >> i % SAMPLES & 1, 0);
}

static void set_alpha_to_coverage(struct test_pipeline_state *state, void *context)
{
    state->multisample.alphaToCoverageEnable = state->multisample.alphaToOneEnable = true;
}

TEST(integer_alpha_is_not_coverage)
{
    struct test_target *target = test_target_new(t, VK_FORMAT_R8G8B8A8_UINT, 2, 2);
    const char *fragment = GLSL(
        layout(location = 0) out uvec4 color;
        void main() { color = uvec4(3); });
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){.fragment = fragment, .adjust = set_alpha_to_coverage});
    EXPECT_EVERY_PIXEL_U8(target, 3);
}

TEST_EACH_TIER(alpha_becomes_coverage_and_resolves_to_the_average)
{
    const char *fragment =
        GLSL(
        layout(location = 0) out vec4 color;
        void main() { color = vec4(1, 0, 1, floor(gl_FragCoord.x) / 4); });
    /* sRGB is averaged in linear light. */
    const uint8_t linear[] = {0, 64, 128, 191, 255}, srgb[] = {0, 137, 188, 225, 255};
    for (uint32_t encoded = 0; encoded < 2; encoded++) {
        VkFormat format = encoded ? VK_FORMAT_R8G8B8A8_SRGB : VK_FORMAT_R8G8B8A8_UNORM;
        struct test_target *target =
            test_target_with(t, &(struct test_image_desc){format, 5, 1, .samples = VK_SAMPLE_COUNT_4_BIT});
        test_clear(target, 0);
        test_draw(target, &(struct test_draw){.fragment = fragment, .adjust = set_alpha_to_coverage});
        uint8_t expected[5][4] = {0};
        for (uint32_t x = 0; x < 5; x++) {
            expected[x][0] = expected[x][2] = encoded ? srgb[x] : linear[x];
            expected[x][3] = linear[x];
        }
        EXPECT_PIXELS(target, expected, encoded);
    }
}

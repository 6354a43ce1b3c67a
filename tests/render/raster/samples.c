/* Samples that the application moves or leaves to the driver, and depths outside the usual range. */
#include "harness/draw.h"

static void chain_to_multisample(struct test_pipeline_state *state, void *context)
{
    state->multisample.pNext = context;
}

static const char coverage[] = GLSL(layout(location = 0) out vec4 color; void main() { color = vec4(gl_SampleMaskIn[0]); });

/* A triangle over the left 0.3 of the only pixel. */
static const float left_part[][2] = {{-0.4F, -9}, {-0.4F, 9}, {-9, 0}};

TEST_EACH_TIER(coverage_is_taken_at_the_given_sample_locations)
{
    static const VkSampleLocationEXT places[] = {{0.25F, 0.5F}, {0.3125F, 0.5F}, {0, 0.9375F}, {0.125F, 0}};
    VkPipelineSampleLocationsStateCreateInfoEXT info = {
        VK_STRUCTURE_TYPE_PIPELINE_SAMPLE_LOCATIONS_STATE_CREATE_INFO_EXT,
        NULL,
        true,
        {VK_STRUCTURE_TYPE_SAMPLE_LOCATIONS_INFO_EXT, NULL, VK_SAMPLE_COUNT_4_BIT, {1, 1}, 4, places}};
    struct test_target *target =
        test_target_with(t, &(struct test_image_desc){VK_FORMAT_R32_SFLOAT, 1, 1, .samples = VK_SAMPLE_COUNT_4_BIT});
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){left_part, .count = 3, .fragment = coverage, .adjust = chain_to_multisample,
                                          .context = &info});
    EXPECT_NEAR(*(const float *)test_read(target), 13 * 0.75, 0);
}

TEST_EACH_TIER(post_depth_coverage_lacks_the_samples_that_failed)
{
    struct test_target *target =
        test_target_with(t, &(struct test_image_desc){VK_FORMAT_R32_SFLOAT, 1, 1, .samples = VK_SAMPLE_COUNT_4_BIT});
    test_target_add_depth(target, VK_FORMAT_D32_SFLOAT);
    test_clear(target, 0);
    const struct test_draw draws[] = {
        {left_part, .count = 3, .depth_compare = VK_COMPARE_OP_LESS},
        {.fragment = test_format(t,
                                 "#extension GL_EXT_post_depth_coverage : require\nlayout(early_fragment_tests, "
                                 "post_depth_coverage) in; %s",
                                 coverage),
         .depth_compare = VK_COMPARE_OP_LESS}};
    test_draw_all(target, draws, ARRAY_COUNT(draws));
    EXPECT_NEAR(*(const float *)test_read(target), 11 * 0.75, 0);
}

static void take_four_samples(struct test_pipeline_state *state, void *context)
{
    state->multisample.rasterizationSamples = VK_SAMPLE_COUNT_4_BIT;
}

static void draw_multisampled(struct test *t, VkCommandBuffer commands, void *context)
{
    const struct test_target *target = context;
    const VkMultisampledRenderToSingleSampledInfoEXT samples = {
        VK_STRUCTURE_TYPE_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_INFO_EXT, NULL, true, VK_SAMPLE_COUNT_4_BIT};
    const VkRenderingAttachmentInfo color = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                             NULL,
                                             target->colors[0]->view,
                                             VK_IMAGE_LAYOUT_GENERAL,
                                             VK_RESOLVE_MODE_AVERAGE_BIT,
                                             VK_NULL_HANDLE,
                                             VK_IMAGE_LAYOUT_GENERAL};
    test_end_pass(target);
    vkCmdBeginRendering(
        commands,
        &(VkRenderingInfo){VK_STRUCTURE_TYPE_RENDERING_INFO, &samples, 0, {.extent = {1, 1}}, 1, 0, 1, &color});
    vkCmdDraw(commands, 3, 1, 0, 0);
}

TEST_EACH_TIER(a_single_sampled_image_is_loaded_into_samples_and_resolved)
{
    struct test_target *target = test_target_with(
        t, &(struct test_image_desc){VK_FORMAT_R32_SFLOAT, 1, 1,
                                     .flags = VK_IMAGE_CREATE_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_BIT_EXT});
    test_clear(target, 8);
    test_draw(target, &(struct test_draw){left_part, .count = 3, .red = 100, .adjust = take_four_samples,
                                          .record = draw_multisampled, .context = target});
    EXPECT_NEAR(*(const float *)test_read(target), (100 + 3 * 8) / 4.0, 0);
}

static void widen_depth(struct test_pipeline_state *state, void *context)
{
    state->viewports[0].minDepth = -3;
    state->viewports[0].maxDepth = 13;
}

TEST_EACH_TIER(an_unrestricted_depth_is_kept_by_floats_and_clamped_by_normalized_formats)
{
    static const float xyzw[][4] = {{-1, -1, 0.5F, 1}, {3, -1, 0.5F, 1}, {-1, 3, 0.5F, 1}};
    const struct test_draw draw = {
        .xyzw = xyzw, .count = 3, .depth_compare = VK_COMPARE_OP_ALWAYS, .adjust = widen_depth};
    struct test_target *floats = test_target_new(t, VK_FORMAT_D32_SFLOAT, 4, 4),
                       *fractions = test_target_new(t, VK_FORMAT_D16_UNORM, 4, 4);
    test_draw(floats, &draw);
    test_draw(fractions, &draw);
    EXPECT_NEAR(*(const float *)test_read(floats), 5, 0);
    EXPECT_EVERY_PIXEL_U8(fractions, 0xff);
}

TEST_EACH_TIER(a_written_depth_is_clamped_to_one_before_its_test)
{
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, 4, 4);
    test_target_add_depth(target, VK_FORMAT_D16_UNORM);
    test_clear(target, 0);
    test_draw(
        target, &(struct test_draw) {
            .depth_compare = VK_COMPARE_OP_EQUAL, .fragment = GLSL(
        layout(location = 0) out vec4 color;
        void main() { gl_FragDepth = 1 + gl_FragCoord.x; color = vec4(1); })
        });
    EXPECT_EVERY_PIXEL_U8(target, 0xff);
}

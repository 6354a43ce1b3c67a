/* Depth and stencil tests, and what a fragment shader may change about them. */
#include "model.h"

static const float ramp[][4] = {{-1, -1, 0, 1}, {3, -1, 2, 1}, {-1, 3, 0, 1}}; /* From 0 on the left to 1. */
static const float level[][4] = {{-1, -1, 0.5f, 1}, {3, -1, 0.5f, 1}, {-1, 3, 0.5f, 1}};

static struct test_target *depth_target(struct test *t, VkFormat format, uint32_t width)
{
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, width, 1);
    test_target_add_depth(target, format);
    test_clear_to(target, (VkClearColorValue){0}, (VkClearDepthStencilValue){0.5f, 0});
    return target;
}

TEST_EACH_TIER(each_depth_function_passes_its_own_orders)
{
    const VkFormat formats[] = {VK_FORMAT_D16_UNORM, VK_FORMAT_D24_UNORM_S8_UINT, VK_FORMAT_D32_SFLOAT};
    const float points[][4] = {{-0.75f, 0, 0.25f, 1}, {-0.25f, 0, 0.5f, 1}, {0.25f, 0, 0.75f, 1}};
    for (VkCompareOp op = VK_COMPARE_OP_LESS; op <= VK_COMPARE_OP_ALWAYS; op++) {
        struct test_target *target = depth_target(t, formats[op % ARRAY_COUNT(formats)], 4);
        test_context("function %u", op);
        test_draw(target,
                  &(struct test_draw){.xyzw = points, .count = 3, .points = true, .red = 1, .depth_compare = op});
        const uint8_t expected[] = {op & 1 ? 255 : 0, op & 2 ? 255 : 0, op & 4 ? 255 : 0, 0};
        EXPECT_PIXELS(target, expected, 0);
    }
}

/* The first draw is tested ahead of shading, and the second inside its shader's routine, as packed quads. */
TEST_EACH_TIER(early_and_late_tests_agree_on_every_depth)
{
    enum { SIDE = 64, COUNT = 200 };
    struct test_target *target = test_target_new(t, VK_FORMAT_R8G8_UNORM, SIDE, SIDE);
    test_target_add_depth(target, VK_FORMAT_D32_SFLOAT);
    float positions[3 * COUNT][4];
    for (uint32_t i = 0; i < COUNT; i++) {
        struct model_triangle triangle = model_random_triangle(target, 2 + i % 12);
        for (uint32_t corner = 0; corner < 3; corner++)
            model_position(target, triangle.corners[corner], test_random_float(t, -0.1f, 1), positions[3 * i + corner]);
    }
    const char *late = GLSL(
        layout(location = 0) out vec4 color;
        void main() {
            color = vec4(1);
            gl_FragDepth = gl_FragCoord.z;
        });
    const struct test_draw draws[] = {
        {.xyzw = positions, .count = 3 * COUNT, .red = 1, .depth_compare = VK_COMPARE_OP_LESS},
        {.xyzw = positions, .count = 3 * COUNT, .fragment = late, .depth_compare = VK_COMPARE_OP_EQUAL},
    };
    test_clear(target, 0);
    test_draw_all(target, draws, ARRAY_COUNT(draws));
    const uint8_t(*pixels)[2] = test_read(target);
    uint32_t drawn = 0;
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        EXPECT_EQ(pixels[i][1], pixels[i][0]);
        drawn += pixels[i][0] != 0;
    }
    EXPECT(drawn > SIDE * SIDE / 4);
}

static void clear_depth_and_draw(struct test *t, VkCommandBuffer commands, void *context)
{
    VkClearAttachment clear = {VK_IMAGE_ASPECT_DEPTH_BIT, .clearValue.depthStencil.depth = 1};
    vkCmdClearAttachments(commands, 1, &clear, 1, &(VkClearRect){{.extent = {64, 64}}, 0, 1});
    vkCmdDraw(commands, 3, 1, 0, 0);
}

/* Each draw covers whole stamps and sets their depth bounds; the next one passes only if those were given up in time.
 */
TEST(depth_bounds_of_stamps_never_hide_a_passing_fragment)
{
    static const struct {
        VkCompareOp op;
        float depth;
        bool passes, clears;
    } steps[] = {
        {VK_COMPARE_OP_LESS, 0.25f, true},          {VK_COMPARE_OP_LESS, 0.5f, false},
        {VK_COMPARE_OP_LESS_OR_EQUAL, 0.25f, true}, {VK_COMPARE_OP_ALWAYS, 0.75f, true},
        {VK_COMPARE_OP_LESS, 0.5f, true},           {VK_COMPARE_OP_GREATER, 0.875f, true},
        {VK_COMPARE_OP_GREATER, 0.75f, false},      {VK_COMPARE_OP_LESS, 0.625f, true},
        {VK_COMPARE_OP_LESS, 0.75f, true, true},    {VK_COMPARE_OP_LESS_OR_EQUAL, 0.750001f, true}, /* The same code. */
    };
    struct test_target *target = test_target_new(t, VK_FORMAT_R16_UNORM, 64, 64);
    test_target_add_depth(target, VK_FORMAT_D16_UNORM);
    float positions[ARRAY_COUNT(steps)][3][4];
    struct test_draw draws[ARRAY_COUNT(steps)];
    uint16_t expected = 0;
    for (uint32_t i = 0; i < ARRAY_COUNT(steps); i++) {
        memcpy(positions[i], level, sizeof(level));
        positions[i][0][2] = positions[i][1][2] = positions[i][2][2] = steps[i].depth;
        draws[i] = (struct test_draw){.xyzw = positions[i],
                                      .count = 3,
                                      .red = (float)(1 << i) / UINT16_MAX,
                                      .blend = TEST_BLEND_ADD,
                                      .depth_compare = steps[i].op,
                                      .record = steps[i].clears ? clear_depth_and_draw : NULL};
        expected |= (uint16_t)(steps[i].passes << i);
    }
    test_clear(target, 0);
    test_draw_all(target, draws, ARRAY_COUNT(draws));
    const uint16_t *pixels = test_read(target);
    for (uint32_t i = 0; i < 64 * 64; i++)
        EXPECT_EQ(pixels[i], expected);
}

TEST_EACH_TIER(discarded_fragments_leave_depth_and_hide_nothing)
{
    struct test_target *target = depth_target(t, VK_FORMAT_D32_SFLOAT, 4);
    const char *holes = GLSL(
        layout(location = 0) out float red;
        void main() {
            if (gl_FragCoord.x < 1)
                discard;
            red = 1;
        });
    const struct test_draw draws[] = {
        {.xyzw = level, .count = 3, .red = 0.2f},
        {.xyzw = ramp, .count = 3, .fragment = holes, .depth_compare = VK_COMPARE_OP_LESS},
    };
    test_draw_all(target, draws, ARRAY_COUNT(draws));
    EXPECT_PIXELS(target, ((uint8_t[]){51, 255, 51, 51}), 0);
    EXPECT_BYTES(test_image_read(target->depth_stencil, 0, 0), ((float[]){0.5f, 0.375f, 0.5f, 0.5f}), 16);
}

TEST_EACH_TIER(stores_happen_in_failing_fragments_unless_tests_are_early)
{
    const char *counting = GLSL(
        layout(binding = 0) buffer Out { uint count; };
        void main() { atomicAdd(count, 1); });
    for (uint32_t early = 0; early < 2; early++) {
        struct test_target *target = depth_target(t, VK_FORMAT_D32_SFLOAT, 10);
        struct test_buffer *buffer = test_buffer_new(t, 4, NULL);
        const char *fragment = test_format(t, "%s%s", early ? "layout(early_fragment_tests) in;" : "", counting);
        test_draw(target, &(struct test_draw){.xyzw = ramp,
                                              .count = 3,
                                              .fragment = fragment,
                                              .depth_compare = VK_COMPARE_OP_LESS,
                                              .bindings = {{.buffer = buffer}}});
        test_submit(t);
        EXPECT_EQ(*(uint32_t *)buffer->data, early ? 5 : 10);
    }
}

static void set_stencil(struct test_pipeline_state *state, void *context)
{
    state->depth_stencil.stencilTestEnable = true;
    state->depth_stencil.back = *(VkStencilOpState *)context; /* The ramp is clockwise. */
}

/* Of four pixels, the first two pass the depth test, and the second of each pair fails the stencil test. */
TEST_EACH_TIER(stencil_operations_apply_by_outcome_and_under_their_mask)
{
    const uint8_t before[] = {255, 0, 7, 128}, reference = 0x51, write_mask = 0xf7;
    for (VkStencilOp first = 0; first < 8; first++) {
        struct test_target *target = depth_target(t, VK_FORMAT_D32_SFLOAT_S8_UINT, 4);
        VkStencilOpState face = {first, (first + 3) % 8, (first + 5) % 8, VK_COMPARE_OP_EQUAL,
                                 1,     write_mask,      reference};
        test_image_write(target->depth_stencil, VK_IMAGE_ASPECT_STENCIL_BIT, 0, before);
        test_draw(target, &(struct test_draw){.xyzw = ramp,
                                              .count = 3,
                                              .red = 1,
                                              .depth_compare = VK_COMPARE_OP_LESS,
                                              .adjust = set_stencil,
                                              .context = &face});
        EXPECT_PIXELS(target, ((uint8_t[]){255, 0, 0, 0}), 0);

        const uint8_t *after = test_image_read(target->depth_stencil, VK_IMAGE_ASPECT_STENCIL_BIT, 0);
        const VkStencilOp applied[] = {face.passOp, face.failOp, face.depthFailOp, face.failOp};
        for (uint32_t i = 0; i < 4; i++) {
            int old = before[i],
                results[] = {old, 0, reference, MIN(old + 1, 255), MAX(old - 1, 0), ~old, old + 1, old - 1};
            test_context("pixel %u, operation %u", i, applied[i]);
            EXPECT_EQ(after[i], (uint8_t)((results[applied[i]] & write_mask) | (old & ~write_mask)));
        }
    }
}

static void set_bias_and_clamp(struct test_pipeline_state *state, void *context)
{
    state->rasterization.depthClampEnable = state->rasterization.depthBiasEnable = true;
    state->rasterization.depthBiasSlopeFactor = 2;
    state->viewports[0].minDepth = 0.25f;
    state->viewports[0].maxDepth = 0.75f;
}

static void set_least_bias(struct test_pipeline_state *state, void *context)
{
    state->rasterization.depthBiasEnable = true;
    state->rasterization.depthBiasConstantFactor = -1;
}

TEST(one_unit_of_bias_always_tells_depths_apart)
{
    const VkFormat formats[] = {VK_FORMAT_D16_UNORM, VK_FORMAT_D24_UNORM_S8_UINT};
    const float slope[][4] = {{-1, -1, 0.3f, 1}, {3, -1, 0.7f, 1}, {-1, 3, 0.31f, 1}};
    const struct test_draw draws[] = {
        {.xyzw = slope, .count = 3, .depth_compare = VK_COMPARE_OP_LESS},
        {.xyzw = slope, .count = 3, .red = 1, .depth_compare = VK_COMPARE_OP_LESS, .adjust = set_least_bias},
    };
    for (uint32_t i = 0; i < ARRAY_COUNT(formats); i++) {
        struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, 256, 256);
        test_target_add_depth(target, formats[i]);
        test_clear(target, 0);
        test_draw_all(target, draws, ARRAY_COUNT(draws));
        EXPECT_EVERY_PIXEL_U8(target, 255);
    }
}

static void set_bounds(struct test_pipeline_state *state, void *context)
{
    state->depth_stencil.depthBoundsTestEnable = true;
    state->depth_stencil.minDepthBounds = 0.6f;
    state->depth_stencil.maxDepthBounds = 0.7f;
}

TEST_EACH_TIER(depth_is_biased_then_clamped_and_bounds_test_what_is_stored)
{
    struct test_target *target = depth_target(t, VK_FORMAT_D32_SFLOAT, 4);
    const struct test_draw draws[] = {
        {.xyzw = ramp, .count = 3, .depth_compare = VK_COMPARE_OP_ALWAYS, .adjust = set_bias_and_clamp},
        {.xyzw = level, .count = 3, .red = 1, .adjust = set_bounds},
    };
    test_draw_all(target, draws, ARRAY_COUNT(draws));
    EXPECT_BYTES(test_image_read(target->depth_stencil, 0, 0), ((float[]){0.5625f, 0.6875f, 0.75f, 0.75f}), 16);
    EXPECT_PIXELS(target, ((uint8_t[]){0, 255, 0, 0}), 0);
}

/* Alpha-tested layers are drawn from near to far, unless a blend asks for their order. Their depths lie within a few
 * steps of the attachment's format, so that many are equal there although one is nearer. */
TEST_EACH_TIER(alpha_tested_layers_settle_equal_depths_in_api_order)
{
    enum { SIDE = 96, VERTICES = 180, DRAWS = 3, EACH = VERTICES / DRAWS };
    static const struct {
        VkCompareOp op;
        VkFormat format;
        float spread;
        VkSampleCountFlagBits samples;
    } cases[] = {
        {VK_COMPARE_OP_LESS, VK_FORMAT_D16_UNORM, 0x1p-13F, 1},
        {VK_COMPARE_OP_LESS_OR_EQUAL, VK_FORMAT_D32_SFLOAT, 0x1p-21F, 1},
        {VK_COMPARE_OP_GREATER, VK_FORMAT_X8_D24_UNORM_PACK32, 0x1p-21F, 4},
        {VK_COMPARE_OP_GREATER_OR_EQUAL, VK_FORMAT_D16_UNORM, 0x1p-13F, 1},
        {VK_COMPARE_OP_LESS, VK_FORMAT_D32_SFLOAT, 0.4F, 4},
        {VK_COMPARE_OP_GREATER, VK_FORMAT_D32_SFLOAT, 0.4F, 1},
    };
    const char *fragment = GLSL(
        layout(location = 0) in vec4 layer;
        layout(location = 0) out vec4 color;
        void main() {
            uvec2 cell = uvec2(gl_FragCoord.xy) / 7;
            if ((cell.x * 3 + cell.y * 5 + uint(layer.x) * 11) % 13 < 6)
                discard;
            color = vec4(layer.x / 255, 0, 0, 1);
        });
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        float positions[VERTICES][4], values[VERTICES][4] = {0};
        for (uint32_t k = 0; k < VERTICES; k++) {
            positions[k][0] = test_random_float(t, -1, 1) + (k % 3 == 1 ? 2 : -1);
            positions[k][1] = test_random_float(t, -1, 1) + (k % 3 == 2 ? 2 : -1);
            positions[k][2] = 0.5F + cases[i].spread * test_random_float(t, -1, 1);
            positions[k][3] = 1;
            values[k][0] = (float)(k - k % 3 + 1);
        }
        struct test_target *target = test_target_with(
            t, &(struct test_image_desc){VK_FORMAT_R8G8B8A8_UNORM, SIDE, SIDE, .samples = cases[i].samples});
        test_target_add_depth(target, cases[i].format);
        const void *pictures[2];
        for (uint32_t in_order = 0; in_order < 2; in_order++) {
            struct test_draw draws[DRAWS];
            for (size_t k = 0; k < DRAWS; k++)
                draws[k] = (struct test_draw){.xyzw = positions + k * EACH,
                                              .values = values + k * EACH,
                                              .count = EACH,
                                              .fragment = fragment,
                                              .depth_compare = cases[i].op,
                                              .blend = in_order ? TEST_BLEND_ALPHA : TEST_BLEND_NONE};
            test_clear_to(target, (VkClearColorValue){0}, (VkClearDepthStencilValue){0.5F});
            test_draw_all(target, draws, DRAWS);
            pictures[in_order] = test_read(target);
        }
        test_context("case %zu", i);
        EXPECT_BYTES(pictures[0], pictures[1], SIDE * SIDE * 4);
    }
}

/* State whose effect the table's walk sees, but whose exact values it does not know. */
#include "scene.h"

static void use_bias(struct test_pipeline_state *state, void *representation)
{
    const VkDepthBiasRepresentationInfoEXT *info = representation;
    state->rasterization.pNext = info;
    state->rasterization.depthBiasEnable = true;
    state->rasterization.depthBiasConstantFactor =
        info->depthBiasRepresentation == VK_DEPTH_BIAS_REPRESENTATION_FLOAT_EXT ? 0.125F : 1024;
}

TEST(an_exact_depth_bias_counts_in_the_unit_that_is_asked_for)
{
    static const float at_an_eighth[][4] = {{-1, -1, 0.125F, 1}, {3, -1, 0.125F, 1}, {-1, 3, 0.125F, 1}};
    static const struct {
        VkFormat format;
        VkDepthBiasRepresentationEXT representation;
        double bias;
    } cases[] = {
        {VK_FORMAT_D16_UNORM, VK_DEPTH_BIAS_REPRESENTATION_LEAST_REPRESENTABLE_VALUE_FORMAT_EXT, 0x1p-6},
        {VK_FORMAT_D16_UNORM, VK_DEPTH_BIAS_REPRESENTATION_LEAST_REPRESENTABLE_VALUE_FORCE_UNORM_EXT, 0x1p-6},
        {VK_FORMAT_D16_UNORM, VK_DEPTH_BIAS_REPRESENTATION_FLOAT_EXT, 0.125},
        {VK_FORMAT_D32_SFLOAT, VK_DEPTH_BIAS_REPRESENTATION_LEAST_REPRESENTABLE_VALUE_FORMAT_EXT, 0x1p-16},
        {VK_FORMAT_D32_SFLOAT, VK_DEPTH_BIAS_REPRESENTATION_LEAST_REPRESENTABLE_VALUE_FORCE_UNORM_EXT, 0x1p-14},
        {VK_FORMAT_D32_SFLOAT, VK_DEPTH_BIAS_REPRESENTATION_FLOAT_EXT, 0.125},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        test_context("case %zu", i);
        struct test_target *target = test_target_new(t, cases[i].format, 4, 4);
        VkDepthBiasRepresentationInfoEXT info = {VK_STRUCTURE_TYPE_DEPTH_BIAS_REPRESENTATION_INFO_EXT, NULL,
                                                 cases[i].representation, true};
        test_clear(target, 0);
        test_draw(target, &(struct test_draw){.xyzw = at_an_eighth,
                                              .count = 3,
                                              .depth_compare = VK_COMPARE_OP_ALWAYS,
                                              .adjust = use_bias,
                                              .context = &info});
        if (cases[i].format == VK_FORMAT_D16_UNORM)
            EXPECT_NEAR(*(uint16_t *)test_read(target), (0.125 + cases[i].bias) * UINT16_MAX, 0.5);
        else
            EXPECT_NEAR(*(float *)test_read(target), 0.125 + cases[i].bias, 0);
    }
}

TEST(a_command_sets_the_unit_of_the_depth_bias_and_the_older_one_resets_it)
{
    static const struct scene_dynamic dynamic = {1, {VK_DYNAMIC_STATE_DEPTH_BIAS}};
    struct scene *scene = scene_new(t);
    struct scene_settings settings[2] = {scene_defaults(), scene_defaults()};
    settings[1].bias.depthBiasRepresentation = VK_DEPTH_BIAS_REPRESENTATION_FLOAT_EXT;
    const uint64_t pictures[] = {scene_picture(scene, &settings[0]), scene_picture(scene, &settings[1])};
    EXPECT(pictures[0] != pictures[1]);
    for (uint32_t i = 0; i < 2; i++) {
        scene_begin(scene, &settings[i]);
        scene_bind(scene, &settings[1 - i], &dynamic);
        scene_set(scene, &settings[1 - i], &dynamic);
        scene_set(scene, &settings[i], &dynamic);
        scene_draw(scene, &settings[i]);
        EXPECT_EQ(scene_end(scene), pictures[i]);
    }
}

/* The state that says to write them is left over from the pipeline before, or is dynamic. Vulkan allows only the
 * first, and then only if all colours, or both depth and stencil, are unused. */
TEST(attachments_that_are_unused_or_turned_off_act_as_if_nothing_touched_them)
{
    static const struct scene_dynamic dynamic = {
        2, {VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT, VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE}};
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    struct scene *scene = scene_new(t);
    const struct scene_settings all = scene_defaults();
    for (uint32_t unused = 1; unused < 16; unused++) {
        test_context("attachments 0x%x", unused);
        struct scene_settings masked = all, without = all;
        UTIL_FOR_EACH_BIT(i, unused)
            without.has_no_format[i] = true;
        UTIL_FOR_EACH_BIT(i, unused % 4)
            masked.colors[i].colorWriteMask = 0;
        masked.depth.depthTestEnable = masked.depth.depthBoundsTestEnable = !(unused & 4);
        masked.depth.stencilTestEnable = !(unused & 8);
        const uint64_t picture = scene_picture(scene, &masked);

        scene_begin(scene, &all);
        scene_bind(scene, &all, NULL);
        scene_bind(scene, &without, &dynamic);
        scene_set(scene, &all, &dynamic);
        scene_draw(scene, &without);
        EXPECT_EQ(scene_end(scene), picture);
        if (unused < 4) {
            without = all;
            UTIL_FOR_EACH_BIT(i, unused)
                without.writes_color[i] = false;
            EXPECT_EQ(scene_picture(scene, &without), picture);
        }
    }
}

enum { LEGACY_VERTICES = 40, LEGACY_STRIDE_BYTES = 11, LEGACY_START_BYTES = 3 };

static void make_input_dynamic(struct test_pipeline_state *state, void *context)
{
    state->dynamic_states[state->dynamic.dynamicStateCount++] = VK_DYNAMIC_STATE_VERTEX_INPUT_EXT;
}

static void draw_unaligned(struct test *t, VkCommandBuffer commands, void *vertices)
{
    const VkVertexInputBindingDescription2EXT binding = {VK_STRUCTURE_TYPE_VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT,
                                                         .stride = LEGACY_STRIDE_BYTES, .divisor = 1};
    const VkStructureType type = VK_STRUCTURE_TYPE_VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT;
    const VkVertexInputAttributeDescription2EXT attributes[] = {{type, NULL, 0, 0, VK_FORMAT_R32G32_SFLOAT, 2},
                                                                {type, NULL, 1, 0, VK_FORMAT_R16_UINT, 0}};
    TEST_PROC(t, vkCmdSetVertexInputEXT)(commands, 1, &binding, 2, attributes);
    vkCmdBindVertexBuffers(commands, 0, 1, &((struct test_buffer *)vertices)->handle,
                           &(VkDeviceSize){LEGACY_START_BYTES});
    vkCmdDraw(commands, LEGACY_VERTICES, 1, 0, 0);
}

TEST_EACH_TIER(attributes_may_be_unaligned_and_of_another_numeric_type)
{
    static const char vertex[] = GLSL(
        layout(location = 0) in uvec2 floats;
        layout(location = 1) in int integer;
        layout(binding = 0) buffer Out { uvec4 seen[]; };
        void main() {
            seen[gl_VertexIndex] = uvec4(floats, integer, 0);
            gl_Position = vec4(0, 0, 0, 1);
            gl_PointSize = 1;
        });
    struct test_buffer *vertices = test_buffer_new(t, LEGACY_START_BYTES + LEGACY_VERTICES * LEGACY_STRIDE_BYTES, NULL);
    struct test_buffer *seen = test_buffer_new(t, (size_t)LEGACY_VERTICES * 16, NULL);
    uint32_t expected[LEGACY_VERTICES][4] = {{0}};
    for (size_t i = 0; i < LEGACY_VERTICES; i++) {
        uint8_t *at = (uint8_t *)vertices->data + LEGACY_START_BYTES + i * LEGACY_STRIDE_BYTES;
        expected[i][0] = util_float_bits(test_random_float(t, -9, 9));
        expected[i][1] = util_float_bits(test_random_float(t, -9, 9));
        expected[i][2] = test_random_below(t, 65536);
        memcpy(at, &expected[i][2], 2);
        memcpy(at + 2, expected[i], 8);
    }
    test_draw(test_target_new(t, VK_FORMAT_R8_UNORM, 4, 4), &(struct test_draw){.vertex = vertex,
                                                                                .points = true,
                                                                                .bindings = {{.buffer = seen}},
                                                                                .adjust = make_input_dynamic,
                                                                                .record = draw_unaligned,
                                                                                .context = vertices});
    test_submit(t);
    EXPECT_BYTES(seen->data, expected, sizeof(expected));
}

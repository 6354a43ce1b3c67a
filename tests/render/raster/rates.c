/* Fragments of several pixels, and fragments that know their primitive's vertices. */
#include "harness/draw.h"

enum { SIDE = 16 };

#define RATES "#extension GL_EXT_fragment_shading_rate : require\n"

static const char rated_vertex[] = RATES GLSL(
    layout(push_constant) uniform P { int rate; };
    void main() {
        gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
        gl_PrimitiveShadingRateEXT = rate;
    });
static const char rate_and_place[] = RATES GLSL(
    layout(location = 0) out uint color;
    void main() { color = gl_ShadingRateEXT << 16 | uint(gl_FragCoord.y * 2) << 8 | uint(gl_FragCoord.x * 2); });

struct rated_pass {
    const struct test_target *target;
    VkPipelineFragmentShadingRateStateCreateInfoKHR pipeline;
    const struct test_image *rates;
};

static void use_rate(struct test_pipeline_state *state, void *context)
{
    const struct rated_pass *pass = context;
    state->rendering.pNext = &pass->pipeline;
    state->info.flags |= pass->rates ? VK_PIPELINE_CREATE_RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR : 0;
}

static void draw_with_attachment(struct test *t, VkCommandBuffer commands, void *context)
{
    const struct rated_pass *pass = context;
    const VkRenderingFragmentShadingRateAttachmentInfoKHR rates = {
        VK_STRUCTURE_TYPE_RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR,
        NULL,
        pass->rates->view,
        VK_IMAGE_LAYOUT_GENERAL,
        {8, 8}};
    const VkRenderingAttachmentInfo color = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, NULL,
                                             pass->target->colors[0]->view, VK_IMAGE_LAYOUT_GENERAL};
    test_end_pass(pass->target);
    vkCmdBeginRendering(
        commands,
        &(VkRenderingInfo){VK_STRUCTURE_TYPE_RENDERING_INFO, &rates, 0, {.extent = {SIDE, SIDE}}, 1, 0, 1, &color});
    vkCmdDraw(commands, 3, 1, 0, 0);
}

/* `expected` is the rate in each quarter of the target. */
static void expect_rates(struct test *t, struct rated_pass pass, int32_t of_primitive, const uint8_t expected[4])
{
    pass.target = test_target_new(t, VK_FORMAT_R32_UINT, SIDE, SIDE);
    pass.pipeline.sType = VK_STRUCTURE_TYPE_PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR;
    test_draw(pass.target, &(struct test_draw){.vertex = rated_vertex,
                                               .fragment = rate_and_place,
                                               .count = 3,
                                               .push = &of_primitive,
                                               .push_bytes = 4,
                                               .adjust = use_rate,
                                               .record = pass.rates ? draw_with_attachment : NULL,
                                               .context = &pass});
    const uint32_t *pixels = test_read(pass.target);
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        const uint32_t x = i % SIDE, y = i / SIDE, rate = expected[y / 8 * 2 + x / 8], width = 1 << (rate >> 2),
                       height = 1 << (rate & 3);
        EXPECT_EQ(pixels[i], rate << 16 | (y / height * 2 + 1) * height << 8 | (x / width * 2 + 1) * width);
    }
}

TEST_EACH_TIER(the_rates_of_pipeline_primitive_and_attachment_combine)
{
    const VkFragmentShadingRateCombinerOpKHR keep = VK_FRAGMENT_SHADING_RATE_COMBINER_OP_KEEP_KHR,
                                             replace = VK_FRAGMENT_SHADING_RATE_COMBINER_OP_REPLACE_KHR;
    expect_rates(t, (struct rated_pass){.pipeline = {.fragmentSize = {2, 1}, {keep, keep}}}, 1,
                 (uint8_t[]){4, 4, 4, 4});
    expect_rates(t, (struct rated_pass){.pipeline = {.fragmentSize = {2, 1}, {replace, keep}}}, 1,
                 (uint8_t[]){1, 1, 1, 1});
    expect_rates(t, (struct rated_pass){.pipeline = {.fragmentSize = {4, 4}, {keep, keep}}}, 0,
                 (uint8_t[]){5, 5, 5, 5});

    const uint8_t texels[] = {0, 1, 4, 5};
    const struct test_image *rates =
        test_image_new(t, &(struct test_image_desc){VK_FORMAT_R8_UINT, 2, 2,
                                                    .usage = VK_IMAGE_USAGE_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR |
                                                             VK_IMAGE_USAGE_TRANSFER_DST_BIT});
    test_image_write(rates, 0, 0, texels);
    expect_rates(t, (struct rated_pass){.pipeline = {.fragmentSize = {2, 2}, {keep, replace}}, rates}, 0, texels);
}

/* The triangle reaches far outside, and so is clipped; the weights are still those of the whole. */
TEST_EACH_TIER(barycentric_weights_and_vertices_give_the_interpolated_value)
{
    static const float xyzw[3][4] = {{-3, -3, 0.5F, 1}, {90000, -4, 1, 2}, {-6, 30, -1, 3}},
                       values[3][4] = {{1}, {70}, {5}};
    struct test_target *target = test_target_new(t, VK_FORMAT_R32G32_SFLOAT, SIDE, SIDE);
    test_clear(target, 0);
    test_draw(
        target, &(struct test_draw) {
            .xyzw = xyzw, .values = values, .count = 3,
        .vertex = GLSL(layout(location = 0) in vec4 position; layout(location = 1) in vec4 value;
                       layout(location = 0) out float smoothly; layout(location = 1) out float corner;
                       void main() { gl_Position = position; smoothly = corner = value.x; }),
        .fragment = "#extension GL_EXT_fragment_shader_barycentric : require\n" GLSL(
            layout(location = 0) in float smoothly; layout(location = 1) pervertexEXT in float corners[];
            layout(location = 0) out vec2 color;
            void main() { color = vec2(smoothly, dot(gl_BaryCoordEXT, vec3(corners[0], corners[1], corners[2]))); })
        });
    const float(*pixels)[2] = test_read(target);
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        EXPECT(pixels[i][0] > 1);
        EXPECT_NEAR(pixels[i][1], pixels[i][0], 1e-4);
    }
}

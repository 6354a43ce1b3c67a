/* The shortest paths through the driver. When these fail, the other rendering tests say little. */
#include "harness/draw.h"

TEST(clear_reaches_every_pixel)
{
    struct test_target *target = test_target_new(t, VK_FORMAT_R8G8B8A8_UNORM, 67, 35);
    test_clear_to(target, (VkClearColorValue){{0.2f, 0.4f, 0.6f, 1}}, (VkClearDepthStencilValue){0});
    EXPECT_EVERY_PIXEL_U32(target, 0xff996633);
}

TEST_EACH_TIER(dispatch_runs_every_invocation)
{
    enum { COUNT = 3 * 40 };
    struct test_buffer *buffer = test_buffer_new(t, COUNT * sizeof(uint32_t), NULL);
    const char *shader = GLSL(
        layout(local_size_x = 40) in;
        layout(binding = 0) buffer Out { uint values[]; };
        layout(push_constant) uniform Push { uint factor; };
        void main() { values[gl_GlobalInvocationID.x] += gl_GlobalInvocationID.x * factor + 1; });
    test_dispatch(t, &(struct test_dispatch){.shader = shader,
                                             .groups = {3},
                                             .bindings = {{.buffer = buffer}},
                                             .push = &(uint32_t){7},
                                             .push_bytes = 4});

    const uint32_t *values = buffer->data;
    for (uint32_t i = 0; i < COUNT; i++)
        EXPECT_EQ(values[i], i * 7 + 1);
}

TEST_EACH_TIER(nearer_draw_hides_farther_ones)
{
    struct test_target *target = test_target_with(
        t, &(struct test_image_desc){VK_FORMAT_R8G8B8A8_UNORM, 70, 20, .samples = VK_SAMPLE_COUNT_4_BIT});
    test_target_add_depth(target, VK_FORMAT_D32_SFLOAT);
    const float near[][4] = {{-1, -1, 0.25f, 1}, {3, -1, 0.25f, 1}, {-1, 3, 0.25f, 1}};
    const float far[][4] = {{-1, -1, 0.5f, 1}, {3, -1, 0.5f, 1}, {-1, 3, 0.5f, 1}};
    const struct test_draw draws[] = {
        {.xyzw = far, .count = 3, .red = 1, .depth_compare = VK_COMPARE_OP_LESS},
        {.xyzw = near, .count = 3, .green = 1, .depth_compare = VK_COMPARE_OP_LESS},
        {.xyzw = far, .count = 3, .blue = 1, .depth_compare = VK_COMPARE_OP_LESS},
    };
    test_clear(target, 0);
    test_draw_all(target, draws, ARRAY_COUNT(draws));
    EXPECT_EVERY_PIXEL_U32(target, 0x0000ff00);
}

TEST_EACH_TIER(fetched_texture_is_copied)
{
    enum { WIDTH = 37, HEIGHT = 21 };
    uint32_t texels[WIDTH * HEIGHT];
    for (size_t i = 0; i < ARRAY_COUNT(texels); i++)
        texels[i] = (uint32_t)test_random(t);
    struct test_image *texture = test_image_new(t, &(struct test_image_desc){VK_FORMAT_R8G8B8A8_UNORM, WIDTH, HEIGHT});
    test_image_write(texture, 0, 0, texels);

    struct test_target *target = test_target_new(t, VK_FORMAT_R8G8B8A8_UNORM, WIDTH, HEIGHT);
    const char *fragment = GLSL(
        layout(binding = 0) uniform sampler2D source;
        layout(location = 0) out vec4 color;
        void main() { color = texelFetch(source, ivec2(gl_FragCoord.xy), 0); });
    VkSampler sampler = test_sampler_new(t, (VkSamplerCreateInfo){0});
    test_draw(target, &(struct test_draw){.fragment = fragment, .bindings = {{.image = texture, .sampler = sampler}}});
    EXPECT_PIXELS(target, texels, 0);
}

/* Fragments that read what earlier ones wrote at their pixel, with no barrier between. */
#include "harness/draw.h"

enum { SIDE = 70, LAYERS = 9 };

static const char layered[] = GLSL(
    layout(location = 0) flat out uint layer;
    void main() {
        gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
        layer = gl_InstanceIndex + 1;
    });

TEST_EACH_TIER(interlocked_fragments_run_in_the_order_of_their_primitives)
{
    const struct test_buffer *digits = test_buffer_new(t, sizeof(uint32_t[SIDE][SIDE]), NULL);
    test_draw(
        test_target_new(t, VK_FORMAT_R8_UNORM, SIDE, SIDE), &(struct test_draw) {
            .vertex = layered, .count = 3, .instance_count = LAYERS, .bindings = {{.buffer = digits}},
        .fragment = "#extension GL_ARB_fragment_shader_interlock : require\n" GLSL(
            layout(pixel_interlock_ordered) in;
            layout(location = 0) flat in uint layer;
            layout(binding = 0) coherent buffer Data { uint digits[]; };
            void main() {
                uint at = uint(gl_FragCoord.y) * 70 + uint(gl_FragCoord.x);
                beginInvocationInterlockARB();
                digits[at] = digits[at] * 10 + layer;
                endInvocationInterlockARB();
            })
        });
    test_submit(t);
    for (uint32_t i = 0; i < SIDE * SIDE; i++)
        EXPECT_EQ(((const uint32_t *)digits->data)[i], 123456789);
}

static void read_in_order(struct test_pipeline_state *state, void *context)
{
    state->blend.flags = VK_PIPELINE_COLOR_BLEND_STATE_CREATE_RASTERIZATION_ORDER_ATTACHMENT_ACCESS_BIT_EXT;
}

TEST_EACH_TIER(an_attachment_is_read_in_rasterization_order)
{
    for (VkImageTiling tiling = VK_IMAGE_TILING_OPTIMAL; tiling <= VK_IMAGE_TILING_LINEAR; tiling++) {
        struct test_target *target =
            test_target_with(t, &(struct test_image_desc){VK_FORMAT_R32_UINT, SIDE, SIDE, .tiling = tiling});
        test_clear(target, 0);
        test_draw(
            target, &(struct test_draw) {
                .vertex = layered, .count = 3, .instance_count = LAYERS, .adjust = read_in_order,
                .bindings = {{VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, .image = target->colors[0]}},
                .fragment =
                    GLSL(
                layout(location = 0) flat in uint layer;
                layout(binding = 0, input_attachment_index = 0) uniform usubpassInput before;
                layout(location = 0) out uint color;
                void main() { color = subpassLoad(before).r * 10 + layer; })
            });
        EXPECT_EVERY_PIXEL_U32(target, 123456789);
    }
}

/* Vertex fetch, instancing, indirect draws, and the order of many batches. */
#include "capture.h"
#include <stdlib.h>

static const char *const ids_shader = GLSL(
    layout(location = 0, xfb_offset = 0) out ivec4 ids;
    void main() {
        ids = ivec4(gl_VertexIndex, gl_InstanceIndex, gl_BaseVertex * 100 + gl_BaseInstance, gl_DrawID);
        gl_PointSize = 1;
    });

TEST_EACH_TIER(batches_are_captured_in_order)
{
    /* Many instances in a batch, the last of them alone; one in each; many batches in an instance. */
    static const uint32_t shapes[][2] = {{4, 2561}, {700, 9}, {20001, 2}};
    setenv("SCORIA_THREADS", "5", 1);
    for (size_t shape = 0; shape < ARRAY_COUNT(shapes); shape++) {
        const uint32_t count = shapes[shape][0], total = count * shapes[shape][1];
        struct capture capture = {count, shapes[shape][1], .capacity_bytes = {16 * (size_t)total}};
        capture_draw(t, (struct test_draw){.vertex = ids_shader, .points = true}, &capture);
        EXPECT_EQ(capture.written_bytes[0], 16 * total);
        const uint32_t(*ids)[4] = capture.data[0];
        for (uint32_t i = 0; i < total; i++) {
            EXPECT_EQ(ids[i][0], i % count);
            EXPECT_EQ(ids[i][1], i / count);
        }
    }
}

TEST(a_primitive_that_does_not_fit_is_not_written)
{
    struct capture capture = {9, .capacity_bytes = {(size_t)8 * 16}};
    capture_draw(t, (struct test_draw){.vertex = ids_shader}, &capture);
    EXPECT_EQ(capture.written_bytes[0], 6 * 16);
    const uint32_t(*ids)[4] = capture.data[0];
    EXPECT_EQ(ids[5][0], 5);
    EXPECT_EQ(ids[6][0], 0);
}

static void draw_indirect(struct test *t, VkCommandBuffer commands, void *context)
{
    const VkDrawIndexedIndirectCommand draws[] = {{2, 1, 1, 10, 3}, {0, 1, 0, 0, 0}, {1, 2, 0, -1, 5}, {3, 3, 0, 0, 0}};
    vkCmdBindIndexBuffer(commands, test_buffer_new(t, 4, (uint8_t[]){7, 8, 9, 0})->handle, 0, VK_INDEX_TYPE_UINT8);
    vkCmdDrawIndexedIndirectCount(commands, test_buffer_new(t, sizeof(draws), draws)->handle, 0,
                                  test_buffer_new(t, 4, &(uint32_t){3})->handle, 0, 4, sizeof(draws[0]));
}

TEST_EACH_TIER(indirect_draws_give_their_parameters)
{
    const int32_t expected[][4] = {{18, 3, 1003, 0}, {19, 3, 1003, 0}, {6, 5, -95, 2}, {6, 6, -95, 2}};
    struct capture capture = {.record = draw_indirect, .capacity_bytes = {256}};
    capture_draw(t, (struct test_draw){.vertex = ids_shader, .points = true}, &capture);
    EXPECT_EQ(capture.written_bytes[0], sizeof(expected));
    EXPECT_BYTES(capture.data[0], expected, sizeof(expected));
}

static void use_divisors(struct test_pipeline_state *state, void *context)
{
    static const VkVertexInputBindingDivisorDescription divisors[] = {{1, 3}, {2, 0}};
    static const VkPipelineVertexInputDivisorStateCreateInfo info = {
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO, NULL, 2, divisors};
    for (uint32_t i = 0; i < 3; i++) {
        state->vertex_bindings[i] = (VkVertexInputBindingDescription){i, 2, i != 0};
        state->attributes[i] = (VkVertexInputAttributeDescription){i, i, VK_FORMAT_R8_UINT, 1};
    }
    state->vertex_input.pNext = &info;
    state->vertex_input.vertexBindingDescriptionCount = state->vertex_input.vertexAttributeDescriptionCount = 3;
}

static void draw_with_divisors(struct test *t, VkCommandBuffer commands, void *context)
{
    const uint8_t bytes[] = {0, 10, 0, 11, 0, 12, 0, 13, 0, 14};
    VkBuffer buffer = test_buffer_new(t, sizeof(bytes), bytes)->handle;
    vkCmdBindVertexBuffers(commands, 0, 3, (VkBuffer[]){buffer, buffer, buffer}, (VkDeviceSize[3]){0});
    vkCmdDraw(commands, *(const uint32_t *)context, 7, 3, 1);
    vkCmdDraw(commands, 1, 1, 0x80000000, 1); /* Its offset would wrap around to the first vertex. */
}

TEST_EACH_TIER(attributes_follow_their_divisors_and_stay_in_bounds)
{
    test_gpu_with(t, &(struct test_gpu_options){.robust = true});
    const char *vertex = GLSL(
        layout(location = 0) in uint by_vertex;
        layout(location = 1) in uint by_three;
        layout(location = 2) in uvec4 fixed_value;
        layout(location = 0, xfb_offset = 0) out uvec4 seen;
        void main() { seen = uvec4(by_vertex, by_three, fixed_value.xw); gl_PointSize = 1; });
    for (uint32_t count = 3; count < 400; count *= 100) {
        struct capture capture = {
            .record = draw_with_divisors, .adjust = use_divisors, .context = &count, .capacity_bytes = {65536}};
        capture_draw(t, (struct test_draw){.vertex = vertex, .points = true}, &capture);
        const uint32_t(*seen)[4] = capture.data[0];
        for (uint32_t i = 0; i < 7 * count; i++)
            EXPECT_BYTES(seen[i], ((uint32_t[]){i % count < 2 ? 13 + i % count : 0, 11 + i / count / 3, 11, 1}), 16);
        EXPECT_BYTES(seen[(size_t)7 * count], ((uint32_t[]){0, 11, 11, 1}), 16);
    }
}

enum { FAR_STRIDE_BYTES = 4096, FAR_VERTEX = 1 << 20 };

static void use_far_stride(struct test_pipeline_state *state, void *context)
{
    state->vertex_bindings[0] = (VkVertexInputBindingDescription){0, FAR_STRIDE_BYTES, VK_VERTEX_INPUT_RATE_VERTEX};
    state->attributes[0] = (VkVertexInputAttributeDescription){0, 0, VK_FORMAT_R32G32_UINT, 8};
    state->vertex_input.vertexBindingDescriptionCount = state->vertex_input.vertexAttributeDescriptionCount = 1;
}

/* The binding grows and shrinks under one pipeline. */
static void draw_far_vertices(struct test *t, VkCommandBuffer commands, void *context)
{
    const struct test_buffer *buffer = context;
    const VkDeviceSize start = 0, last = (VkDeviceSize)FAR_VERTEX * FAR_STRIDE_BYTES;
    vkCmdBindVertexBuffers(commands, 0, 1, &buffer->handle, &last);
    vkCmdDraw(commands, 1, 1, 0, 0);
    vkCmdBindVertexBuffers(commands, 0, 1, &buffer->handle, &start);
    vkCmdDraw(commands, 1, 1, 0, 0);
    vkCmdDraw(commands, 1, 1, FAR_VERTEX / 2, 0);
    vkCmdDraw(commands, 2, 1, FAR_VERTEX, 0);
    vkCmdDraw(commands, 1, 1, 0x80000000, 0);
    vkCmdBindVertexBuffers(commands, 0, 1, &buffer->handle, &last);
    vkCmdDraw(commands, 2, 1, 0, 0);
}

/* The last vertex starts 4 GiB into the buffer, and ends it. Only the pages that are touched take memory. */
TEST_EACH_TIER(vertices_beyond_four_gigabytes_are_reached)
{
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(test_gpu_with(t, &(struct test_gpu_options){.robust = true})->physical,
                                        &memory);
    if (memory.memoryHeaps[0].size < UINT64_C(5) << 30)
        test_skip("the heap is smaller than 5 GiB");
    struct test_buffer *buffer = test_buffer_new(t, (size_t)FAR_VERTEX * FAR_STRIDE_BYTES + 16, NULL);
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t *words = (uint32_t *)buffer->data + (size_t)i * (FAR_VERTEX / 2) * (FAR_STRIDE_BYTES / 4);
        words[2] = 1 + i;
        words[3] = 11 + i;
    }
    const char *vertex = GLSL(
        layout(location = 0) in uvec2 value;
        layout(location = 0, xfb_offset = 0) out uvec2 seen;
        void main() { seen = value; gl_PointSize = 1; });
    struct capture capture = {
        .record = draw_far_vertices, .adjust = use_far_stride, .context = buffer, .capacity_bytes = {256}};
    capture_draw(t, (struct test_draw){.vertex = vertex, .points = true}, &capture);

    const uint32_t expected[][2] = {{3, 13}, {1, 11}, {2, 12}, {3, 13}, {0, 0}, {0, 0}, {3, 13}, {0, 0}};
    EXPECT_EQ(capture.written_bytes[0], sizeof(expected));
    EXPECT_BYTES(capture.data[0], expected, sizeof(expected));
}

/* Each pixel is hit by every 4,096th triangle and keeps the last. The bins fill up several times. */
TEST(order_holds_when_the_bins_overflow)
{
    enum { SIDE = 64, TRIANGLES = 300000 };
    setenv("SCORIA_THREADS", "3", 1);
    const char *vertex = GLSL(
        layout(location = 0) flat out uint number;
        void main() {
            number = gl_VertexIndex / 3;
            vec2 corner = vec2(gl_VertexIndex % 3 == 1, gl_VertexIndex % 3 == 2) * 1.25;
            gl_Position = vec4((vec2(number % 64, number / 64 % 64) + corner) / 32 - 1, 0, 1);
        });
    const char *fragment =
        GLSL(
        layout(location = 0) flat in uint number;
        layout(location = 0) out uint color;
        void main() { color = number; });
    struct test_target *target = test_target_new(t, VK_FORMAT_R32_UINT, SIDE, SIDE);
    test_draw(target, &(struct test_draw){.vertex = vertex, .fragment = fragment, .count = 3 * TRIANGLES});
    const uint32_t *pixels = test_read(target);
    for (uint32_t number = TRIANGLES - SIDE * SIDE; number < TRIANGLES; number++)
        EXPECT_EQ(pixels[number % (SIDE * SIDE)], number);
}

TEST_EACH_TIER(each_view_draws_into_its_layer)
{
    struct test_target *target = test_target_with(t, &(struct test_image_desc){VK_FORMAT_R8_UNORM, 1, 1, .layers = 4});
    const char *vertex = "#version 460\n#extension GL_EXT_multiview : require\n"
                         "layout(location = 0) out vec4 value;\n"
                         "void main() {\n"
                         "    value = vec4(0.2 * (gl_ViewIndex + 1));\n"
                         "    gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, 0, 1);\n"
                         "}";
    const char *fragment =
        GLSL(
        layout(location = 0) in vec4 value;
        layout(location = 0) out vec4 color;
        void main() { color = value; });
    test_clear(target, 0);
    target->view_mask = 0xd;
    test_draw(target, &(struct test_draw){.vertex = vertex, .fragment = fragment, .count = 3});
    EXPECT_PIXELS(target, ((uint8_t[]){51, 0, 153, 204}), 0);
}

/* The order of fragments within a pass, and its load, clear, resolve and store operations. */
#include "model.h"
#include <stdlib.h>

static void set_halving(struct test_pipeline_state *state, void *context)
{
    state->blends[0].srcColorBlendFactor = VK_BLEND_FACTOR_ONE;
    state->blends[0].dstColorBlendFactor = VK_BLEND_FACTOR_CONSTANT_ALPHA;
    state->blend.blendConstants[3] = 0.5f;
}

/* Opaque and blended draws of large and small triangles take turns, so that fragments are hidden, wait, and go both as
 * stamps and as packed quads. The blend does not commute. */
static void expect_api_order(struct test *t, VkSampleCountFlagBits samples, VkImageTiling tiling, const char *fragment)
{
    enum { WIDTH = 128, HEIGHT = 16, DRAWS = 5, EACH = 150 };
    struct test_target *target = test_target_with(
        t, &(struct test_image_desc){VK_FORMAT_R32_SFLOAT, WIDTH, HEIGHT, .samples = samples, .tiling = tiling});
    test_target_add_depth(target, VK_FORMAT_D16_UNORM);
    struct model_triangle *triangles = test_alloc(t, sizeof(*triangles) * DRAWS * EACH);
    float(*positions)[4] = test_alloc(t, sizeof(*positions) * 3 * DRAWS * EACH);
    float(*values)[4] = test_alloc(t, sizeof(*values) * 3 * DRAWS * EACH);
    for (uint32_t i = 0; i < DRAWS * EACH; i++) {
        triangles[i] = model_random_triangle(target, i % 3 ? 4 : 24);
        uint32_t eighths = DRAWS - i / EACH + test_random_below(t, 3);
        float depth = (float)eighths / 8;
        for (uint32_t corner = 0; corner < 3; corner++) {
            model_position(target, triangles[i].corners[corner], depth, positions[3 * i + corner]);
            values[3 * i + corner][0] = (float)i;
        }
    }
    struct test_draw draws[DRAWS];
    for (size_t i = 0; i < DRAWS; i++) {
        draws[i] = (struct test_draw){.xyzw = &positions[i * 3 * EACH],
                                      .values = &values[i * 3 * EACH],
                                      .count = 3 * EACH,
                                      .depth_compare = VK_COMPARE_OP_LESS_OR_EQUAL,
                                      .blend = i % 2 ? TEST_BLEND_NONE : TEST_BLEND_ADD,
                                      .fragment = fragment,
                                      .adjust = set_halving};
    }
    test_clear(target, 0);
    test_draw_all(target, draws, DRAWS);

    const float *actual = model_read_samples(target);
    for (uint32_t i = 0; i < WIDTH * HEIGHT * samples; i++) {
        struct model_point point = model_sample(i / samples % WIDTH, i / samples / WIDTH, samples, i % samples);
        float color = 0, depth = 1;
        for (size_t k = 0; k < (size_t)DRAWS * EACH; k++) {
            if (positions[3 * k][2] <= depth && model_covers(&triangles[k], point)) {
                depth = positions[3 * k][2];
                color = (float)k + (k / EACH % 2 ? 0 : color / 2);
            }
        }
        EXPECT_MSG(actual[i] == color, "%ux: sample %u is %g, not %g", samples, i, actual[i], color);
    }
}

TEST_EACH_TIER(each_sample_sees_primitives_in_api_order)
{
    expect_api_order(t, VK_SAMPLE_COUNT_1_BIT, VK_IMAGE_TILING_OPTIMAL, NULL);
    expect_api_order(t, VK_SAMPLE_COUNT_1_BIT, VK_IMAGE_TILING_LINEAR, NULL);
    expect_api_order(t, VK_SAMPLE_COUNT_4_BIT, VK_IMAGE_TILING_OPTIMAL, NULL);
    expect_api_order(t, VK_SAMPLE_COUNT_8_BIT, VK_IMAGE_TILING_OPTIMAL, NULL);
}

/* A shader this long gets all its stamps as packed quads. The chain of sines ends at zero for any value in use. */
TEST_EACH_TIER(very_long_shader_blends_each_pixel_in_order)
{
    const char *chain = "float x = min(value.x, 0);";
    for (uint32_t i = 0; i < 60; i++)
        chain = test_format(t, "%s x = sin(x);", chain);
    const char *fragment = test_format(t,
                                       "layout(location = 0) in vec4 value; layout(location = 0) out float red;"
                                       "void main() { %s red = value.x + x; }",
                                       chain);
    expect_api_order(t, VK_SAMPLE_COUNT_1_BIT, VK_IMAGE_TILING_OPTIMAL, fragment);
}

/* More than a tile's list holds. */
TEST(deep_overdraw_counts_every_layer)
{
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, 64, 64);
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){.instance_count = 200, .red = 1.0f / 255, .blend = TEST_BLEND_ADD});
    EXPECT_EVERY_PIXEL_U8(target, 200);
}

static void clear_columns(VkCommandBuffer commands, float red, int32_t x, uint32_t width, VkRect2D area)
{
    VkClearAttachment clear = {VK_IMAGE_ASPECT_COLOR_BIT, 0, {.color = {{red}}}};
    VkClearRect rect = {{{x, area.offset.y}, {width, area.extent.height}}, 0, 1};
    vkCmdClearAttachments(commands, 1, &clear, 1, &rect);
}

static void draw_around_a_clear(struct test *t, VkCommandBuffer commands, void *context)
{
    vkCmdDraw(commands, 3, 1, 0, 0);
    clear_columns(commands, 0.4f, 1, 2, (VkRect2D){.extent = {4, 1}});
    vkCmdDraw(commands, 3, 1, 0, 0);
}

TEST(clear_takes_its_turn_between_draws)
{
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, 4, 1);
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){.red = 0.2f, .blend = TEST_BLEND_ADD, .record = draw_around_a_clear});
    EXPECT_PIXELS(target, ((uint8_t[]){102, 153, 153, 102}), 0);
}

/* The samples are not stored, so they live in the tile alone. The area cuts through stamps and tiles. */
TEST_EACH_TIER(pass_clears_and_resolves_its_render_area_alone)
{
    enum { WIDTH = 131, HEIGHT = 70 };
    const VkRect2D area = {{3, 5}, {126, 62}};
    for (VkImageTiling tiling = VK_IMAGE_TILING_OPTIMAL; tiling <= VK_IMAGE_TILING_LINEAR; tiling++) {
        struct test_image *samples = test_image_new(
            t, &(struct test_image_desc){VK_FORMAT_R8_UNORM, WIDTH, HEIGHT, .samples = VK_SAMPLE_COUNT_4_BIT});
        struct test_target *resolved =
            test_target_with(t, &(struct test_image_desc){VK_FORMAT_R8_UNORM, WIDTH, HEIGHT, .tiling = tiling});
        test_clear(resolved, 1);
        VkRenderingAttachmentInfo color = {
            .sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
            .imageView = samples->view,
            .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
            .resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT,
            .resolveImageView = resolved->colors[0]->view,
            .resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL,
            .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
            .storeOp = VK_ATTACHMENT_STORE_OP_DONT_CARE,
            .clearValue.color = {{0.2f}},
        };
        VkCommandBuffer commands = test_commands(t);
        vkCmdBeginRendering(commands,
                            &(VkRenderingInfo){VK_STRUCTURE_TYPE_RENDERING_INFO, .renderArea = area, .layerCount = 1,
                                               .colorAttachmentCount = 1, .pColorAttachments = &color});
        clear_columns(commands, 0.4f, 61, 6, area);
        vkCmdEndRendering(commands);
        test_barrier(t);

        uint8_t expected[HEIGHT][WIDTH];
        memset(expected, 255, sizeof(expected));
        for (uint32_t y = 0; y < area.extent.height; y++) {
            memset(&expected[5 + y][3], 51, area.extent.width);
            memset(&expected[5 + y][61], 102, 6);
        }
        EXPECT_PIXELS(resolved, expected, 0);
    }
}

TEST_EACH_TIER(depth_resolves_in_every_mode)
{
    const char *fragment = GLSL(void main() { gl_FragDepth = float[](0.5, 0.125, 0.875, 0.25)[gl_SampleID]; });
    const float results[] = {0.5f, 0.4375f, 0.125f, 0.875f}; /* Sample zero, average, least, greatest. */
    struct test_target *samples =
        test_target_with(t, &(struct test_image_desc){VK_FORMAT_D32_SFLOAT, 5, 5, .samples = VK_SAMPLE_COUNT_4_BIT});
    struct test_target *resolved = test_target_with(t, &(struct test_image_desc){VK_FORMAT_D32_SFLOAT, 5, 5});
    test_draw(samples, &(struct test_draw){.fragment = fragment, .depth_compare = VK_COMPARE_OP_ALWAYS});
    for (uint32_t mode = 0; mode < ARRAY_COUNT(results); mode++) {
        VkRenderingAttachmentInfo depth = {
            .sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
            .imageView = samples->depth_stencil->view,
            .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
            .resolveMode = 1 << mode,
            .resolveImageView = resolved->depth_stencil->view,
            .resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL,
        };
        vkCmdBeginRendering(test_commands(t),
                            &(VkRenderingInfo){VK_STRUCTURE_TYPE_RENDERING_INFO, .renderArea.extent = {5, 5},
                                               .layerCount = 1, .pDepthAttachment = &depth});
        vkCmdEndRendering(test_commands(t));
        test_barrier(t);
        EXPECT_EVERY_PIXEL_U32(resolved, util_float_bits(results[mode]));
    }
}

/* Each stretch lies in a command buffer of its own and clears one column. The samples are never stored. */
TEST(a_suspended_pass_clears_once_and_resolves_at_its_end)
{
    enum { WIDTH = 70, HEIGHT = 5, STRETCHES = 3 };
    struct test_target *target =
        test_target_with(t, &(struct test_image_desc){VK_FORMAT_R8_UNORM, WIDTH, HEIGHT, .samples = 4});
    const VkRenderingAttachmentInfo color = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                             NULL,
                                             target->colors[0]->view,
                                             VK_IMAGE_LAYOUT_GENERAL,
                                             VK_RESOLVE_MODE_AVERAGE_BIT,
                                             target->resolve->view,
                                             VK_IMAGE_LAYOUT_GENERAL,
                                             VK_ATTACHMENT_LOAD_OP_CLEAR,
                                             VK_ATTACHMENT_STORE_OP_DONT_CARE,
                                             {.color = {{0.2F}}}};
    test_submit(t);

    VkCommandBuffer buffers[STRETCHES];
    const VkCommandBufferAllocateInfo allocation = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                                    test_gpu(t)->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, STRETCHES};
    EXPECT_VK(vkAllocateCommandBuffers(test_gpu(t)->device, &allocation, buffers));
    for (int32_t i = 0; i < STRETCHES; i++) {
        const VkRenderingFlags flags =
            (i ? VK_RENDERING_RESUMING_BIT : 0) | (i + 1 < STRETCHES ? VK_RENDERING_SUSPENDING_BIT : 0);
        EXPECT_VK(
            vkBeginCommandBuffer(buffers[i], &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
        vkCmdBeginRendering(
            buffers[i],
            &(VkRenderingInfo){
                VK_STRUCTURE_TYPE_RENDERING_INFO, NULL, flags, {.extent = {WIDTH, HEIGHT}}, 1, 0, 1, &color});
        vkCmdClearAttachments(buffers[i], 1, &(VkClearAttachment){VK_IMAGE_ASPECT_COLOR_BIT, 0, {.color = {{1}}}}, 1,
                              &(VkClearRect){{{33 * i, 0}, {1, HEIGHT}}, 0, 1});
        vkCmdEndRendering(buffers[i]);
        EXPECT_VK(vkEndCommandBuffer(buffers[i]));
    }
    const VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = STRETCHES,
                                 .pCommandBuffers = buffers};
    EXPECT_VK(vkQueueSubmit(test_gpu(t)->queue, 1, &submit, VK_NULL_HANDLE));
    test_barrier(t);
    const uint8_t *pixels = test_read(target);
    for (uint32_t i = 0; i < WIDTH * HEIGHT; i++)
        EXPECT_EQ(pixels[i], i % WIDTH % 33 ? 51 : 255);
}

/* A long shader on a target of one tile is drawn in bands. The triangle's edge and the render area cross them all. */
TEST(a_pass_of_one_tile_is_the_same_on_many_threads)
{
    enum { SIDE = 62, LAYERS = 5 };
    setenv("SCORIA_THREADS", "4", 1);
    const char *fragment = GLSL(
        layout(location = 0) out vec4 color;
        layout(push_constant) uniform Rounds { int rounds; };
        void main() {
            color = vec4(0);
            for (int i = 0; i < rounds; i++)
                color += 1.0 / 255;
        });
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, SIDE, SIDE);
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){.xy = (const float[][2]){{-1, -1}, {1, -1}, {-1, 1}},
                                          .count = 3,
                                          .instance_count = LAYERS,
                                          .fragment = fragment,
                                          .blend = TEST_BLEND_ADD,
                                          .push = &(int32_t){7},
                                          .push_bytes = 4});
    const uint8_t *pixels = test_read(target);
    for (uint32_t i = 0; i < SIDE * SIDE; i++)
        EXPECT_EQ(pixels[i], i % SIDE + i / SIDE < SIDE - 1 ? 7 * LAYERS : 0);
}

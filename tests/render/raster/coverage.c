/* Which samples triangles and points cover. */
#include "model.h"
#include <math.h>

/* Runs on every tier. The diagonal passes through pixel centres, and 67 ends inside a stamp of a second tile. */
TEST_EACH_TIER(shared_edge_is_drawn_exactly_once)
{
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, 67, 67);
    const float corners[][2] = {{-1, -1}, {1, -1}, {1, 1}, {-1, -1}, {1, 1}, {-1, 1}};
    test_clear(target, 0.0f);
    test_draw(target, &(struct test_draw){.xy = corners, .count = 6, .red = 0.2f, .blend = TEST_BLEND_ADD});
    EXPECT_EVERY_PIXEL_U8(target, 51);
}

static void expect_counts(struct test *t, VkSampleCountFlagBits samples)
{
    enum { WIDTH = 128, HEIGHT = 32, COUNT = 240 };
    static const uint32_t reaches[] = {1, 2, 3, 5, 12, 90, 3000, 25000};
    struct test_target *target =
        test_target_with(t, &(struct test_image_desc){VK_FORMAT_R32_SFLOAT, WIDTH, HEIGHT, .samples = samples});
    struct model_triangle triangles[COUNT];
    float positions[3 * COUNT][4];
    for (uint32_t i = 0; i < COUNT; i++) {
        triangles[i] = model_random_triangle(target, reaches[i % ARRAY_COUNT(reaches)]);
        for (uint32_t corner = 0; corner < 3; corner++)
            model_position(target, triangles[i].corners[corner], 0, positions[3 * i + corner]);
    }
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){.xyzw = positions, .count = 3 * COUNT, .red = 1, .blend = TEST_BLEND_ADD});

    const float *counts = model_read_samples(target);
    for (uint32_t i = 0; i < WIDTH * HEIGHT * samples; i++) {
        uint32_t x = i / samples % WIDTH, y = i / samples / WIDTH, expected = 0;
        for (uint32_t k = 0; k < COUNT; k++)
            expected += model_covers(&triangles[k], model_sample(x, y, samples, i % samples));
        EXPECT_MSG(counts[i] == (float)expected, "%ux: (%u, %u) sample %u is covered %g times, not %u", samples, x, y,
                   i % samples, counts[i], expected);
    }
}

TEST_EACH_TIER(triangles_of_every_size_cover_exactly_their_samples)
{
    expect_counts(t, VK_SAMPLE_COUNT_1_BIT);
    expect_counts(t, VK_SAMPLE_COUNT_4_BIT);
    expect_counts(t, VK_SAMPLE_COUNT_8_BIT);
}

/* Row y has the edge y / 256 of a pixel into column 1; in the second half, the same turned on its side. */
TEST(sliding_edge_meets_the_standard_sample_positions)
{
    enum { SIDE = 256, SAMPLES = 4 };
    for (uint32_t turned = 0; turned < 2; turned++) {
        struct test_target *target =
            test_target_with(t, &(struct test_image_desc){VK_FORMAT_R32_SFLOAT, turned ? SIDE : 4, turned ? 4 : SIDE,
                                                          .samples = VK_SAMPLE_COUNT_4_BIT});
        float positions[6 * SIDE][4];
        for (int64_t i = 0; i < INT64_C(6) * SIDE; i++) {
            int64_t step = i / 6, across = (int64_t[]){0, 1, 1, 0, 1, 0}[i % 6] * (MODEL_SUBPIXELS + step);
            int64_t along = (step + (int64_t[]){0, 0, 1, 0, 1, 1}[i % 6]) * MODEL_SUBPIXELS;
            model_position(target, turned ? (struct model_point){along, across} : (struct model_point){across, along},
                           0, positions[i]);
        }
        test_clear(target, 0);
        test_draw(target, &(struct test_draw){.xyzw = positions, .count = 6 * SIDE, .red = 1});

        const float *covered = model_read_samples(target);
        for (uint32_t i = 0; i < SIDE * SAMPLES; i++) {
            uint32_t step = i / SAMPLES, pixel = turned ? SIDE + step : 4 * step + 1;
            struct model_point location = model_sample(0, 0, SAMPLES, i % SAMPLES);
            test_context("turned %u, step %u, sample %u", turned, step, i % SAMPLES);
            EXPECT_EQ(covered[pixel * SAMPLES + i % SAMPLES], (turned ? location.y : location.x) < step);
        }
    }
}

/* The fan's rim is far outside the guard band, and its vertices have unlike w. */
TEST(clipped_fan_has_no_gap_and_no_overlap)
{
    enum { SECTORS = 23 };
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, 150, 90);
    float positions[SECTORS + 2][4] = {{0.1f, -0.2f, 0.5f, 1}};
    for (uint32_t i = 0; i < SECTORS; i++) {
        float w = test_random_float(t, 0.01f, 10), radius = w * powf(10, test_random_float(t, 0.5f, 7));
        float angle = 2 * (float)M_PI * (float)i / SECTORS;
        memcpy(positions[1 + i], (float[]){radius * cosf(angle), radius * sinf(angle), w / 2, w}, sizeof(positions[0]));
    }
    memcpy(positions[SECTORS + 1], positions[1], sizeof(positions[0]));
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){.xyzw = positions,
                                          .count = SECTORS + 2,
                                          .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN,
                                          .red = 0.2f,
                                          .blend = TEST_BLEND_ADD});
    EXPECT_EVERY_PIXEL_U8(target, 51);
}

TEST(triangles_that_are_not_finite_draw_nothing)
{
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, 20, 20);
    const float positions[][4] = {
        {NAN, -1, 0, 1}, {3, -1, 0, 1},  {-1, 3, 0, 1}, {-1, -1, 0, 1},       {INFINITY, -1, 0, 1},
        {-1, 3, 0, 1},   {-1, -1, 0, 1}, {3, -1, 0, 1}, {-1, 3, 0, INFINITY}, {-1, -1, 0, 1},
        {3, -1, NAN, 1}, {-1, 3, 0, 1},  {0, 0, 0, 0},  {3, -1, 0, 1},        {-1, 3, 0, 1},
    };
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){.xyzw = positions, .count = ARRAY_COUNT(positions), .red = 1});
    EXPECT_EVERY_PIXEL_U8(target, 0);
}

/* Depth runs from -1 to 3 across the target, so the second quarter is between the planes. */
TEST_EACH_TIER(near_and_far_planes_and_clip_distances_cut_triangles)
{
    enum { SIDE = 32 };
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, SIDE, SIDE);
    const char *vertex = GLSL(
        layout(location = 0) in vec4 position;
        out float gl_ClipDistance[2];
        void main() {
            gl_Position = position;
            gl_ClipDistance[0] = 0.5 - position.y;
            gl_ClipDistance[1] = position.y + 0.75;
        });
    const float positions[][4] = {{-1, -1, -1, 1}, {3, -1, 7, 1}, {-1, 3, -1, 1}};
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){.xyzw = positions, .count = 3, .vertex = vertex, .red = 1});
    uint8_t expected[SIDE][SIDE] = {0};
    for (uint32_t y = 4; y < 24; y++)
        memset(&expected[y][8], 255, 8);
    EXPECT_PIXELS(target, expected, 0);
}

/* The first boundary runs through a column of pixel centres, and the second through a row. */
TEST(clip_distance_and_its_negation_draw_each_pixel_once)
{
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, 8, 8);
    const char *vertex = GLSL(
        layout(location = 0) in vec4 position;
        out float gl_ClipDistance[1];
        void main() {
            gl_Position = position;
            gl_ClipDistance[0] = (position[gl_InstanceIndex / 2] - 0.125) * (gl_InstanceIndex % 2 * 2 - 1);
        });
    const float corners[][2] = {{-1, -1}, {3, -1}, {-1, 3}};
    test_clear(target, 0);
    test_draw(
        target,
        &(struct test_draw){
            .xy = corners, .count = 3, .instance_count = 4, .vertex = vertex, .red = 0.2f, .blend = TEST_BLEND_ADD});
    EXPECT_EVERY_PIXEL_U8(target, 102);
}

TEST(culling_follows_the_winding_of_clipped_triangles_too)
{
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, 9, 9);
    const float clockwise[][4] = {{-1, -1, 0, 1}, {3, -1, 0, 1}, {-1, 3, 0, 1},
                                  {-1, -1, 0, 1}, {1, 0, 0, 0},  {0, 1, 0, 0}};
    const char *fragment = GLSL(
        layout(location = 0) out float red;
        void main() { red = gl_FrontFacing ? 1.0 : 0.2; });
    struct test_draw draw = {.xyzw = clockwise, .count = 6, .fragment = fragment, .blend = TEST_BLEND_ADD};
    test_clear(target, 0);
    draw.cull = VK_CULL_MODE_BACK_BIT;
    test_draw(target, &draw);
    EXPECT_EVERY_PIXEL_U8(target, 0);
    draw.cull = VK_CULL_MODE_FRONT_BIT;
    test_draw(target, &draw);
    EXPECT_EVERY_PIXEL_U8(target, 102);
}

TEST_EACH_TIER(largest_point_is_a_square_with_point_coordinates)
{
    enum { SIDE = 512, LEFT = 256 - 128 + 32, TOP = 256 - 128 };
    struct test_target *target = test_target_new(t, VK_FORMAT_R8G8_UINT, SIDE, SIDE);
    const char *vertex = GLSL(
        void main() {
            gl_Position = vec4(0.25, 0, 0, 2);
            gl_PointSize = 256;
        });
    const char *fragment = GLSL(
        layout(location = 0) out uvec2 place;
        void main() { place = uvec2(gl_PointCoord * 256); });
    test_clear_to(target, (VkClearColorValue){.uint32 = {7, 7}}, (VkClearDepthStencilValue){0});
    test_draw(target, &(struct test_draw){.count = 1, .points = true, .vertex = vertex, .fragment = fragment});

    uint8_t(*expected)[SIDE][2] = memset(test_alloc(t, (size_t)2 * SIDE * SIDE), 7, (size_t)2 * SIDE * SIDE);
    for (uint32_t i = 0; i < 256 * 256; i++)
        memcpy(expected[TOP + i / 256][LEFT + i % 256], (uint8_t[]){(uint8_t)i, (uint8_t)(i >> 8)}, 2);
    EXPECT_PIXELS(target, expected, 0);
}

/* So many tiles that a bin holds several. */
TEST(widest_target_is_drawn_to_its_last_pixel)
{
    enum { WIDTH = 16384, HEIGHT = 260 };
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, WIDTH, HEIGHT);
    const float corners[][2] = {{0.96875f, -1}, {1, -1}, {0.96875f, 1}, {1, 1}};
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){.xy = corners,
                                          .count = 4,
                                          .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP,
                                          .red = 0.2f,
                                          .blend = TEST_BLEND_ADD});
    uint8_t(*expected)[WIDTH] = test_alloc(t, (size_t)WIDTH * HEIGHT);
    for (uint32_t y = 0; y < HEIGHT; y++)
        memset(&expected[y][WIDTH - 256], 51, 256);
    EXPECT_PIXELS(target, expected, 0);
}

static void use_widest_state(struct test_pipeline_state *state, void *context)
{
    const VkPhysicalDeviceLimits *limits = context;
    const float side = (float)limits->maxViewportDimensions[0];
    state->rasterization.lineWidth = limits->lineWidthRange[1];
    state->viewports[0] = (VkViewport){150 - side / 2, 150 - side / 2, side, side, 0, 1};
}

/* In the middle of the largest viewport. The line is as long as the point is wide. */
TEST(the_largest_point_and_the_widest_line_cover_their_square)
{
    enum { SIDE = 300 };
    VkPhysicalDeviceLimits *limits = &test_gpu(t)->properties.limits;
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, SIDE, SIDE);
    for (uint32_t points = 0; points < 2; points++) {
        const float size = points ? limits->pointSizeRange[1] : limits->lineWidthRange[1];
        const float end = points ? 0 : size / (float)limits->maxViewportDimensions[0];
        const char *vertex = test_format(
            t, "layout(location = 0) in vec4 at; void main() { gl_Position = at; gl_PointSize = %f; }", size);
        test_clear(target, 0);
        test_draw(target, &(struct test_draw){.xy = (const float[][2]){{-end, 0}, {end, 0}},
                                              .count = 2,
                                              .vertex = vertex,
                                              .points = points,
                                              .topology = points ? 0 : VK_PRIMITIVE_TOPOLOGY_LINE_LIST,
                                              .red = 1,
                                              .adjust = use_widest_state,
                                              .context = limits});
        const uint8_t *pixels = test_read(target);
        const uint32_t first = (SIDE - (uint32_t)size) / 2;
        for (uint32_t i = 0; i < SIDE * SIDE; i++)
            EXPECT_EQ(pixels[i], i % SIDE - first < (uint32_t)size && i / SIDE - first < (uint32_t)size ? 255 : 0);
    }
}

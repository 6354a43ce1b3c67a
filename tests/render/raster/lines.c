/* Lines in each mode, and polygons drawn as lines and points. Expectations are pictures, with a # for each pixel. */
#include "model.h"

enum { WIDTH = 16, HEIGHT = 8, MAX_POINTS = 4 };

struct line_case {
    float points[MAX_POINTS][2]; /* In pixels. */
    uint32_t count;
    VkLineRasterizationMode mode;
    float width;
    uint16_t stipple_factor, stipple_pattern;
    VkPolygonMode polygon_mode; /* Other than fill: the points are a triangle. */
    float viewport_height;      /* Zero: the target's. Otherwise the points are squeezed into it. */
    VkPipelineRasterizationLineStateCreateInfo state;
};

static void set_line_state(struct test_pipeline_state *state, void *context)
{
    struct line_case *line = context;
    line->state = (VkPipelineRasterizationLineStateCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO,
        .lineRasterizationMode = line->mode,
        .stippledLineEnable = line->stipple_factor != 0,
        .lineStippleFactor = line->stipple_factor,
        .lineStipplePattern = line->stipple_pattern,
    };
    state->rasterization.pNext = &line->state;
    state->rasterization.lineWidth = line->width;
    state->rasterization.polygonMode = line->polygon_mode;
    if (line->viewport_height > 0)
        state->viewports[0].height = line->viewport_height;
}

static struct test_target *draw_lines(struct test *t, struct line_case *line, enum test_blend blend)
{
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, WIDTH, HEIGHT);
    float positions[MAX_POINTS][2];
    for (uint32_t i = 0; i < line->count; i++) {
        positions[i][0] = line->points[i][0] * 2 / WIDTH - 1;
        positions[i][1] = line->points[i][1] * 2 / HEIGHT - 1;
    }
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){
                          .xy = positions,
                          .count = line->count,
                          .topology = line->polygon_mode ? VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST
                                                         : VK_PRIMITIVE_TOPOLOGY_LINE_STRIP,
                          .red = 0.4f,
                          .alpha = 1,
                          .blend = blend,
                          .adjust = set_line_state,
                          .context = line,
                      });
    return target;
}

/* The rows are parted by a slash, and what they leave out is blank. No pixel may be drawn twice. */
static void expect_picture(struct test *t, struct line_case line, const char *picture)
{
    uint8_t expected[HEIGHT][WIDTH] = {0};
    for (uint32_t x = 0, y = 0; *picture; picture++) {
        if (*picture == '#')
            expected[y][x] = 102;
        y += *picture == '/';
        x = *picture == '/' ? 0 : x + 1;
    }
    EXPECT_PIXELS(draw_lines(t, &line, TEST_BLEND_ADD), expected, 0);
}

TEST(bresenham_lines_draw_the_diamonds_that_they_leave)
{
    const VkLineRasterizationMode mode = VK_LINE_RASTERIZATION_MODE_BRESENHAM;
    expect_picture(t, (struct line_case){{{0.5f, 0.5f}, {6.5f, 2.5f}, {6.5f, 4.5f}, {3.5f, 4.5f}}, 4, mode, 1},
                   "##/..###/.....##/......#/....###");
    /* It starts past a centre but inside its diamond, and ends past one but still inside. */
    expect_picture(t, (struct line_case){{{1.75f, 0.5f}, {4.75f, 0.5f}}, 2, mode, 1}, ".###");
    /* The same ends, outside those diamonds. */
    expect_picture(t, (struct line_case){{{1.75f, 0.875f}, {4.75f, 0.875f}}, 2, mode, 1}, "..###");
    expect_picture(t, (struct line_case){{{2.5f, 1.5f}, {4.5f, 3.5f}}, 2, mode, 3}, "..#/..##/..##/...#");
}

TEST(rectangular_lines_cover_their_rectangle)
{
    const VkLineRasterizationMode mode = VK_LINE_RASTERIZATION_MODE_RECTANGULAR;
    expect_picture(t, (struct line_case){{{2, 2}, {6, 2}}, 2, mode, 2}, "/..####/..####");
    expect_picture(t, (struct line_case){{{1.25f, 1.25f}, {3.25f, 3.25f}}, 2, mode, 2}, "/.##/.###/..#");
}

TEST(wide_line_ends_at_the_viewport)
{
    expect_picture(t, (struct line_case){{{2, 4}, {4, 4}}, 2, .width = 256, .viewport_height = 2}, "..##/..##");
}

TEST(stipple_goes_on_along_a_strip)
{
    struct line_case line = {{{0, 0.5f}, {5, 0.5f}, {16, 0.5f}}, 3, VK_LINE_RASTERIZATION_MODE_RECTANGULAR, 1, 2, 0x4d};
    expect_picture(t, line, "##..####....##");
    line.mode = VK_LINE_RASTERIZATION_MODE_BRESENHAM;
    line.points[0][0] = 0.5f;
    line.points[1][0] = 5.5f;
    expect_picture(t, line, "##..####....##");
}

TEST_EACH_TIER(smooth_line_scales_alpha_by_its_coverage)
{
    struct line_case line = {{{2, 2.25f}, {5.5f, 2.25f}}, 2, VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH, 2};
    const uint8_t expected[HEIGHT][WIDTH] = {
        {0}, {0, 0, 76, 76, 76, 38}, {0, 0, 102, 102, 102, 51}, {0, 0, 26, 26, 26, 13}};
    EXPECT_PIXELS(draw_lines(t, &line, TEST_BLEND_ALPHA), expected, 1);
}

TEST(polygon_modes_draw_edges_or_corners)
{
    struct line_case triangle = {
        {{0.5f, 0.5f}, {4.5f, 0.5f}, {0.5f, 4.5f}}, 3, VK_LINE_RASTERIZATION_MODE_BRESENHAM, 1};
    triangle.polygon_mode = VK_POLYGON_MODE_LINE;
    expect_picture(t, triangle, "#####/#..#/#.#/##/#");
    triangle.polygon_mode = VK_POLYGON_MODE_POINT;
    expect_picture(t, triangle, "#...#////#");
}

/* Lines with a stipple are set up one by one, and others a vector at a time. Some of these leave the view. */
TEST(a_stipple_without_gaps_changes_nothing)
{
    enum { SIDE = 80, COUNT = 203 };
    float positions[COUNT][4], values[COUNT][4];
    for (uint32_t i = 0; i < COUNT; i++) {
        const float w = test_random_float(t, 1, 3), step = i % 16 ? 0.1F : 1;
        for (uint32_t axis = 0; axis < 2; axis++) {
            float at =
                (i ? positions[i - 1][axis] / positions[i - 1][3] * 0.9F : 0) + test_random_float(t, -step, step);
            positions[i][axis] = w * at;
        }
        positions[i][2] = w * test_random_float(t, -0.05F, 1);
        positions[i][3] = w;
        for (uint32_t k = 0; k < 4; k++)
            values[i][k] = test_random_float(t, 0, 1);
    }
    for (uint32_t i = 0; i < 12; i++) {
        struct line_case line = {.mode = i % 2 ? VK_LINE_RASTERIZATION_MODE_BRESENHAM
                                               : VK_LINE_RASTERIZATION_MODE_RECTANGULAR,
                                 .width = 1 + 1.25F * (float)(i / 2 % 3),
                                 .stipple_pattern = 0xffff};
        struct test_target *target = test_target_with(
            t, &(struct test_image_desc){VK_FORMAT_R16G16B16A16_SFLOAT, SIDE, SIDE, .samples = i < 6 ? 1 : 4});
        const void *pictures[2];
        for (; line.stipple_factor < 2; line.stipple_factor++) {
            test_clear(target, 0);
            test_draw(target, &(struct test_draw){.xyzw = positions,
                                                  .values = values,
                                                  .count = COUNT,
                                                  .topology = VK_PRIMITIVE_TOPOLOGY_LINE_STRIP,
                                                  .blend = TEST_BLEND_ADD,
                                                  .adjust = set_line_state,
                                                  .context = &line});
            pictures[line.stipple_factor] = test_read(target);
        }
        test_context("case %u", i);
        EXPECT_BYTES(pictures[0], pictures[1], SIDE * SIDE * 8);
    }
}

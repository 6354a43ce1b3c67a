/* A fragment shader's inputs, against geometry worked out in double precision. */
#include "model.h"
#include <math.h>

/* The eye is one unit above the floor and looks along z, with a right angle of view. */
TEST_EACH_TIER(vast_floor_across_the_near_plane_interpolates_like_a_ray_cast)
{
    enum { SIDE = 128 };
    const float half = 50000, near = 0.125f;
    struct test_target *target = test_target_new(t, VK_FORMAT_R32G32B32A32_SFLOAT, SIDE, SIDE);
    float positions[4][4], places[4][4] = {0};
    for (uint32_t i = 0; i < 4; i++) {
        float x = places[i][0] = i & 1 ? half : -half, z = places[i][1] = i & 2 ? half : -half;
        memcpy(positions[i], (float[]){x, 1, z - near, z}, sizeof(positions[i]));
    }
    test_clear(target, 0);
    test_draw(target,
              &(struct test_draw){
                  .xyzw = positions, .values = places, .count = 4, .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP});

    const float(*pixels)[SIDE][4] = test_read(target);
    for (uint32_t y = SIDE / 2; y < SIDE; y++) {
        for (uint32_t x = 0; x < SIDE; x++) {
            double z = 1 / ((y + 0.5) * 2 / SIDE - 1), pixel_width = z * 2 / SIDE;
            test_context("(%u, %u)", x, y);
            EXPECT_NEAR(pixels[y][x][0], ((x + 0.5) * 2 / SIDE - 1) * z, pixel_width / 100);
            EXPECT_NEAR(pixels[y][x][1], z, pixel_width * z / 100);
        }
    }
}

static const char three_ways_vertex[] = GLSL(
    layout(location = 0) in vec4 position;
    layout(location = 1) in vec4 value;
    layout(location = 0) out float perspective;
    layout(location = 1) noperspective out float linear;
    layout(location = 2) flat out int constant;
    void main() {
        gl_Position = position;
        perspective = linear = value.x;
        constant = int(value.x);
    });

static const char three_ways_fragment[] =
    GLSL(
    layout(location = 0) in float perspective;
    layout(location = 1) noperspective in float linear;
    layout(location = 2) flat in int constant;
    layout(location = 0) out vec4 color;
    void main() { color = vec4(perspective, linear, constant, interpolateAtOffset(perspective, vec2(0.25, -0.5))); });

/* The corners are at (-1, -1), (reach, -1) and (-1, reach). */
static void expect_three_ways(struct test *t, float reach)
{
    enum { SIDE = 32 };
    const float w[3] = {300, 2, 5}, values[3][4] = {{10}, {20}, {-40}};
    const float positions[][4] = {
        {-w[0], -w[0], 0, w[0]}, {reach * w[1], -w[1], 0, w[1]}, {-w[2], reach * w[2], 0, w[2]}};
    struct test_target *target = test_target_new(t, VK_FORMAT_R32G32B32A32_SFLOAT, SIDE, SIDE);
    test_draw(target, &(struct test_draw){.xyzw = positions,
                                          .values = values,
                                          .count = 3,
                                          .vertex = three_ways_vertex,
                                          .fragment = three_ways_fragment});

    const float(*pixels)[4] = test_read(target);
    for (uint32_t i = 0; i < SIDE * SIDE * 2; i++) {
        uint32_t moved = i % 2, x = i / 2 % SIDE, y = i / 2 / SIDE;
        double b = (x + 0.5 + 0.25 * moved) * 2 / SIDE / (reach + 1),
               c = (y + 0.5 - 0.5 * moved) * 2 / SIDE / (reach + 1);
        double a = 1 - b - c;
        double perspective = (a * 10 / w[0] + b * 20 / w[1] - c * 40 / w[2]) / (a / w[0] + b / w[1] + c / w[2]);
        test_context("reach %g, (%u, %u)", reach, x, y);
        EXPECT_NEAR(pixels[i / 2][moved ? 3 : 0], perspective, 1e-2);
        if (!moved)
            EXPECT_NEAR(pixels[i / 2][1], a * 10 + b * 20 - c * 40, 1e-3);
        EXPECT_NEAR(pixels[i / 2][2], 10, 0);
    }
}

TEST_EACH_TIER(inputs_follow_their_qualifiers_whether_clipped_or_not)
{
    expect_three_ways(t, 3);
    expect_three_ways(t, 4095);
}

/* Small triangles are shaded as packed quads, each with its own helpers, vertices and primitive. */
TEST_EACH_TIER(small_triangles_keep_their_own_inputs_and_derivatives)
{
    enum { SIDE = 64, COUNT = 300 };
    struct test_target *target = test_target_new(t, VK_FORMAT_R32G32B32A32_SFLOAT, SIDE, SIDE);
    struct model_triangle triangles[COUNT];
    float positions[3 * COUNT][4], values[3 * COUNT][4] = {0};
    for (uint32_t i = 0; i < 3 * COUNT; i++) {
        uint32_t id = i / 3;
        if (i % 3 == 0)
            triangles[id] = model_random_triangle(target, 4);
        struct model_point corner = triangles[id].corners[i % 3];
        model_position(target, corner, 0, positions[i]);
        values[i][0] = (float)(corner.x * (id % 7) - corner.y * 2) / MODEL_SUBPIXELS;
    }
    const char *fragment = GLSL(
        layout(location = 0) in vec4 value;
        layout(location = 0) out vec4 color;
        void main() { color = vec4(value.x, dFdx(value.x), dFdy(value.x), gl_PrimitiveID); });
    test_clear(target, -1);
    test_draw(target,
              &(struct test_draw){.xyzw = positions, .values = values, .count = 3 * COUNT, .fragment = fragment});

    const float(*pixels)[4] = test_read(target);
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        uint32_t x = i % SIDE, y = i / SIDE;
        int32_t last = COUNT - 1;
        while (last >= 0 && !model_covers(&triangles[last], model_sample(x, y, 1, 0)))
            last--;
        test_context("(%u, %u)", x, y);
        EXPECT_NEAR(pixels[i][3], last, 0);
        if (last >= 0) {
            EXPECT_NEAR(pixels[i][0], (x + 0.5) * (last % 7) - (y + 0.5) * 2, 0.01);
            EXPECT_NEAR(pixels[i][1], last % 7, 0.01);
            EXPECT_NEAR(pixels[i][2], -2, 0.01);
        }
    }
}

#define EXPLICIT "#extension GL_AMD_shader_explicit_vertex_parameter : require\n"

static const char numbered_vertices[] = EXPLICIT GLSL(
    layout(location = 0) in vec4 position;
    layout(location = 0) __explicitInterpAMD out float number;
    layout(location = 1) out vec2 smoothed;
    layout(location = 2) noperspective out vec2 linear;
    void main() {
        gl_Position = position;
        gl_PointSize = 40;
        number = gl_VertexIndex + 1;
        smoothed = linear = vec2(gl_VertexIndex == 1, gl_VertexIndex == 2);
    });

/* Each vertex in turn comes first, and the floor is cut by the near plane or by the guard band alone. */
TEST_EACH_TIER(a_clipped_triangle_keeps_its_own_vertices_and_their_weights)
{
    static const float floors[][3][4] = {
        {{0, 1, 999.5F, 1000}, {-1e4F, 1, -1000.5F, -1000}, {1e4F, 1, -1000.5F, -1000}},
        {{-1e4F, 1, -1000.5F, -1000}, {1e4F, 1, -1000.5F, -1000}, {0, 1, 999.5F, 1000}},
        {{-1e4F, -1e4F, 0.5F, 1}, {3e4F, -1e4F, 0.5F, 1}, {-1e4F, 3e4F, 0.5F, 1}},
    };
    const char *fragment = EXPLICIT GLSL(
        layout(location = 0) __explicitInterpAMD in float number;
        layout(location = 1) in vec2 smoothed;
        layout(location = 2) noperspective in vec2 linear;
        layout(location = 0) out vec4 color;
        bool same(vec2 a, vec2 b) { return distance(a, b) < 1e-4 * max(length(b), 1); }
        void main() {
            vec3 numbers = vec3(interpolateAtVertexAMD(number, 0), interpolateAtVertexAMD(number, 1),
                                interpolateAtVertexAMD(number, 2));
            color = vec4(numbers == vec3(1, 2, 3), same(gl_BaryCoordSmoothAMD, smoothed),
                         same(gl_BaryCoordNoPerspAMD, linear),
                         same(gl_BaryCoordPullModelAMD.yz / gl_BaryCoordPullModelAMD.x, smoothed));
        });
    enum { SIDE = 66 };
    struct test_target *target = test_target_new(t, VK_FORMAT_R8G8B8A8_UNORM, SIDE, SIDE);
    for (size_t i = 0; i < ARRAY_COUNT(floors); i++) {
        test_context("floor %zu", i);
        test_clear(target, 0);
        test_draw(target, &(struct test_draw){
                              .xyzw = floors[i], .count = 3, .vertex = numbered_vertices, .fragment = fragment});
        const uint32_t *pixels = test_read(target);
        for (uint32_t k = SIDE * SIDE / 2; k < SIDE * SIDE; k++)
            EXPECT_EQ(pixels[k], UINT32_MAX);
    }
}

TEST(all_of_a_points_weight_is_on_its_vertex)
{
    const char *fragment = EXPLICIT GLSL(
        layout(location = 0) __explicitInterpAMD in float number;
        layout(location = 0) out vec4 color;
        void main() {
            color = vec4(interpolateAtVertexAMD(number, 0) == 1, gl_BaryCoordSmoothAMD == vec2(0),
                         gl_BaryCoordNoPerspAMD == vec2(0), gl_PointCoord.x > 0);
        });
    struct test_target *target = test_target_new(t, VK_FORMAT_R8G8B8A8_UNORM, 20, 20);
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){.xyzw = (const float[][4]){{0, 0, 0, 1}},
                                          .count = 1,
                                          .points = true,
                                          .vertex = numbered_vertices,
                                          .fragment = fragment});
    EXPECT_EVERY_PIXEL_U8(target, 255);
}

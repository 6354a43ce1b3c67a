/* Ray queries. */
#include <math.h>

#include "render/rays/support.h"

enum { CULLS_BACK = 16, CULLS_OPAQUE = 64 };

static const float wall[3][3] = {{-1, -1, 1}, {-1, 3, 1}, {3, -1, 1}};

TEST_EACH_TIER(a_query_finds_the_nearest_triangle)
{
    enum { COUNT = 5000 };
    float(*triangles)[3][3] = random_triangles(t, COUNT);
    expect_nearest_hits(
        t, scene_of(t, structure_build(t, (struct build){VK_GEOMETRY_TYPE_TRIANGLES_KHR, triangles, COUNT})), triangles,
        COUNT);
}

TEST(a_ray_through_an_edge_or_a_vertex_crosses_a_surface_once)
{
    enum { CELLS = 12, STEPS = 2 * CELLS - 1 };
    float heights[CELLS + 1][CELLS + 1], triangles[CELLS][CELLS][6][3];
    for (uint32_t i = 0; i < (CELLS + 1) * (CELLS + 1); i++)
        heights[i / (CELLS + 1)][i % (CELLS + 1)] = test_random_float(t, 0, 0.125F);
    for (uint32_t i = 0; i < CELLS * CELLS * 6; i++) {
        const uint32_t column = i / 6 % CELLS, row = i / 6 / CELLS, x = column + (0x32 >> i % 6 & 1),
                       y = row + (0x2c >> i % 6 & 1);
        float *vertex = triangles[row][column][i % 6];
        vertex[0] = (float)x, vertex[1] = (float)y, vertex[2] = heights[y][x];
    }
    struct ray rays[2 * STEPS * STEPS];
    for (uint32_t i = 0; i < STEPS * STEPS; i++) {
        const uint32_t x = i % STEPS + 1, y = i / STEPS + 1;
        const float z = (heights[y / 2][(x + 1) / 2] + heights[(y + 1) / 2][x / 2]) / 2;
        rays[i] = (struct ray){{(float)x / 2, (float)y / 2, 9}, {0, 0, -1}};
        rays[STEPS * STEPS + i] = (struct ray){{5.3F, 6.1F, 9}, {(float)x / 2 - 5.3F, (float)y / 2 - 6.1F, z - 9}};
    }
    cast_rays(t,
              scene_of(t, structure_build(
                              t, (struct build){VK_GEOMETRY_TYPE_TRIANGLES_KHR, triangles, 2 * CELLS * CELLS, true})),
              rays, ARRAY_COUNT(rays));
    for (size_t i = 0; i < ARRAY_COUNT(rays); i++)
        EXPECT_EQ(rays[i].candidates, 1);
}

TEST(masks_transforms_and_flags_choose_among_instances)
{
    VkAccelerationStructureInstanceKHR instances[3];
    instances[0] = instances[1] = instances[2] =
        instance_of(structure_build(t, (struct build){VK_GEOMETRY_TYPE_TRIANGLES_KHR, wall, 1}));
    instances[0].mask = 0xf0;
    instances[1].transform.matrix[2][2] = 2;
    instances[1].flags = VK_GEOMETRY_INSTANCE_TRIANGLE_FLIP_FACING_BIT_KHR;
    instances[2].transform.matrix[2][3] = 5;
    struct ray rays[] = {
        {.direction = {0, 0, 1}}, {.direction = {0, 0, 2}, CULLS_BACK}, {.direction = {0, 0, 1}, CULLS_OPAQUE}};
    cast_rays(t, structure_build(t, (struct build){VK_GEOMETRY_TYPE_INSTANCES_KHR, instances, 3}), rays, 3);
    EXPECT(rays[0].instance == 1 && rays[0].t == 2 && !rays[0].is_front);
    EXPECT(rays[1].instance == 2 && rays[1].t == 3 && rays[1].is_front);
    EXPECT(rays[2].t < 0);
}

TEST(a_ray_that_is_not_finite_or_has_no_direction_misses)
{
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    struct ray rays[] = {{{NAN}, {0, 0, 1}}, {{0}, {0, NAN, 1}}, {{0}, {0, 0, INFINITY}}, {{0}, {0}}, {{0}, {0, 0, 1}}};
    cast_rays(t, scene_of(t, structure_build(t, (struct build){VK_GEOMETRY_TYPE_TRIANGLES_KHR, wall, 1})), rays,
              ARRAY_COUNT(rays));
    for (size_t i = 0; i < ARRAY_COUNT(rays); i++)
        EXPECT_NEAR(rays[i].t, i + 1 < ARRAY_COUNT(rays) ? -1 : 1, 0);
}

TEST_EACH_TIER(a_fragment_shader_generates_hits_on_boxes_and_fetches_vertices)
{
    static const VkAabbPositionsKHR box = {0, -1, 0.25F, 2, 2, 0.75F};
    const VkAccelerationStructureInstanceKHR instances[] = {
        instance_of(structure_build(t, (struct build){VK_GEOMETRY_TYPE_AABBS_KHR, &box, 1})),
        instance_of(
            structure_build(t, (struct build){VK_GEOMETRY_TYPE_TRIANGLES_KHR, wall, 1,
                                              .flags = VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_DATA_ACCESS_BIT_KHR}))};
    const struct structure scene = structure_build(t, (struct build){VK_GEOMETRY_TYPE_INSTANCES_KHR, instances, 2});
    struct test_target *target = test_target_new(t, VK_FORMAT_R32_SFLOAT, 2, 1);
    test_draw(
        target, &(struct test_draw) {
            .bindings = {{.structure = scene.handle}},
        .fragment = "#extension GL_EXT_ray_query : require\n#extension GL_EXT_ray_tracing_position_fetch : require\n" GLSL(
            layout(binding = 0) uniform accelerationStructureEXT scene;
            layout(location = 0) out float color;
            void main() {
                rayQueryEXT query;
                rayQueryInitializeEXT(query, scene, 0, 0xff, vec3(gl_FragCoord.x - 1, 0, 0), 0, vec3(0, 0, 1), 9);
                while (rayQueryProceedEXT(query))
                    rayQueryGenerateIntersectionEXT(query, 0.5);
                color = rayQueryGetIntersectionTEXT(query, true);
                if (rayQueryGetIntersectionTypeEXT(query, true) == gl_RayQueryCommittedIntersectionTriangleEXT) {
                    vec3 vertices[3];
                    rayQueryGetIntersectionTriangleVertexPositionsEXT(query, true, vertices);
                    color += 10 * vertices[1].y + 100 * vertices[2].x;
                }
            })
        });
    EXPECT_PIXELS(target, ((float[]){331, 0.5F}), 0);
}

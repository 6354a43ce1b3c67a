/* The tessellator's output is a mesh that covers its domain once, and whose edges match their neighbours'. */
#include "draw/tessellator.h"
#include "harness/test.h"
#include <math.h>
#include <stdlib.h>

enum { MAX_TRIANGLES = 2 * DRAW_MAX_TESS_LEVEL * DRAW_MAX_TESS_LEVEL };

struct mesh {
    struct draw_patch_plan plan;
    float u[DRAW_MAX_PATCH_POINTS], v[DRAW_MAX_PATCH_POINTS];
    uint16_t indices[3 * MAX_TRIANGLES];
    uint32_t edges[3 * MAX_TRIANGLES];
};

static void tessellate(struct mesh *mesh, struct draw_domain domain, const float levels[6])
{
    test_context("domain %d, spacing %d, levels %a %a %a %a, %a %a", domain.primitive, domain.spacing, levels[0],
                 levels[1], levels[2], levels[3], levels[4], levels[5]);
    mesh->plan = draw_plan_patch(&domain, levels);
    EXPECT(mesh->plan.point_count <= DRAW_MAX_PATCH_POINTS);
    EXPECT(mesh->plan.primitive_count <= MAX_TRIANGLES);
    draw_tessellate(&domain, &mesh->plan, &(struct draw_patch_output){mesh->u, mesh->v, 0, mesh->indices});
}

static float random_level(struct test *t)
{
    static const float special[] = {0.001F, 1, 1.0000001F, 2, 2.0000002F, 3, 3.0000002F, 63, 64, 1e30F};
    if (test_random_below(t, 3) == 0)
        return special[test_random_below(t, ARRAY_COUNT(special))];
    return test_random_float(t, 0.5F, 14);
}

static int compare_words(const void *a, const void *b)
{
    const uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

static bool on_one_side(const struct mesh *mesh, bool quad, uint32_t a, uint32_t b)
{
    const float *u = mesh->u, *v = mesh->v;
    if ((u[a] == 0 && u[b] == 0) || (v[a] == 0 && v[b] == 0))
        return true;
    return quad ? (u[a] == 1 && u[b] == 1) || (v[a] == 1 && v[b] == 1) : u[a] + v[a] == 1 && u[b] + v[b] == 1;
}

/* Inner points may lie on the border, under odd spacing and an inner level of one. */
static bool has_flat_border(const struct draw_patch_plan *plan)
{
    return (plan->inner[0].level == 1 && plan->inner[0].segments == 3) ||
           (plan->inner[1].level == 1 && plan->inner[1].segments == 3);
}

/* Triangles of one winding, whose inner edges all pair up and whose areas add up, cover the domain exactly once. */
static void expect_exact_cover(struct mesh *mesh, bool quad, bool reversed)
{
    const size_t edge_count = 3 * (size_t)mesh->plan.primitive_count;
    double total = 0;
    for (size_t i = 0; i < edge_count; i += 3) {
        double area = 0;
        for (size_t corner = 0; corner < 3; corner++) {
            const uint32_t a = mesh->indices[i + corner], b = mesh->indices[i + (corner + 1) % 3];
            EXPECT(a < mesh->plan.point_count);
            area += ((double)mesh->u[a] * mesh->v[b] - (double)mesh->u[b] * mesh->v[a]) / 2;
            mesh->edges[i + corner] = a << 16 | b;
        }
        EXPECT((reversed ? area < 0 : area > 0) || (area == 0 && has_flat_border(&mesh->plan)));
        total += fabs(area);
    }
    EXPECT_NEAR(total, quad ? 1 : 0.5, 1e-12);

    qsort(mesh->edges, edge_count, sizeof(uint32_t), compare_words);
    for (size_t i = 0; i < edge_count; i++) {
        const uint32_t a = mesh->edges[i] >> 16, b = mesh->edges[i] & 0xffff, twin = b << 16 | a;
        const bool paired = bsearch(&twin, mesh->edges, edge_count, sizeof(uint32_t), compare_words);
        EXPECT(on_one_side(mesh, quad, a, b) ? !paired || has_flat_border(&mesh->plan) : paired);
    }
}

TEST(triangles_cover_the_domain_once)
{
    struct mesh *mesh = test_alloc(t, sizeof(*mesh));
    for (uint32_t round = 0; round < 600; round++) {
        const struct draw_domain domain = {round % 2 ? SHADER_QUADS : SHADER_TRIANGLES, SHADER_EQUAL + round % 3,
                                           .reversed = round % 5 == 0};
        float levels[6];
        for (uint32_t i = 0; i < 6; i++)
            levels[i] = round < 6 ? 64 : round < 12 ? 1 : random_level(t);
        tessellate(mesh, domain, levels);
        expect_exact_cover(mesh, round % 2, domain.reversed);
    }
}

/* The bits of the other coordinate of each point where `across` is zero, in ascending order. */
static uint32_t side_points(const struct mesh *mesh, const float *across, const float *along, uint32_t *bits)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < mesh->plan.point_count; i++) {
        if (across[i] == 0)
            bits[count++] = util_float_bits(along[i]);
    }
    qsort(bits, count, sizeof(*bits), compare_words);
    return count;
}

TEST(neighbours_agree_on_a_shared_edge)
{
    struct mesh *mesh = test_alloc(t, sizeof(*mesh));
    for (uint32_t round = 0; round < 300; round++) {
        const enum shader_spacing spacing = SHADER_EQUAL + round % 3;
        float levels[6];
        for (uint32_t i = 0; i < 6; i++)
            levels[i] = random_level(t) + (i < 4 ? 0.0F : 1.0F);
        uint32_t of_quad[DRAW_MAX_TESS_LEVEL + 1], of_triangle[DRAW_MAX_TESS_LEVEL + 1];
        tessellate(mesh, (struct draw_domain){SHADER_QUADS, spacing}, levels);
        const uint32_t count = side_points(mesh, mesh->u, mesh->v, of_quad);

        tessellate(mesh, (struct draw_domain){SHADER_TRIANGLES, spacing}, (float[]){7, levels[0], 2, 0, 5, 0});
        EXPECT_EQ(side_points(mesh, mesh->v, mesh->u, of_triangle), count);
        for (uint32_t i = 0; i < count; i++) {
            EXPECT_EQ(of_triangle[i], of_quad[i]);
            EXPECT_EQ(util_float_bits(1 - util_float_from_bits(of_triangle[count - 1 - i])), of_quad[i]);
        }
    }
}

TEST(spacing_rounds_the_level_up)
{
    static const struct {
        enum shader_spacing spacing;
        float level;
        uint32_t segments;
    } cases[] = {
        {SHADER_EQUAL, 0.1F, 1},         {SHADER_EQUAL, 4.01F, 5},         {SHADER_EQUAL, INFINITY, 64},
        {SHADER_FRACTIONAL_EVEN, 1, 2},  {SHADER_FRACTIONAL_EVEN, 4.5, 6}, {SHADER_FRACTIONAL_ODD, 1, 1},
        {SHADER_FRACTIONAL_ODD, 3.5, 5}, {SHADER_FRACTIONAL_ODD, 64, 63},
    };
    struct mesh *mesh = test_alloc(t, sizeof(*mesh));
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        tessellate(mesh, (struct draw_domain){SHADER_LINES, cases[i].spacing}, (float[6]){1.5F, cases[i].level});
        EXPECT_EQ(mesh->plan.primitive_count, 2 * cases[i].segments);
        EXPECT_NEAR(mesh->v[mesh->plan.point_count - 1], 0.5, 0);
        EXPECT_NEAR(mesh->u[mesh->plan.point_count - 1], 1, 0);
    }
}

/* Each edge is halfway between two even divisions. The points are those of its first half. */
TEST(a_fractional_level_blends_two_even_divisions)
{
    static const struct {
        enum shader_spacing spacing;
        float level;
        double points[4];
    } cases[] = {
        {SHADER_FRACTIONAL_ODD, 2, {(0 + 1 / 3.) / 2}},
        {SHADER_FRACTIONAL_EVEN, 5, {(1 / 4. + 1 / 6.) / 2, (1 / 4. + 2 / 6.) / 2, 0.5}},
        {SHADER_FRACTIONAL_ODD,
         8,
         {(1 / 7. + 1 / 9.) / 2, (2 / 7. + 2 / 9.) / 2, (3 / 7. + 3 / 9.) / 2, (3 / 7. + 4 / 9.) / 2}},
    };
    struct mesh *mesh = test_alloc(t, sizeof(*mesh));
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        tessellate(mesh, (struct draw_domain){SHADER_LINES, cases[i].spacing}, (float[6]){1, cases[i].level});
        for (uint32_t point = 1; point <= mesh->plan.primitive_count / 2; point++)
            EXPECT_NEAR(mesh->u[point], cases[i].points[point - 1], 1e-6);
    }
}

TEST(the_centre_of_an_odd_quad_has_the_falling_diagonal)
{
    struct mesh *mesh = test_alloc(t, sizeof(*mesh));
    tessellate(mesh, (struct draw_domain){SHADER_QUADS, SHADER_FRACTIONAL_ODD}, (float[6]){3, 3, 3, 3, 3, 3});
    uint32_t falling = 0;
    for (uint32_t i = 0; i < 3 * mesh->plan.primitive_count; i++) {
        const uint32_t a = mesh->indices[i], b = mesh->indices[i - i % 3 + (i + 1) % 3];
        const bool crosses_centre = fabsf(mesh->u[a] + mesh->u[b] - 1) + fabsf(mesh->v[a] + mesh->v[b] - 1) < 1e-6F;
        falling += crosses_centre && fabsf(mesh->u[a] - mesh->v[a]) > 0.3F;
    }
    EXPECT_EQ(falling, 2);
}

static bool has_edge(const struct mesh *mesh, const float ends[4])
{
    for (uint32_t i = 0; i < 3 * mesh->plan.primitive_count; i++) {
        const uint32_t a = mesh->indices[i], b = mesh->indices[i - i % 3 + (i + 1) % 3];
        if (hypotf(mesh->u[a] - ends[0], mesh->v[a] - ends[1]) + hypotf(mesh->u[b] - ends[2], mesh->v[b] - ends[3]) <
            1e-5F)
            return true;
    }
    return false;
}

TEST(an_undivided_quad_and_an_odd_border_have_the_diagonals_of_gpus)
{
    struct mesh *mesh = test_alloc(t, sizeof(*mesh));
    tessellate(mesh, (struct draw_domain){SHADER_QUADS, SHADER_EQUAL}, (float[6]){1, 1, 1, 1, 1, 1});
    EXPECT(has_edge(mesh, (float[]){1, 0, 0, 1}));
    tessellate(mesh, (struct draw_domain){SHADER_QUADS, SHADER_FRACTIONAL_ODD}, (float[6]){3, 3, 3, 3, 3, 3});
    EXPECT(has_edge(mesh, (float[]){1 / 3.0F, 0, 2 / 3.0F, 1 / 3.0F}));
}

TEST(only_a_used_outer_level_discards_a_patch)
{
    const struct draw_domain triangles = {SHADER_TRIANGLES, SHADER_EQUAL}, quads = {SHADER_QUADS, SHADER_EQUAL};
    const float bad[] = {0, -1, NAN};
    for (size_t i = 0; i < ARRAY_COUNT(bad); i++) {
        const float levels[6] = {1, 1, 1, bad[i], bad[i], bad[i]};
        EXPECT_EQ(draw_plan_patch(&triangles, levels).primitive_count, 1);
        EXPECT_EQ(draw_plan_patch(&quads, levels).point_count, 0);
    }
}

TEST(an_odd_inner_level_of_one_has_no_inside)
{
    struct mesh *mesh = test_alloc(t, sizeof(*mesh));
    tessellate(mesh, (struct draw_domain){SHADER_QUADS, SHADER_FRACTIONAL_ODD}, (float[]){3, 5, 7, 9, 1, 1});
    EXPECT_EQ(mesh->plan.point_count, 3 + 5 + 7 + 9 + 4);
    for (uint32_t i = 0; i < mesh->plan.point_count; i++)
        EXPECT(on_one_side(mesh, true, i, i));
}

TEST(diagonals_of_a_quad_point_at_its_centre)
{
    struct mesh *mesh = test_alloc(t, sizeof(*mesh));
    tessellate(mesh, (struct draw_domain){SHADER_QUADS, SHADER_EQUAL}, (float[]){8, 8, 8, 8, 8, 8});
    for (uint32_t i = 0; i < 3 * mesh->plan.primitive_count; i++) {
        const uint32_t a = mesh->indices[i], b = mesh->indices[i - i % 3 + (i + 1) % 3];
        const float u = (mesh->u[a] + mesh->u[b] - 1) / 2, v = (mesh->v[a] + mesh->v[b] - 1) / 2;
        if (fabsf(u) == fabsf(v))
            EXPECT((mesh->u[a] - mesh->u[b]) * (mesh->v[a] - mesh->v[b]) * u * v > 0);
    }
}

/* Divides triangles, quads and isolines.
 *
 * No cracks: an edge's points come from divide() alone, which sees only that edge's level and the spacing, works in
 * fixed point, and mirrors its first half into its second. Two patches that share an edge therefore agree on it, in
 * whichever direction each runs along it.
 *
 * A domain is an inside, which depends on the inner levels alone, and a border of strips, each of which depends on one
 * outer and one inner level. That gives the specification's rules of invariance. */
#include "draw/tessellator.h"

enum {
    ONE = 1 << 23,
    /* A short segment never vanishes, so that inner points stay distinct and off the border. */
    SHORTEST_SEGMENT = ONE >> 16,
    MAX_ROW_POINTS = DRAW_MAX_TESS_LEVEL + 1,
};

/* Points along a line, with the inside of the domain on its left. */
struct row {
    uint32_t segments;
    const uint32_t *along; /* Ascending positions, by which two parallel rows are joined. */
    uint32_t points[MAX_ROW_POINTS];
};

struct writer {
    float *u, *v;
    uint32_t next_point;
    uint16_t *next_index; /* NULL in point mode. */
    bool reversed;
    bool is_odd; /* Odd spacing has the other diagonal wherever two are equally good, as on GPUs. */
};

static struct draw_division plan_division(enum shader_spacing spacing, float level)
{
    const float lowest = spacing == SHADER_FRACTIONAL_EVEN ? 2 : 1;
    const float highest = DRAW_MAX_TESS_LEVEL - (spacing == SHADER_FRACTIONAL_ODD);
    level = level > lowest ? MIN(level, highest) : lowest;

    uint32_t segments = (uint32_t)level;
    segments += (float)segments < level;
    if (spacing == SHADER_FRACTIONAL_EVEN)
        return (struct draw_division){level, (segments + 1) & ~1U};
    if (spacing == SHADER_FRACTIONAL_ODD)
        return (struct draw_division){level, segments | 1};
    return (struct draw_division){(float)segments, segments};
}

/* The point after which the first half of an edge has its short segment. As the level rises, the halves' segments
 * split one after another, each time that their number has doubled from the first again. */
static uint32_t split_point(uint32_t segments)
{
    const uint32_t older = segments / 2 - 1;
    return older ? 2 * (older - (1U << util_log2(older))) + 1 : 0;
}

/* Fills segments + 1 positions. A fractional level blends the even division that has two segments fewer into its own.
 * Vulkan leaves that open, but GPUs agree on it, and so pictures made on them expect it. */
static void divide(struct draw_division division, uint32_t *positions)
{
    const uint32_t segments = division.segments, half = segments / 2;
    positions[0] = 0;
    if (segments > 2) {
        const uint32_t split = split_point(segments);
        const double least = division.level > 1 ? (double)segments * SHORTEST_SEGMENT / ONE : 0;
        const double grown = MAX(((double)division.level - (segments - 2)) / 2, least);
        const double new_length = grown * ONE / segments, old_length = (1 - grown) * ONE / (segments - 2);
        for (uint32_t i = 1; i <= half; i++)
            positions[i] = (uint32_t)(i * new_length + (i - (i > split)) * old_length + 0.5);
    }
    if (segments % 2 == 0)
        positions[half] = ONE / 2;
    for (uint32_t i = half + 1; i <= segments; i++)
        positions[i] = ONE - positions[segments - i];
}

uint32_t draw_domain_primitive_size(const struct draw_domain *domain)
{
    return domain->point_mode ? 1 : domain->primitive == SHADER_LINES ? 2 : 3;
}

static void plan_isolines(const struct draw_domain *domain, const float *levels, struct draw_patch_plan *plan)
{
    plan->outer[0] = plan_division(SHADER_EQUAL, levels[0]);
    plan->outer[1] = plan_division(domain->spacing, levels[1]);
    plan->point_count = plan->outer[0].segments * (plan->outer[1].segments + 1);
    plan->primitive_count = plan->outer[0].segments * plan->outer[1].segments;
}

static void plan_surface(const struct draw_domain *domain, const float *levels, uint32_t sides,
                         struct draw_patch_plan *plan)
{
    const uint32_t inner_count = sides - 2;
    uint32_t border_points = 0, inner_segments = 0;
    for (uint32_t i = 0; i < sides; i++) {
        plan->outer[i] = plan_division(domain->spacing, levels[i]);
        border_points += plan->outer[i].segments;
    }
    for (uint32_t i = 0; i < inner_count; i++) {
        plan->inner[i] = plan_division(domain->spacing, levels[4 + i]);
        inner_segments += plan->inner[i].segments;
    }

    uint32_t inner_points = 0;
    if (border_points > sides || inner_segments > inner_count) {
        /* Unless all levels are one, an inner level of one counts as a little more. Under odd spacing that
         * leaves the inner points on the corners, so that an inside appears only above one, whatever the border is. */
        for (uint32_t i = 0; i < inner_count; i++) {
            if (plan->inner[i].segments == 1)
                plan->inner[i] = domain->spacing == SHADER_FRACTIONAL_ODD ? (struct draw_division){1, 3}
                                                                          : (struct draw_division){2, 2};
        }
        const uint32_t n = plan->inner[0].segments;
        if (sides == 4)
            inner_points = (n - 1) * (plan->inner[1].segments - 1);
        else
            inner_points = 3 * (n / 2) * ((n - 1) / 2) + (n % 2 == 0);
    }
    plan->point_count = border_points + inner_points;
    plan->primitive_count = border_points + 2 * inner_points - 2; /* Euler's formula. */
}

struct draw_patch_plan draw_plan_patch(const struct draw_domain *domain, const float levels[6])
{
    struct draw_patch_plan plan = {0};
    const uint32_t sides = domain->primitive == SHADER_QUADS ? 4 : domain->primitive == SHADER_LINES ? 2 : 3;
    for (uint32_t i = 0; i < sides; i++) {
        if (!(levels[i] > 0))
            return plan;
    }

    if (sides == 2)
        plan_isolines(domain, levels, &plan);
    else
        plan_surface(domain, levels, sides, &plan);
    if (domain->point_mode)
        plan.primitive_count = plan.point_count;
    return plan;
}

static uint32_t add_point(struct writer *writer, uint32_t u, uint32_t v)
{
    writer->u[writer->next_point] = (float)(int32_t)u * (1.0F / ONE);
    writer->v[writer->next_point] = (float)(int32_t)v * (1.0F / ONE);
    return writer->next_point++;
}

/* The three run with the inside on their left. */
static void add_triangle(struct writer *writer, uint32_t first, uint32_t second, uint32_t third)
{
    if (!writer->next_index)
        return;
    writer->next_index[0] = first;
    writer->next_index[1] = writer->reversed ? third : second;
    writer->next_index[2] = writer->reversed ? second : third;
    writer->next_index += 3;
}

/* Fills the strip between two parallel rows, always taking the segment whose middle comes first. */
static void stitch(struct writer *writer, const struct row *outer, const struct row *inner)
{
    uint32_t o = 0, i = 0;
    while (o < outer->segments || i < inner->segments) {
        const bool take_outer =
            i == inner->segments || (o < outer->segments && outer->along[o] + outer->along[o + 1] + writer->is_odd <=
                                                                inner->along[i] + inner->along[i + 1]);
        add_triangle(writer, outer->points[o], take_outer ? outer->points[o + 1] : inner->points[i + 1],
                     inner->points[i]);
        o += take_outer;
        i += !take_outer;
    }
}

/* Ends each row of a closed ring at the first point of the next. */
static void close_ring(struct row *ring, uint32_t sides)
{
    for (uint32_t side = 0; side < sides; side++)
        ring[side].points[ring[side].segments] = ring[(side + 1) % sides].points[0];
}

static void tessellate_isolines(struct writer *writer, const struct draw_patch_plan *plan)
{
    uint32_t v[MAX_ROW_POINTS] = {0}, u[MAX_ROW_POINTS] = {0};
    divide(plan->outer[0], v);
    divide(plan->outer[1], u);
    for (uint32_t line = 0; line < plan->outer[0].segments; line++) {
        for (uint32_t i = 0; i <= plan->outer[1].segments; i++) {
            const uint32_t point = add_point(writer, u[i], v[line]);
            if (i && writer->next_index) {
                *writer->next_index++ = point - 1;
                *writer->next_index++ = point;
            }
        }
    }
}

/* The sides of a quad in turn: v = 0, u = 1, v = 1 and u = 0. */
static uint32_t add_quad_border_point(struct writer *writer, uint32_t side, uint32_t along)
{
    const uint32_t u[] = {along, ONE, ONE - along, 0}, v[] = {0, along, ONE, ONE - along};
    return add_point(writer, u[side], v[side]);
}

static void tessellate_quad(struct writer *writer, const struct draw_patch_plan *plan)
{
    uint32_t outer_positions[4][MAX_ROW_POINTS];
    struct row border[4];
    for (uint32_t side = 0; side < 4; side++) {
        const struct draw_division division = plan->outer[(side + 1) % 4];
        divide(division, outer_positions[side]);
        border[side].segments = division.segments;
        border[side].along = outer_positions[side];
        for (uint32_t i = 0; i < division.segments; i++)
            border[side].points[i] = add_quad_border_point(writer, side, outer_positions[side][i]);
    }
    close_ring(border, 4);
    if (plan->point_count == 4) {
        add_triangle(writer, border[0].points[0], border[1].points[0], border[3].points[0]);
        add_triangle(writer, border[1].points[0], border[2].points[0], border[3].points[0]);
        return;
    }

    uint32_t positions[2][MAX_ROW_POINTS];
    divide(plan->inner[0], positions[0]);
    divide(plan->inner[1], positions[1]);
    const uint32_t columns = plan->inner[0].segments - 1, rows = plan->inner[1].segments - 1;
    const uint32_t grid = writer->next_point;
    for (uint32_t y = 1; y <= rows; y++) {
        for (uint32_t x = 1; x <= columns; x++)
            add_point(writer, positions[0][x], positions[1][y]);
    }

    const uint32_t corners[] = {0, columns - 1, columns * rows - 1, columns * (rows - 1)};
    const uint32_t steps[] = {1, columns, -1U, -columns};
    for (uint32_t side = 0; side < 4; side++) {
        struct row inner;
        inner.segments = (side % 2 ? rows : columns) - 1;
        inner.along = positions[side % 2] + 1;
        for (uint32_t i = 0; i <= inner.segments; i++)
            inner.points[i] = grid + corners[side] + i * steps[side];
        stitch(writer, &border[side], &inner);
    }

    /* Diagonals point at the centre, as those in the border's corners do, so a patch looks the same from all sides. */
    for (uint32_t y = 0; y + 1 < rows; y++) {
        for (uint32_t x = 0; x + 1 < columns; x++) {
            const uint32_t at = grid + y * columns + x, above = at + columns;
            const bool is_centre = 2 * x + 2 == columns && 2 * y + 2 == rows;
            const bool rising = is_centre ? !writer->is_odd : (2 * x + 2 < columns) == (2 * y + 2 < rows);
            add_triangle(writer, at, at + 1, above + rising);
            add_triangle(writer, at + !rising, above + 1, above);
        }
    }
}

/* A side runs from one corner to the next: u = 1, v = 1, w = 1. `depth` is the third corner's weight. */
static uint32_t add_ring_point(struct writer *writer, uint32_t side, uint32_t next_weight, uint32_t depth)
{
    uint32_t weights[3];
    weights[side] = ONE - next_weight - depth;
    weights[(side + 1) % 3] = next_weight;
    weights[(side + 2) % 3] = depth;
    return add_point(writer, weights[0], weights[1]);
}

/* In an equilateral triangle, a ring's points lie straight inwards from the positions `along` on the border. */
static void add_ring_side(struct writer *writer, uint32_t side, const uint32_t *along, uint32_t segments,
                          struct row *row)
{
    const uint32_t half_depth = along[0] / 3;
    row->segments = segments;
    row->along = along;
    row->points[0] = add_ring_point(writer, side, 2 * half_depth, 2 * half_depth);
    for (uint32_t i = 1; i < segments; i++)
        row->points[i] = add_ring_point(writer, side, along[i] - half_depth, 2 * half_depth);
}

static void tessellate_triangle(struct writer *writer, const struct draw_patch_plan *plan)
{
    uint32_t outer_positions[3][MAX_ROW_POINTS], positions[MAX_ROW_POINTS];
    struct row rings[2][3];
    struct row *ring = rings[0];
    for (uint32_t side = 0; side < 3; side++) {
        const struct draw_division division = plan->outer[(side + 2) % 3];
        divide(division, outer_positions[side]);
        add_ring_side(writer, side, outer_positions[side], division.segments, &ring[side]);
    }
    close_ring(ring, 3);

    const uint32_t segments = plan->inner[0].segments;
    divide(plan->inner[0], positions);
    for (uint32_t depth = 1; 2 * depth <= segments; depth++) {
        struct row *inner = rings[depth % 2];
        for (uint32_t side = 0; side < 3; side++) {
            if (side && 2 * depth == segments)
                inner[side] = inner[0]; /* The last ring is the centre alone. */
            else
                add_ring_side(writer, side, positions + depth, segments - 2 * depth, &inner[side]);
        }
        close_ring(inner, 3);
        for (uint32_t side = 0; side < 3; side++)
            stitch(writer, &ring[side], &inner[side]);
        ring = inner;
    }
    if (segments % 2)
        add_triangle(writer, ring[0].points[0], ring[1].points[0], ring[2].points[0]);
}

void draw_tessellate(const struct draw_domain *domain, const struct draw_patch_plan *plan,
                     const struct draw_patch_output *output)
{
    if (!plan->point_count)
        return;

    struct writer writer = {
        .u = output->u,
        .v = output->v,
        .next_point = output->first_point,
        .next_index = domain->point_mode ? NULL : output->indices,
        .reversed = domain->reversed,
        .is_odd = domain->spacing == SHADER_FRACTIONAL_ODD,
    };
    if (domain->primitive == SHADER_QUADS)
        tessellate_quad(&writer, plan);
    else if (domain->primitive == SHADER_LINES)
        tessellate_isolines(&writer, plan);
    else
        tessellate_triangle(&writer, plan);
    assert(writer.next_point == output->first_point + plan->point_count);

    if (domain->point_mode) {
        for (uint32_t i = 0; i < plan->point_count; i++)
            output->indices[i] = output->first_point + i;
    }
}

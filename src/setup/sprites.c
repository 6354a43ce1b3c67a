/* The points of a point list, a vector at a time: squares with a PointCoord. The formulas and their precision are those
 * of point.c. */
#include "setup/group.h"

static ALWAYS_INLINE util_floats sizes_of(const struct group *group)
{
    const uint32_t word = group->out->state->point_size_word;
    const util_floats one = (util_floats){0} + 1, largest = (util_floats){0} + (float)SETUP_MAX_POINT_SIZE;
    if (!word)
        return one;
    util_floats sizes = one;
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < LANES; lane++)
        sizes[lane] = setup_vertex_float(group->out, group->primitives[lane].vertices[0], word);
    return (util_floats)util_ints_select(sizes > one, util_ints_min((util_ints)sizes, (util_ints)largest),
                                         (util_ints)one);
}

static ALWAYS_INLINE void add_sprites(struct group *group)
{
    struct outcodes codes = no_corners();
    const struct corner centre = project(group, 0, true, &codes);
    const util_floats sizes = sizes_of(group);
    const util_ints half = util_floats_round(sizes * (float)SETUP_HALF_PIXEL);

    struct columns columns;
    util_ints visible = codes.inside;
#pragma GCC unroll 2
    for (uint32_t axis = 0; axis < 2; axis++) {
        const util_ints low = centre.at[axis] - half, high = centre.at[axis] + half;
        visible &= bound(group, axis, low, high, &columns);
        columns.corners[axis][0] = low;
        columns.corners[axis][1] = axis ? low : high;
        columns.corners[axis][2] = high;
    }
    const uint32_t drawn = util_sign_bits(visible) & group->lanes, clipped = lanes_to_clip(group, &codes);
    if (!(drawn | clipped))
        return;

    const util_doubles q = 1 / DOUBLES(centre.clip[3]), step = q / DOUBLES(sizes);
    const util_doubles x = DOUBLES(place_origin(&centre, 0, &columns)) / SETUP_SUBPIXELS;
    const util_doubles y = DOUBLES(place_origin(&centre, 1, &columns)) / SETUP_SUBPIXELS;
    columns.z =
        (struct planes){FLOATS(DOUBLES(centre.clip[2]) * q * DOUBLES(group->scale[2]) + DOUBLES(group->offset[2]))};
    columns.q = (struct planes){FLOATS(q)};
    columns.u = (struct planes){FLOATS(q / 2 + x * step), .dx = FLOATS(step)};
    columns.v = (struct planes){FLOATS(q / 2 + y * step), .dy = FLOATS(step)};
    columns.flags = util_ints_all(0);
    add_lanes(group, ABI_POINTS, &columns, drawn, clipped);
}

void UTIL_ISA_NAME(setup_sprites)(struct setup_output *out)
{
    for_each_group(out, add_sprites);
}

/* Solid lines with hard edges, a vector at a time. The formulas and their precision are those of line.c, so a line is
 * the same whether or not it had to be clipped. */
#include "setup/group.h"

struct segments {
    struct corner ends[2];
    util_ints delta[2];
    float width;
};

/* To nearest even, for small numbers. */
static ALWAYS_INLINE util_ints nearest(util_doubles value)
{
    return __builtin_convertvector((value + 0x1.8p52) - 0x1.8p52, util_ints);
}

static ALWAYS_INLINE util_ints magnitude(util_ints value)
{
    return util_ints_max(value, -value);
}

/* A parallelogram or strip that reaches `aside` to both sides. */
static ALWAYS_INLINE void place_corners(const struct segments *s, const util_ints aside[2], util_ints reversed,
                                        struct columns *columns)
{
#pragma GCC unroll 2
    for (uint32_t axis = 0; axis < 2; axis++) {
        const util_ints swap = (s->ends[0].at[axis] ^ s->ends[1].at[axis]) & reversed;
        columns->corners[axis][0] = (s->ends[0].at[axis] ^ swap) - aside[axis];
        columns->corners[axis][1] = (s->ends[1].at[axis] ^ swap) - aside[axis];
        columns->corners[axis][2] = (s->ends[1].at[axis] ^ swap) + aside[axis];
    }
}

/* This and the next return the lanes that may cover a pixel. */
static ALWAYS_INLINE util_ints outline_rectangles(const struct group *group, const struct segments *s,
                                                  struct columns *columns)
{
    const util_ints empty = (s->delta[0] | s->delta[1]) == 0;
    const util_doubles dx = DOUBLES(s->delta[0] | empty), dy = DOUBLES(s->delta[1]);
    const util_doubles length = util_doubles_sqrt(dx * dx + dy * dy) / SETUP_SUBPIXELS;
    const util_ints aside[2] = {nearest(-dy / length * (s->width / 2.0)), nearest(dx / length * (s->width / 2.0))};
    place_corners(s, aside, util_ints_all(0), columns);

    util_ints visible = ~empty;
#pragma GCC unroll 2
    for (uint32_t axis = 0; axis < 2; axis++) {
        const util_ints from = s->ends[0].at[axis], to = s->ends[1].at[axis], reach = magnitude(aside[axis]);
        visible &= bound(group, axis, util_ints_min(from, to) - reach, util_ints_max(from, to) + reach, columns);
    }
    return visible;
}

/* The diamond-exit rule. `steep` is where y is the major axis, and `step` is 1 or -1 along that. */
static ALWAYS_INLINE util_ints column_not_left(util_ints x, util_ints y, util_ints steep, util_ints step)
{
    const util_ints column = (x - 1) >> SETUP_SUBPIXEL_BITS, row = (y - 1) >> SETUP_SUBPIXEL_BITS;
    const util_ints right = x - column * SETUP_SUBPIXELS - SETUP_HALF_PIXEL,
                    down = y - row * SETUP_SUBPIXELS - SETUP_HALF_PIXEL;
    const util_ints inside = magnitude(right) + magnitude(down) + (right > 0) < SETUP_HALF_PIXEL;
    const util_ints before_centre = (util_ints_select(steep, down, right) > 0) == (step < 0);
    return util_ints_select(steep, row, column) + (step & ~(inside | before_centre));
}

static ALWAYS_INLINE util_ints outline_strips(const struct group *group, const struct segments *s, util_ints steep,
                                              struct columns *columns)
{
    const int32_t half = (int32_t)s->width * SETUP_HALF_PIXEL;
    const util_ints minor[2] = {steep, ~steep}, aside[2] = {steep & half, ~steep & half};
    const util_ints backwards = util_ints_select(steep, s->delta[1], s->delta[0]) < 0, step = backwards | 1;
    place_corners(s, aside, backwards ^ steep, columns);

    util_ints ends[2];
#pragma GCC unroll 2
    for (uint32_t i = 0; i < 2; i++)
        ends[i] = column_not_left(s->ends[i].at[0] - (minor[0] & (half - SETUP_HALF_PIXEL)),
                                  s->ends[i].at[1] - (minor[1] & (half - SETUP_HALF_PIXEL)), steep, step);
    const util_ints first = util_ints_select(backwards, ends[1] + 1, ends[0]);
    const util_ints last = util_ints_select(backwards, ends[0], ends[1] - 1);

    util_ints visible = util_ints_all(-1);
#pragma GCC unroll 2
    for (uint32_t axis = 0; axis < 2; axis++) {
        const util_ints from = s->ends[0].at[axis], to = s->ends[1].at[axis];
        const util_ints low = ((util_ints_min(from, to) - half) >> SETUP_SUBPIXEL_BITS) - 1;
        const util_ints high = ((util_ints_max(from, to) + half) >> SETUP_SUBPIXEL_BITS) + 1;
        visible &= bound_pixels(group, axis, util_ints_select(minor[axis], low, first),
                                util_ints_select(minor[axis], high, last), columns);
    }
    return visible;
}

static ALWAYS_INLINE struct planes planes_along(const util_doubles progress[3], util_doubles from, util_doubles to)
{
    const util_doubles change = to - from;
    return (struct planes){FLOATS(from + change * progress[0]), FLOATS(change * progress[1]),
                           FLOATS(change * progress[2])};
}

/* Values change in this direction, from one end's to the other's. */
static ALWAYS_INLINE void fill_planes(const struct group *group, const struct segments *s, util_ints direction_x,
                                      util_ints direction_y, struct columns *columns)
{
    const util_doubles dx = DOUBLES(direction_x), dy = DOUBLES(direction_y), squared = dx * dx + dy * dy;
    const util_doubles x = DOUBLES(place_origin(s->ends, 0, columns)), y = DOUBLES(place_origin(s->ends, 1, columns));
    const util_doubles progress[3] = {(x * dx + y * dy) / squared, SETUP_SUBPIXELS * dx / squared,
                                      SETUP_SUBPIXELS * dy / squared};
    util_doubles z[2], q[2];
#pragma GCC unroll 2
    for (uint32_t i = 0; i < 2; i++) {
        q[i] = 1 / DOUBLES(s->ends[i].clip[3]);
        z[i] = DOUBLES(s->ends[i].clip[2]) * q[i] * DOUBLES(group->scale[2]) + DOUBLES(group->offset[2]);
    }
    columns->z = planes_along(progress, z[0], z[1]);
    columns->q = planes_along(progress, q[0], q[1]);
    if (group->out->state->rasterization.provoking_last)
        columns->u = planes_along(progress, q[0], (util_doubles){0});
    else
        columns->u = planes_along(progress, (util_doubles){0}, q[1]);
    columns->v = (struct planes){0};
    columns->flags = util_ints_all(0);
}

static ALWAYS_INLINE void add_segments(struct group *group)
{
    const struct setup_state *state = group->out->state;
    struct outcodes codes = no_corners();
    struct segments s;
    s.width = state->line_width;
    s.ends[0] = project(group, 0, true, &codes);
    s.ends[1] = project(group, 1, true, &codes);
    util_ints dx = s.delta[0] = s.ends[1].at[0] - s.ends[0].at[0], dy = s.delta[1] = s.ends[1].at[1] - s.ends[0].at[1];

    struct columns columns;
    util_ints visible = codes.inside;
    if (state->outline == SETUP_OUTLINE_STRIP) {
        const util_ints steep = magnitude(dy) > magnitude(dx);
        visible &= outline_strips(group, &s, steep, &columns);
        if (s.width > 1) {
            dx &= ~steep;
            dy &= steep;
        }
    } else {
        visible &= outline_rectangles(group, &s, &columns);
    }
    const uint32_t drawn = util_sign_bits(visible) & group->lanes, clipped = lanes_to_clip(group, &codes);
    if (!(drawn | clipped))
        return;
    fill_planes(group, &s, dx, dy, &columns);
    add_lanes(group, ABI_LINES, &columns, drawn, clipped);
}

void UTIL_ISA_NAME(setup_segments)(struct setup_output *out)
{
    for_each_group(out, add_segments);
}

/* Outlines for conservative rasterization.
 *
 * A clipped polygon stays whole, since the inner edges of a fan would be covered twice or not at all. Snapping may have
 * made it a little concave, so its hull is taken. */
#include "setup/internal.h"
#include <stdlib.h>
#include <string.h>

static int64_t turn(const int32_t a[2], const int32_t b[2], const int32_t c[2])
{
    return (int64_t)(b[0] - a[0]) * (c[1] - a[1]) - (int64_t)(c[0] - a[0]) * (b[1] - a[1]);
}

static int64_t distance(const int32_t a[2], const int32_t b[2])
{
    return (int64_t)abs(b[0] - a[0]) + abs(b[1] - a[1]);
}

/* From the leftmost point on, each corner is the farthest one that has no point outside the edge to it. */
static void wrap(struct setup_hull *hull, int32_t (*points)[2], uint32_t count)
{
    const int32_t *at = points[0];
    for (uint32_t i = 1; i < count; i++) {
        if (points[i][0] < at[0] || (points[i][0] == at[0] && points[i][1] < at[1]))
            at = points[i];
    }
    hull->count = 0;
    do {
        memcpy(hull->corners[hull->count++], at, sizeof(hull->corners[0]));
        const int32_t *next = at;
        for (uint32_t i = 0; i < count; i++) {
            const int64_t side = turn(at, next, points[i]);
            if (side < 0 || (side == 0 && distance(at, points[i]) > distance(at, next)))
                next = points[i];
        }
        at = next;
    } while (distance(at, hull->corners[0]) && hull->count < count);
}

static struct setup_box box_of(const struct setup_hull *hull, int32_t reach)
{
    int32_t first[2] = {INT32_MAX, INT32_MAX}, last[2] = {INT32_MIN, INT32_MIN};
    for (uint32_t i = 0; i < hull->count; i++) {
        for (uint32_t axis = 0; axis < 2; axis++) {
            first[axis] =
                MIN(first[axis], (hull->corners[i][axis] - reach + SETUP_HALF_PIXEL - 1) >> SETUP_SUBPIXEL_BITS);
            last[axis] = MAX(last[axis], (hull->corners[i][axis] + reach - SETUP_HALF_PIXEL) >> SETUP_SUBPIXEL_BITS);
        }
    }
    return (struct setup_box){(int16_t)first[0], (int16_t)first[1], (int16_t)last[0], (int16_t)last[1]};
}

static void add(struct setup_output *out, const struct setup_primitive *primitive, const struct abi_planes *original)
{
    struct setup_primitive *next = setup_reserve(out, 1);
    if (!next)
        return;
    *next = *primitive;
    out->count++;
    struct setup_primitive *own = original ? setup_add_own_record(out) : NULL;
    if (own)
        own->planes = *original;
}

void setup_emit_hull(struct setup_output *out, const struct abi_planes *planes, const struct abi_planes *original,
                     const struct setup_point *points, uint32_t count, struct setup_box within)
{
    const struct setup_state *state = out->state;
    int32_t places[SETUP_MAX_POLYGON][2] = {0};
    for (uint32_t i = 0; i < count; i++) {
        places[i][0] = points[i].x_subpixels;
        places[i][1] = points[i].y_subpixels;
    }
    struct setup_hull *hull =
        util_arena_take(out->arena, sizeof(*hull) + count * sizeof(hull->corners[0]), _Alignof(struct setup_hull));
    if (!hull) {
        out->failed = true;
        return;
    }
    wrap(hull, places, count);

    struct setup_primitive primitive = {
        .planes = *planes,
        .shape = {.hull = hull, .box = setup_box_intersect(box_of(hull, state->reach_subpixels), within)}};
    if (setup_box_is_empty(primitive.shape.box))
        return;
    const bool overestimates = state->rasterization.conservative == VK_CONSERVATIVE_RASTERIZATION_MODE_OVERESTIMATE_EXT;
    if (overestimates)
        add(out, &primitive, original);
    primitive.planes.flags |= ABI_PLANES_FULLY_COVERED;
    if (!overestimates || state->tells_full_coverage)
        add(out, &primitive, original);
}

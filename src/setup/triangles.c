/* Filled triangles, a vector at a time: culling, bounds and planes.
 *
 * The area is exact, so its sign never errs. Planes come from the snapped corners, and are measured from the pixel of
 * the first. */
#include "setup/group.h"

static ALWAYS_INLINE util_doubles difference(const struct corner c[3], uint32_t corner, uint32_t axis)
{
    return DOUBLES(c[corner].at[axis] - c[0].at[axis]);
}

/* The plane through three values, given those of the second and third corners' weights. */
static ALWAYS_INLINE struct planes through(struct planes second, struct planes third, const util_floats values[3])
{
    const util_floats b = values[1] - values[0], c = values[2] - values[0];
    return (struct planes){values[0] + (b * second.origin + c * third.origin), b * second.dx + c * third.dx,
                           b * second.dy + c * third.dy};
}

static ALWAYS_INLINE util_floats greater(util_floats a, util_floats b)
{
    return (util_floats)util_ints_select(a > b, (util_ints)a, (util_ints)b);
}

/* As setup_depth_bias(). */
static ALWAYS_INLINE util_floats depth_bias(const struct setup_state *state, struct planes z,
                                            const util_floats depths[3])
{
    const struct state_rasterization *rasterization = &state->rasterization;
    util_floats unit = (util_floats){0} + setup_bias_unit(state);
    if (setup_bias_follows_depth(state)) {
        util_floats deepest =
            greater(greater(util_floats_abs(depths[0]), util_floats_abs(depths[1])), util_floats_abs(depths[2]));
        unit = (util_floats)((util_ints)deepest & 0x7f800000) * 0x1p-23F;
    }
    const util_floats slope = greater(util_floats_abs(z.dx), util_floats_abs(z.dy));
    const util_floats bias = slope * rasterization->depth_bias_slope + unit * rasterization->depth_bias_constant;
    const float limit = rasterization->depth_bias_clamp;
    const util_floats limits = (util_floats){0} + limit;
    return limit > 0 ? -greater(-bias, -limits) : limit < 0 ? greater(bias, limits) : bias;
}

static ALWAYS_INLINE void fill_planes(const struct group *group, const struct corner c[3], util_floats area,
                                      struct columns *columns)
{
    util_floats z[3], q[3];
#pragma GCC unroll 3
    for (uint32_t i = 0; i < 3; i++) {
        z[i] = c[i].clip[2] / c[i].clip[3] * group->scale[2] + group->offset[2];
        q[i] = 1.0F / c[i].clip[3];
    }
    const util_floats x = FLOATS(place_origin(c, 0, columns)) / SETUP_SUBPIXELS;
    const util_floats y = FLOATS(place_origin(c, 1, columns)) / SETUP_SUBPIXELS;
    const util_floats scale = (float)SETUP_SUBPIXELS / area;
    struct planes second = {.dx = FLOATS(c[2].at[1] - c[0].at[1]) * scale,
                            .dy = FLOATS(c[0].at[0] - c[2].at[0]) * scale};
    struct planes third = {.dx = FLOATS(c[0].at[1] - c[1].at[1]) * scale,
                           .dy = FLOATS(c[1].at[0] - c[0].at[0]) * scale};
    second.origin = x * second.dx + y * second.dy;
    third.origin = x * third.dx + y * third.dy;

    columns->z = through(second, third, z);
    columns->q = through(second, third, q);
    columns->u = (struct planes){second.origin * q[1], second.dx * q[1], second.dy * q[1]};
    columns->v = (struct planes){third.origin * q[2], third.dx * q[2], third.dy * q[2]};
    if (group->out->state->rasterization.depth_bias)
        columns->z.origin += depth_bias(group->out->state, columns->z, z);
}

static ALWAYS_INLINE void add_triangles(struct group *group)
{
    const struct state_rasterization *rasterization = &group->out->state->rasterization;
    const bool last = rasterization->provoking_last;
    struct outcodes codes = no_corners();
    struct corner c[3];
    c[0] = project(group, last ? 2 : 0, false, &codes);
    c[1] = project(group, last ? 0 : 1, false, &codes);
    c[2] = project(group, last ? 1 : 2, false, &codes);

    /* Twice the area in square subpixels; positive if clockwise. */
    const util_floats area =
        FLOATS(difference(c, 1, 0) * difference(c, 2, 1) - difference(c, 2, 0) * difference(c, 1, 1));
    const util_ints front = rasterization->front_face == VK_FRONT_FACE_CLOCKWISE ? area > 0 : area < 0;
    util_ints visible = codes.inside & (area != 0);
    if (rasterization->cull_mode & VK_CULL_MODE_FRONT_BIT)
        visible &= ~front;
    if (rasterization->cull_mode & VK_CULL_MODE_BACK_BIT)
        visible &= front;

    struct columns columns;
#pragma GCC unroll 2
    for (uint32_t axis = 0; axis < 2; axis++) {
        const util_ints low = util_ints_min(util_ints_min(c[0].at[axis], c[1].at[axis]), c[2].at[axis]);
        const util_ints high = util_ints_max(util_ints_max(c[0].at[axis], c[1].at[axis]), c[2].at[axis]);
        visible &= bound(group, axis, low, high, &columns);
    }
    const uint32_t drawn = util_sign_bits(visible) & group->lanes, clipped = lanes_to_clip(group, &codes);
    if (!(drawn | clipped))
        return;

    fill_planes(group, c, area, &columns);
    columns.flags = ~front & ABI_PLANES_BACK_FACING;
#pragma GCC unroll 2
    for (uint32_t axis = 0; axis < 2; axis++) {
        const util_ints swap = (c[1].at[axis] ^ c[2].at[axis]) & (area < 0);
        columns.corners[axis][0] = c[0].at[axis];
        columns.corners[axis][1] = c[1].at[axis] ^ swap;
        columns.corners[axis][2] = c[2].at[axis] ^ swap;
    }
    add_lanes(group, ABI_TRIANGLES, &columns, drawn, clipped);
}

void UTIL_ISA_NAME(setup_triangles)(struct setup_output *out)
{
    for_each_group(out, add_triangles);
}

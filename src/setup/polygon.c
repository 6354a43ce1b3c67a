/* Triangles that need clipping, or that are drawn as their edges or corners.
 *
 * Planes come from the three vertices in homogeneous coordinates, which works on both sides of the eye: with the
 * vertices as the rows of a matrix, the columns of its inverse are the planes of their weights over w. Clipping only
 * cuts the outline, and each triangle of its fan has those same planes. */
#include "setup/internal.h"
#include <math.h>

struct exact_plane {
    double origin, dx, dy;
};

float setup_depth_bias(const struct setup_state *state, struct abi_plane z, float max_depth)
{
    const struct state_rasterization *rasterization = &state->rasterization;
    float unit = setup_bias_unit(state);
    if (setup_bias_follows_depth(state))
        unit = util_float_from_bits(util_float_bits(max_depth) & 0x7f800000) * 0x1p-23F;
    float slope = MAX(fabsf(z.dx), fabsf(z.dy));
    float bias = slope * rasterization->depth_bias_slope + unit * rasterization->depth_bias_constant;
    float limit = rasterization->depth_bias_clamp;
    return limit > 0 ? MIN(bias, limit) : limit < 0 ? MAX(bias, limit) : bias;
}

/* Fills each vertex's plane, times the determinant. That is returned, and is positive for a clockwise triangle. */
static double weight_planes(const struct setup_viewport *viewport, const struct setup_vertex corners[3],
                            const struct abi_planes *planes, struct exact_plane weights[3])
{
    const double origin[2] = {planes->origin_x + 0.5, planes->origin_y + 0.5};
    double rows[3][3];
    for (uint32_t i = 0; i < 3; i++) {
        rows[i][2] = corners[i].clip[3];
        for (uint32_t axis = 0; axis < 2; axis++)
            rows[i][axis] = corners[i].clip[axis] * viewport->scale[axis] / SETUP_SUBPIXELS +
                            rows[i][2] * ((double)viewport->offset[axis] / SETUP_SUBPIXELS - origin[axis]);
    }
    for (uint32_t i = 0; i < 3; i++) {
        const double *a = rows[(i + 1) % 3], *b = rows[(i + 2) % 3];
        weights[i] = (struct exact_plane){
            .origin = a[0] * b[1] - a[1] * b[0],
            .dx = a[1] * b[2] - a[2] * b[1],
            .dy = a[2] * b[0] - a[0] * b[2],
        };
    }
    return weights[0].dx * rows[0][0] + weights[0].dy * rows[0][1] + weights[0].origin * rows[0][2];
}

/* The plane of something over w, from what it is at each vertex. */
static struct abi_plane plane_of(const struct exact_plane weights[3], double determinant, double a, double b, double c)
{
    return (struct abi_plane){
        .origin = (float)((a * weights[0].origin + b * weights[1].origin + c * weights[2].origin) / determinant),
        .dx = (float)((a * weights[0].dx + b * weights[1].dx + c * weights[2].dx) / determinant),
        .dy = (float)((a * weights[0].dy + b * weights[1].dy + c * weights[2].dy) / determinant),
    };
}

/* Returns the determinant, and leaves the planes alone if that is zero. */
static double fill_planes(const struct setup_viewport *viewport, const struct setup_vertex corners[3],
                          struct abi_planes *planes)
{
    struct exact_plane weights[3];
    double determinant = weight_planes(viewport, corners, planes, weights), depths[3];
    if (determinant == 0)
        return 0;
    for (uint32_t i = 0; i < 3; i++)
        depths[i] = corners[i].clip[2] * viewport->scale[2] + corners[i].clip[3] * viewport->offset[2];
    planes->z = plane_of(weights, determinant, depths[0], depths[1], depths[2]);
    planes->q = plane_of(weights, determinant, 1, 1, 1);
    planes->u = plane_of(weights, determinant, 0, 1, 0);
    planes->v = plane_of(weights, determinant, 0, 0, 1);
    return determinant;
}

static void fill_fan(struct setup_output *out, const struct setup_source *source, const struct abi_planes *planes,
                     const struct abi_planes *original, const struct setup_point *points, uint32_t count,
                     bool clockwise)
{
    for (uint32_t i = 2; i < count; i++) {
        const int32_t x[3] = {points[0].x_subpixels, points[i - 1].x_subpixels, points[i].x_subpixels};
        const int32_t y[3] = {points[0].y_subpixels, points[i - 1].y_subpixels, points[i].y_subpixels};
        /* A sliver that snapping has turned over lies on its neighbours. */
        if (((int64_t)(x[1] - x[0]) * (y[2] - y[0]) > (int64_t)(x[2] - x[0]) * (y[1] - y[0])) != clockwise)
            continue;
        if (!setup_emit(out, planes, x, y, source->viewport->scissor) || !(planes->flags & ABI_PLANES_REBASED))
            continue;
        struct setup_primitive *own = setup_add_own_record(out);
        if (own)
            own->planes = *original;
    }
}

static void draw_outline(struct setup_output *out, const struct setup_source *source)
{
    uint32_t first = out->state->rasterization.provoking_last ? 1 : 0;
    double stipple_position = 0;
    for (uint32_t i = first; i < first + 3; i++) {
        if (out->state->drawn == ABI_LINES)
            setup_line(out, source, i % 3, (i + 1) % 3, &stipple_position);
        else
            setup_point(out, source, i % 3);
    }
}

static bool has_area(const struct setup_point *points, uint32_t count)
{
    int64_t area = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct setup_point *from = &points[i], *to = &points[(i + 1) % count];
        area += (int64_t)from->x_subpixels * to->y_subpixels - (int64_t)to->x_subpixels * from->y_subpixels;
    }
    return area != 0;
}

void setup_polygon(struct setup_output *out, const struct abi_primitive *primitive)
{
    const struct setup_state *state = out->state;
    struct setup_source source = setup_source_of(out, primitive);
    struct setup_vertex corners[3], outline[SETUP_MAX_POLYGON];
    for (uint32_t i = 0; i < 3; i++)
        outline[i] = corners[i] = setup_vertex_of(out, &source, i);
    uint32_t count = setup_clip(state, source.viewport, outline, 3);
    if (count < 3)
        return;
    out->unclipped_count++;

    struct setup_point points[SETUP_MAX_POLYGON];
    double max_depth = 0;
    for (uint32_t i = 0; i < count; i++) {
        points[i] = setup_project(source.viewport, &outline[i]);
        max_depth = MAX(max_depth, fabs(points[i].z));
    }
    /* A clipped outline may be far larger than the framebuffer, so the origin is its vertex's nearest pixel in view. */
    struct setup_point near = points[0];
    float centre_x = source.viewport->offset[0], centre_y = source.viewport->offset[1];
    float reach_x = fabsf(source.viewport->scale[0]), reach_y = fabsf(source.viewport->scale[1]);
    if (fabsf((float)near.x_subpixels - centre_x) > reach_x || fabsf((float)near.y_subpixels - centre_y) > reach_y)
        near = setup_project(source.viewport, &(struct setup_vertex){.clip = {0, 0, 0, 1}});
    struct abi_planes planes = setup_blank_planes(&source, &near);
    const bool as_hull = state->rasterization.conservative && state->drawn == ABI_TRIANGLES;
    double determinant = as_hull && !has_area(points, count) ? 0 : fill_planes(source.viewport, corners, &planes);

    bool front = state->rasterization.front_face == VK_FRONT_FACE_CLOCKWISE ? determinant > 0 : determinant < 0;
    if (state->rasterization.cull_mode & (front ? VK_CULL_MODE_FRONT_BIT : VK_CULL_MODE_BACK_BIT))
        return;
    if (!front)
        planes.flags = source.flags |= ABI_PLANES_BACK_FACING;
    if (state->rasterization.depth_bias)
        source.depth_bias = setup_depth_bias(state, planes.z, (float)max_depth);

    if (state->drawn != ABI_TRIANGLES) {
        draw_outline(out, &source);
    } else if (determinant != 0) {
        const struct abi_planes original = planes;
        if (setup_rebase(out, &source, corners, outline, count)) {
            planes = setup_blank_planes(&source, &near);
            planes.flags |= ABI_PLANES_REBASED;
            fill_planes(source.viewport, corners, &planes);
        }
        planes.z = original.z;
        planes.z.origin += source.depth_bias;
        if (as_hull)
            setup_emit_hull(out, &planes, planes.flags & ABI_PLANES_REBASED ? &original : NULL, points, count,
                            source.viewport->scissor);
        else
            fill_fan(out, &source, &planes, &original, points, count, determinant > 0);
    } else if (as_hull) {
        planes = setup_constant_planes(out, &source, points);
        planes.z.origin += source.depth_bias;
        setup_emit_hull(out, &planes, NULL, points, count, source.viewport->scissor);
    }
}

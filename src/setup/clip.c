/* Clips one primitive against the guard band and the view volume, and projects what is left.
 *
 * A new vertex is always found from the inside end of its edge, so two triangles that share the edge get the same one.
 * Filled triangles are only scissored to the viewport, not clipped to its sides. The shader's clip distances are tested
 * for each sample, by the fragment routine. */
#include "setup/internal.h"
#include <math.h>

bool setup_culled_by_distance(const struct setup_output *out, const uint16_t *vertices, uint32_t count)
{
    for (uint32_t plane = 0; plane < out->state->cull_count; plane++) {
        bool outside = true;
        for (uint32_t i = 0; i < count; i++)
            outside &= setup_vertex_float(out, vertices[i], out->state->cull_word + plane) < 0;
        if (outside)
            return true;
    }
    return false;
}

struct setup_vertex setup_vertex_of(const struct setup_output *out, const struct setup_source *source, uint32_t corner)
{
    struct setup_vertex vertex = {.weights = {corner == 1, corner == 2}, .original = true};
    for (uint32_t i = 0; i < 4; i++)
        vertex.clip[i] = setup_vertex_float(out, source->vertices[corner], i);
    return vertex;
}

/* The inside is where along * clip[axis] + w * clip[3] is not negative. */
struct clip_plane {
    uint32_t axis;
    double along, w;
};

static double distance_to(const struct clip_plane *plane, const struct setup_vertex *vertex)
{
    return plane->along * vertex->clip[plane->axis] + plane->w * vertex->clip[3];
}

static uint32_t list_planes(const struct setup_state *state, const struct setup_viewport *viewport,
                            struct clip_plane planes[SETUP_CLIP_PLANES])
{
    uint32_t count = 0;
    if (state_clips_depth(&state->rasterization)) {
        planes[count++] = (struct clip_plane){2, 1, state->rasterization.depth_negative_one_to_one};
        planes[count++] = (struct clip_plane){2, -1, 1};
    }
    for (uint32_t axis = 0; axis < 2; axis++) {
        double scale = viewport->scale[axis], offset = viewport->offset[axis];
        if (state->drawn != ABI_TRIANGLES) {
            planes[count++] = (struct clip_plane){axis, 1, 1};
            planes[count++] = (struct clip_plane){axis, -1, 1};
        }
        planes[count++] = (struct clip_plane){axis, scale, SETUP_GUARD_SUBPIXELS + offset};
        planes[count++] = (struct clip_plane){axis, -scale, SETUP_GUARD_SUBPIXELS - offset};
    }
    return count;
}

static struct setup_vertex crossing(const struct clip_plane *plane, const struct setup_vertex *inside,
                                    const struct setup_vertex *outside)
{
    /* Weighing both ends keeps the result accurate when one is very much further away than the other. */
    double near = distance_to(plane, inside), far = -distance_to(plane, outside);
    if (near == 0)
        return *inside;
    double of_inside = far / (near + far), of_outside = near / (near + far);
    struct setup_vertex vertex = {.original = false};
    for (uint32_t i = 0; i < 4; i++)
        vertex.clip[i] = of_inside * inside->clip[i] + of_outside * outside->clip[i];
    for (uint32_t i = 0; i < 2; i++)
        vertex.weights[i] = of_inside * inside->weights[i] + of_outside * outside->weights[i];
    if (plane->along != 0)
        vertex.clip[plane->axis] = -plane->w * vertex.clip[3] / plane->along;
    return vertex;
}

static uint32_t clip_to_plane(const struct clip_plane *plane, struct setup_vertex *vertices, uint32_t count)
{
    uint32_t inside = 0;
    for (uint32_t i = 0; i < count; i++)
        inside |= (uint32_t)(distance_to(plane, &vertices[i]) >= 0) << i;
    if (inside == 0 || inside == (1U << count) - 1)
        return inside ? count : 0;
    if (count == 2) {
        uint32_t kept = inside >> 1;
        vertices[1 - kept] = crossing(plane, &vertices[kept], &vertices[1 - kept]);
        return 2;
    }

    /* Rounding can make a polygon a little concave, and so give it more than one new vertex. */
    struct setup_vertex clipped[2 * SETUP_MAX_POLYGON];
    uint32_t clipped_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t next = (i + 1) % count;
        bool is_inside = inside >> i & 1;
        if (is_inside)
            clipped[clipped_count++] = vertices[i];
        if (is_inside != (inside >> next & 1))
            clipped[clipped_count++] =
                crossing(plane, &vertices[is_inside ? i : next], &vertices[is_inside ? next : i]);
    }
    clipped_count = MIN(clipped_count, SETUP_MAX_POLYGON);
    memcpy(vertices, clipped, clipped_count * sizeof(*vertices));
    return clipped_count;
}

uint32_t setup_clip(const struct setup_state *state, const struct setup_viewport *viewport,
                    struct setup_vertex vertices[SETUP_MAX_POLYGON], uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const double *clip = vertices[i].clip;
        if (!isfinite(clip[0] + clip[1] + clip[2] + clip[3]))
            return 0;
    }
    struct clip_plane planes[SETUP_CLIP_PLANES];
    uint32_t plane_count = list_planes(state, viewport, planes);
    for (uint32_t i = 0; i < plane_count && count; i++)
        count = clip_to_plane(&planes[i], vertices, count);

    /* The guard band keeps w from being negative. It is zero only at the eye, from where a primitive has no extent. */
    for (uint32_t i = 0; i < count; i++) {
        if (!(vertices[i].clip[3] > 0))
            return 0;
    }
    return count;
}

static int32_t snap(const struct setup_viewport *viewport, const struct setup_vertex *vertex, uint32_t axis)
{
    float scale = viewport->scale[axis], offset = viewport->offset[axis];
    double window = (float)vertex->clip[axis] / (float)vertex->clip[3] * scale + offset;
    if (!vertex->original)
        window = vertex->clip[axis] / vertex->clip[3] * scale + offset;
    return window > -SETUP_GUARD_SUBPIXELS ? (int32_t)nearbyint(MIN(window, SETUP_GUARD_SUBPIXELS))
                                           : -SETUP_GUARD_SUBPIXELS;
}

struct setup_point setup_project(const struct setup_viewport *viewport, const struct setup_vertex *vertex)
{
    double q = 1 / vertex->clip[3];
    return (struct setup_point){
        .x_subpixels = snap(viewport, vertex, 0),
        .y_subpixels = snap(viewport, vertex, 1),
        .z = vertex->clip[2] * q * viewport->scale[2] + viewport->offset[2],
        .q = q,
        .u = vertex->weights[0] * q,
        .v = vertex->weights[1] * q,
    };
}

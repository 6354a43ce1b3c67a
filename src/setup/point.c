/* Points: a square around a vertex, which is dropped whole when that vertex is clipped. */
#include "setup/internal.h"
#include <math.h>

bool setup_point(struct setup_output *out, const struct setup_source *source, uint32_t corner)
{
    const struct setup_state *state = out->state;
    struct setup_vertex vertices[SETUP_MAX_POLYGON];
    vertices[0] = setup_vertex_of(out, source, corner);
    if (!setup_clip(state, source->viewport, vertices, 1))
        return false;
    struct setup_point centre = setup_project(source->viewport, &vertices[0]);

    float size = state->point_size_word ? setup_vertex_float(out, source->vertices[corner], state->point_size_word) : 1;
    size = size > 1 ? MIN(size, SETUP_MAX_POINT_SIZE) : 1;
    struct abi_planes planes = setup_blank_planes(source, &centre);
    planes.z.origin = (float)centre.z + source->depth_bias;
    planes.q.origin = (float)centre.q;
    planes.u.origin = (float)centre.u;
    planes.v.origin = (float)centre.v;
    if (state->kind == ABI_POINTS) {
        double step = centre.q / size;
        double x = planes.origin_x + 0.5 - (double)centre.x_subpixels / SETUP_SUBPIXELS;
        double y = planes.origin_y + 0.5 - (double)centre.y_subpixels / SETUP_SUBPIXELS;
        planes.u = (struct abi_plane){.origin = (float)(centre.q / 2 + x * step), .dx = (float)step};
        planes.v = (struct abi_plane){.origin = (float)(centre.q / 2 + y * step), .dy = (float)step};
    }

    int32_t half = (int32_t)nearbyintf(size * SETUP_HALF_PIXEL);
    const int32_t x[3] = {centre.x_subpixels - half, centre.x_subpixels + half, centre.x_subpixels + half};
    const int32_t y[3] = {centre.y_subpixels - half, centre.y_subpixels - half, centre.y_subpixels + half};
    setup_emit(out, &planes, x, y, source->viewport->scissor);
    return true;
}

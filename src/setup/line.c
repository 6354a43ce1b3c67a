/* Lines in each rasterization mode, as outlines that the tiles cover like any other.
 *
 * A rectangular line is a parallelogram, and a smooth one is the same with half a pixel more all round. A Bresenham
 * line is a strip as thick as its width along the minor axis, which holds exactly that many pixel centres in each
 * column; the diamond-exit rule picks its first and last columns. A stippled line is one outline for each dash. */
#include "setup/internal.h"
#include <math.h>

struct line {
    struct setup_output *out;
    struct setup_box scissor;
    struct abi_planes planes;
    int32_t start[2], delta[2]; /* Subpixels. */
    double width, length;       /* Pixels. For a Bresenham line, whole ones along its axes. */
    /* Bresenham lines. */
    uint32_t major;
    int32_t first_column, column_step;
};

/* Something that goes from `from` to `to` as `progress` goes from 0 to 1. */
static struct abi_plane plane_along(const double progress[3], double from, double to)
{
    double change = to - from;
    return (struct abi_plane){(float)(from + change * progress[0]), (float)(change * progress[1]),
                              (float)(change * progress[2])};
}

/* The plane of the distance from the line's start in this direction, in units of its length, given in subpixels. */
static void measure(const struct line *line, double direction_x, double direction_y, double progress[3])
{
    double squared = direction_x * direction_x + direction_y * direction_y;
    double x = line->planes.origin_x * SETUP_SUBPIXELS + SETUP_HALF_PIXEL - line->start[0];
    double y = line->planes.origin_y * SETUP_SUBPIXELS + SETUP_HALF_PIXEL - line->start[1];
    progress[0] = (x * direction_x + y * direction_y) / squared;
    progress[1] = SETUP_SUBPIXELS * direction_x / squared;
    progress[2] = SETUP_SUBPIXELS * direction_y / squared;
}

static void fill_planes(struct line *line, const struct setup_point ends[2], bool along_major, float depth_bias)
{
    double progress[3];
    measure(line, along_major && line->major ? 0 : line->delta[0], along_major && !line->major ? 0 : line->delta[1],
            progress);
    line->planes.z = plane_along(progress, ends[0].z, ends[1].z);
    line->planes.z.origin += depth_bias;
    line->planes.q = plane_along(progress, ends[0].q, ends[1].q);
    line->planes.u = plane_along(progress, ends[0].u, ends[1].u);
    line->planes.v = plane_along(progress, ends[0].v, ends[1].v);
}

/* The first column on the line's way whose diamond this point has not yet left. Ties go as if the point lay a little
 * to the left, and a very little higher. */
static int32_t column_not_left(const struct line *line, int32_t x, int32_t y)
{
    int32_t pixel[2] = {(x - 1) >> SETUP_SUBPIXEL_BITS, (y - 1) >> SETUP_SUBPIXEL_BITS};
    int32_t from_centre[2] = {x - pixel[0] * SETUP_SUBPIXELS - SETUP_HALF_PIXEL,
                              y - pixel[1] * SETUP_SUBPIXELS - SETUP_HALF_PIXEL};
    int32_t distance = __builtin_abs(from_centre[0]) + __builtin_abs(from_centre[1]);
    bool inside = distance < SETUP_HALF_PIXEL || (distance == SETUP_HALF_PIXEL && from_centre[0] > 0);
    bool before_centre = (from_centre[line->major] > 0) == (line->column_step < 0);
    return pixel[line->major] + (inside || before_centre ? 0 : line->column_step);
}

static void find_columns(struct line *line)
{
    line->major = __builtin_abs(line->delta[1]) > __builtin_abs(line->delta[0]);
    line->column_step = line->delta[line->major] < 0 ? -1 : 1;
    /* A wide line is a thin one along its lowest row, repeated. */
    int32_t start[2] = {line->start[0], line->start[1]};
    start[!line->major] -= ((int32_t)line->width - 1) * SETUP_HALF_PIXEL;
    line->first_column = column_not_left(line, start[0], start[1]);
    int32_t end_column = column_not_left(line, start[0] + line->delta[0], start[1] + line->delta[1]);
    line->length = (end_column - line->first_column) * line->column_step;
}

static void emit_columns(const struct line *line, double from, double to)
{
    uint32_t major = line->major, minor = !major;
    int32_t half = (int32_t)line->width * SETUP_HALF_PIXEL, corners[2][3];
    for (uint32_t axis = 0; axis < 2; axis++) {
        int32_t aside = axis == minor ? half : 0;
        corners[axis][0] = line->start[axis] - aside;
        corners[axis][1] = corners[axis][0] + line->delta[axis];
        corners[axis][2] = corners[axis][1] + 2 * aside;
    }

    int32_t first = line->first_column + (int32_t)from * line->column_step;
    int32_t last = line->first_column + ((int32_t)to - 1) * line->column_step;
    int16_t low[2], high[2];
    low[major] = (int16_t)MIN(first, last);
    high[major] = (int16_t)MAX(first, last);
    /* The last columns may lie half a pixel past the line's ends. */
    low[minor] = (int16_t)((MIN(corners[minor][0], corners[minor][1]) >> SETUP_SUBPIXEL_BITS) - 1);
    high[minor] = (int16_t)(((MAX(corners[minor][0], corners[minor][1]) + 2 * half) >> SETUP_SUBPIXEL_BITS) + 1);
    struct setup_box box = {low[0], low[1], high[0], high[1]};
    setup_emit(line->out, &line->planes, corners[0], corners[1], setup_box_intersect(box, line->scissor));
}

static void emit_smooth_distances(const struct line *line, double from, double to)
{
    struct setup_primitive *own = setup_add_own_record(line->out);
    if (!own)
        return;
    double along[3], across[3], middle = (from + to) / 2;
    measure(line, line->delta[0], line->delta[1], along);
    measure(line, -line->delta[1], line->delta[0], across);
    own->smooth_line =
        (struct abi_smooth_line){plane_along(across, 0, line->length), (float)line->width / 2,
                                 plane_along(along, -middle, line->length - middle), (float)(to - from) / 2};
}

static void emit_rectangle(const struct line *line, double from, double to)
{
    bool smooth = line->out->state->rasterization.line_mode == VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH;
    double margin = smooth ? 0.5 : 0;
    int32_t corners[2][3];
    for (uint32_t axis = 0; axis < 2; axis++) {
        double forward = line->delta[axis] / line->length;
        double sideways = (axis ? line->delta[0] : -line->delta[1]) / line->length;
        int32_t aside = (int32_t)nearbyint(sideways * (line->width / 2 + margin));
        corners[axis][0] = line->start[axis] + (int32_t)nearbyint(forward * (from - margin)) - aside;
        corners[axis][1] = line->start[axis] + (int32_t)nearbyint(forward * (to + margin)) - aside;
        corners[axis][2] = corners[axis][1] + 2 * aside;
    }
    if (setup_emit(line->out, &line->planes, corners[0], corners[1], line->scissor) && smooth)
        emit_smooth_distances(line, from, to);
}

/* The stretch between two distances from the start. */
static void emit_stretch(const struct line *line, double from, double to)
{
    if (line->out->state->outline == SETUP_OUTLINE_STRIP)
        emit_columns(line, from, to);
    else
        emit_rectangle(line, from, to);
}

static void emit_dashes(const struct line *line, double *position)
{
    const struct state_rasterization *rasterization = &line->out->state->rasterization;
    double factor = CLAMP(rasterization->stipple_factor, 1, 256), period = 16 * factor;
    double start = *position, dash_start = -1;
    for (uint32_t step = (uint32_t)(start / factor); step * factor - start < line->length; step++) {
        double here = MAX(step * factor - start, 0);
        bool drawn = rasterization->stipple_pattern >> step % 16 & 1;
        if (drawn && dash_start < 0) {
            dash_start = here;
        } else if (!drawn && dash_start >= 0) {
            emit_stretch(line, dash_start, here);
            dash_start = -1;
        }
    }
    if (dash_start >= 0)
        emit_stretch(line, dash_start, line->length);
    *position = MAX(start + line->length - floor((start + line->length) / period) * period, 0);
}

bool setup_line(struct setup_output *out, const struct setup_source *source, uint32_t from_corner, uint32_t to_corner,
                double *stipple_position)
{
    const struct setup_state *state = out->state;
    struct setup_vertex vertices[SETUP_MAX_POLYGON];
    vertices[0] = setup_vertex_of(out, source, from_corner);
    vertices[1] = setup_vertex_of(out, source, to_corner);
    if (!setup_clip(state, source->viewport, vertices, 2))
        return false;

    const struct setup_point ends[2] = {setup_project(source->viewport, &vertices[0]),
                                        setup_project(source->viewport, &vertices[1])};
    struct line line = {
        .out = out,
        .scissor = source->viewport->scissor,
        .planes = setup_blank_planes(source, &ends[0]),
        .start = {ends[0].x_subpixels, ends[0].y_subpixels},
        .delta = {ends[1].x_subpixels - ends[0].x_subpixels, ends[1].y_subpixels - ends[0].y_subpixels},
        .width = state->line_width,
    };
    bool bresenham = state->outline == SETUP_OUTLINE_STRIP;
    if (bresenham)
        find_columns(&line);
    else
        line.length =
            sqrt((double)line.delta[0] * line.delta[0] + (double)line.delta[1] * line.delta[1]) / SETUP_SUBPIXELS;
    if (line.length <= 0) {
        if (state->rasterization.conservative) {
            /* It has no direction, so it reaches half its width in each. */
            const int32_t half = (int32_t)(line.width * SETUP_HALF_PIXEL);
            struct setup_point square[4] = {ends[0], ends[0], ends[0], ends[0]};
            for (uint32_t i = 0; i < 4; i++) {
                square[i].x_subpixels += i % 2 ? half : -half;
                square[i].y_subpixels += i / 2 ? half : -half;
            }
            line.planes = setup_constant_planes(out, source, ends);
            setup_emit_hull(out, &line.planes, NULL, square, 4, line.scissor);
        }
        return true;
    }

    /* All pixels in a column of a wide Bresenham line are the same fragment. */
    fill_planes(&line, ends, bresenham && line.width > 1, source->depth_bias);
    if (state->rasterization.stipple)
        emit_dashes(&line, stipple_position);
    else
        emit_stretch(&line, 0, line.length);
    return true;
}

/* The growing list of a batch's primitives, and what points, lines and clipped polygons all do to join it. */
#include "setup/internal.h"

struct setup_primitive *setup_reserve(struct setup_output *out, uint32_t count)
{
    if (out->failed)
        return NULL;
    if (out->count + count > out->capacity) {
        size_t capacity = MAX((size_t)out->capacity * 2, (size_t)out->count + count);
        size_t size_bytes = capacity * sizeof(struct setup_primitive);
        /* Routines reach planes by offsets of 31 bits. */
        struct setup_primitive *grown = size_bytes <= INT32_MAX ? util_arena_take(out->arena, size_bytes, 32) : NULL;
        if (!grown) {
            out->failed = true;
            return NULL;
        }
        if (out->count)
            memcpy(grown, out->primitives, out->count * sizeof(*grown));
        out->primitives = grown;
        out->capacity = (uint32_t)capacity;
    }
    return &out->primitives[out->count];
}

struct setup_source setup_source_of(const struct setup_output *out, const struct abi_primitive *primitive)
{
    const struct setup_state *state = out->state;
    uint32_t count = state->kind, first = state->rasterization.provoking_last ? count - 1 : 0;
    struct setup_source source = {.id = primitive->id};
    for (uint32_t i = 0; i < 3; i++)
        source.vertices[i] = primitive->vertices[(first + i) % count];
    source.flags = (uint16_t)setup_viewport_index(out, source.vertices[0]);
    source.viewport = &state->viewports[source.flags];
    return source;
}

struct abi_planes setup_blank_planes(const struct setup_source *source, const struct setup_point *near)
{
    return (struct abi_planes){
        .origin_x = setup_origin_pixel(near->x_subpixels),
        .origin_y = setup_origin_pixel(near->y_subpixels),
        .vertex0 = source->vertices[0],
        .vertex1 = source->vertices[1],
        .vertex2 = source->vertices[2],
        .flags = source->flags,
        .id = source->id,
    };
}

struct abi_planes setup_constant_planes(const struct setup_output *out, const struct setup_source *source,
                                        const struct setup_point *near)
{
    const struct setup_vertex vertex = setup_vertex_of(out, source, 0);
    const struct setup_point provoking = vertex.clip[3] > 0 ? setup_project(source->viewport, &vertex) : *near;
    struct abi_planes planes = setup_blank_planes(source, near);
    planes.z.origin = (float)provoking.z;
    planes.q.origin = (float)provoking.q;
    return planes;
}

/* The pixels that have a sample between the least and the greatest of four coordinates. */
static void span_of(const int32_t corners[3], int32_t fourth, int32_t reach, int16_t *first, int16_t *last)
{
    int32_t low = MIN(MIN(corners[0], corners[1]), MIN(corners[2], fourth));
    int32_t high = MAX(MAX(corners[0], corners[1]), MAX(corners[2], fourth));
    *first = (int16_t)((low - reach + SETUP_HALF_PIXEL - 1) >> SETUP_SUBPIXEL_BITS);
    *last = (int16_t)((high + reach - SETUP_HALF_PIXEL - 1) >> SETUP_SUBPIXEL_BITS);
}

bool setup_emit(struct setup_output *out, const struct abi_planes *planes, const int32_t x[3], const int32_t y[3],
                struct setup_box within)
{
    const struct setup_state *state = out->state;
    int64_t area = (int64_t)(x[1] - x[0]) * (y[2] - y[0]) - (int64_t)(x[2] - x[0]) * (y[1] - y[0]);
    bool triangle = state->outline == SETUP_OUTLINE_TRIANGLE;
    int32_t fourth_x = triangle ? x[2] : x[0] - x[1] + x[2], fourth_y = triangle ? y[2] : y[0] - y[1] + y[2];

    if (state->rasterization.conservative) {
        const struct setup_point corners[] = {{x[0], y[0]}, {x[1], y[1]}, {x[2], y[2]}, {fourth_x, fourth_y}};
        setup_emit_hull(out, planes, NULL, corners, ARRAY_COUNT(corners), within);
        return true;
    }

    struct setup_shape shape = {.x = {x[0], x[1], x[2]}, .y = {y[0], y[1], y[2]}, .box = within};
    if (area < 0)
        shape = (struct setup_shape){.x = {x[1], x[0], fourth_x}, .y = {y[1], y[0], fourth_y}, .box = within};
    if (state->outline != SETUP_OUTLINE_STRIP) {
        span_of(x, fourth_x, state->reach_subpixels, &shape.box.x0, &shape.box.x1);
        span_of(y, fourth_y, state->reach_subpixels, &shape.box.y0, &shape.box.y1);
        shape.box = setup_box_intersect(shape.box, within);
    }
    if (area == 0 || setup_box_is_empty(shape.box))
        return false;

    struct setup_primitive *primitive = setup_reserve(out, 1);
    if (!primitive)
        return false;
    *primitive = (struct setup_primitive){.planes = *planes, .shape = shape};
    out->count++;
    return true;
}

struct setup_primitive *setup_add_own_record(struct setup_output *out)
{
    struct setup_primitive *record = setup_reserve(out, 1);
    if (record) {
        *record = (struct setup_primitive){.shape.box = {0, 0, -1, -1}};
        out->count++;
    }
    return record;
}

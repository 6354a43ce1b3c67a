/* What the files of setup share.
 *
 * Filled triangles, plain lines and points that need no clipping are set up a vector at a time (group.h). All else goes
 * one by one, in double precision (polygon.c, line.c, point.c). Both snap a vertex with the same float operations, so
 * neighbours that take different ways still meet without a gap. */
#pragma once
#include "setup/setup.h"

/* The primitives that a batch has given so far. */
struct setup_output {
    const struct setup_state *state;
    const struct abi_batch *batch;
    struct util_arena *arena;
    struct setup_primitive *primitives;
    uint32_t count, capacity;
    uint32_t unclipped_count;
    /* The batch's, until rebasing needs a copy with room for more. */
    const uint32_t *vertices;
    uint32_t *own_vertices;
    uint32_t vertex_count, vertex_capacity;
    bool affine, failed;
};

/* One primitive of the batch, with the provoking vertex first. */
struct setup_source {
    const struct setup_viewport *viewport;
    uint16_t vertices[3];
    uint16_t flags; /* Of struct abi_planes. */
    uint32_t id;
    float depth_bias;
};

/* A point on a primitive: one of its vertices, or one that clipping made. */
struct setup_vertex {
    double clip[4];
    double weights[2]; /* Of the source's second and third vertices. */
    bool original;
};

/* The same in the window. */
struct setup_point {
    int32_t x_subpixels, y_subpixels;
    double z, q, u, v; /* As in struct abi_planes. */
};

enum {
    SETUP_GUARD_SUBPIXELS = SETUP_GUARD_PIXELS * SETUP_SUBPIXELS,
    SETUP_HALF_PIXEL = SETUP_SUBPIXELS / 2,
    SETUP_CLIP_PLANES = 10, /* The guard band and the view volume. */
    SETUP_MAX_POLYGON = 3 + SETUP_CLIP_PLANES,
};

static inline const uint32_t *setup_vertex_words(const struct setup_output *out, uint32_t vertex)
{
    return out->vertices + (size_t)vertex * out->state->stride_words;
}

static inline float setup_vertex_float(const struct setup_output *out, uint32_t vertex, uint32_t word)
{
    return util_float_from_bits(setup_vertex_words(out, vertex)[word]);
}

/* An index past the viewports draws in the first one. */
static inline uint32_t setup_viewport_index(const struct setup_output *out, uint32_t provoking_vertex)
{
    uint32_t word = out->state->viewport_word, index = word ? setup_vertex_words(out, provoking_vertex)[word] : 0;
    return index < out->state->viewport_count ? index : 0;
}

/* The pixel nearest to a coordinate that a framebuffer can have: where planes are measured from. */
static inline uint16_t setup_origin_pixel(int32_t subpixels)
{
    return (uint16_t)CLAMP(subpixels >> SETUP_SUBPIXEL_BITS, 0, SETUP_MAX_EXTENT_PIXELS - 1);
}

/* output.c */
/* Room for this many more after the last primitive, or NULL once the arena has failed. */
struct setup_primitive *setup_reserve(struct setup_output *out, uint32_t count);
struct setup_source setup_source_of(const struct setup_output *out, const struct abi_primitive *primitive);
/* Planes that are zero, measured from near this point. */
struct abi_planes setup_blank_planes(const struct setup_source *source, const struct setup_point *near);
/* Planes that give the provoking vertex's values everywhere: for what has no extent, and is overestimated. */
struct abi_planes setup_constant_planes(const struct setup_output *out, const struct setup_source *source,
                                        const struct setup_point *near);
/* Adds the primitive unless it covers no pixel of the box. Its corners may run either way round. */
bool setup_emit(struct setup_output *out, const struct abi_planes *planes, const int32_t x[3], const int32_t y[3],
                struct setup_box within);
/* The own record of the primitive that was added last, to be filled; NULL once the arena has failed. */
struct setup_primitive *setup_add_own_record(struct setup_output *out);

/* conservative.c: adds the convex hull of these points, of which only the positions count. `original` is the own
 * record of a rebased primitive, or NULL. */
void setup_emit_hull(struct setup_output *out, const struct abi_planes *planes, const struct abi_planes *original,
                     const struct setup_point *points, uint32_t count, struct setup_box within);

/* clip.c */
bool setup_culled_by_distance(const struct setup_output *out, const uint16_t *vertices, uint32_t count);
/* Vertex 0, 1 or 2 of the source. */
struct setup_vertex setup_vertex_of(const struct setup_output *out, const struct setup_source *source, uint32_t corner);
/* Clips 1, 2 or 3 vertices in place, and returns how many there are then: none if nothing is left. */
uint32_t setup_clip(const struct setup_state *state, const struct setup_viewport *viewport,
                    struct setup_vertex vertices[SETUP_MAX_POLYGON], uint32_t count);
struct setup_point setup_project(const struct setup_viewport *viewport, const struct setup_vertex *vertex);

/* rebase.c: if it is worth it, replaces the source's vertices and corners by three of its clipped outline. */
bool setup_rebase(struct setup_output *out, struct setup_source *source, struct setup_vertex corners[3],
                  const struct setup_vertex *outline, uint32_t count);

/* polygon.c */
float setup_depth_bias(const struct setup_state *state, struct abi_plane z, float max_depth);

/* The constant depth bias counts in steps of a float at the primitive's depth, or else in this unit. */
static inline bool setup_bias_follows_depth(const struct setup_state *state)
{
    return state->target->float_depth &&
           !(state->rasterization.depth_bias_unit & (STATE_BIAS_AS_UNORM | STATE_BIAS_BY_ONE));
}

static inline float setup_bias_unit(const struct setup_state *state)
{
    const uint32_t kind = state->rasterization.depth_bias_unit;
    return kind & STATE_BIAS_BY_ONE ? 1 : state->target->depth_unit * (kind & STATE_BIAS_EXACT ? 0.5F : 1);
}

void setup_polygon(struct setup_output *out, const struct abi_primitive *primitive);

/* line.c and point.c. Each returns whether clipping left anything. */
bool setup_line(struct setup_output *out, const struct setup_source *source, uint32_t from_corner, uint32_t to_corner,
                double *stipple_position);
bool setup_point(struct setup_output *out, const struct setup_source *source, uint32_t corner);

/* bins.c: adds a group's primitives one by one. Those in `drawn` are in `ready`, and those in `clipped` are set up. */
void setup_add_in_turn(struct setup_output *out, const struct abi_primitive *primitives,
                       const struct setup_primitive *ready, uint32_t drawn, uint32_t clipped);

/* triangles.c, segments.c and sprites.c: all of a batch. */
typedef void setup_batch_fn(struct setup_output *out);
UTIL_ISA_DECLARE(setup_batch_fn, setup_triangles);
UTIL_ISA_DECLARE(setup_batch_fn, setup_segments);
UTIL_ISA_DECLARE(setup_batch_fn, setup_sprites);

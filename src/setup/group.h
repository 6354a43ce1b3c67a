/* What setting up a group of primitives, one in each lane, takes for any kind. Only for Meson's `isa_sources`.
 *
 * A lane that needs clipping is set up on its own, in its turn. The others have snapped corners within the
 * guard band, whose differences are exact as floats and whose products are exact as doubles. */
#pragma once
#include "setup/internal.h"
#include "util/simd.h"

enum { LANES = UTIL_SIMD_LANES };

#define DOUBLES(vector) __builtin_convertvector(vector, util_doubles)
#define FLOATS(vector) __builtin_convertvector(vector, util_floats)

struct group {
    struct setup_output *out;
    const struct abi_primitive *primitives; /* One more than the lanes, so that 16 bytes can be read from each. */
    uint32_t lanes;                         /* A bit for each that has a primitive. */
    /* Each lane's viewport and scissor. */
    util_floats scale[3], offset[3];
    util_ints first[2], last[2], viewport_index;
    util_ints perspective; /* Some w so far was not 1. */
};

struct corner {
    util_floats clip[4];
    util_ints at[2]; /* Snapped, in subpixels. */
};

/* What all corners of a primitive have in common, as masks. */
struct outcodes {
    util_ints inside;
    util_ints below[3], above[3]; /* The view volume, along each axis. */
};

struct planes {
    util_floats origin, dx, dy;
};

/* A struct setup_primitive in each lane, but for what the source's primitive says. */
struct columns {
    struct planes z, q, u, v;
    util_ints origin[2], flags;
    util_ints corners[2][3], first[2], last[2];
};

static inline void set_viewport(struct group *group, uint32_t lane, uint32_t index)
{
    const struct setup_viewport *viewport = &group->out->state->viewports[index];
    for (uint32_t axis = 0; axis < 3; axis++) {
        group->scale[axis][lane] = viewport->scale[axis];
        group->offset[axis][lane] = viewport->offset[axis];
    }
    group->first[0][lane] = viewport->scissor.x0;
    group->first[1][lane] = viewport->scissor.y0;
    group->last[0][lane] = viewport->scissor.x1;
    group->last[1][lane] = viewport->scissor.y1;
    group->viewport_index[lane] = (int32_t)index;
}

static ALWAYS_INLINE struct outcodes no_corners(void)
{
    const util_ints all = util_ints_all(-1);
    return (struct outcodes){all, {all, all, all}, {all, all, all}};
}

/* Filled triangles are not clipped at the sides, only scissored. */
static ALWAYS_INLINE struct corner project(struct group *group, uint32_t which, bool clips_sides,
                                           struct outcodes *codes)
{
    const struct state_rasterization *rasterization = &group->out->state->rasterization;
    const void *rows[LANES];
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < LANES; lane++)
        rows[lane] = setup_vertex_words(group->out, group->primitives[lane].vertices[which]);
    struct corner corner;
    util_load_columns(rows, corner.clip);

    const util_floats z = corner.clip[2], w = corner.clip[3];
    group->perspective |= w != 1;
    codes->inside &= (w > 0x1p-100F) & (w < 0x1p100F);
#pragma GCC unroll 2
    for (uint32_t axis = 0; axis < 2; axis++) {
        util_floats window = corner.clip[axis] / w * group->scale[axis] + group->offset[axis];
        util_ints guarded = util_floats_abs(window) < (float)SETUP_GUARD_SUBPIXELS;
        corner.at[axis] = util_floats_round(window) & guarded; /* So that nothing overflows in the other lanes. */
        codes->inside &= clips_sides ? guarded & (util_floats_abs(corner.clip[axis]) <= w) : guarded;
        codes->below[axis] &= clips_sides ? corner.clip[axis] < -w : util_ints_all(0);
        codes->above[axis] &= clips_sides ? corner.clip[axis] > w : util_ints_all(0);
    }
    if (state_clips_depth(rasterization)) {
        util_floats near = rasterization->depth_negative_one_to_one ? -w : (util_floats){0};
        codes->inside &= (z >= near) & (z <= w);
        codes->below[2] &= z < near;
        codes->above[2] &= z > w;
    } else {
        codes->inside &= clips_sides ? util_floats_abs(z) < __builtin_inff() : util_ints_all(-1);
        codes->below[2] &= w <= 0;
        codes->above[2] = util_ints_all(0);
    }
    return corner;
}

/* Counts the lanes that are inside, and returns those that need clipping. */
static ALWAYS_INLINE uint32_t lanes_to_clip(struct group *group, const struct outcodes *codes)
{
    util_ints settled = codes->inside;
#pragma GCC unroll 3
    for (uint32_t axis = 0; axis < 3; axis++)
        settled |= codes->below[axis] | codes->above[axis];
    group->out->unclipped_count += (uint32_t)__builtin_popcount(util_sign_bits(codes->inside) & group->lanes);
    return util_sign_bits(~settled) & group->lanes;
}

/* Scissors the box along one axis, and returns where it has pixels. */
static ALWAYS_INLINE util_ints bound_pixels(const struct group *group, uint32_t axis, util_ints first, util_ints last,
                                            struct columns *columns)
{
    columns->first[axis] = util_ints_max(first, group->first[axis]);
    columns->last[axis] = util_ints_min(last, group->last[axis]);
    return columns->first[axis] <= columns->last[axis];
}

/* The same for the pixels that have a sample between two coordinates. */
static ALWAYS_INLINE util_ints bound(const struct group *group, uint32_t axis, util_ints low, util_ints high,
                                     struct columns *columns)
{
    const int32_t reach = group->out->state->reach_subpixels;
    return bound_pixels(group, axis, (low + (SETUP_HALF_PIXEL - 1 - reach)) >> SETUP_SUBPIXEL_BITS,
                        (high - (SETUP_HALF_PIXEL + 1 - reach)) >> SETUP_SUBPIXEL_BITS, columns);
}

/* Puts the planes' origin near a corner, and returns how far its centre is from that, in subpixels. */
static ALWAYS_INLINE util_ints place_origin(const struct corner *corner, uint32_t axis, struct columns *columns)
{
    util_ints pixel = util_ints_max(corner->at[axis] >> SETUP_SUBPIXEL_BITS, util_ints_all(0));
    columns->origin[axis] = util_ints_min(pixel, util_ints_all(SETUP_MAX_EXTENT_PIXELS - 1));
    return columns->origin[axis] * SETUP_SUBPIXELS + SETUP_HALF_PIXEL - corner->at[axis];
}

static ALWAYS_INLINE util_floats halves(util_ints low, util_ints high)
{
    return (util_floats)((util_uints)low | (util_uints)high << 16);
}

static ALWAYS_INLINE void store_planes(const struct group *group, enum abi_primitive_kind kind, const struct columns *c,
                                       void *const rows[LANES])
{
    /* The columns are vertices 0 and 1, vertex 2 and the flags, and the id. */
    const void *sources[LANES];
    util_floats words[4];
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < LANES; lane++)
        sources[lane] = &group->primitives[lane];
    util_load_columns(sources, words);
    const util_ints given[3] = {(util_ints)words[0] & 0xffff, (util_ints)((util_uints)words[0] >> 16),
                                (util_ints)words[1] & 0xffff};
    util_ints vertices[3];
#pragma GCC unroll 3
    for (uint32_t i = 0; i < 3; i++)
        vertices[i] = group->out->state->rasterization.provoking_last ? given[(kind - 1 + i) % kind] : given[i % kind];

    util_store_columns(rows, offsetof(struct abi_planes, z), c->z.origin, c->z.dx, c->z.dy,
                       halves(c->origin[0], c->origin[1]));
    util_store_columns(rows, offsetof(struct abi_planes, q), c->q.origin, c->q.dx, c->q.dy,
                       halves(vertices[0], group->viewport_index | c->flags));
    util_store_columns(rows, offsetof(struct abi_planes, u), c->u.origin, c->u.dx, c->u.dy,
                       halves(vertices[1], vertices[2]));
    util_store_columns(rows, offsetof(struct abi_planes, v), c->v.origin, c->v.dx, c->v.dy, words[2]);
}

static ALWAYS_INLINE void store_shapes(const struct columns *c, void *const rows[LANES])
{
    const util_ints *x = c->corners[0], *y = c->corners[1];
    const size_t offset_bytes = offsetof(struct setup_primitive, shape);
    util_store_columns(rows, offset_bytes, (util_floats)x[0], (util_floats)x[1], (util_floats)x[2], (util_floats)y[0]);
    util_store_columns(rows, offset_bytes + 16, (util_floats)y[1], (util_floats)y[2], halves(c->first[0], c->first[1]),
                       halves(c->last[0], c->last[1]));
}

/* Adds the lanes that are drawn as they are and those that need clipping, in order. */
static ALWAYS_INLINE void add_lanes(const struct group *group, enum abi_primitive_kind kind,
                                    const struct columns *columns, uint32_t drawn, uint32_t clipped)
{
    struct setup_output *out = group->out;
    struct setup_primitive aside[LANES];
    const bool in_turn = clipped || out->count + LANES > out->capacity;
    struct setup_primitive *first = in_turn ? aside : &out->primitives[out->count], *next = first;
    void *rows[LANES];
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < LANES; lane++) {
        rows[lane] = next;
        next += drawn >> lane & 1;
    }
    store_planes(group, kind, columns, rows);
    store_shapes(columns, rows);
    if (in_turn)
        setup_add_in_turn(out, group->primitives, aside, drawn, clipped);
    else
        out->count += (uint32_t)(next - first);
}

static inline void choose_viewports_and_cull(struct group *group)
{
    const struct setup_state *state = group->out->state;
    const uint32_t provoking = state->rasterization.provoking_last ? state->kind - 1 : 0;
    UTIL_FOR_EACH_BIT(lane, group->lanes) {
        const uint16_t *vertices = group->primitives[lane].vertices;
        set_viewport(group, (uint32_t)lane, setup_viewport_index(group->out, vertices[provoking]));
        if (setup_culled_by_distance(group->out, vertices, state->kind))
            group->lanes &= ~(1U << lane);
    }
}

static ALWAYS_INLINE void for_each_group(struct setup_output *out, void (*add)(struct group *group))
{
    const struct abi_batch *batch = out->batch;
    const struct setup_viewport *viewport = out->state->viewports;
    const struct setup_box scissor = viewport->scissor;
    struct group group = {
        .out = out,
        .first = {util_ints_all(scissor.x0), util_ints_all(scissor.y0)},
        .last = {util_ints_all(scissor.x1), util_ints_all(scissor.y1)},
    };
    for (uint32_t axis = 0; axis < 3; axis++) {
        group.scale[axis] = (util_floats)util_ints_all((int32_t)util_float_bits(viewport->scale[axis]));
        group.offset[axis] = (util_floats)util_ints_all((int32_t)util_float_bits(viewport->offset[axis]));
    }
    setup_reserve(out, batch->primitive_count + LANES);

    struct abi_primitive padded[LANES + 1];
    for (uint32_t done = 0; done < batch->primitive_count; done += LANES) {
        const uint32_t left = batch->primitive_count - done;
        group.primitives = &batch->primitives[done];
        group.lanes = (1U << MIN(left, LANES)) - 1;
        if (left <= LANES) {
            for (uint32_t i = 0; i <= LANES; i++)
                padded[i] = group.primitives[MIN(i, left - 1)];
            group.primitives = padded;
        }
        if (UNLIKELY(out->state->viewport_word || out->state->cull_count))
            choose_viewports_and_cull(&group);
        add(&group);
    }
    out->affine = !util_sign_bits(group.perspective);
}

/* Filled triangles, a vector at a time: projection, culling, bounds and planes.
 *
 * A lane that needs clipping is handed to setup_polygon(), in its turn. The others have snapped corners within the
 * guard band, whose differences are exact as floats and whose products are exact as doubles, so the sign of the area
 * never errs. Planes come from the snapped corners, and are measured from the pixel of the first. */
#include "setup/internal.h"
#include "util/simd.h"

enum { LANES = UTIL_SIMD_LANES };

struct viewports {
    util_floats scale[3], offset[3];
    util_ints first[2], last[2]; /* The scissor. */
    util_ints index;
};

struct corner {
    util_ints x, y;
    util_floats z, q;
};

struct group {
    struct corner corners[3];
    util_floats area; /* Twice the area in square subpixels; positive if clockwise. */
    util_ints first[2], last[2];
    util_ints back_facing;
    uint32_t drawn, clipped; /* A bit for each lane. */
};

static void set_viewport(struct viewports *lanes, uint32_t lane, const struct setup_state *state, uint32_t index)
{
    const struct setup_viewport *viewport = &state->viewports[index];
    for (uint32_t axis = 0; axis < 3; axis++) {
        lanes->scale[axis][lane] = viewport->scale[axis];
        lanes->offset[axis][lane] = viewport->offset[axis];
    }
    lanes->first[0][lane] = viewport->scissor.x0;
    lanes->first[1][lane] = viewport->scissor.y0;
    lanes->last[0][lane] = viewport->scissor.x1;
    lanes->last[1][lane] = viewport->scissor.y1;
    lanes->index[lane] = (int32_t)index;
}

/* What all corners of a triangle have in common, as masks. */
struct outcodes {
    util_ints inside, before_near, past_far;
};

static ALWAYS_INLINE void project(const struct setup_output *out, const struct viewports *viewports,
                                  const struct abi_primitive *primitives, uint32_t which, struct corner *corner,
                                  struct outcodes *codes)
{
    const void *rows[LANES];
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < LANES; lane++)
        rows[lane] = setup_vertex_words(out, primitives[lane].vertices[which]);
    util_floats clip[4];
    util_load_columns(rows, clip);

    util_floats x = clip[0] / clip[3] * viewports->scale[0] + viewports->offset[0];
    util_floats y = clip[1] / clip[3] * viewports->scale[1] + viewports->offset[1];
    corner->x = util_floats_round(x);
    corner->y = util_floats_round(y);
    corner->z = clip[2] / clip[3] * viewports->scale[2] + viewports->offset[2];
    corner->q = 1.0F / clip[3];

    const float guard = SETUP_GUARD_SUBPIXELS;
    codes->inside &=
        (util_floats_abs(x) < guard) & (util_floats_abs(y) < guard) & (clip[3] > 0x1p-100F) & (clip[3] < 0x1p100F);
    if (out->state->rasterization.depth_clip) {
        util_floats near = out->state->rasterization.depth_negative_one_to_one ? -clip[3] : (util_floats){0};
        codes->inside &= (clip[2] >= near) & (clip[2] <= clip[3]);
        codes->before_near &= clip[2] < near;
        codes->past_far &= clip[2] > clip[3];
    } else {
        codes->before_near &= clip[3] <= 0;
        codes->past_far = util_ints_all(0);
    }
}

static ALWAYS_INLINE util_doubles difference(util_ints a, util_ints b)
{
    return __builtin_convertvector(a - b, util_doubles);
}

/* Finds the pixels that may be covered along one axis, and returns where there are any. */
static ALWAYS_INLINE util_ints bound(struct group *group, const struct viewports *viewports, uint32_t axis,
                                     int32_t reach, util_ints a, util_ints b, util_ints c)
{
    util_ints low = util_ints_min(util_ints_min(a, b), c), high = util_ints_max(util_ints_max(a, b), c);
    util_ints first = (low + (SETUP_HALF_PIXEL - 1 - reach)) >> SETUP_SUBPIXEL_BITS;
    util_ints last = (high - (SETUP_HALF_PIXEL + 1 - reach)) >> SETUP_SUBPIXEL_BITS;
    group->first[axis] = util_ints_max(first, viewports->first[axis]);
    group->last[axis] = util_ints_min(last, viewports->last[axis]);
    return group->first[axis] <= group->last[axis];
}

static ALWAYS_INLINE void cull(struct setup_output *out, const struct viewports *viewports,
                               const struct abi_primitive *primitives, uint32_t lanes, struct group *group)
{
    const struct state_rasterization *rasterization = &out->state->rasterization;
    struct corner *c = group->corners;
    struct outcodes codes = {util_ints_all(-1), util_ints_all(-1), util_ints_all(-1)};
    bool last = rasterization->provoking_last;
    project(out, viewports, primitives, last ? 2 : 0, &c[0], &codes);
    project(out, viewports, primitives, last ? 0 : 1, &c[1], &codes);
    project(out, viewports, primitives, last ? 1 : 2, &c[2], &codes);
#pragma GCC unroll 3
    for (uint32_t i = 0; i < 3; i++) { /* So that nothing overflows in the other lanes. */
        c[i].x &= codes.inside;
        c[i].y &= codes.inside;
    }

    util_doubles area = difference(c[1].x, c[0].x) * difference(c[2].y, c[0].y) -
                        difference(c[2].x, c[0].x) * difference(c[1].y, c[0].y);
    group->area = __builtin_convertvector(area, util_floats);
    util_ints front = rasterization->front_face == VK_FRONT_FACE_CLOCKWISE ? group->area > 0 : group->area < 0;
    group->back_facing = ~front;

    util_ints drawn = group->area != 0;
    if (rasterization->cull_mode & VK_CULL_MODE_FRONT_BIT)
        drawn &= ~front;
    if (rasterization->cull_mode & VK_CULL_MODE_BACK_BIT)
        drawn &= front;
    int32_t reach = out->state->reach_subpixels;
    drawn &= bound(group, viewports, 0, reach, c[0].x, c[1].x, c[2].x);
    drawn &= bound(group, viewports, 1, reach, c[0].y, c[1].y, c[2].y);

    group->drawn = util_sign_bits(drawn) & lanes;
    group->clipped = util_sign_bits(~(codes.inside | codes.before_near | codes.past_far)) & lanes;
    out->unclipped_count += (uint32_t)__builtin_popcount(util_sign_bits(codes.inside) & lanes);
}

static ALWAYS_INLINE util_floats halves(util_ints low, util_ints high)
{
    return (util_floats)((util_uints)low | (util_uints)high << 16);
}

struct planes {
    util_floats origin, dx, dy;
};

/* The plane through three values, given those of the second and third corners' weights. */
static ALWAYS_INLINE struct planes through(struct planes second, struct planes third, util_floats a, util_floats b,
                                           util_floats c)
{
    b -= a;
    c -= a;
    return (struct planes){a + (b * second.origin + c * third.origin), b * second.dx + c * third.dx,
                           b * second.dy + c * third.dy};
}

static ALWAYS_INLINE util_ints origin_pixel(util_ints subpixels)
{
    util_ints pixel = util_ints_max(subpixels >> SETUP_SUBPIXEL_BITS, util_ints_all(0));
    return util_ints_min(pixel, util_ints_all(SETUP_MAX_EXTENT_PIXELS - 1));
}

static ALWAYS_INLINE void store_planes(const struct group *group, const struct viewports *viewports,
                                       const struct abi_primitive *primitives, bool provoking_last,
                                       void *const rows[LANES])
{
    const struct corner *c = group->corners;
    util_ints origin_x = origin_pixel(c[0].x), origin_y = origin_pixel(c[0].y);
    util_floats x = util_ints_to_floats(origin_x * SETUP_SUBPIXELS + SETUP_HALF_PIXEL - c[0].x) / SETUP_SUBPIXELS;
    util_floats y = util_ints_to_floats(origin_y * SETUP_SUBPIXELS + SETUP_HALF_PIXEL - c[0].y) / SETUP_SUBPIXELS;
    util_floats scale = (float)SETUP_SUBPIXELS / group->area;
    struct planes second = {.dx = util_ints_to_floats(c[2].y - c[0].y) * scale,
                            .dy = util_ints_to_floats(c[0].x - c[2].x) * scale};
    struct planes third = {.dx = util_ints_to_floats(c[0].y - c[1].y) * scale,
                           .dy = util_ints_to_floats(c[1].x - c[0].x) * scale};
    second.origin = x * second.dx + y * second.dy;
    third.origin = x * third.dx + y * third.dy;
    struct planes z = through(second, third, c[0].z, c[1].z, c[2].z);
    struct planes q = through(second, third, c[0].q, c[1].q, c[2].q);

    /* The columns are vertices 0 and 1, vertex 2 and the flags, and the id. */
    const void *sources[LANES];
    util_floats words[4];
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < LANES; lane++)
        sources[lane] = &primitives[lane];
    util_load_columns(sources, words);
    util_uints pair = (util_uints)words[0], single = (util_uints)words[1] & 0xffff;
    util_ints provoking = (util_ints)(provoking_last ? single : pair & 0xffff);
    util_floats others = (util_floats)(provoking_last ? pair : pair >> 16 | single << 16);
    util_ints flags = viewports->index | (group->back_facing & ABI_PLANES_BACK_FACING);

    util_store_columns(rows, offsetof(struct abi_planes, z), z.origin, z.dx, z.dy, halves(origin_x, origin_y));
    util_store_columns(rows, offsetof(struct abi_planes, q), q.origin, q.dx, q.dy, halves(provoking, flags));
    util_store_columns(rows, offsetof(struct abi_planes, u), second.origin * c[1].q, second.dx * c[1].q,
                       second.dy * c[1].q, others);
    util_store_columns(rows, offsetof(struct abi_planes, v), third.origin * c[2].q, third.dx * c[2].q,
                       third.dy * c[2].q, words[2]);
}

static ALWAYS_INLINE void store_shapes(const struct group *group, void *const rows[LANES])
{
    const struct corner *c = group->corners;
    util_ints clockwise = group->area > 0;
    util_ints swap_x = (c[1].x ^ c[2].x) & ~clockwise, swap_y = (c[1].y ^ c[2].y) & ~clockwise;
    size_t offset_bytes = offsetof(struct setup_primitive, shape);
    util_store_columns(rows, offset_bytes, (util_floats)c[0].x, (util_floats)(c[1].x ^ swap_x),
                       (util_floats)(c[2].x ^ swap_x), (util_floats)c[0].y);
    util_store_columns(rows, offset_bytes + 16, (util_floats)(c[1].y ^ swap_y), (util_floats)(c[2].y ^ swap_y),
                       halves(group->first[0], group->first[1]), halves(group->last[0], group->last[1]));
}

/* Adds a group's triangles one by one, for when some are clipped or all have a depth bias. */
static void add_in_turn(struct setup_output *out, const struct group *group, const struct abi_primitive *primitives,
                        const struct setup_primitive *unclipped)
{
    UTIL_FOR_EACH_BIT(lane, group->drawn | group->clipped) {
        if (group->clipped >> lane & 1) {
            setup_polygon(out, &primitives[lane]);
            continue;
        }
        struct setup_primitive *next = setup_reserve(out, 1);
        if (!next)
            return;
        *next = *unclipped++;
        out->count++;
        if (out->state->rasterization.depth_bias) {
            float max_depth = 0;
            for (uint32_t i = 0; i < 3; i++)
                max_depth = MAX(max_depth, __builtin_fabsf(group->corners[i].z[lane]));
            next->planes.z.origin += setup_depth_bias(out->state, next->planes.z, max_depth);
        }
    }
}

/* `primitives` has one more than the lanes, so that 16 bytes can be read from each. */
static ALWAYS_INLINE void add_group(struct setup_output *out, struct viewports *viewports,
                                    const struct abi_primitive *primitives, uint32_t lanes)
{
    const struct setup_state *state = out->state;
    bool provoking_last = state->rasterization.provoking_last;
    if (UNLIKELY(state->viewport_word || state->cull_count)) {
        UTIL_FOR_EACH_BIT(lane, lanes) {
            const uint16_t *vertices = primitives[lane].vertices;
            set_viewport(viewports, (uint32_t)lane, state, setup_viewport_index(out, vertices[provoking_last ? 2 : 0]));
            if (setup_culled_by_distance(out, vertices, 3))
                lanes &= ~(1U << lane);
        }
    }

    struct group group;
    cull(out, viewports, primitives, lanes, &group);
    if (!(group.drawn | group.clipped))
        return;

    struct setup_primitive aside[LANES];
    bool in_turn = group.clipped || state->rasterization.depth_bias || out->count + LANES > out->capacity;
    struct setup_primitive *first = in_turn ? aside : &out->primitives[out->count], *next = first;
    void *rows[LANES];
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < LANES; lane++) {
        rows[lane] = next;
        next += group.drawn >> lane & 1;
    }
    store_planes(&group, viewports, primitives, provoking_last, rows);
    store_shapes(&group, rows);
    if (in_turn)
        add_in_turn(out, &group, primitives, aside);
    else
        out->count += (uint32_t)(next - first);
}

void UTIL_ISA_NAME(setup_triangles)(struct setup_output *out)
{
    const struct abi_batch *batch = out->batch;
    struct viewports viewports = {0};
    for (uint32_t lane = 0; lane < LANES; lane++)
        set_viewport(&viewports, lane, out->state, 0);
    setup_reserve(out, batch->primitive_count + LANES);

    for (uint32_t done = 0; done < batch->primitive_count; done += LANES) {
        const struct abi_primitive *primitives = &batch->primitives[done];
        uint32_t left = batch->primitive_count - done;
        struct abi_primitive padded[LANES + 1];
        if (left <= LANES) {
            for (uint32_t i = 0; i <= LANES; i++)
                padded[i] = primitives[MIN(i, left - 1)];
            primitives = padded;
        }
        add_group(out, &viewports, primitives, (1U << MIN(left, LANES)) - 1);
    }
}

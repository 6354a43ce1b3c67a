/* Covers a span's primitives in order, and the small ones among them without a branch for each stamp.
 *
 * Within a box that holds an outline, its edge functions are at most the box's area, so below 128 square pixels they
 * fit 16 bits there. They are computed modulo 2^16, a stamp to a vector, and what wraps lies outside the box and is
 * masked. Their edges are set up a vector of primitives at a time. */
#include "raster/cover_internal.h"

enum { LANES = UTIL_SIMD_LANES, SMALL_SAMPLES = 4, SMALL_AREA_SUBPIXELS = (INT16_MAX - 1) * SETUP_SUBPIXELS };

/* What a span's code is folded for. Outlines differ by their number of edges, and a point that is sampled at the
 * pixels' centres needs none: it covers its box. */
enum { SQUARE_EDGES = 0, STRIP_EDGES = 2, TRIANGLE_EDGES = 3, PARALLELOGRAM_EDGES = 4 };
struct form {
    uint32_t edges, samples;
    bool may_be_small;
};

/* Consecutive primitives of a span, one in each lane. */
struct group {
    util_ints x0, y0, x1, y1; /* The box, in the tile's pixels. */
    /* For small ones, modulo 2^16: each edge's slopes, and its value at each sample of the box's first stamp. */
    util_uints a[MAX_EDGES], b[MAX_EDGES], values[MAX_EDGES][SMALL_SAMPLES];
    uint32_t in_tile, small; /* A bit for each lane. */
};

static ALWAYS_INLINE util_floats padded_extent(const util_ints corners[4], int32_t padding)
{
    util_ints low = util_ints_min(util_ints_min(corners[0], corners[1]), util_ints_min(corners[2], corners[3]));
    util_ints high = util_ints_max(util_ints_max(corners[0], corners[1]), util_ints_max(corners[2], corners[3]));
    return util_ints_to_floats(high - low + padding);
}

static ALWAYS_INLINE void start_small_edges(const struct walk *walk, const util_ints x[4], const util_ints y[4],
                                            struct form form, struct group *group)
{
    util_ints corner_x = ((group->x0 & ~3) + walk->tile_x) * SETUP_SUBPIXELS + walk->sample_x[0];
    util_ints corner_y = ((group->y0 & ~3) + walk->tile_y) * SETUP_SUBPIXELS + walk->sample_y[0];
#pragma GCC unroll 4
    for (uint32_t i = 0; i < form.edges; i++) {
        const uint32_t from = form.edges == STRIP_EDGES ? 2 * i : i, to = (from + 1) % 4;
        util_ints a = y[from] - y[to], b = x[to] - x[from];
        util_ints excluded = 2 * a - (b > 0) <= 0; /* Minus one, unless the edge is a top or left one. */
        group->a[i] = (util_uints)a;
        group->b[i] = (util_uints)b;
        util_uints value = group->a[i] * (util_uints)(corner_x - x[from]) +
                           group->b[i] * (util_uints)(corner_y - y[from]) + (util_uints)excluded;
        group->values[i][0] = value >> SETUP_SUBPIXEL_BITS;
#pragma GCC unroll 4
        for (uint32_t sample = 1; sample < form.samples; sample++) {
            util_uints step = group->a[i] * (uint32_t)(walk->sample_x[sample] - walk->sample_x[0]) +
                              group->b[i] * (uint32_t)(walk->sample_y[sample] - walk->sample_y[0]);
            group->values[i][sample] = (value + step) >> SETUP_SUBPIXEL_BITS;
        }
    }
}

static ALWAYS_INLINE void load_group(const struct walk *walk, const struct raster_span *span, uint32_t first,
                                     struct form form, struct group *group)
{
    const struct setup_primitive *primitives = span->bins->primitives;
    const uint32_t *indices = span->bin.primitives, last = span->bin.count - 1;
    const void *starts[LANES], *ends[LANES];
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const struct setup_primitive *ahead = &primitives[indices[MIN(first + lane + LANES, last)]];
        __builtin_prefetch(&ahead->planes);
        __builtin_prefetch(&ahead->shape);
        const struct setup_shape *shape = &primitives[indices[MIN(first + lane, last)]].shape;
        starts[lane] = shape->x;
        ends[lane] = &shape->y[1];
    }
    util_floats words[8];
    util_load_columns(starts, words);
    util_load_columns(ends, words + 4);
    util_ints x[4] = {(util_ints)words[0], (util_ints)words[1], (util_ints)words[2]};
    util_ints y[4] = {(util_ints)words[3], (util_ints)words[4], (util_ints)words[5]};
    x[3] = form.edges == TRIANGLE_EDGES ? x[0] : x[0] - x[1] + x[2];
    y[3] = form.edges == TRIANGLE_EDGES ? y[0] : y[0] - y[1] + y[2];
    const util_ints box_first = (util_ints)words[6], box_last = (util_ints)words[7];

    group->x0 = util_ints_max((box_first & 0xffff) - walk->tile_x, util_ints_all(0));
    group->y0 = util_ints_max((box_first >> 16) - walk->tile_y, util_ints_all(walk->first_y));
    group->x1 = util_ints_min((box_last & 0xffff) - walk->tile_x, util_ints_all(ABI_TILE_PIXELS - 1));
    group->y1 = util_ints_min((box_last >> 16) - walk->tile_y, util_ints_all(walk->last_y));
    /* A bin may have several tiles. */
    group->in_tile = ~util_sign_bits((group->x1 - group->x0) | (group->y1 - group->y0)) &
                     ((1U << MIN(last + 1 - first, (uint32_t)LANES)) - 1);
    group->small = 0;
    if (!form.may_be_small)
        return;

    /* The box's outer pixels have samples beyond the corners, and a strip's box has a margin. */
    const int32_t padding = (form.edges == STRIP_EDGES           ? 4
                             : walk->draw->setup.reach_subpixels ? 2
                                                                 : 0) *
                            SETUP_SUBPIXELS;
    util_floats area = padded_extent(x, padding) * padded_extent(y, padding);
    group->small = util_sign_bits(area < (float)SMALL_AREA_SUBPIXELS);
    start_small_edges(walk, x, y, form, group);
}

/* One edge over one stamp. */
struct small_edge {
    util_sixteen_shorts values, across, down; /* The last two lead to the next stamp. */
};

static ALWAYS_INLINE struct small_edge small_edge_of(const struct group *group, uint32_t edge, uint32_t lane)
{
    static const util_sixteen_shorts x = {0, 1, 0, 1, 2, 3, 2, 3, 0, 1, 0, 1, 2, 3, 2, 3};
    static const util_sixteen_shorts y = {0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3, 3, 2, 2, 3, 3};
    util_sixteen_shorts a = (util_sixteen_shorts){0} + (uint16_t)group->a[edge][lane];
    util_sixteen_shorts b = (util_sixteen_shorts){0} + (uint16_t)group->b[edge][lane];
    return (struct small_edge){a * x + b * y, a << 2, b << 2};
}

static ALWAYS_INLINE uint64_t not_negative(const util_sixteen_shorts values[4])
{
    return ~(util_short_sign_bits(values[0], values[1]) | (uint64_t)util_short_sign_bits(values[2], values[3]) << 32);
}

/* Two stamps by two, from (x, y) on, where the edges have these values. Most small primitives need no more. */
static ALWAYS_INLINE uint8_t *cover_square(const struct small_edge *edges, uint32_t edge_count, struct extent box,
                                           int32_t x, int32_t y, uint32_t planes_offset_bytes, uint8_t *out)
{
    util_sixteen_shorts any[4] = {0};
#pragma GCC unroll 4
    for (uint32_t i = 0; i < edge_count; i++) {
        any[0] |= edges[i].values;
        any[1] |= edges[i].values + edges[i].across;
        any[2] |= edges[i].values + edges[i].down;
        any[3] |= edges[i].values + edges[i].across + edges[i].down;
    }
    uint64_t inside = not_negative(any) & (from_column[MAX(box.x0 - x, 0)] ^ from_column[MIN(box.x1 - x + 1, 8)]) &
                      (from_row[MAX(box.y0 - y, 0)] ^ from_row[MIN(box.y1 - y + 1, 8)]);
    uint32_t position = (uint32_t)y / 4 * ABI_TILE_STAMPS + (uint32_t)x / 4;
#pragma GCC unroll 4
    for (uint32_t stamp = 0; stamp < 4; stamp++)
        out = append(out, planes_offset_bytes, position + stamp % 2 + stamp / 2 * ABI_TILE_STAMPS,
                     (uint16_t)(inside >> 16 * stamp), NULL, 1);
    return out;
}

static ALWAYS_INLINE uint8_t *cover_small(const struct group *group, uint32_t edge_count, uint32_t lane,
                                          struct extent box, uint32_t planes_offset_bytes, uint8_t *out)
{
    struct small_edge edges[MAX_EDGES];
#pragma GCC unroll 4
    for (uint32_t i = 0; i < edge_count; i++) {
        edges[i] = small_edge_of(group, i, lane);
        edges[i].values += (uint16_t)group->values[i][0][lane];
    }
    const int32_t first_x = box.x0 & ~3, first_y = box.y0 & ~3;
    if (((box.x1 - first_x) | (box.y1 - first_y)) < 8)
        return cover_square(edges, edge_count, box, first_x, first_y, planes_offset_bytes, out);

    for (int32_t y = first_y; y <= box.y1; y += 8) {
        struct small_edge here[MAX_EDGES];
#pragma GCC unroll 4
        for (uint32_t i = 0; i < edge_count; i++)
            here[i] = edges[i];
        for (int32_t x = first_x; x <= box.x1; x += 8) {
            out = cover_square(here, edge_count, box, x, y, planes_offset_bytes, out);
#pragma GCC unroll 4
            for (uint32_t i = 0; i < edge_count; i++)
                here[i].values += here[i].across << 1;
        }
#pragma GCC unroll 4
        for (uint32_t i = 0; i < edge_count; i++)
            edges[i].values += edges[i].down << 1;
    }
    return out;
}

/* The same at four samples, a stamp at a time. */
static ALWAYS_INLINE uint8_t *cover_small_samples(const struct walk *walk, const struct group *group,
                                                  uint32_t edge_count, uint32_t lane, struct extent box,
                                                  uint32_t planes_offset_bytes, uint8_t *out)
{
    struct small_edge edges[MAX_EDGES];
    util_sixteen_shorts offsets[MAX_EDGES][SMALL_SAMPLES];
    uint64_t each_sample = 0;
#pragma GCC unroll 4
    for (uint32_t sample = 0; sample < SMALL_SAMPLES; sample++) {
        each_sample |= (uint64_t)(walk->sample_mask >> sample & 1) << 16 * sample;
#pragma GCC unroll 4
        for (uint32_t i = 0; i < edge_count; i++)
            offsets[i][sample] = (util_sixteen_shorts){0} + (uint16_t)group->values[i][sample][lane];
    }
#pragma GCC unroll 4
    for (uint32_t i = 0; i < edge_count; i++)
        edges[i] = small_edge_of(group, i, lane);

    for (int32_t row = box.y0 >> 2; row <= box.y1 >> 2; row++) {
        const uint32_t in_row = lanes_between(from_row, row, box.y0, box.y1);
        util_sixteen_shorts here[MAX_EDGES];
#pragma GCC unroll 4
        for (uint32_t i = 0; i < edge_count; i++)
            here[i] = edges[i].values;
        for (int32_t column = box.x0 >> 2; column <= box.x1 >> 2; column++) {
            util_sixteen_shorts any[SMALL_SAMPLES] = {0};
#pragma GCC unroll 4
            for (uint32_t i = 0; i < edge_count; i++) {
#pragma GCC unroll 4
                for (uint32_t sample = 0; sample < SMALL_SAMPLES; sample++)
                    any[sample] |= here[i] + offsets[i][sample];
                here[i] += edges[i].across;
            }
            uint64_t mask =
                not_negative(any) & each_sample * (in_row & lanes_between(from_column, column, box.x0, box.x1));
            uint32_t pixels = (uint32_t)(mask | mask >> 32);
            out = append(out, planes_offset_bytes, (uint32_t)(row * ABI_TILE_STAMPS + column),
                         (uint16_t)(pixels | pixels >> 16), &mask, SMALL_SAMPLES);
        }
#pragma GCC unroll 4
        for (uint32_t i = 0; i < edge_count; i++)
            edges[i].values += edges[i].down;
    }
    return out;
}

static ALWAYS_INLINE uint32_t cover_span(struct raster_tile *tile, const struct raster_span *span,
                                         const struct walk *walk, uint32_t next, struct form form)
{
    const struct setup_primitive *primitives = span->bins->primitives;
    const uint32_t *indices = span->bin.primitives, count = span->bin.count;
    uint8_t *out = &tile->list[tile->list_bytes];
    const uint8_t *limit = &tile->list[RASTER_LIST_BYTES - raster_primitive_bytes(form.samples)];
    /* Without tests to thin the list, all that is covered is likely to be shaded. */
    const bool prefetches = span->draw->shader && !span->draw->tests;
    const struct raster_vertices vertices = raster_vertices_of(span);
    for (; next < count; next += LANES) {
        struct group group;
        load_group(walk, span, next, form, &group);
        UTIL_FOR_EACH_BIT(lane, group.in_tile) {
            if (UNLIKELY(out > limit)) {
                tile->list_bytes = (uint32_t)(out - tile->list);
                return next + (uint32_t)lane;
            }
            const uint32_t index = indices[next + lane], planes_offset_bytes = index * (uint32_t)sizeof(*primitives);
            const struct extent box = {group.x0[lane], group.y0[lane], group.x1[lane], group.y1[lane]};
            if (prefetches)
                raster_prefetch_vertices(vertices, planes_offset_bytes);
            if (!(group.small >> lane & 1))
                out = UTIL_ISA_NAME(raster_cover_large)(walk, &primitives[index], &box, planes_offset_bytes, out);
            else if (form.samples == 1)
                out = cover_small(&group, form.edges, (uint32_t)lane, box, planes_offset_bytes, out);
            else
                out = cover_small_samples(walk, &group, form.edges, (uint32_t)lane, box, planes_offset_bytes, out);
        }
    }
    tile->list_bytes = (uint32_t)(out - tile->list);
    return count;
}

uint32_t UTIL_ISA_NAME(raster_cover)(struct raster_tile *tile, const struct raster_span *span, uint32_t first)
{
    const struct raster_draw *draw = span->draw;
    struct walk walk = {
        .draw = draw,
        .depth_bounds = draw->culls_by_depth ? tile->depth_bounds : NULL,
        .tile_x = (int32_t)tile->arguments.tile_x,
        .tile_y = (int32_t)tile->arguments.tile_y,
        .first_y = tile->box.y0 % ABI_TILE_PIXELS,
        .last_y = tile->box.y1 % ABI_TILE_PIXELS,
        .sample_mask = draw->sample_mask,
    };
    for (uint32_t i = 0; i < draw->samples; i++) {
        walk.all_samples[i / 4] |= (uint64_t)(draw->sample_mask >> i & 1) * ABI_ALL_LANES << i % 4 * 16;
        walk.sample_x[i] = (int32_t)abi_sample_sixteenths(draw->setup.coverage_pattern, i, 0) * SETUP_SUBPIXELS / 16;
        walk.sample_y[i] = (int32_t)abi_sample_sixteenths(draw->setup.coverage_pattern, i, 1) * SETUP_SUBPIXELS / 16;
    }

    /* The usual cases get code of their own. */
    const enum setup_outline outline = draw->setup.outline;
    if (draw->samples == 1 && outline == SETUP_OUTLINE_TRIANGLE)
        return cover_span(tile, span, &walk, first, (struct form){TRIANGLE_EDGES, 1, true});
    if (draw->samples == 1 && outline == SETUP_OUTLINE_STRIP)
        return cover_span(tile, span, &walk, first, (struct form){STRIP_EDGES, 1, true});
    if (draw->samples == 1 && draw->setup.drawn == ABI_POINTS && !draw->setup.reach_subpixels)
        return cover_span(tile, span, &walk, first, (struct form){SQUARE_EDGES, 1, true});
    if (draw->samples == 1)
        return cover_span(tile, span, &walk, first, (struct form){PARALLELOGRAM_EDGES, 1, true});
    if (draw->samples == SMALL_SAMPLES && outline == SETUP_OUTLINE_TRIANGLE)
        return cover_span(tile, span, &walk, first, (struct form){TRIANGLE_EDGES, SMALL_SAMPLES, true});
    if (draw->samples == SMALL_SAMPLES && outline == SETUP_OUTLINE_PARALLELOGRAM)
        return cover_span(tile, span, &walk, first, (struct form){PARALLELOGRAM_EDGES, SMALL_SAMPLES, true});
    return cover_span(tile, span, &walk, first, (struct form){.samples = draw->samples});
}

/* Exact coverage: which samples of each block of a tile lie inside a primitive's outline.
 *
 * An edge function is a * x + b * y + c over subpixels, with the top-left rule folded into c. The same sample of all
 * pixels lies on a lattice of whole pixels, so c can be divided by the pixel's size, rounding down, without changing a
 * sign. Within the guard band, the function then varies by less than 2^30 over a row of blocks. Its value at the row's
 * start is clamped to that, and the rest is 32-bit arithmetic.
 *
 * A row of blocks is first classed as a whole, a lane for each block; only the blocks that an edge crosses are tested
 * for each pixel.
 *
 * Small triangles skip that. Within a box that holds a triangle, its edge functions are at most the box's area, so
 * below 128 square pixels they fit 16 bits there. They are computed modulo 2^16, a block to a vector, and what wraps
 * lies outside the box and is masked. Their edges are set up a vector of triangles at a time. */
#include "raster/internal.h"
#include "util/simd.h"

enum { LANES = UTIL_SIMD_LANES, PARTS = ABI_LANES / LANES, MAX_EDGES = 4, FAR_VALUE = 1 << 30 };
enum { SMALL_SAMPLES = 4, SMALL_AREA_SUBPIXELS = (INT16_MAX - 1) * SETUP_SUBPIXELS };
_Static_assert(2LL * SETUP_GUARD_PIXELS * SETUP_SUBPIXELS * (ABI_TILE_PIXELS + 4) < FAR_VALUE, "edges fit 32 bits");

/* The pixels of the first lanes, which are at most two rows of a block; the other lanes repeat their pattern. */
static const int32_t lane_x[8] = {0, 1, 0, 1, 2, 3, 2, 3}, lane_y[8] = {0, 0, 1, 1, 0, 0, 1, 1};
static const int32_t block_x[ABI_TILE_BLOCKS] = {0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60};

/* The lanes of a square of 2x2 blocks, 16 bits for each, from a column or row of its pixels on. */
#define FROM_COLUMN(x) ((x) <= 0 ? 0xffffULL : (x) == 1 ? 0xfafaULL : (x) == 2 ? 0xf0f0ULL : (x) == 3 ? 0xa0a0ULL : 0)
#define FROM_ROW(y) ((y) <= 0 ? 0xffffULL : (y) == 1 ? 0xffccULL : (y) == 2 ? 0xff00ULL : (y) == 3 ? 0xcc00ULL : 0)
#define COLUMNS(x) ((FROM_COLUMN(x) | FROM_COLUMN((x) - 4) << 16) * 0x100000001)
#define ROWS(y) ((FROM_ROW(y) | FROM_ROW((y) - 4) << 32) * 0x10001)
#define UP_TO_EIGHT(X) {X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7), X(8)}
static const uint64_t from_column[] = UP_TO_EIGHT(COLUMNS), from_row[] = UP_TO_EIGHT(ROWS);

/* A box in the tile's own pixels. */
struct extent {
    int32_t x0, y0, x1, y1;
};

struct edge {
    int32_t a, b;
    int64_t c; /* In subpixels, at the corner of a chosen pixel. */
};

/* What does not change over a span. */
struct walk {
    enum setup_outline outline;
    int32_t tile_x, tile_y;
    uint32_t sample_mask;
    int32_t sample_x[ABI_MAX_SAMPLES], sample_y[ABI_MAX_SAMPLES]; /* Subpixels from the pixel's corner. */
};

static ALWAYS_INLINE struct edge edge_between(int32_t x0, int32_t y0, int32_t x1, int32_t y1)
{
    struct edge edge = {.a = y0 - y1, .b = x1 - x0};
    bool top_or_left = 2 * edge.a + (edge.b > 0) > 0;
    edge.c = -(int64_t)edge.a * x0 - (int64_t)edge.b * y0 - !top_or_left;
    return edge;
}

/* Measured from this pixel of the framebuffer. Edges that the outline lacks pass everywhere. */
static ALWAYS_INLINE void make_edges(const struct setup_shape *shape, enum setup_outline outline, int32_t pixel_x,
                                     int32_t pixel_y, struct edge edges[MAX_EDGES])
{
    int32_t x[4], y[4];
#pragma GCC unroll 3
    for (uint32_t i = 0; i < 3; i++) {
        x[i] = shape->x[i] - pixel_x * SETUP_SUBPIXELS;
        y[i] = shape->y[i] - pixel_y * SETUP_SUBPIXELS;
    }
    x[3] = outline == SETUP_OUTLINE_TRIANGLE ? x[0] : x[0] - x[1] + x[2];
    y[3] = outline == SETUP_OUTLINE_TRIANGLE ? y[0] : y[0] - y[1] + y[2];
    edges[0] = edge_between(x[0], y[0], x[1], y[1]);
    edges[1] = outline == SETUP_OUTLINE_STRIP ? (struct edge){0} : edge_between(x[1], y[1], x[2], y[2]);
    edges[2] = edge_between(x[2], y[2], x[3], y[3]);
    edges[3] = outline == SETUP_OUTLINE_PARALLELOGRAM ? edge_between(x[3], y[3], x[0], y[0]) : (struct edge){0};
}

static ALWAYS_INLINE int64_t at_sample(struct edge edge, int32_t x, int32_t y)
{
    return (edge.c + (int64_t)edge.a * x + (int64_t)edge.b * y) >> SETUP_SUBPIXEL_BITS;
}

static ALWAYS_INLINE int32_t narrowed(int64_t value)
{
    value = MAX(value, -FAR_VALUE);
    return (int32_t)MIN(value, FAR_VALUE);
}

/* How an edge function changes from a block's first pixel to each of its lanes. */
struct slopes {
    util_ints parts[PARTS];
};

static ALWAYS_INLINE struct slopes slopes_of(struct edge edge)
{
    struct slopes slopes;
    util_ints first = edge.a * util_ints_load(lane_x) + edge.b * util_ints_load(lane_y);
#pragma GCC unroll 4
    for (uint32_t part = 0; part < PARTS; part++)
        slopes.parts[part] =
            first + (edge.a * (int32_t)abi_lane_x(part * LANES) + edge.b * (int32_t)abi_lane_y(part * LANES));
    return slopes;
}

/* The lanes of a block that are outside, given each edge's value at its first pixel. */
static ALWAYS_INLINE uint32_t lanes_outside(const struct slopes *slopes, const util_ints *values, uint32_t edge_count)
{
    uint32_t outside = 0;
#pragma GCC unroll 4
    for (uint32_t part = 0; part < PARTS; part++) {
        util_ints any = {0};
#pragma GCC unroll 4
        for (uint32_t i = 0; i < edge_count; i++)
            any |= slopes[i].parts[part] + values[i];
        outside |= util_sign_bits(any) << part * LANES;
    }
    return outside;
}

/* Writes an entry, and keeps it unless it is empty. */
static ALWAYS_INLINE uint8_t *append(uint8_t *out, uint32_t planes_offset_bytes, uint32_t position, uint32_t pixels,
                                     const uint64_t *masks, uint32_t samples)
{
    uint64_t block = planes_offset_bytes | (uint64_t)position << 32 | (uint64_t)pixels << 48;
    memcpy(out, &block, sizeof(block));
    for (uint32_t word = 0; word < abi_sample_mask_words(samples); word++)
        memcpy(out + sizeof(block) + word * sizeof(*masks), &masks[word], sizeof(*masks));
    return out + (size_t)(pixels != 0) * abi_block_bytes(samples);
}

/* An edge on its way down the rows of blocks. */
struct row_edge {
    int32_t a;
    int64_t row_step, value;          /* At the first sample of the row's first pixel in the tile. */
    int32_t samples[ABI_MAX_SAMPLES]; /* What each sample adds. */
    int32_t least, greatest;          /* The same over all samples of a block. */
    util_ints columns[PARTS];         /* What each block of a row adds. */
};

static ALWAYS_INLINE void start_rows(const struct walk *walk, struct edge edge, uint32_t samples, struct row_edge *rows)
{
    rows->a = edge.a;
    rows->row_step = 4 * (int64_t)edge.b;
    rows->value = at_sample(edge, walk->sample_x[0], walk->sample_y[0]);
    rows->least = rows->greatest = rows->samples[0] = 0;
#pragma GCC unroll 4
    for (uint32_t i = 1; i < samples; i++) {
        rows->samples[i] = (int32_t)(at_sample(edge, walk->sample_x[i], walk->sample_y[i]) - rows->value);
        rows->least = MIN(rows->least, rows->samples[i]);
        rows->greatest = MAX(rows->greatest, rows->samples[i]);
    }
    rows->least += 3 * (MIN(edge.a, 0) + MIN(edge.b, 0));
    rows->greatest += 3 * (MAX(edge.a, 0) + MAX(edge.b, 0));
#pragma GCC unroll 4
    for (size_t part = 0; part < PARTS; part++)
        rows->columns[part] = edge.a * util_ints_load(&block_x[part * LANES]);
}

/* A bit for each block of the row that has no sample inside, and for each that has one outside. */
static ALWAYS_INLINE void class_row(const struct row_edge *edges, const int32_t *values, uint32_t edge_count,
                                    uint32_t *empty, uint32_t *crossed)
{
    *empty = *crossed = 0;
#pragma GCC unroll 4
    for (uint32_t part = 0; part < PARTS; part++) {
        util_ints greatest = {0}, least = {0};
#pragma GCC unroll 4
        for (uint32_t i = 0; i < edge_count; i++) {
            greatest |= edges[i].columns[part] + (values[i] + edges[i].greatest);
            least |= edges[i].columns[part] + (values[i] + edges[i].least);
        }
        *empty |= util_sign_bits(greatest) << part * LANES;
        *crossed |= util_sign_bits(least) << part * LANES;
    }
}

/* The lanes of block `index` of a row or column that lie from pixel `first` to `last`. */
static ALWAYS_INLINE uint32_t lanes_between(const uint64_t *from, int32_t index, int32_t first, int32_t last)
{
    return (uint16_t)(from[MAX(first - 4 * index, 0)] ^ from[MIN(last + 1 - 4 * index, 4)]);
}

static ALWAYS_INLINE uint8_t *cover_rows(const struct walk *walk, const struct setup_shape *shape, struct extent box,
                                         uint32_t planes_offset_bytes, uint8_t *out, uint32_t edge_count,
                                         uint32_t samples)
{
    struct edge edges[MAX_EDGES];
    make_edges(shape, edge_count == 3 ? SETUP_OUTLINE_TRIANGLE : walk->outline, walk->tile_x,
               walk->tile_y + (box.y0 & ~3), edges);
    struct row_edge rows[MAX_EDGES];
    struct slopes slopes[MAX_EDGES];
#pragma GCC unroll 4
    for (uint32_t i = 0; i < edge_count; i++) {
        start_rows(walk, edges[i], samples, &rows[i]);
        slopes[i] = slopes_of(edges[i]);
    }
    uint64_t all_samples[RASTER_MASK_WORDS] = {0};
    for (uint32_t sample = 0; sample < samples; sample++)
        all_samples[sample / 4] |= (uint64_t)(walk->sample_mask >> sample & 1) * ABI_ALL_LANES << sample % 4 * 16;
    uint32_t columns = (2U << box.x1 / 4) - (1U << box.x0 / 4);
    uint32_t cut_columns = (uint32_t)(box.x0 % 4 != 0) << box.x0 / 4 | (uint32_t)(box.x1 % 4 != 3) << box.x1 / 4;

    for (int32_t row = box.y0 / 4; row <= box.y1 / 4; row++) {
        int32_t values[MAX_EDGES];
#pragma GCC unroll 4
        for (uint32_t i = 0; i < edge_count; i++) {
            values[i] = narrowed(rows[i].value);
            rows[i].value += rows[i].row_step;
        }
        uint32_t empty, crossed, position = (uint32_t)row * ABI_TILE_BLOCKS;
        class_row(rows, values, edge_count, &empty, &crossed);
        uint32_t in_row = lanes_between(from_row, row, box.y0, box.y1);
        crossed |= cut_columns | (in_row != ABI_ALL_LANES ? columns : 0);

        UTIL_FOR_EACH_BIT(column, columns & ~crossed)
            out = append(out, planes_offset_bytes, position + (uint32_t)column, ABI_ALL_LANES, all_samples, samples);
        UTIL_FOR_EACH_BIT(column, columns & crossed & ~empty) {
            uint32_t in_box = in_row & lanes_between(from_column, (int32_t)column, box.x0, box.x1), pixels = 0;
            uint64_t masks[RASTER_MASK_WORDS] = {0};
#pragma GCC unroll 4
            for (uint32_t sample = 0; sample < samples; sample++) {
                util_ints here[MAX_EDGES];
#pragma GCC unroll 4
                for (uint32_t i = 0; i < edge_count; i++)
                    here[i] = util_ints_all(values[i] + rows[i].a * 4 * (int32_t)column) + rows[i].samples[sample];
                uint32_t inside = in_box & ~lanes_outside(slopes, here, edge_count);
                if (samples > 1)
                    inside &= (uint32_t)(all_samples[sample / 4] >> sample % 4 * 16);
                masks[sample / 4] |= (uint64_t)inside << sample % 4 * 16;
                pixels |= inside;
            }
            out = append(out, planes_offset_bytes, position + (uint32_t)column, pixels, masks, samples);
        }
    }
    return out;
}

/* Consecutive primitives of a span, one in each lane. */
struct group {
    util_ints x0, y0, x1, y1; /* The box, in the tile's pixels. */
    /* For small triangles, modulo 2^16: each edge's slopes, and its value at each sample of the box's first block. */
    util_uints a[3], b[3], values[3][SMALL_SAMPLES];
    uint32_t in_tile, small; /* A bit for each lane. */
};

static ALWAYS_INLINE util_floats padded_extent(const util_ints corners[3], int32_t padding)
{
    util_ints low = util_ints_min(util_ints_min(corners[0], corners[1]), corners[2]);
    util_ints high = util_ints_max(util_ints_max(corners[0], corners[1]), corners[2]);
    return util_ints_to_floats(high - low + padding);
}

static ALWAYS_INLINE void start_small_edges(const struct walk *walk, const util_ints x[3], const util_ints y[3],
                                            uint32_t samples, struct group *group)
{
    util_ints corner_x = ((group->x0 & ~3) + walk->tile_x) * SETUP_SUBPIXELS + walk->sample_x[0];
    util_ints corner_y = ((group->y0 & ~3) + walk->tile_y) * SETUP_SUBPIXELS + walk->sample_y[0];
#pragma GCC unroll 3
    for (uint32_t i = 0; i < 3; i++) {
        util_ints a = y[i] - y[(i + 1) % 3], b = x[(i + 1) % 3] - x[i];
        util_ints excluded = 2 * a - (b > 0) <= 0; /* Minus one, unless the edge is a top or left one. */
        group->a[i] = (util_uints)a;
        group->b[i] = (util_uints)b;
        util_uints value = group->a[i] * (util_uints)(corner_x - x[i]) + group->b[i] * (util_uints)(corner_y - y[i]) +
                           (util_uints)excluded;
        group->values[i][0] = value >> SETUP_SUBPIXEL_BITS;
#pragma GCC unroll 3
        for (uint32_t sample = 1; sample < samples; sample++) {
            util_uints step = group->a[i] * (uint32_t)(walk->sample_x[sample] - walk->sample_x[0]) +
                              group->b[i] * (uint32_t)(walk->sample_y[sample] - walk->sample_y[0]);
            group->values[i][sample] = (value + step) >> SETUP_SUBPIXEL_BITS;
        }
    }
}

static ALWAYS_INLINE void load_group(const struct walk *walk, const struct raster_span *span, uint32_t first,
                                     bool may_be_small, uint32_t samples, struct group *group)
{
    const struct setup_primitive *primitives = span->bins->primitives;
    const uint32_t *indices = span->bin->primitives, last = span->bin->count - 1;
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
    const util_ints x[3] = {(util_ints)words[0], (util_ints)words[1], (util_ints)words[2]};
    const util_ints y[3] = {(util_ints)words[3], (util_ints)words[4], (util_ints)words[5]};
    const util_ints box_first = (util_ints)words[6], box_last = (util_ints)words[7];

    group->x0 = util_ints_max((box_first & 0xffff) - walk->tile_x, util_ints_all(0));
    group->y0 = util_ints_max((box_first >> 16) - walk->tile_y, util_ints_all(0));
    group->x1 = util_ints_min((box_last & 0xffff) - walk->tile_x, util_ints_all(ABI_TILE_PIXELS - 1));
    group->y1 = util_ints_min((box_last >> 16) - walk->tile_y, util_ints_all(ABI_TILE_PIXELS - 1));
    /* A bin may have several tiles. */
    group->in_tile = ~util_sign_bits((group->x1 - group->x0) | (group->y1 - group->y0)) &
                     ((1U << MIN(last + 1 - first, (uint32_t)LANES)) - 1);
    group->small = 0;
    if (!may_be_small)
        return;

    /* The box's outer pixels have samples beyond the corners. */
    const int32_t padding = samples > 1 ? 2 * SETUP_SUBPIXELS : 0;
    util_floats area = padded_extent(x, padding) * padded_extent(y, padding);
    group->small = util_sign_bits(area < (float)SMALL_AREA_SUBPIXELS);
    start_small_edges(walk, x, y, samples, group);
}

/* One edge over one block. */
struct small_edge {
    util_sixteen_shorts values, across, down; /* The last two lead to the next block. */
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

/* Two blocks by two, from (x, y) on, where the edges have these values. Most small triangles need no more. */
static ALWAYS_INLINE uint8_t *cover_square(const struct small_edge edges[3], struct extent box, int32_t x, int32_t y,
                                           uint32_t planes_offset_bytes, uint8_t *out)
{
    util_sixteen_shorts any[4] = {0};
#pragma GCC unroll 3
    for (uint32_t i = 0; i < 3; i++) {
        any[0] |= edges[i].values;
        any[1] |= edges[i].values + edges[i].across;
        any[2] |= edges[i].values + edges[i].down;
        any[3] |= edges[i].values + edges[i].across + edges[i].down;
    }
    uint64_t inside = not_negative(any) & (from_column[MAX(box.x0 - x, 0)] ^ from_column[MIN(box.x1 - x + 1, 8)]) &
                      (from_row[MAX(box.y0 - y, 0)] ^ from_row[MIN(box.y1 - y + 1, 8)]);
    uint32_t position = (uint32_t)y / 4 * ABI_TILE_BLOCKS + (uint32_t)x / 4;
#pragma GCC unroll 4
    for (uint32_t block = 0; block < 4; block++)
        out = append(out, planes_offset_bytes, position + block % 2 + block / 2 * ABI_TILE_BLOCKS,
                     (uint16_t)(inside >> 16 * block), NULL, 1);
    return out;
}

static ALWAYS_INLINE uint8_t *cover_small(const struct group *group, uint32_t lane, struct extent box,
                                          uint32_t planes_offset_bytes, uint8_t *out)
{
    struct small_edge edges[3];
#pragma GCC unroll 3
    for (uint32_t i = 0; i < 3; i++) {
        edges[i] = small_edge_of(group, i, lane);
        edges[i].values += (uint16_t)group->values[i][0][lane];
    }
    const int32_t first_x = box.x0 & ~3, first_y = box.y0 & ~3;
    if (((box.x1 - first_x) | (box.y1 - first_y)) < 8)
        return cover_square(edges, box, first_x, first_y, planes_offset_bytes, out);

    for (int32_t y = first_y; y <= box.y1; y += 8) {
        struct small_edge here[3] = {edges[0], edges[1], edges[2]};
        for (int32_t x = first_x; x <= box.x1; x += 8) {
            out = cover_square(here, box, x, y, planes_offset_bytes, out);
#pragma GCC unroll 3
            for (uint32_t i = 0; i < 3; i++)
                here[i].values += here[i].across << 1;
        }
#pragma GCC unroll 3
        for (uint32_t i = 0; i < 3; i++)
            edges[i].values += edges[i].down << 1;
    }
    return out;
}

/* The same at four samples, a block at a time. */
static ALWAYS_INLINE uint8_t *cover_small_samples(const struct walk *walk, const struct group *group, uint32_t lane,
                                                  struct extent box, uint32_t planes_offset_bytes, uint8_t *out)
{
    struct small_edge edges[3];
    util_sixteen_shorts offsets[3][SMALL_SAMPLES];
    uint64_t each_sample = 0;
#pragma GCC unroll 4
    for (uint32_t sample = 0; sample < SMALL_SAMPLES; sample++) {
        each_sample |= (uint64_t)(walk->sample_mask >> sample & 1) << 16 * sample;
#pragma GCC unroll 3
        for (uint32_t i = 0; i < 3; i++)
            offsets[i][sample] = (util_sixteen_shorts){0} + (uint16_t)group->values[i][sample][lane];
    }
#pragma GCC unroll 3
    for (uint32_t i = 0; i < 3; i++)
        edges[i] = small_edge_of(group, i, lane);

    for (int32_t row = box.y0 >> 2; row <= box.y1 >> 2; row++) {
        const uint32_t in_row = lanes_between(from_row, row, box.y0, box.y1);
        util_sixteen_shorts here[3] = {edges[0].values, edges[1].values, edges[2].values};
        for (int32_t column = box.x0 >> 2; column <= box.x1 >> 2; column++) {
            util_sixteen_shorts any[SMALL_SAMPLES] = {0};
#pragma GCC unroll 3
            for (uint32_t i = 0; i < 3; i++) {
#pragma GCC unroll 4
                for (uint32_t sample = 0; sample < SMALL_SAMPLES; sample++)
                    any[sample] |= here[i] + offsets[i][sample];
                here[i] += edges[i].across;
            }
            uint64_t mask =
                not_negative(any) & each_sample * (in_row & lanes_between(from_column, column, box.x0, box.x1));
            uint32_t pixels = (uint32_t)(mask | mask >> 32);
            out = append(out, planes_offset_bytes, (uint32_t)(row * ABI_TILE_BLOCKS + column),
                         (uint16_t)(pixels | pixels >> 16), &mask, SMALL_SAMPLES);
        }
#pragma GCC unroll 3
        for (uint32_t i = 0; i < 3; i++)
            edges[i].values += edges[i].down;
    }
    return out;
}

static ALWAYS_INLINE uint32_t cover_span(struct raster_tile *tile, const struct raster_span *span,
                                         const struct walk *walk, uint32_t next, uint32_t edge_count, uint32_t samples)
{
    const struct setup_primitive *primitives = span->bins->primitives;
    const uint32_t *indices = span->bin->primitives, count = span->bin->count;
    uint8_t *out = &tile->list[tile->list_bytes];
    const uint8_t *limit = &tile->list[RASTER_LIST_BYTES - raster_primitive_bytes(samples)];
    for (; next < count; next += LANES) {
        struct group group;
        load_group(walk, span, next, edge_count == 3, samples, &group);
        UTIL_FOR_EACH_BIT(lane, group.in_tile) {
            if (UNLIKELY(out > limit)) {
                tile->list_bytes = (uint32_t)(out - tile->list);
                return next + (uint32_t)lane;
            }
            const uint32_t index = indices[next + lane], planes_offset_bytes = index * (uint32_t)sizeof(*primitives);
            const struct extent box = {group.x0[lane], group.y0[lane], group.x1[lane], group.y1[lane]};
            if (!(group.small >> lane & 1))
                out = cover_rows(walk, &primitives[index].shape, box, planes_offset_bytes, out, edge_count, samples);
            else if (samples == 1)
                out = cover_small(&group, (uint32_t)lane, box, planes_offset_bytes, out);
            else
                out = cover_small_samples(walk, &group, (uint32_t)lane, box, planes_offset_bytes, out);
        }
    }
    tile->list_bytes = (uint32_t)(out - tile->list);
    return count;
}

uint32_t UTIL_ISA_NAME(raster_cover)(struct raster_tile *tile, const struct raster_span *span, uint32_t first)
{
    const struct raster_draw *draw = span->draw;
    struct walk walk = {
        .outline = draw->setup.outline,
        .tile_x = (int32_t)tile->arguments.tile_x,
        .tile_y = (int32_t)tile->arguments.tile_y,
        .sample_mask = draw->sample_mask,
    };
    for (uint32_t i = 0; i < draw->samples; i++) {
        uint32_t pattern = draw->setup.multisampled ? draw->samples : 1;
        walk.sample_x[i] = (int32_t)abi_sample_sixteenths(pattern, i % pattern, 0) * SETUP_SUBPIXELS / 16;
        walk.sample_y[i] = (int32_t)abi_sample_sixteenths(pattern, i % pattern, 1) * SETUP_SUBPIXELS / 16;
    }

    /* The usual cases get code of their own. */
    bool triangles = walk.outline == SETUP_OUTLINE_TRIANGLE;
    if (triangles && draw->samples == 1)
        return cover_span(tile, span, &walk, first, 3, 1);
    if (triangles && draw->samples == 4)
        return cover_span(tile, span, &walk, first, 3, 4);
    return cover_span(tile, span, &walk, first, MAX_EDGES, draw->samples);
}

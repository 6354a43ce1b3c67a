/* Exact coverage: which samples of each block of a tile lie inside a primitive's outline.
 *
 * An edge function is a * x + b * y + c over subpixels, with the top-left rule folded into c. The same sample of all
 * pixels lies on a lattice of whole pixels, so c can be divided by the pixel's size, rounding down, without changing a
 * sign. Within the guard band, the function then varies by less than 2^30 over a row of blocks. Its value at the row's
 * start is clamped to that, and the rest is 32-bit arithmetic.
 *
 * A row of blocks is first classed as a whole, a lane for each block; only the blocks that an edge crosses are tested
 * for each pixel. A small triangle skips that, and tests two blocks by two without a branch. */
#include "raster/internal.h"
#include "util/simd.h"

enum { LANES = UTIL_SIMD_LANES, PARTS = ABI_LANES / LANES, MAX_EDGES = 4, FAR_VALUE = 1 << 30 };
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

/* A triangle within two blocks by two, at one sample. */
static ALWAYS_INLINE uint8_t *cover_small(const struct walk *walk, const struct setup_shape *shape, struct extent box,
                                          uint32_t planes_offset_bytes, uint8_t *out)
{
    int32_t x = box.x0 & ~3, y = box.y0 & ~3;
    struct edge edges[MAX_EDGES];
    make_edges(shape, SETUP_OUTLINE_TRIANGLE, walk->tile_x + x, walk->tile_y + y, edges);
    struct slopes slopes[3];
    util_ints values[4][3];
#pragma GCC unroll 3
    for (uint32_t i = 0; i < 3; i++) {
        slopes[i] = slopes_of(edges[i]);
        values[0][i] = util_ints_all(narrowed(at_sample(edges[i], SETUP_SUBPIXELS / 2, SETUP_SUBPIXELS / 2)));
        values[1][i] = values[0][i] + util_ints_all(edges[i].a) * 4;
        values[2][i] = values[0][i] + util_ints_all(edges[i].b) * 4;
        values[3][i] = values[1][i] + util_ints_all(edges[i].b) * 4;
    }

    uint64_t in_box =
        (from_column[box.x0 - x] ^ from_column[box.x1 - x + 1]) & (from_row[box.y0 - y] ^ from_row[box.y1 - y + 1]);
    uint32_t position = (uint32_t)(y / 4 * ABI_TILE_BLOCKS + x / 4);
#pragma GCC unroll 4
    for (uint32_t block = 0; block < 4; block++) {
        uint32_t pixels = (uint16_t)(in_box >> 16 * block) & ~lanes_outside(slopes, values[block], 3);
        out = append(out, planes_offset_bytes, position + block % 2 + block / 2 * ABI_TILE_BLOCKS, pixels, NULL, 1);
    }
    return out;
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

static ALWAYS_INLINE uint32_t cover_span(struct raster_tile *tile, const struct raster_span *span,
                                         const struct walk *walk, uint32_t next, uint32_t edge_count, uint32_t samples)
{
    enum { PREFETCH_AHEAD = 8 };
    const struct setup_primitive *primitives = span->bins->primitives;
    const uint32_t *indices = span->bin->primitives, count = span->bin->count;
    uint8_t *out = &tile->list[tile->list_bytes];
    const uint8_t *limit = &tile->list[RASTER_LIST_BYTES - raster_primitive_bytes(samples)];
    for (; next < count && out <= limit; next++) {
        const struct setup_primitive *ahead = &primitives[indices[MIN(next + PREFETCH_AHEAD, count - 1)]];
        __builtin_prefetch(&ahead->planes);
        __builtin_prefetch(&ahead->shape);

        const struct setup_shape *shape = &primitives[indices[next]].shape;
        uint32_t planes_offset_bytes = indices[next] * (uint32_t)sizeof(*primitives);
        struct extent box = {
            .x0 = MAX(shape->box.x0 - walk->tile_x, 0),
            .y0 = MAX(shape->box.y0 - walk->tile_y, 0),
            .x1 = MIN(shape->box.x1 - walk->tile_x, ABI_TILE_PIXELS - 1),
            .y1 = MIN(shape->box.y1 - walk->tile_y, ABI_TILE_PIXELS - 1),
        };
        if (UNLIKELY(((box.x1 - box.x0) | (box.y1 - box.y0)) < 0)) /* A bin may have several tiles. */
            continue;
        if (edge_count == 3 && samples == 1 && ((box.x1 - (box.x0 & ~3)) | (box.y1 - (box.y0 & ~3))) < 8)
            out = cover_small(walk, shape, box, planes_offset_bytes, out);
        else
            out = cover_rows(walk, shape, box, planes_offset_bytes, out, edge_count, samples);
    }
    tile->list_bytes = (uint32_t)(out - tile->list);
    return next;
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

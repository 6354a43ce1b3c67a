/* Coverage of a primitive of any size, in two steps. Each row of stamps is classed as a whole, a lane for each stamp,
 * and its covered stamps are listed at once. Then the stamps that an edge crosses are tested for each sample.
 *
 * An edge that leaves the whole box on one side is settled first. Any other is near zero somewhere in the box, and the
 * guard band limits its slopes, so its values there fit 32 bits. Arithmetic wraps, and lanes outside the box are
 * masked.
 *
 * Stamps behind the tile's depth bounds are dropped before either, and the first step tightens those where it covers.
 */
#include "raster/cover_internal.h"

enum { LANES = UTIL_SIMD_LANES, SLICES = ABI_LANES / LANES };
enum { FAR_INSIDE = 1 << 24 }; /* Any edge that is not this far away may as well be evaluated. */
_Static_assert(4LL * SETUP_GUARD_PIXELS * SETUP_SUBPIXELS * (ABI_TILE_PIXELS + 4) + FAR_INSIDE <= INT32_MAX,
               "edges fit 32 bits");

/* The pixels of the first lanes, which are at most two rows of a stamp; the other lanes repeat their pattern. */
static const int32_t lane_x[8] = {0, 1, 0, 1, 2, 3, 2, 3}, lane_y[8] = {0, 0, 1, 1, 0, 0, 1, 1};
static const int32_t stamp_x[ABI_TILE_STAMPS] = {0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60};

struct edge {
    int32_t a, b;
    int64_t c; /* In subpixels, at the corner of a chosen pixel. */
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

/* An edge function over the tile's stamps, by the greatest value that it has at any sample of each. */
struct stamp_edge {
    util_uints row[SLICES]; /* Of the row being classed. */
    util_uints row_step, to_least;
    util_uints to_lanes[SLICES]; /* From the greatest value to each lane's at the first sample. */
    int32_t to_samples[ABI_MAX_SAMPLES];
};

/* `edge` is measured from the first row's first pixel. Returns false if the whole box is outside it. */
static ALWAYS_INLINE bool start_edge(const struct walk *walk, struct edge edge, struct extent box, uint32_t samples,
                                     struct stamp_edge *out)
{
    int64_t value = at_sample(edge, walk->sample_x[0], walk->sample_y[0]);
    int32_t least = 0, greatest = 0;
    out->to_samples[0] = 0;
#pragma GCC unroll 4
    for (uint32_t i = 1; i < samples; i++) {
        out->to_samples[i] = (int32_t)(at_sample(edge, walk->sample_x[i], walk->sample_y[i]) - value);
        least = MIN(least, out->to_samples[i]);
        greatest = MAX(greatest, out->to_samples[i]);
    }

    int64_t corner = value + (int64_t)edge.a * box.x0 + (int64_t)edge.b * (box.y0 & 3);
    int32_t across = edge.a * (box.x1 - box.x0), down = edge.b * (box.y1 - box.y0);
    if (corner + MAX(across, 0) + MAX(down, 0) + greatest < 0)
        return false;
    if (corner + MIN(across, 0) + MIN(down, 0) + least > FAR_INSIDE) {
        *out = (struct stamp_edge){0};
        return true;
    }

    least += 3 * (MIN(edge.a, 0) + MIN(edge.b, 0));
    greatest += 3 * (MAX(edge.a, 0) + MAX(edge.b, 0));
    out->row_step = (util_uints)util_ints_all(4 * edge.b);
    out->to_least = (util_uints)util_ints_all(least - greatest);
    util_ints first_lanes = edge.a * util_ints_load(lane_x) + edge.b * util_ints_load(lane_y);
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < ABI_LANES; lane += LANES) {
        int32_t to_slice = edge.a * (int32_t)abi_lane_x(lane) + edge.b * (int32_t)abi_lane_y(lane);
        out->row[lane / LANES] = (util_uints)(edge.a * util_ints_load(&stamp_x[lane])) + (uint32_t)(value + greatest);
        out->to_lanes[lane / LANES] = (util_uints)(first_lanes + (to_slice - greatest));
    }
    return true;
}

/* The primitive's depth over a row of stamps, negated if the greater depth is the nearer. */
struct stamp_depths {
    util_floats nearest[SLICES];
    util_floats row_step, to_farthest;
    util_floats limit; /* Depths beyond this are clamped to it. */
};

static ALWAYS_INLINE void start_depths(const struct walk *walk, const struct abi_planes *planes, int32_t y,
                                       struct stamp_depths *out)
{
    float sign = walk->draw->depth_sign, dx = sign * planes->z.dx, dy = sign * planes->z.dy;
    float from_x = (float)(walk->tile_x - planes->origin_x), from_y = (float)(walk->tile_y + y - planes->origin_y);
    float run = __builtin_fabsf(dx) * (__builtin_fabsf(from_x) + ABI_TILE_PIXELS);
    float rise = __builtin_fabsf(dy) * (__builtin_fabsf(from_y) + ABI_TILE_PIXELS);
    /* More than all the roundings here, in the routines, and to the attachment's format. */
    float error = (__builtin_fabsf(planes->z.origin) + run + rise) * 0x1p-18F + walk->draw->setup.target->depth_unit;
    float reach = 2 * (__builtin_fabsf(dx) + __builtin_fabsf(dy)) + error; /* From a stamp's middle. */
    float first = sign * planes->z.origin + dx * (from_x + 1.5F) + dy * (from_y + 1.5F) - reach;
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < ABI_LANES; lane += LANES)
        out->nearest[lane / LANES] = dx * util_ints_to_floats(util_ints_load(&stamp_x[lane])) + first;
    out->row_step = (util_floats){0} + 4 * dy;
    out->to_farthest = (util_floats){0} + 2 * reach;
    out->limit = (util_floats){0} + (sign > 0 ? 1.0F : 0.0F);
}

/* Finds the hidden stamps of each row, and returns whether any in these columns is not. */
static ALWAYS_INLINE bool find_hidden(const struct stamp_depths *depths, const float *bounds, uint32_t first_row,
                                      uint32_t last_row, uint32_t columns, uint16_t hidden[ABI_TILE_STAMPS])
{
    util_floats down = {0};
    uint32_t visible = 0;
    for (uint32_t row = first_row; row <= last_row; row++, down += depths->row_step) {
        uint32_t behind = 0;
#pragma GCC unroll 4
        for (uint32_t lane = 0; lane < ABI_LANES; lane += LANES) {
            util_floats here;
            memcpy(&here, &bounds[row * ABI_TILE_STAMPS + lane], sizeof(here));
            behind |= util_sign_bits(depths->nearest[lane / LANES] + down > here) << lane;
        }
        hidden[row] = (uint16_t)behind;
        visible |= ~behind;
    }
    return visible & columns;
}

/* Gives the stamps in `covered` the primitive's depth, so many rows down, if that is nearer.
 *
 * A bound is never put beyond the range that depths are clamped to, where comparing with it would say too much. */
static ALWAYS_INLINE void tighten_bounds(const struct stamp_depths *depths, uint32_t rows_down, float *row_bounds,
                                         uint32_t covered)
{
    static const int32_t bits[ABI_TILE_STAMPS] = {1,   2,   4,    8,    16,   32,   64,    128,
                                                  256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    const util_floats to_farthest = depths->row_step * (float)rows_down + depths->to_farthest;
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < ABI_LANES; lane += LANES) {
        util_floats bounds, farthest = depths->nearest[lane / LANES] + to_farthest;
        memcpy(&bounds, &row_bounds[lane], sizeof(bounds));
        util_ints tighter = (farthest < bounds) & (farthest < depths->limit) & (farthest > depths->limit - 1) &
                            ((util_ints_load(&bits[lane]) & (int32_t)covered) != 0);
        util_ints updated = util_ints_select(tighter, (util_ints)farthest, (util_ints)bounds);
        memcpy(&row_bounds[lane], &updated, sizeof(updated));
    }
}

/* Each edge's greatest value in each stamp that has been classed. */
typedef int32_t stamp_values[MAX_EDGES][RASTER_STAMPS];

/* Finds the stamps of a row that have no sample inside, and those that have one outside; then steps down. */
static ALWAYS_INLINE void class_row(struct stamp_edge *edges, uint32_t edge_count, uint32_t position,
                                    stamp_values values, uint32_t *empty, uint32_t *crossed)
{
#pragma GCC unroll 4
    for (uint32_t slice = 0; slice < SLICES; slice++) {
        util_uints greatest = {0}, least = {0};
#pragma GCC unroll 4
        for (uint32_t i = 0; i < edge_count; i++) {
            memcpy(&values[i][position + slice * LANES], &edges[i].row[slice], sizeof(util_uints));
            greatest |= edges[i].row[slice];
            least |= edges[i].row[slice] + edges[i].to_least;
            edges[i].row[slice] += edges[i].row_step;
        }
        *empty |= util_sign_bits((util_ints)greatest) << slice * LANES;
        *crossed |= util_sign_bits((util_ints)least) << slice * LANES;
    }
}

static ALWAYS_INLINE uint8_t *append_covered(const struct walk *walk, uint32_t planes_offset_bytes, uint32_t position,
                                             uint32_t columns, uint32_t samples, uint8_t *out)
{
    /* They are nearly always one run, which is written whole, and then cut to its length. */
    uint32_t first = (uint32_t)__builtin_ctz(columns | 1U << ABI_TILE_STAMPS), run = columns >> first;
    if (samples == 1 && LIKELY(!(run & (run + 1)))) {
        typedef uint64_t entries __attribute__((vector_size(sizeof(util_ints))));
        entries stamps = (entries){0} + stamp_bits(planes_offset_bytes, position + first, ABI_ALL_LANES);
        for (uint32_t i = 0; i < LANES / 2; i++)
            stamps[i] += stamp_bits(0, i, 0);
#pragma GCC unroll 8
        for (size_t i = 0; i < ABI_TILE_STAMPS; i += LANES / 2, stamps += stamp_bits(0, LANES / 2, 0))
            memcpy(out + i * sizeof(struct abi_stamp), &stamps, sizeof(stamps));
        return out + (size_t)__builtin_ctz(~run) * sizeof(struct abi_stamp);
    }
    UTIL_FOR_EACH_BIT(column, columns)
        out = append(out, planes_offset_bytes, position + (uint32_t)column, ABI_ALL_LANES, walk->all_samples, samples);
    return out;
}

/* The lanes of a stamp that are outside an edge at one sample. */
static ALWAYS_INLINE uint32_t lanes_outside(const struct stamp_edge *edges, uint32_t edge_count, stamp_values values,
                                            uint32_t position, uint32_t sample)
{
    uint32_t outside = 0;
#pragma GCC unroll 4
    for (uint32_t slice = 0; slice < SLICES; slice++) {
        util_uints any = {0};
#pragma GCC unroll 4
        for (uint32_t i = 0; i < edge_count; i++)
            any |= edges[i].to_lanes[slice] + (uint32_t)values[i][position] +
                   (uint32_t)(sample ? edges[i].to_samples[sample] : 0);
        outside |= util_sign_bits((util_ints)any) << slice * LANES;
    }
    return outside;
}

static ALWAYS_INLINE uint8_t *cover(const struct walk *walk, const struct setup_primitive *primitive, struct extent box,
                                    uint32_t planes_offset_bytes, uint8_t *out, uint32_t edge_count, uint32_t samples)
{
    const uint32_t first_row = (uint32_t)box.y0 / 4, last_row = (uint32_t)box.y1 / 4;
    const uint32_t first_column = (uint32_t)box.x0 / 4, last_column = (uint32_t)box.x1 / 4;
    const uint32_t columns = (2U << last_column) - (1U << first_column);
    struct stamp_depths depths = {0};
    uint16_t hidden[ABI_TILE_STAMPS] = {0};
    if (walk->depth_bounds) {
        start_depths(walk, &primitive->planes, box.y0 & ~3, &depths);
        if (!find_hidden(&depths, walk->depth_bounds, first_row, last_row, columns, hidden))
            return out;
    }
    const bool tightens = walk->depth_bounds && walk->draw->tightens_depth;

    struct edge exact[MAX_EDGES];
    make_edges(&primitive->shape, edge_count == 3 ? SETUP_OUTLINE_TRIANGLE : walk->draw->setup.outline, walk->tile_x,
               walk->tile_y + (box.y0 & ~3), exact);
    struct stamp_edge edges[MAX_EDGES];
#pragma GCC unroll 4
    for (uint32_t i = 0; i < edge_count; i++) {
        if (!start_edge(walk, exact[i], box, samples, &edges[i]))
            return out;
    }

    /* The lanes of each column and row of stamps that are in the box. */
    uint16_t in_column[ABI_TILE_STAMPS], in_row[ABI_TILE_STAMPS];
    memset(in_column, 0xff, sizeof(in_column));
    memset(in_row, 0xff, sizeof(in_row));
    in_column[first_column] = (uint16_t)from_column[box.x0 & 3];
    in_column[last_column] &= (uint16_t)~from_column[(box.x1 & 3) + 1];
    in_row[first_row] = (uint16_t)from_row[box.y0 & 3];
    in_row[last_row] &= (uint16_t)~from_row[(box.y1 & 3) + 1];
    const uint32_t cut_columns = (uint32_t)((box.x0 & 3) != 0) << first_column | (uint32_t)((box.x1 & 3) != 3)
                                                                                     << last_column;

    _Alignas(util_ints) stamp_values values;
    uint64_t to_test[RASTER_STAMPS / 64] = {0};
    for (uint32_t row = first_row; row <= last_row; row++) {
        uint32_t position = row * ABI_TILE_STAMPS, empty = ~columns | hidden[row];
        uint32_t crossed = cut_columns | -(uint32_t)(in_row[row] != ABI_ALL_LANES);
        class_row(edges, edge_count, position, values, &empty, &crossed);
        const uint32_t covered = ~(empty | crossed);
        if (tightens && covered)
            tighten_bounds(&depths, row - first_row, &walk->depth_bounds[position], covered);
        out = append_covered(walk, planes_offset_bytes, position, covered, samples, out);
        to_test[row / 4] |= (uint64_t)(crossed & ~empty) << position % 64;
    }

    for (uint32_t word = first_row / 4; word <= last_row / 4; word++) {
        UTIL_FOR_EACH_BIT(bit, to_test[word]) {
            uint32_t position = 64 * word + (uint32_t)bit, pixels = 0;
            uint32_t in_box = in_column[position % ABI_TILE_STAMPS] & in_row[position / ABI_TILE_STAMPS];
            uint64_t masks[RASTER_MASK_WORDS] = {0};
#pragma GCC unroll 4
            for (uint32_t sample = 0; sample < samples; sample++) {
                uint32_t inside = in_box & ~lanes_outside(edges, edge_count, values, position, sample);
                if (samples > 1)
                    inside &= (uint32_t)(walk->all_samples[sample / 4] >> sample % 4 * 16);
                masks[sample / 4] |= (uint64_t)inside << sample % 4 * 16;
                pixels |= inside;
            }
            out = append(out, planes_offset_bytes, position, pixels, masks, samples);
        }
    }
    return out;
}

uint8_t *UTIL_ISA_NAME(raster_cover_large)(const struct walk *walk, const struct setup_primitive *primitive,
                                           const struct extent *box, uint32_t planes_offset_bytes, uint8_t *out)
{
    /* The usual cases get code of their own. */
    uint32_t samples = walk->draw->samples;
    bool triangles = walk->draw->setup.outline == SETUP_OUTLINE_TRIANGLE;
    if (triangles && samples == 1)
        return cover(walk, primitive, *box, planes_offset_bytes, out, 3, 1);
    if (triangles && samples == 4)
        return cover(walk, primitive, *box, planes_offset_bytes, out, 3, 4);
    if (samples == 1)
        return cover(walk, primitive, *box, planes_offset_bytes, out, MAX_EDGES, 1);
    return cover(walk, primitive, *box, planes_offset_bytes, out, MAX_EDGES, samples);
}

/* Coverage of whole pixels: those that an outline touches, or those that lie inside it.
 *
 * A square and a convex outline meet unless an edge of one separates them. The square's edges are the primitive's box.
 * Each edge of the outline is tested at the square's innermost corner, or for containment at its outermost, and so
 * leaves one run of pixels in each row. */
#include "raster/internal.h"
#include <stdlib.h>
#include <string.h>

static int64_t divide_down(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

/* The pixels of a tile's row that pass every edge, from `first` to `last`. `reach` is half a square's side in
 * subpixels, or its negative for containment. A contained pixel keeps a subpixel away from the edges, which snapping
 * may have moved. */
static uint64_t row_of(const struct setup_hull *hull, int32_t reach, int32_t tile_x, int32_t y, int64_t first,
                       int64_t last)
{
    for (uint32_t i = 0; i < hull->count && first <= last; i++) {
        const int32_t *from = hull->corners[i], *to = hull->corners[(i + 1) % hull->count];
        const int64_t a = from[1] - to[1], b = to[0] - from[0];
        const int64_t value = a * (tile_x * SETUP_SUBPIXELS + SETUP_SUBPIXELS / 2 - from[0]) +
                              b * (y * SETUP_SUBPIXELS + SETUP_SUBPIXELS / 2 - from[1]) + (llabs(a) + llabs(b)) * reach;
        if (a > 0)
            first = MAX(first, -divide_down(value, a * SETUP_SUBPIXELS));
        else if (a < 0)
            last = MIN(last, divide_down(value, -a * SETUP_SUBPIXELS));
        else if (value < 0)
            return 0;
    }
    return first <= last ? UINT64_MAX << first & UINT64_MAX >> (63 - last) : 0;
}

static uint64_t covered_row(const struct setup_state *state, const struct setup_primitive *primitive,
                            struct setup_box box, int32_t y)
{
    const struct setup_hull *hull = primitive->shape.hull;
    const int32_t tile_x = box.x0 & -ABI_TILE_PIXELS, first = box.x0 - tile_x, last = box.x1 - tile_x;
    const bool contained = primitive->planes.flags & ABI_PLANES_FULLY_COVERED;
    const uint64_t inside = hull->count > 2 && (contained || state->tells_full_coverage)
                                ? row_of(hull, -SETUP_SUBPIXELS / 2 - 1, tile_x, y, first, last)
                                : 0;
    return contained ? inside : row_of(hull, state->reach_subpixels, tile_x, y, first, last) & ~inside;
}

static void append(struct raster_tile *tile, const struct raster_draw *draw, struct abi_stamp stamp)
{
    uint16_t masks[ABI_MAX_SAMPLES] = {0};
    for (uint32_t sample = 0; sample < draw->samples; sample++)
        masks[sample] = draw->sample_mask >> sample & 1 ? stamp.pixels : 0;
    uint8_t *entry = &tile->list[tile->list_bytes];
    memcpy(entry, &stamp, sizeof(stamp));
    memcpy(entry + sizeof(stamp), masks, abi_stamp_bytes(draw->samples) - sizeof(stamp));
    tile->list_bytes += abi_stamp_bytes(draw->samples);
}

static void cover(struct raster_tile *tile, const struct raster_span *span, uint32_t index)
{
    const struct setup_primitive *primitive = &span->bins->primitives[index];
    const struct setup_box box = setup_box_intersect(primitive->shape.box, tile->box);
    if (setup_box_is_empty(box))
        return;

    for (int32_t top = box.y0 & ~3; top <= box.y1; top += 4) {
        uint64_t rows[4] = {0};
        for (int32_t y = MAX(top, box.y0); y <= MIN(top + 3, box.y1); y++)
            rows[y - top] = covered_row(&span->draw->setup, primitive, box, y);
        const uint64_t any = rows[0] | rows[1] | rows[2] | rows[3];
        UTIL_FOR_EACH_BIT(x, (any | any >> 1 | any >> 2 | any >> 3) & UINT64_MAX / 15) {
            struct abi_stamp stamp = {
                index * (uint32_t)sizeof(*primitive),
                (uint16_t)((uint32_t)top % ABI_TILE_PIXELS / 4 * ABI_TILE_STAMPS + (uint32_t)x / 4)};
            for (uint32_t lane = 0; lane < ABI_LANES; lane++)
                stamp.pixels |= (uint16_t)((rows[abi_lane_y(lane)] >> (x + abi_lane_x(lane)) & 1) << lane);
            append(tile, span->draw, stamp);
        }
    }
}

uint32_t raster_cover_conservatively(struct raster_tile *tile, const struct raster_span *span, uint32_t first)
{
    const uint32_t limit_bytes = RASTER_LIST_BYTES - raster_primitive_bytes(span->draw->samples);
    for (; first < span->bin.count && tile->list_bytes <= limit_bytes; first++)
        cover(tile, span, span->bin.primitives[first]);
    return first;
}

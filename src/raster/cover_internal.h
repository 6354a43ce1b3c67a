/* Exact coverage: which samples of each stamp of a tile lie inside a primitive's outline.
 *
 * An edge function is a * x + b * y + c over subpixels, with the top-left rule folded into c. The same sample of all
 * pixels lies on a lattice of whole pixels, so c can be divided by the pixel's size, rounding down, without changing a
 * sign. What is left fits 32 bits within a tile (cover_large.c), and 16 bits within a small primitive (cover.c). */
#pragma once
#include "raster/internal.h"
#include "util/simd.h"

/* The lanes of a square of 2x2 stamps, 16 bits for each, from a column or row of its pixels on. */
#define FROM_COLUMN(x) ((x) <= 0 ? 0xffffULL : (x) == 1 ? 0xfafaULL : (x) == 2 ? 0xf0f0ULL : (x) == 3 ? 0xa0a0ULL : 0)
#define FROM_ROW(y) ((y) <= 0 ? 0xffffULL : (y) == 1 ? 0xffccULL : (y) == 2 ? 0xff00ULL : (y) == 3 ? 0xcc00ULL : 0)
#define COLUMNS(x) ((FROM_COLUMN(x) | FROM_COLUMN((x) - 4) << 16) * 0x100000001)
#define ROWS(y) ((FROM_ROW(y) | FROM_ROW((y) - 4) << 32) * 0x10001)
#define UP_TO_EIGHT(X) {X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7), X(8)}
static const uint64_t from_column[] = UP_TO_EIGHT(COLUMNS), from_row[] = UP_TO_EIGHT(ROWS);

enum { MAX_EDGES = 4 };

/* A box in the tile's own pixels. */
struct extent {
    int32_t x0, y0, x1, y1;
};

/* What does not change over a span. */
struct walk {
    const struct raster_draw *draw;
    int32_t tile_x, tile_y;
    int32_t first_y, last_y; /* The tile's rows of pixels that are being drawn. */
    uint32_t sample_mask;
    int32_t sample_x[ABI_MAX_SAMPLES], sample_y[ABI_MAX_SAMPLES]; /* Subpixels from the pixel's corner. */
    uint64_t all_samples[RASTER_MASK_WORDS];                      /* The masks of a covered stamp. */
    float *depth_bounds;                                          /* The tile's, if the draw can use them. */
};

/* A struct abi_stamp as one word. */
static ALWAYS_INLINE uint64_t stamp_bits(uint32_t planes_offset_bytes, uint32_t position, uint32_t pixels)
{
    return planes_offset_bytes | (uint64_t)position << 32 | (uint64_t)pixels << 48;
}

/* Writes an entry, and keeps it unless it is empty. */
static ALWAYS_INLINE uint8_t *append(uint8_t *out, uint32_t planes_offset_bytes, uint32_t position, uint32_t pixels,
                                     const uint64_t *masks, uint32_t samples)
{
    uint64_t stamp = stamp_bits(planes_offset_bytes, position, pixels);
    memcpy(out, &stamp, sizeof(stamp));
    for (uint32_t word = 0; word < abi_sample_mask_words(samples); word++)
        memcpy(out + sizeof(stamp) + word * sizeof(*masks), &masks[word], sizeof(*masks));
    return out + (size_t)(pixels != 0) * abi_stamp_bytes(samples);
}

/* The lanes of stamp `index` of a row or column that lie from pixel `first` to `last`. */
static ALWAYS_INLINE uint32_t lanes_between(const uint64_t *from, int32_t index, int32_t first, int32_t last)
{
    return (uint16_t)(from[MAX(first - 4 * index, 0)] ^ from[MIN(last + 1 - 4 * index, 4)]);
}

/* Appends any primitive's stamps, and returns the list's new end. */
uint8_t *UTIL_ISA_NAME(raster_cover_large)(const struct walk *walk, const struct setup_primitive *primitive,
                                           const struct extent *box, uint32_t planes_offset_bytes, uint8_t *out);

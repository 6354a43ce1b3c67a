/* The routine behind blits and resolves. One call fills a run of 4x4 stamps of the target, with a lane for each texel
 * of a stamp. The caller works out all that depends on the row, so the routine only moves along x. */
#pragma once
#include "compiler/lower/recipe.h"
#include "format/layout.h"

/* How a stamp of the target finds its source texels. */
enum lower_blit_path {
    LOWER_BLIT_NEAREST,
    LOWER_BLIT_BILINEAR,
    LOWER_BLIT_TRILINEAR,
    LOWER_BLIT_SAME_STAMP, /* They are one stamp of a tiled source. */
    LOWER_BLIT_HALVE,      /* Each texel is the mean of one quad, from 2x2 stamps of the source. */
};

UTIL_BYTES_BEGIN
struct lower_blit_key {
    VkFormat source_format, target_format; /* Of one plane each. */
    VkResolveModeFlagBits extreme;         /* The least or the greatest sample is taken; with zero, their mean. */
    uint8_t path;                          /* enum lower_blit_path */
    uint8_t samples;                       /* That are read of the source. */
    uint8_t source_tiling, target_tiling;  /* enum format_tiling */
};
UTIL_BYTES_END
UTIL_ASSERT_FITS(LOWER_BLIT_HALVE, 8);
UTIL_ASSERT_FITS(FORMAT_TILING_COUNT - 1, 8);

/* Lanes are in quad order, unless the target is linear and the source does not ask for that. */
static inline bool lower_blit_goes_by_rows(const struct lower_blit_key *key)
{
    const bool reads_quads = key->path >= LOWER_BLIT_SAME_STAMP && key->source_tiling == FORMAT_TILED;
    return key->target_tiling == FORMAT_LINEAR && !reads_quads;
}

struct lower_blit_arguments {
    /* The addresses of column 0 in each lane's source rows: by near and far sheet, then upper and lower row. The paths
     * that read whole stamps take lane 0's alone, as the address of the first stamp. */
    uint64_t source_rows[2][2][ABI_LANES];
    uint32_t rows_in_block[2][ABI_LANES]; /* For a compressed source. */
    float lower_row_weights[ABI_LANES];
    float far_sheet_weight;
    uint32_t last_source_x;
    uint32_t source_row_stride_bytes;
    uint64_t sample_stride_bytes;
    /* The centre of target column x is at (x - first_x + 0.5) * x_scale + x_origin in the source. */
    float x_scale, x_origin;

    uint64_t target_row; /* The address of column 0 in the stamps' first row. */
    uint32_t target_row_stride_bytes;
    /* What is written: these columns, and a bit for each lane whose row is. LOWER_BLIT_HALVE takes whole stamps. */
    uint32_t first_x, end_x, row_lanes;
};

extern const struct lower_recipe lower_blit_recipe;

/* What the rasterizer hands to the routines that test, shade and resolve the fragments of one tile.
 *
 * A tile is made of stamps of 4x4 pixels, and a stamp of four quads. Lane i is pixel (i & 1 | i >> 1 & 2,
 * i >> 1 & 1 | i >> 2 & 2) of its stamp, which is also the order of its texels in memory. */
#pragma once
#include "abi/limits.h"
#include "format/layout.h"

enum {
    ABI_TILE_SHIFT = 6,
    ABI_TILE_PIXELS = 1 << ABI_TILE_SHIFT,
    ABI_TILE_STAMPS = ABI_TILE_PIXELS / 4, /* In a row. */
    ABI_RANK_SHIFT = 5,
};

enum abi_attachment {
    ABI_ATTACHMENT_DEPTH = ABI_MAX_COLOR_ATTACHMENTS,
    ABI_ATTACHMENT_STENCIL,
    ABI_ATTACHMENT_COUNT,
};

static inline uint32_t abi_lane_x(uint32_t lane)
{
    return (lane & 1) | (lane >> 1 & 2);
}

static inline uint32_t abi_lane_y(uint32_t lane)
{
    return (lane >> 1 & 1) | (lane >> 2 & 2);
}

/* A sample pattern has a byte for each sample, sample 0 lowest: x | y << 4 in sixteenths of a pixel. x is axis 0. */
static inline uint32_t abi_sample_sixteenths(uint64_t pattern, uint32_t sample, uint32_t axis)
{
    return pattern >> (8 * sample + 4 * axis) & 15;
}

/* origin + dx * x + dy * y, where x and y are pixels from the centre of the primitive's origin pixel. */
struct abi_plane {
    float origin, dx, dy;
};

enum {
    ABI_PLANES_VIEWPORT_BITS = 4,
    ABI_PLANES_BACK_FACING = 1 << ABI_PLANES_VIEWPORT_BITS,
    ABI_PLANES_REBASED = ABI_PLANES_BACK_FACING << 1,   /* The vertices are stand-ins; see ABI_OWN_OFFSET_BYTES. */
    ABI_PLANES_FULLY_COVERED = ABI_PLANES_REBASED << 1, /* It is drawn only in the pixels that it contains. */
};
static_assert(ABI_MAX_VIEWPORTS <= 1 << ABI_PLANES_VIEWPORT_BITS, "a viewport's index fits the flags");

/* All that is interpolated over a primitive, in four groups of four words. An attribute is
 * a0 + (u * (a1 - a0) + v * (a2 - a0)) / q, and vertex 0 is the provoking one.
 *
 * A point has one vertex three times, and its PointCoord in u / q and v / q. */
struct abi_planes {
    struct abi_plane z;
    uint16_t origin_x, origin_y;
    struct abi_plane q;      /* 1 / w */
    uint16_t vertex0, flags; /* The viewport's index, and the flags above. */
    struct abi_plane u;
    uint16_t vertex1, vertex2;
    struct abi_plane v;
    uint32_t id;
};

/* A primitive may carry a record of its own, this far from its planes. A rebased triangle has the abi_planes of its
 * three original vertices there, and a smooth line has the struct below. */
enum { ABI_OWN_OFFSET_BYTES = 96 };

/* Distances from the line's middle, in pixels. */
struct abi_smooth_line {
    struct abi_plane across;
    float half_width;
    struct abi_plane along;
    float half_length;
};

/* The pixels of one stamp that one primitive covers. In a list, each is followed by abi_sample_mask_words() words of
 * 64 bits, which hold a mask of 16 lanes for each sample. */
struct abi_stamp {
    uint32_t planes_offset_bytes;
    uint16_t position; /* The stamp's index in its tile, row by row. */
    uint16_t pixels;   /* A bit for each lane with a covered sample. */
};

static inline uint32_t abi_sample_mask_words(uint32_t samples)
{
    return samples > 1 ? DIV_ROUND_UP(samples, 4) : 0;
}

static inline uint32_t abi_stamp_bytes(uint32_t samples)
{
    return (uint32_t)sizeof(struct abi_stamp) + 8 * abi_sample_mask_words(samples);
}

/* Four quads from anywhere in the tile, each with a primitive of its own. No quad that has pixels is there twice, and
 * the others name a valid primitive and a quad that is in the attachments. */
struct abi_quads {
    uint32_t planes_offset_bytes[4];
    uint32_t positions[4]; /* 4 * the stamp's position + the quad's index in it */
    _Alignas(8) uint16_t samples[ABI_MAX_SAMPLES];
};

/* The state that routines read, rather than being built for. */
struct abi_fragment_constants {
    uint64_t sample_pattern;
    float blend[4];
    float depth_bounds[2];
    struct abi_stencil_face {
        uint32_t compare_mask, write_mask, reference;
    } stencil[2]; /* Front, back. */
    struct abi_depth_range {
        float min, max;
    } depth_ranges[]; /* One for each viewport. */
};

struct abi_fragment_results {
    uint32_t kept_bytes;                  /* What the tests left of a list of stamps. */
    uint32_t samples_passed, invocations; /* Routines that count add to these. */
};

struct abi_fragment_arguments {
    struct format_surface surfaces[ABI_ATTACHMENT_COUNT]; /* Tiled, and from the tile's first pixel on. */
    /* For ranked tests: a word for each sample, with the rank of the primitive that wrote its depth. A primitive's is
     * first_rank + (the offset of its planes >> ABI_RANK_SHIFT), and below 2^31. */
    struct format_surface ranks;
    uint32_t first_rank;
    const struct abi_fragment_constants *constants;
    const struct abi_resources *resources;
    const void *planes;
    const uint32_t *vertices;
    const uint8_t *shading_rates; /* The attachment's, for each stamp. */
    struct abi_fragment_results *results;
    void *list; /* Of abi_stamp or abi_quads, not empty. */
    uint32_t list_bytes;
    uint32_t tile_x, tile_y; /* In pixels. */
    uint32_t layer, view_index;
};

struct abi_resolve_arguments {
    struct format_surface source, destination;
    uint32_t x0, y0, x1, y1; /* Pixels of the tile, the last ones included. */
};

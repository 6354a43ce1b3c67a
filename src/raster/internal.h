/* What the files of the rasterizer share.
 *
 * A tile takes its share of each batch through four steps. Coverage (cover.c) lists the stamps that each primitive
 * touches. The tests routine thins that list and writes depth and stencil. The list then waits (tile.c), so that later
 * opaque fragments can hide those in it. What is left is shaded (shade.c), as whole stamps or packed quads. */
#pragma once
#include "compiler/lower/fragment/fragment.h"
#include "format/layout.h"
#include "raster/raster.h"

enum {
    RASTER_STAMPS = ABI_TILE_STAMPS * ABI_TILE_STAMPS, /* In a tile. */
    RASTER_QUADS = 4 * RASTER_STAMPS,
    RASTER_MASK_WORDS = ABI_MAX_SAMPLES / 4,
    RASTER_LIST_BYTES = 128 << 10,
    RASTER_MAX_SEGMENTS = 512,
    RASTER_FEW_PRIMITIVES = 8, /* A span with no more is over before a prefetch of its own could help. */
    RASTER_MAX_PACKED = 512,   /* Quads that wait to be shaded together. */
};

struct raster_draw {
    struct setup_state setup;
    struct abi_fragment_constants *constants;
    struct raster_counters *counters;
    uint32_t samples, sample_mask;

    struct program_routine *tests; /* NULL if there are none, or they surround the shader. */
    struct program_shader *shader; /* NULL if it would have no effect. */
    /* For stamps and for packed quads; built by the first tile that needs each. */
    _Atomic(struct program_routine *) shade[2];
    struct lower_fragment_key key;

    bool can_wait; /* Shading affects nothing but the colours of its own samples. */
    bool opaque;   /* It also replaces them all. */
    /* For the tile's depth bounds. The sign is 1 if only lesser depths pass, -1 if only greater ones, or else 0. */
    float depth_sign;
    bool writes_depth, culls_by_depth, tightens_depth;
    bool reads_attachments;
    uint8_t most_split_quads; /* Stamps with more quads than this are shaded whole. */
};

struct raster_clear {
    struct setup_box box;
    uint32_t attachment;
    uint32_t texel[FORMAT_MAX_TEXEL_WORDS];
};

/* One batch's share of one bin, or a clear. */
struct raster_span {
    struct raster_draw *draw;
    union {
        const struct setup_bins *bins;
        const struct raster_clear *clear; /* Without a draw. */
    };
    struct setup_bin bin;
};

/* What this flush does with an attachment in each tile. */
struct raster_plan {
    bool clear, discard; /* With `clear_texel` before drawing; with poison after it. */
    /* Drawn in the seat's memory, because the image is linear or will never see the result. */
    bool staged;
    bool transient;
    size_t staging_offset_bytes;
    uint32_t clear_texel[FORMAT_MAX_TEXEL_WORDS];
    struct program_routine *resolve;
};

/* A run of the waiting list that has one span's stamps. */
struct raster_segment {
    const struct raster_span *span;
    uint32_t first_byte, size_bytes;
};

/* The quads of one segment that wait for a group of four. */
struct raster_packer {
    struct raster_quad {
        uint32_t planes_offset_bytes, position;
        uint64_t masks[RASTER_MASK_WORDS]; /* The low nibble of each sample's mask. */
    } quads[RASTER_MAX_PACKED];
    struct abi_quads groups[RASTER_MAX_PACKED];
    uint8_t group_sizes[RASTER_MAX_PACKED + 1];
    /* One past the last group that has each quad of the tile, counting all the groups that there have been. */
    uint32_t next_groups[RASTER_QUADS];
    uint32_t groups_before;
    uint16_t waiting_pixels[RASTER_STAMPS];
};

/* The tile that one seat is drawing. */
struct raster_tile {
    const struct raster *raster;
    struct program_worker *worker;
    struct setup_box box; /* What it has of the render area. */
    uint32_t layer;
    struct abi_fragment_arguments arguments;
    uint8_t *staging;
    size_t staging_bytes;

    /* Hierarchical depth: no depth in a stamp, times the sign, is above its bound. There are none if the sign is 0. */
    float depth_sign;
    float depth_bounds[RASTER_STAMPS];

    uint32_t list_bytes, segment_count;
    uint32_t hiding_segments; /* Up to the last opaque one. */
    struct raster_segment segments[RASTER_MAX_SEGMENTS];
    uint64_t hidden[RASTER_STAMPS * RASTER_MASK_WORDS];
    struct raster_packer packer;
    _Alignas(8) uint8_t list[RASTER_LIST_BYTES];
};

/* cover.c: appends the stamps of a span's primitives to the tile's list, from primitive `first` on and while there is
 * room. Returns the primitive at which it stopped. */
typedef uint32_t raster_cover_fn(struct raster_tile *tile, const struct raster_span *span, uint32_t first);
UTIL_ISA_DECLARE(raster_cover_fn, raster_cover);

/* shade.c: shades all that waits in the tile's list, and empties it. */
typedef void raster_shade_fn(struct raster_tile *tile);
UTIL_ISA_DECLARE(raster_shade_fn, raster_shade);

struct raster {
    struct program_context *programs;
    struct util_pool *pool;
    struct program_worker *const *workers;
    struct raster_tile **tiles; /* One for each seat, from its first tile on. */
    raster_cover_fn *cover;
    raster_shade_fn *shade;

    struct raster_pass pass;
    struct setup_target target;
    uint32_t samples; /* Of the attachments; zero without any. */
    bool loaded;      /* The load operations are done. */

    /* What waits for the next flush. Item i lists span i until they are sorted. */
    struct raster_span *spans;
    struct setup_item *items, *spare_items;
    uint32_t span_count, span_capacity;
    struct util_arena arena;
    bool attachments_read;

    struct raster_plan plans[ABI_ATTACHMENT_COUNT];
    uint32_t attachment_mask;
    size_t staging_bytes, resolve_staging_offset_bytes;
};

/* The most that one primitive adds to a tile's list, and a row more, which is written but not kept. */
static inline uint32_t raster_primitive_bytes(uint32_t samples)
{
    return (RASTER_STAMPS + ABI_TILE_STAMPS) * abi_stamp_bytes(samples);
}

/* The vertices were written long ago, and a routine would wait for them one triangle at a time. */
static ALWAYS_INLINE void raster_prefetch_vertices(const struct raster_span *span, size_t planes_offset_bytes)
{
    const struct abi_planes *planes = (const void *)((const char *)span->bins->primitives + planes_offset_bytes);
    size_t stride_words = span->draw->setup.stride_words;
    const uint32_t *attributes = span->bins->vertices + 4;
    __builtin_prefetch(attributes + planes->vertex0 * stride_words);
    __builtin_prefetch(attributes + planes->vertex1 * stride_words);
    __builtin_prefetch(attributes + planes->vertex2 * stride_words);
}

/* raster.c */
void raster_out_of_memory(const struct raster *raster);

/* tile.c */
/* Runs one of the span's routines on a list, and adds to its draw's counters. Returns the bytes that tests kept. */
uint32_t raster_run(struct raster_tile *tile, const struct raster_span *span, struct program_routine *routine,
                    void *list, uint32_t list_bytes);
/* Draws the tile at this pixel with the spans that these items name. */
void raster_draw_tile(const struct raster *raster, uint32_t seat, uint32_t x, uint32_t y, uint32_t layer,
                      const struct setup_item *items, uint32_t item_count);

/* draw.c: NULL if it cannot be built. */
struct program_routine *raster_shade_routine(const struct raster *raster, struct raster_draw *draw, bool packed);

/* attachments.c */
MUST_USE bool raster_pack_clear(const struct raster *raster, uint32_t attachment, const VkClearValue *value,
                                uint32_t texel[FORMAT_MAX_TEXEL_WORDS]);
/* Fills the plans for the next flush. Returns whether tiles without spans have work too. */
bool raster_plan_flush(struct raster *raster, bool last);
void raster_load_tile(struct raster_tile *tile);
void raster_clear_tile(struct raster_tile *tile, const struct raster_clear *clear);
void raster_store_tile(struct raster_tile *tile);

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
    RASTER_MAX_RANKED = 4096,  /* Primitives that are put in order of depth together. */
    RASTER_MAX_RANKED_SPANS = 512,
};

enum raster_reads {
    RASTER_READS_OTHERS,
    RASTER_READS_DRAWN,   /* The shader may read what the pass draws, and so has to run in its turn. */
    RASTER_READS_UNKNOWN, /* It picks its images as it runs, and no barrier says that attachments are among them. */
};

/* What follows from the state. Draws in a row that differ in their resources alone share one. */
struct raster_draw {
    struct setup_state setup;
    struct abi_fragment_constants *constants;
    struct raster_counters *counters;
    uint32_t samples, sample_mask;

    struct program_routine *tests; /* NULL if there are none, or they surround the shader. */
    struct program_shader *shader; /* NULL if it would have no effect. */

    bool can_wait; /* Shading affects nothing but the colours of its own samples. */
    bool opaque;   /* It also replaces them all. */
    /* For the tile's depth bounds. The sign is 1 if only lesser depths pass, -1 if only greater ones, or else 0. */
    float depth_sign;
    bool writes_depth, culls_by_depth, tightens_depth;
    /* Attachments that it writes, and that its shader may read through a descriptor. */
    uint16_t written_mask, read_mask;
    bool overtakes_readers;   /* It writes depth or stencil that a waiting shader may have yet to read. */
    uint8_t stamp_cost;       /* A rough guess, in which a stamp of a short shader is 1. */
    uint8_t most_split_quads; /* Stamps with more quads than this are shaded whole. */
    enum raster_reads reads;
    struct lower_fragment_key key;
};

struct raster_use {
    const struct raster_draw *draw;
    const struct abi_resources *resources;
    /* By the key's `affine` and `packed`; built by the first tile that needs each. */
    _Atomic(struct program_routine *) shade[2][2];
};

struct raster_clear {
    struct setup_box box;
    uint32_t attachment;
    uint32_t texel[FORMAT_MAX_TEXEL_WORDS];
};

/* One batch's share of one bin, or a clear. */
struct raster_span {
    const struct raster_draw *draw;
    struct raster_use *use;
    union {
        const struct setup_bins *bins;
        const struct raster_clear *clear; /* Without a draw. */
    };
    struct setup_bin bin;
};

/* What this flush does with an attachment in each tile. */
struct raster_plan {
    bool clear, discard; /* With `clear_texel` before drawing; with poison after it. */
    bool widen;          /* Each sample starts as the one of the resolve attachment. */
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

struct raster_waves {
    uint32_t ranks_taken;
    struct setup_item items[2][RASTER_MAX_RANKED];
    uint16_t areas[RASTER_MAX_RANKED];
    uint32_t primitives[RASTER_MAX_RANKED];
    uint32_t ranks[ABI_MAX_SAMPLES]
                  [(RASTER_STAMPS + 5) * ABI_LANES]; /* The gap keeps samples from sharing a cache set. */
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
    uint32_t unsaved_mask; /* Attachments that have changed since they were last in their images, if they are staged. */

    /* Hierarchical depth: no depth in a stamp, times the sign, is above its bound. There are none if the sign is 0. */
    float depth_sign;
    float depth_bounds[RASTER_STAMPS];

    uint8_t shading_rates[RASTER_STAMPS]; /* From the attachment, if the pass has one. */

    uint32_t list_bytes, segment_count;
    uint32_t hiding_segments; /* Up to the last opaque one. */
    struct raster_segment segments[RASTER_MAX_SEGMENTS];
    uint64_t hidden[RASTER_STAMPS * RASTER_MASK_WORDS];
    struct raster_packer packer;
    _Alignas(8) uint8_t list[RASTER_LIST_BYTES];
    struct raster_waves waves;
};

/* cover.c: appends the stamps of a span's primitives to the tile's list, from primitive `first` on and while there is
 * room. Returns the primitive at which it stopped. */
typedef uint32_t raster_cover_fn(struct raster_tile *tile, const struct raster_span *span, uint32_t first);
UTIL_ISA_DECLARE(raster_cover_fn, raster_cover);
/* cover_conservative.c: the same for whole pixels. */
raster_cover_fn raster_cover_conservatively;

/* shade.c: shades all that waits in the tile's list, and empties it. */
typedef void raster_shade_fn(struct raster_tile *tile);
UTIL_ISA_DECLARE(raster_shade_fn, raster_shade);

/* waves.c: draws a run of spans with ranked tests, from the first of these items on. Returns its length. */
typedef uint32_t raster_waves_fn(struct raster_tile *tile, const struct setup_item *items, uint32_t item_count);
UTIL_ISA_DECLARE(raster_waves_fn, raster_draw_in_waves);

struct raster {
    struct program_context *programs;
    struct util_pool *pool;
    struct program_worker *const *workers;
    struct raster_tile **tiles; /* One for each seat, from its first tile on. */
    raster_cover_fn *cover;
    raster_shade_fn *shade;
    raster_waves_fn *draw_in_waves;

    struct raster_pass pass;
    struct setup_target target;
    uint32_t samples; /* Of the attachments; zero without any. */
    bool loaded;      /* The load operations are done. */
    bool has_barrier;
    void *own_samples; /* Of the attachments that are drawn with more samples than they have. */
    size_t own_samples_bytes;
    uint32_t readable_mask;           /* Attachments that shaders may be given. */
    uint32_t written_mask, read_mask; /* Those of all its draws so far. */

    /* What waits for the next flush. Item i lists span i until they are sorted. */
    struct raster_span *spans;
    struct setup_item *items, *spare_items;
    uint32_t span_count, span_capacity;
    struct util_arena arena;
    uint64_t cost;          /* As a draw's `stamp_cost`. */
    bool needs_whole_tiles; /* Some shader can tell how its lanes are packed. */

    struct raster_plan plans[ABI_ATTACHMENT_COUNT];
    uint32_t attachment_mask, staged_mask;
    size_t staging_bytes, resolve_staging_offset_bytes;
};

/* The most that one primitive adds to a tile's list, and a row more, which is written but not kept. */
static inline uint32_t raster_primitive_bytes(uint32_t samples)
{
    return (RASTER_STAMPS + ABI_TILE_STAMPS) * abi_stamp_bytes(samples);
}

/* How a span's primitives lead to their attributes. */
struct raster_vertices {
    const char *planes;
    const uint32_t *attributes;
    size_t stride_words;
};

static ALWAYS_INLINE struct raster_vertices raster_vertices_of(const struct raster_span *span)
{
    return (struct raster_vertices){(const char *)span->bins->primitives, span->bins->vertices + 4,
                                    span->draw->setup.stride_words};
}

/* The vertices were written long ago, and a routine would wait for them one triangle at a time. */
static ALWAYS_INLINE void raster_prefetch_vertices(struct raster_vertices vertices, size_t planes_offset_bytes)
{
    const struct abi_planes *planes = (const void *)(vertices.planes + planes_offset_bytes);
    __builtin_prefetch(vertices.attributes + planes->vertex0 * vertices.stride_words);
    __builtin_prefetch(vertices.attributes + planes->vertex1 * vertices.stride_words);
    __builtin_prefetch(vertices.attributes + planes->vertex2 * vertices.stride_words);
}

/* raster.c */
void raster_out_of_memory(const struct raster *raster);

/* tile.c */
/* Runs one of the span's routines on a list, and adds to its draw's counters. Returns the bytes that tests kept. */
uint32_t raster_run(struct raster_tile *tile, const struct raster_span *span, struct program_routine *routine,
                    void *list, uint32_t list_bytes);
void raster_draw_span(struct raster_tile *tile, const struct raster_span *span);
/* Draws a box within one tile, with the spans that these items name. */
void raster_draw_tile(const struct raster *raster, uint32_t seat, struct setup_box box, uint32_t layer,
                      const struct setup_item *items, uint32_t item_count);

/* draw.c: NULL if it cannot be built. */
struct program_routine *raster_shade_routine(const struct raster *raster, const struct raster_span *span, bool packed);

/* reads.c. Draws are noted in API order, each with its writes first. */
void raster_note_writes(struct raster *raster, struct raster_draw *draw, uint32_t attachment_mask);
/* Whether a draw's reads are the same with these resources. */
bool raster_reads_alike(const struct raster *raster, const struct raster_draw *draw,
                        const struct raster_draw_info *info);
void raster_note_reads(struct raster *raster, struct raster_draw *draw, const struct raster_draw_info *info);

/* attachments.c */
/* Makes an attachment that is drawn with more samples than it has one of the rasterizer's own. */
MUST_USE bool raster_widen_attachments(struct raster *raster);
MUST_USE bool raster_pack_clear(const struct raster *raster, uint32_t attachment, const VkClearValue *value,
                                uint32_t texel[FORMAT_MAX_TEXEL_WORDS]);
/* Fills the plans for the next flush. Returns whether tiles without spans have work too. */
bool raster_plan_flush(struct raster *raster, bool last);
void raster_load_tile(struct raster_tile *tile);
void raster_clear_tile(struct raster_tile *tile, const struct raster_clear *clear);
/* Brings the images of these attachments up to date. */
void raster_save_tile(struct raster_tile *tile, uint32_t attachment_mask);
void raster_store_tile(struct raster_tile *tile);

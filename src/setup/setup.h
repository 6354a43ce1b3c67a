/* setup: clips and culls one batch of primitives, makes their plane equations, and sorts them into bins.
 *
 * Ownership: bins live in the arena given to setup_bin_batch() and end when it is reset. They point to the batch's
 *            vertices, which must live as long; its primitives need not.
 * Threads:   one worker bins a batch. Once its job has finished, any number may read the bins. No locks.
 * Order:     a bin lists primitives as the batch had them; the caller keeps the batches in API order. */
#pragma once
#include "abi/batch.h"
#include "abi/fragment.h"
#include "state/state.h"

enum {
    SETUP_SUBPIXEL_BITS = 8,
    SETUP_SUBPIXELS = 1 << SETUP_SUBPIXEL_BITS,
    SETUP_MAX_EXTENT_PIXELS = 16384,
    /* Coverage is clipped this far from the origin, so that edge functions within a tile fit 32 bits. */
    SETUP_GUARD_PIXELS = 30000,
    SETUP_MAX_POINT_SIZE = 256,
    SETUP_MAX_LINE_WIDTH = 256,
    SETUP_MAX_OVERESTIMATION_PIXELS = 8,
    /* A bin is a square of tiles: as few as keep a layer within this many bins. That bounds a batch's memory. */
    SETUP_BIN_BITS = 10,
};

struct shader_info;

/* Pixels from (x0, y0) to (x1, y1), both included. Empty if either first is past its last. */
struct setup_box {
    int16_t x0, y0, x1, y1;
};

static inline bool setup_box_is_empty(struct setup_box box)
{
    return box.x0 > box.x1 || box.y0 > box.y1;
}

static inline struct setup_box setup_box_intersect(struct setup_box a, struct setup_box b)
{
    return (struct setup_box){MAX(a.x0, b.x0), MAX(a.y0, b.y0), MIN(a.x1, b.x1), MIN(a.y1, b.y1)};
}

static inline uint32_t setup_box_area(struct setup_box box)
{
    return (uint32_t)(box.x1 - box.x0 + 1) * (uint32_t)(box.y1 - box.y0 + 1);
}

/* As much of a rectangle as a framebuffer can have. */
struct setup_box setup_box_of_rect(VkRect2D rect);

/* What all draws of a pass share. */
struct setup_target {
    struct setup_box area;
    uint32_t layer_count;
    uint32_t bin_shift, bins_per_row;
    bool multiview;
    bool float_depth;
    float depth_unit; /* Two steps of a fixed-point depth attachment: one could be lost to rounding. */
};

/* Window coordinates are offset + scale * (clip / w): subpixels in x and y, depth in z. */
struct setup_viewport {
    float scale[3], offset[3];
    struct setup_box scissor; /* Within the render area and the viewport. */
};

/* Which corners of a setup_shape are edges. */
enum setup_outline {
    SETUP_OUTLINE_TRIANGLE,
    SETUP_OUTLINE_PARALLELOGRAM, /* The fourth corner is opposite the second. */
    SETUP_OUTLINE_STRIP, /* Between the line through the first two corners and its parallel through the third. */
};

/* What all batches of a draw share. */
struct setup_state {
    const struct setup_target *target;
    const struct setup_viewport *viewports;
    uint32_t viewport_count;
    struct state_rasterization rasterization;
    enum abi_primitive_kind kind;  /* What the batches hold. */
    enum abi_primitive_kind drawn; /* What the polygon mode makes of that. */
    enum setup_outline outline;
    float line_width; /* Within the limits, and whole for a strip. */
    /* Where the samples are, and where coverage is taken for them: there too, or for some lines at the centre. */
    uint64_t sample_pattern, coverage_pattern;
    int32_t reach_subpixels;  /* How far from a pixel's centre that is, at most. */
    bool tells_full_coverage; /* An overestimated primitive is two: its fully covered pixels, and the rest. */
    struct abi_vertex_layout layout;
    const uint8_t *interpolation; /* The fragment shader's, for each slot; NULL without one. */
    uint32_t stride_words;
    /* Words of a vertex; zero where it has none. */
    uint8_t point_size_word, layer_word, viewport_word, cull_word;
    uint8_t cull_count;
};

/* A convex outline in subpixels, clockwise with y pointing down. One without area has one or two corners. */
struct setup_hull {
    uint32_t count;
    int32_t corners[][2];
};

/* Where a primitive covers samples. Corners are in subpixels, and run clockwise with y pointing down. */
struct setup_shape {
    union {
        struct {
            int32_t x[3], y[3];
        };
        const struct setup_hull *hull; /* With conservative rasterization. */
    };
    struct setup_box box; /* Scissored, and never empty. */
};

/* One with an empty box is in no bin: it is the own record of the primitive before it. */
struct setup_primitive {
    union {
        struct abi_planes planes;
        struct abi_smooth_line smooth_line;
    };
    struct setup_shape shape;
};

_Static_assert(sizeof(struct setup_primitive) == ABI_OWN_OFFSET_BYTES, "routines find it there");

struct setup_bin {
    uint32_t key; /* layer << SETUP_BIN_BITS | the bin's index in its layer */
    uint32_t count;
    const uint32_t *primitives;
};

struct setup_bins {
    const uint32_t *vertices;
    const struct setup_primitive *primitives;
    const struct setup_bin *bins; /* Those that are not empty, by ascending key. */
    uint32_t bin_count;
    uint32_t view_index;
    uint32_t unclipped_count; /* Primitives of the batch that clipping did not discard. */
    uint32_t area_pixels;     /* The sum of their boxes, if they are few; otherwise UINT32_MAX. */
    bool affine;              /* Every w is known to be 1. */
};

void setup_target_init(struct setup_target *target, VkRect2D area, uint32_t layer_count, bool multiview,
                       VkFormat depth_format);

/* The viewports go into the arena. Returns false when that cannot grow. */
MUST_USE bool setup_state_init(struct setup_state *state, struct util_arena *arena, const struct setup_target *target,
                               const struct state_graphics *graphics, enum abi_primitive_kind kind,
                               const struct abi_vertex_layout *layout, const struct shader_info *fragment);
/* What the polygon mode makes of a kind of primitive. */
enum abi_primitive_kind setup_drawn_kind(enum abi_primitive_kind kind, VkPolygonMode mode);

/* `scratch` is another arena, which is left as it was found. Returns NULL when either cannot grow. */
MUST_USE struct setup_bins *setup_bin_batch(struct util_arena *arena, struct util_arena *scratch,
                                            const struct setup_state *state, const struct abi_batch *batch);

/* A bin's key and something that lies in it. */
struct setup_item {
    uint32_t key, index;
};

/* Sorts by key, keeping the order of equal ones. Returns `items` or `spare`, whichever then holds them. */
struct setup_item *setup_sort_items(struct setup_item *items, struct setup_item *spare, uint32_t count);

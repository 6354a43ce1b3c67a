/* raster: draws the bins of a render pass, a tile at a time, on the thread pool.
 *
 * Ownership: a rasterizer holds one queue's list of waiting work, and each seat's tile memory. It borrows draws and
 *            bins from the caller's arenas, from raster_add() until the next flush has returned.
 * Threads:   one thread at a time calls it. Flushes run on the pool, so they are not called from inside a job.
 * Order:     each pixel sees batches and clears in the order in which they were added.
 * Failure:   what cannot get memory or a routine fails the program context, and is dropped. */
#pragma once
#include "program/program.h"
#include "setup/setup.h"

struct raster;
struct raster_use;

struct raster_attachment {
    struct format_surface surface; /* One aspect of one level, from the view's first layer on. */
    struct format_surface resolve; /* The samples are read in its format too. */
    VkResolveModeFlagBits resolve_mode;
    VkAttachmentLoadOp load;
    VkAttachmentStoreOp store;
    VkClearValue clear;
    bool readable; /* Its layout lets shaders sample it meanwhile. */
    /* If not zero, the surface has one sample, and is drawn with this many. They start from it, and are resolved to it.
     */
    uint32_t drawn_samples;
};

/* A byte for each region of pixels. */
struct raster_shading_rates {
    struct format_surface surface;
    VkExtent3D extent; /* Its depth is its layers. */
    VkExtent2D region;
};

struct raster_pass {
    struct raster_attachment attachments[ABI_ATTACHMENT_COUNT];
    VkRect2D area;
    uint32_t layer_count; /* Ignored with a view mask. */
    uint32_t view_mask;
    struct raster_shading_rates rates;
    bool unrestricted_depth;
    bool suspends, resumes;
};

/* Tiles add to these during a flush. */
struct raster_counters {
    _Atomic uint64_t samples_passed, fragment_invocations;
};

struct raster_draw_info {
    const struct state_graphics *state; /* Copied as far as it is needed. */
    enum abi_primitive_kind kind;
    struct abi_vertex_layout layout; /* With all slots that raster_wants_slot() and the last stage writes. */
    struct program_shader *fragment; /* May be NULL. */
    /* These last until the draw's last flush has returned, and the resources do not change meanwhile. */
    const struct abi_resources *resources;
    struct raster_counters *counters; /* NULL unless a query below is active. */
    bool count_samples, count_invocations;
};

/* `workers` has one for each seat of the pool, and is borrowed. */
MUST_USE struct raster *raster_create(struct program_context *programs, struct util_pool *pool,
                                      struct program_worker *const *workers);
void raster_destroy(struct raster *raster); /* Accepts NULL. */

/* Whether setup or the fragment shader, which may be NULL, uses this slot of a vertex. Never true for the position. */
bool raster_wants_slot(const struct shader_info *fragment, enum abi_primitive_kind kind,
                       const struct state_rasterization *rasterization, uint32_t slot);

/* Copies the pass and touches no pixel: the first flush does the load operations. */
void raster_begin_pass(struct raster *raster, const struct raster_pass *pass);

/* The state and resources of one or more draws of this pass, in the arena; it can outlast flushes. `alike` is NULL, or
 * the one before if only the resources differ. Returns NULL on failure. */
MUST_USE struct raster_use *raster_use_create(struct raster *raster, struct util_arena *arena,
                                              const struct raster_draw_info *info, const struct raster_use *alike);
/* What setup_bin_batch() takes for its batches. */
const struct setup_state *raster_use_setup(const struct raster_use *use);

void raster_add(struct raster *raster, struct raster_use *use, const struct setup_bins *bins);
/* Clears a rectangle of an attachment (enum abi_attachment), if the pass has it. A view mask takes the layers' place.
 */
void raster_add_clear(struct raster *raster, uint32_t attachment, const VkClearValue *value, const VkClearRect *rect);

/* A barrier within each pixel. It draws nothing: a tile takes its draws in order, and one whose shader may read an
 * attachment finds it up to date. Returns whether the uses that were created before it are not to be added after it. */
MUST_USE bool raster_add_barrier(struct raster *raster);

/* Draws all that waits, and leaves the attachments in their images: for barriers, queries, and to free bins. A pass
 * that needs none is fastest, as more hidden pixels are found and attachments that are not stored stay in the cache. */
void raster_flush(struct raster *raster);
/* The last flush, with the resolves. */
void raster_end_pass(struct raster *raster);

/* draw: takes draws through the stages before setup, on the thread pool, and hands their bins to the rasterizer.
 *
 * Ownership: a context holds one queue's waiting draws, and the vertices and bins that tiles have yet to read. It
 * copies the bound state; buffers, shaders, counters and feedback are borrowed until the next flush has returned.
 * Threads:   one thread at a time calls it, and not from inside a job.
 * Order:     bins and captured vertices are in API order. Batches are cut by the draw alone, never by timing.
 * Failure:   what cannot get memory or a routine fails the program context, and is dropped. */
#pragma once
#include "abi/geometry.h"
#include "raster/raster.h"
#include "state/rows.h"

struct draw_context;

/* The first are numbered as in VkQueryPipelineStatisticFlagBits; the fragment stage counts in its own struct. */
enum draw_counter {
    DRAW_ASSEMBLED_VERTICES,
    DRAW_ASSEMBLED_PRIMITIVES,
    DRAW_VERTEX_INVOCATIONS,
    DRAW_GEOMETRY_INVOCATIONS,
    DRAW_GEOMETRY_PRIMITIVES,
    DRAW_CLIPPING_INVOCATIONS,
    DRAW_CLIPPING_PRIMITIVES,
    DRAW_CONTROL_PATCHES = DRAW_CLIPPING_PRIMITIVES + 2,
    DRAW_EVALUATION_INVOCATIONS,
    DRAW_TASK_INVOCATIONS = DRAW_EVALUATION_INVOCATIONS + 2,
    DRAW_MESH_INVOCATIONS,
    DRAW_MESH_PRIMITIVES,
    DRAW_GENERATED_PRIMITIVES,                                            /* One for each stream, like the next two. */
    DRAW_NEEDED_PRIMITIVES = DRAW_GENERATED_PRIMITIVES + ABI_MAX_STREAMS, /* Generated while feedback is active. */
    DRAW_CAPTURED_PRIMITIVES = DRAW_NEEDED_PRIMITIVES + ABI_MAX_STREAMS,
    DRAW_COUNTER_COUNT = DRAW_CAPTURED_PRIMITIVES + ABI_MAX_STREAMS,
};

/* Complete once a flush has returned. */
struct draw_counters {
    _Atomic uint64_t geometry[DRAW_COUNTER_COUNT];
    struct raster_counters fragments;
    bool count_samples, count_fragments;
};

/* The offsets are current once draw_run_geometry() has returned. */
struct draw_feedback {
    struct abi_span buffers[SHADER_MAX_XFB_BUFFERS];
    uint64_t offsets_bytes[SHADER_MAX_XFB_BUFFERS];
};

/* New shaders, buffers and counters dirty the same classes as the state does. New resources have one of their own. */
enum { DRAW_DIRTY_RESOURCES = 2 * STATE_DIRTY_RASTER, DRAW_DIRTY_ALL = 2 * DRAW_DIRTY_RESOURCES - 1 };

struct draw_bindings {
    uint32_t dirty; /* Since the last draw. The caller adds to it, and draw_add() clears it. */
    struct state_graphics state;
    const struct abi_resources *resources;
    struct program_shader *const *shaders; /* By stage. */
    struct abi_span vertex_buffers[ABI_MAX_VERTEX_BINDINGS];
    struct draw_counters *counters; /* NULL while no query is active. */
    struct draw_feedback *feedback; /* NULL while it is inactive. */
};

struct draw_call {
    struct abi_span indices;
    uint32_t index_bytes;  /* Zero for a draw without indices. */
    uint32_t first, count; /* Vertices or indices. */
    uint32_t first_instance, instance_count;
    int32_t vertex_offset;
    uint32_t draw_index;
    uint32_t view_mask; /* Zero without multiview. */
};

struct draw_mesh_call {
    uint32_t count[3]; /* Of tasks, or without a task shader of meshes. */
    uint32_t draw_index, view_mask;
};

/* `workers` has one for each seat of the pool. It and the rasterizer are borrowed. */
MUST_USE struct draw_context *draw_create(struct program_context *programs, struct util_pool *pool,
                                          struct program_worker *const *workers, struct raster *raster);
void draw_destroy(struct draw_context *draw); /* Accepts NULL. */

/* The rasterizer has begun a pass. The draw waits until one of the calls below, or until too many do. */
void draw_add(struct draw_context *draw, struct draw_bindings *bindings, const struct draw_call *call);
/* The same, but its task shader runs at once. */
void draw_add_meshes(struct draw_context *draw, struct draw_bindings *bindings, const struct draw_mesh_call *call);

/* Gives the rasterizer the bins of all waiting draws. */
void draw_run_geometry(struct draw_context *draw);
/* The same, followed by raster_flush() or raster_end_pass(). */
void draw_flush(struct draw_context *draw);
void draw_end_pass(struct draw_context *draw);

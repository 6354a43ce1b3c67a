/* How one worker takes a piece of a draw through the stages. Private to the room.
 *
 * Each stage calls the next with a batch at a time, so amplified geometry is never all in memory at once. A stage's
 * output goes into the seat's `kept` arena if setup will point to it, and otherwise into `scratch`. Every function
 * that returns a bool returns false when an arena cannot grow. */
#pragma once
#include "draw/pipeline.h"

struct draw_seat;

/* Where a draw's primitives come from. Its work is some units for each instance, and is cut into ranges by these
 * numbers alone. `run` hands the primitives of one range to draw_output(), in API order. */
struct draw_source {
    bool (*run)(struct draw_seat *seat, struct draw_range range);
    uint32_t unit_count, units_per_batch;
    uint32_t instance_count, instances_per_batch;
};

/* The meshes that one task launched, or those of a draw without tasks. */
struct draw_launch {
    uint32_t count[3];
    uint32_t first_unit;
    void *payload;
};

/* One view of one draw. */
struct draw_item {
    struct draw_item *next;
    const struct draw_pipeline *pipeline;
    struct draw_source source;
    struct { /* What the source of vertex batches reads. */
        struct draw_elements elements;
        struct program_routine *routine;
        uint32_t base_instance;
    } vertices;
    struct { /* What the source of meshes reads. */
        struct program_context *programs;
        const struct draw_launch *launches;
        uint32_t launch_count;
    } meshes;
    uint32_t draw_index, view_index;
    double stipple_position;
};

/* Bins on their way to the rasterizer. */
struct draw_binned {
    struct draw_binned *next;
    struct raster_use *use;
    const struct setup_bins *bins;
};

struct draw_seat {
    _Alignas(64) struct util_arena kept; /* Until the tiles have been drawn. */
    struct util_arena lists;             /* Jobs and their bins, close together, until the rasterizer has them. */
    struct util_arena scratch;
    struct program_worker *worker;
    struct draw_context *context;

    /* The job that it is working on, and the piece of that. */
    uint64_t job_number;
    bool has_turn;
    struct draw_binned **next_binned;
    struct draw_item *item;
};

/* Returns once all earlier jobs have finished: for state that passes from each batch to the next. */
void draw_wait_for_turn(struct draw_seat *seat);

static inline void draw_count(const struct draw_seat *seat, enum draw_counter counter, uint64_t count)
{
    struct draw_counters *counters = seat->item->pipeline->counters;
    if (counters)
        atomic_fetch_add_explicit(&counters->geometry[counter], count, memory_order_relaxed);
}

static inline struct abi_stage draw_stage_arguments(const struct draw_seat *seat, uint32_t count)
{
    return (struct abi_stage){seat->item->pipeline->resources, seat->item->view_index, count};
}

/* Room for `count` vertices and the padding of their last row. */
MUST_USE static inline uint32_t *draw_take_vertices(struct draw_seat *seat, bool last_stage, uint32_t count,
                                                    uint32_t stride_words)
{
    const bool kept = last_stage && seat->item->pipeline->raster;
    return DRAW_TAKE(kept ? &seat->kept : &seat->scratch, uint32_t, util_align(count, ABI_LANES) * stride_words);
}

/* Puts a primitive into one lane. */
static inline void draw_fill_lane(struct abi_primitive_rows *rows, uint32_t lane,
                                  const struct draw_primitives *primitives, uint32_t primitive)
{
    const uint16_t *corners = primitives->corners + (size_t)primitive * primitives->corner_count;
    rows->ids[lane] = primitives->ids[primitive];
    for (uint32_t corner = 0; corner < primitives->corner_count; corner++)
        rows->corner_offsets[corner][lane] = corners[corner] * 4 * primitives->stride_words;
}

/* Makes vertex batches the item's source. A draw without primitives gets no units. */
MUST_USE bool draw_start_vertices(struct draw_item *item, const struct draw_linker *linker,
                                  struct draw_pipeline *pipeline, const struct draw_call *call);
/* How many workgroups a grid of tasks or meshes has: none if it passes a limit, which is reported. */
uint32_t draw_mesh_groups(struct program_context *programs, const uint32_t count[3]);
/* Runs the call's next tasks on the pool, and makes their meshes the item's source. Returns how many of the call's
 * workgroups that has dealt with, or zero on failure. */
MUST_USE uint32_t draw_start_meshes(struct draw_item *item, const struct draw_linker *linker, struct util_pool *pool,
                                    const struct draw_seat *seats, const uint32_t count[3], uint32_t first);

MUST_USE bool draw_run_tessellation(struct draw_seat *seat, const struct draw_primitives *patches);
MUST_USE bool draw_run_geometry_shader(struct draw_seat *seat, const struct draw_primitives *input);
/* Counts, captures and bins what the last stage gave to one stream. */
MUST_USE bool draw_output(struct draw_seat *seat, const struct draw_primitives *primitives, uint32_t stream);

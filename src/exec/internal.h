/* An executor's state, and the function that runs each command. Private to the room. */
#pragma once
#include "draw/draw.h"
#include "exec/exec.h"

/* Occlusion, statistics, and for each stream one of transform feedback and one of generated primitives. */
enum { EXEC_MAX_ACTIVE_QUERIES = 2 + 2 * ABI_MAX_STREAMS };

struct exec_active_queries {
    struct exec_cmd_begin_query queries[EXEC_MAX_ACTIVE_QUERIES];
    uint32_t count;
};

/* What a watchdog may name. */
struct exec_activity {
    pthread_mutex_t lock;
    const char *command;
    struct exec_stage_use *uses, **next_use; /* The stages that may be running, in the order of their commands. */
    struct util_arena arena;
};

struct exec_queue {
    struct program_context *programs;
    struct util_pool *pool;
    struct program_worker **workers;
    struct raster *raster; /* This and the next are made for the first pass. */
    struct draw_context *draw;

    struct draw_bindings graphics;
    struct exec_cmd_bind_index_buffer indices;
    struct draw_feedback feedback;
    struct abi_resources compute_resources;
    struct program_shader *compute_shader;
    const char *pipeline_names[EXEC_BIND_POINT_COUNT];
    bool skipping; /* By conditional rendering. */

    uint64_t pass_traced; /* From util_trace_begin(). */
    bool in_pass;
    uint32_t view_mask;

    struct exec_active_queries active;
    struct util_arena tally_arena;
    struct exec_tally *tallies, *last_tally;

    struct exec_activity activity;
};

#define EXEC_HANDLER(name) void exec_do_##name(struct exec_queue *queue, const struct exec_cmd_##name *command);
EXEC_COMMANDS(EXEC_HANDLER)
#undef EXEC_HANDLER
void exec_do_end_pass(struct exec_queue *queue);

/* Names what the queue does next, or nothing, and forgets the stages of what it did before. */
void exec_begin_activity(struct exec_queue *queue, const char *command);
/* Adds the stages that are bound for a draw or a dispatch. */
void exec_note_stages(struct exec_queue *queue, enum exec_bind_point bind_point, const char *command);

/* Finishes all draws so far, and their queries. Outside a pass there are none. */
void exec_flush(struct exec_queue *queue);

/* Points the graphics bindings at counters for the active queries. Returns false when there is no memory. */
MUST_USE bool exec_prepare_counters(struct exec_queue *queue);
/* Adds the counters to their queries, and publishes those that have ended. All draws have finished. */
void exec_settle_queries(struct exec_queue *queue);
void exec_count_compute_invocations(struct exec_queue *queue, uint64_t count);

/* Sleeps between looks at something that another thread will change. Returns false once the context has failed. */
MUST_USE bool exec_keep_waiting(const struct program_context *programs, uint32_t attempt);

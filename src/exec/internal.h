/* An executor's state, and the function that runs each command. Private to the room. */
#pragma once
#include "draw/draw.h"
#include "exec/exec.h"

/* Occlusion, statistics, meshes, and for each stream one of transform feedback and one of generated primitives. */
enum { EXEC_MAX_ACTIVE_QUERIES = 3 + 2 * ABI_MAX_STREAMS };

struct exec_active_queries {
    struct exec_cmd_begin_query queries[EXEC_MAX_ACTIVE_QUERIES];
    uint32_t count;
};

enum { EXEC_LABEL_BYTES = 256, EXEC_MAX_LABELS = 32 };

/* What the watchdog and the trace may name. It is kept only while one of them is on. */
struct exec_activity {
    bool is_kept;
    pthread_mutex_t lock;                    /* Guards the next three from the watchdog. */
    const char *command;                     /* The one outside a pass that runs, or the pass. */
    struct exec_stage_use *uses, **next_use; /* The stages that may be running, in the order of their commands. */
    struct util_arena arena;

    const char *reached;  /* The command that was reached last, also inside a pass. */
    bool draw_is_noted;   /* The graphics stages that are bound are among the uses. */
    uint64_t traced;      /* From util_trace_begin(). */
    const char *category; /* Of its span. */

    /* The open labels, as one text. Those past the limits are counted and not shown. */
    char labels[EXEC_LABEL_BYTES];
    uint16_t label_starts[EXEC_MAX_LABELS];
    uint32_t label_count;
    char first_labels[EXEC_LABEL_BYTES]; /* Those that were open when `command` began. */
};

struct exec_queue {
    struct program_context *programs;
    struct util_pool *pool;
    struct program_worker **workers;
    struct raster *raster; /* This and the next are made for the first pass. */
    struct draw_context *draw;

    struct program_shader *shaders[SHADER_STAGE_COUNT];
    const struct exec_ray_pipeline *rays;
    struct abi_name names[SHADER_STAGE_COUNT];
    bool is_checked;               /* SCORIA_CHECK is on. */
    struct util_arena name_copies; /* Of `names`, for the reports of draws that wait. */
    struct abi_resources resources[SHADER_BIND_POINT_COUNT];
    struct draw_bindings graphics;
    struct exec_cmd_bind_index_buffer indices;
    struct draw_feedback feedback;
    bool skipping; /* By conditional rendering. */

    bool in_pass;
    uint32_t view_mask;

    struct exec_active_queries active;
    struct util_arena tally_arena;
    struct exec_tally *tallies, *last_tally;

    const struct exec_event *_Atomic awaited_event; /* For other threads. */
    struct exec_activity activity;
};

#define COMMAND(name, ...) void exec_do_##name(struct exec_queue *queue, const struct exec_cmd_##name *command);
#include "exec/commands.def"
#undef COMMAND

/* Around each command, while the activity is kept. */
void exec_enter_command(struct exec_queue *queue, enum exec_op op, const void *payload);
void exec_leave_command(struct exec_queue *queue);
/* Adds the stages that are bound for a draw or a dispatch. */
void exec_note_stages(struct exec_queue *queue, enum shader_bind_point bind_point);

/* Overwrites bytes of a bind point's struct abi_resources. */
void exec_write_resources(struct exec_queue *queue, enum shader_bind_point bind_point, size_t offset_bytes,
                          const void *bytes, size_t size_bytes);

/* Finishes all draws so far, and their queries. Outside a pass there are none. */
void exec_flush(struct exec_queue *queue);

/* Points the graphics bindings at counters for the active queries. Returns false when there is no memory. */
MUST_USE bool exec_prepare_counters(struct exec_queue *queue);
/* Adds the counters to their queries, and publishes those that have ended. All draws have finished. */
void exec_settle_queries(struct exec_queue *queue);
void exec_count_compute_invocations(struct exec_queue *queue, uint64_t count);

/* Gives a new worker the services that run the shaders of ray pipelines. */
void exec_add_ray_services(struct program_worker *worker);

/* Sleeps between looks at something that another thread will change. Returns false once the context has failed. */
MUST_USE bool exec_keep_waiting(const struct program_context *programs, uint32_t attempt);

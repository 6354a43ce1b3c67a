/* Walks a stream, keeps its bound state, and runs the commands that need no file of their own. */
#include "exec/internal.h"
#include "exec/stream.h"
#include <sched.h>
#include <stdlib.h>
#include <time.h>

struct exec_queue *exec_queue_create(struct program_context *programs, struct util_pool *pool)
{
    struct exec_queue *queue = calloc(1, sizeof(*queue));
    if (!queue)
        return NULL;
    queue->programs = programs;
    queue->pool = pool;
    queue->is_checked = util_options()->check;
    queue->activity.is_kept = util_options()->timeout_ms || util_options()->trace_file[0];
    pthread_mutex_init(&queue->activity.lock, NULL);

    queue->workers = (struct program_worker **)calloc(util_pool_seats(pool), sizeof(*queue->workers));
    bool complete = queue->workers;
    for (uint32_t seat = 0; complete && seat < util_pool_seats(pool); seat++) {
        queue->workers[seat] = program_worker_create(programs);
        complete = queue->workers[seat];
        if (complete)
            exec_add_ray_services(queue->workers[seat]);
    }
    if (!complete) {
        exec_queue_destroy(queue);
        return NULL;
    }
    return queue;
}

void exec_queue_destroy(struct exec_queue *queue)
{
    if (!queue)
        return;
    draw_destroy(queue->draw);
    raster_destroy(queue->raster);
    for (uint32_t seat = 0; queue->workers && seat < util_pool_seats(queue->pool) && queue->workers[seat]; seat++)
        program_worker_destroy(queue->workers[seat]);
    free((void *)queue->workers);
    util_arena_free(&queue->name_copies);
    util_arena_free(&queue->tally_arena);
    util_arena_free(&queue->activity.arena);
    pthread_mutex_destroy(&queue->activity.lock);
    free(queue);
}

bool exec_keep_waiting(const struct program_context *programs, uint32_t attempt)
{
    enum { YIELDS = 64, STEP_NS = 10000, LONGEST_NS = 1000000 };
    if (attempt < YIELDS)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = MIN((long)(attempt - YIELDS) * STEP_NS, LONGEST_NS)}, NULL);
    return !program_failure(programs);
}

void exec_do_data(struct exec_queue *queue, const struct exec_cmd_data *command)
{
}

/* Returns whether that changed anything. */
static bool overwrite(void *target, size_t offset_bytes, const void *bytes, size_t size_bytes)
{
    if (memcmp((uint8_t *)target + offset_bytes, bytes, size_bytes) == 0)
        return false;
    memcpy((uint8_t *)target + offset_bytes, bytes, size_bytes);
    return true;
}

void exec_do_set_state(struct exec_queue *queue, const struct exec_cmd_set_state *command)
{
    if (overwrite(&queue->graphics.state, command->offset_bytes, command->bytes, command->size_bytes))
        queue->graphics.dirty |= state_rows[command->row].dirty;
}

void exec_write_resources(struct exec_queue *queue, enum shader_bind_point bind_point, size_t offset_bytes,
                          const void *bytes, size_t size_bytes)
{
    if (overwrite(&queue->resources[bind_point], offset_bytes, bytes, size_bytes) && bind_point == SHADER_BIND_GRAPHICS)
        queue->graphics.dirty |= DRAW_DIRTY_RESOURCES;
}

void exec_do_set_resources(struct exec_queue *queue, const struct exec_cmd_set_resources *command)
{
    exec_write_resources(queue, command->bind_point, command->offset_bytes, command->bytes, command->size_bytes);
}

/* Without memory, reports only say less. */
static void share_names(struct exec_queue *queue, uint32_t stage_mask)
{
    const uint64_t names = (uintptr_t)util_arena_copy(&queue->name_copies, queue->names, sizeof(queue->names));
    UTIL_FOR_EACH_BIT(stage, stage_mask)
        exec_write_resources(queue, shader_stages[stage].bind_point, offsetof(struct abi_resources, names), &names,
                             sizeof(names));
}

void exec_do_bind_shaders(struct exec_queue *queue, const struct exec_cmd_bind_shaders *command)
{
    UTIL_FOR_EACH_BIT(stage, command->stage_mask) {
        if (queue->shaders[stage] != command->shaders[stage] && shader_stages[stage].bind_point == SHADER_BIND_GRAPHICS)
            queue->graphics.dirty |= STATE_DIRTY_LINKAGE;
        queue->shaders[stage] = command->shaders[stage];
        queue->names[stage] = command->name;
    }
    if (command->rays)
        queue->rays = command->rays;
    if (command->row_mask)
        queue->graphics.dirty |= state_copy_rows(&queue->graphics.state, command->state, command->row_mask);
    if (UNLIKELY(queue->is_checked))
        share_names(queue, command->stage_mask);
    queue->activity.draw_is_noted = false;
}

void exec_do_transfer(struct exec_queue *queue, const struct exec_cmd_transfer *command)
{
    const struct exec_transfer_context context = {queue->pool, queue->programs, queue->workers};
    exec_transfer_run(&context, &command->transfer);
}

void exec_do_set_event(struct exec_queue *queue, const struct exec_cmd_set_event *command)
{
    exec_event_set(command->event, command->set);
}

/* An event that this queue sets has been set by now, so only the host can keep it waiting. */
void exec_do_wait_event(struct exec_queue *queue, const struct exec_cmd_wait_event *command)
{
    uint32_t attempt = 0;
    queue->awaited_event = command->event;
    while (!exec_event_is_set(command->event) && exec_keep_waiting(queue->programs, attempt))
        attempt++;
    queue->awaited_event = NULL;
}

bool exec_waits_for_host(const struct exec_queue *queue)
{
    const struct exec_event *event = queue->awaited_event;
    return event && !event->set;
}

void exec_do_set_condition(struct exec_queue *queue, const struct exec_cmd_set_condition *command)
{
    queue->skipping = command->predicate && (*command->predicate != 0) == command->inverted;
}

static void run_record(struct exec_queue *queue, const struct exec_record *record)
{
    if (UNLIKELY(queue->activity.is_kept))
        exec_enter_command(queue, record->op, record->payload);
    switch ((enum exec_op)record->op) {
#define COMMAND(name, ...)                                                                                             \
    case EXEC_OP_##name: exec_do_##name(queue, (const void *)record->payload); break;
#include "exec/commands.def"
#undef COMMAND
    }
    if (UNLIKELY(queue->activity.is_kept))
        exec_leave_command(queue);
}

static void run_stream(struct exec_queue *queue, const struct exec_stream *stream)
{
    for (const struct exec_chunk *chunk = stream->first; chunk; chunk = chunk->next) {
        for (uint32_t at = 0; at < chunk->used_bytes && !program_failure(queue->programs);) {
            const struct exec_record *record = (const struct exec_record *)(chunk->records + at);
            run_record(queue, record);
            at += record->stride_bytes;
        }
    }
}

void exec_do_execute(struct exec_queue *queue, const struct exec_cmd_execute *command)
{
    run_stream(queue, command->secondary);
}

/* What an earlier stream bound may have been destroyed since. Field by field, since clearing the state before it is
 * copied would add a twentieth to a small submission. */
static void forget_bindings(struct exec_queue *queue)
{
    memset((void *)queue->shaders, 0, sizeof(queue->shaders));
    memset(queue->resources, 0, sizeof(queue->resources));
    queue->graphics.dirty = DRAW_DIRTY_ALL;
    queue->graphics.state = state_defaults;
    queue->graphics.resources = &queue->resources[SHADER_BIND_GRAPHICS];
    queue->graphics.shaders = queue->shaders;
    memset(queue->graphics.vertex_buffers, 0, sizeof(queue->graphics.vertex_buffers));
    queue->graphics.counters = NULL;
    queue->graphics.feedback = NULL;
    queue->indices = (struct exec_cmd_bind_index_buffer){0};
    queue->feedback = (struct draw_feedback){0};
    queue->rays = NULL;
    queue->skipping = false;
    queue->active.count = 0;
}

void exec_run(struct exec_queue *queue, const struct exec_stream *stream)
{
    const uint64_t saved_fp = util_fp_enter();
    program_begin_work(queue->workers[0]);
    forget_bindings(queue);
    run_stream(queue, stream);
    /* The draws of a suspended pass still hold their routines and names. */
    if (!queue->in_pass) {
        program_end_work(queue->workers[0]);
        util_arena_reset(&queue->name_copies);
    }
    util_fp_leave(saved_fp);
}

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
    pthread_mutex_init(&queue->activity.lock, NULL);

    queue->workers = (struct program_worker **)calloc(util_pool_seats(pool), sizeof(*queue->workers));
    bool complete = queue->workers;
    for (uint32_t seat = 0; complete && seat < util_pool_seats(pool); seat++) {
        queue->workers[seat] = program_worker_create(programs);
        complete = queue->workers[seat];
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

static bool overlaps(const struct exec_record *record, size_t offset_bytes, size_t size_bytes)
{
    return record->offset_bytes < offset_bytes + size_bytes && offset_bytes < record->offset_bytes + record->size_bytes;
}

/* Returns whether any byte of the patch that lies in this part of the target changes. */
static bool patch_changes(const struct exec_record *record, const void *target, size_t offset_bytes, size_t size_bytes)
{
    if (!overlaps(record, offset_bytes, size_bytes))
        return false;
    const size_t first = MAX(offset_bytes, record->offset_bytes);
    const size_t end = MIN(offset_bytes + size_bytes, record->offset_bytes + record->size_bytes);
    return memcmp((const uint8_t *)target + first, record->payload + (first - record->offset_bytes), end - first) != 0;
}

static void set_state(struct exec_queue *queue, const struct exec_record *record)
{
    struct state_graphics *state = &queue->graphics.state;
    if (!patch_changes(record, state, 0, sizeof(*state)))
        return;
#define CHANGES(member) patch_changes(record, state, offsetof(struct state_graphics, member), sizeof(state->member))
    const bool relinks = CHANGES(vertex_input) || CHANGES(assembly) || CHANGES(rasterization);
#undef CHANGES
    queue->graphics.changes |= relinks ? DRAW_CHANGED_LINKAGE : DRAW_CHANGED_OTHER;
    memcpy((uint8_t *)state + record->offset_bytes, record->payload, record->size_bytes);
}

static void set_resources(struct exec_queue *queue, const struct exec_record *record)
{
    const bool graphics = record->bind_point == EXEC_GRAPHICS;
    struct abi_resources *resources = graphics ? &queue->graphics.resources : &queue->compute_resources;
    if (graphics && patch_changes(record, resources, 0, sizeof(*resources)))
        queue->graphics.changes |= DRAW_CHANGED_RESOURCES;
    memcpy((uint8_t *)resources + record->offset_bytes, record->payload, record->size_bytes);
}

void exec_do_bind_shaders(struct exec_queue *queue, const struct exec_cmd_bind_shaders *command)
{
    queue->pipeline_names[command->bind_point] = command->name;
    if (command->bind_point == EXEC_COMPUTE) {
        queue->compute_shader = command->shaders[SHADER_COMPUTE];
        return;
    }
    for (uint32_t stage = SHADER_VERTEX; stage <= SHADER_FRAGMENT; stage++) {
        if (queue->graphics.shaders[stage] != command->shaders[stage])
            queue->graphics.changes |= DRAW_CHANGED_LINKAGE;
        queue->graphics.shaders[stage] = command->shaders[stage];
    }
}

void exec_do_transfer(struct exec_queue *queue, const struct exec_cmd_transfer *command)
{
    const struct exec_transfer_context context = {queue->pool, queue->programs, queue->workers};
    exec_begin_activity(queue, "a transfer");
    exec_transfer_run(&context, &command->transfer);
}

void exec_do_set_event(struct exec_queue *queue, const struct exec_cmd_set_event *command)
{
    exec_event_set(command->event, command->set);
}

/* An event that this queue sets has been set by now, so only the host can keep it waiting. */
void exec_do_wait_event(struct exec_queue *queue, const struct exec_cmd_wait_event *command)
{
    if (!queue->in_pass)
        exec_begin_activity(queue, "vkCmdWaitEvents");
    uint32_t attempt = 0;
    while (!exec_event_is_set(command->event) && exec_keep_waiting(queue->programs, attempt))
        attempt++;
}

void exec_do_set_condition(struct exec_queue *queue, const struct exec_cmd_set_condition *command)
{
    queue->skipping = command->predicate && (*command->predicate != 0) == command->inverted;
}

static void run_record(struct exec_queue *queue, const struct exec_record *record)
{
    switch ((enum exec_op)record->op) {
#define EXEC_CASE(name)                                                                                                \
    case EXEC_OP_##name: exec_do_##name(queue, (const void *)record->payload); break;
        EXEC_COMMANDS(EXEC_CASE)
#undef EXEC_CASE
    case EXEC_OP_end_pass: exec_do_end_pass(queue); break;
    case EXEC_OP_set_state: set_state(queue, record); break;
    case EXEC_OP_set_resources: set_resources(queue, record); break;
    case EXEC_OP_data: break;
    }
}

static void run_stream(struct exec_queue *queue, const struct exec_stream *stream)
{
    for (const struct exec_chunk *chunk = stream->first; chunk; chunk = chunk->next) {
        for (uint32_t at = 0; at < chunk->used_bytes && !program_failure(queue->programs);) {
            const struct exec_record *record = (const struct exec_record *)(chunk->records + at);
            run_record(queue, record);
            at += exec_record_stride(record->size_bytes);
        }
    }
}

void exec_do_execute(struct exec_queue *queue, const struct exec_cmd_execute *command)
{
    run_stream(queue, command->secondary);
}

/* What an earlier stream bound may have been destroyed since. */
static void forget_bindings(struct exec_queue *queue)
{
    queue->graphics = (struct draw_bindings){.changes = DRAW_CHANGED_ALL};
    queue->indices = (struct exec_cmd_bind_index_buffer){0};
    queue->feedback = (struct draw_feedback){0};
    queue->compute_resources = (struct abi_resources){0};
    queue->compute_shader = NULL;
    queue->pipeline_names[EXEC_GRAPHICS] = queue->pipeline_names[EXEC_COMPUTE] = NULL;
    queue->skipping = false;
    queue->active.count = 0;
}

void exec_run(struct exec_queue *queue, const struct exec_stream *stream)
{
    const uint64_t saved_fp = util_fp_enter();
    forget_bindings(queue);
    run_stream(queue, stream);
    if (!queue->in_pass)
        exec_begin_activity(queue, NULL);
    util_fp_leave(saved_fp);
}

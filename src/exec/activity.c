/* Tells a watchdog what a queue is doing.
 *
 * The draws of a pass run together, so the command that was reached last says little. The stages of each are listed
 * instead, and the workers are asked which of those they are in. Nothing is listed unless there is a watchdog. */
#include "exec/internal.h"
#include <stdio.h>

struct exec_stage_use {
    struct exec_stage_use *next;
    const struct program_shader *shader;
    enum shader_stage stage;
    const char *command;
    const char *pipeline; /* May be NULL. */
};

void exec_begin_activity(struct exec_queue *queue, const char *command)
{
    struct exec_activity *activity = &queue->activity;
    if (!util_options()->timeout_ms)
        return;
    pthread_mutex_lock(&activity->lock);
    activity->command = command;
    activity->uses = NULL;
    activity->next_use = &activity->uses;
    util_arena_reset(&activity->arena);
    pthread_mutex_unlock(&activity->lock);
}

/* Without memory, the watchdog only says less. */
static void note_stage(struct exec_activity *activity, struct exec_stage_use use)
{
    struct exec_stage_use *listed = use.shader ? util_arena_copy(&activity->arena, &use, sizeof(use)) : NULL;
    if (listed) {
        *activity->next_use = listed;
        activity->next_use = &listed->next;
    }
}

void exec_note_stages(struct exec_queue *queue, enum exec_bind_point bind_point, const char *command)
{
    if (!util_options()->timeout_ms)
        return;
    const char *pipeline = queue->pipeline_names[bind_point];
    pthread_mutex_lock(&queue->activity.lock);
    for (enum shader_stage stage = 0; stage < SHADER_STAGE_COUNT; stage++) {
        const bool compute = stage == SHADER_COMPUTE;
        const struct program_shader *shader = compute ? queue->compute_shader : queue->graphics.shaders[stage];
        if (compute == (bind_point == EXEC_COMPUTE))
            note_stage(&queue->activity, (struct exec_stage_use){NULL, shader, stage, command, pipeline});
    }
    pthread_mutex_unlock(&queue->activity.lock);
}

/* Of several draws with one shader, the first is the likeliest to be stuck in it. A dispatch has only one stage, which
 * is also the one to name while its routine is being built. */
static const struct exec_stage_use *running_use(const struct exec_queue *queue)
{
    for (const struct exec_stage_use *use = queue->activity.uses; use; use = use->next) {
        if (use->stage == SHADER_COMPUTE)
            return use;
        for (uint32_t seat = 0; seat < util_pool_seats(queue->pool); seat++) {
            if (program_worker_runs(queue->workers[seat], use->shader))
                return use;
        }
    }
    return NULL;
}

void exec_describe(struct exec_queue *queue, char *text, size_t text_bytes)
{
    static const char *const stages[SHADER_STAGE_COUNT] = {
        [SHADER_VERTEX] = "vertex",
        [SHADER_TESS_CONTROL] = "tessellation control",
        [SHADER_TESS_EVALUATION] = "tessellation evaluation",
        [SHADER_GEOMETRY] = "geometry",
        [SHADER_FRAGMENT] = "fragment",
        [SHADER_COMPUTE] = "compute",
    };
    pthread_mutex_lock(&queue->activity.lock);
    const struct exec_stage_use *use = running_use(queue);
    if (!use)
        snprintf(text, text_bytes, "%s", queue->activity.command ? queue->activity.command : "no command");
    else if (use->pipeline)
        snprintf(text, text_bytes, "%s, in the %s stage of pipeline \"%s\"", use->command, stages[use->stage],
                 use->pipeline);
    else
        snprintf(text, text_bytes, "%s, in the %s stage of an unnamed pipeline", use->command, stages[use->stage]);
    pthread_mutex_unlock(&queue->activity.lock);
}

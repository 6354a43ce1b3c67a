/* Tells the watchdog and the trace what a queue is doing.
 *
 * An *activity* is a pass, or a command outside one that has a name. The draws of a pass run together, so the command
 * that was reached last says little. The stages of each are listed instead: the trace names them all, and the watchdog
 * asks the workers which of them they are in. */
#include "exec/internal.h"
#include "util/trace.h"
#include <stdio.h>

enum { SPAN_NAME_BYTES = 500 };

struct exec_stage_use {
    struct exec_stage_use *next;
    const struct program_shader *shader;
    enum shader_stage stage;
    const char *command;
    struct abi_name name;
};

static const char *command_name(enum exec_op op, const void *payload)
{
    switch (op) {
#define COMMAND(name, text, cost)                                                                                      \
    case EXEC_OP_##name: {                                                                                             \
        __attribute__((unused)) const struct exec_cmd_##name *command = payload;                                       \
        return text;                                                                                                   \
    }
#include "exec/commands.def"
#undef COMMAND
    }
    return NULL;
}

/* What does not fit is cut off. */
static void append(char *text, size_t text_bytes, const char *separator, const char *more)
{
    const size_t length = strlen(text);
    snprintf(text + length, text_bytes - length, "%s%s", length ? separator : "", more);
}

void exec_do_set_label(struct exec_queue *queue, const struct exec_cmd_set_label *command)
{
    struct exec_activity *activity = &queue->activity;
    if (command->text) {
        if (activity->label_count < EXEC_MAX_LABELS) {
            activity->label_starts[activity->label_count] = (uint16_t)strlen(activity->labels);
            append(activity->labels, sizeof(activity->labels), " / ", command->text);
        }
        activity->label_count++;
    } else if (activity->label_count) {
        activity->label_count--;
        if (activity->label_count < EXEC_MAX_LABELS)
            activity->labels[activity->label_starts[activity->label_count]] = '\0';
    }
}

static bool is_named_earlier(const struct exec_stage_use *first, const struct exec_stage_use *use)
{
    while (!first->name.text || strcmp(first->name.text, use->name.text) != 0)
        first = first->next;
    return first != use;
}

/* "label / inner label: pipeline, other pipeline", with the command in place of pipelines that have no name. */
static void trace(const struct exec_activity *activity)
{
    char pipelines[SPAN_NAME_BYTES] = "", name[SPAN_NAME_BYTES] = "";
    for (const struct exec_stage_use *use = activity->uses; use && strlen(pipelines) + 1 < sizeof(pipelines);
         use = use->next) {
        if (use->name.text && !is_named_earlier(activity->uses, use))
            append(pipelines, sizeof(pipelines), ", ", use->name.text);
    }
    append(name, sizeof(name), "", activity->first_labels);
    append(name, sizeof(name), ": ", pipelines[0] ? pipelines : activity->command);
    util_trace_end(activity->traced, activity->category, name);
}

/* `use` is NULL for the routines that have no shader, such as a blit's. */
static void trace_time(const struct exec_queue *queue, const struct exec_stage_use *use)
{
    static const char *const keys[PROGRAM_USE_COUNT] = {[PROGRAM_USE_INTERP] = "interp",
                                                        [PROGRAM_USE_DIRECT] = "direct",
                                                        [PROGRAM_USE_JIT] = "jit",
                                                        [PROGRAM_USE_COMPILING] = "compiling"};
    struct program_time time = {0};
    bool has_run = false;
    for (uint32_t seat = 0; seat < util_pool_seats(queue->pool); seat++)
        has_run |= program_take_time(queue->workers[seat], use ? use->shader : NULL, &time);
    if (!has_run)
        return;
    char unnamed[64] = "(without a shader)";
    if (use)
        snprintf(unnamed, sizeof(unnamed), "(%s shader %08x)", shader_stages[use->stage].name, time.shader_id);
    util_trace_totals("shader", use && use->name.text ? use->name.text : unnamed, PROGRAM_USE_COUNT, keys, time.ns);
}

/* A shader that several pipelines of one pass share counts for the first. */
static void trace_times(const struct exec_queue *queue)
{
    for (const struct exec_stage_use *use = queue->activity.uses; use; use = use->next)
        trace_time(queue, use);
    trace_time(queue, NULL);
    for (uint32_t seat = 0; seat < util_pool_seats(queue->pool); seat++)
        program_forget_times(queue->workers[seat]);
}

/* Ends the activity, and begins the next unless `command` is NULL. */
static void switch_activity(struct exec_queue *queue, const char *command)
{
    struct exec_activity *activity = &queue->activity;
    if (activity->traced) {
        trace(activity);
        trace_times(queue);
    }
    pthread_mutex_lock(&activity->lock);
    activity->command = command;
    activity->uses = NULL;
    activity->next_use = &activity->uses;
    util_arena_reset(&activity->arena);
    pthread_mutex_unlock(&activity->lock);
    activity->draw_is_noted = false;
    activity->traced = 0;
}

void exec_enter_command(struct exec_queue *queue, enum exec_op op, const void *payload)
{
    struct exec_activity *activity = &queue->activity;
    activity->reached = command_name(op, payload);
    if (!activity->reached || queue->in_pass)
        return;
    switch_activity(queue, activity->reached);
    activity->category = op == EXEC_OP_begin_pass ? "pass" : "command";
    memcpy(activity->first_labels, activity->labels, sizeof(activity->labels));
    activity->traced = util_trace_begin();
}

void exec_leave_command(struct exec_queue *queue)
{
    if (queue->activity.command && !queue->in_pass)
        switch_activity(queue, NULL);
}

/* Without memory, less is said. */
static void note_shader(struct exec_queue *queue, const struct program_shader *shader)
{
    struct exec_activity *activity = &queue->activity;
    struct exec_stage_use *use = shader ? UTIL_NEW(&activity->arena, struct exec_stage_use, 1) : NULL;
    if (!use)
        return;
    const enum shader_stage stage = program_shader_info(shader)->stage;
    *use = (struct exec_stage_use){NULL, shader, stage, activity->reached, queue->names[stage]};
    *activity->next_use = use;
    activity->next_use = &use->next;
}

void exec_note_stages(struct exec_queue *queue, enum shader_bind_point bind_point)
{
    struct exec_activity *activity = &queue->activity;
    if (!activity->is_kept)
        return;
    pthread_mutex_lock(&activity->lock);
    UTIL_FOR_EACH_BIT(stage, shader_stages_at(bind_point))
        note_shader(queue, queue->shaders[stage]);
    for (uint32_t i = 0; bind_point == SHADER_BIND_RAYS && i < queue->rays->shader_count; i++)
        note_shader(queue, queue->rays->shaders[i]);
    pthread_mutex_unlock(&activity->lock);
    if (bind_point == SHADER_BIND_GRAPHICS)
        activity->draw_is_noted = true;
    else
        activity->category = "dispatch";
}

/* Of several draws with one shader, the first is the likeliest to be stuck in it. While a routine is being built, a
 * dispatch or a launch is named by its first stage. */
static const struct exec_stage_use *running_use(const struct exec_queue *queue)
{
    const struct exec_stage_use *dispatched = NULL;
    for (const struct exec_stage_use *use = queue->activity.uses; use; use = use->next) {
        if (use->stage == SHADER_COMPUTE || use->stage == SHADER_RAY_GENERATION)
            dispatched = use;
        for (uint32_t seat = 0; seat < util_pool_seats(queue->pool); seat++) {
            if (program_worker_runs(queue->workers[seat], use->shader))
                return use;
        }
    }
    return dispatched;
}

void exec_describe(struct exec_queue *queue, char *text, size_t text_bytes)
{
    pthread_mutex_lock(&queue->activity.lock);
    const struct exec_stage_use *use = running_use(queue);
    const char *object = use ? abi_name_kind(&use->name) : NULL;
    if (!use)
        snprintf(text, text_bytes, "%s", queue->activity.command ? queue->activity.command : "no command");
    else if (use->name.text)
        snprintf(text, text_bytes, "%s, in the %s stage of %s \"%s\"", use->command, shader_stages[use->stage].name,
                 object, use->name.text);
    else
        snprintf(text, text_bytes, "%s, in the %s stage of an unnamed %s", use->command, shader_stages[use->stage].name,
                 object);
    pthread_mutex_unlock(&queue->activity.lock);
}

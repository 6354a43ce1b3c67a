/* Where a worker's time went, by shader and tier. Only a trace asks, and every call is then timed. */
#include "program/worker.h"
#include <stdlib.h>

struct entry {
    const struct program_shader *shader;
    struct program_time time;
};

/* Of a split routine, the application's own code is what counts. */
static enum program_back_end back_end_of(const struct program_routine *routine)
{
    const struct program_code *code = routine->code;
    const struct program_piece *outer = routine->outer;
    if (!code && outer)
        code = (routine->body ? routine->body : outer)->code;
    return code ? code->back_end : PROGRAM_INTERPRETER;
}

/* NULL when there is no memory, and the time is then left out. */
static struct entry *entry_for(struct program_worker *worker, const struct program_shader *shader)
{
    struct entry *entry = util_map_find(&worker->times, (const void *)&shader, sizeof(shader));
    if (entry)
        return entry;
    entry = calloc(1, sizeof(*entry));
    if (!entry)
        return NULL;
    entry->shader = shader;
    if (util_map_add(&worker->times, (const void *)&entry->shader, sizeof(shader), entry))
        return entry;
    free(entry);
    return NULL;
}

void program_run_for_trace(struct program_routine *routine, struct program_worker *worker, const void *arguments,
                           uint32_t lanes)
{
    static const enum program_use uses[] = {[PROGRAM_INTERPRETER] = PROGRAM_USE_INTERP,
                                            [PROGRAM_DIRECT] = PROGRAM_USE_DIRECT,
                                            [PROGRAM_LLVM] = PROGRAM_USE_JIT};
    const uint64_t start_ns = util_time_ns(), built_before_ns = worker->built_ns;
    program_run_lanes(routine, worker, arguments, lanes);
    const uint64_t taken_ns = util_time_ns() - start_ns, built_ns = worker->built_ns - built_before_ns;
    struct entry *entry = entry_for(worker, routine->shader);
    if (entry) {
        entry->time.ns[uses[back_end_of(routine)]] += taken_ns - built_ns;
        entry->time.ns[PROGRAM_USE_COMPILING] += built_ns;
    }
}

bool program_take_time(struct program_worker *worker, const struct program_shader *shader, struct program_time *sum)
{
    struct entry *entry = util_map_find(&worker->times, (const void *)&shader, sizeof(shader));
    if (!entry)
        return false;
    for (enum program_use use = 0; use < PROGRAM_USE_COUNT; use++)
        sum->ns[use] += entry->time.ns[use];
    sum->shader_id = shader ? (uint32_t)shader->content.low : 0;
    util_map_remove(&worker->times, (const void *)&shader, sizeof(shader));
    free(entry);
    return true;
}

void program_forget_times(struct program_worker *worker)
{
    for (uint32_t i = 0; i < worker->times.capacity; i++) {
        if (worker->times.entries[i].key)
            free(worker->times.entries[i].value);
    }
    util_map_free(&worker->times);
}

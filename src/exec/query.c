/* Queries.
 *
 * Beginning or ending one does not finish the draws before it. Instead, each stretch of draws with the same active
 * queries counts into a tally of its own. When the draws have finished, the tallies are added to their queries in
 * order, and a query becomes available with the last tally that it was active for. */
#include "exec/internal.h"

enum { MAX_TALLY_BYTES = 4 << 20, COMPUTE_STATISTIC = 10, FRAGMENT_STATISTIC = 7 };

struct exec_tally {
    struct exec_tally *next;
    struct draw_counters counters;
    struct exec_active_queries active;
    struct exec_query_range ended;
};

void exec_queries_reset(struct exec_query_range range)
{
    for (uint32_t i = 0; i < range.count; i++) {
        struct exec_query *query = &range.pool->queries[range.first + i];
        atomic_store_explicit(&query->available, false, memory_order_relaxed);
        for (uint32_t value = 0; value < EXEC_QUERY_VALUES; value++)
            atomic_store_explicit(&query->values[value], 0, memory_order_relaxed);
    }
}

/* A bit for each of a query's values that is part of its result. */
static uint32_t reported_values(const struct exec_query_pool *pool)
{
    if (pool->type == VK_QUERY_TYPE_PIPELINE_STATISTICS)
        return pool->statistics & ((1U << EXEC_QUERY_VALUES) - 1);
    return pool->type == VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT ? 3 : 1;
}

/* Narrow results wrap, which timestamps need and the other types allow. */
static void write_result(uint8_t *target, uint64_t value, size_t size_bytes)
{
    const uint32_t narrow = (uint32_t)value;
    memcpy(target, size_bytes == sizeof(value) ? (const void *)&value : &narrow, size_bytes);
}

bool exec_queries_read(const struct exec_query_read *read, const struct program_context *programs)
{
    const size_t value_bytes = read->flags & VK_QUERY_RESULT_64_BIT ? 8 : 4;
    bool all_available = true;
    for (uint32_t i = 0; i < read->range.count; i++) {
        const struct exec_query *query = &read->range.pool->queries[read->range.first + i];
        uint32_t attempt = 0;
        while (read->flags & VK_QUERY_RESULT_WAIT_BIT && !query->available && exec_keep_waiting(programs, attempt))
            attempt++;

        const bool available = util_order_acquire_if(query, query->available);
        uint8_t *target = (uint8_t *)read->destination + i * read->stride_bytes;
        UTIL_FOR_EACH_BIT(value, reported_values(read->range.pool)) {
            if (available || read->flags & VK_QUERY_RESULT_PARTIAL_BIT)
                write_result(target, query->values[value], value_bytes);
            target += value_bytes;
        }
        if (read->flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT)
            write_result(target, available, value_bytes);
        util_clear_holes((uint8_t *)read->destination + i * read->stride_bytes,
                         (size_t)__builtin_popcount(reported_values(read->range.pool)) * value_bytes + value_bytes);
        all_available &= available;
    }
    return all_available;
}

static void add_counters(const struct exec_cmd_begin_query *active, const struct draw_counters *counters)
{
    _Atomic uint64_t *values = active->pool->queries[active->query].values;
    switch (active->pool->type) {
    case VK_QUERY_TYPE_OCCLUSION: values[0] += counters->fragments.samples_passed; break;
    case VK_QUERY_TYPE_PIPELINE_STATISTICS:
        for (uint32_t i = 0; i < EXEC_QUERY_VALUES; i++)
            values[i] += i == FRAGMENT_STATISTIC ? counters->fragments.fragment_invocations : counters->geometry[i];
        break;
    case VK_QUERY_TYPE_MESH_PRIMITIVES_GENERATED_EXT: values[0] += counters->geometry[DRAW_MESH_PRIMITIVES]; break;
    case VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT:
        values[0] += counters->geometry[DRAW_CAPTURED_PRIMITIVES + active->stream];
        values[1] += counters->geometry[DRAW_NEEDED_PRIMITIVES + active->stream];
        break;
    default: values[0] += counters->geometry[DRAW_GENERATED_PRIMITIVES + active->stream];
    }
}

static void publish(struct exec_query_range range)
{
    for (uint32_t i = 0; i < range.count; i++) {
        util_order_release(&range.pool->queries[range.first + i]);
        range.pool->queries[range.first + i].available = true;
    }
}

/* Later draws count into a new tally. */
static void close_tally(struct exec_queue *queue)
{
    if (queue->graphics.counters)
        queue->graphics.dirty |= STATE_DIRTY_RASTER;
    queue->graphics.counters = NULL;
}

void exec_settle_queries(struct exec_queue *queue)
{
    for (const struct exec_tally *tally = queue->tallies; tally; tally = tally->next) {
        for (uint32_t i = 0; i < tally->active.count; i++)
            add_counters(&tally->active.queries[i], &tally->counters);
        publish(tally->ended);
    }
    close_tally(queue);
    queue->tallies = queue->last_tally = NULL;
    util_arena_reset(&queue->tally_arena);
}

bool exec_prepare_counters(struct exec_queue *queue)
{
    if (!queue->active.count || queue->graphics.counters)
        return true;
    if (queue->tally_arena.used_bytes >= MAX_TALLY_BYTES)
        exec_flush(queue);
    struct exec_tally *tally = UTIL_NEW(&queue->tally_arena, struct exec_tally, 1);
    if (!tally) {
        program_cancel(queue->programs, "no memory for a query");
        return false;
    }

    tally->active = queue->active;
    for (uint32_t i = 0; i < tally->active.count; i++) {
        const struct exec_query_pool *pool = tally->active.queries[i].pool;
        tally->counters.count_samples |= pool->type == VK_QUERY_TYPE_OCCLUSION;
        tally->counters.count_fragments |=
            pool->type == VK_QUERY_TYPE_PIPELINE_STATISTICS && pool->statistics >> FRAGMENT_STATISTIC & 1;
    }
    *(queue->last_tally ? &queue->last_tally->next : &queue->tallies) = tally;
    queue->last_tally = tally;
    queue->graphics.counters = &tally->counters;
    queue->graphics.dirty |= STATE_DIRTY_RASTER;
    return true;
}

void exec_count_compute_invocations(struct exec_queue *queue, uint64_t count)
{
    for (uint32_t i = 0; i < queue->active.count; i++) {
        const struct exec_cmd_begin_query *active = &queue->active.queries[i];
        if (active->pool->type == VK_QUERY_TYPE_PIPELINE_STATISTICS)
            active->pool->queries[active->query].values[COMPUTE_STATISTIC] += count;
    }
}

/* Under multiview the first query has the whole result, and those of the other views are zero. */
static struct exec_query_range view_queries(const struct exec_queue *queue, const struct exec_query_pool *pool,
                                            uint32_t first)
{
    const uint32_t view_count = MAX((uint32_t)__builtin_popcount(queue->view_mask), 1);
    return (struct exec_query_range){pool, first, MIN(view_count, pool->count - first)};
}

void exec_do_begin_query(struct exec_queue *queue, const struct exec_cmd_begin_query *command)
{
    close_tally(queue);
    if (queue->active.count < EXEC_MAX_ACTIVE_QUERIES && command->stream < ABI_MAX_STREAMS)
        queue->active.queries[queue->active.count++] = *command;
}

void exec_do_end_query(struct exec_queue *queue, const struct exec_cmd_end_query *command)
{
    struct exec_active_queries *active = &queue->active;
    uint32_t i = 0;
    while (i < active->count &&
           (active->queries[i].pool != command->pool || active->queries[i].query != command->query))
        i++;
    if (i == active->count || !exec_prepare_counters(queue))
        return;

    queue->last_tally->ended = view_queries(queue, command->pool, command->query);
    active->queries[i] = active->queries[--active->count];
    close_tally(queue);
    if (!queue->in_pass)
        exec_settle_queries(queue);
}

void exec_do_write_timestamp(struct exec_queue *queue, const struct exec_cmd_write_timestamp *command)
{
    exec_flush(queue);
    command->pool->queries[command->query].values[0] = util_time_ns();
    publish(view_queries(queue, command->pool, command->query));
}

void exec_do_query_structure(struct exec_queue *queue, const struct exec_cmd_query_structure *command)
{
    command->pool->queries[command->query].values[0] = accel_property(command->structure, command->pool->type);
    publish((struct exec_query_range){command->pool, command->query, 1});
}

void exec_do_reset_queries(struct exec_queue *queue, const struct exec_cmd_reset_queries *command)
{
    exec_queries_reset(command->range);
}

void exec_do_copy_queries(struct exec_queue *queue, const struct exec_cmd_copy_queries *command)
{
    exec_queries_read(&command->read, queue->programs);
}

/* Queries and events: the results that streams leave for the host.
 *
 * Threads: a query's values are written before `available` is released, so any thread may read. */
#pragma once
#include "program/program.h"
#include <vulkan/vulkan_core.h>

enum { EXEC_QUERY_VALUES = 13 }; /* One for each pipeline statistic. */

/* Zero is the reset state. */
struct exec_query {
    atomic_uint available;
    _Atomic uint64_t values[EXEC_QUERY_VALUES];
};

/* Occlusion, pipeline statistics, timestamps in util_time_ns(), transform feedback streams or generated primitives. */
struct exec_query_pool {
    VkQueryType type;
    VkQueryPipelineStatisticFlags statistics;
    uint32_t count;
    struct exec_query *queries;
};

struct exec_query_range {
    const struct exec_query_pool *pool;
    uint32_t first, count;
};

struct exec_query_read {
    struct exec_query_range range;
    void *destination;
    uint64_t stride_bytes;
    VkQueryResultFlags flags;
};

void exec_queries_reset(struct exec_query_range range);
/* Returns whether all were available. A wait also ends when the program context fails. */
bool exec_queries_read(const struct exec_query_read *read, const struct program_context *programs);

struct exec_event {
    atomic_bool set;
};

static inline void exec_event_set(struct exec_event *event, bool set)
{
    util_order_release(event);
    event->set = set;
}

static inline bool exec_event_is_set(const struct exec_event *event)
{
    return util_order_acquire_if(event, event->set);
}

/* Records commands, and keeps a running estimate of their cost. */
#include "exec/stream.h"
#include "exec/exec.h"

enum { FIRST_CHUNK_BYTES = 4 << 10, LARGEST_CHUNK_BYTES = 256 << 10 };

/* A unit of cost is about a nanosecond. Waking a thread and being woken by it take some tens of microseconds. */
enum { COMMAND_COST = 20, INVOCATION_COST = 16, BRIEF_COST = 200000, BYTES_PER_COST = 8 };

static struct exec_chunk *next_chunk(struct exec_stream *stream, uint32_t needed_bytes)
{
    struct exec_chunk **link = stream->current ? &stream->current->next : &stream->first;
    if (!*link || (*link)->capacity_bytes < needed_bytes) {
        const uint32_t usual_bytes = stream->current ? 2 * stream->current->capacity_bytes : FIRST_CHUNK_BYTES;
        const uint32_t capacity_bytes = MAX(needed_bytes, MIN(usual_bytes, (uint32_t)LARGEST_CHUNK_BYTES));
        struct exec_chunk *chunk = stream->allocate(stream->owner, sizeof(*chunk) + capacity_bytes);
        if (!chunk)
            return NULL;
        *chunk = (struct exec_chunk){.next = *link, .capacity_bytes = capacity_bytes};
        *link = chunk;
    }
    stream->current = *link;
    return stream->current;
}

static struct exec_record *append(struct exec_stream *stream, enum exec_op op, const void *payload, size_t size_bytes)
{
    const uint32_t stride_bytes = exec_record_stride(size_bytes);
    struct exec_chunk *chunk = stream->current;
    if (size_bytes > INT32_MAX)
        chunk = NULL;
    else if (!chunk || chunk->capacity_bytes - chunk->used_bytes < stride_bytes)
        chunk = next_chunk(stream, stride_bytes);
    if (!chunk) {
        stream->failed = true;
        return NULL;
    }

    struct exec_record *record = (struct exec_record *)(chunk->records + chunk->used_bytes);
    chunk->used_bytes += stride_bytes;
    *record = (struct exec_record){.size_bytes = (uint32_t)size_bytes, .op = op};
    if (payload)
        memcpy(record->payload, payload, size_bytes);
    else
        memset(record->payload, 0, size_bytes);
    stream->cost += COMMAND_COST;
    return record;
}

static uint32_t workgroup_cost(const struct program_shader *shader)
{
    if (!shader)
        return 0;
    const struct shader_info *info = program_shader_info(shader);
    const uint32_t *size = info->workgroup.size;
    return info->has_unbounded_loop ? BRIEF_COST : INVOCATION_COST * size[0] * size[1] * size[2];
}

static uint64_t dispatch_cost(const struct exec_stream *stream, const struct exec_cmd_dispatch *dispatch)
{
    uint64_t cost = dispatch->indirect_count ? BRIEF_COST : stream->workgroup_cost;
    for (uint32_t axis = 0; axis < 3 && !dispatch->indirect_count; axis++)
        cost = MIN(cost * dispatch->count[axis], BRIEF_COST);
    return cost;
}

static uint64_t transfer_cost(const struct exec_transfer *transfer)
{
    if (transfer->kind == EXEC_TRANSFER_COPY_MEMORY)
        return transfer->memory_copy.size_bytes / BYTES_PER_COST;
    if (transfer->kind == EXEC_TRANSFER_FILL_MEMORY)
        return transfer->memory_fill.size_bytes / BYTES_PER_COST;
    return BRIEF_COST;
}

/* What may wait, or take a time that is not known here, costs too much by itself. */
static uint64_t work_cost(const struct exec_stream *stream, enum exec_op op, const void *command)
{
    switch (op) {
    case EXEC_OP_dispatch: return dispatch_cost(stream, command);
    case EXEC_OP_transfer: return transfer_cost(&((const struct exec_cmd_transfer *)command)->transfer);
    case EXEC_OP_execute: return ((const struct exec_cmd_execute *)command)->secondary->cost;
    case EXEC_OP_begin_pass:
    case EXEC_OP_copy_queries:
    case EXEC_OP_wait_event: return BRIEF_COST;
    default: return 0;
    }
}

void exec_record(struct exec_stream *stream, enum exec_op op, const void *command, size_t size_bytes)
{
    append(stream, op, command, size_bytes);
    stream->cost += work_cost(stream, op, command);
    const struct exec_cmd_bind_shaders *bind = command;
    if (op == EXEC_OP_bind_shaders && bind->bind_point == EXEC_COMPUTE)
        stream->workgroup_cost = workgroup_cost(bind->shaders[SHADER_COMPUTE]);
}

bool exec_stream_is_brief(const struct exec_stream *stream)
{
    return stream->cost < BRIEF_COST;
}

void exec_record_end_pass(struct exec_stream *stream)
{
    append(stream, EXEC_OP_end_pass, NULL, 0);
}

void exec_record_state(struct exec_stream *stream, size_t offset_bytes, const void *data, size_t size_bytes)
{
    assert(offset_bytes + size_bytes <= sizeof(struct abi_graphics_state));
    struct exec_record *record = append(stream, EXEC_OP_set_state, data, size_bytes);
    if (record)
        record->offset_bytes = (uint32_t)offset_bytes;
}

void exec_record_resources(struct exec_stream *stream, enum exec_bind_point bind_point, size_t offset_bytes,
                           const void *data, size_t size_bytes)
{
    assert(offset_bytes + size_bytes <= sizeof(struct abi_resources));
    struct exec_record *record = append(stream, EXEC_OP_set_resources, data, size_bytes);
    if (record) {
        record->offset_bytes = (uint32_t)offset_bytes;
        record->bind_point = bind_point;
    }
}

void *exec_stream_copy(struct exec_stream *stream, const void *data, size_t size_bytes)
{
    struct exec_record *record = append(stream, EXEC_OP_data, data, size_bytes);
    return record ? record->payload : NULL;
}

void exec_stream_reset(struct exec_stream *stream)
{
    for (struct exec_chunk *chunk = stream->first; chunk; chunk = chunk->next)
        chunk->used_bytes = 0;
    stream->current = NULL;
    stream->failed = false;
    stream->cost = 0;
    stream->workgroup_cost = 0;
}

void exec_stream_free(struct exec_stream *stream)
{
    while (stream->first) {
        struct exec_chunk *chunk = stream->first;
        stream->first = chunk->next;
        stream->free(stream->owner, chunk);
    }
    exec_stream_reset(stream);
}

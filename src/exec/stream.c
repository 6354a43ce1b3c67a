/* Records commands. */
#include "exec/stream.h"

enum { FIRST_CHUNK_BYTES = 4 << 10, LARGEST_CHUNK_BYTES = 256 << 10 };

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
    exec_add_cost(&stream->cost, op, record->payload);
    return record;
}

void exec_record(struct exec_stream *stream, enum exec_op op, const void *command, size_t size_bytes)
{
    append(stream, op, command, size_bytes);
}

void exec_record_end_pass(struct exec_stream *stream)
{
    append(stream, EXEC_OP_end_pass, NULL, 0);
}

void exec_record_state(struct exec_stream *stream, size_t offset_bytes, const void *data, size_t size_bytes)
{
    assert(offset_bytes + size_bytes <= sizeof(struct state_graphics));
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
    stream->cost = (struct exec_cost){0};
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

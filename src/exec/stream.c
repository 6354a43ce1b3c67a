/* Records commands. */
#include "exec/stream.h"

enum { FIRST_CHUNK_BYTES = 4 << 10, LARGEST_CHUNK_BYTES = 256 << 10, DATA_ALIGNMENT = 16 };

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

/* Returns room for the payload, or NULL. */
static void *append(struct exec_stream *stream, enum exec_op op, size_t size_bytes)
{
    const uint32_t stride_bytes = (uint32_t)util_align(sizeof(struct exec_record) + size_bytes, EXEC_RECORD_ALIGNMENT);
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
    *record = (struct exec_record){stride_bytes, op};
    return record->payload;
}

void exec_record(struct exec_stream *stream, enum exec_op op, const void *command, size_t size_bytes)
{
    void *payload = append(stream, op, size_bytes);
    if (payload) {
        memcpy(payload, command, size_bytes);
        exec_add_cost(&stream->cost, op, payload);
    }
}

void exec_record_end_pass(struct exec_stream *stream)
{
    EXEC_RECORD(stream, end_pass, 0);
}

void exec_record_state(struct exec_stream *stream, enum state_row row, size_t offset_bytes, const void *data,
                       size_t size_bytes)
{
    assert(offset_bytes >= state_rows[row].fields.offset_bytes);
    assert(offset_bytes + size_bytes <= sizeof(struct state_graphics));
    struct exec_cmd_set_state *command = append(stream, EXEC_OP_set_state, sizeof(*command) + size_bytes);
    if (command) {
        *command = (struct exec_cmd_set_state){(uint16_t)row, (uint16_t)offset_bytes, (uint16_t)size_bytes};
        memcpy(command->bytes, data, size_bytes);
        exec_add_cost(&stream->cost, EXEC_OP_set_state, command);
    }
}

void exec_record_resources(struct exec_stream *stream, enum shader_bind_point bind_point, size_t offset_bytes,
                           const void *data, size_t size_bytes)
{
    UTIL_ASSERT_FITS(sizeof(struct abi_resources), 16);
    assert(offset_bytes + size_bytes <= sizeof(struct abi_resources));
    struct exec_cmd_set_resources *command = append(stream, EXEC_OP_set_resources, sizeof(*command) + size_bytes);
    if (command) {
        *command = (struct exec_cmd_set_resources){(uint16_t)bind_point, (uint16_t)offset_bytes, (uint16_t)size_bytes};
        memcpy(command->bytes, data, size_bytes);
        exec_add_cost(&stream->cost, EXEC_OP_set_resources, command);
    }
}

void *exec_stream_copy(struct exec_stream *stream, const void *data, size_t size_bytes)
{
    const size_t slack_bytes = DATA_ALIGNMENT - EXEC_RECORD_ALIGNMENT;
    uint8_t *copy = append(stream, EXEC_OP_data, MIN(size_bytes, SIZE_MAX / 2) + slack_bytes);
    if (!copy)
        return NULL;
    copy += -(uintptr_t)copy % DATA_ALIGNMENT;
    exec_add_cost(&stream->cost, EXEC_OP_data, copy);
    return data ? memcpy(copy, data, size_bytes) : memset(copy, 0, size_bytes);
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

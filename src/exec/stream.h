/* How a stream lays out its commands: chunks of records, each a header and its payload. Private to the room. */
#pragma once
#include "exec/commands.h"

enum { EXEC_RECORD_ALIGNMENT = 16 };

struct exec_chunk {
    struct exec_chunk *next;
    uint32_t used_bytes, capacity_bytes;
    _Alignas(EXEC_RECORD_ALIGNMENT) uint8_t records[];
};

struct exec_record {
    uint32_t size_bytes; /* Of the payload, before its padding. */
    uint32_t op;         /* enum exec_op */
    /* Where a patch goes. */
    uint32_t offset_bytes;
    uint32_t bind_point;
    uint8_t payload[];
};
static_assert(sizeof(struct exec_record) == EXEC_RECORD_ALIGNMENT, "payloads are aligned");

static inline uint32_t exec_record_stride(size_t payload_bytes)
{
    return (uint32_t)util_align(sizeof(struct exec_record) + payload_bytes, EXEC_RECORD_ALIGNMENT);
}

void exec_add_cost(struct exec_cost *cost, enum exec_op op, const void *command);

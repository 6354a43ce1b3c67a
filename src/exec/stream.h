/* How a stream lays out its commands: chunks of records, each a header and its payload. Private to the room. */
#pragma once
#include "exec/commands.h"

enum { EXEC_RECORD_ALIGNMENT = 8 };

struct exec_chunk {
    struct exec_chunk *next;
    uint32_t used_bytes, capacity_bytes;
    _Alignas(EXEC_RECORD_ALIGNMENT) uint8_t records[];
};

struct exec_record {
    uint32_t stride_bytes; /* To the next record. */
    uint32_t op;           /* enum exec_op */
    uint8_t payload[];
};
static_assert(sizeof(struct exec_record) == EXEC_RECORD_ALIGNMENT, "payloads are aligned");

void exec_add_cost(struct exec_cost *cost, enum exec_op op, const void *payload);

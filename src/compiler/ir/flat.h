/* Flat IR: all that a back end sees. Basic blocks with uniform branches, in one pointer-free blob whose bytes depend
 * on the function alone, so that the blob is also its cache key.
 *
 * A value is its instruction's index. Constants, parameters and variables come first; then comes the entry block's
 * label. A definition stands before its uses and dominates them. Loops are contiguous: a jump to an earlier label is
 * a back edge. Values cross merges in variables, which hold nothing until they are set.
 *
 * A value whose shape is uniform has only uniform sources, except for lane_bits, shuffle by a uniform lane, swizzle,
 * assume, and call. A variable's shape holds for every value that it is set to. */
#pragma once
#include "compiler/ir/ops.h"

enum { IR_FLAT_MAX_SOURCES = 8 };

struct ir_flat_instr {
    uint8_t op;   /* enum ir_op */
    uint8_t type; /* enum ir_type; IR_VOID for a tuple */
    uint16_t source_count;
    uint32_t first_source; /* In ir_flat_sources(). */
    struct ir_shape shape;
    union ir_immediate imm;
};

/* Followed by the instructions, all their sources, and the constant data at a multiple of 64 bytes. */
struct ir_flat {
    uint32_t size_bytes; /* Of the whole blob. */
    uint32_t instr_count, source_count;
    uint32_t data_offset, data_bytes;
    uint32_t scratch_bytes; /* What ABI_PARAMETER_SCRATCH must point to. */
};

static inline const struct ir_flat_instr *ir_flat_instrs(const struct ir_flat *flat)
{
    return (const struct ir_flat_instr *)(flat + 1);
}

static inline const uint32_t *ir_flat_sources(const struct ir_flat *flat, const struct ir_flat_instr *instr)
{
    return (const uint32_t *)(ir_flat_instrs(flat) + flat->instr_count) + instr->first_source;
}

static inline const uint8_t *ir_flat_data(const struct ir_flat *flat)
{
    return (const uint8_t *)flat + flat->data_offset;
}

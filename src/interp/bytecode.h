/* The bytecode, as the translator writes it and the handlers read it.
 *
 * An instruction starts with its handler, which does the work and then calls the next one's. An optimizing compiler
 * makes that call a jump. Nothing depends on it: a jump or branch returns to the loop in interp_run(), and the
 * translator puts one in at least every INTERP_MAX_CHAIN instructions.
 *
 * An operand is a byte offset in the register file. Every register holds all 16 lanes, uniform or not, and a BOOL is
 * a word of ones or zeros. A result may share its register with a source of the same size. */
#pragma once
#include "interp/interp.h"

enum { INTERP_ROW_BYTES = ABI_LANES * 4, INTERP_MAX_CHAIN = 48 };

/* Returns the instruction to go on with, or NULL at the function's end. */
typedef const void *interp_handler(const void *instr, uint8_t *registers);

/* The start of the register file. */
struct interp_frame {
    uint64_t parameters[ABI_PARAMETER_LANES + 1];
    uint64_t instr_count;
};

struct interp_instr {
    interp_handler *run;
    uint32_t result, sources[3];
};

/* An instruction with an immediate. */
struct interp_special {
    interp_handler *run;
    uint32_t result, sources[3];
    uint64_t imm;
};

struct interp_branch {
    interp_handler *run;
    uint32_t condition;
    uint32_t instr_count; /* Since the branch before it. */
    int32_t targets[2];   /* In bytes from this instruction: if false, and if true or unconditional. */
};

struct interp_access {
    interp_handler *run;
    uint32_t mask, base, offset, limit;
    uint32_t displacement; /* Added to the offset: constant offsets need no register. */
    struct ir_access access;
    uint32_t values[4]; /* A load has its result in the first, and an atomic in the last. */
};

/* Fills registers with constants. */
struct interp_fill {
    interp_handler *run;
    const struct interp_constant {
        uint32_t row;
        uint32_t unused;
        uint64_t bits; /* The pattern that repeats over the row. */
    } *constants;
    uint64_t count;
};

static ALWAYS_INLINE const void *interp_next(const void *instr, size_t instr_bytes, uint8_t *registers)
{
    interp_handler *const *next = (interp_handler *const *)((const uint8_t *)instr + instr_bytes);
    return (*next)(next, registers);
}

/* Tables of handlers. A pair is for 32 and 64 bits. */
struct interp_alu_handlers {
    interp_handler *from_table[IR_TABLE_OP_COUNT][2];
    interp_handler *native[IR_TABLE_OP_COUNT]; /* For 32 bits, where the processor has a better way. */
};

struct interp_control_handlers {
    interp_handler *fill, *parameter[2], *copy[2], *evaluate_uniform;
    interp_handler *lane_index, *lane_bits, *lane_mask, *shuffle[2], *broadcast[2], *swizzle[2];
    interp_handler *call, *fence, *jump, *branch, *branch_any, *exit;
};

struct interp_memory_handlers {
    /* A uniform base and a constant offset, with no mask and no limit: one item for all lanes, or one for each. */
    interp_handler *load_field[2], *load_row, *store_row;
    interp_handler *load_uniform, *load_uniform_word; /* All four sources are uniform. */
    interp_handler *store_uniform;                    /* The address and the limit are. */
    interp_handler *load_words, *store_words;         /* Any words, from a uniform base. */
    /* In each four lanes: four words in a row, or one item of two or four bytes. The store has no limit. */
    interp_handler *load_quads, *load_for_quads, *store_owned_quads;
    interp_handler *load, *store, *atomic;
};

UTIL_ISA_DECLARE(const struct interp_alu_handlers, interp_alu);
UTIL_ISA_DECLARE(const struct interp_control_handlers, interp_control);
UTIL_ISA_DECLARE(const struct interp_memory_handlers, interp_memory);

struct interp_code {
    const void *entry;
    size_t register_bytes;
};

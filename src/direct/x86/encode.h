/* x86-64 instructions as bytes and as text, from the rows of instructions.def. */
#pragma once
#include "util/base.h"
#include <stdio.h>

enum x86_mnemonic {
#define X86(id, ...) X86_##id,
#include "direct/x86/instructions.def"
#undef X86
    X86_MNEMONIC_COUNT,
};

/* What stands in one of an instruction's three fields. */
enum x86_kind {
    X86_NO,
    X86_G,  /* A general register of the instruction's size, */
    X86_G8, /* or of a fixed one. */
    X86_G16,
    X86_G32,
    X86_G64,
    X86_V,  /* A vector register of the instruction's size, */
    X86_H,  /* of half of it, */
    X86_Q,  /* of a quarter, */
    X86_X,  /* or of 16 bytes. */
    X86_K,  /* A mask register. */
    X86_M,  /* Memory, and never a register. */
    X86_D0, /* Three more bits of the opcode. */
    X86_D1,
    X86_D2,
    X86_D3,
    X86_D4,
    X86_D5,
    X86_D6,
    X86_D7,
};

enum x86_field { X86_REG, X86_VVVV, X86_RM, X86_FIELD_COUNT };

enum x86_flag {
    X86_TO_VVVV = 1 << 0,
    X86_TO_RM = 1 << 1,
    X86_TO_FLAGS = 1 << 2, /* It writes no operand. */
    X86_TIED = 1 << 3,     /* It reads the operand that it writes. */
    X86_COMMUTES = 1 << 4,
    X86_MULTIPLY_ADD = 1 << 5, /* The order 231. The next two rows are 213 and 132. */
    X86_CONDITIONAL = 1 << 6,
    X86_NO_MEMORY = 1 << 7,
    X86_VECTOR_INDEX = 1 << 8,
    X86_IMM8 = 1 << 9,
    X86_IMM32 = 1 << 10,
    X86_SHORT_IMM = 1 << 11,    /* 32 bits, with another opcode for 8. */
    X86_IMM_REGISTER = 1 << 12, /* The immediate names a vector register. */
    X86_VVVV_LAST = 1 << 13,    /* This and the next: the order of the operands, where it is unusual. */
    X86_RM_FIRST = 1 << 14,
    X86_WIDE = 1 << 15,   /* Only for 32 bytes and more. */
    X86_WIDEST = 1 << 16, /* Only for 64. */
};

struct x86_row {
    const char *name, *evex_name;
    bool vex;
    uint8_t prefix, map, opcode, w;
    uint8_t kinds[X86_FIELD_COUNT]; /* enum x86_kind */
    uint8_t memory_bytes;
    uint32_t flags;
};
extern const struct x86_row x86_rows[X86_MNEMONIC_COUNT];

/* X86_FIELD_COUNT if there is none. */
static inline enum x86_field x86_written_field(const struct x86_row *row)
{
    if (row->flags & (X86_TO_FLAGS | X86_TO_RM))
        return row->flags & X86_TO_RM ? X86_RM : X86_FIELD_COUNT;
    return row->flags & X86_TO_VVVV ? X86_VVVV : X86_REG;
}

static inline bool x86_is_operand(enum x86_kind kind)
{
    return kind != X86_NO && kind < X86_D0;
}

static inline bool x86_is_vector(enum x86_kind kind)
{
    return kind >= X86_V && kind <= X86_X;
}

/* Flipping the lowest bit negates one. */
enum x86_condition {
    X86_BELOW = 2,
    X86_ABOVE_OR_EQUAL,
    X86_EQUAL,
    X86_NOT_EQUAL,
    X86_BELOW_OR_EQUAL,
    X86_ABOVE,
    X86_LESS = 12,
    X86_GREATER_OR_EQUAL,
    X86_LESS_OR_EQUAL,
    X86_GREATER,
};

enum x86_register {
    X86_RAX,
    X86_RCX,
    X86_RDX,
    X86_RBX,
    X86_RSP,
    X86_RBP,
    X86_RSI,
    X86_RDI,
    X86_R12 = 12,
    X86_R13,
    X86_R14,
    X86_R15,
    X86_RIP, /* As a base: the displacement counts from the instruction's end. */
};

enum { X86_MAX_BYTES = 15 };

struct x86_instr {
    uint8_t mnemonic;
    uint8_t size_bytes;                 /* 4 or 8 for general registers, and 16, 32 or 64 for vectors. */
    uint8_t registers[X86_FIELD_COUNT]; /* With memory, X86_RM's is the base. */
    uint8_t mask;                       /* A mask register, where 0 is none; with X86_IMM_REGISTER, that vector. */
    uint8_t condition;
    uint8_t index, scale; /* A scale of 0 means no index. */
    bool memory, zeroing;
    int32_t displacement, imm;
};

struct x86_length {
    uint8_t bytes, imm_bytes; /* The immediate comes last, straight after the displacement. */
};

/* Takes EVEX only where VEX cannot say the same. */
struct x86_length x86_encode(const struct x86_instr *instr, uint8_t bytes[X86_MAX_BYTES]);
bool x86_needs_evex(const struct x86_instr *instr);
/* The size of a register of this kind, or of the memory that stands for it. */
uint32_t x86_kind_bytes(enum x86_kind kind, uint32_t size_bytes);

/* In Intel's syntax, without the sizes of memory operands and without a new line. */
void x86_print(const struct x86_instr *instr, FILE *file);

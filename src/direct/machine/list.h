/* A function as a list of x86 instructions on virtual registers, of which there are as many as it takes.
 *
 * A register's first definition stands before its uses, and loops are contiguous. Most have just the one definition.
 * Whatever the allocator adds leaves the flags alone, so an instruction that reads them follows the one that sets them.
 */
#pragma once
#include "direct/x86/encode.h"
#include "util/arena.h"

typedef uint32_t direct_reg;

enum {
    DIRECT_NO_REG,
    DIRECT_FRAME,     /* The frame, which follows the blob's scratch. It starts with the rows. */
    DIRECT_RAX,       /* For the instructions that have no choice. The allocator hands it to nothing else. */
    DIRECT_RDX,       /* The same, but whoever names it must save and restore it. */
    DIRECT_POOL,      /* As a base: the blob's constant data. */
    DIRECT_PARAMETER, /* The first of those of enum abi_parameter. */
    DIRECT_FIRST_FREE_REG = DIRECT_PARAMETER + 4,
};

/* Memory of 16 U64 each, which the code of a single IR instruction may use. */
enum { DIRECT_ROW_BYTES = 128, DIRECT_ROW_COUNT = 5 };

enum direct_class { DIRECT_GENERAL, DIRECT_VECTOR, DIRECT_MASK, DIRECT_CLASS_COUNT };

struct direct_virtual {
    uint8_t class;
    bool lasting;            /* It may carry a value anywhere, so it lives to the end. */
    uint32_t phi_label;      /* If not 0, it lives only on the edges to this label, until a DIRECT_TAKE reads it. */
    const uint8_t *constant; /* Its bytes, if it is one. It then needs no definition. */
    uint32_t last_def;       /* The instruction's place, plus one. */
};

/* The mnemonics that are no single instruction. */
enum direct_pseudo {
    DIRECT_COPY = X86_MNEMONIC_COUNT, /* From X86_RM. */
    DIRECT_TAKE,                      /* The same, from a phi, which is dead afterwards. */
    DIRECT_LABEL,                     /* This and the next two have the label as their immediate. */
    DIRECT_JUMP,
    DIRECT_BRANCH,
    DIRECT_CALL, /* Four arguments, then the function's address. The result is in DIRECT_RAX. */
    DIRECT_RETURN,
};

/* The inputs that follow the three of enum x86_field. */
enum { DIRECT_INDEX = X86_FIELD_COUNT, DIRECT_MASK_INPUT, DIRECT_INPUT_COUNT };

enum direct_flag {
    DIRECT_MEMORY = 1 << 0,  /* X86_RM is the base of an address. */
    DIRECT_AT_HOME = 1 << 1, /* X86_RM's value is put in memory, and read at the displacement. */
    DIRECT_ZEROING = 1 << 2,
    DIRECT_EFFECT = 1 << 3,      /* It stays, and keeps its place. */
    DIRECT_SECOND_HALF = 1 << 4, /* It works on lanes 8 to 15, and may be put off. */
};

struct direct_instr {
    uint8_t mnemonic; /* enum x86_mnemonic or enum direct_pseudo */
    uint8_t size_bytes, condition, scale, flags;
    direct_reg def;
    direct_reg in[DIRECT_INPUT_COUNT]; /* By field. An input in the field that is written is tied to the result. */
    int32_t displacement, imm;
    uint32_t earlier_def; /* Of the same register, as in last_def. */
};

struct direct_label {
    bool cold;  /* What follows seldom runs, and is laid out apart. */
    bool small; /* The top of a loop that is too short to rearrange the registers for. */
    uint32_t place, loop_end;
};

/* Places are those of the list in its final order. */
struct direct_life {
    uint32_t start, end;
    uint32_t next_use;
    direct_reg next_to_end; /* The list of those that end in the same place. */
    direct_reg feeds;       /* A phi that it is copied to. */
};

struct direct_uses {
    uint32_t of_def, of_inputs[DIRECT_INPUT_COUNT]; /* The next use of each, after this instruction. */
    direct_reg first_to_end;
};

struct direct_list {
    struct util_arena *arena;
    uint32_t vector_bytes;
    UTIL_ARRAY(struct direct_instr) instrs;
    UTIL_ARRAY(struct direct_virtual) virtuals;
    UTIL_ARRAY(struct direct_label) labels;
    direct_reg *constants; /* A hash table. */
    uint32_t constant_count, constant_capacity;
    bool cold;        /* As the last label is. */
    bool second_half; /* For what is emitted from now on. */

    struct direct_life *lives; /* By register. */
    struct direct_uses *uses;  /* By place. */
};

struct direct_address {
    direct_reg base, index;
    int32_t displacement;
    uint8_t scale; /* 1, if there is an index and this is 0. */
    bool at_home;  /* The memory is the base's own value. */
};

struct direct_list direct_list_new(struct util_arena *arena, uint32_t vector_bytes, uint32_t flat_instr_count);

direct_reg direct_new_reg(struct direct_list *list, enum direct_class class);
/* Equal constants are one register. A vector's `bytes` are as many as the list's vectors have. */
direct_reg direct_number(struct direct_list *list, enum direct_class class, uint64_t bits);
direct_reg direct_vector_constant(struct direct_list *list, const void *bytes);

/* An instruction with its register inputs in Intel's order, without the result; for a tied one, that is `a`. */
struct direct_instr direct_instr(enum x86_mnemonic mnemonic, uint32_t size_bytes, direct_reg a, direct_reg b);
/* One that has memory in ModRM.rm, and `other` for the input that is left. */
struct direct_instr direct_memory_instr(enum x86_mnemonic mnemonic, uint32_t size_bytes, direct_reg other,
                                        struct direct_address address);
/* Appends it, and returns its result: a new register unless it names one. */
direct_reg direct_emit(struct direct_list *list, struct direct_instr instr);

/* The three above, together. */
direct_reg direct_op(struct direct_list *list, enum x86_mnemonic mnemonic, uint32_t size_bytes, direct_reg a,
                     direct_reg b, int32_t imm);
direct_reg direct_memory_op(struct direct_list *list, enum x86_mnemonic mnemonic, uint32_t size_bytes, direct_reg other,
                            struct direct_address address, int32_t imm);
/* `to` may be DIRECT_NO_REG, for a new one. */
direct_reg direct_copy(struct direct_list *list, direct_reg to, direct_reg from);

uint32_t direct_new_label(struct direct_list *list, bool cold);
/* Control falls into a label from the instruction before it, unless that is a jump or a return. */
void direct_label(struct direct_list *list, uint32_t label);
void direct_jump(struct direct_list *list, uint32_t label);
void direct_branch(struct direct_list *list, enum x86_condition condition, uint32_t label);

static inline struct direct_address direct_row(uint32_t row, uint32_t offset_bytes)
{
    return (struct direct_address){DIRECT_FRAME, .displacement = (int32_t)(row * DIRECT_ROW_BYTES + offset_bytes)};
}

static inline struct direct_address direct_beyond(struct direct_address address, uint32_t distance_bytes)
{
    address.displacement += (int32_t)distance_bytes;
    return address;
}

static inline bool direct_reads_flags(const struct direct_instr *instr)
{
    return instr->mnemonic == X86_cmov || instr->mnemonic == DIRECT_BRANCH;
}

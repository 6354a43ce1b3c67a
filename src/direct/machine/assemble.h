/* The bytes of a function: its hot code, its cold code, and then the pool of its constants. */
#pragma once
#include "direct/machine/list.h"

struct direct_reference {
    uint32_t field, end; /* Offsets: of four bytes that get a distance, and of where that counts from. */
    uint32_t target;     /* For a jump; 0 for the pool. */
};

struct direct_line {
    struct x86_instr instr;
    uint32_t offset;
};

struct direct_section {
    UTIL_ARRAY(uint8_t) bytes;
    UTIL_ARRAY(struct direct_reference) references;
    UTIL_ARRAY(struct direct_line) lines; /* Only for a listing. */
    uint32_t last_jump;                   /* Its target, while an unconditional jump is the last thing here. */
};

struct direct_assembler {
    struct util_arena *arena;
    FILE *listing;
    struct direct_section sections[2], *section;
    struct direct_target {
        uint32_t offset;
        bool cold;
    } *targets;
    uint32_t target_count;
    UTIL_ARRAY(uint8_t) pool;
};

/* Each label has two targets: edges from above arrive at the first, and a loop goes round to the second. */
static inline uint32_t direct_target_of(uint32_t label, bool goes_round)
{
    return 2 * label + goes_round;
}

/* The pool starts with `data`. `listing` may be NULL. */
struct direct_assembler direct_assembler_new(const struct direct_list *list, const uint8_t *data, uint32_t data_bytes,
                                             FILE *listing);

/* An address with the base X86_RIP is in the pool, at its displacement. */
void direct_assemble(struct direct_assembler *assembler, const struct x86_instr *instr);
/* Adds a constant to the pool, aligned to its size, and returns where. */
uint32_t direct_pool(struct direct_assembler *assembler, const void *bytes, uint32_t size_bytes);

/* A `condition` of 0 is always. */
void direct_assemble_jump(struct direct_assembler *assembler, uint32_t condition, uint32_t target);
/* Goes on in the section that it names. A jump to it that would come just before it is dropped. */
void direct_place_target(struct direct_assembler *assembler, uint32_t target, bool cold);
/* A jump over what is assembled until the second call. */
uint32_t direct_begin_skip(struct direct_assembler *assembler, enum x86_condition condition);
void direct_end_skip(struct direct_assembler *assembler, uint32_t skip);

/* Puts it all together, with the hot code at `entry_offset`, and writes the listing. */
const uint8_t *direct_link(struct direct_assembler *assembler, uint32_t entry_offset, size_t *size_bytes);

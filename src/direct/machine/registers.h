/* Where each live value is, at one place in the sweep.
 *
 * Every virtual register has a home in memory: a slot in the frame, or its constant in the pool. The invariant: a live
 * value is at home unless it is in a dirty register. It is in one register at most. */
#pragma once
#include "direct/machine/assemble.h"

/* Real registers are numbered through all three classes, so that a set of them is a word. */
enum { DIRECT_FIRST_VECTOR = 16, DIRECT_FIRST_MASK = 48, DIRECT_REAL_COUNT = 56, DIRECT_NOWHERE = 63 };

#define DIRECT_BIT(real) (UINT64_C(1) << (real))

struct direct_holdings {
    uint64_t held, dirty;
    direct_reg holders[DIRECT_REAL_COUNT]; /* Only for those that are held. */
};

struct direct_registers {
    const struct direct_list *list;
    struct direct_assembler *assembler;
    uint64_t usable[DIRECT_CLASS_COUNT];
    struct direct_holdings now;
    uint32_t place;  /* Of the instruction at hand, */
    uint64_t locked; /* and its operands. */
    struct direct_whereabouts {
        uint8_t real;
        uint8_t expected; /* Of a phi: where its label wants it. */
        bool has_home;
        uint32_t home;
    } *where;
    uint32_t frame_bytes;
    UTIL_ARRAY(uint32_t) free_slots[2]; /* Of words, and of vectors. */
    struct direct_holdings **at_labels;
};

static inline bool direct_is_held(const struct direct_registers *r, direct_reg reg)
{
    return r->where[reg].real != DIRECT_NOWHERE;
}

static inline uint8_t direct_encoding_of(uint32_t real)
{
    return (uint8_t)(real >= DIRECT_FIRST_MASK     ? real - DIRECT_FIRST_MASK
                     : real >= DIRECT_FIRST_VECTOR ? real - DIRECT_FIRST_VECTOR
                                                   : real);
}

/* registers.c. These three only assemble, and change no holdings. */
void direct_assemble_move(struct direct_registers *r, uint32_t to, uint32_t from);
void direct_assemble_load(struct direct_registers *r, uint32_t real, direct_reg reg);
void direct_assemble_store(struct direct_registers *r, direct_reg reg, uint32_t real);
/* Makes the instruction's memory operand the home of `reg`, beyond any displacement that it has. */
void direct_address_home(struct direct_registers *r, direct_reg reg, struct x86_instr *instr);

void direct_hold(struct direct_registers *r, uint32_t real, direct_reg reg, bool dirty);
/* Takes it out of its register, if it is in one, and stores nothing. */
void direct_drop(struct direct_registers *r, direct_reg reg);
/* Stores it if it is dirty. */
void direct_clean(struct direct_registers *r, direct_reg reg);
/* Its life is over: others may have its register and its slot. */
void direct_release(struct direct_registers *r, direct_reg reg);
/* A free register for it. If there is none, the value that is needed last makes way. */
uint32_t direct_make_room(struct direct_registers *r, direct_reg reg);
/* Brings it into a register, and locks that. */
uint32_t direct_fetch(struct direct_registers *r, direct_reg reg);

/* edges.c. A `condition` of 0 is always. */
void direct_leave_for(struct direct_registers *r, uint32_t label, uint32_t condition);
void direct_arrive_at(struct direct_registers *r, uint32_t label);

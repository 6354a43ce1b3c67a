/* After optimizing, nearly every variable is a phi: it is read once, and every edge to that basic block sets it. A code
 * generator can then write it just before those edges and read it just after them, and needs no analysis of its own. */
#pragma once
#include "compiler/ir/flat.h"

struct soa_phi {
    uint32_t label; /* Of the basic block that reads it; 0 for a variable that is no phi. */
    uint32_t get_count, edge_count, last_set_block;
};

/* `phis` has a zeroed entry for each instruction, and those of the variables are filled in. */
void soa_find_phis(const struct ir_flat *flat, struct soa_phi *phis);

static inline bool soa_ends_basic_block(const struct ir_flat_instr *instr)
{
    return instr->op == IR_OP_jump || instr->op == IR_OP_branch || instr->op == IR_OP_exit;
}

/* Whether the instruction is a `get` or a `set`, as `op` says, of a phi. */
static inline bool soa_is_on_phi(const struct ir_flat *flat, const struct soa_phi *phis, uint32_t at, enum ir_op op)
{
    const struct ir_flat_instr *instr = &ir_flat_instrs(flat)[at];
    return instr->op == op && phis[ir_flat_sources(flat, instr)[0]].label;
}

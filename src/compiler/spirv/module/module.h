/* The one pass over a module: all that comes before the functions, and where each function and block is. */
#pragma once
#include "compiler/spirv/parser.h"

struct spirv_function {
    uint32_t offset; /* Of the instruction after OpFunction. */
    struct spirv_block *entry;
    uint32_t return_count;
    struct spirv_plan *plan; /* NULL until it is found to be called; see flow/calls.h. */
    uint32_t call;           /* While it is being inlined, a number that no other call has. Otherwise zero. */
    void *dialect_data;
};

struct spirv_block {
    struct spirv_function *function;
    uint32_t id;
    uint32_t offset, merge_offset, end_offset; /* Of its first instruction, its merge (or zero), its terminator. */
    /* The call in which it was last branched to, emitted, given variables for its phis, and fallen into. */
    uint32_t reached, emitted, declared, fallen_into;
    struct spirv_carrier *phis;
    struct ir_value *phi_scope;   /* Where those were declared. */
    struct ir_value *exit;        /* While a branch here is a break: the scope that it leaves. */
    struct ir_value *falls_in;    /* While its switch is open: a variable, set by the case that falls through to it. */
    struct ir_value *selected;    /* Likewise: whether the selector chose it. */
    struct spirv_block *falls_to; /* Likewise: the case that it falls through to, or NULL. */
    void *dialect_data;
};

void spirv_read_module(struct spirv_parser *p);
void spirv_read_capability(struct spirv_parser *p);
void spirv_apply_modes(struct spirv_parser *p);
/* Once the modes are applied, in a stage that has workgroups: settles their size. */
void spirv_check_workgroup(struct spirv_parser *p);
bool spirv_read_constant_instr(struct spirv_parser *p);

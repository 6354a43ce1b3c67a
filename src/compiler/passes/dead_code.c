/* Marks from the effects backwards, and sweeps.
 *
 * A live instruction keeps its sources and the constructs around it. A live variable keeps its sets, and a live block
 * or loop keeps its breaks: without them, other instructions would run. A loop that nothing needs goes too, unless it
 * has no exit, or reads memory that another thread may write and so may be waiting for that thread. */
#include "compiler/passes/steps.h"

struct dependant {
    struct dependant *next;
    struct ir_value *instr;
};

struct marker {
    struct util_arena *arena;
    bool *live;
    struct dependant **dependants; /* By id: the sets of a variable, the breaks of a construct. */
    UTIL_ARRAY(struct ir_value *) work;
};

static void keep(struct marker *m, struct ir_value *value)
{
    if (!m->live[value->id]) {
        m->live[value->id] = true;
        UTIL_PUSH(m->arena, &m->work) = value;
    }
}

static void find_roots(struct marker *m, struct ir_function *fn)
{
    IR_FOR_EACH(instr, fn) {
        if (instr->op == IR_OP_set || instr->op == IR_OP_break) {
            struct dependant *dependant = UTIL_NEW(m->arena, struct dependant, 1);
            *dependant = (struct dependant){m->dependants[instr->src[0]->id], instr};
            m->dependants[instr->src[0]->id] = dependant;
        } else if (instr->op == IR_OP_end) {
            if (instr->scope->op == IR_OP_loop && !m->dependants[instr->scope->id])
                keep(m, instr->scope);
        } else if (ir_has_effect(instr) || (instr->op == IR_OP_load && (instr->imm.access.flags & IR_VOLATILE))) {
            keep(m, instr);
        }
    }
}

static void remove_empty_else(struct ir_function *fn, struct ir_value *end)
{
    if (end->prev->op == IR_OP_else) {
        ir_remove(fn, end->prev);
        end->scope->end = end;
    }
}

void ir_remove_dead_code(struct ir_function *fn)
{
    struct marker m = {fn->arena, UTIL_NEW(fn->arena, bool, fn->value_count),
                       UTIL_NEW(fn->arena, struct dependant *, fn->value_count)};
    find_roots(&m, fn);
    while (m.work.count) {
        struct ir_value *value = m.work.items[--m.work.count];
        for (uint32_t i = 0; i < value->source_count; i++)
            keep(&m, value->src[i]);
        if (value->scope)
            keep(&m, ir_opener_of(value->scope));
        for (const struct dependant *dependant = m.dependants[value->id]; dependant; dependant = dependant->next)
            keep(&m, dependant->instr);
    }

    IR_FOR_EACH(instr, fn) {
        bool closes = instr->op == IR_OP_else || instr->op == IR_OP_end;
        if (!m.live[closes ? instr->scope->id : instr->id])
            ir_remove(fn, instr);
        else if (instr->op == IR_OP_end)
            remove_empty_else(fn, instr);
    }
}

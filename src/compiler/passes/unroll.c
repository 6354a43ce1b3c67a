/* Unrolls innermost loops that a counter ends after a few rounds.
 *
 * A counter is a phi whose start is constant and whose step and exit test depend on nothing else; running those three
 * gives the number of rounds. The loop then becomes a block with one copy of the body more than that. The last copy
 * always takes the exit, so the block is equivalent, and ir_optimize() folds the tests away. */
#include "compiler/ir/clone.h"
#include "compiler/passes/steps.h"

enum {
    MAX_ROUNDS = 32,
    MAX_UNROLLED_COST = 1200,
    MAX_GROWTH = 6000, /* Of the whole function, in one call. */
    IMAGE_COST = 60,   /* What it becomes when it is lowered. */
    MAX_EXPRESSION_DEPTH = 5,
    MAX_NEST = 3,
};

static bool evaluate(const struct ir_value *value, const struct ir_value *counter, uint64_t counter_bits,
                     uint32_t depth, uint64_t *bits)
{
    if (value == counter || ir_is_constant(value)) {
        *bits = value == counter ? counter_bits : value->imm.bits;
        return true;
    }
    if (value->op >= IR_TABLE_OP_COUNT || depth == MAX_EXPRESSION_DEPTH)
        return false;
    uint64_t sources[3] = {0};
    for (uint32_t i = 0; i < value->source_count; i++) {
        if (!evaluate(value->src[i], counter, counter_bits, depth + 1, &sources[i]))
            return false;
    }
    *bits = ir_evaluate(value->op, ir_instance_type(value->op, value->src), sources);
    return true;
}

struct phi {
    const struct ir_value *initial, *step;
};

static bool leaves(const struct ir_value *arm, const struct ir_value *loop)
{
    return arm->op != IR_OP_end && arm->end->prev->op == IR_OP_break && arm->end->prev->src[0] == loop;
}

/* How many copies of the body reach the exit of `test`, or zero. */
static uint32_t copies_until(const struct ir_value *test, const struct ir_value *counter, struct phi phi)
{
    bool exit_on = leaves(test, test->scope);
    if (!exit_on && !leaves(test->end, test->scope))
        return 0;
    uint64_t counter_bits = phi.initial->imm.bits, condition;
    for (uint32_t round = 0; round <= MAX_ROUNDS; round++) {
        if (!evaluate(test->src[0], counter, counter_bits, 0, &condition))
            return 0;
        if (condition == exit_on)
            return round + 1;
        if (!evaluate(phi.step, counter, counter_bits, 0, &counter_bits))
            return 0;
    }
    return 0;
}

static uint32_t count_copies(const struct ir_value *loop, const struct phi *phis)
{
    for (const struct ir_value *counter = loop->next; counter->op == IR_OP_get; counter = counter->next) {
        struct phi phi = phis[counter->src[0]->id];
        if (!phi.step || !ir_is_constant(phi.initial))
            continue;
        for (const struct ir_value *instr = counter; instr != loop->end; instr = ir_next_in_scope(instr)) {
            uint32_t copies = instr->op == IR_OP_if ? copies_until(instr, counter, phi) : 0;
            if (copies)
                return copies;
        }
    }
    return 0;
}

/* Fills the number of copies for each loop to unroll. Returns false if there is none. */
static bool choose_loops(const struct ir_function *fn, uint32_t *copies, uint32_t *budget)
{
    struct phi *phis = UTIL_NEW(fn->arena, struct phi, fn->value_count);
    const struct ir_value *candidate = NULL;
    uint32_t cost = 0;
    bool any = false;
    IR_FOR_EACH(instr, fn) {
        cost += instr->op == IR_OP_image ? IMAGE_COST : instr->op == IR_OP_barrier ? MAX_UNROLLED_COST : 1;
        if (instr->op == IR_OP_set && instr->src[0]->imm.bits == IR_VARIABLE_HEAD) {
            struct phi *phi = &phis[instr->src[0]->id];
            *(phi->initial ? &phi->step : &phi->initial) = instr->src[1];
        } else if (instr->op == IR_OP_loop) {
            candidate = instr;
            cost = 0;
        } else if (candidate && instr == candidate->end && cost < MAX_UNROLLED_COST) {
            uint32_t count = count_copies(candidate, phis);
            if (count && (count - 1) * cost <= MIN(*budget, (uint32_t)MAX_UNROLLED_COST)) {
                *budget -= (count - 1) * cost;
                copies[candidate->id] = count;
                any = true;
            }
        }
    }
    return any;
}

static struct ir_function *copy_bodies(const struct ir_function *fn, const uint32_t *copies)
{
    struct ir_builder b = ir_builder_like(fn->arena, fn);
    struct ir_cloner cloner = ir_cloner_for(&b, fn);
    for (const struct ir_value *instr = fn->first; instr; instr = instr->next) {
        if (!copies[instr->id]) {
            ir_clone(&cloner, instr);
            continue;
        }
        cloner.copies[instr->id] = ir_push_block(&b);
        for (uint32_t i = 0; i < copies[instr->id]; i++) {
            for (const struct ir_value *inner = instr->next; inner != instr->end; inner = inner->next)
                ir_clone(&cloner, inner);
        }
        ir_pop(&b);
        instr = instr->end;
    }
    return b.fn;
}

struct ir_function *ir_unroll_loops(struct ir_function *fn)
{
    uint32_t budget = MAX_GROWTH;
    for (int nest = 0; nest < MAX_NEST; nest++) {
        uint32_t *copies = UTIL_NEW(fn->arena, uint32_t, fn->value_count);
        if (!choose_loops(fn, copies, &budget))
            break;
        fn = ir_optimize(copy_bodies(fn, copies));
    }
    return fn;
}

/* A pure instruction moves to just before the outermost loop that defines none of its sources. Sources come first in
 * the list, so they have moved already, and one sweep lifts whole chains. That is how a fragment routine loads its
 * descriptors and uniforms once for all the pixels that it is given.
 *
 * Nothing leaves a rare arm. Nothing stops just outside a loop with a barrier, where it would have to be saved and
 * reloaded at every barrier, unless it costs more than that. */
#include "compiler/passes/steps.h"

struct level {
    struct ir_value *scope;
    uint32_t floor; /* The outermost level that an instruction here may move to. */
};

static bool is_rare(const struct ir_value *scope)
{
    if (scope->op == IR_OP_else)
        return scope->scope->imm.bits == IR_MOSTLY;
    return scope->op == IR_OP_if && scope->imm.bits == IR_RARELY;
}

static bool *find_loops_with_barriers(const struct ir_function *fn)
{
    bool *has_barrier = UTIL_NEW(fn->arena, bool, fn->value_count);
    IR_FOR_EACH(instr, fn) {
        if (instr->op != IR_OP_barrier)
            continue;
        for (struct ir_value *scope = instr->scope; scope; scope = ir_outer_scope(scope))
            has_barrier[scope->id] = scope->op == IR_OP_loop;
    }
    return has_barrier;
}

void ir_hoist_invariants(struct ir_function *fn)
{
    const bool *has_barrier = find_loops_with_barriers(fn);
    uint32_t *depths = UTIL_NEW(fn->arena, uint32_t, fn->value_count); /* How many scopes are around a value. */
    UTIL_ARRAY(struct level) levels = {0};

    IR_FOR_EACH(instr, fn) {
        if (levels.count && instr == levels.items[levels.count - 1].scope->end)
            levels.count--;
        uint32_t depth = levels.count, least = depth ? levels.items[depth - 1].floor : 0;
        if (ir_opens_scope(instr) || instr->op == IR_OP_else) {
            UTIL_PUSH(fn->arena, &levels) = (struct level){instr, is_rare(instr) ? depth + 1 : least};
            depths[instr->id] = depth + 1;
            continue;
        }
        depths[instr->id] = depth;
        if (!ir_is_pure(instr))
            continue;

        for (uint32_t i = 0; i < instr->source_count; i++)
            least = MAX(least, depths[instr->src[i]->id]);
        bool must_leave = instr->op == IR_OP_result || (ir_op_infos[instr->op].flags & IR_COSTLY);
        for (; least < depth; least++) {
            struct ir_value *scope = levels.items[least].scope;
            if (scope->op == IR_OP_subgroups || (scope->op == IR_OP_loop && (must_leave || !has_barrier[scope->id]))) {
                ir_remove(fn, instr);
                ir_insert_before(fn, scope, instr);
                instr->scope = scope->scope;
                depths[instr->id] = least;
                break;
            }
        }
    }
}

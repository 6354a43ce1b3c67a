/* Divergence analysis: how each value differs between lanes, and where lanes part ways.
 *
 * A break is partial if a construct between it and its target diverges, and a target of a partial break diverges
 * itself. A set is partial if a construct between it and its variable's declaration diverges: only some lanes change,
 * so the variable is varying. That covers a value that leaves a loop by a divergent exit. The phi at a loop's top is
 * the exception, since only the lanes that went round read it.
 *
 * Variables start with no shape and only ever get less regular, and constructs only ever start to diverge, so
 * sweeping until nothing changes ends, and gives the most regular solution. A loop is settled before the sweep goes on,
 * or else a row of loops that feed each other would take a sweep each. */
#include "compiler/passes/steps.h"

struct analysis {
    uint8_t *divergence;
    uint32_t *set_counts;
    uint32_t *changes_at_top; /* By a loop's id. */
    uint32_t change_count;
};

static struct ir_shape make_shape(uint32_t run, int64_t stride, enum ir_type type)
{
    if (type == IR_U32)
        stride = (int32_t)stride;
    return run > 1 && stride == (int32_t)stride ? (struct ir_shape){run, (int32_t)stride} : IR_VARYING;
}

static struct ir_shape meet(struct ir_shape x, struct ir_shape y)
{
    return x.stride == y.stride ? make_shape(MIN(x.run, y.run), x.stride, IR_U64) : IR_VARYING;
}

/* Equal sources give an equal result. */
static struct ir_shape shape_from_equal_runs(const struct ir_value *instr)
{
    struct ir_shape shape = IR_UNIFORM;
    for (uint32_t i = 0; i < instr->source_count; i++)
        shape = meet(shape, instr->src[i]->shape);
    return shape;
}

static struct ir_shape arithmetic_shape(const struct ir_value *instr)
{
    struct ir_shape x = instr->src[0]->shape, y = instr->src[instr->source_count > 1]->shape;
    uint32_t run = MIN(x.run, y.run);
    bool by_constant = instr->source_count == 2 && ir_is_constant(instr->src[1]);
    uint64_t constant = by_constant ? instr->src[1]->imm.bits : 0;
    switch (instr->op) {
    case IR_OP_iadd: return make_shape(run, (int64_t)x.stride + y.stride, instr->type);
    case IR_OP_isub: return make_shape(run, (int64_t)x.stride - y.stride, instr->type);
    case IR_OP_narrow: return x;
    case IR_OP_select: return meet((struct ir_shape){x.stride ? 1 : x.run, y.stride}, meet(y, instr->src[2]->shape));
    case IR_OP_imul:
        if (by_constant)
            return make_shape(run, (int64_t)((uint64_t)x.stride * constant), instr->type);
        break;
    case IR_OP_ishl:
        if (by_constant && constant < 32)
            return make_shape(run, (int64_t)((uint64_t)x.stride << constant), instr->type);
        break;
    default: break;
    }
    return shape_from_equal_runs(instr);
}

static struct ir_shape table_shape(const struct ir_value *instr)
{
    struct ir_shape shape = arithmetic_shape(instr);
    /* Strides may cancel, but a back end computes a uniform value from scalars alone. */
    if (ir_shape_is_uniform(shape) && !ir_shape_is_uniform(shape_from_equal_runs(instr)))
        shape.run /= 2;
    return shape;
}

static struct ir_shape swizzle_shape(const struct ir_value *instr)
{
    if (ir_shape_is_uniform(instr->src[0]->shape))
        return IR_UNIFORM;
    uint32_t run = ABI_LANES;
    for (uint32_t lane = 1; lane < ABI_LANES; lane++) {
        if ((instr->imm.bits >> 4 * lane ^ instr->imm.bits >> 4 * (lane - 1)) & 15)
            run = MIN(run, lane & -lane);
    }
    return (struct ir_shape){run, 0};
}

static struct ir_shape shape_of(const struct ir_value *instr)
{
    if (instr->op < IR_TABLE_OP_COUNT)
        return table_shape(instr);
    switch (instr->op) {
    case IR_OP_data:
    case IR_OP_lane_bits:
    case IR_OP_call:
    case IR_OP_scratch:
    case IR_OP_subgroups: return IR_UNIFORM;
    case IR_OP_lane_index: return (struct ir_shape){ABI_LANES, 1};
    case IR_OP_swizzle: return swizzle_shape(instr);
    case IR_OP_shuffle:
        return ir_shape_is_uniform(instr->src[0]->shape) ? IR_UNIFORM : meet(IR_UNIFORM, instr->src[1]->shape);
    case IR_OP_assume: return ir_shape_is_uniform(instr->src[0]->shape) ? IR_UNIFORM : instr->imm.shape;
    case IR_OP_result:
    case IR_OP_get: return instr->src[0]->shape;
    case IR_OP_store: return shape_from_equal_runs(instr);
    case IR_OP_load: {
        struct ir_shape shape = shape_from_equal_runs(instr);
        bool racy = (instr->imm.access.flags & IR_VOLATILE) && !ir_shape_is_uniform(shape);
        return racy ? IR_VARYING : shape;
    }
    default: return IR_VARYING;
    }
}

static void note(struct analysis *a, const struct ir_value *instr, enum ir_divergence fact)
{
    a->change_count += !(a->divergence[instr->id] & fact);
    a->divergence[instr->id] |= fact;
}

static void visit_break(struct analysis *a, const struct ir_value *instr)
{
    bool partial = false;
    struct ir_value *target = instr->src[0];
    for (struct ir_value *scope = instr->scope; scope != target && !partial; scope = ir_outer_scope(scope))
        partial = a->divergence[ir_opener_of(scope)->id] & IR_DIVERGES;
    if (!partial)
        return;
    note(a, instr, IR_PARTIAL);
    note(a, target, IR_DIVERGES);
    for (struct ir_value *scope = instr->scope; scope != target; scope = ir_outer_scope(scope))
        note(a, ir_opener_of(scope), IR_LEAKS);
}

/* The first set of a merge's phi may write all lanes if it runs once at most: those that it is not meant for are
 * written by a later edge, or never arrive. Where it is the only set, the phi keeps the value's shape. */
static bool is_partial_set(const struct analysis *a, const struct ir_value *set, bool first)
{
    const struct ir_value *variable = set->src[0];
    bool diverges = false, repeats = false;
    for (struct ir_value *scope = set->scope; scope != variable->scope; scope = ir_outer_scope(scope)) {
        diverges |= a->divergence[ir_opener_of(scope)->id] & IR_DIVERGES;
        repeats |= scope->op == IR_OP_loop;
    }
    if (variable->imm.bits == IR_VARIABLE_MERGE && first && !repeats)
        return false;
    return diverges && variable->imm.bits != IR_VARIABLE_HEAD;
}

static void visit_set(struct analysis *a, const struct ir_value *set)
{
    struct ir_value *variable = set->src[0];
    struct ir_shape shape = set->src[1]->shape, old = variable->shape;
    if (is_partial_set(a, set, a->set_counts[variable->id]++ == 0)) {
        a->divergence[set->id] |= IR_PARTIAL;
        shape = IR_VARYING;
    }
    variable->shape = old.run ? meet(old, shape) : shape;
    a->change_count += old.run && (old.run != variable->shape.run || old.stride != variable->shape.stride);
}

/* Returns the next instruction to visit. */
static struct ir_value *visit(struct analysis *a, struct ir_value *instr)
{
    if (instr->op == IR_OP_variable)
        a->set_counts[instr->id] = 0;
    else if (instr->op == IR_OP_set)
        visit_set(a, instr);
    else if (instr->op == IR_OP_break)
        visit_break(a, instr);
    else if (instr->op == IR_OP_if && !ir_shape_is_uniform(instr->src[0]->shape))
        a->divergence[instr->id] |= IR_DIVERGES;
    else
        instr->shape = shape_of(instr);

    if (instr->op == IR_OP_loop)
        a->changes_at_top[instr->id] = a->change_count;
    const bool ends_loop = instr->op == IR_OP_end && instr->scope->op == IR_OP_loop;
    return ends_loop && a->changes_at_top[instr->scope->id] != a->change_count ? instr->scope : instr->next;
}

uint8_t *ir_find_shapes(struct ir_function *fn)
{
    struct analysis a = {UTIL_NEW(fn->arena, uint8_t, fn->value_count), UTIL_NEW(fn->arena, uint32_t, fn->value_count),
                         UTIL_NEW(fn->arena, uint32_t, fn->value_count)};
    IR_FOR_EACH(instr, fn) {
        if (instr->op == IR_OP_variable)
            instr->shape = instr->imm.bits == IR_VARIABLE_PLAIN ? IR_UNIFORM : (struct ir_shape){0};
    }
    for (uint32_t before = UINT32_MAX; before != a.change_count;) {
        before = a.change_count;
        for (struct ir_value *instr = fn->first; instr;)
            instr = visit(&a, instr);
    }
    return a.divergence;
}

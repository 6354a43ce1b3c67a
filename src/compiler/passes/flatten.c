/* Replaces divergent control flow with a mask of the active lanes.
 *
 * The invariant: whatever is not pure runs with at least one active lane. So a uniform access needs no mask, a uniform
 * branch stays a branch, and every loop ends.
 *
 * A divergent `if` runs both arms in turn, each under its own mask and skipped if that is empty. A partial break does
 * not go to its target: its lanes wait, and control goes on at the end of the innermost construct that diverges, which
 * is where other lanes wait. All lanes that entered a construct are active again at its end unless it leaks, and only
 * then are the arrivals collected in a variable. */
#include "compiler/ir/clone.h"
#include "compiler/passes/steps.h"

enum { MAX_UNGUARDED = 12 }; /* Pure instructions that are cheaper to run than to skip. */

struct frame {
    struct frame *outer;
    struct frame *diverging; /* The innermost one that does: this one or an outer one. */
    struct ir_value *entry_mask;
    struct ir_value *arrivals;  /* A variable, if it leaks. */
    struct ir_value *loop_mask; /* A variable, if lanes may drop out of the loop. */
    struct ir_value *skip;      /* What to break out of when no lane is left. */
    bool guarded;
    struct ir_for rounds; /* For subgroups without a barrier. */
};

struct flattener {
    struct ir_builder b;
    struct ir_cloner cloner;
    const uint8_t *divergence;
    struct frame **frames; /* By the opener's id. */
    struct frame *frame;
    struct ir_value *mask;
    bool reachable;
    bool lone_subgroup;
};

static struct ir_value *any_lane(struct ir_builder *b, struct ir_value *mask)
{
    return ir_ine_imm(b, ir_lane_bits(b, mask), 0);
}

/* Whether the instructions from this one to the end of their scope are few, and harmless without an active lane. */
static bool rest_is_trivial(const struct ir_value *instr)
{
    for (uint32_t count = 0; instr->op != IR_OP_else && instr->op != IR_OP_end; instr = instr->next) {
        if (instr->op == IR_OP_set || instr->op == IR_OP_get || instr->op == IR_OP_break)
            continue;
        if (!ir_is_pure(instr) || (ir_op_infos[instr->op].flags & IR_COSTLY) || ++count > MAX_UNGUARDED)
            return false;
    }
    return true;
}

static void arrive(struct flattener *f, const struct frame *at)
{
    if (at->arrivals && f->reachable)
        ir_set(&f->b, at->arrivals, ir_ior(&f->b, ir_get(&f->b, at->arrivals), f->mask));
}

static void open_arm(struct flattener *f, const struct ir_value *arm, struct ir_value *condition, enum ir_odds odds)
{
    struct frame *frame = f->frame;
    f->mask = ir_iand(&f->b, frame->entry_mask, condition);
    frame->guarded = odds == IR_RARELY || !rest_is_trivial(arm->next);
    if (frame->guarded)
        ir_push_if_odds(&f->b, any_lane(&f->b, f->mask), odds);
    frame->skip = ir_push_block(&f->b);
}

static void close_arm(struct flattener *f)
{
    ir_pop(&f->b);
    if (f->frame->guarded)
        ir_pop(&f->b);
}

static bool contains_barrier(const struct ir_value *opener)
{
    const struct ir_value *instr = opener;
    while (instr != opener->end && instr->op != IR_OP_barrier)
        instr = instr->next;
    return instr->op == IR_OP_barrier;
}

static void open_subgroups(struct flattener *f, const struct ir_value *opener)
{
    struct ir_builder *b = &f->b;
    uint32_t count = (uint32_t)opener->imm.bits;
    f->lone_subgroup = count == 1;
    if (f->lone_subgroup) {
        ir_push_block(b);
        f->cloner.copies[opener->id] = ir_u32(b, 0);
    } else if (contains_barrier(opener)) {
        ir_clone(&f->cloner, opener);
    } else {
        struct ir_value *index = ir_push_for(b, &f->frame->rounds, ir_u32(b, 0), ir_u32(b, count), 1);
        f->cloner.copies[opener->id] = index;
    }
}

static void open_construct(struct flattener *f, const struct ir_value *opener)
{
    struct ir_builder *b = &f->b;
    uint8_t divergence = f->divergence[opener->id];
    struct frame *frame = f->frames[opener->id] = UTIL_NEW(b->fn->arena, struct frame, 1);
    *frame = (struct frame){f->frame, divergence & IR_DIVERGES ? frame : f->frame->diverging, f->mask};
    f->frame = frame;
    if (divergence & IR_LEAKS)
        frame->arrivals = ir_variable(b, IR_BOOL);
    if (opener->op == IR_OP_loop && divergence)
        frame->loop_mask = ir_variable_from(b, f->mask);

    if (opener->op == IR_OP_subgroups)
        open_subgroups(f, opener);
    else if (opener->op == IR_OP_if && (divergence & IR_DIVERGES))
        open_arm(f, opener, ir_copy_of(&f->cloner, opener->src[0]), (enum ir_odds)opener->imm.bits);
    else
        frame->skip = ir_clone(&f->cloner, opener);
    if (frame->loop_mask)
        f->mask = ir_get(b, frame->loop_mask);
}

static void open_else(struct flattener *f, const struct ir_value *opener, const struct ir_value *before_arm)
{
    arrive(f, f->frame);
    f->reachable = true;
    if (f->frame->diverging == f->frame) {
        close_arm(f);
        struct ir_value *condition = ir_inot(&f->b, ir_copy_of(&f->cloner, opener->src[0]));
        open_arm(f, before_arm, condition, opener->imm.bits == IR_MOSTLY ? IR_RARELY : IR_EVEN);
    } else {
        ir_push_else(&f->b);
        f->mask = f->frame->entry_mask;
    }
}

static void poll_cancel_flag(struct ir_builder *b)
{
    struct ir_value *worker = ir_parameter(b, ABI_PARAMETER_WORKER);
    struct ir_value *flag = ir_load_field(b, IR_U64, worker, offsetof(struct abi_worker, cancel));
    struct ir_value *cancelled = ir_load(b, IR_U32, (struct ir_address){.base = flag, .flags = IR_VOLATILE});
    ir_push_if_odds(b, ir_ine_imm(b, cancelled, 0), IR_RARELY);
    ir_exit(b);
    ir_pop(b);
}

static void close_loop(struct flattener *f, const struct ir_value *loop)
{
    if (f->frame->loop_mask)
        ir_set(&f->b, f->frame->loop_mask, f->mask);
    if (loop->imm.bits == IR_LOOP_UNBOUNDED)
        poll_cancel_flag(&f->b);
    ir_pop(&f->b);
}

static void close_construct(struct flattener *f, const struct ir_value *end)
{
    struct ir_builder *b = &f->b;
    const struct ir_value *opener = end->scope;
    struct frame *frame = f->frame;
    if (opener->op == IR_OP_if && opener->end == end && frame->arrivals)
        open_else(f, opener, end->prev);

    if (opener->op == IR_OP_loop) {
        close_loop(f, opener);
    } else {
        arrive(f, frame);
        if (opener->op == IR_OP_if && frame->diverging == frame)
            close_arm(f);
        else if (frame->rounds.loop)
            ir_pop_for(b, &frame->rounds);
        else
            ir_pop(b);
    }
    f->frame = frame->outer;
    f->reachable = true;
    f->mask = frame->arrivals ? ir_get(b, frame->arrivals) : frame->entry_mask;

    /* Every lane may have left. Out of a construct that does not diverge, the break has gone its way already. */
    if (frame->arrivals && frame->diverging == frame) {
        bool ends_anyway = f->frame->diverging == f->frame && !f->frame->loop_mask && rest_is_trivial(end->next);
        if (!ends_anyway)
            ir_break_if(b, f->frame->diverging->skip, ir_inot(b, any_lane(b, f->mask)));
    }
}

static void flatten_break(struct flattener *f, const struct ir_value *instr)
{
    const struct frame *target = f->frames[instr->src[0]->id];
    arrive(f, target);
    ir_break(&f->b, (f->divergence[instr->id] & IR_PARTIAL ? f->frame->diverging : target)->skip);
    f->reachable = false;
}

static void flatten_set(struct flattener *f, const struct ir_value *set)
{
    struct ir_builder *b = &f->b;
    struct ir_value *variable = ir_copy_of(&f->cloner, set->src[0]), *value = ir_copy_of(&f->cloner, set->src[1]);
    /* A lane that has left a loop must not go on computing there: it might decay into denormals, which are slow. */
    bool would_decay = set->src[0]->imm.bits == IR_VARIABLE_HEAD && set->scope != set->src[0]->scope &&
                       f->frame->loop_mask && ir_type_is_float(value->type) && set->src[0]->shape.run == 1;
    if (would_decay || (f->divergence[set->id] & IR_PARTIAL))
        value = ir_select(b, f->mask, value, ir_get(b, variable));
    ir_set(b, variable, value);
}

static bool ignores_active_lanes(const struct ir_value *instr)
{
    if (instr->op == IR_OP_load)
        return ir_shape_is_uniform(instr->shape) || (instr->imm.access.flags & IR_READABLE);
    return instr->op == IR_OP_store && (ir_shape_is_uniform(instr->shape) || (instr->imm.access.flags & IR_ALL_LANES));
}

static void flatten_masked(struct flattener *f, const struct ir_value *instr)
{
    struct ir_builder *b = &f->b;
    if (f->cloner.copies[instr->id])
        return; /* An earlier load has read its bytes too. */
    struct ir_value *sources[IR_MAX_SOURCES];
    ir_copy_sources(&f->cloner, instr, sources);
    if (!ignores_active_lanes(instr))
        sources[IR_SOURCE_MASK] = ir_iand(b, sources[IR_SOURCE_MASK], f->mask);
    for (uint32_t i = 1; instr->op == IR_OP_call && i < instr->source_count; i++) {
        if (!ir_shape_is_uniform(instr->src[i]->shape))
            sources[i] = ir_shuffle(b, sources[i], ir_ctz(b, ir_lane_bits(b, f->mask)));
    }
    if (instr->op == IR_OP_load && ir_suits_window(instr))
        f->cloner.copies[instr->id] = ir_load_through_window(b, instr, sources);
    else if (instr->op != IR_OP_load || b->literal || !ir_merge_loads(&f->cloner, instr, sources))
        ir_clone_with(&f->cloner, instr, sources);
}

static void flatten_instr(struct flattener *f, const struct ir_value *instr)
{
    if (ir_opens_scope(instr))
        open_construct(f, instr);
    else if (instr->op == IR_OP_else)
        open_else(f, instr->scope, instr);
    else if (instr->op == IR_OP_end)
        close_construct(f, instr);
    else if (instr->op == IR_OP_break)
        flatten_break(f, instr);
    else if (instr->op == IR_OP_variable)
        f->cloner.copies[instr->id] = ir_variable(&f->b, instr->type);
    else if (instr->op == IR_OP_set)
        flatten_set(f, instr);
    else if (instr->op == IR_OP_active)
        f->cloner.copies[instr->id] = f->mask;
    else if (instr->op == IR_OP_shuffle && ir_shape_is_uniform(instr->src[0]->shape) && !f->b.literal)
        f->cloner.copies[instr->id] = ir_copy_of(&f->cloner, instr->src[0]); /* So that its uses can leave loops. */
    else if (ir_op_infos[instr->op].flags & IR_MASKED)
        flatten_masked(f, instr);
    else if (instr->op != IR_OP_barrier || !f->lone_subgroup)
        ir_clone(&f->cloner, instr);
}

struct ir_function *ir_flatten(struct ir_function *fn, bool literal)
{
    struct frame top = {0};
    struct flattener f = {
        .b = {.fn = ir_function_new(fn->arena), .literal = literal}, .frame = &top, .reachable = true};
    f.divergence = ir_find_shapes(fn);
    f.cloner = ir_cloner_for(&f.b, fn);
    f.frames = UTIL_NEW(fn->arena, struct frame *, fn->value_count);
    f.mask = fn->masked_entry ? ir_lane_mask(&f.b, ir_parameter(&f.b, ABI_PARAMETER_LANES)) : ir_bool(&f.b, true);

    const struct ir_value *instr = fn->first;
    while (instr) {
        bool runs = f.reachable || instr->op == IR_OP_else || instr->op == IR_OP_end;
        if (runs)
            flatten_instr(&f, instr);
        instr = runs ? instr->next : ir_next_in_scope(instr);
    }
    return f.b.fn;
}

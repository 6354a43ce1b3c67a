/* One sweep that copies a function through the builder, which folds and finds common values, while it follows what
 * each variable holds.
 *
 * A `get` becomes the value last set. Where paths meet, each edge has recorded what changed since the construct was
 * entered; a variable on which the edges disagree gets a phi. A loop's phis are made on entry, for the variables that
 * a first scan saw set inside. Structured control flow has no other merges, so one sweep is enough, and as a phi is
 * itself a variable, a second sweep derives everything anew and drops the phis that turned out to be trivial.
 *
 * A constant condition keeps one arm. A construct with a single way to its end dissolves into the scope around it,
 * unless it bounds the life of an array. */
#include "compiler/ir/clone.h"
#include "compiler/passes/steps.h"

enum {
    MAX_SPECULATED = 6,        /* Instructions in an arm that may become a select. */
    MAX_UNSCOPED_BYTES = 4096, /* Scratch that is not worth keeping a block for. */
};

struct variable {
    struct ir_value *value; /* What it holds now. */
    uint32_t declared_at, last_read_at, listed_at;
    const struct construct *read_in; /* The last loop that reads it but does not declare it. */
    const struct construct *trailed_in;
    const struct edge *seen_on;
    const struct construct *merged_in;
    uint32_t merge_index;
};

struct change {
    struct variable *variable;
    struct ir_value *value;
};

struct undo {
    struct variable *variable;
    struct ir_value *value;
    const struct construct *trailed_in;
};

struct edge {
    struct edge *next;
    struct ir_value *before; /* Where its sets go: a break, or the marker that closes `closed`. */
    struct ir_value *closed;
    UTIL_ARRAY(struct change) changes;
};

struct construct {
    struct construct *outer;
    struct ir_value *copy; /* NULL for an `if` that is no longer a branch. */
    uint32_t opened_at, closed_at, trail_start, edge_count;
    struct edge *edges;
    bool holds_scratch;              /* So its end is where later code may use that memory again. */
    UTIL_ARRAY(struct change) heads; /* A loop's variables, with the `get` of each one's phi. */
};

struct optimizer {
    struct util_arena *arena;
    struct ir_builder b;
    struct ir_cloner cloner;
    void **facts;                  /* By id: a struct variable or a struct construct. */
    UTIL_ARRAY(struct undo) trail; /* Old values, to go back to when a path ends. */
    struct construct *innermost;   /* Of those with a copy. */
    bool reachable;
};

/* ---- The first scan ---- */

static void scan(struct optimizer *o, const struct ir_function *fn)
{
    UTIL_ARRAY(struct construct *) loops = {0};
    uint32_t position = 0;
    IR_FOR_EACH(instr, fn) {
        position++;
        if (instr->op == IR_OP_variable) {
            struct variable *variable = o->facts[instr->id] = UTIL_NEW(o->arena, struct variable, 1);
            variable->declared_at = variable->listed_at = position;
        } else if (ir_opens_scope(instr)) {
            struct construct *construct = o->facts[instr->id] = UTIL_NEW(o->arena, struct construct, 1);
            construct->opened_at = position;
            if (instr->op == IR_OP_loop)
                UTIL_PUSH(o->arena, &loops) = construct;
        } else if (instr->op == IR_OP_end) {
            ((struct construct *)o->facts[instr->scope->id])->closed_at = position;
            if (loops.count && instr->scope->op == IR_OP_loop)
                loops.count--;
        } else if (instr->op == IR_OP_get) {
            struct variable *variable = o->facts[instr->src[0]->id];
            variable->last_read_at = position;
            for (uint32_t i = loops.count; i && loops.items[i - 1]->opened_at > variable->declared_at; i--)
                variable->read_in = loops.items[i - 1];
        } else if (instr->op == IR_OP_set) {
            struct variable *variable = o->facts[instr->src[0]->id];
            for (uint32_t i = loops.count; i && loops.items[i - 1]->opened_at > variable->listed_at; i--)
                UTIL_PUSH(o->arena, &loops.items[i - 1]->heads) = (struct change){variable};
            variable->listed_at = position;
        }
    }
}

static bool is_read_after(const struct variable *variable, uint32_t position)
{
    return variable->last_read_at > position || (variable->read_in && variable->read_in->closed_at > position);
}

/* ---- What variables hold ---- */

static void assign(struct optimizer *o, struct variable *variable, struct ir_value *value)
{
    const struct construct *innermost = o->innermost;
    if (innermost && variable->declared_at < innermost->opened_at && variable->trailed_in != innermost) {
        UTIL_PUSH(o->arena, &o->trail) = (struct undo){variable, variable->value, variable->trailed_in};
        variable->trailed_in = innermost;
    }
    variable->value = value;
}

static void go_back_to_entry(struct optimizer *o, const struct construct *construct)
{
    while (o->trail.count > construct->trail_start) {
        struct undo old = o->trail.items[--o->trail.count];
        old.variable->value = old.value;
        old.variable->trailed_in = old.trailed_in;
    }
}

static void add_edge(struct optimizer *o, struct construct *to, struct ir_value *before, struct ir_value *closed)
{
    struct edge *edge = UTIL_NEW(o->arena, struct edge, 1);
    *edge = (struct edge){to->edges, before, closed};
    to->edges = edge;
    to->edge_count++;
    for (uint32_t i = to->trail_start; i < o->trail.count; i++) {
        struct variable *variable = o->trail.items[i].variable;
        if (variable->seen_on != edge && variable->declared_at < to->opened_at &&
            is_read_after(variable, to->closed_at))
            UTIL_PUSH(o->arena, &edge->changes) = (struct change){variable, variable->value};
        variable->seen_on = edge;
    }
}

/* A break's scope is not kept with the edge, since it may dissolve. */
static struct ir_value *scope_of(const struct edge *edge)
{
    return edge->closed ? edge->closed : edge->before->scope;
}

/* A variable, and its value on each edge in the order of their list. */
struct merge {
    struct variable *variable;
    struct ir_value **values;
};

static struct ir_value *make_phi(struct optimizer *o, const struct construct *construct, struct ir_value **values)
{
    bool agree = ir_is_in_sight(values[0]);
    for (uint32_t i = 1; agree && i < construct->edge_count; i++)
        agree = values[i] == values[0];
    if (agree)
        return values[0];

    struct ir_value *phi = ir_declare_before(o->b.fn, construct->copy, values[0]->type, IR_VARIABLE_MERGE);
    uint32_t largest = 0;
    for (const struct edge *edge = construct->edges; edge; edge = edge->next, values++) {
        ir_insert_set(o->b.fn, edge->before->prev, scope_of(edge), phi, *values);
        largest = MAX(largest, (*values)->largest);
    }
    struct ir_value *get = ir_get(&o->b, phi);
    get->largest = largest;
    return get;
}

/* Leaves the construct. With a `condition`, its two edges have become one path, and selects take the phis' place. */
static void merge_edges(struct optimizer *o, struct construct *construct, struct ir_value *condition)
{
    go_back_to_entry(o, construct);
    o->innermost = construct->outer;
    o->reachable = construct->edge_count > 0;

    UTIL_ARRAY(struct merge) merges = {0};
    uint32_t edge_index = 0;
    for (const struct edge *edge = construct->edges; edge; edge = edge->next, edge_index++) {
        for (uint32_t i = 0; i < edge->changes.count; i++) {
            struct variable *variable = edge->changes.items[i].variable;
            if (variable->merged_in != construct) {
                variable->merged_in = construct;
                variable->merge_index = merges.count;
                struct ir_value **values = UTIL_NEW(o->arena, struct ir_value *, construct->edge_count);
                for (uint32_t k = 0; k < construct->edge_count; k++)
                    values[k] = variable->value;
                UTIL_PUSH(o->arena, &merges) = (struct merge){variable, values};
            }
            assert(variable->merge_index < merges.count);
            merges.items[variable->merge_index].values[edge_index] = edge->changes.items[i].value;
        }
    }
    for (uint32_t i = 0; i < merges.count; i++) {
        struct ir_value **values = merges.items[i].values;
        assign(o, merges.items[i].variable,
               condition ? ir_select(&o->b, condition, values[1], values[0]) : make_phi(o, construct, values));
    }
}

/* ---- Constructs ---- */

/* Removes the markers of a closed construct, which leaves its instructions in the scope around it. */
static void dissolve(struct ir_function *fn, struct ir_value *opener)
{
    struct ir_value *end = ir_end_of(opener);
    for (struct ir_value *instr = opener->next; instr != end; instr = ir_next_in_scope(instr)) {
        instr->scope = opener->scope;
        if (instr->op == IR_OP_else)
            ir_remove(fn, instr);
    }
    ir_remove(fn, opener);
    ir_remove(fn, end);
}

static bool is_worth_speculating(const struct ir_value *scope)
{
    uint32_t count = 0;
    for (const struct ir_value *instr = scope->next; instr != scope->end; instr = instr->next) {
        if (!(ir_op_infos[instr->op].flags & IR_PURE) || (ir_op_infos[instr->op].flags & IR_COSTLY) ||
            ++count > MAX_SPECULATED)
            return false;
    }
    return true;
}

static void enter(struct optimizer *o, const struct ir_value *opener)
{
    struct construct *construct = o->facts[opener->id];
    construct->copy = ir_clone(&o->cloner, opener);
    construct->outer = o->innermost;
    construct->trail_start = o->trail.count;
    o->innermost = construct;
}

static void enter_loop(struct optimizer *o, const struct ir_value *opener)
{
    struct construct *loop = o->facts[opener->id];
    enter(o, opener);
    for (uint32_t i = 0; i < loop->heads.count; i++) {
        struct change *head = &loop->heads.items[i];
        if (!is_read_after(head->variable, loop->opened_at))
            continue;
        struct ir_value *initial = head->variable->value;
        struct ir_value *phi = ir_declare_before(o->b.fn, loop->copy, initial->type, IR_VARIABLE_HEAD);
        ir_insert_set(o->b.fn, phi, phi->scope, phi, initial);
        head->value = ir_get(&o->b, phi);
        assign(o, head->variable, head->value);
    }
}

static void leave_block(struct optimizer *o, struct construct *block)
{
    struct ir_function *fn = o->b.fn;
    ir_pop(&o->b);
    if (o->reachable)
        add_edge(o, block, fn->last, block->copy);

    if (block->edge_count == 0) {
        dissolve(fn, block->copy);
    } else if (block->edge_count == 1 && scope_of(block->edges) == block->copy && !block->holds_scratch) {
        if (block->edges->before->op == IR_OP_break)
            ir_remove(fn, block->edges->before);
        dissolve(fn, block->copy);
    }
    merge_edges(o, block, NULL);
}

static void leave_loop(struct optimizer *o, struct construct *loop)
{
    if (!o->reachable) {
        loop->copy->op = IR_OP_block;
        loop->copy->imm.bits = 0;
        leave_block(o, loop);
        return;
    }
    for (uint32_t i = 0; i < loop->heads.count; i++) {
        struct change head = loop->heads.items[i];
        if (head.value && head.variable->value != head.value)
            ir_set(&o->b, head.value->src[0], head.variable->value);
    }
    ir_pop(&o->b);
    merge_edges(o, loop, NULL);
}

/* Ends the first arm. If that arm never falls through, the second needs no scope of its own. */
static void enter_else(struct optimizer *o, struct construct *branch)
{
    if (o->reachable) {
        ir_push_else(&o->b);
        add_edge(o, branch, o->b.fn->last, branch->copy);
    } else {
        ir_pop(&o->b);
        branch->copy = NULL;
        o->innermost = branch->outer;
    }
    go_back_to_entry(o, branch);
    o->reachable = true;
}

static void leave_if(struct optimizer *o, struct construct *branch)
{
    struct ir_value *first_arm = branch->copy, *second_arm = first_arm->end;
    ir_pop(&o->b);
    if (o->reachable)
        add_edge(o, branch, o->b.fn->last, second_arm);

    bool speculate = branch->edge_count == 2 && first_arm->imm.bits == IR_EVEN && is_worth_speculating(first_arm) &&
                     is_worth_speculating(second_arm);
    if (speculate)
        dissolve(o->b.fn, first_arm);
    merge_edges(o, branch, speculate ? first_arm->src[0] : NULL);
}

static void leave(struct optimizer *o, const struct ir_value *opener)
{
    struct construct *construct = o->facts[opener->id];
    if (opener->op == IR_OP_if && construct->copy && opener->end->op != IR_OP_else)
        enter_else(o, construct);
    if (!construct->copy)
        return;

    if (opener->op == IR_OP_if) {
        leave_if(o, construct);
    } else if (opener->op == IR_OP_block) {
        leave_block(o, construct);
    } else if (opener->op == IR_OP_loop) {
        leave_loop(o, construct);
    } else {
        ir_pop(&o->b);
        o->innermost = construct->outer;
        o->reachable = true;
    }
}

/* Returns the last instruction that it has dealt with. */
static struct ir_value *visit(struct optimizer *o, struct ir_value *instr)
{
    switch (instr->op) {
    case IR_OP_variable: ((struct variable *)o->facts[instr->id])->value = ir_constant(&o->b, instr->type, 0); break;
    case IR_OP_get: o->cloner.copies[instr->id] = ((struct variable *)o->facts[instr->src[0]->id])->value; break;
    case IR_OP_set: assign(o, o->facts[instr->src[0]->id], ir_copy_of(&o->cloner, instr->src[1])); break;
    case IR_OP_if: {
        struct ir_value *condition = ir_copy_of(&o->cloner, instr->src[0]);
        if (ir_is_constant(condition))
            return condition->imm.bits ? instr : instr->end;
        enter(o, instr);
        break;
    }
    case IR_OP_else: {
        struct construct *branch = o->facts[instr->scope->id];
        if (!branch->copy)
            return instr->end;
        enter_else(o, branch);
        break;
    }
    case IR_OP_block:
    case IR_OP_subgroups: enter(o, instr); break;
    case IR_OP_loop: enter_loop(o, instr); break;
    case IR_OP_end: leave(o, instr->scope); break;
    case IR_OP_break:
        ir_clone(&o->cloner, instr);
        add_edge(o, o->facts[instr->src[0]->id], o->b.fn->last, NULL);
        o->reachable = false;
        break;
    case IR_OP_scratch:
        if (o->innermost && instr->imm.bits > MAX_UNSCOPED_BYTES)
            o->innermost->holds_scratch = true;
        ir_clone(&o->cloner, instr);
        break;
    default: ir_clone(&o->cloner, instr);
    }
    return instr;
}

struct ir_function *ir_optimize(const struct ir_function *fn)
{
    struct optimizer o = {.arena = fn->arena, .b = ir_builder_like(fn->arena, fn), .reachable = true};
    o.cloner = ir_cloner_for(&o.b, fn);
    o.facts = UTIL_NEW(o.arena, void *, fn->value_count);
    scan(&o, fn);

    struct ir_value *instr = fn->first;
    while (instr) {
        bool closes = instr->op == IR_OP_else || instr->op == IR_OP_end;
        instr = o.reachable || closes ? visit(&o, instr)->next : ir_next_in_scope(instr);
    }
    ir_remove_dead_code(o.b.fn);
    return o.b.fn;
}

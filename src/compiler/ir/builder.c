/* The builder's core: emitting, finding equal values, and scopes.
 *
 * The set of known values is never pruned. An entry from a closed scope is out of sight, and is overwritten when the
 * same value is asked for again; one in sight dominates the end of the function, so it can stand for the new one. */
#include "compiler/ir/builder.h"
#include "compiler/ir/fold.h"

struct candidate {
    enum ir_op op;
    enum ir_type type;
    union ir_immediate imm;
    uint32_t source_count;
    struct ir_value *const *sources;
};

static uint32_t hash_of(const struct candidate *c)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = (c->imm.bits ^ c->imm.bits >> 29 ^ (uint64_t)c->op << 20 ^ (uint64_t)c->type << 28) * odd;
    for (uint32_t i = 0; i < c->source_count; i++)
        hash = (hash >> 23 ^ hash ^ c->sources[i]->id) * odd;
    return (uint32_t)(hash >> 32);
}

static bool matches(const struct ir_value *value, const struct candidate *c)
{
    if (value->op != c->op || value->type != c->type || value->imm.bits != c->imm.bits ||
        value->source_count != c->source_count)
        return false;
    for (uint32_t i = 0; i < c->source_count; i++) {
        if (value->src[i] != c->sources[i])
            return false;
    }
    return true;
}

static struct ir_value **probe(const struct ir_value_set *set, const struct candidate *c)
{
    for (uint32_t at = hash_of(c);; at++) {
        struct ir_value **slot = &set->slots[at & (set->capacity - 1)];
        if (!*slot || matches(*slot, c))
            return slot;
    }
}

void ir_reserve(struct ir_function *fn, uint32_t value_count)
{
    struct ir_value_set *set = &fn->known;
    if (2 * value_count < set->capacity)
        return;
    struct ir_value_set grown = {.count = set->count, .capacity = MAX(4U << util_log2(value_count | 1), 256U)};
    grown.slots = UTIL_NEW(fn->arena, struct ir_value *, grown.capacity);
    for (uint32_t i = 0; i < set->capacity; i++) {
        struct ir_value *old = set->slots[i];
        if (old)
            *probe(&grown, &(struct candidate){old->op, old->type, old->imm, old->source_count, old->src}) = old;
    }
    *set = grown;
}

static struct ir_value *append(struct ir_builder *b, const struct candidate *c)
{
    struct ir_value *value = ir_value_new(b->fn, c->op, c->type, c->source_count);
    value->imm = c->imm;
    for (uint32_t i = 0; i < c->source_count; i++)
        value->src[i] = c->sources[i];
    if (c->type == IR_U32)
        value->largest = ir_bound(value);

    if (ir_is_floating(value)) {
        value->shape = IR_UNIFORM;
    } else {
        value->scope = b->scope;
        ir_insert_after(b->fn, b->fn->last, value);
    }
    return value;
}

static struct ir_value *find_or_append(struct ir_builder *b, const struct candidate *c)
{
    ir_reserve(b->fn, b->fn->known.count);
    struct ir_value **slot = probe(&b->fn->known, c);
    if (!*slot || !ir_is_in_sight(*slot)) {
        b->fn->known.count += !*slot;
        *slot = append(b, c);
    }
    return *slot;
}

/* Carries a value out of the closed scopes around it. */
static struct ir_value *bring_into_sight(struct ir_builder *b, struct ir_value *value)
{
    assert(value->type != IR_VOID && value->op != IR_OP_variable);
    struct ir_value *outermost = ir_opener_of(value->scope);
    while (!ir_is_in_sight(outermost))
        outermost = ir_opener_of(outermost->scope);

    struct ir_value *variable = ir_declare_before(b->fn, outermost, value->type, IR_VARIABLE_PLAIN);
    ir_insert_set(b->fn, value, value->scope, variable, value);
    return ir_get(b, variable);
}

static struct ir_value *in_sight(struct ir_builder *b, struct ir_value *value)
{
    return LIKELY(ir_is_in_sight(value)) ? value : bring_into_sight(b, value);
}

static bool should_swap(const struct ir_value *first, const struct ir_value *second)
{
    return ir_is_constant(first) != ir_is_constant(second) ? ir_is_constant(first) : first->id > second->id;
}

static void drop_needless_check(struct ir_builder *b, struct ir_access *access, struct ir_value **sources)
{
    uint64_t end = (uint64_t)sources[IR_SOURCE_OFFSET]->largest + (uint64_t)access->bytes * access->count;
    if (ir_is_constant(sources[IR_SOURCE_LIMIT]) && end <= sources[IR_SOURCE_LIMIT]->imm.bits) {
        access->flags &= ~IR_BOUNDED;
        sources[IR_SOURCE_LIMIT] = ir_u32(b, 0);
    }
}

struct ir_value *ir_emit(struct ir_builder *b, enum ir_op op, enum ir_type type, union ir_immediate imm,
                         uint32_t source_count, struct ir_value *const *sources)
{
    assert(source_count <= IR_MAX_SOURCES);
    struct ir_value *seen[IR_MAX_SOURCES];
    for (uint32_t i = 0; i < source_count; i++)
        seen[i] = in_sight(b, sources[i]);
    struct candidate c = {op, type, imm, source_count, seen};
    if (b->literal)
        return op == IR_OP_constant || op == IR_OP_parameter ? find_or_append(b, &c) : append(b, &c);

    uint32_t flags = ir_op_infos[op].flags;
    if (source_count >= 2 && (flags & IR_COMMUTES) && should_swap(seen[0], seen[1])) {
        struct ir_value *first = seen[0];
        seen[0] = seen[1];
        seen[1] = first;
    }
    if (source_count > IR_SOURCE_LIMIT && (flags & IR_MASKED))
        drop_needless_check(b, &c.imm.access, seen);

    struct ir_value *folded = ir_fold(b, op, type, imm, seen);
    if (folded)
        return folded;
    bool repeatable = (flags & IR_PURE) || (op == IR_OP_load && (imm.access.flags & IR_CONSTANT));
    return repeatable ? find_or_append(b, &c) : append(b, &c);
}

struct ir_value *ir_constant(struct ir_builder *b, enum ir_type type, uint64_t bits)
{
    bits &= type == IR_BOOL ? 1 : ir_type_bytes(type) == 4 ? UINT32_MAX : UINT64_MAX;
    return find_or_append(b, &(struct candidate){.op = IR_OP_constant, .type = type, .imm.bits = bits});
}

struct ir_value *ir_push(struct ir_builder *b, enum ir_op op, uint64_t imm, struct ir_value *condition)
{
    if (condition)
        condition = in_sight(b, condition);
    enum ir_type type = op == IR_OP_subgroups ? IR_U32 : IR_VOID;
    b->scope = append(b, &(struct candidate){op, type, {imm}, condition != NULL, &condition});
    return b->scope;
}

static struct ir_value *close_scope(struct ir_builder *b, enum ir_op op)
{
    struct ir_value *marker = append(b, &(struct candidate){.op = op});
    marker->scope = ir_opener_of(b->scope);
    b->scope->end = marker;
    return marker;
}

void ir_push_else(struct ir_builder *b)
{
    assert(b->scope->op == IR_OP_if);
    b->scope = close_scope(b, IR_OP_else);
}

void ir_pop(struct ir_builder *b)
{
    b->scope = close_scope(b, IR_OP_end)->scope->scope;
}

void ir_break(struct ir_builder *b, struct ir_value *target)
{
    assert(!target->end && (target->op == IR_OP_block || target->op == IR_OP_loop));
    append(b, &(struct candidate){.op = IR_OP_break, .source_count = 1, .sources = &target});
}

void ir_push_if(struct ir_builder *b, struct ir_value *condition)
{
    ir_push(b, IR_OP_if, IR_EVEN, condition);
}

void ir_push_if_odds(struct ir_builder *b, struct ir_value *condition, enum ir_odds odds)
{
    ir_push(b, IR_OP_if, odds, condition);
}

struct ir_value *ir_push_block(struct ir_builder *b)
{
    return ir_push(b, IR_OP_block, 0, NULL);
}

struct ir_value *ir_push_loop(struct ir_builder *b, enum ir_loop_kind kind)
{
    return ir_push(b, IR_OP_loop, kind, NULL);
}

struct ir_value *ir_push_subgroups(struct ir_builder *b, uint32_t count)
{
    struct ir_value *index = ir_push(b, IR_OP_subgroups, count, NULL);
    /* An opener belongs to the scope around it. Its copy inside is what keeps the index's uses there. */
    return count == 1 ? ir_u32(b, 0) : ir_assume(b, index, IR_UNIFORM);
}

void ir_break_if(struct ir_builder *b, struct ir_value *target, struct ir_value *condition)
{
    ir_push_if(b, condition);
    ir_break(b, target);
    ir_pop(b);
}

struct ir_value *ir_push_for(struct ir_builder *b, struct ir_for *loop, struct ir_value *first, struct ir_value *end,
                             uint32_t step)
{
    loop->step = ir_int_like(b, first, step);
    loop->counter = ir_variable_from(b, first);
    loop->loop = ir_push_loop(b, IR_LOOP_BOUNDED);
    loop->index = ir_get(b, loop->counter);
    ir_break_if(b, loop->loop, ir_ule(b, end, loop->index));
    return loop->index;
}

void ir_pop_for(struct ir_builder *b, const struct ir_for *loop)
{
    assert(b->scope == loop->loop);
    ir_set(b, loop->counter, ir_iadd(b, loop->index, loop->step));
    ir_pop(b);
}

struct ir_value *ir_variable(struct ir_builder *b, enum ir_type type)
{
    return append(b, &(struct candidate){.op = IR_OP_variable, .type = type});
}

struct ir_value *ir_variable_from(struct ir_builder *b, struct ir_value *initial)
{
    struct ir_value *variable = ir_variable(b, initial->type);
    ir_set(b, variable, initial);
    return variable;
}

struct ir_value *ir_get(struct ir_builder *b, struct ir_value *variable)
{
    assert(variable->op == IR_OP_variable && ir_is_in_sight(variable));
    return append(b, &(struct candidate){IR_OP_get, variable->type, {0}, 1, &variable});
}

void ir_set(struct ir_builder *b, struct ir_value *variable, struct ir_value *value)
{
    assert(variable->op == IR_OP_variable && ir_is_in_sight(variable) && variable->type == value->type);
    struct ir_value *sources[] = {variable, in_sight(b, value)};
    append(b, &(struct candidate){IR_OP_set, IR_VOID, {0}, 2, sources});
}

void ir_barrier(struct ir_builder *b)
{
    append(b, &(struct candidate){.op = IR_OP_barrier});
}

void ir_exit(struct ir_builder *b)
{
    append(b, &(struct candidate){.op = IR_OP_exit});
}

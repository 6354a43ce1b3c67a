/* Writes the blob. Scopes become labels and jumps, and `scratch` gets its place, on a stack that follows the scopes.
 *
 * `subgroups` becomes a scheduler inside the function. Each subgroup has a word that says where it goes on: at the
 * start, after a barrier, or nowhere. A round visits them in order, and rounds repeat while any stopped at a barrier.
 *
 * Instructions are numbered as they are made, which for a label is before its place is known, and are renumbered by
 * their final place at the end. */
#include "compiler/passes/steps.h"

enum { AT_START, FINISHED, FIRST_BARRIER };

typedef UTIL_ARRAY(uint32_t) number_list;

struct construct {
    uint32_t top, end; /* Labels; `top` is a loop's first block or the second arm of an `if`. */
    uint32_t scratch_bytes;
};

struct scheduler {
    uint32_t round, visit, advance; /* Labels. */
    uint32_t states, next, stopped; /* The words' address; two variables. */
    uint32_t index, state_offset;
    number_list resumes;
};

struct linearizer {
    const struct ir_function *fn;
    struct util_arena *arena;
    UTIL_ARRAY(struct ir_flat_instr) instrs; /* By number. */
    number_list sources, declarations, code;
    uint32_t *numbers; /* By id, plus one. */
    struct construct **constructs;
    struct scheduler scheduler;
    uint32_t scratch_bytes, most_scratch_bytes;
    bool in_block;
};

static uint32_t make(struct linearizer *l, enum ir_op op, enum ir_type type, struct ir_shape shape, uint64_t imm)
{
    UTIL_PUSH(l->arena, &l->instrs) = (struct ir_flat_instr){(uint8_t)op, (uint8_t)type, 0, 0, shape, {imm}};
    if (op == IR_OP_constant || op == IR_OP_parameter || op == IR_OP_variable)
        UTIL_PUSH(l->arena, &l->declarations) = l->instrs.count - 1;
    return l->instrs.count - 1;
}

static uint32_t constant(struct linearizer *l, enum ir_type type, uint64_t bits)
{
    return make(l, IR_OP_constant, type, IR_UNIFORM, bits);
}

static uint32_t new_label(struct linearizer *l)
{
    return make(l, IR_OP_label, IR_VOID, IR_UNIFORM, 0);
}

static uint32_t place(struct linearizer *l, uint32_t number, uint32_t source_count, const uint32_t *sources)
{
    if (!l->in_block) {
        uint32_t unreachable = new_label(l);
        UTIL_PUSH(l->arena, &l->code) = unreachable;
    }
    struct ir_flat_instr *instr = &l->instrs.items[number];
    instr->source_count = (uint16_t)source_count;
    instr->first_source = l->sources.count;
    l->in_block = instr->op != IR_OP_jump && instr->op != IR_OP_branch && instr->op != IR_OP_exit;
    for (uint32_t i = 0; i < source_count; i++)
        UTIL_PUSH(l->arena, &l->sources) = sources[i];
    UTIL_PUSH(l->arena, &l->code) = number;
    return number;
}

static uint32_t uniform(struct linearizer *l, enum ir_op op, enum ir_type type, uint64_t imm, uint32_t source_count,
                        const uint32_t *sources)
{
    return place(l, make(l, op, type, IR_UNIFORM, imm), source_count, sources);
}

static uint32_t with_constant(struct linearizer *l, enum ir_op op, enum ir_type type, uint32_t x, uint64_t bits)
{
    uint32_t y = constant(l, l->instrs.items[x].type, bits);
    return uniform(l, op, type, 0, 2, (uint32_t[]){x, y});
}

static void jump(struct linearizer *l, uint32_t label)
{
    if (l->in_block)
        uniform(l, IR_OP_jump, IR_VOID, 0, 1, &label);
}

static void branch(struct linearizer *l, uint32_t condition, uint32_t if_true, uint32_t if_false, uint64_t odds)
{
    assert(ir_shape_is_uniform(l->instrs.items[condition].shape));
    uniform(l, IR_OP_branch, IR_VOID, odds, 3, (uint32_t[]){condition, if_true, if_false});
}

static void start_block(struct linearizer *l, uint32_t label)
{
    jump(l, label);
    UTIL_PUSH(l->arena, &l->code) = label;
    l->in_block = true;
}

static void branch_or_go_on(struct linearizer *l, uint32_t condition, uint32_t if_true, uint64_t odds)
{
    uint32_t next = new_label(l);
    branch(l, condition, if_true, next, odds);
    start_block(l, next);
}

static uint32_t get(struct linearizer *l, uint32_t variable)
{
    return uniform(l, IR_OP_get, l->instrs.items[variable].type, 0, 1, &variable);
}

static void set(struct linearizer *l, uint32_t variable, uint32_t value)
{
    uniform(l, IR_OP_set, IR_VOID, 0, 2, (uint32_t[]){variable, value});
}

static uint32_t take_scratch(struct linearizer *l, uint64_t size_bytes)
{
    uint32_t base = make(l, IR_OP_parameter, IR_U64, IR_UNIFORM, ABI_PARAMETER_SCRATCH);
    uint32_t address = with_constant(l, IR_OP_iadd, IR_U64, base, l->scratch_bytes);
    if (l->scratch_bytes + size_bytes > INT32_MAX)
        ir_give_up(l->fn);
    l->scratch_bytes += (uint32_t)util_align(size_bytes, 64);
    l->most_scratch_bytes = MAX(l->most_scratch_bytes, l->scratch_bytes);
    return address;
}

/* ---- The scheduler ---- */

static uint32_t access_state(struct linearizer *l, enum ir_op op, uint32_t offset, uint32_t state)
{
    union ir_immediate imm = {0};
    imm.access = (struct ir_access){.bytes = 4, .count = 1, .flags = IR_OWNED};
    uint32_t always = constant(l, IR_BOOL, true), value = constant(l, IR_U32, state);
    uint32_t sources[] = {always, l->scheduler.states, offset, value, value};
    return op == IR_OP_load ? uniform(l, op, IR_U32, imm.bits, 4, sources)
                            : uniform(l, op, IR_VOID, imm.bits, 5, sources);
}

static void open_scheduler(struct linearizer *l, const struct ir_value *opener)
{
    struct scheduler *s = &l->scheduler;
    *s = (struct scheduler){.states = take_scratch(l, 4 * opener->imm.bits)};
    s->round = new_label(l);
    s->visit = new_label(l);
    s->advance = new_label(l);
    s->next = make(l, IR_OP_variable, IR_U32, IR_UNIFORM, 0);
    s->stopped = make(l, IR_OP_variable, IR_BOOL, IR_UNIFORM, 0);
    for (uint32_t i = 0; i < opener->imm.bits; i++)
        access_state(l, IR_OP_store, constant(l, IR_U32, 4 * (uint64_t)i), AT_START);

    start_block(l, s->round);
    set(l, s->next, constant(l, IR_U32, 0));
    set(l, s->stopped, constant(l, IR_BOOL, false));
    start_block(l, s->visit);
    s->index = get(l, s->next);
    s->state_offset = with_constant(l, IR_OP_ishl, IR_U32, s->index, 2);
    uint32_t state = access_state(l, IR_OP_load, s->state_offset, 0);
    for (const struct ir_value *instr = opener; instr != opener->end; instr = instr->next) {
        if (instr->op != IR_OP_barrier)
            continue;
        uint32_t resume = new_label(l);
        branch_or_go_on(l, with_constant(l, IR_OP_ieq, IR_BOOL, state, FIRST_BARRIER + s->resumes.count), resume,
                        IR_EVEN);
        UTIL_PUSH(l->arena, &s->resumes) = resume;
        l->numbers[instr->id] = s->resumes.count;
    }
    branch_or_go_on(l, with_constant(l, IR_OP_ieq, IR_BOOL, state, FINISHED), s->advance, IR_EVEN);
    l->numbers[opener->id] = s->index + 1;
}

static void stop_at_barrier(struct linearizer *l, uint32_t barrier_index)
{
    const struct scheduler *s = &l->scheduler;
    access_state(l, IR_OP_store, s->state_offset, FIRST_BARRIER + barrier_index);
    set(l, s->stopped, constant(l, IR_BOOL, true));
    jump(l, s->advance);
    start_block(l, s->resumes.items[barrier_index]);
}

static void close_scheduler(struct linearizer *l, const struct ir_value *opener)
{
    const struct scheduler *s = &l->scheduler;
    access_state(l, IR_OP_store, s->state_offset, FINISHED);
    start_block(l, s->advance);
    uint32_t next = with_constant(l, IR_OP_iadd, IR_U32, s->index, 1);
    set(l, s->next, next);
    branch_or_go_on(l, with_constant(l, IR_OP_ult, IR_BOOL, next, opener->imm.bits), s->visit, IR_EVEN);
    branch_or_go_on(l, get(l, s->stopped), s->round, IR_EVEN);
}

/* ---- Instructions ---- */

static uint32_t number_of(struct linearizer *l, const struct ir_value *value)
{
    if (!l->numbers[value->id]) {
        assert(ir_is_floating(value));
        l->numbers[value->id] = make(l, value->op, value->type, IR_UNIFORM, value->imm.bits) + 1;
    }
    return l->numbers[value->id] - 1;
}

/* Returns the last instruction that it has dealt with. */
static const struct ir_value *open_construct(struct linearizer *l, const struct ir_value *opener)
{
    const struct ir_value *first = opener->next;
    if (opener->op == IR_OP_if && first->op == IR_OP_break && first->next->op == IR_OP_end) {
        branch_or_go_on(l, number_of(l, opener->src[0]), l->constructs[first->src[0]->id]->end, opener->imm.bits);
        return first->next;
    }

    struct construct *construct = l->constructs[opener->id] = UTIL_NEW(l->arena, struct construct, 1);
    construct->scratch_bytes = l->scratch_bytes;
    if (opener->op == IR_OP_subgroups) {
        open_scheduler(l, opener);
        return opener;
    }
    construct->end = new_label(l);
    construct->top = opener->op == IR_OP_loop || opener->end->op == IR_OP_else ? new_label(l) : construct->end;
    if (opener->op == IR_OP_loop) {
        start_block(l, construct->top);
    } else if (opener->op == IR_OP_if) {
        uint32_t arm = new_label(l);
        branch(l, number_of(l, opener->src[0]), arm, construct->top, opener->imm.bits);
        start_block(l, arm);
    }
    return opener;
}

static void close_scope(struct linearizer *l, const struct ir_value *marker)
{
    const struct ir_value *opener = marker->scope;
    const struct construct *construct = l->constructs[opener->id];
    l->scratch_bytes = construct->scratch_bytes;
    if (opener->op == IR_OP_subgroups) {
        close_scheduler(l, opener);
        return;
    }
    jump(l, opener->op == IR_OP_loop ? construct->top : construct->end);
    start_block(l, marker->op == IR_OP_else ? construct->top : construct->end);
}

static uint32_t copy_instr(struct linearizer *l, const struct ir_value *instr)
{
    if (instr->op == IR_OP_scratch)
        return take_scratch(l, instr->imm.bits);
    if (instr->op == IR_OP_variable) {
        uint32_t variable = make(l, instr->op, instr->type, instr->shape, 0);
        if (instr->imm.bits == IR_VARIABLE_PLAIN)
            set(l, variable, constant(l, instr->type, 0));
        return variable;
    }

    assert(instr->op <= IR_OP_exit);
    uint32_t sources[IR_FLAT_MAX_SOURCES];
    for (uint32_t i = 0; i < instr->source_count; i++)
        sources[i] = number_of(l, instr->src[i]);
    struct ir_shape shape = instr->op == IR_OP_set ? instr->src[0]->shape : instr->shape;
    return place(l, make(l, instr->op, instr->type, shape, instr->imm.bits), instr->source_count, sources);
}

static struct ir_flat *write_blob(struct linearizer *l, const struct ir_function *fn)
{
    struct ir_flat head = {.instr_count = l->instrs.count, .source_count = l->sources.count};
    size_t code_bytes =
        sizeof(head) + head.instr_count * sizeof(struct ir_flat_instr) + head.source_count * sizeof(uint32_t);
    if (code_bytes + fn->data.count > INT32_MAX)
        ir_give_up(fn);
    head.data_offset = (uint32_t)util_align(code_bytes, 64);
    head.data_bytes = fn->data.count;
    head.size_bytes = head.data_offset + head.data_bytes;
    head.scratch_bytes = l->most_scratch_bytes;
    struct ir_flat *flat = memset(util_arena_take(l->arena, head.size_bytes, 64), 0, head.size_bytes);
    *flat = head;

    assert(l->declarations.count + l->code.count == head.instr_count);
    struct ir_flat_instr *instrs = (struct ir_flat_instr *)(flat + 1);
    uint32_t *places = UTIL_NEW(l->arena, uint32_t, head.instr_count),
             *sources = (uint32_t *)(instrs + head.instr_count);
    for (uint32_t at = 0; at < head.instr_count; at++) {
        uint32_t number =
            at < l->declarations.count ? l->declarations.items[at] : l->code.items[at - l->declarations.count];
        places[number] = at;
        memcpy(&instrs[at], &l->instrs.items[number], sizeof(instrs[at]));
    }
    for (uint32_t i = 0; i < head.source_count; i++)
        sources[i] = places[l->sources.items[i]];
    if (head.data_bytes)
        memcpy((uint8_t *)flat + head.data_offset, fn->data.items, head.data_bytes);
    return flat;
}

struct ir_flat *ir_linearize(struct ir_function *fn)
{
    struct linearizer l = {.fn = fn,
                           .arena = fn->arena,
                           .numbers = UTIL_NEW(fn->arena, uint32_t, fn->value_count),
                           .constructs = UTIL_NEW(fn->arena, struct construct *, fn->value_count)};
    start_block(&l, new_label(&l));
    for (const struct ir_value *instr = fn->first; instr; instr = instr->next) {
        if (ir_opens_scope(instr))
            instr = open_construct(&l, instr);
        else if (ir_is_marker(instr))
            close_scope(&l, instr);
        else if (instr->op == IR_OP_break)
            jump(&l, l.constructs[instr->src[0]->id]->end);
        else if (instr->op == IR_OP_barrier)
            stop_at_barrier(&l, l.numbers[instr->id] - 1);
        else
            l.numbers[instr->id] = copy_instr(&l, instr) + 1;
    }
    uniform(&l, IR_OP_exit, IR_VOID, 0, 0, NULL);
    return write_blob(&l, fn);
}

/* The sweep over a blob. A definition stands before its uses, so each value is there when it is needed. A phi's
 * registers are free except on its edges; any other variable keeps its own to the end. */
#include "direct/select/access.h"
#include "direct/select/select.h"
#include "soa/phis.h"

struct facts {
    const struct direct_value *value;
    bool used;
    uint32_t label;  /* Of a label, the list's. */
    direct_reg wide; /* Its start, extended with its sign in the basic block `wide_block`. */
    uint32_t wide_block;
    const struct direct_value **members; /* Of a tuple. */
};

struct sweep {
    struct direct_selector s;
    const struct ir_flat *flat;
    const struct ir_flat_instr *instrs;
    struct facts *facts;
    struct soa_phi *phis;
    uint32_t block;
};

static const uint32_t *sources_of(const struct sweep *w, uint32_t at)
{
    return ir_flat_sources(w->flat, &w->instrs[at]);
}

/* Finds what is used, and makes the labels. The arm of a rare branch is cold. */
static void survey(struct sweep *w)
{
    for (uint32_t at = 0, cold_until = 0; at < w->flat->instr_count; at++) {
        const struct ir_flat_instr *instr = &w->instrs[at];
        const uint32_t *sources = sources_of(w, at);
        for (uint32_t i = 0; i < instr->source_count; i++)
            w->facts[sources[i]].used = true;
        if (instr->op == IR_OP_label)
            w->facts[at].label = direct_new_label(w->s.list, at < cold_until);
        else if (instr->op == IR_OP_branch && instr->imm.bits == IR_RARELY && sources[1] == at + 1)
            cold_until = MAX(cold_until, sources[2]);
    }
}

static direct_reg new_variable_reg(struct sweep *w, uint32_t at, enum direct_class class)
{
    direct_reg reg = direct_new_reg(w->s.list, class);
    struct direct_virtual *virtual = &w->s.list->virtuals.items[reg];
    virtual->lasting = !w->phis[at].label;
    virtual->phi_label = virtual->lasting ? 0 : w->facts[w->phis[at].label].label;
    return reg;
}

static const struct direct_value *select_variable(struct sweep *w, uint32_t at)
{
    struct direct_selector *s = &w->s;
    struct direct_value *variable = direct_new_value(s, w->instrs[at].type, w->instrs[at].shape);
    bool has_starts = direct_has_starts(variable->type, variable->shape);
    for (uint32_t run = 0; has_starts && run < soa_run_count(variable->shape); run++)
        variable->starts[run] = new_variable_reg(w, at, DIRECT_GENERAL);
    if (has_starts && !soa_needs_slices(variable->type, variable->shape))
        return variable;
    DIRECT_FOR_EACH_VECTOR(s, variable, i)
        variable->vectors[i] =
            new_variable_reg(w, at, variable->type == IR_BOOL && s->avx512 ? DIRECT_MASK : DIRECT_VECTOR);
    return variable;
}

static struct direct_value *read_variable(struct direct_selector *s, const struct direct_value *variable)
{
    struct direct_value *held = direct_new_value(s, variable->type, variable->shape);
    for (uint32_t run = 0; run < SOA_MAX_STARTS && variable->starts[run]; run++)
        held->starts[run] = direct_copy(s->list, DIRECT_NO_REG, variable->starts[run]);
    for (uint32_t i = 0; i < DIRECT_MAX_VECTORS && variable->vectors[i]; i++)
        held->vectors[i] = direct_copy(s->list, DIRECT_NO_REG, variable->vectors[i]);
    return held;
}

static void select_set(struct sweep *w, uint32_t at)
{
    const struct direct_value *variable = w->facts[sources_of(w, at)[0]].value;
    const struct direct_value *value = w->facts[sources_of(w, at)[1]].value;
    for (uint32_t run = 0; run < SOA_MAX_STARTS && variable->starts[run]; run++)
        direct_copy(w->s.list, variable->starts[run], direct_lane(&w->s, value, run * variable->shape.run));
    for (uint32_t i = 0; i < DIRECT_MAX_VECTORS && variable->vectors[i]; i++)
        direct_copy(w->s.list, variable->vectors[i], value->vectors[i]);
}

static const struct direct_value *select_get(struct sweep *w, uint32_t at)
{
    uint32_t variable = sources_of(w, at)[0];
    struct direct_value *held = direct_new_value(&w->s, IR_VOID, IR_VARYING);
    *held = w->phis[variable].label ? *w->facts[at].value : *read_variable(&w->s, w->facts[variable].value);
    return direct_finish(&w->s, held);
}

static void begin_block(struct sweep *w, uint32_t label)
{
    w->block = label;
    direct_label(w->s.list, w->facts[label].label);
    for (uint32_t at = label; !soa_ends_basic_block(&w->instrs[at]); at++) {
        if (soa_is_on_phi(w->flat, w->phis, at, IR_OP_get))
            w->facts[at].value = read_variable(&w->s, w->facts[sources_of(w, at)[0]].value);
    }
}

static void end_block(struct sweep *w, uint32_t end)
{
    struct direct_selector *s = &w->s;
    for (uint32_t at = w->block; at < end; at++) {
        if (soa_is_on_phi(w->flat, w->phis, at, IR_OP_set))
            select_set(w, at);
    }
    const uint32_t *sources = sources_of(w, end);
    if (w->instrs[end].op == IR_OP_exit) {
        direct_emit(s->list, (struct direct_instr){DIRECT_RETURN});
    } else if (w->instrs[end].op == IR_OP_jump) {
        direct_jump(s->list, w->facts[sources[0]].label);
    } else {
        /* The jump goes to whichever label is laid out next, and so is dropped. */
        struct direct_test test = direct_vote(s, w->facts[sources[0]].value, SOA_ANY_LANE);
        uint32_t if_so = w->facts[sources[1]].label, if_not = w->facts[sources[2]].label;
        bool falls_if_so = sources[1] == end + 1 && s->list->labels.items[if_so].cold == s->list->cold;
        direct_branch_if(s, falls_if_so ? direct_negated(test) : test, falls_if_so ? if_not : if_so);
        direct_jump(s->list, falls_if_so ? if_so : if_not);
    }
}

static const struct direct_value *select_parameter(struct direct_selector *s, enum abi_parameter parameter)
{
    direct_reg reg = DIRECT_PARAMETER + parameter;
    if (parameter == ABI_PARAMETER_LANES)
        return direct_uniform(s, IR_U32, direct_op(s->list, X86_mov, 4, reg, 0, 0));
    return direct_uniform(s, IR_U64, reg);
}

static const struct direct_value *select_call(struct direct_selector *s, enum abi_service service,
                                              const struct direct_value *const *sources)
{
    struct direct_list *list = s->list;
    struct direct_instr call = {DIRECT_CALL, .in = {DIRECT_PARAMETER + ABI_PARAMETER_WORKER}};
    call.in[1] = direct_lane(s, sources[1], 0);
    call.in[2] = direct_lane(s, sources[2], 0);
    call.in[3] = direct_lane_bits(s, sources[0]);
    uint32_t no_lanes = direct_new_label(list, true), done = direct_new_label(list, false);
    direct_branch_if(s, direct_compare_with(call.in[3], X86_EQUAL, 0, 4), no_lanes);
    struct direct_address slot = {call.in[0], .displacement = offsetof(struct abi_worker, services)};
    call.in[4] = direct_memory_op(list, X86_mov, 8, 0, direct_beyond(slot, service * sizeof(abi_service_fn *)), 0);
    direct_emit(list, call);
    direct_reg returned = direct_copy(list, DIRECT_NO_REG, DIRECT_RAX);
    direct_jump(list, done);
    direct_label(list, no_lanes);
    direct_copy(list, returned, direct_number(list, DIRECT_GENERAL, 0));
    direct_label(list, done);
    return direct_uniform(s, IR_U64, returned);
}

static const struct direct_value *select_lane_bits(struct direct_selector *s, const struct direct_value *mask)
{
    struct direct_value *bits = direct_new_value(s, IR_U32, IR_UNIFORM);
    bits->starts[0] = direct_lane_bits(s, mask);
    bits->operand = mask;
    return direct_finish(s, bits);
}

/* A sum with a small constant remembers its terms, for addresses. */
static const struct direct_value *with_addend(struct sweep *w, const struct direct_value *sum, uint32_t term,
                                              uint32_t addend)
{
    struct facts *facts = &w->facts[term];
    struct direct_value *noted = direct_new_value(&w->s, sum->type, sum->shape);
    *noted = *sum;
    noted->operand = facts->value;
    noted->addend = addend;
    if (sum->type == IR_U32 && sum->shape.run == ABI_LANES && facts->value->starts[0]) {
        if (facts->wide_block != w->block)
            facts->wide = direct_op(w->s.list, X86_movsxd, 8, facts->value->starts[0], 0, 0);
        facts->wide_block = w->block;
        noted->wide_operand = facts->wide;
    }
    return noted;
}

static const struct direct_value *select_access(struct sweep *w, uint32_t at, const struct direct_value *const *sources)
{
    const struct ir_flat_instr *instr = &w->instrs[at];
    struct direct_access access = direct_access_of(&w->s, instr, sources);
    if (instr->op == IR_OP_atomic)
        return direct_atomic(&w->s, &access, w->facts[at].used);
    if (instr->op == IR_OP_store) {
        direct_store(&w->s, &access);
        return NULL;
    }
    const struct direct_value **members = UTIL_NEW(w->s.list->arena, const struct direct_value *, SOA_MAX_ITEMS);
    direct_load(&w->s, &access, instr->shape, members);
    w->facts[at].members = members;
    return access.ir.count == 1 ? members[0] : NULL;
}

/* Returns NULL for an instruction that has no value. */
static const struct direct_value *select_instr(struct sweep *w, uint32_t at)
{
    struct direct_selector *s = &w->s;
    const struct ir_flat_instr *instr = &w->instrs[at];
    const uint32_t *numbers = sources_of(w, at);
    const struct direct_value *sources[IR_FLAT_MAX_SOURCES] = {0};
    for (uint32_t i = 0; i < instr->source_count; i++)
        sources[i] = w->facts[numbers[i]].value;

    switch (instr->op) {
    case IR_OP_constant: return direct_constant(s, instr->type, instr->imm.bits);
    case IR_OP_parameter: return select_parameter(s, (enum abi_parameter)instr->imm.bits);
    case IR_OP_data: {
        struct direct_address data = {DIRECT_POOL, .displacement = (int32_t)instr->imm.bits};
        return direct_uniform(s, IR_U64, direct_memory_op(s->list, X86_lea, 8, 0, data, 0));
    }
    case IR_OP_lane_index: return direct_lane_index(s);
    case IR_OP_lane_bits: return select_lane_bits(s, sources[0]);
    case IR_OP_lane_mask: return direct_lane_mask(s, sources[0]);
    case IR_OP_shuffle: return direct_shuffle(s, sources[0], sources[1]);
    case IR_OP_swizzle: return direct_swizzle(s, sources[0], instr->imm.bits);
    case IR_OP_assume: return sources[0];
    case IR_OP_result: return w->facts[numbers[0]].members[instr->imm.bits];
    case IR_OP_load:
    case IR_OP_store:
    case IR_OP_atomic: return select_access(w, at, sources);
    case IR_OP_call: return select_call(s, (enum abi_service)instr->imm.bits, sources);
    case IR_OP_variable: return select_variable(w, at);
    case IR_OP_get: return select_get(w, at);
    case IR_OP_set:
        if (!w->phis[numbers[0]].label)
            select_set(w, at);
        return NULL;
    case IR_OP_fence: direct_emit(s->list, (struct direct_instr){X86_mfence, .flags = DIRECT_EFFECT}); return NULL;
    case IR_OP_label: begin_block(w, at); return NULL;
    case IR_OP_jump:
    case IR_OP_branch:
    case IR_OP_exit: end_block(w, at); return NULL;
    default: break;
    }
    const struct direct_value *result =
        direct_arith(s, instr->op, instr->shape, (struct direct_sources){sources[0], sources[1], sources[2]});
    bool has_addend = instr->op == IR_OP_iadd && sources[1] && sources[1]->bits && sources[1]->bits <= SOA_MAX_ADDEND;
    return has_addend ? with_addend(w, result, numbers[0], (uint32_t)sources[1]->bits) : result;
}

void direct_select(struct direct_list *list, const struct ir_flat *flat)
{
    struct sweep w = {
        .s = {.list = list,
              .machine = {list->vector_bytes / 4, true, util_has_fast_gathers(), soa_needs_compact_code(flat)},
              .vector_bytes = list->vector_bytes,
              .avx512 = list->vector_bytes == 64},
        .flat = flat,
        .instrs = ir_flat_instrs(flat),
        .facts = UTIL_NEW(list->arena, struct facts, flat->instr_count),
        .phis = UTIL_NEW(list->arena, struct soa_phi, flat->instr_count),
    };
    survey(&w);
    soa_find_phis(flat, w.phis);
    direct_label(list, direct_new_label(list, false)); /* So that no value is defined at the list's place 0. */
    for (uint32_t at = 0; at < flat->instr_count; at++) {
        const struct direct_value *value = select_instr(&w, at);
        w.facts[at].value = value ? direct_view(&w.s, value, w.instrs[at].type, w.instrs[at].shape) : NULL;
    }
}

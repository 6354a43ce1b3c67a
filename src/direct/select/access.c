/* Addresses and bounds checks; see access.h.
 *
 * The offset of a lane that touches memory is below 2^31. So offsets may be extended with their sign, which keeps the
 * sums right when a run starts in a dead lane below zero, or when a constant is moved from the offset to the pointer.
 */
#include "direct/select/access.h"

struct direct_access direct_access_of(const struct direct_selector *s, const struct ir_flat_instr *instr,
                                      const struct direct_value *const *sources)
{
    struct direct_access access = {
        .ir = instr->imm.access,
        .type = instr->op == IR_OP_store ? sources[IR_SOURCE_VALUE]->type
                : instr->type == IR_VOID ? IR_U32
                                         : instr->type,
        .mask = sources[IR_SOURCE_MASK],
        .base = sources[IR_SOURCE_BASE],
        .offset = sources[IR_SOURCE_OFFSET],
        .limit = sources[IR_SOURCE_LIMIT],
        .values = sources + IR_SOURCE_VALUE,
    };
    struct soa_operands operands = {access.mask->shape,  access.base->shape,          access.offset->shape,
                                    access.limit->shape, direct_is_true(access.mask), true};
    for (uint32_t i = IR_SOURCE_VALUE; i < instr->source_count; i++)
        operands.uniform_values &= direct_is_uniform(sources[i]);
    access.plan = soa_plan_access(s->machine, instr->op, access.ir, &operands);
    return access;
}

struct direct_access direct_access_otherwise(struct direct_selector *s, const struct direct_access *access)
{
    struct direct_access otherwise = *access;
    otherwise.plan.way = access->plan.otherwise;
    otherwise.mask = direct_spread_anew(s, access->mask);
    otherwise.base = direct_spread_anew(s, access->base);
    otherwise.offset = direct_spread_anew(s, access->offset);
    return otherwise;
}

static struct direct_address run_pointer(struct direct_selector *s, const struct direct_access *access, uint32_t lane,
                                         bool may_start_dead)
{
    const struct direct_value *base = access->base, *offset = access->offset;
    struct direct_address address = {direct_lane(s, base->addend ? base->operand : base, lane),
                                     .displacement = (int32_t)base->addend};
    if (offset->is_constant && offset->bits <= SOA_MAX_ADDEND)
        return direct_beyond(address, (uint32_t)offset->bits);
    /* A bounds check needs the whole offset anyway. */
    if (offset->addend && offset->operand->starts[0] && (may_start_dead || !(access->ir.flags & IR_BOUNDED))) {
        address.index = offset->wide_operand && !lane
                            ? offset->wide_operand
                            : direct_op(s->list, X86_movsxd, 8, direct_lane(s, offset->operand, lane), 0, 0);
        return direct_beyond(address, offset->addend);
    }
    address.index = direct_lane(s, offset, lane);
    if (may_start_dead)
        address.index = direct_op(s->list, X86_movsxd, 8, address.index, 0, 0);
    return address;
}

struct direct_pointers direct_run_pointers(struct direct_selector *s, const struct direct_access *access,
                                           bool may_start_dead)
{
    struct direct_pointers pointers = {access->plan.shape};
    for (uint32_t run = 0; run < soa_run_count(pointers.shape); run++)
        pointers.runs[run] = run_pointer(s, access, run * pointers.shape.run, may_start_dead);
    return pointers;
}

struct direct_pointers direct_lane_pointers(struct direct_selector *s, const struct direct_access *access)
{
    const struct direct_value *offset = access->offset;
    if (!direct_is_uniform(access->base))
        return (struct direct_pointers){
            IR_VARYING, .lanes = direct_apply(s, IR_OP_iadd, access->base, direct_apply(s, IR_OP_zext, offset, NULL))};
    return (struct direct_pointers){IR_VARYING, .lanes = offset->addend ? offset->operand : offset,
                                    .base = access->base->starts[0], .addend = offset->addend};
}

struct direct_pointers direct_live_pointers(struct direct_selector *s, const struct direct_access *access,
                                            const struct direct_value *live, struct direct_address instead)
{
    direct_reg harmless = direct_memory_op(s->list, X86_lea, 8, 0, instead, 0);
    const struct direct_value *whole =
        direct_apply(s, IR_OP_iadd, access->base, direct_apply(s, IR_OP_zext, access->offset, NULL));
    return (struct direct_pointers){IR_VARYING,
                                    .lanes = direct_pick(s, live, whole, direct_uniform(s, IR_U64, harmless))};
}

static struct direct_address pointer_from(struct direct_selector *s, const struct direct_pointers *pointers,
                                          struct direct_address stored)
{
    direct_reg word = direct_memory_op(s->list, pointers->base ? X86_movsxd : X86_mov, 8, 0, stored, 0);
    return pointers->base ? (struct direct_address){pointers->base, word, (int32_t)pointers->addend}
                          : (struct direct_address){word};
}

struct direct_address direct_pointer(struct direct_selector *s, const struct direct_pointers *pointers, uint32_t lane)
{
    if (pointers->lanes)
        return pointer_from(s, pointers, direct_lane_at_home(s, pointers->lanes, lane));
    struct ir_shape shape = pointers->shape;
    return direct_beyond(pointers->runs[lane / shape.run], (uint32_t)shape.stride * (lane % shape.run));
}

struct direct_address direct_pointer_in_loop(struct direct_selector *s, const struct direct_pointers *pointers,
                                             const struct direct_lane_loop *loop)
{
    return pointer_from(s, pointers, direct_in_row(DIRECT_ADDRESS_ROW, pointers->lanes->type, loop->lane));
}

static struct direct_test run_in_bounds(struct direct_selector *s, const struct direct_access *access, uint32_t lane)
{
    const struct direct_value *offset = access->offset, *limit = access->limit;
    uint32_t span_bytes = (uint32_t)offset->shape.stride * (access->plan.shape.run - 1) + access->plan.size_bytes;
    if (offset->is_constant && offset->bits <= SOA_MAX_ADDEND)
        return direct_compare_with(direct_lane(s, limit, lane), X86_ABOVE_OR_EQUAL,
                                   (int32_t)(offset->bits + span_bytes), 4);
    struct direct_address end = {direct_lane(s, offset, lane), .displacement = (int32_t)span_bytes};
    if (limit->is_constant && limit->bits >= span_bytes)
        return direct_compare_with(end.base, X86_BELOW_OR_EQUAL, (int32_t)(limit->bits - span_bytes), 4);
    direct_reg sum = direct_memory_op(s->list, X86_lea, 8, 0, end, 0);
    return direct_compare(sum, X86_BELOW_OR_EQUAL, direct_lane(s, limit, lane), 8);
}

struct direct_address direct_only_pointer(struct direct_selector *s, const struct direct_access *access,
                                          struct direct_address instead)
{
    struct direct_address address = run_pointer(s, access, 0, false);
    if (!(access->ir.flags & IR_BOUNDED) && direct_is_true(access->mask))
        return address;
    direct_reg pointer = direct_memory_op(s->list, X86_lea, 8, 0, address, 0);
    direct_reg harmless = direct_memory_op(s->list, X86_lea, 8, 0, instead, 0);
    if (access->ir.flags & IR_BOUNDED)
        pointer = direct_choose(s, run_in_bounds(s, access, 0), pointer, harmless);
    if (!direct_is_true(access->mask))
        pointer = direct_choose(s, direct_vote(s, access->mask, SOA_ANY_LANE), pointer, harmless);
    return (struct direct_address){pointer};
}

/* Returns the offset with the shape that it has been found to have. */
static const struct direct_value *guard_guess(struct direct_selector *s, const struct direct_access *access,
                                              uint32_t otherwise)
{
    uint32_t steps[ABI_LANES];
    for (uint32_t lane = 0; lane < ABI_LANES; lane++)
        steps[lane] = lane % SOA_QUAD * access->ir.bytes;
    const struct direct_value *firsts = direct_swizzle(s, access->offset, 0xcccc888844440000);
    const struct direct_value *expected = direct_apply(s, IR_OP_iadd, firsts, direct_lane_constants(s, steps));
    const struct direct_value *matches = direct_apply(s, IR_OP_ieq, access->offset, expected);
    matches = direct_apply(s, IR_OP_iand, access->mask, matches);
    direct_branch_if(s, direct_negated(direct_vote(s, matches, SOA_ALL_LANES)), otherwise);
    return direct_view(s, access->offset, IR_U32, (struct ir_shape){SOA_QUAD, access->ir.bytes});
}

struct direct_pointers direct_guard(struct direct_selector *s, const struct direct_access *access, uint32_t otherwise)
{
    struct direct_access runs = *access;
    if (access->plan.way == SOA_GUESS)
        runs.offset = guard_guess(s, access, otherwise);
    if (access->plan.vote != SOA_NO_VOTE)
        direct_branch_if(s, direct_negated(direct_vote(s, access->mask, access->plan.vote)), otherwise);
    for (uint32_t lane = 0; access->ir.flags & IR_BOUNDED && lane < ABI_LANES; lane += access->plan.shape.run)
        direct_branch_if(s, direct_negated(run_in_bounds(s, &runs, lane)), otherwise);
    return direct_run_pointers(s, &runs, false);
}

const struct direct_value *direct_live_lanes(struct direct_selector *s, const struct direct_access *access)
{
    if (!(access->ir.flags & IR_BOUNDED))
        return access->mask;
    uint32_t beyond_first = access->plan.size_bytes - 1;
    const struct direct_value *end =
        direct_apply_with(s, IR_OP_iadd, direct_apply_with(s, IR_OP_umax, access->limit, beyond_first), -beyond_first);
    return direct_apply(s, IR_OP_iand, access->mask, direct_apply(s, IR_OP_ult, access->offset, end));
}

struct direct_lane_loop direct_for_each_lane(struct direct_selector *s, const struct direct_value *live)
{
    struct direct_list *list = s->list;
    struct direct_lane_loop loop = {.lanes_left = direct_copy(list, DIRECT_NO_REG, direct_lane_bits(s, live))};
    loop.top = direct_new_label(list, false);
    loop.done = direct_new_label(list, false);
    list->labels.items[loop.top].small = true;
    direct_branch_if(s, direct_compare_with(loop.lanes_left, X86_EQUAL, 0, 4), loop.done);
    direct_label(list, loop.top);
    loop.lane = direct_op(list, X86_tzcnt, 4, loop.lanes_left, 0, 0);
    return loop;
}

void direct_next_lane(struct direct_selector *s, const struct direct_lane_loop *loop)
{
    struct direct_instr clear_lowest = direct_instr(X86_blsr, 4, loop->lanes_left, 0);
    clear_lowest.def = loop->lanes_left;
    direct_emit(s->list, clear_lowest);
    direct_branch(s->list, X86_NOT_EQUAL, loop->top);
    direct_label(s->list, loop->done);
}

direct_reg direct_read(struct direct_selector *s, const struct direct_access *access, struct direct_instr instr)
{
    instr.flags |= access->ir.flags & IR_VOLATILE ? DIRECT_EFFECT : 0;
    return direct_emit(s->list, instr);
}

direct_reg direct_read_item(struct direct_selector *s, const struct direct_access *access, struct direct_address from)
{
    uint32_t bytes = access->ir.bytes;
    enum x86_mnemonic mnemonic = bytes == 1 ? X86_movzx8 : bytes == 2 ? X86_movzx16 : X86_mov;
    return direct_read(s, access, direct_memory_instr(mnemonic, MAX(bytes, 4), 0, from));
}

void direct_write_item(struct direct_selector *s, const struct direct_access *access, struct direct_address to,
                       direct_reg item)
{
    uint32_t bytes = access->ir.bytes;
    direct_memory_op(s->list,
                     bytes == 1   ? X86_mov8_to
                     : bytes == 2 ? X86_mov16_to
                                  : X86_mov_to,
                     MAX(bytes, 4), item, to, 0);
}

direct_reg direct_read_items(struct direct_selector *s, const struct direct_access *access, uint32_t size_bytes,
                             struct direct_address from)
{
    uint32_t bytes = access->ir.bytes;
    enum x86_mnemonic mnemonic = bytes == 1 ? X86_vpmovzxbd : bytes == 2 ? X86_vpmovzxwd : X86_vmovups;
    return direct_read(s, access, direct_memory_instr(mnemonic, size_bytes, 0, from));
}

/* Atomics, in ascending lane order; see access.h.
 *
 * Lanes that share an address combine their values first and update memory once, which other threads cannot tell from
 * 16 updates in a row. Owned memory takes plain loads and stores. The rest is relaxed: fences order it. */
#include "gallivm/access.h"
#include "gallivm/emit.h"

static const LLVMAtomicRMWBinOp llvm_ops[] = {
    [IR_ATOMIC_ADD] = LLVMAtomicRMWBinOpAdd,       [IR_ATOMIC_IMIN] = LLVMAtomicRMWBinOpMin,
    [IR_ATOMIC_IMAX] = LLVMAtomicRMWBinOpMax,      [IR_ATOMIC_UMIN] = LLVMAtomicRMWBinOpUMin,
    [IR_ATOMIC_UMAX] = LLVMAtomicRMWBinOpUMax,     [IR_ATOMIC_AND] = LLVMAtomicRMWBinOpAnd,
    [IR_ATOMIC_OR] = LLVMAtomicRMWBinOpOr,         [IR_ATOMIC_XOR] = LLVMAtomicRMWBinOpXor,
    [IR_ATOMIC_EXCHANGE] = LLVMAtomicRMWBinOpXchg,
};

static LLVMValueRef combine(struct gallivm *g, const struct gallivm_access *access, LLVMValueRef a, LLVMValueRef b)
{
    return gallivm_arith(g, soa_atomic_op(access->ir), (LLVMValueRef[3]){a, b});
}

/* One lane's update. Returns the old value. */
static LLVMValueRef update(struct gallivm *g, const struct gallivm_access *access, LLVMValueRef pointer,
                           LLVMValueRef value, LLVMValueRef comparand)
{
    LLVMAtomicOrdering relaxed = LLVMAtomicOrderingMonotonic;
    bool compares = access->ir.atomic == IR_ATOMIC_COMPARE_EXCHANGE;
    if (!(access->ir.flags & IR_OWNED)) {
        if (!compares)
            return LLVMBuildAtomicRMW(g->b, llvm_ops[access->ir.atomic], pointer, value, relaxed, false);
        LLVMValueRef outcome = LLVMBuildAtomicCmpXchg(g->b, pointer, comparand, value, relaxed, relaxed, false);
        return LLVMBuildExtractValue(g->b, outcome, 0, "");
    }
    LLVMValueRef old = gallivm_read(g, access, access->item_type, pointer, 0);
    if (access->ir.atomic < IR_ATOMIC_EXCHANGE)
        value = combine(g, access, old, value);
    else if (compares)
        value = LLVMBuildSelect(g->b, LLVMBuildICmp(g->b, LLVMIntEQ, old, comparand, ""), value, old, "");
    gallivm_write(g, access, value, pointer, 0);
    return old;
}

static LLVMValueRef shift_lanes_up(struct gallivm *g, LLVMValueRef vector, uint32_t distance, LLVMValueRef filler)
{
    uint32_t indices[ABI_LANES];
    for (uint32_t lane = 0; lane < ABI_LANES; lane++)
        indices[lane] = lane < distance ? ABI_LANES : lane - distance;
    return gallivm_pick(g, vector, filler, indices, ABI_LANES);
}

static void update_once(struct gallivm *g, const struct gallivm_access *access, struct gallivm_value *value,
                        struct gallivm_value *result)
{
    struct gallivm_value live = gallivm_live_lanes(g, access);
    LLVMValueRef mask = gallivm_join(g, &live), values = gallivm_join(g, value);
    LLVMValueRef identity = gallivm_int_like(values, soa_atomic_identity(access->ir));
    LLVMValueRef sums = LLVMBuildSelect(g->b, gallivm_to_condition(g, mask), values, identity, "");
    for (uint32_t distance = 1; distance < ABI_LANES; distance *= 2)
        sums = combine(g, access, sums, shift_lanes_up(g, sums, distance, identity));

    struct gallivm_fork fork = gallivm_if(g, gallivm_any(g, &live), IR_EVEN);
    LLVMValueRef pointers[ABI_LANES];
    gallivm_run_pointers(g, access, pointers);
    LLVMValueRef total = LLVMBuildExtractElement(g->b, sums, gallivm_u32(g, ABI_LANES - 1), "");
    LLVMValueRef old = update(g, access, pointers[0], total, NULL);
    gallivm_else(g, &fork);
    gallivm_end_if(g, &fork);

    old = gallivm_splat(g, gallivm_merge(g, &fork, old, gallivm_int_like(old, 0)), ABI_LANES);
    LLVMValueRef seen = combine(g, access, old, shift_lanes_up(g, sums, 1, identity));
    gallivm_split(g, gallivm_keep(g, mask, seen), result);
}

static void spill_operands(struct gallivm *g, struct gallivm_value *const operands[2])
{
    for (uint32_t i = 0; i < 2; i++) {
        if (operands[i] && !gallivm_is_uniform(operands[i]))
            gallivm_spill(g, GALLIVM_ITEMS + i, operands[i]);
    }
}

static LLVMValueRef update_lane(struct gallivm *g, const struct gallivm_access *access,
                                struct gallivm_addresses addresses, struct gallivm_value *const operands[2],
                                LLVMValueRef lane)
{
    LLVMValueRef scalars[2] = {0};
    for (uint32_t i = 0; i < 2 && operands[i]; i++) {
        scalars[i] = gallivm_is_uniform(operands[i])
                         ? operands[i]->starts[0]
                         : gallivm_spilled_lane(g, GALLIVM_ITEMS + i, access->item_type, lane);
    }
    return update(g, access, gallivm_lane_pointer(g, addresses, lane), scalars[0], scalars[1]);
}

static void update_in_loop(struct gallivm *g, const struct gallivm_access *access, struct gallivm_value *live,
                           struct gallivm_addresses addresses, struct gallivm_value *const operands[2],
                           struct gallivm_value *result)
{
    enum gallivm_buffer results = GALLIVM_ITEMS + 2;
    struct gallivm_value zero = gallivm_uniform(g, result->type, LLVMConstNull(access->item_type));
    gallivm_spill(g, results, &zero);
    struct gallivm_lane_loop loop = gallivm_for_each_lane(g, gallivm_lane_bits(g, live));
    LLVMValueRef old = update_lane(g, access, addresses, operands, loop.lane);
    LLVMBuildStore(g->b, old, gallivm_spilled_pointer(g, results, access->item_type, loop.lane));
    gallivm_next_lane(g, &loop);
    gallivm_reload(g, results, result);
}

static void update_all_lanes(struct gallivm *g, const struct gallivm_access *access, struct gallivm_addresses addresses,
                             struct gallivm_value *const operands[2], struct gallivm_value *result)
{
    GALLIVM_FOR_EACH_SLICE(g, slice) {
        result->slices[slice] = LLVMConstNull(gallivm_slice_type(g, result->type));
        for (uint32_t i = 0; i < g->width; i++) {
            LLVMValueRef old = update_lane(g, access, addresses, operands, gallivm_u32(g, slice * g->width + i));
            result->slices[slice] = LLVMBuildInsertElement(g->b, result->slices[slice], old, gallivm_u32(g, i), "");
        }
    }
}

void gallivm_atomic(struct gallivm *g, struct ir_access ir, struct gallivm_value *const *sources,
                    struct gallivm_value *result)
{
    struct gallivm_access access = gallivm_access_of(g, IR_OP_atomic, ir, sources);
    struct gallivm_value *operands[2] = {sources[IR_SOURCE_VALUE]};
    if (ir.atomic == IR_ATOMIC_COMPARE_EXCHANGE)
        operands[1] = sources[IR_SOURCE_COMPARAND];
    if (access.plan.way == SOA_ONCE) {
        update_once(g, &access, operands[0], result);
        return;
    }

    struct gallivm_value live = gallivm_live_lanes(g, &access);
    struct gallivm_addresses addresses = gallivm_spill_addresses(g, &access);
    spill_operands(g, operands);
    if (access.plan.way == SOA_LOOP) {
        update_in_loop(g, &access, &live, addresses, operands, result);
        return;
    }
    struct gallivm_value slow_result = *result;
    struct gallivm_fork fork = gallivm_if(g, gallivm_all(g, &live), IR_EVEN);
    update_all_lanes(g, &access, addresses, operands, result);
    gallivm_else(g, &fork);
    update_in_loop(g, &access, &live, addresses, operands, &slow_result);
    gallivm_end_if(g, &fork);
    gallivm_merge_slices(g, &fork, result, &slow_result);
}

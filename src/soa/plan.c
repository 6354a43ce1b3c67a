/* A dead lane may be read, and then cleared, where that cannot fault: if one lane of a bounded access is live, its
 * whole range is real memory. Only memory that is IR_OWNED is written for a dead lane, with the value that it had. */
#include "soa/plan.h"

enum {
    MAX_STRIDE_BYTES = 1 << 16,
    MAX_UNROLLED_ACCESSES = 400, /* Past this, their code would take LLVM seconds, and overflow the caches. */
};

bool soa_needs_compact_code(const struct ir_flat *flat)
{
    const struct ir_flat_instr *instrs = ir_flat_instrs(flat);
    uint32_t by_lane = 0;
    for (const struct ir_flat_instr *instr = instrs; instr < instrs + flat->instr_count; instr++) {
        if (instr->op != IR_OP_load && instr->op != IR_OP_store && instr->op != IR_OP_atomic)
            continue;
        const uint32_t *sources = ir_flat_sources(flat, instr);
        by_lane += instrs[sources[IR_SOURCE_BASE]].shape.run == 1 || instrs[sources[IR_SOURCE_OFFSET]].shape.run == 1;
    }
    return by_lane > MAX_UNROLLED_ACCESSES;
}

static uint32_t lane_read_by(uint64_t lane_nibbles, uint32_t lane)
{
    return lane_nibbles >> 4 * lane & 15;
}

uint32_t soa_swizzle_lanes(uint64_t lane_nibbles, uint32_t slice_lanes, uint32_t slice, uint32_t lanes[ABI_LANES])
{
    uint32_t slices_read = 0;
    for (uint32_t i = 0; i < slice_lanes; i++) {
        lanes[i] = lane_read_by(lane_nibbles, slice * slice_lanes + i);
        slices_read |= 1U << lanes[i] / slice_lanes;
    }
    return slices_read;
}

bool soa_swizzle_repeats(uint64_t lane_nibbles, uint32_t group_lanes)
{
    for (uint32_t lane = 0; lane < ABI_LANES; lane++) {
        uint32_t in_first = lane_read_by(lane_nibbles, lane % group_lanes);
        if (in_first >= group_lanes || lane_read_by(lane_nibbles, lane) != lane - lane % group_lanes + in_first)
            return false;
    }
    return true;
}

struct question {
    struct soa_machine machine;
    struct ir_access access;
    const struct soa_operands *operands;
    bool bounded, uniform_mask;
    bool has_masked_move;
};

static void find_runs(const struct question *q, struct ir_shape offset, struct soa_plan *plan)
{
    struct ir_shape base = q->operands->base, limit = q->bounded ? q->operands->limit : IR_UNIFORM;
    uint32_t run = MIN(MIN(base.run, offset.run), limit.run);
    bool usable = run >= SOA_QUAD && !limit.stride && (uint32_t)base.stride <= MAX_STRIDE_BYTES &&
                  (uint32_t)offset.stride <= MAX_STRIDE_BYTES;
    plan->shape = usable ? (struct ir_shape){run, base.stride + offset.stride} : IR_VARYING;
    plan->contiguous = usable && plan->shape.stride == q->access.bytes && q->access.count == 1;
    plan->dense_pairs = usable && plan->shape.stride == 2 * q->access.bytes && q->access.count == 2;
}

static bool guess_runs(const struct question *q, struct soa_plan *plan)
{
    if (!(q->access.flags & IR_OFTEN_CONTIGUOUS) || q->machine.compact)
        return false;
    struct soa_plan guess = *plan;
    find_runs(q, (struct ir_shape){SOA_QUAD, q->access.bytes}, &guess);
    if (!guess.contiguous)
        return false;
    *plan = guess;
    plan->way = SOA_GUESS;
    plan->guarded = true;
    return true;
}

/* The fastest way that needs no test, or for code that seldom runs, the shortest. */
static enum soa_way unguarded_load(const struct question *q, bool seldom)
{
    if (q->has_masked_move)
        return SOA_MASKED;
    bool keep_short = seldom || q->machine.compact;
    bool can_gather =
        q->machine.masked_moves && q->access.bytes >= 4 && q->access.count == 1 && !(q->access.flags & IR_VOLATILE);
    /* Even a slow gather beats single loads if each lane's whole address has to be made safe first. */
    if (can_gather && (keep_short || q->machine.fast_gathers || (!q->uniform_mask && !q->bounded)))
        return SOA_GATHER;
    return keep_short ? SOA_LOOP : SOA_EVERY_LANE;
}

static void plan_load(const struct question *q, struct soa_plan *plan)
{
    if (ir_shape_is_uniform(plan->shape)) {
        plan->way = SOA_ONCE;
        return;
    }
    if (plan->shape.run == 1) {
        plan->otherwise = unguarded_load(q, false);
        if (!guess_runs(q, plan))
            plan->way = plan->otherwise;
        return;
    }
    bool one_range = q->bounded && ir_shape_is_uniform(q->operands->base);
    plan->guarded = q->bounded || !q->operands->always;
    if (plan->guarded && (q->machine.compact || (q->has_masked_move && !q->bounded))) {
        plan->way = unguarded_load(q, false);
        return;
    }
    bool fails_out_of_bounds_only = one_range || q->uniform_mask;
    plan->way = SOA_RUNS;
    plan->otherwise = unguarded_load(q, fails_out_of_bounds_only);
    plan->vote = q->operands->always ? SOA_NO_VOTE : one_range ? SOA_ANY_LANE : SOA_ALL_LANES;
    plan->odds = fails_out_of_bounds_only ? IR_MOSTLY : IR_EVEN;
    plan->uses_mask = one_range && !q->uniform_mask;
}

static void plan_store(const struct question *q, struct soa_plan *plan)
{
    if (ir_shape_is_uniform(plan->shape) && q->operands->uniform_values) {
        plan->way = SOA_ONCE;
        return;
    }
    if (plan->shape.run == 1) {
        plan->otherwise = q->machine.compact ? SOA_LOOP : SOA_EVERY_LANE;
        if (!guess_runs(q, plan))
            plan->way = plan->otherwise;
        return;
    }
    plan->uses_mask = q->access.flags & IR_OWNED && plan->contiguous && !q->uniform_mask;
    plan->vote = plan->uses_mask || q->operands->always ? SOA_NO_VOTE : SOA_ALL_LANES;
    plan->guarded = q->bounded || plan->vote != SOA_NO_VOTE;
    plan->odds = plan->uses_mask || q->uniform_mask ? IR_MOSTLY : IR_EVEN;
    plan->otherwise = q->has_masked_move ? SOA_MASKED : SOA_LOOP;
    /* With mask registers, a masked store costs no more than a plain one. */
    bool masking_is_free = q->has_masked_move && q->machine.slice_lanes == ABI_LANES;
    plan->way = plan->guarded && (q->machine.compact || masking_is_free) ? plan->otherwise : SOA_RUNS;
}

static enum soa_way atomic_way(const struct question *q, const struct soa_plan *plan)
{
    if (q->machine.compact)
        return SOA_LOOP;
    if (ir_shape_is_uniform(plan->shape) && q->access.atomic < IR_ATOMIC_EXCHANGE)
        return SOA_ONCE;
    /* A locked update costs more than the loop around it. */
    return q->access.flags & IR_OWNED ? SOA_EVERY_LANE : SOA_LOOP;
}

struct soa_plan soa_plan_access(struct soa_machine machine, enum ir_op op, struct ir_access access,
                                const struct soa_operands *operands)
{
    struct question q = {machine, access, operands, access.flags & IR_BOUNDED, ir_shape_is_uniform(operands->mask)};
    struct soa_plan plan = {.size_bytes = (uint32_t)access.bytes * access.count};
    find_runs(&q, operands->offset, &plan);
    q.has_masked_move = machine.masked_moves && plan.contiguous && plan.shape.run >= machine.slice_lanes &&
                        access.bytes >= 4 && !(access.flags & IR_VOLATILE);
    if (op == IR_OP_load)
        plan_load(&q, &plan);
    else if (op == IR_OP_store)
        plan_store(&q, &plan);
    else
        plan.way = atomic_way(&q, &plan);
    return plan;
}

enum ir_op soa_atomic_op(struct ir_access access)
{
    static const enum ir_op ops[IR_ATOMIC_EXCHANGE] = {
        [IR_ATOMIC_ADD] = IR_OP_iadd,  [IR_ATOMIC_IMIN] = IR_OP_imin, [IR_ATOMIC_IMAX] = IR_OP_imax,
        [IR_ATOMIC_UMIN] = IR_OP_umin, [IR_ATOMIC_UMAX] = IR_OP_umax, [IR_ATOMIC_AND] = IR_OP_iand,
        [IR_ATOMIC_OR] = IR_OP_ior,    [IR_ATOMIC_XOR] = IR_OP_ixor,
    };
    assert(access.atomic < IR_ATOMIC_EXCHANGE);
    return ops[access.atomic];
}

uint64_t soa_atomic_identity(struct ir_access access)
{
    uint64_t sign = UINT64_C(1) << (8 * access.bytes - 1);
    switch (access.atomic) {
    case IR_ATOMIC_IMIN: return sign - 1;
    case IR_ATOMIC_IMAX: return sign;
    case IR_ATOMIC_UMIN:
    case IR_ATOMIC_AND: return sign | (sign - 1);
    default: return 0;
    }
}

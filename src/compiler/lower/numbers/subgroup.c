/* Inactive lanes take the operation's identity. Pure operations work on all lanes, so from there on a reduction is a
 * butterfly and a scan a ladder, each of log2(lanes) constant swizzles. */
#include "compiler/lower/numbers/subgroup.h"
#include <math.h>

static struct ir_value *identity(struct ir_builder *b, enum ir_op op, const struct ir_value *like, uint32_t bits)
{
    const int64_t largest_signed = INT64_MAX >> (64 - bits);
    switch (op) {
    case IR_OP_imul: return ir_int_like(b, like, 1);
    case IR_OP_imin: return ir_int_like(b, like, largest_signed);
    case IR_OP_imax: return ir_int_like(b, like, ~largest_signed);
    case IR_OP_umin:
    case IR_OP_iand: return ir_int_like(b, like, -1);
    case IR_OP_fmul: return ir_float_like(b, like, 1);
    case IR_OP_fmin: return ir_float_like(b, like, INFINITY);
    case IR_OP_fmax: return ir_float_like(b, like, -INFINITY);
    default: return ir_constant(b, like->type, 0);
    }
}

/* A minimum or maximum of nothing but NaNs is undefined, so they can count as absent. */
static struct ir_value *contribution(struct ir_builder *b, enum ir_op op, struct ir_value *value, struct ir_value *none)
{
    if (op == IR_OP_fmin || op == IR_OP_fmax)
        value = ir_alu(b, op, value, none, NULL);
    return ir_select(b, ir_active(b), value, none);
}

struct ir_value *lower_subgroup_reduce(struct ir_builder *b, enum ir_op op, struct ir_value *value, uint32_t bits,
                                       uint32_t cluster)
{
    value = contribution(b, op, value, identity(b, op, value, bits));
    for (uint32_t distance = 1; distance < cluster; distance *= 2)
        value = ir_alu(b, op, value, ir_swizzle_bits(b, value, ABI_LANES - 1, distance), NULL);
    return cluster == ABI_LANES ? ir_shuffle(b, value, ir_u32(b, 0)) : value;
}

static struct ir_value *from_below(struct ir_builder *b, struct ir_value *value, uint32_t distance,
                                   struct ir_value *none)
{
    const uint64_t own_lanes = UINT64_C(0xfedcba9876543210);
    struct ir_value *moved = ir_swizzle(b, value, own_lanes << 4 * distance);
    return ir_select(b, ir_ult_imm(b, ir_lane_index(b), distance), none, moved);
}

struct ir_value *lower_subgroup_scan(struct ir_builder *b, enum ir_op op, struct ir_value *value, uint32_t bits,
                                     bool inclusive)
{
    struct ir_value *none = identity(b, op, value, bits);
    value = contribution(b, op, value, none);
    for (uint32_t distance = 1; distance < ABI_LANES; distance *= 2)
        value = ir_alu(b, op, from_below(b, value, distance, none), value, NULL);
    return inclusive ? value : from_below(b, value, 1, none);
}

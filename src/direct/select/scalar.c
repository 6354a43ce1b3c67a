/* Table operations on starts, in general registers. */
#include "direct/select/arith.h"

static const struct choice {
    uint8_t on_registers, with_imm; /* X86_mov stands for none. */
    uint8_t condition;              /* Of a comparison, or when a minimum or maximum is its first source. */
} choices[IR_TABLE_OP_COUNT] = {
    [IR_OP_iand] = {X86_and, X86_and_imm},
    [IR_OP_ior] = {X86_or, X86_or_imm},
    [IR_OP_ixor] = {X86_xor, X86_xor_imm},
    [IR_OP_inot] = {X86_not},
    [IR_OP_select] = {X86_cmov},
    [IR_OP_iadd] = {X86_add, X86_lea},
    [IR_OP_isub] = {X86_sub},
    [IR_OP_imul] = {X86_imul, X86_imul_imm},
    [IR_OP_umulhi] = {X86_imul},
    [IR_OP_imulhi] = {X86_imul},
    [IR_OP_ishl] = {X86_shlx, X86_shl_imm},
    [IR_OP_ushr] = {X86_shrx, X86_shr_imm},
    [IR_OP_ishr] = {X86_sarx, X86_sar_imm},
    [IR_OP_imin] = {X86_cmov, .condition = X86_LESS},
    [IR_OP_imax] = {X86_cmov, .condition = X86_GREATER},
    [IR_OP_umin] = {X86_cmov, .condition = X86_BELOW},
    [IR_OP_umax] = {X86_cmov, .condition = X86_ABOVE},
    [IR_OP_popcount] = {X86_popcnt},
    [IR_OP_clz] = {X86_lzcnt},
    [IR_OP_ctz] = {X86_tzcnt},
    [IR_OP_ieq] = {X86_cmp, .condition = X86_EQUAL},
    [IR_OP_ine] = {X86_cmp, .condition = X86_NOT_EQUAL},
    [IR_OP_ilt] = {X86_cmp, .condition = X86_LESS},
    [IR_OP_ile] = {X86_cmp, .condition = X86_LESS_OR_EQUAL},
    [IR_OP_ult] = {X86_cmp, .condition = X86_BELOW},
    [IR_OP_ule] = {X86_cmp, .condition = X86_BELOW_OR_EQUAL},
    [IR_OP_zext] = {X86_movsxd},
    [IR_OP_sext] = {X86_movsxd},
    [IR_OP_narrow] = {X86_movsxd},
};

static bool is_imm(const struct direct_value *value)
{
    return value && value->is_constant &&
           (value->type == IR_U32 || (value->type == IR_U64 && value->bits == (uint64_t)(int32_t)value->bits));
}

direct_reg direct_combine(struct direct_selector *s, enum ir_op op, uint32_t size_bytes, direct_reg a, direct_reg b)
{
    const struct choice *choice = &choices[op];
    if (choice->on_registers == X86_cmov)
        return direct_choose(s, direct_compare(a, choice->condition, b, size_bytes), a, b);
    return direct_op(s->list, choice->on_registers, size_bytes, a, b, 0);
}

static direct_reg sign_extended(struct direct_selector *s, direct_reg word)
{
    return direct_op(s->list, X86_movsxd, 8, word, 0, 0);
}

static direct_reg with_imm(struct direct_selector *s, enum x86_mnemonic mnemonic, uint32_t size_bytes, direct_reg a,
                           int32_t imm)
{
    if (mnemonic == X86_lea)
        return direct_memory_op(s->list, X86_lea, size_bytes, 0, (struct direct_address){a, .displacement = imm}, 0);
    bool is_shift = x86_rows[mnemonic].flags & X86_IMM8;
    return direct_op(s->list, mnemonic, size_bytes, a, 0, is_shift ? imm & (int32_t)(8 * size_bytes - 1) : imm);
}

static direct_reg on_lane(struct direct_selector *s, enum ir_op op, struct direct_sources in, uint32_t lane)
{
    uint32_t size_bytes = ir_type_bytes(in.a->type);
    direct_reg a = direct_lane(s, in.a, lane);
    if (choices[op].with_imm && is_imm(in.b))
        return with_imm(s, choices[op].with_imm, size_bytes, a, (int32_t)in.b->bits);
    direct_reg b = in.b ? direct_lane(s, in.b, lane) : DIRECT_NO_REG;
    switch (op) {
    case IR_OP_select: return direct_choose(s, direct_vote(s, in.a, SOA_ANY_LANE), b, direct_lane(s, in.c, lane));
    case IR_OP_zext: return a;
    case IR_OP_sext: return sign_extended(s, a);
    case IR_OP_narrow: return direct_op(s->list, X86_mov, 4, a, 0, 0);
    case IR_OP_imulhi:
        a = sign_extended(s, a);
        b = sign_extended(s, b);
        return with_imm(s, X86_shr_imm, 8, direct_combine(s, op, 8, a, b), 32);
    case IR_OP_umulhi: return with_imm(s, X86_shr_imm, 8, direct_combine(s, op, 8, a, b), 32);
    default: return direct_combine(s, op, size_bytes, a, b);
    }
}

static enum x86_condition mirrored(enum x86_condition condition)
{
    switch (condition) {
    case X86_LESS: return X86_GREATER;
    case X86_LESS_OR_EQUAL: return X86_GREATER_OR_EQUAL;
    case X86_BELOW: return X86_ABOVE;
    case X86_BELOW_OR_EQUAL: return X86_ABOVE_OR_EQUAL;
    default: return condition;
    }
}

static struct direct_test comparison(struct direct_selector *s, enum x86_condition condition, struct direct_sources in)
{
    uint32_t size_bytes = ir_type_bytes(in.a->type);
    /* lane_bits(x) compared with none or all of the lanes needs no bits. */
    bool votes = in.a->operand && !in.a->addend && is_imm(in.b) && (!in.b->bits || in.b->bits == ABI_ALL_LANES);
    if (votes && (condition == X86_EQUAL || condition == X86_NOT_EQUAL)) {
        struct direct_test vote = direct_vote(s, in.a->operand, in.b->bits ? SOA_ALL_LANES : SOA_ANY_LANE);
        return !in.b->bits == (condition == X86_NOT_EQUAL) ? vote : direct_negated(vote);
    }
    if (is_imm(in.b))
        return direct_compare_with(in.a->starts[0], condition, (int32_t)in.b->bits, size_bytes);
    if (is_imm(in.a))
        return direct_compare_with(in.b->starts[0], mirrored(condition), (int32_t)in.a->bits, size_bytes);
    return direct_compare(in.a->starts[0], condition, in.b->starts[0], size_bytes);
}

bool direct_arith_on_starts(struct direct_selector *s, enum ir_op op, struct direct_sources sources,
                            struct direct_value *result)
{
    const struct choice *choice = &choices[op];
    if (choice->on_registers == X86_mov || !sources.a->starts[0] || (sources.b && !sources.b->starts[0]) ||
        (sources.c && !sources.c->starts[0]))
        return false;
    if (choice->on_registers == X86_cmp) {
        direct_take_test(s, result, comparison(s, choice->condition, sources));
    } else if (op == IR_OP_inot && sources.a->test.condition) {
        direct_take_test(s, result, direct_negated(sources.a->test));
    } else {
        for (uint32_t run = 0; run < soa_run_count(result->shape); run++)
            result->starts[run] = on_lane(s, op, sources, run * result->shape.run);
    }
    return true;
}

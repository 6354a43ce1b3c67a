/* Table operations for which the processor has no instruction, written with those for which it has.
 *
 * Division and conversions of 64-bit integers are rare, and long in any form. They call the value column itself. */
#include "direct/select/arith.h"

typedef const struct direct_value *value;

#define APPLY(op, a, b) direct_apply(s, IR_OP_##op, a, b)
#define WITH(op, a, bits) direct_apply_with(s, IR_OP_##op, a, bits)
#define CONVERT(op, a) direct_apply(s, IR_OP_##op, a, NULL)

enum { RESULT_ROW = 2 };

static void evaluate_rows(uint8_t *rows, uint64_t op, uint64_t type, uint64_t lane_count)
{
    enum ir_type result_type = ir_op_infos[op].result == IR_T ? type : ir_op_infos[op].result;
    size_t source_bytes = ir_type_bytes(type), result_bytes = ir_type_bytes(result_type);
    for (size_t lane = 0; lane < lane_count; lane++) {
        uint64_t sources[3] = {0};
        for (size_t i = 0; i < ir_op_infos[op].source_count; i++)
            memcpy(&sources[i], rows + i * DIRECT_ROW_BYTES + lane * source_bytes, source_bytes);
        uint64_t result = ir_evaluate(op, type, sources);
        memcpy(rows + RESULT_ROW * DIRECT_ROW_BYTES + lane * result_bytes, &result, result_bytes);
    }
}

static value call_value_column(struct direct_selector *s, enum ir_op op, enum ir_type type, struct direct_sources in)
{
    struct direct_list *list = s->list;
    bool uniform = direct_is_uniform(in.a) && (!in.b || direct_is_uniform(in.b));
    direct_to_row(s, 0, in.a);
    if (in.b)
        direct_to_row(s, 1, in.b);
    struct direct_instr call = {DIRECT_CALL, .in = {DIRECT_FRAME}};
    const uint64_t operands[] = {op, in.a->type, uniform ? 1 : ABI_LANES, (uintptr_t)evaluate_rows};
    for (uint32_t i = 0; i < ARRAY_COUNT(operands); i++)
        call.in[1 + i] = direct_number(list, DIRECT_GENERAL, operands[i]);
    direct_emit(list, call);
    if (!uniform)
        return direct_from_row(s, RESULT_ROW, type);
    struct direct_value *result = direct_new_value(s, type, IR_UNIFORM);
    result->vectors[0] = direct_memory_op(list, ir_type_bytes(type) == 8 ? X86_vbroadcastsd : X86_vbroadcastss,
                                          s->vector_bytes, 0, direct_row(RESULT_ROW, 0), 0);
    return direct_finish(s, result);
}

static uint64_t sign_bit(value a)
{
    return UINT64_C(1) << (8 * ir_type_bytes(a->type) - 1);
}

static value float_like(struct direct_selector *s, value like, double number)
{
    return direct_constant(s, like->type,
                           like->type == IR_F64 ? util_double_bits(number) : util_float_bits((float)number));
}

/* A double holds two words exactly, and their quotient is too far from the next integer to be rounded up to it. The
 * table's results for a divisor of 0 are those for 1, and the one quotient that overflows converts as it should. */
static value divide(struct direct_selector *s, enum ir_op op, value a, value b)
{
    bool is_signed = op == IR_OP_idiv || op == IR_OP_irem;
    b = direct_pick(s, WITH(ieq, b, 0), direct_constant(s, IR_U32, 1), b);
    value dividend = is_signed ? CONVERT(i2f64, a) : CONVERT(u2f64, a);
    value exact = APPLY(fdiv, dividend, is_signed ? CONVERT(i2f64, b) : CONVERT(u2f64, b));
    value quotient = is_signed ? CONVERT(f2i32, exact) : CONVERT(f2u32, exact);
    return op == IR_OP_udiv || op == IR_OP_idiv ? quotient : APPLY(isub, a, APPLY(imul, quotient, b));
}

static value multiply_wide(struct direct_selector *s, value a, value b)
{
    value low_a = CONVERT(narrow, a), low_b = CONVERT(narrow, b);
    value high = APPLY(umulhi, low_a, low_b);
    high = APPLY(iadd, high, APPLY(imul, low_a, CONVERT(narrow, WITH(ushr, b, 32))));
    high = APPLY(iadd, high, APPLY(imul, low_b, CONVERT(narrow, WITH(ushr, a, 32))));
    value low = CONVERT(zext, APPLY(imul, low_a, low_b));
    return APPLY(ior, low, WITH(ishl, CONVERT(zext, high), 32));
}

static value all_ones_if_negative(struct direct_selector *s, value a)
{
    return APPLY(isub, direct_constant(s, a->type, 0), WITH(ushr, a, 8 * ir_type_bytes(a->type) - 1));
}

static value count_ones(struct direct_selector *s, value a)
{
    a = APPLY(isub, a, WITH(iand, WITH(ushr, a, 1), 0x55555555));
    value low_pairs = WITH(iand, a, 0x33333333);
    a = APPLY(iadd, low_pairs, WITH(iand, WITH(ushr, a, 2), 0x33333333));
    a = WITH(iand, APPLY(iadd, a, WITH(ushr, a, 4)), 0x0f0f0f0f);
    return WITH(ushr, WITH(imul, a, 0x01010101), 24);
}

static value count_leading_zeros(struct direct_selector *s, value a)
{
    for (uint32_t distance = 1; distance < 32; distance *= 2)
        a = APPLY(ior, a, WITH(ushr, a, distance));
    return count_ones(s, CONVERT(inot, a));
}

/* Both halves convert exactly, so the sum rounds once. */
static value from_unsigned(struct direct_selector *s, value a)
{
    value low = CONVERT(i2f32, WITH(iand, a, 0xffff)), high = CONVERT(i2f32, WITH(ushr, a, 16));
    return APPLY(fadd, APPLY(fmul, high, float_like(s, high, 0x1p16)), low);
}

static value to_unsigned(struct direct_selector *s, value a)
{
    a = APPLY(fmax, a, float_like(s, a, 0));
    value half_range = float_like(s, a, 0x1p31);
    value small = CONVERT(f2i32, a), large = WITH(ixor, CONVERT(f2i32, APPLY(fsub, a, half_range)), 0x80000000);
    value in_range = direct_pick(s, APPLY(flt, a, half_range), small, large);
    return direct_pick(s, APPLY(flt, a, float_like(s, a, 0x1p32)), in_range, direct_constant(s, IR_U32, UINT32_MAX));
}

/* The bits that would cross from one half to the other are cleared on the side that they would land on. */
static value shift_halves(struct direct_selector *s, enum ir_op op, value a, value count)
{
    uint32_t leaving = op == IR_OP_ishl ? 0xffff : 0xffff0000;
    count = WITH(iand, count, 15);
    value first = WITH(iand, direct_apply(s, op, a, count), leaving);
    return APPLY(ior, first, direct_apply(s, op, WITH(iand, a, ~leaving), count));
}

static value compare_unsigned(struct direct_selector *s, enum ir_op as_signed, value a, value b)
{
    value first = WITH(ixor, a, sign_bit(a));
    return direct_apply(s, as_signed, first, WITH(ixor, b, sign_bit(b)));
}

const struct direct_value *direct_expand(struct direct_selector *s, enum ir_op op, enum ir_type type,
                                         struct direct_sources sources)
{
    value a = sources.a, b = sources.b, c = sources.c;
    bool wide = a->type == IR_U64;
    switch (op) {
    case IR_OP_select: return APPLY(ixor, c, APPLY(iand, a, APPLY(ixor, b, c)));
    case IR_OP_imul: return multiply_wide(s, a, b);
    case IR_OP_udiv:
    case IR_OP_umod:
    case IR_OP_idiv:
    case IR_OP_irem: return wide ? call_value_column(s, op, type, sources) : divide(s, op, a, b);
    case IR_OP_ishr: c = all_ones_if_negative(s, a); return APPLY(ixor, APPLY(ushr, APPLY(ixor, a, c), b), c);
    case IR_OP_iabs: c = all_ones_if_negative(s, a); return APPLY(isub, APPLY(ixor, a, c), c);
    case IR_OP_imin: return direct_pick(s, APPLY(ilt, a, b), a, b);
    case IR_OP_imax: return direct_pick(s, APPLY(ilt, b, a), a, b);
    case IR_OP_umin: return direct_pick(s, APPLY(ult, a, b), a, b);
    case IR_OP_umax: return direct_pick(s, APPLY(ult, b, a), a, b);
    case IR_OP_popcount: return count_ones(s, a);
    case IR_OP_clz: return count_leading_zeros(s, a);
    case IR_OP_ctz: return count_ones(s, APPLY(ixor, APPLY(ior, a, WITH(isub, a, 1)), a));
    case IR_OP_ine: return CONVERT(inot, APPLY(ieq, a, b));
    case IR_OP_ile: return CONVERT(inot, APPLY(ilt, b, a));
    case IR_OP_ult: return compare_unsigned(s, IR_OP_ilt, a, b);
    case IR_OP_ule: return wide ? compare_unsigned(s, IR_OP_ile, a, b) : APPLY(ieq, a, APPLY(umin, a, b));
    case IR_OP_u2f32: return wide ? call_value_column(s, op, type, sources) : from_unsigned(s, a);
    case IR_OP_u2f64:
        if (wide)
            return call_value_column(s, op, type, sources);
        return WITH(fadd, CONVERT(i2f64, WITH(ixor, a, 0x80000000)), util_double_bits(0x1p31));
    case IR_OP_f2u32: return to_unsigned(s, a);
    case IR_OP_shl16: return shift_halves(s, IR_OP_ishl, a, b);
    case IR_OP_ushr16: return shift_halves(s, IR_OP_ushr, a, b);
    default: return call_value_column(s, op, type, sources);
    }
}

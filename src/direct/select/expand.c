/* Table operations for which the processor has no instruction, written with those for which it has. */
#include "direct/select/arith.h"

typedef const struct direct_value *value;

#define APPLY(op, a, b) direct_apply(s, IR_OP_##op, a, b)
#define WITH(op, a, bits) direct_apply_with(s, IR_OP_##op, a, bits)
#define CONVERT(op, a) direct_apply(s, IR_OP_##op, a, NULL)

enum { DIVIDEND_ROW, DIVISOR_ROW, RESULT_ROW };

static value result_in_row(struct direct_selector *s, enum ir_type type, bool uniform)
{
    if (!uniform)
        return direct_from_row(s, RESULT_ROW, type);
    struct direct_value *result = direct_new_value(s, type, IR_UNIFORM);
    enum x86_mnemonic broadcast = ir_type_bytes(type) == 8 ? X86_vbroadcastsd : X86_vbroadcastss;
    result->vectors[0] = direct_memory_op(s->list, broadcast, s->vector_bytes, 0, direct_row(RESULT_ROW, 0), 0);
    return direct_finish(s, result);
}

/* Between signed 64-bit integers and floats, a lane at a time. */
static value convert_wide(struct direct_selector *s, value a, enum ir_type type)
{
    bool to_integer = type == IR_U64, doubles = a->type == IR_F64 || type == IR_F64;
    enum x86_mnemonic convert =
        to_integer ? (doubles ? X86_vcvttsd2si : X86_vcvttss2si) : (doubles ? X86_vcvtsi2sd : X86_vcvtsi2ss);
    enum x86_mnemonic store = to_integer ? X86_mov_to : doubles ? X86_vmovq_to : X86_vmovd_to;
    for (uint32_t lane = 0; lane < (direct_is_uniform(a) ? 1 : ABI_LANES); lane++) {
        direct_reg one = direct_memory_op(s->list, convert, DIRECT_QUAD_BYTES, to_integer ? 0 : direct_splat(s, 0),
                                          direct_lane_at_home(s, a, lane), 0);
        direct_memory_op(s->list, store, to_integer ? 8 : DIRECT_QUAD_BYTES, one,
                         direct_row(RESULT_ROW, lane * ir_type_bytes(type)), 0);
    }
    return result_in_row(s, type, direct_is_uniform(a));
}

static void emit_fixed(struct direct_selector *s, struct direct_instr instr, direct_reg def)
{
    instr.def = def;
    instr.flags |= DIRECT_EFFECT;
    direct_emit(s->list, instr);
}

/* No lane of `b` is zero. Between the push and the pop, no instruction has a register of the allocator's. */
static value unsigned_wide_quotient(struct direct_selector *s, value a, value b)
{
    bool uniform = direct_is_uniform(a) && direct_is_uniform(b);
    direct_to_row(s, DIVIDEND_ROW, a);
    direct_to_row(s, DIVISOR_ROW, b);
    emit_fixed(s, direct_instr(X86_push, 8, DIRECT_RDX, 0), DIRECT_NO_REG);
    for (uint32_t lane = 0; lane < (uniform ? 1 : ABI_LANES); lane++) {
        emit_fixed(s, direct_memory_instr(X86_mov, 8, 0, direct_row(DIVIDEND_ROW, 8 * lane)), DIRECT_RAX);
        emit_fixed(s, direct_instr(X86_mov_imm, 4, 0, 0), DIRECT_RDX);
        emit_fixed(s, direct_memory_instr(X86_div, 8, 0, direct_row(DIVISOR_ROW, 8 * lane)), DIRECT_NO_REG);
        direct_memory_op(s->list, X86_mov_to, 8, DIRECT_RAX, direct_row(RESULT_ROW, 8 * lane), 0);
    }
    emit_fixed(s, direct_instr(X86_pop, 8, 0, 0), DIRECT_RDX);
    return result_in_row(s, IR_U64, uniform);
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

static value wide_quotient(struct direct_selector *s, bool is_signed, value a, value b)
{
    if (!is_signed)
        return unsigned_wide_quotient(s, a, b);
    value negates = all_ones_if_negative(s, APPLY(ixor, a, b)), magnitude = CONVERT(iabs, a);
    magnitude = unsigned_wide_quotient(s, magnitude, CONVERT(iabs, b));
    return APPLY(isub, APPLY(ixor, magnitude, negates), negates);
}

/* A double holds two words exactly, and their quotient is too far from the next integer to be rounded up to it. The one
 * quotient that overflows converts as it should. */
static value word_quotient(struct direct_selector *s, bool is_signed, value a, value b)
{
    value dividend = is_signed ? CONVERT(i2f64, a) : CONVERT(u2f64, a);
    value exact = APPLY(fdiv, dividend, is_signed ? CONVERT(i2f64, b) : CONVERT(u2f64, b));
    return is_signed ? CONVERT(f2i32, exact) : CONVERT(f2u32, exact);
}

/* With l = ceil(log2(d)) and m = floor(2^32 (2^l - d) / d) + 1, the quotient is (t + (a - t) / 2) / 2^(l - 1), where t
 * is the high word of m a (Granlund and Montgomery, 1994). The divisor is at least 2. */
static value quotient_by_constant(struct direct_selector *s, bool is_signed, value a, uint32_t divisor)
{
    if (is_signed) {
        value negates = all_ones_if_negative(s, WITH(ixor, a, divisor));
        value magnitude = quotient_by_constant(s, false, CONVERT(iabs, a), (int32_t)divisor < 0 ? -divisor : divisor);
        return APPLY(isub, APPLY(ixor, magnitude, negates), negates);
    }
    uint32_t bits = util_log2(divisor - 1) + 1;
    value high = WITH(umulhi, a, (((UINT64_C(1) << bits) - divisor) << 32) / divisor + 1);
    return WITH(ushr, APPLY(iadd, high, WITH(ushr, APPLY(isub, a, high), 1)), bits - 1);
}

/* The table's results for a divisor of 0 are those for 1. */
static value divide(struct direct_selector *s, enum ir_op op, value a, value b)
{
    bool is_signed = op == IR_OP_idiv || op == IR_OP_irem;
    b = direct_pick(s, WITH(ieq, b, 0), direct_constant(s, b->type, 1), b);
    value quotient = a->type == IR_U64 ? wide_quotient(s, is_signed, a, b)
                     : b->is_constant && b->bits > 1 && b->bits < UINT32_MAX
                         ? quotient_by_constant(s, is_signed, a, (uint32_t)b->bits)
                         : word_quotient(s, is_signed, a, b);
    return op == IR_OP_udiv || op == IR_OP_idiv ? quotient : APPLY(isub, a, APPLY(imul, quotient, b));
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

/* A large number is halved first, and keeps in its lowest bit whether that was exact. */
static value from_unsigned_wide(struct direct_selector *s, value a, enum ir_type type)
{
    value is_large = WITH(ilt, a, 0), half = WITH(ushr, a, 1);
    value converted = convert_wide(s, direct_pick(s, is_large, APPLY(ior, half, WITH(iand, a, 1)), a), type);
    return direct_pick(s, is_large, APPLY(fadd, converted, converted), converted);
}

static value to_unsigned(struct direct_selector *s, value a, enum ir_type type)
{
    enum ir_op to_signed = type == IR_U64 ? IR_OP_f2i64 : IR_OP_f2i32;
    double half_range = type == IR_U64 ? 0x1p63 : 0x1p31;
    a = APPLY(fmax, a, float_like(s, a, 0));
    value is_small = APPLY(flt, a, float_like(s, a, half_range));
    value low =
        direct_apply(s, to_signed, direct_pick(s, is_small, a, APPLY(fsub, a, float_like(s, a, half_range))), NULL);
    value in_range = direct_pick(s, is_small, low, WITH(ixor, low, sign_bit(low)));
    return direct_pick(s, APPLY(flt, a, float_like(s, a, 2 * half_range)), in_range,
                       direct_constant(s, type, UINT64_MAX));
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
    case IR_OP_irem: return divide(s, op, a, b);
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
    case IR_OP_u2f32: return wide ? from_unsigned_wide(s, a, type) : from_unsigned(s, a);
    case IR_OP_u2f64:
        if (wide)
            return from_unsigned_wide(s, a, type);
        return WITH(fadd, CONVERT(i2f64, WITH(ixor, a, 0x80000000)), util_double_bits(0x1p31));
    case IR_OP_f2u32:
    case IR_OP_f2u64: return to_unsigned(s, a, type);
    case IR_OP_shl16: return shift_halves(s, IR_OP_ishl, a, b);
    case IR_OP_ushr16: return shift_halves(s, IR_OP_ushr, a, b);
    default: assert(op == IR_OP_i2f32 || op == IR_OP_i2f64 || op == IR_OP_f2i64); return convert_wide(s, a, type);
    }
}

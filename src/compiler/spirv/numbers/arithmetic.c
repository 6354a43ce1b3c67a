/* Arithmetic, logic and comparisons, component by component.
 *
 * A sum fuses with a product that is its direct operand, where both instructions allow it. That depends on those two
 * instructions alone, and not on what else uses the product, so equal expressions give equal bits in every shader. */
#include "compiler/lower/numbers/math.h"
#include "compiler/spirv/numbers/numbers.h"

enum { SWAPPED = 1 << 0, INVERTED = 1 << 1 };

/* Instructions that are one operation of the IR. */
static const struct rule {
    uint16_t opcode;
    uint8_t op, class, flags;
} rules[] = {
    {SpvOpIAdd, IR_OP_iadd, SPIRV_AS_UNSIGNED},
    {SpvOpISub, IR_OP_isub, SPIRV_AS_UNSIGNED},
    {SpvOpIMul, IR_OP_imul, SPIRV_AS_UNSIGNED},
    {SpvOpUDiv, IR_OP_udiv, SPIRV_AS_UNSIGNED},
    {SpvOpUMod, IR_OP_umod, SPIRV_AS_UNSIGNED},
    {SpvOpSDiv, IR_OP_idiv, SPIRV_AS_SIGNED},
    {SpvOpSRem, IR_OP_irem, SPIRV_AS_SIGNED},
    {SpvOpBitwiseAnd, IR_OP_iand, SPIRV_AS_UNSIGNED},
    {SpvOpBitwiseOr, IR_OP_ior, SPIRV_AS_UNSIGNED},
    {SpvOpBitwiseXor, IR_OP_ixor, SPIRV_AS_UNSIGNED},
    {SpvOpNot, IR_OP_inot, SPIRV_AS_UNSIGNED},
    {SpvOpFDiv, IR_OP_fdiv, SPIRV_AS_FLOAT},
    {SpvOpFNegate, IR_OP_fneg, SPIRV_AS_FLOAT},
    {SpvOpLogicalAnd, IR_OP_iand, SPIRV_AS_BOOL},
    {SpvOpLogicalOr, IR_OP_ior, SPIRV_AS_BOOL},
    {SpvOpLogicalNot, IR_OP_inot, SPIRV_AS_BOOL},
    {SpvOpLogicalNotEqual, IR_OP_ixor, SPIRV_AS_BOOL},
    {SpvOpLogicalEqual, IR_OP_ixor, SPIRV_AS_BOOL, INVERTED},
    {SpvOpIEqual, IR_OP_ieq, SPIRV_AS_UNSIGNED},
    {SpvOpINotEqual, IR_OP_ine, SPIRV_AS_UNSIGNED},
    {SpvOpULessThan, IR_OP_ult, SPIRV_AS_UNSIGNED},
    {SpvOpULessThanEqual, IR_OP_ule, SPIRV_AS_UNSIGNED},
    {SpvOpUGreaterThan, IR_OP_ult, SPIRV_AS_UNSIGNED, SWAPPED},
    {SpvOpUGreaterThanEqual, IR_OP_ule, SPIRV_AS_UNSIGNED, SWAPPED},
    {SpvOpSLessThan, IR_OP_ilt, SPIRV_AS_SIGNED},
    {SpvOpSLessThanEqual, IR_OP_ile, SPIRV_AS_SIGNED},
    {SpvOpSGreaterThan, IR_OP_ilt, SPIRV_AS_SIGNED, SWAPPED},
    {SpvOpSGreaterThanEqual, IR_OP_ile, SPIRV_AS_SIGNED, SWAPPED},
    {SpvOpFOrdEqual, IR_OP_feq, SPIRV_AS_FLOAT},
    {SpvOpFUnordNotEqual, IR_OP_fne, SPIRV_AS_FLOAT},
    {SpvOpFOrdLessThan, IR_OP_flt, SPIRV_AS_FLOAT},
    {SpvOpFOrdLessThanEqual, IR_OP_fle, SPIRV_AS_FLOAT},
    {SpvOpFOrdGreaterThan, IR_OP_flt, SPIRV_AS_FLOAT, SWAPPED},
    {SpvOpFOrdGreaterThanEqual, IR_OP_fle, SPIRV_AS_FLOAT, SWAPPED},
    {SpvOpFUnordLessThan, IR_OP_fle, SPIRV_AS_FLOAT, SWAPPED | INVERTED},
    {SpvOpFUnordLessThanEqual, IR_OP_flt, SPIRV_AS_FLOAT, SWAPPED | INVERTED},
    {SpvOpFUnordGreaterThan, IR_OP_fle, SPIRV_AS_FLOAT, INVERTED},
    {SpvOpFUnordGreaterThanEqual, IR_OP_flt, SPIRV_AS_FLOAT, INVERTED},
};

static void emit_rule(struct spirv_parser *p, const struct rule *rule)
{
    const bool binary = ir_op_infos[rule->op].source_count == 2, swapped = rule->flags & SWAPPED;
    struct spirv_numbers x = spirv_read(p, swapped ? 4 : 3, rule->class);
    const struct spirv_numbers y =
        binary ? spirv_read_like(p, swapped ? 3 : 4, rule->class, &x) : (struct spirv_numbers){0};
    for (uint32_t i = 0; i < x.count; i++) {
        x.at[i] = ir_alu(&p->b, rule->op, x.at[i], y.at[i], NULL);
        if (rule->flags & INVERTED)
            x.at[i] = ir_inot(&p->b, x.at[i]);
    }
    spirv_write(p, &x);
}

void spirv_map1(struct spirv_parser *p, uint32_t first, enum spirv_class class, spirv_unary_fn *fn)
{
    struct spirv_numbers x = spirv_read(p, first, class);
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = fn(&p->b, x.at[i]);
    spirv_write(p, &x);
}

void spirv_map2(struct spirv_parser *p, uint32_t first, enum spirv_class class, spirv_binary_fn *fn)
{
    struct spirv_numbers x = spirv_read(p, first, class);
    const struct spirv_numbers y = spirv_read_like(p, first + 1, class, &x);
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = fn(&p->b, x.at[i], y.at[i]);
    spirv_write(p, &x);
}

void spirv_map3(struct spirv_parser *p, uint32_t first, enum spirv_class class, spirv_ternary_fn *fn)
{
    struct spirv_numbers x = spirv_read(p, first, class);
    const struct spirv_numbers y = spirv_read_like(p, first + 1, class, &x);
    const struct spirv_numbers z = spirv_read_like(p, first + 2, class, &x);
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = fn(&p->b, x.at[i], y.at[i], z.at[i]);
    spirv_write(p, &x);
}

uint32_t spirv_fast_math(struct spirv_parser *p, uint32_t bits)
{
    const struct spirv_decorations decorations = spirv_decorations(p, spirv_word(p, 2));
    uint32_t allowed = decorations.flags & SPIRV_HAS_FAST_MATH ? decorations.fast_math : p->fast_math[bits / 32];
    if (allowed & SpvFPFastMathModeFastMask)
        allowed = UINT32_MAX;
    return decorations.flags & SPIRV_NO_CONTRACTION ? allowed & SpvFPFastMathModeNSZMask : allowed;
}

bool spirv_may_contract(struct spirv_parser *p, uint32_t bits)
{
    return spirv_fast_math(p, bits) & SpvFPFastMathModeAllowContractMask;
}

struct ir_value *spirv_multiply_add(struct ir_builder *b, bool fused, struct ir_value *x, struct ir_value *y,
                                    struct ir_value *z)
{
    return fused ? ir_ffma(b, x, y, z) : ir_fadd(b, ir_fmul(b, x, y), z);
}

/* A cooperative matrix alone may have integers. */
static void emit_integer_scaling(struct spirv_parser *p)
{
    struct spirv_numbers x = spirv_read(p, 3, SPIRV_AS_UNSIGNED);
    struct ir_value *factor = spirv_read_sized(p, 4, SPIRV_AS_UNSIGNED, 1, x.bits).at[0];
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = ir_imul(&p->b, x.at[i], factor);
    spirv_write(p, &x);
}

static void emit_product(struct spirv_parser *p)
{
    struct spirv_numbers x = spirv_read(p, 3, SPIRV_AS_FLOAT);
    const struct spirv_numbers y =
        spirv_read_sized(p, 4, SPIRV_AS_FLOAT, p->instr.op == SpvOpFMul ? x.count : 1, x.bits);
    struct ir_value **factors = spirv_new_parts(p, 2 * x.count);
    for (size_t i = 0; i < x.count; i++) {
        factors[2 * i] = x.at[i];
        factors[2 * i + 1] = y.at[i % y.count];
        x.at[i] = ir_fmul(&p->b, factors[2 * i], factors[2 * i + 1]);
    }
    struct spirv_value *product = spirv_write(p, &x);
    if (product->type->scalar->bits == x.bits && spirv_may_contract(p, x.bits))
        product->factors = factors;
}

static void emit_sum(struct spirv_parser *p, bool subtracts)
{
    struct ir_builder *b = &p->b;
    struct spirv_numbers x = spirv_read(p, 3, SPIRV_AS_FLOAT);
    const struct spirv_numbers y = spirv_read_like(p, 4, SPIRV_AS_FLOAT, &x);
    struct ir_value **left = spirv_any_operand(p, 3).factors, **right = spirv_any_operand(p, 4).factors;
    const bool fuses = (left || right) && spirv_may_contract(p, x.bits);
    for (size_t i = 0; i < x.count; i++) {
        if (fuses && right)
            x.at[i] = ir_ffma(b, subtracts ? ir_fneg(b, right[2 * i]) : right[2 * i], right[2 * i + 1], x.at[i]);
        else if (fuses)
            x.at[i] = ir_ffma(b, left[2 * i], left[2 * i + 1], subtracts ? ir_fneg(b, y.at[i]) : y.at[i]);
        else
            x.at[i] = subtracts ? ir_fsub(b, x.at[i], y.at[i]) : ir_fadd(b, x.at[i], y.at[i]);
    }
    spirv_write(p, &x);
}

static void emit_shift(struct spirv_parser *p, enum ir_op op)
{
    struct spirv_numbers x = spirv_read(p, 3, op == IR_OP_ishr ? SPIRV_AS_SIGNED : SPIRV_AS_UNSIGNED);
    const struct spirv_numbers count = spirv_read_words(p, 4, SPIRV_AS_UNSIGNED);
    SPIRV_REQUIRE(p, count.count == x.count, "its operands differ in size");
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = ir_alu(&p->b, op, x.at[i], count.at[i], NULL);
    spirv_write(p, &x);
}

static void emit_any_or_all(struct spirv_parser *p, enum ir_op op)
{
    const struct spirv_numbers x = spirv_read(p, 3, SPIRV_AS_BOOL);
    struct ir_value *result = x.at[0];
    for (uint32_t i = 1; i < x.count; i++)
        result = ir_alu(&p->b, op, result, x.at[i], NULL);
    spirv_write_scalar(p, result);
}

/* The remainder with the sign of the divisor. */
static struct ir_value *signed_modulo(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    if (ir_is_constant(y) && util_is_power_of_two(y->imm.bits) && y->imm.bits <= INT32_MAX)
        return ir_iand_imm(b, x, (int64_t)y->imm.bits - 1);
    struct ir_value *rest = ir_irem(b, x, y);
    struct ir_value *signs_differ = ir_ilt_imm(b, ir_ixor(b, rest, y), 0);
    struct ir_value *wraps = ir_iand(b, signs_differ, ir_ine_imm(b, rest, 0));
    return ir_select(b, wraps, ir_iadd(b, rest, y), rest);
}

static void emit_float_rest(struct spirv_parser *p)
{
    struct spirv_numbers x = spirv_read(p, 3, SPIRV_AS_FLOAT);
    const struct spirv_numbers y = spirv_read_like(p, 4, SPIRV_AS_FLOAT, &x);
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = (p->instr.op == SpvOpFMod ? lower_modulo : lower_remainder)(&p->b, x.at[i], y.at[i], x.bits);
    spirv_write(p, &x);
}

static struct ir_value *ordered_not_equal(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    struct ir_value *less = ir_flt(b, x, y);
    return ir_ior(b, less, ir_flt(b, y, x));
}

static struct ir_value *unordered_equal(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    return ir_inot(b, ordered_not_equal(b, x, y));
}

bool spirv_emit_arithmetic(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpFMul:
    case SpvOpVectorTimesScalar: emit_product(p); return true;
    case SpvOpMatrixTimesScalar:
        (spirv_result_scalar(p)->kind == SPIRV_INT ? emit_integer_scaling : emit_product)(p);
        return true;
    case SpvOpFAdd: emit_sum(p, false); return true;
    case SpvOpFSub: emit_sum(p, true); return true;
    case SpvOpShiftLeftLogical: emit_shift(p, IR_OP_ishl); return true;
    case SpvOpShiftRightLogical: emit_shift(p, IR_OP_ushr); return true;
    case SpvOpShiftRightArithmetic: emit_shift(p, IR_OP_ishr); return true;
    case SpvOpAny: emit_any_or_all(p, IR_OP_ior); return true;
    case SpvOpAll: emit_any_or_all(p, IR_OP_iand); return true;
    case SpvOpSNegate: spirv_map1(p, 3, SPIRV_AS_UNSIGNED, ir_ineg); return true;
    case SpvOpIsNan: spirv_map1(p, 3, SPIRV_AS_FLOAT, ir_isnan); return true;
    case SpvOpIsInf: spirv_map1(p, 3, SPIRV_AS_FLOAT, lower_isinf); return true;
    case SpvOpSMod: spirv_map2(p, 3, SPIRV_AS_SIGNED, signed_modulo); return true;
    case SpvOpFMod:
    case SpvOpFRem: emit_float_rest(p); return true;
    case SpvOpFOrdNotEqual: spirv_map2(p, 3, SPIRV_AS_FLOAT, ordered_not_equal); return true;
    case SpvOpFUnordEqual: spirv_map2(p, 3, SPIRV_AS_FLOAT, unordered_equal); return true;
    default: break;
    }
    for (size_t i = 0; i < ARRAY_COUNT(rules); i++) {
        if (rules[i].opcode == p->instr.op) {
            emit_rule(p, &rules[i]);
            return true;
        }
    }
    return false;
}

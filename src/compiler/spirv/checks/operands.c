/* SCORIA_CHECK, for results that are undefined on a GPU and an ordinary number here.
 *
 * A function that gives a NaN outside its domain, as sqrt and log do, hides nothing and is not reported. */
#include "compiler/spirv/checks/checks.h"
#include "compiler/spirv/checks/report.h"
#include "compiler/spirv/values.h"
#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>

enum { X = SPIRV_EXT_OPERANDS };

/* The operands of one component. */
struct operands {
    struct ir_builder *b;
    struct ir_value *x, *y, *z;
    uint32_t bits, result_bits; /* Of x, and of the result. */
};

static struct ir_value *bad_power(struct operands o)
{
    struct ir_value *zero = ir_feq_imm(o.b, o.x, 0);
    struct ir_value *pole = ir_iand(o.b, zero, ir_fle_imm(o.b, o.y, 0));
    return ir_ior(o.b, pole, ir_flt_imm(o.b, o.x, 0));
}

static struct ir_value *no_direction(struct operands o)
{
    struct ir_value *zero = ir_feq_imm(o.b, o.x, 0);
    return ir_iand(o.b, zero, ir_feq_imm(o.b, o.y, 0));
}

static struct ir_value *crossed_float_bounds(struct operands o)
{
    return ir_flt(o.b, o.z, o.y);
}

static struct ir_value *crossed_signed_bounds(struct operands o)
{
    return ir_ilt(o.b, o.z, o.y);
}

static struct ir_value *crossed_unsigned_bounds(struct operands o)
{
    return ir_ult(o.b, o.z, o.y);
}

static struct ir_value *crossed_edges(struct operands o)
{
    return ir_fle(o.b, o.y, o.x);
}

static struct ir_value *zero_divisor(struct operands o)
{
    return ir_ieq_imm(o.b, o.y, 0);
}

static struct ir_value *bad_signed_division(struct operands o)
{
    struct ir_value *is_least = ir_ieq_imm(o.b, o.x, INT64_MIN >> (64 - o.bits));
    struct ir_value *overflows = ir_iand(o.b, is_least, ir_ieq_imm(o.b, o.y, -1));
    return ir_ior(o.b, overflows, zero_divisor(o));
}

static struct ir_value *long_shift(struct operands o)
{
    return ir_inot(o.b, ir_ult_imm(o.b, o.y, o.bits));
}

static struct ir_value *field_past_the_end(struct operands o)
{
    struct ir_value *offset = spirv_resize(o.b, o.x, 64, false);
    struct ir_value *end = ir_iadd(o.b, offset, spirv_resize(o.b, o.y, 64, false));
    return ir_inot(o.b, ir_ule_imm(o.b, end, o.result_bits));
}

static struct ir_value *outside(struct operands o, double least, double end)
{
    struct ir_value *whole = ir_ftrunc(o.b, o.x);
    struct ir_value *below_end = ir_flt_imm(o.b, whole, end);
    return ir_inot(o.b, ir_iand(o.b, below_end, ir_fle(o.b, ir_float_like(o.b, whole, least), whole)));
}

static struct ir_value *outside_signed(struct operands o)
{
    return outside(o, -ldexp(0.5, (int)o.result_bits), ldexp(0.5, (int)o.result_bits));
}

static struct ir_value *outside_unsigned(struct operands o)
{
    return outside(o, 0, ldexp(1, (int)o.result_bits));
}

static const struct rule {
    uint16_t opcode, instruction; /* The second is one of GLSL.std.450. */
    uint8_t first_word, count;
    enum spirv_class class;
    struct ir_value *(*is_undefined)(struct operands o);
    const char *format; /* With a conversion for each operand. */
} rules[] = {
    {SpvOpExtInst, GLSLstd450Pow, X, 2, SPIRV_AS_FLOAT, bad_power, "pow(%g, %g)"},
    {SpvOpExtInst, GLSLstd450Atan2, X, 2, SPIRV_AS_FLOAT, no_direction, "atan(%g, %g)"},
    {SpvOpExtInst, GLSLstd450FClamp, X, 3, SPIRV_AS_FLOAT, crossed_float_bounds, "clamp(%g, %g, %g)"},
    {SpvOpExtInst, GLSLstd450NClamp, X, 3, SPIRV_AS_FLOAT, crossed_float_bounds, "clamp(%g, %g, %g)"},
    {SpvOpExtInst, GLSLstd450SClamp, X, 3, SPIRV_AS_SIGNED, crossed_signed_bounds, "clamp(%d, %d, %d)"},
    {SpvOpExtInst, GLSLstd450UClamp, X, 3, SPIRV_AS_UNSIGNED, crossed_unsigned_bounds, "clamp(%u, %u, %u)"},
    {SpvOpExtInst, GLSLstd450SmoothStep, X, 3, SPIRV_AS_FLOAT, crossed_edges, "smoothstep(%g, %g, %g)"},
    {SpvOpUDiv, 0, 3, 2, SPIRV_AS_UNSIGNED, zero_divisor, "%u / %u"},
    {SpvOpUMod, 0, 3, 2, SPIRV_AS_UNSIGNED, zero_divisor, "%u %% %u"},
    {SpvOpSDiv, 0, 3, 2, SPIRV_AS_SIGNED, bad_signed_division, "%d / %d"},
    {SpvOpSRem, 0, 3, 2, SPIRV_AS_SIGNED, bad_signed_division, "%d %% %d"},
    {SpvOpSMod, 0, 3, 2, SPIRV_AS_SIGNED, bad_signed_division, "%d %% %d"},
    {SpvOpShiftLeftLogical, 0, 3, 2, SPIRV_AS_UNSIGNED, long_shift, "%u << %u"},
    {SpvOpShiftRightLogical, 0, 3, 2, SPIRV_AS_UNSIGNED, long_shift, "%u >> %u"},
    {SpvOpShiftRightArithmetic, 0, 3, 2, SPIRV_AS_SIGNED, long_shift, "%d >> %d"},
    {SpvOpBitFieldInsert, 0, 5, 2, SPIRV_AS_UNSIGNED, field_past_the_end, "a bit field at %d of %d bits"},
    {SpvOpBitFieldSExtract, 0, 4, 2, SPIRV_AS_UNSIGNED, field_past_the_end, "a bit field at %d of %d bits"},
    {SpvOpBitFieldUExtract, 0, 4, 2, SPIRV_AS_UNSIGNED, field_past_the_end, "a bit field at %d of %d bits"},
    {SpvOpConvertFToS, 0, 3, 1, SPIRV_AS_FLOAT, outside_signed, "%g as a signed integer"},
    {SpvOpConvertFToU, 0, 3, 1, SPIRV_AS_FLOAT, outside_unsigned, "%g as an unsigned integer"},
};

/* One report serves the whole instruction, with the last component that is at fault. */
static void check_rule(struct spirv_parser *p, const struct rule *rule)
{
    struct ir_builder *b = &p->b;
    const bool widths_may_differ = rule->is_undefined == long_shift || rule->is_undefined == field_past_the_end;
    struct spirv_numbers all[3] = {spirv_read(p, rule->first_word, rule->class)};
    for (uint32_t k = 1; k < rule->count; k++) {
        all[k] =
            spirv_read_sized(p, rule->first_word + k, rule->class, all[0].count,
                             widths_may_differ ? spirv_read(p, rule->first_word + k, rule->class).bits : all[0].bits);
    }

    struct ir_value *any = ir_bool(b, false), *shown[4] = {0};
    for (uint32_t i = 0; i < all[0].count; i++) {
        struct ir_value *is_undefined = rule->is_undefined(
            (struct operands){b, all[0].at[i], all[1].at[i], all[2].at[i], all[0].bits, spirv_result_scalar(p)->bits});
        any = ir_ior(b, any, is_undefined);
        for (uint32_t k = 0; k < rule->count; k++)
            shown[k] = i ? ir_select(b, is_undefined, all[k].at[i], shown[k]) : all[k].at[i];
    }
    spirv_report_fault(p, any, shown, "undefined result: %s", rule->format);
}

static void check_component(struct spirv_parser *p, uint32_t index_word)
{
    struct ir_value *index = spirv_read_word(p, index_word, SPIRV_AS_SIGNED);
    const uint32_t length = spirv_operand_type(p, 3)->length;
    spirv_report_fault(p, ir_ule(&p->b, ir_u32(&p->b, length), index), SPIRV_VALUES(index),
                       "undefined result: component %%d of a vector of %u", length);
}

void spirv_check_operands(struct spirv_parser *p)
{
    const SpvOp op = p->instr.op;
    if (op == SpvOpVectorExtractDynamic || op == SpvOpVectorInsertDynamic)
        check_component(p, op == SpvOpVectorExtractDynamic ? 4 : 5);
    if (op == SpvOpExtInst && spirv_id_of_kind(p, 3, SPIRV_ID_SET)->set != SPIRV_SET_GLSL)
        return;
    for (size_t i = 0; i < ARRAY_COUNT(rules); i++) {
        if (rules[i].opcode == op && (op != SpvOpExtInst || rules[i].instruction == spirv_word(p, 4)))
            check_rule(p, &rules[i]);
    }
}

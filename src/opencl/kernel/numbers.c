/* What kernels can do with numbers that shaders cannot: saturate and choose the rounding in a conversion, classify
 * floats, and take exact remainders. */
#include "compiler/spirv/numbers/numbers.h"
#include "compiler/lower/numbers/math.h"
#include "opencl/kernel/kernel.h"
#include "opencl/precise/precise.h"
#include <math.h>

/* The bits of the nearest float, moved by one where they lie on the wrong side of the exact number. */
static struct ir_value *redirect(struct ir_builder *b, struct ir_value *nearest, struct ir_value *is_negative,
                                 struct ir_value *is_above, struct ir_value *is_below, uint32_t rounding)
{
    struct ir_value *smaller = ir_isub_imm(b, nearest, 1);
    struct ir_value *larger = ir_iadd_imm(b, nearest, 1);
    switch (rounding) {
    case SpvFPRoundingModeRTZ: return ir_select(b, ir_select(b, is_negative, is_below, is_above), smaller, nearest);
    case SpvFPRoundingModeRTP: return ir_select(b, is_below, ir_select(b, is_negative, smaller, larger), nearest);
    case SpvFPRoundingModeRTN: return ir_select(b, is_above, ir_select(b, is_negative, larger, smaller), nearest);
    default: return nearest;
    }
}

struct ir_value *opencl_round_float(struct ir_builder *b, struct ir_value *x, uint32_t bits, uint32_t rounding)
{
    if (bits == 64)
        return x->type == IR_F64 ? x : ir_f2f64(b, x);
    if (bits == 32 && x->type == IR_F32)
        return x;
    struct ir_value *nearest = bits == 16 ? lower_to_half(b, x, false) : ir_as_u32(b, ir_f2f32(b, x));
    struct ir_value *value = bits == 16 ? ir_half2f(b, nearest) : ir_as_f32(b, nearest);
    value = opencl_round_float(b, value, 8 * ir_type_bytes(x->type), rounding);

    struct ir_value *is_above = ir_flt(b, x, value);
    struct ir_value *is_below = ir_flt(b, value, x);
    nearest = redirect(b, nearest, ir_flt_imm(b, x, 0), is_above, is_below, rounding);
    return bits == 16 ? nearest : ir_as_f32(b, nearest);
}

/* The upper and the lower bits are each exact as doubles, and so is the error of their sum. */
static struct ir_value *round_integer(struct ir_builder *b, struct ir_value *x, bool is_signed, uint32_t bits,
                                      uint32_t rounding)
{
    struct ir_value *upper = ir_iand_imm(b, x, ~INT64_C(0x7ff));
    upper = is_signed ? ir_i2f64(b, upper) : ir_u2f64(b, upper);
    struct ir_value *lower = ir_i2f64(b, ir_iand_imm(b, x, 0x7ff));
    struct ir_value *sum = ir_fadd(b, upper, lower);
    struct ir_value *error = ir_fsub(b, lower, ir_fsub(b, sum, upper));

    struct ir_value *is_negative = ir_flt_imm(b, sum, 0);
    struct ir_value *is_above = ir_flt_imm(b, error, 0);
    struct ir_value *is_below = ir_flt(b, ir_f64(b, 0), error);
    struct ir_value *rounded =
        redirect(b, ir_as_u64(b, sum), is_negative, is_above, is_below, bits == 64 ? rounding : SpvFPRoundingModeRTZ);
    /* An odd last bit keeps an inexact number off the ties of a second rounding. */
    if (bits < 64)
        rounded = ir_select(b, ir_fne_imm(b, error, 0), ir_ior_imm(b, rounded, 1), rounded);
    return opencl_round_float(b, ir_as_f64(b, rounded), bits, rounding);
}

struct conversion {
    uint32_t bits, rounding;
    bool from_signed, to_signed, saturates;
};

static uint64_t largest_integer(const struct conversion *c)
{
    return UINT64_MAX >> (64 - c->bits + c->to_signed);
}

static struct ir_value *float_to_integer(struct ir_builder *b, struct ir_value *x, const struct conversion *c)
{
    static const enum ir_op roundings[] = {[SpvFPRoundingModeRTE] = IR_OP_fround,
                                           [SpvFPRoundingModeRTZ] = IR_OP_ftrunc,
                                           [SpvFPRoundingModeRTP] = IR_OP_fceil,
                                           [SpvFPRoundingModeRTN] = IR_OP_ffloor};
    const enum ir_op op = c->bits == 64 ? (c->to_signed ? IR_OP_f2i64 : IR_OP_f2u64)
                                        : (c->to_signed || c->bits < 32 ? IR_OP_f2i32 : IR_OP_f2u32);
    x = ir_alu(b, roundings[c->rounding], x, NULL, NULL);
    struct ir_value *result = ir_alu(b, op, x, NULL, NULL);
    if (!c->saturates)
        return result;

    const uint64_t largest = largest_integer(c);
    const double end = 2 * (double)((largest >> 1) + 1);
    result = ir_select(b, ir_flt_imm(b, x, end), result, ir_int_like(b, result, (int64_t)largest));
    result = ir_select(b, ir_flt_imm(b, x, c->to_signed ? -end : 0),
                       ir_int_like(b, result, c->to_signed ? (int64_t)~largest : 0), result);
    return ir_select(b, ir_isnan(b, x), ir_int_like(b, result, 0), result);
}

static struct ir_value *saturate_integer(struct ir_builder *b, struct ir_value *x, const struct conversion *c)
{
    const uint64_t largest = largest_integer(c);
    if (c->bits == 64)
        x = spirv_resize(b, x, 64, c->from_signed);
    if (c->from_signed)
        x = ir_imax_imm(b, x, c->to_signed ? (int64_t)~largest : 0);
    x = c->from_signed && c->to_signed ? ir_imin_imm(b, x, (int64_t)largest) : ir_umin_imm(b, x, (int64_t)largest);
    return spirv_resize(b, x, c->bits, false);
}

static bool emit_conversion(struct spirv_parser *p)
{
    const SpvOp op = p->instr.op;
    const struct spirv_decorations decorations = spirv_decorations(p, spirv_word(p, 2));
    const bool from_float = op == SpvOpConvertFToS || op == SpvOpConvertFToU || op == SpvOpFConvert;
    const bool to_float = op == SpvOpConvertSToF || op == SpvOpConvertUToF || op == SpvOpFConvert;
    const bool rounds = decorations.flags & SPIRV_HAS_ROUNDING && (from_float || to_float);
    const struct conversion c = {
        .bits = spirv_result_scalar(p)->bits,
        .rounding = rounds ? decorations.rounding : SpvFPRoundingModeRTZ,
        .from_signed = op == SpvOpConvertSToF || op == SpvOpSConvert || op == SpvOpSatConvertSToU,
        .to_signed = op == SpvOpConvertFToS || op == SpvOpSConvert || op == SpvOpSatConvertUToS,
        .saturates = !to_float &&
                     (decorations.flags & SPIRV_SATURATED || op == SpvOpSatConvertSToU || op == SpvOpSatConvertUToS),
    };
    if (!rounds && !c.saturates)
        return false;
    SPIRV_REQUIRE(p, c.rounding <= SpvFPRoundingModeRTN, "rounding mode %u is not known", c.rounding);

    struct ir_builder *b = &p->b;
    struct spirv_numbers x = spirv_read(p, 3,
                                        from_float      ? SPIRV_AS_FLOAT
                                        : c.from_signed ? SPIRV_AS_SIGNED
                                                        : SPIRV_AS_UNSIGNED);
    struct ir_value **parts = spirv_new_parts(p, x.count);
    for (uint32_t i = 0; i < x.count; i++) {
        if (to_float)
            parts[i] = from_float ? opencl_round_float(b, x.at[i], c.bits, c.rounding)
                                  : round_integer(b, x.at[i], c.from_signed, c.bits, c.rounding);
        else
            parts[i] = spirv_narrow(p, from_float ? float_to_integer(b, x.at[i], &c) : saturate_integer(b, x.at[i], &c),
                                    spirv_result_scalar(p));
    }
    spirv_define(p, parts, x.count);
    return true;
}

static struct ir_value *is_finite(struct ir_builder *b, struct ir_value *x)
{
    return ir_flt_imm(b, ir_fabs(b, x), INFINITY);
}

static void emit_is_normal(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    struct spirv_numbers x = spirv_read(p, 3, SPIRV_AS_FLOAT);
    const double smallest = x.bits == 16 ? 0x1p-14 : x.bits == 32 ? 0x1p-126 : 0x1p-1022;
    for (uint32_t i = 0; i < x.count; i++) {
        struct ir_value *finite = is_finite(b, x.at[i]);
        x.at[i] = ir_iand(b, finite, ir_fle(b, ir_float_like(b, x.at[i], smallest), ir_fabs(b, x.at[i])));
    }
    spirv_write(p, &x);
}

static struct ir_value *unordered(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    struct ir_value *first = ir_isnan(b, x);
    return ir_ior(b, first, ir_isnan(b, y));
}

static struct ir_value *ordered(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    return ir_inot(b, unordered(b, x, y));
}

static struct ir_value *exact_remainder(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    struct ir_value *dividend = opencl_round_float(b, x, 64, SpvFPRoundingModeRTE);
    struct ir_value *rest = opencl_precise_fmod(b, dividend, opencl_round_float(b, y, 64, SpvFPRoundingModeRTE));
    return opencl_round_float(b, rest, 8 * ir_type_bytes(x->type), SpvFPRoundingModeRTE);
}

bool opencl_emit_number(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpConvertFToS:
    case SpvOpConvertFToU:
    case SpvOpConvertSToF:
    case SpvOpConvertUToF:
    case SpvOpSConvert:
    case SpvOpUConvert:
    case SpvOpFConvert:
    case SpvOpSatConvertSToU:
    case SpvOpSatConvertUToS: return emit_conversion(p);
    case SpvOpIsFinite: spirv_map1(p, 3, SPIRV_AS_FLOAT, is_finite); return true;
    case SpvOpIsNormal: emit_is_normal(p); return true;
    case SpvOpSignBitSet: spirv_map1(p, 3, SPIRV_AS_FLOAT, opencl_has_minus); return true;
    case SpvOpOrdered: spirv_map2(p, 3, SPIRV_AS_FLOAT, ordered); return true;
    case SpvOpUnordered: spirv_map2(p, 3, SPIRV_AS_FLOAT, unordered); return true;
    case SpvOpFRem: spirv_map2(p, 3, SPIRV_AS_FLOAT, exact_remainder); return true;
    case SpvOpLessOrGreater: p->instr.op = SpvOpFOrdNotEqual; return spirv_emit_arithmetic(p);
    default: return false;
    }
}

/* GLSL.std.450: the functions that work component by component, and packing. */
#include "compiler/lower/numbers/integer.h"
#include "compiler/lower/numbers/math.h"
#include "compiler/spirv/memory/memory.h"
#include "compiler/spirv/numbers/numbers.h"
#include "compiler/spirv/stage/stage.h"
#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>

enum { X = SPIRV_EXT_OPERANDS, Y, Z };

/* A NaN gives zero. */
static struct ir_value *float_sign(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *positive =
        ir_select(b, ir_flt(b, ir_float_like(b, x, 0), x), ir_float_like(b, x, 1), ir_float_like(b, x, 0));
    return ir_select(b, ir_flt_imm(b, x, 0), ir_float_like(b, x, -1), positive);
}

static struct ir_value *integer_sign(struct ir_builder *b, struct ir_value *x)
{
    return ir_iclamp(b, x, ir_int_like(b, x, -1), ir_int_like(b, x, 1));
}

static void emit_fraction(struct spirv_parser *p)
{
    struct spirv_numbers x = spirv_read(p, X, SPIRV_AS_FLOAT);
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = lower_fraction(&p->b, x.at[i], x.bits);
    spirv_write(p, &x);
}

static struct ir_value *radians(struct ir_builder *b, struct ir_value *x)
{
    return ir_fmul_imm(b, x, M_PI / 180);
}

static struct ir_value *degrees(struct ir_builder *b, struct ir_value *x)
{
    return ir_fmul_imm(b, x, 180 / M_PI);
}

static struct ir_value *unsigned_clamp(struct ir_builder *b, struct ir_value *x, struct ir_value *low,
                                       struct ir_value *high)
{
    return ir_umin(b, ir_umax(b, x, low), high);
}

struct ordering {
    bool ignores_nan, orders_zeros;
};

/* `op` is fmin or fmax. */
static struct ir_value *extreme(struct ir_builder *b, enum ir_op op, struct ordering ordering, struct ir_value *x,
                                struct ir_value *y)
{
    struct ir_value *result;
    if (ordering.ignores_nan)
        result = op == IR_OP_fmin ? lower_nmin(b, x, y) : lower_nmax(b, x, y);
    else /* Either operand may be returned for a NaN. A constant bound is the one that shaders count on. */
        result = ir_is_constant(x) ? ir_alu(b, op, y, x, NULL) : ir_alu(b, op, x, y, NULL);
    if (!ordering.orders_zeros)
        return result;

    /* Equal numbers differ in a zero's sign at most. */
    struct ir_value *x_bits = spirv_as_integer(b, x);
    struct ir_value *merged =
        ir_alu(b, op == IR_OP_fmin ? IR_OP_ior : IR_OP_iand, x_bits, spirv_as_integer(b, y), NULL);
    merged = ir_bitcast(b, merged, x->type);
    return ir_select(b, ir_feq(b, x, y), merged, result);
}

/* Raises the first operand to the next, or lowers it to the next, or both in turn. */
static void emit_bounds(struct spirv_parser *p, bool ignores_nan, bool raises, bool lowers)
{
    struct spirv_numbers x = spirv_read(p, X, SPIRV_AS_FLOAT);
    const struct spirv_numbers y = spirv_read_like(p, Y, SPIRV_AS_FLOAT, &x);
    const struct spirv_numbers high = raises && lowers ? spirv_read_like(p, Z, SPIRV_AS_FLOAT, &x) : y;
    const struct ordering ordering = {ignores_nan, !(spirv_fast_math(p, x.bits) & SpvFPFastMathModeNSZMask)};
    for (uint32_t i = 0; i < x.count; i++) {
        if (raises)
            x.at[i] = extreme(&p->b, IR_OP_fmax, ordering, x.at[i], y.at[i]);
        if (lowers)
            x.at[i] = extreme(&p->b, IR_OP_fmin, ordering, x.at[i], high.at[i]);
    }
    spirv_write(p, &x);
}

static struct ir_value *step(struct ir_builder *b, struct ir_value *edge, struct ir_value *x)
{
    return ir_select(b, ir_flt(b, x, edge), ir_float_like(b, x, 0), ir_float_like(b, x, 1));
}

static struct ir_value *smooth_step(struct ir_builder *b, struct ir_value *low, struct ir_value *high,
                                    struct ir_value *x)
{
    struct ir_value *range = ir_fsub(b, high, low);
    struct ir_value *t = ir_saturate(b, ir_fdiv(b, ir_fsub(b, x, low), range));
    struct ir_value *slope = ir_ffma(b, t, ir_float_like(b, t, -2), ir_float_like(b, t, 3));
    return ir_fmul(b, ir_fmul(b, t, t), slope);
}

/* Both forms give exactly x at 0 and y at 1. */
static struct ir_value *fused_mix(struct ir_builder *b, struct ir_value *x, struct ir_value *y, struct ir_value *a)
{
    return ir_ffma(b, y, a, ir_ffma(b, ir_fneg(b, a), x, x));
}

static struct ir_value *plain_mix(struct ir_builder *b, struct ir_value *x, struct ir_value *y, struct ir_value *a)
{
    return spirv_multiply_add(b, false, y, a, ir_fmul(b, x, ir_fsub(b, ir_float_like(b, a, 1), a)));
}

static spirv_unary_fn *transcendental(uint32_t instruction)
{
    switch (instruction) {
    case GLSLstd450Sin: return lower_sin;
    case GLSLstd450Cos: return lower_cos;
    case GLSLstd450Tan: return lower_tan;
    case GLSLstd450Asin: return lower_asin;
    case GLSLstd450Acos: return lower_acos;
    case GLSLstd450Atan: return lower_atan;
    case GLSLstd450Sinh: return lower_sinh;
    case GLSLstd450Cosh: return lower_cosh;
    case GLSLstd450Tanh: return lower_tanh;
    case GLSLstd450Asinh: return lower_asinh;
    case GLSLstd450Acosh: return lower_acosh;
    case GLSLstd450Atanh: return lower_atanh;
    case GLSLstd450Exp: return lower_exp;
    case GLSLstd450Log: return lower_log;
    case GLSLstd450Exp2: return lower_exp2;
    case GLSLstd450Log2: return lower_log2;
    default: return NULL;
    }
}

static bool emit_transcendental(struct spirv_parser *p, uint32_t instruction)
{
    spirv_unary_fn *fn = transcendental(instruction);
    if (!fn && instruction != GLSLstd450Atan2 && instruction != GLSLstd450Pow)
        return false;
    SPIRV_REQUIRE(p, spirv_read(p, X, SPIRV_AS_FLOAT).bits <= 32, "this function does not take doubles");
    if (fn)
        spirv_map1(p, X, SPIRV_AS_FLOAT, fn);
    else
        spirv_map2(p, X, SPIRV_AS_FLOAT, instruction == GLSLstd450Pow ? lower_pow : lower_atan2);
    return true;
}

/* The second result goes to a pointer, or into a struct with the first. */
static void write_both(struct spirv_parser *p, bool to_pointer, const struct spirv_numbers *first,
                       struct spirv_numbers *second)
{
    if (!to_pointer) {
        spirv_write_pair(p, first, second);
        return;
    }
    const struct spirv_pointer pointer = spirv_pointer_operand(p, Y);
    SPIRV_REQUIRE(p, pointer.type->scalar, "its pointer is not to numbers");
    for (uint32_t i = 0; i < second->count; i++)
        second->at[i] = spirv_narrow(p, second->at[i], pointer.type->scalar);
    spirv_check_parts(p, pointer.type, second->at, second->count);
    spirv_store(p, &pointer, second->at);
    spirv_write(p, first);
}

static void emit_modf(struct spirv_parser *p, bool to_pointer)
{
    struct ir_builder *b = &p->b;
    struct spirv_numbers x = spirv_read(p, X, SPIRV_AS_FLOAT), whole = x;
    for (uint32_t i = 0; i < x.count; i++) {
        whole.at[i] = ir_ftrunc(b, x.at[i]);
        struct ir_value *rest = ir_fsub(b, x.at[i], whole.at[i]);
        rest = ir_select(b, lower_isinf(b, x.at[i]), ir_float_like(b, rest, 0), rest);
        x.at[i] = lower_copysign(b, rest, x.at[i]);
    }
    write_both(p, to_pointer, &x, &whole);
}

static void emit_frexp(struct spirv_parser *p, bool to_pointer)
{
    struct spirv_numbers x = spirv_read(p, X, SPIRV_AS_FLOAT), exponent = x;
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = lower_frexp(&p->b, x.at[i], &exponent.at[i]);
    write_both(p, to_pointer, &x, &exponent);
}

static void emit_ldexp(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    struct spirv_numbers x = spirv_read(p, X, SPIRV_AS_FLOAT);
    const struct spirv_numbers exponent = spirv_read(p, Y, SPIRV_AS_SIGNED);
    SPIRV_REQUIRE(p, exponent.count == x.count, "its operands differ in size");
    for (uint32_t i = 0; i < x.count; i++) {
        struct ir_value *e = exponent.at[i];
        if (exponent.bits == 64)
            e = ir_narrow(b, ir_iclamp(b, e, ir_int_like(b, e, INT32_MIN), ir_int_like(b, e, INT32_MAX)));
        x.at[i] = lower_ldexp(b, x.at[i], e);
    }
    spirv_write(p, &x);
}

static void emit_find(struct spirv_parser *p, uint32_t instruction)
{
    struct ir_builder *b = &p->b;
    struct spirv_numbers x = spirv_read(p, X, instruction == GLSLstd450FindSMsb ? SPIRV_AS_SIGNED : SPIRV_AS_UNSIGNED);
    for (uint32_t i = 0; i < x.count; i++) {
        struct ir_value *bits = x.at[i];
        if (instruction == GLSLstd450FindILsb)
            bits = ir_iand(b, bits, ir_ineg(b, bits));
        else if (instruction == GLSLstd450FindSMsb)
            bits = ir_ixor(b, bits, ir_ishr_imm(b, bits, MAX(x.bits, 32) - 1));
        x.at[i] = spirv_resize(b, lower_highest_bit(b, bits), spirv_result_scalar(p)->bits, true);
    }
    spirv_write(p, &x);
}

enum encoding { UNORM, SNORM, HALF };

static double largest_code(enum encoding encoding, uint32_t bits)
{
    return (1 << (encoding == SNORM ? bits - 1 : bits)) - 1;
}

static void emit_pack(struct spirv_parser *p, enum encoding encoding, uint32_t bits)
{
    struct ir_builder *b = &p->b;
    struct spirv_numbers x = spirv_read_sized(p, X, SPIRV_AS_FLOAT, 32 / bits, 32);
    for (uint32_t i = 0; i < x.count; i++) {
        if (encoding == HALF) {
            x.at[i] = ir_f2half(b, x.at[i]);
            continue;
        }
        struct ir_value *unit = ir_fclamp(b, x.at[i], ir_f32(b, encoding == SNORM ? -1.0F : 0.0F), ir_f32(b, 1));
        x.at[i] = ir_ubits(b, ir_round2i32(b, ir_fmul_imm(b, unit, largest_code(encoding, bits))), 0, bits);
    }
    spirv_define(p, spirv_repack(p, x.at, bits, 32, 32), 1);
}

static void emit_unpack(struct spirv_parser *p, enum encoding encoding, uint32_t bits)
{
    struct ir_builder *b = &p->b;
    struct ir_value *packed = spirv_read_sized(p, X, SPIRV_AS_UNSIGNED, 1, 32).at[0];
    struct spirv_numbers x = {.count = 32 / bits};
    for (uint32_t i = 0; i < x.count; i++) {
        struct ir_value *code =
            encoding == SNORM ? ir_ibits(b, packed, i * bits, bits) : ir_ubits(b, packed, i * bits, bits);
        x.at[i] =
            encoding == HALF ? ir_half2f(b, code) : ir_fdiv_imm(b, ir_i2f32(b, code), largest_code(encoding, bits));
        if (encoding == SNORM)
            x.at[i] = ir_fmax_imm(b, x.at[i], -1);
    }
    spirv_write(p, &x);
}

static bool emit_packing(struct spirv_parser *p, uint32_t instruction)
{
    switch (instruction) {
    case GLSLstd450PackSnorm4x8: emit_pack(p, SNORM, 8); break;
    case GLSLstd450PackUnorm4x8: emit_pack(p, UNORM, 8); break;
    case GLSLstd450PackSnorm2x16: emit_pack(p, SNORM, 16); break;
    case GLSLstd450PackUnorm2x16: emit_pack(p, UNORM, 16); break;
    case GLSLstd450PackHalf2x16: emit_pack(p, HALF, 16); break;
    case GLSLstd450UnpackSnorm4x8: emit_unpack(p, SNORM, 8); break;
    case GLSLstd450UnpackUnorm4x8: emit_unpack(p, UNORM, 8); break;
    case GLSLstd450UnpackSnorm2x16: emit_unpack(p, SNORM, 16); break;
    case GLSLstd450UnpackUnorm2x16: emit_unpack(p, UNORM, 16); break;
    case GLSLstd450UnpackHalf2x16: emit_unpack(p, HALF, 16); break;
    case GLSLstd450PackDouble2x32:
    case GLSLstd450UnpackDouble2x32: spirv_emit_bitcast(p, X); break;
    default: return false;
    }
    return true;
}

bool spirv_emit_glsl(struct spirv_parser *p, uint32_t instruction)
{
    switch (instruction) {
    case GLSLstd450Round:
    case GLSLstd450RoundEven: spirv_map1(p, X, SPIRV_AS_FLOAT, ir_fround); break;
    case GLSLstd450Trunc: spirv_map1(p, X, SPIRV_AS_FLOAT, ir_ftrunc); break;
    case GLSLstd450Floor: spirv_map1(p, X, SPIRV_AS_FLOAT, ir_ffloor); break;
    case GLSLstd450Ceil: spirv_map1(p, X, SPIRV_AS_FLOAT, ir_fceil); break;
    case GLSLstd450Fract: emit_fraction(p); break;
    case GLSLstd450FAbs: spirv_map1(p, X, SPIRV_AS_FLOAT, ir_fabs); break;
    case GLSLstd450SAbs: spirv_map1(p, X, SPIRV_AS_SIGNED, ir_iabs); break;
    case GLSLstd450FSign: spirv_map1(p, X, SPIRV_AS_FLOAT, float_sign); break;
    case GLSLstd450SSign: spirv_map1(p, X, SPIRV_AS_SIGNED, integer_sign); break;
    case GLSLstd450Radians: spirv_map1(p, X, SPIRV_AS_FLOAT, radians); break;
    case GLSLstd450Degrees: spirv_map1(p, X, SPIRV_AS_FLOAT, degrees); break;
    case GLSLstd450Sqrt: spirv_map1(p, X, SPIRV_AS_FLOAT, ir_fsqrt); break;
    case GLSLstd450InverseSqrt: spirv_map1(p, X, SPIRV_AS_FLOAT, lower_inverse_sqrt); break;
    case GLSLstd450FMin: emit_bounds(p, false, false, true); break;
    case GLSLstd450FMax: emit_bounds(p, false, true, false); break;
    case GLSLstd450NMin: emit_bounds(p, true, false, true); break;
    case GLSLstd450NMax: emit_bounds(p, true, true, false); break;
    case GLSLstd450UMin: spirv_map2(p, X, SPIRV_AS_UNSIGNED, ir_umin); break;
    case GLSLstd450UMax: spirv_map2(p, X, SPIRV_AS_UNSIGNED, ir_umax); break;
    case GLSLstd450SMin: spirv_map2(p, X, SPIRV_AS_SIGNED, ir_imin); break;
    case GLSLstd450SMax: spirv_map2(p, X, SPIRV_AS_SIGNED, ir_imax); break;
    case GLSLstd450Step: spirv_map2(p, X, SPIRV_AS_FLOAT, step); break;
    case GLSLstd450FClamp: emit_bounds(p, false, true, true); break;
    case GLSLstd450NClamp: emit_bounds(p, true, true, true); break;
    case GLSLstd450UClamp: spirv_map3(p, X, SPIRV_AS_UNSIGNED, unsigned_clamp); break;
    case GLSLstd450SClamp: spirv_map3(p, X, SPIRV_AS_SIGNED, ir_iclamp); break;
    case GLSLstd450SmoothStep: spirv_map3(p, X, SPIRV_AS_FLOAT, smooth_step); break;
    case GLSLstd450Fma: spirv_map3(p, X, SPIRV_AS_FLOAT, ir_ffma); break;
    case GLSLstd450FMix:
        spirv_map3(p, X, SPIRV_AS_FLOAT, spirv_may_contract(p, spirv_result_scalar(p)->bits) ? fused_mix : plain_mix);
        break;
    case GLSLstd450Modf:
    case GLSLstd450ModfStruct: emit_modf(p, instruction == GLSLstd450Modf); break;
    case GLSLstd450Frexp:
    case GLSLstd450FrexpStruct: emit_frexp(p, instruction == GLSLstd450Frexp); break;
    case GLSLstd450Ldexp: emit_ldexp(p); break;
    case GLSLstd450FindILsb:
    case GLSLstd450FindSMsb:
    case GLSLstd450FindUMsb: emit_find(p, instruction); break;
    default:
        return emit_transcendental(p, instruction) || spirv_emit_glsl_geometric(p, instruction) ||
               emit_packing(p, instruction) || spirv_emit_glsl_interpolation(p, instruction);
    }
    return true;
}

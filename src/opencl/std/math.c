/* OpenCL.std: the math and common functions, component by component. Halves are worked out as floats. */
#include "compiler/lower/numbers/math.h"
#include "compiler/spirv/numbers/numbers.h"
#include "opencl/kernel/kernel.h"
#include "opencl/precise/precise.h"
#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/OpenCL.std.h>

enum { X = SPIRV_EXT_OPERANDS, Y, Z };

static struct ir_value *inverse_sqrt(struct ir_builder *b, struct ir_value *x)
{
    return opencl_reciprocal(b, ir_fsqrt(b, x));
}

static struct ir_value *round_half_away(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *magnitude = ir_fabs(b, x);
    struct ir_value *whole = ir_ffloor(b, magnitude);
    struct ir_value *rounds_down = ir_flt_imm(b, ir_fsub(b, magnitude, whole), 0.5);
    return lower_copysign(b, ir_select(b, rounds_down, whole, ir_fadd_imm(b, whole, 1)), x);
}

static struct ir_value *binary_exponent(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *exponent;
    lower_frexp(b, x, &exponent);
    return ir_isub_imm(b, exponent, 1);
}

static struct ir_value *integer_logb(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *exponent = binary_exponent(b, x);
    exponent = ir_select(b, ir_feq_imm(b, x, 0), ir_u32(b, (uint32_t)INT32_MIN), exponent);
    return ir_select(b, ir_flt_imm(b, ir_fabs(b, x), INFINITY), exponent, ir_u32(b, INT32_MAX));
}

static struct ir_value *float_logb(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *magnitude = ir_fabs(b, x);
    struct ir_value *exponent = ir_i2f64(b, binary_exponent(b, x));
    exponent = opencl_override(b, exponent, ir_feq_imm(b, x, 0), -INFINITY);
    return ir_select(b, ir_flt_imm(b, magnitude, INFINITY), exponent, magnitude);
}

static struct ir_value *sign(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *unit = lower_copysign(b, ir_float_like(b, x, 1), x);
    unit = ir_select(b, ir_feq_imm(b, x, 0), x, unit);
    return opencl_override(b, unit, ir_isnan(b, x), 0);
}

static struct ir_value *degrees(struct ir_builder *b, struct ir_value *x)
{
    return ir_fmul_imm(b, x, 180 / M_PI);
}

static struct ir_value *radians(struct ir_builder *b, struct ir_value *x)
{
    return ir_fmul_imm(b, x, M_PI / 180);
}

static struct ir_value *positive_difference(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    struct ir_value *difference = ir_fsub(b, x, y);
    return opencl_override(b, difference, ir_fle(b, x, y), 0);
}

/* The one of larger magnitude, or of smaller, or else `tie`. */
static struct ir_value *by_magnitude(struct ir_builder *b, struct ir_value *x, struct ir_value *y, struct ir_value *tie,
                                     bool larger)
{
    struct ir_value *x_size = ir_fabs(b, x);
    struct ir_value *y_size = ir_fabs(b, y);
    struct ir_value *result = ir_select(b, ir_flt(b, x_size, y_size), larger ? y : x, tie);
    return ir_select(b, ir_flt(b, y_size, x_size), larger ? x : y, result);
}

static struct ir_value *max_magnitude(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    return by_magnitude(b, x, y, lower_nmax(b, x, y), true);
}

static struct ir_value *min_magnitude(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    return by_magnitude(b, x, y, lower_nmin(b, x, y), false);
}

static struct ir_value *nearest_remainder(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    struct ir_value *quotient;
    return opencl_precise_remquo(b, x, y, &quotient);
}

enum {
    IN_DOUBLE = 1 << 0,
    IN_HALF_TURNS = 1 << 1,   /* The result is divided by pi. */
    INTEGER_OPERAND = 1 << 2, /* The second. */
    FLOAT_ONLY = 1 << 3,
};

struct function {
    opencl_unary_fn *unary;
    opencl_binary_fn *binary;
    uint32_t flags;
};

static struct function unary(opencl_unary_fn *fn, uint32_t flags)
{
    return (struct function){.unary = fn, .flags = flags};
}

static struct function binary(opencl_binary_fn *fn, uint32_t flags)
{
    return (struct function){.binary = fn, .flags = flags};
}

/* The precision of the native functions is ours to choose. They are a shader's, where that has them. */
static struct function native_function(uint32_t instruction)
{
    switch (instruction) {
    case OpenCLstd_Native_cos: return unary(lower_cos, FLOAT_ONLY);
    case OpenCLstd_Native_sin: return unary(lower_sin, FLOAT_ONLY);
    case OpenCLstd_Native_tan: return unary(lower_tan, FLOAT_ONLY);
    case OpenCLstd_Native_exp: return unary(lower_exp, FLOAT_ONLY);
    case OpenCLstd_Native_exp2: return unary(lower_exp2, FLOAT_ONLY);
    case OpenCLstd_Native_log: return unary(lower_log, FLOAT_ONLY);
    case OpenCLstd_Native_log2: return unary(lower_log2, FLOAT_ONLY);
    case OpenCLstd_Native_powr: return binary(lower_pow, FLOAT_ONLY);
    case OpenCLstd_Native_rsqrt: return unary(lower_inverse_sqrt, 0);
    default: return (struct function){0};
    }
}

static struct function transcendental_function(uint32_t instruction)
{
    switch (instruction) {
    case OpenCLstd_Acos: return unary(opencl_precise_acos, IN_DOUBLE);
    case OpenCLstd_Acospi: return unary(opencl_precise_acos, IN_DOUBLE | IN_HALF_TURNS);
    case OpenCLstd_Asin: return unary(opencl_precise_asin, IN_DOUBLE);
    case OpenCLstd_Asinpi: return unary(opencl_precise_asin, IN_DOUBLE | IN_HALF_TURNS);
    case OpenCLstd_Atan: return unary(opencl_precise_atan, IN_DOUBLE);
    case OpenCLstd_Atanpi: return unary(opencl_precise_atan, IN_DOUBLE | IN_HALF_TURNS);
    case OpenCLstd_Atan2: return binary(opencl_precise_atan2, IN_DOUBLE);
    case OpenCLstd_Atan2pi: return binary(opencl_precise_atan2, IN_DOUBLE | IN_HALF_TURNS);
    case OpenCLstd_Acosh: return unary(opencl_precise_acosh, 0);
    case OpenCLstd_Asinh: return unary(opencl_precise_asinh, 0);
    case OpenCLstd_Atanh: return unary(opencl_precise_atanh, 0);
    case OpenCLstd_Cosh: return unary(opencl_precise_cosh, 0);
    case OpenCLstd_Sinh: return unary(opencl_precise_sinh, 0);
    case OpenCLstd_Tanh: return unary(opencl_precise_tanh, 0);
    case OpenCLstd_Cospi: return unary(opencl_precise_cospi, 0);
    case OpenCLstd_Sinpi: return unary(opencl_precise_sinpi, 0);
    case OpenCLstd_Tanpi: return unary(opencl_precise_tanpi, 0);
    case OpenCLstd_Cos:
    case OpenCLstd_Half_cos: return unary(opencl_precise_cos, 0);
    case OpenCLstd_Sin:
    case OpenCLstd_Half_sin: return unary(opencl_precise_sin, 0);
    case OpenCLstd_Tan:
    case OpenCLstd_Half_tan: return unary(opencl_precise_tan, 0);
    case OpenCLstd_Exp:
    case OpenCLstd_Half_exp: return unary(opencl_precise_exp, 0);
    case OpenCLstd_Exp2:
    case OpenCLstd_Half_exp2: return unary(opencl_precise_exp2, 0);
    case OpenCLstd_Exp10:
    case OpenCLstd_Half_exp10:
    case OpenCLstd_Native_exp10: return unary(opencl_precise_exp10, 0);
    case OpenCLstd_Expm1: return unary(opencl_precise_expm1, 0);
    case OpenCLstd_Log:
    case OpenCLstd_Half_log: return unary(opencl_precise_log, 0);
    case OpenCLstd_Log2:
    case OpenCLstd_Half_log2: return unary(opencl_precise_log2, 0);
    case OpenCLstd_Log10:
    case OpenCLstd_Half_log10:
    case OpenCLstd_Native_log10: return unary(opencl_precise_log10, 0);
    case OpenCLstd_Log1p: return unary(opencl_precise_log1p, 0);
    case OpenCLstd_Pow: return binary(opencl_precise_pow, IN_DOUBLE);
    case OpenCLstd_Pown: return binary(opencl_precise_pow, IN_DOUBLE | INTEGER_OPERAND);
    case OpenCLstd_Powr:
    case OpenCLstd_Half_powr: return binary(opencl_precise_powr, IN_DOUBLE);
    case OpenCLstd_Rootn: return binary(opencl_precise_rootn, IN_DOUBLE | INTEGER_OPERAND);
    case OpenCLstd_Cbrt: return unary(opencl_precise_cbrt, IN_DOUBLE);
    case OpenCLstd_Erf: return unary(opencl_precise_erf, IN_DOUBLE);
    case OpenCLstd_Erfc: return unary(opencl_precise_erfc, IN_DOUBLE);
    case OpenCLstd_Lgamma: return unary(opencl_precise_lgamma, IN_DOUBLE);
    case OpenCLstd_Tgamma: return unary(opencl_precise_tgamma, IN_DOUBLE);
    default: return native_function(instruction);
    }
}

static struct function find_function(uint32_t instruction)
{
    switch (instruction) {
    case OpenCLstd_Ceil: return unary(ir_fceil, 0);
    case OpenCLstd_Floor: return unary(ir_ffloor, 0);
    case OpenCLstd_Trunc: return unary(ir_ftrunc, 0);
    case OpenCLstd_Rint: return unary(ir_fround, 0);
    case OpenCLstd_Round: return unary(round_half_away, 0);
    case OpenCLstd_Fabs: return unary(ir_fabs, 0);
    case OpenCLstd_Sign: return unary(sign, 0);
    case OpenCLstd_Degrees: return unary(degrees, 0);
    case OpenCLstd_Radians: return unary(radians, 0);
    case OpenCLstd_Ilogb: return unary(integer_logb, 0);
    case OpenCLstd_Logb: return unary(float_logb, IN_DOUBLE);
    case OpenCLstd_Sqrt:
    case OpenCLstd_Half_sqrt:
    case OpenCLstd_Native_sqrt: return unary(ir_fsqrt, 0);
    case OpenCLstd_Rsqrt:
    case OpenCLstd_Half_rsqrt: return unary(inverse_sqrt, 0);
    case OpenCLstd_Half_recip:
    case OpenCLstd_Native_recip: return unary(opencl_reciprocal, 0);
    case OpenCLstd_Half_divide:
    case OpenCLstd_Native_divide: return binary(ir_fdiv, 0);
    case OpenCLstd_Copysign: return binary(lower_copysign, 0);
    case OpenCLstd_Fdim: return binary(positive_difference, 0);
    case OpenCLstd_Fmax: return binary(lower_nmax, 0);
    case OpenCLstd_Fmin: return binary(lower_nmin, 0);
    case OpenCLstd_Maxmag: return binary(max_magnitude, 0);
    case OpenCLstd_Minmag: return binary(min_magnitude, 0);
    case OpenCLstd_Fmod: return binary(opencl_precise_fmod, IN_DOUBLE);
    case OpenCLstd_Remainder: return binary(nearest_remainder, IN_DOUBLE);
    case OpenCLstd_Hypot: return binary(opencl_precise_hypot, IN_DOUBLE);
    default: return transcendental_function(instruction);
    }
}

static struct ir_value *as_float(struct ir_builder *b, struct ir_value *x, uint32_t bits)
{
    return opencl_round_float(b, x, MAX(bits, 32), SpvFPRoundingModeRTE);
}

static void emit_function(struct spirv_parser *p, struct function function)
{
    struct ir_builder *b = &p->b;
    struct spirv_numbers x = spirv_read(p, X, SPIRV_AS_FLOAT), y = x;
    const uint32_t bits = function.flags & IN_DOUBLE ? 64 : function.flags & FLOAT_ONLY ? 32 : x.bits;
    if (function.flags & INTEGER_OPERAND)
        y = spirv_read_sized(p, Y, SPIRV_AS_SIGNED, x.count, 32);
    else if (function.binary)
        y = spirv_read_like(p, Y, SPIRV_AS_FLOAT, &x);

    for (uint32_t i = 0; i < x.count; i++) {
        struct ir_value *first = as_float(b, x.at[i], bits);
        struct ir_value *second = function.flags & INTEGER_OPERAND ? ir_i2f64(b, y.at[i]) : as_float(b, y.at[i], bits);
        struct ir_value *result = function.binary ? function.binary(b, first, second) : function.unary(b, first);
        if (function.flags & IN_HALF_TURNS)
            result = ir_fdiv_imm(b, result, M_PI);
        x.at[i] = ir_type_is_float(result->type) ? as_float(b, result, x.bits) : result;
    }
    spirv_write(p, &x);
}

/* A function with a second result, which goes through a pointer. */
struct results {
    struct ir_value *first, *second;
};

static struct results split_fraction(struct ir_builder *b, struct ir_value *x, uint32_t bits)
{
    const double below_one = 1 - (bits == 16 ? 0x1p-11 : bits == 32 ? 0x1p-24 : 0x1p-53);
    struct ir_value *whole = ir_ffloor(b, x);
    struct ir_value *fraction = ir_fmin(b, ir_float_like(b, x, below_one), ir_fsub(b, x, whole));
    struct ir_value *zero = lower_copysign(b, ir_float_like(b, x, 0), x);
    struct ir_value *is_zero = ir_feq_imm(b, x, 0);
    return (struct results){ir_select(b, ir_ior(b, is_zero, lower_isinf(b, x)), zero, fraction), whole};
}

static struct results two_results(struct ir_builder *b, uint32_t instruction, struct ir_value *x, struct ir_value *y,
                                  uint32_t bits)
{
    struct results results;
    switch (instruction) {
    case OpenCLstd_Fract: return split_fraction(b, x, bits);
    case OpenCLstd_Modf:
        results.second = ir_ftrunc(b, x);
        results.first = ir_fsub(b, x, results.second);
        results.first = lower_copysign(b, opencl_override(b, results.first, lower_isinf(b, x), 0), x);
        break;
    case OpenCLstd_Frexp: {
        results.first = lower_frexp(b, x, &results.second);
        struct ir_value *is_finite = ir_flt_imm(b, ir_fabs(b, x), INFINITY);
        results.first = ir_select(b, is_finite, results.first, x);
        results.second = ir_select(b, is_finite, results.second, ir_u32(b, 0));
        break;
    }
    case OpenCLstd_Sincos:
        results.first = opencl_precise_sin(b, x);
        results.second = opencl_precise_cos(b, x);
        break;
    case OpenCLstd_Lgamma_r:
        results.first = opencl_precise_lgamma(b, as_float(b, x, 64));
        results.second = opencl_precise_gamma_sign(b, as_float(b, x, 64));
        break;
    default: x = as_float(b, x, 64); results.first = opencl_precise_remquo(b, x, as_float(b, y, 64), &results.second);
    }
    results.first = as_float(b, results.first, bits);
    return results;
}

static void emit_two_results(struct spirv_parser *p, uint32_t instruction)
{
    const bool is_binary = instruction == OpenCLstd_Remquo;
    struct spirv_numbers x = spirv_read(p, X, SPIRV_AS_FLOAT);
    const struct spirv_numbers y = is_binary ? spirv_read_like(p, Y, SPIRV_AS_FLOAT, &x) : x;
    const struct spirv_type *type;
    const struct opencl_pointer pointer = opencl_read_pointer(p, is_binary ? Z : Y, &type);
    SPIRV_REQUIRE(p, type->scalar, "its pointer is not to numbers");

    struct ir_value *seconds[SPIRV_MAX_NUMBERS];
    for (uint32_t i = 0; i < x.count; i++) {
        const struct results results = two_results(&p->b, instruction, x.at[i], y.at[i], x.bits);
        x.at[i] = results.first;
        seconds[i] = spirv_narrow(p, results.second, type->scalar);
    }
    spirv_check_parts(p, type, seconds, x.count);
    opencl_store(p, pointer, type, seconds, 0, OPENCL_WRITES);
    spirv_write(p, &x);
}

/* On the bits, which for floats of one sign count up with the magnitude. */
static void emit_next_after(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    const struct spirv_numbers x = spirv_read(p, X, SPIRV_AS_FLOAT), y = spirv_read_like(p, Y, SPIRV_AS_FLOAT, &x);
    struct ir_value **from = spirv_operand(p, X).parts, **toward = spirv_operand(p, Y).parts;
    struct ir_value **parts = spirv_new_parts(p, x.count);
    for (uint32_t i = 0; i < x.count; i++) {
        struct ir_value *bits = spirv_as_integer(b, from[i]);
        struct ir_value *goal = spirv_as_integer(b, toward[i]);
        struct ir_value *rises = ir_flt(b, x.at[i], y.at[i]);
        struct ir_value *grows = ir_ixor(b, rises, opencl_has_minus(b, x.at[i]));
        struct ir_value *next =
            ir_iadd(b, bits, ir_select(b, grows, ir_int_like(b, bits, 1), ir_int_like(b, bits, -1)));
        struct ir_value *smallest = ir_ior_imm(b, ir_iand_imm(b, goal, (int64_t)(UINT64_C(1) << (x.bits - 1))), 1);
        next = ir_select(b, ir_feq_imm(b, x.at[i], 0), smallest, next);
        next = ir_select(b, ir_feq(b, x.at[i], y.at[i]), goal, next);
        next = ir_select(b, ir_isnan(b, y.at[i]), goal, next);
        parts[i] = ir_bitcast(b, ir_select(b, ir_isnan(b, x.at[i]), bits, next), from[i]->type);
    }
    spirv_define(p, parts, x.count);
}

static void emit_nan(struct spirv_parser *p)
{
    const struct spirv_type *scalar = spirv_result_scalar(p);
    const uint64_t quiet = scalar->bits == 16 ? 0x7e00 : scalar->bits == 32 ? 0x7fc00000 : UINT64_C(0x7ff8) << 48;
    const struct spirv_numbers codes = spirv_read(p, X, SPIRV_AS_UNSIGNED);
    SPIRV_REQUIRE(p, scalar->kind == SPIRV_FLOAT && codes.bits == scalar->bits, "its result is not a float as wide");
    struct ir_value **parts = spirv_new_parts(p, codes.count);
    for (uint32_t i = 0; i < codes.count; i++)
        parts[i] = ir_bitcast(&p->b, ir_ior_imm(&p->b, codes.at[i], (int64_t)quiet), spirv_ir_type(scalar));
    spirv_define(p, parts, codes.count);
}

/* The common functions are GLSL's, operand for operand. */
static bool emit_common(struct spirv_parser *p, uint32_t instruction)
{
    switch (instruction) {
    case OpenCLstd_FClamp: return spirv_emit_glsl(p, GLSLstd450NClamp);
    case OpenCLstd_FMax_common: return spirv_emit_glsl(p, GLSLstd450FMax);
    case OpenCLstd_FMin_common: return spirv_emit_glsl(p, GLSLstd450FMin);
    case OpenCLstd_Mix: return spirv_emit_glsl(p, GLSLstd450FMix);
    case OpenCLstd_Step: return spirv_emit_glsl(p, GLSLstd450Step);
    case OpenCLstd_Smoothstep: return spirv_emit_glsl(p, GLSLstd450SmoothStep);
    default: return false;
    }
}

static void emit_ldexp(struct spirv_parser *p)
{
    struct spirv_numbers x = spirv_read(p, X, SPIRV_AS_FLOAT);
    const struct spirv_numbers exponent = spirv_read_words(p, Y, SPIRV_AS_SIGNED);
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = lower_ldexp(&p->b, x.at[i], exponent.at[i % exponent.count]);
    spirv_write(p, &x);
}

/* A sum of halves that was rounded to a float could round again the wrong way. As a double it cannot. */
static void emit_fma(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    const struct spirv_numbers x = spirv_read(p, X, SPIRV_AS_FLOAT), y = spirv_read_like(p, Y, SPIRV_AS_FLOAT, &x),
                               z = spirv_read_like(p, Z, SPIRV_AS_FLOAT, &x);
    const uint32_t bits = x.bits == 32 ? 32 : 64;
    struct ir_value **parts = spirv_new_parts(p, x.count);
    for (uint32_t i = 0; i < x.count; i++) {
        struct ir_value *first = as_float(b, x.at[i], bits);
        struct ir_value *second = as_float(b, y.at[i], bits);
        struct ir_value *sum = ir_ffma(b, first, second, as_float(b, z.at[i], bits));
        parts[i] = opencl_round_float(b, sum, x.bits, SpvFPRoundingModeRTE);
    }
    spirv_define(p, parts, x.count);
}

bool opencl_emit_std_math(struct spirv_parser *p, uint32_t instruction)
{
    const struct function function = find_function(instruction);
    if (function.unary || function.binary) {
        emit_function(p, function);
        return true;
    }
    switch (instruction) {
    case OpenCLstd_Fract:
    case OpenCLstd_Modf:
    case OpenCLstd_Frexp:
    case OpenCLstd_Sincos:
    case OpenCLstd_Lgamma_r:
    case OpenCLstd_Remquo: emit_two_results(p, instruction); return true;
    case OpenCLstd_Fma:
    case OpenCLstd_Mad: emit_fma(p); return true;
    case OpenCLstd_Ldexp: emit_ldexp(p); return true;
    case OpenCLstd_Nextafter: emit_next_after(p); return true;
    case OpenCLstd_Nan: emit_nan(p); return true;
    default: return emit_common(p, instruction);
    }
}

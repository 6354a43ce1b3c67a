/* OpenCL.std: the geometric functions, selections and shuffles. */
#include "compiler/lower/numbers/math.h"
#include "compiler/spirv/numbers/numbers.h"
#include "opencl/kernel/kernel.h"
#include "opencl/precise/precise.h"
#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/OpenCL.std.h>

enum { X = SPIRV_EXT_OPERANDS, Y, Z };

/* A power of two that brings the vector's squares well inside the range of floats. */
static struct ir_value *safe_scale(struct ir_builder *b, const struct spirv_numbers *x)
{
    const bool wide = x->bits == 64;
    struct ir_value *largest = ir_fabs(b, x->at[0]);
    for (uint32_t i = 1; i < x->count; i++)
        largest = ir_fmax(b, largest, ir_fabs(b, x->at[i]));
    struct ir_value *is_large = ir_flt(b, ir_float_like(b, largest, wide ? 0x1p500 : 0x1p60), largest);
    struct ir_value *scale = opencl_override(b, ir_float_like(b, largest, 1), is_large, wide ? 0x1p-600 : 0x1p-70);
    return opencl_override(b, scale, ir_flt_imm(b, largest, wide ? 0x1p-450 : 0x1p-45), wide ? 0x1p600 : 0x1p100);
}

/* Scales the vector, and returns its length after that. */
static struct ir_value *scaled_length(struct ir_builder *b, struct spirv_numbers *x, struct ir_value *scale)
{
    struct ir_value *sum = NULL;
    for (uint32_t i = 0; i < x->count; i++) {
        x->at[i] = ir_fmul(b, x->at[i], scale);
        sum = sum ? ir_ffma(b, x->at[i], x->at[i], sum) : ir_fmul(b, x->at[i], x->at[i]);
    }
    return ir_fsqrt(b, sum);
}

static void emit_length(struct spirv_parser *p, bool of_difference)
{
    struct ir_builder *b = &p->b;
    struct spirv_numbers x = spirv_read(p, X, SPIRV_AS_FLOAT);
    if (of_difference) {
        const struct spirv_numbers y = spirv_read_like(p, Y, SPIRV_AS_FLOAT, &x);
        for (uint32_t i = 0; i < x.count; i++)
            x.at[i] = ir_fsub(b, x.at[i], y.at[i]);
    }
    struct ir_value *scale = safe_scale(b, &x);
    spirv_write_scalar(p, ir_fdiv(b, scaled_length(b, &x, scale), scale));
}

/* Where there are infinite components, they count as 1 and the others as 0. */
static void tame_infinities(struct ir_builder *b, struct spirv_numbers *x)
{
    struct ir_value *any = ir_bool(b, false);
    for (uint32_t i = 0; i < x->count; i++)
        any = ir_ior(b, any, lower_isinf(b, x->at[i]));
    for (uint32_t i = 0; i < x->count; i++) {
        struct ir_value *zero = ir_fmul_imm(b, x->at[i], 0);
        struct ir_value *unit = opencl_override(b, zero, lower_isinf(b, x->at[i]), 1);
        x->at[i] = ir_select(b, any, lower_copysign(b, unit, x->at[i]), x->at[i]);
    }
}

static void emit_normalize(struct spirv_parser *p, bool fast)
{
    struct ir_builder *b = &p->b;
    struct spirv_numbers x = spirv_read(p, X, SPIRV_AS_FLOAT);
    if (!fast)
        tame_infinities(b, &x);
    struct ir_value *length = scaled_length(b, &x, fast ? ir_float_like(b, x.at[0], 1) : safe_scale(b, &x));
    struct ir_value *inverse = opencl_reciprocal(b, opencl_override(b, length, ir_feq_imm(b, length, 0), 1));
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = ir_fmul(b, x.at[i], inverse);
    spirv_write(p, &x);
}

static void emit_cross(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    const struct spirv_numbers x = spirv_read(p, X, SPIRV_AS_FLOAT), y = spirv_read_like(p, Y, SPIRV_AS_FLOAT, &x);
    SPIRV_REQUIRE(p, x.count == 3 || x.count == 4, "its operands have three or four components");
    struct spirv_numbers result = {x.count, x.bits, {[3] = ir_float_like(b, x.at[0], 0)}};
    for (uint32_t i = 0; i < 3; i++) {
        struct ir_value *forward = ir_fmul(b, x.at[(i + 1) % 3], y.at[(i + 2) % 3]);
        result.at[i] = ir_fsub(b, forward, ir_fmul(b, x.at[(i + 2) % 3], y.at[(i + 1) % 3]));
    }
    spirv_write(p, &result);
}

static void emit_bit_select(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    const struct spirv_type *type = spirv_result_type(p), *scalar = spirv_result_scalar(p);
    struct ir_value **x = spirv_parts(p, X, type), **y = spirv_parts(p, Y, type), **mask = spirv_parts(p, Z, type);
    struct ir_value **parts = spirv_new_parts(p, type->part_count);
    SPIRV_REQUIRE(p, scalar->kind != SPIRV_BOOL, "its operands are not numbers");
    for (uint32_t i = 0; i < type->part_count; i++) {
        struct ir_value *first = spirv_as_integer(b, x[i]);
        struct ir_value *different = ir_ixor(b, first, spirv_as_integer(b, y[i]));
        struct ir_value *flipped = ir_iand(b, different, spirv_as_integer(b, mask[i]));
        parts[i] = ir_bitcast(b, ir_ixor(b, first, flipped), spirv_ir_type(scalar));
    }
    spirv_define(p, parts, type->part_count);
}

/* A scalar chooses by being other than zero, and a vector by the top bit of each component. */
static void emit_select(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    const struct spirv_type *type = spirv_result_type(p);
    const struct spirv_numbers choice = spirv_read(p, Z, SPIRV_AS_SIGNED);
    struct ir_value **x = spirv_parts(p, X, type), **y = spirv_parts(p, Y, type);
    SPIRV_REQUIRE(p, type->scalar && choice.count == type->part_count, "its operands differ in size");
    struct ir_value **parts = spirv_new_parts(p, choice.count);
    for (uint32_t i = 0; i < choice.count; i++) {
        struct ir_value *second = choice.count == 1 ? ir_ine_imm(b, choice.at[i], 0) : ir_ilt_imm(b, choice.at[i], 0);
        parts[i] = ir_select(b, second, y[i], x[i]);
    }
    spirv_define(p, parts, choice.count);
}

static void emit_shuffle(struct spirv_parser *p, uint32_t vector_count)
{
    struct ir_builder *b = &p->b;
    const struct spirv_type *type = spirv_operand(p, X).type;
    SPIRV_REQUIRE(p, type->kind == SPIRV_VECTOR && util_is_power_of_two(type->length),
                  "its operand does not have 2, 4, 8 or 16 components");
    struct ir_value **vectors[2] = {spirv_parts(p, X, type), spirv_parts(p, X + vector_count - 1, type)};
    const struct spirv_numbers mask = spirv_read_words(p, X + vector_count, SPIRV_AS_UNSIGNED);
    const uint32_t choices = vector_count * type->length;

    struct ir_value **parts = spirv_new_parts(p, mask.count);
    for (uint32_t i = 0; i < mask.count; i++) {
        struct ir_value *index = ir_iand_imm(b, mask.at[i], choices - 1);
        parts[i] = vectors[0][0];
        for (uint32_t k = 1; k < choices; k++)
            parts[i] = ir_select(b, ir_ieq_imm(b, index, k), vectors[k / type->length][k % type->length], parts[i]);
    }
    spirv_define(p, parts, mask.count);
}

bool opencl_emit_std_vector(struct spirv_parser *p, uint32_t instruction)
{
    switch (instruction) {
    case OpenCLstd_Cross: emit_cross(p); return true;
    case OpenCLstd_Length: emit_length(p, false); return true;
    case OpenCLstd_Distance: emit_length(p, true); return true;
    case OpenCLstd_Normalize: emit_normalize(p, false); return true;
    case OpenCLstd_Fast_length: return spirv_emit_glsl(p, GLSLstd450Length);
    case OpenCLstd_Fast_distance: return spirv_emit_glsl(p, GLSLstd450Distance);
    case OpenCLstd_Fast_normalize: emit_normalize(p, true); return true;
    case OpenCLstd_Bitselect: emit_bit_select(p); return true;
    case OpenCLstd_Select: emit_select(p); return true;
    case OpenCLstd_Shuffle: emit_shuffle(p, 1); return true;
    case OpenCLstd_Shuffle2: emit_shuffle(p, 2); return true;
    default: return false;
    }
}

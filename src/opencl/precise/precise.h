/* Mathematical functions within OpenCL's error bounds, for every input: denormals, infinities and NaNs included, with
 * the special cases of C99's Annex F. They cost several times what their kin in math.h do, which Vulkan's bounds let
 * take short cuts. Like those, they are made of core operations, and give the same bits everywhere. */
#pragma once
#include "compiler/ir/builder.h"

typedef struct ir_value *opencl_unary_fn(struct ir_builder *b, struct ir_value *x);
typedef struct ir_value *opencl_binary_fn(struct ir_builder *b, struct ir_value *x, struct ir_value *y);

/* F32 or F64. */
opencl_unary_fn opencl_precise_exp, opencl_precise_exp2, opencl_precise_exp10, opencl_precise_expm1;
opencl_unary_fn opencl_precise_log, opencl_precise_log2, opencl_precise_log10, opencl_precise_log1p;
opencl_unary_fn opencl_precise_sinh, opencl_precise_cosh, opencl_precise_tanh;
opencl_unary_fn opencl_precise_asinh, opencl_precise_acosh, opencl_precise_atanh;
opencl_unary_fn opencl_precise_sin, opencl_precise_cos, opencl_precise_tan;
opencl_unary_fn opencl_precise_sinpi, opencl_precise_cospi, opencl_precise_tanpi;

/* F64 only: a caller with floats widens them, and rounds the result. */
opencl_unary_fn opencl_precise_asin, opencl_precise_acos, opencl_precise_atan;
opencl_unary_fn opencl_precise_cbrt, opencl_precise_erf, opencl_precise_erfc, opencl_precise_tgamma,
    opencl_precise_lgamma;
/* The first operand of atan2 is the ordinate, and the second of rootn a whole number. */
opencl_binary_fn opencl_precise_atan2, opencl_precise_hypot, opencl_precise_pow, opencl_precise_powr,
    opencl_precise_rootn;

/* The sign of the gamma function, as a U32: 1, -1, or 0 at a pole. */
opencl_unary_fn opencl_precise_gamma_sign;

/* Exact. `quotient` gets a U32 with the quotient's sign and its lowest 31 bits. */
opencl_binary_fn opencl_precise_fmod;
struct ir_value *opencl_precise_remquo(struct ir_builder *b, struct ir_value *x, struct ir_value *y,
                                       struct ir_value **quotient);

/* `number` where the condition holds. */
static inline struct ir_value *opencl_override(struct ir_builder *b, struct ir_value *value, struct ir_value *condition,
                                               double number)
{
    return ir_select(b, condition, ir_float_like(b, value, number), value);
}

static inline struct ir_value *opencl_reciprocal(struct ir_builder *b, struct ir_value *x)
{
    return ir_fdiv(b, ir_float_like(b, x, 1), x);
}

/* True for minus zero too. */
static inline struct ir_value *opencl_has_minus(struct ir_builder *b, struct ir_value *x)
{
    return ir_ilt_imm(b, ir_bitcast(b, x, x->type == IR_F64 ? IR_U64 : IR_U32), 0);
}

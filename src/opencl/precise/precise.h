/* Mathematical functions within OpenCL's error bounds, for every input: denormals, infinities and NaNs included, with
 * the special cases of C99's Annex F. They cost several times what their kin in math.h do, which Vulkan's bounds let
 * take short cuts. Like those, they are made of core operations, and give the same bits everywhere. */
#pragma once
#include "compiler/ir/builder.h"

typedef struct ir_value *lower_unary_fn(struct ir_builder *b, struct ir_value *x);
typedef struct ir_value *lower_binary_fn(struct ir_builder *b, struct ir_value *x, struct ir_value *y);

/* F32 or F64. */
lower_unary_fn lower_precise_exp, lower_precise_exp2, lower_precise_exp10, lower_precise_expm1;
lower_unary_fn lower_precise_log, lower_precise_log2, lower_precise_log10, lower_precise_log1p;
lower_unary_fn lower_precise_sinh, lower_precise_cosh, lower_precise_tanh;
lower_unary_fn lower_precise_asinh, lower_precise_acosh, lower_precise_atanh;
lower_unary_fn lower_precise_sin, lower_precise_cos, lower_precise_tan;
lower_unary_fn lower_precise_sinpi, lower_precise_cospi, lower_precise_tanpi;

/* F64 only: a caller with floats widens them, and rounds the result. */
lower_unary_fn lower_precise_asin, lower_precise_acos, lower_precise_atan;
lower_unary_fn lower_precise_cbrt, lower_precise_erf, lower_precise_erfc, lower_precise_tgamma, lower_precise_lgamma;
/* The first operand of atan2 is the ordinate, and the second of rootn a whole number. */
lower_binary_fn lower_precise_atan2, lower_precise_hypot, lower_precise_pow, lower_precise_powr, lower_precise_rootn;

/* The sign of the gamma function, as a U32: 1, -1, or 0 at a pole. */
lower_unary_fn lower_precise_gamma_sign;

/* Exact. `quotient` gets a U32 with the quotient's sign and its lowest 31 bits. */
lower_binary_fn lower_precise_fmod;
struct ir_value *lower_precise_remquo(struct ir_builder *b, struct ir_value *x, struct ir_value *y,
                                      struct ir_value **quotient);

/* `number` where the condition holds. */
static inline struct ir_value *lower_override(struct ir_builder *b, struct ir_value *value, struct ir_value *condition,
                                              double number)
{
    return ir_select(b, condition, ir_float_like(b, value, number), value);
}

static inline struct ir_value *lower_reciprocal(struct ir_builder *b, struct ir_value *x)
{
    return ir_fdiv(b, ir_float_like(b, x, 1), x);
}

/* True for minus zero too. */
static inline struct ir_value *lower_has_minus(struct ir_builder *b, struct ir_value *x)
{
    return ir_ilt_imm(b, ir_bitcast(b, x, x->type == IR_F64 ? IR_U64 : IR_U32), 0);
}

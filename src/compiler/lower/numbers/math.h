/* Transcendental functions and their kin as IR, from core operations alone, so they give the same bits everywhere.
 *
 * Unless it says otherwise a function takes and returns F32. math.c has the error bound beside each approximation;
 * all are within Vulkan's. */
#pragma once
#include "compiler/ir/builder.h"

/* Results below 2^-126 are zero: no denormal is ever formed. */
struct ir_value *lower_exp2(struct ir_builder *b, struct ir_value *x);
struct ir_value *lower_exp(struct ir_builder *b, struct ir_value *x);
/* Zero gives minus infinity, and a negative number a NaN. */
struct ir_value *lower_log2(struct ir_builder *b, struct ir_value *x);
struct ir_value *lower_log(struct ir_builder *b, struct ir_value *x);
/* exp2(y * log2(x)), or a few multiplications for a small constant whole `y`. */
struct ir_value *lower_pow(struct ir_builder *b, struct ir_value *x, struct ir_value *y);
/* F32 or F64. */
struct ir_value *lower_inverse_sqrt(struct ir_builder *b, struct ir_value *x);

struct ir_value *lower_sin(struct ir_builder *b, struct ir_value *x);
struct ir_value *lower_cos(struct ir_builder *b, struct ir_value *x);
struct ir_value *lower_tan(struct ir_builder *b, struct ir_value *x);
struct ir_value *lower_asin(struct ir_builder *b, struct ir_value *x);
struct ir_value *lower_acos(struct ir_builder *b, struct ir_value *x);
struct ir_value *lower_atan(struct ir_builder *b, struct ir_value *x);
struct ir_value *lower_atan2(struct ir_builder *b, struct ir_value *y, struct ir_value *x);
struct ir_value *lower_sinh(struct ir_builder *b, struct ir_value *x);
struct ir_value *lower_cosh(struct ir_builder *b, struct ir_value *x);
struct ir_value *lower_tanh(struct ir_builder *b, struct ir_value *x);
struct ir_value *lower_asinh(struct ir_builder *b, struct ir_value *x);
struct ir_value *lower_acosh(struct ir_builder *b, struct ir_value *x);
struct ir_value *lower_atanh(struct ir_builder *b, struct ir_value *x);

/* F32 or F64. Each stays short of 1 or of the divisor, also once it is rounded to a float of `bits` bits. The modulo
 * has the sign of y, and the remainder that of x. */
struct ir_value *lower_fraction(struct ir_builder *b, struct ir_value *x, uint32_t bits);
struct ir_value *lower_modulo(struct ir_builder *b, struct ir_value *x, struct ir_value *y, uint32_t bits);
struct ir_value *lower_remainder(struct ir_builder *b, struct ir_value *x, struct ir_value *y, uint32_t bits);

/* The rest are exact, and take F32 or F64. Exponents are signed U32. */
struct ir_value *lower_ldexp(struct ir_builder *b, struct ir_value *x, struct ir_value *exponent);
struct ir_value *lower_frexp(struct ir_builder *b, struct ir_value *x, struct ir_value **exponent);
struct ir_value *lower_copysign(struct ir_builder *b, struct ir_value *magnitude, struct ir_value *sign);
struct ir_value *lower_isinf(struct ir_builder *b, struct ir_value *x);
/* These ignore a NaN in either operand. */
struct ir_value *lower_nmin(struct ir_builder *b, struct ir_value *x, struct ir_value *y);
struct ir_value *lower_nmax(struct ir_builder *b, struct ir_value *x, struct ir_value *y);

/* The bits of the nearest half, or of the next one toward zero, with one rounding. */
struct ir_value *lower_to_half(struct ir_builder *b, struct ir_value *x, bool toward_zero);

/* Polynomial in x by Horner's rule with fused operations; the coefficients start at the constant term. */
struct ir_value *lower_polynomial(struct ir_builder *b, struct ir_value *x, const double *coefficients, uint32_t count);

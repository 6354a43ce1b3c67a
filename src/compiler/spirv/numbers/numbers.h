/* Instructions that make values from values. */
#pragma once
#include "compiler/spirv/values.h"

/* Each of these returns false for an instruction that is not its own. */
bool spirv_emit_arithmetic(struct spirv_parser *p);
bool spirv_emit_bits(struct spirv_parser *p);
bool spirv_emit_conversion(struct spirv_parser *p);
bool spirv_emit_composite(struct spirv_parser *p);
bool spirv_emit_linear(struct spirv_parser *p);
bool spirv_emit_group(struct spirv_parser *p);
bool spirv_emit_cooperative(struct spirv_parser *p);
bool spirv_emit_glsl(struct spirv_parser *p, uint32_t instruction);
bool spirv_emit_glsl_geometric(struct spirv_parser *p, uint32_t instruction);

/* Applies a function to each component of the operands from a word on, which have one type, and binds the result. */
typedef struct ir_value *spirv_unary_fn(struct ir_builder *b, struct ir_value *x);
typedef struct ir_value *spirv_binary_fn(struct ir_builder *b, struct ir_value *x, struct ir_value *y);
typedef struct ir_value *spirv_ternary_fn(struct ir_builder *b, struct ir_value *x, struct ir_value *y,
                                          struct ir_value *z);
void spirv_map1(struct spirv_parser *p, uint32_t first, enum spirv_class class, spirv_unary_fn *fn);
void spirv_map2(struct spirv_parser *p, uint32_t first, enum spirv_class class, spirv_binary_fn *fn);
void spirv_map3(struct spirv_parser *p, uint32_t first, enum spirv_class class, spirv_ternary_fn *fn);

/* The same bits as integers of another width, lowest first. */
struct ir_value **spirv_repack(struct spirv_parser *p, struct ir_value *const *from, uint32_t from_bits,
                               uint32_t total_bits, uint32_t to_bits);
void spirv_emit_bitcast(struct spirv_parser *p, uint32_t index);

/* What the current instruction allows for floats of this width, as an SpvFPFastMathModeMask. */
uint32_t spirv_fast_math(struct spirv_parser *p, uint32_t bits);
/* Whether the current instruction may fuse a product of floats of this width with a sum. */
bool spirv_may_contract(struct spirv_parser *p, uint32_t bits);
/* x * y + z, fused or not. */
struct ir_value *spirv_multiply_add(struct ir_builder *b, bool fused, struct ir_value *x, struct ir_value *y,
                                    struct ir_value *z);

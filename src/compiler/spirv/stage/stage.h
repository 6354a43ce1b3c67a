/* Instructions that belong to one stage. */
#pragma once
#include "compiler/spirv/memory/pointers.h"

/* Each of these returns false for an instruction that is not its own. */
bool spirv_emit_stage(struct spirv_parser *p);
bool spirv_emit_glsl_interpolation(struct spirv_parser *p, uint32_t instruction);

/* The first operand of an interpolating instruction: a pointer to a fragment shader's input. */
struct spirv_pointer spirv_interpolant(struct spirv_parser *p);

/* For an instruction that takes derivatives. */
void spirv_require_quads(struct spirv_parser *p);

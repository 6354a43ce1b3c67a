/* AMD's instruction sets. */
#pragma once
#include "compiler/spirv/parser.h"

/* Each of these returns false for an instruction that its set lacks. */
bool spirv_emit_amd_ballot(struct spirv_parser *p, uint32_t instruction);
bool spirv_emit_amd_gcn(struct spirv_parser *p, uint32_t instruction);
bool spirv_emit_amd_trinary(struct spirv_parser *p, uint32_t instruction);
bool spirv_emit_amd_vertex_parameter(struct spirv_parser *p, uint32_t instruction);

/* One component of a BaryCoord*AMD built-in. */
struct ir_value *spirv_amd_barycentric(struct spirv_parser *p, uint32_t built_in, uint32_t component);

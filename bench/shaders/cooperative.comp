#version 460
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require

// A workgroup is one subgroup, and makes one tile of the product.
layout(local_size_x_id = 3) in;
layout(constant_id = 0) const uint N = 16;
layout(constant_id = 1) const float SCALE = 1.0;
layout(constant_id = 2) const uint TILE = 16;
layout(push_constant) uniform Starts { uint a_start, b_start; };
layout(binding = 0) readonly buffer Input { float16_t values[]; };
layout(binding = 1) writeonly buffer Output { float product[]; };

#define MATRIX(type, use) coopmat<type, gl_ScopeSubgroup, TILE, TILE, use>

void main()
{
    uvec2 at = gl_WorkGroupID.xy * TILE;
    MATRIX(float, gl_MatrixUseAccumulator) sum = MATRIX(float, gl_MatrixUseAccumulator)(0.0);
    for (uint k = 0; k < N; k += TILE) {
        MATRIX(float16_t, gl_MatrixUseA) a;
        MATRIX(float16_t, gl_MatrixUseB) b;
        coopMatLoad(a, values, a_start + at.y * N + k, N, gl_CooperativeMatrixLayoutRowMajor);
        coopMatLoad(b, values, b_start + k * N + at.x, N, gl_CooperativeMatrixLayoutRowMajor);
        sum = coopMatMulAdd(a, b, sum);
    }
    coopMatStore(sum * SCALE, product, at.y * N + at.x, N, gl_CooperativeMatrixLayoutRowMajor);
}

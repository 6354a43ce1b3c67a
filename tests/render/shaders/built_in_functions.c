/* Built-in functions on bits, matrices, vectors and subgroups, each against a value worked out by hand or by a plainer
 * formula. `U`, `I` and `F` are ones that the compiler cannot know, so nothing is folded. */
#include "harness/draw.h"

static void expect_true(struct test *t, const char *const *claims, size_t count)
{
    const char *body = "";
    for (size_t i = 0; i < count; i++)
        body = test_format(t, "%sif (!(%s)) failed = %zu;\n", body, claims[i], i + 1);
    const char *shader =
        test_format(t,
                    "#extension GL_KHR_shader_subgroup_vote : require\n"
                    "#extension GL_KHR_shader_subgroup_ballot : require\n"
                    "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
                    "#extension GL_KHR_shader_subgroup_shuffle : require\n"
                    "#extension GL_KHR_shader_subgroup_shuffle_relative : require\n"
                    "#extension GL_KHR_shader_subgroup_clustered : require\n"
                    "#extension GL_KHR_shader_subgroup_quad : require\n"
                    "#extension GL_KHR_shader_subgroup_rotate : require\n"
                    "#define NEAR(x, y) (distance(x, y) < 1e-3)\n"
                    "layout(local_size_x = 16) in;\n"
                    "layout(binding = 0) buffer Block { uint U, failed, finished; };\n"
                    "void main() {\n"
                    "int I = int(U), low, high; float F = U, whole; uint L = gl_SubgroupInvocationID, first, second;\n"
                    "%s atomicAdd(finished, 1); }",
                    body);
    struct test_buffer *buffer = test_buffer_new(t, 3 * sizeof(uint32_t), (uint32_t[]){1, 0, 0});
    test_dispatch(t, &(struct test_dispatch){shader, .bindings = {{.buffer = buffer}}});
    const uint32_t *words = buffer->data;
    EXPECT_MSG(!words[1], "false: %s", claims[words[1] - 1]);
    EXPECT_EQ(words[2], 16);
}

TEST_EACH_TIER(bit_functions_give_their_values)
{
    static const char *const claims[] = {
        "bitfieldExtract(0xabcd1234u * U, 12, 8) == 0xd1u",
        "bitfieldExtract(0x7bcd1234 * I, 12 * I, 8) == -47",
        "bitfieldExtract(-I, 0, 32 * I) == -1 && bitfieldExtract(-I, 5, I - 1) == 0",
        "bitfieldInsert(0xffffffffu, 0x12u * U, 4, 8 * I) == 0xfffff12fu",
        "bitfieldReverse(0x12345678u * U) == 0x1e6a2c48u",
        "bitCount(0xf0f00001u * U) == 9",
        "findLSB(40 * I) == 3 && findLSB(I - 1) == -1",
        "findMSB(40u * U) == 5 && findMSB(-9 * I) == 3 && findMSB(-I) == -1",
        "uaddCarry(0xffffffffu, 3u * U, first) == 2u && first == 1u",
        "usubBorrow(U, 3u, first) == 0xfffffffeu && first == 1u",
        "(umulExtended(0x80000001u * U, 6u, first, second), first == 3u && second == 6u)",
        "(imulExtended(-0x40000001 * I, 8, high, low), high == -3 && low == -8)",
        "packUnorm4x8(vec4(0, 1, 0.2, 2) * F) == 0xff33ff00u",
        "packSnorm4x8(vec4(0, 1, -1, -3) * F) == 0x81817f00u",
        "packUnorm2x16(vec2(0.2, 1) * F) == 0xffff3333u && packSnorm2x16(vec2(-1, 1) * F) == 0x7fff8001u",
        "packHalf2x16(vec2(1, -2.5) * F) == 0xc1003c00u && unpackHalf2x16(0xc1003c00u * U) == vec2(1, -2.5)",
        "NEAR(unpackUnorm4x8(0xff33ff00u * U), vec4(0, 1, 0.2, 1))",
        "NEAR(unpackSnorm4x8(0x80817f00u * U), vec4(0, 1, -1, -1))",
        "NEAR(unpackUnorm2x16(0xffff3333u * U), vec2(0.2, 1)) && NEAR(unpackSnorm2x16(0x7fff8000u * U), vec2(-1, 1))",
        "packDouble2x32(uvec2(0, 0x40040000u * U)) == 2.5lf && unpackDouble2x32(-double(F)) == uvec2(0, 0xbff00000u)",
    };
    expect_true(t, claims, ARRAY_COUNT(claims));
}

TEST_EACH_TIER(vector_and_matrix_functions_give_their_values)
{
    static const char *const claims[] = {
        "cross(vec3(1, 2, 3) * F, vec3(4, 5, 6)) == vec3(-3, 6, -3)",
        "NEAR(reflect(vec2(1, -2) * F, vec2(0, 1)), vec2(1, 2))",
        "NEAR(refract(vec2(0.8, -0.6) * F, vec2(0, 1), 0.75), vec2(0.6, -0.8))",
        "refract(vec2(0.8, -0.6) * F, vec2(0, 1), 2.0) == vec2(0)",
        "faceforward(vec2(1, 2), vec2(F, 0), vec2(1, 0)) == vec2(-1, -2)",
        "outerProduct(vec2(1, 2) * F, vec3(3, 4, 5)) == mat3x2(3, 6, 4, 8, 5, 10)",
        "transpose(mat2x3(1, 2, 3, 4, 5, 6) * F) == mat3x2(1, 4, 2, 5, 3, 6)",
        "vec2(1, 2) * (mat2(3, 4, 5, 6) * F) == vec2(11, 17)",
        "mat2(1, 2, 3, 4) * (mat2(5, 6, 7, 8) * F) == mat2(23, 34, 31, 46)",
        "determinant(mat2(1, 2, 3, 4) * F) == -2 && determinant(mat3(2, 0, 1, 1, 3, 2, 1, 1, 4) * F) == 18",
        "determinant(mat4(1, 2, 3, 4, 0, 2, 5, 6, 0, 0, 3, 7, 0, 0, 0, 4) * F) == 24",
        "NEAR(inverse(mat2(1, 2, 3, 4) * F) * vec2(7, 10), vec2(1, 2))",
        "NEAR(inverse(mat3(2, 0, 1, 1, 3, 2, 1, 1, 4) * F) * vec3(7, 9, 17), vec3(1, 2, 3))",
        "NEAR(inverse(mat4(1, 2, 3, 4, 0, 2, 5, 6, 0, 0, 3, 7, 1, 0, 0, 4) * F) * vec4(2, 4, 11, 21), vec4(1))",
        "modf(-2.75 * F, whole) == -0.75 && whole == -2",
        "frexp(24 * F, low) == 0.75 && low == 5 && ldexp(0.75, 5 * I) == 24",
        "sign(-3 * F) == -1 && sign(-3 * I) == -1 && sign(F - 1) == 0 && step(2.0, F) == 0",
        "NEAR(smoothstep(0.0, 4.0, F), 0.15625) && NEAR(degrees(F), 57.29578) && NEAR(radians(180 * F), 3.14159)",
        "roundEven(2.5 * F) == 2 && trunc(-2.7 * F) == -2 && ceil(-2.7 * F) == -2",
        "NEAR(sinh(F), 1.1752) && NEAR(cosh(F), 1.5431) && NEAR(tanh(F), 0.7616) && NEAR(atanh(0.5 * F), 0.5493)",
        "clamp(7u * U, 2u, 5u) == 5u && clamp(-7 * I, -2, 5) == -2 && isinf(1 / (F - 1)) && !isnan(F)",
        "vec4(5, 6, 7, 8)[2 * I] == 7",
    };
    expect_true(t, claims, ARRAY_COUNT(claims));
}

TEST_EACH_TIER(subgroup_functions_give_their_values)
{
    static const char *const claims[] = {
        "subgroupElect() == (L == 0)",
        "subgroupAll(L < 16 * U) && !subgroupAll(L < 15) && subgroupAny(L == 9) && !subgroupAny(L == 16 * U)",
        "subgroupAllEqual(vec2(F)) && !subgroupAllEqual(L / 15)",
        "subgroupBallot(L % 3 == 0) == uvec4(0x9249, 0, 0, 0)",
        "subgroupInverseBallot(uvec4(0x8421 * U, 0, 0, 0)) == (L % 5 == 0)",
        "subgroupBallotBitExtract(uvec4(0x10 * U, 0, 0, 0), L) == (L == 4)",
        "subgroupBallotBitCount(uvec4(0x9249 * U, 0, 0, 0)) == 6",
        "subgroupBallotInclusiveBitCount(uvec4(0x9249 * U, 0, 0, 0)) == L / 3 + 1",
        "subgroupBallotExclusiveBitCount(uvec4(0x9249 * U, 0, 0, 0)) == (L + 2) / 3",
        "subgroupBallotFindLSB(uvec4(0x0128 * U, 0, 0, 0)) == 3",
        "subgroupBallotFindMSB(uvec4(0x0128 * U, 0, 0, 0)) == 8",
        "gl_SubgroupEqMask.x == 1 << L && gl_SubgroupLtMask.x == (1 << L) - 1 && gl_SubgroupLeMask.x == (2 << L) - 1",
        "gl_SubgroupGeMask.x == 0x10000 - (1 << L) && gl_SubgroupGtMask.x == 0x10000 - (2 << L)",
        "subgroupBroadcast(3 * L, 5) == 15 && (L < 6 || subgroupBroadcastFirst(L) == 6)",
        "subgroupShuffle(L * L, 15 - L) == (15 - L) * (15 - L) && subgroupShuffleXor(L, 5 * U) == (L ^ 5)",
        "subgroupShuffle(double(L), L * 7 % 16) == L * 7 % 16 && subgroupShuffle(L > 3, 15 - L) == (L < 12)",
        "subgroupShuffleUp(L, 2) == L - 2 || L < 2",
        "subgroupShuffleDown(L, 3 * U) == L + 3 || L > 12",
        "subgroupRotate(L, 3 * U) == (L + 3) % 16 && subgroupClusteredRotate(L, U, 4) == (L & 12 | (L + 1) % 4)",
        "subgroupQuadBroadcast(L, 2) == (L & 12 | 2) && subgroupQuadSwapHorizontal(L) == (L ^ 1)",
        "subgroupQuadSwapVertical(L) == (L ^ 2) && subgroupQuadSwapDiagonal(L) == (L ^ 3)",
        "subgroupAdd(L) == 120 && subgroupInclusiveAdd(F * L) == L * (L + 1) / 2",
        "subgroupExclusiveMul(2 * U) == 1 << L",
        "subgroupMin(3 - int(L)) == -12 && subgroupMax(F * L) == 15 && subgroupClusteredAdd(L, 4) == (L & 12) * 4 + 6",
        "subgroupOr(1 << L) == 0xffff && subgroupAnd(L | 32) == 32 && subgroupXor(L == 3)",
        "L % 2 == 0 || subgroupAdd(L) == 64",
    };
    expect_true(t, claims, ARRAY_COUNT(claims));
}

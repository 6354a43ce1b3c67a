/* Compute shaders that give one word for each invocation. */
#pragma once
#include "harness/draw.h"

enum { INVOCATIONS = 40 }; /* Two full subgroups and half of a third. */

/* `source` defines uint f(uint i), for each invocation. `input` is at binding 1, and its address in a push constant. */
const uint32_t *run(struct test *t, const char *source, const struct test_buffer *input);
void expect_each(const uint32_t *results, uint32_t (*expected)(uint32_t));

/* A function that is valid in both languages, so that the C compiler works out what it must give. */
typedef uint32_t uint;
#define SAME_AS_C(name, ...)                                                                                           \
    static uint name##_in_c(uint i) __VA_ARGS__ TEST_EACH_TIER(name)                                                   \
    {                                                                                                                  \
        expect_each(run(t, "uint f(uint i) " #__VA_ARGS__, NULL), name##_in_c);                                        \
    }

/* The body gives %result for the index %i. */
#define ASSEMBLY(declarations, body) ASSEMBLY_WITH("", "", declarations, body)
#define ASSEMBLY_WITH(capabilities, decorations, declarations, body)                                                   \
    "OpCapability Shader\n OpCapability SignedZeroInfNanPreserve\n OpCapability "                                      \
    "VariablePointersStorageBuffer\n" capabilities "%glsl = OpExtInstImport \"GLSL.std.450\"\n"                        \
    "OpMemoryModel Logical GLSL450\n OpEntryPoint GLCompute %main \"main\" %data %index %cells\n"                      \
    "OpExecutionMode %main LocalSize 40 1 1\n OpExecutionMode %main SignedZeroInfNanPreserve 32\n"                     \
    "OpDecorate %index BuiltIn LocalInvocationIndex\n OpDecorate %array ArrayStride 4\n OpDecorate %block Block\n"     \
    "OpDecorate %pointer ArrayStride 4\n"                                                                              \
    "OpMemberDecorate %block 0 Offset 0\n OpDecorate %data DescriptorSet 0\n OpDecorate %data Binding 0\n" decorations \
    "%void = OpTypeVoid\n %fn = OpTypeFunction %void\n %bool = OpTypeBool\n %uint = OpTypeInt 32 0\n"                  \
    "%zero = OpConstant %uint 0\n %one = OpConstant %uint 1\n %forty = OpConstant %uint 40\n"                          \
    "%array = OpTypeRuntimeArray %uint\n %block = OpTypeStruct %array\n %list = OpTypeArray %uint %forty\n"            \
    "%to_block = OpTypePointer StorageBuffer %block\n %pointer = OpTypePointer StorageBuffer %uint\n"                  \
    "%to_list = OpTypePointer Workgroup %list\n %to_cell = OpTypePointer Workgroup %uint\n"                            \
    "%to_input = OpTypePointer Input %uint\n %index = OpVariable %to_input Input\n"                                    \
    "%data = OpVariable %to_block StorageBuffer\n %cells = OpVariable %to_list Workgroup\n" declarations               \
    "%main = OpFunction %void None %fn\n %entry = OpLabel\n %i = OpLoad %uint %index\n" body                           \
    "%own = OpAccessChain %pointer %data %zero %i\n OpStore %own %result\n OpReturn\n OpFunctionEnd\n"

const uint32_t *run_assembly(struct test *t, const char *shader);

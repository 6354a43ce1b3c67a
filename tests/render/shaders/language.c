/* Compute shaders that each exercise one part of SPIR-V, against the same computation in C. */
#include "harness/draw.h"

enum { INVOCATIONS = 40 }; /* Two full subgroups and half of a third. */

#define EXTENSIONS                                                                                                     \
    "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"                                                   \
    "#extension GL_EXT_scalar_block_layout : require\n"                                                                \
    "#extension GL_EXT_buffer_reference : require\n"                                                                   \
    "#extension GL_KHR_shader_subgroup_arithmetic : require\n"                                                         \
    "#extension GL_KHR_shader_subgroup_ballot : require\n"                                                             \
    "#extension GL_KHR_shader_subgroup_clustered : require\n"                                                          \
    "#extension GL_KHR_shader_subgroup_shuffle : require\n"                                                            \
    "#extension GL_EXT_shader_subgroup_extended_types_int8 : require\n"

/* `source` defines uint f(uint i), for each invocation. `input` is at binding 1, and its address in a push constant. */
static const uint32_t *run(struct test *t, const char *source, const struct test_buffer *input)
{
    const struct test_buffer *output = test_buffer_new(t, INVOCATIONS * sizeof(uint32_t), NULL);
    const char *shader =
        test_format(t,
                    EXTENSIONS "layout(local_size_x = %u) in;\n"
                               "layout(binding = 0) buffer Output { uint results[]; };\n%s\n"
                               "void main() { results[gl_LocalInvocationIndex] = f(gl_LocalInvocationIndex); }",
                    INVOCATIONS, source);
    test_dispatch(t, &(struct test_dispatch){shader, .bindings = {{.buffer = output}, {.buffer = input}},
                                             .push = input ? &input->address : NULL,
                                             .push_bytes = input ? sizeof(input->address) : 0});
    return output->data;
}

static void expect_each(const uint32_t *results, uint32_t (*expected)(uint32_t))
{
    for (uint32_t i = 0; i < INVOCATIONS; i++) {
        test_context("invocation %u", i);
        EXPECT_EQ(results[i], expected(i));
    }
}

/* A function that is valid in both languages, so that the C compiler works out what it must give. */
typedef uint32_t uint;
#define SAME_AS_C(name, ...)                                                                                           \
    static uint name##_in_c(uint i) __VA_ARGS__ TEST_EACH_TIER(name)                                                   \
    {                                                                                                                  \
        expect_each(run(t, "uint f(uint i) " #__VA_ARGS__, NULL), name##_in_c);                                        \
    }

/* clang-format off */
SAME_AS_C(lanes_leave_nested_loops_at_different_times, {
    uint sum = 0U;
    for (uint a = 0U; a < i; a++) {
        if (a % 3U == 1U)
            continue;
        uint b = a;
        do {
            sum += b * 7U;
            if (sum > 2000U)
                return sum + a;
            if (b % 5U == 4U)
                break;
        } while (++b < i);
        sum ^= b;
    }
    return sum;
})

SAME_AS_C(a_switch_in_a_loop_breaks_continues_and_returns, {
    uint sum = 1U;
    for (uint a = 0U; a < 6U; a++) {
        switch ((i + a) % 7U) {
        case 0U: continue;
        case 1U:
        case 5U:
            if (sum > 40U)
                break;
            sum *= 3U;
            break;
        case 2U:
            if (a == 4U)
                return sum;
            break;
        default: sum += a;
        }
        sum += 11U;
    }
    return sum;
})

SAME_AS_C(arrays_of_each_size_take_varying_indices, {
    uint few[5];
    uint many[70][3];
    for (uint a = 0U; a < 5U; a++)
        few[(a + i) % 5U] = a * i;
    for (uint a = 0U; a < 210U; a++)
        many[(a / 3U + i) % 70U][a % 3U] = a + few[a % 5U];
    return few[i % 5U] * 1000U + many[i * 13U % 70U][i % 3U];
})
/* clang-format on */

static uint32_t fallen_through(uint32_t i)
{
    return (const uint32_t[]){1111, 110 + 1000, 1000, 1100, 0}[i % 5];
}

TEST_EACH_TIER(cases_fall_through_a_default_in_their_midst)
{
    expect_each(run(t, GLSL(uint f(uint i) {
                        uint sum = 0;
                        switch (i % 5) {
                        case 0: sum += 1;
                        case 1: sum += 10;
                        default: sum += 100;
                        case 2: sum += 1000;
                        case 4: break;
                        }
                        return sum;
                    }),
                    NULL),
                fallen_through);
}

static uint32_t short_after_barrier(uint32_t i)
{
    const uint32_t index = (INVOCATIONS - 1 - i) * 3 % 24;
    return (uint32_t)(uint16_t)(index * 4099 + i) << 16 | (uint16_t)(index % 6 * 30000 + i);
}

TEST_EACH_TIER(local_arrays_of_16_bits_survive_a_barrier)
{
    expect_each(run(t, GLSL(shared uint indices[40]; uint f(uint i) {
                        uint16_t many[24], few[6];
                        for (uint a = 0; a < 24; a++)
                            many[a] = uint16_t(a * 4099 + i);
                        for (uint a = 0; a < 6; a++)
                            few[a] = uint16_t(a * 30000 + i);
                        indices[i] = i * 3 % 24;
                        barrier();
                        uint index = indices[39 - i];
                        return uint(many[index]) << 16 | uint(few[index % 6]);
                    }),
                    NULL),
                short_after_barrier);
}

static uint32_t narrow_arithmetic(uint32_t i)
{
    const int8_t x = (int8_t)(i * 37), quotient = (int8_t)(x / 3), shifted = (int8_t)(x >> 2);
    return (uint8_t)quotient | (uint32_t)(uint8_t)shifted << 8 | (uint32_t)(uint8_t)(x * x) << 16 |
           (uint32_t)(x < 5) << 24;
}

TEST_EACH_TIER(bytes_wrap_and_keep_their_sign)
{
    expect_each(run(t, GLSL(uint f(uint i) {
                        int8_t x = int8_t(i * 37);
                        return uint(pack32(i8vec4(x / int8_t(3), x >> 2, x * x, x < int8_t(5))));
                    }),
                    NULL),
                narrow_arithmetic);
}

static uint32_t rounded_half_sum(uint32_t i)
{
    /* From 2048 on, halves are two apart, and a tie goes to a multiple of four. */
    return 2048 + (i % 2 ? (i + 1) / 4 * 4 : i);
}

TEST_EACH_TIER(each_half_operation_rounds_to_even)
{
    expect_each(run(t, GLSL(uint f(uint i) { return uint(float16_t(i) + 2048.0hf); }), NULL), rounded_half_sum);
}

static const struct test_buffer *counting_floats(struct test *t)
{
    const struct test_buffer *buffer = test_buffer_new(t, 256 * sizeof(float), NULL);
    for (uint32_t i = 0; i < 256; i++)
        ((float *)buffer->data)[i] = (float)i;
    return buffer;
}

static uint32_t matrix_elements(uint32_t i)
{
    const uint32_t column = i % 2, row = i % 3;
    return (1 + 6 * (i % 4) + 2 * row + column) * 1000 + (25 + 3 * column + row);
}

TEST_EACH_TIER(matrices_follow_their_declared_layout)
{
    expect_each(run(t, GLSL(layout(binding = 1, scalar) buffer Input {
                        float first;
                        layout(row_major) mat2x3 rows[4];
                        mat2x3 columns;
                    };
                    uint f(uint i) {
                        mat2x3 whole = rows[i % 4];
                        return uint(whole[i % 2][i % 3] * 1000 + columns[i % 2][i % 3]);
                    }),
                    counting_floats(t)),
                matrix_elements);
}

static uint32_t through_address(uint32_t i)
{
    return (2 + 3 * i + 1) + (i + 2 + 2);
}

TEST_EACH_TIER(device_addresses_take_indices_and_arithmetic)
{
    expect_each(run(t, GLSL(layout(buffer_reference, scalar, buffer_reference_align = 4) buffer Items {
                        vec2 head;
                        vec3 items[];
                    };
                    layout(push_constant) uniform Push { Items all; }; uint f(uint i) {
                        return uint(all.items[i].y + Items(uint64_t(all) + 4 * i).items[0].z);
                    }),
                    counting_floats(t)),
                through_address);
}

static uint32_t past_the_end(uint32_t i)
{
    return 254 * 1000 + (i * 8 < 254 ? i * 8 + 2 : 0);
}

TEST_EACH_TIER(a_run_time_array_ends_with_its_buffer)
{
    test_gpu_with(t, &(struct test_gpu_options){.robust = true});
    expect_each(run(t, GLSL(layout(binding = 1) buffer Input {
                        vec2 head;
                        float rest[];
                    };
                    uint f(uint i) { return rest.length() * 1000 + uint(rest[i * 8]); }),
                    counting_floats(t)),
                past_the_end);
}

static uint32_t over_active_lanes(uint32_t i)
{
    if (i % 3 == 0)
        return 0;
    uint32_t before = 0, cluster = 0, count = 0;
    int8_t least = INT8_MAX;
    for (uint32_t j = i & ~15U; j < MIN((i | 15) + 1, INVOCATIONS); j++) {
        if (j % 3 == 0)
            continue;
        before += j < i ? j : 0;
        cluster ^= j / 4 == i / 4 ? j : 0;
        least = (int8_t)MIN(least, (int8_t)(j * 9));
        count++;
    }
    return before << 20 | cluster << 13 | count << 8 | (uint8_t)least;
}

TEST_EACH_TIER(subgroup_operations_see_only_active_lanes)
{
    expect_each(run(t, GLSL(uint f(uint i) {
                        if (i % 3 == 0)
                            return 0;
                        return subgroupExclusiveAdd(i) << 20 | subgroupClusteredXor(i, 4) << 13 |
                               subgroupBallotBitCount(subgroupBallot(true)) << 8 |
                               uint(uint8_t(subgroupMin(int8_t(i * 9))));
                    }),
                    NULL),
                over_active_lanes);
}

static uint32_t fibonacci_by_pointer(uint32_t i)
{
    uint32_t a = 0, b = 1;
    for (uint32_t n = 0; n < i; n++) {
        const uint32_t sum = a + b;
        a = b;
        b = sum;
    }
    return a;
}

#define ASSEMBLY(declarations, body)                                                                                   \
    "OpCapability Shader\n OpCapability SignedZeroInfNanPreserve\n OpCapability VariablePointersStorageBuffer\n"       \
    "%glsl = OpExtInstImport \"GLSL.std.450\"\n"                                                                       \
    "OpMemoryModel Logical GLSL450\n OpEntryPoint GLCompute %main \"main\" %data %index %cells\n"                      \
    "OpExecutionMode %main LocalSize 40 1 1\n OpExecutionMode %main SignedZeroInfNanPreserve 32\n"                     \
    "OpDecorate %index BuiltIn LocalInvocationIndex\n OpDecorate %array ArrayStride 4\n OpDecorate %block Block\n"     \
    "OpDecorate %pointer ArrayStride 4\n"                                                                              \
    "OpMemberDecorate %block 0 Offset 0\n OpDecorate %data DescriptorSet 0\n OpDecorate %data Binding 0\n"             \
    "%void = OpTypeVoid\n %fn = OpTypeFunction %void\n %bool = OpTypeBool\n %uint = OpTypeInt 32 0\n"                  \
    "%zero = OpConstant %uint 0\n %one = OpConstant %uint 1\n %forty = OpConstant %uint 40\n"                          \
    "%array = OpTypeRuntimeArray %uint\n %block = OpTypeStruct %array\n %list = OpTypeArray %uint %forty\n"            \
    "%to_block = OpTypePointer StorageBuffer %block\n %pointer = OpTypePointer StorageBuffer %uint\n"                  \
    "%to_list = OpTypePointer Workgroup %list\n %to_cell = OpTypePointer Workgroup %uint\n"                            \
    "%to_input = OpTypePointer Input %uint\n %index = OpVariable %to_input Input\n"                                    \
    "%data = OpVariable %to_block StorageBuffer\n %cells = OpVariable %to_list Workgroup\n" declarations               \
    "%main = OpFunction %void None %fn\n %entry = OpLabel\n %i = OpLoad %uint %index\n" body                           \
    "%own = OpAccessChain %pointer %data %zero %i\n OpStore %own %result\n OpReturn\n OpFunctionEnd\n"

static const uint32_t *run_assembly(struct test *t, const char *shader)
{
    const struct test_buffer *output = test_buffer_new(t, INVOCATIONS * sizeof(uint32_t), NULL);
    test_dispatch(t, &(struct test_dispatch){shader, .bindings = {{.buffer = output}}});
    return output->data;
}

static uint32_t successor(uint32_t i)
{
    return i + 1;
}

TEST_EACH_TIER(a_pointer_outlives_the_loop_that_made_it)
{
    expect_each(
        run_assembly(t, ASSEMBLY("", "OpBranch %loop\n %loop = OpLabel\n"
                                     "%k = OpPhi %uint %zero %entry %next %loop\n %next = OpIAdd %uint %k %one\n"
                                     "%cell = OpAccessChain %to_cell %cells %k\n %there = OpIEqual %bool %k %i\n"
                                     "OpLoopMerge %done %loop None\n OpBranchConditional %there %done %loop\n"
                                     "%done = OpLabel\n OpStore %cell %next\n %result = OpLoad %uint %cell\n")),
        successor);
}

static uint32_t sign_bit(uint32_t i)
{
    return UINT32_C(1) << 31;
}

TEST_EACH_TIER(negative_zero_is_the_lesser_where_zeros_keep_their_sign)
{
    expect_each(
        run_assembly(t, ASSEMBLY("%float = OpTypeFloat 32\n %plus = OpConstant %float 0\n",
                                 "%x = OpConvertUToF %float %i\n %minus = OpFNegate %float %x\n"
                                 "%top = OpExtInst %float %glsl FMax %plus %minus\n %low = OpFNegate %float %top\n"
                                 "%least = OpExtInst %float %glsl NMin %low %plus\n"
                                 "%result = OpBitcast %uint %least\n")),
        sign_bit);
}

/* The phis read each other, and one of them is a pointer that walks along the buffer. */
TEST_EACH_TIER(phis_change_together_and_may_be_pointers)
{
    expect_each(
        run_assembly(
            t, ASSEMBLY("",
                        "%first = OpAccessChain %pointer %data %zero %zero\n"
                        "%goal = OpAccessChain %pointer %data %zero %i\n OpBranch %loop\n"
                        "%loop = OpLabel\n %b = OpPhi %uint %one %entry %sum %loop\n"
                        "%result = OpPhi %uint %zero %entry %b %loop\n %at = OpPhi %pointer %first %entry %next %loop\n"
                        "%sum = OpIAdd %uint %result %b\n %next = OpPtrAccessChain %pointer %at %one\n"
                        "%there = OpPtrEqual %bool %at %goal\n OpLoopMerge %done %loop None\n"
                        "OpBranchConditional %there %done %loop\n %done = OpLabel\n")),
        fibonacci_by_pointer);
}

static uint32_t signs(uint32_t i)
{
    return (const uint32_t[]){0, 1, 2, 1}[i % 4];
}

TEST_EACH_TIER(the_sign_of_a_nan_is_a_number)
{
    expect_each(run(t, GLSL(uint f(uint i) { return uint(sign(vec4(-3, 0, 5, uintBitsToFloat(~i))[i % 4]) + 1); }), NULL),
                    signs);
}

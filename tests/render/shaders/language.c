/* Compute shaders that each exercise one part of SPIR-V, against the same computation in C. */
#include "support.h"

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

/* The first subgroup's lanes are within 16 words, the second's are not, and the third's run past the array's end. */
static uint32_t cell_read_by(uint32_t i)
{
    const uint32_t cell = i < 16 ? 3 + i * 7 % 16 : i < 32 ? i * 11 % 40 : i + 2 * (i % 3);
    return cell < INVOCATIONS ? 100 + cell : 0;
}

TEST_EACH_TIER(shared_words_are_found_whether_the_lanes_are_near_or_far)
{
    const char *source = GLSL(
        shared uint cells[40];
        uint f(uint i) {
            cells[i] = 100 + i;
            barrier();
            return cells[i < 16 ? 3 + i * 7 % 16 : i < 32 ? i * 11 % 40 : i + 2 * (i % 3)];
        });
    expect_each(run(t, source, NULL), cell_read_by);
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

static uint32_t fallen_out_of_order(uint32_t i)
{
    return i == 1 ? 2 : i < 3 ? 1 : 3;
}

/* The default falls into %a and that into %b, which the list names both before and after it. */
TEST_EACH_TIER(cases_fall_through_whatever_the_order_of_their_list)
{
    expect_each(run_assembly(t, ASSEMBLY("", "OpSelectionMerge %merge None\n OpSwitch %i %other 0 %b 1 %a 2 %b\n"
                                             "%other = OpLabel\n OpBranch %a\n"
                                             "%a = OpLabel\n %a0 = OpPhi %uint %zero %entry %one %other\n %a1 = OpIAdd "
                                             "%uint %a0 %one\n OpBranch %b\n"
                                             "%b = OpLabel\n %b0 = OpPhi %uint %zero %entry %a1 %a\n %result = OpIAdd "
                                             "%uint %b0 %one\n OpBranch %merge\n"
                                             "%merge = OpLabel\n")),
                fallen_out_of_order);
}

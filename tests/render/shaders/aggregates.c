/* Arrays and structs that are too large for an instruction to each element, as whole values. */
#include "support.h"

#define TYPES                                                                                                          \
    "struct Item { uint id; double weight; uint16_t tags[3]; };\n"                                                     \
    "struct Bag { uint count; Item items[300]; uint words[2000]; };\n"

static uint32_t copied_around(uint32_t i)
{
    return 7 * i + (i + 1) + 5 + (i % 2 ? 1000 : 0);
}

TEST_EACH_TIER(a_large_struct_is_initialized_passed_returned_and_selected)
{
    expect_each(run(t, TYPES GLSL(
        Bag marked(Bag bag, uint i) {
            bag.items[i].weight = i + 1;
            if (i % 3 == 0)
                return bag;
            bag.count = 0;
            return bag;
        }
        Bag kept = {};
        uint f(uint i) {
            Bag first = {};
            first.words[i * 50] = 7 * i;
            first.items[299].tags[2] = uint16_t(5);
            Bag second = marked(first, i);
            first = second;
            first.count = 1000;
            kept = i % 2 == 1 ? first : second;
            return kept.words[i * 50] + kept.words[1999 - i] + uint(kept.items[i].weight) + kept.items[299].tags[2] + kept.count;
        }), NULL), copied_around);
}

static uint32_t through_memory(uint32_t i)
{
    return 3 * (i + 100) + 1;
}

TEST_EACH_TIER(large_arrays_move_between_buffers_shared_memory_and_variables)
{
    enum { LENGTH = 1000, PADDED = 4 };
    const struct test_buffer *input = test_buffer_new(t, (PADDED + 1) * LENGTH * sizeof(uint32_t), NULL);
    uint32_t *words = input->data;
    for (uint32_t i = 0; i < LENGTH; i++)
        words[PADDED * i] = 3 * i;
    expect_each(run(t, GLSL(
        struct List { uint at[1000]; };
        layout(binding = 1, std140) buffer Padded { List padded; };
        layout(buffer_reference, std430) buffer Tight { uint before[4000]; List list; };
        layout(push_constant) uniform Push { Tight tight; };
        shared List common_list;
        uint f(uint i) {
            if (i == 33)
                common_list = padded;
            barrier();
            List own = common_list;
            own.at[i + 100]++;
            if (i == 2)
                tight.list = own;
            return own.at[i + 100];
        }), input), through_memory);
    for (uint32_t i = 0; i < LENGTH; i++)
        EXPECT_EQ(words[PADDED * LENGTH + i], 3 * i + (i == 102));
}

static uint32_t compared(uint32_t i)
{
    return i % 4 != 1;
}

TEST_EACH_TIER(a_large_constant_is_copied_and_compared)
{
    const char *numbers = "0";
    for (uint32_t i = 1; i < 200; i++)
        numbers = test_format(t, "%s, %u", numbers, i * i);
    expect_each(run(t, test_format(t, "const uint squares[200] = {%s};\n %s", numbers, GLSL(uint f(uint i) {
        uint own[200] = squares;
        own[5 * i] = 25 * i * i + uint(i % 4 == 1);
        return uint(own == squares);
    })), NULL), compared);
}

#define LARGE                                                                                                          \
    "%length = OpConstant %uint 500\n %large = OpTypeArray %uint %length\n %null = OpConstantNull %large\n"            \
    "%pair = OpTypeStruct %large %large\n %to_large = OpTypePointer Function %large\n"                                 \
    "%to_word = OpTypePointer Function %uint\n"

static uint32_t swapped(uint32_t i)
{
    return i % 2 ? 1 + 40 : i;
}

/* Two arrays change places in each round, and `%x` lives on after values have been made from it. */
TEST_EACH_TIER(large_values_keep_their_contents_through_phis_and_insertions)
{
    expect_each(
        run_assembly(
            t, ASSEMBLY(LARGE,
                        "%x = OpCompositeInsert %large %i %null 499\n %y0 = OpCompositeInsert %large %one %x 499\n"
                        "%y = OpCompositeInsert %large %forty %y0 7\n OpBranch %loop\n %loop = OpLabel\n"
                        "%a = OpPhi %large %x %entry %b %loop\n %b = OpPhi %large %y %entry %a %loop\n"
                        "%k = OpPhi %uint %zero %entry %next %loop\n %next = OpIAdd %uint %k %one\n %there = OpIEqual "
                        "%bool %k %i\n"
                        "OpLoopMerge %done %loop None\n OpBranchConditional %there %done %loop\n %done = OpLabel\n"
                        "%both = OpCompositeConstruct %pair %b %a\n %chosen = OpCompositeExtract %large %both 1\n"
                        "%last = OpCompositeExtract %uint %chosen 499\n %early = OpCompositeExtract %uint %both 1 7\n"
                        "%result = OpIAdd %uint %last %early\n")),
        swapped);
}

static uint32_t own_index(uint32_t i)
{
    return i;
}

TEST_EACH_TIER(a_loaded_array_is_not_changed_by_a_later_store)
{
    expect_each(
        run_assembly(
            t,
            ASSEMBLY(
                LARGE "%unary = OpTypeFunction %uint %uint\n",
                "%result = OpFunctionCall %uint %overwrite %i\n") "%overwrite = OpFunction %uint None %unary\n %n = "
                                                                  "OpFunctionParameter %uint\n %start = OpLabel\n"
                                                                  "%variable = OpVariable %to_large Function %null\n "
                                                                  "%word = OpAccessChain %to_word %variable %forty\n"
                                                                  "OpStore %word %n\n %old = OpLoad %large %variable\n "
                                                                  "OpStore %word %one\n"
                                                                  "%kept = OpCompositeExtract %uint %old 40\n "
                                                                  "OpReturnValue %kept\n OpFunctionEnd\n"),
        own_index);
}

static uint32_t reversed(uint32_t i)
{
    return INVOCATIONS - 1 - i + 3;
}

TEST_EACH_TIER(calls_share_their_arrays_around_a_barrier)
{
    expect_each(run(t, GLSL(
        shared uint exchange[40];
        uint step(uint x, bool waits) {
            uint table[3100];
            table[x * 70] = x + 1;
            if (waits)
                barrier();
            return table[x * 70] + table[x * 70 + 70];
        }
        uint f(uint i) {
            exchange[i] = step(step(i, false), true);
            barrier();
            return step(exchange[39 - i], true);
        }), NULL), reversed);
}

/* Loads of neighbouring items become one, and read what they did apart: also across both ends of their range. */
#include "compiler/passes/steps.h"
#include "machine.h"

enum { RANGE_BYTES = 50, MAX_ITEMS = 20 };

struct memory {
    uint32_t offsets[ABI_LANES], results[MAX_ITEMS][ABI_LANES];
    uint8_t range[RANGE_BYTES + 16];
};

/* With `overwrites`, the second item is changed after the first has been read. */
static struct ir_function *read_items(struct test *t, uint32_t item_bytes, uint32_t count, bool overwrites)
{
    struct ir_builder b = machine_builder(t);
    struct ir_value *memory = ir_parameter(&b, ABI_PARAMETER_ARGUMENTS), *items[MAX_ITEMS];
    struct ir_value *first = ir_load_lanes(&b, IR_U32, memory, offsetof(struct memory, offsets));
    struct ir_address address = {ir_iadd_imm(&b, memory, offsetof(struct memory, range)),
                                 .limit = ir_u32(&b, RANGE_BYTES)};
    for (uint32_t i = 0; i < count; i++) {
        address.offset = ir_iadd_imm(&b, first, (int64_t)i * item_bytes);
        if (overwrites && i == 1)
            ir_store(&b, address, ir_u32(&b, 0x01020304));
        items[i] =
            item_bytes < 4 ? ir_load_narrow(&b, item_bytes, address) : ir_as_u32(&b, ir_load(&b, IR_F32, address));
    }
    for (uint32_t i = 0; i < count; i++)
        ir_store_lanes(&b, memory, offsetof(struct memory, results) + i * sizeof(uint32_t[ABI_LANES]), items[i]);
    return b.fn;
}

static void expect_reference(struct test *t, uint32_t item_bytes, uint32_t count, bool overwrites)
{
    const struct ir_function *reference = read_items(t, item_bytes, count, overwrites);
    const struct ir_flat *flat = ir_compile(read_items(t, item_bytes, count, overwrites), IR_EFFORT_FULL);
    for (int32_t offset = -24; offset < RANGE_BYTES + 4; offset++) {
        struct memory expected = {0};
        for (uint32_t i = 0; i < sizeof(expected.range); i++)
            expected.range[i] = (uint8_t)(1 + test_random_below(t, 100));
        for (uint32_t lane = 0; lane < ABI_LANES; lane++)
            expected.offsets[lane] = lane == 11 ? (uint32_t)offset : lane % 3 ? lane : 1000;
        struct memory actual = expected;
        machine_run_reference(t, reference, &expected);
        machine_run_flat(t, flat, &actual);
        test_context("%u items of %u bytes at %d", count, item_bytes, offset);
        EXPECT_BYTES(actual.results, expected.results, sizeof(actual.results));
    }
}

TEST_EACH_TIER(merged_loads_read_what_single_ones_do)
{
    static const uint32_t cases[][2] = {{1, 4}, {1, 7}, {1, 20}, {2, 2}, {2, 4}, {2, 7}, {4, 2}, {4, 3}, {4, 5}};
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        expect_reference(t, cases[i][0], cases[i][1], false);
    expect_reference(t, 4, 3, true);
}

TEST(sixteen_bytes_are_one_load)
{
    /* Beside it are that of the offsets, and the one in the loop for lanes that straddle an end. */
    EXPECT_EQ(machine_count_flat(ir_compile(read_items(t, 1, 16, false), IR_EFFORT_FULL), IR_OP_load), 3);
}

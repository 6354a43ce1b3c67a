/* Functions long enough to be compiled as loops over parts, or as compact code, against the interpreter. */
#include "blob.h"

enum { RECENT = 6, TABLE_BYTES = 256, OUTPUTS = 12 };

struct memory {
    uint8_t table[TABLE_BYTES];
    uint64_t outputs[OUTPUTS][ABI_LANES];
};

struct generator {
    struct test *t;
    struct blob *blob;
    uint32_t memory;
    uint32_t recent[IR_TYPE_COUNT][RECENT]; /* The first of each type stays uniform, and the second from the start. */
};

static uint32_t operand(struct generator *g, enum ir_type type)
{
    return g->recent[type][test_random_below(g->t, RECENT)];
}

/* The newest value is mixed into what it replaces, so that none is dead and none decays to a constant. */
static void keep(struct generator *g, enum ir_type type, uint32_t value)
{
    uint32_t *place = &g->recent[type][2 + test_random_below(g->t, RECENT - 2)];
    *place = blob_op(g->blob, type == IR_BOOL ? IR_OP_ixor : IR_OP_iadd, type, IR_VARYING, *place, value);
}

static void gather(struct generator *g)
{
    static const struct ir_access kinds[] = {
        {4, 1, IR_BOUNDED}, {2, 1, IR_BOUNDED}, {4, 3, IR_BOUNDED}, {8, 1, IR_BOUNDED}, {4, 1}};
    struct ir_access access = kinds[test_random_below(g->t, ARRAY_COUNT(kinds))];
    uint32_t mask = test_random_below(g->t, 2) ? operand(g, IR_BOOL) : blob_constant(g->blob, IR_BOOL, true);
    uint32_t sources[4] = {mask, g->memory};
    uint32_t offset_bits = blob_constant(g->blob, IR_U32, access.flags ? 2 * TABLE_BYTES - 1 : TABLE_BYTES / 2 - 1);
    uint32_t offset = blob_op(g->blob, IR_OP_iand, IR_U32, IR_VARYING, operand(g, IR_U32), offset_bits);
    sources[IR_SOURCE_OFFSET] =
        blob_op(g->blob, IR_OP_iadd, IR_U32, IR_VARYING, offset, blob_constant(g->blob, IR_U32, 4));
    sources[IR_SOURCE_LIMIT] = blob_constant(g->blob, IR_U32, TABLE_BYTES);
    enum ir_type type = access.bytes == 8 ? IR_U64 : IR_U32;
    uint32_t loaded = blob_emit(g->blob, IR_OP_load, access.count > 1 ? IR_VOID : type, IR_VARYING,
                                (union ir_immediate){.access = access}, 4, sources);
    if (access.count > 1)
        loaded = blob_emit(g->blob, IR_OP_result, IR_U32, IR_VARYING, (union ir_immediate){2}, 1, &loaded);
    keep(g, type, loaded);
}

static void step(struct generator *g, uint32_t gathers_in_hundred)
{
    static const enum ir_op ops[] = {IR_OP_isub, IR_OP_imul, IR_OP_ixor, IR_OP_umin};
    enum ir_type type = test_random_below(g->t, 5) ? IR_U32 : IR_U64;
    uint32_t x = operand(g, type), y = operand(g, type), kind = test_random_below(g->t, 100);
    if (test_random_below(g->t, 100) < gathers_in_hundred) {
        gather(g);
    } else if (kind < 10) {
        keep(g, IR_BOOL, blob_op(g->blob, IR_OP_ult, IR_BOOL, IR_VARYING, x, y));
    } else if (kind < 20) {
        keep(g, type,
             blob_emit(g->blob, IR_OP_select, type, IR_VARYING, (union ir_immediate){0}, 3,
                       (uint32_t[]){operand(g, IR_BOOL), x, y}));
    } else if (kind < 30) {
        /* Within quads, which every part can do alone; and seldom across them, which ends a stage. */
        uint64_t nibbles = test_random_below(g->t, 15) ? 0xefcdab8967452301 : 0x0123456789abcdef;
        keep(g, type, blob_emit(g->blob, IR_OP_swizzle, type, IR_VARYING, (union ir_immediate){nibbles}, 1, &x));
    } else if (kind < 40) {
        uint32_t high = blob_op(g->blob, IR_OP_ushr, type, IR_VARYING, x, blob_constant(g->blob, IR_U32, 13));
        keep(g, type == IR_U32 ? IR_U64 : IR_U32,
             blob_op(g->blob, type == IR_U32 ? IR_OP_zext : IR_OP_narrow, type == IR_U32 ? IR_U64 : IR_U32, IR_VARYING,
                     high, 0));
    } else {
        keep(g, type, blob_op(g->blob, ops[kind % ARRAY_COUNT(ops)], type, IR_VARYING, x, y));
    }
}

static const struct ir_flat *generate(struct test *t, uint32_t step_count, uint32_t gathers_in_hundred)
{
    struct generator g = {t, blob_new(t), BLOB_ARGUMENTS};
    for (uint32_t i = 0; i < RECENT; i++) {
        struct ir_shape shape = i ? IR_VARYING : IR_UNIFORM;
        g.recent[IR_U32][i] = blob_load(g.blob, IR_U32, shape, (size_t)12 * i);
        g.recent[IR_U64][i] = blob_load(g.blob, IR_U64, shape, (size_t)20 * i);
        g.recent[IR_BOOL][i] = blob_op(g.blob, IR_OP_ilt, IR_BOOL, shape, g.recent[IR_U32][0], g.recent[IR_U32][i]);
    }
    for (uint32_t i = 0; i < step_count; i++) {
        if (i == step_count / 2)
            blob_next_block(g.blob);
        if (i == step_count / 4)
            blob_store(g.blob, offsetof(struct memory, outputs), operand(&g, IR_U32));
        step(&g, gathers_in_hundred);
    }
    for (size_t i = 1; i < OUTPUTS; i++)
        blob_store(g.blob, offsetof(struct memory, outputs) + i * sizeof(uint64_t[ABI_LANES]),
                   g.recent[IR_BOOL + i % 3][2 + i / 3]);
    return blob_finish(g.blob);
}

static void expect_same_as_interpreter(struct test *t, enum blob_back_end back_end, const struct ir_flat *flat)
{
    blob_choose(back_end);
    const struct blob_code *interpreted = blob_compile(t, BLOB_INTERP, flat),
                           *compiled = blob_compile(t, back_end, flat);
    for (uint32_t round = 0; round < 10; round++) {
        struct memory expected = {0};
        for (uint32_t i = 0; i < TABLE_BYTES; i++)
            expected.table[i] = (uint8_t)test_random(t);
        struct memory actual = expected;
        blob_run(interpreted, &expected, NULL);
        blob_run(compiled, &actual, NULL);
        EXPECT_BYTES(&actual, &expected, sizeof(actual));
    }
}

TEST(a_long_function_is_right_in_loops_over_registers)
{
    expect_same_as_interpreter(t, BLOB_JIT_AVX2_GATHERS, generate(t, 1800, 4));
    expect_same_as_interpreter(t, BLOB_JIT, generate(t, 1800, 12));
}

TEST(a_long_function_is_right_in_loops_over_quads)
{
    expect_same_as_interpreter(t, BLOB_JIT_4_WIDE, generate(t, 1800, 4));
}

TEST(a_function_with_hundreds_of_gathers_is_right_in_compact_code)
{
    expect_same_as_interpreter(t, BLOB_JIT, generate(t, 470, 95));
}

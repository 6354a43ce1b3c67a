/* Seeded programs with divergent branches, loops, breaks out of several constructs, and barriers. Each must store what
 * the reference stores, with the passes off, quick and full. */
#include "machine.h"

enum { VARIABLES = 5, POOL = 12, MAX_DEPTH = 5, INPUT_WORDS = 64 };

struct memory {
    uint32_t inputs[INPUT_WORDS];
    uint32_t results[MACHINE_MAX_LANES];
    uint32_t exchange[MACHINE_MAX_LANES];
};

struct generator {
    struct test *t;
    struct ir_builder b;
    struct ir_value *memory, *invocation, *private_words;
    struct ir_value *variables[VARIABLES];
    struct ir_value *pool[POOL]; /* Recent values, some from scopes that have been closed. */
    struct ir_value *targets[MAX_DEPTH + 1];
    uint32_t target_count, invocation_count;
    bool converged; /* The whole workgroup gets here, so a barrier may stand here. */
};

static uint32_t below(struct generator *g, uint32_t bound)
{
    return test_random_below(g->t, bound);
}

static struct ir_address word_at(struct generator *g, size_t offset_bytes, struct ir_value *index)
{
    struct ir_value *offset = ir_iadd_imm(&g->b, ir_imul_imm(&g->b, index, 4), (int64_t)offset_bytes);
    return (struct ir_address){.base = g->memory, .offset = offset};
}

static struct ir_value *uniform_input(struct generator *g)
{
    return ir_load_field(&g->b, IR_U32, g->memory, sizeof(uint32_t) * below(g, INPUT_WORDS));
}

static struct ir_value *operand(struct generator *g)
{
    static const uint32_t constants[] = {0, 1, 2, 3, 4, 7, 15, 16, 31, 32, 255, 0x7fffffff, 0x80000000, UINT32_MAX};
    switch (below(g, 8)) {
    case 0:
    case 1: return ir_u32(&g->b, constants[below(g, ARRAY_COUNT(constants))]);
    case 2: return below(g, 2) ? uniform_input(g) : g->invocation;
    case 3:
    case 4: return ir_get(&g->b, g->variables[below(g, VARIABLES)]);
    default: return g->pool[below(g, POOL)];
    }
}

static struct ir_value *condition(struct generator *g)
{
    static const enum ir_op ops[] = {IR_OP_ieq, IR_OP_ine, IR_OP_ilt, IR_OP_ile, IR_OP_ult, IR_OP_ule};
    struct ir_value *x = operand(g), *y = operand(g);
    if (below(g, 2)) {
        x = ir_iand_imm(&g->b, x, 3);
        y = ir_u32(&g->b, below(g, 4));
    }
    struct ir_value *result = ir_alu(&g->b, ops[below(g, ARRAY_COUNT(ops))], x, y, NULL);
    return below(g, 4) ? result : ir_inot(&g->b, result);
}

static struct ir_address private_word(struct generator *g, struct ir_value *index)
{
    struct ir_value *row = ir_imul_imm(&g->b, ir_iand_imm(&g->b, index, 3), 64);
    struct ir_value *offset = ir_iadd(&g->b, row, ir_imul_imm(&g->b, ir_lane_index(&g->b), 4));
    return (struct ir_address){.base = g->private_words, .offset = offset, .flags = IR_OWNED};
}

static struct ir_value *expression(struct generator *g)
{
    static const enum ir_op ops[] = {IR_OP_iadd, IR_OP_iadd, IR_OP_isub, IR_OP_imul, IR_OP_iand, IR_OP_ior,
                                     IR_OP_ixor, IR_OP_ishl, IR_OP_ushr, IR_OP_ishr, IR_OP_umin, IR_OP_umax,
                                     IR_OP_imin, IR_OP_imax, IR_OP_udiv, IR_OP_umod, IR_OP_idiv};
    struct ir_builder *b = &g->b;
    struct ir_value *x = operand(g), *y = operand(g);
    switch (below(g, 14)) {
    case 0: return ir_select(b, condition(g), x, y);
    case 1: return ir_ballot(b, condition(g));
    case 2: return ir_read_first(b, x);
    case 3: return ir_load(b, IR_U32, private_word(g, x));
    case 4: {
        struct ir_address address = word_at(g, 0, below(g, 2) ? ir_iand_imm(b, x, 127) : ir_iadd(b, g->invocation, x));
        address.limit = ir_u32(b, sizeof(uint32_t) * INPUT_WORDS);
        address.flags = below(g, 2) ? IR_CONSTANT : below(g, 2) ? IR_CONSTANT | IR_READABLE : 0;
        return ir_load(b, IR_U32, address);
    }
    case 5: return ir_f2u32(b, ir_fmul_imm(b, ir_u2f32(b, x), 0.75));
    case 6: return ir_high32(b, ir_imul_imm(b, ir_pack64(b, x, y), 1 + below(g, 3)));
    default: return ir_alu(b, ops[below(g, ARRAY_COUNT(ops))], x, y, NULL);
    }
}

static void record(struct generator *g, struct ir_value *value)
{
    struct ir_address result = word_at(g, offsetof(struct memory, results), g->invocation);
    ir_store(&g->b, result, ir_iadd(&g->b, ir_imul_imm(&g->b, ir_load(&g->b, IR_U32, result), 31), value));
}

static void exchange(struct generator *g)
{
    struct ir_builder *b = &g->b;
    struct ir_value *value = expression(g);
    ir_store(b, word_at(g, offsetof(struct memory, exchange), g->invocation), value);
    ir_barrier(b);
    struct ir_value *other = ir_umod_imm(b, ir_iadd_imm(b, g->invocation, 17), g->invocation_count);
    record(g, ir_load(b, IR_U32, word_at(g, offsetof(struct memory, exchange), other)));
    ir_barrier(b);
}

static void statements(struct generator *g, uint32_t depth);

static void branch(struct generator *g, uint32_t depth)
{
    struct ir_builder *b = &g->b;
    /* The same for the whole workgroup, though it does not always look so. */
    struct ir_value *same = g->converged ? ir_iand_imm(b, uniform_input(g), 3) : NULL;
    if (same && below(g, 2))
        same = ir_iadd(b, same, ir_udiv(b, g->invocation, ir_ior_imm(b, uniform_input(g), 64)));
    ir_push_if_odds(b, same ? ir_ine_imm(b, same, 0) : condition(g), below(g, 6) ? IR_EVEN : IR_RARELY);
    statements(g, depth);
    if (below(g, 2)) {
        ir_push_else(b);
        statements(g, depth);
    }
    ir_pop(b);
}

static void loop(struct generator *g, uint32_t depth)
{
    struct ir_builder *b = &g->b;
    struct ir_value *rounds =
        below(g, 3) ? ir_iand_imm(b, g->converged ? uniform_input(g) : operand(g), 3) : ir_u32(b, 2);
    struct ir_for counted;
    g->pool[below(g, POOL)] = ir_push_for(b, &counted, ir_u32(b, 0), rounds, 1);
    if (!g->converged)
        g->targets[g->target_count++] = counted.loop;
    statements(g, depth);
    g->target_count -= !g->converged;
    ir_pop_for(b, &counted);
}

static void construct(struct generator *g, uint32_t depth)
{
    bool converged = g->converged;
    uint32_t kind = below(g, 5);
    g->converged = converged && kind < 4 && !below(g, 3);
    if (kind < 3) {
        branch(g, depth);
    } else if (kind == 3) {
        loop(g, depth);
    } else {
        g->targets[g->target_count++] = ir_push_block(&g->b);
        statements(g, depth);
        g->target_count--;
        ir_pop(&g->b);
    }
    g->converged = converged;
}

static void statements(struct generator *g, uint32_t depth)
{
    for (uint32_t left = depth ? below(g, 6) : 10; left; left--) {
        uint32_t kind = below(g, 12);
        struct ir_value *value = g->pool[below(g, POOL)] = expression(g);
        if (kind < 4 && depth < MAX_DEPTH)
            construct(g, depth + 1);
        else if (kind < 7)
            ir_set(&g->b, g->variables[below(g, VARIABLES)], value);
        else if (kind == 7)
            record(g, value);
        else if (kind == 8)
            ir_store(&g->b, private_word(g, operand(g)), value);
        else if (kind == 9 && g->converged)
            exchange(g);
        else if (kind == 10 && g->target_count) {
            struct ir_value *target = g->targets[below(g, g->target_count)];
            ir_break_if(&g->b, target, condition(g));
        }
    }
    if (g->target_count && !below(g, 6))
        ir_break(&g->b, g->targets[below(g, g->target_count)]);
}

static struct ir_function *generate(struct test *t)
{
    struct generator g = {t, machine_builder(t), .converged = true};
    struct ir_builder *b = &g.b;
    b->literal = true;
    g.memory = ir_parameter(b, ABI_PARAMETER_ARGUMENTS);
    uint32_t subgroups = 1 + below(&g, MACHINE_MAX_SUBGROUPS);
    g.invocation_count = subgroups * ABI_LANES;
    struct ir_value *first_invocation = ir_imul_imm(b, ir_push_subgroups(b, subgroups), ABI_LANES);
    g.invocation = ir_iadd(b, first_invocation, ir_lane_index(b));
    g.private_words = ir_scratch(b, 4 * 64);
    for (uint32_t i = 0; i < 4; i++)
        ir_store(b, private_word(&g, ir_u32(b, i)), g.invocation);
    for (uint32_t i = 0; i < VARIABLES; i++)
        g.variables[i] = below(&g, 2) ? ir_variable(b, IR_U32) : ir_variable_from(b, uniform_input(&g));
    for (uint32_t i = 0; i < POOL; i++)
        g.pool[i] = i % 2 ? g.invocation : uniform_input(&g);

    statements(&g, 0);
    for (uint32_t i = 0; i < VARIABLES; i++)
        record(&g, ir_get(b, g.variables[i]));
    ir_pop(b);
    return b->fn;
}

TEST_EACH_TIER(random_programs_store_what_the_reference_does)
{
    uint32_t program_count = util_options()->tier == UTIL_TIER_JIT ? 25 : 600;
    for (uint32_t number = 0; number < program_count; number++) {
        struct ir_function *fn = generate(t);
        struct memory initial = {0};
        for (uint32_t i = 0; i < INPUT_WORDS; i++)
            initial.inputs[i] = (uint32_t)test_random(t) >> test_random_below(t, 32);
        struct memory expected = initial;
        machine_run_reference(t, fn, &expected);

        for (enum ir_effort effort = IR_EFFORT_NONE; effort <= IR_EFFORT_FULL; effort++) {
            test_context("program %u at effort %u", number, effort);
            struct memory actual = initial;
            machine_run_flat(t, ir_compile(fn, effort), &actual);
            EXPECT_BYTES(&actual, &expected, sizeof(actual));
        }
        util_arena_free(fn->arena);
    }
}

TEST(a_function_survives_serializing_and_damaged_bytes_are_refused_or_valid)
{
    for (uint32_t number = 0; number < 40; number++) {
        test_context("program %u", number);
        struct ir_function *fn = ir_optimize(generate(t));
        size_t size_bytes, again_bytes;
        uint8_t *bytes = ir_serialize(fn, fn->arena, &size_bytes);
        struct ir_function *read = ir_deserialize(fn->arena, bytes, size_bytes);
        EXPECT(read);
        const void *again = ir_serialize(read, fn->arena, &again_bytes);
        EXPECT_EQ(again_bytes, size_bytes);
        EXPECT_BYTES(again, bytes, size_bytes);
        EXPECT(!ir_deserialize(fn->arena, bytes, test_random_below(t, (uint32_t)size_bytes)));

        for (uint32_t damage = 0; damage < 50; damage++) {
            uint8_t *byte = &bytes[test_random_below(t, (uint32_t)size_bytes)], saved = *byte;
            *byte ^= 1 << test_random_below(t, 8);
            char message[256];
            read = ir_deserialize(fn->arena, bytes, size_bytes);
            EXPECT(!read || ir_validate(read, message, sizeof(message)));
            *byte = saved;
        }
        util_arena_free(fn->arena);
    }
}

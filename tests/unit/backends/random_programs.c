/* Seeded programs of flat IR, with branches, loops, calls and accesses, and many more live values than there are
 * registers. Both generators must leave the same memory as the interpreter. TEST_SEED gives other programs. */
#include "blob.h"

enum { MAX_VALUES = 4096, MEMORY_BYTES = 2048, MAX_RESULTS = 256, MAX_PHIS = 40, ROW_BYTES = 8 * ABI_LANES };

struct memory {
    uint8_t inputs[8][ROW_BYTES], accessed[MEMORY_BYTES], results[MAX_RESULTS][ROW_BYTES];
};

struct value {
    uint32_t index;
    enum ir_type type;
    struct ir_shape shape;
};

struct generator {
    struct test *t;
    struct blob *blob;
    struct value visible[MAX_VALUES];
    uint32_t visible_count, result_count, statements_left;
};

static const union ir_immediate no_immediate;

static uint32_t below(struct generator *g, uint32_t bound)
{
    return test_random_below(g->t, bound);
}

static struct value emit(struct generator *g, enum ir_op op, enum ir_type type, struct ir_shape shape,
                         union ir_immediate imm, uint32_t count, const struct value *sources)
{
    uint32_t indices[IR_FLAT_MAX_SOURCES] = {0};
    for (uint32_t i = 0; i < count; i++)
        indices[i] = sources[i].index;
    return (struct value){blob_emit(g->blob, op, type, shape, imm, count, indices), type, shape};
}

static struct value offer(struct generator *g, struct value value)
{
    EXPECT(g->visible_count < MAX_VALUES);
    return g->visible[g->visible_count++] = value;
}

static struct value constant(struct generator *g, enum ir_type type, uint64_t bits)
{
    bits = type == IR_BOOL ? bits & 1 : ir_type_bytes(type) == 4 ? (uint32_t)bits : bits;
    return (struct value){blob_constant(g->blob, type, bits), type, IR_UNIFORM};
}

static struct value random_constant(struct generator *g, enum ir_type type)
{
    double number = test_random_float(g->t, -300, 300);
    if (ir_type_is_float(type) && below(g, 4))
        return constant(g, type, type == IR_F64 ? util_double_bits(number) : util_float_bits((float)number));
    uint64_t choices[] = {0, below(g, 70), -(uint64_t)below(g, 3), ABI_ALL_LANES, test_random(g->t)};
    return constant(g, type, choices[below(g, ARRAY_COUNT(choices))]);
}

/* Old values are as likely as new ones, which keeps them all alive. */
static struct value pick(struct generator *g, enum ir_type type, bool uniform)
{
    for (uint32_t tries = below(g, 10) ? 40 : 0; tries--;) {
        uint32_t among = below(g, 2) ? g->visible_count : MIN(g->visible_count, 12);
        struct value value = g->visible[g->visible_count - 1 - below(g, among)];
        if (value.type == type && (!uniform || ir_shape_is_uniform(value.shape)))
            return value;
    }
    return random_constant(g, type);
}

static enum ir_type random_type(struct generator *g)
{
    static const enum ir_type types[] = {IR_BOOL, IR_U32, IR_U32, IR_U32, IR_F32, IR_F32, IR_U64, IR_F64};
    return types[below(g, ARRAY_COUNT(types))];
}

static struct ir_shape equal_runs(uint32_t count, const struct value *sources)
{
    uint32_t run = ABI_LANES;
    for (uint32_t i = 0; i < count; i++)
        run = MIN(run, sources[i].shape.stride ? 1 : sources[i].shape.run);
    return (struct ir_shape){run, 0};
}

static struct value apply(struct generator *g, enum ir_op op, struct value a, struct value b, struct value c)
{
    const struct ir_op_info *info = &ir_op_infos[op];
    struct value sources[] = {a, b, c};
    struct ir_shape shape = equal_runs(info->source_count, sources);
    uint32_t run = MIN(a.shape.run, b.shape.run);
    if (op == IR_OP_iadd && run > 1 && (int64_t)a.shape.stride + b.shape.stride < 1000)
        shape = (struct ir_shape){run, a.shape.stride + b.shape.stride};
    enum ir_type type = info->result != IR_T ? info->result : op == IR_OP_select ? b.type : a.type;
    return emit(g, op, type, shape, no_immediate, info->source_count, sources);
}

static struct value with(struct generator *g, enum ir_op op, struct value a, uint64_t bits)
{
    return apply(g, op, a, constant(g, a.type, bits), a);
}

/* A NaN's sign and payload are not promised. */
static struct value without_nans(struct generator *g, struct value value)
{
    if (!ir_type_is_float(value.type))
        return value;
    return apply(g, IR_OP_select, apply(g, IR_OP_feq, value, value, value), value, constant(g, value.type, 7));
}

static void table_operation(struct generator *g)
{
    static const enum ir_op common[] = {IR_OP_ffma, IR_OP_ffma, IR_OP_iadd, IR_OP_ixor, IR_OP_select, IR_OP_fmul};
    enum ir_op op = below(g, 3) ? below(g, IR_TABLE_OP_COUNT) : common[below(g, ARRAY_COUNT(common))];
    const struct ir_op_info *info = &ir_op_infos[op];
    enum ir_type type = random_type(g);
    while (!(info->family >> type & 1))
        type = random_type(g);
    bool uniform = !below(g, 3);
    struct value sources[3] = {0};
    for (uint32_t i = 0; i < info->source_count; i++)
        sources[i] = pick(g, info->sources[i] == IR_T ? type : info->sources[i], uniform);
    if (op == IR_OP_as_u32 || op == IR_OP_as_u64 || op == IR_OP_f2half)
        sources[0] = without_nans(g, sources[0]);
    offer(g, apply(g, op, sources[0], sources[1], sources[2]));
}

static void lane_operation(struct generator *g)
{
    struct value sources[] = {pick(g, random_type(g), false), pick(g, IR_U32, below(g, 2))};
    bool uniform = ir_shape_is_uniform(sources[0].shape);
    uint32_t kind = below(g, 5);
    if (kind == 0) {
        struct ir_shape shape = uniform ? IR_UNIFORM : equal_runs(1, &sources[1]);
        offer(g, emit(g, IR_OP_shuffle, sources[0].type, shape, no_immediate, 2, sources));
    } else if (kind <= 2) {
        uint64_t nibbles = kind == 1 ? test_random(g->t) : 0xcccc888844440000 + below(g, 4) * 0x1111111111111111;
        struct ir_shape shape = uniform ? IR_UNIFORM : (struct ir_shape){kind == 1 ? 1 : 4, 0};
        offer(g, emit(g, IR_OP_swizzle, sources[0].type, shape, (union ir_immediate){nibbles}, 1, sources));
    } else if (kind == 3) {
        sources[0] = pick(g, IR_BOOL, false);
        struct value bits = offer(g, emit(g, IR_OP_lane_bits, IR_U32, IR_UNIFORM, no_immediate, 1, sources));
        offer(g, with(g, below(g, 2) ? IR_OP_ieq : IR_OP_ine, bits, below(g, 2) * ABI_ALL_LANES));
    } else {
        offer(g, emit(g, IR_OP_lane_mask, IR_BOOL, IR_VARYING, no_immediate, 1, &sources[1]));
    }
}

/* A multiple of the items' size, below half of the memory. */
static struct value random_offset(struct generator *g, uint32_t bytes)
{
    struct value start = with(g, IR_OP_iand, pick(g, IR_U32, below(g, 2)), (MEMORY_BYTES / 4 - 1) & ~(bytes - 1));
    uint32_t stride = bytes * below(g, 3);
    if (stride) {
        struct value steps[] = {
            emit(g, IR_OP_lane_index, IR_U32, (struct ir_shape){ABI_LANES, 1}, no_immediate, 0, NULL),
            constant(g, IR_U32, stride)};
        struct ir_shape shape = {ABI_LANES, (int32_t)stride};
        start = apply(g, IR_OP_iadd, start, emit(g, IR_OP_imul, IR_U32, shape, no_immediate, 2, steps), start);
    }
    return below(g, 2) ? start : with(g, IR_OP_iadd, start, 8 * below(g, 9));
}

static void access_memory(struct generator *g)
{
    static const enum ir_op ops[] = {IR_OP_load, IR_OP_load, IR_OP_store, IR_OP_atomic};
    enum ir_op op = ops[below(g, ARRAY_COUNT(ops))];
    enum ir_type type = below(g, 4) ? IR_U32 : IR_U64;
    struct ir_access access = {(uint8_t)ir_type_bytes(type), 1,
                               test_random(g->t) & (IR_BOUNDED | IR_OWNED | IR_OFTEN_CONTIGUOUS)};
    if (op == IR_OP_atomic)
        access.atomic = (uint8_t)below(g, IR_ATOMIC_COMPARE_EXCHANGE + 1);
    else if (type == IR_U32 && below(g, 2))
        *(below(g, 3) ? &access.count : &access.bytes) = (uint8_t)(below(g, 2) ? 2 : 1 + 3 * below(g, 2));

    struct value arguments = {BLOB_ARGUMENTS, IR_U64, IR_UNIFORM}, sources[IR_FLAT_MAX_SOURCES];
    sources[IR_SOURCE_MASK] = below(g, 3) ? pick(g, IR_BOOL, false) : constant(g, IR_BOOL, true);
    sources[IR_SOURCE_BASE] = with(g, IR_OP_iadd, arguments, offsetof(struct memory, accessed));
    sources[IR_SOURCE_OFFSET] = random_offset(g, access.bytes);
    sources[IR_SOURCE_LIMIT] = with(g, IR_OP_iand, pick(g, IR_U32, below(g, 4)), MEMORY_BYTES - 1);
    uint32_t count = IR_SOURCE_VALUE;
    uint32_t value_count = op == IR_OP_store ? access.count : 1U + (access.atomic == IR_ATOMIC_COMPARE_EXCHANGE);
    while (op != IR_OP_load && value_count--)
        sources[count++] = pick(g, type, false);

    struct ir_shape shape = op == IR_OP_atomic ? IR_VARYING : equal_runs(count, sources);
    bool is_value = op != IR_OP_store && access.count == 1;
    struct value result =
        emit(g, op, is_value ? type : IR_VOID, shape, (union ir_immediate){.access = access}, count, sources);
    if (is_value)
        offer(g, result);
    for (uint32_t item = 0; op == IR_OP_load && !is_value && item < access.count; item++)
        offer(g, emit(g, IR_OP_result, IR_U32, shape, (union ir_immediate){item}, 1, &result));
}

static uint64_t mixing_service(struct abi_worker *worker, uint64_t first, uint64_t second, uint32_t lanes)
{
    uint64_t words[] = {first, second, lanes};
    return util_hash(words, sizeof(words));
}

static void call(struct generator *g)
{
    struct value sources[] = {pick(g, IR_BOOL, false), pick(g, IR_U64, true), pick(g, IR_U64, true)};
    offer(g, emit(g, IR_OP_call, IR_U64, IR_UNIFORM, (union ir_immediate){ABI_SERVICE_CLOCK}, 3, sources));
}

static void show(struct generator *g, struct value value)
{
    size_t offset_bytes = offsetof(struct memory, results) + g->result_count++ % MAX_RESULTS * ROW_BYTES;
    blob_store(g->blob, offset_bytes, without_nans(g, value).index);
}

struct phis {
    uint32_t count;
    struct value variables[MAX_PHIS];
};

static struct phis new_phis(struct generator *g)
{
    struct phis phis = {below(g, below(g, 4) ? 6 : MAX_PHIS)};
    for (uint32_t i = 0; i < phis.count; i++)
        phis.variables[i] =
            emit(g, IR_OP_variable, random_type(g), below(g, 2) ? IR_UNIFORM : IR_VARYING, no_immediate, 0, NULL);
    return phis;
}

static void set(struct generator *g, struct value variable, struct value value)
{
    emit(g, IR_OP_set, IR_VOID, variable.shape, no_immediate, 2, (struct value[]){variable, value});
}

static struct value get(struct generator *g, struct value variable)
{
    return offer(g, emit(g, IR_OP_get, variable.type, variable.shape, no_immediate, 1, &variable));
}

/* Where some are left as they were, those are no phis, and keep their values across other basic blocks. */
static void set_all(struct generator *g, const struct phis *phis, bool leaves_some)
{
    for (uint32_t i = 0; i < phis->count; i++) {
        struct value variable = phis->variables[i];
        if (!leaves_some || below(g, 8))
            set(g, variable, pick(g, variable.type, ir_shape_is_uniform(variable.shape)));
    }
}

static void get_all(struct generator *g, const struct phis *phis)
{
    for (uint32_t i = 0; i < phis->count; i++)
        get(g, phis->variables[i]);
}

static uint32_t label(struct generator *g)
{
    return emit(g, IR_OP_label, IR_VOID, IR_UNIFORM, no_immediate, 0, NULL).index;
}

/* Its targets are filled in later. */
static uint32_t leave(struct generator *g, const struct value *condition)
{
    if (!condition)
        return emit(g, IR_OP_jump, IR_VOID, IR_UNIFORM, no_immediate, 1, (struct value[1]){0}).index;
    return emit(g, IR_OP_branch, IR_VOID, IR_UNIFORM, (union ir_immediate){below(g, 3)}, 3,
                (struct value[3]){*condition})
        .index;
}

static void statements(struct generator *g, uint32_t depth);

static void choice(struct generator *g, uint32_t depth)
{
    struct phis phis = new_phis(g);
    bool has_else = below(g, 2);
    if (!has_else)
        set_all(g, &phis, false);
    struct value condition = pick(g, IR_BOOL, true);
    uint32_t branch = leave(g, &condition), ends[2] = {0}, outer_count = g->visible_count;
    for (uint32_t arm = 0; arm <= has_else; arm++) {
        blob_set_source(g->blob, branch, 1 + arm, label(g));
        statements(g, depth + 1);
        set_all(g, &phis, !has_else);
        ends[arm] = leave(g, NULL);
        g->visible_count = outer_count;
    }
    uint32_t merge = label(g);
    blob_set_source(g->blob, ends[0], 0, merge);
    blob_set_source(g->blob, has_else ? ends[1] : branch, has_else ? 0 : 2, merge);
    get_all(g, &phis);
}

/* What stands before the loop's exit is still visible after it. */
static void loop(struct generator *g, uint32_t depth)
{
    struct phis phis = new_phis(g);
    struct value counter = emit(g, IR_OP_variable, IR_U32, IR_UNIFORM, no_immediate, 0, NULL);
    set_all(g, &phis, false);
    set(g, counter, constant(g, IR_U32, below(g, 4)));
    uint32_t entry = leave(g, NULL), top = label(g);
    blob_set_source(g->blob, entry, 0, top);
    get_all(g, &phis);
    struct value left = get(g, counter);
    statements(g, depth + 1);

    bool exits_last = below(g, 2);
    uint32_t outer_count = g->visible_count;
    if (exits_last) {
        set_all(g, &phis, true);
        set(g, counter, with(g, IR_OP_isub, left, 1));
    }
    struct value goes_on = with(g, IR_OP_ine, left, 0);
    uint32_t branch = leave(g, &goes_on);
    blob_set_source(g->blob, branch, 1, exits_last ? top : label(g));
    if (!exits_last) {
        statements(g, depth + 1);
        set_all(g, &phis, true);
        set(g, counter, with(g, IR_OP_isub, left, 1));
        blob_set_source(g->blob, leave(g, NULL), 0, top);
    }
    g->visible_count = outer_count;
    blob_set_source(g->blob, branch, 2, label(g));
}

static void statements(struct generator *g, uint32_t depth)
{
    for (uint32_t count = depth ? below(g, 30) : UINT32_MAX; count-- && g->statements_left;) {
        g->statements_left--;
        uint32_t kind = below(g, 100);
        if (kind < 5 && depth < 4)
            (kind < 3 ? choice : loop)(g, depth);
        else if (kind < 15)
            access_memory(g);
        else if (kind < 22)
            lane_operation(g);
        else if (kind < 23)
            call(g);
        else if (kind < 27)
            show(g, pick(g, random_type(g), false));
        else
            table_operation(g);
    }
}

static const struct ir_flat *random_program(struct generator *g)
{
    g->blob = blob_new(g->t);
    g->visible_count = g->result_count = 0;
    g->statements_left = 20 + below(g, 300);
    for (uint32_t i = 0; i < 24; i++) {
        enum ir_type type = random_type(g);
        struct ir_shape shape = i % 2 ? IR_UNIFORM : IR_VARYING;
        offer(g, (struct value){blob_load(g->blob, type, shape, (size_t)below(g, 8) * ROW_BYTES), type, shape});
    }
    statements(g, 0);
    for (uint32_t i = 0; i < g->visible_count; i += 1 + below(g, 4))
        show(g, g->visible[i]);
    return blob_finish(g->blob);
}

static void compare_programs(struct test *t, enum blob_back_end generator, uint32_t count)
{
    blob_choose(generator);
    struct generator *g = test_alloc(t, sizeof(*g));
    struct memory *memories = test_alloc(t, 2 * sizeof(*memories));
    struct abi_worker worker = {.services = {[ABI_SERVICE_CLOCK] = mixing_service}};
    g->t = t;
    for (uint32_t number = 0; number < count; number++) {
        test_context("program %u", number);
        const struct ir_flat *flat = random_program(g);
        const struct blob_code *codes[] = {blob_compile(t, BLOB_INTERP, flat), blob_compile(t, generator, flat)};
        for (uint32_t round = 0; round < 4; round++) {
            float *words = memset(memories, 0, sizeof(*memories));
            for (size_t i = 0; i < offsetof(struct memory, results) / sizeof(*words); i++) {
                uint32_t kind = below(g, 4);
                words[i] = kind ? util_float_from_bits(kind == 1 ? 0 : (uint32_t)test_random(t) >> below(g, 32))
                                : test_random_float(t, -99, 99);
            }
            memories[1] = memories[0];
            for (uint32_t i = 0; i < 2; i++)
                blob_run(codes[i], &memories[i], &worker);
            EXPECT_BYTES(&memories[1], &memories[0], sizeof(*memories));
        }
    }
}

TEST(random_programs_agree_with_the_interpreter)
{
    compare_programs(t, BLOB_DIRECT, 300);
}

TEST(random_programs_agree_with_the_interpreter_on_avx2)
{
    compare_programs(t, BLOB_DIRECT_AVX2, 300);
}

TEST(random_programs_agree_with_the_interpreter_under_llvm)
{
    compare_programs(t, BLOB_JIT, 20);
}

TEST(random_programs_agree_with_the_interpreter_under_llvm_on_avx2)
{
    compare_programs(t, BLOB_JIT_AVX2_GATHERS, 10);
}

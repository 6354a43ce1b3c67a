/* Seeded loads, stores and atomics of every size, shape and flag, against one lane at a time in plain C. The memory
 * lies between pages that fault, and dead lanes point outside it, so touching what must not be touched is seen. */
#include "blob.h"
#include <pthread.h>
#include <sys/mman.h>

enum { MEMORY_BYTES = 1024, GUARD_BYTES = 1 << 16, ROW_BYTES = 8 * ABI_LANES };

struct operands {
    uint64_t bases[ABI_LANES];
    uint32_t masks[ABI_LANES], offsets[ABI_LANES], limits[ABI_LANES];
    uint8_t values[4][ROW_BYTES], results[4][ROW_BYTES];
};

struct access_case {
    enum ir_op op;
    struct ir_access access;
    enum ir_type type;
    bool has_mask, has_addend;
    struct ir_shape mask, base, offset, limit, value;
};

enum { ADDEND = 24 };

static struct ir_shape either_shape(struct test *t, uint32_t uniform_in_four)
{
    return test_random_below(t, 4) < uniform_in_four ? IR_UNIFORM : IR_VARYING;
}

static struct access_case random_case(struct test *t, enum ir_op op)
{
    static const uint8_t sizes[] = {4, 8, 4, 4, 1, 2};
    struct access_case c = {op, {.bytes = sizes[test_random_below(t, op == IR_OP_atomic ? 3 : 6)], .count = 1}};
    if (op != IR_OP_atomic && c.access.bytes == 4 && !test_random_below(t, 3))
        c.access.count = (uint8_t)(2 + test_random_below(t, 3));
    c.access.flags = test_random(t) & (IR_BOUNDED | IR_OWNED | IR_OFTEN_CONTIGUOUS);
    c.access.flags |= test_random_below(t, 8) ? 0 : IR_VOLATILE;
    c.access.atomic = op == IR_OP_atomic ? (uint8_t)test_random_below(t, IR_ATOMIC_COMPARE_EXCHANGE + 1) : 0;
    bool is_float = op != IR_OP_atomic && c.access.count == 1 && c.access.bytes >= 4 && test_random_below(t, 2);
    c.type = c.access.bytes == 8 ? (is_float ? IR_F64 : IR_U64) : (is_float ? IR_F32 : IR_U32);

    int32_t size = c.access.bytes * c.access.count, strides[] = {size, size, size, 0, 0, 3 * size, -size};
    static const uint32_t runs[] = {1, 1, 2, 4, 8, 16, 16, 16};
    c.offset.run = runs[test_random_below(t, ARRAY_COUNT(runs))];
    c.offset.stride = c.offset.run > 1 ? strides[test_random_below(t, ARRAY_COUNT(strides))] : 0;
    c.has_mask = test_random_below(t, 4);
    c.has_addend = test_random_below(t, 2);
    c.mask = c.has_mask ? either_shape(t, 1) : IR_UNIFORM;
    c.base = test_random_below(t, 6) ? either_shape(t, 3) : (struct ir_shape){4, 0};
    c.limit = either_shape(t, 3);
    c.value = either_shape(t, 1);
    return c;
}

static uint32_t value_count(const struct access_case *c)
{
    return c->op == IR_OP_load    ? 0
           : c->op == IR_OP_store ? c->access.count
                                  : 1U + (c->access.atomic == IR_ATOMIC_COMPARE_EXCHANGE);
}

static const struct ir_flat *build_case(struct test *t, const struct access_case *c)
{
    struct blob *blob = blob_new(t);
    uint32_t sources[IR_FLAT_MAX_SOURCES];
    sources[IR_SOURCE_MASK] = c->has_mask ? blob_load(blob, IR_BOOL, c->mask, offsetof(struct operands, masks))
                                          : blob_constant(blob, IR_BOOL, true);
    sources[IR_SOURCE_BASE] = blob_load(blob, IR_U64, c->base, offsetof(struct operands, bases));
    sources[IR_SOURCE_OFFSET] = blob_load(blob, IR_U32, c->offset, offsetof(struct operands, offsets));
    if (c->has_addend)
        sources[IR_SOURCE_OFFSET] = blob_op(blob, IR_OP_iadd, IR_U32, c->offset, sources[IR_SOURCE_OFFSET],
                                            blob_constant(blob, IR_U32, ADDEND));
    sources[IR_SOURCE_LIMIT] = blob_load(blob, IR_U32, c->limit, offsetof(struct operands, limits));
    for (size_t i = 0; i < value_count(c); i++)
        sources[IR_SOURCE_VALUE + i] =
            blob_load(blob, c->type, c->value, offsetof(struct operands, values) + i * ROW_BYTES);

    bool uniform = c->op == IR_OP_load && ir_shape_is_uniform(c->mask) && ir_shape_is_uniform(c->base) &&
                   ir_shape_is_uniform(c->offset) && ir_shape_is_uniform(c->limit);
    struct ir_shape shape = uniform ? IR_UNIFORM : IR_VARYING;
    enum ir_type type = c->op == IR_OP_store || c->access.count > 1 ? IR_VOID : c->type;
    uint32_t access = blob_emit(blob, c->op, type, shape, (union ir_immediate){.access = c->access},
                                IR_SOURCE_VALUE + value_count(c), sources);
    for (size_t i = 0; c->op != IR_OP_store && i < c->access.count; i++) {
        uint32_t result = c->access.count > 1
                              ? blob_emit(blob, IR_OP_result, IR_U32, shape, (union ir_immediate){i}, 1, &access)
                              : access;
        blob_store(blob, offsetof(struct operands, results) + i * ROW_BYTES, result);
    }
    return blob_finish(blob);
}

/* Whether the lane's own address passes the check, if any. */
static bool passes(const struct access_case *c, const struct operands *o, uint32_t lane, uint32_t *offset)
{
    *offset = o->offsets[lane] + (c->has_addend ? ADDEND : 0);
    return !(c->access.flags & IR_BOUNDED) ||
           (uint64_t)*offset + (uint64_t)c->access.bytes * c->access.count <= o->limits[lane];
}

static uint32_t random_offset(struct test *t, const struct access_case *c, uint32_t spread)
{
    static const uint32_t edges[] = {0, MEMORY_BYTES, 0x80000000};
    uint32_t offset = 200 + test_random_below(t, spread);
    if (spread > 500 && test_random_below(t, 2))
        offset = edges[test_random_below(t, ARRAY_COUNT(edges))] + test_random_below(t, 100) - 70;
    return (c->op == IR_OP_atomic ? offset & ~7U : offset) - (c->has_addend ? ADDEND : 0);
}

/* Returns false if these operands would break a promise that the access makes. */
static bool make_operands(struct test *t, const struct access_case *c, const uint8_t *memory, struct operands *o)
{
    static const uint32_t spreads[] = {24, 300, 600};
    uint32_t spread = spreads[test_random_below(t, 3)],
             live_in_eight = test_random_below(t, 2) ? 8 : test_random_below(t, 8);
    struct ir_shape offset =
        c->offset.run == 1 && test_random_below(t, 2) ? (struct ir_shape){4, c->access.bytes} : c->offset;
    for (size_t i = 0; i < sizeof(o->values); i++)
        o->values[i / ROW_BYTES][i % ROW_BYTES] = test_random_below(t, 4) ? 0 : (uint8_t)test_random(t);
    for (uint32_t lane = 0; lane < ABI_LANES; lane++) {
        o->masks[lane] = lane % c->mask.run ? o->masks[0] : !c->has_mask || test_random_below(t, 8) < live_in_eight;
        o->bases[lane] = lane % c->base.run
                             ? o->bases[lane - 1]
                             : (uintptr_t)memory + (c->base.run < ABI_LANES ? 8UL * test_random_below(t, 3) : 0);
        o->offsets[lane] =
            lane % offset.run ? o->offsets[lane - 1] + (uint32_t)offset.stride : random_offset(t, c, spread);
        uint32_t largest = MEMORY_BYTES - (c->base.run < ABI_LANES ? 16 : 0);
        o->limits[lane] = lane % c->limit.run       ? o->limits[0]
                          : test_random_below(t, 4) ? largest
                                                    : test_random_below(t, 2) * test_random_below(t, largest);
    }

    bool any_live = false;
    for (uint32_t lane = 0; lane < ABI_LANES; lane++) {
        uint32_t at;
        bool checked = passes(c, o, lane, &at);
        if (checked &&
            o->bases[lane] - (uintptr_t)memory + at + (uint64_t)c->access.bytes * c->access.count > MEMORY_BYTES) {
            if (c->access.flags & IR_OWNED || (o->masks[lane] && c->mask.run > 1))
                return false;
            o->masks[lane] = false;
        }
        any_live |= checked && o->masks[lane];
    }
    for (uint32_t lane = 0; !any_live && !(c->access.flags & IR_OWNED) && lane < ABI_LANES; lane++)
        o->bases[lane] = (uintptr_t)memory + MEMORY_BYTES;
    return true;
}

static uint64_t operand(const struct access_case *c, const struct operands *o, uint32_t index, size_t lane)
{
    uint64_t value = 0;
    size_t bytes = ir_type_bytes(c->type);
    memcpy(&value, o->values[index] + (ir_shape_is_uniform(c->value) ? 0 : lane * bytes), bytes);
    return value;
}

static uint64_t updated(const struct access_case *c, uint64_t old, uint64_t value, uint64_t comparand)
{
    static const enum ir_op ops[] = {IR_OP_iadd, IR_OP_imin, IR_OP_imax, IR_OP_umin,
                                     IR_OP_umax, IR_OP_iand, IR_OP_ior,  IR_OP_ixor};
    if (c->op == IR_OP_store || c->access.atomic == IR_ATOMIC_EXCHANGE)
        return value;
    if (c->access.atomic == IR_ATOMIC_COMPARE_EXCHANGE)
        return old == comparand ? value : old;
    return ir_evaluate(ops[c->access.atomic], c->type, (uint64_t[3]){old, value});
}

/* `copy` stands in for `memory`. */
static void run_reference(const struct access_case *c, struct operands *o, const uint8_t *memory, uint8_t *copy)
{
    for (uint32_t lane = 0; lane < ABI_LANES; lane++) {
        uint32_t offset;
        if (!passes(c, o, lane, &offset) || !o->masks[lane])
            continue;
        for (uint32_t item = 0; item < c->access.count; item++) {
            uint8_t *at = copy + (o->bases[lane] - (uintptr_t)memory) + offset + (size_t)4 * item;
            uint64_t old = 0;
            memcpy(&old, at, c->access.bytes);
            if (c->op != IR_OP_store)
                memcpy(o->results[item] + (size_t)lane * ir_type_bytes(c->type), &old, ir_type_bytes(c->type));
            uint64_t value =
                c->op == IR_OP_load ? old : updated(c, old, operand(c, o, item, lane), operand(c, o, 1, lane));
            memcpy(at, &value, c->access.bytes);
        }
    }
}

static void check_cases(struct test *t, enum blob_back_end back_end, enum ir_op op, uint32_t case_count)
{
    uint8_t *pages = mmap(NULL, 3UL * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(pages != MAP_FAILED && !mprotect(pages + GUARD_BYTES, GUARD_BYTES, PROT_READ | PROT_WRITE));
    for (uint32_t number = 0; number < (back_end < BLOB_JIT ? 5 * case_count : case_count); number++) {
        struct access_case c = random_case(t, op);
        test_context("case %u: %u items of %u bytes, flags %#x, atomic %u, mask %u/%u, base %u, offset %u by %d",
                     number, c.access.count, c.access.bytes, c.access.flags, c.access.atomic, c.has_mask, c.mask.run,
                     c.base.run, c.offset.run, c.offset.stride);
        const struct blob_code *code = blob_compile(t, back_end, build_case(t, &c));
        for (uint32_t round = 0; round < 40; round++) {
            uint8_t *memory = pages + (round % 2 ? GUARD_BYTES : 2 * GUARD_BYTES - MEMORY_BYTES), copy[MEMORY_BYTES];
            struct operands actual = {0};
            if (!make_operands(t, &c, memory, &actual) ||
                (round % 2 && actual.bases[0] == (uintptr_t)memory + MEMORY_BYTES))
                continue;
            for (size_t i = 0; i < MEMORY_BYTES; i += 8)
                memcpy(memory + i, &(uint64_t){op == IR_OP_atomic && round % 4 < 2 ? 0 : test_random(t)}, 8);
            memcpy(copy, memory, MEMORY_BYTES);
            struct operands expected = actual;
            run_reference(&c, &expected, memory, copy);
            blob_run(code, &actual, NULL);
            EXPECT_BYTES(actual.results, expected.results, sizeof(actual.results));
            EXPECT_BYTES(memory, copy, MEMORY_BYTES);
        }
    }
    munmap(pages, 3UL * GUARD_BYTES);
}

TEST_EACH_BACK_END(loads_read_live_lanes_and_give_zero_for_the_rest)
{
    check_cases(t, back_end, IR_OP_load, 200);
}

TEST_EACH_BACK_END(stores_write_live_lanes_in_order)
{
    check_cases(t, back_end, IR_OP_store, 150);
}

TEST_EACH_BACK_END(atomics_update_live_lanes_in_order)
{
    check_cases(t, back_end, IR_OP_atomic, 100);
}

enum { CONTENDED_ROUNDS = 20000 };

struct contender {
    const struct blob_code *code;
    struct operands operands;
};

static void *contend(void *argument)
{
    struct contender *contender = argument;
    for (uint32_t round = 0; round < CONTENDED_ROUNDS; round++)
        blob_run(contender->code, &contender->operands, NULL);
    return NULL;
}

TEST_EACH_BACK_END(atomics_from_several_threads_lose_nothing)
{
    uint32_t total = 0;
    struct contender contenders[3];
    pthread_t threads[ARRAY_COUNT(contenders)];
    for (uint32_t i = 0; i < ARRAY_COUNT(contenders); i++) {
        struct access_case c = {IR_OP_atomic,
                                {4, 1},
                                IR_U32,
                                .mask = IR_UNIFORM,
                                .base = IR_UNIFORM,
                                .offset = i ? IR_UNIFORM : IR_VARYING,
                                .limit = IR_UNIFORM,
                                .value = IR_UNIFORM};
        contenders[i] = (struct contender){blob_compile(t, back_end, build_case(t, &c)),
                                           {.bases = {(uintptr_t)&total}, .values = {{1}}}};
    }
    for (uint32_t i = 0; i < ARRAY_COUNT(threads); i++)
        EXPECT(!pthread_create(&threads[i], NULL, contend, &contenders[i]));
    for (uint32_t i = 0; i < ARRAY_COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    EXPECT_EQ(total, ARRAY_COUNT(threads) * CONTENDED_ROUNDS * ABI_LANES);
}

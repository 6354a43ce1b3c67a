/* Every table operation at every type against its value column, and the operations across lanes. */
#include "blob.h"
#include <math.h>

/* Each kind of source takes its own way through the back ends. */
enum form { VARYING, UNIFORM, UNIFORM_SECOND, CONSTANT_SECOND, FORM_COUNT = CONSTANT_SECOND + 4 };

union row {
    uint32_t words[ABI_LANES];
    uint64_t wide[ABI_LANES];
};

struct operands {
    union row sources[3], results[FORM_COUNT];
};

static uint64_t get(const union row *row, enum ir_type type, uint32_t lane)
{
    return ir_type_bytes(type) == 8 ? row->wide[lane] : row->words[lane];
}

static void put(union row *row, enum ir_type type, uint32_t lane, uint64_t bits)
{
    if (ir_type_bytes(type) == 8)
        row->wide[lane] = bits;
    else
        row->words[lane] = (uint32_t)bits;
}

static const uint64_t edge_integers[] = {0,
                                         1,
                                         UINT64_MAX,
                                         7,
                                         2,
                                         15,
                                         16,
                                         31,
                                         32,
                                         33,
                                         63,
                                         64,
                                         0x7fff,
                                         0x8000,
                                         0xffff,
                                         0x7c00,
                                         0x03ff,
                                         0x80008000,
                                         0x80ff0103,
                                         0x1000001,
                                         0x7fffffff,
                                         0x80000000,
                                         0xffffff7f,
                                         0x100000000,
                                         0x20000000000001,
                                         INT64_MAX,
                                         0x8000000000000000,
                                         0x8000008000000001,
                                         UINT64_MAX - 6};
static const double edge_floats[] = {0,
                                     1,
                                     NAN,
                                     2.5,
                                     INFINITY,
                                     0.5,
                                     1.5,
                                     0.49999997,
                                     0x1p-149,
                                     0x1p-126,
                                     0x1p-1074,
                                     0x1p-25,
                                     0x1.8p-24,
                                     65519.9,
                                     65520,
                                     0x1.fffffep22,
                                     0x1.fffffep30,
                                     2147483647.5,
                                     0x1p31,
                                     0x1.fffffep31,
                                     0x1p32,
                                     0x1p63,
                                     0x1p64,
                                     0x1.fffffep127,
                                     1e300};

static uint32_t edge_count(enum ir_type type)
{
    return ir_type_is_float(type) ? 2 * ARRAY_COUNT(edge_floats) : type == IR_BOOL ? 2 : ARRAY_COUNT(edge_integers);
}

/* An edge value, or past the last of them, a random one. */
static uint64_t sample(struct test *t, enum ir_type type, uint32_t index)
{
    if (index < edge_count(type) && ir_type_is_float(type)) {
        double value = index % 2 ? -edge_floats[index / 2] : edge_floats[index / 2];
        return type == IR_F64 ? util_double_bits(value) : util_float_bits((float)value);
    }
    uint64_t bits = index < edge_count(type) ? edge_integers[index] : test_random(t);
    if (index >= edge_count(type) && index % 2) {
        double value = test_random_float(t, -300, 300);
        bits = type == IR_F64   ? util_double_bits(value / 7)
               : type == IR_F32 ? util_float_bits((float)value)
                                : bits >> bits % 64;
    }
    return type == IR_BOOL ? bits & 1 : ir_type_bytes(type) == 8 ? bits : (uint32_t)bits;
}

static bool is_nan(enum ir_op op, enum ir_type type, uint64_t bits)
{
    if (op == IR_OP_f2half)
        return bits <= 0xffff && (bits & 0x7fff) > 0x7c00;
    return type == IR_F64 ? isnan(util_double_from_bits(bits))
                          : type == IR_F32 && isnan(util_float_from_bits((uint32_t)bits));
}

struct instance {
    enum ir_op op;
    enum ir_type type, result, sources[3];
    uint32_t source_count;
    uint64_t constants[FORM_COUNT];
};

static const struct ir_flat *build_instance(struct test *t, const struct instance *instance)
{
    struct blob *blob = blob_new(t);
    for (enum form form = 0; form < FORM_COUNT; form++) {
        uint32_t sources[3];
        for (uint32_t i = 0; i < instance->source_count; i++) {
            bool uniform = form == UNIFORM || (form == UNIFORM_SECOND && i == 1);
            sources[i] =
                form >= CONSTANT_SECOND && i == 1
                    ? blob_constant(blob, instance->sources[i], instance->constants[form])
                    : blob_load(blob, instance->sources[i], uniform ? IR_UNIFORM : IR_VARYING, i * sizeof(union row));
        }
        uint32_t result = blob_emit(blob, instance->op, instance->result, form == UNIFORM ? IR_UNIFORM : IR_VARYING,
                                    (union ir_immediate){0}, instance->source_count, sources);
        blob_store(blob, offsetof(struct operands, results) + form * sizeof(union row), result);
    }
    return blob_finish(blob);
}

static void check_lane(const struct instance *instance, const struct operands *operands, enum form form, uint32_t lane)
{
    uint64_t sources[3] = {0};
    for (uint32_t i = 0; i < instance->source_count; i++) {
        bool uniform = form == UNIFORM || (form == UNIFORM_SECOND && i == 1);
        sources[i] = form >= CONSTANT_SECOND && i == 1
                         ? instance->constants[form]
                         : get(&operands->sources[i], instance->sources[i], uniform ? 0 : lane);
    }
    uint64_t expected = ir_evaluate(instance->op, instance->type, sources);
    uint64_t actual = get(&operands->results[form], instance->result, lane);
    EXPECT_MSG(actual == expected ||
                   (is_nan(instance->op, instance->result, actual) && is_nan(instance->op, instance->result, expected)),
               "form %u of (%#lx, %#lx, %#lx) is %#lx, not %#lx", form, sources[0], sources[1], sources[2], actual,
               expected);
}

static void check_instance(struct test *t, enum blob_back_end back_end, enum ir_op op, enum ir_type type)
{
    const struct ir_op_info *info = &ir_op_infos[op];
    struct instance instance = {op, type, info->result == IR_T ? type : info->result,
                                .source_count = info->source_count};
    for (uint32_t i = 0; i < info->source_count; i++)
        instance.sources[i] = info->sources[i] == IR_T ? type : info->sources[i];
    for (enum form form = CONSTANT_SECOND; form < FORM_COUNT; form++)
        instance.constants[form] = sample(t, instance.sources[1], form - CONSTANT_SECOND);
    test_context("%s at type %u", info->name, type);
    const struct blob_code *code = blob_compile(t, back_end, build_instance(t, &instance));

    /* Every pair of edge values comes by in the first lane, which the uniform form reads. */
    enum { SAMPLES = 54 };
    for (uint32_t round = 0; round < (info->source_count > 1 ? SAMPLES * SAMPLES : 4 * SAMPLES); round++) {
        struct operands operands = {0};
        for (uint32_t lane = 0; lane < ABI_LANES; lane++) {
            uint32_t indices[3] = {(round + 5 * lane) % SAMPLES, (round / SAMPLES + lane) % SAMPLES,
                                   test_random_below(t, SAMPLES)};
            for (uint32_t i = 0; i < info->source_count; i++)
                put(&operands.sources[i], instance.sources[i], lane, sample(t, instance.sources[i], indices[i]));
        }
        blob_run(code, &operands, NULL);
        for (enum form form = 0; form < FORM_COUNT; form++) {
            for (uint32_t lane = 0; lane < ABI_LANES; lane += form == VARYING ? 1 : 5)
                check_lane(&instance, &operands, form, lane);
        }
    }
}

TEST_EACH_BACK_END(every_operation_has_its_value_column)
{
    for (enum ir_op op = 0; op < IR_TABLE_OP_COUNT; op++) {
        UTIL_FOR_EACH_BIT(type, ir_op_infos[op].family ? ir_op_infos[op].family : 1 << IR_U32)
            check_instance(t, back_end, op, (enum ir_type)type);
    }
}

TEST_EACH_BACK_END(values_move_between_lanes)
{
    const uint64_t swizzles[] = {0xefcdab8967452301, 0x0123456789abcdef, 0x9999999999999999, test_random(t)};
    struct moves {
        union row values, lanes, by_lane, by_first, swizzled[ARRAY_COUNT(swizzles)];
    } moves = {0};
    for (enum ir_type type = IR_BOOL; type < IR_TYPE_COUNT; type++) {
        struct blob *blob = blob_new(t);
        uint32_t values = blob_load(blob, type, IR_VARYING, offsetof(struct moves, values));
        uint32_t lanes = blob_load(blob, IR_U32, IR_VARYING, offsetof(struct moves, lanes));
        uint32_t first = blob_load(blob, IR_U32, IR_UNIFORM, offsetof(struct moves, lanes));
        blob_store(blob, offsetof(struct moves, by_lane),
                   blob_op(blob, IR_OP_shuffle, type, IR_VARYING, values, lanes));
        blob_store(blob, offsetof(struct moves, by_first),
                   blob_op(blob, IR_OP_shuffle, type, IR_UNIFORM, values, first));
        for (uint32_t i = 0; i < ARRAY_COUNT(swizzles); i++) {
            uint32_t swizzled = blob_emit(blob, IR_OP_swizzle, type, i == 2 ? IR_UNIFORM : IR_VARYING,
                                          (union ir_immediate){swizzles[i]}, 1, &values);
            blob_store(blob, offsetof(struct moves, swizzled) + i * sizeof(union row), swizzled);
        }
        const struct blob_code *code = blob_compile(t, back_end, blob_finish(blob));

        for (uint32_t round = 0; round < 50; round++) {
            test_context("type %u, round %u", type, round);
            for (uint32_t lane = 0; lane < ABI_LANES; lane++) {
                put(&moves.values, type, lane, sample(t, type, 99));
                moves.lanes.words[lane] = (uint32_t)test_random(t);
            }
            blob_run(code, &moves, NULL);
            for (uint32_t lane = 0; lane < ABI_LANES; lane++) {
                EXPECT_EQ(get(&moves.by_lane, type, lane), get(&moves.values, type, moves.lanes.words[lane] & 15));
                EXPECT_EQ(get(&moves.by_first, type, lane), get(&moves.values, type, moves.lanes.words[0] & 15));
                for (uint32_t i = 0; i < ARRAY_COUNT(swizzles); i++)
                    EXPECT_EQ(get(&moves.swizzled[i], type, lane),
                              get(&moves.values, type, swizzles[i] >> 4 * lane & 15));
            }
        }
    }
}

static uint64_t mixing_service(struct abi_worker *worker, uint64_t first, uint64_t second, uint32_t lanes)
{
    EXPECT(lanes && worker->services[ABI_SERVICE_IMAGE] == mixing_service);
    return first - second + ((uint64_t)lanes << 40);
}

TEST_EACH_BACK_END(masks_become_bits_votes_and_the_lanes_of_a_call)
{
    struct votes {
        union row conditions, bits, any, not_all, again, returned;
    } votes = {0};
    struct blob *blob = blob_new(t);
    uint32_t mask = blob_load(blob, IR_BOOL, IR_VARYING, offsetof(struct votes, conditions));
    uint32_t bits = blob_op(blob, IR_OP_lane_bits, IR_U32, IR_UNIFORM, mask, 0);
    uint32_t none = blob_constant(blob, IR_U32, 0), all = blob_constant(blob, IR_U32, ABI_ALL_LANES);
    blob_store(blob, offsetof(struct votes, bits), bits);
    blob_store(blob, offsetof(struct votes, any), blob_op(blob, IR_OP_ine, IR_BOOL, IR_UNIFORM, bits, none));
    blob_store(blob, offsetof(struct votes, not_all), blob_op(blob, IR_OP_ine, IR_BOOL, IR_UNIFORM, bits, all));
    blob_store(blob, offsetof(struct votes, again), blob_op(blob, IR_OP_lane_mask, IR_BOOL, IR_VARYING, bits, 0));
    uint32_t call[3] = {mask, blob_constant(blob, IR_U64, 1000)};
    call[2] = blob_constant(blob, IR_U64, 1);
    blob_store(blob, offsetof(struct votes, returned),
               blob_emit(blob, IR_OP_call, IR_U64, IR_UNIFORM, (union ir_immediate){ABI_SERVICE_IMAGE}, 3, call));
    const struct blob_code *code = blob_compile(t, back_end, blob_finish(blob));

    static const uint32_t cases[] = {0, ABI_ALL_LANES, 1, 0x8000, 0x00ff, 0xff00, 0xfeff, 0x5a3c};
    for (uint32_t i = 0; i < ARRAY_COUNT(cases); i++) {
        for (uint32_t lane = 0; lane < ABI_LANES; lane++)
            votes.conditions.words[lane] = cases[i] >> lane & 1;
        blob_run(code, &votes, &(struct abi_worker){.services[ABI_SERVICE_IMAGE] = mixing_service});
        EXPECT_EQ(votes.bits.words[9], cases[i]);
        EXPECT_EQ(votes.any.words[9], cases[i] != 0);
        EXPECT_EQ(votes.not_all.words[9], cases[i] != ABI_ALL_LANES);
        EXPECT_BYTES(&votes.again, &votes.conditions, sizeof(votes.again.words));
        EXPECT_EQ(votes.returned.wide[9], cases[i] ? 999 + ((uint64_t)cases[i] << 40) : 0);
    }
}

static uint32_t load_half_word(struct blob *blob, size_t offset_bytes)
{
    uint32_t sources[] = {blob_constant(blob, IR_BOOL, 1), BLOB_ARGUMENTS, blob_constant(blob, IR_U32, offset_bytes),
                          blob_constant(blob, IR_U32, 0)};
    return blob_emit(blob, IR_OP_load, IR_U32, IR_UNIFORM, (union ir_immediate){.access = {2, 1, IR_READABLE}}, 4,
                     sources);
}

/* As a multisampled stamp's coverage does. With casts from bits to masks, LLVM 19 never finishes this. */
TEST_EACH_BACK_END(bits_and_their_union_all_become_masks)
{
    struct coverage {
        uint16_t bits[2];
        union row samples, covered;
    } coverage = {{0x0ff0, 0x8181}};
    struct blob *blob = blob_new(t);
    uint32_t zero = blob_constant(blob, IR_U32, 0), bits[2], samples[2];
    for (uint32_t i = 0; i < 2; i++) {
        bits[i] = load_half_word(blob, offsetof(struct coverage, bits) + i * sizeof(uint16_t));
        uint32_t choice[] = {blob_op(blob, IR_OP_lane_mask, IR_BOOL, IR_VARYING, bits[i], 0),
                             blob_constant(blob, IR_U32, 4 << i), zero};
        samples[i] = blob_emit(blob, IR_OP_select, IR_U32, IR_VARYING, (union ir_immediate){0}, 3, choice);
    }
    uint32_t both = blob_op(blob, IR_OP_ior, IR_U32, IR_UNIFORM, bits[0], bits[1]);
    uint32_t sample_mask = blob_op(blob, IR_OP_ior, IR_U32, IR_VARYING, samples[0], samples[1]);
    uint32_t covered = blob_op(blob, IR_OP_lane_mask, IR_BOOL, IR_VARYING, both, 0);
    uint32_t any[3] = {blob_op(blob, IR_OP_ine, IR_BOOL, IR_UNIFORM, both, zero)};
    uint32_t branch = blob_emit(blob, IR_OP_branch, IR_VOID, IR_UNIFORM, (union ir_immediate){0}, 3, any);
    blob_set_source(blob, branch, 1,
                    blob_emit(blob, IR_OP_label, IR_VOID, IR_UNIFORM, (union ir_immediate){0}, 0, NULL));
    blob_store(blob, offsetof(struct coverage, samples), sample_mask);
    blob_store(blob, offsetof(struct coverage, covered), covered);
    blob_set_source(blob, branch, 2, blob_next_block(blob));
    blob_run(blob_compile(t, back_end, blob_finish(blob)), &coverage, NULL);

    for (uint32_t lane = 0; lane < ABI_LANES; lane++) {
        EXPECT_EQ(coverage.samples.words[lane], (0x0ff0 >> lane & 1) * 4 + (0x8181 >> lane & 1) * 8);
        EXPECT_EQ(coverage.covered.words[lane], 0x8ff1 >> lane & 1);
    }
}

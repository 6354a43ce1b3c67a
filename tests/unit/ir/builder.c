/* The builder's folding against the table's definition, and the validator's refusals. */
#include "../passes/machine.h"
#include <math.h>

static const uint64_t integers[] = {0, 1, 2, 3, 31, 32, 33, 64, 255, 0x7fffffff, 0x80000000, UINT32_MAX, UINT64_MAX};
static const double floats[] = {0.0, -0.0, 1, -1, 2, 0.1, 0x1p127, 0x1p-126, 0x1p-149, INFINITY, NAN};

static uint64_t edge_value(struct test *t, enum ir_type type)
{
    double number = floats[test_random_below(t, ARRAY_COUNT(floats))];
    if (ir_type_is_float(type))
        return type == IR_F32 ? util_float_bits((float)number) : util_double_bits(number);
    uint64_t bits = integers[test_random_below(t, ARRAY_COUNT(integers))];
    return bits & (type == IR_BOOL ? 1 : type == IR_U32 ? UINT32_MAX : UINT64_MAX);
}

/* An unknown is a `get`, whose variable's immediate the test uses for its value. */
static uint64_t evaluate(const struct ir_value *value)
{
    if (value->op >= IR_TABLE_OP_COUNT)
        return ir_is_constant(value) ? value->imm.bits : value->src[0]->imm.bits;
    uint64_t sources[3] = {0};
    for (uint32_t i = 0; i < value->source_count; i++)
        sources[i] = evaluate(value->src[i]);
    return ir_evaluate(value->op, ir_instance_type(value->op, value->src), sources);
}

static bool is_nan(enum ir_type type, uint64_t bits)
{
    return type == IR_F32 ? isnan(util_float_from_bits((uint32_t)bits))
                          : type == IR_F64 && isnan(util_double_from_bits(bits));
}

TEST(folding_keeps_every_bit_and_every_bound)
{
    for (uint32_t round = 0; round < 3000; round++) {
        struct ir_builder b = machine_builder(t);
        struct ir_value *recent[IR_TYPE_COUNT][2];
        for (enum ir_type type = IR_BOOL; type < IR_TYPE_COUNT; type++) {
            for (int i = 0; i < 2; i++) {
                recent[type][i] = ir_get(&b, ir_variable(&b, type));
                recent[type][i]->src[0]->imm.bits = edge_value(t, type);
            }
        }
        for (uint32_t step = 0; step < 40; step++) {
            enum ir_op op = test_random_below(t, IR_TABLE_OP_COUNT);
            const struct ir_op_info *info = &ir_op_infos[op];
            enum ir_type instance = IR_VOID;
            while (!(info->family >> instance & 1))
                instance = test_random_below(t, IR_TYPE_COUNT);

            struct ir_value *sources[3] = {0};
            uint64_t bits[3] = {0};
            for (uint32_t i = 0; i < info->source_count; i++) {
                enum ir_type type = info->sources[i] == IR_T ? instance : info->sources[i];
                uint32_t pick = test_random_below(t, 3);
                sources[i] = pick < 2 ? recent[type][pick] : ir_constant(&b, type, edge_value(t, type));
                bits[i] = evaluate(sources[i]);
            }
            test_context("%s in round %u", info->name, round);
            struct ir_value *value = ir_alu(&b, op, sources[0], sources[1], sources[2]);
            uint64_t expected = ir_evaluate(op, instance, bits), actual = evaluate(value);
            EXPECT(actual == expected || (is_nan(value->type, actual) && is_nan(value->type, expected)));
            EXPECT(value->type != IR_U32 || actual <= value->largest);
            if (!ir_is_constant(value))
                recent[value->type][test_random_below(t, 2)] = value;
        }
        util_arena_free(b.fn->arena);
    }
}

TEST(an_equal_value_is_found_again_only_while_in_sight)
{
    struct ir_builder b = machine_builder(t);
    struct ir_value *x = ir_lane_index(&b), *y = ir_parameter(&b, ABI_PARAMETER_LANES);
    struct ir_value *sum = ir_iadd(&b, x, y);
    ir_push_block(&b);
    EXPECT(ir_iadd(&b, y, x) == sum);
    struct ir_value *inner = ir_imul(&b, x, y);
    ir_pop(&b);
    EXPECT(ir_imul(&b, x, y) != inner);
}

TEST(the_validator_names_the_instruction_and_the_rule)
{
    struct ir_builder b = machine_builder(t);
    ir_push_block(&b);
    struct ir_value *inner = ir_lane_index(&b);
    ir_pop(&b);
    struct ir_value *use = ir_popcount(&b, inner);
    char message[256];
    EXPECT(ir_validate(b.fn, message, sizeof(message)));

    use->src[0] = inner;
    EXPECT(!ir_validate(b.fn, message, sizeof(message)));
    EXPECT_CONTAINS(message, "(popcount): a source's scope is closed");
    use->src[0] = ir_f32(&b, 1);
    EXPECT(!ir_validate(b.fn, message, sizeof(message)));
    EXPECT_CONTAINS(message, "(popcount): its types");
}

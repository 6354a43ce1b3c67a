/* ops.def as data, and its value column as code. */
#include "compiler/ir/ops.h"
#include "compiler/ir/value.h"

#define FAMILY_BIT(type, unused) | 1 << IR_##type

const struct ir_op_info ir_op_infos[IR_OP_COUNT] = {
#define IR_OP(name, family, result, a, b, c, flags, value)                                                             \
    {#name,                                                                                                            \
     IR_PURE | (flags),                                                                                                \
     0 IR_INSTANCES_##family(FAMILY_BIT, 0),                                                                           \
     IR_##result,                                                                                                      \
     1 + (IR_##b != IR_NONE) + (IR_##c != IR_NONE),                                                                    \
     {IR_##a, IR_##b, IR_##c}},
#define IR_SPECIAL(name, flags) {#name, flags},
#include "compiler/ir/ops.def"
#undef IR_OP
#undef IR_SPECIAL
};

/* Bits are kept in the low end of a word, and we run on little-endian machines only. */
#define SOURCE(name, column, index)                                                                                    \
    IR_C_##column name;                                                                                                \
    memcpy(&(name), &sources[index], sizeof(name));

#define INSTANCE(type, name, result, column_a, column_b, column_c, value)                                              \
    case IR_OP_##name *IR_TYPE_COUNT + IR_##type: {                                                                    \
        IR_DECLARE_T(type);                                                                                            \
        SOURCE(a, column_a, 0)                                                                                         \
        SOURCE(b, column_b, 1)                                                                                         \
        SOURCE(c, column_c, 2)                                                                                         \
        IR_C_##result lane = (IR_C_##result)(value);                                                                   \
        memcpy(&result_bits, &lane, sizeof(lane));                                                                     \
        break;                                                                                                         \
    }

uint64_t ir_evaluate(enum ir_op op, enum ir_type type, const uint64_t sources[3])
{
    uint64_t result_bits = 0;
    switch ((int)op * IR_TYPE_COUNT + (int)type) {
#define IR_OP(name, family, result, a, b, c, flags, value) IR_INSTANCES_##family(INSTANCE, name, result, a, b, c, value)
#define IR_SPECIAL(name, flags)
#include "compiler/ir/ops.def"
    default: assert(!"not an instance of a table operation");
    }
    return result_bits;
}

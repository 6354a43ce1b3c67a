/* A builder function for each row of ops.def. Part of builder.h. */
#pragma once

#define IR_BUILD_1(name, family)                                                                                       \
    static inline struct ir_value *ir_##name(struct ir_builder *b, struct ir_value *x)                                 \
    {                                                                                                                  \
        return ir_alu(b, IR_OP_##name, x, NULL, NULL);                                                                 \
    }
#define IR_BUILD_2(name, family)                                                                                       \
    static inline struct ir_value *ir_##name(struct ir_builder *b, struct ir_value *x, struct ir_value *y)             \
    {                                                                                                                  \
        return ir_alu(b, IR_OP_##name, x, y, NULL);                                                                    \
    }                                                                                                                  \
    IR_BUILD_IMM_##family(name)
#define IR_BUILD_3(name, family)                                                                                       \
    static inline struct ir_value *ir_##name(struct ir_builder *b, struct ir_value *x, struct ir_value *y,             \
                                             struct ir_value *z)                                                       \
    {                                                                                                                  \
        return ir_alu(b, IR_OP_##name, x, y, z);                                                                       \
    }
#define IR_BUILD_IMM(name, type, build)                                                                                \
    static inline struct ir_value *ir_##name##_imm(struct ir_builder *b, struct ir_value *x, type y)                   \
    {                                                                                                                  \
        return build(b, IR_OP_##name, x, y);                                                                           \
    }
#define IR_BUILD_IMM_FLOAT(name) IR_BUILD_IMM(name, double, ir_alu_float)
#define IR_BUILD_IMM_INT(name) IR_BUILD_IMM(name, int64_t, ir_alu_int)
#define IR_BUILD_IMM_BITS IR_BUILD_IMM_INT
#define IR_BUILD_IMM_ONE IR_BUILD_IMM_INT

/* By the second and third source columns. */
#define IR_BUILD_NONE_NONE IR_BUILD_1
#define IR_BUILD_T_NONE IR_BUILD_2
#define IR_BUILD_U32_NONE IR_BUILD_2
#define IR_BUILD_T_T IR_BUILD_3

#define IR_OP(name, family, result, a, b, c, flags, value) IR_BUILD_##b##_##c(name, family)
#define IR_SPECIAL(name, flags)
#include "compiler/ir/ops.def"
#undef IR_OP
#undef IR_SPECIAL

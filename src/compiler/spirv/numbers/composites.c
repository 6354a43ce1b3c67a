/* Instructions that only move parts around, and so emit nothing but selects. */
#include "compiler/spirv/memory/aggregates.h"
#include "compiler/spirv/numbers/numbers.h"

static struct ir_value **copy_parts(struct spirv_parser *p, const struct spirv_value *value)
{
    struct ir_value **parts = spirv_new_parts(p, value->type->part_count);
    memcpy(parts, value->parts, value->type->part_count * sizeof(*parts));
    return parts;
}

static void emit_construct(struct spirv_parser *p, bool replicates)
{
    const struct spirv_type *type = spirv_result_type(p);
    struct ir_value **parts = spirv_new_parts(p, type->part_count);
    const uint32_t operand_count = replicates ? type->length : p->instr.count - 3;
    uint32_t count = 0;
    spirv_charge(p, operand_count / 8);
    for (uint32_t i = 0; i < operand_count; i++) {
        const struct spirv_value value = spirv_operand(p, replicates ? 3 : 3 + i);
        SPIRV_REQUIRE(p, value.type->part_count <= type->part_count - count, "it has too many constituents");
        memcpy(parts + count, value.parts, value.type->part_count * sizeof(*parts));
        count += value.type->part_count;
    }
    spirv_define(p, parts, count);
}

/* Follows the literal indices from a word on. */
static const struct spirv_type *descend(struct spirv_parser *p, const struct spirv_type *type, uint32_t index,
                                        uint32_t *first_part)
{
    for (; index < p->instr.count; index++)
        type = spirv_child(p, type, spirv_word(p, index), first_part);
    return type;
}

static void emit_extract(struct spirv_parser *p)
{
    const struct spirv_value whole = spirv_operand(p, 3);
    uint32_t first = 0;
    const struct spirv_type *type = descend(p, whole.type, 4, &first);
    spirv_define(p, whole.parts + first, type->part_count);
}

static void emit_insert(struct spirv_parser *p)
{
    const struct spirv_value whole = spirv_operand(p, 4);
    uint32_t first = 0;
    const struct spirv_type *type = descend(p, whole.type, 5, &first);
    struct ir_value **parts = copy_parts(p, &whole);
    memcpy(parts + first, spirv_parts(p, 3, type), type->part_count * sizeof(*parts));
    spirv_define(p, parts, whole.type->part_count);
}

static struct spirv_value vector_operand(struct spirv_parser *p, uint32_t index)
{
    const struct spirv_value value = spirv_any_operand(p, index);
    SPIRV_REQUIRE(p, value.type->kind == SPIRV_VECTOR, "id %u is not a vector", spirv_word(p, index));
    return value;
}

static void emit_shuffle(struct spirv_parser *p)
{
    const struct spirv_value x = vector_operand(p, 3), y = vector_operand(p, 4);
    const uint32_t count = p->instr.count - 5, x_count = x.type->length;
    struct ir_value **parts = spirv_new_parts(p, count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t chosen = spirv_word(p, 5 + i);
        SPIRV_REQUIRE(p, chosen == UINT32_MAX || chosen < x_count + y.type->length, "component %u does not exist",
                      chosen);
        if (chosen == UINT32_MAX)
            parts[i] = ir_constant(&p->b, spirv_ir_type(x.type->scalar), 0);
        else
            parts[i] = chosen < x_count ? x.parts[chosen] : y.parts[chosen - x_count];
    }
    spirv_define(p, parts, count);
}

static void emit_extract_dynamic(struct spirv_parser *p)
{
    const struct spirv_value vector = vector_operand(p, 3);
    struct ir_value *index = spirv_read_word(p, 4, SPIRV_AS_UNSIGNED);
    struct ir_value **parts = copy_parts(p, &vector);
    for (uint32_t i = 1; i < vector.type->length; i++)
        parts[0] = ir_select(&p->b, ir_ieq_imm(&p->b, index, i), parts[i], parts[0]);
    spirv_define(p, parts, 1);
}

static void emit_insert_dynamic(struct spirv_parser *p)
{
    const struct spirv_value vector = vector_operand(p, 3);
    struct ir_value *component = spirv_parts(p, 4, vector.type->scalar)[0];
    struct ir_value *index = spirv_read_word(p, 5, SPIRV_AS_UNSIGNED);
    struct ir_value **parts = copy_parts(p, &vector);
    for (uint32_t i = 0; i < vector.type->length; i++)
        parts[i] = ir_select(&p->b, ir_ieq_imm(&p->b, index, i), component, parts[i]);
    spirv_define(p, parts, vector.type->length);
}

static void emit_select(struct spirv_parser *p)
{
    const struct spirv_type *type = spirv_result_type(p);
    const struct spirv_numbers condition = spirv_read(p, 3, SPIRV_AS_BOOL);
    SPIRV_REQUIRE(p, condition.count == 1 || condition.count == type->part_count, "the condition has the wrong size");
    struct ir_value **x = spirv_parts(p, 4, type);
    struct ir_value **y = spirv_parts(p, 5, type);
    struct ir_value **parts = spirv_new_parts(p, type->part_count);
    for (uint32_t i = 0; i < type->part_count; i++)
        parts[i] = ir_select(&p->b, condition.at[i % condition.count], x[i], y[i]);
    spirv_define(p, parts, type->part_count);
}

static void emit_transpose(struct spirv_parser *p)
{
    const struct spirv_value matrix = spirv_any_operand(p, 3);
    SPIRV_REQUIRE(p, matrix.type->kind == SPIRV_MATRIX, "its operand is not a matrix");
    const uint32_t columns = matrix.type->length, rows = matrix.type->element->length;
    struct ir_value **parts = spirv_new_parts(p, columns * rows);
    for (uint32_t i = 0; i < columns * rows; i++)
        parts[i % rows * columns + i / rows] = matrix.parts[i];
    spirv_define(p, parts, columns * rows);
}

bool spirv_emit_composite(struct spirv_parser *p)
{
    if (spirv_emit_aggregate(p))
        return true;
    switch (p->instr.op) {
    case SpvOpUndef: {
        const struct spirv_type *type = spirv_result_type(p);
        spirv_define(p, spirv_zero_parts(p, type), type->part_count);
        break;
    }
    case SpvOpCopyObject:
    case SpvOpCopyLogical:
    case SpvOpExpectKHR: spirv_define_value(p, spirv_any_operand(p, 3)); break;
    case SpvOpCompositeConstruct: emit_construct(p, spirv_result_type(p)->is_cooperative); break;
    case SpvOpCompositeConstructReplicateEXT: emit_construct(p, true); break;
    case SpvOpCompositeExtract: emit_extract(p); break;
    case SpvOpCompositeInsert: emit_insert(p); break;
    case SpvOpVectorShuffle: emit_shuffle(p); break;
    case SpvOpVectorExtractDynamic: emit_extract_dynamic(p); break;
    case SpvOpVectorInsertDynamic: emit_insert_dynamic(p); break;
    case SpvOpSelect: emit_select(p); break;
    case SpvOpTranspose: emit_transpose(p); break;
    default: return false;
    }
    return true;
}

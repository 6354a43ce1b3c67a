/* Cooperative matrices.
 *
 * Each has 16 rows and columns, and a lane holds one column. So to an invocation it is a vector with a part for each
 * row, and all that works on components needs no code here. */
#include "compiler/lower/numbers/matrix.h"
#include "compiler/spirv/memory/memory.h"
#include "compiler/spirv/numbers/numbers.h"

enum { SIZE = SPIRV_COOPERATIVE_SIZE };
static_assert((int)SIZE == LOWER_MATRIX_SIZE && (int)SIZE <= SPIRV_MAX_NUMBERS, "a matrix is a vector in each lane");

static const struct spirv_type *checked(struct spirv_parser *p, const struct spirv_type *type)
{
    SPIRV_REQUIRE(p, type->is_cooperative, "a cooperative matrix is expected");
    SPIRV_REQUIRE(p, type->rows == SIZE && type->columns == SIZE, "a matrix of %ux%u is not supported; all are %ux%u",
                  type->rows, type->columns, SIZE, SIZE);
    p->shader->info.uses_subgroups = true;
    return type;
}

/* Where a matrix is in memory. */
struct place {
    struct spirv_pointer pointer;
    struct ir_value *stride_bytes;
    bool by_columns;
};

/* The operands are the same in all lanes. Saying so makes a row one access. */
static struct place read_place(struct spirv_parser *p, const struct spirv_type *type, uint32_t pointer_word,
                               uint32_t layout_word)
{
    struct ir_builder *b = &p->b;
    const uint32_t layout = spirv_read_constant(p, layout_word);
    SPIRV_REQUIRE(p, layout <= SpvCooperativeMatrixLayoutColumnMajorKHR, "layout %u is not supported", layout);
    struct spirv_pointer pointer = spirv_qualified_pointer(p, pointer_word, type->scalar, layout_word + 2);
    SPIRV_REQUIRE(p, pointer.space == SPIRV_SPACE_MEMORY, "its pointer is not to a buffer or shared memory");

    pointer.address.offset = pointer.address.offset ? ir_read_first(b, pointer.address.offset) : ir_u32(b, 0);
    if (!pointer.address.limit)
        pointer.address.base = ir_read_first(b, pointer.address.base);
    struct ir_value *stride = ir_read_first(b, spirv_read_word(p, layout_word + 1, SPIRV_AS_UNSIGNED));
    return (struct place){pointer, ir_imul_imm(b, stride, pointer.type->size_bytes),
                          layout == SpvCooperativeMatrixLayoutColumnMajorKHR};
}

/* Each lane's item of this type, from a row on. */
static struct spirv_pointer at_row(struct spirv_parser *p, struct place place, const struct spirv_type *scalar,
                                   const struct spirv_type *item, uint32_t row)
{
    struct ir_builder *b = &p->b;
    struct ir_value *size_bytes = ir_u32(b, scalar->size_bytes);
    struct ir_value *down = ir_imul_imm(b, place.by_columns ? size_bytes : place.stride_bytes, row);
    struct ir_value *start = ir_iadd(b, place.pointer.address.offset, down);
    place.pointer.address.offset =
        ir_iadd(b, start, ir_imul(b, ir_lane_index(b), place.by_columns ? place.stride_bytes : size_bytes));
    place.pointer.address.flags &= ~(uint32_t)(IR_OFTEN_NEAR | IR_OFTEN_CONTIGUOUS);
    spirv_retype(p, &place.pointer, item);
    return place.pointer;
}

/* A lane reads its column four words at a time, which the back ends do by whole vectors and a transposition. */
static void load_columns(struct spirv_parser *p, struct place place, const struct spirv_type *scalar,
                         struct ir_value **parts)
{
    const struct spirv_type *word = spirv_unsigned_type(p, 32);
    const struct spirv_type four = {SPIRV_VECTOR,    .scalar = word,   .element = word,  .length = 4,
                                    .part_count = 4, .size_bytes = 16, .stride_bytes = 4};
    const struct spirv_type *item = util_arena_copy(p->arena, &four, sizeof(four));
    const uint32_t row_count = 128 / scalar->bits;
    for (uint32_t row = 0; row < SIZE; row += row_count) {
        const struct spirv_pointer pointer = at_row(p, place, scalar, item, row);
        struct ir_value **numbers = spirv_repack(p, spirv_load(p, &pointer), 32, 128, scalar->bits);
        for (uint32_t i = 0; i < row_count; i++)
            parts[row + i] = ir_bitcast(&p->b, numbers[i], spirv_ir_type(scalar));
    }
}

static void emit_load(struct spirv_parser *p)
{
    const struct spirv_type *type = checked(p, spirv_result_type(p));
    const struct place place = read_place(p, type, 3, 4);
    struct ir_value **parts = spirv_new_parts(p, SIZE);
    if (place.by_columns)
        load_columns(p, place, type->scalar, parts);
    for (uint32_t row = 0; row < SIZE && !place.by_columns; row++) {
        const struct spirv_pointer pointer = at_row(p, place, type->scalar, type->scalar, row);
        parts[row] = spirv_load(p, &pointer)[0];
    }
    spirv_define(p, parts, SIZE);
}

static void emit_store(struct spirv_parser *p)
{
    const struct spirv_type *type = checked(p, spirv_operand_type(p, 2));
    const struct place place = read_place(p, type, 1, 3);
    struct ir_value **parts = spirv_parts(p, 2, type);
    for (uint32_t row = 0; row < SIZE; row++) {
        const struct spirv_pointer pointer = at_row(p, place, type->scalar, type->scalar, row);
        spirv_store(p, &pointer, &parts[row]);
    }
}

static struct ir_value *add_saturating(struct ir_builder *b, struct ir_value *x, struct ir_value *y, bool is_signed)
{
    struct ir_value *wide_x = spirv_resize(b, x, 64, is_signed);
    struct ir_value *sum = ir_iadd(b, wide_x, spirv_resize(b, y, 64, is_signed));
    return ir_narrow(b, ir_iclamp(b, sum, ir_int_like(b, sum, is_signed ? INT32_MIN : 0),
                                  ir_int_like(b, sum, is_signed ? INT32_MAX : (int64_t)UINT32_MAX)));
}

static void emit_multiply_add(struct spirv_parser *p)
{
    const struct spirv_type *scalar = checked(p, spirv_result_type(p))->scalar;
    const uint32_t flags = p->instr.count > 6 ? spirv_word(p, 6) : 0;
    const bool floats = scalar->kind == SPIRV_FLOAT;
    struct spirv_numbers operands[3];
    for (uint32_t i = 0; i < 3; i++) {
        checked(p, spirv_operand_type(p, 3 + i));
        const bool is_signed = flags & SpvCooperativeMatrixOperandsMatrixASignedComponentsKHRMask << i;
        operands[i] = spirv_read(p, 3 + i, floats ? SPIRV_AS_FLOAT : is_signed ? SPIRV_AS_SIGNED : SPIRV_AS_UNSIGNED);
        SPIRV_REQUIRE(p, floats ? operands[i].bits <= 32 : operands[i].bits == (i < 2 ? 8U : 32U),
                      "products are of halves or floats, or of 8-bit integers into 32 bits");
    }

    struct spirv_numbers sums = operands[2];
    const bool saturates = !floats && flags & SpvCooperativeMatrixOperandsSaturatingAccumulationKHRMask;
    for (uint32_t row = 0; saturates && row < SIZE; row++)
        sums.at[row] = ir_u32(&p->b, 0);
    lower_matrix_multiply_add(&p->b, operands[0].at, operands[1].at, sums.at);
    for (uint32_t row = 0; saturates && row < SIZE; row++)
        sums.at[row] = add_saturating(&p->b, sums.at[row], operands[2].at[row],
                                      flags & SpvCooperativeMatrixOperandsMatrixResultSignedComponentsKHRMask);
    spirv_write(p, &sums);
}

bool spirv_emit_cooperative(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpCooperativeMatrixLoadKHR: emit_load(p); return true;
    case SpvOpCooperativeMatrixStoreKHR: emit_store(p); return true;
    case SpvOpCooperativeMatrixMulAddKHR: emit_multiply_add(p); return true;
    case SpvOpCooperativeMatrixLengthKHR: spirv_write_scalar(p, ir_u32(&p->b, SIZE)); return true;
    default: return false;
    }
}

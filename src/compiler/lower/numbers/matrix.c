/* A row of the product is the rows of y, each times one number of x. Those numbers are loaded from memory, where
 * spreading one over the lanes costs nothing, and four rows are summed at once, which is what AVX2's registers hold.
 * Integers take two terms at a time. */
#include "compiler/lower/numbers/matrix.h"

enum { SIZE = LOWER_MATRIX_SIZE, ROW_BYTES = 4 * ABI_LANES, MATRIX_BYTES = SIZE * ROW_BYTES, ROWS_AT_ONCE = 4 };
enum { X_AT = 0, Y_AT = MATRIX_BYTES, SUMS_AT = 2 * MATRIX_BYTES };

static struct ir_address number_at(struct ir_builder *b, struct ir_value *base, uint32_t offset_bytes)
{
    return (struct ir_address){base, ir_u32(b, offset_bytes), .flags = IR_OWNED | IR_READABLE};
}

static struct ir_value *pair(struct ir_builder *b, struct ir_value *low, struct ir_value *high)
{
    struct ir_value *half = ir_iand_imm(b, low, UINT16_MAX);
    return ir_ior(b, half, ir_ishl_imm(b, high, 16));
}

void lower_matrix_multiply_add(struct ir_builder *b, struct ir_value *const *x, struct ir_value *const *y,
                               struct ir_value **sums)
{
    const enum ir_type type = sums[0]->type;
    const uint32_t step = type == IR_F32 ? 1 : 2;
    ir_push_block(b);
    struct ir_value *memory = ir_scratch(b, 3 * MATRIX_BYTES);
    for (uint32_t row = 0; row < SIZE; row++) {
        ir_store_all_lanes(b, memory, X_AT + row * ROW_BYTES,
                           step == 1 ? x[row] : pair(b, x[row], ir_swizzle_bits(b, x[row], ABI_LANES - 1, 1)));
        if (row % step == 0)
            ir_store_all_lanes(b, memory, Y_AT + row * ROW_BYTES, step == 1 ? y[row] : pair(b, y[row], y[row + 1]));
        ir_store_all_lanes(b, memory, SUMS_AT + row * ROW_BYTES, sums[row]);
    }

    struct ir_for loop;
    struct ir_value *offset = ir_push_for(b, &loop, ir_u32(b, 0), ir_u32(b, MATRIX_BYTES), ROWS_AT_ONCE * ROW_BYTES);
    struct ir_value *rows = ir_iadd(b, memory, ir_zext(b, offset)), *some[ROWS_AT_ONCE];
    for (uint32_t i = 0; i < ROWS_AT_ONCE; i++)
        some[i] = ir_load_lanes(b, type, rows, SUMS_AT + i * ROW_BYTES);
    for (uint32_t k = 0; k < SIZE; k += step) {
        struct ir_value *of_y = ir_load_lanes(b, type, memory, Y_AT + k * ROW_BYTES);
        for (uint32_t i = 0; i < ROWS_AT_ONCE; i++) {
            struct ir_value *of_x = ir_load(b, type, number_at(b, rows, X_AT + i * ROW_BYTES + 4 * k));
            some[i] = step == 1 ? ir_ffma(b, of_x, of_y, some[i]) : ir_iadd(b, some[i], ir_dot16(b, of_x, of_y));
        }
    }
    for (uint32_t i = 0; i < ROWS_AT_ONCE; i++)
        ir_store_all_lanes(b, rows, SUMS_AT + i * ROW_BYTES, some[i]);
    ir_pop_for(b, &loop);

    for (uint32_t row = 0; row < SIZE; row++)
        sums[row] = ir_load_lanes(b, type, memory, SUMS_AT + row * ROW_BYTES);
    ir_pop(b);
}

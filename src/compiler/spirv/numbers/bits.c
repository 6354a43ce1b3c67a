/* Integer instructions that take several operations: bit fields, carries, wide products and dot products. */
#include "compiler/lower/numbers/integer.h"
#include "compiler/spirv/numbers/numbers.h"

static void emit_bit_count(struct spirv_parser *p)
{
    struct spirv_numbers x = spirv_read(p, 3, SPIRV_AS_UNSIGNED);
    const struct spirv_type *scalar = spirv_result_scalar(p);
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = spirv_resize(&p->b, lower_popcount(&p->b, x.at[i]), scalar->bits, false);
    spirv_write(p, &x);
}

static void emit_reverse(struct spirv_parser *p)
{
    struct spirv_numbers x = spirv_read(p, 3, SPIRV_AS_UNSIGNED);
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = ir_ushr_imm(&p->b, lower_reverse_bits(&p->b, x.at[i]), x.bits < 32 ? 32 - x.bits : 0);
    spirv_write(p, &x);
}

/* The low `count` bits. Two shifts, because one by the whole width would be one by nothing. */
static struct ir_value *low_ones(struct ir_builder *b, const struct ir_value *like, struct ir_value *count)
{
    struct ir_value *half = ir_ushr_imm(b, count, 1);
    struct ir_value *ones = ir_ishl(b, ir_int_like(b, like, -1), half);
    return ir_inot(b, ir_ishl(b, ones, ir_isub(b, count, half)));
}

static void emit_insert(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    struct spirv_numbers base = spirv_read(p, 3, SPIRV_AS_UNSIGNED);
    const struct spirv_numbers insert = spirv_read_like(p, 4, SPIRV_AS_UNSIGNED, &base);
    struct ir_value *offset = spirv_read_word(p, 5, SPIRV_AS_UNSIGNED);
    struct ir_value *field = ir_ishl(b, low_ones(b, base.at[0], spirv_read_word(p, 6, SPIRV_AS_UNSIGNED)), offset);
    for (uint32_t i = 0; i < base.count; i++) {
        struct ir_value *changes = ir_ixor(b, ir_ishl(b, insert.at[i], offset), base.at[i]);
        base.at[i] = ir_ixor(b, base.at[i], ir_iand(b, changes, field));
    }
    spirv_write(p, &base);
}

static void emit_extract(struct spirv_parser *p, bool is_signed)
{
    struct ir_builder *b = &p->b;
    struct spirv_numbers x = spirv_read(p, 3, SPIRV_AS_UNSIGNED);
    struct ir_value *offset = spirv_read_word(p, 4, SPIRV_AS_UNSIGNED);
    struct ir_value *count = spirv_read_word(p, 5, SPIRV_AS_UNSIGNED);
    struct ir_value *field = low_ones(b, x.at[0], count);
    struct ir_value *above = ir_ineg(b, count); /* The width less the count, modulo the width. */
    for (uint32_t i = 0; i < x.count; i++) {
        x.at[i] = ir_iand(b, ir_ushr(b, x.at[i], offset), field);
        if (is_signed)
            x.at[i] = ir_ishr(b, ir_ishl(b, x.at[i], above), above);
    }
    spirv_write(p, &x);
}

static void emit_carry(struct spirv_parser *p, bool subtracts)
{
    struct ir_builder *b = &p->b;
    struct spirv_numbers x = spirv_read(p, 3, SPIRV_AS_UNSIGNED);
    struct spirv_numbers y = spirv_read_like(p, 4, SPIRV_AS_UNSIGNED, &x);
    for (uint32_t i = 0; i < x.count; i++) {
        struct ir_value *result = subtracts ? ir_isub(b, x.at[i], y.at[i]) : ir_iadd(b, x.at[i], y.at[i]);
        result = ir_iand_imm(b, result, (int64_t)(UINT64_MAX >> (64 - x.bits)));
        struct ir_value *carries = subtracts ? ir_ult(b, x.at[i], y.at[i]) : ir_ult(b, result, x.at[i]);
        x.at[i] = result;
        y.at[i] = ir_select(b, carries, ir_int_like(b, result, 1), ir_int_like(b, result, 0));
    }
    spirv_write_pair(p, &x, &y);
}

static void emit_wide_product(struct spirv_parser *p, enum spirv_class class)
{
    struct ir_builder *b = &p->b;
    struct spirv_numbers x = spirv_read(p, 3, class);
    struct spirv_numbers y = spirv_read_like(p, 4, class, &x);
    for (uint32_t i = 0; i < x.count; i++) {
        struct ir_value *low = ir_imul(b, x.at[i], y.at[i]);
        y.at[i] = x.bits < 32 ? ir_ushr_imm(b, low, x.bits)
                              : lower_multiply_high(b, x.at[i], y.at[i], class == SPIRV_AS_SIGNED);
        x.at[i] = low;
    }
    spirv_write_pair(p, &x, &y);
}

/* A vector, or four bytes packed in a scalar, at the result's width. */
static struct spirv_numbers read_dot_operand(struct spirv_parser *p, uint32_t index, bool is_signed, uint32_t bits)
{
    struct ir_builder *b = &p->b;
    struct spirv_numbers x = spirv_read(p, index, is_signed ? SPIRV_AS_SIGNED : SPIRV_AS_UNSIGNED);
    if (x.count == 1) {
        SPIRV_REQUIRE(p, x.bits == 32, "a packed vector has 32 bits");
        struct ir_value *packed = x.at[0];
        for (x.count = 0; x.count < 4; x.count++)
            x.at[x.count] = is_signed ? ir_ibits(b, packed, 8 * x.count, 8) : ir_ubits(b, packed, 8 * x.count, 8);
    }
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = spirv_resize(b, x.at[i], bits, is_signed);
    return x;
}

/* Bytes 0 and 2, or 1 and 3, each extended to 16 bits. */
static struct ir_value *byte_pair(struct ir_builder *b, struct ir_value *packed, uint32_t first, bool is_signed)
{
    struct ir_value *pair = ir_iand_imm(b, ir_ushr_imm(b, packed, 8 * (int64_t)first), 0x00ff00ff);
    return is_signed ? ir_sub16_imm(b, ir_ixor_imm(b, pair, 0x00800080), 0x00800080) : pair;
}

static struct ir_value *dot_product(struct spirv_parser *p, bool x_signed, bool y_signed, uint32_t bits)
{
    struct ir_builder *b = &p->b;
    struct ir_value *sum = bits == 64 ? ir_u64(b, 0) : ir_u32(b, 0);
    if (spirv_any_operand(p, 3).type->kind == SPIRV_INT && bits <= 32) {
        struct ir_value *x = spirv_read_sized(p, 3, SPIRV_AS_UNSIGNED, 1, 32).at[0];
        struct ir_value *y = spirv_read_sized(p, 4, SPIRV_AS_UNSIGNED, 1, 32).at[0];
        for (uint32_t first = 0; first < 2; first++) {
            struct ir_value *pair = byte_pair(b, x, first, x_signed);
            sum = ir_iadd(b, sum, ir_dot16(b, pair, byte_pair(b, y, first, y_signed)));
        }
        return sum;
    }
    const struct spirv_numbers x = read_dot_operand(p, 3, x_signed, bits);
    const struct spirv_numbers y = read_dot_operand(p, 4, y_signed, bits);
    SPIRV_REQUIRE(p, x.count == y.count, "its operands differ in size");
    for (uint32_t i = 0; i < x.count; i++)
        sum = ir_iadd(b, sum, ir_imul(b, x.at[i], y.at[i]));
    return sum;
}

static void emit_dot(struct spirv_parser *p, bool x_signed, bool y_signed, bool accumulates)
{
    const uint32_t bits = spirv_result_scalar(p)->bits;
    struct ir_value *sum = dot_product(p, x_signed, y_signed, bits);
    if (accumulates) {
        struct ir_value *start = spirv_read_sized(p, 5, x_signed ? SPIRV_AS_SIGNED : SPIRV_AS_UNSIGNED, 1, bits).at[0];
        sum = lower_add_saturated(&p->b, sum, start, bits, x_signed);
    }
    spirv_write_scalar(p, sum);
}

bool spirv_emit_bits(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpBitCount: emit_bit_count(p); break;
    case SpvOpBitReverse: emit_reverse(p); break;
    case SpvOpBitFieldInsert: emit_insert(p); break;
    case SpvOpBitFieldSExtract: emit_extract(p, true); break;
    case SpvOpBitFieldUExtract: emit_extract(p, false); break;
    case SpvOpIAddCarry: emit_carry(p, false); break;
    case SpvOpISubBorrow: emit_carry(p, true); break;
    case SpvOpUMulExtended: emit_wide_product(p, SPIRV_AS_UNSIGNED); break;
    case SpvOpSMulExtended: emit_wide_product(p, SPIRV_AS_SIGNED); break;
    case SpvOpSDot: emit_dot(p, true, true, false); break;
    case SpvOpUDot: emit_dot(p, false, false, false); break;
    case SpvOpSUDot: emit_dot(p, true, false, false); break;
    case SpvOpSDotAccSat: emit_dot(p, true, true, true); break;
    case SpvOpUDotAccSat: emit_dot(p, false, false, true); break;
    case SpvOpSUDotAccSat: emit_dot(p, true, false, true); break;
    default: return false;
    }
    return true;
}

/* Where the IR has an operation for 32 bits only, the one for 64 is put together from its halves. */
#include "compiler/lower/numbers/integer.h"

struct ir_value *lower_popcount(struct ir_builder *b, struct ir_value *x)
{
    if (x->type == IR_U32)
        return ir_popcount(b, x);
    struct ir_value *low = ir_popcount(b, ir_narrow(b, x));
    return ir_iadd(b, low, ir_popcount(b, ir_high32(b, x)));
}

struct ir_value *lower_highest_bit(struct ir_builder *b, struct ir_value *x)
{
    if (x->type == IR_U32)
        return ir_isub(b, ir_u32(b, 31), ir_clz(b, x));
    struct ir_value *high = ir_high32(b, x);
    struct ir_value *in_low = ir_isub(b, ir_u32(b, 31), ir_clz(b, ir_narrow(b, x)));
    struct ir_value *in_high = ir_isub(b, ir_u32(b, 63), ir_clz(b, high));
    return ir_select(b, ir_ieq_imm(b, high, 0), in_low, in_high);
}

struct ir_value *lower_reverse_bits(struct ir_builder *b, struct ir_value *x)
{
    for (uint32_t width = 1; width < 8 * ir_type_bytes(x->type); width *= 2) {
        const int64_t lower_halves = (int64_t)(UINT64_MAX / ((UINT64_C(1) << width) + 1));
        struct ir_value *up = ir_ishl_imm(b, ir_iand_imm(b, x, lower_halves), width);
        x = ir_ior(b, up, ir_iand_imm(b, ir_ushr_imm(b, x, width), lower_halves));
    }
    return x;
}

struct ir_value *lower_multiply_high(struct ir_builder *b, struct ir_value *x, struct ir_value *y, bool is_signed)
{
    if (x->type == IR_U32)
        return is_signed ? ir_imulhi(b, x, y) : ir_umulhi(b, x, y);

    struct ir_value *x_low = ir_iand_imm(b, x, UINT32_MAX);
    struct ir_value *x_high = ir_ushr_imm(b, x, 32);
    struct ir_value *y_low = ir_iand_imm(b, y, UINT32_MAX);
    struct ir_value *y_high = ir_ushr_imm(b, y, 32);
    struct ir_value *first = ir_ushr_imm(b, ir_imul(b, x_low, y_low), 32);
    first = ir_iadd(b, first, ir_imul(b, x_high, y_low));
    struct ir_value *second = ir_iand_imm(b, first, UINT32_MAX);
    second = ir_iadd(b, second, ir_imul(b, x_low, y_high));
    struct ir_value *high = ir_imul(b, x_high, y_high);
    high = ir_iadd(b, high, ir_ushr_imm(b, first, 32));
    high = ir_iadd(b, high, ir_ushr_imm(b, second, 32));
    if (!is_signed)
        return high;
    /* Read as unsigned, a negative factor is 2^64 too large, which added the other factor to this half. */
    high = ir_isub(b, high, ir_iand(b, ir_ishr_imm(b, x, 63), y));
    return ir_isub(b, high, ir_iand(b, ir_ishr_imm(b, y, 63), x));
}

struct ir_value *lower_add_saturated(struct ir_builder *b, struct ir_value *x, struct ir_value *y, uint32_t bits,
                                     bool is_signed)
{
    const uint64_t largest = UINT64_MAX >> (64 - bits + is_signed);
    struct ir_value *high = ir_int_like(b, x, (int64_t)largest);
    if (!is_signed)
        return ir_iadd(b, ir_umin(b, x, ir_isub(b, high, y)), y);
    /* x is limited to the room that y leaves on the side of its sign. */
    struct ir_value *most = ir_isub(b, high, ir_imax_imm(b, y, 0));
    struct ir_value *least = ir_isub(b, ir_int_like(b, x, (int64_t)~largest), ir_imin_imm(b, y, 0));
    return ir_iadd(b, ir_iclamp(b, x, least, most), y);
}

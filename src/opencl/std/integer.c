/* OpenCL.std: the integer functions. Numbers narrower than 32 bits are extended as their sign says, so most results
 * are exact before they are cut to their width. */
#include "compiler/lower/numbers/integer.h"
#include "opencl/kernel/kernel.h"
#include <spirv/unified1/OpenCL.std.h>

/* One component. */
struct operands {
    struct ir_builder *b;
    struct ir_value *x, *y, *z;
    uint32_t bits;
    bool is_signed;
};

typedef struct ir_value *integer_fn(const struct operands *o);

static int64_t largest(const struct operands *o)
{
    return (int64_t)(UINT64_MAX >> (64 - o->bits + o->is_signed));
}

static struct ir_value *minimum(const struct operands *o)
{
    return o->is_signed ? ir_imin(o->b, o->x, o->y) : ir_umin(o->b, o->x, o->y);
}

static struct ir_value *maximum(const struct operands *o)
{
    return o->is_signed ? ir_imax(o->b, o->x, o->y) : ir_umax(o->b, o->x, o->y);
}

static struct ir_value *clamp(const struct operands *o)
{
    return minimum(&(struct operands){o->b, maximum(o), o->z, .is_signed = o->is_signed});
}

static struct ir_value *magnitude(const struct operands *o)
{
    return o->is_signed ? ir_iabs(o->b, o->x) : o->x;
}

static struct ir_value *distance(const struct operands *o)
{
    struct ir_value *larger = maximum(o);
    return ir_isub(o->b, larger, minimum(o));
}

static struct ir_value *add_saturated(const struct operands *o)
{
    return lower_add_saturated(o->b, o->x, o->y, o->bits, o->is_signed);
}

/* The bound of the range on the side that `like` has its sign on. */
static struct ir_value *signed_bound(const struct operands *o, struct ir_value *like)
{
    return ir_select(o->b, ir_ilt_imm(o->b, like, 0), ir_int_like(o->b, o->x, ~largest(o)),
                     ir_int_like(o->b, o->x, largest(o)));
}

static struct ir_value *subtract_saturated(const struct operands *o)
{
    struct ir_builder *b = o->b;
    if (!o->is_signed)
        return ir_isub(b, maximum(o), o->y);
    struct ir_value *difference = spirv_widen(b, ir_isub(b, o->x, o->y), o->bits, SPIRV_AS_SIGNED);
    struct ir_value *signs_differ = ir_ixor(b, o->x, o->y);
    struct ir_value *overflows = ir_ilt_imm(b, ir_iand(b, signs_differ, ir_ixor(b, o->x, difference)), 0);
    return ir_select(b, overflows, signed_bound(o, o->x), difference);
}

static struct ir_value *half_of_different_bits(const struct operands *o)
{
    struct ir_value *different = ir_ixor(o->b, o->x, o->y);
    return o->is_signed ? ir_ishr_imm(o->b, different, 1) : ir_ushr_imm(o->b, different, 1);
}

static struct ir_value *mean_down(const struct operands *o)
{
    struct ir_value *half = half_of_different_bits(o);
    return ir_iadd(o->b, ir_iand(o->b, o->x, o->y), half);
}

static struct ir_value *mean_up(const struct operands *o)
{
    struct ir_value *half = half_of_different_bits(o);
    return ir_isub(o->b, ir_ior(o->b, o->x, o->y), half);
}

static struct ir_value *multiply(const struct operands *o)
{
    return ir_imul(o->b, o->x, o->y);
}

static struct ir_value *multiply_add(const struct operands *o)
{
    return ir_iadd(o->b, multiply(o), o->z);
}

static struct ir_value *multiply_high(const struct operands *o)
{
    if (o->bits < 32)
        return ir_ushr_imm(o->b, multiply(o), o->bits);
    return lower_multiply_high(o->b, o->x, o->y, o->is_signed);
}

static struct ir_value *multiply_high_add(const struct operands *o)
{
    return ir_iadd(o->b, multiply_high(o), o->z);
}

static struct ir_value *multiply_add_saturated(const struct operands *o)
{
    struct ir_builder *b = o->b;
    struct ir_value *low = multiply_add(o);
    if (o->bits < 32) {
        struct ir_value *least = ir_int_like(b, low, o->is_signed ? ~largest(o) : 0);
        return clamp(&(struct operands){b, low, least, ir_int_like(b, low, largest(o)), .is_signed = o->is_signed});
    }

    /* The sum in twice the width fits if its upper half only extends the lower. */
    struct ir_value *high = multiply_high(o);
    struct ir_value *carries = ir_ult(b, low, o->z);
    high = ir_select(b, carries, ir_iadd_imm(b, high, 1), high);
    if (!o->is_signed)
        return ir_select(b, ir_ieq_imm(b, high, 0), low, ir_int_like(b, low, largest(o)));
    high = ir_iadd(b, high, ir_ishr_imm(b, o->z, o->bits - 1));
    struct ir_value *fits = ir_ieq(b, high, ir_ishr_imm(b, low, o->bits - 1));
    return ir_select(b, fits, low, signed_bound(o, high));
}

static struct ir_value *leading_zeros(const struct operands *o)
{
    return spirv_resize(o->b, ir_isub(o->b, ir_u32(o->b, o->bits - 1), lower_highest_bit(o->b, o->x)), o->bits, false);
}

static struct ir_value *population(const struct operands *o)
{
    return spirv_resize(o->b, lower_popcount(o->b, o->x), o->bits, false);
}

static struct ir_value *trailing_zeros(const struct operands *o)
{
    struct ir_builder *b = o->b;
    struct ir_value *zeros = ir_ixor_imm(b, o->x, largest(o));
    return population(&(struct operands){b, ir_iand(b, zeros, ir_isub_imm(b, o->x, 1)), .bits = o->bits});
}

static struct ir_value *rotate(const struct operands *o)
{
    struct ir_builder *b = o->b;
    struct ir_value *count = spirv_resize(b, o->y, 32, false);
    struct ir_value *up = ir_ishl(b, o->x, ir_iand_imm(b, count, o->bits - 1));
    return ir_ior(b, up, ir_ushr(b, o->x, ir_iand_imm(b, ir_ineg(b, count), o->bits - 1)));
}

static struct ir_value *upsample(const struct operands *o)
{
    struct ir_value *high = ir_ishl_imm(o->b, spirv_resize(o->b, o->x, 2 * o->bits, false), o->bits);
    return ir_ior(o->b, high, spirv_resize(o->b, o->y, 2 * o->bits, false));
}

enum { NONE = UINT8_MAX };

static const struct function {
    uint8_t signed_instruction, unsigned_instruction, operand_count;
    integer_fn *build;
} functions[] = {
    {OpenCLstd_SAbs, OpenCLstd_UAbs, 1, magnitude},
    {OpenCLstd_SAbs_diff, OpenCLstd_UAbs_diff, 2, distance},
    {OpenCLstd_SAdd_sat, OpenCLstd_UAdd_sat, 2, add_saturated},
    {OpenCLstd_SSub_sat, OpenCLstd_USub_sat, 2, subtract_saturated},
    {OpenCLstd_SHadd, OpenCLstd_UHadd, 2, mean_down},
    {OpenCLstd_SRhadd, OpenCLstd_URhadd, 2, mean_up},
    {OpenCLstd_SMin, OpenCLstd_UMin, 2, minimum},
    {OpenCLstd_SMax, OpenCLstd_UMax, 2, maximum},
    {OpenCLstd_SClamp, OpenCLstd_UClamp, 3, clamp},
    {OpenCLstd_SMul24, OpenCLstd_UMul24, 2, multiply},
    {OpenCLstd_SMad24, OpenCLstd_UMad24, 3, multiply_add},
    {OpenCLstd_SMul_hi, OpenCLstd_UMul_hi, 2, multiply_high},
    {OpenCLstd_SMad_hi, OpenCLstd_UMad_hi, 3, multiply_high_add},
    {OpenCLstd_SMad_sat, OpenCLstd_UMad_sat, 3, multiply_add_saturated},
    {NONE, OpenCLstd_Clz, 1, leading_zeros},
    {NONE, OpenCLstd_Ctz, 1, trailing_zeros},
    {NONE, OpenCLstd_Popcount, 1, population},
    {NONE, OpenCLstd_Rotate, 2, rotate},
    {NONE, OpenCLstd_S_Upsample, 2, upsample},
    {NONE, OpenCLstd_U_Upsample, 2, upsample},
};

static void emit_function(struct spirv_parser *p, const struct function *function, bool is_signed)
{
    const enum spirv_class class = is_signed ? SPIRV_AS_SIGNED : SPIRV_AS_UNSIGNED;
    struct spirv_numbers in[3] = {spirv_read(p, SPIRV_EXT_OPERANDS, class)};
    SPIRV_REQUIRE(p, function->build != upsample || in[0].bits < 64, "its result would be too wide");
    for (uint32_t i = 1; i < function->operand_count; i++)
        in[i] = spirv_read_like(p, SPIRV_EXT_OPERANDS + i, class, &in[0]);
    for (uint32_t i = 0; i < in[0].count; i++) {
        in[0].at[i] =
            function->build(&(struct operands){&p->b, in[0].at[i], in[1].at[i], in[2].at[i], in[0].bits, is_signed});
    }
    spirv_write(p, &in[0]);
}

bool opencl_emit_std_integer(struct spirv_parser *p, uint32_t instruction)
{
    for (size_t i = 0; i < ARRAY_COUNT(functions) && instruction < NONE; i++) {
        if (instruction == functions[i].signed_instruction || instruction == functions[i].unsigned_instruction) {
            emit_function(p, &functions[i], instruction == functions[i].signed_instruction);
            return true;
        }
    }
    return false;
}

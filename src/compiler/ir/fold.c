/* Rewrites that look at one instruction and its sources' definitions. Each is exact for every input, so that folding
 * never changes a pixel, and each leads to fewer or cheaper instructions, so that folding ends. */
#include "compiler/ir/fold.h"
#include <math.h>

static uint64_t all_ones(enum ir_type type)
{
    return type == IR_BOOL ? 1 : type == IR_U32 ? UINT32_MAX : UINT64_MAX;
}

/* Whether `value` is `op` with a constant for its second source. */
static bool is_with_constant(const struct ir_value *value, enum ir_op op)
{
    return value->op == op && ir_is_constant(value->src[1]);
}

static bool is_float(const struct ir_value *value, double number)
{
    return ir_is_bits(value, value->type == IR_F32 ? util_float_bits((float)number) : util_double_bits(number));
}

/* The smallest mask of low bits that covers every value up to `largest`. */
static uint32_t covering_mask(uint32_t largest)
{
    return largest ? UINT32_MAX >> __builtin_clz(largest) : 0;
}

uint32_t ir_bound(const struct ir_value *value)
{
    uint64_t x = value->source_count > 0 ? value->src[0]->largest : 0;
    uint64_t y = value->source_count > 1 ? value->src[1]->largest : 0;
    switch (value->op) {
    case IR_OP_constant: return (uint32_t)value->imm.bits;
    case IR_OP_lane_index: return ABI_LANES - 1;
    case IR_OP_lane_bits: return ABI_ALL_LANES;
    case IR_OP_subgroups: return (uint32_t)value->imm.bits - 1;
    case IR_OP_popcount:
    case IR_OP_clz:
    case IR_OP_ctz: return 32;
    case IR_OP_f2half: return UINT16_MAX;
    case IR_OP_load: return value->imm.access.bytes < 4 ? (1U << 8 * value->imm.access.bytes) - 1 : UINT32_MAX;
    case IR_OP_assume:
    case IR_OP_shuffle:
    case IR_OP_swizzle: return (uint32_t)x;
    case IR_OP_iand:
    case IR_OP_umin: return (uint32_t)MIN(x, y);
    case IR_OP_umax: return (uint32_t)MAX(x, y);
    case IR_OP_select: return MAX(value->src[1]->largest, value->src[2]->largest);
    case IR_OP_ior:
    case IR_OP_ixor: return (uint32_t)MIN(x + y, covering_mask((uint32_t)(x | y)));
    case IR_OP_iadd: return (uint32_t)MIN(x + y, UINT32_MAX);
    case IR_OP_imul: return (uint32_t)MIN(x * y, UINT32_MAX);
    case IR_OP_ishl: return (uint32_t)MIN(x << MIN(y, 31U), UINT32_MAX);
    case IR_OP_ushr: return (uint32_t)(ir_is_constant(value->src[1]) ? x >> (y & 31) : x);
    case IR_OP_udiv: return (uint32_t)(ir_is_constant(value->src[1]) && y ? x / y : x);
    case IR_OP_umod: return (uint32_t)(y ? MIN(x, y - 1) : 0);
    default: return UINT32_MAX;
    }
}

static struct ir_value *fold_constants(struct ir_builder *b, enum ir_op op, enum ir_type type,
                                       struct ir_value *const *sources)
{
    uint64_t bits[3] = {0};
    for (uint32_t i = 0; i < ir_op_infos[op].source_count; i++) {
        if (!ir_is_constant(sources[i]))
            return NULL;
        bits[i] = sources[i]->imm.bits;
    }
    return ir_constant(b, type, ir_evaluate(op, ir_instance_type(op, sources), bits));
}

static struct ir_value *fold_not(struct ir_builder *b, struct ir_value *x)
{
    switch (x->op) {
    case IR_OP_inot: return x->src[0];
    case IR_OP_ieq: return ir_ine(b, x->src[0], x->src[1]);
    case IR_OP_ine: return ir_ieq(b, x->src[0], x->src[1]);
    case IR_OP_ilt: return ir_ile(b, x->src[1], x->src[0]);
    case IR_OP_ile: return ir_ilt(b, x->src[1], x->src[0]);
    case IR_OP_ult: return ir_ule(b, x->src[1], x->src[0]);
    case IR_OP_ule: return ir_ult(b, x->src[1], x->src[0]);
    case IR_OP_feq: return ir_fne(b, x->src[0], x->src[1]);
    case IR_OP_fne: return ir_feq(b, x->src[0], x->src[1]);
    default: return NULL;
    }
}

static struct ir_value *fold_select(struct ir_builder *b, struct ir_value *condition, struct ir_value *x,
                                    struct ir_value *y)
{
    if (ir_is_constant(condition))
        return condition->imm.bits ? x : y;
    if (x == y)
        return x;
    if (condition->op == IR_OP_inot)
        return ir_select(b, condition->src[0], y, x);
    if (x->op == IR_OP_select && x->src[0] == condition)
        return ir_select(b, condition, x->src[1], y);
    if (y->op == IR_OP_select && y->src[0] == condition)
        return ir_select(b, condition, x, y->src[2]);
    if (x->type != IR_BOOL)
        return NULL;

    if (ir_is_bits(x, true) || x == condition)
        return ir_ior(b, condition, y);
    if (ir_is_bits(y, false) || y == condition)
        return ir_iand(b, condition, x);
    if (ir_is_bits(x, false))
        return ir_iand(b, ir_inot(b, condition), y);
    if (ir_is_bits(y, true))
        return ir_ior(b, ir_inot(b, condition), x);
    return NULL;
}

static struct ir_value *fold_equal_sources(struct ir_builder *b, enum ir_op op, struct ir_value *x)
{
    switch (op) {
    case IR_OP_iand:
    case IR_OP_ior:
    case IR_OP_imin:
    case IR_OP_imax:
    case IR_OP_umin:
    case IR_OP_umax:
    case IR_OP_fmin:
    case IR_OP_fmax: return x;
    case IR_OP_ixor:
    case IR_OP_isub: return ir_constant(b, x->type, 0);
    case IR_OP_ieq:
    case IR_OP_ile:
    case IR_OP_ule: return ir_bool(b, true);
    case IR_OP_ine:
    case IR_OP_ilt:
    case IR_OP_ult: return ir_bool(b, false);
    default: return NULL;
    }
}

/* The halves of what ir_pack64() made, or NULL. */
static struct ir_value *packed_half(const struct ir_value *x, bool high)
{
    if (x->op != IR_OP_ior)
        return NULL;
    for (int i = 0; i < 2; i++) {
        struct ir_value *low = x->src[i], *shifted = x->src[!i];
        if (low->op == IR_OP_zext && shifted->op == IR_OP_ishl && ir_is_bits(shifted->src[1], 32) &&
            shifted->src[0]->op == IR_OP_zext)
            return high ? shifted->src[0]->src[0] : low->src[0];
    }
    return NULL;
}

static struct ir_value *fold_shift(struct ir_builder *b, enum ir_op op, struct ir_value *x, uint64_t count)
{
    uint32_t width = 8 * ir_type_bytes(x->type);
    if (count >= width)
        return ir_alu_int(b, op, x, (int64_t)(count % width));
    if (count == 0)
        return x;
    if (is_with_constant(x, op) && x->src[1]->imm.bits + count < width)
        return ir_alu_int(b, op, x->src[0], (int64_t)(x->src[1]->imm.bits + count));
    /* A mask that clears only what is shifted out. */
    if (op == IR_OP_ishl && x->type == IR_U32 && is_with_constant(x, IR_OP_iand) &&
        !(uint32_t)(~x->src[1]->imm.bits << count))
        return ir_ishl_imm(b, x->src[0], (int64_t)count);
    if (op == IR_OP_ushr && x->type == IR_U32 && x->largest >> count == 0)
        return ir_u32(b, 0);
    if (op == IR_OP_ushr && count == 32 && packed_half(x, true))
        return ir_zext(b, packed_half(x, true));
    return NULL;
}

/* (x + c) * k becomes x * k + c * k, so that the constants of an address gather at its end. */
static struct ir_value *distribute(struct ir_builder *b, enum ir_op op, struct ir_value *x, struct ir_value *k)
{
    if (!is_with_constant(x, IR_OP_iadd))
        return NULL;
    struct ir_value *scaled = ir_alu(b, op, x->src[0], k, NULL);
    return ir_iadd(b, scaled, ir_alu(b, op, x->src[1], k, NULL));
}

static struct ir_value *fold_equality(struct ir_builder *b, enum ir_op op, struct ir_value *x, struct ir_value *k)
{
    if (x->type == IR_U32 && x->largest < k->imm.bits)
        return ir_bool(b, op == IR_OP_ine);
    if (x->op == IR_OP_select && ir_is_constant(x->src[1]) && ir_is_constant(x->src[2])) {
        struct ir_value *if_true = ir_alu(b, op, x->src[1], k, NULL), *if_false = ir_alu(b, op, x->src[2], k, NULL);
        return ir_select(b, x->src[0], if_true, if_false);
    }
    return NULL;
}

/* A mask that keeps all the bytes that are picked does nothing. */
static struct ir_value *fold_permute(struct ir_builder *b, struct ir_value *x, struct ir_value *selectors)
{
    const bool masks_nothing =
        is_with_constant(x, IR_OP_iand) &&
        !ir_evaluate(IR_OP_permute8, IR_U32, (uint64_t[3]){(uint32_t)~x->src[1]->imm.bits, selectors->imm.bits});
    return masks_nothing ? ir_permute8(b, x->src[0], selectors) : NULL;
}

static struct ir_value *fold_integer_constant(struct ir_builder *b, enum ir_op op, struct ir_value *x,
                                              struct ir_value *k)
{
    uint64_t c = k->imm.bits, ones = all_ones(x->type);
    uint64_t largest = x->type == IR_U32 ? x->largest : ones;
    bool associates = op == IR_OP_iadd || op == IR_OP_imul || op == IR_OP_iand || op == IR_OP_ior || op == IR_OP_ixor ||
                      op == IR_OP_umin || op == IR_OP_imin || op == IR_OP_imax;
    if (associates && is_with_constant(x, op))
        return ir_alu(b, op, x->src[0], ir_alu(b, op, x->src[1], k, NULL), NULL);

    switch (op) {
    case IR_OP_iadd:
    case IR_OP_umax:
    case IR_OP_add16:
    case IR_OP_sub16:
    case IR_OP_addsat8: return c == 0 ? x : NULL;
    case IR_OP_isub: return ir_iadd(b, x, ir_constant(b, x->type, 0 - c));
    case IR_OP_ior: return c == 0 ? x : c == ones ? k : NULL;
    case IR_OP_ixor: return c == 0 ? x : c == ones ? ir_inot(b, x) : NULL;
    case IR_OP_iand:
        if (x->type == IR_U32)
            ones = covering_mask(x->largest);
        return (c & ones) == ones ? x : (c & ones) == 0 ? ir_constant(b, x->type, 0) : NULL;
    case IR_OP_imul:
        if (c == 0)
            return k;
        return util_is_power_of_two(c) ? ir_ishl_imm(b, x, util_log2(c)) : distribute(b, op, x, k);
    case IR_OP_udiv: return util_is_power_of_two(c) ? ir_ushr_imm(b, x, util_log2(c)) : NULL;
    case IR_OP_umod: return util_is_power_of_two(c) ? ir_iand_imm(b, x, (int64_t)(c - 1)) : largest < c ? x : NULL;
    case IR_OP_idiv: return c == 1 ? x : NULL;
    case IR_OP_ishl: {
        struct ir_value *folded = fold_shift(b, op, x, c);
        return folded ? folded : distribute(b, op, x, k);
    }
    case IR_OP_ushr:
    case IR_OP_ishr: return fold_shift(b, op, x, c);
    case IR_OP_umin: return largest <= c ? x : c == 0 ? k : NULL;
    case IR_OP_imin: return largest <= c && c <= ones / 2 ? x : NULL;
    case IR_OP_imax: return c == 0 && largest <= ones / 2 ? x : NULL;
    case IR_OP_ult: return largest < c || c == 0 ? ir_bool(b, c != 0) : NULL;
    case IR_OP_ule: return largest <= c ? ir_bool(b, true) : NULL;
    case IR_OP_ieq:
    case IR_OP_ine: return fold_equality(b, op, x, k);
    case IR_OP_permute8: return fold_permute(b, x, k);
    default: return NULL;
    }
}

static struct ir_value *fold_float_constant(struct ir_builder *b, enum ir_op op, struct ir_value *const *sources)
{
    struct ir_value *x = sources[0], *k = sources[1];
    switch (op) {
    case IR_OP_fadd: return is_float(k, -0.0) ? x : NULL;
    case IR_OP_fsub: return is_float(k, 0.0) ? x : NULL;
    case IR_OP_fmul: return is_float(k, 1.0) ? x : is_float(k, -1.0) ? ir_fneg(b, x) : NULL;
    case IR_OP_ffma:
        return is_float(k, 1.0) ? ir_fadd(b, x, sources[2]) : is_float(k, -1.0) ? ir_fsub(b, sources[2], x) : NULL;
    case IR_OP_fdiv: {
        /* The reciprocal of a power of two is exact, so the product rounds as the quotient does. */
        float divisor = util_float_from_bits((uint32_t)k->imm.bits);
        bool exact = k->type == IR_F32 && !(k->imm.bits & 0x7fffff) && isnormal(divisor) && isnormal(1 / divisor);
        return exact ? ir_fmul_imm(b, x, 1 / divisor) : NULL;
    }
    default: return NULL;
    }
}

/* x + (y + c) becomes (x + y) + c: neighbouring addresses then share all but their last step. */
static struct ir_value *fold_sum(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    if (is_with_constant(x, IR_OP_iadd))
        return ir_iadd(b, ir_iadd(b, x->src[0], y), x->src[1]);
    if (is_with_constant(y, IR_OP_iadd))
        return ir_iadd(b, ir_iadd(b, x, y->src[0]), y->src[1]);
    return NULL;
}

static struct ir_value *fold_binary(struct ir_builder *b, enum ir_op op, struct ir_value *const *sources)
{
    struct ir_value *x = sources[0], *y = sources[1];
    if (x == y)
        return fold_equal_sources(b, op, x);
    if (ir_is_constant(y))
        return ir_type_is_float(x->type) ? fold_float_constant(b, op, sources) : fold_integer_constant(b, op, x, y);
    if (ir_is_bits(x, 0) && (op == IR_OP_ishl || op == IR_OP_ushr || op == IR_OP_ishr))
        return x;
    if (op == IR_OP_iand && x->op == IR_OP_lane_mask && y->op == IR_OP_lane_mask)
        return ir_lane_mask(b, ir_iand(b, x->src[0], y->src[0]));
    bool opposite = (x->op == IR_OP_inot && x->src[0] == y) || (y->op == IR_OP_inot && y->src[0] == x);
    if (opposite && (op == IR_OP_iand || op == IR_OP_ior))
        return ir_constant(b, x->type, op == IR_OP_ior ? all_ones(x->type) : 0);
    return op == IR_OP_iadd && x->type == IR_U32 ? fold_sum(b, x, y) : NULL;
}

static struct ir_value *undo(struct ir_value *x, enum ir_op inverse)
{
    return x->op == inverse ? x->src[0] : NULL;
}

static struct ir_value *fold_unary(struct ir_builder *b, enum ir_op op, struct ir_value *x)
{
    switch (op) {
    case IR_OP_inot: return fold_not(b, x);
    case IR_OP_fneg: return undo(x, IR_OP_fneg);
    case IR_OP_fabs: return x->op == IR_OP_fabs || x->op == IR_OP_fneg ? ir_fabs(b, x->src[0]) : NULL;
    case IR_OP_half2f:
        if (is_with_constant(x, IR_OP_iand) && (uint16_t)x->src[1]->imm.bits == UINT16_MAX)
            return ir_half2f(b, x->src[0]);
        return x->op == IR_OP_f2half ? ir_round2half(b, x->src[0]) : NULL;
    case IR_OP_as_f32: return undo(x, IR_OP_as_u32);
    case IR_OP_as_u32: return undo(x, IR_OP_as_f32);
    case IR_OP_as_f64: return undo(x, IR_OP_as_u64);
    case IR_OP_as_u64: return undo(x, IR_OP_as_f64);
    case IR_OP_narrow: return x->op == IR_OP_zext || x->op == IR_OP_sext ? x->src[0] : packed_half(x, false);
    /* Only the signed conversion is one instruction on AVX2. */
    case IR_OP_u2f32: return x->type == IR_U32 && x->largest <= INT32_MAX ? ir_i2f32(b, x) : NULL;
    default: return NULL;
    }
}

static struct ir_value *fold_special(struct ir_builder *b, enum ir_op op, enum ir_type type, union ir_immediate imm,
                                     struct ir_value *const *sources)
{
    switch (op) {
    case IR_OP_lane_bits:
        if (ir_is_constant(sources[0]))
            return ir_u32(b, sources[0]->imm.bits ? ABI_ALL_LANES : 0);
        return sources[0]->op == IR_OP_lane_mask ? ir_iand_imm(b, sources[0]->src[0], ABI_ALL_LANES) : NULL;
    case IR_OP_lane_mask:
        if (ir_is_bits(sources[0], 0) || ir_is_bits(sources[0], ABI_ALL_LANES))
            return ir_bool(b, sources[0]->imm.bits);
        return undo(sources[0], IR_OP_lane_bits);
    case IR_OP_shuffle: return ir_is_constant(sources[0]) || sources[1]->op == IR_OP_lane_index ? sources[0] : NULL;
    case IR_OP_swizzle: return ir_is_constant(sources[0]) || imm.bits == 0xfedcba9876543210 ? sources[0] : NULL;
    case IR_OP_assume: return ir_is_constant(sources[0]) || imm.shape.run == 1 ? sources[0] : NULL;
    case IR_OP_load:
    case IR_OP_atomic:
        return type != IR_VOID && ir_is_bits(sources[IR_SOURCE_MASK], false) ? ir_constant(b, type, 0) : NULL;
    default: return NULL;
    }
}

struct ir_value *ir_fold(struct ir_builder *b, enum ir_op op, enum ir_type type, union ir_immediate imm,
                         struct ir_value *const *sources)
{
    if (op >= IR_TABLE_OP_COUNT)
        return fold_special(b, op, type, imm, sources);
    struct ir_value *constant = fold_constants(b, op, type, sources);
    if (constant)
        return constant;
    if (op == IR_OP_select)
        return fold_select(b, sources[0], sources[1], sources[2]);
    return ir_op_infos[op].source_count == 1 ? fold_unary(b, op, sources[0]) : fold_binary(b, op, sources);
}

/* Builder functions for constants, arithmetic and lanes. */
#include "compiler/ir/builder.h"

struct ir_value *ir_bool(struct ir_builder *b, bool value)
{
    return ir_constant(b, IR_BOOL, value);
}

struct ir_value *ir_u32(struct ir_builder *b, uint32_t value)
{
    return ir_constant(b, IR_U32, value);
}

struct ir_value *ir_u64(struct ir_builder *b, uint64_t value)
{
    return ir_constant(b, IR_U64, value);
}

struct ir_value *ir_f32(struct ir_builder *b, float value)
{
    return ir_constant(b, IR_F32, util_float_bits(value));
}

struct ir_value *ir_f64(struct ir_builder *b, double value)
{
    return ir_constant(b, IR_F64, util_double_bits(value));
}

struct ir_value *ir_int_like(struct ir_builder *b, const struct ir_value *like, int64_t value)
{
    assert(!ir_type_is_float(like->type));
    return ir_constant(b, like->type, (uint64_t)value);
}

struct ir_value *ir_float_like(struct ir_builder *b, const struct ir_value *like, double value)
{
    assert(ir_type_is_float(like->type));
    return like->type == IR_F32 ? ir_f32(b, (float)value) : ir_f64(b, value);
}

struct ir_value *ir_parameter(struct ir_builder *b, enum abi_parameter parameter)
{
    enum ir_type type = parameter == ABI_PARAMETER_LANES ? IR_U32 : IR_U64;
    return ir_emit(b, IR_OP_parameter, type, (union ir_immediate){parameter}, 0, NULL);
}

struct ir_value *ir_alu(struct ir_builder *b, enum ir_op op, struct ir_value *x, struct ir_value *y, struct ir_value *z)
{
    const struct ir_op_info *info = &ir_op_infos[op];
    struct ir_value *sources[] = {x, y, z};
    assert(ir_sources_fit(op, sources));
    enum ir_type type = info->result == IR_T ? ir_instance_type(op, sources) : info->result;
    return ir_emit(b, op, type, (union ir_immediate){0}, info->source_count, sources);
}

struct ir_value *ir_alu_int(struct ir_builder *b, enum ir_op op, struct ir_value *x, int64_t y)
{
    return ir_alu(b, op, x, ir_op_infos[op].sources[1] == IR_T ? ir_int_like(b, x, y) : ir_u32(b, (uint32_t)y), NULL);
}

struct ir_value *ir_alu_float(struct ir_builder *b, enum ir_op op, struct ir_value *x, double y)
{
    return ir_alu(b, op, x, ir_float_like(b, x, y), NULL);
}

struct ir_value *ir_bitcast(struct ir_builder *b, struct ir_value *value, enum ir_type type)
{
    if (value->type == type)
        return value;
    switch (type) {
    case IR_U32: return ir_as_u32(b, value);
    case IR_F32: return ir_as_f32(b, value);
    case IR_U64: return ir_as_u64(b, value);
    default: return ir_as_f64(b, value);
    }
}

struct ir_value *ir_ineg(struct ir_builder *b, struct ir_value *x)
{
    return ir_isub(b, ir_int_like(b, x, 0), x);
}

struct ir_value *ir_isnan(struct ir_builder *b, struct ir_value *x)
{
    return ir_fne(b, x, x);
}

struct ir_value *ir_fclamp(struct ir_builder *b, struct ir_value *x, struct ir_value *low, struct ir_value *high)
{
    return ir_fmin(b, ir_fmax(b, x, low), high);
}

struct ir_value *ir_saturate(struct ir_builder *b, struct ir_value *x)
{
    return ir_fmin_imm(b, ir_fmax_imm(b, x, 0), 1);
}

struct ir_value *ir_iclamp(struct ir_builder *b, struct ir_value *x, struct ir_value *low, struct ir_value *high)
{
    return ir_imin(b, ir_imax(b, x, low), high);
}

struct ir_value *ir_ubits(struct ir_builder *b, struct ir_value *x, uint32_t first, uint32_t count)
{
    struct ir_value *shifted = ir_ushr_imm(b, x, first);
    return first + count < 8 * ir_type_bytes(x->type) ? ir_iand_imm(b, shifted, (int64_t)((1ULL << count) - 1))
                                                      : shifted;
}

struct ir_value *ir_ibits(struct ir_builder *b, struct ir_value *x, uint32_t first, uint32_t count)
{
    uint32_t width = 8 * ir_type_bytes(x->type);
    return ir_ishr_imm(b, ir_ishl_imm(b, x, width - first - count), width - count);
}

struct ir_value *ir_pack64(struct ir_builder *b, struct ir_value *low, struct ir_value *high)
{
    struct ir_value *wide_low = ir_zext(b, low);
    return ir_ior(b, wide_low, ir_ishl_imm(b, ir_zext(b, high), 32));
}

struct ir_value *ir_high32(struct ir_builder *b, struct ir_value *x)
{
    return ir_narrow(b, ir_ushr_imm(b, x, 32));
}

struct ir_value *ir_lane_index(struct ir_builder *b)
{
    return ir_emit(b, IR_OP_lane_index, IR_U32, (union ir_immediate){0}, 0, NULL);
}

struct ir_value *ir_active(struct ir_builder *b)
{
    return ir_emit(b, IR_OP_active, IR_BOOL, (union ir_immediate){0}, 0, NULL);
}

struct ir_value *ir_lane_bits(struct ir_builder *b, struct ir_value *condition)
{
    return ir_emit(b, IR_OP_lane_bits, IR_U32, (union ir_immediate){0}, 1, &condition);
}

struct ir_value *ir_lane_mask(struct ir_builder *b, struct ir_value *bits)
{
    return ir_emit(b, IR_OP_lane_mask, IR_BOOL, (union ir_immediate){0}, 1, &bits);
}

struct ir_value *ir_shuffle(struct ir_builder *b, struct ir_value *value, struct ir_value *lane)
{
    return ir_emit(b, IR_OP_shuffle, value->type, (union ir_immediate){0}, 2, (struct ir_value *[]){value, lane});
}

struct ir_value *ir_swizzle(struct ir_builder *b, struct ir_value *value, uint64_t lane_nibbles)
{
    return ir_emit(b, IR_OP_swizzle, value->type, (union ir_immediate){lane_nibbles}, 1, &value);
}

struct ir_value *ir_swizzle_bits(struct ir_builder *b, struct ir_value *value, uint32_t keep, uint32_t flip)
{
    uint64_t nibbles = 0;
    for (uint32_t lane = 0; lane < ABI_LANES; lane++)
        nibbles |= (uint64_t)(((lane & keep) ^ flip) % ABI_LANES) << 4 * lane;
    return ir_swizzle(b, value, nibbles);
}

struct ir_value *ir_assume(struct ir_builder *b, struct ir_value *value, struct ir_shape shape)
{
    return ir_emit(b, IR_OP_assume, value->type, (union ir_immediate){.shape = shape}, 1, &value);
}

struct ir_value *ir_ballot(struct ir_builder *b, struct ir_value *condition)
{
    return ir_lane_bits(b, ir_iand(b, condition, ir_active(b)));
}

struct ir_value *ir_any(struct ir_builder *b, struct ir_value *condition)
{
    return ir_is_constant(condition) ? condition : ir_ine_imm(b, ir_ballot(b, condition), 0);
}

struct ir_value *ir_all(struct ir_builder *b, struct ir_value *condition)
{
    return ir_inot(b, ir_any(b, ir_inot(b, condition)));
}

struct ir_value *ir_read_first(struct ir_builder *b, struct ir_value *value)
{
    return ir_is_floating(value) ? value : ir_shuffle(b, value, ir_ctz(b, ir_lane_bits(b, ir_active(b))));
}

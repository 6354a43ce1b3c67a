/* The operations that move values between lanes. */
#include "direct/select/arith.h"

static const struct direct_value *lane_numbers(struct direct_selector *s, uint64_t lane_nibbles)
{
    uint32_t lanes[ABI_LANES];
    soa_swizzle_lanes(lane_nibbles, ABI_LANES, 0, lanes);
    return direct_lane_constants(s, lanes);
}

const struct direct_value *direct_lane_index(struct direct_selector *s)
{
    struct direct_value *index = direct_new_value(s, IR_U32, (struct ir_shape){ABI_LANES, 1});
    memcpy(index->vectors, lane_numbers(s, 0xfedcba9876543210)->vectors, sizeof(index->vectors));
    index->starts[0] = direct_number(s->list, DIRECT_GENERAL, 0);
    return index;
}

const struct direct_value *direct_lane_mask(struct direct_selector *s, const struct direct_value *bits)
{
    struct direct_value *mask = direct_new_value(s, IR_BOOL, IR_VARYING);
    if (direct_is_uniform(bits))
        mask->lane_bits = direct_op(s->list, X86_and_imm, 4, bits->starts[0], 0, ABI_ALL_LANES);
    if (direct_is_uniform(bits) && s->avx512) {
        mask->vectors[0] = direct_op(s->list, X86_kmov_bits, 4, bits->starts[0], 0, 0);
        return mask;
    }
    uint32_t lanes[ABI_LANES];
    for (uint32_t lane = 0; lane < ABI_LANES; lane++)
        lanes[lane] = 1U << lane;
    const struct direct_value *own = direct_lane_constants(s, lanes);
    const struct direct_value *found = direct_apply(s, IR_OP_ieq, direct_apply(s, IR_OP_iand, bits, own), own);
    memcpy(mask->vectors, found->vectors, sizeof(mask->vectors));
    return mask;
}

static const struct direct_value *shuffle_bools(struct direct_selector *s, const struct direct_value *value,
                                                const struct direct_value *lane)
{
    const struct direct_value *bits = direct_uniform(s, IR_U32, direct_lane_bits(s, value));
    bits = direct_apply(s, IR_OP_ushr, bits, direct_apply_with(s, IR_OP_iand, lane, ABI_LANES - 1));
    return direct_apply_with(s, IR_OP_ieq, direct_apply_with(s, IR_OP_iand, bits, 1), 1);
}

static const struct direct_value *read_one_lane(struct direct_selector *s, const struct direct_value *value,
                                                const struct direct_value *lane)
{
    struct direct_address address = direct_lane_at_home(s, value, lane->bits % ABI_LANES);
    if (!lane->is_constant) {
        direct_to_row(s, 0, value);
        address = direct_in_row(0, value->type, direct_apply_with(s, IR_OP_iand, lane, ABI_LANES - 1)->starts[0]);
    }
    uint32_t size_bytes = ir_type_bytes(value->type);
    struct direct_value *result = direct_new_value(s, value->type, IR_UNIFORM);
    result->vectors[0] = direct_memory_op(s->list, size_bytes == 8 ? X86_vbroadcastsd : X86_vbroadcastss,
                                          s->vector_bytes, 0, address, 0);
    if (!ir_type_is_float(value->type))
        result->starts[0] = direct_memory_op(s->list, X86_mov, size_bytes, 0, address, 0);
    return direct_finish(s, result);
}

static const struct direct_value *shuffle_words(struct direct_selector *s, const struct direct_value *value,
                                                const struct direct_value *lane)
{
    struct direct_value *result = direct_new_value(s, value->type, IR_VARYING);
    DIRECT_FOR_EACH_VECTOR(s, result, i) {
        direct_reg picked = direct_vector_op(s, X86_vpermps, lane->vectors[i], value->vectors[0], 0);
        if (!s->avx512) {
            direct_reg from_second = direct_vector_op(s, X86_vpermps, lane->vectors[i], value->vectors[1], 0);
            direct_reg is_second = direct_vector_op(s, X86_vpslld_imm, lane->vectors[i], 0, 28);
            picked = direct_blend(s, IR_U32, s->vector_bytes, is_second, from_second, picked);
        }
        result->vectors[i] = picked;
    }
    return result;
}

const struct direct_value *direct_shuffle(struct direct_selector *s, const struct direct_value *value,
                                          const struct direct_value *lane)
{
    if (direct_is_uniform(value))
        return value;
    if (value->type == IR_BOOL)
        return shuffle_bools(s, value, lane);
    if (direct_is_uniform(lane))
        return read_one_lane(s, value, lane);
    if (ir_type_bytes(value->type) == 4)
        return shuffle_words(s, value, lane);

    const struct direct_value *bits = direct_view(s, value, IR_U64, IR_VARYING), *words[2];
    for (uint32_t i = 0; i < 2; i++) {
        const struct direct_value *word =
            direct_apply(s, IR_OP_narrow, direct_apply_with(s, IR_OP_ushr, bits, 32 * i), NULL);
        words[i] = direct_apply(s, IR_OP_zext, shuffle_words(s, word, lane), NULL);
    }
    bits = direct_apply(s, IR_OP_ior, words[0], direct_apply_with(s, IR_OP_ishl, words[1], 32));
    return direct_view(s, bits, value->type, IR_VARYING);
}

const struct direct_value *direct_swizzle(struct direct_selector *s, const struct direct_value *value,
                                          uint64_t lane_nibbles)
{
    if (lane_nibbles == (lane_nibbles & 15) * 0x1111111111111111)
        return direct_shuffle(s, value, direct_constant(s, IR_U32, lane_nibbles & 15));
    if (direct_is_uniform(value) || value->type == IR_BOOL || ir_type_bytes(value->type) == 8)
        return direct_shuffle(s, value, lane_numbers(s, lane_nibbles));

    bool within_quads = soa_swizzle_repeats(lane_nibbles, SOA_QUAD);
    uint32_t lanes[ABI_LANES], slices_read[2] = {0};
    for (uint32_t i = 0; i < direct_vector_count(s, value->type); i++) {
        slices_read[i] = soa_swizzle_lanes(lane_nibbles, s->machine.slice_lanes, i, lanes);
        if (!util_is_power_of_two(slices_read[i]))
            return shuffle_words(s, value, lane_numbers(s, lane_nibbles));
    }
    int32_t pattern = 0;
    for (uint32_t lane = 0; lane < SOA_QUAD; lane++)
        pattern |= (int32_t)(lanes[lane] % SOA_QUAD << 2 * lane);
    const struct direct_value *numbers = within_quads ? NULL : lane_numbers(s, lane_nibbles);
    struct direct_value *result = direct_new_value(s, value->type, IR_VARYING);
    DIRECT_FOR_EACH_VECTOR(s, result, i) {
        direct_reg source = value->vectors[util_log2(slices_read[i])];
        result->vectors[i] = numbers ? direct_vector_op(s, X86_vpermps, numbers->vectors[i], source, 0)
                                     : direct_vector_op(s, X86_vpshufd, source, 0, pattern);
    }
    return result;
}

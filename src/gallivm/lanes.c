/* The operations that move values between lanes. */
#include "gallivm/emit.h"

/* AVX-512 could take the bits as they are. But LLVM 19 moves logic on such masks to the general registers and back,
 * without end. */
void gallivm_lane_mask(struct gallivm *g, struct gallivm_value *bits, struct gallivm_value *result)
{
    if (gallivm_is_uniform(bits))
        result->lane_bits = LLVMBuildAnd(g->b, bits->starts[0], gallivm_u32(g, ABI_ALL_LANES), "");
    GALLIVM_FOR_EACH_SLICE(g, slice) {
        LLVMValueRef words = gallivm_slice(g, bits, slice);
        LLVMValueRef lanes = gallivm_ramp_like(words, (int64_t)slice * g->width, 1);
        LLVMValueRef own_bit = LLVMBuildShl(g->b, gallivm_int_like(words, 1), lanes, "");
        LLVMValueRef found = LLVMBuildAnd(g->b, words, own_bit, "");
        result->slices[slice] = gallivm_to_mask(g, LLVMBuildICmp(g->b, LLVMIntEQ, found, own_bit, ""));
    }
}

void gallivm_swizzle(struct gallivm *g, struct gallivm_value *value, uint64_t lane_nibbles,
                     struct gallivm_value *result)
{
    if (gallivm_is_uniform(result)) {
        result->starts[0] = gallivm_lane(g, value, lane_nibbles & 15);
        return;
    }
    GALLIVM_FOR_EACH_SLICE(g, slice) {
        uint32_t lanes[ABI_LANES] = {0}, slices_read = soa_swizzle_lanes(lane_nibbles, g->width, slice, lanes);
        /* Most swizzles stay within a quad, and LLVM does better when it is shown one register. */
        bool one_slice = util_is_power_of_two(slices_read);
        for (uint32_t i = 0; one_slice && i < g->width; i++)
            lanes[i] %= g->width;
        LLVMValueRef source = one_slice ? gallivm_slice(g, value, util_log2(slices_read)) : gallivm_join(g, value);
        result->slices[slice] = gallivm_pick(g, source, NULL, lanes, g->width);
    }
}

static LLVMValueRef permute_x86(struct gallivm *g, struct gallivm_value *value, LLVMValueRef lanes)
{
    LLVMValueRef picked[GALLIVM_MAX_SLICES] = {0};
    GALLIVM_FOR_EACH_SLICE(g, slice) {
        LLVMValueRef words = LLVMBuildBitCast(g->b, gallivm_slice(g, value, slice), LLVMTypeOf(lanes), "");
        picked[slice] = gallivm_x86(g, "llvm.x86.avx2.permd", "llvm.x86.avx512.permvar.si.512", words, lanes);
    }
    if (g->slice_count == 2) {
        LLVMValueRef in_second = gallivm_to_condition(g, LLVMBuildShl(g->b, lanes, gallivm_int_like(lanes, 28), ""));
        picked[0] = LLVMBuildSelect(g->b, in_second, picked[1], picked[0], "");
    }
    return LLVMBuildBitCast(g->b, picked[0], gallivm_slice_type(g, value->type), "");
}

static LLVMValueRef spilled_lane(struct gallivm *g, const struct gallivm_value *value, LLVMValueRef lane)
{
    lane = LLVMBuildAnd(g->b, lane, gallivm_u32(g, ABI_LANES - 1), "");
    return gallivm_spilled_lane(g, GALLIVM_ITEMS, gallivm_scalar_type(g, value->type), lane);
}

static void shuffle_numbers(struct gallivm *g, struct gallivm_value *value, struct gallivm_value *lane,
                            struct gallivm_value *result)
{
    if (g->x86_native && ir_type_bytes(value->type) == 4 && !gallivm_is_uniform(result)) {
        GALLIVM_FOR_EACH_SLICE(g, slice)
            result->slices[slice] = permute_x86(g, value, gallivm_slice(g, lane, slice));
        return;
    }
    gallivm_spill(g, GALLIVM_ITEMS, value);
    if (gallivm_is_uniform(result)) {
        result->starts[0] = spilled_lane(g, value, gallivm_lane(g, lane, 0));
        return;
    }
    GALLIVM_FOR_EACH_SLICE(g, slice) {
        LLVMValueRef picked = LLVMConstNull(gallivm_slice_type(g, value->type));
        for (uint32_t i = 0; i < g->width; i++) {
            LLVMValueRef element = spilled_lane(g, value, gallivm_lane(g, lane, slice * g->width + i));
            picked = LLVMBuildInsertElement(g->b, picked, element, gallivm_u32(g, i), "");
        }
        result->slices[slice] = picked;
    }
}

static LLVMValueRef bit_is_set(struct gallivm *g, LLVMValueRef bits, LLVMValueRef lane)
{
    lane = LLVMBuildAnd(g->b, lane, gallivm_int_like(lane, ABI_LANES - 1), "");
    LLVMValueRef bit = LLVMBuildTrunc(g->b, LLVMBuildLShr(g->b, bits, lane, ""), gallivm_type_like(lane, g->i1), "");
    return gallivm_to_mask(g, bit);
}

void gallivm_shuffle(struct gallivm *g, struct gallivm_value *value, struct gallivm_value *lane,
                     struct gallivm_value *result)
{
    if (gallivm_is_uniform(value) && gallivm_is_uniform(result)) {
        result->starts[0] = value->starts[0];
    } else if (value->type != IR_BOOL) {
        shuffle_numbers(g, value, lane, result);
    } else if (gallivm_is_uniform(result)) {
        LLVMValueRef bits = gallivm_lane_bits(g, value);
        result->starts[0] = bit_is_set(g, bits, gallivm_lane(g, lane, 0));
    } else {
        LLVMValueRef bits = gallivm_splat(g, gallivm_lane_bits(g, value), g->width);
        GALLIVM_FOR_EACH_SLICE(g, slice)
            result->slices[slice] = bit_is_set(g, bits, gallivm_slice(g, lane, slice));
    }
}

/* Handlers that move values between registers and lanes, branch and call. Built once for each instruction set. */
#include "interp/rows.h"

HANDLER(run_fill)
{
    const struct interp_fill *instr = at;
    const struct interp_constant *end = instr->constants + instr->count;
    for (const struct interp_constant *constant = instr->constants; constant < end; constant++)
        row_fill_pattern(REGISTER(interp_vector, constant->row), constant->bits);
    return NEXT(instr);
}

HANDLER(run_parameter)
{
    const struct interp_special *instr = at;
    uint64_t value = REGISTER(struct interp_frame, 0)->parameters[instr->imm];
    row_fill(REGISTER(interp_vector, instr->result), (uint32_t)value);
    return NEXT(instr);
}

HANDLER(run_parameter_wide)
{
    const struct interp_special *instr = at;
    row_fill_wide(REGISTER(interp_vector, instr->result), REGISTER(struct interp_frame, 0)->parameters[instr->imm]);
    return NEXT(instr);
}

HANDLER(run_copy)
{
    const struct interp_instr *instr = at;
    row_copy(registers + instr->result, registers + instr->sources[0]);
    return NEXT(instr);
}

HANDLER(run_copy_wide)
{
    const struct interp_instr *instr = at;
    row_copy(registers + instr->result, registers + instr->sources[0]);
    row_copy(registers + instr->result + INTERP_ROW_BYTES, registers + instr->sources[0] + INTERP_ROW_BYTES);
    return NEXT(instr);
}

/* Out of line, so that the handler has no local whose address is taken, and can end in a jump. */
__attribute__((noinline)) static uint32_t evaluate_words(enum ir_op op, uint32_t a, uint32_t b)
{
    return (uint32_t)ir_evaluate(op, IR_U32, (const uint64_t[3]){a, b});
}

/* One lane's work for a uniform U32 operation that has no vector instruction. The immediate is the operation. */
HANDLER(run_evaluate_uniform)
{
    const struct interp_special *instr = at;
    uint32_t a = *REGISTER(uint32_t, instr->sources[0]), b = *REGISTER(uint32_t, instr->sources[1]);
    row_fill(REGISTER(interp_vector, instr->result), evaluate_words((enum ir_op)instr->imm, a, b));
    return NEXT(instr);
}

HANDLER(run_lane_index)
{
    const struct interp_instr *instr = at;
    interp_vector *result = REGISTER(interp_vector, instr->result);
    FOR_EACH_VECTOR(i)
        result[i] = row_lane_indices(i);
    return NEXT(instr);
}

HANDLER(run_lane_bits)
{
    const struct interp_instr *instr = at;
    row_fill(REGISTER(interp_vector, instr->result), row_lane_bits(REGISTER(interp_vector, instr->sources[0])));
    return NEXT(instr);
}

HANDLER(run_lane_mask)
{
    const struct interp_instr *instr = at;
    const interp_vector *bits = REGISTER(interp_vector, instr->sources[0]);
    interp_vector *result = REGISTER(interp_vector, instr->result);
    FOR_EACH_VECTOR(i)
        result[i] = (interp_vector)((bits[i] & 1 << row_lane_indices(i)) != 0);
    return NEXT(instr);
}

/* The lanes of `values` that one vector's indices name. */
static ALWAYS_INLINE interp_vector pick_lanes(const interp_vector *values, interp_vector lanes)
{
#ifdef __AVX512F__
    return (interp_vector)_mm512_permutexvar_epi32((__m512i)lanes, (__m512i)values[0]);
#elif defined(__AVX2__)
    __m256 low = _mm256_permutevar8x32_ps((__m256)values[0], (__m256i)lanes);
    __m256 high = _mm256_permutevar8x32_ps((__m256)values[1], (__m256i)lanes);
    return (interp_vector)_mm256_blendv_ps(low, high, (__m256)(lanes << 28));
#else
    const uint32_t *words = (const uint32_t *)values;
    lanes &= ABI_LANES - 1;
    return (interp_vector){words[lanes[0]], words[lanes[1]], words[lanes[2]], words[lanes[3]]};
#endif
}

/* One vector of the lane numbers in a swizzle's immediate. Bits above a number's four are not cleared. */
static ALWAYS_INLINE interp_vector swizzle_lanes(uint64_t nibbles, uint32_t vector)
{
    interp_vector index = row_lane_indices(vector), in_low_word = (interp_vector)(index < 8);
    interp_vector words = (in_low_word & (uint32_t)nibbles) | (~in_low_word & (uint32_t)(nibbles >> 32));
    return words >> (index & 7) * 4;
}

HANDLER(run_shuffle)
{
    const struct interp_special *instr = at;
    interp_vector picked[ROW_VECTORS];
    const interp_vector *lanes = REGISTER(interp_vector, instr->sources[1]);
    FOR_EACH_VECTOR(i)
        picked[i] = pick_lanes(REGISTER(interp_vector, instr->sources[0]), lanes[i]);
    row_copy(registers + instr->result, picked);
    return NEXT(instr);
}

/* A shuffle whose lane is uniform. */
HANDLER(run_broadcast)
{
    const struct interp_special *instr = at;
    uint32_t lane = *REGISTER(uint32_t, instr->sources[1]) % ABI_LANES;
    row_fill(REGISTER(interp_vector, instr->result), REGISTER(uint32_t, instr->sources[0])[lane]);
    return NEXT(instr);
}

HANDLER(run_broadcast_wide)
{
    const struct interp_special *instr = at;
    uint32_t lane = *REGISTER(uint32_t, instr->sources[1]) % ABI_LANES;
    row_fill_wide(REGISTER(interp_vector, instr->result), REGISTER(uint64_t, instr->sources[0])[lane]);
    return NEXT(instr);
}

HANDLER(run_swizzle)
{
    const struct interp_special *instr = at;
    interp_vector picked[ROW_VECTORS];
    FOR_EACH_VECTOR(i)
        picked[i] = pick_lanes(REGISTER(interp_vector, instr->sources[0]), swizzle_lanes(instr->imm, i));
    row_copy(registers + instr->result, picked);
    return NEXT(instr);
}

static void swizzle_wide(uint64_t *result, const uint64_t *source, uint64_t nibbles)
{
    uint64_t values[ABI_LANES];
    memcpy(values, source, sizeof(values));
    for (uint32_t lane = 0; lane < ABI_LANES; lane++)
        result[lane] = values[nibbles >> 4 * lane & 15];
}

HANDLER(run_shuffle_wide)
{
    const struct interp_special *instr = at;
    uint64_t nibbles = 0;
    for (uint32_t lane = 0; lane < ABI_LANES; lane++)
        nibbles |= (uint64_t)(REGISTER(uint32_t, instr->sources[1])[lane] & 15) << 4 * lane;
    swizzle_wide(REGISTER(uint64_t, instr->result), REGISTER(uint64_t, instr->sources[0]), nibbles);
    return NEXT(instr);
}

HANDLER(run_swizzle_wide)
{
    const struct interp_special *instr = at;
    swizzle_wide(REGISTER(uint64_t, instr->result), REGISTER(uint64_t, instr->sources[0]), instr->imm);
    return NEXT(instr);
}

HANDLER(run_call)
{
    const struct interp_special *instr = at;
    struct abi_worker *worker = (void *)(uintptr_t)REGISTER(struct interp_frame, 0)->parameters[ABI_PARAMETER_WORKER];
    uint32_t lanes = row_lane_bits(REGISTER(interp_vector, instr->sources[0]));
    uint64_t first = *REGISTER(uint64_t, instr->sources[1]), second = *REGISTER(uint64_t, instr->sources[2]);
    uint64_t result = lanes ? worker->services[instr->imm](worker, first, second, lanes) : 0;
    row_fill_wide(REGISTER(interp_vector, instr->result), result);
    return NEXT(instr);
}

HANDLER(run_fence)
{
    const struct interp_instr *instr = at;
    atomic_thread_fence(memory_order_seq_cst);
    return NEXT(instr);
}

static ALWAYS_INLINE const void *take_branch(const struct interp_branch *instr, uint8_t *registers, bool condition)
{
    REGISTER(struct interp_frame, 0)->instr_count += instr->instr_count;
    return (const uint8_t *)instr + instr->targets[condition];
}

HANDLER(run_jump)
{
    return take_branch(at, registers, true);
}

HANDLER(run_branch)
{
    const struct interp_branch *instr = at;
    return take_branch(instr, registers, *REGISTER(uint32_t, instr->condition));
}

HANDLER(run_branch_any)
{
    const struct interp_branch *instr = at;
    return take_branch(instr, registers, row_lane_bits(REGISTER(interp_vector, instr->condition)));
}

HANDLER(run_exit)
{
    const struct interp_branch *instr = at;
    REGISTER(struct interp_frame, 0)->instr_count += instr->instr_count;
    return NULL;
}

const struct interp_control_handlers UTIL_ISA_NAME(interp_control) = {
    .fill = run_fill,
    .parameter = {run_parameter, run_parameter_wide},
    .copy = {run_copy, run_copy_wide},
    .evaluate_uniform = run_evaluate_uniform,
    .lane_index = run_lane_index,
    .lane_bits = run_lane_bits,
    .lane_mask = run_lane_mask,
    .shuffle = {run_shuffle, run_shuffle_wide},
    .broadcast = {run_broadcast, run_broadcast_wide},
    .swizzle = {run_swizzle, run_swizzle_wide},
    .call = run_call,
    .fence = run_fence,
    .jump = run_jump,
    .branch = run_branch,
    .branch_any = run_branch_any,
    .exit = run_exit,
};

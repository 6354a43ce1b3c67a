/* See vector.h. */
#include "direct/select/vector.h"

direct_reg direct_splat_quad(struct direct_selector *s, uint64_t low, uint64_t high)
{
    return direct_vector_constant(s->list, (uint64_t[]){low, high, low, high, low, high, low, high});
}

direct_reg direct_splat(struct direct_selector *s, uint64_t bits)
{
    return direct_splat_quad(s, bits, bits);
}

direct_reg direct_broadcast(struct direct_selector *s, enum ir_type type, direct_reg scalar)
{
    bool wide = ir_type_bytes(type) == 8;
    if (s->avx512)
        return direct_vector_op(s, wide ? X86_vpbroadcastq : X86_vpbroadcastd, scalar, 0, 0);
    direct_reg first = direct_op(s->list, wide ? X86_vmovq : X86_vmovd, DIRECT_QUAD_BYTES, scalar, 0, 0);
    return direct_vector_op(s, wide ? X86_vbroadcastsd : X86_vbroadcastss, first, 0, 0);
}

direct_reg direct_merge_runs(struct direct_selector *s, enum ir_type type, uint32_t run_lanes, const direct_reg *runs,
                             uint32_t vector)
{
    uint32_t lanes = direct_vector_lanes(s, type), first = vector * lanes;
    direct_reg merged = runs[first / run_lanes];
    for (uint32_t lane = run_lanes; lane < lanes; lane += run_lanes) {
        uint32_t words_from_here = UINT16_MAX << lane * (ir_type_bytes(type) / 4) & UINT16_MAX;
        direct_reg run = runs[(first + lane) / run_lanes];
        if (s->avx512)
            merged = direct_blend(s, IR_U32, s->vector_bytes, direct_number(s->list, DIRECT_MASK, words_from_here), run,
                                  merged);
        else
            merged = direct_vector_op(s, X86_vblendps, merged, run, (uint8_t)words_from_here);
    }
    return merged;
}

direct_reg direct_half(struct direct_selector *s, direct_reg vector, uint32_t half)
{
    return half ? direct_vector_op(s, s->avx512 ? X86_vextract256 : X86_vextract128, vector, 0, 1) : vector;
}

direct_reg direct_quad(struct direct_selector *s, direct_reg vector, uint32_t quad)
{
    return quad ? direct_vector_op(s, X86_vextract128, vector, 0, (int32_t)quad) : vector;
}

direct_reg direct_join_halves(struct direct_selector *s, direct_reg low, direct_reg high)
{
    return direct_vector_op(s, s->avx512 ? X86_vinsert256 : X86_vinsert128, low, high, 1);
}

direct_reg direct_low_words(struct direct_selector *s, direct_reg first, direct_reg second)
{
    enum { INNER_TWO_SWAPPED = 0xd8 };
    if (!s->avx512)
        return direct_vector_op(s, X86_vpermpd, direct_vector_op(s, X86_vshufps, first, second, DIRECT_EVEN_WORDS), 0,
                                INNER_TWO_SWAPPED);
    direct_reg low = direct_vector_op(s, X86_vpmovqd, first, 0, 0);
    return direct_join_halves(s, low, direct_vector_op(s, X86_vpmovqd, second, 0, 0));
}

static direct_reg shift_mask(struct direct_selector *s, direct_reg mask, uint32_t lanes)
{
    return lanes ? direct_op(s->list, X86_kshiftr, 4, mask, 0, (int32_t)lanes) : mask;
}

direct_reg direct_mask_for(struct direct_selector *s, const struct direct_value *mask, enum ir_type type,
                           uint32_t vector)
{
    if (ir_type_bytes(type) == 4 || direct_is_uniform(mask))
        return mask->vectors[vector];
    if (s->avx512)
        return shift_mask(s, mask->vectors[0], vector * direct_vector_lanes(s, type));
    return direct_vector_op(s, X86_vpmovsxdq, direct_half(s, mask->vectors[vector / 2], vector % 2), 0, 0);
}

direct_reg direct_mask_for_quad(struct direct_selector *s, direct_reg mask, enum ir_type type, uint32_t quad)
{
    return s->avx512 ? shift_mask(s, mask, quad * DIRECT_QUAD_BYTES / ir_type_bytes(type)) : direct_quad(s, mask, quad);
}

direct_reg direct_blend(struct direct_selector *s, enum ir_type type, uint32_t size_bytes, direct_reg mask,
                        direct_reg if_so, direct_reg if_not)
{
    enum x86_mnemonic mnemonic = !s->avx512 ? X86_vblendvps : ir_type_bytes(type) == 8 ? X86_vblendmpd : X86_vblendmps;
    struct direct_instr instr = direct_instr(mnemonic, size_bytes, if_not, if_so);
    instr.in[DIRECT_MASK_INPUT] = mask;
    return direct_emit(s->list, instr);
}

direct_reg direct_keep(struct direct_selector *s, enum ir_type type, direct_reg mask, direct_reg vector)
{
    if (!s->avx512)
        return direct_vector_op(s, X86_vpand, mask, vector, 0);
    struct direct_instr instr =
        direct_instr(ir_type_bytes(type) == 8 ? X86_vmovupd : X86_vmovups, s->vector_bytes, vector, 0);
    instr.in[DIRECT_MASK_INPUT] = mask;
    instr.flags = DIRECT_ZEROING;
    return direct_emit(s->list, instr);
}

void direct_transpose(struct direct_selector *s, direct_reg vectors[SOA_QUAD])
{
    direct_reg first_two[2], last_two[2];
    for (uint32_t half = 0; half < 2; half++)
        first_two[half] = direct_vector_op(s, half ? X86_vpunpckhdq : X86_vpunpckldq, vectors[0], vectors[1], 0);
    for (uint32_t half = 0; half < 2; half++)
        last_two[half] = direct_vector_op(s, half ? X86_vpunpckhdq : X86_vpunpckldq, vectors[2], vectors[3], 0);
    for (uint32_t i = 0; i < SOA_QUAD; i++)
        vectors[i] = direct_vector_op(s, X86_vshufps, first_two[i / 2], last_two[i / 2],
                                      i % 2 ? DIRECT_SECOND_PAIRS : DIRECT_FIRST_PAIRS);
}

/* Single vector registers and their pieces, and the few places where AVX2 and AVX-512 differ in handling them. */
#pragma once
#include "direct/select/value.h"

enum { DIRECT_MAX_VECTOR_BYTES = 64 };

/* For vshufps: two words of each source. */
enum { DIRECT_FIRST_PAIRS = 0x44, DIRECT_SECOND_PAIRS = 0xee, DIRECT_EVEN_WORDS = 0x88, DIRECT_ODD_WORDS = 0xdd };

static inline direct_reg direct_vector_op(struct direct_selector *s, enum x86_mnemonic mnemonic, direct_reg a,
                                          direct_reg b, int32_t imm)
{
    return direct_op(s->list, mnemonic, s->vector_bytes, a, b, imm);
}

/* Constants that repeat every 8 bytes, and every 16. */
direct_reg direct_splat(struct direct_selector *s, uint64_t bits);
direct_reg direct_splat_quad(struct direct_selector *s, uint64_t low, uint64_t high);
/* From a general register. */
direct_reg direct_broadcast(struct direct_selector *s, enum ir_type type, direct_reg scalar);
/* One vector of a value, from a vector for each of its runs of `run_lanes`. */
direct_reg direct_merge_runs(struct direct_selector *s, enum ir_type type, uint32_t run_lanes, const direct_reg *runs,
                             uint32_t vector);

/* A half, or 16 bytes, at the bottom of a register. */
direct_reg direct_half(struct direct_selector *s, direct_reg vector, uint32_t half);
direct_reg direct_quad(struct direct_selector *s, direct_reg vector, uint32_t quad);
direct_reg direct_join_halves(struct direct_selector *s, direct_reg low, direct_reg high);
/* The low words of two vectors of 64-bit lanes. */
direct_reg direct_low_words(struct direct_selector *s, direct_reg first, direct_reg second);

/* The piece of a BOOL that goes with one vector of a type, or with 16 bytes of that. */
direct_reg direct_mask_for(struct direct_selector *s, const struct direct_value *mask, enum ir_type type,
                           uint32_t vector);
direct_reg direct_mask_for_quad(struct direct_selector *s, direct_reg mask, enum ir_type type, uint32_t quad);
direct_reg direct_blend(struct direct_selector *s, enum ir_type type, uint32_t size_bytes, direct_reg mask,
                        direct_reg if_so, direct_reg if_not);
/* The same with zero for `if_not`. */
direct_reg direct_keep(struct direct_selector *s, enum ir_type type, direct_reg mask, direct_reg vector);

/* Within each quad, makes rows of columns. */
void direct_transpose(struct direct_selector *s, direct_reg vectors[SOA_QUAD]);

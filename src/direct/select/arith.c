/* Table operations on vectors: those that are one instruction, or nearly so. */
#include "direct/select/arith.h"

/* With exceptions left unrecorded. */
enum { TO_NEAREST = 8, DOWN, UP, TO_ZERO };
/* The predicates of both the float and the integer comparisons. */
enum { EQUAL, LESS, LESS_OR_EQUAL, NOT_EQUAL = 4 };

enum form {
    NONE,
    PLAIN,
    SHIFT,    /* The first two are for any count, and the third is for a constant one. */
    WIDENS,   /* Reads half a vector. */
    NARROWS,  /* Writes half a vector. */
    COMPARES, /* The first two are AVX-512's. */
};

static const struct choice {
    uint8_t form;
    uint8_t mnemonics[2]; /* By the first source's size. X86_mov stands for none. */
    uint8_t imm;
    uint8_t others[2];
} choices[IR_TABLE_OP_COUNT] = {
    [IR_OP_iand] = {PLAIN, {X86_vpand, X86_vpand}, .others = {X86_kand}},
    [IR_OP_ior] = {PLAIN, {X86_vpor, X86_vpor}, .others = {X86_kor}},
    [IR_OP_ixor] = {PLAIN, {X86_vpxor, X86_vpxor}, .others = {X86_kxor}},
    [IR_OP_inot] = {PLAIN, .others = {X86_knot}},
    [IR_OP_iadd] = {PLAIN, {X86_vpaddd, X86_vpaddq}},
    [IR_OP_isub] = {PLAIN, {X86_vpsubd, X86_vpsubq}},
    [IR_OP_imul] = {PLAIN, {X86_vpmulld, X86_vpmullq}},
    [IR_OP_ishl] = {SHIFT, {X86_vpsllvd, X86_vpsllvq}, .others = {X86_vpslld_imm, X86_vpsllq_imm}},
    [IR_OP_ushr] = {SHIFT, {X86_vpsrlvd, X86_vpsrlvq}, .others = {X86_vpsrld_imm, X86_vpsrlq_imm}},
    [IR_OP_ishr] = {SHIFT, {X86_vpsravd}, .others = {X86_vpsrad_imm}},
    [IR_OP_imin] = {PLAIN, {X86_vpminsd}},
    [IR_OP_imax] = {PLAIN, {X86_vpmaxsd}},
    [IR_OP_umin] = {PLAIN, {X86_vpminud}},
    [IR_OP_umax] = {PLAIN, {X86_vpmaxud}},
    [IR_OP_iabs] = {PLAIN, {X86_vpabsd}},
    [IR_OP_ieq] = {COMPARES, {X86_vpcmpd_k, X86_vpcmpq_k}, EQUAL, {X86_vpcmpeqd, X86_vpcmpeqq}},
    [IR_OP_ine] = {COMPARES, {X86_vpcmpd_k, X86_vpcmpq_k}, NOT_EQUAL},
    [IR_OP_ilt] = {COMPARES, {X86_vpcmpd_k, X86_vpcmpq_k}, LESS, {X86_vpcmpgtd, X86_vpcmpgtq}},
    [IR_OP_ile] = {COMPARES, {X86_vpcmpd_k, X86_vpcmpq_k}, LESS_OR_EQUAL},
    [IR_OP_ult] = {COMPARES, {X86_vpcmpud_k, X86_vpcmpuq_k}, LESS},
    [IR_OP_ule] = {COMPARES, {X86_vpcmpud_k, X86_vpcmpuq_k}, LESS_OR_EQUAL},

    [IR_OP_fadd] = {PLAIN, {X86_vaddps, X86_vaddpd}},
    [IR_OP_fsub] = {PLAIN, {X86_vsubps, X86_vsubpd}},
    [IR_OP_fmul] = {PLAIN, {X86_vmulps, X86_vmulpd}},
    [IR_OP_fdiv] = {PLAIN, {X86_vdivps, X86_vdivpd}},
    [IR_OP_ffma] = {PLAIN, {X86_vfmadd231ps, X86_vfmadd231pd}},
    [IR_OP_fsqrt] = {PLAIN, {X86_vsqrtps, X86_vsqrtpd}},
    [IR_OP_fmin] = {PLAIN, {X86_vminps, X86_vminpd}},
    [IR_OP_fmax] = {PLAIN, {X86_vmaxps, X86_vmaxpd}},
    [IR_OP_ffloor] = {PLAIN, {X86_vroundps, X86_vroundpd}, DOWN},
    [IR_OP_fceil] = {PLAIN, {X86_vroundps, X86_vroundpd}, UP},
    [IR_OP_ftrunc] = {PLAIN, {X86_vroundps, X86_vroundpd}, TO_ZERO},
    [IR_OP_fround] = {PLAIN, {X86_vroundps, X86_vroundpd}, TO_NEAREST},
    [IR_OP_feq] = {COMPARES, {X86_vcmpps_k, X86_vcmppd_k}, EQUAL, {X86_vcmpps, X86_vcmppd}},
    [IR_OP_fne] = {COMPARES, {X86_vcmpps_k, X86_vcmppd_k}, NOT_EQUAL, {X86_vcmpps, X86_vcmppd}},
    [IR_OP_flt] = {COMPARES, {X86_vcmpps_k, X86_vcmppd_k}, LESS, {X86_vcmpps, X86_vcmppd}},
    [IR_OP_fle] = {COMPARES, {X86_vcmpps_k, X86_vcmppd_k}, LESS_OR_EQUAL, {X86_vcmpps, X86_vcmppd}},

    [IR_OP_i2f32] = {PLAIN, {X86_vcvtdq2ps}},
    [IR_OP_u2f32] = {PLAIN, {X86_vcvtudq2ps}},
    [IR_OP_i2f64] = {WIDENS, {X86_vcvtdq2pd}},
    [IR_OP_f2i32] = {NARROWS, {X86_vcvttps2dq, X86_vcvttpd2dq}},
    [IR_OP_round2i32] = {PLAIN, {X86_vcvtps2dq}},
    [IR_OP_f2f32] = {NARROWS, {X86_mov, X86_vcvtpd2ps}},
    [IR_OP_f2f64] = {WIDENS, {X86_vcvtps2pd}},
    [IR_OP_zext] = {WIDENS, {X86_vpmovzxdq}},
    [IR_OP_sext] = {WIDENS, {X86_vpmovsxdq}},

    [IR_OP_add16] = {PLAIN, {X86_vpaddw}},
    [IR_OP_sub16] = {PLAIN, {X86_vpsubw}},
    [IR_OP_mul16] = {PLAIN, {X86_vpmullw}},
    [IR_OP_umulhi16] = {PLAIN, {X86_vpmulhuw}},
    [IR_OP_mulround16] = {PLAIN, {X86_vpmulhrsw}},
    [IR_OP_dot16] = {PLAIN, {X86_vpmaddwd}},
    [IR_OP_shl16] = {SHIFT, .others = {X86_vpsllw_imm}},
    [IR_OP_ushr16] = {SHIFT, .others = {X86_vpsrlw_imm}},
    [IR_OP_umin16] = {PLAIN, {X86_vpminuw}},
    [IR_OP_addsat8] = {PLAIN, {X86_vpaddusb}},
};

/* X86_mov if this processor has none. */
static enum x86_mnemonic mnemonic_for(const struct direct_selector *s, const struct choice *choice,
                                      struct direct_sources in)
{
    bool wide = ir_type_bytes(in.a->type) == 8;
    bool other = choice->form == SHIFT      ? in.b->is_constant
                 : choice->form == COMPARES ? !s->avx512
                                            : in.a->type == IR_BOOL && s->avx512;
    enum x86_mnemonic mnemonic = other ? choice->others[wide] : choice->mnemonics[wide];
    return s->avx512 || x86_rows[mnemonic].name ? mnemonic : X86_mov;
}

static direct_reg compare(struct direct_selector *s, enum x86_mnemonic mnemonic, uint32_t predicate,
                          struct direct_sources in, uint32_t i)
{
    bool reversed = mnemonic == X86_vpcmpgtd || mnemonic == X86_vpcmpgtq;
    uint32_t count = ir_type_bytes(in.a->type) / 4;
    direct_reg pieces[2] = {0};
    for (uint32_t piece = 0; piece < count; piece++) {
        direct_reg a = in.a->vectors[i * count + piece], b = in.b->vectors[i * count + piece];
        pieces[piece] = direct_vector_op(s, mnemonic, reversed ? b : a, reversed ? a : b, (int32_t)predicate);
    }
    if (count == 1)
        return pieces[0];
    return s->avx512 ? direct_op(s->list, X86_kunpack, 4, pieces[1], pieces[0], 0)
                     : direct_low_words(s, pieces[0], pieces[1]);
}

static direct_reg by_choice(struct direct_selector *s, const struct choice *choice, enum x86_mnemonic mnemonic,
                            struct direct_sources in, uint32_t i)
{
    if (choice->form == COMPARES)
        return compare(s, mnemonic, choice->imm, in, i);
    if (choice->form == WIDENS)
        return direct_vector_op(s, mnemonic, direct_half(s, in.a->vectors[i / 2], i % 2), 0, 0);
    if (choice->form == NARROWS && ir_type_bytes(in.a->type) == 8) {
        direct_reg low = direct_vector_op(s, mnemonic, in.a->vectors[2 * i], 0, 0);
        return direct_join_halves(s, low, direct_vector_op(s, mnemonic, in.a->vectors[2 * i + 1], 0, 0));
    }
    if (choice->form == SHIFT && in.b->is_constant)
        return direct_vector_op(s, mnemonic, in.a->vectors[i], 0, (int32_t)in.b->bits);

    bool on_masks = x86_rows[mnemonic].kinds[X86_REG] == X86_K;
    struct direct_instr instr =
        direct_instr(mnemonic, on_masks ? 4 : s->vector_bytes, in.a->vectors[i], in.b ? in.b->vectors[i] : 0);
    instr.imm = choice->imm;
    if (in.c)
        instr.in[X86_REG] = in.c->vectors[i];
    return direct_emit(s->list, instr);
}

static const struct direct_value *shift_count(struct direct_selector *s, enum ir_op op, struct direct_sources in)
{
    uint32_t bits = op == IR_OP_shl16 || op == IR_OP_ushr16 ? 16 : 8 * ir_type_bytes(in.a->type);
    const struct direct_value *count = direct_apply_with(s, IR_OP_iand, in.b, bits - 1);
    return bits == 64 ? direct_apply(s, IR_OP_zext, count, NULL) : count;
}

static direct_reg select_vector(struct direct_selector *s, struct direct_sources in, uint32_t i)
{
    enum ir_type type = in.b->type;
    direct_reg mask = direct_mask_for(s, in.a, type, i);
    if (in.c->is_constant && !in.c->bits)
        return direct_keep(s, type, mask, in.b->vectors[i]);
    if (in.b->is_constant && !in.b->bits && !s->avx512)
        return direct_vector_op(s, X86_vpandn, mask, in.c->vectors[i], 0);
    return direct_blend(s, type, s->vector_bytes, mask, in.b->vectors[i], in.c->vectors[i]);
}

static direct_reg high_products(struct direct_selector *s, enum x86_mnemonic multiply, direct_reg a, direct_reg b)
{
    direct_reg even = direct_vector_op(s, X86_vpsrlq_imm, direct_vector_op(s, multiply, a, b, 0), 0, 32);
    direct_reg odd_a = direct_vector_op(s, X86_vpsrlq_imm, a, 0, 32);
    direct_reg odd = direct_vector_op(s, multiply, odd_a, direct_vector_op(s, X86_vpsrlq_imm, b, 0, 32), 0);
    direct_reg high_words = direct_splat(s, (uint64_t)UINT32_MAX << 32);
    return direct_vector_op(s, X86_vpor, even, direct_vector_op(s, X86_vpand, odd, high_words, 0), 0);
}

static direct_reg from_halves(struct direct_selector *s, direct_reg words)
{
    enum { FIRST_AND_THIRD = 0x08 };
    direct_reg packed;
    if (s->avx512) {
        packed = direct_vector_op(s, X86_vpmovdw, words, 0, 0);
    } else {
        packed = direct_vector_op(s, X86_vpshufb, words, direct_splat(s, 0x0d0c090805040100), 0);
        packed = direct_vector_op(s, X86_vpermpd, packed, 0, FIRST_AND_THIRD);
    }
    return direct_vector_op(s, X86_vcvtph2ps, packed, 0, 0);
}

/* The instruction picks among the 16 bytes of four lanes, so each lane's selectors move to its own bytes. */
static direct_reg permute_bytes(struct direct_selector *s, struct direct_sources in, uint32_t i)
{
    const uint64_t meant = 0x8383838383838383, low = 0x0404040400000000, high = 0x0c0c0c0c08080808;
    uint64_t known = (in.b->bits << 32 | in.b->bits) & meant;
    direct_reg selectors = direct_splat_quad(s, low | known, high | known);
    if (!in.b->is_constant)
        selectors = direct_vector_op(
            s, X86_vpor, direct_vector_op(s, X86_vpand, in.b->vectors[i], direct_splat(s, meant), 0), selectors, 0);
    return direct_vector_op(s, X86_vpshufb, in.a->vectors[i], selectors, 0);
}

/* DIRECT_NO_REG for an operation that has to be expanded. */
static direct_reg by_sequence(struct direct_selector *s, enum ir_op op, struct direct_sources in, uint32_t i)
{
    direct_reg a = in.a->vectors[i];
    uint64_t signs = in.a->type == IR_F64 ? UINT64_C(1) << 63 : 0x8000000080000000;
    switch (op) {
    case IR_OP_select: return in.b->type == IR_BOOL ? DIRECT_NO_REG : select_vector(s, in, i);
    case IR_OP_inot: return direct_vector_op(s, X86_vpxor, a, direct_splat(s, UINT64_MAX), 0);
    case IR_OP_fneg: return direct_vector_op(s, X86_vpxor, a, direct_splat(s, signs), 0);
    case IR_OP_fabs: return direct_vector_op(s, X86_vpand, a, direct_splat(s, ~signs), 0);
    case IR_OP_umulhi: return high_products(s, X86_vpmuludq, a, in.b->vectors[i]);
    case IR_OP_imulhi: return high_products(s, X86_vpmuldq, a, in.b->vectors[i]);
    case IR_OP_f2half: return direct_vector_op(s, X86_vpmovzxwd, direct_vector_op(s, X86_vcvtps2ph, a, 0, 0), 0, 0);
    case IR_OP_half2f: return from_halves(s, a);
    case IR_OP_round2half: return direct_vector_op(s, X86_vcvtph2ps, direct_vector_op(s, X86_vcvtps2ph, a, 0, 0), 0, 0);
    case IR_OP_narrow: return direct_low_words(s, in.a->vectors[2 * i], in.a->vectors[2 * i + 1]);
    case IR_OP_permute8: return permute_bytes(s, in, i);
    default: return DIRECT_NO_REG;
    }
}

static void arith_on_vectors(struct direct_selector *s, enum ir_op op, struct direct_sources in,
                             struct direct_value *result)
{
    const struct choice *choice = &choices[op];
    enum x86_mnemonic mnemonic = mnemonic_for(s, choice, in);
    if (mnemonic != X86_mov && choice->form == SHIFT)
        in.b = shift_count(s, op, in);
    DIRECT_FOR_EACH_VECTOR(s, result, i)
        result->vectors[i] = mnemonic != X86_mov ? by_choice(s, choice, mnemonic, in, i) : by_sequence(s, op, in, i);
    if (!result->vectors[0])
        memcpy(result->vectors, direct_expand(s, op, result->type, in)->vectors, sizeof(result->vectors));
}

const struct direct_value *direct_arith(struct direct_selector *s, enum ir_op op, struct ir_shape shape,
                                        struct direct_sources sources)
{
    enum ir_type type = ir_op_infos[op].result;
    assert(op != IR_OP_select || (sources.b && sources.c));
    if (type == IR_T)
        type = op == IR_OP_select ? sources.b->type : sources.a->type;
    if (op >= IR_OP_as_f32 && op <= IR_OP_as_u64)
        return direct_view(s, sources.a, type, shape);

    struct direct_value *result = direct_new_value(s, type, shape);
    bool has_starts = direct_has_starts(type, shape) && direct_arith_on_starts(s, op, sources, result);
    if (!has_starts || soa_needs_slices(type, shape))
        arith_on_vectors(s, op, sources, result);
    return direct_finish(s, result);
}

const struct direct_value *direct_apply(struct direct_selector *s, enum ir_op op, const struct direct_value *a,
                                        const struct direct_value *b)
{
    if (op == IR_OP_iand && a->type == IR_BOOL && (direct_is_true(a) || direct_is_true(b)))
        return direct_is_true(a) ? b : a;
    if (a->is_constant && (!b || b->is_constant)) {
        const struct ir_op_info *info = &ir_op_infos[op];
        uint64_t bits =
            ir_evaluate(op, info->sources[0] == IR_T ? a->type : IR_U32, (uint64_t[3]){a->bits, b ? b->bits : 0});
        return direct_constant(s, info->result == IR_T ? a->type : info->result, bits);
    }
    bool uniform = direct_is_uniform(a) && (!b || direct_is_uniform(b));
    return direct_arith(s, op, uniform ? IR_UNIFORM : IR_VARYING, (struct direct_sources){a, b});
}

const struct direct_value *direct_apply_with(struct direct_selector *s, enum ir_op op, const struct direct_value *a,
                                             uint64_t bits)
{
    enum ir_type type = ir_op_infos[op].sources[1];
    return direct_apply(s, op, a, direct_constant(s, type == IR_T ? a->type : type, bits));
}

const struct direct_value *direct_pick(struct direct_selector *s, const struct direct_value *mask,
                                       const struct direct_value *if_so, const struct direct_value *if_not)
{
    if (mask->is_constant)
        return mask->bits ? if_so : if_not;
    bool uniform = direct_is_uniform(mask) && direct_is_uniform(if_so) && direct_is_uniform(if_not);
    return direct_arith(s, IR_OP_select, uniform ? IR_UNIFORM : IR_VARYING,
                        (struct direct_sources){mask, if_so, if_not});
}

const struct direct_value *direct_keep_lanes(struct direct_selector *s, const struct direct_value *mask,
                                             const struct direct_value *value)
{
    return direct_is_true(mask) ? value : direct_pick(s, mask, value, direct_constant(s, value->type, 0));
}

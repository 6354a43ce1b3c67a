/* The table operations of ops.def, on scalars and on vectors alike.
 *
 * LLVM leaves some inputs undefined where the table does not: large shift counts, division by zero, floats out of an
 * integer's range. Each such input is replaced, or its result is selected away, so no poison gets out. Nothing here
 * has a fast-math flag, and nothing becomes a library call. */
#include "gallivm/emit.h"

static LLVMValueRef select_if(struct gallivm *g, LLVMValueRef condition, LLVMValueRef a, LLVMValueRef b)
{
    return LLVMBuildSelect(g->b, condition, a, b, "");
}

static LLVMValueRef int_is(struct gallivm *g, LLVMValueRef a, uint64_t number)
{
    return LLVMBuildICmp(g->b, LLVMIntEQ, a, gallivm_int_like(a, number), "");
}

static LLVMValueRef float_is(struct gallivm *g, LLVMRealPredicate predicate, LLVMValueRef a, double number)
{
    return LLVMBuildFCmp(g->b, predicate, a, gallivm_float_like(a, number), "");
}

static LLVMValueRef cast(struct gallivm *g, LLVMOpcode opcode, LLVMValueRef a, LLVMTypeRef element)
{
    return LLVMBuildCast(g->b, opcode, a, gallivm_type_like(a, element), "");
}

static LLVMValueRef choose(struct gallivm *g, LLVMValueRef mask, LLVMValueRef a, LLVMValueRef b)
{
    if (LLVMIsNull(b))
        return gallivm_keep(g, mask, a);
    return select_if(g, gallivm_to_condition(g, mask), a, b);
}

static LLVMValueRef first_if(struct gallivm *g, LLVMRealPredicate predicate, LLVMValueRef a, LLVMValueRef b)
{
    LLVMValueRef holds = LLVMBuildFCmp(g->b, predicate, a, b, "");
#ifdef __x86_64__
    return select_if(g, holds, a, b);
#else
    /* Beside a constant, LLVM makes a select of floats into fminnm or fmaxnm, which order the two zeros. */
    LLVMTypeRef bits = LLVMTypeOf(a) == gallivm_type_like(a, g->f64) ? g->i64 : g->i32;
    LLVMValueRef a_bits = cast(g, LLVMBitCast, a, bits), b_bits = cast(g, LLVMBitCast, b, bits);
    return LLVMBuildBitCast(g->b, select_if(g, holds, a_bits, b_bits), LLVMTypeOf(a), "");
#endif
}

static LLVMValueRef shift(struct gallivm *g, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef count)
{
    count = LLVMBuildAnd(g->b, count, gallivm_int_like(count, gallivm_int_bits(a) - 1), "");
    return LLVMBuildBinOp(g->b, opcode, a, LLVMBuildZExt(g->b, count, LLVMTypeOf(a), ""), "");
}

static LLVMValueRef multiply_high(struct gallivm *g, LLVMOpcode extend, LLVMValueRef a, LLVMValueRef b)
{
    LLVMValueRef wide_a = cast(g, extend, a, g->i64), wide_b = cast(g, extend, b, g->i64);
    LLVMValueRef product = LLVMBuildMul(g->b, wide_a, wide_b, "");
    return cast(g, LLVMTrunc, LLVMBuildLShr(g->b, product, gallivm_int_like(product, 32), ""), g->i32);
}

/* `b` is not zero, nor -1 if signed. No processor divides vectors of integers, but a double holds two words exactly,
 * and their quotient is too far from the next integer to be rounded up to it. */
static LLVMValueRef quotient(struct gallivm *g, bool is_signed, LLVMValueRef a, LLVMValueRef b)
{
    if (!gallivm_lane_count(a) || gallivm_int_bits(a) == 64 || LLVMIsConstant(b))
        return LLVMBuildBinOp(g->b, is_signed ? LLVMSDiv : LLVMUDiv, a, b, "");
    LLVMOpcode widen = is_signed ? LLVMSIToFP : LLVMUIToFP;
    LLVMValueRef dividend = cast(g, widen, a, g->f64), divisor = cast(g, widen, b, g->f64);
    return cast(g, is_signed ? LLVMFPToSI : LLVMFPToUI, LLVMBuildFDiv(g->b, dividend, divisor, ""), g->i32);
}

/* The table's results for 0 and -1 are those of dividing by 1, but for the sign. */
static LLVMValueRef divide(struct gallivm *g, enum ir_op op, LLVMValueRef a, LLVMValueRef b)
{
    bool is_signed = op == IR_OP_idiv || op == IR_OP_irem;
    LLVMValueRef special = int_is(g, b, 0), minus_one = int_is(g, b, UINT64_MAX);
    if (is_signed)
        special = LLVMBuildOr(g->b, special, minus_one, "");
    LLVMValueRef divisor = select_if(g, special, gallivm_int_like(b, 1), b);
    LLVMValueRef result = quotient(g, is_signed, a, divisor);
    if (op == IR_OP_umod || op == IR_OP_irem)
        return LLVMBuildSub(g->b, a, LLVMBuildMul(g->b, result, divisor, ""), "");
    return is_signed ? select_if(g, minus_one, LLVMBuildNeg(g->b, a, ""), result) : result;
}

static LLVMValueRef to_signed(struct gallivm *g, LLVMValueRef a, LLVMTypeRef type)
{
    uint64_t lowest = UINT64_C(1) << (LLVMGetIntTypeWidth(type) - 1);
    LLVMValueRef in_range = float_is(g, LLVMRealOLT, gallivm_math(g, "llvm.fabs", a, NULL, NULL), (double)lowest);
    LLVMValueRef result = cast(g, LLVMFPToSI, a, type);
    return select_if(g, in_range, result, gallivm_int_like(result, lowest));
}

static LLVMValueRef to_unsigned(struct gallivm *g, LLVMValueRef a, LLVMTypeRef type)
{
    LLVMValueRef too_large = float_is(g, LLVMRealOGE, a, type == g->i64 ? 0x1p64 : 0x1p32);
    LLVMValueRef positive = select_if(g, float_is(g, LLVMRealOGT, a, 0), a, gallivm_float_like(a, 0));
    LLVMValueRef result = cast(g, LLVMFPToUI, positive, type);
    return select_if(g, too_large, gallivm_int_like(result, UINT64_MAX), result);
}

static LLVMValueRef round_to_even(struct gallivm *g, LLVMValueRef a)
{
    return gallivm_math(g, "llvm.roundeven", a, NULL, NULL);
}

/* x86 converts as the table says, range and all. */
static LLVMValueRef to_int32(struct gallivm *g, LLVMValueRef a, bool rounds)
{
    if (!g->x86_native || LLVMTypeOf(a) != gallivm_slice_type(g, IR_F32))
        return to_signed(g, rounds ? round_to_even(g, a) : a, g->i32);
    if (g->target.isa == UTIL_ISA_AVX2)
        return gallivm_intrinsic(g, rounds ? "llvm.x86.avx.cvt.ps2dq.256" : "llvm.x86.avx.cvtt.ps2dq.256", NULL, 0, &a,
                                 1);

    enum { CURRENT_ROUNDING = 4 };
    LLVMValueRef arguments[] = {a, LLVMConstNull(gallivm_slice_type(g, IR_U32)), LLVMConstAllOnes(g->i16),
                                gallivm_u32(g, CURRENT_ROUNDING)};
    const char *name = rounds ? "llvm.x86.avx512.mask.cvtps2dq.512" : "llvm.x86.avx512.mask.cvttps2dq.512";
    return gallivm_intrinsic(g, name, NULL, 0, arguments, ARRAY_COUNT(arguments));
}

/* On AArch64, LLVM takes a vector of 64-bit integers through doubles, which rounds twice. */
static LLVMValueRef to_float32(struct gallivm *g, LLVMOpcode opcode, LLVMValueRef a)
{
    if (g->x86_native || gallivm_int_bits(a) == 32 || !gallivm_lane_count(a))
        return cast(g, opcode, a, g->f32);
    LLVMValueRef floats = LLVMConstNull(gallivm_type_like(a, g->f32));
    for (uint32_t lane = 0; lane < gallivm_lane_count(a); lane++) {
        LLVMValueRef one = cast(g, opcode, LLVMBuildExtractElement(g->b, a, gallivm_u32(g, lane), ""), g->f32);
        floats = LLVMBuildInsertElement(g->b, floats, one, gallivm_u32(g, lane), "");
    }
    return floats;
}

static LLVMValueRef convert(struct gallivm *g, enum ir_op op, LLVMValueRef a)
{
    LLVMTypeRef half = LLVMHalfTypeInContext(g->context);
    switch (op) {
    case IR_OP_i2f32: return to_float32(g, LLVMSIToFP, a);
    case IR_OP_u2f32: return to_float32(g, LLVMUIToFP, a);
    case IR_OP_i2f64: return cast(g, LLVMSIToFP, a, g->f64);
    case IR_OP_u2f64: return cast(g, LLVMUIToFP, a, g->f64);
    case IR_OP_f2i32: return to_int32(g, a, false);
    case IR_OP_f2u32: return to_unsigned(g, a, g->i32);
    case IR_OP_f2i64: return to_signed(g, a, g->i64);
    case IR_OP_f2u64: return to_unsigned(g, a, g->i64);
    case IR_OP_round2i32: return to_int32(g, a, true);
    case IR_OP_f2f32: return cast(g, LLVMFPTrunc, a, g->f32);
    case IR_OP_f2f64: return cast(g, LLVMFPExt, a, g->f64);
    case IR_OP_f2half: return cast(g, LLVMZExt, cast(g, LLVMBitCast, cast(g, LLVMFPTrunc, a, half), g->i16), g->i32);
    case IR_OP_half2f: return cast(g, LLVMFPExt, cast(g, LLVMBitCast, cast(g, LLVMTrunc, a, g->i16), half), g->f32);
    case IR_OP_round2half: return cast(g, LLVMFPExt, cast(g, LLVMFPTrunc, a, half), g->f32);
    case IR_OP_zext: return cast(g, LLVMZExt, a, g->i64);
    case IR_OP_sext: return cast(g, LLVMSExt, a, g->i64);
    case IR_OP_narrow: return cast(g, LLVMTrunc, a, g->i32);
    case IR_OP_as_f32: return cast(g, LLVMBitCast, a, g->f32);
    case IR_OP_as_u32: return cast(g, LLVMBitCast, a, g->i32);
    case IR_OP_as_f64: return cast(g, LLVMBitCast, a, g->f64);
    default: assert(op == IR_OP_as_u64); return cast(g, LLVMBitCast, a, g->i64);
    }
}

static LLVMValueRef compare_ints(struct gallivm *g, LLVMIntPredicate predicate, LLVMValueRef a, LLVMValueRef b)
{
    return gallivm_to_mask(g, LLVMBuildICmp(g->b, predicate, a, b, ""));
}

static LLVMValueRef compare_floats(struct gallivm *g, LLVMRealPredicate predicate, LLVMValueRef a, LLVMValueRef b)
{
    return gallivm_to_mask(g, LLVMBuildFCmp(g->b, predicate, a, b, ""));
}

LLVMValueRef gallivm_arith(struct gallivm *g, enum ir_op op, const LLVMValueRef sources[3])
{
    LLVMValueRef a = sources[0], b = sources[1], c = sources[2];
    LLVMValueRef defined_everywhere = LLVMConstNull(g->i1);
    switch (op) {
    case IR_OP_iand: return gallivm_both(g, a, b);
    case IR_OP_ior: return LLVMBuildOr(g->b, a, b, "");
    case IR_OP_ixor: return LLVMBuildXor(g->b, a, b, "");
    case IR_OP_inot: return LLVMBuildNot(g->b, a, "");
    case IR_OP_select: return choose(g, a, b, c);

    case IR_OP_iadd: return LLVMBuildAdd(g->b, a, b, "");
    case IR_OP_isub: return LLVMBuildSub(g->b, a, b, "");
    case IR_OP_imul: return LLVMBuildMul(g->b, a, b, "");
    case IR_OP_umulhi: return multiply_high(g, LLVMZExt, a, b);
    case IR_OP_imulhi: return multiply_high(g, LLVMSExt, a, b);
    case IR_OP_udiv:
    case IR_OP_umod:
    case IR_OP_idiv:
    case IR_OP_irem: return divide(g, op, a, b);
    case IR_OP_ishl: return shift(g, LLVMShl, a, b);
    case IR_OP_ushr: return shift(g, LLVMLShr, a, b);
    case IR_OP_ishr: return shift(g, LLVMAShr, a, b);
    case IR_OP_imin: return gallivm_math(g, "llvm.smin", a, b, NULL);
    case IR_OP_imax: return gallivm_math(g, "llvm.smax", a, b, NULL);
    case IR_OP_umin: return gallivm_math(g, "llvm.umin", a, b, NULL);
    case IR_OP_umax: return gallivm_math(g, "llvm.umax", a, b, NULL);
    case IR_OP_iabs: return gallivm_math(g, "llvm.abs", a, defined_everywhere, NULL);
    case IR_OP_popcount: return gallivm_math(g, "llvm.ctpop", a, NULL, NULL);
    case IR_OP_clz: return gallivm_math(g, "llvm.ctlz", a, defined_everywhere, NULL);
    case IR_OP_ctz: return gallivm_math(g, "llvm.cttz", a, defined_everywhere, NULL);
    case IR_OP_ieq: return compare_ints(g, LLVMIntEQ, a, b);
    case IR_OP_ine: return compare_ints(g, LLVMIntNE, a, b);
    case IR_OP_ilt: return compare_ints(g, LLVMIntSLT, a, b);
    case IR_OP_ile: return compare_ints(g, LLVMIntSLE, a, b);
    case IR_OP_ult: return compare_ints(g, LLVMIntULT, a, b);
    case IR_OP_ule: return compare_ints(g, LLVMIntULE, a, b);

    case IR_OP_fadd: return LLVMBuildFAdd(g->b, a, b, "");
    case IR_OP_fsub: return LLVMBuildFSub(g->b, a, b, "");
    case IR_OP_fmul: return LLVMBuildFMul(g->b, a, b, "");
    case IR_OP_fdiv: return LLVMBuildFDiv(g->b, a, b, "");
    case IR_OP_ffma: return gallivm_math(g, "llvm.fma", a, b, c);
    case IR_OP_fneg: return LLVMBuildFNeg(g->b, a, "");
    case IR_OP_fabs: return gallivm_math(g, "llvm.fabs", a, NULL, NULL);
    case IR_OP_fsqrt: return gallivm_math(g, "llvm.sqrt", a, NULL, NULL);
    case IR_OP_fmin: return first_if(g, LLVMRealOLT, a, b);
    case IR_OP_fmax: return first_if(g, LLVMRealOGT, a, b);
    case IR_OP_ffloor: return gallivm_math(g, "llvm.floor", a, NULL, NULL);
    case IR_OP_fceil: return gallivm_math(g, "llvm.ceil", a, NULL, NULL);
    case IR_OP_ftrunc: return gallivm_math(g, "llvm.trunc", a, NULL, NULL);
    case IR_OP_fround: return round_to_even(g, a);
    case IR_OP_feq: return compare_floats(g, LLVMRealOEQ, a, b);
    case IR_OP_fne: return compare_floats(g, LLVMRealUNE, a, b);
    case IR_OP_flt: return compare_floats(g, LLVMRealOLT, a, b);
    case IR_OP_fle: return compare_floats(g, LLVMRealOLE, a, b);

    default: return b ? gallivm_packed(g, op, a, b) : convert(g, op, a);
    }
}

/* The table operations that treat a word as two halves or four bytes.
 *
 * Each has a form in plain LLVM IR that works for any number of words. Where x86 has the very instruction and LLVM
 * would not find it, the intrinsic is named. */
#include "gallivm/emit.h"

LLVMValueRef gallivm_x86(struct gallivm *g, const char *avx2, const char *avx512, LLVMValueRef a, LLVMValueRef b)
{
    const char *name = g->target.isa == UTIL_ISA_AVX512 ? avx512 : avx2;
    return gallivm_intrinsic(g, name, NULL, 0, (LLVMValueRef[]){a, b}, b ? 2 : 1);
}

static uint32_t word_count(LLVMValueRef words)
{
    return MAX(gallivm_lane_count(words), 1);
}

static LLVMValueRef as_halves(struct gallivm *g, LLVMValueRef words)
{
    return LLVMBuildBitCast(g->b, words, LLVMVectorType(g->i16, 2 * word_count(words)), "");
}

static LLVMValueRef as_bytes(struct gallivm *g, LLVMValueRef words)
{
    return LLVMBuildBitCast(g->b, words, LLVMVectorType(g->i8, 4 * word_count(words)), "");
}

static LLVMValueRef with_number(struct gallivm *g, LLVMOpcode opcode, LLVMValueRef a, uint64_t number)
{
    return LLVMBuildBinOp(g->b, opcode, a, gallivm_int_like(a, number), "");
}

static LLVMValueRef full_products(struct gallivm *g, LLVMOpcode extend, LLVMValueRef a, LLVMValueRef b)
{
    LLVMTypeRef wide = gallivm_type_like(a, g->i32);
    LLVMValueRef wide_a = LLVMBuildCast(g->b, extend, a, wide, ""), wide_b = LLVMBuildCast(g->b, extend, b, wide, "");
    return LLVMBuildMul(g->b, wide_a, wide_b, "");
}

static LLVMValueRef halves_from(struct gallivm *g, LLVMValueRef products, uint32_t first_bit)
{
    LLVMValueRef shifted = with_number(g, LLVMLShr, products, first_bit);
    return LLVMBuildTrunc(g->b, shifted, gallivm_type_like(shifted, g->i16), "");
}

static LLVMValueRef sum_pairs(struct gallivm *g, LLVMValueRef products)
{
    uint32_t even[ABI_LANES] = {0}, odd[ABI_LANES] = {0}, count = gallivm_lane_count(products) / 2;
    for (uint32_t i = 0; i < count; i++) {
        even[i] = 2 * i;
        odd[i] = 2 * i + 1;
    }
    LLVMValueRef low = gallivm_pick(g, products, NULL, even, count), high = gallivm_pick(g, products, NULL, odd, count);
    return LLVMBuildAdd(g->b, low, high, "");
}

static LLVMValueRef half_shift_counts(struct gallivm *g, LLVMValueRef words)
{
    uint32_t low_halves[2 * ABI_LANES] = {0}, count = 2 * word_count(words);
    for (uint32_t i = 0; i < count; i++)
        low_halves[i] = i & ~1U;
    return with_number(g, LLVMAnd, gallivm_pick(g, as_halves(g, words), NULL, low_halves, count), 15);
}

static LLVMValueRef on_halves(struct gallivm *g, enum ir_op op, LLVMValueRef first, LLVMValueRef second, bool native)
{
    LLVMValueRef a = as_halves(g, first), b = as_halves(g, second);
    switch (op) {
    case IR_OP_add16: return LLVMBuildAdd(g->b, a, b, "");
    case IR_OP_sub16: return LLVMBuildSub(g->b, a, b, "");
    case IR_OP_mul16: return LLVMBuildMul(g->b, a, b, "");
    case IR_OP_shl16: return LLVMBuildShl(g->b, a, half_shift_counts(g, second), "");
    case IR_OP_ushr16: return LLVMBuildLShr(g->b, a, half_shift_counts(g, second), "");
    case IR_OP_umin16: return gallivm_math(g, "llvm.umin", a, b, NULL);
    case IR_OP_umulhi16:
        if (native)
            return gallivm_x86(g, "llvm.x86.avx2.pmulhu.w", "llvm.x86.avx512.pmulhu.w.512", a, b);
        return halves_from(g, full_products(g, LLVMZExt, a, b), 16);
    case IR_OP_mulround16:
        if (native)
            return gallivm_x86(g, "llvm.x86.avx2.pmul.hr.sw", "llvm.x86.avx512.pmul.hr.sw.512", a, b);
        return halves_from(g, with_number(g, LLVMAdd, full_products(g, LLVMSExt, a, b), 0x4000), 15);
    default:
        assert(op == IR_OP_dot16);
        if (native)
            return gallivm_x86(g, "llvm.x86.avx2.pmadd.wd", "llvm.x86.avx512.pmaddw.d.512", a, b);
        return sum_pairs(g, full_products(g, LLVMSExt, a, b));
    }
}

/* The instruction picks among the 16 bytes of four lanes, so each lane's selectors move to its own bytes. */
static LLVMValueRef permute_x86(struct gallivm *g, LLVMValueRef a, LLVMValueRef selectors)
{
    LLVMValueRef own_bytes = with_number(g, LLVMAnd, gallivm_ramp_like(a, 0, 0x04040404), 0x0c0c0c0c);
    selectors = LLVMBuildOr(g->b, with_number(g, LLVMAnd, selectors, 0x83838383), own_bytes, "");
    LLVMValueRef bytes = as_bytes(g, a);
    return gallivm_x86(g, "llvm.x86.avx2.pshuf.b", "llvm.x86.avx512.pshuf.b.512", bytes, as_bytes(g, selectors));
}

/* Constant selectors fold this into a few shifts and masks. */
static LLVMValueRef permute_by_shifts(struct gallivm *g, LLVMValueRef a, LLVMValueRef selectors)
{
    LLVMValueRef result = gallivm_int_like(a, 0);
    for (uint32_t bit = 0; bit < 32; bit += 8) {
        LLVMValueRef selector = with_number(g, LLVMLShr, selectors, bit);
        LLVMValueRef first_bit = with_number(g, LLVMShl, with_number(g, LLVMAnd, selector, 3), 3);
        LLVMValueRef cleared = with_number(g, LLVMAShr, with_number(g, LLVMShl, selector, 24), 31);
        LLVMValueRef kept = with_number(g, LLVMAnd, LLVMBuildNot(g->b, cleared, ""), 255);
        LLVMValueRef byte = LLVMBuildAnd(g->b, LLVMBuildLShr(g->b, a, first_bit, ""), kept, "");
        result = LLVMBuildOr(g->b, result, with_number(g, LLVMShl, byte, bit), "");
    }
    return result;
}

LLVMValueRef gallivm_packed(struct gallivm *g, enum ir_op op, LLVMValueRef a, LLVMValueRef b)
{
    bool native = g->x86_native && gallivm_lane_count(a);
    LLVMValueRef result;
    if (op == IR_OP_permute8) {
        result = native ? permute_x86(g, a, b) : permute_by_shifts(g, a, b);
    } else if (op == IR_OP_addsat8) {
        LLVMValueRef bytes = as_bytes(g, a);
        result = gallivm_math(g, "llvm.uadd.sat", bytes, as_bytes(g, b), NULL);
    } else {
        result = on_halves(g, op, a, b, native);
    }
    return LLVMBuildBitCast(g->b, result, LLVMTypeOf(a), "");
}

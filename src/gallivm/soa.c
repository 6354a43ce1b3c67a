/* Types, constants, vectors and the two forms of a value; see soa.h. */
#include "gallivm/soa.h"

LLVMTypeRef gallivm_scalar_type(const struct gallivm *g, enum ir_type type)
{
    switch (type) {
    case IR_BOOL: return g->i1;
    case IR_U64: return g->i64;
    case IR_F32: return g->f32;
    case IR_F64: return g->f64;
    default: return g->i32;
    }
}

static bool has_bit_masks(const struct gallivm *g)
{
    return g->width == ABI_LANES;
}

LLVMTypeRef gallivm_slice_type(const struct gallivm *g, enum ir_type type)
{
    return LLVMVectorType(type == IR_BOOL && !has_bit_masks(g) ? g->i32 : gallivm_scalar_type(g, type), g->width);
}

uint32_t gallivm_lane_count(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 0;
}

static LLVMTypeRef element_type(LLVMValueRef value)
{
    return gallivm_lane_count(value) ? LLVMGetElementType(LLVMTypeOf(value)) : LLVMTypeOf(value);
}

LLVMTypeRef gallivm_type_like(LLVMValueRef like, LLVMTypeRef element)
{
    uint32_t lanes = gallivm_lane_count(like);
    return lanes ? LLVMVectorType(element, lanes) : element;
}

uint32_t gallivm_int_bits(LLVMValueRef value)
{
    return LLVMGetIntTypeWidth(element_type(value));
}

LLVMValueRef gallivm_u32(const struct gallivm *g, uint32_t number)
{
    return LLVMConstInt(g->i32, number, false);
}

LLVMValueRef gallivm_u64(const struct gallivm *g, uint64_t number)
{
    return LLVMConstInt(g->i64, number, false);
}

static LLVMValueRef constant_like(LLVMValueRef like, LLVMValueRef scalar)
{
    LLVMValueRef elements[2 * ABI_LANES];
    uint32_t lanes = gallivm_lane_count(like);
    assert(lanes <= ARRAY_COUNT(elements));
    for (uint32_t i = 0; i < lanes; i++)
        elements[i] = scalar;
    return lanes ? LLVMConstVector(elements, lanes) : scalar;
}

static LLVMValueRef int_element_like(LLVMValueRef like, uint64_t number)
{
    return LLVMConstInt(element_type(like), number & UINT64_MAX >> (64 - gallivm_int_bits(like)), false);
}

LLVMValueRef gallivm_int_like(LLVMValueRef like, uint64_t number)
{
    return constant_like(like, int_element_like(like, number));
}

LLVMValueRef gallivm_float_like(LLVMValueRef like, double number)
{
    return constant_like(like, LLVMConstReal(element_type(like), number));
}

LLVMValueRef gallivm_ramp_like(LLVMValueRef like, int64_t first, int64_t step)
{
    LLVMValueRef elements[ABI_LANES];
    uint32_t lanes = gallivm_lane_count(like);
    for (uint32_t i = 0; i < lanes; i++)
        elements[i] = int_element_like(like, (uint64_t)(first + step * i));
    return LLVMConstVector(elements, lanes);
}

bool gallivm_is_all_ones(LLVMValueRef value)
{
    return LLVMIsConstant(value) && value == LLVMConstAllOnes(LLVMTypeOf(value));
}

LLVMValueRef gallivm_intrinsic(struct gallivm *g, const char *name, LLVMTypeRef *overloads, uint32_t overload_count,
                               LLVMValueRef *arguments, uint32_t argument_count)
{
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    assert(id);
    LLVMValueRef callee = LLVMGetIntrinsicDeclaration(g->module, id, overloads, overload_count);
    return LLVMBuildCall2(g->b, LLVMGlobalGetValueType(callee), callee, arguments, argument_count, "");
}

LLVMValueRef gallivm_math(struct gallivm *g, const char *name, LLVMValueRef a, LLVMValueRef b, LLVMValueRef c)
{
    LLVMTypeRef type = LLVMTypeOf(a);
    return gallivm_intrinsic(g, name, &type, 1, (LLVMValueRef[]){a, b, c}, c ? 3 : b ? 2 : 1);
}

LLVMValueRef gallivm_pick(struct gallivm *g, LLVMValueRef first, LLVMValueRef second, const uint32_t *indices,
                          uint32_t count)
{
    LLVMValueRef elements[4 * ABI_LANES];
    assert(count <= ARRAY_COUNT(elements));
    for (uint32_t i = 0; i < count; i++)
        elements[i] = gallivm_u32(g, indices[i]);
    return LLVMBuildShuffleVector(g->b, first, second ? second : LLVMConstNull(LLVMTypeOf(first)),
                                  LLVMConstVector(elements, count), "");
}

LLVMValueRef gallivm_splat(struct gallivm *g, LLVMValueRef scalar, uint32_t lanes)
{
    /* The other lanes are never read, so their poison goes nowhere. */
    LLVMValueRef unread = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), lanes));
    LLVMValueRef first = LLVMBuildInsertElement(g->b, unread, scalar, gallivm_u32(g, 0), "");
    return LLVMBuildShuffleVector(g->b, first, unread, LLVMConstNull(LLVMVectorType(g->i32, lanes)), "");
}

static LLVMValueRef pick_range(struct gallivm *g, LLVMValueRef a, LLVMValueRef b, uint32_t first, uint32_t count)
{
    uint32_t indices[ABI_LANES];
    for (uint32_t i = 0; i < count; i++)
        indices[i] = first + i;
    return gallivm_pick(g, a, b, indices, count);
}

LLVMValueRef gallivm_extract(struct gallivm *g, LLVMValueRef vector, uint32_t first, uint32_t count)
{
    return !first && count == gallivm_lane_count(vector) ? vector : pick_range(g, vector, NULL, first, count);
}

LLVMValueRef gallivm_concat(struct gallivm *g, const LLVMValueRef *vectors, uint32_t count)
{
    LLVMValueRef level[ABI_LANES] = {0};
    for (uint32_t i = 0; i < count; i++)
        level[i] = vectors[i];
    for (; count > 1; count /= 2) {
        for (uint32_t i = 0; i < count; i += 2)
            level[i / 2] = pick_range(g, level[i], level[i + 1], 0, 2 * gallivm_lane_count(level[i]));
    }
    return level[0];
}

LLVMValueRef gallivm_to_mask(struct gallivm *g, LLVMValueRef condition)
{
    if (!gallivm_lane_count(condition) || has_bit_masks(g))
        return condition;
    return LLVMBuildSExt(g->b, condition, gallivm_type_like(condition, g->i32), "");
}

LLVMValueRef gallivm_to_condition(struct gallivm *g, LLVMValueRef mask)
{
    if (gallivm_int_bits(mask) == 1)
        return mask;
    return LLVMBuildICmp(g->b, LLVMIntSLT, mask, gallivm_int_like(mask, 0), "");
}

LLVMValueRef gallivm_keep(struct gallivm *g, LLVMValueRef mask, LLVMValueRef value)
{
    if (gallivm_is_all_ones(mask))
        return value;
    LLVMTypeRef type = LLVMTypeOf(value);
    if (gallivm_int_bits(mask) == 32 && (element_type(value) == g->i32 || element_type(value) == g->f32)) {
        LLVMValueRef bits = LLVMBuildBitCast(g->b, value, LLVMTypeOf(mask), "");
        return LLVMBuildBitCast(g->b, LLVMBuildAnd(g->b, bits, mask, ""), type, "");
    }
    return LLVMBuildSelect(g->b, gallivm_to_condition(g, mask), value, LLVMConstNull(type), "");
}

LLVMValueRef gallivm_both(struct gallivm *g, LLVMValueRef a, LLVMValueRef b)
{
    return gallivm_is_all_ones(a) ? b : gallivm_is_all_ones(b) ? a : LLVMBuildAnd(g->b, a, b, "");
}

struct gallivm_value gallivm_uniform(struct gallivm *g, enum ir_type type, LLVMValueRef scalar)
{
    return (struct gallivm_value){
        .type = type, .shape = IR_UNIFORM, .starts = {scalar}, .block = LLVMGetInsertBlock(g->b)};
}

/* The slices go where the value is defined, so that they serve every use, and a load and its broadcast become one. */
static void make_slices(struct gallivm *g, struct gallivm_value *value)
{
    assert(value->shape.run == ABI_LANES);
    LLVMBasicBlockRef here = LLVMGetInsertBlock(g->b);
    if (value->block != here)
        LLVMPositionBuilderBefore(g->b, LLVMGetBasicBlockTerminator(value->block));

    LLVMValueRef start = value->starts[0];
    if (value->type == IR_BOOL && !has_bit_masks(g))
        start = LLVMBuildSExt(g->b, start, g->i32, "");
    LLVMValueRef all = gallivm_splat(g, start, g->width);
    int64_t stride = value->shape.stride;
    GALLIVM_FOR_EACH_SLICE(g, slice) {
        value->slices[slice] =
            stride ? LLVMBuildAdd(g->b, all, gallivm_ramp_like(all, stride * slice * g->width, stride), "") : all;
    }
    LLVMPositionBuilderAtEnd(g->b, here);
}

LLVMValueRef gallivm_slice(struct gallivm *g, struct gallivm_value *value, uint32_t slice)
{
    if (!value->slices[0])
        make_slices(g, value);
    return value->slices[slice];
}

LLVMValueRef gallivm_lane(struct gallivm *g, struct gallivm_value *value, uint32_t lane)
{
    if (value->starts[0]) {
        LLVMValueRef start = value->starts[lane / value->shape.run];
        int64_t distance = (int64_t)value->shape.stride * (lane % value->shape.run);
        return distance ? LLVMBuildAdd(g->b, start, gallivm_int_like(start, (uint64_t)distance), "") : start;
    }
    LLVMValueRef element =
        LLVMBuildExtractElement(g->b, value->slices[lane / g->width], gallivm_u32(g, lane % g->width), "");
    return value->type == IR_BOOL ? gallivm_to_condition(g, element) : element;
}

LLVMValueRef gallivm_join(struct gallivm *g, struct gallivm_value *value)
{
    gallivm_slice(g, value, 0);
    return gallivm_concat(g, value->slices, g->slice_count);
}

void gallivm_split(struct gallivm *g, LLVMValueRef vector, struct gallivm_value *value)
{
    GALLIVM_FOR_EACH_SLICE(g, slice)
        value->slices[slice] = gallivm_extract(g, vector, slice * g->width, g->width);
}

static LLVMValueRef slice_lane_bits(struct gallivm *g, LLVMValueRef mask)
{
    LLVMTypeRef narrow = LLVMIntTypeInContext(g->context, g->width);
    return LLVMBuildZExt(g->b, LLVMBuildBitCast(g->b, gallivm_to_condition(g, mask), narrow, ""), g->i32, "");
}

LLVMValueRef gallivm_lane_bits(struct gallivm *g, struct gallivm_value *mask)
{
    if (mask->lane_bits)
        return mask->lane_bits;
    if (mask->starts[0])
        return LLVMBuildSelect(g->b, mask->starts[0], gallivm_u32(g, (1U << g->slice_count * g->width) - 1),
                               gallivm_u32(g, 0), "");
    LLVMValueRef bits = slice_lane_bits(g, mask->slices[0]);
    for (uint32_t slice = 1; slice < g->slice_count; slice++) {
        LLVMValueRef more = slice_lane_bits(g, mask->slices[slice]);
        bits = LLVMBuildOr(g->b, bits, LLVMBuildShl(g->b, more, gallivm_u32(g, slice * g->width), ""), "");
    }
    return bits;
}

/* Folds the slices into one before their bits are taken. */
static LLVMValueRef reduce_mask(struct gallivm *g, struct gallivm_value *mask, bool all)
{
    if (mask->starts[0])
        return mask->starts[0];
    LLVMValueRef bits = mask->lane_bits;
    uint32_t full = ABI_ALL_LANES;
    if (!bits) {
        LLVMValueRef folded = mask->slices[0];
        for (uint32_t slice = 1; slice < g->slice_count; slice++)
            folded = LLVMBuildBinOp(g->b, all ? LLVMAnd : LLVMOr, folded, mask->slices[slice], "");
        bits = slice_lane_bits(g, folded);
        full = (1U << g->width) - 1;
    }
    return LLVMBuildICmp(g->b, all ? LLVMIntEQ : LLVMIntNE, bits, gallivm_u32(g, all ? full : 0), "");
}

LLVMValueRef gallivm_any(struct gallivm *g, struct gallivm_value *mask)
{
    return reduce_mask(g, mask, false);
}

LLVMValueRef gallivm_all(struct gallivm *g, struct gallivm_value *mask)
{
    return reduce_mask(g, mask, true);
}

LLVMValueRef gallivm_alloca(struct gallivm *g, LLVMTypeRef type)
{
    LLVMBasicBlockRef here = LLVMGetInsertBlock(g->b), entry = LLVMGetEntryBasicBlock(g->function);
    LLVMPositionBuilder(g->b, entry, LLVMGetFirstInstruction(entry));
    LLVMValueRef memory = LLVMBuildAlloca(g->b, type, "");
    LLVMPositionBuilderAtEnd(g->b, here);
    return memory;
}

LLVMValueRef gallivm_buffer(struct gallivm *g, enum gallivm_buffer buffer)
{
    if (!g->buffers[buffer]) {
        g->buffers[buffer] = gallivm_alloca(g, LLVMArrayType2(g->i64, ABI_LANES));
        LLVMSetAlignment(g->buffers[buffer], 4 * g->width);
    }
    return g->buffers[buffer];
}

LLVMValueRef gallivm_constant_data(struct gallivm *g, const void *bytes, uint32_t size_bytes)
{
    LLVMValueRef contents = LLVMConstStringInContext2(g->context, bytes, size_bytes, true);
    LLVMValueRef global = LLVMAddGlobal(g->module, LLVMTypeOf(contents), "data");
    LLVMSetInitializer(global, contents);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetAlignment(global, 64);
    return global;
}

LLVMValueRef gallivm_zeros(struct gallivm *g)
{
    static const uint32_t zeros[4];
    if (!g->zeros)
        g->zeros = gallivm_constant_data(g, zeros, sizeof(zeros));
    return g->zeros;
}

LLVMValueRef gallivm_advance(struct gallivm *g, LLVMValueRef pointer, LLVMValueRef bytes)
{
    return LLVMIsNull(bytes) && !gallivm_lane_count(bytes) ? pointer
                                                           : LLVMBuildGEP2(g->b, g->i8, pointer, &bytes, 1, "");
}

LLVMValueRef gallivm_spilled_pointer(struct gallivm *g, enum gallivm_buffer buffer, LLVMTypeRef type, LLVMValueRef lane)
{
    LLVMValueRef index = LLVMBuildZExt(g->b, lane, g->i64, "");
    return LLVMBuildGEP2(g->b, type, gallivm_buffer(g, buffer), &index, 1, "");
}

void gallivm_spill(struct gallivm *g, enum gallivm_buffer buffer, struct gallivm_value *value)
{
    GALLIVM_FOR_EACH_SLICE(g, slice) {
        LLVMValueRef vector = gallivm_slice(g, value, slice);
        LLVMValueRef pointer = gallivm_spilled_pointer(g, buffer, LLVMTypeOf(vector), gallivm_u32(g, slice));
        LLVMValueRef store = LLVMBuildStore(g->b, vector, pointer);
        LLVMSetAlignment(store, 4 * g->width);
        LLVMSetVolatile(store, true); /* Or LLVM would take the register apart after all. */
    }
}

LLVMValueRef gallivm_spilled_lane(struct gallivm *g, enum gallivm_buffer buffer, LLVMTypeRef type, LLVMValueRef lane)
{
    return LLVMBuildLoad2(g->b, type, gallivm_spilled_pointer(g, buffer, type, lane), "");
}

void gallivm_reload(struct gallivm *g, enum gallivm_buffer buffer, struct gallivm_value *value)
{
    GALLIVM_FOR_EACH_SLICE(g, slice) {
        value->slices[slice] =
            gallivm_spilled_lane(g, buffer, gallivm_slice_type(g, value->type), gallivm_u32(g, slice));
        LLVMSetAlignment(value->slices[slice], 4 * g->width);
    }
}

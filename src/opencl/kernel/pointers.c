/* Arithmetic, casts and comparisons on a kernel's pointers. No object is longer than 2 GiB, so offsets are worked out
 * in 32 bits, where the shapes that make an access one vector load can be followed. */
#include "compiler/spirv/numbers/numbers.h"
#include "opencl/kernel/kernel.h"

enum { LOW_WORD_DEPTH = 6 };

struct opencl_pointer opencl_read_pointer(struct spirv_parser *p, uint32_t index, const struct spirv_type **type)
{
    const struct spirv_value value = spirv_operand(p, index);
    const struct spirv_type *pointee = spirv_pointee(p, value.type);
    if (type)
        *type = pointee;
    return (struct opencl_pointer){value.parts[OPENCL_POINTER_OBJECT], value.parts[OPENCL_POINTER_OFFSET],
                                   value.type->storage};
}

void opencl_define_pointer(struct spirv_parser *p, struct ir_value *object, struct ir_value *offset)
{
    struct ir_value **parts = spirv_new_parts(p, OPENCL_POINTER_PARTS);
    parts[OPENCL_POINTER_OBJECT] = object;
    parts[OPENCL_POINTER_OFFSET] = offset;
    spirv_pointee(p, spirv_result_type(p));
    spirv_define(p, parts, OPENCL_POINTER_PARTS);
}

/* Kernels index with size_t. The low half of most operations depends on their operands' low halves alone. */
static struct ir_value *low_word(struct ir_builder *b, struct ir_value *x, uint32_t depth)
{
    if (x->type == IR_U32)
        return x;
    if (x->op == IR_OP_zext || x->op == IR_OP_sext)
        return x->src[0];
    const uint64_t shift = x->source_count == 2 && ir_is_constant(x->src[1]) ? x->src[1]->imm.bits : UINT64_MAX;
    switch (depth ? x->op : IR_OP_constant) {
    case IR_OP_iadd:
    case IR_OP_isub:
    case IR_OP_imul:
    case IR_OP_iand:
    case IR_OP_ior:
    case IR_OP_ixor: {
        struct ir_value *left = low_word(b, x->src[0], depth - 1);
        return ir_alu(b, x->op, left, low_word(b, x->src[1], depth - 1), NULL);
    }
    case IR_OP_ishl:
        if (shift < 32)
            return ir_ishl_imm(b, low_word(b, x->src[0], depth - 1), (int64_t)shift);
        break;
    case IR_OP_ishr:
    case IR_OP_ushr:
        /* How LLVM extends the low half, perhaps with a scale. */
        if (shift <= 32 && shift > 0 && x->src[0]->op == IR_OP_ishl && ir_is_bits(x->src[0]->src[1], 32))
            return ir_ishl_imm(b, low_word(b, x->src[0]->src[0], depth - 1), (int64_t)(32 - shift));
        if (shift < 32 && x->src[0]->op == IR_OP_zext)
            return ir_ushr_imm(b, x->src[0]->src[0], (int64_t)shift);
        break;
    default: break;
    }
    return ir_narrow(b, x);
}

struct ir_value *opencl_read_low_word(struct spirv_parser *p, uint32_t index, enum spirv_class class)
{
    const struct spirv_numbers numbers = spirv_read(p, index, class);
    SPIRV_REQUIRE(p, numbers.count == 1, "id %u is not a scalar", spirv_word(p, index));
    return low_word(&p->b, numbers.at[0], LOW_WORD_DEPTH);
}

struct opencl_pointer opencl_advance(struct spirv_parser *p, struct opencl_pointer pointer, struct ir_value *count,
                                     uint32_t stride_bytes)
{
    pointer.offset = ir_iadd(&p->b, pointer.offset, ir_imul_imm(&p->b, count, stride_bytes));
    return pointer;
}

/* The offset has a sign, so that a pointer to just before its object still compares as lower. */
struct ir_value *opencl_pointer_bits(struct ir_builder *b, struct ir_value *const *pointer)
{
    struct ir_value *start = ir_ishl_imm(b, ir_zext(b, pointer[OPENCL_POINTER_OBJECT]), 32);
    return ir_iadd(b, start, ir_sext(b, pointer[OPENCL_POINTER_OFFSET]));
}

void opencl_pointer_from_bits(struct ir_builder *b, struct ir_value *bits, struct ir_value **pointer)
{
    pointer[OPENCL_POINTER_OBJECT] = ir_high32(b, ir_iadd_imm(b, bits, INT64_C(1) << 31));
    pointer[OPENCL_POINTER_OFFSET] = low_word(b, bits, LOW_WORD_DEPTH);
}

static void emit_access_chain(struct spirv_parser *p, bool has_element)
{
    const struct spirv_type *type;
    struct opencl_pointer pointer = opencl_read_pointer(p, 3, &type);
    if (has_element)
        pointer = opencl_advance(p, pointer, opencl_read_low_word(p, 4, SPIRV_AS_SIGNED), type->size_bytes);
    spirv_charge(p, p->instr.count / 4);
    for (uint32_t i = has_element ? 5 : 4; i < p->instr.count; i++) {
        if (type->kind == SPIRV_STRUCT) {
            uint32_t member = spirv_read_constant(p, i), first_part = 0;
            const struct spirv_type *inner = spirv_child(p, type, member, &first_part);
            pointer.offset = ir_iadd_imm(&p->b, pointer.offset, spirv_child_offset(type, member));
            type = inner;
        } else {
            SPIRV_REQUIRE(p, type->kind == SPIRV_ARRAY || type->kind == SPIRV_VECTOR,
                          "it has more indices than the type has levels");
            pointer = opencl_advance(p, pointer, opencl_read_low_word(p, i, SPIRV_AS_SIGNED), type->stride_bytes);
            type = type->element;
        }
    }
    opencl_define_pointer(p, pointer.object, pointer.offset);
}

static struct ir_value *read_pointer_bits(struct spirv_parser *p, uint32_t index)
{
    const struct opencl_pointer pointer = opencl_read_pointer(p, index, NULL);
    return opencl_pointer_bits(&p->b, (struct ir_value *[]){pointer.object, pointer.offset});
}

/* To one integer, or by a bit cast, to a vector of them. */
static void emit_to_integer(struct spirv_parser *p)
{
    const struct spirv_type *type = spirv_result_type(p);
    const uint32_t bits = spirv_result_scalar(p)->bits;
    struct ir_value *address = read_pointer_bits(p, 3);
    opencl_lose_track(p, opencl_read_pointer(p, 3, NULL).object);
    SPIRV_REQUIRE(p, type->part_count * bits <= 64, "the result is wider than a pointer");
    spirv_define(p, spirv_repack(p, &address, 64, type->part_count * bits, bits), type->part_count);
}

static void emit_from_integer(struct spirv_parser *p)
{
    const struct spirv_numbers x = spirv_read(p, 3, SPIRV_AS_UNSIGNED);
    SPIRV_REQUIRE(p, x.count == 1 || x.count * x.bits == 64, "the operand is not as wide as a pointer");
    struct ir_value *bits =
        x.count == 1 ? spirv_resize(&p->b, x.at[0], 64, false) : spirv_repack(p, x.at, x.bits, 64, 64)[0];
    struct ir_value *parts[OPENCL_POINTER_PARTS];
    opencl_pointer_from_bits(&p->b, bits, parts);
    opencl_define_pointer(p, parts[OPENCL_POINTER_OBJECT], parts[OPENCL_POINTER_OFFSET]);
}

static bool emit_cast(struct spirv_parser *p)
{
    const bool from_pointer = spirv_operand(p, 3).type->kind == SPIRV_POINTER;
    const bool to_pointer = spirv_result_type(p)->kind == SPIRV_POINTER;
    if (from_pointer && to_pointer)
        spirv_define(p, spirv_operand(p, 3).parts, OPENCL_POINTER_PARTS);
    else if (from_pointer)
        emit_to_integer(p);
    else if (to_pointer)
        emit_from_integer(p);
    return from_pointer || to_pointer;
}

static struct ir_value *is_in_storage(struct spirv_parser *p, struct ir_value *object, SpvStorageClass storage)
{
    struct ir_value *found = ir_bool(&p->b, false);
    spirv_charge(p, opencl_state(p)->objects.count / 8);
    for (uint32_t i = 0; i < opencl_state(p)->objects.count; i++) {
        if (opencl_state(p)->objects.items[i]->storage == storage)
            found = ir_ior(&p->b, found, ir_ieq_imm(&p->b, object, opencl_state(p)->objects.items[i]->id));
    }
    return found;
}

static void emit_checked_cast(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    const struct opencl_pointer pointer = opencl_read_pointer(p, 3, NULL);
    struct ir_value *fits = is_in_storage(p, pointer.object, (SpvStorageClass)spirv_word(p, 4));
    struct ir_value *object = ir_select(b, fits, pointer.object, ir_u32(b, 0));
    opencl_define_pointer(p, object, ir_select(b, fits, pointer.offset, ir_u32(b, 0)));
}

static void emit_memory_semantics(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    struct ir_value *is_local = is_in_storage(p, opencl_read_pointer(p, 3, NULL).object, SpvStorageClassWorkgroup);
    spirv_write_scalar(p, ir_select(b, is_local, ir_u32(b, SpvMemorySemanticsWorkgroupMemoryMask),
                                    ir_u32(b, SpvMemorySemanticsCrossWorkgroupMemoryMask)));
}

static void emit_comparison(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    struct ir_value *x = read_pointer_bits(p, 3);
    struct ir_value *y = read_pointer_bits(p, 4);
    if (p->instr.op != SpvOpPtrDiff) {
        spirv_write_scalar(p, p->instr.op == SpvOpPtrEqual ? ir_ieq(b, x, y) : ir_ine(b, x, y));
        return;
    }
    const uint32_t stride_bytes = spirv_operand(p, 3).type->element->size_bytes;
    struct ir_value *elements = ir_idiv_imm(b, ir_isub(b, x, y), stride_bytes);
    spirv_write_scalar(p, spirv_resize(b, elements, spirv_result_scalar(p)->bits, true));
}

/* The selection itself is like any other. */
static void watch_selection(struct spirv_parser *p)
{
    const struct spirv_type *type = spirv_result_type(p);
    if (type->scalar)
        return;
    const bool *starts = opencl_pointer_starts(p, type);
    struct ir_value **first = spirv_parts(p, 4, type), **second = spirv_parts(p, 5, type);
    for (uint32_t i = 0; i < type->part_count; i++) {
        if (starts[i] && first[i] != second[i]) {
            opencl_lose_track(p, first[i]);
            opencl_lose_track(p, second[i]);
        }
    }
}

static bool emit_truncation(struct spirv_parser *p)
{
    const struct spirv_type *type = spirv_result_type(p);
    if (type->kind != SPIRV_INT || type->bits > 32 || spirv_decorations(p, spirv_word(p, 2)).flags & SPIRV_SATURATED)
        return false;
    spirv_write_scalar(p,
                       opencl_read_low_word(p, 3, p->instr.op == SpvOpSConvert ? SPIRV_AS_SIGNED : SPIRV_AS_UNSIGNED));
    return true;
}

bool opencl_emit_pointer(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain: emit_access_chain(p, false); return true;
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain: emit_access_chain(p, true); return true;
    case SpvOpBitcast:
    case SpvOpConvertPtrToU:
    case SpvOpConvertUToPtr:
    case SpvOpPtrCastToGeneric:
    case SpvOpGenericCastToPtr: return emit_cast(p);
    case SpvOpGenericCastToPtrExplicit: emit_checked_cast(p); return true;
    case SpvOpGenericPtrMemSemantics: emit_memory_semantics(p); return true;
    case SpvOpPtrEqual:
    case SpvOpPtrNotEqual:
    case SpvOpPtrDiff: emit_comparison(p); return true;
    case SpvOpSizeOf:
        spirv_write_scalar(p, ir_u32(&p->b, spirv_pointee(p, spirv_operand(p, 3).type)->size_bytes));
        return true;
    case SpvOpSConvert:
    case SpvOpUConvert: return emit_truncation(p);
    case SpvOpSelect: watch_selection(p); return false;
    default: return false;
    }
}

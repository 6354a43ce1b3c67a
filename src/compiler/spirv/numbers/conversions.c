/* Conversions between numbers, and reinterpretation of their bits. */
#include "compiler/lower/numbers/math.h"
#include "compiler/spirv/numbers/numbers.h"

static void emit_to_integer(struct spirv_parser *p, bool is_signed)
{
    const uint32_t bits = spirv_result_scalar(p)->bits;
    const enum ir_op op =
        bits == 64 ? (is_signed ? IR_OP_f2i64 : IR_OP_f2u64) : (is_signed || bits < 32 ? IR_OP_f2i32 : IR_OP_f2u32);
    struct spirv_numbers x = spirv_read(p, 3, SPIRV_AS_FLOAT);
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = ir_alu(&p->b, op, x.at[i], NULL, NULL);
    spirv_write(p, &x);
}

/* An integer that a float cannot hold exactly is beyond a half's range, so rounding twice does no harm. */
static void emit_from_integer(struct spirv_parser *p, enum spirv_class class)
{
    const bool to_double = spirv_result_scalar(p)->bits == 64;
    struct spirv_numbers x = spirv_read(p, 3, class);
    const enum ir_op op = class == SPIRV_AS_SIGNED || x.bits < 32 ? (to_double ? IR_OP_i2f64 : IR_OP_i2f32)
                                                                  : (to_double ? IR_OP_u2f64 : IR_OP_u2f32);
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = ir_alu(&p->b, op, x.at[i], NULL, NULL);
    spirv_write(p, &x);
}

static void emit_resize(struct spirv_parser *p, enum spirv_class class)
{
    const uint32_t bits = spirv_result_scalar(p)->bits;
    struct spirv_numbers x = spirv_read(p, 3, class);
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = spirv_resize(&p->b, x.at[i], bits, class == SPIRV_AS_SIGNED);
    spirv_write(p, &x);
}

static void emit_float_conversion(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    const uint32_t bits = spirv_result_scalar(p)->bits;
    const struct spirv_decorations decorations = spirv_decorations(p, spirv_word(p, 2));
    const bool toward_zero = decorations.flags & SPIRV_HAS_ROUNDING && decorations.rounding == SpvFPRoundingModeRTZ;
    const struct spirv_numbers x = spirv_read(p, 3, SPIRV_AS_FLOAT);
    struct ir_value **parts = spirv_new_parts(p, x.count);
    for (uint32_t i = 0; i < x.count; i++) {
        if (bits == 16)
            parts[i] = lower_to_half(b, x.at[i], toward_zero);
        else if ((bits == 64) == (x.bits == 64))
            parts[i] = x.at[i];
        else
            parts[i] = bits == 64 ? ir_f2f64(b, x.at[i]) : ir_f2f32(b, x.at[i]);
    }
    spirv_define(p, parts, x.count);
}

/* What would be a denormal half becomes a zero of its sign. */
static struct ir_value *quantize(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *tiny = ir_flt_imm(b, ir_fabs(b, x), 0x1p-14);
    struct ir_value *zero = lower_copysign(b, ir_float_like(b, x, 0), x);
    struct ir_value *rounded = ir_half2f(b, lower_to_half(b, x, false));
    return ir_select(b, tiny, zero, x->type == IR_F64 ? ir_f2f64(b, rounded) : rounded);
}

static const struct spirv_type *bitcast_scalar(struct spirv_parser *p, const struct spirv_type *type)
{
    SPIRV_REQUIRE(
        p, (type->scalar && type->scalar->kind != SPIRV_BOOL) || (type->kind == SPIRV_POINTER && type->part_count == 1),
        "only numbers and device addresses have bits");
    return spirv_leaves(p, type)[0];
}

struct ir_value **spirv_repack(struct spirv_parser *p, struct ir_value *const *from, uint32_t from_bits,
                               uint32_t total_bits, uint32_t to_bits)
{
    struct ir_builder *b = &p->b;
    struct ir_value **to = spirv_new_parts(p, total_bits / to_bits);
    const uint32_t piece_bits = MIN(from_bits, to_bits);
    for (uint32_t bit = 0; bit < total_bits; bit += piece_bits) {
        struct ir_value *piece = ir_ushr_imm(b, spirv_as_integer(b, from[bit / from_bits]), bit % from_bits);
        piece = spirv_resize(b, piece, to_bits, false);
        if (to_bits < MIN(from_bits, 32))
            piece = ir_iand_imm(b, piece, (1 << to_bits) - 1);
        piece = ir_ishl_imm(b, piece, bit % to_bits);
        to[bit / to_bits] = bit % to_bits ? ir_ior(b, to[bit / to_bits], piece) : piece;
    }
    return to;
}

void spirv_emit_bitcast(struct spirv_parser *p, uint32_t index)
{
    const struct spirv_value value = spirv_operand(p, index);
    const struct spirv_type *type = spirv_result_type(p);
    const struct spirv_type *from = bitcast_scalar(p, value.type), *to = bitcast_scalar(p, type);
    const uint32_t total_bits = value.type->part_count * from->bits;
    SPIRV_REQUIRE(p, total_bits == type->part_count * to->bits, "the result and the operand differ in size");
    struct ir_value **parts = spirv_repack(p, value.parts, from->bits, total_bits, to->bits);
    for (uint32_t i = 0; i < type->part_count; i++)
        parts[i] = ir_bitcast(&p->b, parts[i], spirv_ir_type(to));
    spirv_define(p, parts, type->part_count);
}

static void emit_from_pointer(struct spirv_parser *p)
{
    const struct spirv_value value = spirv_operand(p, 3);
    SPIRV_REQUIRE(p, value.type->kind == SPIRV_POINTER && value.type->part_count == 1, "it needs a device address");
    spirv_write_scalar(p, spirv_resize(&p->b, value.parts[0], spirv_result_scalar(p)->bits, false));
}

static void emit_to_pointer(struct spirv_parser *p)
{
    spirv_pointee(p, spirv_result_type(p));
    struct ir_value **parts = spirv_new_parts(p, 1);
    parts[0] = spirv_resize(&p->b, spirv_read(p, 3, SPIRV_AS_UNSIGNED).at[0], 64, false);
    spirv_define(p, parts, 1);
}

bool spirv_emit_conversion(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpConvertFToS: emit_to_integer(p, true); break;
    case SpvOpConvertFToU: emit_to_integer(p, false); break;
    case SpvOpConvertSToF: emit_from_integer(p, SPIRV_AS_SIGNED); break;
    case SpvOpConvertUToF: emit_from_integer(p, SPIRV_AS_UNSIGNED); break;
    case SpvOpSConvert: emit_resize(p, SPIRV_AS_SIGNED); break;
    case SpvOpUConvert: emit_resize(p, SPIRV_AS_UNSIGNED); break;
    case SpvOpFConvert: emit_float_conversion(p); break;
    case SpvOpQuantizeToF16: spirv_map1(p, 3, SPIRV_AS_FLOAT, quantize); break;
    case SpvOpBitcast: spirv_emit_bitcast(p, 3); break;
    case SpvOpConvertPtrToU: emit_from_pointer(p); break;
    case SpvOpConvertUToPtr: emit_to_pointer(p); break;
    default: return false;
    }
    return true;
}

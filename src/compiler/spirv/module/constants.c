/* Constants and their specialization. An operation on constants is emitted like any other, and the builder folds it,
 * so it has the value that it would have at run time. */
#include "compiler/spirv/dialect.h"
#include "compiler/spirv/module/module.h"
#include "compiler/spirv/numbers/numbers.h"

static uint64_t specialized(struct spirv_parser *p, uint64_t default_bits)
{
    const struct spirv_decorations decorations = spirv_decorations(p, spirv_word(p, 2));
    if (decorations.flags & SPIRV_HAS_SPEC_ID) {
        for (uint32_t i = 0; i < p->request->specialization_count; i++) {
            if (p->request->specializations[i].id == decorations.spec_id)
                return p->request->specializations[i].bits;
        }
    }
    return default_bits;
}

static void define_scalar(struct spirv_parser *p, enum ir_type type, uint64_t bits)
{
    struct ir_value **parts = spirv_new_parts(p, 1);
    parts[0] = ir_constant(&p->b, type, bits);
    spirv_define(p, parts, 1);
}

static void read_number(struct spirv_parser *p)
{
    const struct spirv_type *type = spirv_result_type(p);
    SPIRV_REQUIRE(p, type->kind == SPIRV_INT || type->kind == SPIRV_FLOAT, "its type is not a number");
    uint64_t bits = spirv_word(p, 3);
    if (type->bits == 64)
        bits |= (uint64_t)spirv_word(p, 4) << 32;
    if (p->instr.op == SpvOpSpecConstant)
        bits = specialized(p, bits);
    define_scalar(p, spirv_ir_type(type), bits & UINT64_MAX >> (64 - type->bits));
}

static void read_descriptor_size(struct spirv_parser *p)
{
    const enum spirv_type_kind kind = spirv_type(p, 3)->kind;
    SPIRV_REQUIRE(p, kind == SPIRV_IMAGE || kind == SPIRV_SAMPLER || kind == SPIRV_BUFFER || kind == SPIRV_STRUCTURE,
                  "the type is no descriptor");
    SPIRV_REQUIRE(p, spirv_result_type(p)->kind == SPIRV_INT, "a size is an integer");
    define_scalar(p, spirv_ir_type(spirv_result_type(p)),
                  kind == SPIRV_IMAGE     ? sizeof(struct abi_image_descriptor)
                  : kind == SPIRV_SAMPLER ? sizeof(struct abi_sampler_descriptor)
                                          : sizeof(struct abi_range));
}

static void emit_as(struct spirv_parser *p, SpvOp op)
{
    p->instr.op = op;
    SPIRV_REQUIRE(p,
                  (p->dialect && p->dialect->emit_constant(p)) || spirv_emit_composite(p) || spirv_emit_arithmetic(p) ||
                      spirv_emit_conversion(p) || (op == SpvOpCooperativeMatrixLengthKHR && spirv_emit_cooperative(p)),
                  "it is not supported on constants");
}

static void read_operation(struct spirv_parser *p)
{
    const struct spirv_instr outer = p->instr;
    const SpvOp op = (SpvOp)spirv_word(p, 3);
    uint32_t *words = util_arena_copy(p->arena, outer.words + 1, (outer.count - 1) * sizeof(uint32_t));
    words[1] = outer.words[1];
    words[2] = outer.words[2];
    p->instr.words = words;
    p->instr.count--;
    emit_as(p, op);
    p->instr = outer;
}

static void mark_constant(struct spirv_parser *p)
{
    const uint32_t id = spirv_word(p, 2);
    struct spirv_id *entry = spirv_id(p, id);
    const struct spirv_type *type = entry->value.type;
    SPIRV_REQUIRE(p, !entry->value.pointer, "its value is not constant");
    for (uint32_t i = 0; entry->value.parts && i < type->part_count; i++)
        SPIRV_REQUIRE(p, ir_is_constant(entry->value.parts[i]), "its value is not constant");
    entry->kind = SPIRV_ID_CONSTANT;
    entry->bound_in = NULL;

    const struct spirv_decorations decorations = spirv_decorations(p, id);
    if (decorations.flags & SPIRV_HAS_BUILT_IN && decorations.built_in == SpvBuiltInWorkgroupSize) {
        SPIRV_REQUIRE(p, type->part_count == 3, "a workgroup's size has three components");
        p->workgroup_size_id = id;
    }
}

bool spirv_read_constant_instr(struct spirv_parser *p)
{
    const SpvOp op = p->instr.op;
    switch (op) {
    case SpvOpConstantTrue:
    case SpvOpConstantFalse: define_scalar(p, IR_BOOL, op == SpvOpConstantTrue); break;
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse: define_scalar(p, IR_BOOL, specialized(p, op == SpvOpSpecConstantTrue) != 0); break;
    case SpvOpConstant:
    case SpvOpSpecConstant: read_number(p); break;
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite: emit_as(p, SpvOpCompositeConstruct); break;
    case SpvOpConstantCompositeReplicateEXT:
    case SpvOpSpecConstantCompositeReplicateEXT: emit_as(p, SpvOpCompositeConstructReplicateEXT); break;
    case SpvOpConstantNull:
    case SpvOpUndef: emit_as(p, SpvOpUndef); break;
    case SpvOpConstantSizeOfEXT: read_descriptor_size(p); break;
    case SpvOpSpecConstantOp: read_operation(p); break;
    default: return false;
    }
    p->instr.op = op;
    mark_constant(p);
    return true;
}

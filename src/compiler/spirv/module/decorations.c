/* Decorations come before what they decorate, so each id keeps a list, which is decoded when the id is defined.
 * Those that cannot change what a shader does here, such as RelaxedPrecision and NonUniform, are never looked at. */
#include "compiler/spirv/module/types.h"

#define WHOLE UINT32_MAX

struct spirv_decoration {
    struct spirv_decoration *next;
    uint32_t member; /* Or WHOLE. */
    uint32_t kind, operand;
};

static void add(struct spirv_parser *p, uint32_t id, uint32_t member, uint32_t kind, uint32_t operand)
{
    struct spirv_id *entry = spirv_id(p, id);
    struct spirv_decoration *decoration = UTIL_NEW(p->arena, struct spirv_decoration, 1);
    *decoration = (struct spirv_decoration){entry->decorations, member, kind, operand};
    entry->decorations = decoration;
}

static void add_from_words(struct spirv_parser *p, uint32_t member, uint32_t index)
{
    uint32_t kind = spirv_word(p, index);
    add(p, spirv_word(p, 1), member, kind, index + 1 < p->instr.count ? spirv_word(p, index + 1) : 0);
}

static void add_group(struct spirv_parser *p, bool to_members)
{
    const struct spirv_decoration *group = spirv_id(p, spirv_word(p, 1))->decorations;
    for (uint32_t i = 2; i < p->instr.count; i += to_members ? 2 : 1) {
        uint32_t member = to_members ? spirv_word(p, i + 1) : WHOLE;
        for (const struct spirv_decoration *d = group; d; d = d->next) {
            spirv_charge(p, 1);
            add(p, spirv_word(p, i), member, d->kind, d->operand);
        }
    }
}

bool spirv_read_decoration(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpDecorateId:
    case SpvOpDecorate: add_from_words(p, WHOLE, 2); return true;
    case SpvOpMemberDecorateIdEXT:
    case SpvOpMemberDecorate: add_from_words(p, spirv_word(p, 2), 3); return true;
    case SpvOpGroupDecorate: add_group(p, false); return true;
    case SpvOpGroupMemberDecorate: add_group(p, true); return true;
    case SpvOpDecorationGroup:
    case SpvOpDecorateString:
    case SpvOpMemberDecorateString: return true;
    default: return false;
    }
}

static uint32_t flag_of(uint32_t kind)
{
    switch (kind) {
    case SpvDecorationLocation: return SPIRV_HAS_LOCATION;
    case SpvDecorationBuiltIn: return SPIRV_HAS_BUILT_IN;
    case SpvDecorationOffsetIdEXT:
    case SpvDecorationOffset: return SPIRV_HAS_OFFSET;
    case SpvDecorationSpecId: return SPIRV_HAS_SPEC_ID;
    case SpvDecorationXfbBuffer: return SPIRV_HAS_XFB_BUFFER;
    case SpvDecorationStream: return SPIRV_HAS_STREAM;
    case SpvDecorationFPRoundingMode: return SPIRV_HAS_ROUNDING;
    case SpvDecorationFPFastMathMode: return SPIRV_HAS_FAST_MATH;
    case SpvDecorationBlock: return SPIRV_BLOCK;
    case SpvDecorationBufferBlock: return SPIRV_BUFFER_BLOCK;
    case SpvDecorationRowMajor: return SPIRV_ROW_MAJOR;
    case SpvDecorationPatch: return SPIRV_PATCH;
    case SpvDecorationPerPrimitiveEXT: return SPIRV_PER_PRIMITIVE;
    case SpvDecorationPerVertexKHR: return SPIRV_PER_VERTEX;
    case SpvDecorationNonWritable: return SPIRV_NON_WRITABLE;
    case SpvDecorationCoherent:
    case SpvDecorationVolatile: return SPIRV_COHERENT;
    case SpvDecorationAliased: return SPIRV_ALIASED;
    case SpvDecorationNoContraction: return SPIRV_NO_CONTRACTION;
    case SpvDecorationSaturatedConversion: return SPIRV_SATURATED;
    case SpvDecorationCPacked: return SPIRV_PACKED;
    default: return 0;
    }
}

static uint32_t constant_operand(struct spirv_parser *p, const struct spirv_decoration *d)
{
    const struct spirv_id *entry = spirv_id(p, d->operand);
    SPIRV_REQUIRE(p, entry->kind == SPIRV_ID_CONSTANT && entry->value.type->kind == SPIRV_INT,
                  "it is decorated with id %u, which is not an earlier integer constant", d->operand);
    return (uint32_t)MIN(entry->value.parts[0]->imm.bits, SPIRV_HUGE);
}

static void decode(struct spirv_parser *p, const struct spirv_decoration *d, struct spirv_decorations *out)
{
    out->flags |= flag_of(d->kind);
    switch (d->kind) {
    case SpvDecorationPerVertexKHR:
    case SpvDecorationExplicitInterpAMD: out->interpolation |= SHADER_FLAT | SHADER_EXPLICIT; break;
    case SpvDecorationFuncParamAttr:
        out->flags |= d->operand == SpvFunctionParameterAttributeByVal ? SPIRV_BY_VALUE : 0;
        break;
    case SpvDecorationPerPrimitiveEXT:
    case SpvDecorationFlat: out->interpolation |= SHADER_FLAT; break;
    case SpvDecorationNoPerspective: out->interpolation |= SHADER_NO_PERSPECTIVE; break;
    case SpvDecorationCentroid: out->interpolation |= SHADER_CENTROID; break;
    case SpvDecorationSample: out->interpolation |= SHADER_AT_SAMPLE; break;
    case SpvDecorationLocation: out->location = d->operand; break;
    case SpvDecorationComponent: out->component = d->operand; break;
    case SpvDecorationIndex: out->index = d->operand; break;
    case SpvDecorationBuiltIn: out->built_in = d->operand; break;
    case SpvDecorationDescriptorSet: out->set = d->operand; break;
    case SpvDecorationBinding: out->binding = d->operand; break;
    case SpvDecorationSpecId: out->spec_id = d->operand; break;
    case SpvDecorationOffset: out->offset_bytes = d->operand; break;
    case SpvDecorationArrayStride: out->array_stride_bytes = d->operand; break;
    case SpvDecorationOffsetIdEXT: out->offset_bytes = constant_operand(p, d); break;
    case SpvDecorationArrayStrideIdEXT: out->array_stride_bytes = constant_operand(p, d); break;
    case SpvDecorationMatrixStride: out->matrix_stride_bytes = d->operand; break;
    case SpvDecorationXfbBuffer: out->xfb_buffer = d->operand; break;
    case SpvDecorationXfbStride: out->xfb_stride_bytes = d->operand; break;
    case SpvDecorationStream: out->stream = d->operand; break;
    case SpvDecorationFPRoundingMode: out->rounding = d->operand; break;
    case SpvDecorationFPFastMathMode: out->fast_math = d->operand; break;
    default: break;
    }
}

struct spirv_decorations spirv_decorations(struct spirv_parser *p, uint32_t id)
{
    struct spirv_decorations out = {0};
    for (const struct spirv_decoration *d = spirv_id(p, id)->decorations; d; d = d->next) {
        spirv_charge(p, 1);
        if (d->member == WHOLE)
            decode(p, d, &out);
    }
    return out;
}

void spirv_decorate_members(struct spirv_parser *p, uint32_t id, struct spirv_member *members, uint32_t count)
{
    for (const struct spirv_decoration *d = spirv_id(p, id)->decorations; d; d = d->next) {
        if (d->member == WHOLE)
            continue;
        SPIRV_REQUIRE(p, d->member < count, "member %u is decorated, but there are %u", d->member, count);
        decode(p, d, &members[d->member].decorations);
    }
}

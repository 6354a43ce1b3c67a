/* Instructions that belong to one stage: derivatives, interpolation and discards, and a geometry shader's vertices. */
#include "compiler/spirv/stage/stage.h"
#include "compiler/lower/fragment/interpolate.h"
#include "compiler/spirv/memory/memory.h"
#include "compiler/spirv/numbers/numbers.h"
#include "compiler/spirv/stage/interface.h"
#include <spirv/unified1/GLSL.std.450.h>

static void require_stage(struct spirv_parser *p, enum shader_stage stage)
{
    SPIRV_REQUIRE(p, p->shader->info.stage == stage, "it is not allowed in this stage");
}

/* Bit 0 of a lane's index is its x in the quad, and bit 1 its y. */
enum { ALONG_X = 1, ALONG_Y = 2 };

static struct ir_value *difference(struct ir_builder *b, struct ir_value *x, uint32_t axis, bool coarse)
{
    const uint32_t keep = (ABI_LANES - 1) & ~(coarse ? ALONG_X | ALONG_Y : axis);
    struct ir_value *far = ir_swizzle_bits(b, x, keep, axis);
    return ir_fsub(b, far, ir_swizzle_bits(b, x, keep, 0));
}

void spirv_require_quads(struct spirv_parser *p)
{
    struct shader_info *info = &p->shader->info;
    SPIRV_REQUIRE(p, spirv_stage_has(p, SHADER_HAS_QUADS) || info->workgroup.quads, "this stage has no derivatives");
    info->fragment.needs_helpers = spirv_stage_has(p, SHADER_HAS_QUADS);
}

static void emit_derivative(struct spirv_parser *p, uint32_t axes, bool coarse)
{
    struct ir_builder *b = &p->b;
    spirv_require_quads(p);
    struct spirv_numbers x = spirv_read(p, 3, SPIRV_AS_FLOAT);
    for (uint32_t i = 0; i < x.count; i++) {
        if (axes != (ALONG_X | ALONG_Y)) {
            x.at[i] = difference(b, x.at[i], axes, coarse);
            continue;
        }
        struct ir_value *across = ir_fabs(b, difference(b, x.at[i], ALONG_X, coarse));
        x.at[i] = ir_fadd(b, across, ir_fabs(b, difference(b, x.at[i], ALONG_Y, coarse)));
    }
    spirv_write(p, &x);
}

static void discard(struct spirv_parser *p)
{
    require_stage(p, SHADER_FRAGMENT);
    p->may_discard = true;
    ir_set(&p->b, p->discarded, ir_u32(&p->b, 1));
    ir_set(&p->b, p->helper, ir_bool(&p->b, true));
}

static void emit_geometry(struct spirv_parser *p, enum ir_op op, uint32_t stream)
{
    require_stage(p, SHADER_GEOMETRY);
    SPIRV_REQUIRE(p, stream < SHADER_MAX_XFB_BUFFERS, "stream %u does not exist", stream);
    if (op == IR_OP_emit) {
        p->shader->info.geometry.stream_mask |= 1 << stream;
        spirv_flush_outputs(p);
    }
    ir_emit(&p->b, op, IR_VOID, (union ir_immediate){.bits = stream}, 0, NULL);
}

/* The first invocation's counts hold. */
static void emit_counts(struct spirv_parser *p, enum shader_stage stage, uint32_t count)
{
    struct ir_builder *b = &p->b;
    require_stage(p, stage);
    ir_push_if(b, ir_ieq_imm(b, shader_input(b, SHADER_SLOT_LOCAL_INDEX, NULL), 0));
    for (uint32_t i = 0; i < count; i++)
        shader_output(b, SHADER_SLOT_MESH_COUNTS + i, NULL, spirv_read_word(p, 1 + i, SPIRV_AS_UNSIGNED));
    ir_pop(b);
}

/* One clock serves both scopes. It counts nanoseconds. */
static void emit_clock(struct spirv_parser *p)
{
    struct ir_value *time = ir_call(&p->b, ABI_SERVICE_CLOCK, NULL, NULL);
    const uint32_t bits = spirv_result_type(p)->kind == SPIRV_VECTOR ? 32 : 64;
    spirv_define(p, spirv_repack(p, &time, 64, 64, bits), 64 / bits);
}

bool spirv_emit_stage(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpDPdx:
    case SpvOpDPdxFine: emit_derivative(p, ALONG_X, false); break;
    case SpvOpDPdy:
    case SpvOpDPdyFine: emit_derivative(p, ALONG_Y, false); break;
    case SpvOpFwidth:
    case SpvOpFwidthFine: emit_derivative(p, ALONG_X | ALONG_Y, false); break;
    case SpvOpDPdxCoarse: emit_derivative(p, ALONG_X, true); break;
    case SpvOpDPdyCoarse: emit_derivative(p, ALONG_Y, true); break;
    case SpvOpFwidthCoarse: emit_derivative(p, ALONG_X | ALONG_Y, true); break;
    case SpvOpKill:
    case SpvOpTerminateInvocation:
    case SpvOpDemoteToHelperInvocation: discard(p); break;
    case SpvOpIsHelperInvocationEXT:
        require_stage(p, SHADER_FRAGMENT);
        p->shader->info.fragment.asks_for_helpers = true;
        spirv_write_scalar(p, ir_get(&p->b, p->helper));
        break;
    case SpvOpBeginInvocationInterlockEXT:
    case SpvOpEndInvocationInterlockEXT: require_stage(p, SHADER_FRAGMENT); break;
    case SpvOpSetMeshOutputsEXT: emit_counts(p, SHADER_MESH, 2); break;
    case SpvOpEmitMeshTasksEXT: emit_counts(p, SHADER_TASK, 3); break;
    case SpvOpReadClockKHR: emit_clock(p); break;
    case SpvOpEmitVertex: emit_geometry(p, IR_OP_emit, 0); break;
    case SpvOpEndPrimitive: emit_geometry(p, IR_OP_cut, 0); break;
    case SpvOpEmitStreamVertex: emit_geometry(p, IR_OP_emit, spirv_read_constant(p, 1)); break;
    case SpvOpEndStreamPrimitive: emit_geometry(p, IR_OP_cut, spirv_read_constant(p, 1)); break;
    default: return false;
    }
    return true;
}

static struct ir_value *interpolate_part(struct spirv_parser *p, const struct spirv_pointer *pointer, uint32_t part,
                                         const void *context)
{
    const struct lower_offset *offset = context;
    uint32_t count = 0;
    const struct spirv_type *scalar = spirv_variable_leaves(p, pointer->variable, &count)[part];
    struct ir_value *weight = spirv_barycentric(p, &pointer->variable->decorations, part, *offset);
    if (weight)
        return weight;
    const uint32_t slot = pointer->variable->slots[part];
    if (slot >= SHADER_VERTEX_SLOTS || p->shader->info.fragment.interpolation[slot] & SHADER_FLAT || scalar->bits == 64)
        return spirv_read_slot(p, pointer->variable, slot, NULL, scalar);
    struct ir_value *word = lower_interpolate_at(&p->b, slot, p->shader->info.fragment.interpolation[slot], *offset);
    return spirv_part_from_slot(p, word, scalar);
}

struct spirv_pointer spirv_interpolant(struct spirv_parser *p)
{
    require_stage(p, SHADER_FRAGMENT);
    const struct spirv_pointer pointer = spirv_pointer_operand(p, SPIRV_EXT_OPERANDS);
    SPIRV_REQUIRE(p, pointer.variable && pointer.variable->storage == SpvStorageClassInput && pointer.variable->slots,
                  "its pointer is not to an input");
    return pointer;
}

bool spirv_emit_glsl_interpolation(struct spirv_parser *p, uint32_t instruction)
{
    if (instruction < GLSLstd450InterpolateAtCentroid || instruction > GLSLstd450InterpolateAtOffset)
        return false;
    const struct spirv_pointer pointer = spirv_interpolant(p);

    struct lower_offset offset;
    if (instruction == GLSLstd450InterpolateAtCentroid) {
        offset = lower_centroid_offset(&p->b);
    } else if (instruction == GLSLstd450InterpolateAtSample) {
        offset = lower_sample_offset(&p->b, spirv_read_word(p, SPIRV_EXT_OPERANDS + 1, SPIRV_AS_UNSIGNED));
    } else {
        const struct spirv_numbers xy = spirv_read(p, SPIRV_EXT_OPERANDS + 1, SPIRV_AS_FLOAT);
        SPIRV_REQUIRE(p, xy.count == 2 && xy.bits <= 32, "an offset is two floats");
        offset = (struct lower_offset){xy.at[0], xy.at[1]};
    }
    spirv_define(p, spirv_load_registers(p, &pointer, interpolate_part, &offset), pointer.type->part_count);
    return true;
}

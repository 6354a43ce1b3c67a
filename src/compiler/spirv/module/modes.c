/* The entry point's execution modes, as the shader's info. They may name constants, so they are read after those. */
#include "abi/mesh.h"
#include "compiler/spirv/dialect.h"
#include "compiler/spirv/module/module.h"
#include "compiler/spirv/values.h"

enum { MAX_PATCH_VERTICES = 32, MAX_GEOMETRY_INVOCATIONS = 32, MAX_GEOMETRY_VERTICES = 1024 };

static uint32_t read_count(struct spirv_parser *p, uint32_t most)
{
    uint32_t count = spirv_word(p, 3);
    SPIRV_REQUIRE(p, count <= most, "%u is above the limit of %u", count, most);
    return count;
}

static bool apply_tessellation(struct spirv_parser *p, uint32_t mode, struct shader_info *info)
{
    switch (mode) {
    case SpvExecutionModeSpacingEqual: info->tess.spacing = SHADER_EQUAL; return true;
    case SpvExecutionModeSpacingFractionalEven: info->tess.spacing = SHADER_FRACTIONAL_EVEN; return true;
    case SpvExecutionModeSpacingFractionalOdd: info->tess.spacing = SHADER_FRACTIONAL_ODD; return true;
    case SpvExecutionModeVertexOrderCw: info->tess.winding = SHADER_CLOCKWISE; return true;
    case SpvExecutionModeVertexOrderCcw: info->tess.winding = SHADER_COUNTER_CLOCKWISE; return true;
    case SpvExecutionModePointMode: info->tess.point_mode = true; return true;
    case SpvExecutionModeTriangles: info->tess.primitive = SHADER_TRIANGLES; return true;
    case SpvExecutionModeQuads: info->tess.primitive = SHADER_QUADS; return true;
    case SpvExecutionModeIsolines: info->tess.primitive = SHADER_LINES; return true;
    case SpvExecutionModeOutputVertices:
        info->tess.output_vertices = (uint8_t)read_count(p, MAX_PATCH_VERTICES);
        return true;
    default: return false;
    }
}

static bool apply_geometry(struct spirv_parser *p, uint32_t mode, struct shader_info *info)
{
    switch (mode) {
    case SpvExecutionModeInputPoints: info->geometry.input = SHADER_POINTS; return true;
    case SpvExecutionModeInputLines: info->geometry.input = SHADER_LINES; return true;
    case SpvExecutionModeInputLinesAdjacency: info->geometry.input = SHADER_LINES_ADJACENCY; return true;
    case SpvExecutionModeTriangles: info->geometry.input = SHADER_TRIANGLES; return true;
    case SpvExecutionModeInputTrianglesAdjacency: info->geometry.input = SHADER_TRIANGLES_ADJACENCY; return true;
    case SpvExecutionModeOutputPoints: info->geometry.output = SHADER_POINTS; return true;
    case SpvExecutionModeOutputLineStrip: info->geometry.output = SHADER_LINES; return true;
    case SpvExecutionModeOutputTriangleStrip: info->geometry.output = SHADER_TRIANGLES; return true;
    case SpvExecutionModeInvocations:
        info->geometry.invocations = (uint8_t)read_count(p, MAX_GEOMETRY_INVOCATIONS);
        return true;
    case SpvExecutionModeOutputVertices:
        info->geometry.max_vertices = (uint16_t)read_count(p, MAX_GEOMETRY_VERTICES);
        return true;
    default: return false;
    }
}

static bool apply_mesh(struct spirv_parser *p, uint32_t mode, struct shader_info *info)
{
    switch (mode) {
    case SpvExecutionModeOutputPoints: info->mesh.output = SHADER_POINTS; return true;
    case SpvExecutionModeOutputLinesEXT: info->mesh.output = SHADER_LINES; return true;
    case SpvExecutionModeOutputTrianglesEXT: info->mesh.output = SHADER_TRIANGLES; return true;
    case SpvExecutionModeOutputVertices:
        info->mesh.max_vertices = (uint16_t)read_count(p, ABI_MAX_MESH_OUTPUTS);
        return true;
    case SpvExecutionModeOutputPrimitivesEXT:
        info->mesh.max_primitives = (uint16_t)read_count(p, ABI_MAX_MESH_OUTPUTS);
        return true;
    default: return false;
    }
}

static bool apply_fragment(uint32_t mode, struct shader_info *info)
{
    switch (mode) {
    case SpvExecutionModeEarlyFragmentTests: info->fragment.early_tests = true; return true;
    case SpvExecutionModeDepthGreater: info->fragment.depth = SHADER_DEPTH_GREATER; return true;
    case SpvExecutionModeDepthLess: info->fragment.depth = SHADER_DEPTH_LESS; return true;
    case SpvExecutionModeDepthUnchanged: info->fragment.depth = SHADER_DEPTH_UNCHANGED; return true;
    case SpvExecutionModeRequireFullQuadsKHR: info->fragment.needs_helpers = true; return true;
    case SpvExecutionModePostDepthCoverage:
        info->fragment.post_depth_coverage = info->fragment.early_tests = true;
        return true;
    /* A pixel's fragments run one after another, in rasterization order. */
    case SpvExecutionModePixelInterlockOrderedEXT:
    case SpvExecutionModePixelInterlockUnorderedEXT:
    case SpvExecutionModeSampleInterlockOrderedEXT:
    case SpvExecutionModeSampleInterlockUnorderedEXT:
    case SpvExecutionModeOriginUpperLeft:
    case SpvExecutionModeDepthReplacing:
    case SpvExecutionModeStencilRefReplacingEXT:
    case SpvExecutionModeQuadDerivativesKHR: return true;
    default: return false;
    }
}

static bool apply_workgroup(struct spirv_parser *p, uint32_t mode, struct shader_info *info)
{
    if (mode == SpvExecutionModeDerivativeGroupQuadsKHR || mode == SpvExecutionModeDerivativeGroupLinearKHR) {
        info->workgroup.quads =
            mode == SpvExecutionModeDerivativeGroupQuadsKHR ? SHADER_SQUARE_QUADS : SHADER_LINEAR_QUADS;
        return true;
    }
    if (mode != SpvExecutionModeLocalSize && mode != SpvExecutionModeLocalSizeId)
        return false;
    for (uint32_t i = 0; i < 3; i++)
        info->workgroup.size[i] =
            mode == SpvExecutionModeLocalSize ? spirv_word(p, 3 + i) : spirv_read_constant(p, 3 + i);
    return true;
}

static bool apply_to_stage(struct spirv_parser *p, uint32_t mode, struct shader_info *info)
{
    if (spirv_stage_has(p, SHADER_HAS_WORKGROUP) && apply_workgroup(p, mode, info))
        return true;
    switch (info->stage) {
    case SHADER_TESS_CONTROL:
    case SHADER_TESS_EVALUATION: return apply_tessellation(p, mode, info);
    case SHADER_GEOMETRY: return apply_geometry(p, mode, info);
    case SHADER_MESH: return apply_mesh(p, mode, info);
    case SHADER_FRAGMENT: return apply_fragment(mode, info);
    default: return false;
    }
}

void spirv_check_workgroup(struct spirv_parser *p)
{
    struct shader_info *info = &p->shader->info;
    if (!spirv_stage_has(p, SHADER_HAS_WORKGROUP))
        return;
    uint64_t invocations = 1;
    for (uint32_t i = 0; i < 3; i++) {
        if (p->workgroup_size_id)
            info->workgroup.size[i] = (uint32_t)spirv_id(p, p->workgroup_size_id)->value.parts[i]->imm.bits;
        invocations = MIN(invocations * info->workgroup.size[i], UINT32_MAX);
    }
    SPIRV_REQUIRE(p, invocations && invocations <= SPIRV_MAX_WORKGROUP_INVOCATIONS,
                  "a workgroup of %ux%ux%u is empty, or passes the limit of %u invocations", info->workgroup.size[0],
                  info->workgroup.size[1], info->workgroup.size[2], SPIRV_MAX_WORKGROUP_INVOCATIONS);
    const uint32_t odd = info->workgroup.quads == SHADER_SQUARE_QUADS
                             ? (info->workgroup.size[0] | info->workgroup.size[1]) % 2
                             : invocations % 4;
    SPIRV_REQUIRE(p, !info->workgroup.quads || !odd, "the workgroup does not divide into quads");
}

void spirv_apply_modes(struct spirv_parser *p)
{
    struct shader_info *info = &p->shader->info;
    const struct spirv_instr entry = spirv_instr_at(p, p->entry_offset);
    bool has_fast_math_default = false;
    for (size_t i = 0; i < ARRAY_COUNT(p->fast_math); i++)
        p->fast_math[i] =
            p->dialect ? p->dialect->fast_math : SpvFPFastMathModeAllowContractMask | SpvFPFastMathModeNSZMask;

    for (uint32_t i = 0; i < p->mode_offsets.count; i++) {
        p->instr = spirv_instr_at(p, p->mode_offsets.items[i]);
        uint32_t mode = spirv_word(p, 2);
        if (spirv_word(p, 1) != entry.words[2])
            continue;
        switch (mode) {
        case SpvExecutionModeXfb: info->xfb.enabled = true; break;
        case SpvExecutionModeFPFastMathDefault:
            /* Once one width has a default, those without allow nothing. */
            if (!has_fast_math_default)
                memset(p->fast_math, 0, sizeof(p->fast_math));
            has_fast_math_default = true;
            p->fast_math[spirv_type(p, 3)->bits / 32] = spirv_read_constant(p, 4);
            break;
        case SpvExecutionModeSignedZeroInfNanPreserve:
            p->fast_math[read_count(p, 64) / 32] &= ~(uint32_t)SpvFPFastMathModeNSZMask;
            break;
        case SpvExecutionModeContractionOff: memset(p->fast_math, 0, sizeof(p->fast_math)); break;
        case SpvExecutionModeLocalSizeHint:
        case SpvExecutionModeVecTypeHint:
        /* These ask for what every shader gets. */
        case SpvExecutionModeDenormPreserve:
        case SpvExecutionModeRoundingModeRTE:
        case SpvExecutionModeSubgroupUniformControlFlowKHR:
        case SpvExecutionModeMaximallyReconvergesKHR: break;
        default:
            SPIRV_REQUIRE(p, apply_to_stage(p, mode, info), "execution mode %u (%s) is not supported in this stage",
                          mode, spirv_mode_name(mode));
        }
    }

    p->instr = entry;
    SPIRV_REQUIRE(p, info->stage != SHADER_MESH || info->mesh.output, "an output primitive is missing");
    if (info->stage == SHADER_GEOMETRY) {
        SPIRV_REQUIRE(p, info->geometry.input && info->geometry.output, "an input or output primitive is missing");
        info->geometry.invocations = MAX(info->geometry.invocations, 1);
    }
}

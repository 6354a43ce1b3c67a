/* Built-in variables: the slots of those that a stage supplies, and formulas for the rest. */
#include "compiler/spirv/numbers/amd.h"
#include "compiler/spirv/stage/interface.h"
#include "compiler/spirv/stage/rays.h"
#include "compiler/spirv/values.h"

/* A built-in belongs to stages by name, or to all that have a trait or a bind point. */
enum {
    VERTEX = 1 << SHADER_VERTEX,
    CONTROL = 1 << SHADER_TESS_CONTROL,
    EVALUATION = 1 << SHADER_TESS_EVALUATION,
    GEOMETRY = 1 << SHADER_GEOMETRY,
    TASK = 1 << SHADER_TASK,
    MESH = 1 << SHADER_MESH,
    FRAGMENT = 1 << SHADER_FRAGMENT,
    MAKES_VERTICES = 1 << SHADER_STAGE_COUNT,
    HAS_WORKGROUP = MAKES_VERTICES << 1,
    GRAPHICS = MAKES_VERTICES << 2,
    ANY_STAGE = MAKES_VERTICES << 3,
};

enum { DERIVED = SPIRV_NO_SLOT };

static const struct built_in {
    SpvBuiltIn name;
    uint16_t slot, count;
    uint32_t stages;
} built_ins[] = {
    {SpvBuiltInPosition, SHADER_SLOT_POSITION, 4, MAKES_VERTICES},
    {SpvBuiltInPointSize, SHADER_SLOT_POINT_SIZE, 1, MAKES_VERTICES},
    {SpvBuiltInClipDistance, SHADER_SLOT_CLIP_DISTANCE, SHADER_MAX_DISTANCES, GRAPHICS},
    {SpvBuiltInCullDistance, SHADER_SLOT_CULL_DISTANCE, SHADER_MAX_DISTANCES, GRAPHICS},
    {SpvBuiltInLayer, SHADER_SLOT_LAYER, 1, GRAPHICS},
    {SpvBuiltInViewportIndex, SHADER_SLOT_VIEWPORT_INDEX, 1, GRAPHICS},
    {SpvBuiltInPrimitiveId, SHADER_SLOT_PRIMITIVE_ID, 1, CONTROL | EVALUATION | GEOMETRY | MESH | FRAGMENT},
    {SpvBuiltInPrimitiveShadingRateKHR, SHADER_SLOT_SHADING_RATE, 1, MAKES_VERTICES},
    {SpvBuiltInViewIndex, SHADER_SLOT_VIEW_INDEX, 1, GRAPHICS},
    {SpvBuiltInVertexIndex, SHADER_SLOT_VERTEX_INDEX, 1, VERTEX},
    {SpvBuiltInInstanceIndex, SHADER_SLOT_INSTANCE_INDEX, 1, VERTEX},
    {SpvBuiltInBaseVertex, SHADER_SLOT_BASE_VERTEX, 1, VERTEX},
    {SpvBuiltInBaseInstance, SHADER_SLOT_BASE_INSTANCE, 1, VERTEX},
    {SpvBuiltInDrawIndex, SHADER_SLOT_DRAW_INDEX, 1, VERTEX | TASK | MESH},
    {SpvBuiltInPrimitivePointIndicesEXT, SHADER_SLOT_MESH_INDICES, 1, MESH},
    {SpvBuiltInPrimitiveLineIndicesEXT, SHADER_SLOT_MESH_INDICES, 2, MESH},
    {SpvBuiltInPrimitiveTriangleIndicesEXT, SHADER_SLOT_MESH_INDICES, 3, MESH},
    {SpvBuiltInCullPrimitiveEXT, SHADER_SLOT_MESH_CULLED, 1, MESH},
    {SpvBuiltInInvocationId, SHADER_SLOT_INVOCATION_ID, 1, CONTROL | GEOMETRY},
    {SpvBuiltInTessLevelOuter, SHADER_SLOT_TESS_OUTER, 4, CONTROL | EVALUATION},
    {SpvBuiltInTessLevelInner, SHADER_SLOT_TESS_INNER, 2, CONTROL | EVALUATION},
    {SpvBuiltInPatchVertices, SHADER_SLOT_PATCH_VERTICES, 1, CONTROL | EVALUATION},
    {SpvBuiltInTessCoord, SHADER_SLOT_TESS_COORD, 3, EVALUATION},
    {SpvBuiltInFragCoord, SHADER_SLOT_FRAG_COORD, 4, FRAGMENT},
    {SpvBuiltInPointCoord, SHADER_SLOT_POINT_COORD, 2, FRAGMENT},
    {SpvBuiltInFrontFacing, SHADER_SLOT_FRONT_FACING, 1, FRAGMENT},
    {SpvBuiltInSampleId, SHADER_SLOT_SAMPLE_ID, 1, FRAGMENT},
    {SpvBuiltInSamplePosition, SHADER_SLOT_SAMPLE_POSITION, 2, FRAGMENT},
    {SpvBuiltInSampleMask, SHADER_SLOT_SAMPLE_MASK, 1, FRAGMENT},
    {SpvBuiltInFragDepth, SHADER_SLOT_FRAG_DEPTH, 1, FRAGMENT},
    {SpvBuiltInFragStencilRefEXT, SHADER_SLOT_STENCIL_REFERENCE, 1, FRAGMENT},
    {SpvBuiltInShadingRateKHR, SHADER_SLOT_SHADING_RATE, 1, FRAGMENT},
    {SpvBuiltInFullyCoveredEXT, SHADER_SLOT_FULLY_COVERED, 1, FRAGMENT},
    {SpvBuiltInHelperInvocation, DERIVED, 0, FRAGMENT},
    {SpvBuiltInBaryCoordKHR, DERIVED, 0, FRAGMENT},
    {SpvBuiltInBaryCoordNoPerspKHR, DERIVED, 0, FRAGMENT},
    {SpvBuiltInBaryCoordNoPerspAMD, DERIVED, 0, FRAGMENT},
    {SpvBuiltInBaryCoordNoPerspCentroidAMD, DERIVED, 0, FRAGMENT},
    {SpvBuiltInBaryCoordNoPerspSampleAMD, DERIVED, 0, FRAGMENT},
    {SpvBuiltInBaryCoordSmoothAMD, DERIVED, 0, FRAGMENT},
    {SpvBuiltInBaryCoordSmoothCentroidAMD, DERIVED, 0, FRAGMENT},
    {SpvBuiltInBaryCoordSmoothSampleAMD, DERIVED, 0, FRAGMENT},
    {SpvBuiltInBaryCoordPullModelAMD, DERIVED, 0, FRAGMENT},
    {SpvBuiltInNumWorkgroups, SHADER_SLOT_WORKGROUP_COUNT, 3, HAS_WORKGROUP},
    {SpvBuiltInWorkgroupId, SHADER_SLOT_WORKGROUP_ID, 3, HAS_WORKGROUP},
    {SpvBuiltInLocalInvocationId, SHADER_SLOT_LOCAL_ID, 3, HAS_WORKGROUP},
    {SpvBuiltInLocalInvocationIndex, SHADER_SLOT_LOCAL_INDEX, 1, HAS_WORKGROUP},
    {SpvBuiltInSubgroupId, SHADER_SLOT_SUBGROUP_ID, 1, HAS_WORKGROUP},
    {SpvBuiltInGlobalInvocationId, DERIVED, 0, HAS_WORKGROUP},
    {SpvBuiltInWorkgroupSize, DERIVED, 0, HAS_WORKGROUP},
    {SpvBuiltInNumSubgroups, DERIVED, 0, HAS_WORKGROUP},
    {SpvBuiltInDeviceIndex, DERIVED, 0, ANY_STAGE},
    {SpvBuiltInSubgroupSize, DERIVED, 0, ANY_STAGE},
    {SpvBuiltInSubgroupLocalInvocationId, DERIVED, 0, ANY_STAGE},
    {SpvBuiltInSubgroupEqMask, DERIVED, 0, ANY_STAGE},
    {SpvBuiltInSubgroupGeMask, DERIVED, 0, ANY_STAGE},
    {SpvBuiltInSubgroupGtMask, DERIVED, 0, ANY_STAGE},
    {SpvBuiltInSubgroupLeMask, DERIVED, 0, ANY_STAGE},
    {SpvBuiltInSubgroupLtMask, DERIVED, 0, ANY_STAGE},
};

bool spirv_find_built_in(const struct spirv_parser *p, uint32_t built_in, uint32_t *slot, uint32_t *count)
{
    if (spirv_is_ray_built_in(p, built_in)) {
        *slot = DERIVED;
        *count = 0;
        return true;
    }
    const enum shader_stage stage = p->shader->info.stage;
    const uint32_t here = ANY_STAGE | 1U << stage | (spirv_stage_has(p, SHADER_MAKES_VERTICES) ? MAKES_VERTICES : 0) |
                          (spirv_stage_has(p, SHADER_HAS_WORKGROUP) ? HAS_WORKGROUP : 0) |
                          (shader_stages[stage].bind_point == SHADER_BIND_GRAPHICS ? GRAPHICS : 0);
    for (size_t i = 0; i < ARRAY_COUNT(built_ins); i++) {
        if (built_ins[i].name == built_in && built_ins[i].stages & here) {
            *slot = built_in == SpvBuiltInViewIndex && p->request->view_index_is_zero ? DERIVED : built_ins[i].slot;
            *count = built_ins[i].count;
            return true;
        }
    }
    return false;
}

bool spirv_is_foreign_built_in(const struct spirv_parser *p, const struct spirv_variable *variable)
{
    uint32_t slot = 0, count = 0;
    return variable->decorations.flags & SPIRV_HAS_BUILT_IN &&
           !spirv_find_built_in(p, variable->decorations.built_in, &slot, &count);
}

static struct ir_value *lane_mask(struct ir_builder *b, uint32_t built_in)
{
    struct ir_value *own = ir_ishl(b, ir_u32(b, 1), ir_lane_index(b));
    struct ir_value *below = ir_isub_imm(b, own, 1);
    switch (built_in) {
    case SpvBuiltInSubgroupEqMask: return own;
    case SpvBuiltInSubgroupLtMask: return below;
    case SpvBuiltInSubgroupLeMask: return ir_ior(b, below, own);
    case SpvBuiltInSubgroupGeMask: return ir_ixor_imm(b, below, ABI_ALL_LANES);
    default: return ir_ixor_imm(b, ir_ior(b, below, own), ABI_ALL_LANES);
    }
}

static struct ir_value *global_id(struct ir_builder *b, uint32_t axis, uint32_t size)
{
    struct ir_value *first = ir_imul_imm(b, shader_input(b, SHADER_SLOT_WORKGROUP_ID + axis, NULL), size);
    return ir_iadd(b, first, shader_input(b, SHADER_SLOT_LOCAL_ID + axis, NULL));
}

static struct ir_value *derive(struct spirv_parser *p, uint32_t built_in, uint32_t component)
{
    struct ir_builder *b = &p->b;
    const uint32_t *size = p->shader->info.workgroup.size;
    switch (built_in) {
    case SpvBuiltInGlobalInvocationId: return global_id(b, component % 3, size[component % 3]);
    case SpvBuiltInWorkgroupSize: return ir_u32(b, size[component % 3]);
    case SpvBuiltInNumSubgroups: return ir_u32(b, DIV_ROUND_UP(size[0] * size[1] * size[2], ABI_LANES));
    case SpvBuiltInSubgroupSize: return ir_u32(b, ABI_LANES);
    case SpvBuiltInDeviceIndex:
    case SpvBuiltInViewIndex: return ir_u32(b, 0);
    default:
        p->shader->info.uses_subgroups = true;
        if (built_in == SpvBuiltInSubgroupLocalInvocationId)
            return ir_lane_index(b);
        return component ? ir_u32(b, 0) : lane_mask(b, built_in);
    }
}

struct ir_value *spirv_barycentric(struct spirv_parser *p, const struct spirv_decorations *decorations, uint32_t vertex,
                                   struct lower_offset offset)
{
    if (!(decorations->flags & SPIRV_HAS_BUILT_IN) ||
        (decorations->built_in != SpvBuiltInBaryCoordKHR && decorations->built_in != SpvBuiltInBaryCoordNoPerspKHR))
        return NULL;
    if (!offset.x) {
        p->shader->info.fragment.per_sample |= (decorations->interpolation & SHADER_AT_SAMPLE) != 0;
        offset =
            decorations->interpolation & SHADER_CENTROID ? lower_centroid_offset(&p->b) : lower_shading_offset(&p->b);
    }
    return lower_weight_in_order(&p->b, vertex % 3,
                                 decorations->built_in == SpvBuiltInBaryCoordKHR ? 0 : SHADER_NO_PERSPECTIVE, offset);
}

struct ir_value *spirv_derive_built_in(struct spirv_parser *p, const struct spirv_decorations *decorations,
                                       uint32_t component, const struct spirv_type *scalar)
{
    const uint32_t built_in = decorations->built_in;
    if (spirv_is_ray_built_in(p, built_in))
        return spirv_ray_built_in(p, built_in, component, scalar);
    struct ir_value *weight = spirv_barycentric(p, decorations, component, (struct lower_offset){0});
    if (weight) {
        SPIRV_REQUIRE(p, spirv_ir_type(scalar) == IR_F32, "%s has the wrong type", spirv_built_in_name(built_in));
        return ir_variable_from(&p->b, weight);
    }
    if (built_in >= SpvBuiltInBaryCoordNoPerspAMD && built_in <= SpvBuiltInBaryCoordPullModelAMD) {
        SPIRV_REQUIRE(p, spirv_ir_type(scalar) == IR_F32, "%s has the wrong type", spirv_built_in_name(built_in));
        return ir_variable_from(&p->b, spirv_amd_barycentric(p, built_in, component));
    }
    const bool is_helper = built_in == SpvBuiltInHelperInvocation;
    SPIRV_REQUIRE(p, scalar->kind == (is_helper ? SPIRV_BOOL : SPIRV_INT), "%s has the wrong type",
                  spirv_built_in_name(built_in));
    p->shader->info.fragment.asks_for_helpers |= is_helper;
    if (is_helper)
        return p->helper;
    struct ir_value *value = spirv_resize(&p->b, derive(p, built_in, component), scalar->bits, false);
    return ir_variable_from(&p->b, spirv_narrow(p, value, scalar));
}

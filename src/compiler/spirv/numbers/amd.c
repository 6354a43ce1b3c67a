/* The four AMD instruction sets. The ballot set's reductions are core instructions, and stand with the other groups. */
#include "compiler/spirv/numbers/amd.h"
#include "compiler/lower/fragment/interpolate.h"
#include "compiler/lower/numbers/math.h"
#include "compiler/lower/sample/sample.h"
#include "compiler/spirv/memory/memory.h"
#include "compiler/spirv/numbers/numbers.h"
#include "compiler/spirv/stage/interface.h"
#include "compiler/spirv/stage/stage.h"
#include <spirv/unified1/AMD_gcn_shader.h>
#include <spirv/unified1/AMD_shader_ballot.h>
#include <spirv/unified1/AMD_shader_explicit_vertex_parameter.h>
#include <spirv/unified1/AMD_shader_trinary_minmax.h>

enum { X = SPIRV_EXT_OPERANDS, Y, Z };

bool spirv_emit_amd_gcn(struct spirv_parser *p, uint32_t instruction)
{
    struct ir_builder *b = &p->b;
    if (instruction == AMD_gcn_shaderTimeAMD) {
        spirv_write_scalar(p, ir_call(b, ABI_SERVICE_CLOCK, NULL, NULL));
        return true;
    }
    if (instruction != AMD_gcn_shaderCubeFaceIndexAMD && instruction != AMD_gcn_shaderCubeFaceCoordAMD)
        return false;

    const struct spirv_numbers direction = spirv_read_sized(p, X, SPIRV_AS_FLOAT, 3, 32);
    struct sample_point point = {.coords = {direction.at[0], direction.at[1], direction.at[2]}};
    struct ir_value *face = sample_select_face(b, &point);
    if (instruction == AMD_gcn_shaderCubeFaceIndexAMD)
        spirv_write_scalar(p, ir_i2f32(b, face));
    else
        spirv_write(p, &(struct spirv_numbers){.count = 2, .at = {point.coords[0], point.coords[1]}});
    return true;
}

bool spirv_emit_amd_trinary(struct spirv_parser *p, uint32_t instruction)
{
    /* The set has minima, maxima and medians, each for floats, unsigned and signed integers. */
    static const struct {
        enum spirv_class class;
        spirv_binary_fn *min, *max;
    } kinds[] = {{SPIRV_AS_FLOAT, lower_nmin, lower_nmax},
                 {SPIRV_AS_UNSIGNED, ir_umin, ir_umax},
                 {SPIRV_AS_SIGNED, ir_imin, ir_imax}};
    if (instruction < AMD_shader_trinary_minmaxFMin3AMD || instruction > AMD_shader_trinary_minmaxSMid3AMD)
        return false;

    struct ir_builder *b = &p->b;
    const uint32_t kind = (instruction - AMD_shader_trinary_minmaxFMin3AMD) % ARRAY_COUNT(kinds);
    spirv_binary_fn *min = kinds[kind].min, *max = kinds[kind].max;
    struct spirv_numbers x = spirv_read(p, X, kinds[kind].class);
    const struct spirv_numbers y = spirv_read_like(p, Y, kinds[kind].class, &x);
    const struct spirv_numbers z = spirv_read_like(p, Z, kinds[kind].class, &x);
    for (uint32_t i = 0; i < x.count; i++) {
        struct ir_value *low = min(b, x.at[i], y.at[i]), *high = max(b, x.at[i], y.at[i]);
        if (instruction < AMD_shader_trinary_minmaxFMax3AMD)
            x.at[i] = min(b, low, z.at[i]);
        else if (instruction < AMD_shader_trinary_minmaxFMid3AMD)
            x.at[i] = max(b, high, z.at[i]);
        else
            x.at[i] = max(b, low, min(b, high, z.at[i]));
    }
    spirv_write(p, &x);
    return true;
}

/* Each lane reads the lane that `from` names, or zero if that one is inactive or past the subgroup. */
static void emit_swizzle(struct spirv_parser *p, const uint32_t from[ABI_LANES])
{
    struct ir_builder *b = &p->b;
    uint64_t nibbles = 0;
    uint32_t inside = 0;
    for (uint32_t lane = 0; lane < ABI_LANES; lane++) {
        nibbles |= (uint64_t)(from[lane] % ABI_LANES) << 4 * lane;
        inside |= (from[lane] < ABI_LANES) << lane;
    }
    struct ir_value *active = ir_swizzle(b, ir_active(b), nibbles);
    struct ir_value *readable = ir_iand(b, active, ir_lane_mask(b, ir_u32(b, inside)));

    const struct spirv_type *type = spirv_result_type(p);
    struct ir_value **data = spirv_parts(p, X, type), **parts = spirv_zero_parts(p, type);
    for (uint32_t i = 0; i < type->part_count; i++)
        parts[i] = ir_select(b, readable, ir_swizzle(b, data[i], nibbles), parts[i]);
    spirv_define(p, parts, type->part_count);
}

static void read_constants(struct spirv_parser *p, uint32_t count, uint32_t *constants)
{
    const struct spirv_numbers numbers = spirv_read_sized(p, Y, SPIRV_AS_UNSIGNED, count, 32);
    for (uint32_t i = 0; i < count; i++) {
        SPIRV_REQUIRE(p, ir_is_constant(numbers.at[i]), "its pattern is not constant");
        constants[i] = (uint32_t)numbers.at[i]->imm.bits;
    }
}

static void emit_write_invocation(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    const struct spirv_type *type = spirv_result_type(p);
    struct ir_value **own = spirv_parts(p, X, type), **written = spirv_parts(p, Y, type);
    struct ir_value *lane = spirv_read_word(p, Z, SPIRV_AS_UNSIGNED);
    struct ir_value *chosen = ir_ieq(b, ir_lane_index(b), lane), **parts = spirv_new_parts(p, type->part_count);
    for (uint32_t i = 0; i < type->part_count; i++)
        parts[i] = ir_select(b, chosen, written[i], own[i]);
    spirv_define(p, parts, type->part_count);
}

static void emit_count_below(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    struct ir_value *mask = spirv_read_word(p, X, SPIRV_AS_UNSIGNED);
    struct ir_value *below = ir_isub_imm(b, ir_ishl(b, ir_u32(b, 1), ir_lane_index(b)), 1);
    struct ir_value *count = ir_popcount(b, ir_iand(b, mask, below));
    spirv_write_scalar(p, spirv_resize(b, count, spirv_result_scalar(p)->bits, false));
}

bool spirv_emit_amd_ballot(struct spirv_parser *p, uint32_t instruction)
{
    uint32_t pattern[4], from[ABI_LANES];
    p->shader->info.uses_subgroups = true;
    switch (instruction) {
    case AMD_shader_ballotSwizzleInvocationsAMD:
        read_constants(p, 4, pattern);
        for (uint32_t lane = 0; lane < ABI_LANES; lane++)
            from[lane] = (lane & ~3U) + pattern[lane & 3];
        emit_swizzle(p, from);
        return true;
    case AMD_shader_ballotSwizzleInvocationsMaskedAMD:
        read_constants(p, 3, pattern);
        for (uint32_t lane = 0; lane < ABI_LANES; lane++)
            from[lane] = ((lane & pattern[0]) | pattern[1]) ^ pattern[2];
        emit_swizzle(p, from);
        return true;
    case AMD_shader_ballotWriteInvocationAMD: emit_write_invocation(p); return true;
    case AMD_shader_ballotMbcntAMD: emit_count_below(p); return true;
    default: return false;
    }
}

static struct ir_value *part_at_vertex(struct spirv_parser *p, const struct spirv_pointer *pointer, uint32_t part,
                                       const void *vertex)
{
    struct ir_builder *b = &p->b;
    uint32_t count = 0;
    const struct spirv_type *scalar = spirv_variable_leaves(p, pointer->variable, &count)[part];
    const uint32_t slot = pointer->variable->slots[part];
    SPIRV_REQUIRE(p, slot < SHADER_GENERIC_SLOTS && p->shader->info.fragment.interpolation[slot] & SHADER_EXPLICIT,
                  "its input is not decorated ExplicitInterpAMD");
    struct ir_value *word = lower_attribute_at_vertex(b, slot, *(const uint32_t *)vertex);
    if (scalar->bits < 64)
        return spirv_part_from_slot(p, word, scalar);
    struct ir_value *high = lower_attribute_at_vertex(b, slot + 1, *(const uint32_t *)vertex);
    return ir_bitcast(b, ir_pack64(b, word, high), spirv_ir_type(scalar));
}

bool spirv_emit_amd_vertex_parameter(struct spirv_parser *p, uint32_t instruction)
{
    if (instruction != AMD_shader_explicit_vertex_parameterInterpolateAtVertexAMD)
        return false;
    const struct spirv_pointer pointer = spirv_interpolant(p);
    const uint32_t vertex = spirv_read_constant(p, Y);
    SPIRV_REQUIRE(p, vertex < 3, "a primitive has no vertex %u", vertex);
    spirv_define(p, spirv_load_registers(p, &pointer, part_at_vertex, &vertex), pointer.type->part_count);
    return true;
}

struct ir_value *spirv_amd_barycentric(struct spirv_parser *p, uint32_t built_in, uint32_t component)
{
    struct ir_builder *b = &p->b;
    if (built_in == SpvBuiltInBaryCoordPullModelAMD)
        return lower_barycentric_plane(b, component % 3);

    /* Where an ordinary input is taken, which with sample shading is the sample even without its decoration. */
    p->shader->info.fragment.per_sample |=
        built_in == SpvBuiltInBaryCoordNoPerspSampleAMD || built_in == SpvBuiltInBaryCoordSmoothSampleAMD;
    const bool at_centroid =
        built_in == SpvBuiltInBaryCoordNoPerspCentroidAMD || built_in == SpvBuiltInBaryCoordSmoothCentroidAMD;
    const struct lower_offset offset = at_centroid ? lower_centroid_offset(b) : lower_shading_offset(b);
    const uint32_t interpolation = built_in < SpvBuiltInBaryCoordSmoothAMD ? SHADER_NO_PERSPECTIVE : 0;
    return lower_barycentric(b, 1 + component % 2, interpolation, offset);
}

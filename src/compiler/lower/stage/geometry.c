/* Wraps a geometry shader, with an invocation in each lane.
 *
 * Each lane appends to a region of its own, so emitting needs no communication between lanes, and the order of the
 * output does not depend on when each one emitted. Vertices past the declared maximum are dropped. */
#include "compiler/lower/stage/geometry.h"
#include "compiler/lower/stage/vertex_io.h"

struct geometry {
    const struct abi_vertex_layout *output;
    uint32_t max_vertices;
    struct lower_corners corners;
    struct ir_value *vertices, *emitted;
    /* Variables. `open_strips` has a bit for each stream whose next vertex continues a strip. */
    struct ir_value *vertex_count, *open_strips, *outputs[SHADER_VERTEX_SLOTS];
};

static struct ir_value *geometry_input(struct ir_builder *b, const struct geometry *geometry, uint32_t slot,
                                       struct ir_value *corner)
{
    struct ir_value *primitives = geometry->corners.primitives;
    if (slot == SHADER_SLOT_PRIMITIVE_ID)
        return ir_load_lanes(b, IR_U32, primitives, offsetof(struct abi_primitive_rows, ids));
    if (slot == SHADER_SLOT_INVOCATION_ID)
        return ir_load_lanes(b, IR_U32, primitives, offsetof(struct abi_primitive_rows, invocations));
    if (slot < SHADER_VERTEX_SLOTS)
        return lower_load_corner(b, &geometry->corners, corner, slot);
    return lower_stage_input(b, slot);
}

static void emit_vertex(struct ir_builder *b, const struct geometry *geometry, uint32_t stream)
{
    struct ir_value *count = ir_get(b, geometry->vertex_count);
    ir_push_if(b, ir_ult_imm(b, count, geometry->max_vertices));
    struct ir_value *slots[SHADER_VERTEX_SLOTS];
    for (uint32_t slot = 0; slot < SHADER_VERTEX_SLOTS; slot++)
        slots[slot] = geometry->outputs[slot] ? ir_get(b, geometry->outputs[slot]) : NULL;
    struct ir_value *index = ir_iadd(b, ir_imul_imm(b, ir_lane_index(b), geometry->max_vertices), count);
    struct ir_value *offset = ir_imul_imm(b, index, 4 * (int64_t)abi_vertex_stride_words(geometry->output));
    lower_store_vertex(b, geometry->output, geometry->vertices, offset, slots);

    struct ir_value *open_strips = ir_get(b, geometry->open_strips);
    struct ir_value *starts = ir_ieq_imm(b, ir_iand_imm(b, open_strips, 1U << stream), 0);
    struct ir_value *flags = ir_select(b, starts, ir_u32(b, stream | ABI_EMITTED_STARTS_STRIP), ir_u32(b, stream));
    ir_store_narrow(b, 1, (struct ir_address){.base = geometry->emitted, .offset = index}, flags);
    ir_set(b, geometry->open_strips, ir_ior_imm(b, open_strips, 1U << stream));
    ir_set(b, geometry->vertex_count, ir_iadd_imm(b, count, 1));
    ir_pop(b);
}

static bool rewrite_geometry(struct ir_builder *b, const struct ir_value *instr, struct ir_value *const *sources,
                             struct ir_value **results, void *context)
{
    const struct geometry *geometry = context;
    const uint32_t slot = (uint32_t)instr->imm.bits, stream = slot & ABI_EMITTED_STREAM_MASK;
    switch (instr->op) {
    case IR_OP_input: results[0] = geometry_input(b, geometry, slot, sources[0]); return true;
    case IR_OP_output:
        if (slot < SHADER_VERTEX_SLOTS && geometry->outputs[slot])
            ir_set(b, geometry->outputs[slot], sources[1]);
        return true;
    case IR_OP_emit: emit_vertex(b, geometry, stream); return true;
    case IR_OP_cut:
        ir_set(b, geometry->open_strips, ir_iand_imm(b, ir_get(b, geometry->open_strips), ~(1U << stream)));
        return true;
    default: return false;
    }
}

static void build_geometry(struct ir_builder *b, const struct lower_job *job)
{
    const struct lower_geometry_key *key = job->key;
    struct geometry geometry = {
        .output = &key->output,
        .max_vertices = job->shader->info.geometry.max_vertices,
        .corners = {.layout = &key->input, .last_corner = ir_u32(b, (uint32_t)key->corner_count - 1)},
    };
    geometry.corners.vertices = LOWER_ARGUMENT(b, IR_U64, abi_geometry_stage, input_vertices);
    geometry.corners.primitives = LOWER_ARGUMENT(b, IR_U64, abi_geometry_stage, primitives);
    geometry.vertices = LOWER_ARGUMENT(b, IR_U64, abi_geometry_stage, vertices);
    geometry.emitted = LOWER_ARGUMENT(b, IR_U64, abi_geometry_stage, emitted);
    struct ir_value *vertex_counts = LOWER_ARGUMENT(b, IR_U64, abi_geometry_stage, vertex_counts);
    struct ir_value *invocation_count = LOWER_ARGUMENT(b, IR_U32, abi_stage, count);

    ir_push_if(b, ir_ult(b, ir_lane_index(b), invocation_count));
    geometry.vertex_count = ir_variable(b, IR_U32);
    geometry.open_strips = ir_variable(b, IR_U32);
    for (uint32_t slot = 0; slot < SHADER_VERTEX_SLOTS; slot++) {
        if (abi_vertex_has(&key->output, slot))
            geometry.outputs[slot] = ir_variable(b, IR_U32);
    }
    ir_inline(b, job->shader->body, rewrite_geometry, &geometry);
    ir_store_lanes(b, vertex_counts, 0, ir_get(b, geometry.vertex_count));
    ir_pop(b);
}

const struct lower_recipe lower_geometry_recipe = {
    .name = "geometry",
    .key_bytes = sizeof(struct lower_geometry_key),
    .build = build_geometry,
};

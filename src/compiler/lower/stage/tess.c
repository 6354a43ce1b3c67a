/* Wraps tessellation control and evaluation shaders.
 *
 * Control has a patch in each lane, and runs a patch's invocations as the subgroups of one workgroup. InvocationId is
 * then uniform, lanes are full for any patch size, and a barrier is the compute stage's. All invocations of a patch
 * reach the same barriers, so all subgroups do, each with the same lanes.
 *
 * Evaluation has a point in each lane, from any of the 16 patches. */
#include "compiler/lower/stage/tess.h"
#include "compiler/lower/stage/compute.h"
#include "compiler/lower/stage/vertex_io.h"

struct lower_patch_layout lower_patch_layout(const struct shader_info *control, uint32_t vertex_count)
{
    struct lower_patch_layout layout = {.vertex_count = vertex_count};
    for (uint32_t slot = 0; slot < SHADER_VERTEX_SLOTS; slot++) {
        if (util_bit_test(control->outputs.bits, slot))
            util_bit_set(layout.vertex_slots, slot);
    }
    for (uint32_t slot = 0; slot < SHADER_GENERIC_SLOTS; slot++) {
        if (util_bit_test(control->outputs.bits, SHADER_SLOT_PATCH + slot))
            util_bit_set(layout.patch_slots, slot);
    }
    return layout;
}

static uint32_t first_vertex_row(const struct lower_patch_layout *layout)
{
    return ABI_TESS_LEVEL_ROWS + util_bit_rank(layout->patch_slots, SHADER_GENERIC_SLOTS);
}

static uint32_t rows_per_vertex(const struct lower_patch_layout *layout)
{
    return util_bit_rank(layout->vertex_slots, SHADER_VERTEX_SLOTS);
}

uint32_t lower_patch_row_count(const struct lower_patch_layout *layout)
{
    return first_vertex_row(layout) + (uint32_t)layout->vertex_count * rows_per_vertex(layout);
}

/* The row of a slot below SHADER_SLOT_RESOURCES, or NULL if the control shader never writes it. */
static struct ir_value *patch_row(struct ir_builder *b, const struct lower_patch_layout *layout, uint32_t slot,
                                  struct ir_value *vertex)
{
    if (slot >= SHADER_SLOT_PATCH) {
        slot -= SHADER_SLOT_PATCH;
        if (!util_bit_test(layout->patch_slots, slot))
            return NULL;
        return ir_u32(b, ABI_TESS_LEVEL_ROWS + util_bit_rank(layout->patch_slots, slot));
    }
    if (slot >= SHADER_SLOT_TESS_OUTER)
        return ir_u32(b, slot - SHADER_SLOT_TESS_OUTER);
    if (!util_bit_test(layout->vertex_slots, slot))
        return NULL;

    vertex = ir_umin_imm(b, vertex, (int64_t)layout->vertex_count - 1);
    return ir_iadd_imm(b, ir_imul_imm(b, vertex, rows_per_vertex(layout)),
                       first_vertex_row(layout) + util_bit_rank(layout->vertex_slots, slot));
}

static struct ir_value *row_offset(struct ir_builder *b, struct ir_value *row, struct ir_value *lane)
{
    struct ir_value *first = ir_imul_imm(b, row, ABI_ROW_BYTES);
    return ir_iadd(b, first, ir_imul_imm(b, lane, 4));
}

struct control {
    const struct lower_patch_layout *patch;
    struct lower_corners corners;
    struct ir_value *patch_rows, *input_count, *invocation_id;
    struct ir_value *shared_memory; /* Only SCORIA_CHECK has a use for any. */
};

static struct ir_value *control_input(struct ir_builder *b, const struct control *control, uint32_t slot,
                                      struct ir_value *vertex)
{
    if (slot == SHADER_SLOT_PRIMITIVE_ID)
        return ir_load_lanes(b, IR_U32, control->corners.primitives, offsetof(struct abi_primitive_rows, ids));
    if (slot < SHADER_VERTEX_SLOTS)
        return lower_load_corner(b, &control->corners, vertex, slot);
    if (slot == SHADER_SLOT_INVOCATION_ID)
        return control->invocation_id;
    if (slot == SHADER_SLOT_PATCH_VERTICES)
        return control->input_count;
    if (slot == SHADER_SLOT_SHARED_MEMORY)
        return control->shared_memory;
    return lower_stage_input(b, slot);
}

static bool rewrite_control(struct ir_builder *b, const struct ir_value *instr, struct ir_value *const *sources,
                            struct ir_value **results, void *context)
{
    const struct control *control = context;
    const uint32_t slot = (uint32_t)instr->imm.bits;
    if (instr->op == IR_OP_input) {
        results[0] = control_input(b, control, slot, sources[0]);
        return true;
    }
    if (instr->op != IR_OP_output && instr->op != IR_OP_read_back)
        return false;

    struct ir_value *row = patch_row(b, control->patch, slot, sources[0]);
    if (!row) {
        results[0] = ir_u32(b, 0);
        return true;
    }
    struct ir_address address = {.base = control->patch_rows, .flags = IR_OWNED | IR_READABLE};
    address.offset = row_offset(b, row, ir_lane_index(b));
    if (instr->op == IR_OP_output)
        ir_store(b, address, sources[1]);
    else
        results[0] = ir_load(b, IR_U32, address);
    return true;
}

static void build_control(struct ir_builder *b, const struct lower_job *job)
{
    const struct lower_control_key *key = job->key;
    struct control control = {.patch = &key->patch, .corners.layout = &key->input};
    control.patch_rows = LOWER_ARGUMENT(b, IR_U64, abi_control_stage, patch_rows);
    control.input_count = LOWER_ARGUMENT(b, IR_U32, abi_control_stage, input_count);
    control.corners.vertices = LOWER_ARGUMENT(b, IR_U64, abi_control_stage, input_vertices);
    control.corners.primitives = LOWER_ARGUMENT(b, IR_U64, abi_control_stage, patches);
    control.corners.last_corner = ir_isub_imm(b, control.input_count, 1);
    struct ir_value *patch_count = LOWER_ARGUMENT(b, IR_U32, abi_stage, count);

    control.shared_memory = lower_shared_memory(b, job->shader->info.workgroup.shared_bytes);
    control.invocation_id = ir_push_subgroups(b, (uint32_t)key->patch.vertex_count);
    ir_push_if(b, ir_ult(b, ir_lane_index(b), patch_count));
    ir_inline(b, job->shader->body, rewrite_control, &control);
    ir_pop(b);
    ir_pop(b);
}

const struct lower_recipe lower_control_recipe = {
    .name = "tess_control",
    .key_bytes = sizeof(struct lower_control_key),
    .build = build_control,
};

struct evaluation {
    const struct lower_patch_layout *patch;
    struct ir_value *patches, *patch_rows, *patch_lane, *coord[3];
    struct ir_value *outputs[SHADER_VERTEX_SLOTS];
};

static struct ir_value *evaluation_input(struct ir_builder *b, const struct evaluation *evaluation, uint32_t slot,
                                         struct ir_value *vertex)
{
    if (slot == SHADER_SLOT_PRIMITIVE_ID) {
        struct ir_value *ids = ir_load_lanes(b, IR_U32, evaluation->patches, offsetof(struct abi_primitive_rows, ids));
        return ir_shuffle(b, ids, evaluation->patch_lane);
    }
    if (slot - SHADER_SLOT_TESS_COORD < 3)
        return evaluation->coord[slot - SHADER_SLOT_TESS_COORD];
    if (slot == SHADER_SLOT_PATCH_VERTICES)
        return ir_u32(b, (uint32_t)evaluation->patch->vertex_count);
    if (slot >= SHADER_SLOT_RESOURCES)
        return lower_stage_input(b, slot);

    struct ir_value *row = patch_row(b, evaluation->patch, slot, vertex);
    if (!row)
        return ir_u32(b, 0);
    if (ir_is_constant(row))
        return ir_shuffle(b, lower_load_row(b, evaluation->patch_rows, row), evaluation->patch_lane);
    struct ir_address address = {.base = evaluation->patch_rows, .flags = IR_CONSTANT | IR_READABLE};
    address.offset = row_offset(b, row, evaluation->patch_lane);
    return ir_load(b, IR_U32, address);
}

static bool rewrite_evaluation(struct ir_builder *b, const struct ir_value *instr, struct ir_value *const *sources,
                               struct ir_value **results, void *context)
{
    struct evaluation *evaluation = context;
    const uint32_t slot = (uint32_t)instr->imm.bits;
    if (instr->op == IR_OP_input)
        results[0] = evaluation_input(b, evaluation, slot, sources[0]);
    else if (instr->op == IR_OP_output && slot < SHADER_VERTEX_SLOTS)
        evaluation->outputs[slot] = sources[1];
    return instr->op == IR_OP_input || instr->op == IR_OP_output;
}

static void build_evaluation(struct ir_builder *b, const struct lower_job *job)
{
    const struct lower_evaluation_key *key = job->key;
    struct evaluation evaluation = {.patch = &key->patch};
    evaluation.patches = LOWER_ARGUMENT(b, IR_U64, abi_evaluation_stage, patches);
    evaluation.patch_rows = LOWER_ARGUMENT(b, IR_U64, abi_evaluation_stage, patch_rows);
    struct ir_value *vertices = LOWER_ARGUMENT(b, IR_U64, abi_evaluation_stage, vertices);

    struct lower_vertex_loop loop;
    lower_push_vertices(b, &loop, &job->shader->info);
    evaluation.patch_lane = lower_load_row(b, LOWER_ARGUMENT(b, IR_U64, abi_evaluation_stage, patch_lanes), loop.row);
    evaluation.coord[0] = lower_load_row(b, LOWER_ARGUMENT(b, IR_U64, abi_evaluation_stage, u), loop.row);
    evaluation.coord[1] = lower_load_row(b, LOWER_ARGUMENT(b, IR_U64, abi_evaluation_stage, v), loop.row);
    evaluation.coord[2] = ir_u32(b, 0);
    if (key->triangles) {
        struct ir_value *rest = ir_fsub(b, ir_f32(b, 1), ir_as_f32(b, evaluation.coord[0]));
        evaluation.coord[2] = ir_as_u32(b, ir_fsub(b, rest, ir_as_f32(b, evaluation.coord[1])));
    }

    ir_inline(b, job->shader->body, rewrite_evaluation, &evaluation);
    lower_pop_vertices(b, &loop, &key->output, vertices, evaluation.outputs);
}

const struct lower_recipe lower_evaluation_recipe = {
    .name = "tess_evaluation",
    .key_bytes = sizeof(struct lower_evaluation_key),
    .build = build_evaluation,
};

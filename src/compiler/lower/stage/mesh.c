/* Task and mesh shaders: compute workgroups with outputs.
 *
 * Each output slot is a row with a word for each vertex or primitive, so invocations that write their own store whole
 * vectors. Once the workgroup has ended, the rows of vertices are turned into a batch's vertices. */
#include "compiler/lower/stage/mesh.h"
#include "compiler/lower/stage/compute.h"
#include "compiler/lower/stage/vertex_io.h"

#define ARGUMENT(b, type, member) LOWER_ARGUMENT(b, type, abi_mesh_stage, member)

struct mesh {
    struct lower_workgroup workgroup;
    struct row {
        struct ir_value *address; /* NULL: nothing reads the slot. */
        uint32_t length;
    } rows[SHADER_SLOT_INTERPOLATION];
};

static struct ir_address address_in(struct ir_builder *b, struct row row, struct ir_value *index)
{
    struct ir_address address = {row.address, ir_imul_imm(b, index, sizeof(uint32_t)), .flags = IR_OWNED};
    address.limit = ir_u32(b, row.length * sizeof(uint32_t));
    address.mask = ir_ult_imm(b, index, row.length);
    return address;
}

static struct ir_value *stage_input(struct ir_builder *b, uint32_t slot)
{
    switch (slot) {
    case SHADER_SLOT_PAYLOAD: return ARGUMENT(b, IR_U64, payload);
    case SHADER_SLOT_DRAW_INDEX: return ARGUMENT(b, IR_U32, draw_index);
    case SHADER_SLOT_VIEW_INDEX: return lower_stage_input(b, slot);
    default: return NULL;
    }
}

static bool connect(struct ir_builder *b, const struct ir_value *instr, struct ir_value *const *sources,
                    struct ir_value **results, void *context)
{
    const struct mesh *mesh = context;
    const uint32_t slot = (uint32_t)instr->imm.bits;
    if (instr->op == IR_OP_input)
        return (results[0] = stage_input(b, slot));
    if (instr->op != IR_OP_output && instr->op != IR_OP_read_back)
        return false;

    const struct row row = slot < ARRAY_COUNT(mesh->rows) ? mesh->rows[slot] : (struct row){0};
    if (instr->op == IR_OP_read_back)
        results[0] = row.address ? ir_load(b, IR_U32, address_in(b, row, sources[0])) : ir_u32(b, 0);
    else if (row.address)
        ir_store(b, address_in(b, row, sources[0]), sources[1]);
    return true;
}

static struct mesh *begin(struct ir_builder *b)
{
    struct mesh *mesh = UTIL_NEW(b->fn->arena, struct mesh, 1);
    struct ir_value *arguments = ir_parameter(b, ABI_PARAMETER_ARGUMENTS), *counts = ARGUMENT(b, IR_U64, counts);
    mesh->workgroup.resources = lower_stage_input(b, SHADER_SLOT_RESOURCES);
    mesh->workgroup.rewrite = connect;
    for (size_t axis = 0; axis < 3; axis++) {
        mesh->workgroup.workgroup_id[axis] =
            ir_load_field(b, IR_U32, arguments, offsetof(struct abi_mesh_stage, id) + 4 * axis);
        mesh->workgroup.workgroup_count[axis] =
            ir_load_field(b, IR_U32, arguments, offsetof(struct abi_mesh_stage, count) + 4 * axis);
        mesh->rows[SHADER_SLOT_MESH_COUNTS + axis] = (struct row){ir_iadd_imm(b, counts, (int64_t)(4 * axis)), 1};
    }
    return mesh;
}

static void build_task(struct ir_builder *b, const struct lower_job *job)
{
    lower_run_workgroup(b, job->shader, &begin(b)->workgroup);
}

static void place_primitives(struct ir_builder *b, struct mesh *mesh, const struct abi_vertex_layout *layout,
                             const struct shader_info *info)
{
    const int64_t row_bytes = 4 * (int64_t)lower_mesh_row_words(info->mesh.max_primitives);
    struct ir_value *rows = ARGUMENT(b, IR_U64, primitive_rows);
    for (uint32_t i = 0; i < ABI_MESH_SLOT_ROWS; i++)
        mesh->rows[SHADER_SLOT_MESH_INDICES + i] =
            (struct row){ir_iadd_imm(b, rows, i * row_bytes), info->mesh.max_primitives};
    for (uint32_t slot = 0, row = ABI_MESH_SLOT_ROWS; slot < SHADER_VERTEX_SLOTS; slot++) {
        if (info->mesh.per_primitive[slot] && abi_vertex_has(layout, slot))
            mesh->rows[slot] = (struct row){ir_iadd_imm(b, rows, row++ * row_bytes), info->mesh.max_primitives};
    }
}

/* The rows that stay in the routine: those of vertices, and any other that the shader itself reads. */
static void place_the_rest(struct ir_builder *b, struct mesh *mesh, const struct abi_vertex_layout *layout,
                           const struct shader *shader)
{
    const struct shader_info *info = &shader->info;
    struct shader_slots read_back = {0};
    IR_FOR_EACH(instr, shader->body) {
        if (instr->op == IR_OP_read_back)
            util_bit_set(read_back.bits, (uint32_t)instr->imm.bits);
    }

    uint32_t offsets_bytes[SHADER_VERTEX_SLOTS] = {0}, size_bytes = 0;
    for (uint32_t slot = 0; slot < SHADER_VERTEX_SLOTS; slot++) {
        const bool is_read = abi_vertex_has(layout, slot) || util_bit_test(read_back.bits, slot);
        if (mesh->rows[slot].address || !is_read || !util_bit_test(info->outputs.bits, slot))
            continue;
        mesh->rows[slot].length = info->mesh.per_primitive[slot] ? info->mesh.max_primitives : info->mesh.max_vertices;
        offsets_bytes[slot] = size_bytes;
        size_bytes += 4 * lower_mesh_row_words(mesh->rows[slot].length);
    }
    struct ir_value *memory = lower_shared_memory(b, size_bytes);
    for (uint32_t slot = 0; slot < SHADER_VERTEX_SLOTS; slot++) {
        if (mesh->rows[slot].length && !mesh->rows[slot].address)
            mesh->rows[slot].address = ir_iadd_imm(b, memory, offsets_bytes[slot]);
    }
}

static void store_vertices(struct ir_builder *b, const struct mesh *mesh, const struct abi_vertex_layout *layout,
                           const struct shader_info *info)
{
    const uint32_t stride_bytes = 4 * abi_vertex_stride_words(layout);
    struct ir_value *count = ir_load(b, IR_U32, (struct ir_address){mesh->rows[SHADER_SLOT_MESH_COUNTS].address});
    struct ir_value *vertices = ARGUMENT(b, IR_U64, vertices), *slots[SHADER_VERTEX_SLOTS] = {0};
    struct ir_for loop;
    struct ir_value *first =
        ir_push_for(b, &loop, ir_u32(b, 0), ir_umin_imm(b, count, info->mesh.max_vertices), ABI_LANES);
    struct ir_value *offset = ir_imul_imm(b, ir_iadd(b, first, ir_lane_index(b)), sizeof(uint32_t));
    for (uint32_t slot = 0; slot < SHADER_VERTEX_SLOTS; slot++) {
        if (mesh->rows[slot].address && !info->mesh.per_primitive[slot])
            slots[slot] = ir_load(
                b, IR_U32, (struct ir_address){mesh->rows[slot].address, offset, .flags = IR_OWNED | IR_READABLE});
    }
    struct ir_value *base = ir_iadd(b, vertices, ir_zext(b, ir_imul_imm(b, first, stride_bytes)));
    lower_store_vertex(b, layout, base, ir_imul_imm(b, ir_lane_index(b), stride_bytes), slots);
    ir_pop_for(b, &loop);
}

static void build_mesh(struct ir_builder *b, const struct lower_job *job)
{
    struct mesh *mesh = begin(b);
    place_primitives(b, mesh, job->key, &job->shader->info);
    place_the_rest(b, mesh, job->key, job->shader);
    lower_run_workgroup(b, job->shader, &mesh->workgroup);
    store_vertices(b, mesh, job->key, &job->shader->info);
}

const struct lower_recipe lower_task_recipe = {.name = "task", .build = build_task};
const struct lower_recipe lower_mesh_recipe = {
    .name = "mesh", .key_bytes = sizeof(struct abi_vertex_layout), .build = build_mesh};

/* Wraps a compute shader in loops over workgroups and their subgroups.
 *
 * Invocations fill subgroups in the order of their local index. The local ids are built so that as much of them as
 * possible is uniform, and carry their shapes: that is what turns a row of a tile into one vector access.
 *
 * A shader that works on images and cannot see its subgroups is the exception: each of them is a 4x4 stamp, in the
 * order in which images store one. */
#include "compiler/lower/stage/compute.h"
#include "abi/dispatch.h"
#include "format/layout.h"

/* The longest aligned run of lanes that no multiple of `period` splits. */
static uint32_t run_within(uint32_t period)
{
    return 1U << __builtin_ctz(period | ABI_LANES);
}

/* (local index / step) % size. */
static struct ir_value *local_id(struct ir_builder *b, const struct lower_workgroup *in, uint32_t step, uint32_t size,
                                 uint32_t invocations)
{
    if (size == 1)
        return ir_u32(b, 0);

    const uint32_t period = step * size;
    const bool wraps = period < invocations;
    struct ir_value *first_index = ir_imul_imm(b, in->subgroup_id, ABI_LANES);
    if (step % ABI_LANES == 0) {
        struct ir_value *id = ir_udiv_imm(b, first_index, step);
        return wraps ? ir_umod_imm(b, id, size) : id;
    }
    if (step == 1 && (!wraps || size % ABI_LANES == 0)) {
        struct ir_value *first_id = wraps ? ir_umod_imm(b, first_index, size) : first_index;
        return ir_iadd(b, first_id, ir_lane_index(b));
    }

    struct ir_value *id = ir_udiv_imm(b, ABI_LANES % period == 0 ? ir_lane_index(b) : in->local_index, step);
    if (wraps)
        id = ir_umod_imm(b, id, size);
    const struct ir_shape shape = {.run = run_within(step == 1 ? size : step), .stride = step == 1};
    return shape.run > 1 ? ir_assume(b, id, shape) : id;
}

static bool prefers_stamps(const struct shader *shader)
{
    const struct shader_info *info = &shader->info;
    if (info->uses_subgroups || info->workgroup.quads || info->workgroup.shared_bytes ||
        info->workgroup.size[0] % FORMAT_STAMP_SIZE || info->workgroup.size[1] % FORMAT_STAMP_SIZE)
        return false;
    uint32_t image_count = 0, buffer_count = 0;
    IR_FOR_EACH(instr, shader->body) {
        image_count += instr->op == IR_OP_image;
        buffer_count += instr->op == IR_OP_store || (instr->op == IR_OP_load && !ir_is_pure(instr));
    }
    return image_count > buffer_count;
}

static void index_from_ids(struct ir_builder *b, const uint32_t size[3], struct lower_workgroup *in)
{
    struct ir_value *row = ir_iadd(b, ir_imul_imm(b, in->local_id[2], size[1]), in->local_id[1]);
    in->local_index = ir_iadd(b, ir_imul_imm(b, row, size[0]), in->local_id[0]);
}

static void place_in_stamps(struct ir_builder *b, const uint32_t size[3], struct lower_workgroup *in)
{
    uint32_t places[2][ABI_LANES];
    for (uint32_t y = 0; y < FORMAT_STAMP_SIZE; y++) {
        for (uint32_t x = 0; x < FORMAT_STAMP_SIZE; x++) {
            places[0][format_tiled_x(x) + format_tiled_y(y)] = x;
            places[1][format_tiled_x(x) + format_tiled_y(y)] = y;
        }
    }

    struct ir_value *stamp = in->subgroup_id;
    for (uint32_t axis = 0; axis < 2; axis++) {
        const uint32_t stamps = size[axis] / FORMAT_STAMP_SIZE;
        struct ir_value *first = ir_imul_imm(b, ir_umod_imm(b, stamp, stamps), FORMAT_STAMP_SIZE);
        in->local_id[axis] = ir_iadd(b, first, ir_lane_constants(b, IR_U32, places[axis]));
        stamp = ir_udiv_imm(b, stamp, stamps);
    }
    in->local_id[2] = size[2] > 1 ? stamp : ir_u32(b, 0);
    index_from_ids(b, size, in);
}

/* Each four lanes are a square, as in a fragment shader, and the squares are in the order of their rows. */
static void place_in_quads(struct ir_builder *b, const uint32_t size[3], struct lower_workgroup *in)
{
    struct ir_value *quad = ir_ushr_imm(b, in->local_index, 2);
    for (uint32_t axis = 0; axis < 2; axis++) {
        struct ir_value *first = ir_imul_imm(b, ir_umod_imm(b, quad, size[axis] / 2), 2);
        in->local_id[axis] = ir_iadd(b, first, ir_ubits(b, ir_lane_index(b), axis, 1));
        quad = ir_udiv_imm(b, quad, size[axis] / 2);
    }
    in->local_id[2] = quad;
    index_from_ids(b, size, in);
}

static bool give_input(struct ir_builder *b, const struct ir_value *instr, struct ir_value *const *sources,
                       struct ir_value **results, void *context)
{
    struct lower_workgroup *in = context;
    if (in->rewrite && in->rewrite(b, instr, sources, results, in))
        return true;
    if (instr->op != IR_OP_input)
        return false;
    const uint32_t slot = (uint32_t)instr->imm.bits;
    if (slot - SHADER_SLOT_WORKGROUP_ID < 3)
        results[0] = in->workgroup_id[slot - SHADER_SLOT_WORKGROUP_ID];
    else if (slot - SHADER_SLOT_WORKGROUP_COUNT < 3)
        results[0] = in->workgroup_count[slot - SHADER_SLOT_WORKGROUP_COUNT];
    else if (slot - SHADER_SLOT_LOCAL_ID < 3)
        results[0] = in->local_id[slot - SHADER_SLOT_LOCAL_ID];
    else if (slot == SHADER_SLOT_LOCAL_INDEX || slot == SHADER_SLOT_INVOCATION_ID)
        results[0] = in->local_index;
    else if (slot == SHADER_SLOT_SUBGROUP_ID)
        results[0] = in->subgroup_id;
    else if (slot == SHADER_SLOT_RESOURCES)
        results[0] = in->resources;
    else if (slot == SHADER_SLOT_SHARED_MEMORY)
        results[0] = in->shared_memory;
    else
        results[0] = ir_constant(b, instr->type, 0);
    return true;
}

struct ir_value *lower_shared_memory(struct ir_builder *b, uint32_t size_bytes)
{
    enum { VECTOR_BYTES = 4 * ABI_LANES, STEP_BYTES = 4 * VECTOR_BYTES };
    if (!size_bytes)
        return ir_u64(b, 0);

    size_bytes = (uint32_t)util_align(size_bytes, STEP_BYTES);
    struct ir_value *memory = ir_scratch(b, size_bytes);
    struct ir_for loop;
    struct ir_value *offset = ir_push_for(b, &loop, ir_u32(b, 0), ir_u32(b, size_bytes), STEP_BYTES);
    struct ir_value *base = ir_iadd(b, memory, ir_zext(b, offset));
    for (uint32_t at = 0; at < STEP_BYTES; at += VECTOR_BYTES)
        ir_store_all_lanes(b, base, at, ir_u32(b, 0));
    ir_pop_for(b, &loop);
    return memory;
}

void lower_run_workgroup(struct ir_builder *b, const struct shader *shader, struct lower_workgroup *in)
{
    const uint32_t *size = shader->info.workgroup.size;
    const uint32_t invocations = size[0] * size[1] * size[2];

    in->shared_memory = lower_shared_memory(b, shader->info.workgroup.shared_bytes);
    in->subgroup_id = ir_push_subgroups(b, DIV_ROUND_UP(invocations, ABI_LANES));
    struct ir_value *first_index = ir_imul_imm(b, in->subgroup_id, ABI_LANES);
    in->local_index = ir_iadd(b, first_index, ir_lane_index(b));
    for (uint32_t axis = 0, step = 1; axis < 3; step *= size[axis++])
        in->local_id[axis] = local_id(b, in, step, size[axis], invocations);
    if (prefers_stamps(shader))
        place_in_stamps(b, size, in);
    else if (shader->info.workgroup.quads == SHADER_SQUARE_QUADS)
        place_in_quads(b, size, in);

    const bool partial = invocations % ABI_LANES != 0;
    if (partial)
        ir_push_if(b, ir_ult_imm(b, in->local_index, invocations));
    ir_inline(b, shader->body, give_input, in);
    if (partial)
        ir_pop(b);
    ir_pop(b);
}

static void build_compute(struct ir_builder *b, const struct lower_job *job)
{
    struct ir_value *arguments = ir_parameter(b, ABI_PARAMETER_ARGUMENTS);
    struct lower_workgroup in = {.resources =
                                     ir_load_field(b, IR_U64, arguments, offsetof(struct abi_dispatch, resources))};
    for (size_t axis = 0; axis < 3; axis++) {
        in.workgroup_id[axis] = ir_load_field(b, IR_U32, arguments, offsetof(struct abi_dispatch, first) + 4 * axis);
        in.workgroup_count[axis] = ir_load_field(b, IR_U32, arguments, offsetof(struct abi_dispatch, count) + 4 * axis);
    }

    struct ir_value *end_x = ir_load_field(b, IR_U32, arguments, offsetof(struct abi_dispatch, end_x));
    struct ir_for row;
    in.workgroup_id[0] = ir_push_for(b, &row, in.workgroup_id[0], end_x, 1);
    lower_run_workgroup(b, job->shader, &in);
    ir_pop_for(b, &row);
}

const struct lower_recipe lower_compute_recipe = {.name = "compute", .build = build_compute};

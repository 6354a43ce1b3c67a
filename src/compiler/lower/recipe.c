/* The two ways to run a vertex or fragment shader's body. Fused, it is inlined with the recipe's values in place of
 * its inputs. Otherwise both halves meet in a frame: a row of 16 lanes for each input that the body reads, then one for
 * each output. The layout follows from the shader's info alone, so either half can be compiled without the other. */
#include "compiler/lower/recipe.h"

enum { ROW_BYTES = ABI_LANES * sizeof(uint32_t) };

struct frame {
    const struct shader_info *info;
    struct ir_value *address;
};

static uint32_t input_offset(const struct shader_info *info, uint32_t slot)
{
    return ROW_BYTES * util_bit_rank(info->inputs.bits, slot);
}

static uint32_t output_offset(const struct shader_info *info, uint32_t slot)
{
    return input_offset(info, SHADER_SLOT_COUNT) + ROW_BYTES * util_bit_rank(info->outputs.bits, slot);
}

static struct ir_value *input_value(struct ir_builder *b, const struct lower_io *io, uint32_t slot)
{
    enum ir_type type = shader_slot_type(slot);
    return io->inputs[slot] ? ir_bitcast(b, io->inputs[slot], type) : ir_constant(b, type, 0);
}

static bool connect_to_values(struct ir_builder *b, const struct ir_value *instr, struct ir_value *const *sources,
                              struct ir_value **results, void *context)
{
    struct lower_io *io = context;
    if (instr->op == IR_OP_input)
        results[0] = input_value(b, io, (uint32_t)instr->imm.bits);
    else if (instr->op == IR_OP_output)
        io->outputs[instr->imm.bits] = sources[1];
    return instr->op == IR_OP_input || instr->op == IR_OP_output;
}

static bool connect_to_frame(struct ir_builder *b, const struct ir_value *instr, struct ir_value *const *sources,
                             struct ir_value **results, void *context)
{
    const struct frame *frame = context;
    uint32_t slot = (uint32_t)instr->imm.bits;
    if (instr->op == IR_OP_input && shader_slot_is_uniform(slot))
        results[0] = ir_load_field(b, instr->type, frame->address, input_offset(frame->info, slot));
    else if (instr->op == IR_OP_input)
        results[0] = ir_load_lanes(b, instr->type, frame->address, input_offset(frame->info, slot));
    else if (instr->op == IR_OP_output)
        ir_store_all_lanes(b, frame->address, output_offset(frame->info, slot), sources[1]);
    return instr->op == IR_OP_input || instr->op == IR_OP_output;
}

static void call_body(struct ir_builder *b, const struct shader_info *info, struct lower_io *io)
{
    struct ir_value *frame = ir_scratch(b, output_offset(info, SHADER_SLOT_COUNT));
    for (uint32_t slot = 0; slot < SHADER_SLOT_COUNT; slot++) {
        if (!util_bit_test(info->inputs.bits, slot))
            continue;
        struct ir_value *value = input_value(b, io, slot), *offset = ir_u32(b, input_offset(info, slot));
        if (shader_slot_is_uniform(slot))
            ir_store(b, (struct ir_address){.base = frame, .offset = offset, .flags = IR_OWNED}, value);
        else
            ir_store_all_lanes(b, frame, input_offset(info, slot), value);
    }
    ir_call(b, ABI_SERVICE_RUN_BODY, frame, NULL);
    for (uint32_t slot = 0; slot < SHADER_SLOT_COUNT; slot++) {
        if (util_bit_test(info->outputs.bits, slot))
            io->outputs[slot] = ir_load_lanes(b, IR_U32, frame, output_offset(info, slot));
    }
}

void lower_run_body(struct ir_builder *b, const struct lower_job *job, struct lower_io *io)
{
    memset(io->outputs, 0, sizeof(io->outputs));
    if (job->fused)
        ir_inline(b, job->shader->body, connect_to_values, io);
    else
        call_body(b, &job->shader->info, io);
}

void lower_body_routine(struct ir_builder *b, const struct shader *shader)
{
    b->fn->masked_entry = true;
    ir_inline(b, shader->body, connect_to_frame,
              &(struct frame){&shader->info, ir_parameter(b, ABI_PARAMETER_ARGUMENTS)});
}

static bool connect_to_caller(struct ir_builder *b, const struct ir_value *instr, struct ir_value *const *sources,
                              struct ir_value **results, void *context)
{
    if (instr->op == IR_OP_input)
        results[0] = ir_load_field(b, IR_U64, ir_parameter(b, ABI_PARAMETER_ARGUMENTS),
                                   offsetof(struct shader_frame, resources));
    return instr->op == IR_OP_input;
}

static void build_function(struct ir_builder *b, const struct lower_job *job)
{
    b->fn->masked_entry = true;
    ir_inline(b, job->shader->body, connect_to_caller, NULL);
}

const struct lower_recipe lower_function_recipe = {
    .name = "function",
    .key_bytes = sizeof(uint32_t),
    .build = build_function,
};

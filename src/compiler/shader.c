#include "compiler/shader.h"
#include "compiler/passes/passes.h"

struct ir_value *shader_input(struct ir_builder *b, uint32_t slot, struct ir_value *vertex)
{
    assert(slot < SHADER_SLOT_COUNT);
    if (!vertex)
        vertex = ir_u32(b, 0);
    return ir_emit(b, IR_OP_input, shader_slot_type(slot), (union ir_immediate){slot}, 1, &vertex);
}

void shader_output(struct ir_builder *b, uint32_t slot, struct ir_value *vertex, struct ir_value *value)
{
    assert(slot < SHADER_SLOT_COUNT);
    struct ir_value *word = ir_bitcast(b, value, IR_U32);
    struct ir_value *sources[] = {vertex ? vertex : ir_u32(b, 0), word};
    ir_emit(b, IR_OP_output, IR_VOID, (union ir_immediate){slot}, 2, sources);
}

enum { IMAGE_OR_LOOP_COST = 100, LONG_COST = 200, VERY_LONG_COST = 700 }; /* In plain instructions. */

void shader_finish(struct shader *shader)
{
    struct shader_info *info = &shader->info;
    shader->body = ir_optimize(shader->body);
    uint64_t cost = 0;
    IR_FOR_EACH(instr, shader->body) {
        if (instr->op == IR_OP_input)
            util_bit_set(info->inputs.bits, (uint32_t)instr->imm.bits);
        if (instr->op == IR_OP_output || instr->op == IR_OP_read_back)
            util_bit_set(info->outputs.bits, (uint32_t)instr->imm.bits);
        info->has_barrier |= instr->op == IR_OP_barrier;
        info->has_unbounded_loop |= instr->op == IR_OP_loop && instr->imm.bits == IR_LOOP_UNBOUNDED;
        cost += instr->op == IR_OP_image || instr->op == IR_OP_loop ? IMAGE_OR_LOOP_COST : 1;
    }
    info->length = cost > VERY_LONG_COST ? SHADER_VERY_LONG : cost > LONG_COST ? SHADER_LONG : SHADER_SHORT;
}

/* Loads whose lanes are often near each other, as where a workgroup filters a tile in shared memory.
 *
 * If every lane's word is among the 16 from the first lane's on, one contiguous load and a shuffle fetch them, in about
 * a third of the time of 16 single loads. Each of those words is checked against the limit as the lane's own would be.
 */
#include "compiler/passes/steps.h"

bool ir_suits_window(const struct ir_value *load)
{
    const struct ir_access access = load->imm.access;
    const uint32_t needed = IR_OFTEN_NEAR | IR_BOUNDED | IR_READABLE;
    return (access.flags & (needed | IR_VOLATILE)) == needed && access.bytes == 4 && access.count == 1 &&
           load->src[IR_SOURCE_OFFSET]->shape.run == 1 && ir_shape_is_uniform(load->src[IR_SOURCE_BASE]->shape) &&
           ir_shape_is_uniform(load->src[IR_SOURCE_LIMIT]->shape);
}

struct ir_value *ir_load_through_window(struct ir_builder *b, const struct ir_value *load,
                                        struct ir_value *const *sources)
{
    const struct ir_address scattered = {sources[IR_SOURCE_BASE], sources[IR_SOURCE_OFFSET], sources[IR_SOURCE_LIMIT],
                                         sources[IR_SOURCE_MASK], load->imm.access.flags};
    struct ir_value *first = ir_shuffle(b, scattered.offset, ir_u32(b, 0));
    struct ir_value *distance = ir_isub(b, scattered.offset, first);
    struct ir_value *is_within = ir_ieq_imm(b, ir_iand_imm(b, distance, ~(4 * (ABI_LANES - 1))), 0);
    struct ir_value *result = ir_variable(b, load->type);

    ir_push_if(b, ir_ieq_imm(b, ir_lane_bits(b, is_within), ABI_ALL_LANES));
    struct ir_address window = scattered;
    window.offset = ir_iadd(b, ir_ishl_imm(b, ir_lane_index(b), 2), first);
    window.mask = NULL;
    struct ir_value *picked = ir_shuffle(b, ir_load(b, load->type, window), ir_ushr_imm(b, distance, 2));
    ir_set(b, result, ir_select(b, scattered.mask, picked, ir_constant(b, load->type, 0)));
    ir_push_else(b);
    ir_set(b, result, ir_load(b, load->type, scattered));
    ir_pop(b);
    return ir_get(b, result);
}

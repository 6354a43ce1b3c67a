/* Vertices move four words at a time, which the back ends turn into whole-vector accesses and a transposition. The
 * loads are pure, so those of a vector's four components become one. */
#include "compiler/lower/stage/vertex_io.h"

struct ir_value *lower_stage_input(struct ir_builder *b, uint32_t slot)
{
    if (slot == SHADER_SLOT_RESOURCES)
        return LOWER_ARGUMENT(b, IR_U64, abi_stage, resources);
    if (slot == SHADER_SLOT_VIEW_INDEX)
        return LOWER_ARGUMENT(b, IR_U32, abi_stage, view_index);
    return ir_constant(b, shader_slot_type(slot), 0);
}

struct ir_value *lower_load_row(struct ir_builder *b, struct ir_value *rows, struct ir_value *row)
{
    struct ir_value *row_offset = ir_imul_imm(b, row, ABI_ROW_BYTES);
    struct ir_value *offset = ir_iadd(b, row_offset, ir_imul_imm(b, ir_lane_index(b), 4));
    return ir_load(b, IR_U32, (struct ir_address){.base = rows, .offset = offset, .flags = IR_CONSTANT | IR_READABLE});
}

struct ir_value *lower_load_corner(struct ir_builder *b, const struct lower_corners *corners, struct ir_value *corner,
                                   uint32_t slot)
{
    if (!abi_vertex_has(corners->layout, slot))
        return ir_u32(b, 0);

    const uint32_t word = abi_vertex_word(corners->layout, slot);
    struct ir_value *rows = ir_iadd_imm(b, corners->primitives, offsetof(struct abi_primitive_rows, corner_offsets));
    struct ir_value *offset = lower_load_row(b, rows, ir_umin(b, corner, corners->last_corner));
    struct ir_value *base = ir_iadd_imm(b, corners->vertices, 4 * (int64_t)(word & ~3U));
    struct ir_value *words[4];
    ir_load_words(b, 4, (struct ir_address){.base = base, .offset = offset, .flags = IR_CONSTANT | IR_READABLE}, words);
    return words[word % 4];
}

void lower_store_vertex(struct ir_builder *b, const struct abi_vertex_layout *layout, struct ir_value *base,
                        struct ir_value *offset, struct ir_value *const slots[SHADER_VERTEX_SLOTS])
{
    const uint32_t stride_words = abi_vertex_stride_words(layout);
    struct ir_value *words[SHADER_VERTEX_SLOTS + 3];
    for (uint32_t word = 0; word < stride_words; word++)
        words[word] = ir_u32(b, 0);
    for (uint32_t slot = 0; slot < SHADER_VERTEX_SLOTS; slot++) {
        if (slots[slot] && abi_vertex_has(layout, slot))
            words[abi_vertex_word(layout, slot)] = slots[slot];
    }

    for (uint32_t word = 0; word < stride_words; word += 4) {
        struct ir_value *at = ir_iadd_imm(b, base, 4 * (int64_t)word);
        ir_store_words(b, 4, (struct ir_address){.base = at, .offset = offset}, words + word);
    }
}

void lower_push_vertices(struct ir_builder *b, struct lower_vertex_loop *loop, const struct shader_info *info)
{
    struct ir_value *count = LOWER_ARGUMENT(b, IR_U32, abi_stage, count);
    struct ir_value *first = ir_push_for(b, &loop->rows, ir_u32(b, 0), count, ABI_LANES);
    loop->row = ir_udiv_imm(b, first, ABI_LANES);
    loop->masked = info->has_side_effects || info->uses_subgroups;
    if (loop->masked)
        ir_push_if(b, ir_ult(b, ir_iadd(b, first, ir_lane_index(b)), count));
}

void lower_pop_vertices(struct ir_builder *b, const struct lower_vertex_loop *loop,
                        const struct abi_vertex_layout *layout, struct ir_value *vertices,
                        struct ir_value *const slots[SHADER_VERTEX_SLOTS])
{
    const uint32_t stride_bytes = 4 * abi_vertex_stride_words(layout);
    struct ir_value *base = ir_iadd(b, vertices, ir_zext(b, ir_imul_imm(b, loop->rows.index, stride_bytes)));
    lower_store_vertex(b, layout, base, ir_imul_imm(b, ir_lane_index(b), stride_bytes), slots);
    if (loop->masked)
        ir_pop(b);
    ir_pop_for(b, &loop->rows);
}

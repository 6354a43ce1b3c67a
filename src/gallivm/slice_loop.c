/* A stage as a loop over slices; see stages.h.
 *
 * Inside, each value has one slice and no shape, so the usual code for an instruction applies as it is. Uniform values
 * are the same in every slice. All others enter and leave through slots on the stack, which the loop indexes. */
#include "gallivm/flow.h"
#include "gallivm/sweep.h"

enum { MAX_LASTING_SLOTS = 512 };

static LLVMValueRef new_slot(struct gallivm *g, enum ir_type type)
{
    LLVMValueRef slot = gallivm_alloca(g, LLVMArrayType2(g->i8, (uint64_t)ABI_LANES * ir_type_bytes(type)));
    LLVMSetAlignment(slot, 4 * g->width);
    return slot;
}

static void take_shared_slot(struct gallivm_sweep *s, struct gallivm_value *value, uint32_t stretch)
{
    if (s->shared_slot_stretch != stretch)
        s->shared_slots_taken[0] = s->shared_slots_taken[1] = 0;
    s->shared_slot_stretch = value->slot_stretch = stretch;
    bool wide = ir_type_bytes(value->type) == 8;
    LLVMValueRef *slot = &s->shared_slots[wide][s->shared_slots_taken[wide]++];
    value->slot = *slot = *slot ? *slot : new_slot(s->g, value->type);
}

static LLVMValueRef slice_in_slot(struct gallivm *g, const struct gallivm_value *value, LLVMValueRef offset_of_words)
{
    LLVMValueRef pointer = gallivm_advance(g, value->slot, offset_of_words);
    return ir_type_bytes(value->type) == 8 ? gallivm_advance(g, pointer, offset_of_words) : pointer;
}

static void write_slot(struct gallivm *g, const struct gallivm_value *value, LLVMValueRef offset_of_words,
                       LLVMValueRef slice)
{
    LLVMSetAlignment(LLVMBuildStore(g->b, slice, slice_in_slot(g, value, offset_of_words)), 4 * g->width);
}

static LLVMValueRef read_slot(struct gallivm *g, const struct gallivm_value *value, LLVMValueRef offset_of_words)
{
    LLVMValueRef slice =
        LLVMBuildLoad2(g->b, gallivm_slice_type(g, value->type), slice_in_slot(g, value, offset_of_words), "");
    LLVMSetAlignment(slice, 4 * g->width);
    return slice;
}

/* Makes a value from outside a loop over slices readable in it. One from another block is written where it is defined,
 * which may be outside of the function's own loops. */
static void hand_in(struct gallivm_sweep *s, uint32_t source, const struct gallivm_placement *user)
{
    struct gallivm *g = s->g;
    struct gallivm_value *value = &s->values[source];
    gallivm_slice(g, value, 0);
    if (gallivm_is_uniform(value) || (value->slot && (!value->slot_stretch || value->slot_stretch == user->stretch)))
        return;
    LLVMBasicBlockRef here = LLVMGetInsertBlock(g->b);
    if (s->stages.placements[source].block != user->block && s->lasting_slot_count < MAX_LASTING_SLOTS) {
        s->lasting_slot_count++;
        value->slot = new_slot(g, value->type);
        value->slot_stretch = 0;
        LLVMPositionBuilderBefore(g->b, LLVMGetBasicBlockTerminator(value->block));
    } else {
        take_shared_slot(s, value, user->stretch);
    }
    GALLIVM_FOR_EACH_SLICE(g, slice)
        write_slot(g, value, gallivm_u64(g, UINT64_C(4) * g->width * slice), value->slices[slice]);
    LLVMPositionBuilderAtEnd(g->b, here);
}

static void emit_for_one_slice(struct gallivm_sweep *s, uint32_t at, LLVMValueRef offset_of_words)
{
    const struct ir_flat_instr *instr = &ir_flat_instrs(s->flat)[at];
    struct gallivm_value *sources[IR_FLAT_MAX_SOURCES], handed_in[IR_FLAT_MAX_SOURCES], *result = &s->values[at];
    gallivm_find_sources(s, at, sources);
    for (uint32_t i = 0; i < instr->source_count; i++) {
        if (gallivm_is_uniform(sources[i]) || gallivm_same_loop(&s->stages, at, ir_flat_sources(s->flat, instr)[i]))
            continue;
        handed_in[i] =
            (struct gallivm_value){sources[i]->type, IR_VARYING, {read_slot(s->g, sources[i], offset_of_words)}};
        sources[i] = &handed_in[i];
    }
    result->shape = IR_VARYING;
    gallivm_emit_instr(s, instr, sources, result);
    if (result->operand == &handed_in[0]) {
        result->operand = NULL;
        result->addend = 0;
    }
    if (s->stages.placements[at].escapes) {
        take_shared_slot(s, result, s->stages.placements[at].stretch);
        write_slot(s->g, result, offset_of_words, result->slices[0]);
    }
}

static void hand_out(struct gallivm_sweep *s, uint32_t at)
{
    struct gallivm_value *value = &s->values[at];
    *value = (struct gallivm_value){value->type, ir_flat_instrs(s->flat)[at].shape, .slot = value->slot,
                                    .slot_stretch = value->slot_stretch};
    GALLIVM_FOR_EACH_SLICE(s->g, slice)
        value->slices[slice] = read_slot(s->g, value, gallivm_u64(s->g, UINT64_C(4) * s->g->width * slice));
    gallivm_finish_value(s->g, value);
}

uint32_t gallivm_emit_slice_loop(struct gallivm_sweep *s, uint32_t first)
{
    struct gallivm *g = s->g;
    const uint32_t *order = s->stages.order;
    uint32_t end = first;
    for (; gallivm_same_loop(&s->stages, order[first], order[end]); end++) {
        const struct ir_flat_instr *instr = &ir_flat_instrs(s->flat)[order[end]];
        for (uint32_t i = 0; i < instr->source_count; i++) {
            uint32_t source = ir_flat_sources(s->flat, instr)[i];
            if (!gallivm_same_loop(&s->stages, order[first], source))
                hand_in(s, source, &s->stages.placements[order[first]]);
        }
    }

    struct gallivm_slice_loop loop = gallivm_for_each_slice(g);
    for (uint32_t place = first; place < end; place++)
        emit_for_one_slice(s, order[place], loop.offset_of_words);
    gallivm_next_slice(g, &loop);

    for (uint32_t place = first; place < end; place++) {
        if (s->stages.placements[order[place]].escapes)
            hand_out(s, order[place]);
    }
    return end;
}

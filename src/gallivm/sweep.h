/* The walk over a blob that builds its LLVM function. */
#pragma once
#include "gallivm/soa.h"
#include "gallivm/stages.h"
#include "soa/phis.h"

struct gallivm_sweep {
    struct gallivm *g;
    const struct ir_flat *flat;
    struct gallivm_value *values;
    struct soa_phi *phis;
    struct gallivm_value *next_members;
    LLVMValueRef data;
    LLVMBasicBlockRef block;
    uint32_t block_length; /* Its table operations so far. */

    struct gallivm_stages stages;
    LLVMValueRef *shared_slots[2]; /* For values of 32 and of 64 bits. Each stretch uses them anew. */
    uint32_t shared_slots_taken[2], shared_slot_stretch, lasting_slot_count;
};

void gallivm_find_sources(const struct gallivm_sweep *s, uint32_t at,
                          struct gallivm_value *sources[IR_FLAT_MAX_SOURCES]);
/* Any instruction but control flow. */
void gallivm_emit_instr(struct gallivm_sweep *s, const struct ir_flat_instr *instr,
                        struct gallivm_value *const *sources, struct gallivm_value *result);
/* Marks a value as defined here, and gives it the starts that its shape calls for. */
void gallivm_finish_value(struct gallivm *g, struct gallivm_value *value);

/* Emits the loop over slices that starts at this place in the order, and returns the place after it. */
uint32_t gallivm_emit_slice_loop(struct gallivm_sweep *s, uint32_t first);

/* Orders a blob's instructions so that long stretches of them can run one slice at a time, in a loop.
 *
 * Where a value takes several registers, such a loop is half the code or less. It compiles in about that much less
 * time, fits the processor's caches of decoded instructions, and has more registers for each value. */
#pragma once
#include "compiler/ir/flat.h"

struct gallivm_stages {
    uint32_t *order; /* The instructions, as they are to be emitted. A loop's are adjacent. */
    struct gallivm_placement {
        uint32_t block;   /* Its label. */
        uint32_t stretch; /* The first instruction of the stretch without effects that it is in. */
        uint32_t stage;   /* Odd if it can work on one slice alone. Stages run in ascending order. */
        bool in_loop;     /* With the rest of its stretch's stage. */
        bool escapes;     /* Is used outside of that loop. */
    } *placements;
};

/* Returns false when there is no memory. */
MUST_USE bool gallivm_find_stages(const struct ir_flat *flat, uint32_t slice_lanes, struct gallivm_stages *stages);
void gallivm_free_stages(struct gallivm_stages *stages);

static inline bool gallivm_same_loop(const struct gallivm_stages *stages, uint32_t a, uint32_t b)
{
    const struct gallivm_placement *first = &stages->placements[a], *second = &stages->placements[b];
    return first->in_loop && first->stretch == second->stretch && first->stage == second->stage;
}

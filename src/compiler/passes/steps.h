/* The steps of ir_compile(), in its order. */
#pragma once
#include "compiler/ir/clone.h"
#include "compiler/passes/passes.h"

/* Removes, in place, what no effect depends on. */
void ir_remove_dead_code(struct ir_function *fn);

/* Moves pure instructions, in place, out of the loops that they do not depend on. */
void ir_hoist_invariants(struct ir_function *fn);

/* What divergence analysis finds out about an opener. */
enum ir_divergence {
    /* Lanes may wait at its end while others still run inside. For `if`: its condition is not uniform. */
    IR_DIVERGES = 1 << 0,
    /* Lanes may leave it for the end of an outer construct while others go on. */
    IR_LEAKS = 1 << 1,
    /* For `break` and `set`: some lanes that could reach its target or see its variable are waiting elsewhere. */
    IR_PARTIAL = 1 << 2,
};

/* Fills every value's shape. Returns enum ir_divergence for each id. */
uint8_t *ir_find_shapes(struct ir_function *fn);

/* Turns divergent control flow into masks. Afterwards every lane runs every instruction that any lane runs.
 * `literal` is the builder's. */
struct ir_function *ir_flatten(struct ir_function *fn, bool literal);

/* For flattening, once shapes are known: whether a load is worth a test for lanes that are near each other, and that
 * test with both ways to load, on the copies of its sources. */
bool ir_suits_window(const struct ir_value *load);
struct ir_value *ir_load_through_window(struct ir_builder *b, const struct ir_value *load,
                                        struct ir_value *const *sources);

/* Also for flattening: emits one load for this one and those after it that read the next bytes, and records the copies
 * of them all. Returns false if there are none, or it would not pay. */
bool ir_merge_loads(struct ir_cloner *cloner, const struct ir_value *load, struct ir_value *const *sources);

/* After flattening: keeps what lives across a barrier in its subgroup's own memory. The result has its shapes. */
struct ir_function *ir_save_across_barriers(struct ir_function *fn);

/* Turns scopes into basic blocks, and barriers into a round over the subgroups. */
struct ir_flat *ir_linearize(struct ir_function *fn);

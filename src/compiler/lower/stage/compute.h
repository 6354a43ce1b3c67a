/* The compute stage. */
#pragma once
#include "compiler/lower/recipe.h"

/* It has no key, and its arguments are a struct abi_dispatch. */
extern const struct lower_recipe lower_compute_recipe;

/* A workgroup's memory. It is zero, so a shader that reads before it writes still gives the same bytes on any thread.
 */
struct ir_value *lower_shared_memory(struct ir_builder *b, uint32_t size_bytes);

/* One workgroup of any stage that has them. The caller gives the first four members. */
struct lower_workgroup {
    struct ir_value *resources, *workgroup_id[3], *workgroup_count[3];
    ir_rewrite_fn *rewrite; /* Sees the body first, with this struct as its context. It may be NULL. */

    struct ir_value *shared_memory;
    struct ir_value *subgroup_id, *local_index, *local_id[3];
};

void lower_run_workgroup(struct ir_builder *b, const struct shader *shader, struct lower_workgroup *in);

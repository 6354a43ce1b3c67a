/* The compute stage. */
#pragma once
#include "compiler/lower/recipe.h"

/* It has no key, and its arguments are a struct abi_dispatch. */
extern const struct lower_recipe lower_compute_recipe;

/* A workgroup's memory. It is zero, so a shader that reads before it writes still gives the same bytes on any thread.
 */
struct ir_value *lower_shared_memory(struct ir_builder *b, uint32_t size_bytes);

/* The task and mesh stages. The arguments of both are a struct abi_mesh_stage. */
#pragma once
#include "abi/batch.h"
#include "abi/mesh.h"
#include "compiler/lower/recipe.h"

/* It has no key. */
extern const struct lower_recipe lower_task_recipe;
/* Its key is a struct abi_vertex_layout. The vertices have zero in the slots of primitives. */
extern const struct lower_recipe lower_mesh_recipe;

static inline uint32_t lower_mesh_row_words(uint32_t count)
{
    return (uint32_t)util_align(MAX(count, 1), ABI_LANES);
}

/* The two programmable stages of tessellation. */
#pragma once
#include "abi/geometry.h"
#include "compiler/lower/recipe.h"

UTIL_BYTES_BEGIN
/* Which rows a control shader writes; abi/geometry.h gives their order. */
struct lower_patch_layout {
    uint64_t vertex_slots[UTIL_BITSET_WORDS(SHADER_VERTEX_SLOTS)];
    uint64_t patch_slots[UTIL_BITSET_WORDS(SHADER_GENERIC_SLOTS)];
    uint64_t vertex_count;
};

struct lower_control_key {
    struct abi_vertex_layout input;
    struct lower_patch_layout patch;
};

struct lower_evaluation_key {
    struct lower_patch_layout patch;
    struct abi_vertex_layout output;
    uint64_t triangles; /* The domain has a third coordinate. */
};
UTIL_BYTES_END

struct lower_patch_layout lower_patch_layout(const struct shader_info *control, uint32_t vertex_count);
uint32_t lower_patch_row_count(const struct lower_patch_layout *layout);

/* Their arguments are a struct abi_control_stage and a struct abi_evaluation_stage. */
extern const struct lower_recipe lower_control_recipe, lower_evaluation_recipe;

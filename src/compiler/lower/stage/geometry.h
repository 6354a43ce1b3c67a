/* The geometry stage. */
#pragma once
#include "abi/geometry.h"
#include "compiler/lower/recipe.h"

UTIL_BYTES_BEGIN
struct lower_geometry_key {
    struct abi_vertex_layout input, output;
    uint64_t corner_count; /* Of an input primitive. */
};
UTIL_BYTES_END

/* Its arguments are a struct abi_geometry_stage. */
extern const struct lower_recipe lower_geometry_recipe;

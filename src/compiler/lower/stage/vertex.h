/* The vertex stage. */
#pragma once
#include "abi/geometry.h"
#include "compiler/lower/recipe.h"
#include "state/state.h"

UTIL_BYTES_BEGIN
/* Only attributes that the shader reads are named. */
struct lower_vertex_key {
    struct abi_vertex_layout output;
    VkFormat formats[ABI_MAX_VERTEX_ATTRIBUTES];
    uint32_t per_instance_mask, divided_mask; /* By location. A divisor of one does not divide. */
    /* Lanes may belong to different instances: small meshes then fill them, but per-instance data is not uniform. */
    uint32_t mixes_instances;
    uint32_t huge; /* An attribute spans over ABI_MAX_BUFFER_RANGE, so addresses are worked out in 64 bits. */
};
UTIL_BYTES_END

/* Its arguments are a struct abi_vertex_stage. */
extern const struct lower_recipe lower_vertex_recipe;

/* The arguments of a compute routine, which runs one row of workgroups. */
#pragma once
#include "abi/abi.h"

struct abi_dispatch {
    const struct abi_resources *resources;
    uint32_t first[3]; /* The id of the first workgroup. */
    uint32_t end_x;
    uint32_t count[3]; /* Of the whole dispatch. */
};

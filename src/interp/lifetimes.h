/* When each value of a blob needs a register, and which values can share one and so need no instruction. */
#pragma once
#include "compiler/ir/flat.h"

/* Positions are instruction indices. The first instruction is never one that is asked about, so zero means none. */
struct interp_lifetime {
    uint32_t home;        /* The value whose register holds this one, perhaps by way of its own home; or itself. */
    uint32_t first, last; /* If it is its own home: the positions between which the register is taken. */
    uint32_t use_count;
};

/* Returns one for each instruction, to be freed with free(), or NULL when there is no memory. */
MUST_USE struct interp_lifetime *interp_find_lifetimes(const struct ir_flat *flat);

static inline uint32_t interp_home_of(const struct interp_lifetime *lifetimes, uint32_t value)
{
    while (lifetimes[value].home != value)
        value = lifetimes[value].home;
    return value;
}

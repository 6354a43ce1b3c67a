/* direct: flat IR straight to x86-64, for AVX2 or AVX-512, in time and memory linear in the blob.
 *
 * Ownership: everything is in the caller's arena, which has `on_failure` set. Code holds no address, and
 *            depends on the blob, util_isa() and util_has_fast_gathers() alone.
 * Threads:   any number may compile at once, each with an arena of its own. */
#pragma once
#include "compiler/ir/flat.h"
#include <stdio.h>

enum { DIRECT_ENTRY_OFFSET = 64 }; /* Sanitizers look for a signature just before a function that they call. */

struct direct_code {
    const uint8_t *bytes; /* They run at any multiple of 64, with an abi_code_fn at DIRECT_ENTRY_OFFSET. */
    size_t size_bytes;
    uint32_t scratch_bytes; /* The blob's, and what the code keeps there in place of a stack. */
};

/* Whether this processor runs the code. */
bool direct_is_available(void);

/* Takes every blob. */
struct direct_code direct_compile(struct util_arena *arena, const struct ir_flat *flat);
/* The same code as a listing. */
void direct_print(struct util_arena *arena, const struct ir_flat *flat, FILE *file);

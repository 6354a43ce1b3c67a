/* interp: the lowest tier. Flat IR as bytecode, 16 lanes an instruction.
 *
 * Ownership: code is one block of the driver's own memory, and keeps nothing of the blob.
 * Threads:   code never changes, so any number of threads may run it at once, each with registers of its own. */
#pragma once
#include "compiler/ir/flat.h"

struct interp_code;

/* Takes time linear in the blob. Returns NULL when there is no memory. */
MUST_USE struct interp_code *interp_translate(const struct ir_flat *flat);
void interp_free(struct interp_code *code); /* Accepts NULL. */

/* The size of the register file that a run needs: a multiple of 64. */
size_t interp_register_bytes(const struct interp_code *code);

/* Runs the code as an abi_code_fn, and returns about how many instructions that took. `registers` is aligned to 64
 * bytes, uninitialized and this call's alone, so a service that runs more code needs another file. */
uint64_t interp_run(const struct interp_code *code, void *registers, const void *arguments, struct abi_worker *worker,
                    void *scratch, uint32_t lanes);

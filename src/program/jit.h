/* The second tier: machine code for a blob, from the disk cache or from the module that holds LLVM.
 *
 * Ownership: each piece of code is a mapping of its own, never writable and executable at once. The module is opened
 *            by the first compile, and stays for the life of the process.
 * Threads:   any number may call these at once. Compiling needs a driver thread's stack, and gets one if need be. */
#pragma once
#include "compiler/ir/flat.h"

struct program_jit_code {
    abi_code_fn *entry; /* NULL when there is none. */
    size_t mapped_bytes;
};

enum program_jit_status {
    PROGRAM_JIT_OK,
    PROGRAM_JIT_REFUSED,     /* This function, or no memory for it. */
    PROGRAM_JIT_UNAVAILABLE, /* Any function: no module, no executable memory, or the baseline instruction set. */
};

/* Looks in the disk cache alone, and never loads LLVM. `name` is what profilers and dumps call the code. */
MUST_USE bool program_jit_find(const struct ir_flat *flat, const char *name, struct program_jit_code *code);

/* Looks in the disk cache, and otherwise compiles and stores there. Logs nothing: a failure fills `message`. */
MUST_USE enum program_jit_status program_jit_compile(const struct ir_flat *flat, const char *name,
                                                     struct program_jit_code *code, char *message,
                                                     size_t message_bytes);

/* Accepts code without an entry. */
void program_jit_free(struct program_jit_code *code);

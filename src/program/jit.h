/* The second tier: machine code for a blob, from the disk cache or from the module that holds LLVM.
 *
 * Ownership: each piece of code is a mapping of its own, never writable and executable at once.
 * Threads:   any number may call these at once, on stacks of any size. */
#pragma once
#include "gallivm/gallivm.h"

struct program_jit_code {
    abi_code_fn *entry; /* NULL when there is none. */
    size_t mapped_bytes;
};

enum program_jit_status {
    PROGRAM_JIT_OK,
    PROGRAM_JIT_REFUSED,     /* This function, or no memory for it. */
    PROGRAM_JIT_UNAVAILABLE, /* Any function: no module, no executable memory, or the baseline instruction set. */
    PROGRAM_JIT_CANCELLED,   /* Abandoned or put off, or the process is exiting. */
};

/* Looks in the disk cache alone, and never loads LLVM. */
MUST_USE bool program_jit_find(const struct ir_flat *flat, const char *name, struct program_jit_code *code);

/* Looks in the disk cache, and otherwise compiles and stores there. Logs nothing: a failure fills `message`.
 * `name` is what profilers and dumps call the code.
 * Returns within milliseconds once `abandon`, which may be NULL, is set; LLVM then finishes unheeded. */
MUST_USE enum program_jit_status program_jit_compile(const struct ir_flat *flat, const char *name,
                                                     const atomic_bool *abandon, struct program_jit_code *code,
                                                     char *message, size_t message_bytes);

/* Accepts code without an entry. */
void program_jit_free(struct program_jit_code *code);

/* The steps of a compile, for tools and tests: this processor's target, the module's work, and the mapping. */
struct gallivm_target program_jit_target(void);
MUST_USE enum program_jit_status program_jit_generate(const struct ir_flat *flat, struct gallivm_target target,
                                                      enum gallivm_form form, const atomic_bool *abandon,
                                                      struct gallivm_output *output);
MUST_USE enum program_jit_status program_jit_map(const uint8_t *bytes, size_t size_bytes,
                                                 struct program_jit_code *code);

/* Tells this build of the module from every other, without loading it. Returns false if it is not there. */
MUST_USE bool program_jit_module_identity(struct util_digest *identity);

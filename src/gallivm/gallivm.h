/* gallivm: the module that holds LLVM. Flat IR goes in, and one piece of position-independent code comes out.
 *
 * The module exports one symbol and imports nothing of the driver, so this header is all that the two share.
 * Threads: any number may compile at once, each on a stack of a few MiB.
 * Failure: LLVM never ends the process. After an error that it holds to be fatal, the module refuses every compile. */
#pragma once
#include "compiler/ir/flat.h"
#include "gallivm/linkage.h" /* GALLIVM_STATIC_LLVM; generated. */

#define GALLIVM_MODULE_FILE "libscoria_jit.so"
#define GALLIVM_MODULE_SYMBOL "scoria_jit_module"

UTIL_BYTES_BEGIN
/* What the code may use. None of it changes a result. Plain bytes, since it is part of a cache key. */
struct gallivm_target {
    uint8_t isa; /* enum util_isa; not the baseline. */
    /* The lanes that one LLVM vector holds: 4, 8 or 16. Any width works anywhere, and the register's own is fastest. */
    uint8_t slice_lanes;
    bool gathers; /* The processor's gather is faster than single loads. */
};
UTIL_BYTES_END

/* Where the abi_code_fn starts in the code. Sanitizers look for a signature just before a function that they call. */
enum { GALLIVM_ENTRY_OFFSET = 64 };

/* LLVM's register allocator takes time in the square of a function's basic blocks. Past this many, the function gets
 * the quick one, and so code that is worse than the direct back end's. */
enum { GALLIVM_MAX_OPTIMIZED_BASIC_BLOCKS = 2000 };

static inline bool gallivm_optimizes(const struct ir_flat *flat)
{
    uint32_t count = 0;
    for (uint32_t at = 0; at < flat->instr_count; at++)
        count += ir_flat_instrs(flat)[at].op == IR_OP_label;
    return count <= GALLIVM_MAX_OPTIMIZED_BASIC_BLOCKS;
}

enum gallivm_form { GALLIVM_CODE, GALLIVM_LLVM_IR, GALLIVM_ASSEMBLY };

struct gallivm_output {
    /* Code runs at any multiple of 4,096. */
    uint8_t *bytes;
    size_t size_bytes;
    char message[200];
};

struct gallivm_module {
    /* A module from another release is not used. */
    const char *version;
    uint32_t op_count;
    /* Fills the output's bytes, or returns false and fills its message. */
    bool (*compile)(const struct ir_flat *flat, struct gallivm_target target, enum gallivm_form form,
                    struct gallivm_output *output);
    void (*free)(void *bytes); /* The module may have a C library of its own. */
};

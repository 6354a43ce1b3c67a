/* Calls the module that holds LLVM. Any number of threads may call anything at once, on stacks of any size. */
#pragma once
#include "gallivm/gallivm.h"
#include "program/code/memory.h"

/* A caller that can do without the result. Its compile runs at low priority, and it is asked every few milliseconds
 * whether it still waits. If not, LLVM finishes unheeded. */
struct program_llvm_waiter {
    bool (*keeps_waiting)(struct program_llvm_waiter *waiter);
};

/* This processor's. */
struct gallivm_target program_llvm_target(void);

/* Loads the module if need be. Logs nothing: a failure fills the output's message. Its bytes are to be freed with
 * free(). `waiter` may be NULL. */
MUST_USE enum program_code_status program_llvm_generate(const struct ir_flat *flat, struct gallivm_target target,
                                                        enum gallivm_form form, struct program_llvm_waiter *waiter,
                                                        struct gallivm_output *output);

/* These do not load it. The id is zero where there is no module, or it has none. */
bool program_llvm_exists(void);
struct util_digest program_llvm_build_id(void);

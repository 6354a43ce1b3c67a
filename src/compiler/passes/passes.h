/* Passes over the IR. Each takes time about linear in the function, and none changes a result by a single bit.
 * A pass that returns a function builds it anew in the same arena, and leaves its input as it was. */
#pragma once
#include "compiler/ir/builder.h"

/* Folding, common subexpressions, constant branches, variables to SSA, and dead code. */
struct ir_function *ir_optimize(const struct ir_function *fn);
/* Turns short loops with a constant number of rounds into straight code. Takes and returns optimized IR. */
struct ir_function *ir_unroll_loops(struct ir_function *fn);

enum ir_effort {
    IR_EFFORT_NONE, /* Only what flat IR requires: for testing the other passes. */
    IR_EFFORT_QUICK,
    IR_EFFORT_FULL,
};

/* The whole way from structured IR without a body's operations to the blob, which is in the function's arena. */
struct ir_flat *ir_compile(struct ir_function *fn, enum ir_effort effort);

/* The same, showing the function after each pass. */
struct ir_observer {
    void (*see)(const struct ir_function *fn, const char *pass, void *context);
    void *context;
};
struct ir_flat *ir_compile_observed(struct ir_function *fn, enum ir_effort effort, const struct ir_observer *observer);

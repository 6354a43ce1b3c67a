/* The order of the passes. */
#include "compiler/passes/steps.h"

static struct ir_function *checked(struct ir_function *fn, const char *pass)
{
#ifndef NDEBUG
    char message[256];
    bool valid = ir_validate(fn, message, sizeof(message));
    if (!valid) {
        ir_print(fn, stderr);
        util_log(UTIL_LOG_ERROR, "invalid IR after %s: %s", pass, message);
    }
    assert(valid);
#endif
    return fn;
}

struct ir_flat *ir_compile(struct ir_function *fn, enum ir_effort effort)
{
    checked(fn, "lowering");
    if (effort >= IR_EFFORT_QUICK)
        fn = checked(ir_optimize(fn), "optimizing");
    if (effort == IR_EFFORT_FULL)
        fn = checked(ir_optimize(ir_unroll_loops(fn)), "unrolling");
    if (effort >= IR_EFFORT_QUICK)
        ir_hoist_invariants(fn);

    fn = checked(ir_flatten(checked(fn, "hoisting"), effort == IR_EFFORT_NONE), "flattening");
    if (effort >= IR_EFFORT_QUICK)
        fn = checked(ir_optimize(fn), "optimizing masks");
    if (effort == IR_EFFORT_FULL) {
        ir_hoist_invariants(fn);
        fn = checked(ir_optimize(fn), "hoisting masks");
    }
    return ir_linearize(checked(ir_save_across_barriers(fn), "saving across barriers"));
}

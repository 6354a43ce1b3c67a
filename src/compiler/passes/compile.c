/* The order of the passes. */
#include "compiler/passes/steps.h"

static struct ir_function *after(const struct ir_observer *observer, const char *pass, struct ir_function *fn)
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
    if (observer)
        observer->see(fn, pass, observer->context);
    return fn;
}

struct ir_flat *ir_compile_observed(struct ir_function *fn, enum ir_effort effort, const struct ir_observer *observer)
{
    after(observer, "lowering", fn);
    if (effort >= IR_EFFORT_QUICK)
        fn = after(observer, "optimizing", ir_optimize(fn));
    if (effort == IR_EFFORT_FULL) {
        struct ir_function *unrolled = ir_unroll_loops(fn);
        fn = after(observer, "unrolling", unrolled == fn ? fn : ir_optimize(unrolled));
    }
    if (effort >= IR_EFFORT_QUICK)
        ir_hoist_invariants(fn);

    fn = after(observer, "flattening", ir_flatten(after(observer, "hoisting", fn), effort == IR_EFFORT_NONE));
    if (effort >= IR_EFFORT_QUICK)
        fn = after(observer, "optimizing-masks", ir_optimize(fn));
    if (effort == IR_EFFORT_FULL) {
        ir_hoist_invariants(fn);
        fn = after(observer, "hoisting-masks", ir_optimize(fn));
    }
    return ir_linearize(after(observer, "barriers", ir_save_across_barriers(fn)));
}

struct ir_flat *ir_compile(struct ir_function *fn, enum ir_effort effort)
{
    return ir_compile_observed(fn, effort, NULL);
}

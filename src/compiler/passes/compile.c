/* The order of the passes.
 *
 * Most of them build the function anew, and memory that is touched for the first time costs about as much as the work
 * that is done in it. So they take turns in two arenas, and each overwrites what the one before the last has made. */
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

struct arenas {
    struct util_arena both[2];
    uint32_t spare;
};

typedef struct ir_function *pass_fn(struct ir_function *fn);

static struct ir_function *run(struct arenas *arenas, pass_fn *pass, struct ir_function *fn)
{
    struct util_arena *home = fn->arena;
    fn->arena = &arenas->both[arenas->spare];
    util_arena_reset(fn->arena);
    struct ir_function *result = pass(fn);
    fn->arena = home;
    arenas->spare ^= result != fn;
    return result;
}

static struct ir_function *optimize(struct ir_function *fn)
{
    return ir_optimize(fn);
}

static struct ir_function *unroll(struct ir_function *fn)
{
    struct ir_function *unrolled = ir_unroll_loops(fn);
    return unrolled == fn ? fn : ir_optimize(unrolled);
}

static struct ir_function *flatten(struct ir_function *fn)
{
    return ir_flatten(fn, false);
}

static struct ir_function *flatten_literally(struct ir_function *fn)
{
    return ir_flatten(fn, true);
}

static const struct ir_flat *run_all(struct arenas *arenas, struct ir_function *fn, enum ir_effort effort,
                                     const struct ir_observer *observer)
{
    after(observer, "lowering", fn);
    if (effort >= IR_EFFORT_QUICK)
        fn = after(observer, "optimizing", run(arenas, optimize, fn));
    if (effort == IR_EFFORT_FULL)
        fn = after(observer, "unrolling", run(arenas, unroll, fn));
    if (effort >= IR_EFFORT_QUICK)
        ir_hoist_invariants(fn);
    after(observer, "hoisting", fn);

    fn = after(observer, "flattening", run(arenas, effort == IR_EFFORT_NONE ? flatten_literally : flatten, fn));
    if (effort >= IR_EFFORT_QUICK)
        fn = after(observer, "optimizing-masks", run(arenas, optimize, fn));
    if (effort == IR_EFFORT_FULL) {
        ir_hoist_invariants(fn);
        fn = after(observer, "hoisting-masks", run(arenas, optimize, fn));
    }
    fn = after(observer, "barriers", run(arenas, ir_save_across_barriers, fn));
    fn->arena = &arenas->both[arenas->spare];
    util_arena_reset(fn->arena);
    return ir_linearize(fn);
}

struct ir_flat *ir_compile_observed(struct ir_function *fn, enum ir_effort effort, const struct ir_observer *observer)
{
    struct util_arena *arena = fn->arena;
    struct arenas *arenas = UTIL_NEW(arena, struct arenas, 1);
    jmp_buf on_failure, *outer_failure = arena->on_failure;
    struct ir_flat *volatile copy = NULL;
    arena->on_failure = arenas->both[0].on_failure = arenas->both[1].on_failure = &on_failure;
    if (!setjmp(on_failure)) {
        const struct ir_flat *flat = run_all(arenas, fn, effort, observer);
        copy = memcpy(util_arena_take(arena, flat->size_bytes, 64), flat, flat->size_bytes);
    }
    fn->arena = arena;
    arena->on_failure = outer_failure;
    util_arena_free(&arenas->both[0]);
    util_arena_free(&arenas->both[1]);
    if (!copy)
        ir_give_up(fn);
    return copy;
}

struct ir_flat *ir_compile(struct ir_function *fn, enum ir_effort effort)
{
    return ir_compile_observed(fn, effort, NULL);
}

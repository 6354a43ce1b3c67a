/* Real calls: a large function that is called from many places becomes one of the shader's own functions. */
#pragma once
#include "compiler/spirv/module/module.h"

/* What is known of a function that the entry point calls. */
struct spirv_plan {
    uint32_t site_count;
    uint64_t size;   /* About how many operations it has, with what is inlined into it. */
    uint32_t height; /* The longest chain of real calls that it starts, its own included. */
    bool is_sized, stays;
    struct spirv_version *versions;
};

/* One IR function while it is being emitted: the body, or a function that stays. */
struct spirv_unit {
    struct ir_value *scope;      /* Around all of its code. An invocation that ends leaves it. */
    struct ir_value *terminated; /* Outside the body: a variable, set by those that do. */
    bool may_terminate;
    struct ir_value *frame; /* The scratch that its calls share, or NULL. */
};

/* plan.c: decides which functions stay. */
void spirv_plan_calls(struct spirv_parser *p, struct spirv_function *entry);

/* calls.c: the current OpFunctionCall as a real call. Returns false if it has to be inlined. */
bool spirv_emit_real_call(struct spirv_parser *p, struct spirv_unit *caller, struct spirv_function *function);
/* Ends the active invocations. */
void spirv_terminate(struct spirv_parser *p, struct spirv_unit *unit);

/* walk.c: inlines the callee of the current OpFunctionCall with these arguments, and binds the result. */
void spirv_walk_callee(struct spirv_parser *p, struct spirv_unit *unit, struct spirv_function *function,
                       const struct spirv_value *arguments);

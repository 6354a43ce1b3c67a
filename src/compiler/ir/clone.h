/* Copies one function's instructions through a builder: the walk under inlining and under most passes. */
#pragma once
#include "compiler/ir/builder.h"

struct ir_cloner {
    struct ir_builder *b;
    const struct ir_function *from;
    struct ir_value **copies; /* By the original's id. */
    uint32_t data_offset;     /* Where the original's constant data now starts. */
};

struct ir_cloner ir_cloner_for(struct ir_builder *b, const struct ir_function *from);
/* A builder for a new function that is to take the place of `from`. */
struct ir_builder ir_builder_like(struct util_arena *arena, const struct ir_function *from);

/* The copy of a value that has been cloned, or of a constant or parameter. */
struct ir_value *ir_copy_of(struct ir_cloner *cloner, const struct ir_value *value);
void ir_copy_sources(struct ir_cloner *cloner, const struct ir_value *instr, struct ir_value **sources);

/* Emits the instruction, which may be a marker, and records the copy; with the given sources, or its own copied. */
struct ir_value *ir_clone_with(struct ir_cloner *cloner, const struct ir_value *instr, struct ir_value *const *sources);
struct ir_value *ir_clone(struct ir_cloner *cloner, const struct ir_value *instr);

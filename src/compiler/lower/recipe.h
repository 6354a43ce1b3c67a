/* A recipe says how to build a routine from a key: a shader stage around its body, or fixed function alone. */
#pragma once
#include "compiler/shader.h"

struct lower_job {
    const void *key;
    /* NULL for fixed function. A split recipe uses only its `info`, and reaches the body by lower_run_body(). */
    const struct shader *shader;
    bool fused; /* For lower_run_body() alone: the result must not depend on it. */
};

struct lower_recipe {
    const char *name;
    /* A key is plain bytes with no hidden padding, and holds only what changes the code. */
    uint32_t key_bytes;
    /* Until it is fused, the routine calls the body, which is compiled once, whatever the key. Routines are then shared
     * between all shaders with the same `info`. Other recipes call ir_inline() on the body themselves. */
    bool split;
    /* Emits the routine. Any `image` instructions that it leaves are lowered afterwards. */
    void (*build)(struct ir_builder *b, const struct lower_job *job);
};

/* A body's inputs and outputs by slot, as U32 (or U64 where the slot is one). */
struct lower_io {
    struct ir_value *inputs[SHADER_SLOT_COUNT];  /* Those in info.inputs; NULL reads as zero. */
    struct ir_value *outputs[SHADER_SLOT_COUNT]; /* Filled for those in info.outputs, and NULL for the rest. */
};

/* Runs a vertex or fragment shader's body on the active lanes. Inactive lanes have their inputs too. */
void lower_run_body(struct ir_builder *b, const struct lower_job *job, struct lower_io *io);

/* The other piece of unfused code: the body as a routine whose arguments are the frame that lower_run_body() fills. */
void lower_body_routine(struct ir_builder *b, const struct shader *shader);

/* One of a shader's functions. The key is its number in struct shader_code, and the job has it in place of the body. */
extern const struct lower_recipe lower_function_recipe;

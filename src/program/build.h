/* From a recipe to flat IR, and from there to machine code, through the disk cache. Any thread may call anything. */
#pragma once
#include "program/code/llvm.h"
#include "program/store.h"

/* A better one has a higher number. */
enum program_back_end { PROGRAM_INTERPRETER, PROGRAM_DIRECT, PROGRAM_LLVM };

/* Past this size LLVM gets calls for the images: it would take seconds over the inlined ones. */
enum { PROGRAM_MAX_LLVM_INSTRS = 12000 };

struct program_code {
    struct program_mapping mapping;
    uint32_t scratch_bytes, instr_count;
    enum program_back_end back_end;
    bool is_final;              /* LLVM would make nothing better. */
    struct program_code *older; /* What it has replaced. */
};

/* Whether this processor has a direct back end. */
bool program_has_direct_back_end(void);

/* Frees the older code too. Accepts NULL. */
void program_code_free(struct program_store *store, struct program_code *code);

/* What a function is built from. */
struct program_source {
    const struct lower_recipe *recipe; /* NULL for the shader's body alone. */
    const void *key;
    const struct program_shader *shader;
    bool is_fused;                                 /* Otherwise it is a piece. */
    const struct lower_image_site_keys *site_keys; /* For each site. With NULL, every image operation is a call. */
};

/* What dumps, traces and profilers call a function, and what the disk cache knows it by. */
struct program_label {
    struct util_digest digest; /* Equal for sources that give the same function, in every process. */
    char name[48];
};

struct program_label program_label_of(const struct program_source *source);

struct program_outcome {
    enum program_code_status status;
    struct program_code *code; /* The caller's, if the status is PROGRAM_CODE_OK. */
    char message[200];
};

#define PROGRAM_NO_MEMORY_FOR_CODE ((struct program_outcome){PROGRAM_CODE_REFUSED, .message = "no memory"})

/* Runs compiler work with our floating-point state and an arena of its own, and abandons it if the arena cannot grow.
 * The two functions after it need such an arena. */
void program_with_arena(void (*work)(struct util_arena *arena, void *context), void *context);

const struct ir_flat *program_lower(struct util_arena *arena, const struct program_source *source,
                                    const struct program_label *label);
MUST_USE struct program_outcome program_build_direct(struct util_arena *arena, struct program_store *store,
                                                     const struct ir_flat *flat, const struct program_label *label);
MUST_USE struct program_outcome program_build_llvm(struct program_store *store, const struct ir_flat *flat,
                                                   const struct program_label *label,
                                                   struct program_llvm_waiter *waiter);

bool program_caches_code(void);
/* The cached code, if there is any from `lowest` or a better back end. `attempts` gets the number of times that LLVM
 * has been started on the function and has not finished. */
MUST_USE struct program_code *program_load_code(struct program_store *store, const struct program_label *label,
                                                enum program_back_end lowest, uint32_t *attempts);
/* Counts one more, until program_build_llvm() succeeds. */
void program_note_attempt(const struct program_label *label);

/* For a code generator that has failed with SCORIA_TIER=auto: logs the first failure, and gives up what cannot work. */
void program_note_failure(struct program_store *store, enum program_back_end back_end,
                          const struct program_outcome *outcome);

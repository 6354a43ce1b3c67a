/* A routine is one variant: a recipe, its key, a shader, and the keys of the images that the shader will meet. */
#pragma once
#include "program/piece.h"

enum {
    PROGRAM_MAX_BOUND_SITES = 64, /* Later sites are treated as if a shader chose their descriptors. */
    PROGRAM_MAX_VARIANTS = 16, /* Of one shader in one state. Other image keys share a routine that calls for them. */
};

#define PROGRAM_UNSETTLED UINT32_MAX

enum program_step { PROGRAM_STEP_LOOK, PROGRAM_STEP_FUSE, PROGRAM_STEP_LLVM, PROGRAM_STEP_NONE };

struct program_routine {
    /* What every call reads. Until there is fused code, the pieces run: `body` is set first, for a split recipe. */
    _Atomic(struct program_code *) code;
    atomic_uint untimed_bits; /* A call is timed if its dice have none of these. */
    _Atomic(struct program_piece *) outer;
    struct program_piece *body;
    struct program_shader *shader;

    /* What a look-up reads. */
    program_link next;
    const struct lower_recipe *recipe;
    struct util_digest key_digest;
    struct program_keys *bound_keys; /* That it serves at the first `bound_count` sites; zero where one is open. */
    uint32_t bound_count;
    atomic_uint met_count; /* The shader's, once the routine's keys are settled; PROGRAM_UNSETTLED until then. */
    atomic_uint_fast64_t used_epoch;

    struct program_store *store;
    void *key;
    struct lower_image_site_keys *site_keys; /* What fused code inlines, for each of the shader's sites. */
    size_t size_bytes;
    pthread_mutex_t first_code_lock;

    /* Under the store's lock. */
    struct program_routine *next_queued, *next_evicted;
    uint64_t evicted_epoch;
    uint32_t added_instr_count; /* By the keys that it has taken on. */
    uint32_t compiler_count;    /* That are at work on it. */

    /* Whoever swaps `due_ns` for UINT64_MAX takes the step, and is alone in that until it plans the next. */
    _Atomic(enum program_step) step;
    atomic_uint_fast64_t due_ns;
    atomic_uint instr_count; /* Of the fused function: a guess, until that has been built. */
    /* The time that it has run since its last step, and that it seems about to. */
    _Alignas(64) atomic_uint_fast64_t heat_ns, ahead_ns;
    /* The last job that it ran in, and where and how hot it began there. */
    atomic_uint job, first_item;
    atomic_uint_fast64_t heat_before_job_ns;
};

/* As program_routine(), for a function of the caller's shader, with the same images. */
MUST_USE struct program_routine *program_callee(struct program_context *context, const struct program_routine *caller,
                                                uint32_t number);

/* It is in no chain or list, and nobody runs it. The lock is held. */
void program_routine_free(struct program_routine *routine);
void program_free_chains(program_link *chains, uint32_t count);

/* These give the routine fused code, and are for the thread that takes its step. Better code replaces the old for
 * later calls; the old stays mapped, for the calls that are in it. */

/* Takes cached code if that is from `lowest` or a better back end. Returns the entry's attempts in any case. */
uint32_t program_take_cached(struct program_routine *routine, enum program_back_end lowest);
MUST_USE struct program_outcome program_compile_direct(struct program_routine *routine);
MUST_USE struct program_outcome program_compile_llvm(struct program_routine *routine,
                                                     struct program_llvm_waiter *waiter);

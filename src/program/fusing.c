/* Gives a routine fused code: the recipe, the body and the image operations as one function.
 *
 * Its image keys are all that can change about that function. They are settled before it is compiled, or as cached code
 * is taken, so that all its code is for one source, and for every key that the routine has been handed out for. */
#include "program/routine.h"
#include <stdlib.h>

struct fusing {
    struct program_routine *routine;
    struct program_source source;
    struct program_label label;
    uint32_t met_count, bound_key_count; /* When the keys were gathered. */
    struct program_llvm_waiter *waiter;
    struct program_outcome outcome;
};

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct lower_image_key));
}

/* Sorted, since the order in which workers meet them differs from run to run. */
static void copy_keys(struct lower_image_site_keys *site, const struct program_keys *set, bool certain)
{
    *site = (struct lower_image_site_keys){.count = set->count, .certain = certain};
    memcpy(site->keys, set->keys, sizeof(site->keys));
    qsort(site->keys, site->count, sizeof(site->keys[0]), compare_keys);
}

static uint32_t count_bound_keys(const struct program_routine *routine)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < routine->bound_count; i++)
        count += routine->bound_keys[i].count;
    return count;
}

/* The lock is held. */
static void gather_keys(struct fusing *fusing)
{
    struct program_routine *routine = fusing->routine;
    const struct program_shader *shader = routine->shader;
    for (uint32_t i = 0; i < shader->site_count; i++) {
        if (shader->site_facts[i].is_open)
            copy_keys(&routine->site_keys[i], &shader->site_facts[i].met, false);
        else if (i < routine->bound_count)
            copy_keys(&routine->site_keys[i], &routine->bound_keys[i], true);
    }
    fusing->met_count = shader->met_count;
    fusing->bound_key_count = count_bound_keys(routine);
}

static bool has_unsettled_keys(const struct program_routine *routine)
{
    return routine->shader && routine->shader->site_count && routine->met_count == PROGRAM_UNSETTLED;
}

static struct fusing begin(struct program_routine *routine, bool settles)
{
    struct fusing fusing = {
        .routine = routine,
        .source = {routine->recipe, routine->key, routine->shader, true, routine->site_keys},
        .outcome = PROGRAM_NO_MEMORY_FOR_CODE,
    };
    if (has_unsettled_keys(routine)) {
        pthread_mutex_lock(&routine->store->lock);
        gather_keys(&fusing);
        if (settles)
            routine->met_count = fusing.met_count;
        pthread_mutex_unlock(&routine->store->lock);
    }
    fusing.label = program_label_of(&fusing.source);
    return fusing;
}

/* Fails if the routine has taken on keys since they were gathered. */
static bool settle(const struct fusing *fusing)
{
    struct program_routine *routine = fusing->routine;
    if (!has_unsettled_keys(routine))
        return true;
    pthread_mutex_lock(&routine->store->lock);
    const bool is_current = count_bound_keys(routine) == fusing->bound_key_count;
    if (is_current)
        routine->met_count = fusing->met_count;
    pthread_mutex_unlock(&routine->store->lock);
    return is_current;
}

static void publish(struct program_routine *routine, struct program_code *code)
{
    if (!code)
        return;
    routine->instr_count = code->instr_count;
    code->older = routine->code;
    routine->code = code;
}

uint32_t program_take_cached(struct program_routine *routine, enum program_back_end lowest)
{
    if (!program_caches_code())
        return 0;
    const struct fusing fusing = begin(routine, false);
    uint32_t attempts;
    struct program_code *code = program_load_code(routine->store, &fusing.label, lowest, &attempts);
    if (code && settle(&fusing))
        publish(routine, code);
    else
        program_code_free(routine->store, code);
    return attempts;
}

static void build_direct(struct util_arena *arena, void *context)
{
    struct fusing *fusing = context;
    const struct ir_flat *flat = program_lower(arena, &fusing->source, &fusing->label);
    fusing->outcome = program_build_direct(arena, fusing->routine->store, flat, &fusing->label);
}

struct program_outcome program_compile_direct(struct program_routine *routine)
{
    struct fusing fusing = begin(routine, true);
    program_with_arena(build_direct, &fusing);
    publish(routine, fusing.outcome.code);
    return fusing.outcome;
}

static void build_llvm(struct util_arena *arena, void *context)
{
    struct fusing *fusing = context;
    const struct ir_flat *flat = program_lower(arena, &fusing->source, &fusing->label);
    if (flat->instr_count > PROGRAM_MAX_LLVM_INSTRS && fusing->source.shader && fusing->source.shader->site_count) {
        fusing->source.site_keys = NULL;
        flat = program_lower(arena, &fusing->source, &fusing->label);
    }
    fusing->outcome = program_build_llvm(fusing->routine->store, flat, &fusing->label, fusing->waiter);
}

struct program_outcome program_compile_llvm(struct program_routine *routine, struct program_llvm_waiter *waiter)
{
    struct fusing fusing = begin(routine, true);
    fusing.waiter = waiter;
    if (waiter)
        program_note_attempt(&fusing.label);
    program_with_arena(build_llvm, &fusing);
    publish(routine, fusing.outcome.code);
    return fusing.outcome;
}

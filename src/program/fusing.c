/* Gives a routine fused code: the recipe, the body and the image operations as one function.
 *
 * Its site keys are all that can change about that function. Those of open sites follow the shader's until the routine
 * first has such code or has asked LLVM for it. They are then settled, so that all its code is for one source. */
#include "program/routine.h"
#include <stdlib.h>

/* Past this size LLVM gets calls for the images: it would take seconds over the inlined ones. */
enum { MAX_LLVM_INSTRS_WITH_IMAGES = 12000 };

struct fusing {
    struct program_routine *routine;
    struct program_source source;
    struct program_label label;
    uint32_t met_count;
    struct program_llvm_waiter *waiter;
    struct program_outcome outcome;
};

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct lower_image_key));
}

/* Sorted, since the order in which workers meet them differs from run to run. Returns how many there are. */
static uint32_t copy_met_keys(struct program_routine *routine)
{
    const struct program_shader *shader = routine->shader;
    pthread_mutex_lock(&routine->store->lock);
    for (uint32_t i = 0; i < shader->site_count; i++) {
        struct lower_image_site_keys *site = &routine->site_keys[i];
        if (!shader->met[i].is_open)
            continue;
        site->count = shader->met[i].count;
        memcpy(site->keys, shader->met[i].keys, sizeof(site->keys));
        qsort(site->keys, site->count, sizeof(site->keys[0]), compare_keys);
    }
    const uint32_t met_count = shader->met_count;
    pthread_mutex_unlock(&routine->store->lock);
    return met_count;
}

static struct fusing begin(struct program_routine *routine)
{
    struct fusing fusing = {
        .routine = routine,
        .source = {routine->recipe, routine->key, routine->shader, true, routine->site_keys},
        .met_count = routine->met_count,
        .outcome = PROGRAM_NO_MEMORY_FOR_CODE,
    };
    if (routine->shader && routine->shader->met && fusing.met_count == UINT32_MAX)
        fusing.met_count = copy_met_keys(routine);
    fusing.label = program_label_of(&fusing.source);
    return fusing;
}

static void publish(const struct fusing *fusing, struct program_code *code)
{
    struct program_routine *routine = fusing->routine;
    if (!code)
        return;
    routine->met_count = fusing->met_count;
    routine->instr_count = code->instr_count;
    code->older = routine->code;
    routine->code = code;
}

uint32_t program_take_cached(struct program_routine *routine, enum program_back_end lowest)
{
    const struct fusing fusing = begin(routine);
    uint32_t attempts;
    publish(&fusing, program_load_code(routine->store, &fusing.label, lowest, &attempts));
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
    struct fusing fusing = begin(routine);
    program_with_arena(build_direct, &fusing);
    publish(&fusing, fusing.outcome.code);
    return fusing.outcome;
}

static void build_llvm(struct util_arena *arena, void *context)
{
    struct fusing *fusing = context;
    const struct ir_flat *flat = program_lower(arena, &fusing->source, &fusing->label);
    if (flat->instr_count > MAX_LLVM_INSTRS_WITH_IMAGES && fusing->source.shader && fusing->source.shader->site_count) {
        fusing->source.site_keys = NULL;
        flat = program_lower(arena, &fusing->source, &fusing->label);
    }
    fusing->outcome = program_build_llvm(fusing->routine->store, flat, &fusing->label, fusing->waiter);
}

struct program_outcome program_compile_llvm(struct program_routine *routine, struct program_llvm_waiter *waiter)
{
    struct fusing fusing = begin(routine);
    fusing.waiter = waiter;
    routine->met_count = fusing.met_count;
    if (waiter)
        program_note_attempt(&fusing.label);
    program_with_arena(build_llvm, &fusing);
    publish(&fusing, fusing.outcome.code);
    return fusing.outcome;
}

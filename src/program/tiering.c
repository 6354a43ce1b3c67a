/* When to compile. A routine is queued once the interpreter has spent, or is about to spend, as long on it as compiling
 * it would take. So a routine costs at most about twice what the better choice would have, whatever its future, and a
 * small test never loads LLVM. Work is counted in instructions, not timed, so that a busy machine changes nothing.
 *
 * Compilers take the routine with the most work for its cost first. Workers pick the code up on their next call. */
#include "program/store.h"

/* Measured on Zen 3, where the interpreter takes about 3 ns an instruction. */
enum {
    FIXED_COST = 1500000,  /* LLVM's, for the smallest function. */
    COST_PER_INSTR = 4000, /* Of the fused function. */
    INSTRS_PER_IMAGE = 250,
};

void program_estimate_cost(struct program_routine *routine)
{
    routine->instr_count = routine->part->instr_count + (routine->body ? routine->body->instr_count : 0) +
                           (routine->shader ? INSTRS_PER_IMAGE * routine->shader->image_instr_count : 0);
    routine->compile_cost = FIXED_COST + (uint64_t)COST_PER_INSTR * routine->instr_count;
    routine->submitted = util_options()->tier == UTIL_TIER_INTERP || util_isa() == UTIL_ISA_BASELINE;
}

static double urgency(const struct program_routine *routine)
{
    return (double)atomic_load_explicit(&routine->work, memory_order_relaxed) / (double)routine->compile_cost;
}

static struct program_routine *take_most_urgent(struct program_store *store)
{
    struct program_routine **best = &store->queue;
    for (struct program_routine **link = best; *link; link = &(*link)->next_queued) {
        if (urgency(*link) > urgency(*best))
            best = link;
    }
    struct program_routine *routine = *best;
    *best = routine->next_queued;
    return routine;
}

static void compile(struct program_routine *routine)
{
    char message[256];
    enum program_jit_status status = program_compile(routine, message, sizeof(message));
    if (status != PROGRAM_JIT_OK && status != PROGRAM_JIT_CANCELLED &&
        !atomic_exchange(&routine->store->jit_has_failed, true))
        util_log(UTIL_LOG_WARNING, "the interpreter goes on, which is slower, because compiling failed: %s", message);
}

static void *compiler_main(void *argument)
{
    struct program_store *store = argument;
    pthread_mutex_lock(&store->lock);
    while (!store->stopping) {
        if (!store->queue) {
            store->idle_compiler_count++;
            pthread_cond_wait(&store->queued, &store->lock);
            store->idle_compiler_count--;
            continue;
        }
        struct program_routine *routine = take_most_urgent(store);
        struct program_shader *shader = routine->shader;
        if (shader)
            shader->references++;
        pthread_mutex_unlock(&store->lock);
        compile(routine);
        program_shader_unref(shader);
        pthread_mutex_lock(&store->lock);
    }
    pthread_mutex_unlock(&store->lock);
    return NULL;
}

static void submit(struct program_routine *routine)
{
    struct program_store *store = routine->store;
    pthread_mutex_lock(&store->lock);
    routine->next_queued = store->queue;
    store->queue = routine;
    if (!store->compiler_limit)
        store->compiler_limit = CLAMP(util_cpu_count() / 2, 1U, (uint32_t)PROGRAM_MAX_COMPILERS);
    if (store->idle_compiler_count)
        pthread_cond_signal(&store->queued);
    else if (store->compiler_count < store->compiler_limit && !store->stopping)
        store->compiler_count +=
            util_thread_start(&store->compilers[store->compiler_count], "scoria-compiler", compiler_main, store);
    pthread_mutex_unlock(&store->lock);
}

void program_add_work(struct program_routine *routine, uint64_t instr_count)
{
    uint64_t work = atomic_fetch_add_explicit(&routine->work, instr_count, memory_order_relaxed) + instr_count;
    if (work >= routine->compile_cost && !atomic_load_explicit(&routine->submitted, memory_order_relaxed) &&
        !atomic_exchange(&routine->submitted, true))
        submit(routine);
}

void program_expect(struct program_routine *routine, uint64_t lane_groups)
{
    /* Half, because the work is counted again when it is done, and branches may skip much of the code. */
    if (!atomic_load_explicit(&routine->entry, memory_order_relaxed))
        program_add_work(routine, MIN(lane_groups, UINT32_MAX) * routine->instr_count / 2);
}

void program_unqueue(struct program_store *store, const struct program_shader *shader)
{
    for (struct program_routine **link = &store->queue; *link;) {
        if ((*link)->shader == shader)
            *link = (*link)->next_queued;
        else
            link = &(*link)->next_queued;
    }
}

void program_stop_compilers(struct program_store *store)
{
    if (store->process != getpid())
        return;
    pthread_mutex_lock(&store->lock);
    uint32_t count = store->stopping ? 0 : store->compiler_count;
    store->stopping = true;
    pthread_cond_broadcast(&store->queued);
    pthread_mutex_unlock(&store->lock);
    for (uint32_t i = 0; i < count; i++)
        pthread_join(store->compilers[i], NULL);
}

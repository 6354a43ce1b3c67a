/* When to compile. A routine is compiled once the interpreter has spent, or is about to spend, half as long on it as
 * that takes. So it costs a small multiple of what the better choice would have, whatever its future, and a small test
 * never loads LLVM. Work is counted in instructions, not timed, so that a busy machine changes nothing.
 *
 * The cost is known only once the routine is fused, which is cheap. So it is queued early, on a guess: the compiler
 * fuses it, takes its code from the disk cache if it can, and otherwise may put it off until it has earned its compile.
 *
 * Compilers take the routine with the most work for its size first. Workers pick the code up on their next call.
 * Interpreting is the worse use of a processor, so each compiler at work takes one from the workers, down to the last.
 */
#include "program/store.h"

/* In interpreted instructions. On Zen 3 one takes about 3 ns, and LLVM about 70 us for each of a fused function's. */
enum {
    FIXED_COST = 6000000,
    COST_PER_INSTR = 12000,
    EARLY_LOOK = 4,    /* The first look comes at this fraction of the guessed cost. */
    HOT_PROCESS = 4,   /* Work counts this many times once any routine has been compiled: more is likely to follow. */
    MAX_FORESIGHT = 8, /* The rest of a job counts for at most this many times what has been done in it. */
    INSTRS_PER_IMAGE = 250,
};

/* Workers race on the counts, which can only move a compile a little. */
#define RELAXED_LOAD(word) atomic_load_explicit(&(word), memory_order_relaxed)
#define RELAXED_STORE(word, value) atomic_store_explicit(&(word), value, memory_order_relaxed)

static uint64_t compile_cost(uint32_t instr_count)
{
    return FIXED_COST + (uint64_t)COST_PER_INSTR * instr_count;
}

void program_plan_compile(struct program_routine *routine)
{
    routine->instr_count = routine->part->instr_count + (routine->body ? routine->body->instr_count : 0) +
                           (routine->shader ? INSTRS_PER_IMAGE * routine->shader->image_instr_count : 0);
    routine->fused_instr_count = routine->instr_count;
    bool never = util_options()->tier == UTIL_TIER_INTERP || util_isa() == UTIL_ISA_BASELINE;
    routine->due =
        never ? UINT64_MAX : compile_cost(routine->instr_count) / (util_options()->cache_off ? 1 : EARLY_LOOK);
}

static uint64_t work_of(const struct program_routine *routine)
{
    uint64_t weight = RELAXED_LOAD(routine->store->hot) ? HOT_PROCESS : 1;
    return weight * (RELAXED_LOAD(routine->work) + RELAXED_LOAD(routine->work_ahead));
}

static double urgency(const struct program_routine *routine)
{
    return (double)work_of(routine) / (double)compile_cost(routine->fused_instr_count);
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
    uint64_t work = work_of(routine), affordable_instrs = work > FIXED_COST ? (work - FIXED_COST) / COST_PER_INSTR : 0;
    enum program_jit_status status = program_compile(routine, affordable_instrs, message, sizeof(message));
    if (status == PROGRAM_JIT_OK)
        routine->store->hot = true;
    else if (status == PROGRAM_JIT_CANCELLED)
        routine->due = compile_cost(routine->fused_instr_count);
    else if (!atomic_exchange(&routine->store->jit_has_failed, true))
        util_log(UTIL_LOG_WARNING, "the interpreter goes on, which is slower, because compiling failed: %s", message);
}

static void set_busy_compilers(struct program_store *store, uint32_t count)
{
    store->busy_compiler_count = count;
    store->spare_processors = count ? store->processor_count - count : UINT32_MAX;
}

const atomic_uint *program_spare_processors(const struct program_context *context)
{
    return &context->store->spare_processors;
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
        set_busy_compilers(store, store->busy_compiler_count + 1);
        pthread_mutex_unlock(&store->lock);
        compile(routine);
        program_shader_unref(shader);
        pthread_mutex_lock(&store->lock);
        set_busy_compilers(store, store->busy_compiler_count - 1);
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
    if (!store->processor_count)
        store->processor_count = util_cpu_count();
    pthread_cond_signal(&store->queued);
    bool all_taken = store->idle_compiler_count == 0 || routine->next_queued;
    if (all_taken && store->compiler_count < MIN(store->processor_count, PROGRAM_MAX_COMPILERS) && !store->stopping)
        store->compiler_count +=
            util_thread_start(&store->compilers[store->compiler_count], "scoria-compiler", compiler_main, store);
    pthread_mutex_unlock(&store->lock);
}

uint32_t program_number_job(struct program_context *context)
{
    return atomic_fetch_add_explicit(&context->store->job_count, 1, memory_order_relaxed) + 1;
}

/* Takes the items that are left to be like those since the routine first ran in the job. */
static uint64_t foresee(struct program_routine *routine, uint64_t work_before, uint64_t work,
                        struct program_progress progress)
{
    if (RELAXED_LOAD(routine->job) != progress.job) {
        RELAXED_STORE(routine->job, progress.job);
        RELAXED_STORE(routine->first_item, progress.item);
        RELAXED_STORE(routine->work_before_job, work_before);
    }
    uint32_t first_item = RELAXED_LOAD(routine->first_item);
    uint64_t work_before_job = RELAXED_LOAD(routine->work_before_job);
    uint32_t done = progress.item - MIN(first_item, progress.item) + 1, left = progress.item_count - progress.item - 1;
    return (work - MIN(work_before_job, work)) * MIN(left / done, MAX_FORESIGHT);
}

void program_add_work(struct program_routine *routine, uint64_t instr_count, struct program_progress progress)
{
    uint64_t before = atomic_fetch_add_explicit(&routine->work, instr_count, memory_order_relaxed);
    if (progress.item_count)
        RELAXED_STORE(routine->work_ahead, foresee(routine, before, before + instr_count, progress));
    uint64_t due = RELAXED_LOAD(routine->due);
    if (work_of(routine) >= due && atomic_compare_exchange_strong(&routine->due, &due, UINT64_MAX))
        submit(routine);
}

void program_expect(struct program_routine *routine, uint64_t lane_groups)
{
    /* Half, because the work is counted again when it is done, and branches may skip much of the code. */
    if (!RELAXED_LOAD(routine->entry))
        program_add_work(routine, MIN(lane_groups, UINT32_MAX) * routine->instr_count / 2,
                         (struct program_progress){0});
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

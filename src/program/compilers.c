/* The threads that wait for LLVM. They take the routine with the most heat for its size first.
 *
 * A compile has low priority, so where workers fill every processor it would hardly move. Once its routine is overdue,
 * the workers lend it one, though never their last. On a machine that others keep busy that does not help, so the loan
 * ends when the compile should long have finished. */
#include "program/tiering.h"

enum { LOAN_COSTS = 2 };

struct compiler {
    struct program_llvm_waiter waiter;
    struct program_routine *routine;
    uint64_t loan_end_ns; /* Zero before the loan. */
    bool has_processor;
};

static void borrow_processor(struct compiler *compiler, bool wanted)
{
    struct program_store *store = compiler->routine->store;
    if (wanted == compiler->has_processor)
        return;
    compiler->has_processor = wanted;
    pthread_mutex_lock(&store->lock);
    store->lent_processor_count += wanted ? 1 : UINT32_MAX;
    store->spare_processors =
        store->lent_processor_count ? store->processor_count - store->lent_processor_count : UINT32_MAX;
    pthread_mutex_unlock(&store->lock);
}

const atomic_uint *program_spare_processors(const struct program_context *context)
{
    return &context->store->spare_processors;
}

static bool keeps_waiting(struct program_llvm_waiter *waiter)
{
    struct compiler *compiler = CONTAINER_OF(waiter, struct compiler, waiter);
    const uint64_t now_ns = util_time_ns();
    if (!compiler->loan_end_ns && program_is_overdue(compiler->routine))
        compiler->loan_end_ns = now_ns + LOAN_COSTS * program_llvm_cost_ns(compiler->routine);
    borrow_processor(compiler, now_ns < compiler->loan_end_ns);
    return !compiler->routine->store->stopping;
}

static struct program_routine *take_most_urgent(struct program_store *store)
{
    struct program_routine **best = &store->queue;
    for (struct program_routine **link = best; *link; link = &(*link)->next_queued) {
        if (program_urgency(*link) > program_urgency(*best))
            best = link;
    }
    struct program_routine *routine = *best;
    *best = routine->next_queued;
    return routine;
}

/* The lock is held before and after. */
static void compile(struct program_store *store, struct program_routine *routine)
{
    struct program_shader *shader = routine->shader;
    if (shader)
        shader->references++;
    routine->compiler_count++;
    pthread_mutex_unlock(&store->lock);

    struct compiler compiler = {{keeps_waiting}, routine};
    program_take_llvm_step(routine, &compiler.waiter);
    borrow_processor(&compiler, false);

    pthread_mutex_lock(&store->lock);
    routine->compiler_count--;
    pthread_mutex_unlock(&store->lock);
    program_shader_unref(shader);
    pthread_mutex_lock(&store->lock);
}

static void *compiler_main(void *argument)
{
    struct program_store *store = argument;
    pthread_mutex_lock(&store->lock);
    while (!store->stopping) {
        if (store->queue) {
            compile(store, take_most_urgent(store));
        } else {
            store->idle_compiler_count++;
            pthread_cond_wait(&store->queued, &store->lock);
            store->idle_compiler_count--;
        }
    }
    pthread_mutex_unlock(&store->lock);
    return NULL;
}

void program_enqueue(struct program_routine *routine)
{
    struct program_store *store = routine->store;
    pthread_mutex_lock(&store->lock);
    routine->next_queued = store->queue;
    store->queue = routine;
    if (!store->processor_count)
        store->processor_count = util_cpu_count();
    pthread_cond_signal(&store->queued);
    const bool all_taken = store->idle_compiler_count == 0 || routine->next_queued;
    const uint32_t most = CLAMP(store->processor_count / 2, 1, PROGRAM_MAX_COMPILERS);
    if (all_taken && store->compiler_count < most && !store->stopping)
        store->compiler_count +=
            util_thread_start(&store->compilers[store->compiler_count], "scoria-compiler", compiler_main, store);
    pthread_mutex_unlock(&store->lock);
}

void program_unqueue(struct program_store *store, const struct program_shader *shader,
                     const struct program_routine *routine)
{
    for (struct program_routine **link = &store->queue; *link;) {
        if (shader ? (*link)->shader == shader : *link == routine)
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

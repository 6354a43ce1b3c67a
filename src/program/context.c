/* Contexts, and the store that they share. The store comes with the first context and goes with the last, so a process
 * without a device holds nothing of ours: no memory and no thread. */
#include "program/tiering.h"
#include <stdlib.h>

/* Some thousands of routines. */
enum { BUDGET_BYTES = 128 << 20 };

static pthread_mutex_t current_lock = PTHREAD_MUTEX_INITIALIZER;
static struct program_store *current_store;

static struct program_store *new_store(void)
{
    struct program_store *store = aligned_alloc(64, sizeof(*store));
    if (!store)
        return NULL;
    const bool tiers = util_options()->tier == UTIL_TIER_AUTO && util_isa() != UTIL_ISA_BASELINE;
    *store = (struct program_store){.epoch = 1,
                                    .has_direct = tiers && program_has_direct_back_end(),
                                    .has_llvm = tiers,
                                    .process = getpid(),
                                    .budget_bytes = BUDGET_BYTES,
                                    .spare_processors = UINT32_MAX};
    pthread_mutex_init(&store->lock, NULL);
    pthread_cond_init(&store->queued, NULL);
    return store;
}

static struct program_store *join_store(void)
{
    pthread_mutex_lock(&current_lock);
    /* A forked child has none of its parent's threads, so it cannot use its parent's store. */
    if (!current_store || current_store->process != getpid())
        current_store = new_store();
    struct program_store *store = current_store;
    if (store)
        store->context_count++;
    pthread_mutex_unlock(&current_lock);
    return store;
}

static void leave_store(struct program_store *store)
{
    pthread_mutex_lock(&current_lock);
    bool last = --store->context_count == 0;
    if (last && store == current_store)
        current_store = NULL;
    pthread_mutex_unlock(&current_lock);
    if (!last)
        return;

    program_stop_compilers(store);
    if (store->shaders.count)
        return; /* The application leaked a pipeline, whose shaders still point here. */
    program_free_chains(store->routines, PROGRAM_STORE_BUCKETS);
    for (struct program_routine *routine = store->evicted, *next; routine; routine = next) {
        next = routine->next_evicted;
        program_routine_free(routine);
    }
    program_free_unused_pieces(store);
    util_map_free(&store->pieces);
    util_map_free(&store->shaders);
    pthread_cond_destroy(&store->queued);
    pthread_mutex_destroy(&store->lock);
    free(store);
}

/* At exit or dlclose() with a device alive, no compiler may go on running our code. */
__attribute__((destructor)) static void stop_at_unload(void)
{
    pthread_mutex_lock(&current_lock);
    if (current_store)
        program_stop_compilers(current_store);
    pthread_mutex_unlock(&current_lock);
}

static void cancel_for_fault(void *context, const char *reason)
{
    program_cancel(context, reason);
}

struct program_context *program_context_create(void)
{
    struct program_context *context = calloc(1, sizeof(*context));
    if (!context)
        return NULL;
    context->reports = check_reports_create(cancel_for_fault, context);
    context->store = context->reports ? join_store() : NULL;
    if (!context->store) {
        check_reports_destroy(context->reports);
        free(context);
        return NULL;
    }
    pthread_mutex_init(&context->building_lock, NULL);
    return context;
}

void program_context_destroy(struct program_context *context)
{
    if (!context)
        return;
    check_reports_destroy(context->reports);
    leave_store(context->store);
    pthread_mutex_destroy(&context->building_lock);
    free(context);
}

struct check_reports *program_reports(const struct program_context *context)
{
    return context->reports;
}

void program_cancel(struct program_context *context, const char *reason)
{
    pthread_mutex_lock(&context->store->lock);
    if (!context->failure) {
        snprintf(context->reason, sizeof(context->reason), "%s", reason);
        util_order_release(&context->failure);
        context->failure = context->reason;
        context->cancelled = 1;
    }
    pthread_mutex_unlock(&context->store->lock);
}

const char *program_failure(const struct program_context *context)
{
    const char *failure = context->failure;
    util_order_acquire_if(&context->failure, failure);
    return failure;
}

/* Keeps the store within its budget.
 *
 * Time is counted in epochs. One ends when an eighth of the budget has been added, and a look-up stamps its routine
 * with the current one. If the store is over its budget by then, the routines with the oldest stamps go, and with them
 * the pieces that nothing else uses. Those that this epoch has used stay, since they would be built again at once.
 *
 * Workers follow chains and run code without a lock, so a routine goes in two steps. It is unlinked, and the epoch
 * ends: no later look-up finds it, and workers forget the image routines that they remember. It is freed once all work
 * that began in that epoch or before has ended. */
#include "program/tiering.h"

enum {
    EPOCHS_PER_BUDGET = 8,
    EVICTED_SHARE = 4, /* At least one routine in so many goes, if that many are old. */
};

struct sweep {
    struct program_store *store;
    uint64_t victim_epoch; /* Routines with this stamp or an older one go. */
    uint64_t oldest_epoch; /* Of those that stay. */
    uint32_t kept_count, evicted_count;
};

static void sweep_chains(struct sweep *sweep, program_link *chains, uint32_t chain_count)
{
    struct program_store *store = sweep->store;
    for (uint32_t i = 0; i < chain_count; i++) {
        program_link *link = &chains[i];
        for (struct program_routine *routine; (routine = *link);) {
            const uint64_t used_epoch = RELAXED_LOAD(routine->used_epoch);
            if (used_epoch > sweep->victim_epoch) {
                sweep->oldest_epoch = MIN(sweep->oldest_epoch, used_epoch);
                sweep->kept_count++;
                link = &routine->next;
                continue;
            }
            *link = routine->next;
            routine->evicted_epoch = store->epoch;
            routine->next_evicted = store->evicted;
            store->evicted = routine;
            sweep->evicted_count++;
        }
    }
}

static void evict_oldest(struct program_store *store)
{
    struct sweep sweep = {store};
    do {
        sweep.victim_epoch = sweep.oldest_epoch;
        sweep.oldest_epoch = store->epoch;
        sweep.kept_count = 0;
        sweep_chains(&sweep, store->routines, PROGRAM_STORE_BUCKETS);
        for (uint32_t i = 0; i < store->shaders.capacity; i++) {
            struct program_shader *shader = store->shaders.entries[i].value;
            if (shader)
                sweep_chains(&sweep, shader->routines, PROGRAM_SHADER_BUCKETS);
        }
    } while (sweep.oldest_epoch < store->epoch &&
             sweep.evicted_count * EVICTED_SHARE < sweep.evicted_count + sweep.kept_count);
}

static void free_evicted(struct program_store *store)
{
    uint64_t oldest_work = UINT64_MAX;
    for (const struct program_worker *worker = store->workers; worker; worker = worker->next) {
        const uint64_t epoch = worker->work_epoch;
        if (epoch)
            oldest_work = MIN(oldest_work, epoch);
    }
    util_order_acquire(&store->evicted);
    struct program_routine *routine = store->evicted;
    store->evicted = NULL;
    for (struct program_routine *next; routine; routine = next) {
        next = routine->next_evicted;
        if (routine->evicted_epoch < oldest_work && !routine->compiler_count) {
            program_unqueue(store, NULL, routine);
            program_routine_free(routine);
        } else {
            routine->next_evicted = store->evicted;
            store->evicted = routine;
        }
    }
}

static bool epoch_is_full(const struct program_store *store)
{
    return RELAXED_LOAD(store->epoch_bytes) >= store->budget_bytes / EPOCHS_PER_BUDGET;
}

void program_begin_work(struct program_worker *worker)
{
    if (!RELAXED_LOAD(worker->work_epoch))
        worker->work_epoch = worker->context->store->epoch;
}

void program_end_work(struct program_worker *worker)
{
    struct program_store *store = worker->context->store;
    util_order_release(&store->evicted);
    atomic_store_explicit(&worker->work_epoch, 0, memory_order_release);
    if (LIKELY(!epoch_is_full(store) && !RELAXED_LOAD(store->evicted)))
        return;
    pthread_mutex_lock(&store->lock);
    if (epoch_is_full(store)) {
        if (store->held_bytes > store->budget_bytes)
            program_free_unused_pieces(store);
        if (store->held_bytes > store->budget_bytes)
            evict_oldest(store);
        store->epoch_bytes = 0;
        store->epoch++;
    }
    free_evicted(store);
    pthread_mutex_unlock(&store->lock);
}

/* The thread pool that every stage runs on.
 *
 * Threads: any number may call util_pool_run() at once, and each works on its own job. The pool's threads start on
 *          first need, spin briefly between jobs and then sleep.
 * Order:   items start in ascending order, so an item may wait for a lower one. */
#pragma once
#include "util/base.h"
#include <pthread.h>
#include <stdatomic.h>

struct util_pool;

/* `seat` is below util_pool_seats(), and no two threads have the same seat in one job: it indexes the caller's
 * per-worker state. The caller's own thread has seat 0. */
typedef void util_pool_fn(void *context, uint32_t item, uint32_t seat);

/* `processors` may be NULL. Otherwise it outlives the pool, and says how many threads may run just now: those in later
 * seats stand aside between items. The caller's thread never does. */
MUST_USE struct util_pool *util_pool_create(const atomic_uint *processors);
void util_pool_destroy(struct util_pool *pool);
uint32_t util_pool_seats(const struct util_pool *pool);

/* Returns when all items have finished. It cannot fail: without threads, the caller does all the work. A job of one
 * item wakes nobody. Items do not start jobs. */
void util_pool_run(struct util_pool *pool, uint32_t item_count, util_pool_fn *fn, void *context);

/* What an application's ThreadSanitizer is told about the order between threads.
 *
 * The sanitizer sees our locks, our allocations and our calls of memcpy, but not our atomics, and would report races
 * that are none. So an atomic that hands memory to another thread is also announced to it, under its own address: only
 * the threads that meet at one object are then ordered, and the application's own races are still found. Without the
 * sanitizer in the process, each call costs one test of a pointer. */
#pragma once
#include "util/base.h"
#include <stdatomic.h>

/* Before the store that hands over what this thread has done. */
void util_order_release(const void *object);
/* After the load that saw such a store. */
void util_order_acquire(const void *object);

/* Returns `seen`, which is the outcome of such a load. */
static inline bool util_order_acquire_if(const void *object, bool seen)
{
    if (seen)
        util_order_acquire(object);
    return seen;
}

/* Stands for an object that is mapped at several addresses, by a number that all its mappings share. */
const void *util_order_object(uint64_t identity);

/* Around taking a lock that unrelated calls of the application share, and that should not seem to order them. What is
 * handed over under such a lock has to be announced. */
void util_order_hide_begin(void);
void util_order_hide_end(void);

/* Gives up a reference. Returns whether it was the last. */
static inline bool util_unref(atomic_uint *references)
{
    util_order_release(references);
    return util_order_acquire_if(references, atomic_fetch_sub(references, 1) == 1);
}

/* Order between threads that rests on atomics alone.
 *
 * In an application built with ThreadSanitizer, the sanitizer sees our locks, our allocations and our calls of memcpy,
 * but not our atomics, and would report races that are none. So an atomic that hands memory to another thread is also
 * announced to it. Without the sanitizer in the process, that costs one test of a pointer. */
#pragma once
#include "util/base.h"
#include <stdatomic.h>

/* Before the store that hands over what this thread has done. */
void util_order_release(void);
/* After the load that saw such a store. */
void util_order_acquire(void);

/* Returns `seen`, which is the outcome of such a load. */
static inline bool util_order_acquire_if(bool seen)
{
    if (seen)
        util_order_acquire();
    return seen;
}

/* Gives up a reference. Returns whether it was the last. */
static inline bool util_unref(atomic_uint *references)
{
    util_order_release();
    return util_order_acquire_if(atomic_fetch_sub(references, 1) == 1);
}

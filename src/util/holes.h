/* The pages of sparse resources that have no memory, for the whole process.
 *
 * A hole is mapped and zero, so reading one needs no test. Shaders test before they write; other code writes, and then
 * has the holes cleared.
 *
 * Threads: any. Vulkan keeps the binding of a page apart from its use. */
#pragma once
#include "util/base.h"

#include <stdatomic.h>

enum { UTIL_SPARSE_PAGE_SHIFT = 16, UTIL_SPARSE_PAGE_BYTES = 1 << UTIL_SPARSE_PAGE_SHIFT };

/* A bit for each page of the address space, by the low 32 bits of its number. NULL while nothing can have holes. */
extern _Atomic(_Atomic uint32_t *) util_holes;

/* Around the life of a resource that may have holes. */
MUST_USE bool util_holes_begin(void);
void util_holes_end(void);
/* For whole pages. */
void util_mark_holes(const void *memory, size_t size_bytes, bool are_holes);

static inline bool util_is_hole(const void *address)
{
    const _Atomic uint32_t *holes = atomic_load_explicit(&util_holes, memory_order_relaxed);
    const uint32_t page = (uint32_t)((uintptr_t)address >> UTIL_SPARSE_PAGE_SHIFT);
    return UNLIKELY(holes) && atomic_load_explicit(&holes[page / 32], memory_order_relaxed) >> page % 32 & 1;
}

/* Drops what has been written to the holes that this memory touches. */
void util_clear_holes(const void *memory, size_t size_bytes);

/* The bitmap is address space without memory but where a bit has been set. It stays once it is made, since a shader
 * that uses no sparse resource may be reading it when the last one ends. */
#include "util/holes.h"

#include <pthread.h>
#include <sys/mman.h>

#define BITMAP_BYTES ((UINT64_C(1) << 32) / 8)

_Atomic(_Atomic uint32_t *) util_holes;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint32_t *bitmap;
static size_t resource_count;

bool util_holes_begin(void)
{
    pthread_mutex_lock(&lock);
    if (!bitmap) {
        void *memory =
            mmap(NULL, BITMAP_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        bitmap = memory == MAP_FAILED ? NULL : memory;
    }
    const bool has_bitmap = bitmap;
    resource_count += has_bitmap;
    util_holes = bitmap;
    pthread_mutex_unlock(&lock);
    return has_bitmap;
}

void util_holes_end(void)
{
    pthread_mutex_lock(&lock);
    if (!--resource_count)
        util_holes = NULL;
    pthread_mutex_unlock(&lock);
}

__attribute__((destructor)) static void release_bitmap(void)
{
    if (bitmap && !resource_count && !munmap((void *)bitmap, BITMAP_BYTES))
        bitmap = NULL;
}

void util_mark_holes(const void *memory, size_t size_bytes, bool are_holes)
{
    _Atomic uint32_t *holes = util_holes;
    for (size_t at = 0; at < size_bytes; at += UTIL_SPARSE_PAGE_BYTES) {
        const uint32_t page = (uint32_t)(((uintptr_t)memory + at) >> UTIL_SPARSE_PAGE_SHIFT), bit = 1U << page % 32;
        if (are_holes)
            atomic_fetch_or_explicit(&holes[page / 32], bit, memory_order_relaxed);
        else
            atomic_fetch_and_explicit(&holes[page / 32], ~bit, memory_order_relaxed);
    }
}

void util_clear_holes(const void *memory, size_t size_bytes)
{
    if (LIKELY(!atomic_load_explicit(&util_holes, memory_order_relaxed)) || !size_bytes)
        return;
    const uint8_t *start = memory;
    for (const uint8_t *page = start - (uintptr_t)start % UTIL_SPARSE_PAGE_BYTES; page < start + size_bytes;
         page += UTIL_SPARSE_PAGE_BYTES) {
        if (util_is_hole(page))
            madvise((void *)page, UTIL_SPARSE_PAGE_BYTES, MADV_DONTNEED);
    }
}

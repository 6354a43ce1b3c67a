#include "util/arena.h"
#include <stdlib.h>
#include <sys/mman.h>

enum { FIRST_CHUNK_BYTES = 96 << 10, LARGEST_CHUNK_BYTES = 1 << 20, HUGE_PAGE_BYTES = 2 << 20, LARGEST_ALIGNMENT = 64 };

struct util_arena_chunk {
    struct util_arena_chunk *older;
    size_t size_bytes; /* With this header. */
    bool mapped;
};

static struct util_arena_chunk *take_spare(struct util_arena *arena, size_t size_bytes)
{
    for (struct util_arena_chunk **link = &arena->spare; *link; link = &(*link)->older) {
        struct util_arena_chunk *chunk = *link;
        if (chunk->size_bytes >= size_bytes) {
            *link = chunk->older;
            return chunk;
        }
    }
    return NULL;
}

/* Whole huge pages, cut from a longer mapping. */
static void *map_huge(size_t size_bytes)
{
    uint8_t *memory =
        mmap(NULL, size_bytes + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    const size_t lead_bytes = -(uintptr_t)memory & (HUGE_PAGE_BYTES - 1);
    if (lead_bytes)
        munmap(memory, lead_bytes);
    munmap(memory + lead_bytes + size_bytes, HUGE_PAGE_BYTES - lead_bytes);
    madvise(memory + lead_bytes, size_bytes, MADV_HUGEPAGE);
    return memory + lead_bytes;
}

/* Chunks grow with the arena, so a small one stays small and a large one has few. */
static struct util_arena_chunk *new_chunk(struct util_arena *arena, size_t size_bytes)
{
    size_t usual_bytes = CLAMP(arena->held_bytes, (size_t)FIRST_CHUNK_BYTES, (size_t)LARGEST_CHUNK_BYTES);
    const bool huge = arena->grows_huge && usual_bytes == LARGEST_CHUNK_BYTES;
    size_bytes = huge ? util_align(size_bytes, HUGE_PAGE_BYTES) : MAX(size_bytes, usual_bytes);
    struct util_arena_chunk *chunk = huge ? map_huge(size_bytes) : malloc(size_bytes);
    if (chunk) {
        *chunk = (struct util_arena_chunk){.size_bytes = size_bytes, .mapped = huge};
        arena->held_bytes += size_bytes;
    }
    return chunk;
}

void *util_arena_grow(struct util_arena *arena, size_t size_bytes, size_t alignment)
{
    struct util_arena_chunk *chunk = NULL;
    if (size_bytes < SIZE_MAX / 2) {
        size_t needed_bytes = sizeof(*chunk) + LARGEST_ALIGNMENT + size_bytes;
        chunk = take_spare(arena, needed_bytes);
        if (!chunk)
            chunk = new_chunk(arena, needed_bytes);
    }
    if (!chunk) {
        if (arena->on_failure)
            longjmp(*arena->on_failure, 1);
        return NULL;
    }

    chunk->older = arena->chunk;
    arena->chunk = chunk;
    arena->used_bytes += chunk->size_bytes;
    uint8_t *memory = (uint8_t *)(chunk + 1);
    memory += -(uintptr_t)memory & (alignment - 1);
    arena->next = memory + size_bytes;
    arena->end = (uint8_t *)chunk + chunk->size_bytes;
    return memory;
}

void *util_arena_alloc(struct util_arena *arena, size_t size_bytes)
{
    void *memory = util_arena_take(arena, size_bytes, 16);
    return memory ? memset(memory, 0, size_bytes) : NULL;
}

void *util_arena_copy(struct util_arena *arena, const void *data, size_t size_bytes)
{
    void *memory = util_arena_take(arena, size_bytes, 16);
    return memory && size_bytes ? memcpy(memory, data, size_bytes) : memory;
}

void util_arena_release(struct util_arena *arena, struct util_arena_mark mark)
{
    while (arena->chunk != mark.chunk) {
        struct util_arena_chunk *chunk = arena->chunk;
        arena->chunk = chunk->older;
        arena->used_bytes -= chunk->size_bytes;
        chunk->older = arena->spare;
        arena->spare = chunk;
    }
    arena->next = mark.next;
    arena->end = mark.chunk ? (uint8_t *)mark.chunk + mark.chunk->size_bytes : NULL;
}

void util_arena_reset(struct util_arena *arena)
{
    util_arena_release(arena, (struct util_arena_mark){0});
}

void util_arena_free(struct util_arena *arena)
{
    util_arena_reset(arena);
    while (arena->spare) {
        struct util_arena_chunk *chunk = arena->spare;
        arena->spare = chunk->older;
        if (chunk->mapped)
            munmap(chunk, chunk->size_bytes);
        else
            free(chunk);
    }
    arena->held_bytes = 0;
}

void *util_array_grow(struct util_arena *arena, void *items, uint32_t *capacity, size_t item_bytes)
{
    assert(arena->on_failure);
    uint32_t count = *capacity;
    *capacity = MAX(2 * count, 8U);
    void *grown = util_arena_take(arena, *capacity * item_bytes, 16);
    return count ? memcpy(grown, items, count * item_bytes) : grown;
}

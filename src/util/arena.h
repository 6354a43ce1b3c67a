/* A bump allocator on the driver's own heap. One thread at a time; a zeroed struct is an empty arena. */
#pragma once
#include "util/base.h"
#include <setjmp.h>

struct util_arena {
    struct util_arena_chunk *chunk; /* The one in use; it links to the older ones. */
    struct util_arena_chunk *spare; /* Released chunks, kept for reuse. */
    uint8_t *next, *end;
    size_t held_bytes; /* Taken from the heap, spare chunks included. */
    size_t used_bytes; /* The same without the spare ones. */
    /* When set, a failed allocation jumps here and never returns NULL. The compiler works this way. */
    jmp_buf *on_failure;
    /* For an arena that lives long: past its first MiB it grows by huge pages, each one fault in place of 512. */
    bool grows_huge;
};

struct util_arena_mark {
    struct util_arena_chunk *chunk;
    uint8_t *next;
};

void *util_arena_grow(struct util_arena *arena, size_t size_bytes, size_t alignment);

/* Uninitialized memory; `alignment` is a power of two, 64 at most. */
MUST_USE static inline void *util_arena_take(struct util_arena *arena, size_t size_bytes, size_t alignment)
{
    size_t padding = -(uintptr_t)arena->next & (alignment - 1);
    if (UNLIKELY(size_bytes + padding >= (uintptr_t)arena->end - (uintptr_t)arena->next))
        return util_arena_grow(arena, size_bytes, alignment);
    void *memory = arena->next + padding;
    arena->next += padding + size_bytes;
    return memory;
}

/* Zeroed memory, aligned to 16 bytes. */
MUST_USE void *util_arena_alloc(struct util_arena *arena, size_t size_bytes);

#define UTIL_NEW(arena, type, count) ((type *)util_arena_alloc(arena, sizeof(type) * (size_t)(count)))

MUST_USE void *util_arena_copy(struct util_arena *arena, const void *data, size_t size_bytes);

static inline struct util_arena_mark util_arena_mark(const struct util_arena *arena)
{
    return (struct util_arena_mark){arena->chunk, arena->next};
}

/* Ends every allocation made since the mark, or all of them, and keeps the memory for the next ones. */
void util_arena_release(struct util_arena *arena, struct util_arena_mark mark);
void util_arena_reset(struct util_arena *arena);
/* Gives the memory back to the heap. The arena stays usable. */
void util_arena_free(struct util_arena *arena);

/* A growing array in an arena that has `on_failure` set. A zeroed one is empty. */
#define UTIL_ARRAY(type)                                                                                               \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        uint32_t count, capacity;                                                                                      \
    }

void *util_array_grow(struct util_arena *arena, void *items, uint32_t *capacity, size_t item_bytes);

/* The new last element, to be assigned to. */
#define UTIL_PUSH(arena, array)                                                                                        \
    (*((array)->count == (array)->capacity                                                                             \
           ? (array)->items = util_array_grow(arena, (array)->items, &(array)->capacity, sizeof(*(array)->items))      \
           : NULL,                                                                                                     \
       &(array)->items[(array)->count++]))

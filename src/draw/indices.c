/* Reads indices and finds the repeated ones, so that a shared vertex is shaded once in each batch. Which vertices are
 * shared depends on the batch's indices alone. */
#include "draw/indices.h"

enum { WIDTH = 8, TABLE_SIZE = 4096 };

typedef uint8_t u8_vector __attribute__((vector_size(WIDTH), aligned(1)));
typedef uint16_t u16_vector __attribute__((vector_size(2 * WIDTH), aligned(1)));
typedef uint32_t u32_vector __attribute__((vector_size(4 * WIDTH), aligned(1)));

static ALWAYS_INLINE uint32_t index_at(const uint8_t *indices, uint32_t index_bytes, size_t element)
{
    uint32_t index = 0;
    memcpy(&index, indices + element * index_bytes, index_bytes);
    return index;
}

static ALWAYS_INLINE u32_vector indices_at(const uint8_t *indices, uint32_t index_bytes, size_t element)
{
    const void *first = indices + element * index_bytes;
    if (index_bytes == 1)
        return __builtin_convertvector(*(const u8_vector *)first, u32_vector);
    if (index_bytes == 2)
        return __builtin_convertvector(*(const u16_vector *)first, u32_vector);
    return *(const u32_vector *)first;
}

/* A restart is all ones, so it starts with the first such byte that is followed by enough others. */
static uint32_t find_restart(const struct draw_elements *elements, uint32_t first)
{
    const size_t index_bytes = elements->index_bytes;
    for (; first < elements->readable_count; first++) {
        const uint8_t *byte =
            memchr(elements->indices + first * index_bytes, 0xff, (elements->readable_count - first) * index_bytes);
        if (!byte)
            return elements->readable_count;
        first = (uint32_t)((size_t)(byte - elements->indices) / index_bytes);
        if (index_at(elements->indices, elements->index_bytes, first) == UINT32_MAX >> (32 - 8 * index_bytes))
            break;
    }
    return first;
}

static void count_up(uint32_t *numbers, uint32_t first, uint32_t count)
{
    uint32_t i = 0;
    for (u32_vector next = first + (u32_vector){0, 1, 2, 3, 4, 5, 6, 7}; i + WIDTH <= count; i += WIDTH, next += WIDTH)
        *(u32_vector *)(numbers + i) = next;
    for (; i < count; i++)
        numbers[i] = first + i;
}

static ALWAYS_INLINE void read_sized(uint32_t *listed, const struct draw_elements *elements, uint32_t index_bytes,
                                     size_t first, uint32_t count)
{
    const uint8_t *indices = elements->indices;
    const uint32_t offset = elements->vertex_offset;
    const uint32_t readable = first < elements->readable_count ? MIN(elements->readable_count - first, count) : 0;
    uint32_t i = 0;
    for (; i + WIDTH <= readable; i += WIDTH)
        *(u32_vector *)(listed + i) = indices_at(indices, index_bytes, first + i) + offset;
    for (; i < readable; i++)
        listed[i] = index_at(indices, index_bytes, first + i) + offset;
    for (; i < count; i++)
        listed[i] = offset;
}

static void read_indices(uint32_t *listed, const struct draw_elements *elements, uint32_t first, uint32_t count)
{
    switch (elements->index_bytes) {
    case 0: count_up(listed, elements->vertex_offset + first, count); break;
    case 1: read_sized(listed, elements, 1, first, count); break;
    case 2: read_sized(listed, elements, 2, first, count); break;
    default: read_sized(listed, elements, 4, first, count);
    }
}

static uint32_t keep_apart(uint32_t *vertex_indices, uint16_t *vertices, const uint32_t *listed, uint32_t count)
{
    memcpy(vertex_indices, listed, count * sizeof(*listed));
    uint32_t i = 0;
    for (u16_vector next = {0, 1, 2, 3, 4, 5, 6, 7}; i + WIDTH <= count; i += WIDTH, next += WIDTH)
        *(u16_vector *)(vertices + i) = next;
    for (; i < count; i++)
        vertices[i] = (uint16_t)i;
    return count;
}

/* A direct-mapped table, without a branch: hits and misses alternate too irregularly to predict. Vertex 0 is the first
 * index from the start, so a cleared entry needs no mark of its own. */
static uint32_t share_scattered(uint32_t *vertex_indices, uint16_t *vertices, const uint32_t *listed, uint32_t count)
{
    uint16_t table[TABLE_SIZE];
    const uint32_t table_mask = MIN(8U << util_log2(count), (uint32_t)TABLE_SIZE) - 1;
    memset(table, 0, (table_mask + 1) * sizeof(*table));

    uint32_t vertex_count = 1;
    vertex_indices[0] = listed[0];
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t index = listed[i], known = table[index & table_mask];
        const uint32_t missed = vertex_indices[known] != index;
        const uint16_t vertex = (uint16_t)(known + ((vertex_count - known) & -missed));
        vertex_indices[vertex_count] = index;
        table[index & table_mask] = vertices[i] = vertex;
        vertex_count += missed;
    }
    return vertex_count;
}

struct bounds {
    uint32_t lowest, highest;
};

static struct bounds bounds_of(const uint32_t *listed, uint32_t count)
{
    struct bounds bounds = {UINT32_MAX, 0};
    const uint32_t whole_count = count & ~(WIDTH - 1U); /* So that the first loop is vectorized at any level. */
    for (uint32_t i = 0; i < whole_count; i++)
        bounds = (struct bounds){MIN(bounds.lowest, listed[i]), MAX(bounds.highest, listed[i])};
    for (uint32_t i = whole_count; i < count; i++)
        bounds = (struct bounds){MIN(bounds.lowest, listed[i]), MAX(bounds.highest, listed[i])};
    return bounds;
}

static void subtract(uint16_t *vertices, const uint32_t *listed, uint32_t lowest, uint32_t count)
{
    uint32_t i = 0;
    for (; i + WIDTH <= count; i += WIDTH)
        *(u16_vector *)(vertices + i) = __builtin_convertvector(*(const u32_vector *)(listed + i) - lowest, u16_vector);
    for (; i < count; i++)
        vertices[i] = (uint16_t)(listed[i] - lowest);
}

/* Most batches of a tidy mesh use every index in some range, and then need no table. The range is checked for gaps
 * because a vertex that the draw does not name may hold anything, and must not be shaded. */
static uint32_t share(uint32_t *vertex_indices, uint16_t *vertices, const uint32_t *listed, uint32_t count)
{
    const struct bounds bounds = bounds_of(listed, count);
    if (bounds.highest - bounds.lowest < MIN(count, (uint32_t)TABLE_SIZE)) {
        const uint32_t vertex_count = bounds.highest - bounds.lowest + 1;
        bool used[TABLE_SIZE];
        memset(used, false, vertex_count);
        subtract(vertices, listed, bounds.lowest, count);
#pragma GCC unroll 8
        for (uint32_t i = 0; i < count; i++)
            used[vertices[i]] = true;
        if (!memchr(used, false, vertex_count)) {
            count_up(vertex_indices, bounds.lowest, vertex_count);
            return vertex_count;
        }
    }
    return share_scattered(vertex_indices, vertices, listed, count);
}

const struct draw_index_functions UTIL_ISA_NAME(draw_index_functions) = {
    .find_restart = find_restart,
    .read = read_indices,
    .count_up = count_up,
    .share = share,
    .keep_apart = keep_apart,
};

/* The map is open-addressed with linear probing, at most half full, and closes the gap that a removal leaves. */
#include "util/hash.h"
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t util_hash(const void *data, size_t size_bytes)
{
    return XXH3_64bits(data, size_bytes);
}

struct util_digest util_digest(const void *data, size_t size_bytes)
{
    XXH128_hash_t hash = XXH3_128bits(data, size_bytes);
    return (struct util_digest){hash.low64, hash.high64};
}

/* The key's entry, or the free one where it would go. */
static struct util_map_entry *probe(const struct util_map *map, const void *key, size_t key_bytes, uint32_t hash)
{
    for (uint32_t at = hash;; at++) {
        struct util_map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->key ||
            (entry->hash == hash && entry->key_bytes == key_bytes && !memcmp(entry->key, key, key_bytes)))
            return entry;
    }
}

void *util_map_find(const struct util_map *map, const void *key, size_t key_bytes)
{
    return map->count ? probe(map, key, key_bytes, (uint32_t)util_hash(key, key_bytes))->value : NULL;
}

static bool grow(struct util_map *map)
{
    struct util_map grown = {.count = map->count, .capacity = MAX(2 * map->capacity, 8U)};
    grown.entries = calloc(grown.capacity, sizeof(*grown.entries));
    if (!grown.entries)
        return false;
    for (uint32_t i = 0; i < map->capacity; i++) {
        struct util_map_entry entry = map->entries[i];
        if (entry.key)
            *probe(&grown, entry.key, entry.key_bytes, entry.hash) = entry;
    }
    free(map->entries);
    *map = grown;
    return true;
}

bool util_map_add(struct util_map *map, const void *key, size_t key_bytes, void *value)
{
    if (2 * map->count >= map->capacity && !grow(map))
        return false;
    uint32_t hash = (uint32_t)util_hash(key, key_bytes);
    *probe(map, key, key_bytes, hash) = (struct util_map_entry){key, value, hash, (uint32_t)key_bytes};
    map->count++;
    return true;
}

void util_map_remove(struct util_map *map, const void *key, size_t key_bytes)
{
    struct util_map_entry *found = map->count ? probe(map, key, key_bytes, (uint32_t)util_hash(key, key_bytes)) : NULL;
    if (!found || !found->key)
        return;

    uint32_t wrap = map->capacity - 1, gap = (uint32_t)(found - map->entries);
    for (uint32_t at = (gap + 1) & wrap; map->entries[at].key; at = (at + 1) & wrap) {
        bool probed_past_gap = ((at - map->entries[at].hash) & wrap) >= ((at - gap) & wrap);
        if (probed_past_gap) {
            map->entries[gap] = map->entries[at];
            gap = at;
        }
    }
    map->entries[gap] = (struct util_map_entry){0};
    map->count--;
}

void util_map_free(struct util_map *map)
{
    free(map->entries);
    *map = (struct util_map){0};
}

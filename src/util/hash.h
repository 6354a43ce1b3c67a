/* Hashes, and a map from byte strings to pointers. */
#pragma once
#include "util/base.h"

struct util_digest {
    uint64_t low, high;
};

/* XXH3: the same on every machine, and no defence against an attacker. */
uint64_t util_hash(const void *data, size_t size_bytes);
struct util_digest util_digest(const void *data, size_t size_bytes);

/* Not locked; a zeroed struct is an empty map. Keys are not copied, so each must live as long as its entry. */
struct util_map {
    struct util_map_entry {
        const void *key; /* NULL in a free entry. */
        void *value;
        uint32_t hash, key_bytes;
    } *entries;
    uint32_t count, capacity;
};

void *util_map_find(const struct util_map *map, const void *key, size_t key_bytes);
/* The key must be new. Returns false when there is no memory. */
MUST_USE bool util_map_add(struct util_map *map, const void *key, size_t key_bytes, void *value);
void util_map_remove(struct util_map *map, const void *key, size_t key_bytes);
void util_map_free(struct util_map *map);

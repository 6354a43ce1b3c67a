/* A few image keys. They are only ever added, under the store's lock and the count last, so anyone may read them. */
#pragma once
#include "compiler/lower/image/image.h"

struct program_keys {
    struct lower_image_key keys[LOWER_IMAGE_MAX_INLINED_KEYS];
    atomic_uint count;
};

static inline bool program_keys_have(const struct program_keys *set, const struct lower_image_key *key)
{
    const uint32_t count = atomic_load_explicit(&set->count, memory_order_acquire);
    bool found = false;
    for (uint32_t i = 0; !found && i < count; i++)
        found = !memcmp(&set->keys[i], key, sizeof(*key));
    return found;
}

static inline bool program_keys_are_full(const struct program_keys *set)
{
    return atomic_load_explicit(&set->count, memory_order_relaxed) == LOWER_IMAGE_MAX_INLINED_KEYS;
}

static inline void program_keys_add(struct program_keys *set, const struct lower_image_key *key)
{
    set->keys[set->count] = *key;
    set->count++;
}

/* ABI_SERVICE_IMAGE: an image operation whose key is not inlined. The worker remembers the routines that it used last,
 * so the usual call takes no lock. The key is also noted at its site, for the next compile of the shader to inline. */
#include "program/store.h"
#include <stdlib.h>

static void note_key(struct program_shader *shader, uint64_t site, const struct lower_image_key *key)
{
    pthread_mutex_lock(&shader->store->lock);
    if (!shader->seen)
        shader->seen = calloc(shader->site_count, sizeof(*shader->seen));
    struct lower_image_site_keys *seen = shader->seen ? &shader->seen[site] : NULL;
    bool known = !seen || seen->count == LOWER_IMAGE_MAX_INLINED_KEYS;
    for (uint32_t i = 0; !known && i < seen->count; i++)
        known = !memcmp(&seen->keys[i], key, sizeof(*key));
    if (!known) {
        seen->keys[seen->count++] = *key;
        shader->seen_version++;
    }
    pthread_mutex_unlock(&shader->store->lock);
}

/* This runs for every call, where util_hash() would take as long as a small routine. */
static uint64_t quick_hash(const struct lower_image_routine_key *key)
{
    uint64_t words[sizeof(*key) / sizeof(uint64_t)], hash = 0;
    memcpy(words, key, sizeof(words));
    for (size_t i = 0; i < ARRAY_COUNT(words); i++)
        hash = (hash + words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return hash >> 56;
}

uint64_t program_image_service(struct abi_worker *abi, uint64_t frame_address, uint64_t site, uint32_t lanes)
{
    struct program_worker *worker = CONTAINER_OF(abi, struct program_worker, base.abi);
    struct lower_image_frame *frame = (struct lower_image_frame *)(uintptr_t)frame_address;
    /* A texel buffer's descriptor is shorter than an image's, but starts in the same way. */
    const struct abi_texel_buffer_descriptor *head = (const void *)frame->image;
    struct lower_image_routine_key key = {{head->key, frame->sampler->key}, frame->form};
    struct program_image_slot *slot = &worker->images[(quick_hash(&key) + site) % ARRAY_COUNT(worker->images)];
    if (UNLIKELY(!slot->routine || memcmp(&slot->key, &key, sizeof(key)) != 0)) {
        *slot =
            (struct program_image_slot){key, program_routine(worker->context, &lower_image_recipe, &key, NULL, NULL)};
        if (!slot->routine)
            return 0;
    }

    struct program_shader *shader = worker->running->shader;
    if (UNLIKELY(shader && site < shader->site_count && (slot->shader != shader->digest.low || slot->site != site))) {
        note_key(shader, site, &key.descriptors);
        slot->shader = shader->digest.low;
        slot->site = site;
    }
    program_run_lanes(slot->routine, worker, frame, lanes);
    return 0;
}

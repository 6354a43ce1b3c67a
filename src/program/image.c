/* ABI_SERVICE_IMAGE: an image operation whose key is not inlined. The worker remembers the routines that each site
 * called last, so the usual call is a comparison. At an open site the key is also noted, for fused code to inline. */
#include "program/worker.h"

static bool has_met(const struct program_met_keys *met, const struct lower_image_key *key)
{
    const uint32_t count = atomic_load_explicit(&met->count, memory_order_acquire);
    bool found = count == LOWER_IMAGE_MAX_INLINED_KEYS;
    for (uint32_t i = 0; !found && i < count; i++)
        found = !memcmp(&met->keys[i], key, sizeof(*key));
    return found;
}

static void note_key(struct program_shader *shader, struct program_met_keys *met, const struct lower_image_key *key)
{
    if (!met->is_open || has_met(met, key))
        return;
    pthread_mutex_lock(&shader->store->lock);
    if (!has_met(met, key)) {
        met->keys[met->count] = *key;
        met->count++;
        shader->met_count++;
    }
    pthread_mutex_unlock(&shader->store->lock);
}

static struct program_routine *find_routine(struct program_worker *worker, uint64_t site,
                                            const struct lower_image_routine_key *key)
{
    const uint64_t epoch = worker->context->store->epoch;
    if (UNLIKELY(worker->sites_epoch != epoch)) {
        memset(worker->sites, 0, sizeof(worker->sites));
        worker->sites_epoch = epoch;
    }
    struct program_site_entry *entries = worker->sites[site % PROGRAM_CACHED_SITES];
    for (uint32_t i = 0; i < PROGRAM_KEYS_PER_SITE; i++) {
        if (LIKELY(!memcmp(&entries[i].key, key, sizeof(*key)) && entries[i].routine))
            return entries[i].routine;
    }
    memmove(&entries[1], &entries[0], (PROGRAM_KEYS_PER_SITE - 1) * sizeof(*entries));
    entries[0] =
        (struct program_site_entry){*key, program_routine(worker->context, &lower_image_recipe, key, NULL, NULL)};
    return entries[0].routine;
}

uint64_t program_image_service(struct abi_worker *abi, uint64_t frame_address, uint64_t site, uint32_t lanes)
{
    struct program_worker *worker = CONTAINER_OF(abi, struct program_worker, base.abi);
    struct lower_image_frame *frame = (struct lower_image_frame *)(uintptr_t)frame_address;
    /* A texel buffer's descriptor is shorter than an image's, but starts in the same way. */
    const struct abi_texel_buffer_descriptor *head = (const void *)frame->image;
    const struct lower_image_routine_key key = {{head->key, frame->sampler->key}, frame->form};

    struct program_shader *shader = worker->running->shader;
    if (shader && shader->met && site < shader->site_count)
        note_key(shader, &shader->met[site], &key.descriptors);
    struct program_routine *routine = find_routine(worker, site, &key);
    if (routine)
        program_run_lanes(routine, worker, frame, lanes);
    return 0;
}

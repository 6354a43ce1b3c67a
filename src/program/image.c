/* ABI_SERVICE_IMAGE: an image operation whose key is not inlined. The worker remembers the routines that each site
 * called last, so the usual call is a comparison. At an open site the key is also noted, for fused code to inline. */
#include "program/worker.h"

static bool is_news(const struct program_site *site, const struct lower_image_key *key)
{
    return site->is_open && !program_keys_are_full(&site->met) && !program_keys_have(&site->met, key);
}

static void note_key(struct program_shader *shader, struct program_site *site, const struct lower_image_key *key)
{
    if (!is_news(site, key))
        return;
    pthread_mutex_lock(&shader->store->lock);
    if (is_news(site, key)) {
        program_keys_add(&site->met, key);
        shader->met_count++;
    }
    pthread_mutex_unlock(&shader->store->lock);
}

/* A texel buffer's descriptor is shorter than an image's, but starts in the same way. */
static const struct abi_image_key *image_key_of(const struct lower_image_frame *frame)
{
    return &((const struct abi_texel_buffer_descriptor *)frame->image)->key;
}

/* Member by member: a key that was put together first would be read before the processor has merged its stores. */
static bool has_key(const struct lower_image_frame *frame, const struct lower_image_routine_key *key)
{
    return frame->form == key->form &&
           !memcmp(image_key_of(frame), &key->descriptors.image, sizeof(key->descriptors.image)) &&
           !memcmp(&frame->sampler->key, &key->descriptors.sampler, sizeof(key->descriptors.sampler));
}

static __attribute__((noinline)) void remember(struct program_worker *worker, struct program_site_entry *entries,
                                               const struct lower_image_frame *frame)
{
    memmove(&entries[1], &entries[0], (PROGRAM_KEYS_PER_SITE - 1) * sizeof(*entries));
    entries->key = (struct lower_image_routine_key){{*image_key_of(frame), frame->sampler->key}, frame->form};
    entries->routine = program_routine(worker->context, &lower_image_recipe, &entries->key, NULL, NULL);
}

static const struct program_site_entry *find_entry(struct program_worker *worker, uint64_t site,
                                                   const struct lower_image_frame *frame)
{
    const uint64_t epoch = worker->context->store->epoch;
    if (UNLIKELY(worker->sites_epoch != epoch)) {
        memset(worker->sites, 0, sizeof(worker->sites));
        worker->sites_epoch = epoch;
    }
    struct program_site_entry *entries = worker->sites[site % PROGRAM_CACHED_SITES];
    for (uint32_t i = 0; i < PROGRAM_KEYS_PER_SITE; i++) {
        if (LIKELY(has_key(frame, &entries[i].key) && entries[i].routine))
            return &entries[i];
    }
    remember(worker, entries, frame);
    return entries;
}

uint64_t program_image_service(struct abi_worker *abi, uint64_t frame_address, uint64_t site, uint32_t lanes)
{
    struct program_worker *worker = CONTAINER_OF(abi, struct program_worker, base.abi);
    const struct lower_image_frame *frame = (const struct lower_image_frame *)(uintptr_t)frame_address;
    const struct program_site_entry *entry = find_entry(worker, site, frame);
    struct program_shader *shader = worker->running->shader;
    if (shader && shader->has_open_site && site < shader->site_count)
        note_key(shader, &shader->site_facts[site], &entry->key.descriptors);
    if (entry->routine)
        program_run_lanes(entry->routine, worker, frame, lanes);
    return 0;
}

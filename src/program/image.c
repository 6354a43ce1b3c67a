/* Finds the routine for an image operation in a direct-mapped cache, and runs it. */
#include "program/image.h"

static uint32_t cache_index(const struct lower_image_routine_key *key)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t words[sizeof(*key) / sizeof(uint64_t)], hash = 0;
    memcpy(words, key, sizeof(words));
    for (size_t i = 0; i < ARRAY_COUNT(words); i++)
        hash = (hash ^ words[i]) * golden_ratio;
    return (uint32_t)(hash >> (64 - PROGRAM_IMAGE_CACHE_BITS));
}

struct lower_image_key program_image_run(struct program_image_cache *cache, struct program_context *context,
                                         struct program_worker *worker, struct lower_image_frame *frame, uint32_t lanes)
{
    /* A texel buffer's descriptor is shorter than an image's, but starts in the same way. */
    const struct abi_texel_buffer_descriptor *head = (const void *)frame->image;
    struct lower_image_routine_key key = {
        .descriptors = {.image = head->key, .sampler = frame->sampler->key},
        .form = frame->form,
    };

    struct program_image_entry *entry = &cache->entries[cache_index(&key)];
    if (!entry->routine || memcmp(&entry->key, &key, sizeof(key)) != 0)
        *entry = (struct program_image_entry){key, program_routine(context, &lower_image_recipe, &key, NULL, NULL)};
    /* Without a routine the context has failed, and nobody will see the results. */
    if (entry->routine) {
        frame->lanes = lanes;
        program_run(entry->routine, worker, frame);
    }
    return key.descriptors;
}

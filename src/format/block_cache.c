/* The memory of a direct-mapped cache, in two sizes of slot. */
#include "format/block_slots.h"
#include "format/codecs.h"
#include <stdlib.h>

enum { SMALL_SLOTS = 2048, LARGE_SLOTS = 1024, SMALL_TEXEL_BYTES = 64 };

struct small_slot {
    struct format_block_tag tag;
    uint8_t texels[SMALL_TEXEL_BYTES];
};

struct large_slot {
    struct format_block_tag tag;
    uint8_t texels[FORMAT_MAX_DECODED_BYTES];
};

struct format_block_slots {
    uint64_t zero_texel;
    struct small_slot small[SMALL_SLOTS];
    struct large_slot large[LARGE_SLOTS];
};

void format_block_cache_free(struct format_block_cache *cache)
{
    free(cache->slots);
    cache->slots = NULL;
}

static __attribute__((noinline)) void
fetch_through_one_slot(const struct format_info *format, struct format_fetch *fetch, uint32_t tap_count, uint32_t lanes)
{
    struct {
        uint64_t zero_texel;
        struct large_slot slot;
    } memory = {0};
    const struct format_block_table table = {format, (uint8_t *)&memory, sizeof(memory.zero_texel)};
    (*UTIL_ISA_PICK(format_look_up))(&table, fetch, tap_count, lanes);
}

void format_fetch_texels(struct format_block_cache *cache, uint64_t first, uint64_t second, uint32_t lanes)
{
    struct format_fetch *fetch = (struct format_fetch *)(uintptr_t)first;
    const struct format_info *format = format_info((VkFormat)(uint32_t)second);
    const uint32_t tap_count = (uint32_t)(second >> 32);
    if (UNLIKELY(!cache->slots))
        cache->slots = calloc(1, sizeof(*cache->slots));
    if (UNLIKELY(!cache->slots)) {
        fetch_through_one_slot(format, fetch, tap_count, lanes);
        return;
    }

    bool small =
        format->block_width * format->block_height * format_info(format->decoded)->block_bytes <= SMALL_TEXEL_BYTES;
    const struct format_block_table table = {
        .format = format,
        .memory = (uint8_t *)cache->slots,
        .first_slot_bytes =
            small ? offsetof(struct format_block_slots, small) : offsetof(struct format_block_slots, large),
        .slot_bytes = small ? sizeof(struct small_slot) : sizeof(struct large_slot),
        .hash_shift = 64 - util_log2(small ? SMALL_SLOTS : LARGE_SLOTS),
        .index_mask = (small ? SMALL_SLOTS : LARGE_SLOTS) - 1,
    };
    (*UTIL_ISA_PICK(format_look_up))(&table, fetch, tap_count, lanes);
}

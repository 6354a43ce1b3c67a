/* A direct-mapped cache, in two sizes of slot. A look-up has one branch, which a hit never takes. */
#include "format/block_cache.h"
#include "format/codecs.h"
#include <stdlib.h>

enum { SMALL_SLOT_BITS = 11, LARGE_SLOT_BITS = 10, SMALL_TEXEL_BYTES = 64 };

/* The decoded texels follow. */
struct tag {
    uint64_t block[2];
    uint64_t format; /* Zero, which is no compressed format, in a slot that is still empty. */
};

enum {
    SMALL_SLOT_BYTES = sizeof(struct tag) + SMALL_TEXEL_BYTES,
    LARGE_SLOT_BYTES = sizeof(struct tag) + FORMAT_MAX_DECODED_BYTES,
};

struct format_block_slots {
    _Alignas(struct tag) uint8_t small[SMALL_SLOT_BYTES << SMALL_SLOT_BITS];
    uint8_t large[LARGE_SLOT_BYTES << LARGE_SLOT_BITS];
};

/* The slots that one format uses. */
struct table {
    const struct format_info *format;
    uint8_t *slots;
    size_t slot_bytes; /* Zero when all blocks share one slot. */
    uint32_t hash_shift;
};

void format_block_cache_free(struct format_block_cache *cache)
{
    free(cache->slots);
    cache->slots = NULL;
}

static __attribute__((noinline)) void refill(struct tag *tag, const struct format_info *format, uint64_t first,
                                             uint64_t last)
{
    *tag = (struct tag){{first, last}, format->format};
    format_decode_block(format, (const uint8_t *)tag->block, tag + 1);
}

static ALWAYS_INLINE const uint8_t *find_texels(struct table table, uint64_t format, uint64_t address,
                                                size_t last_word_bytes)
{
    /* Fibonacci hashing, which keeps neighbouring blocks apart. */
    uint64_t index = address * UINT64_C(0x09e3779b97f4a7c1) >> table.hash_shift;
    struct tag *tag = (struct tag *)(table.slots + index * table.slot_bytes);
    const uint8_t *block = (const uint8_t *)(uintptr_t)address;
    uint64_t first = format_load_half_block(block), last = format_load_half_block(block + last_word_bytes);
    if (UNLIKELY((tag->block[0] ^ first) | (tag->block[1] ^ last) | (tag->format ^ format)))
        refill(tag, table.format, first, last);
    return (const uint8_t *)(tag + 1);
}

static ALWAYS_INLINE void fetch_taps(struct table table, struct format_fetch *fetch, uint32_t tap_count, uint32_t lanes,
                                     size_t texel_bytes)
{
    const size_t last_word_bytes = table.format->block_bytes - sizeof(uint64_t);
    const uint64_t format = table.format->format;
    for (struct format_tap *tap = fetch->taps; tap < fetch->taps + tap_count; tap++) {
        memset(tap->words, 0, sizeof(tap->words));
        UTIL_FOR_EACH_BIT(lane, lanes) {
            const uint8_t *texels =
                find_texels(table, format, fetch->bases[lane] + tap->offsets[lane], last_word_bytes);
            uint64_t texel = 0;
            memcpy(&texel, texels + tap->texels[lane] * texel_bytes, texel_bytes);
            tap->words[0][lane] = (uint32_t)texel;
            if (texel_bytes > sizeof(uint32_t))
                tap->words[1][lane] = (uint32_t)(texel >> 32);
        }
    }
}

void format_fetch_texels(struct format_block_cache *cache, uint64_t first, uint64_t second, uint32_t lanes)
{
    struct format_fetch *fetch = (struct format_fetch *)(uintptr_t)first;
    const struct format_info *format = format_info((VkFormat)(uint32_t)second);
    const uint32_t tap_count = (uint32_t)(second >> 32), texel_bytes = format_info(format->decoded)->block_bytes;
    for (uint32_t lane = 0; lane < FORMAT_FETCH_LANES; lane++)
        lanes &= ~((uint32_t)!fetch->bases[lane] << lane);

    if (UNLIKELY(!cache->slots))
        cache->slots = calloc(1, sizeof(*cache->slots));
    struct {
        struct tag tag;
        uint8_t texels[FORMAT_MAX_DECODED_BYTES];
    } only_slot;
    struct table table;
    if (UNLIKELY(!cache->slots)) {
        only_slot.tag = (struct tag){0};
        table = (struct table){format, (uint8_t *)&only_slot};
    } else if (format->block_width * format->block_height * texel_bytes <= SMALL_TEXEL_BYTES) {
        table = (struct table){format, cache->slots->small, SMALL_SLOT_BYTES, 64 - SMALL_SLOT_BITS};
    } else {
        table = (struct table){format, cache->slots->large, LARGE_SLOT_BYTES, 64 - LARGE_SLOT_BITS};
    }

    switch (texel_bytes) {
    case 2: fetch_taps(table, fetch, tap_count, lanes, 2); break;
    case 4: fetch_taps(table, fetch, tap_count, lanes, 4); break;
    default: fetch_taps(table, fetch, tap_count, lanes, 8);
    }
}

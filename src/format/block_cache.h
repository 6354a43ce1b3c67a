/* Texels of compressed formats, read through a cache of decoded blocks.
 *
 * An entry is found by the block's address but tagged with its bytes, so it can never be stale: nothing needs to tell
 * the cache that an image was written or destroyed.
 *
 * Threads: a cache belongs to one thread at a time. */
#pragma once
#include "format/format.h"

enum { FORMAT_FETCH_LANES = 16, FORMAT_FETCH_MAX_TAPS = 4, FORMAT_DECODED_MAX_WORDS = 2 };

/* A zeroed struct is an empty cache. It takes its memory on first use, and without memory decodes every time. */
struct format_block_cache {
    uint8_t *memory;
};

void format_block_cache_free(struct format_block_cache *cache);

/* One texel for each lane. */
struct format_tap {
    uint32_t offsets[FORMAT_FETCH_LANES]; /* Of the block, from the lane's base. */
    uint32_t texels[FORMAT_FETCH_LANES];  /* y * block_width + x */
    /* The result, in the format's `decoded` format. */
    uint32_t words[FORMAT_DECODED_MAX_WORDS][FORMAT_FETCH_LANES];
};

struct format_fetch {
    uint64_t bases[FORMAT_FETCH_LANES];
    struct format_tap taps[FORMAT_FETCH_MAX_TAPS];
};

/* ABI_SERVICE_DECODE_BLOCKS. The first word is the address of the fetch; the second has the VkFormat in its low half
 * and the number of taps in its high half. A lane that is not in `lanes`, or whose base is zero, reads zero. */
void format_fetch_texels(struct format_block_cache *cache, uint64_t first, uint64_t second, uint32_t lanes);

/* The slots of a block cache, and the look-up that is built for each instruction set. Private to block_cache.c. */
#pragma once
#include "format/block_cache.h"
#include "util/cpu.h"

/* The decoded texels follow. */
struct format_block_tag {
    uint64_t block[2];
    uint64_t format; /* Zero, which is no compressed format, in a slot that is still empty. */
};

/* The slots that one format uses. */
struct format_block_table {
    const struct format_info *format;
    uint8_t *memory; /* Starts with a texel of zeros. */
    uint32_t texel_bytes;
    uint32_t first_slot_bytes, slot_bytes;
    uint32_t hash_shift, index_mask;
};

typedef void format_look_up_fn(const struct format_block_table *table, struct format_fetch *fetch, uint32_t tap_count,
                               uint32_t lanes);
UTIL_ISA_DECLARE(format_look_up_fn, format_look_up);

/* The memory of a direct-mapped cache, in a few sizes of slot. Pages that no format uses are never touched. */
#include "format/block_slots.h"
#include "format/codecs.h"
#include <stdlib.h>

/* The memory starts with a texel of zeros, and the classes follow. */
enum { ZERO_TEXEL_BYTES = sizeof(uint64_t) };

static const struct slot_class {
    uint32_t texels_bytes, count_log2;
} classes[] = {{64, 11}, {128, 11}, {288, 10}, {576, 10}, {FORMAT_MAX_DECODED_BYTES, 9}};

static uint32_t slot_bytes(const struct slot_class *class)
{
    return (uint32_t)sizeof(struct format_block_tag) + class->texels_bytes;
}

void format_block_cache_free(struct format_block_cache *cache)
{
    free(cache->memory);
    cache->memory = NULL;
}

static __attribute__((noinline)) bool allocate(struct format_block_cache *cache)
{
    size_t size_bytes = ZERO_TEXEL_BYTES;
    for (size_t i = 0; i < ARRAY_COUNT(classes); i++)
        size_bytes += slot_bytes(&classes[i]) << classes[i].count_log2;
    cache->memory = calloc(1, size_bytes);
    return cache->memory;
}

static __attribute__((noinline)) void
fetch_through_one_slot(const struct format_info *format, struct format_fetch *fetch, uint32_t tap_count, uint32_t lanes)
{
    _Alignas(uint64_t)
        uint8_t memory[ZERO_TEXEL_BYTES + sizeof(struct format_block_tag) + FORMAT_MAX_DECODED_BYTES] = {0};
    const struct format_block_table table = {format, memory, format_info(format->decoded)->block_bytes,
                                             ZERO_TEXEL_BYTES};
    (*UTIL_ISA_PICK(format_look_up))(&table, fetch, tap_count, lanes);
}

void format_fetch_texels(struct format_block_cache *cache, uint64_t first, uint64_t second, uint32_t lanes)
{
    struct format_fetch *fetch = (struct format_fetch *)(uintptr_t)first;
    const struct format_info *format = format_info((VkFormat)(uint32_t)second);
    const uint32_t tap_count = (uint32_t)(second >> 32);
    if (UNLIKELY(!cache->memory && !allocate(cache))) {
        fetch_through_one_slot(format, fetch, tap_count, lanes);
        return;
    }

    const uint32_t texel_bytes = format_info(format->decoded)->block_bytes;
    const uint32_t texels_bytes = format->block_width * format->block_height * texel_bytes;
    const struct slot_class *class = classes;
    uint32_t first_slot_bytes = ZERO_TEXEL_BYTES;
    for (; class->texels_bytes < texels_bytes; class ++)
        first_slot_bytes += slot_bytes(class) << class->count_log2;
    const struct format_block_table table = {
        .format = format,
        .memory = cache->memory,
        .texel_bytes = texel_bytes,
        .first_slot_bytes = first_slot_bytes,
        .slot_bytes = slot_bytes(class),
        .hash_shift = 64 - class->count_log2,
        .index_mask = (1U << class->count_log2) - 1,
    };
    (*UTIL_ISA_PICK(format_look_up))(&table, fetch, tap_count, lanes);
}

/* Reads the taps of a fetch from the cache's slots.
 *
 * Neighbouring lanes and taps mostly lie in the same few blocks. So each distinct block is looked up once, a vector
 * compare hands its slot to all the taps in it, and only then are the texels read. A block that would evict one whose
 * texels have not been read yet waits for the next round. */
#include "format/block_slots.h"
#include "format/codecs.h"
#include "util/simd.h"

enum {
    TEXELS = FORMAT_FETCH_MAX_TAPS * FORMAT_FETCH_LANES,
    VECTORS = TEXELS / UTIL_SIMD_LANES,
    TAP_VECTORS = FORMAT_FETCH_LANES / UTIL_SIMD_LANES,
};

/* A number for each lane of each tap. */
union per_texel {
    util_ints vectors[VECTORS];
    uint32_t items[TEXELS];
};

static __attribute__((noinline)) void refill(struct format_block_tag *tag, const struct format_info *format,
                                             uint64_t first, uint64_t last)
{
    *tag = (struct format_block_tag){{first, last}, format->format};
    format_decode_block(format, (const uint8_t *)tag->block, tag + 1);
}

/* Where the block's texels are in the table's memory, or zero if it has to wait. `used` has a bit for the slots that
 * this round has handed out, modulo 64. */
static ALWAYS_INLINE uint32_t find_block(const struct format_block_table *table, uint64_t address, uint64_t *used)
{
    /* Fibonacci hashing, which keeps neighbouring blocks apart. */
    uint32_t index = (uint32_t)(address * UINT64_C(0x09e3779b97f4a7c1) >> table->hash_shift) & table->index_mask;
    uint32_t slot = table->first_slot_bytes + index * table->slot_bytes;
    struct format_block_tag *tag = (struct format_block_tag *)(table->memory + slot);
    const uint8_t *block = (const uint8_t *)(uintptr_t)address;
    uint64_t first = format_load_half_block(block);
    uint64_t last = format_load_half_block(block + table->format->block_bytes - sizeof(uint64_t));
    if (UNLIKELY((tag->block[0] ^ first) | (tag->block[1] ^ last) | (tag->format ^ table->format->format))) {
        if (*used >> index % 64 & 1)
            return 0;
        refill(tag, table->format, first, last);
    }
    *used |= UINT64_C(1) << index % 64;
    return slot + sizeof(*tag);
}

/* One round: fills `places` for as many of the pending texels as it can, and returns the rest. */
static uint64_t find_blocks(const struct format_block_table *table, uint64_t base, const union per_texel *offsets,
                            uint64_t pending, union per_texel *places)
{
    union per_texel found = {0};
    uint64_t used = 0;
    while (pending) {
        uint32_t offset = offsets->items[__builtin_ctzll(pending)];
        uint32_t place = find_block(table, base + offset, &used);
        if (UNLIKELY(!place))
            break;
        uint64_t served = 0;
#pragma GCC unroll 16
        for (uint32_t i = 0; i < VECTORS; i++) {
            util_ints same = offsets->vectors[i] == (int32_t)offset;
            found.vectors[i] |= same & (int32_t)place;
            served |= (uint64_t)util_sign_bits(same) << i * UTIL_SIMD_LANES;
        }
        pending &= ~served;
    }
    *places = found;
    return pending;
}

/* A texel without a place reads the zeros at the start of the memory, so the first round sets every result and later
 * ones add to them. Plain loads are used, since a gather is slower on most processors, and no faster on the rest. */
static ALWAYS_INLINE void read_texels(const uint8_t *restrict memory, struct format_tap *restrict tap,
                                      const util_ints *places, uint32_t texel_bytes, bool is_first)
{
    union per_texel at;
    for (size_t i = 0; i < TAP_VECTORS; i++) {
        util_ints texels = util_ints_load((const int32_t *)&tap->texels[i * UTIL_SIMD_LANES]);
        at.vectors[i] = places[i] + ((places[i] != 0) & texels) * (int32_t)texel_bytes;
    }
    /* Volatile keeps the compiler from taking the vectors apart in registers, and from putting new ones together. */
    const volatile uint32_t *offsets = at.items;
#pragma GCC unroll 16
    for (size_t lane = 0; lane < FORMAT_FETCH_LANES; lane++) {
        uint64_t texel = 0;
        memcpy(&texel, memory + offsets[lane], texel_bytes);
        for (size_t word = 0; word < DIV_ROUND_UP(texel_bytes, 4); word++) {
            volatile uint32_t *result = &tap->words[word][lane];
            *result = (uint32_t)(texel >> 32 * word) | (is_first ? 0 : *result);
        }
    }
}

static ALWAYS_INLINE void read_taps(const struct format_block_table *table, struct format_fetch *fetch,
                                    uint32_t tap_count, const union per_texel *places, bool is_first)
{
    for (size_t tap = 0; tap < tap_count; tap++) {
        const util_ints *tap_places = &places->vectors[tap * TAP_VECTORS];
        switch (table->texel_bytes) {
        case 2: read_texels(table->memory, &fetch->taps[tap], tap_places, 2, is_first); break;
        case 4: read_texels(table->memory, &fetch->taps[tap], tap_places, 4, is_first); break;
        default: read_texels(table->memory, &fetch->taps[tap], tap_places, 8, is_first);
        }
    }
}

static void read_lanes(const struct format_block_table *table, struct format_fetch *fetch, uint32_t tap_count,
                       uint64_t base, uint32_t lanes, bool is_first)
{
    static const int32_t lane_bits[FORMAT_FETCH_LANES] = {1,   2,   4,    8,    16,   32,   64,    128,
                                                          256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    uint64_t pending = 0;
    for (uint32_t tap = 0; tap < tap_count; tap++)
        pending |= (uint64_t)lanes << tap * FORMAT_FETCH_LANES;
    /* No block is at offset -1. */
    union per_texel offsets, places;
    for (size_t i = 0; i < VECTORS; i++) {
        size_t tap = i / TAP_VECTORS, lane = i % TAP_VECTORS * UTIL_SIMD_LANES;
        offsets.vectors[i] = (util_ints_load(&lane_bits[lane]) & (int32_t)lanes) == 0;
        offsets.vectors[i] |=
            tap < tap_count ? util_ints_load((const int32_t *)&fetch->taps[tap].offsets[lane]) : util_ints_all(-1);
    }

    do {
        pending = find_blocks(table, base, &offsets, pending, &places);
        if (LIKELY(is_first))
            read_taps(table, fetch, tap_count, &places, true);
        else
            read_taps(table, fetch, tap_count, &places, false);
        is_first = false;
    } while (pending);
}

void UTIL_ISA_NAME(format_look_up)(const struct format_block_table *table, struct format_fetch *fetch,
                                   uint32_t tap_count, uint32_t lanes)
{
    bool is_first = true;
    while (lanes || is_first) {
        uint64_t base = lanes ? fetch->bases[__builtin_ctz(lanes)] : 0, differences = 0;
        for (uint32_t lane = 0; lane < FORMAT_FETCH_LANES; lane++)
            differences |= fetch->bases[lane] ^ base;
        uint32_t sharing = lanes;
        for (uint32_t lane = 0; differences && lane < FORMAT_FETCH_LANES; lane++)
            sharing &= ~((uint32_t)(fetch->bases[lane] != base) << lane);
        if (base || is_first)
            read_lanes(table, fetch, tap_count, base, base ? sharing : 0, is_first);
        is_first = false;
        lanes &= ~sharing;
    }
}

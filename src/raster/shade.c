/* Shades a tile's waiting list: drops the hidden samples, and fills the lanes with those that are left.
 *
 * Everything in the list has passed its tests, so a sample is hidden exactly when a later opaque entry has it too. One
 * backward sweep with a mask for each stamp finds those, whatever the depth function was.
 *
 * Stamps that are mostly covered are shaded as they are. The quads of the others are packed four to a group, each into
 * the first group that has room and comes after all that have the same quad. Stamps run before groups, and a stamp that
 * overlaps a waiting quad starts a new round, so each pixel keeps its order. */
#include "raster/internal.h"

enum { FEW_STAMPS = 4, MANY_STAMPS = 128, LARGE_PRIMITIVE_STAMPS = 48 };

/* The samples of an entry: its pixels when there is one sample, and otherwise the words after it. */
static ALWAYS_INLINE uint64_t load_mask(const struct abi_stamp *stamp, uint32_t words, uint32_t word)
{
    return words ? ((const uint64_t *)(stamp + 1))[word] : stamp->pixels;
}

static ALWAYS_INLINE void hide_segment(struct raster_tile *tile, const struct raster_segment *segment, uint32_t words)
{
    const uint32_t stamp_bytes = sizeof(struct abi_stamp) + words * sizeof(uint64_t);
    uint8_t *first = &tile->list[segment->first_byte];
    uint64_t hides = segment->span->draw->opaque ? UINT64_MAX : 0;
    for (uint8_t *entry = first + segment->size_bytes; entry != first;) {
        entry -= stamp_bytes;
        struct abi_stamp *stamp = (struct abi_stamp *)entry;
        uint64_t *hidden = &tile->hidden[stamp->position], pixels = 0;
        for (size_t word = 0; word < MAX(words, 1); word++) {
            uint64_t visible = load_mask(stamp, words, (uint32_t)word) & ~hidden[word * RASTER_STAMPS];
            hidden[word * RASTER_STAMPS] |= visible & hides;
            if (words)
                ((uint64_t *)(stamp + 1))[word] = visible;
            pixels |= visible;
        }
        if (words) {
            pixels |= pixels >> 32;
            pixels |= pixels >> 16;
        }
        stamp->pixels = (uint16_t)pixels;
    }
}

static void run(struct raster_tile *tile, const struct raster_span *span, bool packed, void *list, size_t list_bytes)
{
    struct program_routine *routine = list_bytes ? raster_shade_routine(tile->raster, span, packed) : NULL;
    if (routine)
        raster_run(tile, span, routine, list, (uint32_t)list_bytes);
}

/* Routines write the old texels back in a quad without pixels, so such quads must not be where the others are. */
static void fill_group(struct abi_quads *group, uint32_t size)
{
    uint32_t stamp = group->positions[0] & ~3U, taken = 0;
    for (uint32_t i = 0; i < size; i++)
        taken |= (uint32_t)(group->positions[i] - stamp < 4) << group->positions[i] % 4;
    for (uint32_t i = size; i < 4; i++) {
        group->planes_offset_bytes[i] = group->planes_offset_bytes[0];
        group->positions[i] = stamp + (uint32_t)__builtin_ctz(~taken);
    }
}

/* Returns the number of groups. Their masks and sizes start as zero. */
static ALWAYS_INLINE uint32_t pack(struct raster_packer *packer, uint32_t quad_count, uint32_t words)
{
    if (packer->groups_before > INT32_MAX - RASTER_MAX_PACKED) {
        memset(packer->next_groups, 0, sizeof(packer->next_groups));
        packer->groups_before = 0;
    }
    const int32_t before = (int32_t)packer->groups_before;
    int32_t first_open = 0, group_count = 0;
    for (uint32_t i = 0; i < quad_count; i++) {
        const struct raster_quad *quad = &packer->quads[i];
        int32_t index = MAX(first_open, (int32_t)packer->next_groups[quad->position] - before);
        while (UNLIKELY(packer->group_sizes[index] == 4)) {
            first_open += index == first_open;
            index++;
        }
        uint32_t slot = packer->group_sizes[index]++;
        first_open += (index == first_open) & (slot == 3);
        group_count = MAX(group_count, index + 1);
        packer->next_groups[quad->position] = (uint32_t)(before + index + 1);

        packer->waiting_pixels[quad->position / 4] = 0;

        struct abi_quads *group = &packer->groups[index];
        group->planes_offset_bytes[slot] = quad->planes_offset_bytes;
        group->positions[slot] = quad->position;
        for (uint32_t word = 0; word < MAX(words, 1); word++)
            ((uint64_t *)group->samples)[word] |= quad->masks[word] << 4 * slot;
    }
    for (int32_t i = first_open; i < group_count; i++)
        fill_group(&packer->groups[i], packer->group_sizes[i]);
    packer->groups_before += (uint32_t)group_count;
    return (uint32_t)group_count;
}

static ALWAYS_INLINE void shade_quads(struct raster_tile *tile, const struct raster_span *span, uint32_t quad_count,
                                      uint32_t words)
{
    struct raster_packer *packer = &tile->packer;
    uint32_t group_count = pack(packer, quad_count, words);
    run(tile, span, true, packer->groups, group_count * sizeof(struct abi_quads));
    for (uint32_t i = 0; i < group_count; i++) {
        memset(packer->groups[i].samples, 0, sizeof(packer->groups[i].samples));
        packer->group_sizes[i] = 0;
    }
}

/* The lowest bit of each quad that has a pixel. */
static ALWAYS_INLINE uint32_t quads_of(uint32_t pixels)
{
    pixels |= pixels >> 1;
    return (pixels | pixels >> 2) & 0x1111;
}

static ALWAYS_INLINE uint32_t count_quads(uint32_t quads)
{
    return quads * 0x1111 >> 12 & 7;
}

/* Writes as many quads as a stamp may be split into, whether it has them or not, which is cheaper than asking. */
static ALWAYS_INLINE void split(struct raster_quad *out, const struct abi_stamp *stamp, uint32_t quads,
                                uint32_t most_split, uint32_t words)
{
#pragma GCC unroll 4
    for (uint32_t i = 0; i < 4; i++) {
        if (i >= 2 && i >= most_split)
            break;
        uint32_t shift = (uint32_t)__builtin_ctz(quads | 0x1000);
        quads &= quads - 1;
        out[i].planes_offset_bytes = stamp->planes_offset_bytes;
        out[i].position = 4U * stamp->position + shift / 4;
        for (uint32_t word = 0; word < MAX(words, 1); word++)
            out[i].masks[word] = load_mask(stamp, words, word) >> shift & (words ? 0x000f000f000f000f : 0xf);
    }
}

/* A few stamps, or the edges of a rectangle that fills the tile, do not repay a second routine. Nor do the edges of any
 * large primitives, if the shader is short. */
static uint32_t most_split_quads(const struct raster_span *span, size_t stamp_count)
{
    const uint32_t most = span->draw->most_split_quads;
    const bool large = most < 3 ? stamp_count >= (size_t)LARGE_PRIMITIVE_STAMPS * span->bin.count
                                : span->bin.count <= 2 && stamp_count >= MANY_STAMPS;
    return (stamp_count <= FEW_STAMPS || large) && most < 4 ? 0 : most;
}

/* Shades as much from `entry` on as fits one round of stamps and quads, and returns where it stopped. `disjoint` says
 * that no sample is there twice. */
static ALWAYS_INLINE uint8_t *shade_round(struct raster_tile *tile, const struct raster_span *span, uint8_t *entry,
                                          const uint8_t *end, uint32_t words, bool disjoint)
{
    const uint32_t stamp_bytes = sizeof(struct abi_stamp) + words * sizeof(uint64_t);
    struct raster_packer *packer = &tile->packer;
    const bool prefetches = span->draw->tests && span->bin.count > RASTER_FEW_PRIMITIVES;
    const struct raster_vertices vertices = raster_vertices_of(span);
    uint8_t *stamps = entry, *stamps_end = entry;
    uint32_t quad_count = 0, most_split = most_split_quads(span, (size_t)(end - entry) / stamp_bytes);
    for (; entry != end; entry += stamp_bytes) {
        const struct abi_stamp *stamp = (const struct abi_stamp *)entry;
        uint32_t pixels = stamp->pixels, waiting = disjoint ? 0 : packer->waiting_pixels[stamp->position];
        if (!pixels)
            continue;
        memmove(stamps_end, entry, stamp_bytes);
        if ((pixels & ~waiting) == ABI_ALL_LANES && most_split < 4) {
            stamps_end += stamp_bytes;
            continue;
        }
        uint32_t quads = quads_of(pixels), count = count_quads(quads), whole = count > most_split;
        if (UNLIKELY((waiting & pixels & -whole) || quad_count > RASTER_MAX_PACKED - 4))
            break;
        if (prefetches)
            raster_prefetch_vertices(vertices, stamp->planes_offset_bytes);
        split(&packer->quads[quad_count], stamp, quads, most_split, words);
        stamps_end += (size_t)whole * stamp_bytes;
        quad_count += count & (whole - 1);
        if (!disjoint)
            packer->waiting_pixels[stamp->position] = (uint16_t)(waiting | (pixels & (whole - 1)));
    }

    run(tile, span, false, stamps, (size_t)(stamps_end - stamps));
    if (quad_count)
        shade_quads(tile, span, quad_count, words);
    return entry;
}

static ALWAYS_INLINE void shade_segment(struct raster_tile *tile, const struct raster_segment *segment, uint32_t words)
{
    uint8_t *entry = &tile->list[segment->first_byte], *end = entry + segment->size_bytes;
    const bool thinned = segment < &tile->segments[tile->hiding_segments];
    if (!thinned &&
        !most_split_quads(segment->span, segment->size_bytes / (sizeof(struct abi_stamp) + words * sizeof(uint64_t)))) {
        run(tile, segment->span, false, entry, segment->size_bytes);
        return;
    }
    while (entry != end) {
        if (segment->span->draw->opaque)
            entry = shade_round(tile, segment->span, entry, end, words, true);
        else
            entry = shade_round(tile, segment->span, entry, end, words, false);
    }
}

/* Each size of entry gets code of its own. */
#define FOR_ENTRY_SIZE(function, tile, segment)                                                                        \
    do {                                                                                                               \
        uint32_t words = abi_sample_mask_words((segment)->span->draw->samples);                                        \
        if (words == 0)                                                                                                \
            function(tile, segment, 0);                                                                                \
        else if (words == 1)                                                                                           \
            function(tile, segment, 1);                                                                                \
        else                                                                                                           \
            function(tile, segment, RASTER_MASK_WORDS);                                                                \
    } while (0)

void UTIL_ISA_NAME(raster_shade)(struct raster_tile *tile)
{
    if (tile->segment_count == 1 && tile->segments[0].span->bin.count == 1)
        tile->hiding_segments = 0; /* One primitive hides nothing. */
    if (tile->hiding_segments)
        memset(tile->hidden, 0, sizeof(tile->hidden));
    for (uint32_t i = tile->hiding_segments; i-- > 0;)
        FOR_ENTRY_SIZE(hide_segment, tile, &tile->segments[i]);
    for (uint32_t i = 0; i < tile->segment_count; i++)
        FOR_ENTRY_SIZE(shade_segment, tile, &tile->segments[i]);
    tile->list_bytes = tile->segment_count = tile->hiding_segments = 0;
}

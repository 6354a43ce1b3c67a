/* A batch: shaded vertices and the primitives between them, as any source of primitives hands them to setup. */
#pragma once
#include "abi/abi.h"

enum {
    ABI_VERTEX_SLOTS = 153,  /* SHADER_VERTEX_SLOTS */
    ABI_POSITION_SLOT = 128, /* SHADER_SLOT_POSITION */
    ABI_MAX_BATCH_VERTICES = 1 << 16,
};

/* A vertex is an array of words: its position in clip space, then the slots named here in ascending order, then padding
 * to a multiple of four words. Vertices lie one after another, so a tile reads few cache lines for each triangle and
 * gets four components with one load. The position's own bits are never set. */
struct abi_vertex_layout {
    uint64_t slots[UTIL_BITSET_WORDS(ABI_VERTEX_SLOTS)];
};

static inline bool abi_slot_is_position(uint32_t slot)
{
    return slot - ABI_POSITION_SLOT < 4;
}

static inline bool abi_vertex_has(const struct abi_vertex_layout *layout, uint32_t slot)
{
    return abi_slot_is_position(slot) || util_bit_test(layout->slots, slot);
}

/* Where a slot that the vertex has is. */
static inline uint32_t abi_vertex_word(const struct abi_vertex_layout *layout, uint32_t slot)
{
    return abi_slot_is_position(slot) ? slot - ABI_POSITION_SLOT : 4 + util_bit_rank(layout->slots, slot);
}

static inline uint32_t abi_vertex_stride_words(const struct abi_vertex_layout *layout)
{
    return (uint32_t)util_align(4 + util_bit_rank(layout->slots, ABI_VERTEX_SLOTS), 4);
}

/* Also the number of vertices. */
enum abi_primitive_kind { ABI_POINTS = 1, ABI_LINES, ABI_TRIANGLES };

enum abi_primitive_flag {
    ABI_PRIMITIVE_CONTINUES = 1 << 0, /* A later line of a strip: the stipple pattern goes on. */
};

/* The vertices keep the primitive's winding or direction. The provoking one comes first, or last if the rasterization
 * state says so. All that is not interpolated comes from that one: flat inputs, the layer and the viewport. So a source
 * gives a primitive values of its own by giving it a provoking vertex of its own. */
struct abi_primitive {
    uint16_t vertices[3];
    uint16_t flags; /* enum abi_primitive_flag */
    uint32_t id;    /* The fragment shader's PrimitiveId, unless the vertices have that slot. */
};

struct abi_batch {
    const uint32_t *vertices; /* Aligned to 16 bytes. */
    const struct abi_primitive *primitives;
    uint32_t primitive_count;
    uint32_t view_index; /* With multiview, also the layer. */
    /* For stippled lines alone: how far the pattern has come, which setup reads and advances. The batches of such a
     * draw share one and are set up in order. It may be NULL otherwise. */
    double *stipple_position;
};

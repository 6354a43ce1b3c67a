/* The bytes of a structure: a header, its primitives in the order of the leaves, and a tree of nodes with eight
 * children. Private to the room. */
#pragma once
#include "accel/accel.h"
#include "accel/box.h"

enum {
    ACCEL_MAGIC = 0x31414353, /* It changes with the layout. */
    ACCEL_WIDTH = 8,
    ACCEL_LEAF_TRIANGLES = 4, /* A leaf of any other type has one primitive. */
    ACCEL_MAX_DEPTH = 16,
};
static_assert(2 * ((ACCEL_WIDTH - 1) * ACCEL_MAX_DEPTH + 1) <= ABI_RAY_STACK_ENTRIES,
              "a ray's stack holds both levels");

struct accel_header {
    uint32_t magic;
    uint32_t type;                        /* VkGeometryTypeKHR */
    uint32_t primitive_count, node_count; /* The first node is the root. */
    uint32_t input_count;                 /* Of primitives, with the inactive ones, which are not kept. */
    uint32_t unused;
    uint64_t size_bytes;
    struct accel_box bounds;
};

/* A child is the index of a later node, or a leaf: the flag, a count less one, and the first primitive. */
#define ACCEL_LEAF (UINT32_C(1) << 31)
enum { ACCEL_COUNT_SHIFT = 29 };

static inline uint32_t accel_leaf(uint32_t first, uint32_t count)
{
    return ACCEL_LEAF | (count - 1) << ACCEL_COUNT_SHIFT | first;
}

static inline uint32_t accel_leaf_first(uint32_t leaf)
{
    return leaf % ACCEL_MAX_PRIMITIVES;
}

static inline uint32_t accel_leaf_count(uint32_t leaf)
{
    return (leaf >> ACCEL_COUNT_SHIFT & 3) + 1;
}

struct accel_node {
    float planes[3][2][ACCEL_WIDTH]; /* For each axis, the lower and the upper. An absent child's box is empty. */
    uint32_t children[ACCEL_WIDTH];  /* Zero if absent. */
};

/* How a triangle and a box start. The geometry's index has a flag above it. */
struct accel_ends {
    float first[3];
    uint32_t primitive;
    float second[3];
    uint32_t geometry;
};
enum { ACCEL_OPAQUE = ACCEL_MAX_GEOMETRIES };

struct accel_triangle {
    struct accel_ends ends;
    float third[3];
    uint32_t unused;
};

static inline size_t accel_primitive_bytes(uint32_t type)
{
    return type == VK_GEOMETRY_TYPE_TRIANGLES_KHR ? sizeof(struct accel_triangle)
           : type == VK_GEOMETRY_TYPE_AABBS_KHR   ? sizeof(struct accel_ends)
                                                  : sizeof(struct abi_instance);
}

static inline void *accel_primitive(const struct accel_header *header, size_t index)
{
    return (uint8_t *)(header + 1) + index * accel_primitive_bytes(header->type);
}

static inline uint64_t accel_nodes_offset(uint32_t type, uint64_t primitive_count)
{
    return util_align(sizeof(struct accel_header) + primitive_count * accel_primitive_bytes(type), 32);
}

static inline struct accel_node *accel_nodes(const struct accel_header *header)
{
    return (struct accel_node *)((uint8_t *)header + accel_nodes_offset(header->type, header->primitive_count));
}

/* NULL unless a structure starts there whose arrays end at its size. */
static inline const struct accel_header *accel_open(const void *memory)
{
    const struct accel_header *header = memory;
    if (!header || (uintptr_t)header % _Alignof(struct accel_header) || header->magic != ACCEL_MAGIC ||
        !header->node_count)
        return NULL;
    const uint64_t size_bytes = accel_nodes_offset(header->type, header->primitive_count) +
                                (uint64_t)header->node_count * sizeof(struct accel_node);
    return size_bytes == header->size_bytes ? header : NULL;
}

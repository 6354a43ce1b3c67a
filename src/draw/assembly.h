/* Input assembly: which vertices make up a draw's primitives. Private to the room.
 *
 * An element is a place in the draw: an index, or without indices a vertex. Primitive restart splits the elements into
 * runs. Once those are known, any range of primitives can be assembled by itself, on any thread. */
#pragma once
#include "draw/draw.h"

struct draw_topology {
    VkPrimitiveTopology topology;
    uint32_t size, step;   /* Elements in a run's first primitive, and how many more each later one takes. */
    uint32_t corner_count; /* Vertices of an assembled primitive: adjacent ones are kept only for a geometry shader. */
    bool restarts, provoking_last;
};

struct draw_topology draw_topology(const struct state_assembly *assembly, bool provoking_last, bool keeps_adjacency);

/* A run has at least one primitive. */
struct draw_run {
    uint32_t first_element, first_primitive;
};

/* The primitives of one instance. */
struct draw_elements {
    const uint8_t *indices; /* From the draw's first. */
    uint32_t index_bytes;
    uint32_t readable_count; /* Later indices are zero. */
    uint32_t vertex_offset;  /* Added to each index, or to the element if there are none. */
    const struct draw_run *runs;
    uint32_t run_count;
    uint32_t primitive_count, vertex_count;
};

/* Returns false when the arena cannot grow. */
MUST_USE bool draw_find_elements(struct draw_elements *elements, struct util_arena *arena,
                                 const struct draw_topology *topology, const struct draw_call *call);

/* Primitives between two stages. */
struct draw_primitives {
    const uint32_t *vertices;
    uint32_t stride_words;
    uint32_t count, corner_count;
    uint16_t *corners;
    uint32_t *ids;
    bool *continues; /* Lines alone, and then optional: the line goes on from the one before. */
};

/* Primitives whose corners number the vertices that are yet to be shaded. */
struct draw_assembled {
    struct draw_primitives primitives;
    uint32_t vertex_count;
    uint32_t *vertex_indices; /* Padded to whole rows, like the next. */
    uint32_t *instances;
};

/* A piece of a draw: the same units of one or more instances. In assembly, a unit is a primitive. */
struct draw_range {
    uint32_t first, count;
    uint32_t first_instance, instance_count;
};

/* Returns false when the arena cannot grow. */
MUST_USE bool draw_assemble(struct draw_assembled *assembled, struct util_arena *arena,
                            const struct draw_topology *topology, const struct draw_elements *elements,
                            struct draw_range range);

/* An uninitialized array that starts a cache line. */
#define DRAW_TAKE(arena, type, count) ((type *)util_arena_take(arena, sizeof(type) * (size_t)(count), 64))

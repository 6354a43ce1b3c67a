/* The loops over every index of a draw, built for each instruction set. Private to the room. */
#pragma once
#include "draw/assembly.h"

/* Gives each of `count` listed indices a vertex, and each vertex its index. Returns the number of vertices. */
typedef uint32_t draw_number_fn(uint32_t *vertex_indices, uint16_t *vertices, const uint32_t *listed, uint32_t count);

struct draw_index_functions {
    /* The first restart from this element on; the readable count or more if there is none. */
    uint32_t (*find_restart)(const struct draw_elements *elements, uint32_t first);
    /* The vertex indices of consecutive elements. */
    void (*read)(uint32_t *listed, const struct draw_elements *elements, uint32_t first, uint32_t count);
    void (*count_up)(uint32_t *numbers, uint32_t first, uint32_t count);
    /* The first finds nearly all repeated indices, and the second does not look. */
    draw_number_fn *share, *keep_apart;
};

UTIL_ISA_DECLARE(const struct draw_index_functions, draw_index_functions);

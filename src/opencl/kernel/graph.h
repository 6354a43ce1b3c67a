/* A function's control flow as a graph that can be written with nested loops, blocks and breaks alone. */
#pragma once
#include "opencl/kernel/kernel.h"

struct opencl_edge {
    struct opencl_node *to;
    /* The block that the module branches to. If `to` is another node, that is a dispatcher, which leads on to this. */
    struct opencl_node *target;
    struct opencl_node *from;
    struct opencl_edge *next_in; /* A list of those that have led to one node. */
};

/* A block, a dispatcher or the function's end. */
struct opencl_node {
    const struct spirv_block *block; /* NULL for the other two. */
    struct opencl_edge *edges;       /* Each has another target. */
    uint32_t edge_count;
    struct opencl_edge *first_in;

    uint32_t number;           /* In an order in which only the edges back to a loop's header go down. */
    struct opencl_node *loop;  /* The header of the innermost loop around it; a header's own, for a header. */
    struct opencl_node *outer; /* For a header, of the next loop out. */
    uint32_t loop_depth;       /* Of a header. */
    struct opencl_node *dominator;

    /* A node that only one edge leads to, within a loop, is written where that edge is. Any other follows the code of
     * a node that dominates it, or the whole loop of such a header. These lists have the highest number first. */
    bool is_inline;
    struct opencl_node *first_after_code, *first_after_loop, *next_after;

    /* For building the graph. */
    uint32_t mark, visited_edges;
    /* For writing it. */
    struct ir_value *exit; /* The scope that a branch to it breaks out of. */
    struct opencl_carrier *phis;
};

struct opencl_graph {
    struct opencl_node *entry, *end;
    struct opencl_node **nodes; /* Those that can be reached, by number. */
    uint32_t node_count;
    bool has_dispatchers;
};

/* Returns and unreachable terminators lead to the end. */
struct opencl_graph *opencl_build_graph(struct spirv_parser *p, const struct spirv_function *function);

/* The words of the current OpSwitch that a case takes, with its label. */
uint32_t opencl_case_words(struct spirv_parser *p);

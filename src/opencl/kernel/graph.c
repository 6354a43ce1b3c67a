/* Finds the structure in unstructured control flow.
 *
 * A loop is a strongly connected set of nodes; without the edges back to its header, what is still connected are the
 * loops inside it. A loop that is entered at several nodes gets a new header, a dispatcher, to which all edges into
 * those nodes are led, and which sends each lane on to where it was going. No block is copied, so the graph stays as
 * small as it was. It is then reducible, and its dominator tree gives the nesting (Ramsey, "Beyond Relooper"), except
 * that what comes after a loop is kept out of it: lanes must meet again before a barrier there. */
#include "opencl/kernel/graph.h"

struct builder {
    struct spirv_parser *p;
    struct opencl_graph *graph;
    uint32_t mark;
};

struct nodes {
    UTIL_ARRAY(struct opencl_node *) list;
};

static void add(struct builder *g, struct nodes *nodes, struct opencl_node *node)
{
    spirv_charge(g->p, 1);
    UTIL_PUSH(g->p->arena, &nodes->list) = node;
}

static struct opencl_node *new_node(struct builder *g, const struct spirv_block *block)
{
    struct opencl_node *node = UTIL_NEW(g->p->arena, struct opencl_node, 1);
    node->block = block;
    return node;
}

static void lead_to(struct opencl_edge *edge, struct opencl_node *to)
{
    edge->to = to;
    edge->next_in = to->first_in;
    to->first_in = edge;
}

static void add_edge(struct opencl_node *from, struct opencl_node *to)
{
    if (to->first_in && to->first_in->from == from)
        return;
    struct opencl_edge *edge = &from->edges[from->edge_count++];
    *edge = (struct opencl_edge){.target = to, .from = from};
    lead_to(edge, to);
}

uint32_t opencl_case_words(struct spirv_parser *p)
{
    /* The graph is built before the selector has a value, so its type comes from its definition. */
    const struct spirv_instr current = p->instr;
    const uint32_t offset = spirv_id(p, spirv_word(p, 1))->offset;
    SPIRV_REQUIRE(p, offset, "its selector is not defined");
    p->instr = spirv_instr_at(p, offset);
    const uint32_t bits = spirv_result_type(p)->bits;
    p->instr = current;
    return bits == 64 ? 3 : 2;
}

static void add_label(struct builder *g, struct nodes *found, struct opencl_node *from, uint32_t index)
{
    struct spirv_block *block = spirv_id_of_kind(g->p, index, SPIRV_ID_BLOCK)->block;
    SPIRV_REQUIRE(g->p, block->function == from->block->function && block != block->function->entry,
                  "label %u cannot be branched to", block->id);
    if (!block->dialect_data) {
        block->dialect_data = new_node(g, block);
        add(g, found, block->dialect_data);
    }
    add_edge(from, block->dialect_data);
}

static void read_edges(struct builder *g, struct nodes *found, struct opencl_node *node)
{
    struct spirv_parser *p = g->p;
    p->instr = spirv_instr_at(p, node->block->end_offset);
    spirv_charge(p, p->instr.count);
    node->edges = UTIL_NEW(p->arena, struct opencl_edge, p->instr.count);
    switch (p->instr.op) {
    case SpvOpBranch: add_label(g, found, node, 1); break;
    case SpvOpBranchConditional:
        add_label(g, found, node, 2);
        add_label(g, found, node, 3);
        break;
    case SpvOpSwitch:
        add_label(g, found, node, 2);
        for (uint32_t step = opencl_case_words(p), i = 2 + step; i < p->instr.count; i += step)
            add_label(g, found, node, i);
        break;
    default: add_edge(node, g->graph->end);
    }
}

/* The nodes that `root` reaches, each after all that it leads to but for those in a cycle with it. With `in_loop`, only
 * those whose `loop` is the root's. */
static struct nodes postorder(struct builder *g, struct opencl_node *root, bool in_loop)
{
    struct nodes path = {0}, order = {0};
    root->mark = ++g->mark;
    root->visited_edges = 0;
    add(g, &path, root);
    while (path.list.count) {
        struct opencl_node *node = path.list.items[path.list.count - 1];
        if (node->visited_edges == node->edge_count) {
            add(g, &order, node);
            path.list.count--;
            continue;
        }
        struct opencl_node *next = node->edges[node->visited_edges++].to;
        spirv_charge(g->p, 1);
        if (next->mark != g->mark && (!in_loop || next->loop == root->loop)) {
            next->mark = g->mark;
            next->visited_edges = 0;
            add(g, &path, next);
        }
    }
    return order;
}

/* Kosaraju's second step: the nodes of the region that lead to `first` and are in no earlier component. It gives them a
 * new mark; those that are still free have `free_mark`. */
static struct nodes connected_with(struct builder *g, struct opencl_node *first, uint32_t free_mark)
{
    struct nodes component = {0};
    first->mark = ++g->mark;
    add(g, &component, first);
    for (uint32_t i = 0; i < component.list.count; i++) {
        for (struct opencl_edge *edge = component.list.items[i]->first_in; edge; edge = edge->next_in) {
            spirv_charge(g->p, 1);
            if (edge->from->mark == free_mark) {
                edge->from->mark = g->mark;
                add(g, &component, edge->from);
            }
        }
    }
    return component;
}

static bool has_edge_from(const struct opencl_node *node, uint32_t mark, bool inside)
{
    for (const struct opencl_edge *edge = node->first_in; edge; edge = edge->next_in) {
        if ((edge->from->mark == mark) == inside)
            return true;
    }
    return false;
}

static struct opencl_node *add_dispatcher(struct builder *g, const struct nodes *entries)
{
    struct opencl_node *dispatcher = new_node(g, NULL);
    dispatcher->edges = UTIL_NEW(g->p->arena, struct opencl_edge, entries->list.count);
    for (uint32_t i = 0; i < entries->list.count; i++) {
        struct opencl_node *entry = entries->list.items[i];
        while (entry->first_in) {
            struct opencl_edge *edge = entry->first_in;
            entry->first_in = edge->next_in;
            lead_to(edge, dispatcher);
        }
        add_edge(dispatcher, entry);
    }
    g->graph->has_dispatchers = true;
    return dispatcher;
}

static struct opencl_node *make_loop(struct builder *g, const struct nodes *component, struct opencl_node *outer)
{
    struct nodes entries = {0};
    for (uint32_t i = 0; i < component->list.count; i++) {
        if (has_edge_from(component->list.items[i], g->mark, false))
            add(g, &entries, component->list.items[i]);
    }
    struct opencl_node *header = entries.list.count == 1 ? entries.list.items[0] : add_dispatcher(g, &entries);
    header->loop = header;
    header->outer = outer;
    header->loop_depth = outer ? outer->loop_depth + 1 : 1;
    SPIRV_REQUIRE(g->p, header->loop_depth < SPIRV_MAX_NESTING, "the kernel passes the limit on nesting, %u levels",
                  SPIRV_MAX_NESTING);
    for (uint32_t i = 0; i < component->list.count; i++)
        component->list.items[i]->loop = header;
    return header;
}

static void find_loops(struct builder *g)
{
    struct nodes roots = {0};
    add(g, &roots, g->graph->entry);
    for (uint32_t next = 0; next < roots.list.count; next++) {
        struct opencl_node *root = roots.list.items[next];
        const struct nodes order = postorder(g, root, true);
        const uint32_t free_mark = g->mark;
        root->mark = 0;
        for (uint32_t i = order.list.count; i-- > 0;) {
            struct opencl_node *node = order.list.items[i];
            if (node->mark != free_mark)
                continue;
            const struct nodes component = connected_with(g, node, free_mark);
            if (has_edge_from(node, g->mark, true))
                add(g, &roots, make_loop(g, &component, root->loop));
        }
    }
}

static struct opencl_node *common_dominator(struct builder *g, struct opencl_node *x, struct opencl_node *y)
{
    for (uint32_t steps = 1; x != y; steps++) {
        spirv_charge(g->p, steps % 16 == 0);
        if (x->number > y->number)
            x = x->dominator;
        else
            y = y->dominator;
    }
    return x;
}

static bool is_in_loop(const struct opencl_node *node, const struct opencl_node *header)
{
    const struct opencl_node *loop = node->loop;
    while (loop && loop->loop_depth > header->loop_depth)
        loop = loop->outer;
    return loop == header;
}

/* In a reducible graph, an edge from a node with a number no lower is a loop's way back, and dominates nothing. */
static void place(struct builder *g, struct opencl_node *node)
{
    uint32_t forward_edges = 0;
    for (const struct opencl_edge *edge = node->first_in; edge; edge = edge->next_in) {
        if (edge->from->number < node->number)
            node->dominator = forward_edges++ ? common_dominator(g, node->dominator, edge->from) : edge->from;
    }

    struct opencl_node *left_loop = NULL;
    for (struct opencl_node *loop = node->dominator->loop; loop && !is_in_loop(node, loop); loop = loop->outer) {
        spirv_charge(g->p, 1 + loop->loop_depth / 16);
        left_loop = loop;
    }
    node->is_inline = forward_edges == 1 && !left_loop;
    if (!node->is_inline) {
        struct opencl_node **list = left_loop ? &left_loop->first_after_loop : &node->dominator->first_after_code;
        node->next_after = *list;
        *list = node;
    }
}

struct opencl_graph *opencl_build_graph(struct spirv_parser *p, const struct spirv_function *function)
{
    struct opencl_graph *graph = UTIL_NEW(p->arena, struct opencl_graph, 1);
    struct builder g = {p, graph};
    graph->entry = new_node(&g, function->entry);
    graph->end = new_node(&g, NULL);

    struct nodes found = {0};
    add(&g, &found, graph->entry);
    for (uint32_t i = 0; i < found.list.count; i++)
        read_edges(&g, &found, found.list.items[i]);
    find_loops(&g);

    const struct nodes order = postorder(&g, graph->entry, false);
    graph->node_count = order.list.count;
    graph->nodes = UTIL_NEW(p->arena, struct opencl_node *, graph->node_count);
    for (uint32_t i = 0; i < graph->node_count; i++) {
        graph->nodes[i] = order.list.items[graph->node_count - 1 - i];
        graph->nodes[i]->number = i;
    }
    for (uint32_t i = 1; i < graph->node_count; i++)
        place(&g, graph->nodes[i]);
    return graph;
}

/* The boxes of a tree, from its primitives. A build ends with this, and an update is little else.
 *
 * A leaf's box is a little too large. So a ray that runs within one of its faces is inside it, and what the triangle
 * test accepts after its own rounding has not been culled. */
#include "accel/builder.h"

enum { NODES_PER_ITEM = 1024 };

static void set_box(struct accel_node *node, uint32_t child, struct accel_box box)
{
    for (uint32_t axis = 0; axis < 3; axis++) {
        node->planes[axis][0][child] = box.low[axis];
        node->planes[axis][1][child] = box.high[axis];
    }
}

static struct accel_box bound_leaf(const struct accel_header *header, uint32_t leaf)
{
    struct accel_box box = accel_no_box();
    const uint32_t first = accel_leaf_first(leaf), end = MIN(first + accel_leaf_count(leaf), header->primitive_count);
    for (uint32_t i = first; i < end; i++)
        box = accel_join(box, accel_bound_primitive(header->type, accel_primitive(header, i)));
    if (!(box.low[0] <= box.high[0] && box.low[1] <= box.high[1] && box.low[2] <= box.high[2]))
        return accel_no_box();

    const accel_floats margin = accel_max(box.high, -box.low) * 0x1p-21F + 0x1p-60F, largest = accel_all(0x1p126F);
    return (struct accel_box){accel_max(box.low - margin, -largest), accel_min(box.high + margin, largest)};
}

static void fit_leaves(void *context, uint32_t item, uint32_t seat)
{
    const struct accel_header *header = context;
    struct accel_node *nodes = accel_nodes(header);
    for (uint32_t i = item * NODES_PER_ITEM; i < MIN((item + 1) * NODES_PER_ITEM, header->node_count); i++) {
        for (uint32_t child = 0; child < ACCEL_WIDTH; child++) {
            const uint32_t leaf = nodes[i].children[child];
            set_box(&nodes[i], child, leaf & ACCEL_LEAF ? bound_leaf(header, leaf) : accel_no_box());
        }
    }
}

static struct accel_box bound_node(const struct accel_node *node)
{
    struct accel_box box = accel_no_box();
    for (uint32_t i = 0; i < ACCEL_WIDTH; i++) {
        box =
            accel_join(box, (struct accel_box){{node->planes[0][0][i], node->planes[1][0][i], node->planes[2][0][i]},
                                               {node->planes[0][1][i], node->planes[1][1][i], node->planes[2][1][i]}});
    }
    return box;
}

void accel_fit(struct util_pool *pool, struct accel_header *header)
{
    struct accel_node *nodes = accel_nodes(header);
    accel_share(pool, DIV_ROUND_UP(header->node_count, NODES_PER_ITEM), fit_leaves, header);
    for (uint32_t i = header->node_count; i-- > 0;) {
        for (uint32_t child = 0; child < ACCEL_WIDTH; child++) {
            const uint32_t inner = nodes[i].children[child];
            if (inner > i && inner < header->node_count)
                set_box(&nodes[i], child, bound_node(&nodes[inner]));
        }
    }
    header->bounds = bound_node(nodes);
}

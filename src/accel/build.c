/* Builds a tree from the top down. A node splits its largest child until it has eight.
 *
 * All cores share each split near the top. Below that, each takes whole subtrees, and puts their nodes where their
 * first primitive says; those are then moved together. Where the one way ends and the other starts depends on the count
 * of primitives alone, and so do the structure's bytes.
 *
 * A run that could not otherwise end within ACCEL_MAX_DEPTH is split evenly. That bounds both a ray's stack and the
 * time of a build, whatever the primitives are. */
#include "accel/builder.h"
#include "util/arena.h"

#include <stdlib.h>
#include <string.h>

enum { SUBTREES = 64, SMALL_BUILD = 2 * ACCEL_CHUNK };

void accel_share(struct util_pool *pool, uint32_t item_count, util_pool_fn *fn, void *context)
{
    if (pool && item_count > 1) {
        util_pool_run(pool, item_count, fn, context);
        return;
    }
    for (uint32_t i = 0; i < item_count; i++)
        fn(context, i, 0);
}

/* A node has more primitives than a leaf, and eight children unless all are leaves. By induction, a run that needs a
 * node has no more nodes than this. */
static uint64_t most_nodes(VkGeometryTypeKHR type, uint64_t count)
{
    return type == VK_GEOMETRY_TYPE_TRIANGLES_KHR ? count / ACCEL_LEAF_TRIANGLES : count * 5 / 8;
}

struct accel_sizes accel_sizes(VkGeometryTypeKHR type, uint64_t primitive_count)
{
    const uint64_t nodes_bytes = (most_nodes(type, primitive_count) + 1) * sizeof(struct accel_node);
    return (struct accel_sizes){accel_nodes_offset(type, primitive_count) + nodes_bytes,
                                2 * primitive_count * sizeof(accel_item) +
                                    (most_nodes(type, primitive_count) + 1) * ACCEL_WIDTH * sizeof(uint32_t)};
}

/* A node without its boxes. */
struct links {
    uint32_t children[ACCEL_WIDTH];
};

struct subtree {
    struct subtree *next;
    struct accel_run run;
    uint32_t levels;
    uint32_t *parent; /* Its place among a node's children. */
    uint32_t first_node, node_count;
};

struct job {
    const struct accel_build *build;
    struct util_pool *pool;
    struct util_arena arena;
    struct accel_header *header;

    uint32_t input_count;
    uint32_t *geometry_starts;
    struct accel_run *chunks;

    struct accel_splitter splitter;
    struct links *links;
    uint32_t subtree_size, subtree_count;
    struct subtree *first_subtree, **subtrees;
};

/* Items. */

/* Areas then stay finite, and a box that has a NaN still has a centre. */
static accel_item item_of(struct accel_box box, uint32_t geometry, uint32_t index)
{
    const accel_floats largest = accel_all(0x1p48F);
    const accel_floats low = accel_min(accel_max(box.low, -largest), largest);
    const accel_floats high = accel_min(accel_max(box.high, low), largest);
    return (accel_item){(accel_floats)((accel_ints)accel_point(low) | (accel_ints){0, 0, 0, (int32_t)index}),
                        (accel_floats)((accel_ints)accel_point(high) | (accel_ints){0, 0, 0, (int32_t)geometry})};
}

static void list_chunk(void *context, uint32_t chunk, uint32_t seat)
{
    const struct job *job = context;
    const uint32_t first = chunk * ACCEL_CHUNK, *starts = job->geometry_starts;
    uint32_t geometry = 0, count = 0;
    for (uint32_t left = job->build->geometry_count; left > 1; left -= left / 2)
        geometry += starts[geometry + left / 2] <= first ? left / 2 : 0;

    for (uint32_t i = first; i < MIN(first + ACCEL_CHUNK, job->input_count); i++) {
        while (starts[geometry + 1] <= i)
            geometry++;
        union accel_primitive primitive;
        if (accel_read_primitive(job->build, geometry, i - starts[geometry], &primitive))
            job->splitter.items[first + count++] =
                item_of(accel_bound_primitive(job->build->type, &primitive), geometry, i - starts[geometry]);
    }
    job->chunks[chunk] = accel_measure(job->splitter.items, first, count);
}

static struct accel_run list_items(struct job *job)
{
    const uint32_t chunk_count = DIV_ROUND_UP(job->input_count, ACCEL_CHUNK);
    accel_share(job->pool, chunk_count, list_chunk, job);
    struct accel_run all = {.centres = accel_no_box()};
    for (const struct accel_run *chunk = job->chunks; chunk < job->chunks + chunk_count; chunk++) {
        if (all.count != chunk->first)
            memmove(job->splitter.items + all.count, job->splitter.items + chunk->first,
                    chunk->count * sizeof(accel_item));
        all.count += chunk->count;
        all.centres = accel_join(all.centres, chunk->centres);
    }
    return all;
}

/* Nodes. */

/* `levels` of nodes may still come, this one included. Returns the number of children. */
static uint32_t split_node(const struct accel_splitter *splitter, struct accel_run run, uint32_t levels,
                           struct accel_run children[ACCEL_WIDTH])
{
    const bool evenly = run.count > UINT64_C(1) << 3 * (levels - 1);
    uint32_t count = run.count ? 1 : 0;
    for (children[0] = run; count < ACCEL_WIDTH; count++) {
        struct accel_run *largest = NULL, halves[2];
        for (struct accel_run *child = children; child < children + count; child++) {
            if (child->count > splitter->leaf_size &&
                (!largest || (evenly ? child->count > largest->count : child->area > largest->area)))
                largest = child;
        }
        if (!largest)
            break;
        accel_split(splitter, largest, evenly, halves);
        *largest = halves[0];
        children[count] = halves[1];
    }
    return count;
}

/* Indices count from the subtree's root. */
static uint32_t grow(const struct accel_splitter *splitter, struct accel_run run, uint32_t levels, struct links *nodes,
                     uint32_t *node_count)
{
    const uint32_t index = (*node_count)++;
    struct accel_run children[ACCEL_WIDTH];
    const uint32_t count = split_node(splitter, run, levels, children);
    nodes[index] = (struct links){0};
    for (uint32_t i = 0; i < count; i++)
        nodes[index].children[i] = children[i].count > splitter->leaf_size
                                       ? grow(splitter, children[i], levels - 1, nodes, node_count)
                                       : accel_leaf(children[i].first, children[i].count);
    return index;
}

static struct links *links_of(const struct job *job, const struct subtree *subtree)
{
    return job->links + most_nodes(job->build->type, subtree->run.first);
}

static void grow_subtree(void *context, uint32_t item, uint32_t seat)
{
    const struct job *job = context;
    struct subtree *subtree = job->subtrees[item];
    struct accel_splitter splitter = job->splitter;
    splitter.chunk_bins = NULL;
    grow(&splitter, subtree->run, subtree->levels, links_of(job, subtree), &subtree->node_count);
}

static void move_subtree(void *context, uint32_t item, uint32_t seat)
{
    const struct job *job = context;
    const struct subtree *subtree = job->subtrees[item];
    const struct links *links = links_of(job, subtree);
    struct accel_node *nodes = accel_nodes(job->header) + subtree->first_node;
    for (uint32_t i = 0; i < subtree->node_count; i++) {
        for (uint32_t j = 0; j < ACCEL_WIDTH; j++) {
            const uint32_t child = links[i].children[j];
            nodes[i].children[j] = !child || child & ACCEL_LEAF ? child : child + subtree->first_node;
        }
    }
}

/* The nodes near the top go straight to their places. Returns false when there is no memory. */
static bool grow_top(struct job *job, struct accel_run run, uint32_t levels, uint32_t *parent)
{
    if (run.count <= job->subtree_size) {
        struct subtree *subtree = UTIL_NEW(&job->arena, struct subtree, 1);
        if (!subtree)
            return false;
        *subtree = (struct subtree){job->first_subtree, run, levels, parent};
        job->first_subtree = subtree;
        job->subtree_count++;
        return true;
    }

    *parent = job->header->node_count++;
    uint32_t *links = accel_nodes(job->header)[*parent].children;
    struct accel_run children[ACCEL_WIDTH];
    const uint32_t count = split_node(&job->splitter, run, levels, children);
    memset(links, 0, sizeof(struct links));
    for (uint32_t i = 0; i < count; i++) {
        if (children[i].count <= job->splitter.leaf_size)
            links[i] = accel_leaf(children[i].first, children[i].count);
        else if (!grow_top(job, children[i], levels - 1, &links[i]))
            return false;
    }
    return true;
}

static bool grow_tree(struct job *job, struct accel_run all)
{
    uint32_t root = 0;
    job->subtree_size = MAX(all.count / SUBTREES, SMALL_BUILD);
    if (!grow_top(job, all, ACCEL_MAX_DEPTH, &root))
        return false;
    job->subtrees = UTIL_NEW(&job->arena, struct subtree *, job->subtree_count + 1);
    if (!job->subtrees)
        return false;
    struct subtree *subtree = job->first_subtree;
    for (uint32_t i = job->subtree_count; i-- > 0; subtree = subtree->next)
        job->subtrees[i] = subtree;

    accel_share(job->pool, job->subtree_count, grow_subtree, job);
    for (uint32_t i = 0; i < job->subtree_count; i++) {
        *job->subtrees[i]->parent = job->subtrees[i]->first_node = job->header->node_count;
        job->header->node_count += job->subtrees[i]->node_count;
    }
    accel_share(job->pool, job->subtree_count, move_subtree, job);
    return true;
}

/* Primitives. */

/* An update finds in each which one it is. */
static void read_chunk(void *context, uint32_t chunk, uint32_t seat)
{
    const struct job *job = context;
    const struct accel_build *build = job->build;
    for (uint32_t i = chunk * ACCEL_CHUNK; i < MIN((chunk + 1) * ACCEL_CHUNK, job->header->primitive_count); i++) {
        void *primitive = accel_primitive(job->header, i);
        uint32_t geometry = 0, index;
        if (!build->source) {
            index = (uint32_t)((accel_ints)job->splitter.items[i].low)[3];
            geometry = (uint32_t)((accel_ints)job->splitter.items[i].high)[3];
        } else if (build->type == VK_GEOMETRY_TYPE_INSTANCES_KHR) {
            index = ((const struct abi_instance *)primitive)->index;
        } else {
            index = ((const struct accel_ends *)primitive)->primitive;
            geometry = ((const struct accel_ends *)primitive)->geometry % ACCEL_MAX_GEOMETRIES;
        }
        if (geometry < build->geometry_count && index < accel_range(build, geometry)->primitiveCount)
            accel_read_primitive(build, geometry, index, primitive);
    }
}

static uint64_t count_inputs(const struct accel_build *build)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < build->geometry_count; i++)
        count += accel_range(build, i)->primitiveCount;
    return count;
}

static const char *start_update(struct job *job)
{
    const struct accel_header *source = accel_open(job->build->source);
    if (!source || (source->primitive_count && source->type != job->build->type))
        return "an update's source is not an acceleration structure with that kind of geometry";
    if (source->size_bytes > job->build->target_bytes)
        return "an update's source is larger than its destination";
    if (source != job->header)
        memmove(job->header, source, source->size_bytes);
    return NULL;
}

static const char *start_anew(struct job *job)
{
    static const char no_memory[] = "no memory to build an acceleration structure";
    const struct accel_build *build = job->build;
    const uint64_t count = count_inputs(build);
    if (count > ACCEL_MAX_PRIMITIVES || build->geometry_count > ACCEL_MAX_GEOMETRIES)
        return "an acceleration structure has more than maxPrimitiveCount or maxGeometryCount";
    if (accel_sizes(build->type, count).structure_bytes > build->target_bytes || !build->scratch)
        return "an acceleration structure is too small for its build, or that has no scratch memory";

    job->input_count = (uint32_t)count;
    job->geometry_starts = UTIL_NEW(&job->arena, uint32_t, build->geometry_count + 1);
    job->chunks = UTIL_NEW(&job->arena, struct accel_run, count / ACCEL_CHUNK + 1);
    accel_item *items = (accel_item *)util_align((uintptr_t)build->scratch, _Alignof(accel_item));
    job->splitter = (struct accel_splitter){
        items,
        items + count,
        build->type == VK_GEOMETRY_TYPE_TRIANGLES_KHR ? ACCEL_LEAF_TRIANGLES : 1,
        build->is_quick,
        job->pool,
        count > SMALL_BUILD ? util_arena_take(&job->arena, accel_bins_bytes(job->input_count), 64) : NULL};
    job->links = (struct links *)(items + 2 * count);
    if (!job->geometry_starts || !job->chunks || (count > SMALL_BUILD && !job->splitter.chunk_bins))
        return no_memory;
    for (uint32_t i = 0; i < build->geometry_count; i++)
        job->geometry_starts[i + 1] = job->geometry_starts[i] + accel_range(build, i)->primitiveCount;

    const struct accel_run all = list_items(job);
    struct accel_header *header = job->header;
    *header = (struct accel_header){ACCEL_MAGIC, build->type, all.count, .input_count = job->input_count};
    uint8_t *padding = accel_primitive(header, all.count);
    memset(padding, 0, (size_t)((uint8_t *)accel_nodes(header) - padding));
    if (!grow_tree(job, all))
        return no_memory;
    header->size_bytes =
        accel_nodes_offset(build->type, all.count) + (uint64_t)header->node_count * sizeof(struct accel_node);
    return NULL;
}

static const char *build_one(struct util_pool *pool, const struct accel_build *build)
{
    struct job job = {build, pool, .header = (struct accel_header *)build->target};
    const char *failure = !job.header || (uintptr_t)job.header % _Alignof(struct accel_header)
                              ? "an acceleration structure has no aligned memory"
                          : build->source ? start_update(&job)
                                          : start_anew(&job);
    if (!failure) {
        accel_share(pool, DIV_ROUND_UP(job.header->primitive_count, ACCEL_CHUNK), read_chunk, &job);
        accel_fit(pool, job.header);
    }
    util_arena_free(&job.arena);
    return failure;
}

struct batch {
    const struct accel_build *builds;
    _Atomic(const char *) failure;
};

static void build_if_small(void *context, uint32_t item, uint32_t seat)
{
    struct batch *batch = context;
    const char *failure =
        count_inputs(&batch->builds[item]) <= SMALL_BUILD ? build_one(NULL, &batch->builds[item]) : NULL;
    if (failure)
        batch->failure = failure;
}

const char *accel_build(struct util_pool *pool, const struct accel_build *builds, uint32_t count)
{
    struct batch batch = {builds};
    accel_share(pool, count, build_if_small, &batch);
    const char *failure = batch.failure;
    for (uint32_t i = 0; i < count && !failure; i++)
        failure = count_inputs(&builds[i]) > SMALL_BUILD ? build_one(pool, &builds[i]) : NULL;
    return failure;
}

/* Walks each lane's ray through a structure and its instances, nearer boxes first.
 *
 * All that is left to do is on the ray's stack, the rest of a leaf included, so a walk can stop at a candidate and go
 * on later. Entries from `instance_floor` up belong to the current instance. Every index is checked, and a child comes
 * after its parent, so bytes that are no tree lead nowhere outside the structure, and not in a circle. */
#include "accel/intersect.h"

struct tree {
    const struct accel_node *nodes;
    const void *primitives;
    uint32_t node_count, primitive_count, type;
};

struct walk {
    struct abi_rays *rays;
    uint32_t lane, flags;
    float t_min, t_max;
    accel_floats origin, direction;
    const struct abi_instance *instance;
    struct tree tree;
    struct ray ray;
};

static ALWAYS_INLINE struct tree tree_of(const struct accel_header *header)
{
    return (struct tree){accel_nodes(header), header + 1, header->node_count, header->primitive_count, header->type};
}

static ALWAYS_INLINE bool enter_instance(struct walk *walk, const struct abi_instance *instance)
{
    const struct accel_header *header = accel_open((const void *)(uintptr_t)instance->structure);
    if (!header || header->type > VK_GEOMETRY_TYPE_AABBS_KHR ||
        walk->flags & (header->type == VK_GEOMETRY_TYPE_AABBS_KHR ? ABI_RAY_SKIPS_BOXES : ABI_RAY_SKIPS_TRIANGLES))
        return false;
    accel_floats columns[4];
#pragma GCC unroll 4
    for (uint32_t i = 0; i < 4; i++)
        columns[i] = (accel_floats){instance->to_object[0][i], instance->to_object[1][i], instance->to_object[2][i]};
    const accel_floats o = walk->origin, d = walk->direction;
    if (!aim(&walk->ray, columns[0] * o[0] + columns[1] * o[1] + columns[2] * o[2] + columns[3],
             columns[0] * d[0] + columns[1] * d[1] + columns[2] * d[2]))
        return false;
    walk->instance = instance;
    walk->tree = tree_of(header);
    return true;
}

/* The ray's flags count over the instance's, and those over the geometry's. Returns whether the primitive is culled. */
static ALWAYS_INLINE bool is_culled(const struct walk *walk, const struct accel_ends *primitive, bool *is_opaque)
{
    const uint32_t forced = walk->instance->flags;
    if (walk->flags & (ABI_RAY_OPAQUE | ABI_RAY_NOT_OPAQUE))
        *is_opaque = walk->flags & ABI_RAY_OPAQUE;
    else if (forced & (VK_GEOMETRY_INSTANCE_FORCE_OPAQUE_BIT_KHR | VK_GEOMETRY_INSTANCE_FORCE_NO_OPAQUE_BIT_KHR))
        *is_opaque = forced & VK_GEOMETRY_INSTANCE_FORCE_OPAQUE_BIT_KHR;
    else
        *is_opaque = primitive->geometry & ACCEL_OPAQUE;
    return walk->flags & (*is_opaque ? ABI_RAY_CULLS_OPAQUE : ABI_RAY_CULLS_NOT_OPAQUE);
}

static ALWAYS_INLINE void note_hit(const struct walk *walk, struct abi_hits *hits, const struct accel_ends *primitive,
                                   enum abi_hit_type type, bool is_opaque)
{
    const uint32_t lane = walk->lane;
    hits->type[lane] = type;
    hits->primitive[lane] = primitive->primitive;
    hits->geometry[lane] = primitive->geometry % ACCEL_MAX_GEOMETRIES;
    hits->is_opaque[lane] = is_opaque;
    hits->instance[lane] = (uintptr_t)walk->instance;
    hits->vertices[lane] = type == ABI_HIT_TRIANGLE ? (uintptr_t)primitive : 0;
}

enum outcome { GOES_ON, HAS_CANDIDATE, HAS_ENDED };

static ALWAYS_INLINE enum outcome visit_box(const struct walk *walk, uint32_t index)
{
    const struct accel_ends *box = (const struct accel_ends *)walk->tree.primitives + index;
    bool is_opaque;
    if (is_culled(walk, box, &is_opaque))
        return GOES_ON;
    note_hit(walk, &walk->rays->candidate, box, ABI_HIT_BOX, is_opaque);
    walk->rays->candidate.t[walk->lane] = walk->t_max;
    return HAS_CANDIDATE;
}

/* With a candidate, `rest` becomes the leaf of the triangles after it, if there are any. */
static ALWAYS_INLINE enum outcome visit_triangles(struct walk *walk, uint32_t first, uint32_t count, uint32_t *rest)
{
    const struct accel_triangle *triangles = (const struct accel_triangle *)walk->tree.primitives + first;
    struct crossings crossings;
    const uint32_t crossed = hit_triangles(&walk->ray, triangles, count, walk->t_min, walk->t_max, &crossings);
    UTIL_FOR_EACH_BIT(i, crossed) {
        const uint32_t own = walk->instance->flags, lane = walk->lane;
        const bool is_front = (crossings.area[i] > 0) == !(own & VK_GEOMETRY_INSTANCE_TRIANGLE_FLIP_FACING_BIT_KHR);
        const bool faces_away = !(own & VK_GEOMETRY_INSTANCE_TRIANGLE_FACING_CULL_DISABLE_BIT_KHR) &&
                                walk->flags & (is_front ? ABI_RAY_CULLS_FRONT : ABI_RAY_CULLS_BACK);
        bool is_opaque;
        if (crossings.t[i] >= walk->t_max || faces_away || is_culled(walk, &triangles[i].ends, &is_opaque))
            continue;

        struct abi_hits *hits = is_opaque ? &walk->rays->committed : &walk->rays->candidate;
        note_hit(walk, hits, &triangles[i].ends, ABI_HIT_TRIANGLE, is_opaque);
        hits->t[lane] = crossings.t[i];
        hits->barycentrics[0][lane] = crossings.weights[0][i] / crossings.area[i];
        hits->barycentrics[1][lane] = crossings.weights[1][i] / crossings.area[i];
        hits->kind[lane] = is_front ? ABI_HIT_FRONT : ABI_HIT_BACK;
        if (!is_opaque) {
            *rest = crossed >> (i + 1) ? accel_leaf(first + (uint32_t)i + 1, count - (uint32_t)i - 1) : 0;
            return HAS_CANDIDATE;
        }
        walk->t_max = crossings.t[i];
        if (walk->flags & ABI_RAY_ENDS_AT_FIRST_HIT)
            return HAS_ENDED;
    }
    return GOES_ON;
}

/* Goes down from a child to a leaf, and pushes the other children that the ray enters, the nearest last. Returns zero
 * if it gets to none. */
static ALWAYS_INLINE uint32_t descend(const struct walk *walk, uint32_t child, struct abi_ray_step **top,
                                      const struct abi_ray_step *limit)
{
    const util_floats t_min = util_floats_all(walk->t_min), t_max = util_floats_all(walk->t_max);
    while (!(child & ACCEL_LEAF)) {
        if (UNLIKELY(child >= walk->tree.node_count || *top > limit))
            return 0;
        const struct accel_node *node = &walk->tree.nodes[child];
        float entries[ACCEL_WIDTH];
        uint32_t hits = hit_boxes(&walk->ray, node, t_min, t_max, entries);
        if (!hits)
            return 0;

        struct abi_ray_step *const floor = *top,
                                   nearest = {node->children[__builtin_ctz(hits)], entries[__builtin_ctz(hits)]};
        for (hits &= hits - 1; hits; hits &= hits - 1) {
            struct abi_ray_step other = {node->children[__builtin_ctz(hits)], entries[__builtin_ctz(hits)]},
                                *place = (*top)++;
            if (other.t < nearest.t) {
                *place = nearest;
                nearest = other;
                continue;
            }
            for (; place > floor && place[-1].t < other.t; place--)
                *place = place[-1];
            *place = other;
        }
        if (UNLIKELY(nearest.child <= child))
            return 0;
        child = nearest.child;
    }
    return child;
}

static ALWAYS_INLINE bool trace(struct walk *walk, const atomic_uint *cancel)
{
    struct abi_rays *rays = walk->rays;
    const uint32_t lane = walk->lane;
    struct abi_ray_stack *saved = &rays->stacks[lane];
    const struct accel_header *header = accel_open((const void *)(uintptr_t)rays->structure[lane]);
    if (!header || header->type != VK_GEOMETRY_TYPE_INSTANCES_KHR || !(walk->t_min <= walk->t_max))
        return false;

    /* All rays share this while they run, so that it stays in the cache. */
    struct abi_ray_step steps[ABI_RAY_STACK_ENTRIES], *top = steps, *floor = NULL;
    const struct abi_ray_step *const limit = steps + ABI_RAY_STACK_ENTRIES - ACCEL_WIDTH - 1;
    if (rays->progress[lane] == ABI_RAY_NEW) {
        *top++ = (struct abi_ray_step){0, walk->t_min};
        walk->tree = tree_of(header);
        if (!aim(&walk->ray, walk->origin, walk->direction))
            return false;
    } else {
        memcpy(steps, saved->steps, saved->size * sizeof(*steps));
        top += saved->size;
        floor = steps + saved->instance_floor;
        if (!enter_instance(walk, (const struct abi_instance *)(uintptr_t)rays->candidate.instance[lane]))
            return false;
    }

    while (top > steps && LIKELY(!atomic_load_explicit(cancel, memory_order_relaxed))) {
        const struct abi_ray_step step = *--top;
        if (step.t > walk->t_max)
            continue;
        if (floor && top < floor) {
            floor = NULL;
            walk->tree = tree_of(header);
            aim(&walk->ray, walk->origin, walk->direction);
        }
        const uint32_t leaf = descend(walk, step.child, &top, limit), first = accel_leaf_first(leaf),
                       count = accel_leaf_count(leaf);
        if (!leaf || UNLIKELY(first + count > walk->tree.primitive_count))
            continue;

        if (!floor) {
            const struct abi_instance *instance = (const struct abi_instance *)walk->tree.primitives + first;
            if (instance->mask & rays->mask[lane] && enter_instance(walk, instance)) {
                floor = top;
                *top++ = (struct abi_ray_step){0, walk->t_min};
            }
            continue;
        }
        uint32_t rest = 0;
        const enum outcome outcome = walk->tree.type == VK_GEOMETRY_TYPE_AABBS_KHR
                                         ? visit_box(walk, first)
                                         : visit_triangles(walk, first, count, &rest);
        if (outcome == HAS_ENDED)
            break;
        if (outcome == HAS_CANDIDATE) {
            if (rest)
                *top++ = (struct abi_ray_step){rest, walk->t_min};
            saved->size = (uint32_t)(top - steps);
            saved->instance_floor = (uint32_t)(floor - steps);
            memcpy(saved->steps, steps, saved->size * sizeof(*steps));
            return true;
        }
    }
    return false;
}

uint32_t UTIL_ISA_NAME(accel_proceed)(struct abi_rays *rays, uint32_t lanes, uint32_t more_flags,
                                      const atomic_uint *cancel)
{
    uint32_t with_candidates = 0;
    UTIL_FOR_EACH_BIT(lane, lanes) {
        struct walk walk;
        walk.rays = rays;
        walk.lane = (uint32_t)lane;
        walk.flags = rays->flags[lane] | more_flags;
        walk.t_min = rays->t_min[lane];
        walk.t_max = rays->committed.t[lane];
        walk.origin = (accel_floats){rays->origin[0][lane], rays->origin[1][lane], rays->origin[2][lane]};
        walk.direction = (accel_floats){rays->direction[0][lane], rays->direction[1][lane], rays->direction[2][lane]};
        walk.instance = NULL;
        const bool has_ended = rays->progress[lane] == ABI_RAY_ENDED ||
                               (walk.flags & ABI_RAY_ENDS_AT_FIRST_HIT && rays->committed.type[lane]);
        const bool has_candidate = !has_ended && trace(&walk, cancel);
        rays->progress[lane] = has_candidate ? ABI_RAY_SUSPENDED : ABI_RAY_ENDED;
        with_candidates |= (uint32_t)has_candidate << lane;
    }
    return with_candidates;
}

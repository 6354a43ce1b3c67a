/* One ray against the eight boxes of a node, and against the four triangles of a leaf. Only for Meson's `isa_sources`.
 *
 * Triangles are sheared so that the ray runs along an axis (Woop, Benthin and Wald, 2013). A vertex lands in the same
 * place whichever triangle has it, and the signs of the edge functions there are exact. An edge through the ray belongs
 * to the triangle on one side, as in a rasterizer. So a closed surface is hit exactly once where it is crossed. */
#pragma once
#include "accel/structure.h"
#include "util/simd.h"

#include <math.h>

/* A ray in the space of one structure. */
struct ray {
    util_floats origin[3], near_scale[3], far_scale[3];
    size_t near_offsets[3]; /* In a node, of the planes that the ray meets first. */
    accel_floats start, shear[3];
    uint32_t axes[3];
};

/* Returns false for a ray that hits nothing: one without a direction, or one that is not finite. */
static ALWAYS_INLINE bool aim(struct ray *ray, accel_floats origin, accel_floats direction)
{
    const accel_floats size = (accel_floats)((accel_ints)direction & INT32_MAX), zeros = origin * 0 + direction * 0;
    const uint32_t along = size[0] > size[1] ? (size[0] > size[2] ? 0 : 2) : (size[1] > size[2] ? 1 : 2);
    if (zeros[0] + zeros[1] + zeros[2] != 0 || !(size[along] > 0x1p-100F))
        return false;

    const accel_floats scale =
        1 / (accel_floats)((accel_ints)accel_max(size, accel_all(0x1p-100F)) | ((accel_ints)direction & INT32_MIN));
    /* Each span along the ray is widened by more than its rounding. */
    const accel_floats near = scale * (1 - 0x1p-21F), far = scale * (1 + 0x1p-21F);
#pragma GCC unroll 3
    for (uint32_t axis = 0; axis < 3; axis++) {
        ray->origin[axis] = util_floats_all(origin[axis]);
        ray->near_scale[axis] = util_floats_all(near[axis]);
        ray->far_scale[axis] = util_floats_all(far[axis]);
        ray->near_offsets[axis] = (2 * axis + (scale[axis] < 0)) * sizeof(float[ACCEL_WIDTH]);
    }

    /* Going backwards, the other two axes swap, which keeps the winding. */
    static const uint8_t next[] = {1, 2, 0, 1};
    const uint32_t backwards = scale[along] < 0;
    ray->axes[0] = next[along + backwards];
    ray->axes[1] = next[along + 1 - backwards];
    ray->axes[2] = along;
    ray->start = origin;
    ray->shear[0] = accel_all(direction[ray->axes[0]] * scale[along]);
    ray->shear[1] = accel_all(direction[ray->axes[1]] * scale[along]);
    ray->shear[2] = accel_all(scale[along]);
    return true;
}

/* Returns a bit for each child that the ray enters, and where it does. */
static ALWAYS_INLINE uint32_t hit_boxes(const struct ray *ray, const struct accel_node *node, util_floats t_min,
                                        util_floats t_max, float entries[ACCEL_WIDTH])
{
    uint32_t hits = 0;
#pragma GCC unroll 2
    for (size_t first = 0; first < ACCEL_WIDTH; first += UTIL_SIMD_LANES) {
        util_floats near[3], far[3];
#pragma GCC unroll 3
        for (uint32_t axis = 0; axis < 3; axis++) {
            const uint8_t *planes = (const uint8_t *)node + first * sizeof(float);
            memcpy(&near[axis], planes + ray->near_offsets[axis], sizeof(near[axis]));
            memcpy(&far[axis], planes + (ray->near_offsets[axis] ^ sizeof(float[ACCEL_WIDTH])), sizeof(far[axis]));
            near[axis] = (near[axis] - ray->origin[axis]) * ray->near_scale[axis];
            far[axis] = (far[axis] - ray->origin[axis]) * ray->far_scale[axis];
        }
        const util_floats entry = util_floats_max(util_floats_max(near[0], near[1]), util_floats_max(near[2], t_min));
        const util_floats exit = util_floats_min(util_floats_min(far[0], far[1]), util_floats_min(far[2], t_max));
        memcpy(entries + first, &entry, sizeof(entry));
        hits |= util_sign_bits(entry <= exit) << first;
    }
    return hits;
}

static ALWAYS_INLINE uint32_t four_bits(accel_ints mask)
{
#ifdef __x86_64__
    return (uint32_t)_mm_movemask_ps((__m128)mask);
#else
    mask &= (accel_ints){1, 2, 4, 8};
    return (uint32_t)(mask[0] | mask[1] | mask[2] | mask[3]);
#endif
}

/* Four triangles as the ray sees them: by vertex, then by axis. */
struct sheared {
    accel_floats at[3][3];
};

static ALWAYS_INLINE void shear_vertex(const struct ray *ray, const struct accel_triangle *const triangles[4],
                                       size_t vertex, accel_floats at[3])
{
    accel_floats v[4];
#pragma GCC unroll 4
    for (uint32_t i = 0; i < 4; i++)
        v[i] = ((const accel_floats *)triangles[i])[vertex];
    const accel_floats low01 = __builtin_shufflevector(v[0], v[1], 0, 4, 1, 5),
                       high01 = __builtin_shufflevector(v[0], v[1], 2, 6, 3, 7);
    const accel_floats low23 = __builtin_shufflevector(v[2], v[3], 0, 4, 1, 5),
                       high23 = __builtin_shufflevector(v[2], v[3], 2, 6, 3, 7);
    const accel_floats by_axis[3] = {__builtin_shufflevector(low01, low23, 0, 1, 4, 5) - ray->start[0],
                                     __builtin_shufflevector(low01, low23, 2, 3, 6, 7) - ray->start[1],
                                     __builtin_shufflevector(high01, high23, 0, 1, 4, 5) - ray->start[2]};
    at[2] = by_axis[ray->axes[2]];
    at[0] = by_axis[ray->axes[0]] - ray->shear[0] * at[2];
    at[1] = by_axis[ray->axes[1]] - ray->shear[1] * at[2];
}

/* For a triangle with an edge function that has rounded to zero. */
static __attribute__((noinline)) bool is_inside_exactly(const struct sheared *sheared, uint32_t lane)
{
    uint32_t positive = 0, negative = 0;
    for (uint32_t edge = 0; edge < 3; edge++) {
        const accel_floats *from = sheared->at[(edge + 1) % 3], *to = sheared->at[(edge + 2) % 3];
        double side = (double)to[0][lane] * from[1][lane] - (double)to[1][lane] * from[0][lane];
        /* As if the ray lay a little to one side, and a very little to the other. */
        if (side == 0)
            side = to[1][lane] != from[1][lane] ? (double)to[1][lane] - from[1][lane]
                                                : (double)from[0][lane] - to[0][lane];
        positive += side > 0;
        negative += side < 0;
    }
    return positive == 3 || negative == 3;
}

struct crossings {
    accel_floats t, weights[2], area; /* The weights are times the area, which is positive from the front. */
};

/* Returns a bit for each triangle that the ray crosses between the two distances. */
static ALWAYS_INLINE uint32_t hit_triangles(const struct ray *ray, const struct accel_triangle *first, uint32_t count,
                                            float t_min, float t_max, struct crossings *crossings)
{
    const struct accel_triangle *const triangles[4] = {first, first + (count > 1), first + (count > 2 ? 2 : 0),
                                                       first + count - 1};
    struct sheared s;
    accel_floats edges[3];
#pragma GCC unroll 3
    for (size_t vertex = 0; vertex < 3; vertex++)
        shear_vertex(ray, triangles, vertex, s.at[vertex]);
#pragma GCC unroll 3
    for (uint32_t edge = 0; edge < 3; edge++) {
        const accel_floats *from = s.at[(edge + 1) % 3], *to = s.at[(edge + 2) % 3];
        edges[edge] = to[0] * from[1] - to[1] * from[0];
    }
    const accel_floats least = accel_min(accel_min(edges[0], edges[1]), edges[2]),
                       most = accel_max(accel_max(edges[0], edges[1]), edges[2]);
    uint32_t hits = four_bits((least >= 0) | (most <= 0)) & ((1U << count) - 1);
    if (LIKELY(!hits))
        return 0;

    const accel_floats area = edges[0] + edges[1] + edges[2];
    const accel_floats t =
        (edges[0] * s.at[0][2] + edges[1] * s.at[1][2] + edges[2] * s.at[2][2]) * ray->shear[2] / area;
    hits &= four_bits((t > t_min) & (t < t_max));
    const uint32_t on_edge = hits & four_bits((least == 0) | (most == 0));
    if (UNLIKELY(on_edge)) {
        const struct sheared copy = s;
        UTIL_FOR_EACH_BIT(lane, on_edge)
            hits &= ~((uint32_t)!is_inside_exactly(&copy, (uint32_t)lane) << lane);
    }
    *crossings = (struct crossings){t, {edges[1], edges[2]}, area};
    return hits;
}

/* The steps of a build. Private to the room. */
#pragma once
#include "accel/structure.h"

enum { ACCEL_CHUNK = 8192 }; /* So many primitives are an item for the pool. */

/* As util_pool_run(), but without a pool the caller does it all. */
void accel_share(struct util_pool *pool, uint32_t item_count, util_pool_fn *fn, void *context);

/* primitives.c */

union accel_primitive {
    struct accel_ends ends;
    struct accel_triangle triangle;
    struct abi_instance instance;
};

static inline const VkAccelerationStructureBuildRangeInfoKHR *accel_range(const struct accel_build *build,
                                                                          uint32_t geometry)
{
    return (const void *)((const uint8_t *)build->ranges + (size_t)geometry * build->range_stride_bytes);
}

/* Writes as many bytes as a primitive of the build's type has. Returns false for an inactive one. */
bool accel_read_primitive(const struct accel_build *build, uint32_t geometry, uint32_t index, void *primitive);
struct accel_box accel_bound_primitive(uint32_t type, const void *primitive);

/* split.c */

/* A primitive while the tree is built: its box, with its index and its geometry's in the fourth lanes. */
typedef struct accel_box accel_item;

struct accel_run {
    uint32_t first, count;
    float area;
    struct accel_box centres; /* Of twice each centre. */
};

struct accel_splitter {
    accel_item *items, *spare;
    uint32_t leaf_size;
    bool is_quick;
    struct util_pool *pool;
    void *chunk_bins; /* With room for accel_bins_bytes(), for runs that are shared out; or NULL. */
};

size_t accel_bins_bytes(uint32_t item_count);
struct accel_run accel_measure(const accel_item *items, uint32_t first, uint32_t count);
/* Reorders a run of several items into two that are not empty. */
void accel_split(const struct accel_splitter *splitter, const struct accel_run *run, bool evenly,
                 struct accel_run halves[2]);

/* fit.c: gives each node the boxes of its children, and the header that of all. */
void accel_fit(struct util_pool *pool, struct accel_header *header);

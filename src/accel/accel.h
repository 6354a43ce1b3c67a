/* accel: builds, copies and walks acceleration structures.
 *
 * Ownership: a structure lives in the application's memory and holds offsets, so its bytes can be moved. Only the
 *            references of instances are addresses.
 * Threads:   a build runs on the pool. Any number of threads may walk a structure. All have our floating-point state.
 * Results:   a structure's bytes, the order of a ray's candidates and the choice among equal hits follow from the input
 *            alone. */
#pragma once
#include "abi/rays.h"
#include "util/cpu.h"
#include "util/pool.h"

#include <vulkan/vulkan_core.h>

enum {
    ACCEL_MAX_GEOMETRIES = 1 << 24,
    ACCEL_MAX_INSTANCES = 1 << 24,
    ACCEL_MAX_PRIMITIVES = 1 << 29,
    ACCEL_SCRATCH_ALIGNMENT = 32,
};

/* Addresses are pointers, whether the host or the device was asked to build. */
struct accel_build {
    uint8_t *target;
    uint64_t target_bytes;
    const uint8_t *source; /* For an update; otherwise NULL. */
    uint8_t *scratch;
    VkGeometryTypeKHR type;
    bool is_quick;
    uint64_t (*address_of)(uint64_t reference); /* NULL if instances refer to structures by address. */
    uint32_t geometry_count, range_stride_bytes;
    const VkAccelerationStructureGeometryKHR *geometries;
    const VkAccelerationStructureBuildRangeInfoKHR *ranges;
};

struct accel_sizes {
    uint64_t structure_bytes, scratch_bytes; /* An update needs no scratch. */
};
struct accel_sizes accel_sizes(VkGeometryTypeKHR type, uint64_t primitive_count);

/* The builds do not depend on each other. Returns NULL, or why one failed. */
MUST_USE const char *accel_build(struct util_pool *pool, const struct accel_build *builds, uint32_t count);

/* What a query of this type gives. */
uint64_t accel_property(const uint8_t *structure, VkQueryType type);

struct accel_copy {
    VkCopyAccelerationStructureModeKHR mode;
    uint8_t *target;
    uint64_t target_bytes; /* Unless it is serialized to. */
    const uint8_t *source;
    uint8_t version[2 * VK_UUID_SIZE]; /* That serialized data starts with. */
};
/* Returns NULL, or why it failed. */
MUST_USE const char *accel_copy(const struct accel_copy *copy);

/* ABI_SERVICE_PROCEED, with flags that count for all lanes. It gives up once `cancel` is not zero. */
typedef uint32_t accel_proceed_fn(struct abi_rays *rays, uint32_t lanes, uint32_t more_flags,
                                  const atomic_uint *cancel);
UTIL_ISA_DECLARE(accel_proceed_fn, accel_proceed);

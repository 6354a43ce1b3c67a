/* Rays on their way through an acceleration structure, and the calls between the shaders of a ray pipeline.
 *
 * A ray stays in its lane, however deep the calls go. So all of this is rows with an item for each lane, and payloads
 * and attributes are laid out as private variables are. */
#pragma once
#include "abi/abi.h"

enum {
    ABI_MAX_RAY_RECURSION = 31,
    ABI_MAX_HIT_ATTRIBUTE_BYTES = 32,
    ABI_RAY_STACK_ENTRIES = 232,
    ABI_RAYS_BYTES = 1 << 15, /* Room for a struct abi_rays. */
};

/* As in SPIR-V. */
enum abi_ray_flag {
    ABI_RAY_OPAQUE = 1 << 0,
    ABI_RAY_NOT_OPAQUE = 1 << 1,
    ABI_RAY_ENDS_AT_FIRST_HIT = 1 << 2,
    ABI_RAY_SKIPS_CLOSEST_HIT = 1 << 3,
    ABI_RAY_CULLS_BACK = 1 << 4,
    ABI_RAY_CULLS_FRONT = 1 << 5,
    ABI_RAY_CULLS_OPAQUE = 1 << 6,
    ABI_RAY_CULLS_NOT_OPAQUE = 1 << 7,
    ABI_RAY_SKIPS_TRIANGLES = 1 << 8,
    ABI_RAY_SKIPS_BOXES = 1 << 9,
};
enum abi_hit_type { ABI_HIT_NONE, ABI_HIT_TRIANGLE, ABI_HIT_BOX };
enum { ABI_HIT_FRONT = 0xfe, ABI_HIT_BACK = 0xff }; /* A triangle's kinds. */

/* A primitive of a top-level structure. */
struct abi_instance {
    float to_object[3][4], to_world[3][4];
    uint64_t structure;
    uint32_t index, custom_index, record_offset;
    uint32_t mask, flags; /* VkGeometryInstanceFlagsKHR */
    uint32_t unused;
};

struct abi_hits {
    uint32_t type[ABI_LANES]; /* enum abi_hit_type */
    float t[ABI_LANES], barycentrics[2][ABI_LANES];
    uint32_t kind[ABI_LANES], primitive[ABI_LANES], geometry[ABI_LANES], is_opaque[ABI_LANES];
    /* Addresses, or zero. The second is of three vertices, four words apart. */
    uint64_t instance[ABI_LANES], vertices[ABI_LANES];
};

enum abi_ray_progress { ABI_RAY_ENDED, ABI_RAY_NEW, ABI_RAY_SUSPENDED };

/* ABI_SERVICE_PROCEED takes each lane's ray to its next candidate, and returns the lanes that have one. It commits
 * opaque triangles itself. */
struct abi_rays {
    uint64_t structure[ABI_LANES];
    uint32_t flags[ABI_LANES], mask[ABI_LANES];
    float origin[3][ABI_LANES], direction[3][ABI_LANES], t_min[ABI_LANES];
    uint32_t progress[ABI_LANES]; /* enum abi_ray_progress */
    struct abi_hits committed;    /* Without a hit, `t` is where the ray ends. */
    struct abi_hits candidate;

    /* The traversal's own. */
    struct abi_ray_stack {
        uint32_t size, instance_floor;
        struct abi_ray_step {
            uint32_t child;
            float t;
        } steps[ABI_RAY_STACK_ENTRIES];
    } stacks[ABI_LANES];
};
static_assert(sizeof(struct abi_rays) <= ABI_RAYS_BYTES, "they fit");

/* Rows of a payload or of attributes. */
struct abi_rows {
    void *memory;
    uint64_t size_bytes;
};

enum abi_verdict { ABI_ACCEPT_HIT, ABI_IGNORE_HIT, ABI_END_RAY };

/* The arguments of every ray stage. */
struct abi_ray_call {
    const struct abi_resources *resources;
    const uint32_t (*launch_id)[ABI_LANES];
    uint32_t launch_size[3];
    const struct abi_rays *rays;
    const struct abi_hits *hits;
    struct abi_rows payload, attributes;
    uint32_t *verdicts;          /* An any-hit shader's row of enum abi_verdict, which starts as accepting. */
    uint64_t records[ABI_LANES]; /* Where the data after the handle starts. */
    uint32_t record_bytes;
};

/* Each of the next three services gets the struct abi_ray_call of the shader that calls it, and one of these. */

/* ABI_SERVICE_TRACE */
struct abi_trace {
    uint32_t record_offset[ABI_LANES], record_stride[ABI_LANES], miss_index[ABI_LANES];
    struct abi_rays rays;
    struct abi_rows payload;
};

/* ABI_SERVICE_RUN_CALLABLE */
struct abi_callable {
    uint32_t index[ABI_LANES];
    struct abi_rows data;
};

/* ABI_SERVICE_REPORT_HIT returns the lanes whose hits were accepted, and above those the lanes whose rays have ended.
 */
struct abi_hit_report {
    float t[ABI_LANES];
    uint32_t kind[ABI_LANES];
    struct abi_rows attributes;
    uint32_t part_bytes; /* Of the attributes. */
};

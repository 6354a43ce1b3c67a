/* How shader code reports: debugPrintfEXT, and the faults that SCORIA_CHECK looks for. */
#pragma once
#include "abi/abi.h"

enum { ABI_MAX_REPORT_ARGUMENTS = 64 };

/* What messages call the pipeline or shader object that a stage came from. */
struct abi_name {
    const char *text; /* NULL: it has no debug name. */
    bool is_shader_object;
};

static inline const char *abi_name_kind(const struct abi_name *name)
{
    return name->is_shader_object ? "shader object" : "pipeline";
}

/* ABI_SERVICE_REPORT gets one of these, and an array of 64 bits a lane for each argument: an integer extended with
 * zeros, or a double. A print gives a line for each lane, and a fault one for the first lane, once. */
struct abi_report {
    bool is_fault;
    uint8_t argument_count;
    uint8_t integer_bits[ABI_MAX_REPORT_ARGUMENTS]; /* Zero for a double. */
    /* As for printf, with %v3f for a vector. %B and %I give the name of the buffer or image at an address, and
     * %N that of the struct abi_name at one, which may be null. */
    char format[];
};

/* ABI_SERVICE_CHECK_ADDRESSES gets an address for each lane and a size. It returns the lanes outside every buffer. */

UTIL_BYTES_BEGIN
/* Who last wrote, or read, one byte of shared memory. All zero until someone has. */
struct abi_shared_use {
    uint16_t invocation;                  /* Its local index, plus one. */
    uint16_t barriers, subgroup_barriers; /* How many it had passed, modulo 2^16. The second counts both kinds. */
    uint8_t is_atomic;
    uint8_t others;    /* Whether others read it too since the last barrier: ABI_SHARED_BY_*. */
    uint32_t releases; /* How many the workgroup had made. */
};
enum { ABI_SHARED_BY_SUBGROUP = 1, ABI_SHARED_BY_WORKGROUP = 2 };

struct abi_shared_history {
    struct abi_shared_use write, read;
};
UTIL_BYTES_END

/* ABI_SERVICE_CHECK_SHARED gets one of these, and a size with the flags above it. It records the access, and returns
 * the lanes that read unwritten memory in the low ABI_LANES bits, and above those the lanes that race. */
struct abi_shared_access {
    uint64_t histories[ABI_LANES]; /* The address of the first byte's. */
    uint32_t invocations[ABI_LANES], barriers[ABI_LANES], subgroup_barriers[ABI_LANES];
    uint32_t releases[ABI_LANES], releases_acquired[ABI_LANES];
    uint32_t rivals[ABI_LANES]; /* Filled for a lane that races: the other invocation. */
};
enum { ABI_SHARED_READS = 1 << 16, ABI_SHARED_WRITES = 1 << 17, ABI_SHARED_ATOMIC = 1 << 18 };

/* abi: what C code and shader code share. Lowering reads these structs by offsetof(), so both always agree.
 *
 * This header is the calling convention. Its neighbours hold descriptors, state and each stage's arguments. */
#pragma once
#include "util/util.h"
#include <stdatomic.h>

enum {
    ABI_LANES = 16,
    ABI_ALL_LANES = (1 << ABI_LANES) - 1,
    ABI_MAX_SETS = 8,
    ABI_MAX_DYNAMIC_BUFFERS = 128, /* 64 uniform and 64 storage buffers. */
    ABI_PUSH_CONSTANT_BYTES = 256,
    ABI_SHARED_MEMORY_BYTES = 65536,
};

/* No binding is longer, so an offset that passed its bounds check is also a valid signed gather index. */
#define ABI_MAX_BUFFER_RANGE (UINT32_C(1) << 31)

/* A range of memory that shaders check accesses against: a buffer descriptor or a descriptor set. Zero is null. */
struct abi_range {
    uint64_t address;
    uint32_t size_bytes;
    uint32_t unused;
};

/* Descriptor heaps and sets are never bound together, so the heaps are two of the sets. Push data is push constants. */
enum abi_heap { ABI_RESOURCE_HEAP, ABI_SAMPLER_HEAP };

/* All that is bound at one pipeline bind point. It does not change while code that was given it runs. */
struct abi_resources {
    struct abi_range sets[ABI_MAX_SETS];
    /* Each set's dynamic buffers, with their offsets applied, as an array of struct abi_range. */
    struct abi_range dynamic_buffers[ABI_MAX_SETS];
    uint8_t push_constants[ABI_PUSH_CONSTANT_BYTES];
    uint64_t names; /* Under SCORIA_CHECK, the address of a struct abi_name for each stage. */
};

struct abi_worker;

/* The calls from shader code back into the driver. Each gets two words and the active lanes. */
enum abi_service {
    ABI_SERVICE_RUN_BODY, /* Unfused code: runs the shader's body on the frame that the first word points to. */
    ABI_SERVICE_CALL,  /* Runs the shader's function with the second word's index on a frame. Nonzero if cancelled. */
    ABI_SERVICE_IMAGE, /* Does the image operation that the first word points to. */
    ABI_SERVICE_DECODE_BLOCKS, /* Reads texels of a compressed format through the worker's cache. */
    ABI_SERVICE_CLOCK,         /* Returns a count of nanoseconds. */
    ABI_SERVICE_REPORT,        /* This one and the next two are described in abi/report.h. */
    ABI_SERVICE_CHECK_ADDRESSES,
    ABI_SERVICE_CHECK_SHARED,
    ABI_SERVICE_PROCEED, /* This one and the next three are described in abi/rays.h. */
    ABI_SERVICE_TRACE,
    ABI_SERVICE_RUN_CALLABLE,
    ABI_SERVICE_REPORT_HIT,
    ABI_SERVICE_COUNT,
};
typedef uint64_t abi_service_fn(struct abi_worker *worker, uint64_t first, uint64_t second, uint32_t lanes);

/* What one thread needs to run shader code. */
struct abi_worker {
    abi_service_fn *services[ABI_SERVICE_COUNT];
    const atomic_uint *cancel; /* Unbounded loops poll this, and end their function once it is not zero. */
    const void *holes;         /* The address of util_holes. */
};

enum abi_parameter {
    ABI_PARAMETER_ARGUMENTS, /* The struct that the routine's recipe names. */
    ABI_PARAMETER_WORKER,
    ABI_PARAMETER_SCRATCH, /* Aligned to 64 bytes, uninitialized, and this call's alone. */
    ABI_PARAMETER_LANES,   /* A bit for each active lane, never zero. The only one of 32 bits. */
};

/* Every compiled function. */
typedef void abi_code_fn(const void *arguments, struct abi_worker *worker, void *scratch, uint32_t lanes);

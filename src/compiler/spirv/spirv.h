/* spirv: turns one entry point of a SPIR-V module into a shader.
 *
 * Input:     any bytes at all. Every id, length and type that the result relies on is checked, and a refusal names the
 *            instruction and its word offset. Modules of either byte order are read.
 * Ownership: a request is only read, and the shader points into none of it.
 * Threads:   any number at once, each with its own arena, and with our floating-point state (util_fp_enter). */
#pragma once
#include "compiler/lower/descriptor/layout.h"
#include "compiler/shader.h"

/* Past these a module is refused, with a message that names the limit. */
enum {
    SPIRV_MAX_MODULE_BYTES = 64 << 20,
    SPIRV_MAX_ID_BOUND = 1 << 22,
    SPIRV_MAX_NESTING = 1024,            /* Of control flow and calls together. */
    SPIRV_MAX_TYPE_DEPTH = 255,          /* Of structs and arrays. */
    SPIRV_MAX_INLINED_SIZE = 1 << 21,    /* Scalar operations, once calls are inlined. */
    SPIRV_MAX_PRIVATE_BYTES = 1 << 20,   /* For each invocation. */
    SPIRV_MAX_TEMPORARY_BYTES = 4 << 20, /* Likewise, for copies of large aggregates. */
    SPIRV_MAX_WORKGROUP_INVOCATIONS = 1024,
    SPIRV_COOPERATIVE_SIZE = 16, /* The rows and the columns of every cooperative matrix. */
};

UTIL_BYTES_BEGIN
struct spirv_specialization {
    uint32_t id;
    uint32_t unused; /* Zero. */
    uint64_t bits;   /* The application's bytes, extended with zeros. */
};
UTIL_BYTES_END

/* What SCORIA_CHECK reports. A bit is left out where a robustness feature makes that kind of access legal. */
enum spirv_check {
    SPIRV_CHECK_VARIABLES = 1 << 0, /* The bounds of private and shared memory, and device addresses. In every set. */
    SPIRV_CHECK_STORAGE_BUFFERS = 1 << 1,
    SPIRV_CHECK_UNIFORM_BUFFERS = 1 << 2,
    SPIRV_CHECK_IMAGES = 1 << 3,
    SPIRV_CHECK_DESCRIPTORS = 1 << 4,
    SPIRV_CHECK_SHARING = 1 << 5, /* Races and unwritten bytes in shared memory, and barriers. */
    SPIRV_CHECK_ALL = (1 << 6) - 1,
};

/* Nothing here chooses robustness: every access is bounded as robustBufferAccess2 and nullDescriptor ask. */
struct spirv_request {
    const uint32_t *words;
    size_t size_bytes;
    enum shader_stage stage;
    const char *entry_point;
    const struct spirv_specialization *specializations;
    uint32_t specialization_count;
    /* The pipeline layout, sorted by set and then by binding. A variable that it lacks is a null descriptor. */
    const struct lower_binding *bindings;
    uint32_t binding_count;
    const struct lower_mapping *mappings; /* With descriptor heaps, in place of the layout. */
    uint32_t mapping_count;
    uint32_t checks;                     /* enum spirv_check */
    bool has_no_device_addresses;        /* No buffer has one, so every access through one is left out. */
    bool has_sparse_buffers;             /* A write to a buffer must then leave out its holes. */
    bool view_index_is_zero;             /* VK_PIPELINE_CREATE_VIEW_INDEX_FROM_DEVICE_INDEX_BIT. */
    const struct spirv_dialect *dialect; /* NULL for Vulkan's SPIR-V; see dialect.h. */
    const void *dialect_options;
};

struct spirv_error {
    char message[256];
};

/* Returns a finished shader, or NULL with a message. The arena has `on_failure` set, and also holds what was needed on
 * the way: a caller that keeps the shader for long copies it out. */
MUST_USE struct shader *spirv_to_shader(struct util_arena *arena, const struct spirv_request *request,
                                        struct spirv_error *error);

/* Equal for requests that give the same shader because they have the same contents. */
struct util_digest spirv_request_digest(const struct spirv_request *request);

/* One pass without allocation, over the header and the instructions' lengths: for vkCreateShaderModule. */
MUST_USE bool spirv_check_module(const uint32_t *words, size_t size_bytes, struct spirv_error *error);

/* What a module offers and what an entry point needs, for tools that run one without a pipeline layout.
 *
 * Input, threads and arenas are as in spirv.h. Results live in the arena, and their names point into it. */
#pragma once
#include "compiler/spirv/spirv.h"

struct spirv_entry {
    const char *name;
    const char *model; /* As SPIR-V calls it. */
    enum shader_stage stage;
    bool is_kernel;
    bool is_supported; /* Its execution model. */
};

enum spirv_number_kind { SPIRV_UNSIGNED = 'u', SPIRV_SIGNED = 'i', SPIRV_FLOATING = 'f' };

/* One number in memory. A kernel's integers have no sign in their type, and are given as signed. */
struct spirv_field {
    uint32_t offset_bytes;
    uint8_t kind; /* enum spirv_number_kind */
    uint8_t bytes;
};

struct spirv_record {
    const struct spirv_field *fields;
    uint32_t field_count, size_bytes;
};

enum spirv_parameter_kind {
    SPIRV_PARAMETER_BUFFER,
    SPIRV_PARAMETER_VALUE, /* A kernel's argument, or a member of the push constants. */
    SPIRV_PARAMETER_LOCAL_MEMORY,
    SPIRV_PARAMETER_OPAQUE, /* An image, a sampler or an acceleration structure. */
};

struct spirv_parameter {
    enum spirv_parameter_kind kind;
    const char *name;             /* Empty where the module has none. */
    uint32_t offset_bytes;        /* In the push constants. */
    struct lower_binding binding; /* Without its place in the set. A count of zero is a run-time array. */
    /* Its contents: a head, then any number of elements. Either may be empty. */
    struct spirv_record head, element;
};

/* A variable of a kernel's program. */
struct spirv_program_variable {
    uint32_t id; /* The upper half of a pointer to it. */
    uint32_t start_bytes, size_bytes;
};

struct spirv_signature {
    /* A kernel's arguments; or a shader's bindings in ascending order, and then its push constants. */
    const struct spirv_parameter *parameters;
    uint32_t parameter_count;
    uint32_t workgroup_size[3]; /* Zeros for a kernel that leaves it open. */

    /* What the memory of a kernel's program variables starts as. */
    const uint8_t *variable_bytes;
    uint32_t variables_size_bytes, variable_count;
    const struct spirv_program_variable *variables;
};

/* These return NULL with a message on failure. */
MUST_USE const struct spirv_entry *spirv_list_entries(struct util_arena *arena, const uint32_t *words,
                                                      size_t size_bytes, uint32_t *count, struct spirv_error *error);
/* The request's bindings and sizes are not looked at. */
MUST_USE const struct spirv_signature *
spirv_find_signature(struct util_arena *arena, const struct spirv_request *request, struct spirv_error *error);

/* Variables, and the spaces that they live in. */
#pragma once
#include "compiler/spirv/module/types.h"

enum spirv_space {
    /* Offsets count parts. */
    SPIRV_SPACE_REGISTERS, /* IR variables, or the stage's inputs and outputs. */
    SPIRV_SPACE_SCRATCH,   /* Each part is an array with an item for each lane. */
    SPIRV_SPACE_TABLE,     /* Constant data. */
    SPIRV_SPACE_ZEROS,     /* A null constant. */
    /* Offsets count descriptors. */
    SPIRV_SPACE_DESCRIPTORS,
    /* Offsets count bytes. */
    SPIRV_SPACE_MEMORY,
};

enum { SPIRV_NO_SLOT = UINT16_MAX };

struct spirv_variable {
    const struct spirv_type *type; /* Of its contents. */
    SpvStorageClass storage;
    struct spirv_decorations decorations;
    uint32_t initializer; /* An id, or zero. */
    const char *name;     /* Or NULL. */

    /* What the functions do with it, for choosing its space. */
    bool used, indexed_dynamically, passed_to_call, copied;
    uint32_t write_count;
    uint32_t stored_constant; /* The id of a constant that is stored to the whole of it, or zero. */

    /* By part. One without a register is read from its slot, and written to it, on the spot. */
    struct ir_value **registers;
    uint16_t *slots;
    bool *written;
    bool per_vertex;     /* The outermost array is indexed by vertex, and is left out of the above. */
    uint32_t part_bytes; /* In scratch or a table. */

    bool has_binding, has_shared_offset;
    uint32_t shared_offset_bytes;
};

struct spirv_variable *spirv_declare_variable(struct spirv_parser *p);
/* Notes what an instruction in a function does to variables and large aggregates. */
void spirv_survey(struct spirv_parser *p);
void spirv_create_globals(struct spirv_parser *p);
void spirv_create_local(struct spirv_parser *p);
struct spirv_pointer spirv_global_pointer(struct spirv_parser *p, struct spirv_variable *variable);

/* Constant data that holds these parts; and scratch memory, not yet written, that lasts as long as the current call. */
struct spirv_pointer spirv_new_table(struct spirv_parser *p, const struct spirv_type *type,
                                     struct ir_value *const *parts);
struct spirv_pointer spirv_new_temporary(struct spirv_parser *p, const struct spirv_type *type);

/* In scratch, whatever its size, and zero. */
struct spirv_pointer spirv_place_in_rows(struct spirv_parser *p, struct spirv_variable *variable);
struct spirv_pointer spirv_shared_pointer(struct spirv_parser *p, struct spirv_variable *variable);
struct spirv_pointer spirv_task_payload_pointer(struct spirv_parser *p, struct spirv_variable *variable);
/* Returns the offset. */
uint32_t spirv_take_shared(struct spirv_parser *p, uint32_t size_bytes, uint32_t alignment_bytes);
const struct spirv_type *const *spirv_variable_leaves(struct spirv_parser *p, const struct spirv_variable *variable,
                                                      uint32_t *count);

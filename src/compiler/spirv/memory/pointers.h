/* Pointers, and the steps of an access chain. */
#pragma once
#include "compiler/spirv/memory/variables.h"

/* flow/calls.c passes these to functions, and knows each member. */
struct spirv_pointer {
    enum spirv_space space;
    const struct spirv_type *type; /* What it points to. */
    struct spirv_variable *variable;
    /* The offset is address.offset, which may be NULL, plus `fixed`. A device address has no limit. */
    struct ir_address address;
    uint32_t fixed;
    uint32_t step, span; /* In registers: address.offset is a multiple of `step`, and `span` at most. */
    struct ir_value *vertex;
    /* Inside a matrix or on the way to one; zero where the layout is the tightest. */
    uint32_t column_stride_bytes, component_stride_bytes;
    uint32_t qualifiers; /* enum spirv_decoration_flag, gathered along the way. */
    bool is_shared, is_read_only, is_texel, is_atomic, is_temporary, is_retyped, is_ray_query;
    struct ir_value *stray, *stray_index; /* For the checks: whether an index was outside its array, and which. */
};

struct spirv_pointer spirv_pointer_operand(struct spirv_parser *p, uint32_t index);
/* The same for an access to a `type`, which an untyped pointer then points to. */
struct spirv_pointer spirv_pointer_to(struct spirv_parser *p, uint32_t index, const struct spirv_type *type);
/* Makes a pointer to memory or descriptors point to another type at the same place. */
void spirv_retype(struct spirv_parser *p, struct spirv_pointer *pointer, const struct spirv_type *type);
/* For a pointer that may have been made in a scope that is now closed. */
struct spirv_pointer spirv_bring_into_scope(struct spirv_parser *p, struct spirv_pointer pointer);
void spirv_define_pointer(struct spirv_parser *p, const struct spirv_pointer *pointer);
struct ir_value **spirv_pointer_parts(struct spirv_parser *p, const struct spirv_pointer *pointer);
/* Moves to a member or element. */
void spirv_step(struct spirv_parser *p, struct spirv_pointer *pointer, uint32_t index);
/* Moves to an element. `index` is a signed U32 or a U64. */
void spirv_index(struct spirv_parser *p, struct spirv_pointer *pointer, struct ir_value *index);
struct ir_value *spirv_offset(struct spirv_parser *p, const struct spirv_pointer *pointer);

/* Returns false for an instruction that is not about pointers. */
bool spirv_emit_pointer(struct spirv_parser *p);

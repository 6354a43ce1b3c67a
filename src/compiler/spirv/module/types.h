/* Types: their parts, and their layout in memory. */
#pragma once
#include "compiler/spirv/module/decorations.h"

enum spirv_type_kind {
    SPIRV_VOID,
    SPIRV_BOOL,
    SPIRV_INT,
    SPIRV_FLOAT,
    SPIRV_VECTOR,
    SPIRV_MATRIX,
    SPIRV_ARRAY,
    SPIRV_STRUCT,
    SPIRV_POINTER, /* A device address is one part. Any other is a base, an offset and a limit. */
    SPIRV_IMAGE,   /* Images and samplers are the addresses of their descriptors. */
    SPIRV_SAMPLER,
    SPIRV_SAMPLED_IMAGE,
    SPIRV_BUFFER,    /* A buffer's descriptor in a heap, which can only be pointed to. */
    SPIRV_STRUCTURE, /* An acceleration structure is its address. */
    SPIRV_RAY_QUERY, /* It can only be pointed to. */
    SPIRV_EVENT,
    SPIRV_FUNCTION,
};

struct spirv_member {
    const struct spirv_type *type;
    uint32_t first_part, offset_bytes;
    struct spirv_decorations decorations;
};

struct spirv_type {
    enum spirv_type_kind kind;
    uint32_t bits; /* Of a scalar. */
    bool is_signed;
    const struct spirv_type *scalar;  /* Of a scalar, vector or matrix; otherwise NULL. */
    const struct spirv_type *element; /* Also a pointer's target, an image's texels and a sampled image's image. */
    struct spirv_member *members;
    uint32_t length; /* Elements or members; zero for a run-time array. */
    uint32_t depth;
    uint32_t flags; /* enum spirv_decoration_flag */
    const char *name;
    /* Sizes stop growing at SPIRV_HUGE. The layout is the declared one where there is one, and else the tightest. */
    uint32_t part_count, size_bytes, alignment_bytes, stride_bytes;
    uint32_t part_bytes; /* Of its widest part, as the IR holds that. */
    bool is_large;       /* Too many parts for an instruction each; see memory/aggregates.h. */
    bool is_cooperative; /* A vector that is an invocation's share of a matrix; see numbers/cooperative.c. */
    uint32_t rows, columns;
    SpvStorageClass storage;
    struct {
        SpvDim dim;
        bool arrayed, is_storage;
    } image;
    const struct spirv_type **leaves; /* See spirv_leaves(). */
};
#define SPIRV_HUGE (UINT32_C(1) << 31)

bool spirv_read_type(struct spirv_parser *p);
const struct spirv_type *spirv_type(struct spirv_parser *p, uint32_t index);
const struct spirv_type *spirv_result_type(struct spirv_parser *p);
const struct spirv_type *spirv_result_scalar(struct spirv_parser *p);
/* What a pointer type points to. */
const struct spirv_type *spirv_pointee(struct spirv_parser *p, const struct spirv_type *type);
/* Whether the two have the same members, elements and parts, whatever their layout. */
bool spirv_same_shape(struct spirv_parser *p, const struct spirv_type *x, const struct spirv_type *y);
const struct spirv_type *spirv_unsigned_type(struct spirv_parser *p, uint32_t bits);
/* The scalar type of each part. */
const struct spirv_type *const *spirv_leaves(struct spirv_parser *p, const struct spirv_type *type);
enum ir_type spirv_ir_type(const struct spirv_type *scalar);
/* A member or element, and where its parts start in the whole. */
const struct spirv_type *spirv_child(struct spirv_parser *p, const struct spirv_type *type, uint32_t index,
                                     uint32_t *first_part);

static inline uint32_t spirv_child_offset(const struct spirv_type *type, uint32_t index)
{
    return type->kind == SPIRV_STRUCT ? type->members[index].offset_bytes : index * type->stride_bytes;
}

/* An untyped pointer points to void. */
static inline bool spirv_is_untyped(const struct spirv_type *type)
{
    return type->kind == SPIRV_POINTER && type->element && type->element->kind == SPIRV_VOID;
}

static inline bool spirv_is_half(const struct spirv_type *scalar)
{
    return scalar->kind == SPIRV_FLOAT && scalar->bits == 16;
}

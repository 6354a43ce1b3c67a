/* How a room above the front end reads SPIR-V of another environment than Vulkan's.
 *
 * Such a room shares the module reader, types, constants, arithmetic and atomics, and brings its own pointers and
 * control flow. A request names its hooks; the front end knows nothing else about it. */
#pragma once
#include "compiler/spirv/memory/pointers.h"
#include "compiler/spirv/reflect.h"

struct spirv_dialect {
    SpvExecutionModel model;
    uint32_t fast_math; /* What floats allow by default, as an SpvFPFastMathModeMask. */

    /* These take the place of the functions of spirv.h and reflect.h. */
    struct shader *(*to_shader)(struct util_arena *arena, const struct spirv_request *request,
                                struct spirv_error *error);
    const struct spirv_signature *(*find_signature)(struct spirv_parser *p);
    /* Of a request's `dialect_options`. */
    struct util_digest (*digest)(const void *options);

    /* Sees each instruction outside the functions first, and returns false to leave it to the front end. */
    bool (*read_global)(struct spirv_parser *p);
    /* Likewise for the operation of a constant. */
    bool (*emit_constant)(struct spirv_parser *p);
    /* May change a new type's layout. A pointer of two parts is two words. */
    void (*adjust_type)(struct spirv_type *type);
    /* The memory that an atomic's operand points to. */
    struct spirv_pointer (*atomic_pointer)(struct spirv_parser *p, uint32_t index);
};

/* The layout of a type's numbers in memory. */
struct spirv_record spirv_record_of(struct spirv_parser *p, const struct spirv_type *type);

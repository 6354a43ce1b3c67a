/* What the decorations of an id or a member say. */
#pragma once
#include "compiler/spirv/parser.h"

enum spirv_decoration_flag {
    SPIRV_HAS_LOCATION = 1 << 0,
    SPIRV_HAS_BUILT_IN = 1 << 1,
    SPIRV_HAS_OFFSET = 1 << 2,
    SPIRV_HAS_SPEC_ID = 1 << 3,
    SPIRV_HAS_XFB_BUFFER = 1 << 4,
    SPIRV_HAS_STREAM = 1 << 5,
    SPIRV_HAS_ROUNDING = 1 << 6,
    SPIRV_HAS_FAST_MATH = 1 << 7,
    SPIRV_BLOCK = 1 << 8,
    SPIRV_BUFFER_BLOCK = 1 << 9,
    SPIRV_ROW_MAJOR = 1 << 10,
    SPIRV_PATCH = 1 << 11,
    SPIRV_NON_WRITABLE = 1 << 12,
    SPIRV_COHERENT = 1 << 13, /* Or Volatile. */
    SPIRV_ALIASED = 1 << 14,
    SPIRV_NO_CONTRACTION = 1 << 15,
    SPIRV_SATURATED = 1 << 16,
    SPIRV_PACKED = 1 << 17,
    SPIRV_BY_VALUE = 1 << 18,
    SPIRV_PER_PRIMITIVE = 1 << 19,
    SPIRV_PER_VERTEX = 1 << 20,
};

struct spirv_decorations {
    uint32_t flags;         /* enum spirv_decoration_flag */
    uint32_t interpolation; /* enum shader_interpolation */
    uint32_t location, component, index, built_in;
    uint32_t set, binding, spec_id;
    uint32_t offset_bytes, array_stride_bytes, matrix_stride_bytes;
    uint32_t xfb_buffer, xfb_stride_bytes, stream;
    uint32_t rounding, fast_math;
};

struct spirv_member;

bool spirv_read_decoration(struct spirv_parser *p);
struct spirv_decorations spirv_decorations(struct spirv_parser *p, uint32_t id);
void spirv_decorate_members(struct spirv_parser *p, uint32_t id, struct spirv_member *members, uint32_t count);

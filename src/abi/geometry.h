/* The arguments of the stages before setup. Vertices are laid out as abi/batch.h says.
 *
 * A row is one word for each lane. Arrays with an item for each invocation are padded to whole rows, with items that
 * are safe to run on. */
#pragma once
#include "abi/batch.h"

enum { ABI_MAX_PATCH_VERTICES = 32, ABI_MAX_STREAMS = 4, ABI_ROW_BYTES = 4 * ABI_LANES };

/* Bytes of a buffer, from a bound offset to the end of the bound range. Zero is null. */
struct abi_span {
    uint8_t *data;
    uint64_t size_bytes;
};

/* The first member of each stage's arguments. */
struct abi_stage {
    const struct abi_resources *resources;
    uint32_t view_index;
    uint32_t count; /* Of vertices, patches or invocations. */
};

/* Where a vertex attribute is read from. */
struct abi_attribute {
    const uint8_t *first;
    uint64_t size_bytes;
    uint32_t limit_bytes, stride_bytes; /* The limit is the size, up to ABI_MAX_BUFFER_RANGE. */
    uint32_t max_index;                 /* Out of bounds if any is, and small enough that its offset does not wrap. */
    uint32_t divisor;                   /* Never zero. */
};

struct abi_vertex_stage {
    struct abi_stage stage;
    const struct abi_attribute *attributes; /* By location. */
    const uint32_t *vertex_indices;
    /* Counted from the draw's first: one for each vertex if the key mixes instances, and otherwise one for all. */
    const uint32_t *instances;
    uint32_t *vertices;
    uint32_t base_vertex, base_instance, draw_index;
};

/* A primitive or patch in each lane. */
struct abi_primitive_rows {
    uint32_t ids[ABI_LANES];
    uint32_t invocations[ABI_LANES];
    uint32_t corner_offsets[ABI_MAX_PATCH_VERTICES][ABI_LANES]; /* In bytes, from the first input vertex. */
};

/* The outputs of 16 patches are rows: the six levels, the other slots of a patch, and then the slots of each vertex,
 * all in ascending order. So a control shader stores whole vectors, and evaluation picks a patch by a shuffle. */
enum { ABI_TESS_LEVEL_ROWS = 6 };

struct abi_control_stage {
    struct abi_stage stage;
    const uint32_t *input_vertices;
    const struct abi_primitive_rows *patches;
    uint32_t *patch_rows; /* Zero at the start. */
    uint32_t input_count; /* Of one patch. */
};

struct abi_evaluation_stage {
    struct abi_stage stage;
    const struct abi_primitive_rows *patches;
    const uint32_t *patch_rows;
    const float *u, *v;
    const uint32_t *patch_lanes;
    uint32_t *vertices;
};

/* A byte that goes with each vertex that a geometry shader emits. */
enum { ABI_EMITTED_STREAM_MASK = ABI_MAX_STREAMS - 1, ABI_EMITTED_STARTS_STRIP = ABI_MAX_STREAMS };

/* Runs up to 16 invocations. Each has room for the shader's largest output, one after another. */
struct abi_geometry_stage {
    struct abi_stage stage;
    const uint32_t *input_vertices;
    const struct abi_primitive_rows *primitives;
    uint32_t *vertices;
    uint8_t *emitted;
    uint32_t *vertex_counts; /* A row. */
};

/* The arguments of the task and mesh routines, each of which runs one workgroup. */
#pragma once
#include "abi/geometry.h"

enum {
    ABI_MAX_MESH_OUTPUTS = 256, /* Vertices, and also primitives. */
    ABI_MAX_TASK_PAYLOAD_BYTES = 16384,
    ABI_MAX_MESH_GROUPS_ON_AXIS = 65535,
    ABI_MAX_MESH_GROUPS = 1 << 22,
};

/* A mesh's primitives are rows with a word for each: these, and then one for each of their slots that the vertex layout
 * has, in ascending order. */
enum { ABI_MESH_INDEX_ROWS = 0, ABI_MESH_CULLED_ROW = 3, ABI_MESH_SLOT_ROWS };

struct abi_mesh_stage {
    struct abi_stage stage;
    uint32_t id[3], count[3]; /* Of workgroups. */
    uint32_t draw_index;
    void *payload;
    /* Zero at the start. A task leaves the counts of its meshes, and a mesh those of its vertices and primitives. They
     * are not checked against any limit. */
    uint32_t *counts;
    uint32_t *primitive_rows; /* Zero at the start. */
    uint32_t *vertices;       /* With room for as many as the shader declares. */
};

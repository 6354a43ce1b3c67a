/* A ray pipeline as the executor runs it: shaders, and the groups that shader records name by their handles. */
#pragma once
#include "program/program.h"

enum { EXEC_NO_SHADER = -1, EXEC_HANDLE_BYTES = 32, EXEC_MAX_RECORD_BYTES = 1 << 16, EXEC_MAX_LAUNCH_RAYS = 1 << 30 };
enum exec_group_member { EXEC_MAIN_SHADER, EXEC_ANY_HIT_SHADER, EXEC_INTERSECTION_SHADER, EXEC_GROUP_MEMBERS };

/* A handle is its group's id, and then zeros. No group has the id zero, which runs nothing. */
struct exec_ray_group {
    uint64_t id;
    int32_t
        shaders[EXEC_GROUP_MEMBERS]; /* Indices, or EXEC_NO_SHADER. The main one is general or a closest-hit shader. */
};

struct exec_ray_pipeline {
    struct program_shader **shaders;
    const struct exec_ray_group *groups; /* By ascending id. */
    uint32_t shader_count, group_count;
    uint32_t max_recursion;
    uint32_t ray_flags; /* That every ray has. */
};

// What the task and mesh shaders share. A meshlet is PATCH by PATCH cells of a grid.
#extension GL_EXT_mesh_shader : require
#include "world.glsl"

const uint ROWS = 28, PATCH = 7, TASK_SIZE = 32;

struct Visible {
    uint object, meshlets[TASK_SIZE];
};
taskPayloadSharedEXT Visible visible;
layout(binding = 1) readonly buffer Places { mat4 places[]; };

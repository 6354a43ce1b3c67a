#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_mesh_shader : require
#include "world.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) perprimitiveEXT in vec3 color;
layout(location = 0) out vec4 result;

void main()
{
    vec3 n = normalize(normal);
    result = display(color * (0.6 * ambient(n) + 0.85 * max(dot(n, world.sun.xyz), 0.0)), position, 220.0);
}

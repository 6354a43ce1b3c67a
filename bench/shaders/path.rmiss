#version 460
#extension GL_GOOGLE_include_directive : require
#include "path.glsl"

layout(location = 0) rayPayloadInEXT Path path;

void main()
{
    float glare = pow(max(dot(gl_WorldRayDirectionEXT, world.sun.xyz), 1e-3), 8.0);
    path.light += path.weight * (SKY + glare * vec3(2.0, 1.6, 1.0));
    path.direction = vec3(0.0);
}

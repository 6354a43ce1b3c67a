#version 460
#extension GL_GOOGLE_include_directive : require
#include "path.glsl"

const uint MATTE = 0, MIRROR = 1, BRUSHED = 2, GLOWING = 3;
layout(constant_id = 0) const uint MATERIAL = MATTE;

layout(binding = 3) readonly buffer Vertices { float vertices[][11]; };
layout(binding = 4) readonly buffer Indices { uint indices[][3]; };
layout(location = 0) rayPayloadInEXT Path path;
hitAttributeEXT vec2 weights;

vec3 normal_at(uint corner)
{
    uint i = indices[gl_InstanceCustomIndexEXT + gl_PrimitiveID][corner];
    return vec3(vertices[i][3], vertices[i][4], vertices[i][5]);
}

void main()
{
    vec3 n = normal_at(0) * (1.0 - weights.x - weights.y) + normal_at(1) * weights.x + normal_at(2) * weights.y;
    n = normalize(n * mat3(gl_WorldToObjectEXT));
    path.seed = scramble(path.seed);
    vec3 stray = 0.99 * normalize(random3(path.seed) - 0.5), color = 0.35 + 0.55 * random3(gl_InstanceID);
    vec3 mirrored = reflect(gl_WorldRayDirectionEXT, n);

    path.origin = gl_WorldRayOriginEXT + gl_HitTEXT * gl_WorldRayDirectionEXT + 0.02 * n;
    path.direction = normalize(MATERIAL == MIRROR ? mirrored : MATERIAL == BRUSHED ? mirrored + 0.3 * stray : n + stray);
    if (MATERIAL == GLOWING)
        path.light += 0.3 * path.weight * color;
    path.weight *= color;
}

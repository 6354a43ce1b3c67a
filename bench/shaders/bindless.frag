#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_nonuniform_qualifier : require
#include "surface.glsl"

const uint MATERIALS = 16;
layout(binding = 1) uniform sampler2D materials[MATERIALS];
layout(location = 0) out vec4 result;

void main()
{
    // The material changes within a triangle, so neighbouring pixels name different descriptors.
    uvec3 cell = uvec3(ivec3(floor(position / 3.0 + 0.37)));
    uint material = (7 * cell.x + 11 * cell.y + 5 * cell.z) % MATERIALS;
    vec3 albedo = textureGrad(materials[nonuniformEXT(material)], uv, dFdx(uv), dFdy(uv)).rgb;
    float light = 0.35 + 0.7 * max(dot(normal, world.sun.xyz), 0.0);
    result = display(albedo * light, position, 190.0);
}

#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_ray_query : require
#include "surface.glsl"

layout(binding = 1) uniform accelerationStructureEXT scene;
layout(location = 0) out vec4 result;

void main()
{
    vec3 n = normalize(normal);
    float diffuse = dot(n, world.sun.xyz);
    if (diffuse > 0.0) {
        rayQueryEXT query;
        rayQueryInitializeEXT(query, scene, gl_RayFlagsOpaqueEXT | gl_RayFlagsTerminateOnFirstHitEXT, 0xff,
                              position + 0.03 * n, 0.0, world.sun.xyz, 100.0);
        rayQueryProceedEXT(query);
        if (rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT)
            diffuse = 0.0;
    }
    result = display(object.color * (0.6 * ambient(n) + 0.85 * max(diffuse, 0.0)), position, 220.0);
}

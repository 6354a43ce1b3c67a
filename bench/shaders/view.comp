#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_ray_query : require
#include "world.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 1) uniform accelerationStructureEXT scene;
layout(binding = 2) writeonly buffer Picture { uint pixels[]; };

void main()
{
    uvec2 at = gl_GlobalInvocationID.xy, size = gl_NumWorkGroups.xy * gl_WorkGroupSize.xy;
    vec2 place = (at + 0.5) / size * 2.0 - 1.0;
    vec3 direction = world.ray_z.xyz + place.x * world.ray_x.xyz + place.y * world.ray_y.xyz;
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, gl_RayFlagsOpaqueEXT, 0xff, world.eye.xyz, 0.0, direction, 100.0);
    rayQueryProceedEXT(query);
    vec3 color = SKY;
    if (rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT)
        color = vec3(rayQueryGetIntersectionTEXT(query, true) / 25.0,
                     0.5 + 0.5 * sin(rayQueryGetIntersectionPrimitiveIndexEXT(query, true) * vec2(1e-4, 3e-5)));
    pixels[at.y * size.x + at.x] = packUnorm4x8(vec4(color, 1.0));
}

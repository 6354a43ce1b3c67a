#version 460
#extension GL_EXT_ray_query : require

layout(local_size_x = 64) in;

struct Ray {
    vec4 origin, direction;
};
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1) buffer Rays { Ray rays[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, gl_RayFlagsOpaqueEXT, 0xff, rays[i].origin.xyz, 0.0, rays[i].direction.xyz, 1e9);
    rayQueryProceedEXT(query);
    bool hit = rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT;
    rays[i].direction.w = hit ? rayQueryGetIntersectionTEXT(query, true) : uintBitsToFloat(0x7f800000u);
}

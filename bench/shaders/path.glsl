// What a path's shaders hand to each other.
#extension GL_EXT_ray_tracing : require
#include "random.glsl"
#include "world.glsl"

// A miss sets the direction to zero.
struct Path {
    vec3 origin, direction, weight, light;
    uint seed;
};

#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_ARB_sparse_texture2 : require
#include "surface.glsl"

layout(binding = 1) uniform sampler2D map;
layout(location = 0) out vec4 result;

void main()
{
    vec4 albedo;
    if (!sparseTexelsResidentARB(sparseTextureARB(map, uv, albedo)))
        albedo = textureLod(map, uv, 1.0) * vec4(1.0, 0.9, 0.9, 1.0);
    result = display(albedo.rgb, position, 190.0);
}

#version 450

// Ordinary lighting of a rippled sheet. Away from a light its terms fall to zero by way of the denormals.
layout(constant_id = 0) const float SHININESS = 300.0;
layout(constant_id = 1) const float FALLOFF = 60.0;
layout(push_constant) uniform Push { float time, phase; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;

const int LIGHTS = 12;

void main()
{
    vec3 position = vec3((uv - 0.5) * vec2(3.2, 1.8), 0.0);
    vec3 normal = normalize(vec3(0.45 * sin(24.0 * position.xy + phase), 1.0));
    vec3 color = vec3(0.002, 0.003, 0.006);
    for (int i = 0; i < LIGHTS; i++) {
        float angle = phase + 2.4 * i + 0.3 * time;
        vec3 offset = vec3(sqrt((i + 0.5) / LIGHTS) * vec2(1.5 * cos(angle), 0.8 * sin(angle)), 0.15) - position;
        vec3 light = normalize(offset), tint = 0.55 + 0.45 * cos(1.7 * i + vec3(0.0, 2.1, 4.2));
        float reach = exp(-FALLOFF * dot(offset.xy, offset.xy));
        float highlight = pow(max(dot(normal, normalize(light + vec3(0.0, 0.0, 1.0))), 1e-3), SHININESS);
        color += tint * reach * max(dot(normal, light), 0.0) + highlight * sqrt(reach) * 0.8;
    }
    result = vec4(sqrt(color), 1.0);
}

/* Vectors and column-major matrices, laid out as GLSL lays them out. */
#pragma once

#include <math.h>

#define TAU 6.2831853f

typedef struct {
    float x, y, z;
} Vec3;

typedef struct {
    float x, y, z, w;
} Vec4;

typedef struct {
    float m[4][4]; /* [column][row] */
} Mat4;

static inline float saturate(float x)
{
    return x > 0 ? (x < 1 ? x : 1) : 0;
}

static inline float lerp(float a, float b, float t)
{
    return a + (b - a) * t;
}

static inline Vec4 vec4(Vec3 v, float w)
{
    return (Vec4){v.x, v.y, v.z, w};
}

static inline Vec3 add(Vec3 a, Vec3 b)
{
    return (Vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline Vec3 sub(Vec3 a, Vec3 b)
{
    return (Vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline Vec3 scale(Vec3 v, float s)
{
    return (Vec3){v.x * s, v.y * s, v.z * s};
}

static inline Vec3 mix(Vec3 a, Vec3 b, float t)
{
    return add(a, scale(sub(b, a), t));
}

static inline float dot(Vec3 a, Vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline Vec3 cross(Vec3 a, Vec3 b)
{
    return (Vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline Vec3 normalize(Vec3 v)
{
    return scale(v, 1 / sqrtf(dot(v, v)));
}

/* A saturated colour; `turn` goes once round the colour wheel from 0 to 1. */
static inline Vec3 hue(float turn)
{
    return (Vec3){0.52f + 0.48f * cosf(TAU * turn), 0.52f + 0.48f * cosf(TAU * (turn - 0.333f)),
                  0.52f + 0.48f * cosf(TAU * (turn - 0.667f))};
}

static inline Mat4 mat4_mul(Mat4 a, Mat4 b)
{
    Mat4 r = {0};
    for (int column = 0; column < 4; column++)
        for (int row = 0; row < 4; row++)
            for (int k = 0; k < 4; k++)
                r.m[column][row] += a.m[k][row] * b.m[column][k];
    return r;
}

static inline Vec3 mat4_apply(Mat4 a, Vec3 p)
{
    float r[3];
    for (int row = 0; row < 3; row++)
        r[row] = a.m[0][row] * p.x + a.m[1][row] * p.y + a.m[2][row] * p.z + a.m[3][row];
    return (Vec3){r[0], r[1], r[2]};
}

/* Scales by `size`, turns by `pitch` about x and then by `yaw` about y, and moves to `at`. */
static inline Mat4 mat4_place(Vec3 at, Vec3 size, float yaw, float pitch)
{
    float cy = cosf(yaw), sy = sinf(yaw), cp = cosf(pitch), sp = sinf(pitch);
    return (Mat4){{{cy * size.x, 0, -sy * size.x, 0},
                   {sy * sp * size.y, cp * size.y, cy * sp * size.y, 0},
                   {sy * cp * size.z, -sp * size.z, cy * cp * size.z, 0},
                   {at.x, at.y, at.z, 1}}};
}

/* View space has x to the right, y down and z forward, like Vulkan's clip space. */
static inline Mat4 mat4_look_at(Vec3 eye, Vec3 target)
{
    Vec3 f = normalize(sub(target, eye));
    Vec3 r = normalize(cross(f, (Vec3){0, 1, 0}));
    Vec3 d = cross(f, r);
    return (Mat4){
        {{r.x, d.x, f.x, 0}, {r.y, d.y, f.y, 0}, {r.z, d.z, f.z, 0}, {-dot(r, eye), -dot(d, eye), -dot(f, eye), 1}}};
}

static inline Mat4 mat4_perspective(float tan_x, float tan_y, float near, float far)
{
    float z = far / (far - near);
    return (Mat4){{{1 / tan_x, 0, 0, 0}, {0, 1 / tan_y, 0, 0}, {0, 0, z, 1}, {0, 0, -near * z, 0}}};
}

static inline Mat4 mat4_orthographic(float radius, float far)
{
    return (Mat4){{{1 / radius, 0, 0, 0}, {0, 1 / radius, 0, 0}, {0, 0, 1 / far, 0}, {0, 0, 0, 1}}};
}

/* Cube maps. The reference finds a texel beyond an edge by geometry: it projects the texel's centre onto the cube. */
#include "model.h"
#include <math.h>

enum { SIZE = 6 };

struct on_face {
    int32_t face;
    double s, t; /* From -1 to 1. */
};

static struct on_face project(double x, double y, double z)
{
    if (fabs(z) >= fabs(x) && fabs(z) >= fabs(y))
        return (struct on_face){z < 0 ? 5 : 4, x / z, -y / fabs(z)};
    if (fabs(y) >= fabs(x))
        return (struct on_face){y < 0 ? 3 : 2, x / fabs(y), z / y};
    return (struct on_face){x < 0 ? 1 : 0, -z / x, -y / fabs(x)};
}

static struct model_color cube_texel(const struct model_texture *texture, int32_t cube, int32_t face, int32_t i,
                                     int32_t j)
{
    double s = (2 * i + 1.0) / SIZE - 1, t = (2 * j + 1.0) / SIZE - 1;
    const double directions[6][3] = {{1, -t, -s}, {-1, -t, s}, {s, 1, t}, {s, -1, -t}, {s, -t, 1}, {-s, -t, -1}};
    struct on_face at = project(directions[face][0], directions[face][1], directions[face][2]);
    return model_texel(texture, 0, (int32_t)((at.s + 1) / 2 * SIZE), (int32_t)((at.t + 1) / 2 * SIZE),
                       6 * cube + at.face);
}

static struct model_color sample_cube(const struct model_texture *texture, const float *p)
{
    struct on_face at = project(p[0], p[1], p[2]);
    double u = (at.s + 1) / 2 * SIZE - 0.5, v = (at.t + 1) / 2 * SIZE - 0.5;
    double weights[4], corner_weight = 0;
    struct model_color texels[4] = {0}, sum = {0};
    for (int32_t k = 0; k < 4; k++) {
        int32_t i = (int32_t)floor(u) + k % 2, j = (int32_t)floor(v) + k / 2;
        weights[k] = (1 - fabs(u - i)) * (1 - fabs(v - j));
        if ((i < 0 || i >= SIZE) && (j < 0 || j >= SIZE))
            corner_weight = weights[k];
        else
            texels[k] = cube_texel(texture, p[3] > 0.5F, at.face, i, j);
    }
    for (size_t k = 0; k < 16; k++)
        sum.channels[k % 4] += texels[k / 4].channels[k % 4] * (weights[k / 4] + corner_weight / 3);
    return sum;
}

static struct model_texture new_cubes(struct test *t)
{
    return model_texture_new(t, (struct test_image_desc){VK_FORMAT_R8G8B8A8_UNORM, SIZE, SIZE, .layers = 12,
                                                         .levels = 3, .flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT,
                                                         .typed = true, .view_type = VK_IMAGE_VIEW_TYPE_CUBE_ARRAY});
}

/* A third each: anywhere, near an edge, and near a corner. */
static struct model_point *directions(struct test *t)
{
    struct model_point *points = model_random_points(t, -1, 1);
    for (size_t i = 0; i < MODEL_POINTS; i++) {
        for (size_t axis = 0; i % 3 && axis <= i % 3; axis++) {
            float *coord = &points[i].p[(i / 3 + axis) % 3];
            *coord = copysignf(test_random_float(t, 0.9F, 1), *coord);
        }
    }
    return points;
}

static const float *run(struct test *t, const struct model_texture *texture, VkSamplerCreateInfo sampler,
                        const char *expression, const struct model_point *points)
{
    struct test_binding binding = {.image = texture->image, .sampler = test_sampler_new(t, sampler)};
    return model_run(t, &(struct model_probe){"uniform samplerCubeArray s", expression, binding, points});
}

TEST_EACH_TIER(cube_filter_crosses_edges_and_corners)
{
    struct model_texture texture = new_cubes(t);
    struct model_point *points = directions(t);
    VkSamplerCreateInfo sampler = {.magFilter = VK_FILTER_LINEAR, .minFilter = VK_FILTER_LINEAR};
    const float *results = run(t, &texture, sampler, "textureLod(s, p, 0)", points);
    for (size_t i = 0; i < MODEL_POINTS; i++)
        model_expect(results, i, sample_cube(&texture, points[i].p), 0.005);
}

TEST_EACH_TIER(non_seamless_cube_wraps_within_its_face)
{
    struct model_texture texture = new_cubes(t);
    struct model_point *points = directions(t);
    VkSamplerCreateInfo sampler = {.flags = VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT,
                                   .magFilter = VK_FILTER_LINEAR,
                                   .minFilter = VK_FILTER_LINEAR};
    const float *results = run(t, &texture, sampler, "textureLod(s, p, 0)", points);
    for (size_t i = 0; i < MODEL_POINTS; i++) {
        const float *p = points[i].p;
        struct on_face at = project(p[0], p[1], p[2]);
        const float coords[] = {(float)(at.s + 1) / 2, (float)(at.t + 1) / 2, (float)(at.face + 6 * (p[3] > 0.5F))};
        model_expect(results, i, model_sample(&texture, &sampler, &(struct model_lookup){coords}), 0.005);
    }
}

TEST_EACH_TIER(cube_gradients_are_projected_onto_the_face)
{
    struct model_texture texture = new_cubes(t);
    struct model_point *points = model_random_points(t, -1, 1);
    VkSamplerCreateInfo sampler = {.mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
                                   .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                   .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                   .maxLod = VK_LOD_CLAMP_NONE};
    const float *results = run(t, &texture, sampler, "textureGrad(s, vec4(p.xyz, 0), q.xyz, vec3(0))", points);
    for (size_t i = 0; i < MODEL_POINTS; i++) {
        const double step = 1e-8;
        const float *p = points[i].p, *q = points[i].q;
        struct on_face at = project(p[0], p[1], p[2]);
        struct on_face next = project(p[0] + step * q[0], p[1] + step * q[1], p[2] + step * q[2]);
        double lod = log2(hypot(next.s - at.s, next.t - at.t) / step / 2 * SIZE);
        const float coords[] = {(float)(at.s + 1) / 2, (float)(at.t + 1) / 2, (float)at.face};
        model_expect(results, i, model_sample(&texture, &sampler, &(struct model_lookup){coords, lod}), 0.005);
    }
}

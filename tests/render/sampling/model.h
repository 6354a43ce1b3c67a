/* Textures with random texels, the specification's sampling equations on them in double precision, and a dispatch
 * that evaluates one GLSL expression at many points. Nothing here comes from the driver. */
#pragma once
#include "harness/draw.h"

struct model_color {
    double channels[4];
};

struct model_texture {
    struct test_image *image;
    uint32_t axes;
    struct model_color *levels[15];
};

/* For R8_UNORM, R8G8B8A8_UNORM and _SRGB, B8G8R8A8_UNORM, R16G16_UNORM, R32G32B32A32_SFLOAT, D16_UNORM and D32_SFLOAT.
 */
struct model_texture model_texture_new(struct test *t, struct test_image_desc desc);
struct model_color model_texel(const struct model_texture *texture, uint32_t level, int32_t x, int32_t y,
                               int32_t sheet);

/* What the shader sees as `p`, `q` and `r`. */
struct model_point {
    float p[4], q[4], r[4];
};

struct model_lookup {
    const float *coords; /* The layer follows the last axis. */
    double lod, dref;
    int32_t offset[3];
    VkSamplerReductionMode reduction;
};

/* Not for cubes. A border is opaque white. */
struct model_color model_sample(const struct model_texture *texture, const VkSamplerCreateInfo *sampler,
                                const struct model_lookup *lookup);

enum { MODEL_POINTS = 200 };

/* MODEL_POINTS of them, with every number between the two. */
struct model_point *model_random_points(struct test *t, float low, float high);

struct model_probe {
    const char *declaration; /* Of binding 0, after its layout. */
    const char *expression;  /* Anything that converts to a vec4. */
    struct test_binding binding;
    const struct model_point *points;
};

/* Four floats for each point. */
const float *model_run(struct test *t, const struct model_probe *probe);
void model_expect(const float *results, size_t point, struct model_color expected, double tolerance);

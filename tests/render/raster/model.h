/* Rasterization as the specification words it, one sample at a time, for tests to compare the driver with. */
#pragma once
#include "harness/draw.h"

enum { MODEL_SUBPIXELS = 256 };

/* In subpixels. */
struct model_point {
    int64_t x, y;
};

struct model_triangle {
    struct model_point corners[3];
};

/* A standard sample location, in a pixel. */
struct model_point model_sample(uint32_t x, uint32_t y, uint32_t samples, uint32_t sample);
/* With the top-left rule. */
bool model_covers(const struct model_triangle *triangle, struct model_point point);

/* Corners lie up to `reach_pixels` from a point of the target, often on pixel centres and edges. */
struct model_triangle model_random_triangle(const struct test_target *target, uint32_t reach_pixels);
/* Exact if the target's sides are powers of two. */
void model_position(const struct test_target *target, struct model_point point, float depth, float position[4]);

/* Submits, and returns the samples of an R32_SFLOAT target, by pixel and then by sample. */
const float *model_read_samples(const struct test_target *target);

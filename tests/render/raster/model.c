#include "model.h"

struct model_point model_sample(uint32_t x, uint32_t y, uint32_t samples, uint32_t sample)
{
    static const double locations[][2] = {
        {0.5, 0.5},       {0.75, 0.75},     {0.25, 0.25},     {0.375, 0.125},   {0.875, 0.375},
        {0.125, 0.625},   {0.625, 0.875},   {0.5625, 0.3125}, {0.4375, 0.6875}, {0.8125, 0.5625},
        {0.3125, 0.1875}, {0.1875, 0.8125}, {0.0625, 0.4375}, {0.6875, 0.9375}, {0.9375, 0.0625},
    };
    const double *location = locations[samples - 1 + sample];
    return (struct model_point){(int64_t)((x + location[0]) * MODEL_SUBPIXELS),
                                (int64_t)((y + location[1]) * MODEL_SUBPIXELS)};
}

static int64_t cross(struct model_point a, struct model_point b, struct model_point c)
{
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

bool model_covers(const struct model_triangle *triangle, struct model_point point)
{
    const struct model_point *corners = triangle->corners;
    int64_t area = cross(corners[0], corners[1], corners[2]);
    for (uint32_t i = 0; i < 3; i++) {
        struct model_point from = corners[i], to = corners[(i + 1) % 3];
        /* A point on the edge is inside if a step to the right, or else down, takes it inside. */
        int64_t side = cross(from, to, point);
        if (side == 0)
            side = cross(from, to, (struct model_point){point.x + 1, point.y});
        if (side == 0)
            side = cross(from, to, (struct model_point){point.x, point.y + 1});
        if (area == 0 || (side > 0) != (area > 0))
            return false;
    }
    return true;
}

struct model_triangle model_random_triangle(const struct test_target *target, uint32_t reach_pixels)
{
    struct test *t = target->test;
    int64_t x = test_random_below(t, target->width), y = test_random_below(t, target->height);
    int64_t grid = test_random_below(t, 2) ? MODEL_SUBPIXELS / 2 : 1, reach = (int64_t)reach_pixels * MODEL_SUBPIXELS;
    struct model_triangle triangle;
    for (uint32_t i = 0; i < 3; i++) {
        triangle.corners[i].x =
            x * MODEL_SUBPIXELS + (test_random_below(t, (uint32_t)(2 * reach)) - reach) / grid * grid;
        triangle.corners[i].y =
            y * MODEL_SUBPIXELS + (test_random_below(t, (uint32_t)(2 * reach)) - reach) / grid * grid;
    }
    return triangle;
}

void model_position(const struct test_target *target, struct model_point point, float depth, float position[4])
{
    position[0] = (float)((double)point.x * 2 / MODEL_SUBPIXELS / target->width - 1);
    position[1] = (float)((double)point.y * 2 / MODEL_SUBPIXELS / target->height - 1);
    position[2] = depth;
    position[3] = 1;
}

const float *model_read_samples(const struct test_target *target)
{
    struct test *t = target->test;
    uint32_t samples = target->colors[0]->desc.samples;
    if (samples == 1)
        return test_read(target);
    const char *shader = GLSL(
        layout(binding = 0) uniform sampler2DMS source;
        layout(binding = 1) buffer Out { float values[]; };
        void main() {
            uvec3 at = gl_WorkGroupID, size = gl_NumWorkGroups;
            values[(at.y * size.x + at.x) * size.z + at.z] = texelFetch(source, ivec2(at.xy), int(at.z)).r;
        });
    struct test_buffer *buffer = test_buffer_new(t, sizeof(float) * target->width * target->height * samples, NULL);
    VkSampler sampler = test_sampler_new(t, (VkSamplerCreateInfo){0});
    test_dispatch(t, &(struct test_dispatch){
                         .shader = shader,
                         .groups = {target->width, target->height, samples},
                         .bindings = {{.image = target->colors[0], .sampler = sampler}, {.buffer = buffer}},
                     });
    return buffer->data;
}

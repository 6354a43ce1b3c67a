/* The reference for the sampling tests: one texel at a time, as the specification words it. */
#include "model.h"
#include <math.h>

static void level_extent(const struct model_texture *texture, uint32_t level, int32_t extent[3])
{
    const struct test_image_desc *desc = &texture->image->desc;
    extent[0] = (int32_t)MAX(desc->width >> level, 1);
    extent[1] = (int32_t)MAX(desc->height >> level, 1);
    extent[2] = (int32_t)(MAX(desc->depth >> level, 1) * desc->layers);
}

static double srgb_to_linear(double value)
{
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static struct model_color random_texel(struct test *t, VkFormat format, uint8_t *bytes)
{
    struct model_color color = {{0, 0, 0, 1}};
    uint32_t size_bytes = test_texel_bytes(format, 0);
    bool floats = format == VK_FORMAT_R32G32B32A32_SFLOAT || format == VK_FORMAT_D32_SFLOAT;
    bool shorts = format == VK_FORMAT_R16G16_UNORM || format == VK_FORMAT_D16_UNORM;
    size_t channel_bytes = floats ? 4 : shorts ? 2 : 1;
    for (size_t i = 0; i < size_bytes / channel_bytes; i++) {
        uint32_t codes = shorts ? 65536 : 256, bits = test_random_below(t, codes);
        double value = bits / (codes - 1.0);
        if (floats) {
            value = test_random_float(t, 0, 1);
            bits = util_float_bits((float)value);
        }
        memcpy(bytes + i * channel_bytes, &bits, channel_bytes);
        bool swapped = format == VK_FORMAT_B8G8R8A8_UNORM && i < 3;
        color.channels[swapped ? 2 - i : i] =
            format == VK_FORMAT_R8G8B8A8_SRGB && i < 3 ? srgb_to_linear(value) : value;
    }
    return color;
}

struct model_texture model_texture_new(struct test *t, struct test_image_desc desc)
{
    desc.usage |= VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    struct model_texture texture = {.image = test_image_new(t, &desc)};
    VkImageViewType type = texture.image->desc.view_type;
    bool line = type == VK_IMAGE_VIEW_TYPE_1D || type == VK_IMAGE_VIEW_TYPE_1D_ARRAY;
    texture.axes = line ? 1 : type == VK_IMAGE_VIEW_TYPE_3D ? 3 : 2;

    size_t texel_bytes = test_texel_bytes(desc.format, 0);
    for (uint32_t level = 0; level < texture.image->desc.levels; level++) {
        int32_t extent[3];
        level_extent(&texture, level, extent);
        size_t count = (size_t)extent[0] * extent[1] * extent[2];
        uint8_t *bytes = test_alloc(t, count * texel_bytes);
        texture.levels[level] = test_alloc(t, count * sizeof(struct model_color));
        for (size_t i = 0; i < count; i++)
            texture.levels[level][i] = random_texel(t, desc.format, bytes + i * texel_bytes);
        test_image_write(texture.image, 0, level, bytes);
    }
    return texture;
}

struct model_color model_texel(const struct model_texture *texture, uint32_t level, int32_t x, int32_t y, int32_t sheet)
{
    int32_t extent[3];
    level_extent(texture, level, extent);
    return texture->levels[level][(sheet * extent[1] + y) * extent[0] + x];
}

static int32_t mirror(int32_t n)
{
    return n >= 0 ? n : -(1 + n);
}

/* -1 for the border. */
static int32_t wrap(VkSamplerAddressMode mode, int32_t i, int32_t size)
{
    switch (mode) {
    case VK_SAMPLER_ADDRESS_MODE_REPEAT: return (i % size + size) % size;
    case VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT:
        return size - 1 - mirror((i % (2 * size) + 2 * size) % (2 * size) - size);
    case VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE: return CLAMP(i, 0, size - 1);
    case VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER: return i >= 0 && i < size ? i : -1;
    default: return MIN(mirror(i), size - 1);
    }
}

static struct model_color border(const struct model_texture *texture)
{
    switch (texture->image->desc.format) {
    case VK_FORMAT_R8_UNORM:
    case VK_FORMAT_D16_UNORM:
    case VK_FORMAT_D32_SFLOAT: return (struct model_color){{1, 0, 0, 1}};
    case VK_FORMAT_R16G16_UNORM: return (struct model_color){{1, 1, 0, 1}};
    default: return (struct model_color){{1, 1, 1, 1}};
    }
}

struct sum {
    VkSamplerReductionMode reduction;
    struct model_color color;
    bool started;
};

static void add(struct sum *sum, struct model_color color, double weight)
{
    if (weight == 0)
        return;
    for (size_t i = 0; i < 4; i++) {
        double *total = &sum->color.channels[i], value = color.channels[i];
        if (sum->reduction == VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE)
            *total += weight * value;
        else if (!sum->started || (sum->reduction == VK_SAMPLER_REDUCTION_MODE_MIN) == (value < *total))
            *total = value;
    }
    sum->started = true;
}

/* The operations are a bit each for less, equal and greater. */
static bool passes(VkCompareOp op, double reference, double depth)
{
    return op & (reference < depth ? 1 : reference == depth ? 2 : 4);
}

static struct model_color sample_level(const struct model_texture *texture, const VkSamplerCreateInfo *sampler,
                                       const struct model_lookup *lookup, uint32_t level, bool linear)
{
    const VkSamplerAddressMode modes[] = {sampler->addressModeU, sampler->addressModeV, sampler->addressModeW};
    int32_t extent[3];
    level_extent(texture, level, extent);
    struct sum sum = {lookup->reduction};
    for (uint32_t corner = 0; corner < (linear ? 1U << texture->axes : 1); corner++) {
        int32_t at[3] = {0};
        if (texture->axes < 3)
            at[2] = CLAMP((int32_t)nearbyintf(lookup->coords[texture->axes]), 0, extent[2] - 1);
        double weight = 1;
        for (uint32_t axis = 0; axis < MIN(texture->axes, 3); axis++) {
            double scale = sampler->unnormalizedCoordinates ? 1 : extent[axis];
            double position = lookup->coords[axis] * scale + lookup->offset[axis] - (linear ? 0.5 : 0);
            double first = floor(position);
            bool second = corner >> axis & 1;
            at[axis] = wrap(modes[axis], (int32_t)first + second, extent[axis]);
            if (linear)
                weight *= second ? position - first : 1 - (position - first);
        }
        bool outside = at[0] < 0 || at[1] < 0 || at[2] < 0;
        struct model_color texel = outside ? border(texture) : model_texel(texture, level, at[0], at[1], at[2]);
        if (sampler->compareEnable)
            texel.channels[0] = passes(sampler->compareOp, lookup->dref, texel.channels[0]);
        add(&sum, texel, weight);
    }
    return sum.color;
}

struct model_color model_sample(const struct model_texture *texture, const VkSamplerCreateInfo *sampler,
                                const struct model_lookup *lookup)
{
    double lambda = CLAMP(lookup->lod + sampler->mipLodBias, sampler->minLod, sampler->maxLod);
    bool linear = (lambda <= 0 ? sampler->magFilter : sampler->minFilter) == VK_FILTER_LINEAR;
    double position = CLAMP(lambda, 0, texture->image->desc.levels - 1.0);
    if (sampler->mipmapMode == VK_SAMPLER_MIPMAP_MODE_NEAREST)
        return sample_level(texture, sampler, lookup, (uint32_t)(ceil(position + 0.5) - 1), linear);

    struct sum sum = {lookup->reduction};
    double share = position - floor(position);
    add(&sum, sample_level(texture, sampler, lookup, (uint32_t)floor(position), linear), 1 - share);
    add(&sum, sample_level(texture, sampler, lookup, (uint32_t)ceil(position), linear), share);
    return sum.color;
}

struct model_point *model_random_points(struct test *t, float low, float high)
{
    struct model_point *points = test_alloc(t, MODEL_POINTS * sizeof(*points));
    for (size_t i = 0; i < MODEL_POINTS; i++) {
        for (size_t k = 0; k < 4; k++) {
            points[i].p[k] = test_random_float(t, low, high);
            points[i].q[k] = test_random_float(t, low, high);
            points[i].r[k] = test_random_float(t, low, high);
        }
    }
    return points;
}

const float *model_run(struct test *t, const struct model_probe *probe)
{
    const char *shader = test_format(t,
                                     "#extension GL_EXT_nonuniform_qualifier : require\n"
                                     "#extension GL_EXT_shader_image_load_formatted : require\n"
                                     "layout(local_size_x = 40) in;\n"
                                     "layout(binding = 0) %s;\n"
                                     "layout(binding = 1) readonly buffer In { vec4 points[]; };\n"
                                     "layout(binding = 2) writeonly buffer Out { vec4 results[]; };\n"
                                     "void main() {\n"
                                     "    uint i = gl_GlobalInvocationID.x;\n"
                                     "    vec4 p = points[3 * i], q = points[3 * i + 1], r = points[3 * i + 2];\n"
                                     "    results[i] = vec4(%s);\n"
                                     "}\n",
                                     probe->declaration, probe->expression);
    struct test_buffer *points = test_buffer_new(t, MODEL_POINTS * sizeof(*probe->points), probe->points);
    struct test_buffer *results = test_buffer_new(t, MODEL_POINTS * sizeof(float[4]), NULL);
    test_dispatch(t, &(struct test_dispatch){.shader = shader,
                                             .groups = {MODEL_POINTS / 40},
                                             .bindings = {probe->binding, {.buffer = points}, {.buffer = results}}});
    return results->data;
}

void model_expect(const float *results, size_t point, struct model_color expected, double tolerance)
{
    for (size_t i = 0; i < 4; i++) {
        double actual = results[4 * point + i];
        EXPECT_MSG(fabs(actual - expected.channels[i]) <= tolerance,
                   "point %zu, channel %zu: %.9g is not %.9g within %g", point, i, actual, expected.channels[i],
                   tolerance);
    }
}

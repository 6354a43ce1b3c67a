/* Views that narrow what a shader sees: a lowest level of detail, and a range of a volume's depth. */
#include "harness/draw.h"

enum { LEVELS = 4, SIDE = 1 << (LEVELS - 1), LAYERS = 3 };

/* Level i of layer j holds 10 * j + i + 1. */
static struct test_image *numbered_levels(struct test *t)
{
    struct test_image *image = test_image_new(
        t, &(struct test_image_desc){VK_FORMAT_R32_SFLOAT, SIDE, SIDE, .layers = LAYERS, .levels = LEVELS});
    for (uint32_t level = 0; level < LEVELS; level++) {
        float texels[LAYERS * SIDE * SIDE];
        for (uint32_t i = 0; i < ARRAY_COUNT(texels); i++) {
            const uint32_t layer = i >> 2 * (LEVELS - 1 - level);
            texels[i] = (float)(10 * layer + level + 1);
        }
        test_image_write(image, 0, level, texels);
    }
    return image;
}

TEST_EACH_TIER(a_view_keeps_reads_above_its_lowest_level_of_detail)
{
    static const struct {
        float view_min_lod, sampler_max_lod;
        VkSamplerMipmapMode mode;
        float expected[5];
    } cases[] = {
        {1.0F, 9, VK_SAMPLER_MIPMAP_MODE_LINEAR, {22, 23.75F, 22, 23, 22}},
        {1.5F, 9, VK_SAMPLER_MIPMAP_MODE_LINEAR, {22.5F, 23.75F, 22, 23, 22}},
        {2.25F, 0, VK_SAMPLER_MIPMAP_MODE_LINEAR, {23.25F, 23.25F, 0, 23, 0}},
        {2.25F, 9, VK_SAMPLER_MIPMAP_MODE_NEAREST, {23, 24, 0, 23, 0}},
    };
    test_gpu_with(t, &(struct test_gpu_options){.robust = true});
    struct test_image *image = numbered_levels(t);
    const char *shader = GLSL(layout(binding = 0) buffer Results { float results[5]; };
                              layout(binding = 1) uniform sampler2DArray image; void main() {
        const vec3 at = vec3(0.5, 0.5, 1);
        results = float[](textureLod(image, at, 0).x, textureLod(image, at, 1.75).x, texelFetch(image, ivec3(0, 0, 1), 0).x,
                          texelFetch(image, ivec3(0, 0, 1), 1).x, textureGather(image, at).x);
    });
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        const VkImageViewMinLodCreateInfoEXT lowest = {VK_STRUCTURE_TYPE_IMAGE_VIEW_MIN_LOD_CREATE_INFO_EXT, NULL,
                                                       cases[i].view_min_lod};
        VkImageView view =
            test_view_new(image, (VkImageViewCreateInfo){.pNext = &lowest,
                                                         .viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
                                                         .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 1, 3, 1, 2}});
        VkSampler sampler =
            test_sampler_new(t, (VkSamplerCreateInfo){.mipmapMode = cases[i].mode, .maxLod = cases[i].sampler_max_lod});
        struct test_buffer *results = test_buffer_new(t, sizeof(cases[i].expected), NULL);
        test_dispatch(
            t, &(struct test_dispatch){
                   shader, .bindings = {{.buffer = results}, {.image = image, .view = view, .sampler = sampler}}});
        test_context("case %zu", i);
        EXPECT_BYTES(results->data, cases[i].expected, sizeof(cases[i].expected));
    }
}

TEST_EACH_TIER(a_range_of_depth_narrows_storage_but_not_sampling)
{
    enum { DEPTH = 6 };
    test_gpu_with(t, &(struct test_gpu_options){.robust = true});
    const char *shader = GLSL(layout(binding = 0) buffer Results { int stored_depth, sampled_depth; };
                              layout(binding = 1, r32ui) uniform uimage3D stored; layout(binding = 2) uniform usampler3D sampled; void main() {
        stored_depth = imageSize(stored).z;
        sampled_depth = textureSize(sampled, 0).z;
        for (int z = -2; z < 8; z++)
            imageStore(stored, ivec3(0, 0, z), uvec4(10 + z));
    });
    const uint32_t counts[] = {3, VK_REMAINING_3D_SLICES_EXT};
    for (size_t i = 0; i < ARRAY_COUNT(counts); i++) {
        struct test_image *image =
            test_image_new(t, &(struct test_image_desc){VK_FORMAT_R32_UINT, 2, 2, 2 * DEPTH, .levels = 2});
        const VkImageViewSlicedCreateInfoEXT range = {VK_STRUCTURE_TYPE_IMAGE_VIEW_SLICED_CREATE_INFO_EXT, NULL, 2,
                                                      counts[i]};
        VkImageView view =
            test_view_new(image, (VkImageViewCreateInfo){.pNext = &range,
                                                         .viewType = VK_IMAGE_VIEW_TYPE_3D,
                                                         .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 1, 1, 0, 1}});
        struct test_buffer *results = test_buffer_new(t, 2 * sizeof(uint32_t), NULL);
        VkSampler sampler = test_sampler_new(t, (VkSamplerCreateInfo){0});
        test_dispatch(
            t, &(struct test_dispatch){shader, .bindings = {{.buffer = results},
                                                            {.image = image, .view = view},
                                                            {.image = image, .view = view, .sampler = sampler}}});
        const uint32_t depths[] = {i ? 4 : 3, DEPTH}, texels[DEPTH] = {0, 0, 10, 11, 12, i ? 13 : 0};
        EXPECT_BYTES(results->data, depths, sizeof(depths));
        EXPECT_BYTES(test_image_read(image, 0, 1), texels, sizeof(texels));
    }
}

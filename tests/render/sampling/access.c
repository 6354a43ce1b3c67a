/* Fetches, storage images, texel buffers, queries, and descriptors that are null or differ between lanes. */
#include "model.h"

static const struct model_color zero;

/* p holds whole numbers from -2 up to `end`. */
static struct model_point *integer_points(struct test *t, const uint32_t end[4])
{
    struct model_point *points = model_random_points(t, 0, 1);
    for (size_t i = 0; i < MODEL_POINTS; i++) {
        for (size_t k = 0; k < 4; k++)
            points[i].p[k] = (float)test_random_below(t, end[k] + 2) - (test_random_below(t, 8) ? 0.0F : 2.0F);
    }
    return points;
}

static bool below(float value, uint32_t end)
{
    return value >= 0 && value < (float)end;
}

TEST_EACH_TIER(fetch_outside_the_view_reads_a_zero_texel)
{
    test_gpu_with(t, &(struct test_gpu_options){.robust = true});
    struct model_texture texture =
        model_texture_new(t, (struct test_image_desc){VK_FORMAT_R16G16_UNORM, 22, 12, .layers = 5, .levels = 4});
    VkImageView view =
        test_view_new(texture.image, (VkImageViewCreateInfo){
                                         .viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
                                         .components = {VK_COMPONENT_SWIZZLE_G, VK_COMPONENT_SWIZZLE_A,
                                                        VK_COMPONENT_SWIZZLE_R, VK_COMPONENT_SWIZZLE_ZERO},
                                         .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 1, 2, 1, 3},
                                     });
    struct model_point *points = integer_points(t, (const uint32_t[]){7, 3, 2, 1});
    struct test_binding binding = {
        .image = texture.image, .view = view, .sampler = test_sampler_new(t, (VkSamplerCreateInfo){0})};
    const float *results = model_run(
        t, &(struct model_probe){"uniform sampler2DArray s", "texelFetch(s, ivec3(p), int(p.w))", binding, points});
    for (size_t i = 0; i < MODEL_POINTS; i++) {
        const float *p = points[i].p;
        uint32_t level = below(p[3], 2) ? (uint32_t)p[3] + 1 : 0;
        bool inside = level && below(p[0], 22 >> level) && below(p[1], 12 >> level) && below(p[2], 3);
        struct model_color texel =
            inside ? model_texel(&texture, level, (int32_t)p[0], (int32_t)p[1], (int32_t)p[2] + 1) : zero;
        model_expect(results, i, (struct model_color){{texel.channels[1], 1, texel.channels[0], 0}}, 1e-6);
    }
}

TEST_EACH_TIER(queries_describe_the_view)
{
    struct test_image *image =
        test_image_new(t, &(struct test_image_desc){VK_FORMAT_R8_UNORM, 40, 40, .layers = 19, .levels = 6,
                                                    .flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT});
    VkImageView view = test_view_new(image, (VkImageViewCreateInfo){
                                                .viewType = VK_IMAGE_VIEW_TYPE_CUBE_ARRAY,
                                                .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 1, 5, 1, 18},
                                            });
    struct test_binding binding = {
        .image = image, .view = view, .sampler = test_sampler_new(t, (VkSamplerCreateInfo){0})};
    const float *results = model_run(t, &(struct model_probe){"uniform samplerCubeArray s",
                                                              "textureSize(s, int(i % 5)), textureQueryLevels(s)",
                                                              binding, model_random_points(t, 0, 1)});
    for (size_t i = 0; i < MODEL_POINTS; i++)
        model_expect(results, i, (struct model_color){{20 >> i % 5, 20 >> i % 5, 3, 5}}, 0);
}

TEST_EACH_TIER(null_descriptors_read_zero)
{
    test_gpu_with(t, &(struct test_gpu_options){.robust = true});
    struct test_binding binding = {.type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                                   .sampler = test_sampler_new(t, (VkSamplerCreateInfo){0}),
                                   .null_descriptor = true};
    const char *expression = "textureLod(s, p.xy, q.x) + texelFetch(s, ivec2(0), 0) + textureSize(s, 0).xyxy";
    const float *results =
        model_run(t, &(struct model_probe){"uniform sampler2D s", expression, binding, model_random_points(t, 0, 1)});
    for (size_t i = 0; i < MODEL_POINTS; i++)
        model_expect(results, i, zero, 0);
}

/* More keys than a site inlines, and two descriptors for each. */
TEST_EACH_TIER(each_lane_samples_its_own_descriptor)
{
    enum { COUNT = 12 };
    const VkFormat formats[] = {VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_R32G32B32A32_SFLOAT};
    struct model_texture textures[COUNT];
    VkSamplerCreateInfo samplers[COUNT];
    struct test_binding elements[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        textures[i] = model_texture_new(t, (struct test_image_desc){formats[i % 3], 4 + i, 20 - i, .levels = 3});
        samplers[i] = (VkSamplerCreateInfo){.magFilter = i % 2, .minFilter = i % 2, .maxLod = VK_LOD_CLAMP_NONE};
        elements[i] = (struct test_binding){.image = textures[i].image, .sampler = test_sampler_new(t, samplers[i])};
    }
    struct model_point *points = model_random_points(t, 0, COUNT);
    struct model_probe probe = {"uniform sampler2D s[12]",
                                "textureLod(s[nonuniformEXT(int(q.x))], p.xy, 1)",
                                {.elements = elements, .count = COUNT},
                                points};
    const float *results = model_run(t, &probe);
    for (size_t i = 0; i < MODEL_POINTS; i++) {
        size_t k = (size_t)points[i].q[0];
        model_expect(results, i, model_sample(&textures[k], &samplers[k], &(struct model_lookup){points[i].p, 1}),
                     0.005);
    }
}

TEST_EACH_TIER(custom_border_is_clamped_and_swizzled)
{
    struct model_texture texture = model_texture_new(t, (struct test_image_desc){VK_FORMAT_R16G16_UNORM, 4, 4});
    VkComponentMapping components = {VK_COMPONENT_SWIZZLE_G, VK_COMPONENT_SWIZZLE_R, VK_COMPONENT_SWIZZLE_A,
                                     VK_COMPONENT_SWIZZLE_B};
    VkImageView view = test_view_new(
        texture.image, (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_2D, .components = components});
    VkSamplerCustomBorderColorCreateInfoEXT color = {VK_STRUCTURE_TYPE_SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT,
                                                     .customBorderColor = {{0.25F, 3, 0.5F, 0.75F}}};
    VkSampler sampler =
        test_sampler_new(t, (VkSamplerCreateInfo){.pNext = &color,
                                                  .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                                                  .borderColor = VK_BORDER_COLOR_FLOAT_CUSTOM_EXT});
    struct test_binding binding = {.image = texture.image, .view = view, .sampler = sampler};
    const float *results = model_run(t, &(struct model_probe){"uniform sampler2D s", "textureLod(s, p.xy, 0)", binding,
                                                              model_random_points(t, 2, 3)});
    for (size_t i = 0; i < MODEL_POINTS; i++)
        model_expect(results, i, (struct model_color){{1, 0.25, 1, 0}}, 0);
}

TEST_EACH_TIER(stores_and_atomics_outside_an_image_do_nothing)
{
    enum { WIDTH = 7, HEIGHT = 5, DEPTH = 3, COUNT = WIDTH * HEIGHT * DEPTH };
    test_gpu_with(t, &(struct test_gpu_options){.robust = true});
    struct test_image *colors =
        test_image_new(t, &(struct test_image_desc){VK_FORMAT_R8G8B8A8_SINT, WIDTH, HEIGHT, DEPTH});
    struct test_image *counts = test_image_new(t, &(struct test_image_desc){VK_FORMAT_R32_UINT, WIDTH, HEIGHT, DEPTH});
    test_image_write(counts, 0, 0, test_alloc(t, COUNT * sizeof(uint32_t)));
    const char *shader = GLSL(
        layout(local_size_x = 8, local_size_y = 8) in;
        layout(binding = 0) writeonly uniform iimage3D colors;
        layout(binding = 1, r32ui) uniform uimage3D counts;
        void main() {
            ivec3 at = ivec3(gl_GlobalInvocationID) - 2;
            imageStore(colors, at, ivec4(at, -1));
            imageAtomicAdd(counts, at >> 1, 1u);
        });
    test_dispatch(t, &(struct test_dispatch){
                         .shader = shader, .groups = {3, 2, 9}, .bindings = {{.image = colors}, {.image = counts}}});

    const uint32_t *color = test_image_read(colors, 0, 0), *count = test_image_read(counts, 0, 0);
    for (uint32_t i = 0; i < COUNT; i++) {
        EXPECT_EQ(color[i], 0xff000000 | i / (WIDTH * HEIGHT) << 16 | i / WIDTH % HEIGHT << 8 | i % WIDTH);
        EXPECT_EQ(count[i], 8);
    }
}

TEST_EACH_TIER(texel_buffer_ends_at_its_last_whole_texel)
{
    enum { COUNT = 21 };
    test_gpu_with(t, &(struct test_gpu_options){.robust = true});
    int32_t words[2 * COUNT + 1];
    for (size_t i = 0; i < ARRAY_COUNT(words); i++)
        words[i] = 100 - 7 * (int)i;
    VkBufferView view = test_buffer_view_new(t, test_buffer_new(t, sizeof(words), words), VK_FORMAT_R32G32_SINT);
    const float *results = model_run(t, &(struct model_probe){"uniform isamplerBuffer s",
                                                              "texelFetch(s, int(i) - 3).rga, textureSize(s)",
                                                              {.buffer_view = view},
                                                              model_random_points(t, 0, 1)});
    for (size_t i = 0; i < MODEL_POINTS; i++) {
        struct model_color expected = {{0, 0, 1, COUNT}};
        for (size_t k = 0; k < 2 && i >= 3 && i < COUNT + 3; k++)
            expected.channels[k] = words[2 * (i - 3) + k];
        model_expect(results, i, expected, 0);
    }
}

TEST_EACH_TIER(each_sample_is_a_texel_of_its_own)
{
    struct test_image *image = test_image_new(
        t, &(struct test_image_desc){VK_FORMAT_R32_SFLOAT, 5, 5, .layers = 2, .samples = VK_SAMPLE_COUNT_4_BIT});
    const char *declaration = "uniform image2DMSArray s";
    struct model_point *points = model_random_points(t, 0, 1);
    model_run(t, &(struct model_probe){declaration,
                                       "(imageStore(s, ivec3(i % 5, i / 5 % 5, i / 25 % 2), int(i / 50), vec4(i)), 0)",
                                       {.image = image},
                                       points});
    const float *results = model_run(
        t, &(struct model_probe){declaration,
                                 "imageLoad(s, ivec3(i % 5, i / 5 % 5, i / 25 % 2), int(i / 50)).rga, imageSamples(s)",
                                 {.image = image},
                                 points});
    for (size_t i = 0; i < MODEL_POINTS; i++)
        model_expect(results, i, (struct model_color){{(double)i, 0, 1, 4}}, 0);
}

/* The last layer starts 4 GiB into the view. Only the pages that are touched take memory. */
TEST_EACH_TIER(texels_beyond_four_gigabytes_are_reached)
{
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(test_gpu(t)->physical, &memory);
    if (memory.memoryHeaps[0].size < UINT64_C(5) << 30)
        test_skip("the heap is smaller than 5 GiB");
    struct test_image *image =
        test_image_new(t, &(struct test_image_desc){VK_FORMAT_R32_SFLOAT, 4096, 4096, .layers = 65});
    struct model_point *points = model_random_points(t, 0, 1);
    model_run(t, &(struct model_probe){"uniform image2DArray s",
                                       "(imageStore(s, ivec3(i / 2, 4095, i % 2 * 64), vec4(i)), 0)",
                                       {.image = image},
                                       points});
    struct test_binding binding = {.image = image, .sampler = test_sampler_new(t, (VkSamplerCreateInfo){0})};
    const float *results =
        model_run(t, &(struct model_probe){"uniform sampler2DArray s",
                                           "textureLod(s, vec3((vec2(i / 2, 4095) + 0.5) / 4096, i % 2 * 64), 0)",
                                           binding, points});
    for (size_t i = 0; i < MODEL_POINTS; i++)
        model_expect(results, i, (struct model_color){{(double)i, 0, 0, 1}}, 0);
}

/* Such a shader's subgroups are stamps of the image, not rows. */
TEST_EACH_TIER(image_shader_runs_each_invocation_with_its_own_ids)
{
    enum { WIDTH = 24, HEIGHT = 16, DEPTH = 2 };
    struct test_image *image = test_image_new(t, &(struct test_image_desc){VK_FORMAT_R32_UINT, WIDTH, HEIGHT, DEPTH});
    const char *shader =
        GLSL(
        layout(local_size_x = 12, local_size_y = 8, local_size_z = 2) in;
        layout(binding = 0) writeonly uniform uimage3D ids;
        void main() { imageStore(ids, ivec3(gl_GlobalInvocationID), uvec4(gl_LocalInvocationIndex + 1)); });
    test_dispatch(t, &(struct test_dispatch){.shader = shader, .groups = {2, 2}, .bindings = {{.image = image}}});

    const uint32_t *ids = test_image_read(image, 0, 0);
    for (uint32_t i = 0; i < WIDTH * HEIGHT * DEPTH; i++)
        EXPECT_EQ(ids[i], (i / (WIDTH * HEIGHT) * 8 + i / WIDTH % 8) * 12 + i % 12 + 1);
}

TEST_EACH_TIER(one_side_of_a_volume_may_be_as_long_as_that_of_a_picture)
{
    enum { LONG = 16384 };
    for (uint32_t axis = 0; axis < 3; axis++) {
        const struct test_image *image =
            test_image_new(t, &(struct test_image_desc){
                                  VK_FORMAT_R32_UINT, axis == 0 ? LONG : 1, axis == 1 ? LONG : 1, axis == 2 ? LONG : 2,
                                  .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT});
        test_dispatch(
            t, &(struct test_dispatch) {
                GLSL(
            layout(binding = 0, r32ui) uniform uimage3D volume;
            void main() { imageStore(volume, imageSize(volume) - 1, uvec4(7)); }), .bindings = {
                         {.image = image}
                     }
            });
        const uint32_t *texels = test_image_read(image, 0, 0), count = axis == 2 ? LONG : 2 * LONG;
        for (uint32_t i = 0; i < count; i++)
            EXPECT_EQ(texels[i], i + 1 == count ? 7 : 0);
    }
}

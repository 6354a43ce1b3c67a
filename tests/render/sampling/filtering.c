/* Filters, address modes and levels of detail, against the specification's equations. */
#include "model.h"
#include <math.h>

/* Each of up to four weights is rounded to 1/512. */
#define FILTER_TOLERANCE 0.008
#define TEXEL_TOLERANCE 0.0005

static VkSamplerCreateInfo plain_sampler(VkFilter filter, VkSamplerAddressMode mode)
{
    return (VkSamplerCreateInfo){
        .magFilter = filter,
        .minFilter = filter,
        .mipmapMode = filter == VK_FILTER_LINEAR ? VK_SAMPLER_MIPMAP_MODE_LINEAR : VK_SAMPLER_MIPMAP_MODE_NEAREST,
        .addressModeU = mode,
        .addressModeV = mode,
        .addressModeW = mode,
        .maxLod = VK_LOD_CLAMP_NONE,
        .borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE,
    };
}

static const float *run(struct test *t, const struct model_texture *texture, VkSamplerCreateInfo sampler,
                        const char *type, const char *expression, const struct model_point *points)
{
    struct test_binding binding = {.image = texture->image, .sampler = test_sampler_new(t, sampler)};
    return model_run(t, &(struct model_probe){test_format(t, "uniform %s s", type), expression, binding, points});
}

/* q.x is a level of detail that no rounding moves to another level or filter. */
static struct model_point *points_with_lod(struct test *t)
{
    struct model_point *points = model_random_points(t, -2.5F, 3.5F);
    for (size_t i = 0; i < MODEL_POINTS; i++)
        points[i].q[0] = (float)test_random_below(t, 48) / 8 - 1;
    return points;
}

static void expect_model(struct test *t, const struct model_texture *texture, VkSamplerCreateInfo sampler,
                         const char *type, const char *expression, const int32_t offset[3])
{
    struct model_point *points = points_with_lod(t);
    const float *results = run(t, texture, sampler, type, expression, points);
    bool filters = sampler.magFilter == VK_FILTER_LINEAR || sampler.minFilter == VK_FILTER_LINEAR;
    for (size_t i = 0; i < MODEL_POINTS; i++) {
        struct model_lookup lookup = {points[i].p, points[i].q[0]};
        if (offset)
            memcpy(lookup.offset, offset, sizeof(lookup.offset));
        model_expect(results, i, model_sample(texture, &sampler, &lookup),
                     filters ? FILTER_TOLERANCE : TEXEL_TOLERANCE);
    }
}

TEST_EACH_TIER(address_modes_wrap_texels_and_offsets)
{
    struct model_texture texture =
        model_texture_new(t, (struct test_image_desc){VK_FORMAT_R8G8B8A8_UNORM, 13, 6, .levels = 4});
    for (uint32_t mode = 0; mode <= VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE; mode++) {
        for (uint32_t filter = 0; filter <= VK_FILTER_LINEAR; filter++) {
            test_context("mode %u, filter %u", mode, filter);
            VkSamplerCreateInfo sampler = plain_sampler(filter, mode);
            expect_model(t, &texture, sampler, "sampler2D", "textureLod(s, p.xy, q.x)", NULL);
            expect_model(t, &texture, sampler, "sampler2D", "textureLodOffset(s, p.xy, q.x, ivec2(-8, 7))",
                         (const int32_t[]){-8, 7, 0});
        }
    }
}

TEST_EACH_TIER(each_class_of_format_filters)
{
    const VkFormat formats[] = {VK_FORMAT_R8_UNORM,     VK_FORMAT_B8G8R8A8_UNORM,      VK_FORMAT_R8G8B8A8_SRGB,
                                VK_FORMAT_R16G16_UNORM, VK_FORMAT_R32G32B32A32_SFLOAT, VK_FORMAT_D16_UNORM};
    for (size_t i = 0; i < ARRAY_COUNT(formats); i++) {
        test_context("format %u", formats[i]);
        struct model_texture texture = model_texture_new(t, (struct test_image_desc){formats[i], 21, 18, .levels = 5});
        expect_model(t, &texture, plain_sampler(VK_FILTER_LINEAR, VK_SAMPLER_ADDRESS_MODE_REPEAT), "sampler2D",
                     "textureLod(s, p.xy, q.x)", NULL);
    }
}

TEST_EACH_TIER(each_type_of_view_filters)
{
    const VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
    const struct {
        struct test_image_desc desc;
        const char *type, *expression;
    } cases[] = {
        {{format, 19, .levels = 5, .typed = true, .view_type = VK_IMAGE_VIEW_TYPE_1D},
         "sampler1D",
         "textureLod(s, p.x, q.x)"},
        {{format, 19, .layers = 3, .levels = 3, .typed = true, .view_type = VK_IMAGE_VIEW_TYPE_1D_ARRAY},
         "sampler1DArray",
         "textureLod(s, p.xy, q.x)"},
        {{format, 9, 5, .layers = 3, .levels = 4}, "sampler2DArray", "textureLod(s, p.xyz, q.x)"},
        {{format, 6, 9, 11, .levels = 4}, "sampler3D", "textureLod(s, p.xyz, q.x)"},
        {{format, 7, 9, .tiling = VK_IMAGE_TILING_LINEAR}, "sampler2D", "textureLod(s, p.xy, q.x)"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        test_context("%s", cases[i].type);
        struct model_texture texture = model_texture_new(t, cases[i].desc);
        VkSamplerCreateInfo sampler = plain_sampler(VK_FILTER_LINEAR, VK_SAMPLER_ADDRESS_MODE_REPEAT);
        sampler.addressModeV = VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT;
        expect_model(t, &texture, sampler, cases[i].type, cases[i].expression, NULL);
    }
}

TEST_EACH_TIER(level_of_detail_picks_the_filter_and_obeys_the_sampler)
{
    struct model_texture texture =
        model_texture_new(t, (struct test_image_desc){VK_FORMAT_R8G8B8A8_UNORM, 32, 17, .levels = 6});
    const float ranges[][3] = {{0, 0, 1000}, {-0.75F, 0, 2.25F}, {0.5F, 1.25F, 3}, {0, 0, 0.25F}, {0, 0, 0}};
    for (size_t i = 0; i < 2 * ARRAY_COUNT(ranges); i++) {
        test_context("case %zu", i);
        VkSamplerCreateInfo sampler = plain_sampler(i % 2, VK_SAMPLER_ADDRESS_MODE_REPEAT);
        sampler.minFilter = i % 2 ? VK_FILTER_NEAREST : VK_FILTER_LINEAR;
        sampler.mipLodBias = ranges[i / 2][0];
        sampler.minLod = ranges[i / 2][1];
        sampler.maxLod = ranges[i / 2][2];
        expect_model(t, &texture, sampler, "sampler2D", "textureLod(s, p.xy, q.x)", NULL);
    }
}

TEST_EACH_TIER(longer_gradient_sets_the_level_of_detail)
{
    struct model_texture texture =
        model_texture_new(t, (struct test_image_desc){VK_FORMAT_R8G8B8A8_UNORM, 64, 24, .levels = 7});
    VkSamplerCreateInfo sampler = plain_sampler(VK_FILTER_LINEAR, VK_SAMPLER_ADDRESS_MODE_REPEAT);
    struct model_point *points = model_random_points(t, -0.2F, 0.2F);
    const float *results = run(t, &texture, sampler, "sampler2D", "textureGrad(s, p.xy, q.xy, r.xy)", points);
    for (size_t i = 0; i < MODEL_POINTS; i++) {
        const float *q = points[i].q, *r = points[i].r;
        double lod = log2(fmax(hypot(q[0] * 64.0, q[1] * 24.0), hypot(r[0] * 64.0, r[1] * 24.0)));
        model_expect(results, i, model_sample(&texture, &sampler, &(struct model_lookup){points[i].p, lod}),
                     FILTER_TOLERANCE);
    }
}

TEST_EACH_TIER(implicit_level_of_detail_follows_the_screen)
{
    enum { SIZE = 9 };
    struct model_texture texture =
        model_texture_new(t, (struct test_image_desc){VK_FORMAT_R8G8B8A8_UNORM, 64, 64, .levels = 7});
    VkSamplerCreateInfo sampler = plain_sampler(VK_FILTER_LINEAR, VK_SAMPLER_ADDRESS_MODE_REPEAT);
    struct test_target *target = test_target_new(t, VK_FORMAT_R32G32B32A32_SFLOAT, SIZE, SIZE);
    const char *shader = GLSL(
        layout(binding = 0) uniform sampler2D s;
        layout(location = 0) out vec4 color;
        void main() {
            vec2 uv = gl_FragCoord.xy * vec2(3, 5) / 64;
            color = vec4(textureProj(s, vec3(4 * uv, 4), -0.5).rg, textureQueryLod(s, uv / 8));
        });
    test_draw(target,
              &(struct test_draw){.fragment = shader,
                                  .bindings = {{.image = texture.image, .sampler = test_sampler_new(t, sampler)}}});

    const float *pixels = test_read(target);
    for (size_t y = 0; y < SIZE; y++) {
        for (size_t x = 0; x < SIZE; x++) {
            const float coords[3] = {((float)x + 0.5F) * 3 / 64, ((float)y + 0.5F) * 5 / 64};
            struct model_color color = model_sample(&texture, &sampler, &(struct model_lookup){coords, log2(5) - 0.5});
            color.channels[2] = 0;
            color.channels[3] = log2(5) - 3;
            model_expect(pixels, y * SIZE + x, color, FILTER_TOLERANCE);
        }
    }
}

TEST_EACH_TIER(unnormalized_coordinates_count_texels)
{
    struct model_texture texture = model_texture_new(t, (struct test_image_desc){VK_FORMAT_R16G16_UNORM, 3, 2});
    VkSamplerCreateInfo sampler = plain_sampler(VK_FILTER_LINEAR, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER);
    sampler.mipmapMode = VK_SAMPLER_MIPMAP_MODE_NEAREST;
    sampler.maxLod = 0;
    sampler.unnormalizedCoordinates = true;
    expect_model(t, &texture, sampler, "sampler2D", "textureLod(s, p.xy, 0)", NULL);
}

TEST_EACH_TIER(depth_is_compared_before_it_is_filtered)
{
    struct model_texture texture = model_texture_new(t, (struct test_image_desc){VK_FORMAT_D32_SFLOAT, 8, 7});
    for (uint32_t op = 0; op <= VK_COMPARE_OP_ALWAYS; op++) {
        test_context("operation %u", op);
        VkSamplerCreateInfo sampler = plain_sampler(VK_FILTER_LINEAR, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER);
        sampler.compareEnable = true;
        sampler.compareOp = op;
        struct model_point *points = model_random_points(t, -0.1F, 1.1F);
        for (size_t i = 0; i < MODEL_POINTS; i += 2)
            points[i].p[2] = (float)model_texel(&texture, 0, 4, 3, 0).channels[0];
        const float *results = run(t, &texture, sampler, "sampler2DShadow", "textureLod(s, p.xyz, 0), 0, 0, 1", points);
        for (size_t i = 0; i < MODEL_POINTS; i++) {
            struct model_lookup lookup = {points[i].p, .dref = points[i].p[2]};
            model_expect(results, i, model_sample(&texture, &sampler, &lookup), FILTER_TOLERANCE);
        }
    }
}

TEST_EACH_TIER(minimum_and_maximum_skip_texels_without_weight)
{
    struct model_texture texture =
        model_texture_new(t, (struct test_image_desc){VK_FORMAT_R32G32B32A32_SFLOAT, 16, 8, .levels = 3});
    for (uint32_t mode = VK_SAMPLER_REDUCTION_MODE_MIN; mode <= VK_SAMPLER_REDUCTION_MODE_MAX; mode++) {
        VkSamplerCreateInfo sampler = plain_sampler(VK_FILTER_LINEAR, VK_SAMPLER_ADDRESS_MODE_REPEAT);
        VkSamplerReductionModeCreateInfo reduction = {VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO, NULL, mode};
        sampler.pNext = &reduction;
        struct model_point *points = points_with_lod(t);
        for (size_t i = 0; i < MODEL_POINTS; i++) {
            for (size_t axis = 0; axis < 2; axis++)
                points[i].p[axis] = roundf(points[i].p[axis] * 32) / 32;
        }
        const float *results = run(t, &texture, sampler, "sampler2D", "textureLod(s, p.xy, q.x)", points);
        for (size_t i = 0; i < MODEL_POINTS; i++) {
            struct model_lookup lookup = {points[i].p, points[i].q[0], .reduction = mode};
            model_expect(results, i, model_sample(&texture, &sampler, &lookup), 0);
        }
    }
}

TEST_EACH_TIER(gathers_return_the_footprint_in_order)
{
    static const int32_t corners[4][2] = {{0, 1}, {1, 1}, {1, 0}, {0, 0}};
    static const int32_t offsets[4][2] = {{-3, 1}, {2, 2}, {0, -8}, {7, 0}};
    struct model_texture texture = model_texture_new(t, (struct test_image_desc){VK_FORMAT_R8G8B8A8_UNORM, 8, 4});
    VkSamplerCreateInfo sampler = plain_sampler(VK_FILTER_NEAREST, VK_SAMPLER_ADDRESS_MODE_REPEAT);
    struct model_point *points = model_random_points(t, -2, 2);
    for (size_t i = 0; i < MODEL_POINTS; i++) {
        for (size_t axis = 0; axis < 2; axis++)
            points[i].p[axis] = roundf(points[i].p[axis] * 64) / 64;
    }
    const float *plain = run(t, &texture, sampler, "sampler2D", "textureGather(s, p.xy, 2)", points);
    const float *moved =
        run(t, &texture, sampler, "sampler2D",
            "textureGatherOffsets(s, p.xy, ivec2[](ivec2(-3, 1), ivec2(2, 2), ivec2(0, -8), ivec2(7, 0)), 1)", points);
    for (size_t i = 0; i < MODEL_POINTS; i++) {
        int32_t x = (int32_t)floor(points[i].p[0] * 8 - 0.5), y = (int32_t)floor(points[i].p[1] * 4 - 0.5);
        for (size_t k = 0; k < 4; k++) {
            struct model_color texel = model_texel(&texture, 0, (x + corners[k][0]) & 7, (y + corners[k][1]) & 3, 0);
            EXPECT_NEAR(plain[4 * i + k], texel.channels[2], 1e-6);
            texel = model_texel(&texture, 0, (x + offsets[k][0]) & 7, (y + offsets[k][1]) & 3, 0);
            EXPECT_NEAR(moved[4 * i + k], texel.channels[1], 1e-6);
        }
    }
}

/* A footprint of 4 by 1 texels is the mean of four texels of the first level, where an isotropic filter blurs. */
TEST_EACH_TIER(anisotropy_averages_along_the_longer_gradient)
{
    struct model_texture texture =
        model_texture_new(t, (struct test_image_desc){VK_FORMAT_R8G8B8A8_UNORM, 16, 16, .levels = 5});
    VkSamplerCreateInfo sampler = plain_sampler(VK_FILTER_LINEAR, VK_SAMPLER_ADDRESS_MODE_REPEAT);
    sampler.anisotropyEnable = true;
    sampler.maxAnisotropy = 8;
    struct model_point *points = model_random_points(t, 0, 1);
    for (uint32_t i = 0; i < MODEL_POINTS; i++) {
        uint32_t x = i % 16, y = i / 16, length = 1 + i % 5;
        points[i] = (struct model_point){
            {((float)x + (float)length / 2) / 16, ((float)y + 0.5F) / 16}, {0, 1.0F / 16}, {(float)length / 16, 0}};
    }
    const float *results = run(t, &texture, sampler, "sampler2D", "textureGrad(s, p.xy, q.xy, r.xy)", points);
    for (int32_t i = 0; i < MODEL_POINTS; i++) {
        struct model_color mean = {0};
        int32_t length = 1 + i % 5;
        for (int32_t k = 0; k < 4 * length; k++)
            mean.channels[k % 4] += model_texel(&texture, 0, (i + k / 4) % 16, i / 16, 0).channels[k % 4] / length;
        model_expect(results, (size_t)i, mean, 1e-5);
    }
}

/* User interfaces compare such pictures byte for byte. */
TEST_EACH_TIER(texture_drawn_texel_for_pixel_is_copied_exactly)
{
    enum { SIZE = 67 };
    const char *vertex = GLSL(
        layout(push_constant) uniform Push { mat2 turn; };
        layout(location = 0) out vec2 uv;
        void main() {
            vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1;
            gl_Position = vec4(corner, 0, 1);
            uv = turn * corner * 0.5 + 0.5;
        });
    const char *fragment = GLSL(
        layout(binding = 0) uniform sampler2D s;
        layout(location = 0) in vec2 uv;
        layout(location = 0) out vec4 color;
        void main() { color = texture(s, uv); });
    const float turns[][4] = {{1, 0, 0, 1}, {1, 0, 0, -1}, {-1, 0, 0, -1}, {0, 1, -1, 0}};
    VkSampler sampler = test_sampler_new(t, plain_sampler(VK_FILTER_LINEAR, VK_SAMPLER_ADDRESS_MODE_REPEAT));
    uint32_t *texels = test_alloc(t, sizeof(uint32_t[SIZE * SIZE]));
    uint32_t *expected = test_alloc(t, sizeof(uint32_t[SIZE * SIZE]));
    for (uint32_t i = 0; i < SIZE * SIZE; i++)
        texels[i] = (uint32_t)test_random(t);

    for (uint32_t variant = 0; variant < 16; variant++) {
        test_context("variant %u", variant);
        const float *turn = turns[variant % 4];
        VkFormat format = variant & 4 ? VK_FORMAT_R8G8B8A8_SRGB : VK_FORMAT_R8G8B8A8_UNORM;
        struct test_image *image =
            test_image_new(t, &(struct test_image_desc){format, SIZE, SIZE, .levels = variant & 8 ? 3 : 1});
        test_image_write(image, 0, 0, texels);
        struct test_target *target = test_target_new(t, format, SIZE, SIZE);
        test_draw(target, &(struct test_draw){.vertex = vertex,
                                              .fragment = fragment,
                                              .count = 3,
                                              .bindings = {{.image = image, .sampler = sampler}},
                                              .push = turn,
                                              .push_bytes = sizeof(turns[0])});
        for (int32_t i = 0; i < SIZE * SIZE; i++) {
            int32_t x = i % SIZE - SIZE / 2, y = i / SIZE - SIZE / 2;
            int32_t u = (int32_t)turn[0] * x + (int32_t)turn[2] * y, v = (int32_t)turn[1] * x + (int32_t)turn[3] * y;
            expected[i] = texels[(v + SIZE / 2) * SIZE + u + SIZE / 2];
        }
        EXPECT_PIXELS(target, expected, 0);
    }
}

/* Every texel is equal, so every result is that texel exactly: a stray read or a rounded weight would show. */
TEST_EACH_TIER(equal_texels_filter_exactly_at_any_coordinate)
{
    const float wild[] = {NAN, -NAN, INFINITY, -INFINITY, 3e38F, -3e38F, 2147483648.0F, -1e-30F, 8388607.5F};
    const struct {
        struct test_image_desc desc;
        const char *type, *expression;
    } cases[] = {
        {{.width = 5, .height = 3, .layers = 2}, "sampler2DArray", "textureGradOffset(s, p.xyz, q.xy, r.xy, ivec2(7))"},
        {{.width = 5, .height = 3, .depth = 6}, "sampler3D", "textureLod(s, p.xyz, q.x)"},
        {{.width = 5,
          .height = 5,
          .layers = 12,
          .flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT,
          .typed = true,
          .view_type = VK_IMAGE_VIEW_TYPE_CUBE_ARRAY},
         "samplerCubeArray",
         "textureGrad(s, p, q.xyz, r.xyz)"},
    };
    struct model_point *points = model_random_points(t, -2, 2);
    for (size_t i = 0; i < MODEL_POINTS; i++) {
        points[i].p[test_random_below(t, 4)] = wild[test_random_below(t, ARRAY_COUNT(wild))];
        points[i].q[test_random_below(t, 4)] = wild[test_random_below(t, ARRAY_COUNT(wild))];
    }
    uint32_t texels[5 * 5 * 12];
    for (size_t i = 0; i < ARRAY_COUNT(texels); i++)
        texels[i] = 0xff01fe80;

    for (size_t i = 0; i < 3 * ARRAY_COUNT(cases); i++) {
        test_context("%s, mode %zu", cases[i / 3].type, i % 3);
        struct test_image_desc desc = cases[i / 3].desc;
        desc.format = VK_FORMAT_R8G8B8A8_UNORM;
        desc.levels = 3;
        struct model_texture texture = {test_image_new(t, &desc)};
        for (uint32_t level = 0; level < desc.levels; level++)
            test_image_write(texture.image, 0, level, texels);
        VkSamplerCreateInfo sampler = plain_sampler(VK_FILTER_LINEAR, i % 3);
        sampler.anisotropyEnable = i % 3 == 1;
        sampler.maxAnisotropy = 16;
        const float *results = run(t, &texture, sampler, cases[i / 3].type, cases[i / 3].expression, points);
        for (size_t k = 0; k < MODEL_POINTS; k++)
            model_expect(results, k, (struct model_color){{128 / 255.0, 254 / 255.0, 1 / 255.0, 1}}, 2e-7);
    }
}

TEST_EACH_TIER(samples_past_the_inlining_budget_filter_alike)
{
    enum { SAMPLES = 16 };
    struct model_texture texture =
        model_texture_new(t, (struct test_image_desc){VK_FORMAT_R32G32B32A32_SFLOAT, 6, 9, 11, .levels = 4});
    VkSamplerCreateInfo sampler = plain_sampler(VK_FILTER_LINEAR, VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT);
    const char *sum = "0";
    for (uint32_t k = 0; k < SAMPLES; k++)
        sum = test_format(t, "%s + textureLod(s, p.xyz, q.x + %u / 8.0)", sum, k);
    struct model_point *points = points_with_lod(t);
    const float *results = run(t, &texture, sampler, "sampler3D", sum, points);
    for (size_t i = 0; i < MODEL_POINTS; i++) {
        struct model_color expected = {0};
        for (uint32_t k = 0; k < SAMPLES; k++) {
            struct model_lookup lookup = {points[i].p, points[i].q[0] + k / 8.0};
            struct model_color color = model_sample(&texture, &sampler, &lookup);
            for (size_t channel = 0; channel < 4; channel++)
                expected.channels[channel] += color.channels[channel];
        }
        model_expect(results, i, expected, SAMPLES * FILTER_TOLERANCE);
    }
}

TEST_EACH_TIER(filtered_srgb_is_near_the_curve_and_exact_at_its_ends)
{
    struct model_texture texture = model_texture_new(t, (struct test_image_desc){VK_FORMAT_R8G8B8A8_SRGB, 16, 16});
    struct model_point *points = model_random_points(t, 0, 1);
    for (uint32_t i = 0; i < MODEL_POINTS; i++) {
        uint32_t x = i % 16, y = i / 16;
        points[i] = (struct model_point){{((float)x + 0.5F) / 16, ((float)y + 0.5F) / 16}};
    }
    const float *results = run(t, &texture, plain_sampler(VK_FILTER_LINEAR, VK_SAMPLER_ADDRESS_MODE_REPEAT),
                               "sampler2D", "textureLod(s, p.xy, 0)", points);
    for (int32_t i = 0; i < 4 * MODEL_POINTS; i++) {
        double expected = model_texel(&texture, 0, i / 4 % 16, i / 4 / 16, 0).channels[i % 4];
        EXPECT_NEAR(results[i], (float)expected, expected == 0 || expected == 1 ? 0 : 0.0004);
    }
}

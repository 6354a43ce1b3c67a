/* The same bytes everywhere: scenes whose hashes hold for every thread count, tier, instruction set and build.
 *
 * The hashes say nothing about being right, which the other tests do. When one changes on purpose, raise
 * VK_PIXEL_REVISION with it: that is how users learn to renew their golden images. Inputs are made with integers, so
 * that they do not depend on the test's own compiler. */
#include "harness/draw.h"
#include <inttypes.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { CORPUS_REVISION = 3, WIDTH = 101, HEIGHT = 70 };

/* Seventeen bits of noise for a number: in GLSL as a float in [0, 1), and here as they are. */
#define NOISE                                                                                                          \
    GLSL(float noise(uint n) { n *= 2654435761u; return float((n ^ n >> 15) * 2246822519u >> 15) / 131072; })

static uint32_t noise(uint32_t n)
{
    n *= 2654435761U;
    return (n ^ n >> 15) * 2246822519U >> 15;
}

/* Triangles of every size, in perspective, some across the near plane. */
static const char scattered[] = NOISE GLSL(
    layout(location = 0) out vec4 color;
    void main() {
        uint v = 16 * gl_VertexIndex, p = 16 * (gl_VertexIndex / 3) + 8;
        float size = noise(p) * noise(p + 1) * noise(p + 2), w = 0.3 + 2 * noise(v);
        vec2 at = 2 * vec2(noise(p + 3), noise(p + 4)) - 1 + 6 * size * (vec2(noise(v + 1), noise(v + 2)) - 0.5);
        gl_Position = w * vec4(at, 1.1 * noise(v + 3) - 0.1, 1);
        color = vec4(noise(v + 4), noise(v + 5), noise(v + 6), noise(v + 7));
    });

static struct test_target *new_target(struct test *t, VkFormat format, VkSampleCountFlagBits samples)
{
    struct test_target *target =
        test_target_with(t, &(struct test_image_desc){format, WIDTH, HEIGHT, .samples = samples});
    test_target_add_depth(target, VK_FORMAT_D32_SFLOAT);
    test_clear(target, 0.25F);
    return target;
}

static uint64_t hash_of(const struct test_target *target)
{
    uint32_t texel_bytes = test_texel_bytes(target->colors[0]->desc.format, 0);
    const void *texels = test_read(target);
    EXPECT(texels);
    return XXH64(texels, (size_t)texel_bytes * target->width * target->height, 0);
}

static uint64_t transcendentals(struct test *t)
{
    enum { COUNT = 1024, WORDS = 20 };
    const char *shader = "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
                         "#extension GL_KHR_shader_subgroup_arithmetic : require\n" NOISE GLSL(
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Out { float results[][20]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            float u = 2 * noise(3 * i) - 1, x = 90 * u * noise(3 * i + 1), p = 0.001 + abs(x);
            double wide = inversesqrt(double(p)) / 3 + double(u) * x;
            float16_t narrow = float16_t(u) * float16_t(x) + float16_t(p);
            results[i] = float[](sin(x), cos(x), tan(x), asin(u), acos(u), atan(x), atan(u, x), exp(x), exp2(-2 * p),
                                 log(p), pow(p, u), tanh(u), asinh(x), inversesqrt(p), x / p + u * x, mod(x, 0.7),
                                 normalize(vec3(u, x, p)).x, float(wide), float(narrow), subgroupInclusiveAdd(x));
        });
    struct test_buffer *results = test_buffer_new(t, sizeof(float[COUNT][WORDS]), NULL);
    test_dispatch(t, &(struct test_dispatch){shader, .groups = {COUNT / 64}, .bindings = {{.buffer = results}}});
    return XXH64(results->data, sizeof(float[COUNT][WORDS]), 0);
}

static struct test_binding noise_texture(struct test *t, VkFormat format, float anisotropy)
{
    enum { SIZE = 32, LEVELS = 4 };
    uint8_t *bytes = test_alloc(t, (size_t)4 * SIZE * SIZE);
    for (uint32_t i = 0; i < 4 * SIZE * SIZE; i++)
        bytes[i] = (uint8_t)noise(i + format);
    struct test_image *image = test_image_new(t, &(struct test_image_desc){format, SIZE, SIZE, .levels = LEVELS});
    for (uint32_t level = 0; level < LEVELS; level++)
        test_image_write(image, 0, level, bytes + level);
    const VkSamplerCreateInfo sampler = {.magFilter = VK_FILTER_LINEAR,
                                         .minFilter = VK_FILTER_LINEAR,
                                         .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
                                         .anisotropyEnable = anisotropy > 1,
                                         .maxAnisotropy = anisotropy,
                                         .maxLod = VK_LOD_CLAMP_NONE};
    return (struct test_binding){.image = image, .sampler = test_sampler_new(t, sampler)};
}

static uint64_t filtering_into_srgb(struct test *t)
{
    const char *fragment = GLSL(
        layout(binding = 0) uniform sampler2D plain;
        layout(binding = 1) uniform sampler2D srgb;
        layout(binding = 2) uniform sampler2D compressed;
        layout(location = 0) in vec4 color;
        layout(location = 0) out vec4 result;
        void main() { result = texture(plain, color.xy) * texture(srgb, 3 * color.zw) + 0.3 * texture(compressed, color.yz); });
    struct test_draw draw = {.vertex = scattered, .fragment = fragment, .count = 300, .blend = TEST_BLEND_ALPHA};
    draw.bindings[0] = noise_texture(t, VK_FORMAT_R8G8B8A8_UNORM, 1);
    draw.bindings[1] = noise_texture(t, VK_FORMAT_R8G8B8A8_SRGB, 4);
    draw.bindings[2] = noise_texture(t, VK_FORMAT_BC3_UNORM_BLOCK, 1);
    struct test_target *target = new_target(t, VK_FORMAT_R8G8B8A8_SRGB, VK_SAMPLE_COUNT_1_BIT);
    test_draw(target, &draw);
    return hash_of(target);
}

static uint64_t multisampled_blending(struct test *t)
{
    struct test_target *target = new_target(t, VK_FORMAT_R8G8B8A8_UNORM, VK_SAMPLE_COUNT_4_BIT);
    const struct test_draw draws[] = {
        {.vertex = scattered, .count = 9000, .depth_compare = VK_COMPARE_OP_LESS},
        {.vertex = scattered, .count = 90, .blend = TEST_BLEND_ALPHA},
        {.vertex = scattered, .count = 40, .blend = TEST_BLEND_ALPHA, .topology = VK_PRIMITIVE_TOPOLOGY_LINE_STRIP},
    };
    test_draw_all(target, draws, ARRAY_COUNT(draws));
    return hash_of(target);
}

static uint64_t all_five_stages(struct test *t)
{
    const struct test_draw draw = {
        .vertex = scattered,
        .tess_control = GLSL(
            layout(vertices = 3) out;
            layout(location = 0) in vec4 color[];
            layout(location = 0) out vec4 corner[];
            void main() {
                gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
                corner[gl_InvocationID] = color[gl_InvocationID];
                gl_TessLevelOuter[gl_InvocationID] = 1 + 8 * color[gl_InvocationID].x;
                gl_TessLevelInner[0] = 1 + 8 * color[0].y;
            }),
        .tess_eval = GLSL(
            layout(triangles, fractional_odd_spacing) in;
            layout(location = 0) in vec4 corner[];
            layout(location = 0) out vec4 color;
            void main() {
                gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord;
                color = cos(9 * mat3x4(corner[0], corner[1], corner[2]) * gl_TessCoord);
            }),
        .geometry = GLSL(
            layout(triangles) in;
            layout(triangle_strip, max_vertices = 3) out;
            layout(location = 0) in vec4 corner[];
            layout(location = 0) out vec4 color;
            void main() {
                for (int i = 0; i < 3; i++) {
                    gl_Position = mix(gl_in[i].gl_Position, gl_in[(i + 1) % 3].gl_Position, 0.2);
                    color = abs(corner[i]);
                    EmitVertex();
                }
            }),
        .count = 180,
        .patch_size = 3,
        .blend = TEST_BLEND_ALPHA,
    };
    struct test_target *target = new_target(t, VK_FORMAT_R16G16B16A16_SFLOAT, VK_SAMPLE_COUNT_1_BIT);
    test_draw(target, &draw);
    return hash_of(target);
}

/* Long enough for SCORIA_TIER=auto to compile it while it is being drawn. */
static uint64_t long_draw(struct test *t)
{
    const char *fragment = GLSL(
        layout(location = 0) in vec4 color;
        layout(location = 0) out vec4 result;
        void main() {
            result = color;
            for (int i = 0; i < 150 + int(100 * color.x); i++)
                result = 0.5 + 0.5 * sin(3 * result.yzwx + color);
        });
    struct test_target *target = new_target(t, VK_FORMAT_A2B10G10R10_UNORM_PACK32, VK_SAMPLE_COUNT_1_BIT);
    test_draw(target,
              &(struct test_draw){.vertex = scattered, .fragment = fragment, .count = 300, .blend = TEST_BLEND_ALPHA});
    return hash_of(target);
}

static const struct scene {
    const char *name;
    uint64_t (*hash)(struct test *t);
    uint64_t expected;
} corpus[] =
    {
        {"transcendentals", transcendentals, 0x56ce446d789ae5b9},
        {"filtering_into_srgb", filtering_into_srgb, 0xb88acada41bab70f},
        {"multisampled_blending", multisampled_blending, 0xaa2b8ce323fff1c5},
        {"all_five_stages", all_five_stages, 0x1d030178498fc01d},
},
  long_scene = {"long_draw", long_draw, 0x44c3e467937991fc};

static void expect_scenes(struct test *t, const struct scene *scenes, size_t count)
{
    const char *differences = "";
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = scenes[i].hash(t);
        if (hash != scenes[i].expected)
            differences = test_format(t, "%s\n%s has the hash 0x%016" PRIx64, differences, scenes[i].name, hash);
    }
    EXPECT_MSG(!*differences, "the bytes have changed:%s", differences);
}

static void expect_corpus(struct test *t, const char *threads, const char *isa)
{
    setenv("SCORIA_THREADS", threads, 1);
    setenv("SCORIA_ISA", isa, 1);
    expect_scenes(t, corpus, ARRAY_COUNT(corpus));
}

TEST_EACH_TIER(the_corpus_holds_on_one_thread)
{
    expect_corpus(t, "1", "native");
}

TEST_EACH_TIER(the_corpus_holds_on_seven_threads_with_avx2_at_most)
{
    expect_corpus(t, "7", "avx2");
}

TEST(the_corpus_holds_on_the_baseline_instruction_set)
{
    expect_corpus(t, "2", "baseline");
}

/* Whether a compile of a fragment routine has been traced whose name goes on like this after its hash. */
static bool has_compiled(const char *trace, const char *ending)
{
    static const char start[] = "\"compile\",\"name\":\"fragment_";
    for (const char *at = trace; (at = strstr(at, start)); at++) {
        if (!strncmp(at + strlen(start) + 8, ending, strlen(ending)))
            return true;
    }
    return false;
}

/* A worker compiles directly between two of its calls. The draws follow each other without a pause, so LLVM's code too
 * comes inside one of them. */
TEST(switches_of_tier_in_mid_draw_change_no_byte)
{
    const char *path = test_format(t, "%s/trace.json", test_directory(t)), *trace = "";
    setenv("SCORIA_TRACE", path, 1);
    setenv("SCORIA_TIER", "auto", 1);
    setenv("SCORIA_CACHE", "off", 1);
    for (int draws = 0; draws < 2 || (TEST_HAS_JIT && !has_compiled(trace, "\"")); draws++) {
        EXPECT_MSG(draws < 2000, "the fragment routine was never compiled");
        expect_scenes(t, &long_scene, 1);
        trace = test_read_file(t, path, NULL);
    }
    expect_scenes(t, &long_scene, 1);
    EXPECT(!TEST_HAS_DIRECT || (has_compiled(trace, "_piece_direct\"") && has_compiled(trace, "_direct\"")));
}

TEST(the_corpus_holds_while_its_routines_move_up_the_tiers)
{
    setenv("SCORIA_TIER", "auto", 1);
    setenv("SCORIA_CACHE", "off", 1);
    expect_corpus(t, "3", "native");
}

TEST(the_driver_reports_the_revision_of_this_corpus)
{
    VkPhysicalDeviceDriverProperties driver = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 properties = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver};
    vkGetPhysicalDeviceProperties2(test_gpu(t)->physical, &properties);
    EXPECT_CONTAINS(test_format(t, "%s.", driver.driverInfo), test_format(t, "pixel revision %d.", CORPUS_REVISION));
}

/* How many routines a shader's image keys make, and that each draw still gets its own images' texels. */
#include "harness/draw.h"
#include <stdlib.h>
#include <unistd.h>

enum { SIZE = 256 };

/* The hashes in the names of fused fragment routines, each once. Their pieces have other names. */
static uint32_t count_fused(struct test *t, const char *path)
{
    static const char start[] = "\"lower\",\"name\":\"fragment_";
    const char *hashes = "";
    uint32_t count = 0;
    for (const char *at = test_read_file(t, path, NULL); (at = strstr(at, start));) {
        at += strlen(start);
        const char *hash = test_format(t, "%.9s", at);
        if (hash[8] == '"' && !strstr(hashes, hash)) {
            hashes = test_format(t, "%s%s", hashes, hash);
            count++;
        }
    }
    return count;
}

static const char *start_trace(struct test *t)
{
    const char *path = test_format(t, "%s/trace.json", test_directory(t));
    setenv("SCORIA_TRACE", path, 1);
    setenv("SCORIA_CACHE", "off", 1);
    return path;
}

static const uint8_t texel[4] = {10, 20, 30, 40};

/* Each number below 64 gives another key. Red, green and blue are the texel's bytes that its three pairs of bits name.
 */
static struct test_binding swizzled(struct test *t, const struct test_image *image, uint32_t number)
{
    const VkComponentMapping components = {VK_COMPONENT_SWIZZLE_R + number % 4, VK_COMPONENT_SWIZZLE_R + number / 4 % 4,
                                           VK_COMPONENT_SWIZZLE_R + number / 16};
    return (struct test_binding){.image = image,
                                 .view = test_view_new(image, (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_2D,
                                                                                      .components = components}),
                                 .sampler = test_sampler_new(t, (VkSamplerCreateInfo){0})};
}

static const struct test_image *one_texel(struct test *t)
{
    const struct test_image *image =
        test_image_new(t, &(struct test_image_desc){.format = VK_FORMAT_R8G8B8A8_UNORM, .width = 1, .height = 1});
    test_image_write(image, VK_IMAGE_ASPECT_COLOR_BIT, 0, texel);
    return image;
}

static void draw_with_key(struct test *t, const struct test_target *target, const struct test_image *image,
                          uint32_t number)
{
    const char *fragment = GLSL(
        layout(binding = 0) uniform sampler2D changing;
        layout(binding = 1) uniform sampler2D steady;
        layout(location = 0) out vec4 color;
        void main() {
            vec2 at = gl_FragCoord.xy;
            color = vec4(texture(changing, at).rgb, max(texture(steady, at).a, texture(steady, at.yx).r));
        });
    test_context("key %u", number);
    test_draw(target, &(struct test_draw){.fragment = fragment,
                                          .bindings = {swizzled(t, image, number), swizzled(t, image, 0)}});
    EXPECT_EVERY_PIXEL_U32(target,
                           texel[number % 4] | texel[number / 4 % 4] << 8 | texel[number / 16] << 16 | texel[3] << 24);
}

TEST(a_few_keys_at_one_site_share_a_fused_routine)
{
    const char *trace = start_trace(t);
    setenv("SCORIA_TIER", "auto", 1);
    if (!TEST_HAS_DIRECT)
        test_skip("routines are fused late without the direct back end");
    const struct test_image *image = one_texel(t);
    const struct test_target *small = test_target_new(t, VK_FORMAT_R8G8B8A8_UNORM, 4, 4);
    const struct test_target *large = test_target_new(t, VK_FORMAT_R8G8B8A8_UNORM, SIZE, SIZE);
    for (uint32_t number = 0; number < 4; number++)
        draw_with_key(t, small, image, number);
    if (count_fused(t, trace))
        test_skip("these draws were so slow, as under Valgrind, that the routine was fused before it had met each key");
    for (uint32_t round = 0; !count_fused(t, trace); round++) {
        EXPECT(round < 1000);
        draw_with_key(t, large, image, round % 4);
    }
    for (uint32_t round = 0; round < 16; round++)
        draw_with_key(t, large, image, round % 4);
    EXPECT_EQ(count_fused(t, trace), 1);

    /* That code knows no fifth. */
    draw_with_key(t, large, image, 37);
}

TEST(past_a_cap_further_keys_make_no_routine)
{
    const char *trace = start_trace(t);
    setenv("SCORIA_TIER", TEST_HAS_DIRECT ? "direct" : "auto", 1);
    const struct test_image *image = one_texel(t);
    const struct test_target *target = test_target_new(t, VK_FORMAT_R8G8B8A8_UNORM, 4, 4);
    for (uint32_t number = 0; number < 40; number++)
        draw_with_key(t, target, image, number);
    EXPECT(count_fused(t, trace) <= 17);
}

TEST_EACH_TIER(every_routine_is_dumped_and_named_for_perf)
{
    const char *folder = test_directory(t), *map = test_format(t, "/tmp/perf-%d.map", getpid());
    setenv("SCORIA_DUMP", folder, 1);
    setenv("SCORIA_PERF", "1", 1);
    draw_with_key(t, test_target_new(t, VK_FORMAT_R8G8B8A8_UNORM, 4, 4), one_texel(t), 0);
    const char *tier = getenv("SCORIA_TIER");
    EXPECT(tier);
    const bool is_direct = !strcmp(tier, "direct");
    if (!strcmp(tier, "interp")) {
        EXPECT(access(map, F_OK));
        return;
    }
    const char *name = strstr(test_read_file(t, map, NULL), " scoria_fragment_");
    unlink(map);
    EXPECT(name);
    const char *path = test_format(t, "%s/%.17s", folder, name + strlen(" scoria_"));
    EXPECT_EQ(name[strlen(" scoria_fragment_01234567")], is_direct ? '_' : '\n');
    EXPECT_CONTAINS(test_read_file(t, test_format(t, "%s.flat", path), NULL), "store");
    EXPECT_CONTAINS(test_read_file(t, test_format(t, "%s.%s", path, is_direct ? "direct" : "s"), NULL), "ret");
    if (!is_direct)
        EXPECT_CONTAINS(test_read_file(t, test_format(t, "%s.ll", path), NULL), "define");
}

/* Functions that stay functions. Each shader has enough ballast and call sites for that, and the dump shows it. */
#include "support.h"
#include <glob.h>
#include <stdlib.h>

#define MACROS                                                                                                         \
    "#define X4(s) s s s s\n#define X16(s) X4(X4(s))\n#define BALLAST(h) X16(X4(h = h * 33u ^ h >> 7; h += h << 3; h " \
    "= ~~h;))\n"

static uint32_t ballast(uint32_t h)
{
    for (uint32_t i = 0; i < 16; i++) {
        for (uint32_t k = 0; k < 4; k++) {
            h = h * 33 ^ h >> 7;
            h += h << 3;
        }
    }
    return h;
}

static void begin(struct test *t)
{
    setenv("SCORIA_DUMP", test_directory(t), 1);
    setenv("SCORIA_CACHE", "off", 1);
}

static void expect_real_calls(struct test *t)
{
    glob_t found;
    EXPECT_EQ(glob(test_format(t, "%s/function_*.flat", getenv("SCORIA_DUMP")), 0, NULL, &found), 0);
    globfree(&found);
}

static uint32_t mixed(uint32_t i)
{
    uint32_t total = 0, pair[2] = {i, 1}, list[50] = {0}, sum = 0, odd = 0;
    for (uint32_t k = 0; k < 32; k++) {
        if (k % 2 && i % 3 == 0)
            continue;
        const uint32_t h = ballast(pair[0] + i);
        total += h & 15;
        list[h % 50] += 3;
        odd = h & 1;
        if (!odd)
            pair[0] = h ^ pair[1]++;
        sum += odd ? 7 : h + list[i];
    }
    return sum + total + pair[0] + pair[1] + odd;
}

TEST_EACH_TIER(a_callee_shares_arguments_globals_and_built_ins_with_its_caller)
{
    begin(t);
    expect_each(run(t, MACROS GLSL(
        uint total = 0;
        uint list[50] = {};
        uint mix_in(inout uvec2 pair, out bool odd) {
            uint h = pair.x + gl_LocalInvocationIndex;
            BALLAST(h)
            total += h & 15;
            list[h % 50] += 3;
            odd = (h & 1) == 1;
            if (odd)
                return 7;
            pair.x = h ^ pair.y++;
            return h + list[gl_LocalInvocationID.x];
        }
        uint f(uint i) {
            uvec2 pair = uvec2(i, 1);
            uint sum = 0;
            bool odd;
            X16(sum += mix_in(pair, odd); if (i % 3 != 0) sum += mix_in(pair, odd);)
            return sum + total + pair.x + pair.y + uint(odd);
        }), NULL), mixed);
    expect_real_calls(t);
}

static uint32_t nested(uint32_t i)
{
    uint32_t words[200] = {0};
    for (uint32_t k = 0; k < 32 * 32; k++)
        words[(i + k % 32) % 200] += ballast(words[i] + k / 32 + 5);
    return words[i + 31];
}

TEST_EACH_TIER(calls_nest_and_pass_arrays_between_barriers)
{
    begin(t);
    const uint32_t five = 5;
    expect_each(run(t, MACROS GLSL(
        layout(binding = 1) buffer Input { uint five; };
        shared uint rounds[40];
        void inner(inout uint words[200], uint i, uint k) {
            uint h = words[i] + rounds[i] + five;
            BALLAST(h)
            words[i + k] += h;
        }
        uint[200] outer(uint words[200], uint i) {
            uint k = 0;
            X16(inner(words, i, k++); inner(words, i, k++);)
            return words;
        }
        uint f(uint i) {
            uint words[200] = {};
            rounds[i] = 0;
            X16(barrier(); words = outer(words, i); rounds[i]++; words = outer(words, i); barrier(); rounds[39 - i]++;)
            return words[i + 31];
        }), test_buffer_new(t, sizeof(five), &five)), nested);
    expect_real_calls(t);
}

TEST_EACH_TIER(a_callee_samples_takes_derivatives_discards_and_writes_outputs)
{
    enum { SIZE = 21 };
    begin(t);
    struct test_target *texture = test_target_new(t, VK_FORMAT_R8G8B8A8_UNORM, 4, 4);
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, SIZE, SIZE);
    test_clear(texture, 2 / 255.0F);
    test_clear(target, 1);
    test_draw(
        target, &(struct test_draw) {
            .fragment = MACROS GLSL(
        layout(binding = 0) uniform sampler2D image;
        layout(location = 0) out vec4 color;
        void add(sampler2D from, uint k) {
            uint h = k;
            BALLAST(h)
            if (h != 1 && gl_FragCoord.x > 40 - k)
                discard;
            color += texture(from, gl_FragCoord.xy) + dFdy(gl_FragCoord.y) / 255;
        }
        void main() {
            uint k = 0;
            color = vec4(0);
            X16(add(image, k++); add(image, k++);)
        }), .bindings = {{.image = texture->colors[0], .sampler = test_sampler_new(t, (VkSamplerCreateInfo){0})}}
        });
    uint8_t expected[SIZE * SIZE];
    for (uint32_t i = 0; i < SIZE * SIZE; i++)
        expected[i] = i % SIZE < 9 ? 32 * 3 : 255;
    EXPECT_PIXELS(target, expected, 0);
    expect_real_calls(t);
}

TEST_EACH_TIER(the_watchdog_ends_calls_that_double_without_a_loop)
{
    setenv("SCORIA_TIMEOUT_MS", "200", 1);
    test_gpu_with(t, &(struct test_gpu_options){.expect_messages = true, .invalid_usage = true});
    const char *shader = "layout(binding = 0) buffer Data { uint n; };\n void f0() { n++; }\n";
    for (uint32_t i = 1; i <= 50; i++)
        shader = test_format(t, "%s void f%u() { f%u(); f%u(); }\n", shader, i, i - 1, i - 1);
    const struct test_dispatch dispatch = {test_format(t, "%s void main() { f50(); }", shader),
                                           .bindings = {{.buffer = test_buffer_new(t, sizeof(uint32_t), NULL)}}};
    EXPECT_EQ(test_try_dispatch(t, &dispatch), VK_ERROR_DEVICE_LOST);
}

/* Built-in functions stay within their mathematical ranges, whatever finite number they are given. */
#include "support.h"
#include <float.h>

enum { COUNT = 4000 };

/* The tests are the bits of the result. */
#define OUT_OF_RANGE(T, HALF_PI, PI)                                                                                   \
    "uint faults(" T " x, " T " y) {\n"                                                                                \
    "    const " T " zero = " T "(0), one = " T "(1), unit = fract(x);\n"                                              \
    "    const bool holds[] = {abs(sin(x)) <= one, abs(cos(x)) <= one, !isnan(tan(x)), abs(tanh(x)) <= one,\n"         \
    "        cosh(x) >= one, exp(x) >= zero, abs(atan(x)) <= " HALF_PI ", abs(atan(y, x)) <= " PI ",\n"                \
    "        abs(asin(unit)) <= " HALF_PI ", acos(-unit) <= " PI ", !isinf(asinh(x)), !isinf(acosh(abs(x) + one)),\n"  \
    "        unit >= zero && unit < one, mod(x, y) >= zero && mod(x, y) < y, mod(x, -y) <= zero && mod(x, -y) > -y,\n" \
    "        smoothstep(zero, one, unit) <= one};\n"                                                                   \
    "    uint bits = 0;\n"                                                                                             \
    "    for (int k = 0; k < holds.length(); k++) bits |= uint(!holds[k]) << k;\n"                                     \
    "    return bits;\n"                                                                                               \
    "}\n"

static uint32_t none(uint32_t i)
{
    return 0;
}

TEST_EACH_TIER(functions_of_floats_keep_their_ranges)
{
    static const float named[] = {1.7e9F, -1.7e12F, FLT_MAX, -FLT_MAX, -1e-10F, -FLT_TRUE_MIN, 1.5707964F, 1.5706F, 0};
    const struct test_buffer *input = test_buffer_new(t, COUNT * sizeof(float), NULL);
    float *numbers = input->data;
    for (uint32_t i = 0; i < COUNT; i++)
        numbers[i] =
            i < ARRAY_COUNT(named) ? named[i] : util_float_from_bits(test_random_below(t, 0x7f800000) | i << 31);
    expect_each(run(t, OUT_OF_RANGE("float", "1.57079637", "3.14159274") GLSL(
        layout(binding = 1) buffer Input { float numbers[]; };
        layout(constant_id = 0) const float CLOCK = 1.7e9;
        uint f(uint i) {
            uint bits = faults(CLOCK, 6.2831853) | faults(-1 / CLOCK, 1);
            for (; i < numbers.length(); i += 40)
                bits |= faults(numbers[i], 0.1 + i % 7);
            return bits;
        }), input), none);
}

TEST_EACH_TIER(functions_of_every_half_keep_their_ranges)
{
    expect_each(run(t, OUT_OF_RANGE("float16_t", "1.5707hf", "3.1415hf") GLSL(uint f(uint i) {
        uint bits = 0;
        for (; i < 0x7c00 * 2; i += 40)
            bits |= faults(uint16BitsToFloat16(uint16_t(i / 2 | i << 15)), float16_t(0.1 + i % 7));
        return bits;
    }), NULL), none);
}

/* The approximations against the C library in double precision. Folding is exact, so building a function on a constant
 * gives what either back end would. */
#include "compiler/lower/numbers/math.h"
#include "../passes/machine.h"
#include "compiler/lower/numbers/integer.h"
#include <float.h>
#include <math.h>

enum { SAMPLES = 4000 };

typedef struct ir_value *unary_fn(struct ir_builder *b, struct ir_value *x);

static double value_of(const struct ir_value *x)
{
    EXPECT(ir_is_constant(x));
    return x->type == IR_F64 ? util_double_from_bits(x->imm.bits) : util_float_from_bits((uint32_t)x->imm.bits);
}

static double apply(struct ir_builder *b, unary_fn *fn, float x)
{
    return value_of(fn(b, ir_f32(b, x)));
}

static double ulp_at(double x)
{
    return x == 0 ? 0 : ldexp(1, ilogb(x) - (FLT_MANT_DIG - 1));
}

static double inverse_sqrt(double x)
{
    return 1 / sqrt(x);
}

TEST(approximations_keep_their_bounds)
{
    static const struct {
        const char *name;
        unary_fn *fn;
        double (*exact)(double);
        float low, high;
        double ulps, absolute;
    } cases[] = {
        {"exp2", lower_exp2, exp2, -1, 1, 2.5},
        {"exp2", lower_exp2, exp2, -126, 127.99F, 2.5},
        {"exp", lower_exp, exp, -1, 1, 3},
        {"exp", lower_exp, exp, -80, 80, 3 + 2 * 80},
        {"log2", lower_log2, log2, 0.5F, 2, 0, 0x1p-22},
        {"log2", lower_log2, log2, 2, 16, 2},
        {"log2", lower_log2, log2, 1e-6F, 0.5F, 2},
        {"log2", lower_log2, log2, 16, 1e38F, 2},
        {"log", lower_log, log, 2, 16, 3},
        {"inverse sqrt", lower_inverse_sqrt, inverse_sqrt, 1, 4, 1.5},
        {"sin", lower_sin, sin, -4, 4, 0, 0x1p-21},
        {"sin", lower_sin, sin, -1e4F, 1e4F, 0, 0x1p-21},
        {"cos", lower_cos, cos, -4, 4, 0, 0x1p-21},
        {"cos", lower_cos, cos, -1e4F, 1e4F, 0, 0x1p-21},
        {"tan", lower_tan, tan, -1.2F, 1.2F, 8},
        {"atan", lower_atan, atan, -4, 4, 16},
        {"atan", lower_atan, atan, -1e3F, 1e3F, 16},
        {"asin", lower_asin, asin, -1, 1, 16},
        {"acos", lower_acos, acos, -1, 1, 4},
        {"sinh", lower_sinh, sinh, -8, 8, 64},
        {"cosh", lower_cosh, cosh, -8, 8, 16},
        {"tanh", lower_tanh, tanh, -8, 8, 64},
        {"asinh", lower_asinh, asinh, -8, 8, 64},
        {"acosh", lower_acosh, acosh, 1.1F, 100, 8},
        {"atanh", lower_atanh, atanh, -0.99F, 0.99F, 64},
    };
    for (size_t c = 0; c < ARRAY_COUNT(cases); c++) {
        struct ir_builder b = machine_builder(t);
        for (uint32_t i = 0; i < SAMPLES; i++) {
            const float x = test_random_float(t, cases[c].low, cases[c].high);
            const double exact = cases[c].exact(x);
            test_context("%s(%a)", cases[c].name, x);
            EXPECT_NEAR(apply(&b, cases[c].fn, x), exact, cases[c].ulps * ulp_at(exact) + cases[c].absolute);
        }
    }
}

TEST(round_numbers_give_exact_results)
{
    struct ir_builder b = machine_builder(t);
    for (int n = -126; n <= 127; n++) {
        EXPECT(apply(&b, lower_exp2, (float)n) == ldexp(1, n));
        EXPECT(apply(&b, lower_log2, ldexpf(1, n)) == n);
    }
    EXPECT(apply(&b, lower_sin, 0) == 0 && apply(&b, lower_cos, 0) == 1);
    EXPECT(apply(&b, lower_inverse_sqrt, 1) == 1 && apply(&b, lower_inverse_sqrt, 16) == 0.25);
    EXPECT(apply(&b, lower_tanh, 200) == 1 && apply(&b, lower_tanh, -INFINITY) == -1);
    EXPECT(value_of(lower_pow(&b, ir_f32(&b, 0), ir_f32(&b, 2.2F))) == 0);
    EXPECT(value_of(lower_pow(&b, ir_f32(&b, 1), ir_f32(&b, 40))) == 1);
    EXPECT(value_of(lower_pow(&b, ir_f32(&b, 3), ir_f32(&b, 5))) == 243);
}

TEST(edges_of_exponentials_and_logarithms)
{
    struct ir_builder b = machine_builder(t);
    EXPECT(apply(&b, lower_exp2, -126.001F) == 0 && apply(&b, lower_exp2, -INFINITY) == 0);
    EXPECT(apply(&b, lower_exp2, 128) == INFINITY && isnan(apply(&b, lower_exp2, NAN)));
    EXPECT(apply(&b, lower_log2, 0) == -INFINITY && apply(&b, lower_log2, INFINITY) == INFINITY);
    EXPECT(apply(&b, lower_cosh, 89) == INFINITY && apply(&b, lower_sinh, -89) == -INFINITY);
    EXPECT(isnan(apply(&b, lower_log2, -1)) && isnan(apply(&b, lower_log2, NAN)));
    EXPECT(apply(&b, lower_inverse_sqrt, 0) == INFINITY && apply(&b, lower_inverse_sqrt, INFINITY) == 0);
}

TEST(atan2_finds_every_quadrant)
{
    struct ir_builder b = machine_builder(t);
    EXPECT_NEAR(value_of(lower_atan2(&b, ir_f32(&b, -INFINITY), ir_f32(&b, -INFINITY))), -3 * M_PI_4, 1e-6);
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const float y = test_random_float(t, -2, 2), x = test_random_float(t, -2, 2);
        const double exact = atan2((double)y, (double)x);
        EXPECT_NEAR(value_of(lower_atan2(&b, ir_f32(&b, y), ir_f32(&b, x))), exact, 16 * ulp_at(exact));
    }
}

TEST(frexp_and_ldexp_are_exact_inverses)
{
    struct ir_builder b = machine_builder(t);
    for (uint32_t i = 0; i < SAMPLES; i++) {
        /* A shift makes denormals common. */
        const uint64_t bits = test_random(t) >> (i % 8 < 2 ? 12 : 0);
        struct ir_value *x = i % 2 ? ir_constant(&b, IR_F64, bits) : ir_constant(&b, IR_F32, bits >> 32);
        if (!isfinite(value_of(x)))
            continue;
        int expected_exponent = 0;
        struct ir_value *exponent = NULL;
        struct ir_value *significand = lower_frexp(&b, x, &exponent);
        EXPECT(value_of(significand) == frexp(value_of(x), &expected_exponent));
        EXPECT_EQ((int32_t)exponent->imm.bits, expected_exponent);
        EXPECT_EQ(lower_ldexp(&b, significand, exponent)->imm.bits, x->imm.bits);
    }
}

TEST(a_double_rounds_to_a_half_once)
{
    struct ir_builder b = machine_builder(t);
    /* Just past a tie, which a float cannot tell from the tie. */
    EXPECT_EQ(lower_to_half(&b, ir_f64(&b, 1 + 0x1p-11 + 0x1p-40), false)->imm.bits, 0x3c01);
    EXPECT_EQ(lower_to_half(&b, ir_f64(&b, 1 + 0x1p-11), false)->imm.bits, 0x3c00);
    EXPECT_EQ(lower_to_half(&b, ir_f64(&b, -(1 + 0x1p-10 - 0x1p-40)), true)->imm.bits, 0xbc00);
    EXPECT_EQ(lower_to_half(&b, ir_f32(&b, 1e9F), true)->imm.bits, 0x7bff);
    EXPECT_EQ(lower_to_half(&b, ir_f32(&b, INFINITY), true)->imm.bits, 0x7c00);
}

TEST(wide_integer_functions_match_128_bit_arithmetic)
{
    struct ir_builder b = machine_builder(t);
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const uint64_t x = test_random(t) >> (i % 2 ? 0 : i % 64), y = test_random(t);
        struct ir_value *u = ir_u64(&b, x), *v = ir_u64(&b, y);
        EXPECT_EQ(lower_multiply_high(&b, u, v, false)->imm.bits, (__uint128_t)x * y >> 64);
        EXPECT_EQ(lower_multiply_high(&b, u, v, true)->imm.bits, (__int128_t)(int64_t)x * (int64_t)y >> 64);
        const __int128_t sum = (__int128_t)(int64_t)x + (int64_t)y;
        EXPECT_EQ(lower_add_saturated(&b, u, v, 64, true)->imm.bits, CLAMP(sum, INT64_MIN, INT64_MAX));
        EXPECT_EQ(lower_add_saturated(&b, u, v, 64, false)->imm.bits, MIN((__uint128_t)x + y, UINT64_MAX));
        EXPECT_EQ(lower_popcount(&b, u)->imm.bits, __builtin_popcountll(x));
        EXPECT_EQ(lower_highest_bit(&b, u)->imm.bits, x ? util_log2(x) : UINT32_MAX);
        EXPECT_EQ(lower_reverse_bits(&b, u)->imm.bits >> (63 - i % 64) & 1, x >> i % 64 & 1);
    }
}

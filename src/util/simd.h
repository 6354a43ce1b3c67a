/* Vectors of the width that the instruction set has, for the C loops in Meson's `isa_sources`.
 *
 * Each lane does IEEE arithmetic of its own, so results do not depend on the width. A comparison gives all ones or zero
 * in each lane. */
#pragma once
#include "util/base.h"
#ifdef __x86_64__
#include <immintrin.h>
#endif

#ifdef __AVX2__
enum { UTIL_SIMD_LANES = 8 };
#define UTIL_EACH_FOUR(a, b, c, d)                                                                                     \
    UTIL_FOUR_AT(a, 0), UTIL_FOUR_AT(b, 0), UTIL_FOUR_AT(c, 0), UTIL_FOUR_AT(d, 0), UTIL_FOUR_AT(a, 4),                \
        UTIL_FOUR_AT(b, 4), UTIL_FOUR_AT(c, 4), UTIL_FOUR_AT(d, 4)
#define UTIL_FOUR_AT(index, first) ((index) % 4 + (index) / 4 * 8 + (first))
#else
enum { UTIL_SIMD_LANES = 4 };
/* Shuffle indices that treat each four lanes alike: 0 to 3 name the first vector's, and 4 to 7 the second's. */
#define UTIL_EACH_FOUR(a, b, c, d) a, b, c, d
#endif

typedef int32_t util_ints __attribute__((vector_size(4 * UTIL_SIMD_LANES)));
typedef uint32_t util_uints __attribute__((vector_size(4 * UTIL_SIMD_LANES)));
typedef float util_floats __attribute__((vector_size(4 * UTIL_SIMD_LANES)));
typedef double util_doubles __attribute__((vector_size(8 * UTIL_SIMD_LANES)));
typedef uint16_t util_sixteen_shorts __attribute__((vector_size(32)));
typedef float util_four_floats __attribute__((vector_size(16), aligned(4)));

static ALWAYS_INLINE util_ints util_ints_all(int32_t value)
{
    return (util_ints){0} + value;
}

static ALWAYS_INLINE util_ints util_ints_load(const int32_t *values)
{
    util_ints vector;
    memcpy(&vector, values, sizeof(vector));
    return vector;
}

static ALWAYS_INLINE util_ints util_ints_select(util_ints mask, util_ints if_set, util_ints if_clear)
{
    return (mask & if_set) | (~mask & if_clear);
}

static ALWAYS_INLINE util_ints util_ints_min(util_ints a, util_ints b)
{
#ifdef __AVX2__
    return (util_ints)_mm256_min_epi32((__m256i)a, (__m256i)b);
#else
    return util_ints_select(a < b, a, b);
#endif
}

static ALWAYS_INLINE util_ints util_ints_max(util_ints a, util_ints b)
{
#ifdef __AVX2__
    return (util_ints)_mm256_max_epi32((__m256i)a, (__m256i)b);
#else
    return util_ints_select(a > b, a, b);
#endif
}

static ALWAYS_INLINE util_floats util_floats_all(float value)
{
    return (util_floats)util_ints_all((int32_t)util_float_bits(value));
}

/* These two give `b` on a NaN or a tie. */
static ALWAYS_INLINE util_floats util_floats_min(util_floats a, util_floats b)
{
#ifdef __AVX2__
    return _mm256_min_ps(a, b);
#elif defined(__x86_64__)
    return _mm_min_ps(a, b);
#else
    return (util_floats)util_ints_select(a < b, (util_ints)a, (util_ints)b);
#endif
}

static ALWAYS_INLINE util_floats util_floats_max(util_floats a, util_floats b)
{
#ifdef __AVX2__
    return _mm256_max_ps(a, b);
#elif defined(__x86_64__)
    return _mm_max_ps(a, b);
#else
    return (util_floats)util_ints_select(a > b, (util_ints)a, (util_ints)b);
#endif
}

/* A bit for each lane that is negative. */
static ALWAYS_INLINE uint32_t util_sign_bits(util_ints vector)
{
#ifdef __AVX2__
    return (uint32_t)_mm256_movemask_ps((__m256)vector);
#elif defined(__x86_64__)
    return (uint32_t)_mm_movemask_ps((__m128)vector);
#else
    util_ints bits = vector >> 31 & (util_ints){1, 2, 4, 8};
    return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
#endif
}

/* The same for two vectors of sixteen, the first in the low half. */
static ALWAYS_INLINE uint32_t util_short_sign_bits(util_sixteen_shorts first, util_sixteen_shorts second)
{
#ifdef __AVX2__
    __m256i bytes = _mm256_packs_epi16((__m256i)first, (__m256i)second);
    return (uint32_t)_mm256_movemask_epi8(_mm256_permute4x64_epi64(bytes, 0xd8));
#else
    static const util_sixteen_shorts weights = {1,   2,   4,    8,    16,   32,   64,    128,
                                                256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    first = (first >> 15) * weights;
    second = (second >> 15) * weights;
    uint16_t low = 0, high = 0;
    for (uint32_t i = 0; i < 16; i++) {
        low += first[i];
        high += second[i];
    }
    return low | (uint32_t)high << 16;
#endif
}

static ALWAYS_INLINE util_floats util_ints_to_floats(util_ints vector)
{
    return __builtin_convertvector(vector, util_floats);
}

static ALWAYS_INLINE util_floats util_floats_abs(util_floats vector)
{
    return (util_floats)((util_ints)vector & INT32_MAX);
}

static ALWAYS_INLINE util_doubles util_doubles_sqrt(util_doubles vector)
{
    double values[UTIL_SIMD_LANES];
    memcpy(values, &vector, sizeof(values));
    for (uint32_t i = 0; i < UTIL_SIMD_LANES; i++)
        values[i] = __builtin_sqrt(values[i]);
    memcpy(&vector, values, sizeof(values));
    return vector;
}

/* To nearest even, for magnitudes below 2^23. Other lanes get some value. */
static ALWAYS_INLINE util_ints util_floats_round(util_floats vector)
{
#ifdef __AVX2__
    return (util_ints)_mm256_cvtps_epi32((__m256)vector);
#else
    util_ints negative = (util_ints)vector >> 31;
    util_ints magnitude = (util_ints)(util_floats_abs(vector) + 0x1p23F) & 0x7fffff;
    return (magnitude ^ negative) - negative;
#endif
}

/* Transposes each square of four lanes by four vectors. */
static ALWAYS_INLINE void util_transpose_fours(util_floats v[4])
{
    util_floats low01 = __builtin_shufflevector(v[0], v[1], UTIL_EACH_FOUR(0, 4, 1, 5));
    util_floats high01 = __builtin_shufflevector(v[0], v[1], UTIL_EACH_FOUR(2, 6, 3, 7));
    util_floats low23 = __builtin_shufflevector(v[2], v[3], UTIL_EACH_FOUR(0, 4, 1, 5));
    util_floats high23 = __builtin_shufflevector(v[2], v[3], UTIL_EACH_FOUR(2, 6, 3, 7));
    v[0] = __builtin_shufflevector(low01, low23, UTIL_EACH_FOUR(0, 1, 4, 5));
    v[1] = __builtin_shufflevector(low01, low23, UTIL_EACH_FOUR(2, 3, 6, 7));
    v[2] = __builtin_shufflevector(high01, high23, UTIL_EACH_FOUR(0, 1, 4, 5));
    v[3] = __builtin_shufflevector(high01, high23, UTIL_EACH_FOUR(2, 3, 6, 7));
}

/* Lane i of column k is word k of rows[i]. */
static ALWAYS_INLINE void util_load_columns(const void *const rows[UTIL_SIMD_LANES], util_floats columns[4])
{
#pragma GCC unroll 4
    for (uint32_t i = 0; i < 4; i++) {
#ifdef __AVX2__
        columns[i] = (util_floats)_mm256_loadu2_m128(rows[i + 4], rows[i]);
#else
        columns[i] = *(const util_four_floats *)rows[i];
#endif
    }
    util_transpose_fours(columns);
}

/* The inverse, at an offset in each row. Where rows are the same, the last lane's words stay. */
static ALWAYS_INLINE void util_store_columns(void *const rows[UTIL_SIMD_LANES], size_t offset_bytes, util_floats a,
                                             util_floats b, util_floats c, util_floats d)
{
    util_floats v[4] = {a, b, c, d};
    util_transpose_fours(v);
#pragma GCC unroll 4
    for (uint32_t i = 0; i < 4; i++)
        *(util_four_floats *)((char *)rows[i] + offset_bytes) = __builtin_shufflevector(v[i], v[i], 0, 1, 2, 3);
#ifdef __AVX2__
#pragma GCC unroll 4
    for (uint32_t i = 0; i < 4; i++)
        *(util_four_floats *)((char *)rows[i + 4] + offset_bytes) = __builtin_shufflevector(v[i], v[i], 4, 5, 6, 7);
#endif
}

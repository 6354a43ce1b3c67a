/* Attributes, arithmetic on sizes, and sets of bits. */
#pragma once
#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)

/* Around the definition of a struct that is hashed or compared as bytes: the compiler refuses any hidden padding. */
#define UTIL_BYTES_BEGIN _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic error \"-Wpadded\"")
#define UTIL_BYTES_END _Pragma("GCC diagnostic pop")
/* Beside the place that narrows an enum into a key's field of so many bits. */
#define UTIL_ASSERT_FITS(largest, bits)                                                                                \
    static_assert((uint64_t)(largest) >> (bits) == 0, #largest " must fit its field")

#define ARRAY_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(x, low, high) MIN(MAX(x, low), high)
#define DIV_ROUND_UP(n, d) (((n) + (d) - 1) / (d))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

/* Runs the body with `index` at each set bit of `bits`, lowest first. */
#define UTIL_FOR_EACH_BIT(index, bits)                                                                                 \
    for (uint64_t index##_left = (bits), index = 0;                                                                    \
         index##_left && ((index) = (uint64_t)__builtin_ctzll(index##_left), true); index##_left &= index##_left - 1)

/* `alignment` is a power of two. */
static inline uint64_t util_align(uint64_t size, uint64_t alignment)
{
    return (size + alignment - 1) & ~(alignment - 1);
}

static inline bool util_is_power_of_two(uint64_t x)
{
    return x && !(x & (x - 1));
}

/* Rounds down; `x` is not zero. */
static inline uint32_t util_log2(uint64_t x)
{
    return 63 - (uint32_t)__builtin_clzll(x);
}

static inline uint32_t util_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

static inline float util_float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

static inline uint64_t util_double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

static inline double util_double_from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

/* IEEE binary16, rounding to nearest even. A NaN becomes quiet and keeps the top of its payload. */
uint16_t util_float_to_half(float value);
float util_half_to_float(uint16_t half);

#define UTIL_BITSET_WORDS(bit_count) DIV_ROUND_UP(bit_count, 64)

static inline bool util_bit_test(const uint64_t *set, uint32_t bit)
{
    return set[bit / 64] >> bit % 64 & 1;
}

static inline void util_bit_set(uint64_t *set, uint32_t bit)
{
    set[bit / 64] |= UINT64_C(1) << bit % 64;
}

/* How many bits below `bit` are set. */
static inline uint32_t util_bit_rank(const uint64_t *set, uint32_t bit)
{
    uint32_t rank = bit % 64 ? (uint32_t)__builtin_popcountll(set[bit / 64] << (64 - bit % 64)) : 0;
    for (uint32_t word = 0; word < bit / 64; word++)
        rank += (uint32_t)__builtin_popcountll(set[word]);
    return rank;
}

/* Rows of 16 words in the register file, as the widest vectors of the instruction set being built. */
#pragma once
#include "interp/bytecode.h"

#ifdef __AVX2__
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#endif

#ifdef __AVX512F__
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

enum { VECTOR_LANES = VECTOR_BYTES / 4, ROW_VECTORS = ABI_LANES / VECTOR_LANES, ROW_QUADS = ABI_LANES / 4 };

typedef uint32_t interp_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t interp_wide_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t interp_quad __attribute__((vector_size(16), aligned(1)));
typedef uint32_t interp_unaligned_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1)));

#define REGISTER(type, offset) ((type *)__builtin_assume_aligned(registers + (offset), INTERP_ROW_BYTES))
#define FOR_EACH_VECTOR(i) _Pragma("GCC unroll 4") for (uint32_t i = 0; (i) < ROW_VECTORS; (i)++)
#define FOR_EACH_QUAD(i) _Pragma("GCC unroll 4") for (size_t i = 0; (i) < ROW_QUADS; (i)++)
#define HANDLER(name) static const void *name(const void *at, uint8_t *registers)
#define NEXT(instr) interp_next(instr, sizeof(*(instr)), registers)

/* The indices of the lanes in one of a row's vectors. */
static ALWAYS_INLINE interp_vector row_lane_indices(uint32_t vector)
{
    static const uint32_t indices[ABI_LANES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return ((const interp_unaligned_vector *)indices)[vector];
}

static ALWAYS_INLINE void row_fill(interp_vector *row, uint32_t value)
{
    FOR_EACH_VECTOR(i)
        row[i] = (interp_vector){0} + value;
}

static ALWAYS_INLINE void row_fill_pattern(interp_vector *row, uint64_t pattern)
{
    FOR_EACH_VECTOR(i)
        row[i] = (interp_vector)((interp_wide_vector){0} + pattern);
}

/* A register of 64-bit values, which is two rows. */
static ALWAYS_INLINE void row_fill_wide(interp_vector *rows, uint64_t value)
{
    row_fill_pattern(rows, value);
    row_fill_pattern(rows + ROW_VECTORS, value);
}

static ALWAYS_INLINE void row_copy(void *to, const void *from)
{
    FOR_EACH_VECTOR(i)
        ((interp_unaligned_vector *)to)[i] = ((const interp_unaligned_vector *)from)[i];
}

static ALWAYS_INLINE uint32_t vector_lane_bits(interp_vector mask)
{
#ifdef __AVX512F__
    return _mm512_movepi32_mask((__m512i)mask);
#elif defined(__AVX2__)
    return (uint32_t)_mm256_movemask_ps((__m256)mask);
#elif defined(__SSE2__)
    return (uint32_t)_mm_movemask_ps((__m128)mask);
#else
    mask &= (interp_vector){1, 2, 4, 8};
    return mask[0] | mask[1] | mask[2] | mask[3];
#endif
}

static ALWAYS_INLINE uint32_t row_lane_bits(const interp_vector *mask)
{
    uint32_t bits = 0;
    FOR_EACH_VECTOR(i)
        bits |= vector_lane_bits(mask[i]) << (i * VECTOR_LANES);
    return bits;
}

/* The vocabulary of the last column of ops.def, and the macros that instantiate a row for each of its types.
 *
 * IR_INSTANCES_<family>(X, ...) expands to X(type, ...) for each type of the family. Inside X, IR_DECLARE_T(type)
 * brings T, `bits` and `ones` into scope, and IR_C_<column> is the C type of a result or source column. */
#pragma once
#include "util/base.h"
#include <math.h>

#define IR_INSTANCES_ONE(X, ...) X(U32, __VA_ARGS__)
#define IR_INSTANCES_INT(X, ...) X(U32, __VA_ARGS__) X(U64, __VA_ARGS__)
#define IR_INSTANCES_FLOAT(X, ...) X(F32, __VA_ARGS__) X(F64, __VA_ARGS__)
#define IR_INSTANCES_BITS(X, ...) X(BOOL, __VA_ARGS__) IR_INSTANCES_INT(X, __VA_ARGS__)
#define IR_INSTANCES_ANY(X, ...) IR_INSTANCES_BITS(X, __VA_ARGS__) IR_INSTANCES_FLOAT(X, __VA_ARGS__)

#define IR_C_NONE char
#define IR_C_BOOL bool
#define IR_C_U32 uint32_t
#define IR_C_U64 uint64_t
#define IR_C_F32 float
#define IR_C_F64 double
#define IR_C_T T

#define IR_DECLARE_T(type)                                                                                             \
    typedef IR_C_##type T __attribute__((unused));                                                                     \
    __attribute__((unused)) const uint32_t bits = 8 * sizeof(T);                                                       \
    __attribute__((unused)) const T ones = (T) - 1

#define SIGNED(x) _Generic(x, uint32_t: (int32_t)(x), uint64_t: (int64_t)(x))
#define MATH(name, x) _Generic(x, float: name##f, double: name)
#define LOW(x) ((x) & 0xffffU)
#define HIGH(x) ((x) >> 16)
#define SLOW(x) ((int32_t)(int16_t)(x))
#define SHIGH(x) ((int32_t)(x) >> 16)
#define HALVES(low, high) (((uint32_t)(low) & 0xffffU) | (uint32_t)(high) << 16)

static inline uint32_t ir_addsat8_value(uint32_t a, uint32_t b)
{
    uint32_t result = 0;
    for (uint32_t shift = 0; shift < 32; shift += 8)
        result |= MIN((a >> shift & 255) + (b >> shift & 255), 255U) << shift;
    return result;
}

static inline uint32_t ir_permute8_value(uint32_t a, uint32_t b)
{
    uint32_t result = 0;
    for (uint32_t shift = 0; shift < 32; shift += 8)
        result |= (b >> shift & 0x80 ? 0 : a >> 8 * (b >> shift & 3) & 255) << shift;
    return result;
}

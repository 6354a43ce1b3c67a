/* Conversions between binary32 and binary16 in integers, so that no floating-point state affects them. */
#include "util/base.h"

static uint32_t shift_to_nearest_even(uint32_t value, uint32_t shift)
{
    return (value + (1U << (shift - 1)) - 1 + (value >> shift & 1)) >> shift;
}

uint16_t util_float_to_half(float value)
{
    uint32_t bits = util_float_bits(value);
    uint32_t magnitude = bits & 0x7fffffff, exponent = magnitude >> 23, half = 0;
    if (magnitude > 0x7f800000)
        half = 0x7e00 | (magnitude >> 13 & 0x1ff);
    else if (exponent > 112)
        half = MIN(shift_to_nearest_even(magnitude - (112U << 23), 13), 0x7c00U);
    else if (exponent >= 102)
        half = shift_to_nearest_even(0x800000 | (magnitude & 0x7fffff), 126 - exponent);
    return (uint16_t)((bits >> 16 & 0x8000) | half);
}

float util_half_to_float(uint16_t half)
{
    uint32_t sign = (half & 0x8000U) << 16, magnitude = half & 0x7fffU;
    if (magnitude >= 0x7c00)
        return util_float_from_bits(sign | 0x7f800000 | magnitude << 13 | (magnitude > 0x7c00 ? 0x400000 : 0));
    if (magnitude >= 0x400)
        return util_float_from_bits(sign | ((magnitude << 13) + (112U << 23)));
    return util_float_from_bits(sign | util_float_bits((float)magnitude * 0x1p-24F));
}

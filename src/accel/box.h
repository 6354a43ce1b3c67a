/* Boxes with a corner in each of two vectors. The fourth lanes are not coordinates. Private to the room. */
#pragma once
#include "util/base.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

typedef float accel_floats __attribute__((vector_size(16)));
typedef int32_t accel_ints __attribute__((vector_size(16)));

struct accel_box {
    accel_floats low, high;
};

/* These two give `b` on a NaN or a tie, on every processor. */
static ALWAYS_INLINE accel_floats accel_min(accel_floats a, accel_floats b)
{
#ifdef __x86_64__
    return _mm_min_ps(a, b);
#else
    return (accel_floats)(((a < b) & (accel_ints)a) | (~(a < b) & (accel_ints)b));
#endif
}

static ALWAYS_INLINE accel_floats accel_max(accel_floats a, accel_floats b)
{
#ifdef __x86_64__
    return _mm_max_ps(a, b);
#else
    return (accel_floats)(((a > b) & (accel_ints)a) | (~(a > b) & (accel_ints)b));
#endif
}

static ALWAYS_INLINE accel_floats accel_all(float value)
{
    return (accel_floats){value, value, value, value};
}

/* With zero in the fourth lane. */
static ALWAYS_INLINE accel_floats accel_point(accel_floats vector)
{
    return (accel_floats)((accel_ints)vector & (accel_ints){-1, -1, -1, 0});
}

static ALWAYS_INLINE struct accel_box accel_no_box(void)
{
    return (struct accel_box){accel_point(accel_all(__builtin_inff())), accel_point(accel_all(-__builtin_inff()))};
}

/* A NaN in `other` changes nothing. */
static ALWAYS_INLINE struct accel_box accel_join(struct accel_box box, struct accel_box other)
{
    return (struct accel_box){accel_min(other.low, box.low), accel_max(other.high, box.high)};
}

static ALWAYS_INLINE struct accel_box accel_grow(struct accel_box box, accel_floats point)
{
    return accel_join(box, (struct accel_box){point, point});
}

/* Half of it, which serves as well. */
static ALWAYS_INLINE float accel_area(struct accel_box box)
{
    const accel_floats size = box.high - box.low;
    return size[0] * (size[1] + size[2]) + size[1] * size[2];
}

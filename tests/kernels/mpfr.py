"""Exact values of mathematical functions, from MPFR 4.2 or later."""

import ctypes
import functools
import math

import kit
import tap

PRECISION_BITS = 160
TO_NEAREST = 0
RESULT, ERROR, *OPERANDS = ((ctypes.c_uint64 * 4)() for _ in range(5))


@functools.cache
def library() -> ctypes.CDLL:
    kit.need_library("libmpfr.so.6")
    loaded = ctypes.CDLL("libmpfr.so.6")
    if not hasattr(loaded, "mpfr_sinpi"):
        tap.skip("MPFR is older than 4.2")
    loaded.mpfr_get_d.restype = ctypes.c_double
    for number in (RESULT, ERROR, *OPERANDS):
        loaded.mpfr_init2(number, ctypes.c_long(PRECISION_BITS))
    return loaded


def evaluate(function: str, *arguments: float) -> float:
    """The nearest double; ulps_from() then has the exact value. An int argument is passed as a C long."""
    passed: list[object] = []
    for operand, argument in zip(OPERANDS, arguments, strict=False):
        if isinstance(argument, float):
            library().mpfr_set_d(operand, ctypes.c_double(argument), TO_NEAREST)
        passed.append(operand if isinstance(argument, float) else ctypes.c_long(argument))
    if function == "lgamma":
        passed.insert(0, ctypes.byref(ctypes.c_int()))
    getattr(library(), "mpfr_" + function)(RESULT, *passed, TO_NEAREST)
    return float(library().mpfr_get_d(RESULT, TO_NEAREST))


def ulps_from(actual: float, nearest: float, mantissa_bits: int, least_exponent: int) -> float:
    """How far a finite number is from the last exact value, in units in the last place of that."""
    exponent = max(math.frexp(nearest)[1] - mantissa_bits, least_exponent) if nearest else least_exponent
    library().mpfr_sub_d(ERROR, RESULT, ctypes.c_double(actual), TO_NEAREST)
    library().mpfr_mul_2si(ERROR, ERROR, ctypes.c_long(-exponent), TO_NEAREST)
    return abs(float(library().mpfr_get_d(ERROR, TO_NEAREST)))

"""Exact values of mathematical functions, from MPFR 4.2 or later."""

import ctypes
import math

LIBRARY = ctypes.CDLL("libmpfr.so.6")
LIBRARY.mpfr_get_d.restype = ctypes.c_double
PRECISION_BITS = 160
TO_NEAREST = 0


def new_number() -> ctypes.Array[ctypes.c_uint64]:
    number = (ctypes.c_uint64 * 4)()
    LIBRARY.mpfr_init2(number, ctypes.c_long(PRECISION_BITS))
    return number


RESULT, ERROR, *OPERANDS = (new_number() for _ in range(5))


def evaluate(function: str, *arguments: float) -> float:
    """The nearest double; ulps_from() then has the exact value. An int argument is passed as a C long."""
    passed: list[object] = []
    for operand, argument in zip(OPERANDS, arguments, strict=False):
        if isinstance(argument, float):
            LIBRARY.mpfr_set_d(operand, ctypes.c_double(argument), TO_NEAREST)
        passed.append(operand if isinstance(argument, float) else ctypes.c_long(argument))
    if function == "lgamma":
        passed.insert(0, ctypes.byref(ctypes.c_int()))
    getattr(LIBRARY, "mpfr_" + function)(RESULT, *passed, TO_NEAREST)
    return float(LIBRARY.mpfr_get_d(RESULT, TO_NEAREST))


def ulps_from(actual: float, nearest: float, mantissa_bits: int, least_exponent: int) -> float:
    """How far a finite number is from the last exact value, in units in the last place of that."""
    exponent = max(math.frexp(nearest)[1] - mantissa_bits, least_exponent) if nearest else least_exponent
    LIBRARY.mpfr_sub_d(ERROR, RESULT, ctypes.c_double(actual), TO_NEAREST)
    LIBRARY.mpfr_mul_2si(ERROR, ERROR, ctypes.c_long(-exponent), TO_NEAREST)
    return abs(float(LIBRARY.mpfr_get_d(ERROR, TO_NEAREST)))

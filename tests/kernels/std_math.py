"""OpenCL.std's math and common functions: against MPFR within the specification's bounds, or exactly."""

import itertools
import math
import os
import random
import struct
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import kit
import mpfr

from opencl import Launch

RANDOM_COUNT = int(os.environ.get("TEST_MATH_SAMPLES", "600"))
INF, NAN = math.inf, math.nan


@dataclass
class Type:
    name: str
    code: str
    mantissa_bits: int
    least_exponent: int
    largest: float

    def round(self, x: float) -> float:
        return kit.as_float(x) if self.code == "f" else x


FLOAT = Type("float", "f", 24, -149, float.fromhex("0x1.fffffep127"))
DOUBLE = Type("double", "d", 53, -1074, float.fromhex("0x1.fffffffffffffp1023"))

# The bound in ULPs, from "Relative Error as ULPs". MPFR's function has the same name unless it is listed below.
UNARY = {
    **dict.fromkeys(["cbrt", "log1p", "rsqrt"], 2),
    **dict.fromkeys("exp exp2 exp10 expm1 log log2 log10".split(), 3),
    **dict.fromkeys("acos acosh asin asinh cos cosh cospi sin sinh sinpi".split(), 4),
    **dict.fromkeys("acospi asinpi atan atanh atanpi tan tanh".split(), 5),
    **dict.fromkeys(["erf", "erfc", "tgamma", "lgamma"], 16),
    "tanpi": 6,
    "sqrt": 0.5,
}
BINARY = {"atan2": 6, "atan2pi": 6, "hypot": 4, "pow": 16, "powr": 16, "fmod": 0, "remainder": 0, "fdim": 0.5}
WITH_INTEGER = {"pown": 16, "rootn": 16, "ldexp": 0.5}
MPFR_NAMES = {"rsqrt": "rec_sqrt", "tgamma": "gamma", "fdim": "dim", "pown": "pow_si", "rootn": "rootn_si"}
MPFR_NAMES |= {"ldexp": "mul_2si", "divide": "div", "recip": "pow_si"}
ROUGH = "cos divide exp exp2 exp10 log log2 log10 powr recip rsqrt sin sqrt tan".split()
ROUGH_BOUND = 8192


def edge_values(t: Type) -> list[float]:
    epsilon, smallest = 2.0 ** (1 - t.mantissa_bits), 2.0**t.least_exponent
    values = [0, smallest, smallest / epsilon, 1e-20, 0.25, 0.5 - epsilon / 4, 0.5, 1 - epsilon / 2, 1, 1 + epsilon]
    values += [1.5, 2, 2.5, 3, 8, 27.2, 35.04, 88.7, 103, 171.6, 709.7, 710.4, 745, 1 / epsilon + 1, 1e22]
    values += [math.pi / 2, math.pi, math.ldexp(6381956970095103, 797), t.largest, INF]
    return [NAN, *(t.round(sign * float(x)) for x in values for sign in (1, -1))]


def random_value(rng: random.Random, t: Type) -> float:
    kind = rng.randrange(6)
    if kind == 0:
        return float(struct.unpack(t.code, rng.randbytes(struct.calcsize(t.code)))[0])
    if kind == 1:
        return t.round(1 + rng.uniform(-1, 1) * 2.0 ** -rng.randrange(t.mantissa_bits))
    return t.round(rng.uniform(-1, 1) * (1, 4, 2.0 ** rng.randrange(-30, 30), 2.0 ** rng.randrange(11))[kind - 2])


def operands(t: Type, name: str, count: int) -> list[tuple[Any, ...]]:
    """Three for each case, of which the first `count` matter."""
    rng, edges = random.Random(name), edge_values(t)
    cases: list[tuple[Any, ...]] = list(itertools.product(edges, edges if count > 1 else [1.0], [0.75]))
    cases += [tuple(random_value(rng, t) for _ in range(3)) for _ in range(RANDOM_COUNT)]
    if name.startswith("pow"):  # With results all over the range, where the error is largest.
        bases = [abs(x) for x, _, _ in cases[-RANDOM_COUNT:] if 0 < abs(x) < INF and abs(x) != 1]
        cases += [(x, t.round(rng.uniform(-1, 1) * math.log(t.largest) / math.log(x)), 0.0) for x in bases]
    if name in WITH_INTEGER:
        cases = [(x, int(y) if abs(y) < 2**24 else rng.randrange(-9, 9), z) for x, y, z in cases]
    return cases


def by_magnitude(choose: Callable[..., float]) -> Callable[[Type, float, float], float]:
    return lambda _, x, y: choose((v for v in (x, y) if v == v), key=lambda v: (abs(v), v), default=NAN)


def whole(function: Callable[[float], int]) -> Callable[[Type, float], float]:
    return lambda _, x: math.copysign(function(x), x) if math.isfinite(x) else x


def next_after(t: Type, x: float, y: float) -> float:
    if t is DOUBLE or x == y or math.isnan(x) or math.isnan(y):
        return math.nextafter(x, y)
    if x == 0:
        return math.copysign(2.0**t.least_exponent, y)
    bits = struct.unpack("I", struct.pack("f", x))[0] + (1 if (x < y) == (x > 0) else -1)
    return float(struct.unpack("f", struct.pack("I", bits))[0])


def fraction(t: Type, x: float) -> float:
    if x == 0 or not math.isfinite(x):
        return x if math.isnan(x) else math.copysign(0, x)
    return min(t.round(x - math.floor(x)), 1 - 2.0**-t.mantissa_bits)


def quotient_bits(_: Type, x: float, y: float) -> float:
    if not math.isfinite(x) or not math.isfinite(y) or y == 0:
        return 0.0
    return float(abs(round(Fraction(x) / Fraction(y))) % 128 * (-1 if (x < 0) != (y < 0) else 1))


def gamma_sign(_: Type, x: float) -> float:
    if x <= 0 and (x == -INF or x == math.floor(x)):
        return 0.0
    return -1.0 if x < 0 and math.floor(x) % 2 else 1.0


def exponent(x: float, of_zero: float, of_rest: float) -> float:
    return of_zero if x == 0 else float(math.frexp(x)[1] - 1) if math.isfinite(x) else of_rest


# Expressions in x, y, a number `out` and an integer `n`, and their exact values. Adding zero hides a zero's sign.
EXACT: dict[str, Callable[..., float]] = {
    "ceil(x)": whole(math.ceil),
    "floor(x)": whole(math.floor),
    "trunc(x)": whole(math.trunc),
    "rint(x)": whole(round),
    "round(x)": whole(lambda x: math.floor(abs(Fraction(x)) + Fraction(1, 2))),
    "fabs(x)": lambda _, x: abs(x),
    "sign(x)": lambda _, x: 0.0 if math.isnan(x) else math.copysign(x != 0, x),
    "logb(x)": lambda _, x: exponent(x, -INF, abs(x)),
    "ilogb(x)": lambda t, x: t.round(exponent(x, -(2.0**31), 2.0**31 - 1)),
    "fract(x, &out)": fraction,
    "(fract(x, &out), out)": whole(math.floor),
    "modf(x, &out)": lambda _, x: math.modf(x)[0],
    "(modf(x, &out), out)": lambda _, x: math.modf(x)[1],
    "frexp(x, &n)": lambda _, x: math.frexp(x)[0],
    "(frexp(x, &n), n)": lambda _, x: float(math.frexp(x)[1]),
    "(lgamma_r(x, &n), isnan(x) ? 1 : n)": gamma_sign,
    "nan((U)(x > 0))": lambda _, x: NAN,
    "sincos(x, &out) - sin(x) + (out - cos(x))": lambda _, x: 0.0 if math.isfinite(x) else NAN,
    "(remquo(x, y, &n), n % 128)": quotient_bits,
    "copysign(x, isnan(y) ? 1 : y)": lambda _, x, y: math.copysign(x, 1 if math.isnan(y) else y),
    "nextafter(x, y)": next_after,
    "fmax(x, y) + 0": lambda _, x, y: max((v for v in (x, y) if v == v), default=NAN) + 0,
    "fmin(x, y) + 0": lambda _, x, y: min((v for v in (x, y) if v == v), default=NAN) + 0,
    "maxmag(x, y) + 0": lambda t, x, y: by_magnitude(max)(t, x, y) + 0,
    "minmag(x, y) + 0": lambda t, x, y: by_magnitude(min)(t, x, y) + 0,
}

# These are defined for moderate numbers only, by a formula.
COMMON: dict[str, Callable[[float, float, float], float]] = {
    "clamp(x, y, y + z)": lambda x, y, z: min(max(x, y), y + z),
    "max(x, y)": lambda x, y, z: max(x, y),
    "min(x, y)": lambda x, y, z: min(x, y),
    "degrees(x)": lambda x, y, z: math.degrees(x),
    "radians(x)": lambda x, y, z: math.radians(x),
    "mad(x, y, z)": lambda x, y, z: x * y + z,
    "mix(x, y, z)": lambda x, y, z: x + (y - x) * z,
    "step(x, y)": lambda x, y, z: float(y >= x),
    "smoothstep(y, y + z + 1, x)": lambda x, y, z: (u := min(max((x - y) / (z + 1), 0), 1)) * u * (3 - 2 * u),
}


def rough_call(name: str) -> str:
    return f"{name}(x, y)" if name.endswith(("divide", "powr")) else f"{name}(x)"


def expressions(t: Type) -> list[str]:
    calls = [f"{name}(x)" for name in UNARY] + [f"{name}(x, y)" for name in BINARY]
    calls += [f"{name}(x, (int)y)" for name in WITH_INTEGER] + ["fma(x, y, z)", *EXACT, *COMMON]
    return calls + [rough_call(prefix + name) for prefix in ("half_", "native_") for name in ROUGH if t is FLOAT]


class Functions:
    """A module with a kernel for each expression."""

    def __init__(self, folder: Path, t: Type) -> None:
        self.type, self.expressions = t, expressions(t)
        source = f"typedef {t.name} T; typedef {'uint' if t is FLOAT else 'ulong'} U;\n" + "".join(
            f"kernel void k{index}(global T *results, global T *in) {{ in += 3 * get_global_id(0); int n;"
            f" T x = in[0], y = in[1], z = in[2], out; results[get_global_id(0)] = {expression}; }}\n"
            for index, expression in enumerate(self.expressions)
        )
        self.module = kit.build(folder, source, "-O0")

    def run(self, expression: str, cases: list[tuple[Any, ...]]) -> Any:
        padded = cases + cases[:1] * (-len(cases) % 64)
        arguments = [array(self.type.code, [0] * len(padded)), array(self.type.code, itertools.chain(*padded))]
        return kit.run(self.module, Launch(f"k{self.expressions.index(expression)}", arguments, [len(padded)]))[
            : len(cases)
        ]

    def check_bound(self, name: str, expression: str, cases: list[tuple[Any, ...]], bound: float) -> None:
        t = self.type
        count = expression.count(",") + 1
        for actual, case in zip(self.run(expression, cases), cases, strict=True):
            nearest = mpfr.evaluate(MPFR_NAMES.get(name, name), *case[:count], *[-1] * (name == "recip"))
            if name == "rsqrt" and case[0] == 0:
                nearest = math.copysign(INF, case[0])
            if name == "powr" and any(map(math.isnan, case[:2])):
                nearest = NAN
            what = f"{t.name} {expression} at {case[:count]} is {actual!r}, not {nearest!r}"
            if not math.isfinite(t.round(nearest)) or not math.isfinite(actual) or nearest == 0 == actual:
                assert repr(actual) == repr(t.round(nearest)), what
            elif name == "lgamma" and abs(nearest) < 1:  # It has no bound, and near its zeros, no relative accuracy.
                assert abs(actual - nearest) < bound * 2.0**-t.mantissa_bits, what
            else:
                error = mpfr.ulps_from(actual, nearest, t.mantissa_bits, t.least_exponent)
                assert error <= bound, f"{what}: {error:.2f} ULPs"


def check_type(folder: Path, t: Type) -> set[int]:
    functions = Functions(folder, t)
    for names, call in ((UNARY, "{}(x)"), (BINARY, "{}(x, y)"), (WITH_INTEGER, "{}(x, (int)y)")):
        for name, bound in names.items():
            functions.check_bound(name, call.format(name), operands(t, name, call.count(",") + 1), bound)
    functions.check_bound("fma", "fma(x, y, z)", operands(t, "fma", 3), 0.5)

    for expression, reference in EXACT.items():
        count = 2 if "y" in expression else 1
        cases = operands(t, expression, count)
        expected = (reference(t, *case[:count]) for case in cases)
        kit.expect_all(f"{t.name} {expression}", functions.run(expression, cases), expected, cases)

    rng = random.Random(0)
    moderate = [tuple(t.round(rng.uniform(low, 1)) for low in (-1, -1, 0)) for _ in range(64)]
    for expression, formula in COMMON.items():
        for actual, case in zip(functions.run(expression, moderate), moderate, strict=True):
            wanted = formula(*case)
            assert abs(actual - wanted) <= 2.0 ** (3 - t.mantissa_bits) * max(abs(wanted), 1), (expression, case)

    positive = [tuple(t.round(rng.uniform(0.1, 0.9)) for _ in range(3)) for _ in range(64)]
    for prefix, name in itertools.product(("half_", "native_"), ROUGH if t is FLOAT else []):
        functions.check_bound(name, rough_call(prefix + name), positive, ROUGH_BOUND)
    return kit.extended_instructions(functions.module)


def check_floats(folder: Path) -> set[int]:
    return check_type(folder, FLOAT)


def check_doubles(folder: Path) -> set[int]:
    return check_type(folder, DOUBLE)

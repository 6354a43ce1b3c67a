#!/usr/bin/env python3
"""Works out the constants and series of the precise functions, with many more digits than a double has."""

import decimal
import math
import sys
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

decimal.getcontext().prec = 450

TWO_OVER_PI_WORDS = 39
ERFC_PIVOT = Decimal("3.75")
ERFC_END = 28
ERFC_TERMS = 24


def series(term: Callable[[int], Decimal]) -> Decimal:
    total, n = Decimal(0), 0
    while (grown := total + term(n)) != total:
        total, n = grown, n + 1
    return total


def atan(x: Decimal) -> Decimal:
    halved = x / (1 + (1 + x * x).sqrt())
    return 2 * series(lambda n: (-1) ** n * halved ** (2 * n + 1) / (2 * n + 1)) if x else x


PI = 4 * atan(Decimal(1))


def scaled_erfc(x: Decimal) -> Decimal:
    """erfc(x) * e^(x^2). The series cancels 340 digits at the end of the range."""
    total, term, n = Decimal(0), x, 0
    while total + term != total:
        total, n = total + term, n + 1
        term *= 2 * x * x / (2 * n + 1)
    return (x * x).exp() - 2 * total / PI.sqrt()


def interpolate(function: Callable[[Decimal], Decimal], low: float, high: float, count: int) -> list[Decimal]:
    """The polynomial through Chebyshev's nodes, which are rounded so that libm has no say in the result."""
    nodes = [
        Decimal(f"{(low + high + (high - low) * math.cos(math.pi * (i + 0.5) / count)) / 2:.6f}") for i in range(count)
    ]
    differences = [function(node) for node in nodes]
    for order in range(1, count):
        for i in reversed(range(order, count)):
            differences[i] = (differences[i] - differences[i - 1]) / (nodes[i] - nodes[i - order])
    result: list[Decimal] = []
    for node, difference in zip(reversed(nodes), reversed(differences), strict=True):
        result = [lower - node * same for lower, same in zip([difference, *result], [*result, Decimal(0)], strict=True)]
    return result


def erfc_fit() -> list[Decimal]:
    def target(t: Decimal) -> Decimal:
        x = ERFC_PIVOT * (1 + t) / (1 - t)
        return (1 + 2 * x) * scaled_erfc(x)

    return interpolate(target, -1, float((ERFC_END - ERFC_PIVOT) / (ERFC_END + ERFC_PIVOT)), ERFC_TERMS)


def stirling_series(count: int) -> list[Fraction]:
    bernoulli = [Fraction(1)]
    for m in range(1, 2 * count + 1):
        bernoulli.append(-sum((math.comb(m + 1, k) * bernoulli[k] for k in range(m)), Fraction(0)) / (m + 1))
    return [bernoulli[2 * k] / (2 * k * (2 * k - 1)) for k in range(1, count + 1)]


def split(value: Decimal, count: int = 2) -> list[float]:
    return [float(value), *split(value - Decimal(float(value)), count - 1)] if count else []


def braces(values: Iterable[Decimal | Fraction | float]) -> str:
    return "{" + ", ".join(float(value).hex() for value in values) + "}"


def main() -> None:
    constants = {
        "PI": PI,
        "LN_2": Decimal(2).ln(),
        "LN_10": Decimal(10).ln(),
        "LOG2_E": 1 / Decimal(2).ln(),
        "LOG10_E": 1 / Decimal(10).ln(),
        "TWO_THIRDS": Decimal(2) / 3,
        "LN_SQRT_2_PI": (2 * PI).ln() / 2,
    }
    lists: dict[str, Iterable[Decimal | Fraction | float]] = {
        "HALF_PI_PARTS": split(PI / 2, 3),
        "ATAN_OF_QUARTERS": [part for i in range(5) for part in split(atan(Decimal(i) / 4))],
        # Each series starts after its leading terms, which the code adds apart.
        "EXP_SERIES": [Fraction(1, math.factorial(n)) for n in range(2, 14)],
        "ATANH_SERIES": [Fraction(2, 2 * n + 1) for n in range(1, 13)],
        "SIN_SERIES": [Fraction((-1) ** n, math.factorial(2 * n + 1)) for n in range(1, 9)],
        "COS_SERIES": [Fraction((-1) ** n, math.factorial(2 * n)) for n in range(1, 9)],
        "ATAN_SERIES": [Fraction((-1) ** n, 2 * n + 1) for n in range(1, 12)],
        "ERF_SERIES": [2 / PI.sqrt() * (-1) ** n / (math.factorial(n) * (2 * n + 1)) for n in range(18)],
        "ERFC_FIT": erfc_fit(),
        "STIRLING_SERIES": stirling_series(8),
    }
    bits = int(2 / PI * 2 ** (32 * (TWO_OVER_PI_WORDS - 2)))
    words = (hex(bits >> 32 * i & 0xFFFFFFFF) for i in reversed(range(TWO_OVER_PI_WORDS)))

    lines = ["/* Generated. */", "#pragma once"]
    for name, x in constants.items():
        lines.append(f"#define OPENCL_{name} ((struct opencl_wide_constant){braces(split(x))})")
    lines += (f"#define OPENCL_{name} {braces(values)}" for name, values in lists.items())
    lines += [f"#define OPENCL_ERFC_PIVOT {ERFC_PIVOT}", f"#define OPENCL_ERFC_END {ERFC_END}"]
    lines += ["#define OPENCL_TWO_OVER_PI_WORDS {" + ", ".join(words) + "}", ""]
    Path(sys.argv[1]).write_text("\n".join(lines))


if __name__ == "__main__":
    main()

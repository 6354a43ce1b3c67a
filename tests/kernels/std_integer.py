"""OpenCL.std's integer functions, and conversions, against Python's integers and fractions."""

import itertools
import math
import random
import struct
from array import array
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import kit

from opencl import Launch

# The bits, and whether there is a sign.
TYPES = {
    prefix + name: (bits, not prefix)
    for name, bits in (("char", 8), ("short", 16), ("int", 32), ("long", 64))
    for prefix in ("", "u")
}
ROUNDINGS: dict[str, Callable[[Fraction], int]] = {"rte": round, "rtz": math.trunc, "rtp": math.ceil, "rtn": math.floor}


def references(bits: int, signed: bool) -> dict[str, Callable[[int, int, int], int]]:
    """A result is compared in the width of its operands, where the sign of its type makes no difference."""

    def unsigned(x: int) -> int:
        return kit.wrap(x, bits, False)

    table: dict[str, Callable[[int, int, int], int]] = {
        "abs(x)": lambda x, y, z: abs(x),
        "abs_diff(x, y)": lambda x, y, z: abs(x - y),
        "add_sat(x, y)": lambda x, y, z: kit.clamp(x + y, bits, signed),
        "sub_sat(x, y)": lambda x, y, z: kit.clamp(x - y, bits, signed),
        "hadd(x, y)": lambda x, y, z: x + y >> 1,
        "rhadd(x, y)": lambda x, y, z: x + y + 1 >> 1,
        "clamp(x, min(y, z), max(y, z))": lambda x, y, z: sorted([x, y, z])[1],
        "clz(x)": lambda x, y, z: bits - unsigned(x).bit_length(),
        "ctz(x)": lambda x, y, z: (x & -x).bit_length() - 1 if x else bits,
        "popcount(x)": lambda x, y, z: unsigned(x).bit_count(),
        "mul_hi(x, y)": lambda x, y, z: x * y >> bits,
        "mad_hi(x, y, z)": lambda x, y, z: (x * y >> bits) + z,
        "mad_sat(x, y, z)": lambda x, y, z: kit.clamp(x * y + z, bits, signed),
        "rotate(x, y)": lambda x, y, z: unsigned(x) << y % bits | unsigned(x) >> bits - y % bits,
        "bitselect(x, y, z)": lambda x, y, z: x & ~z | y & z,
        "select(x, y, z)": lambda x, y, z: y if z else x,
        "select((V)x, (V)y, (V)z).y": lambda x, y, z: y if z >> bits - 1 else x,
    }
    if bits < 64:
        table[f"upsample(x, (U)y) >> {bits // 2}"] = lambda x, y, z: (x << bits | unsigned(y)) >> bits // 2
    if bits == 32:
        table["mul24(x >> 8, y >> 8)"] = lambda x, y, z: (x >> 8) * (y >> 8)
        table["mad24(x >> 8, y >> 8, z)"] = lambda x, y, z: (x >> 8) * (y >> 8) + z
    return table


def samples(name: str, random_count: int) -> list[int]:
    bits, signed = TYPES[name]
    rng = random.Random(name)
    values = [0, 1, -1, -2, 1 << bits - 1, (1 << bits - 1) - 1]
    values += [rng.getrandbits(rng.randint(1, bits)) * rng.choice((1, -1)) for _ in range(random_count)]
    return [kit.wrap(x, bits, signed) for x in values]


def kernel(name: str, operand: str, result: str, expressions: list[str], prelude: str = "") -> str:
    stores = "".join(f"results[{i}] = {expression};\n" for i, expression in enumerate(expressions))
    return (
        f"kernel void {name}(global {result} *results, global {operand} *in) {{ {prelude}\n"
        f"in += 3 * get_global_id(0); results += {len(expressions)} * get_global_id(0);\n"
        f"{operand} x = in[0], y = in[1], z = in[2];\n{stores}}}\n"
    )


def check_integers(folder: Path) -> set[int]:
    source = "".join(
        kernel(
            f"of_{name}",
            "long",
            "long",
            [*references(*TYPES[name])],
            f"typedef {name}2 V; typedef u{name.removeprefix('u')} U;",
        ).replace("long x =", f"{name} x =")
        for name in TYPES
    )
    module = kit.build(folder, source, "-O0")
    for name, (bits, signed) in TYPES.items():
        table, cases = references(bits, signed), [*itertools.product(samples(name, 6), repeat=3)]
        inputs = array("q", (kit.wrap(x, 64, True) for case in cases for x in case))
        results = kit.run(
            module, Launch(f"of_{name}", [array("q", [0] * len(cases) * len(table)), inputs], [len(cases)])
        )
        for index, (expression, reference) in enumerate(table.items()):
            actual = (x % (1 << bits) for x in results[index :: len(table)])
            kit.expect_all(f"{name} {expression}", actual, (reference(*case) % (1 << bits) for case in cases), cases)
    return kit.extended_instructions(module)


def round_to_float(x: float, code: str, rounding: str) -> float:
    """To the format that `struct` has this code for."""
    mantissa_bits, least, end = {"e": (11, -24, 16), "f": (24, -149, 128), "d": (53, -1074, 1024)}[code]
    if x == 0 or not math.isfinite(x):
        return float(x)
    exponent = abs(x).bit_length() if isinstance(x, int) else math.frexp(x)[1]
    unit = Fraction(2) ** max(exponent - mantissa_bits, least)
    rounded = abs(ROUNDINGS[rounding](Fraction(x) / unit) * unit)
    if rounded >= 2**end:
        away = rounding in ("rte", "rtp" if x > 0 else "rtn")
        return math.copysign(math.inf if away else 2**end - 2 ** (end - mantissa_bits), x)
    return math.copysign(rounded, x)


def float_samples(code: str) -> list[float]:
    rng = random.Random(code)
    values = [0, 0.5, 1.5, 2.5, 127.5, 255.5, 65504, 65520, 2.0**31, 2.0**32, 2.0**63, 2.0**64, 1e300, 1e-300, math.inf]
    values += [rng.random() * 2.0 ** rng.randrange(-30, 66) for _ in range(48)]
    return [math.nan, *array(code, (sign * float(x) for x in values for sign in (1, -1)))]


def to_integer(x: float, rounding: str, bits: int, signed: bool) -> int:
    whole = 0 if math.isnan(x) else ROUNDINGS[rounding](Fraction(max(min(x, 2**70), -(2**70))))
    return kit.wrap(kit.clamp(whole, bits, signed), 64, True)


def check_conversions(folder: Path) -> set[int]:
    to_integers, to_floats = [*itertools.product(TYPES, ROUNDINGS)], [*itertools.product("efd", ROUNDINGS)]
    float_names = {"e": "half", "f": "float", "d": "double"}
    codes = {name: struct_code(name) for name in TYPES} | {"float": "f", "double": "d"}
    source = ""
    for name in codes:
        source += kernel(f"{name}_to_integers", name, "long", [f"convert_{to}_sat_{r}(x)" for to, r in to_integers])
        calls = [f"convert_{float_names[to]}_{r}(x)" for to, r in to_floats]
        source += kernel(f"{name}_to_floats", name, "double", calls)
    module = kit.build(folder, source, "-O0")

    for name, code in codes.items():
        values: list[float] = [*samples(name, 58)] if name in TYPES else float_samples(code)
        inputs = array(code, (x for x in values for _ in range(3)))
        integers = [to_integer(x, r, *TYPES[to]) for x in values for to, r in to_integers]
        floats = [round_to_float(x, to, r) for x in values for to, r in to_floats]
        for suffix, expected, targets in (
            ("integers", array("q", integers), to_integers),
            ("floats", array("d", floats), to_floats),
        ):
            launch = Launch(
                f"{name}_to_{suffix}", [array(expected.typecode, [0] * len(expected)), inputs], [len(values)]
            )
            kit.expect_all(launch.kernel, kit.run(module, launch), expected, [*itertools.product(values, targets)])
    return set()


def struct_code(name: str) -> str:
    bits, signed = TYPES[name]
    return next(code for code in ("bhiq" if signed else "BHIQ") if 8 * struct.calcsize(code) == bits)

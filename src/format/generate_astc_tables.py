#!/usr/bin/env python3
"""Writes the tables of the ASTC decoder, from the procedures in the Khronos Data Format Specification."""

import sys
from collections.abc import Iterable
from pathlib import Path

# A range holds base * 2^bits values. These are all that ASTC has, from the smallest up.
RANGES = sorted(
    ((base, bits) for base in (1, 3, 5) for bits in range(9) if 2 <= base << bits <= 256),
    key=lambda pair: pair[0] << pair[1],
)
WEIGHT_RANGE_COUNT = 12

# By range: the pattern B, in which "a" is a value's lowest bit, and the factor C.
COLOR_RULES = {
    (3, 1): ("000000000", 204),
    (5, 1): ("000000000", 113),
    (3, 2): ("b000b0bb0", 93),
    (5, 2): ("b0000bb00", 54),
    (3, 3): ("cb000cbcb", 44),
    (5, 3): ("cb0000cbc", 26),
    (3, 4): ("dcb000dcb", 22),
    (5, 4): ("dcb0000dc", 13),
    (3, 5): ("edcb000ed", 11),
    (5, 5): ("edcb0000e", 6),
    (3, 6): ("fedcb000f", 5),
}
WEIGHT_RULES = {
    (3, 1): ("0000000", 50),
    (5, 1): ("0000000", 28),
    (3, 2): ("b000b0b", 23),
    (5, 2): ("b0000b0", 13),
    (3, 3): ("cb000cb", 11),
}
WEIGHTS_WITHOUT_BITS = {3: [0, 32, 63], 5: [0, 16, 32, 47, 63]}


def field(value: int, high: int, low: int) -> int:
    return value >> low & (1 << high - low + 1) - 1


def trits(t: int) -> list[int]:
    if field(t, 4, 2) == 7:
        c = field(t, 7, 5) << 2 | field(t, 1, 0)
        upper = [2, 2]
    else:
        c = field(t, 4, 0)
        upper = [field(t, 7, 7), 2] if field(t, 6, 5) == 3 else [field(t, 6, 5), field(t, 7, 7)]

    if field(c, 1, 0) == 3:
        return [2 if field(c, 3, 3) else field(c, 2, 2), field(c, 4, 4), 2, *upper]
    if field(c, 3, 2) == 3:
        return [field(c, 1, 0), 2, 2, *upper]
    return [field(c, 1, 0), field(c, 3, 2), field(c, 4, 4), *upper]


def quints(q: int) -> list[int]:
    if field(q, 2, 1) == 3 and field(q, 6, 5) == 0:
        return [4, 4, 4 if q & 1 else field(q, 4, 3)]
    if field(q, 2, 1) == 3:
        c = field(q, 4, 3) << 3 | (field(q, 6, 5) ^ 3) << 1 | q & 1
        last = 4
    else:
        c = field(q, 4, 0)
        last = field(q, 6, 5)
    return [field(c, 4, 3), 4, last] if field(c, 2, 0) == 5 else [field(c, 2, 0), field(c, 4, 3), last]


def unquantize(value: int, bits: int, rule: tuple[str, int] | None, result_bits: int) -> int:
    if rule is None:
        return int((format(value, f"0{bits}b") * result_bits)[:result_bits], 2)
    pattern, factor = rule
    a = (2 << result_bits) - 1 if value & 1 else 0
    b = int("".join("0" if letter == "0" else str(value >> ord(letter) - ord("a") & 1) for letter in pattern), 2)
    return a & 1 << result_bits - 1 | ((value >> bits) * factor + b ^ a) >> 2


def colors(base: int, bits: int) -> list[int]:
    if bits == 0:
        return [0]  # Too small a range for colours.
    return [unquantize(value, bits, COLOR_RULES.get((base, bits)), 8) for value in range(base << bits)]


def weights(base: int, bits: int) -> list[int]:
    if bits == 0:
        values = WEIGHTS_WITHOUT_BITS[base]
    else:
        values = [unquantize(value, bits, WEIGHT_RULES.get((base, bits)), 6) for value in range(base << bits)]
    return [value + (value > 32) for value in values]


def table(declaration: str, rows: Iterable[Iterable[int]]) -> str:
    body = "".join("    {" + ", ".join(map(str, row)) + "},\n" for row in rows)
    return f"static const {declaration} = {{\n{body}}};\n"


def main() -> None:
    Path(sys.argv[1]).write_text(
        "/* Generated. */\n"
        + table("struct range ranges[]", RANGES)
        + table("uint8_t trits_of_group[][5]", map(trits, range(256)))
        + table("uint8_t quints_of_group[][3]", map(quints, range(128)))
        + table("uint8_t unquantized_colors[][256]", (colors(*pair) for pair in RANGES))
        + table("uint8_t unquantized_weights[][32]", (weights(*pair) for pair in RANGES[:WEIGHT_RANGE_COUNT]))
    )


if __name__ == "__main__":
    main()

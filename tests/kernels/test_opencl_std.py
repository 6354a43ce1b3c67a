#!/usr/bin/env python3
"""Every instruction of OpenCL.std, on every tier. The second argument is the set's grammar."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import kit
import mpfr
import std_integer
import std_math
import std_vector
import tap

CHECKS = {
    "float_functions_keep_their_bounds": std_math.check_floats,
    "double_functions_keep_their_bounds": std_math.check_doubles,
    "integer_functions_are_exact": std_integer.check_integers,
    "conversions_saturate_and_round": std_integer.check_conversions,
    "geometric_functions_do_not_overflow": std_vector.check_geometry,
    "vectors_and_halves_are_loaded_and_stored": std_vector.check_vectors,
    "instructions_that_clang_never_writes_work": std_vector.check_unusual_instructions,
    "printf_is_in_the_order_of_the_work_items": std_vector.check_printf,
}
passed: set[int] = set()


def counted(check: Callable[[Path], set[int]]) -> Callable[[Path], None]:
    """A check runs all of its module, and returns the instructions in that."""
    return lambda folder: passed.update(check(folder))


def every_instruction_has_a_passing_case(_: Path) -> None:
    kit.need_compiler()
    mpfr.library()
    grammar = json.loads(Path(sys.argv[2]).read_text())
    missing = [entry["opname"] for entry in grammar["instructions"] if entry["opcode"] not in passed]
    assert not missing, missing


tests = {name: counted(check) for name, check in CHECKS.items()}
tap.run(tests | {"every_instruction_has_a_passing_case": every_instruction_has_a_passing_case})

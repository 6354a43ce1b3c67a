"""What the tests of kernels and of scoria-shader share. Each is called with the build folder."""

import ctypes
import platform
import shutil
import sys
from array import array
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import tap

from opencl import CLANG, LLVM_SPIRV, Launch, compile_module, run_on_scoria

BUILD = Path(sys.argv[1]).resolve()
TOOL = BUILD / "tools/shader/scoria-shader"
TIERS = ["interp"]
TIERS += ["direct"] if platform.machine() == "x86_64" else []
TIERS += ["jit"] if (TOOL.parent / "libscoria_jit.so").exists() else []
LEVELS = ["-O0", "-O2"]


def need_compiler() -> None:
    if not shutil.which(CLANG) or not shutil.which(LLVM_SPIRV):
        tap.skip(f"{CLANG} and {LLVM_SPIRV} are not installed")


def need_library(name: str) -> None:
    try:
        ctypes.CDLL(name)
    except OSError:
        tap.skip(f"{name} is not installed")


def build(folder: Path, source: str, level: str = "-O2", *flags: str) -> Path:
    need_compiler()
    path = folder / "source.cl"
    path.write_text("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + source)
    return compile_module(path, folder / f"module{level}.spv", level, *flags)


def run(module: Path, launch: Launch) -> Any:
    """The first buffer afterwards, on which the tiers must agree. The bits of a NaN are free."""
    results = [run_on_scoria(TOOL, module, launch, variables={"SCORIA_TIER": tier}).buffer for tier in TIERS]
    assert len({tuple(map(repr, result)) for result in results}) == 1, f"the tiers differ on {launch.kernel}"
    return results[0]


def expect_all(what: str, actual: Iterable[Any], expected: Iterable[Any], inputs: Sequence[Any] = ()) -> None:
    """Compares as text, which tells the zeros apart and finds NaNs equal."""
    for index, (got, wanted) in enumerate(zip(actual, expected, strict=True)):
        given = inputs[index] if inputs else index
        assert repr(got) == repr(wanted), f"{what} of {given} is {got!r}, not {wanted!r}"


def as_float(x: float) -> float:
    return array("f", [x])[0]


def wrap(x: int, bits: int, signed: bool) -> int:
    lowest = -(1 << bits - 1) if signed else 0
    return (x - lowest) % (1 << bits) + lowest


def clamp(x: int, bits: int, signed: bool) -> int:
    lowest = -(1 << bits - 1) if signed else 0
    return min(max(x, lowest), lowest + (1 << bits) - 1)


def extended_instruction_places(words: Sequence[int]) -> Iterable[int]:
    """The index of the instruction's number in each OpExtInst."""
    op_ext_inst, at = 12, 5
    while at < len(words):
        if words[at] & 0xFFFF == op_ext_inst:
            yield at + 4
        at += words[at] >> 16


def extended_instructions(module: Path) -> set[int]:
    words = array("I", module.read_bytes())
    return {words[at] for at in extended_instruction_places(words)}

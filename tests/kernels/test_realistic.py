#!/usr/bin/env python3
"""The benchmark's kernels, at a small size, give what PoCL gives."""

import functools
from pathlib import Path

import compare_kernels
import kit
import tap

from opencl import Pocl, compile_module, run_on_scoria

LAUNCHES = compare_kernels.launches(64, seed=2)


@functools.cache
def references() -> list[object]:
    pocl = Pocl(compare_kernels.SOURCE)
    return [pocl.run(launch).buffer for launch in LAUNCHES]


def agree_with_pocl(level: str, folder: Path) -> None:
    kit.need_compiler()
    kit.need_library("libpocl.so.2")
    module = compile_module(compare_kernels.SOURCE, folder / "kernels.spv", level)
    for launch, reference in zip(LAUNCHES, references(), strict=True):
        ours = kit.run(module, launch)
        assert compare_kernels.agree(ours, reference), launch.kernel
        checked = run_on_scoria(kit.TOOL, module, launch, variables={"SCORIA_CHECK": "fatal", "SCORIA_TIER": "interp"})
        assert checked.buffer == ours, launch.kernel


tap.run({f"kernels_agree_with_pocl_at{level}": functools.partial(agree_with_pocl, level) for level in kit.LEVELS})

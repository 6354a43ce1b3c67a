#!/usr/bin/env python3
"""Times the kernels of kernels.cl on scoria-shader and on PoCL, and checks that their results agree."""

import argparse
import random
import statistics
import sys
import tempfile
from array import array
from pathlib import Path
from typing import Any

from opencl import Launch, Local, Pocl, compile_module, run_on_scoria

SOURCE = Path(__file__).with_name("kernels.cl")
TOLERANCE = 1e-4  # Of the largest value in a result.


def launches(side: int, seed: int) -> list[Launch]:
    """`side` is a power of two from 64 up. Most kernels have its square in work-items."""
    rng, count = random.Random(seed), side * side
    floats = array("f", (rng.uniform(-1, 1) for _ in range(count)))
    others = floats[::-1]
    ints = array("i", (rng.getrandbits(20) for _ in range(count)))
    noise = array("B", rng.randbytes(4 * count))

    def zeros(typecode: str, length: int = count) -> Any:
        return array(typecode, [0]) * length

    half, plane, tile = side // 2, (side, side), (16, 16)
    return [
        Launch("saxpy", [others, floats, 2.5], [count], [256]),
        Launch("reduce", [zeros("f", count // 2048), floats, Local(256, 4), count], [count // 8], [256]),
        Launch("scan", [zeros("i"), ints, Local(256, 4), Local(256, 4)], [count], [256]),
        Launch("matmul", [zeros("f", half * half), floats, others, half], (half, half), tile),
        Launch("transpose", [zeros("f"), floats, side], plane, tile),
        Launch("stencil", [zeros("f"), floats, side], plane, (64, 4)),
        Launch("blur", [zeros("B", 4 * count), noise, side], plane, (64, 4)),
        Launch("bitonic_sort", [ints, Local(512, 4)], [count // 2], [256]),
        Launch("fft", [floats, Local(256, 8)], [count // 4], [128]),
        Launch("histogram", [zeros("i", 256), noise, 4 * count], [count // 16], [256]),
        Launch("nbody", [zeros("f", 16 * side), floats, 4 * side], [4 * side], [64]),
        Launch("black_scholes", [zeros("f"), floats, 2.0, 0.02, 0.3], [count], [256]),
        Launch("mandelbrot", [zeros("i"), side], plane, (16, 4)),
        Launch("sparse_product", [zeros("f", count // 16), floats, ints, others, count // 16], [count // 16], [64]),
    ]


def agree(ours: Any, theirs: Any) -> bool:
    if theirs.typecode != "f":
        return bool(ours == theirs)
    limit = TOLERANCE * max(map(abs, theirs))
    return limit > 0 and all(abs(x - y) <= limit for x, y in zip(ours, theirs, strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="scoria-shader")
    parser.add_argument("--only", help="kernels, with commas between them")
    parser.add_argument("--runs", type=int, default=10, help="of each kernel; the shortest counts")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--min-geomean", type=float, default=0, help="fail if a mean ratio is below this")
    options = parser.parse_args()

    pocl = Pocl(SOURCE)
    ratios: dict[str, list[float]] = {"-O0": [], "-O2": []}
    all_agree = True
    print(f"{'ms':16}{'PoCL':>9}" + "".join(f"{level:>9}{'ratio':>7}" for level in ratios))
    with tempfile.TemporaryDirectory() as folder:
        modules = {level: compile_module(SOURCE, Path(folder, f"kernels{level}.spv"), level) for level in ratios}
        for launch in launches(1024, options.seed):
            if options.only and launch.kernel not in options.only.split(","):
                continue
            theirs = pocl.run(launch, options.runs)
            line = f"{launch.kernel:16}{theirs.milliseconds:9.2f}"
            for level, module in modules.items():
                timing = ["--unchecked", "--time", str(options.runs)]
                ours = run_on_scoria(options.tool, module, launch, timing, {"SCORIA_TIER": "jit"})
                ratios[level].append(theirs.milliseconds / ours.milliseconds)
                is_right = agree(ours.buffer, theirs.buffer)
                line += f"{ours.milliseconds:9.2f}" + (f"{ratios[level][-1]:7.2f}" if is_right else "  WRONG")
                all_agree &= is_right
            print(line, flush=True)

    means = [statistics.geometric_mean(values) for values in ratios.values()]
    print(f"{'geometric mean':25}" + "".join(f"{mean:16.2f}" for mean in means))
    return int(not all_agree or min(means) < options.min_geomean)


if __name__ == "__main__":
    sys.exit(main())

"""Usage: test_programs.py BUILD  Runs whole programs on the driver: the demo, and the benchmark's scenes."""

import functools
import itertools
import json
import os
import platform
import struct
import subprocess
import sys
from pathlib import Path

import tap

BUILD = Path(sys.argv[1])
# Every tier, instruction set and kind of thread count is here once. The last also runs the shader sanitizer.
SETTINGS = [
    {"SCORIA_TIER": "jit", "SCORIA_THREADS": "2"},
    {"SCORIA_TIER": "jit", "SCORIA_THREADS": "1", "SCORIA_ISA": "avx2"},
    {"SCORIA_TIER": "direct" if platform.machine() == "x86_64" else "auto", "SCORIA_THREADS": "3"},
    {"SCORIA_TIER": "interp", "SCORIA_THREADS": "7"},
    {"SCORIA_TIER": "auto", "SCORIA_THREADS": "5", "SCORIA_CHECK": "1"},
]


def run(program: str, *arguments: str | Path, **settings: str) -> str:
    """Returns the output of a program that must succeed in silence."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("VK_", "SCORIA_"))}
    environment |= {"VK_ICD_FILENAMES": str(BUILD / "scoria_icd.json"), "VK_LOADER_LAYERS_DISABLE": "~implicit~"}
    environment |= {"SCORIA_CACHE": "off", **settings}
    process = subprocess.run(
        [BUILD / program, *arguments], env=environment, capture_output=True, text=True, check=False, timeout=600
    )
    assert process.returncode == 0 and not process.stderr, f"{settings}: status {process.returncode}: {process.stderr}"
    return process.stdout


def demo_draws_the_picture_in_the_readme(folder: Path) -> None:
    picture = folder / "demo.png"
    assert run("tools/demo/demo", picture).startswith("Scoria drew")
    assert struct.unpack(">II", picture.read_bytes()[16:24]) == (1280, 720)
    # The program's own content comes from libm, so another machine may differ in a few pixels.
    errors = json.loads(run("bench/outdiff", "png", tap.SOURCE / "docs/demo.png", picture))
    assert errors["mean"] < 0.5 and errors["outliers"] < 0.2, errors


def scene_has_one_hash(scene: str, settings: list[dict[str, str]], _: Path) -> None:
    reports = [json.loads(run("bench/vkbench", scene, "--quick", "--time", "0", **each)) for each in settings]
    assert all(report["status"] == "ok" for report in reports), reports
    assert len({report["hash"] for report in reports}) == 1, list(zip(settings, reports, strict=True))


if __name__ == "__main__":
    scenes = run("bench/vkbench", "--help").split("scenes:")[1].split()
    # The engine scenes come last and are heavy, so each compares the quickest setting with one other, in turn.
    quickest, others = SETTINGS[2], itertools.cycle(SETTINGS[:2] + SETTINGS[3:])
    first_heavy = scenes.index("aniso")
    plan = {scene: SETTINGS if i < first_heavy else [quickest, next(others)] for i, scene in enumerate(scenes)}
    tap.run(
        {"demo_draws_the_picture_in_the_readme": demo_draws_the_picture_in_the_readme}
        | {f"{scene}_has_one_hash": functools.partial(scene_has_one_hash, scene, plan[scene]) for scene in scenes}
    )

"""The rooms of src/ are layers: each includes only those below it, and only their public headers."""

import re
import subprocess
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

import tap

# From the bottom up, each with the headers that others may include. The compiler's folders are layers of their own,
# and "compiler" is the files at its top.
PUBLIC = {
    "util": ["*"],
    "format": ["*"],
    "abi": ["*"],
    "compiler/ir": ["builder.h", "clone.h", "flat.h", "ir.h", "ops.def", "ops.h", "value.h"],
    "compiler/passes": ["passes.h"],
    "compiler": ["*"],
    "accel": ["accel.h"],
    "state": ["*"],
    "compiler/lower": ["*"],
    "compiler/spirv": ["reflect.h", "spirv.h"],
    "opencl": [],
    "soa": ["*"],
    "interp": ["interp.h"],
    "direct": ["direct.h"],
    "gallivm": ["gallivm.h"],
    "check": ["reports.h"],
    "program": ["program.h"],
    "setup": ["setup.h"],
    "raster": ["raster.h"],
    "draw": ["draw.h"],
    "exec": ["commands.*", "exec.h", "ray_pipeline.h"],
    "vk": [],
}
LAYERS = list(PUBLIC)
BACK_ENDS = {"interp", "direct", "gallivm"}
# A dialect is written in the front end's own terms.
FRIENDS = {("opencl", "compiler/spirv")}
# These are private to their own folder, wherever that is.
INTERNAL_HEADER = re.compile(r"(internal|private)\.h$")


def layer_of(path: PurePosixPath) -> str | None:
    folder = "/".join(path.parent.parts[:2])
    if folder in PUBLIC:
        return folder
    return path.parts[0] if path.parts[0] in PUBLIC and path.parts[0] != "compiler" else None


def fault(place: PurePosixPath, layer: str, header: PurePosixPath) -> str | None:
    other = layer_of(header)
    if header.parts[0] == "..":
        return "by a relative path"
    if header.parts[0].startswith("llvm") and layer != "gallivm":
        return "but only gallivm/ knows LLVM"
    if other and INTERNAL_HEADER.search(header.name) and not place.is_relative_to(header.parent):
        return "which is private to its folder"
    if other in (None, layer) or (layer, other) in FRIENDS:
        return None
    if LAYERS.index(other) > LAYERS.index(layer):
        return "from a layer above it"
    if other in BACK_ENDS and layer != "program":
        return "but only program/ calls the back ends"
    if not any(fnmatch(str(header.relative_to(other)), pattern) for pattern in PUBLIC[other]):
        return f"which is private to {other}/"
    return None


def violations(source: Path) -> Iterator[str]:
    for path in sorted(source.rglob("*.[ch]")):
        place = PurePosixPath(path.relative_to(source))
        layer = layer_of(place)
        if not layer:
            yield f"{place} is in no room"
            continue
        for header in re.findall(r'^\s*#\s*include ["<](.+)[">]', path.read_text(encoding="utf-8"), re.MULTILINE):
            if reason := fault(place, layer, PurePosixPath(header)):
                yield f"{place} includes {header}, {reason}"


def test_rooms_include_only_what_is_below(_: Path) -> None:
    found = list(violations(tap.SOURCE / "src"))
    assert not found, "\n".join(found)


def test_each_kind_of_violation_is_found(folder: Path) -> None:
    cases = {
        "setup/bins.c": (
            ["raster/raster.h", "interp/interp.h", "program/store.h", "llvm-c/Core.h", "../util/util.h"],
            ["util/util.h", "setup/internal.h", "program/program.h", "stdio.h"],
        ),
        "compiler/passes/hoist.c": (
            ["compiler/shader.h", "compiler/lower/recipe.h", "compiler/ir/fold.h"],
            ["compiler/ir/clone.h", "compiler/passes/steps.h"],
        ),
        "compiler/lower/stage/vertex.c": (
            ["compiler/lower/fragment/internal.h", "compiler/passes/steps.h", "compiler/spirv/spirv.h"],
            ["compiler/lower/texel/format.h", "compiler/shader.h"],
        ),
        "compiler/spirv/flow.c": (["opencl/opencl.h"], ["compiler/spirv/parser.h"]),
        "vk/pipeline.c": (["opencl/opencl.h", "compiler/spirv/parser.h"], ["compiler/spirv/spirv.h"]),
    }
    for name, (bad, good) in cases.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text("".join(f'#include "{header}"\n' for header in bad + good))
    found = {tuple(line.split(",")[0].split(" includes ")) for line in violations(folder)}
    assert found == {(name, header) for name, (bad, _) in cases.items() for header in bad}


def test_the_driver_holds_no_opencl(_: Path) -> None:
    def symbols(binary: str) -> list[str]:
        return subprocess.run(["nm", binary], check=True, capture_output=True, text=True).stdout.split()

    driver, shader_tool = map(symbols, sys.argv[1:])
    assert "spirv_to_shader" in driver
    assert "opencl_dialect" in shader_tool
    assert not [name for name in driver if name.startswith("opencl_")]


if __name__ == "__main__":
    tap.run_module()

"""The rooms of src/ are layers: each includes only those below it, and only their public headers."""

import re
from collections.abc import Iterator
from pathlib import Path

import tap

# From the bottom up.
ROOMS = ["util", "format", "abi", "state", "compiler", "opencl", "interp", "gallivm", "program", "setup", "raster", "draw", "exec", "vk"]
BACK_ENDS = {"interp", "gallivm"}
PRIVATE_HEADER = re.compile(r"(internal|private)\.h$")


def violations(source: Path) -> Iterator[str]:
    for path in sorted(source.rglob("*.[ch]")):
        place = path.relative_to(source)
        room = place.parts[0]
        if room not in ROOMS:
            yield f"{place} is in no room"
            continue
        for header in re.findall(r'^\s*#\s*include ["<](.+)[">]', path.read_text(encoding="utf-8"), re.MULTILINE):
            other = header.split("/")[0]
            if other == "..":
                yield f"{place} includes {header} by a relative path"
            elif other.startswith("llvm") and room != "gallivm":
                yield f"{place} includes LLVM"
            elif other not in ROOMS or other == room:
                continue
            elif ROOMS.index(other) > ROOMS.index(room):
                yield f"{place} includes {header} from a room above it"
            elif other in BACK_ENDS and room != "program":
                yield f"{place} includes {header}, but only program/ calls the back ends"
            elif PRIVATE_HEADER.search(header):
                yield f"{place} includes {header}, which is private to its room"


def test_rooms_include_only_what_is_below(_: Path) -> None:
    found = list(violations(tap.SOURCE / "src"))
    assert not found, "\n".join(found)


def test_each_kind_of_violation_is_found(folder: Path) -> None:
    (folder / "setup").mkdir()
    bad = ["raster/raster.h", "interp/interp.h", "program/internal.h", "llvm-c/Core.h", "../util/util.h"]
    good = ["util/util.h", "setup/internal.h", "stdio.h"]
    (folder / "setup/bins.c").write_text("".join(f'#include "{header}"\n' for header in bad + good))
    assert len(list(violations(folder))) == len(bad)


if __name__ == "__main__":
    tap.run_module()

"""Usage: coverage.py BUILD  Sums up gcov's counts for src/, by room, and fails under the floors.

A line counts once, however many instruction sets or programs it is built for, and is reached if any of them ran it.
"""

import itertools
import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src"
OVERALL_FLOOR, ROOM_FLOOR = 90, 80
SHOWN_FILES = 20

Lines = dict[int, bool]


def read_counts(build: Path) -> dict[Path, Lines]:
    """A file that never ran has notes and no data, and counts as unreached."""
    files: dict[Path, Lines] = defaultdict(dict)
    for notes in sorted((build / "src").rglob("*.gcno")):
        report = subprocess.run(["gcov", "--json-format", "--stdout", notes], capture_output=True, check=True).stdout
        for file in json.loads(report)["files"]:
            path = (build / file["file"]).resolve()
            if path.is_relative_to(SOURCE):
                lines = files[path.relative_to(SOURCE)]
                for line in file["lines"]:
                    lines[line["line_number"]] = lines.get(line["line_number"], False) or line["count"] > 0
    return files


def report(name: str, files: Iterable[Lines], floor: int = 0) -> bool:
    reached = [is_reached for lines in files for is_reached in lines.values()]
    percent = 100 * sum(reached) / max(len(reached), 1)
    verdict = f"  under {floor}%" if percent < floor else ""
    print(f"{name:<44}{percent:6.1f}% of {len(reached):5} lines, {reached.count(False):4} unreached{verdict}")
    return percent >= floor


def unreached_runs(lines: Lines) -> Iterable[str]:
    for is_reached, run in itertools.groupby(sorted(lines), lines.__getitem__):
        first, *others = run
        if not is_reached:
            yield f"{first}-{others[-1]}" if others else str(first)


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    files = read_counts(build)
    gaps = sorted(
        (path for path in files if not all(files[path].values())),
        key=lambda path: sum(files[path].values()) - len(files[path]),
    )
    (build / "unreached.txt").write_text(
        "".join(f"src/{path}: {' '.join(unreached_runs(files[path]))}\n" for path in gaps)
    )

    for path in gaps[:SHOWN_FILES]:
        report(str(path), [files[path]])
    print()
    rooms = sorted({path.parts[0] for path, lines in files.items() if lines})
    holds = [report(f"{room}/", (files[path] for path in files if path.parts[0] == room), ROOM_FLOOR) for room in rooms]
    holds.append(report("all of src/", files.values(), OVERALL_FLOOR))
    return int(not all(holds))


if __name__ == "__main__":
    sys.exit(main())

"""Usage: tidy.py BUILD FILE...  Runs clang-tidy on those of the files that the build compiles, on all processors.

A source that is built once for each instruction set is checked once. Headers are checked where they are included.
"""

import concurrent.futures
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def tidy(database: str, source: Path) -> str:
    """Returns the complaints. Assertions stay on, since they tell the analyzer what cannot happen."""
    command = ["clang-tidy-19", "--quiet", "-p", database, "--extra-arg=-UNDEBUG", str(source)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return (result.stdout or result.stderr or f"{source}: clang-tidy failed\n") if result.returncode else ""


def main() -> int:
    build, *files = map(Path, sys.argv[1:])
    entries = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    by_source = {Path(entry["directory"], entry["file"]).resolve(): entry for entry in reversed(entries)}
    sources = [source for file in files if (source := file.resolve()) in by_source]

    failed = False
    with (
        tempfile.TemporaryDirectory() as database,
        concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool,
    ):
        Path(database, "compile_commands.json").write_text(json.dumps(list(by_source.values())), encoding="utf-8")
        for complaints in pool.map(lambda source: tidy(database, source), sources):
            print(complaints, end="", flush=True)
            failed |= bool(complaints)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

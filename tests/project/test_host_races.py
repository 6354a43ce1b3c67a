"""Usage: test_host_races.py MANIFEST [RACING]  What an application's ThreadSanitizer finds around the driver."""

import functools
import os
import subprocess
import sys
from pathlib import Path

import tap


def run(*arguments: str) -> "subprocess.CompletedProcess[str]":
    if len(sys.argv) < 3:
        tap.skip("the compiler has no ThreadSanitizer, or this build is sanitized itself")
    variables = {"VK_ICD_FILENAMES": sys.argv[1], "VK_DRIVER_FILES": sys.argv[1], "TSAN_OPTIONS": ""}
    variables["VK_LOADER_LAYERS_DISABLE"] = "~implicit~"
    command = [sys.argv[2], *arguments]
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)
    if "FATAL: ThreadSanitizer" in result.stderr:
        tap.skip("ThreadSanitizer does not start under this kernel")
    return result


def only_a_shared_object_orders_threads(mode: str, _: Path) -> None:
    racing, ordered = run(mode), run(mode, "shared")
    assert "data race" in racing.stderr and "contested" in racing.stderr, racing
    assert ordered.returncode == 0 and not ordered.stderr, ordered


if __name__ == "__main__":
    tap.run(
        {
            f"only_a_shared_{mode}_orders_threads": functools.partial(only_a_shared_object_orders_threads, mode)
            for mode in ("event", "timeline", "fence")
        }
    )

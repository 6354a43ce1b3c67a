"""Runs a module's test_* functions and reports in the Test Anything Protocol, as the C harness does.

As a program, it stands in for tests that cannot run, and reports them as skipped: tap.py REASON
"""

import sys
import tempfile
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NoReturn

SOURCE = Path(__file__).resolve().parents[2]


class SkippedError(Exception):
    pass


def skip(reason: str) -> NoReturn:
    """For what the machine lacks, never for what the driver lacks."""
    raise SkippedError(reason)


def run(tests: Mapping[str, Callable[[Path], None]]) -> NoReturn:
    """Each test gets an empty folder, and fails by raising."""
    failed = False
    for name, test in tests.items():
        with tempfile.TemporaryDirectory() as folder:
            try:
                test(Path(folder))
                print(f"ok - {name}", flush=True)
            except SkippedError as reason:
                print(f"ok - {name} # SKIP {reason}", flush=True)
            except Exception:
                traceback.print_exc()
                print(f"not ok - {name}", flush=True)
                failed = True
    print(f"1..{len(tests)}")
    sys.exit(int(failed))


def run_module() -> NoReturn:
    members = vars(sys.modules["__main__"])
    run({name.removeprefix("test_"): test for name, test in members.items() if name.startswith("test_")})


if __name__ == "__main__":
    run({"all": lambda _: skip(sys.argv[1])})

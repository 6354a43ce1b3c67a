"""Scoria, a Vulkan driver that runs on the CPU."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

__all__ = ["manifest_path"]
_FOLDER = Path(__file__).resolve().parent


def manifest_path() -> str:
    """The driver's manifest. Put it in VK_DRIVER_FILES and VK_ICD_FILENAMES before Vulkan is first used."""
    return str(_FOLDER / "scoria_icd.json")


def _become(program: str) -> NoReturn:
    # Python has ignored these signals and may have set LC_CTYPE, and the command would inherit both.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    entries = (entry.partition(b"=") for entry in Path("/proc/self/environ").read_bytes().split(b"\0"))
    environment = {name: value for name, _, value in entries if name}
    os.execve(_FOLDER / "lib" / program, [program, *sys.argv[1:]], environment)


def _run() -> NoReturn:
    _become("scoria-run")


def _shader() -> NoReturn:
    _become("scoria-shader")

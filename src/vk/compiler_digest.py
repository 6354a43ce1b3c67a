"""Writes a header with a digest of the sources that decide what a lowered shader looks like.

Usage: compiler_digest.py SRC_DIR HEADER DEPFILE

It becomes pipelineCacheUUID. Unlike a build id it is the same for every compiler and processor, as the IR is.
"""

import hashlib
import sys
from pathlib import Path

ROOMS = ("abi", "state", "compiler", "program")
UUID_BYTES = 16


def main() -> None:
    root, header, depfile = map(Path, sys.argv[1:])
    paths = sorted(path for room in ROOMS for path in (root / room).rglob("*") if path.suffix in {".c", ".h", ".def"})
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()[:UUID_BYTES]
    header.write_text(f"#pragma once\n#define VK_COMPILER_DIGEST {{{', '.join(map(str, digest))}}}\n")
    names = (str(path).replace(" ", "\\ ") for path in paths)
    depfile.write_text(f"{header}: {' '.join(names)}\n")


if __name__ == "__main__":
    main()

"""Usage: make.py FOLDER VERSION GLIBC OUT  Packs what the tarball holds as a wheel and as an npm package.

Neither format has links, so `bin` is left out, and each has its own way to put the programs on the path.
"""

import base64
import hashlib
import io
import json
import platform
import stat
import sys
import tarfile
import zipfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
SUMMARY = "A Vulkan driver that runs on the CPU"
NODE_PROCESSORS = {"x86_64": "x64", "aarch64": "arm64"}


class Member(NamedTuple):
    data: bytes
    mode: int = 0o644


def read_folder(folder: Path) -> dict[str, Member]:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and not path.is_symlink())
    return {
        str(path.relative_to(folder)): Member(path.read_bytes(), 0o755 if path.stat().st_mode & 0o100 else 0o644)
        for path in paths
        if path.suffix != ".pyc"
    }


def record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(data)}\n"


def make_wheel(files: dict[str, Member], version: str, glibc: str, out: Path) -> Path:
    tag = f"py3-none-manylinux_{glibc.replace('.', '_')}_{platform.machine()}"
    info = f"scoria-{version}.dist-info"
    members = {f"scoria/{name}": member for name, member in (files | read_folder(HERE / "python")).items()}
    texts = {
        "scoria/py.typed": "",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: scoria\nVersion: {version}\nSummary: {SUMMARY}\n",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: scoria\nRoot-Is-Purelib: false\nTag: {tag}\n",
        f"{info}/entry_points.txt": "[console_scripts]\nscoria-run = scoria:_run\nscoria-shader = scoria:_shader\n",
    }
    members |= {name: Member(text.encode()) for name, text in texts.items()}
    record = "".join(record_line(name, member.data) for name, member in members.items()) + f"{info}/RECORD,,\n"
    members[f"{info}/RECORD"] = Member(record.encode())

    path = out / f"scoria-{version}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, member in members.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | member.mode) << 16
            wheel.writestr(entry, member.data, zipfile.ZIP_DEFLATED)
    return path


def make_npm_package(files: dict[str, Member], version: str, out: Path) -> Path:
    description = {
        "name": "scoria",
        "version": version,
        "description": SUMMARY,
        "main": "index.js",
        "types": "index.d.ts",
        "bin": {program: f"lib/{program}" for program in ("scoria-run", "scoria-shader")},
        "os": ["linux"],
        "cpu": [NODE_PROCESSORS[platform.machine()]],
    }
    members = files | read_folder(HERE / "npm") | {"package.json": Member(json.dumps(description, indent=2).encode())}

    path = out / f"scoria-{version}.tgz"
    with tarfile.open(path, "w:gz", compresslevel=6) as package:
        for name, member in members.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size, entry.mode = len(member.data), member.mode
            package.addfile(entry, io.BytesIO(member.data))
    return path


def main() -> None:
    folder, version, glibc, out = sys.argv[1:]
    files = read_folder(Path(folder))
    print(make_wheel(files, version, glibc, Path(out)))
    print(make_npm_package(files, version, Path(out)))


if __name__ == "__main__":
    main()

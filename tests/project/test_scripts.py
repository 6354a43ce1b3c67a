"""The set-up scripts on a system that lacks things, and the counting of results."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import tap


def run_on_bare_system(folder: Path, script: str, *arguments: str, with_apt: bool) -> str:
    """Its path has a shell's own tools and nothing else. Its apt-get only notes that it was called."""
    tools = folder / "bin"
    tools.mkdir()
    for name in ("bash", "dirname", "sed", "sort"):
        (tools / name).symlink_to(shutil.which(name) or name)
    if with_apt:
        (tools / "apt-get").write_text(f"#!/bin/sh\necho >'{folder}/called'\n")
        (tools / "apt-get").chmod(0o755)
    shutil.copytree(tap.SOURCE / "scripts", folder / "scripts")
    command = [str(folder / "scripts" / script), *arguments]
    result = subprocess.run(command, env={"PATH": str(tools)}, capture_output=True, text=True, check=False)
    assert result.returncode == 1 and "not found" not in result.stderr and not (folder / "called").exists(), result
    return result.stderr


def test_without_apt_all_that_is_missing_is_named_at_once(folder: Path) -> None:
    message = run_on_bare_system(folder, "demo", with_apt=False)
    assert all(name in message for name in ("C compiler", "Meson", "Ninja", "LLVM", "glslang", "ninja-build")), message


def test_no_install_installs_nothing(folder: Path) -> None:
    message = run_on_bare_system(folder, "test", "--no-install", with_apt=True)
    assert "Meson" in message and "(optional) Weston" in message, message


def test_a_skipped_test_is_counted_with_its_reason(folder: Path) -> None:
    skipped = subprocess.check_output([sys.executable, tap.__file__, "the moon is down"], text=True)
    programs = [{"name": "tides", "result": "SKIP", "stdout": skipped}, {"name": "sun", "result": "OK", "stdout": "ok"}]
    (folder / "log").write_text("\n".join(map(json.dumps, programs)))
    counted = subprocess.check_output(
        [sys.executable, tap.SOURCE / "tools/count_results.py", folder / "log"], text=True
    )
    assert counted == "tides: ok - all # SKIP the moon is down\n1 passed, 0 failed, 1 skipped\n", counted


if __name__ == "__main__":
    tap.run_module()

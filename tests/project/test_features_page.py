"""docs/features.md is what the driver's tables give. The argument is the program that prints it."""

import difflib
import re
import subprocess
import sys
from pathlib import Path

import tap


def test_the_features_page_is_not_stale(_folder: Path) -> None:
    fresh = subprocess.run([sys.argv[1]], check=True, capture_output=True, text=True).stdout.splitlines()
    stored = (tap.SOURCE / "docs/features.md").read_text(encoding="utf-8").splitlines()

    # The page lists every optional extension, and this build may lack some.
    supported = (tap.SOURCE / "src/vk/supported.txt").read_text(encoding="utf-8")
    optional = {f"- `{name}`" for name in re.findall(r"^(VK_\w+) .*if=", supported, re.MULTILINE)}
    stored = [line for line in stored if line in fresh or line not in optional]

    changes = "\n".join(difflib.unified_diff(stored, fresh, lineterm="", n=0))
    assert not changes, f"run {sys.argv[1]} > docs/features.md\n{changes}"


if __name__ == "__main__":
    tap.run_module()

"""What can be checked of the documentation by machine."""

import re
from pathlib import Path

import tap


def test_every_variable_is_documented(_: Path) -> None:
    read = set(re.findall(r'"(SCORIA_\w+)"', (tap.SOURCE / "src/util/options.c").read_text()))
    documented = set(re.findall(r"^\| `(SCORIA_\w+)`", (tap.SOURCE / "docs/environment.md").read_text(), re.MULTILINE))
    assert read and read == documented, read ^ documented


def test_links_lead_somewhere(_: Path) -> None:
    pages = [
        page for pattern in ("*.md", "docs/*.md", "bench/*.md", "tests/*/*.md") for page in tap.SOURCE.glob(pattern)
    ]
    links = [(page, target) for page in pages for target in re.findall(r"\]\(([^)#:\s]+)[)#]", page.read_text())]
    broken = [f"{page.name}: {target}" for page, target in links if not (page.parent / target).exists()]
    assert links and not broken, broken


if __name__ == "__main__":
    tap.run_module()

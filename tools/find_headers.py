"""Usage: find_headers.py PREFIX...

Prints the first prefix that has Khronos's headers, registry and grammars in versions that are new enough, or fails.
"""

import re
import sys
from pathlib import Path

OLDEST_VULKAN_PATCH = 341
# SPIRV-Headers carry no release number. This instruction was the newest when Vulkan 1.4.341 appeared.
RECENT_SPIRV_NAME = "OpFmaKHR"


def is_new_enough(prefix: Path) -> bool:
    try:
        vulkan = (prefix / "include/vulkan/vulkan_core.h").read_text(encoding="utf-8")
        grammar = (prefix / "include/spirv/unified1/spirv.core.grammar.json").read_text(encoding="utf-8")
    except OSError:
        return False
    patch = re.search(r"#define VK_HEADER_VERSION (\d+)", vulkan)
    has_registry = (prefix / "share/vulkan/registry/vk.xml").is_file()
    return bool(patch and int(patch[1]) >= OLDEST_VULKAN_PATCH and RECENT_SPIRV_NAME in grammar and has_registry)


def main() -> int:
    for prefix in sys.argv[1:]:
        if is_new_enough(Path(prefix)):
            print(prefix)
            return 0
    return 1


if __name__ == "__main__":
    sys.exit(main())

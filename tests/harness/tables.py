"""Usage: tables.py VK_XML OUT.h  Writes the harness's lists of feature structures and texel block sizes.

The tests keep their own reading of the registry, so that a mistake in the driver's tables cannot hide itself.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree


def feature_rows(registry: ElementTree.Element) -> Iterator[str]:
    """The feature structure of each extension that core Vulkan's own structures do not cover."""
    structures = {
        structure.attrib["name"]: structure
        for structure in registry.findall("types/type[@structextends]")
        if "VkPhysicalDeviceFeatures2" in structure.attrib["structextends"].split(",")
    }
    for promoted in registry.findall("feature/require/type"):
        structures.pop(promoted.attrib["name"], None)
    for extension in registry.findall("extensions/extension"):
        if "vulkan" not in extension.attrib["supported"].split(",") or "platform" in extension.attrib:
            continue
        for required in extension.findall("require/type"):
            name = required.attrib["name"]
            if (structure := structures.pop(name, None)) is not None:
                structure_type = structure.findall("member")[0].attrib["values"]
                yield f'    {{"{extension.attrib["name"]}", {structure_type}, sizeof({name})}},'


def format_rows(registry: ElementTree.Element) -> Iterator[str]:
    for entry in registry.findall("formats/format"):
        width, height, _ = entry.get("blockExtent", "1,1,1").split(",")
        yield f"    {{{entry.attrib['name']}, {entry.attrib['blockSize']}, {width}, {height}}},"


def main() -> None:
    source, output = map(Path, sys.argv[1:])
    registry = ElementTree.parse(source).getroot()
    lines = [
        "#pragma once",
        "#include <vulkan/vulkan_core.h>",
        "static const struct test_feature_row {",
        "    const char *extension; VkStructureType type; uint32_t size_bytes;",
        "} test_feature_rows[] = {",
        *feature_rows(registry),
        "};",
        "static const struct test_format_row {",
        "    VkFormat format; uint32_t block_bytes, block_width, block_height;",
        "} test_format_rows[] = {",
        *format_rows(registry),
        "};",
    ]
    output.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()

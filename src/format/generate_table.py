#!/usr/bin/env python3
"""Writes a `struct format_info` initializer for each format of core Vulkan, in ascending order."""

import re
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

PREFIX = "VK_FORMAT_"
CHANNEL_INDEX = {"R": 0, "G": 1, "B": 2, "A": 3, "D": 0, "S": 0}
ASPECTS = {"D": "VK_IMAGE_ASPECT_DEPTH_BIT", "S": "VK_IMAGE_ASPECT_STENCIL_BIT"}
DEPTH_PLANES = {"D16": "D16_UNORM", "D24": "X8_D24_UNORM_PACK32", "D32": "D32_SFLOAT"}

# By the start of a format's name: its codec, and its decoded format with the numeric format left open.
CODECS = {
    "BC1_RGB_": ("BC1_RGB", "R8G8B8A8_{}"),
    "BC1_RGBA_": ("BC1_RGBA", "R8G8B8A8_{}"),
    "BC2_": ("BC2", "R8G8B8A8_{}"),
    "BC3_": ("BC3", "R8G8B8A8_{}"),
    "BC4_": ("BC4", "R16_{}"),
    "BC5_": ("BC5", "R16G16_{}"),
    "BC6H_": ("BC6H", "R16G16B16A16_SFLOAT"),
    "BC7_": ("BC7", "R8G8B8A8_{}"),
    "ETC2_R8G8B8_": ("ETC2_RGB", "R8G8B8A8_{}"),
    "ETC2_R8G8B8A1_": ("ETC2_RGBA1", "R8G8B8A8_{}"),
    "ETC2_R8G8B8A8_": ("ETC2_RGBA8", "R8G8B8A8_{}"),
    "EAC_R11_": ("EAC_R", "R16_{}"),
    "EAC_R11G11_": ("EAC_RG", "R16G16_{}"),
    "ASTC_": ("ASTC", "R8G8B8A8_{}"),
}
# What an ASTC format that is not sRGB decodes to: by default, and in the other modes of VK_EXT_astc_decode_mode.
ASTC_MODES = ["R16G16B16A16_SFLOAT", "R8G8B8A8_UNORM", "E5B9G9R9_UFLOAT_PACK32"]


def core_formats(registry: ET.Element) -> dict[str, int]:
    """The number of each format that a core version defines."""
    numbers = {
        enum.attrib["name"]: int(enum.attrib["value"])
        for enum in registry.findall("enums[@name='VkFormat']/enum[@value]")
    }
    for enum in registry.findall("feature/require/enum[@extends='VkFormat'][@offset]"):
        extension = int(enum.attrib["extnumber"])
        numbers[enum.attrib["name"]] = 1_000_000_000 + (extension - 1) * 1000 + int(enum.attrib["offset"])
    return numbers


def kind_of(element: ET.Element, letters: list[str]) -> str:
    if "compressed" in element.attrib:
        return "COMPRESSED"
    if element.find("plane") is not None or letters == ["D", "S"]:
        return "PLANAR"
    if "blockExtent" in element.attrib:
        return "SUBSAMPLED"
    return "SHARED_EXPONENT" if "E5" in element.attrib["name"] else "PLAIN"


def channels_of(element: ET.Element) -> dict[int, tuple[int, int, int]]:
    """The bits, shift and plane of each channel that a format without compression has."""
    components = element.findall("component")
    widths = [int(component.attrib["bits"]) for component in components]
    name = element.attrib["name"]
    one_word = re.search(r"_PACK\d+$", name) is not None
    padded = re.search(r"\dX\d", name) is not None  # Each channel is the top of a word of 16 bits.

    channels: dict[int, tuple[int, int, int]] = {}
    used_bits = [0, 0, 0]
    for position, (component, bits) in enumerate(zip(components, widths, strict=True)):
        plane = int(component.get("planeIndex", "0"))
        if padded:
            shift = used_bits[plane] + 16 - bits
        elif one_word:
            shift = sum(widths[position + 1 :])
        else:
            shift = used_bits[plane]
        used_bits[plane] += 16 if padded else bits
        index = CHANNEL_INDEX[component.attrib["name"]]
        if index not in channels:
            channels[index] = (bits, shift, plane)
        elif component.attrib["name"] == "G":
            channels[3] = (bits, shift, plane)
    return channels


def planes_of(element: ET.Element, letters: list[str]) -> list[tuple[str, int, int]]:
    """The format of each plane, and the logarithms of its divisors."""
    name = element.attrib["name"]
    if letters == ["D", "S"]:
        return [(PREFIX + DEPTH_PLANES[name.removeprefix(PREFIX)[:3]], 0, 0), (PREFIX + "S8_UINT", 0, 0)]
    return [
        (
            plane.attrib["compatible"],
            int(plane.attrib["widthDivisor"]).bit_length() - 1,
            int(plane.attrib["heightDivisor"]).bit_length() - 1,
        )
        for plane in element.findall("plane")
    ] or [(name, 0, 0)]


def has_decode_modes(element: ET.Element) -> bool:
    return element.get("compressed") == "ASTC LDR" and "UNORM" in element.attrib["name"]


def initializer(element: ET.Element, changes: dict[str, str] | None = None) -> str:
    name = element.attrib["name"]
    short_name = name.removeprefix(PREFIX)
    components = element.findall("component")
    letters = [component.attrib["name"] for component in components]
    numeric = re.findall(r"_(UNORM|SNORM|USCALED|SSCALED|UINT|SINT|UFLOAT|SFLOAT|SRGB)", name)[0]
    kind = kind_of(element, letters)
    width, height, _ = element.get("blockExtent", "1,1,1").split(",")
    planes = planes_of(element, letters)

    fields = {
        "name": f'"{short_name}"',
        "format": name,
        "decoded": name,
        "kind": "FORMAT_" + kind,
        "numeric": "FORMAT_" + numeric,
        "block_bytes": "0" if kind == "PLANAR" else element.attrib["blockSize"],
        "block_width": width,
        "block_height": height,
        "aspects": " | ".join(ASPECTS[letter] for letter in letters if letter in ASPECTS)
        or "VK_IMAGE_ASPECT_COLOR_BIT",
        "channel_mask": str(sum({1 << CHANNEL_INDEX[letter] for letter in letters})),
        "plane_count": str(len(planes)),
        "ycbcr": "true" if "chroma" in element.attrib else "false",
        "planes": "{" + ", ".join(f"{{{plane}, {x}, {y}}}" for plane, x, y in planes) + "}",
    }
    if kind == "COMPRESSED":
        codec, decoded = next(entry for start, entry in CODECS.items() if short_name.startswith(start))
        fields["codec"] = "FORMAT_CODEC_" + codec
        fields["decoded"] = PREFIX + (ASTC_MODES[0] if has_decode_modes(element) else decoded.format(numeric))
    else:
        channels = sorted(channels_of(element).items())
        entries = (f"[{index}] = {{{bits}, {shift}, {plane}}}" for index, (bits, shift, plane) in channels)
        fields["channels"] = "{" + ", ".join(entries) + "}"
    fields.update(changes or {})
    return "{" + ", ".join(f".{field} = {value}" for field, value in fields.items()) + "},\n"


def main() -> None:
    registry_path, output_path = sys.argv[1:]
    registry = ET.parse(registry_path).getroot()
    numbers = core_formats(registry)
    elements = [
        element
        for element in registry.findall("formats/format")
        if element.attrib["name"] in numbers and element.get("compressed") != "ASTC HDR"
    ]
    elements.sort(key=lambda element: numbers[element.attrib["name"]])
    modes = [(element, decoded) for element in filter(has_decode_modes, elements) for decoded in ASTC_MODES[1:]]
    variants = (
        initializer(element, {"format": f"FIRST_VARIANT + {index}", "decoded": PREFIX + decoded})
        for index, (element, decoded) in enumerate(modes)
    )
    Path(output_path).write_text(
        "/* Generated from vk.xml. */\n"
        "static const struct format_info formats[] = {\n"
        '{.name = "UNDEFINED", .block_width = 1, .block_height = 1},\n'
        + "".join(map(initializer, elements))
        + "};\nstatic const struct format_info variants[] = {\n"
        + "".join(variants)
        + "};\n"
    )


if __name__ == "__main__":
    main()

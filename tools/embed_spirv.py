"""Usage: embed_spirv.py HEADER TYPE OUT.c OUT.h NAME.STAGE.spv...

Makes each module a `const TYPE NAME_STAGE = {words, size_bytes}`; HEADER declares TYPE.
"""

import array
import sys
from pathlib import Path


def main() -> None:
    type_header, type_name, *paths = sys.argv[1:]
    source, header, *modules = map(Path, paths)
    definitions = [f'#include "{header.name}"']
    declarations = ["#pragma once", f'#include "{type_header}"']
    for module in modules:
        name = module.stem.replace(".", "_")
        words = ",".join(map(hex, array.array("I", module.read_bytes())))
        definitions.append(f"static const uint32_t {name}_words[] = {{{words}}};")
        definitions.append(f"const {type_name} {name} = {{{name}_words, sizeof {name}_words}};")
        declarations.append(f"extern const {type_name} {name};")
    source.write_text("\n".join(definitions) + "\n")
    header.write_text("\n".join(declarations) + "\n")


if __name__ == "__main__":
    main()

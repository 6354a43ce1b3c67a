/* Control flow and calls. */
#pragma once
#include "compiler/spirv/module/module.h"

/* Emits the entry point, with all that it calls. */
void spirv_emit_entry(struct spirv_parser *p, struct spirv_function *entry);

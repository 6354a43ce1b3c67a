/* Selection: one sweep over a blob that lists x86 instructions for it. */
#pragma once
#include "compiler/ir/flat.h"
#include "direct/machine/list.h"

void direct_select(struct direct_list *list, const struct ir_flat *flat);

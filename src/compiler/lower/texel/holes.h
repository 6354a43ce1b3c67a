/* The holes of sparse resources, as shader code finds them; see util/holes.h. */
#pragma once
#include "compiler/ir/builder.h"

/* Uniform: whether anything in the process may have holes. */
struct ir_value *lower_may_have_holes(struct ir_builder *b);
/* False in the lanes that the address masks. */
struct ir_value *lower_is_hole(struct ir_builder *b, struct ir_address address);
struct ir_address lower_without_holes(struct ir_builder *b, struct ir_address address);

/* A carrier takes a value from the edges into a block, or from a function's returns, to where those meet. */
#pragma once
#include "compiler/spirv/memory/pointers.h"

struct spirv_carrier {
    const struct spirv_type *type;
    struct ir_value **variables; /* One for each part; or for a large value, NULL and: */
    struct spirv_pointer *temporary;
};

struct spirv_carrier spirv_new_carrier(struct spirv_parser *p, const struct spirv_type *type);
void spirv_fill_carrier(struct spirv_parser *p, const struct spirv_carrier *carrier, struct spirv_value value);
/* Binds the current instruction's result. `is_refilled` if the carrier may be filled again while that is in use. */
void spirv_empty_carrier(struct spirv_parser *p, const struct spirv_carrier *carrier, bool is_refilled);

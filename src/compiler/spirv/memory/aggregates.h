/* Loads and stores of whole values, and the large aggregates among them.
 *
 * A large value need not have parts. It may be `stored`: a pointer to where it is, so that moving it costs a loop, and
 * taking a member costs nothing. That place holds the value for as long as its id is used. */
#pragma once
#include "compiler/spirv/memory/pointers.h"

/* Until it is bound to an id, the value is good only up to the next write. */
struct spirv_value spirv_load_value(struct spirv_parser *p, const struct spirv_pointer *pointer);
struct ir_value **spirv_load_parts(struct spirv_parser *p, struct spirv_pointer pointer);
/* Checks the value against what the pointer points to. */
void spirv_store_value(struct spirv_parser *p, const struct spirv_pointer *pointer, struct spirv_value value);

struct spirv_value spirv_stored_at(struct spirv_parser *p, const struct spirv_pointer *pointer);
/* Where a value is. One that has parts is stored first. */
struct spirv_pointer spirv_storage_of(struct spirv_parser *p, const struct spirv_value *value);
/* For a stored value that is to be the current instruction's result: copies it, if its place may change too soon. */
void spirv_settle_storage(struct spirv_parser *p, const struct spirv_type *type, struct spirv_value *value);
/* Binds the result to a temporary that nothing else refers to. */
void spirv_define_temporary(struct spirv_parser *p, const struct spirv_pointer *temporary);

/* The instructions on composites, where they make or take apart a stored value. Returns false for any other. */
bool spirv_emit_aggregate(struct spirv_parser *p);

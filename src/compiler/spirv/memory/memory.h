/* Loads, stores, atomics and image instructions. */
#pragma once
#include "compiler/spirv/memory/pointers.h"

/* Of memory, with the flags that its qualifiers call for; for a write, without the lanes that may not. */
struct ir_address spirv_address(struct spirv_parser *p, const struct spirv_pointer *pointer, bool writes);
bool spirv_may_have_holes(const struct spirv_parser *p, const struct spirv_pointer *pointer);
/* Notes a write that outlives the invocation, and returns the lanes that may do it; NULL means all. */
struct ir_value *spirv_side_effect_mask(struct spirv_parser *p);

/* As spirv_pointer_to(), and as the memory operands from a word on qualify it. */
struct spirv_pointer spirv_qualified_pointer(struct spirv_parser *p, uint32_t index, const struct spirv_type *type,
                                             uint32_t operands);
struct ir_value **spirv_load(struct spirv_parser *p, const struct spirv_pointer *pointer);
void spirv_store(struct spirv_parser *p, const struct spirv_pointer *pointer, struct ir_value *const *parts);
/* Reads a pointer into registers, with `read` giving the value of a part that it may point to. */
typedef struct ir_value *spirv_part_fn(struct spirv_parser *p, const struct spirv_pointer *pointer, uint32_t part,
                                       const void *context);
struct ir_value **spirv_load_registers(struct spirv_parser *p, const struct spirv_pointer *pointer, spirv_part_fn *read,
                                       const void *context);

/* Each of these returns false for an instruction that is not its own. */
bool spirv_emit_memory(struct spirv_parser *p);
bool spirv_emit_atomic(struct spirv_parser *p);
bool spirv_emit_image(struct spirv_parser *p);

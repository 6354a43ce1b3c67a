/* A stage's inputs and outputs, and its built-in variables. */
#pragma once
#include "compiler/lower/fragment/interpolate.h"
#include "compiler/spirv/memory/variables.h"

void spirv_create_interface(struct spirv_parser *p, struct spirv_variable *variable);
struct ir_value *spirv_read_slot(struct spirv_parser *p, const struct spirv_variable *variable, uint32_t slot,
                                 struct ir_value *vertex, const struct spirv_type *scalar);
struct ir_value *spirv_part_from_slot(struct spirv_parser *p, struct ir_value *word, const struct spirv_type *scalar);
void spirv_write_slot(struct spirv_parser *p, uint32_t slot, struct ir_value *vertex, const struct spirv_type *scalar,
                      struct ir_value *part);
/* Hands the outputs that are kept in registers to the stage. */
void spirv_flush_outputs(struct spirv_parser *p);

/* The first slot of a built-in and how many it has, or SPIRV_NO_SLOT for one that is derived. Returns false if the
 * stage lacks it. */
bool spirv_find_built_in(const struct spirv_parser *p, uint32_t built_in, uint32_t *slot, uint32_t *count);
/* An entry point may list the built-ins of other stages, as long as it does not use them. */
bool spirv_is_foreign_built_in(const struct spirv_parser *p, const struct spirv_variable *variable);
/* A variable that holds one component of a derived built-in. */
struct ir_value *spirv_derive_built_in(struct spirv_parser *p, const struct spirv_decorations *decorations,
                                       uint32_t component, const struct spirv_type *scalar);
/* A vertex's weight, or NULL for any other built-in. Without an offset, it is taken where the decorations say. */
struct ir_value *spirv_barycentric(struct spirv_parser *p, const struct spirv_decorations *decorations, uint32_t vertex,
                                   struct lower_offset offset);

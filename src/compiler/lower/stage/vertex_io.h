/* What the stages before setup have in common: reading their arguments, and loading and storing vertices. */
#pragma once
#include "abi/geometry.h"
#include "compiler/lower/recipe.h"

#define LOWER_ARGUMENT(b, type, arguments, member)                                                                     \
    ir_load_field(b, type, ir_parameter(b, ABI_PARAMETER_ARGUMENTS), offsetof(struct arguments, member))

/* A slot that struct abi_stage gives, and zero for any other. */
struct ir_value *lower_stage_input(struct ir_builder *b, uint32_t slot);

/* Row `row` of an array that the routine does not change. */
struct ir_value *lower_load_row(struct ir_builder *b, struct ir_value *rows, struct ir_value *row);

/* One slot of a corner of each lane's primitive, from a struct abi_primitive_rows. Any corner is safe. */
struct lower_corners {
    const struct abi_vertex_layout *layout;
    struct ir_value *vertices, *primitives, *last_corner;
};
struct ir_value *lower_load_corner(struct ir_builder *b, const struct lower_corners *corners, struct ir_value *corner,
                                   uint32_t slot);

/* Stores each active lane's vertex at base + offset. A slot that is NULL becomes zero. */
void lower_store_vertex(struct ir_builder *b, const struct abi_vertex_layout *layout, struct ir_value *base,
                        struct ir_value *offset, struct ir_value *const slots[SHADER_VERTEX_SLOTS]);

/* A loop over the stage's vertices, a row at a time. Where nobody can tell, the padding runs too, so that no access
 * needs a mask. */
struct lower_vertex_loop {
    struct ir_for rows;
    struct ir_value *row;
    bool masked;
};
void lower_push_vertices(struct ir_builder *b, struct lower_vertex_loop *loop, const struct shader_info *info);
/* Stores the row's outputs into `vertices`, and closes the loop. */
void lower_pop_vertices(struct ir_builder *b, const struct lower_vertex_loop *loop,
                        const struct abi_vertex_layout *layout, struct ir_value *vertices,
                        struct ir_value *const slots[SHADER_VERTEX_SLOTS]);

/* Ray queries, which any stage may have, and what belongs to the stages of ray pipelines. */
#pragma once
#include "compiler/lower/stage/rays.h"
#include "compiler/spirv/memory/pointers.h"

/* ray_queries.c */

bool spirv_holds_ray_queries(const struct spirv_type *type);
struct spirv_pointer spirv_place_ray_queries(struct spirv_parser *p, const struct spirv_type *type);
/* Which operand of an instruction points to a query; zero if none does. */
uint32_t spirv_ray_query_word(SpvOp op);
/* The operands from the acceleration structure on. `skipped` words come between the mask and the origin. */
struct lower_new_ray spirv_read_ray(struct spirv_parser *p, uint32_t first, uint32_t skipped);
bool spirv_emit_ray_query(struct spirv_parser *p);

/* rays.c */

void spirv_begin_ray_stage(struct spirv_parser *p);
bool spirv_is_ray_built_in(const struct spirv_parser *p, uint32_t built_in);
/* A variable that holds one component. */
struct ir_value *spirv_ray_built_in(struct spirv_parser *p, uint32_t built_in, uint32_t component,
                                    const struct spirv_type *scalar);
/* Payloads, callable data and attributes. */
bool spirv_is_ray_variable(const struct spirv_parser *p, const struct spirv_variable *variable);
struct spirv_pointer spirv_place_ray_variable(struct spirv_parser *p, struct spirv_variable *variable);
struct spirv_pointer spirv_record_pointer(struct spirv_parser *p, struct spirv_variable *variable);
/* Returns where the ray has ended, and with it the invocation. */
struct ir_value *spirv_emit_hit_report(struct spirv_parser *p);
bool spirv_emit_ray(struct spirv_parser *p);

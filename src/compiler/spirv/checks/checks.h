/* The code that SCORIA_CHECK adds to a shader. */
#pragma once
#include "compiler/spirv/memory/pointers.h"

struct lower_image_request;
bool spirv_checks_bounds(const struct spirv_parser *p, const struct spirv_pointer *pointer);
void spirv_note_index(struct spirv_parser *p, struct spirv_pointer *pointer, struct ir_value *index, uint32_t length);
void spirv_check_indices(struct spirv_parser *p, const struct spirv_pointer *pointer, bool writes);
void spirv_check_memory(struct spirv_parser *p, const struct spirv_pointer *pointer, struct ir_address *address,
                        bool writes);
void spirv_check_image(struct spirv_parser *p, const struct lower_image_request *request,
                       const struct spirv_variable *variable);
const char *spirv_variable_name(struct spirv_parser *p, const struct spirv_variable *variable);

/* checks/sharing.c */
uint32_t spirv_shared_history_bytes(uint32_t size_bytes);
void spirv_begin_checks(struct spirv_parser *p);
void spirv_check_sharing(struct spirv_parser *p, const struct spirv_pointer *pointer, struct ir_address address,
                         bool writes);
/* These two do nothing without the check. An atomic's own semantics are fences before and after it. */
void spirv_note_fence(struct spirv_parser *p, bool acquires, bool releases);
void spirv_note_atomic(struct spirv_parser *p, bool reads, bool writes);
/* Before a control barrier. */
void spirv_check_barrier(struct spirv_parser *p, bool of_workgroup);

/* Before an instruction on numbers: reports operands for which its result is undefined. */
void spirv_check_operands(struct spirv_parser *p);

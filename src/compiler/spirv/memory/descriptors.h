/* From a variable and an index to a descriptor. */
#pragma once
#include "compiler/spirv/memory/pointers.h"

struct spirv_pointer spirv_descriptor_pointer(struct spirv_parser *p, struct spirv_variable *variable);
/* Once it has reached a block, a pointer to descriptors becomes one to the buffer's memory. */
void spirv_enter_buffer(struct spirv_parser *p, struct spirv_pointer *pointer);
/* Whether the pointer is to images or samplers, which this loads. */
bool spirv_points_to_handles(const struct spirv_pointer *pointer);
struct spirv_value spirv_load_handle(struct spirv_parser *p, const struct spirv_pointer *pointer);

/* A descriptor heap is memory that also holds descriptors. `variable` may be NULL. */
bool spirv_is_heap(const struct spirv_variable *variable);
/* OpBufferPointerEXT */
void spirv_emit_buffer_pointer(struct spirv_parser *p);

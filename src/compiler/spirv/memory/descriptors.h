/* From a variable and an index to a descriptor. */
#pragma once
#include "compiler/spirv/memory/pointers.h"

struct spirv_pointer spirv_descriptor_pointer(struct spirv_parser *p, struct spirv_variable *variable);
/* Once it has reached a block, a pointer to descriptors becomes one to the buffer's memory. */
void spirv_enter_buffer(struct spirv_parser *p, struct spirv_pointer *pointer);
struct spirv_value spirv_load_handle(struct spirv_parser *p, const struct spirv_pointer *pointer);

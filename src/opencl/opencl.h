/* opencl: reads OpenCL kernels, as a dialect of the SPIR-V front end. Only tools link this room; the driver does not.
 *
 * A kernel becomes a compute shader, and arguments.h says how that reaches its memory. */
#pragma once
#include "compiler/spirv/spirv.h"

/* What a kernel leaves to whoever runs it. */
struct opencl_options {
    uint32_t workgroup_size[3]; /* Unless the kernel declares its own. Only a signature can do without. */
    uint32_t dimensions;
    const uint32_t *local_bytes; /* By argument: the size of the local memory that it points to. */
    uint32_t argument_count;
};

/* For a request's `dialect`. Its `dialect_options` are then a struct opencl_options. */
extern const struct spirv_dialect opencl_dialect;

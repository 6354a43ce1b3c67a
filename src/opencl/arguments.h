/* How an OpenCL kernel reaches its memory. It runs as a compute shader whose set 0 is a table of struct abi_range. */
#pragma once
#include "abi/abi.h"

enum opencl_range {
    OPENCL_RANGE_VARIABLES, /* The program's global and constant variables. */
    OPENCL_RANGE_PRINTS, /* A U32 that counts the bytes asked for, then from OPENCL_PRINT_UNIT_BYTES on, the records. */
    /* One for each argument: what a pointer points to, or else the value. That of local memory is unused. */
    OPENCL_RANGE_FIRST_ARGUMENT,
};

enum { OPENCL_PRINT_UNIT_BYTES = 8 };

/* One call of printf. Its values follow, the format first, each with a U64 for every component. */
struct opencl_print {
    uint32_t size_bytes; /* With the values. Zero where a call found no room. */
    uint32_t global_id[3];
};

enum opencl_print_kind { OPENCL_PRINT_INTEGER, OPENCL_PRINT_DOUBLE, OPENCL_PRINT_POINTER };

struct opencl_print_value {
    uint32_t kind; /* enum opencl_print_kind */
    uint32_t count;
};

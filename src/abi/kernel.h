/* How an OpenCL kernel reaches its memory. It runs as a compute shader whose set 0 is a table of struct abi_range. */
#pragma once
#include "abi/abi.h"

enum abi_kernel_range {
    ABI_KERNEL_VARIABLES, /* The program's global and constant variables. */
    ABI_KERNEL_PRINTS,    /* A U32 that counts the bytes asked for, then from ABI_PRINT_UNIT_BYTES on, the records. */
    /* One for each argument: what a pointer points to, or else the value. That of local memory is unused. */
    ABI_KERNEL_FIRST_ARGUMENT,
};

enum { ABI_PRINT_UNIT_BYTES = 8 };

/* One call of printf. Its values follow, the format first, each with a U64 for every component. */
struct abi_print {
    uint32_t size_bytes; /* With the values. Zero where a call found no room. */
    uint32_t global_id[3];
};

enum abi_print_kind { ABI_PRINT_INTEGER, ABI_PRINT_DOUBLE, ABI_PRINT_POINTER };

struct abi_print_value {
    uint32_t kind; /* enum abi_print_kind */
    uint32_t count;
};

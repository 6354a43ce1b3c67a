/* The limits that size arrays in shared structs and in the graphics state. */
#pragma once
#include "abi/abi.h"

enum {
    ABI_MAX_VERTEX_ATTRIBUTES = 32,
    ABI_MAX_VERTEX_BINDINGS = 32,
    ABI_MAX_VIEWPORTS = 16,
    ABI_MAX_COLOR_ATTACHMENTS = 8,
    ABI_MAX_SAMPLES = 8,
};

/* Executable memory, which is never writable and executable at once. Any thread may call anything. */
#pragma once
#include "abi/abi.h"

enum program_code_status {
    PROGRAM_CODE_OK,
    PROGRAM_CODE_REFUSED,     /* This function, or no memory for it. */
    PROGRAM_CODE_UNAVAILABLE, /* Any function: no code generator, or no executable memory. */
    PROGRAM_CODE_ABANDONED,   /* Nobody waits for it any more. */
};

/* Where both code generators put the abi_code_fn. Sanitizers look for a signature just before a function that they
 * call. */
enum { PROGRAM_ENTRY_OFFSET = 64 };

struct program_mapping {
    abi_code_fn *entry; /* NULL when there is none. */
    size_t size_bytes;
    struct program_region *region;
};

/* Copies position-independent code to the start of a page. */
MUST_USE enum program_code_status program_map_code(const uint8_t *bytes, size_t size_bytes,
                                                   struct program_mapping *mapping);
/* Accepts a mapping without an entry. */
void program_unmap_code(struct program_mapping *mapping);

/* Whether the system lets this process make memory executable. */
bool program_may_map_code(void);

/* Tells perf the code's name, if SCORIA_PERF asks for that. */
void program_name_code(const struct program_mapping *mapping, const char *name);

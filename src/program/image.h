/* ABI_SERVICE_IMAGE: runs an image operation whose keys were not inlined, through a routine for those keys. */
#pragma once
#include "compiler/lower/image.h"
#include "program/program.h"

enum { PROGRAM_IMAGE_CACHE_BITS = 5 };

/* One worker's recent routines, which spares it the context's lock. They last as long as the context does. A zeroed
 * struct is empty. */
struct program_image_cache {
    struct program_image_entry {
        struct lower_image_routine_key key;
        struct program_routine *routine;
    } entries[1 << PROGRAM_IMAGE_CACHE_BITS];
};

/* Calls program_run() from inside the code that the worker is running. Returns the keys that it met. */
struct lower_image_key program_image_run(struct program_image_cache *cache, struct program_context *context,
                                         struct program_worker *worker, struct lower_image_frame *frame,
                                         uint32_t lanes);

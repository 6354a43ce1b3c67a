/* What tells one build from every other: the id that the linker made of its contents. It survives copying, stripping
 * and a new modification time. Both functions give a digest of the id, or return false where there is none. */
#pragma once
#include "util/util.h"

/* Of the file that this code is linked into. */
MUST_USE bool program_own_build_id(struct util_digest *id);
/* Of a file that need not be loaded. */
MUST_USE bool program_file_build_id(const char *path, struct util_digest *id);

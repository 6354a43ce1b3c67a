/* The files that SCORIA_DUMP asks for. */
#pragma once
#include <stdio.h>

/* NAME.ENDING in the dump folder, or NULL: there is none, or it cannot be written and that has been logged. */
FILE *program_open_dump(const char *name, const char *ending);

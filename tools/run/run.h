/* scoria-run: runs a command on the driver that lies beside it.
 *
 * The driver's processes leave their marks in a private folder: a line for each device, and a trace for each process.
 * Whatever goes wrong ends the process, with one line that names the cause. Memory lasts until then. */
#pragma once
#include "util/base.h"
#include <stdio.h>

/* As in a shell, and in env and timeout. */
enum { RUN_EXIT_USAGE = 2, RUN_EXIT_OWN_FAILURE = 125, RUN_EXIT_NOT_EXECUTABLE = 126, RUN_EXIT_NOT_FOUND = 127 };

/* support.c */

/* Names come from applications and from the command line, so control characters are written as escapes. */
void run_put_text(FILE *file, const char *text);
PRINTF_LIKE(1) void run_say(const char *format, ...);
PRINTF_LIKE(2) _Noreturn void run_fail(int status, const char *format, ...);
__attribute__((returns_nonnull)) void *run_alloc(size_t size_bytes); /* Zeroed. */
PRINTF_LIKE(1) char *run_format(const char *format, ...);
/* The command may change its folder. */
const char *run_absolute_path(const char *path);

/* child.c */

struct run_outcome {
    int wait_status;
    bool has_started; /* Otherwise the reason has been given. */
};

/* Passes signals on until the command has ended. From then on they stay blocked. */
struct run_outcome run_command(char **words);
/* With the same status, or by the same signal. */
_Noreturn void run_end_like(int wait_status);

/* traces.c: both read the traces of all processes in a folder. */

void run_merge_traces(const char *folder, FILE *merged);
void run_print_summary(const char *folder, uint64_t elapsed_ns);

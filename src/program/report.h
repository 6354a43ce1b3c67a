/* What shaders report, and the names of the resources that a report may mention.
 *
 * A line goes to stderr at once, from the worker that runs the shader. It is also kept for the application's debug
 * callbacks, which only the application's own threads may call. Any thread may call anything here. */
#pragma once
#include "program/program.h"

enum { PROGRAM_REPORT_BYTES = 1000 };

struct program_report {
    enum util_log_level level;
    char text[PROGRAM_REPORT_BYTES];
};

/* For a tool that words its own errors, before anything runs: a fault is not logged, but cancels the context. */
void program_hold_reports(struct program_context *context);

/* Takes the oldest line that is kept. Costs one load when there is none. */
bool program_take_report(struct program_context *context, struct program_report *report);

/* These do nothing unless SCORIA_CHECK is on. `owner` identifies the resource; `name` may be NULL, and is copied.
 * Returns false when there is no memory. */
MUST_USE bool program_add_resource(struct program_context *context, const void *owner, bool is_buffer,
                                   const void *memory, uint64_t size_bytes, const char *name);
void program_rename_resource(struct program_context *context, const void *owner, const char *name);
void program_remove_resource(struct program_context *context, const void *owner);

/* check: the run-time half of the shader sanitizer. What shaders report, and the names of the resources that a report
 * may mention.
 *
 * A line goes to stderr at once, from the worker that runs the shader. It is also kept for the application's debug
 * callbacks, which only the application's own threads may call. Any thread may call anything here. */
#pragma once
#include "abi/abi.h"

enum { CHECK_REPORT_BYTES = 1000 };

struct check_report {
    enum util_log_level level;
    char text[CHECK_REPORT_BYTES];
};

struct check_reports; /* One for each device. */

/* Ends the device's work, for a fault that is fatal. It must not call back into this room. */
typedef void check_cancel_fn(void *owner, const char *reason);

MUST_USE struct check_reports *check_reports_create(check_cancel_fn *cancel, void *owner);
void check_reports_destroy(struct check_reports *reports); /* Accepts NULL. */

/* What shader code runs with, as far as this room sees it. */
struct check_worker {
    struct abi_worker abi;
    struct check_reports *reports;
};

/* Also fills in the services that abi/report.h describes. */
void check_worker_init(struct check_worker *worker, struct check_reports *reports);

/* For a tool that words its own errors, before anything runs: a fault is not logged, but is fatal. */
void check_hold_reports(struct check_reports *reports);

/* For commands that the device reads from memory, while SCORIA_CHECK is on. The first reports a fault, once for each
 * format. The second says whether these bytes lie in one buffer, and is always true without the checks. */
PRINTF_LIKE(2) void check_report_command(struct check_reports *reports, const char *format, ...);
bool check_may_access(struct check_reports *reports, uint64_t address, uint64_t size_bytes);

/* Takes the oldest line that is kept. Costs one load when there is none. */
bool check_take_report(struct check_reports *reports, struct check_report *report);

/* These do nothing unless SCORIA_CHECK is on. `owner` identifies the resource; `name` may be NULL, and is copied.
 * Returns false when there is no memory. */
MUST_USE bool check_add_resource(struct check_reports *reports, const void *owner, bool is_buffer, const void *memory,
                                 uint64_t size_bytes, const char *name);
void check_rename_resource(struct check_reports *reports, const void *owner, const char *name);
void check_remove_resource(struct check_reports *reports, const void *owner);

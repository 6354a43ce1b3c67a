/* SCORIA_TRACE: a timeline in the JSON array form of the Trace Event Format, which Perfetto opens. Any thread. */
#pragma once
#include "util/base.h"

/* The time, or zero when no trace is being written. */
uint64_t util_trace_begin(void);

/* Writes a span on this thread from `begin` to now, unless `begin` is zero. The name may be any bytes. */
void util_trace_end(uint64_t begin, const char *category, const char *name);
/* Only while tracing: an instant that carries a few durations, in microseconds. The keys are plain words. */
void util_trace_totals(const char *category, const char *name, uint32_t count, const char *const *keys,
                       const uint64_t *ns);

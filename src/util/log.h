/* Lines on stderr, filtered by SCORIA_LOG. Any thread. */
#pragma once
#include "util/base.h"

enum util_log_level { UTIL_LOG_OFF, UTIL_LOG_ERROR, UTIL_LOG_WARNING, UTIL_LOG_INFO, UTIL_LOG_DEBUG };

/* Writes one line. Control characters are escaped, so a name from the application cannot forge another. */
PRINTF_LIKE(2) void util_log(enum util_log_level level, const char *format, ...);
/* The same without the filter, for the code that reads the options. */
void util_log_line(enum util_log_level level, const char *text);

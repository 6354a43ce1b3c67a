#include "util/log.h"
#include "util/options.h"
#include <stdarg.h>
#include <stdio.h>

enum { LINE_BYTES = 2048 };

void util_log_line(enum util_log_level level, const char *text)
{
    static const char *const names[] = {"", "error", "warning", "info", "debug"};
    char line[LINE_BYTES];
    int length = snprintf(line, sizeof(line), "scoria: %s: ", names[level]);
    for (const unsigned char *c = (const unsigned char *)text; *c && length < LINE_BYTES - 8; c++) {
        if (*c < ' ' || *c == 0x7f)
            length += snprintf(line + length, 5, "\\x%02x", *c);
        else
            line[length++] = (char)*c;
    }
    line[length++] = '\n';
    fwrite(line, 1, (size_t)length, stderr); /* One call, so that threads do not mix their lines. */
}

void util_log(enum util_log_level level, const char *format, ...)
{
    if (level > util_options()->log_level)
        return;
    char text[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    util_log_line(level, text);
}

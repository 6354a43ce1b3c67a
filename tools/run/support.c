/* Messages and memory. */
#include "run.h"
#include "util/arena.h"
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

void run_put_text(FILE *file, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fprintf(file, *c < ' ' || *c == 0x7f ? "\\x%02x" : "%c", *c);
}

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments)
{
    char line[8192];
    vsnprintf(line, sizeof(line), format, arguments);
    fputs("scoria-run: ", stderr);
    run_put_text(stderr, line);
    fputc('\n', stderr);
}

void run_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void run_fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    _exit(status);
}

void *run_alloc(size_t size_bytes)
{
    static struct util_arena arena;
    void *memory = util_arena_take(&arena, size_bytes, _Alignof(max_align_t));
    if (!memory)
        run_fail(RUN_EXIT_OWN_FAILURE, "out of memory");
    return memset(memory, 0, size_bytes);
}

char *run_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t size_bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = run_alloc(size_bytes);
    va_start(arguments, format);
    vsnprintf(text, size_bytes, format, arguments);
    va_end(arguments);
    return text;
}

const char *run_absolute_path(const char *path)
{
    char folder[4096];
    return path[0] == '/' || !getcwd(folder, sizeof(folder)) ? path : run_format("%s/%s", folder, path);
}

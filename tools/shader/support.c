/* Failure, memory and files. */
#include "tool.h"
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINE_BYTES = 2048, READ_CHUNK_BYTES = 64 << 10 };

/* Names come from modules and from the command line, so the message is kept to one line whatever they hold. */
static _Noreturn void fail_with(int status, const char *format, va_list arguments)
{
    char line[LINE_BYTES];
    vsnprintf(line, sizeof(line), format, arguments);
    for (char *at = line; *at; at++) {
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = '?';
    }
    fflush(stdout);
    fprintf(stderr, "scoria-shader: %s\n", line);
    _exit(status);
}

void tool_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_with(TOOL_EXIT_FAILURE, format, arguments);
}

void tool_fail_usage(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_with(TOOL_EXIT_USAGE, format, arguments);
}

struct util_arena *tool_arena(void)
{
    static struct util_arena arena;
    return &arena;
}

void *tool_alloc(size_t size_bytes)
{
    return memset(util_arena_take(tool_arena(), size_bytes, 64), 0, size_bytes);
}

char *tool_format(const char *format, ...)
{
    char line[LINE_BYTES + UTIL_PATH_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    return util_arena_copy(tool_arena(), line, strlen(line) + 1);
}

const char *tool_trim(const char *text)
{
    static const char blanks[] = " \t\r\n";
    text += strspn(text, blanks);
    size_t length = strlen(text);
    while (length && strchr(blanks, text[length - 1]))
        length--;
    return memcpy(tool_alloc(length + 1), text, length);
}

bool tool_parse_count(const char *text, uint64_t most, uint64_t *count)
{
    text = tool_trim(text);
    char *end;
    *count = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && *count <= most;
}

struct tool_bytes tool_read_file(const char *path)
{
    FILE *file = fopen(path, "rbe");
    struct stat status;
    if (!file || fstat(fileno(file), &status) != 0)
        tool_fail("cannot open %s: %m; check the path", path);

    /* A pipe has no size, so the room may have to grow. */
    struct tool_bytes bytes = {0};
    for (size_t room = (size_t)status.st_size + READ_CHUNK_BYTES; !feof(file); room *= 2) {
        if (MAX(bytes.size, (size_t)status.st_size) > ABI_MAX_BUFFER_RANGE + (size_t)READ_CHUNK_BYTES)
            tool_fail("%s is longer than 2 GiB; split the work", path);
        uint8_t *grown = tool_alloc(room + 1);
        bytes.data = bytes.size ? memcpy(grown, bytes.data, bytes.size) : grown;
        bytes.size += fread(bytes.data + bytes.size, 1, room - bytes.size, file);
        if (ferror(file))
            tool_fail("cannot read %s: %m; name a readable file", path);
    }
    fclose(file);
    return bytes;
}

static bool write_and_close(FILE *file, const char *header, size_t header_bytes, struct tool_bytes contents)
{
    if (!file)
        return false;
    bool written = fwrite(header, 1, header_bytes, file) == header_bytes &&
                   fwrite(contents.data, 1, contents.size, file) == contents.size;
    return (fclose(file) == 0) & written;
}

void tool_replace_file(const char *path, const char *header, size_t header_bytes, struct tool_bytes contents)
{
    /* A device or a pipe is written to, where a rename would take its place. */
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        if (!write_and_close(fopen(path, "wbe"), header, header_bytes, contents))
            tool_fail("cannot write %s: %m; name a file", path);
        return;
    }

    char *resolved = realpath(path, NULL);
    const char *target = tool_format("%s", resolved ? resolved : path);
    const char *partial = tool_format("%s.%d.partial", target, (int)getpid());
    free(resolved);
    if (write_and_close(fopen(partial, "wbxe"), header, header_bytes, contents) &&
        (!exists || chmod(partial, status.st_mode & ACCESSPERMS) == 0) && rename(partial, target) == 0)
        return;
    const int error = errno;
    unlink(partial);
    tool_fail("cannot write %s: %s; choose a folder that you can write to and that has room", path, strerror(error));
}

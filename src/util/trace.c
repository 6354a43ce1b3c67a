/* Each event is one write() that leaves the file a whole JSON array, so the trace of a process that is killed opens
 * too: an event overwrites the closing bracket, and brings its own. */
#include "util/trace.h"
#include "util/options.h"
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NAME_BYTES = 512, EVENT_BYTES = 1024 };
static const char closing[] = "\n]\n";

static struct {
    pthread_mutex_t lock;
    int file;
    bool failed;
    pid_t owner; /* Of `file`, which a fork hands on. */
    off_t end;   /* Where the closing bracket starts. */
} trace = {PTHREAD_MUTEX_INITIALIZER, -1};

/* The length of the well-formed UTF-8 sequence of two to four bytes at `text`, or zero. */
static size_t sequence_bytes(const unsigned char *text)
{
    size_t length = text[0] < 0xc2 || text[0] > 0xf4 ? 0 : text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    unsigned low = text[0] == 0xe0 ? 0xa0 : text[0] == 0xf0 ? 0x90 : 0x80;
    unsigned high = text[0] == 0xed ? 0x9f : text[0] == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < length; i++, low = 0x80, high = 0xbf) {
        if (text[i] < low || text[i] > high)
            return 0;
    }
    return length;
}

static void escape(const char *name, char escaped[NAME_BYTES])
{
    size_t length = 0;
    for (const unsigned char *c = (const unsigned char *)name; *c && length < NAME_BYTES - 8;) {
        size_t plain_bytes = *c >= 0x80 ? sequence_bytes(c) : *c >= ' ' && *c != '"' && *c != '\\';
        if (plain_bytes)
            memcpy(escaped + length, c, plain_bytes);
        length += plain_bytes ? plain_bytes : (size_t)snprintf(escaped + length, 7, "\\u%04x", *c);
        c += MAX(plain_bytes, 1U);
    }
    escaped[length] = '\0';
}

/* In a folder each process has a file of its own. So has each load of the driver, which is why the time is in it. */
static void open_file(const char *path)
{
    struct stat status;
    char own[UTIL_PATH_BYTES + 64];
    const bool is_folder = !stat(path, &status) && S_ISDIR(status.st_mode);
    snprintf(own, sizeof(own), "%s/trace-%d-%" PRIu64 ".json", path, getpid(), util_time_ns());
    if (trace.file >= 0)
        close(trace.file);
    if (is_folder)
        trace.end = 0;
    trace.owner = getpid();
    trace.file = open(is_folder ? own : path, O_WRONLY | O_CREAT | O_CLOEXEC | (trace.end ? 0 : O_TRUNC), 0666);
}

static void append(const char *event)
{
    const char *path = util_options()->trace_file;
    char text[EVENT_BYTES + 8];
    pthread_mutex_lock(&trace.lock);
    if (!trace.failed) {
        if (trace.file < 0 || trace.owner != getpid())
            open_file(path);
        int length = snprintf(text, sizeof(text), "%c\n%s%s", trace.end ? ',' : '[', event, closing);
        trace.failed = trace.file < 0 || pwrite(trace.file, text, (size_t)length, trace.end) != length;
        trace.end += length - (off_t)strlen(closing);
        if (trace.failed)
            util_log(UTIL_LOG_WARNING, "SCORIA_TRACE: cannot write %s: %m", path);
    }
    pthread_mutex_unlock(&trace.lock);
}

__attribute__((destructor)) static void close_at_unload(void)
{
    pthread_mutex_lock(&trace.lock);
    if (trace.file >= 0)
        close(trace.file);
    trace.file = -1;
    pthread_mutex_unlock(&trace.lock);
}

static void name_thread(long thread)
{
    static _Thread_local bool named;
    char name[16], escaped[NAME_BYTES], event[EVENT_BYTES];
    if (named || pthread_getname_np(pthread_self(), name, sizeof(name)))
        return;
    named = true;
    escape(name, escaped);
    snprintf(event, sizeof(event),
             "{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%ld,\"args\":{\"name\":\"%s\"}}", getpid(),
             thread, escaped);
    append(event);
}

uint64_t util_trace_begin(void)
{
    return util_options()->trace_file[0] ? util_time_ns() : 0;
}

void util_trace_end(uint64_t begin, const char *category, const char *name)
{
    if (!begin)
        return;
    uint64_t duration_ns = util_time_ns() - begin;
    long thread = syscall(SYS_gettid);
    char escaped[NAME_BYTES], event[EVENT_BYTES];
    name_thread(thread);
    escape(name, escaped);
    /* Microseconds, in integers: the host's locale may have another decimal point. */
    snprintf(event, sizeof(event),
             "{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"pid\":%d,\"tid\":%ld,\"ts\":%" PRIu64 ".%03" PRIu64
             ",\"dur\":%" PRIu64 ".%03" PRIu64 "}",
             category, escaped, getpid(), thread, begin / 1000, begin % 1000, duration_ns / 1000, duration_ns % 1000);
    append(event);
}

void util_trace_totals(const char *category, const char *name, uint32_t count, const char *const *keys,
                       const uint64_t *ns)
{
    char escaped[NAME_BYTES], totals[256] = "", event[EVENT_BYTES];
    escape(name, escaped);
    for (size_t i = 0, length = 0; i < count && length < sizeof(totals); i++)
        length += (size_t)snprintf(totals + length, sizeof(totals) - length, "%s\"%s\":%" PRIu64 ".%03" PRIu64,
                                   i ? "," : "", keys[i], ns[i] / 1000, ns[i] % 1000);
    snprintf(event, sizeof(event),
             "{\"ph\":\"i\",\"cat\":\"%s\",\"name\":\"%s\",\"pid\":%d,\"tid\":%ld,\"ts\":%" PRIu64 ",\"args\":{%s}}",
             category, escaped, getpid(), syscall(SYS_gettid), util_time_ns() / 1000, totals);
    append(event);
}

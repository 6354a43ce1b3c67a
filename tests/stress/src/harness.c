#include "harness.h"

#include <dirent.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

enum { EXIT_UNSUPPORTED = 77 };

/* The runner reads these lines; one write each keeps them whole across threads and crashes. */
static void report(const char *kind, const char *format, va_list arguments)
{
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    dprintf(STDOUT_FILENO, "vkstress %s: %s\n", kind, text);
}

#define REPORT(kind, format)                                                                                           \
    do {                                                                                                               \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        report(kind, format, arguments);                                                                               \
        va_end(arguments);                                                                                             \
    } while (0)

void stage(const char *format, ...)
{
    REPORT("stage", format);
}

void figure(const char *format, ...)
{
    REPORT("figure", format);
}

void fail(const char *format, ...)
{
    REPORT("fail", format);
    _exit(EXIT_FAILURE);
}

void unsupported(const char *format, ...)
{
    REPORT("unsupported", format);
    _exit(EXIT_UNSUPPORTED);
}

bool validating(void)
{
    return getenv("VKSTRESS_VALIDATE") != NULL;
}

unsigned repeats(unsigned count)
{
    return validating() ? (count + 9) / 10 : count;
}

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double wall_seconds(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double cpu_seconds(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

void sleep_seconds(double seconds)
{
    struct timespec left = {.tv_sec = (time_t)seconds};
    left.tv_nsec = (long)((seconds - (double)left.tv_sec) * 1e9);
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

static long status_field(const char *key)
{
    FILE *file = fopen("/proc/self/status", "r");
    REQUIRE(file, "cannot read the process status: %s", strerror(errno));
    char line[256];
    long value = -1;
    while (value < 0 && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            value = atol(line + strlen(key));
    fclose(file);
    REQUIRE(value >= 0, "the process status has no %s", key);
    return value;
}

static int open_fds(void)
{
    DIR *folder = opendir("/proc/self/fd");
    REQUIRE(folder, "cannot list file descriptors: %s", strerror(errno));
    int count = -1; /* the listing holds one itself */
    for (struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static double trimmed_rss_mib(void)
{
#ifdef __GLIBC__
    malloc_trim(0); /* what the C library merely keeps for reuse is no leak */
#endif
    return (double)status_field("VmRSS:") / 1024;
}

int thread_count(void)
{
    return (int)status_field("Threads:");
}

Footprint footprint(void)
{
    sleep_seconds(0.05); /* a joined thread stays listed for a moment */
    return (Footprint){trimmed_rss_mib(), thread_count(), open_fds()};
}

double reset_peak_rss_mib(void)
{
    double level = trimmed_rss_mib();
    /* Where the kernel refuses, the mark stays, and the figure can only be too high. */
    FILE *file = fopen("/proc/self/clear_refs", "w");
    if (file) {
        fputs("5", file);
        fclose(file);
    }
    return level;
}

double peak_rss_mib(void)
{
    return (double)status_field("VmHWM:") / 1024;
}

void in_child(void (*body)(void *), void *argument)
{
    pid_t child = fork();
    REQUIRE(child >= 0, "fork: %s", strerror(errno));
    if (child == 0) {
        body(argument);
        exit(EXIT_SUCCESS);
    }
    int status;
    while (waitpid(child, &status, 0) < 0)
        REQUIRE(errno == EINTR, "waitpid: %s", strerror(errno));
    REQUIRE(!WIFSIGNALED(status), "the child process died: %s", strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) == EXIT_UNSUPPORTED)
        _exit(EXIT_UNSUPPORTED);
    REQUIRE(WEXITSTATUS(status) == 0, "the child process exited with %d", WEXITSTATUS(status));
}

void *allocate(size_t size)
{
    void *memory = calloc(1, size ? size : 1);
    REQUIRE(memory, "cannot allocate %zu bytes", size);
    return memory;
}

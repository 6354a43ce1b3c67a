/* One test's life: expectations, the things that it owns, and its random numbers. */
#include "harness/state.h"
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <math.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct test_cleanup {
    void (*run)(void *);
    void *argument;
    struct test_cleanup *next;
};

char *test_skip_reason;
static _Thread_local char context[512];

void test_context(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof(context), format, arguments);
    va_end(arguments);
}

/* Verdicts go to stdout, which test_capture_begin() leaves alone. _exit() keeps leak reports out of them. */
static _Noreturn void finish(int status, const char *format, va_list arguments)
{
    vprintf(format, arguments);
    printf(*context ? "\n    at %s\n" : "\n%s", context);
    fflush(NULL);
    _exit(status);
}

void test_fail(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("%s:%d: ", file, line);
    finish(EXIT_FAILURE, format, arguments);
}

void test_skip(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(test_skip_reason, TEST_SKIP_REASON_BYTES, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    finish(TEST_EXIT_SKIPPED, format, arguments);
}

void test_expect_equal(const char *file, int line, const char *what, uint64_t actual, uint64_t expected)
{
    if (actual != expected)
        test_fail(file, line, "%s is %" PRId64 " (0x%" PRIx64 "), not %" PRId64 " (0x%" PRIx64 ")", what,
                  (int64_t)actual, actual, (int64_t)expected, expected);
}

void test_expect_near(const char *file, int line, const char *what, double actual, double expected, double tolerance)
{
    if (actual != expected && !(fabs(actual - expected) <= tolerance))
        test_fail(file, line, "%s is %.17g, not within %g of %.17g", what, actual, tolerance, expected);
}

void test_expect_bytes(const char *file, int line, const char *what, const void *actual, const void *expected,
                       size_t size_bytes)
{
    const uint8_t *got = actual, *wanted = expected;
    for (size_t i = 0; i < size_bytes; i++)
        if (got[i] != wanted[i])
            test_fail(file, line, "byte %zu of %s is 0x%02x, not 0x%02x", i, what, got[i], wanted[i]);
}

void test_expect_contains(const char *file, int line, const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        test_fail(file, line, "expected \"%s\" in \"%s\"", part, text ? text : "(null)");
}

void test_defer(struct test *t, void (*cleanup)(void *), void *argument)
{
    struct test_cleanup *entry = malloc(sizeof(*entry));
    EXPECT(entry);
    *entry = (struct test_cleanup){cleanup, argument, t->cleanups};
    t->cleanups = entry;
}

void *test_alloc(struct test *t, size_t size_bytes)
{
    void *memory;
    EXPECT(!posix_memalign(&memory, 64, MAX(size_bytes, 1)));
    test_defer(t, free, memory);
    return memset(memory, 0, size_bytes);
}

char *test_format(struct test *t, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    EXPECT(length >= 0);
    test_defer(t, free, text);
    return text;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    return remove(path);
}

static void remove_tree(void *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *test_directory(struct test *t)
{
    const char *parent = getenv("TMPDIR");
    char *path = test_format(t, "%s/scoria-test-XXXXXX", parent ? parent : "/tmp");
    EXPECT_MSG(mkdtemp(path), "cannot make %s: %m", path);
    test_defer(t, remove_tree, path);
    return path;
}

/* Closes the file. */
static char *read_whole(struct test *t, int fd, size_t *size_bytes)
{
    /* Files in /proc report no size, so the buffer grows until the end is reached. */
    size_t used = 0, capacity = 0;
    char *data = NULL;
    for (ssize_t got = 1; got; used += (size_t)got) {
        if (used + 1 >= capacity) {
            capacity = capacity * 2 + 4096;
            char *larger = realloc(data, capacity);
            EXPECT(larger);
            data = larger;
        }
        got = pread(fd, data + used, capacity - used - 1, (off_t)used);
        EXPECT_MSG(got >= 0, "cannot read: %m");
    }
    close(fd);
    data[used] = 0;
    test_defer(t, free, data);
    if (size_bytes)
        *size_bytes = used;
    return data;
}

char *test_read_file(struct test *t, const char *path, size_t *size_bytes)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    EXPECT_MSG(fd >= 0, "cannot open %s: %m", path);
    return read_whole(t, fd, size_bytes);
}

void test_write_file(const char *path, const void *data, size_t size_bytes)
{
    FILE *file = fopen(path, "wbe");
    EXPECT_MSG(file, "cannot create %s: %m", path);
    EXPECT(fwrite(data, 1, size_bytes, file) == size_bytes);
    EXPECT(!fclose(file));
}

/* Several writers can share it without overwriting each other. */
static int open_scratch_file(void)
{
    int fd = memfd_create("test output", MFD_CLOEXEC);
    EXPECT(fd >= 0 && !fcntl(fd, F_SETFL, O_APPEND));
    return fd;
}

void test_capture_begin(struct test *t)
{
    t->capture_fd = open_scratch_file();
    t->saved_stderr_fd = dup(STDERR_FILENO);
    EXPECT(t->saved_stderr_fd >= 0 && dup2(t->capture_fd, STDERR_FILENO) >= 0);
}

char *test_capture_end(struct test *t)
{
    fflush(stderr);
    dup2(t->saved_stderr_fd, STDERR_FILENO);
    close(t->saved_stderr_fd);
    return read_whole(t, t->capture_fd, NULL);
}

void test_need_program(struct test *t, const char *name)
{
    if (test_run(t, (const char *[]){"sh", "-c", "command -v \"$0\"", name, NULL}, NULL) != 0)
        test_skip("%s is not installed", name);
}

int test_run(struct test *t, const char *const *arguments, char **output)
{
    int fd = open_scratch_file();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fd, STDERR_FILENO);
    pid_t child;
    int error = posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    EXPECT_MSG(!error, "cannot run %s: %s", arguments[0], strerror(error));

    int status;
    EXPECT(waitpid(child, &status, 0) == child);
    char *text = read_whole(t, fd, NULL);
    if (output)
        *output = text;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

const char *test_name(const struct test *t)
{
    return t->name;
}

/* SplitMix64. */
uint64_t test_random(struct test *t)
{
    uint64_t x = t->random_state += UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

uint32_t test_random_below(struct test *t, uint32_t bound)
{
    return (uint32_t)((test_random(t) >> 32) * bound >> 32);
}

float test_random_float(struct test *t, float low, float high)
{
    return low + (high - low) * ((float)(test_random(t) >> 40) * 0x1p-24f);
}

void test_execute(const struct test_case *test_case)
{
    const char *seed = getenv("TEST_SEED");
    struct test test = {.name = test_case->name, .random_state = seed ? strtoull(seed, NULL, 0) : 0};
    for (const char *letter = test.name; *letter && *letter != '/'; letter++)
        test.random_state = test.random_state * 131 + (uint8_t)*letter;

    /* A test neither depends on the user's cache nor fills it. */
    setenv("SCORIA_CACHE", "off", true);
    if (test_case->tier)
        setenv("SCORIA_TIER", test_case->tier, true);

    test_case->body(&test);
    while (test.cleanups) {
        struct test_cleanup cleanup = *test.cleanups;
        free(test.cleanups);
        test.cleanups = cleanup.next;
        cleanup.run(cleanup.argument);
    }
}

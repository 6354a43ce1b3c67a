/* What the harness's own files share about the running test. */
#pragma once
#include "harness/test.h"

/* The exit status by which a test's process says that it was skipped, as in Automake and Meson. */
enum { TEST_EXIT_SKIPPED = 77 };

/* Why the running test was skipped. The memory is shared with the parent process. */
extern char *test_skip_reason;
enum { TEST_SKIP_REASON_BYTES = 256 };

struct test {
    const char *name;
    uint64_t random_state;
    struct test_cleanup *cleanups;
    struct test_gpu *gpu;
    int capture_fd, saved_stderr_fd;
};

/* Runs the body and then its cleanups in this process. Returns only if the test passed. */
void test_execute(const struct test_case *test_case);

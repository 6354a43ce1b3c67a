/* Tests and their expectations.
 *
 * Every test runs in a process of its own, so it may crash, change the environment or install a seccomp filter without
 * harm to the next. The driver reads SCORIA_* on first use: a test that wants other values sets them first. The first
 * failed expectation ends the test.
 *
 *     PROGRAM [--list] [--no-fork] [GLOB...]      a test of each tier is called NAME/interp, /direct and /jit */
#pragma once
#include "util/base.h"

/* The running test; `t` in every test's body. */
struct test;

struct test_case {
    const char *name;
    const char *tier; /* The value of SCORIA_TIER, or NULL to leave it alone. */
    void (*body)(struct test *t);
    struct test_case *next;
};

void test_register(struct test_case *test_case);

#define TEST_CASE_(name, suffix, label, tier)                                                                          \
    __attribute__((constructor)) static void register_##name##suffix(void)                                             \
    {                                                                                                                  \
        static struct test_case test_case = {label, tier, test_body_##name};                                           \
        test_register(&test_case);                                                                                     \
    }

#define TEST(name)                                                                                                     \
    static void test_body_##name(struct test *t);                                                                      \
    TEST_CASE_(name, , #name, NULL)                                                                                    \
    static void test_body_##name(struct test *t)

#define TEST_EACH_TIER(name)                                                                                           \
    static void test_body_##name(struct test *t);                                                                      \
    TEST_CASE_(name, _interp, #name "/interp", "interp")                                                               \
    TEST_CASE_(name, _direct, #name "/direct", "direct")                                                               \
    TEST_CASE_(name, _jit, #name "/jit", "jit")                                                                        \
    static void test_body_##name(struct test *t)

/* Expectations. They need no `t`, so helpers and other threads can use them. */

#define FAIL(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)
#define EXPECT(condition) ((condition) ? (void)0 : FAIL("expected %s", #condition))
#define EXPECT_MSG(condition, ...) ((condition) ? (void)0 : FAIL(__VA_ARGS__))
/* Integers and enums of any width, compared as 64 bits. */
#define EXPECT_EQ(actual, expected)                                                                                    \
    test_expect_equal(__FILE__, __LINE__, #actual, (uint64_t)(actual), (uint64_t)(expected))
/* Fails on a NaN. */
#define EXPECT_NEAR(actual, expected, tolerance)                                                                       \
    test_expect_near(__FILE__, __LINE__, #actual, actual, expected, tolerance)
#define EXPECT_BYTES(actual, expected, size_bytes)                                                                     \
    test_expect_bytes(__FILE__, __LINE__, #actual, actual, expected, size_bytes)
#define EXPECT_CONTAINS(text, part) test_expect_contains(__FILE__, __LINE__, text, part)

PRINTF_LIKE(3) _Noreturn void test_fail(const char *file, int line, const char *format, ...);
void test_expect_equal(const char *file, int line, const char *what, uint64_t actual, uint64_t expected);
void test_expect_near(const char *file, int line, const char *what, double actual, double expected, double tolerance);
void test_expect_bytes(const char *file, int line, const char *what, const void *actual, const void *expected,
                       size_t size_bytes);
void test_expect_contains(const char *file, int line, const char *text, const char *part);

/* Says where a loop over cases is; printed with a failure. Each call replaces the one before. */
PRINTF_LIKE(1) void test_context(const char *format, ...);
/* For what the machine lacks, never for what the driver lacks. */
PRINTF_LIKE(1) _Noreturn void test_skip(const char *format, ...);

/* What a test owns. All of it ends when the body returns, the newest first. */

void test_defer(struct test *t, void (*cleanup)(void *), void *argument);
/* Zeroed, and aligned to 64 bytes. */
__attribute__((returns_nonnull)) void *test_alloc(struct test *t, size_t size_bytes);
PRINTF_LIKE(2) char *test_format(struct test *t, const char *format, ...);
/* A new, empty folder. */
const char *test_directory(struct test *t);
/* The contents, with a zero byte after them. `size_bytes` may be NULL. */
char *test_read_file(struct test *t, const char *path, size_t *size_bytes);
void test_write_file(const char *path, const void *data, size_t size_bytes);

/* Collects what the process writes to stderr between the two calls. */
void test_capture_begin(struct test *t);
char *test_capture_end(struct test *t);

/* Runs a program to its end and returns its exit status, or 128 plus a signal. `arguments` ends with NULL; `output`,
 * unless NULL, receives stdout and stderr together. */
int test_run(struct test *t, const char *const *arguments, char **output);
/* Skips the test unless the program is on the path. */
void test_need_program(struct test *t, const char *name);

const char *test_name(const struct test *t);

/* A sequence that depends on the test's name and on TEST_SEED alone, and is the same on all tiers. */
uint64_t test_random(struct test *t);
uint32_t test_random_below(struct test *t, uint32_t bound);
float test_random_float(struct test *t, float low, float high);

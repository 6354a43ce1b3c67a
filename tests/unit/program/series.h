/* A recipe of the tests' own, and a device's worth of objects to run it with. */
#pragma once
#include "harness/test.h"
#include "program/tiering.h"

/* Each lane: x = x * key + 1, so many times. */
extern const struct lower_recipe series_recipe;

struct series_arguments {
    uint32_t lanes[ABI_LANES];
    uint32_t rounds;
};

struct series {
    struct program_context *context;
    struct program_worker *worker;
    struct program_routine *routine;
    uint32_t factor;
};

/* The disk cache is off unless this comes first. */
void series_use_cache(const char *folder);
struct series *series_open(struct test *t, uint32_t factor);
void series_close(struct series *series); /* Sooner than the test's end does. */
/* Makes the routine that of another key. */
void series_choose(struct series *series, uint32_t factor);
void series_expect(const struct series *series, uint32_t rounds);

/* What the routine's next call would run on. */
enum program_back_end series_back_end(const struct series *series);
/* Runs it until that is this back end. Skips the test where there is none. */
void series_run_until(const struct series *series, enum program_back_end back_end);
void series_need(enum program_back_end back_end);

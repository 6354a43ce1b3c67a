/* The choice of tier, what earlier runs have left in the disk cache, and cancelling. */
#include "harness/sandbox.h"
#include "series.h"
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static struct series *open_on(struct test *t, const char *tier)
{
    setenv("SCORIA_TIER", tier, true);
    return series_open(t, 3);
}

TEST(what_is_tiny_is_interpreted)
{
    const struct series *s = open_on(t, "auto");
    program_expect(s->routine, 1);
    series_expect(s, 10);
    EXPECT_EQ(series_back_end(s), PROGRAM_INTERPRETER);
    EXPECT_EQ(s->context->store->compiler_count, 0);
}

TEST(a_little_work_brings_direct_code_without_another_thread)
{
    const struct series *s = open_on(t, "auto");
    series_need(PROGRAM_DIRECT);
    series_expect(s, 5000);
    EXPECT_EQ(series_back_end(s), PROGRAM_INTERPRETER); /* The first compile of a process costs more. */
    series_expect(s, 200000);
    series_expect(s, 1);
    EXPECT_EQ(series_back_end(s), PROGRAM_DIRECT);
    EXPECT_EQ(s->context->store->compiler_count, 0);
    series_expect(s, 7);
}

TEST(work_that_is_foreseen_is_never_interpreted)
{
    const struct series *s = open_on(t, "auto");
    series_need(PROGRAM_DIRECT);
    program_expect(s->routine, 100000000);
    series_expect(s, 1);
    EXPECT_EQ(series_back_end(s), PROGRAM_DIRECT);
    EXPECT(!s->routine->outer->bytecode);
    EXPECT_EQ(s->context->store->compiler_count, 0);
}

TEST(llvm_takes_what_stays_hot_and_its_code_is_not_timed)
{
    const struct series *s = open_on(t, "auto");
    series_run_until(s, PROGRAM_LLVM);
    while (s->routine->step != PROGRAM_STEP_NONE)
        usleep(100);
    const uint64_t heat_ns = s->routine->heat_ns;
    for (int i = 0; i < 5000; i++)
        series_expect(s, 1);
    EXPECT_EQ(s->routine->heat_ns, heat_ns);
    EXPECT_EQ(s->routine->untimed_bits, UINT32_MAX);
}

TEST(samples_of_short_calls_stand_for_all_of_them)
{
    enum { CALLS = 6400 };
    const struct series *s = open_on(t, "auto");
    series_need(PROGRAM_LLVM);
    series_expect(s, 1);
    program_note_call(s->routine, s->worker, 100, 0);
    const uint32_t bits = s->routine->untimed_bits;
    const uint64_t before_ns = s->routine->heat_ns;
    for (int i = 0; i < CALLS >> __builtin_popcount(bits); i++)
        program_note_call(s->routine, s->worker, 100, bits);
    EXPECT(bits);
    EXPECT_EQ(s->routine->heat_ns - before_ns, 100 * CALLS);
}

static uint64_t foreseen_as_item(struct series *s, uint32_t item)
{
    series_choose(s, 5 + item);
    program_note_progress(s->worker, (struct program_progress){program_number_job(s->context), item, 100});
    program_note_call(s->routine, s->worker, 1000000, 0);
    return s->routine->ahead_ns;
}

TEST(the_first_items_of_a_job_foretell_the_rest)
{
    struct series *s = open_on(t, "auto");
    EXPECT_EQ(foreseen_as_item(s, 99), 0);
    EXPECT_EQ(foreseen_as_item(s, 96), 3000000);
    EXPECT_EQ(foreseen_as_item(s, 0), 8000000);
}

TEST_EACH_TIER(a_forced_tier_runs_the_first_call_and_the_last)
{
    const struct series *s = series_open(t, 3);
    const enum util_tier tier = util_isa() == UTIL_ISA_BASELINE ? UTIL_TIER_INTERP : util_options()->tier;
    for (int i = 0; i < 3; i++) {
        series_expect(s, 100000);
        EXPECT_EQ(series_back_end(s), tier == UTIL_TIER_JIT      ? PROGRAM_LLVM
                                      : tier == UTIL_TIER_DIRECT ? PROGRAM_DIRECT
                                                                 : PROGRAM_INTERPRETER);
        program_expect(s->routine, 100000000);
    }
    EXPECT_EQ(s->context->store->compiler_count, 0);
}

TEST(where_executable_memory_is_refused_the_interpreter_goes_on)
{
    setenv("SCORIA_LOG", "error", true);
    const struct series *s = open_on(t, "auto");
    test_refuse_call(SYS_mprotect, 2, PROT_EXEC, EACCES);
    for (int waited = 0; s->routine->step != PROGRAM_STEP_NONE; waited++) {
        EXPECT(waited < 100000);
        series_expect(s, 100000);
    }
    EXPECT_EQ(series_back_end(s), PROGRAM_INTERPRETER);
    EXPECT(!program_failure(s->context) && !test_has_mapped(GALLIVM_MODULE_FILE));
}

TEST_EACH_TIER(a_forced_code_generator_never_falls_back)
{
    const struct series *s = series_open(t, 3);
    test_refuse_call(SYS_mprotect, 2, PROT_EXEC, EACCES);
    program_run(s->routine, s->worker, &(struct series_arguments){0});
    if (util_options()->tier == UTIL_TIER_INTERP || util_isa() == UTIL_ISA_BASELINE)
        EXPECT(!program_failure(s->context));
    else
        EXPECT_CONTAINS(program_failure(s->context), "refuses executable memory");
    EXPECT(!test_has_mapped(GALLIVM_MODULE_FILE));
}

TEST(a_warm_run_starts_on_cached_code_without_lowering_or_llvm)
{
    series_use_cache(test_directory(t));
    setenv("SCORIA_TIER", "auto", true);
    series_need(PROGRAM_LLVM);
    if (test_is_child()) {
        series_run_until(series_open(t, 3), PROGRAM_LLVM);
        _exit(0);
    }
    const struct series *s = series_open(t, 3);
    series_expect(s, 7);
    EXPECT_EQ(series_back_end(s), PROGRAM_LLVM);
    EXPECT(!s->routine->outer && !test_has_mapped(GALLIVM_MODULE_FILE));
}

static void build_counted(struct ir_builder *b, const struct lower_job *job)
{
    struct ir_value *arguments = ir_parameter(b, ABI_PARAMETER_ARGUMENTS), *x = ir_lane_index(b);
    for (uint32_t i = 0; i < 200; i++)
        x = ir_iadd(b, ir_imul(b, x, x), ir_lane_index(b));
    ir_store_lanes(b, arguments, 0, x);
    ++*(uint32_t *)*(void *const *)job->key;
}

TEST(a_warm_run_takes_direct_code_and_builds_nothing)
{
    series_use_cache(test_directory(t));
    setenv("SCORIA_TIER", "auto", true);
    series_need(PROGRAM_DIRECT);
    uint32_t build_count = 0, *counter = &build_count, expected = 3;
    for (uint32_t i = 0; i < 200; i++)
        expected = expected * expected + 3;
    const struct lower_recipe recipe = {"counted", sizeof(counter), .build = build_counted};
    for (int run = 0; run < 2; run++) {
        struct series *s = series_open(t, 3);
        struct series_arguments arguments = {0};
        s->routine = program_routine(s->context, &recipe, (const void *)&counter, NULL, NULL);
        program_expect(s->routine, run ? 1 : 20000);
        program_run(s->routine, s->worker, &arguments);
        EXPECT_EQ(arguments.lanes[3], expected);
        EXPECT_EQ(series_back_end(s), PROGRAM_DIRECT);
        EXPECT_EQ(build_count, 1);
        series_close(s);
    }
}

static bool never_waits(struct program_llvm_waiter *waiter)
{
    return false;
}

/* A run that ends as soon as it has started LLVM. Returns the heat that the compile was due at. */
static uint64_t lose_a_compile(struct test *t)
{
    struct series *s = series_open(t, 3);
    program_stop_compilers(s->context->store);
    series_expect(s, 1);
    const uint64_t due_ns = s->context->store->queue ? 0 : s->routine->due_ns;
    program_take_llvm_step(s->routine, &(struct program_llvm_waiter){never_waits});
    EXPECT(series_back_end(s) != PROGRAM_LLVM);
    series_close(s);
    return due_ns;
}

TEST(a_compile_that_exit_cut_short_starts_at_once_and_then_ever_later)
{
    series_use_cache(test_directory(t));
    setenv("SCORIA_TIER", "auto", true);
    series_need(PROGRAM_LLVM);
    const uint64_t usual_ns = lose_a_compile(t);
    EXPECT(usual_ns > 0);
    EXPECT_EQ(lose_a_compile(t), 0);
    const uint64_t later_ns = lose_a_compile(t);
    EXPECT(later_ns > usual_ns && lose_a_compile(t) > later_ns);
}

static void build_slowly(struct ir_builder *b, const struct lower_job *job)
{
    struct program_context *context = *(struct program_context *const *)job->key;
    const uint64_t before_ns = program_clock_ns(context);
    usleep(1000);
    EXPECT_EQ(program_clock_ns(context), before_ns);
}

TEST_EACH_TIER(the_watchdogs_clock_stands_still_while_code_is_built)
{
    const struct series *s = series_open(t, 3);
    const struct lower_recipe slow = {"slow", sizeof(s->context), .build = build_slowly};
    const uint64_t start_ns = util_time_ns(), before_ns = program_clock_ns(s->context);
    program_run(program_routine(s->context, &slow, &s->context, NULL, NULL), s->worker, NULL);
    const uint64_t after_ns = program_clock_ns(s->context);
    EXPECT(after_ns > before_ns && after_ns - before_ns + 1000000 <= util_time_ns() - start_ns);
}

TEST_EACH_TIER(cancelling_ends_a_long_loop_and_keeps_the_first_reason)
{
    const struct series *s = series_open(t, 3);
    series_expect(s, 1);
    EXPECT(!program_failure(s->context));
    program_cancel(s->context, "first");
    program_cancel(s->context, "second");
    struct series_arguments arguments = {.rounds = UINT32_MAX};
    program_run(s->routine, s->worker, &arguments);
    EXPECT_EQ(arguments.lanes[1], 0);
    EXPECT(!strcmp(program_failure(s->context), "first"));
}

TEST(cancelled_work_earns_no_compile)
{
    const struct series *s = open_on(t, "auto");
    series_expect(s, 1);
    const uint64_t heat_ns = s->routine->heat_ns;
    program_cancel(s->context, "watchdog");
    for (int i = 0; i < 10000; i++)
        program_run(s->routine, s->worker, &(struct series_arguments){.rounds = UINT32_MAX});
    EXPECT_EQ(s->routine->heat_ns, heat_ns);
    EXPECT_EQ(series_back_end(s), PROGRAM_INTERPRETER);
}

/* Arenas, maps, halves, options, the log and the pool. */
#include "util/util.h"
#include "harness/test.h"
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

TEST(an_arena_aligns_and_reuses_what_was_released)
{
    struct util_arena arena = {0};
    uint8_t *kept = util_arena_alloc(&arena, 100);
    struct util_arena_mark mark = util_arena_mark(&arena);
    size_t held_bytes = 0;
    for (int round = 0; round < 3; round++) {
        for (size_t size = 1; size < 3000000; size *= 3) {
            uint8_t *memory = util_arena_take(&arena, size, 64);
            EXPECT_EQ((uintptr_t)memory % 64, 0);
            memset(memory, 0xff, size);
        }
        util_arena_release(&arena, mark);
        EXPECT(round < 2 || arena.held_bytes == held_bytes);
        held_bytes = arena.held_bytes;
    }
    EXPECT_EQ(kept[99], 0);
    EXPECT(!util_arena_take(&arena, SIZE_MAX / 2, 1));
    util_arena_free(&arena);
}

TEST(a_map_agrees_with_an_array)
{
    enum { KEYS = 300 };
    uint32_t keys[KEYS];
    bool present[KEYS] = {0};
    struct util_map map = {0};
    for (uint32_t step = 0; step < 20000; step++) {
        uint32_t k = test_random_below(t, KEYS);
        keys[k] = k;
        EXPECT(util_map_find(&map, &k, sizeof(k)) == (present[k] ? &keys[k] : NULL));
        if (present[k])
            util_map_remove(&map, &k, sizeof(k));
        else
            EXPECT(util_map_add(&map, &keys[k], sizeof(k), &keys[k]));
        present[k] = !present[k];
    }
    util_map_free(&map);
}

TEST(every_half_converts_exactly_and_ties_go_to_even)
{
    for (uint32_t half = 0; half < 0x7c00; half++) {
        int exponent = (int)(half >> 10);
        float value = ldexpf((float)((half & 0x3ff) | (exponent ? 0x400 : 0)), MAX(exponent, 1) - 25);
        float tie = value + ldexpf(0.5F, MAX(exponent, 1) - 25);
        EXPECT(util_half_to_float((uint16_t)half) == value);
        EXPECT_EQ(util_float_to_half(-value), half | 0x8000);
        EXPECT_EQ(util_float_to_half(nextafterf(tie, 0)), half);
        EXPECT_EQ(util_float_to_half(tie), half + (half & 1));
        EXPECT_EQ(util_float_to_half(nextafterf(tie, INFINITY)), half + 1);
    }
    EXPECT_EQ(util_float_to_half(1e30F), 0x7c00);
    EXPECT(isnan(util_half_to_float(util_float_to_half(NAN))));
}

TEST(options_ignore_letter_case_and_blanks)
{
    setenv("SCORIA_TIER", " JIT\r\n", 1);
    setenv("SCORIA_THREADS", "\t5 ", 1);
    setenv("SCORIA_CACHE", "Off", 1);
    setenv("SCORIA_CONFORMANCE_VERSION", "1.4.0.2 ", 1);
    struct util_options options;
    test_capture_begin(t);
    util_options_read(&options);
    EXPECT_EQ(strlen(test_capture_end(t)), 0);
    EXPECT_EQ(options.tier, UTIL_TIER_JIT);
    EXPECT_EQ(options.threads, 5);
    EXPECT(options.cache_off);
    EXPECT_BYTES(options.conformance_version, "\1\4\0\2", 4);
}

TEST(a_bad_option_gets_a_warning_with_the_valid_values)
{
    setenv("SCORIA_TIER", "fast\nscoria: forged", 1);
    setenv("SCORIA_THREADS", "-1", 1);
    setenv("SCORIA_CONFORMANCE_VERSION", "1.4.x", 1);
    struct util_options options;
    test_capture_begin(t);
    util_options_read(&options);
    const char *log = test_capture_end(t);
    EXPECT_CONTAINS(log, "SCORIA_TIER=\"fast\\x0ascoria: forged\"; valid values: auto, jit, direct, interp");
    EXPECT_CONTAINS(log, "SCORIA_THREADS=\"-1\"; valid values: whole numbers from 1 to 256");
    EXPECT_CONTAINS(log, "SCORIA_CONFORMANCE_VERSION");
    EXPECT_EQ(options.tier + options.threads + options.conformance_version[0], 0);
}

static struct util_options options_with(struct test *t, const char *name, const char *value, const char *warning)
{
    struct util_options options;
    test_context("%s=%s", name, value);
    setenv(name, value, 1);
    test_capture_begin(t);
    util_options_read(&options);
    const char *log = test_capture_end(t);
    unsetenv(name);
    if (warning)
        EXPECT_CONTAINS(log, warning);
    else
        EXPECT_MSG(!*log, "%s", log);
    return options;
}

TEST(options_take_the_usual_words_for_yes_and_no)
{
    const char *words[][2] = {{"0", "1"}, {"false", "true"}, {"OFF", "On"}, {"no", "yes"}, {"\"False\"", "'1'"}};
    for (size_t i = 0; i < ARRAY_COUNT(words); i++) {
        for (int on = 0; on < 2; on++) {
            const char *word = words[i][on];
            EXPECT_EQ(options_with(t, "SCORIA_CHECK", word, NULL).check, on);
            EXPECT_EQ(options_with(t, "SCORIA_POISON", word, NULL).poison, on);
            EXPECT_EQ(options_with(t, "SCORIA_PERF", word, NULL).perf_map, on);
            EXPECT_EQ(options_with(t, "SCORIA_LOG", word, NULL).log_level, on ? UTIL_LOG_INFO : UTIL_LOG_OFF);
            EXPECT_EQ(options_with(t, "SCORIA_CACHE", word, NULL).cache_off, !on);
            EXPECT_EQ(options_with(t, "SCORIA_CACHE", word, NULL).cache_dir[0], 0);
            EXPECT_EQ(options_with(t, "SCORIA_TRACE", word, on ? "a path" : NULL).trace_file[0], 0);
            EXPECT_EQ(options_with(t, "SCORIA_DUMP", word, on ? "a path" : NULL).dump_dir[0], 0);
            EXPECT_EQ(options_with(t, "SCORIA_FRAMES", word, on ? "a path" : NULL).frames_dir[0], 0);
        }
    }
}

TEST(options_take_numbers_and_paths_as_people_write_them)
{
    setenv("HOME", "/home/someone", 1);
    EXPECT(!strcmp(options_with(t, "SCORIA_CACHE", "~/kept", NULL).cache_dir, "/home/someone/kept"));
    EXPECT(!strcmp(options_with(t, "SCORIA_CACHE", "./off", NULL).cache_dir, "./off"));
    EXPECT_EQ(options_with(t, "SCORIA_THREADS", "auto", NULL).threads, 0);
    EXPECT_EQ(options_with(t, "SCORIA_THREADS", "18446744073709551617", "1 to 256").threads, 0);
    EXPECT_EQ(options_with(t, "SCORIA_TIMEOUT_MS", "60_000", NULL).timeout_ms, 60000);
    EXPECT_EQ(options_with(t, "SCORIA_TIMEOUT_MS", "250ms", NULL).timeout_ms, 250);
    EXPECT_EQ(options_with(t, "SCORIA_TIMEOUT_MS", "30 S", NULL).timeout_ms, 30000);
    EXPECT_EQ(options_with(t, "SCORIA_TIMEOUT_MS", "99999min", "milliseconds").timeout_ms, 0);
    EXPECT_EQ(options_with(t, "SCORIA_LOG", "warn", NULL).log_level, UTIL_LOG_WARNING);
    EXPECT_EQ(options_with(t, "SCORIA_ISA", "AVX512", NULL).isa_cap, UTIL_ISA_AVX512);
    EXPECT_EQ(options_with(t, "SCORIA_DEVICE_TYPE", "Discrete_GPU", NULL).device_type, UTIL_DEVICE_DISCRETE);
    EXPECT_EQ(options_with(t, "SCORIA_DEVICE_TYPE", "gpu", "cpu, integrated, discrete").device_type, UTIL_DEVICE_CPU);
    const struct util_options short_version = options_with(t, "SCORIA_CONFORMANCE_VERSION", "1.4", NULL);
    EXPECT_BYTES(short_version.conformance_version, "\1\4\0\0", 4);
}

TEST(a_variable_with_nearly_the_right_name_is_pointed_out)
{
    options_with(t, "SCORIA_TIMEOUT", "5", "the variable is called SCORIA_TIMEOUT_MS");
    options_with(t, "SCORIA_CACHE_DIR", "here", "the variable is called SCORIA_CACHE");
    options_with(t, "scoria_check", "1", "the variable is called SCORIA_CHECK");
    options_with(t, "SCORIA_URL", "a script's own", NULL);
}

struct pool_check {
    struct util_pool *pool;
    atomic_uint runs[200], seated[UTIL_MAX_THREADS];
};

static void count_item(void *context, uint32_t item, uint32_t seat)
{
    struct pool_check *check = context;
    EXPECT(seat < util_pool_seats(check->pool));
    EXPECT_EQ(check->seated[seat]++, 0);
    check->runs[item]++;
    check->seated[seat]--;
}

static void *run_jobs(void *pool)
{
    for (uint32_t count = 0; count < 200; count++) {
        struct pool_check check = {pool};
        util_pool_run(pool, count, count_item, &check);
        for (uint32_t item = 0; item < ARRAY_COUNT(check.runs); item++)
            EXPECT_EQ(check.runs[item], item < count);
    }
    return NULL;
}

TEST(the_pool_runs_each_item_once_for_several_callers)
{
    setenv("SCORIA_THREADS", "5", 1);
    struct util_pool *pool = util_pool_create(NULL);
    EXPECT_EQ(util_pool_seats(pool), 5);
    pthread_t other;
    EXPECT(util_thread_start(&other, "caller", run_jobs, pool));
    run_jobs(pool);
    pthread_join(other, NULL);
    util_pool_destroy(pool);
}

struct seat_check {
    atomic_uint processors, runs[3];
};

/* Seat 0 gives the processors back after a while, and then waits until the last seat has had an item. */
static void note_seat(void *context, uint32_t item, uint32_t seat)
{
    struct seat_check *check = context;
    EXPECT(seat < check->processors);
    if (++check->runs[seat] == 20 && seat == 0)
        check->processors = UINT32_MAX;
    if (!check->runs[2])
        usleep(1000);
}

TEST(workers_stand_aside_while_processors_are_taken_and_then_come_back)
{
    setenv("SCORIA_THREADS", "3", 1);
    struct seat_check check = {2};
    struct util_pool *pool = util_pool_create(&check.processors);
    util_pool_run(pool, 100000, note_seat, &check);
    util_pool_destroy(pool);
    EXPECT(check.runs[2] > 0);
    EXPECT_EQ(check.runs[0] + check.runs[1] + check.runs[2], 100000);
}

TEST(a_trace_is_whole_json_with_any_name_after_each_event)
{
    const char *path = test_format(t, "%s/trace.json", test_directory(t));
    setenv("SCORIA_TRACE", path, 1);
    util_trace_end(util_trace_begin(), "pass", "first");
    util_trace_end(util_trace_begin(), "pass", "\"},\n\\ caf\xc3\xa9 \xff");

    const char *script = "import json, sys\n"
                         "spans = [e['name'] for e in json.load(open(sys.argv[1], 'rb')) if e['ph'] == 'X']\n"
                         "sys.exit(spans != ['first', '\"},\\n\\\\ caf\\xe9 \\xff'])";
    EXPECT_EQ(test_run(t, (const char *[]){"python3", "-c", script, path, NULL}, NULL), 0);
}

#include "series.h"
#include <stdlib.h>

static void build_series(struct ir_builder *b, const struct lower_job *job)
{
    struct ir_value *arguments = ir_parameter(b, ABI_PARAMETER_ARGUMENTS);
    struct ir_value *x = ir_variable_from(b, ir_lane_index(b));
    struct ir_value *left =
        ir_variable_from(b, ir_load_field(b, IR_U32, arguments, offsetof(struct series_arguments, rounds)));
    struct ir_value *loop = ir_push_loop(b, IR_LOOP_UNBOUNDED);
    ir_break_if(b, loop, ir_ieq_imm(b, ir_get(b, left), 0));
    ir_set(b, left, ir_isub_imm(b, ir_get(b, left), 1));
    ir_set(b, x, ir_iadd_imm(b, ir_imul_imm(b, ir_get(b, x), *(const uint32_t *)job->key), 1));
    ir_pop(b);
    ir_store_lanes(b, arguments, 0, ir_get(b, x));
}

const struct lower_recipe series_recipe = {"series", sizeof(uint32_t), .build = build_series};

static const char *cache_folder;

void series_use_cache(const char *folder)
{
    cache_folder = folder;
    setenv("SCORIA_CACHE", folder, true);
}

void series_close(struct series *series)
{
    program_worker_destroy(series->worker);
    program_context_destroy(series->context);
    *series = (struct series){0};
}

static void close_at_end(void *series)
{
    series_close(series);
}

void series_choose(struct series *series, uint32_t factor)
{
    series->factor = factor;
    series->routine = program_routine(series->context, &series_recipe, &factor, NULL, NULL);
    EXPECT(series->routine);
}

struct series *series_open(struct test *t, uint32_t factor)
{
    setenv("SCORIA_CACHE", cache_folder ? cache_folder : "off", true);
    struct series *series = test_alloc(t, sizeof(*series));
    series->context = program_context_create();
    series->worker = program_worker_create(series->context);
    EXPECT(series->worker);
    test_defer(t, close_at_end, series);
    series_choose(series, factor);
    return series;
}

void series_expect(const struct series *series, uint32_t rounds)
{
    struct series_arguments arguments = {.rounds = rounds};
    program_run(series->routine, series->worker, &arguments);
    uint32_t slope = 1, offset = 0;
    for (uint32_t i = 0; i < rounds; i++) {
        slope *= series->factor;
        offset = offset * series->factor + 1;
    }
    for (uint32_t lane = 0; lane < ABI_LANES; lane++)
        EXPECT_EQ(arguments.lanes[lane], slope * lane + offset);
}

enum program_back_end series_back_end(const struct series *series)
{
    const struct program_piece *piece = series->routine->outer;
    const struct program_code *code = series->routine->code;
    if (!code && piece)
        code = piece->code;
    return code ? code->back_end : PROGRAM_INTERPRETER;
}

void series_need(enum program_back_end back_end)
{
    if (back_end == PROGRAM_LLVM ? !TEST_HAS_JIT || util_isa() == UTIL_ISA_BASELINE : !program_has_direct_back_end())
        test_skip("there is no such back end here");
}

void series_run_until(const struct series *series, enum program_back_end back_end)
{
    series_need(back_end);
    const uint64_t deadline_ns = util_time_ns() + UINT64_C(120000000000);
    while (series_back_end(series) < back_end) {
        EXPECT(util_time_ns() < deadline_ns);
        series_expect(series, 1000);
        if (series->routine->due_ns == UINT64_MAX)
            usleep(1000);
    }
    series_expect(series, 1000);
}

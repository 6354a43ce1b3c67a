/* Sharing, the choice of tier, and cancelling, on a recipe of the test's own. */
#include "harness/test.h"
#include "program/store.h"
#include <stdlib.h>

struct arguments {
    uint32_t lanes[ABI_LANES];
    uint32_t rounds;
};

/* Each lane: x = x * key + 1, so many times. */
static void build_series(struct ir_builder *b, const struct lower_job *job)
{
    struct ir_value *arguments = ir_parameter(b, ABI_PARAMETER_ARGUMENTS);
    struct ir_value *x = ir_variable_from(b, ir_lane_index(b));
    struct ir_value *left =
        ir_variable_from(b, ir_load_field(b, IR_U32, arguments, offsetof(struct arguments, rounds)));
    struct ir_value *loop = ir_push_loop(b, IR_LOOP_UNBOUNDED);
    ir_break_if(b, loop, ir_ieq_imm(b, ir_get(b, left), 0));
    ir_set(b, left, ir_isub_imm(b, ir_get(b, left), 1));
    ir_set(b, x, ir_iadd_imm(b, ir_imul_imm(b, ir_get(b, x), *(const uint32_t *)job->key), 1));
    ir_pop(b);
    ir_store_lanes(b, arguments, 0, ir_get(b, x));
}

static const struct lower_recipe series = {"series", sizeof(uint32_t), .build = build_series};

struct fixture {
    struct program_context *context;
    struct program_worker *worker;
    struct program_routine *routine;
};

static void close_fixture(void *argument)
{
    struct fixture *f = argument;
    program_worker_destroy(f->worker);
    program_context_destroy(f->context);
}

static struct fixture *open_fixture(struct test *t, uint32_t factor)
{
    setenv("SCORIA_CACHE", "off", 1);
    struct fixture *f = test_alloc(t, sizeof(*f));
    f->context = program_context_create();
    f->worker = program_worker_create(f->context);
    f->routine = program_routine(f->context, &series, &factor, NULL, NULL);
    EXPECT(f->worker && f->routine);
    test_defer(t, close_fixture, f);
    return f;
}

static void expect_series(const struct fixture *f, uint32_t rounds)
{
    struct arguments arguments = {.rounds = rounds};
    program_run(f->routine, f->worker, &arguments);
    for (uint32_t lane = 0; lane < ABI_LANES; lane++) {
        uint32_t x = lane;
        for (uint32_t i = 0; i < rounds; i++)
            x = x * *(const uint32_t *)f->routine->key + 1;
        EXPECT_EQ(arguments.lanes[lane], x);
    }
}

static void expect_machine_code_soon(const struct fixture *f, uint32_t rounds)
{
    if (!TEST_HAS_JIT || util_isa() == UTIL_ISA_BASELINE)
        test_skip("there is no second tier here");
    for (int waited_ms = 0; !f->routine->entry; waited_ms++) {
        EXPECT(waited_ms < 60000);
        expect_series(f, rounds);
        usleep(1000);
    }
    expect_series(f, 1000);
}

TEST(devices_share_a_routine_for_each_key)
{
    struct fixture *first = open_fixture(t, 3), *second = open_fixture(t, 3), *other = open_fixture(t, 5);
    EXPECT(first->routine == second->routine && first->routine != other->routine);
    expect_series(second, 7);
    expect_series(other, 7);
}

TEST(little_work_starts_no_compiler)
{
    setenv("SCORIA_TIER", "auto", 1);
    struct fixture *f = open_fixture(t, 3);
    program_expect(f->routine, 1000);
    expect_series(f, 10000);
    EXPECT(!f->routine->entry);
    EXPECT_EQ(f->context->store->compiler_count, 0);
}

TEST(work_that_was_done_brings_machine_code_with_the_same_results)
{
    setenv("SCORIA_TIER", "auto", 1);
    expect_machine_code_soon(open_fixture(t, 3), 20000);
}

TEST(work_that_is_predicted_brings_machine_code)
{
    setenv("SCORIA_TIER", "auto", 1);
    struct fixture *f = open_fixture(t, 3);
    program_expect(f->routine, 100000000);
    expect_machine_code_soon(f, 0);
}

/* A third of what earns a compile, as the first or the last of a job's hundred items. */
static bool starts_compiler_as_item(struct test *t, uint32_t item)
{
    if (util_isa() == UTIL_ISA_BASELINE)
        test_skip("there is no second tier here");
    struct fixture *f = open_fixture(t, 3 + 2 * item);
    program_note_progress(f->worker, (struct program_progress){program_number_job(f->context), item, 100});
    const struct program_store *store = f->context->store;
    for (uint64_t third = f->routine->due / 3; f->routine->work < third && !store->compiler_count;)
        expect_series(f, 1000);
    return store->compiler_count;
}

TEST(the_first_items_of_a_job_foretell_the_rest)
{
    setenv("SCORIA_TIER", "auto", 1);
    setenv("SCORIA_CACHE", "off", 1);
    EXPECT(!starts_compiler_as_item(t, 99));
    EXPECT(starts_compiler_as_item(t, 0));
}

TEST(the_interpreter_tier_never_compiles)
{
    setenv("SCORIA_TIER", "interp", 1);
    struct fixture *f = open_fixture(t, 3);
    program_expect(f->routine, 100000000);
    expect_series(f, 1);
    EXPECT_EQ(f->context->store->compiler_count, 0);
}

TEST_EACH_TIER(cancelling_ends_a_long_loop_and_keeps_the_first_reason)
{
    struct fixture *f = open_fixture(t, 3);
    EXPECT(!program_failure(f->context));
    program_cancel(f->context, "first");
    program_cancel(f->context, "second");
    struct arguments arguments = {.rounds = UINT32_MAX};
    program_run(f->routine, f->worker, &arguments);
    EXPECT_EQ(arguments.lanes[1], 0);
    EXPECT(!strcmp(program_failure(f->context), "first"));
}

TEST(cancelled_work_earns_no_compile)
{
    setenv("SCORIA_TIER", "auto", 1);
    struct fixture *f = open_fixture(t, 3);
    program_cancel(f->context, "watchdog");
    program_run(f->routine, f->worker, &(struct arguments){.rounds = UINT32_MAX});
    EXPECT_EQ(f->routine->work, 0);
}

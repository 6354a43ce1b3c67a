/* Sharing, eviction, and the memory that code lives in. */
#include "series.h"
#include <stdlib.h>

enum { BUDGET_BYTES = 256 << 10 };

TEST(devices_share_a_routine_for_each_key)
{
    struct series *first = series_open(t, 3), *second = series_open(t, 3), *other = series_open(t, 5);
    EXPECT(first->routine == second->routine && first->routine != other->routine);
    series_expect(second, 7);
    series_expect(other, 7);
}

TEST_EACH_TIER(a_routine_that_has_code_is_found_and_run_while_the_store_is_locked)
{
    struct series *s = series_open(t, 3);
    series_expect(s, 7);
    pthread_mutex_lock(&s->context->store->lock);
    program_begin_work(s->worker);
    series_choose(s, 3);
    series_expect(s, 7);
    program_end_work(s->worker);
    pthread_mutex_unlock(&s->context->store->lock);
}

/* A submission that uses one key. */
static void submit(struct series *s, uint32_t factor)
{
    program_begin_work(s->worker);
    series_choose(s, factor);
    program_expect(s->routine, 1000);
    series_expect(s, 3);
    program_end_work(s->worker);
}

TEST(the_store_keeps_to_its_budget_and_keeps_what_is_in_use)
{
    setenv("SCORIA_TIER", "auto", true);
    struct series *s = series_open(t, 3);
    struct program_store *store = s->context->store;
    store->budget_bytes = BUDGET_BYTES;
    for (uint32_t factor = 100; factor < 1000; factor++) {
        submit(s, factor);
        EXPECT(store->held_bytes < BUDGET_BYTES * 5 / 4);
        series_choose(s, 3);
        EXPECT(factor == 100 || s->routine->outer);
        submit(s, 3);
    }
    EXPECT(store->pieces.count < 450);
    series_choose(s, 100);
    EXPECT(!s->routine->outer);
}

TEST(an_evicted_routine_lasts_until_the_work_that_got_it_ends)
{
    setenv("SCORIA_TIER", "auto", true);
    struct series *holder = series_open(t, 3), *s = series_open(t, 5);
    struct program_store *store = s->context->store;
    store->budget_bytes = BUDGET_BYTES;
    program_begin_work(holder->worker);
    series_choose(holder, 3);
    for (uint32_t factor = 100; factor < 600; factor++)
        submit(s, factor);
    series_choose(s, 3);
    EXPECT(s->routine != holder->routine && store->evicted);
    series_expect(holder, 7);
    program_end_work(holder->worker);
    EXPECT(!store->evicted && store->held_bytes < BUDGET_BYTES * 5 / 4);
}

static void *submit_many(void *series)
{
    for (uint32_t i = 0, factor = 0; i < 1500; i++) {
        factor = (factor * 5 + 1) % 256;
        submit(series, 2 + (i % 2 ? factor : factor % 8));
    }
    return NULL;
}

TEST(threads_run_routines_while_others_evict_them)
{
    setenv("SCORIA_TIER", "auto", true);
    struct series *devices[] = {series_open(t, 3), series_open(t, 3), series_open(t, 3)};
    pthread_t threads[ARRAY_COUNT(devices)];
    struct program_store *store = devices[0]->context->store;
    store->budget_bytes = BUDGET_BYTES / 4;
    for (size_t i = 0; i < ARRAY_COUNT(threads); i++)
        EXPECT(!pthread_create(&threads[i], NULL, submit_many, devices[i]));
    for (size_t i = 0; i < ARRAY_COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    EXPECT(store->epoch > 8 && store->pieces.count < 256);
}

static uint32_t count_in_maps(const char *text)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    EXPECT(maps);
    uint32_t count = 0;
    for (char line[1024]; fgets(line, sizeof(line), maps);)
        count += strstr(line, text) != NULL;
    (void)fclose(maps);
    return count;
}

TEST(code_shares_few_mappings_that_are_never_writable_and_end_with_it)
{
    enum { COUNT = 600, LARGEST_BYTES = 5 << 20 };
    const uint32_t before = count_in_maps(" r-xp "), writable = count_in_maps(" rwx");
    struct program_mapping *mappings = test_alloc(t, COUNT * sizeof(*mappings));
    uint8_t *bytes = test_alloc(t, LARGEST_BYTES);
    for (uint32_t round = 0; round < 3 * COUNT; round++) {
        const uint32_t i = round < COUNT ? round : test_random_below(t, COUNT);
        const size_t size_bytes = round == 7 ? LARGEST_BYTES : 100 + test_random_below(t, 10000);
        program_unmap_code(&mappings[i]);
        EXPECT_EQ(program_map_code(memset(bytes, (int)i, size_bytes), size_bytes, &mappings[i]), PROGRAM_CODE_OK);
    }
    for (uint32_t i = 0; i < COUNT; i++) {
        const uint8_t *code = (const uint8_t *)(uintptr_t)mappings[i].entry - PROGRAM_ENTRY_OFFSET;
        EXPECT(!memcmp(code, memset(bytes, (int)i, mappings[i].size_bytes), mappings[i].size_bytes));
    }
    EXPECT(count_in_maps(" r-xp ") < before + COUNT / 10);
    EXPECT_EQ(count_in_maps(" rwx"), writable);
    for (uint32_t i = 0; i < COUNT; i++)
        program_unmap_code(&mappings[i]);
    EXPECT_EQ(count_in_maps(" r-xp "), before);
}

/* Recording and running streams that need no shader. */
#include "exec/exec.h"
#include "harness/test.h"
#include <stdlib.h>

struct heap {
    uint32_t allowed, live;
};

static void *heap_allocate(void *owner, size_t size_bytes)
{
    struct heap *heap = owner;
    if (!heap->allowed)
        return NULL;
    heap->allowed--;
    heap->live++;
    return malloc(size_bytes);
}

static void heap_free(void *owner, void *memory)
{
    struct heap *heap = owner;
    heap->live--;
    free(memory);
}

static void run(const struct exec_stream *stream)
{
    struct program_context *programs = program_context_create();
    struct util_pool *pool = util_pool_create(NULL);
    EXPECT(programs && pool);
    struct exec_queue *queue = exec_queue_create(programs, pool);
    EXPECT(queue);
    exec_run(queue, stream);
    EXPECT(!program_failure(programs));
    exec_queue_destroy(queue);
    util_pool_destroy(pool);
    program_context_destroy(programs);
}

static void record_copy(struct exec_stream *stream, void *target, const void *data, size_t size_bytes)
{
    const void *source = exec_stream_copy(stream, data, size_bytes);
    EXEC_RECORD(stream, transfer, {EXEC_TRANSFER_COPY_MEMORY, .memory_copy = {target, source, size_bytes}});
}

TEST(commands_run_in_order_across_chunks_and_resets)
{
    enum { COUNT = 3000 };
    struct heap heap = {.allowed = UINT32_MAX};
    struct exec_stream stream = {heap_allocate, heap_free, &heap};
    uint32_t *words = test_alloc(t, sizeof(uint32_t) * (COUNT + 1));
    for (uint32_t round = 1; round <= 3; round++) {
        for (uint32_t i = 0; i < COUNT / round; i++)
            record_copy(&stream, &words[i], (uint32_t[]){round * i, 0}, 8);
        run(&stream);
        for (uint32_t i = 0; i < COUNT / round; i++)
            EXPECT_EQ(words[i], round * i);
        exec_stream_reset(&stream);
        heap.allowed = 0;
        EXPECT(!stream.failed);
    }
    exec_stream_free(&stream);
    EXPECT_EQ(heap.live, 0);
}

TEST(a_stream_that_cannot_grow_says_so)
{
    struct heap heap = {.allowed = 1};
    struct exec_stream stream = {heap_allocate, heap_free, &heap};
    EXPECT(exec_stream_copy(&stream, NULL, 16));
    EXPECT(!exec_stream_copy(&stream, NULL, 65536));
    EXPECT(stream.failed);
    exec_stream_free(&stream);
    EXPECT(!stream.failed);
    EXPECT_EQ(heap.live, 0);
}

TEST(a_stream_that_may_wait_is_not_brief)
{
    struct heap heap = {.allowed = UINT32_MAX};
    struct exec_stream primary = {heap_allocate, heap_free, &heap}, secondary = primary;
    struct exec_event event = {false};
    EXEC_RECORD(&primary, set_event, .event = &event, .set = true);
    EXPECT(exec_stream_is_brief(&primary));
    EXEC_RECORD(&secondary, wait_event, .event = &event);
    EXEC_RECORD(&primary, execute, .secondary = &secondary);
    EXPECT(!exec_stream_is_brief(&primary));

    run(&primary);
    EXPECT(event.set);
    exec_stream_free(&primary);
    exec_stream_free(&secondary);
}

static bool pass_is_brief(uint32_t side, uint32_t vertex_count, bool indirect)
{
    struct heap heap = {.allowed = UINT32_MAX};
    struct exec_stream stream = {heap_allocate, heap_free, &heap};
    EXEC_RECORD(&stream, begin_pass, .pass = {.area.extent = {side, side}, .layer_count = 1});
    EXEC_RECORD(&stream, bind_shaders, shader_stages_at(SHADER_BIND_GRAPHICS));
    if (indirect)
        EXEC_RECORD(&stream, draw_indirect, .max_count = 1);
    else
        EXEC_RECORD(&stream, draw, .count = vertex_count, .instance_count = 1);
    exec_record_end_pass(&stream);
    bool brief = exec_stream_is_brief(&stream);
    exec_stream_free(&stream);
    return brief;
}

TEST(a_pass_is_brief_only_when_it_is_known_to_be_small)
{
    EXPECT(pass_is_brief(64, 6, false));
    EXPECT(!pass_is_brief(1024, 3, false));
    EXPECT(!pass_is_brief(64, 3000, false));
    EXPECT(!pass_is_brief(65536, UINT32_MAX, false));
    EXPECT(!pass_is_brief(1, 0, true));
}

TEST(unavailable_queries_write_only_what_is_asked)
{
    struct exec_query queries[2] = {{true, {1, 2, (UINT64_C(1) << 32) + 3}}, {false, {4, 5, 6}}};
    const struct exec_query_pool pool = {VK_QUERY_TYPE_PIPELINE_STATISTICS, 5, 2, queries};
    uint32_t results[8] = {9, 9, 9, 9, 9, 9, 9, 9};
    struct exec_query_read read = {{&pool, 0, 2}, results, 16, VK_QUERY_RESULT_WITH_AVAILABILITY_BIT};
    EXPECT(!exec_queries_read(&read, NULL));
    EXPECT_BYTES(results, ((uint32_t[]){1, 3, 1, 9, 9, 9, 0, 9}), sizeof(results));

    read.flags = VK_QUERY_RESULT_PARTIAL_BIT | VK_QUERY_RESULT_64_BIT;
    EXPECT(!exec_queries_read(&read, NULL));
    EXPECT_BYTES(results, ((uint32_t[]){1, 0, 3, 1, 4, 0, 6, 0}), sizeof(results));
}

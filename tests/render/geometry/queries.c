/* Queries and conditional rendering. */
#include "capture.h"

enum { SIDE = 20, STATISTICS = 11 };

static VkQueryPool new_pool(struct test *t, VkQueryType type, uint32_t count)
{
    const VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = type,
                                        .queryCount = count, .pipelineStatistics = (1 << STATISTICS) - 1};
    VkQueryPool pool;
    EXPECT_VK(vkCreateQueryPool(test_gpu(t)->device, &info, NULL, &pool));
    TEST_OWN(t, QueryPool, pool);
    vkCmdResetQueryPool(test_commands(t), pool, 0, count);
    return pool;
}

static VkResult read_query(struct test *t, VkQueryPool pool, uint32_t query, uint64_t values[STATISTICS])
{
    return vkGetQueryPoolResults(test_gpu(t)->device, pool, query, 1, sizeof(*values) * STATISTICS, values,
                                 sizeof(*values) * STATISTICS, VK_QUERY_RESULT_64_BIT);
}

struct use {
    VkQueryPool pool;
    VkQueryType type;
};

static void record_use(struct test *t, VkCommandBuffer commands, void *context)
{
    const struct use *use = context;
    if (use->type == VK_QUERY_TYPE_TIMESTAMP) {
        vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, use->pool, 0);
        return;
    }
    vkCmdBeginQuery(commands, use->pool, 0, use->type == VK_QUERY_TYPE_OCCLUSION ? VK_QUERY_CONTROL_PRECISE_BIT : 0);
    vkCmdDraw(commands, 6, 1, 0, 0);
    vkCmdEndQuery(commands, use->pool, 0);
}

static void expect_use(struct test *t, struct use *use, uint64_t first, uint64_t second)
{
    uint64_t values[STATISTICS] = {0};
    if (use->type == VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT) {
        const char *vertex = GLSL(
            layout(location = 0, xfb_offset = 0) out int number;
            void main() { number = gl_VertexIndex; });
        struct capture capture = {.record = record_use, .context = use, .capacity_bytes = {16}};
        capture_draw(t, (struct test_draw){.vertex = vertex}, &capture);
    } else {
        const float xy[][2] = {{-1, -1}, {0, -1}, {0, 1}, {-1, -1}, {0, 1}, {-1, 1}};
        test_draw(test_target_new(t, VK_FORMAT_R8_UNORM, SIDE, SIDE),
                  &(struct test_draw){.xy = xy, .count = 6, .record = record_use, .context = use});
        test_submit(t);
    }
    EXPECT_VK(read_query(t, use->pool, 0, values));
    EXPECT(use->type == VK_QUERY_TYPE_TIMESTAMP ? values[0] > 0 : values[0] == first);
    EXPECT_EQ(values[1], second);
}

TEST(every_query_type_can_be_reset_used_read_and_reset_again)
{
    static const struct {
        VkQueryType type;
        uint64_t first, second;
    } cases[] = {
        {VK_QUERY_TYPE_OCCLUSION, SIDE * SIDE / 2, 0},
        {VK_QUERY_TYPE_PIPELINE_STATISTICS, 6, 2},
        {VK_QUERY_TYPE_TIMESTAMP, 0, 0},
        {VK_QUERY_TYPE_PRIMITIVES_GENERATED_EXT, 2, 0},
        {VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT, 1, 2},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        test_context("query type %d", cases[i].type);
        struct use use = {new_pool(t, cases[i].type, 1), cases[i].type};
        test_submit(t);
        for (uint32_t round = 0; round < 2; round++) {
            uint64_t values[STATISTICS];
            EXPECT_EQ(read_query(t, use.pool, 0, values), VK_NOT_READY);
            expect_use(t, &use, cases[i].first, cases[i].second);
            vkResetQueryPool(test_gpu(t)->device, use.pool, 0, 1);
        }
    }
}

/* Query i sees i draws. Those between the queries count for nothing. */
static void record_occlusion(struct test *t, VkCommandBuffer commands, void *context)
{
    VkQueryPool pool = *(VkQueryPool *)context;
    for (uint32_t query = 0; query < 4; query++) {
        vkCmdBeginQuery(commands, pool, query, VK_QUERY_CONTROL_PRECISE_BIT);
        vkCmdDraw(commands, 3, query, 0, 0);
        vkCmdEndQuery(commands, pool, query);
        vkCmdDraw(commands, 3, 1, 0, 0);
    }
}

TEST_EACH_TIER(queries_of_one_pass_count_their_own_draws)
{
    VkQueryPool pool = new_pool(t, VK_QUERY_TYPE_OCCLUSION, 4);
    test_draw(test_target_new(t, VK_FORMAT_R8_UNORM, 70, 9),
              &(struct test_draw){.record = record_occlusion, .context = (void *)&pool});
    struct test_buffer *results = test_buffer_new(t, 16, NULL);
    vkCmdCopyQueryPoolResults(test_commands(t), pool, 0, 4, results->handle, 0, 4, VK_QUERY_RESULT_WAIT_BIT);
    test_submit(t);
    EXPECT_BYTES(results->data, ((uint32_t[]){0, 630, 1260, 1890}), 16);
}

TEST(statistics_count_every_stage)
{
    const char *control = GLSL(
        layout(vertices = 1) out;
        void main() { gl_TessLevelOuter[0] = 1; gl_TessLevelOuter[1] = 4; });
    const char *geometry = GLSL(
        layout(lines, invocations = 2) in;
        layout(points, max_vertices = 3) out;
        void main() {
            for (int i = 0; i < 3; i++) {
                gl_Position = vec4(i == 0 ? 9 : 0.05, 0.05, 0, 1);
                gl_PointSize = 1;
                EmitVertex();
            }
        });
    struct use use = {new_pool(t, VK_QUERY_TYPE_PIPELINE_STATISTICS, 1), VK_QUERY_TYPE_PIPELINE_STATISTICS};
    test_draw(
        test_target_new(t, VK_FORMAT_R8_UNORM, SIDE, SIDE), &(struct test_draw) {
            .vertex = GLSL(void main() {}), .tess_control = control,
                           .tess_eval = GLSL(layout(isolines) in; void main() {}), .geometry = geometry, .patch_size = 2,
                                             .record = record_use, .context = &use
        });
    test_submit(t);
    uint64_t values[STATISTICS];
    EXPECT_VK(read_query(t, use.pool, 0, values));
    EXPECT_BYTES(values, ((uint64_t[]){6, 3, 6, 24, 72, 72, 48, 48, 3, 15, 0}), sizeof(values));
}

static void record_conditions(struct test *t, VkCommandBuffer commands, void *context)
{
    VkConditionalRenderingBeginInfoEXT info = {VK_STRUCTURE_TYPE_CONDITIONAL_RENDERING_BEGIN_INFO_EXT,
                                               .buffer = test_buffer_new(t, 8, (uint32_t[]){0, 256})->handle};
    for (uint32_t i = 0; i < 4; i++) {
        info.offset = i % 2 ? 4 : 0;
        info.flags = i / 2 ? VK_CONDITIONAL_RENDERING_INVERTED_BIT_EXT : 0;
        TEST_PROC(t, vkCmdBeginConditionalRenderingEXT)(commands, &info);
        vkCmdDraw(commands, 3, 1U << i, 0, 0);
        TEST_PROC(t, vkCmdEndConditionalRenderingEXT)(commands);
    }
    vkCmdDraw(commands, 3, 16, 0, 0);
}

TEST(a_condition_skips_only_its_own_draws)
{
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, SIDE, SIDE);
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){.red = 1 / 255.0F, .blend = TEST_BLEND_ADD, .record = record_conditions});
    EXPECT_EVERY_PIXEL_U8(target, 2 + 4 + 16);
}

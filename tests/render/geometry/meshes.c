/* Task and mesh shaders. */
#include <stdlib.h>

#include "harness/draw.h"

#define MESH "#extension GL_EXT_mesh_shader : require\n"
#define HALVES "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"

enum { SIDE = 32 };

/* Each invocation makes a point, and each point adds to its pixel's number. */
static const char points[] = MESH GLSL(
    layout(local_size_x = 32) in;
    layout(points, max_vertices = 32, max_primitives = 32) out;
    layout(location = 0) perprimitiveEXT out uint number[];
    struct Payload { uint rows[8]; };
    taskPayloadSharedEXT Payload payload;
    void main() {
        uint i = gl_LocalInvocationIndex, row = payload.rows[gl_WorkGroupID.y];
        SetMeshOutputsEXT(32, 32);
        gl_MeshVerticesEXT[31 - i].gl_Position = vec4((vec2(i, row % 32) + 0.5) / 16 - 1, 0, 1);
        gl_MeshVerticesEXT[31 - i].gl_PointSize = 1;
        gl_PrimitivePointIndicesEXT[i] = 31 - i;
        gl_MeshPrimitivesEXT[i].gl_CullPrimitiveEXT = i == row % 32;
        number[i] = row * 32 + i;
    });
static const char eight_rows[] = MESH GLSL(
    layout(local_size_x = 8) in;
    struct Payload { uint rows[8]; };
    taskPayloadSharedEXT Payload payload;
    void main() {
        payload.rows[gl_LocalInvocationIndex] = gl_GlobalInvocationID.x;
        EmitMeshTasksEXT(1, 8, 1);
    });
static const char numbered[] = MESH GLSL(
    layout(location = 0) perprimitiveEXT flat in uint number;
    layout(location = 0) out uint color;
    void main() { color = number; });

TEST_EACH_TIER(the_meshes_of_many_tasks_are_drawn_in_order)
{
    enum { TASKS = 600 };
    struct test_target *target = test_target_new(t, VK_FORMAT_R32_UINT, SIDE, SIDE);
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){.task = eight_rows, .mesh = points, .fragment = numbered, .count = TASKS});
    const uint32_t *pixels = test_read(target);
    for (uint32_t i = 0; i < SIDE * SIDE; i++)
        EXPECT_EQ(pixels[i], i / SIDE == i % SIDE ? 0 : (TASKS * 8 - SIDE) * SIDE + i);
}

static void draw_in_queries(struct test *t, VkCommandBuffer commands, void *context)
{
    const VkQueryPool *pools = context;
    for (uint32_t i = 0; i < 2; i++)
        vkCmdBeginQuery(commands, pools[i], 0, 0);
    const struct test_buffer *counts = test_buffer_new(t, 24, (uint32_t[]){2, 1, 1, 1, 3, 1});
    TEST_PROC(t, vkCmdDrawMeshTasksIndirectEXT)(commands, counts->handle, 0, 2, 12);
    for (uint32_t i = 0; i < 2; i++)
        vkCmdEndQuery(commands, pools[i], 0);
}

TEST(queries_count_the_tasks_and_meshes_of_indirect_draws)
{
    const VkDevice device = test_gpu(t)->device;
    const VkQueryPoolCreateInfo infos[] = {
        {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, NULL, 0, VK_QUERY_TYPE_PIPELINE_STATISTICS, 1,
         VK_QUERY_PIPELINE_STATISTIC_TASK_SHADER_INVOCATIONS_BIT_EXT |
             VK_QUERY_PIPELINE_STATISTIC_MESH_SHADER_INVOCATIONS_BIT_EXT},
        {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, NULL, 0, VK_QUERY_TYPE_MESH_PRIMITIVES_GENERATED_EXT, 1}};
    VkQueryPool pools[2];
    for (uint32_t i = 0; i < 2; i++) {
        EXPECT_VK(vkCreateQueryPool(device, &infos[i], NULL, &pools[i]));
        TEST_OWN(t, QueryPool, pools[i]);
        vkResetQueryPool(device, pools[i], 0, 1);
    }
    test_draw(
        test_target_new(t, VK_FORMAT_R32_UINT, SIDE, SIDE),
        &(struct test_draw){
            .task = eight_rows, .mesh = points, .fragment = numbered, .record = draw_in_queries, .context = pools});
    test_submit(t);
    uint32_t counts[3];
    EXPECT_VK(vkGetQueryPoolResults(device, pools[0], 0, 1, 8, counts, 8, 0));
    EXPECT_VK(vkGetQueryPoolResults(device, pools[1], 0, 1, 4, counts + 2, 4, 0));
    EXPECT_EQ(counts[0], 5 * 8);
    EXPECT_EQ(counts[1], 5 * 8 * 32);
    /* Whether culled primitives count is open. */
    EXPECT(counts[2] >= 5 * 8 * 31 && counts[2] <= 5 * 8 * 32);
}

#define COVERING_MESH                                                                                                  \
    "layout(local_size_x = 1) in; layout(triangles, max_vertices = 3, max_primitives = 1) out;"                        \
    "void cover() {"                                                                                                   \
    "    for (int i = 0; i < 3; i++)"                                                                                  \
    "        gl_MeshVerticesEXT[i].gl_Position = vec4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1);"                        \
    "    gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);"                                                          \
    "}"

TEST_EACH_TIER(a_mesh_hands_on_halves_for_vertices_and_primitives_in_each_view)
{
    struct test_target *target = test_target_with(t, &(struct test_image_desc){VK_FORMAT_R32_UINT, 8, 8, .layers = 2});
    target->view_mask = 3;
    test_draw(
        target, &(struct test_draw) {
            .count = 1,
        .mesh = MESH HALVES "#extension GL_EXT_multiview : require\n" COVERING_MESH GLSL(
            layout(location = 0) perprimitiveEXT out f16vec2 whole[];
            layout(location = 1) flat out f16vec2 corners[];
            void main() {
                SetMeshOutputsEXT(3, 1);
                cover();
                whole[0] = f16vec2(1211, gl_ViewIndex);
                for (int i = 0; i < 3; i++)
                    corners[i] = f16vec2(i + 5, 100);
            }),
        .fragment = MESH HALVES GLSL(
            layout(location = 0) perprimitiveEXT flat in f16vec2 whole;
            layout(location = 1) flat in f16vec2 corner;
            layout(location = 0) out uint color;
            void main() { color = uint(whole.x) + uint(whole.y) * 10000 + uint(corner.x) + uint(corner.y); })
        });
    const uint32_t *pixels = test_read(target);
    for (uint32_t i = 0; i < 2 * 64; i++)
        EXPECT_EQ(pixels[i], 1316 + i / 64 * 10000);
}

static void expect_nothing_drawn(struct test *t, const char *task, const char *body, const char *report)
{
    setenv("SCORIA_CHECK", "1", 1);
    struct test_gpu *gpu = test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true, .expect_messages = true});
    struct test_target *target = test_target_new(t, VK_FORMAT_R8G8B8A8_UNORM, SIDE, SIDE);
    test_clear(target, 0);
    const char *mesh =
        test_format(t, MESH COVERING_MESH "layout(push_constant) uniform P { uint big; }; void main() { %s }", body);
    test_draw(target,
              &(struct test_draw){
                  .task = task, .mesh = mesh, .count = 1, .red = 1, .push = &(uint32_t){100000}, .push_bytes = 4});
    EXPECT_EVERY_PIXEL_U32(target, 0);
    EXPECT_CONTAINS(gpu->messages, report);
}

TEST_EACH_TIER(a_mesh_with_more_primitives_than_declared_is_left_out)
{
    expect_nothing_drawn(t, NULL, "SetMeshOutputsEXT(3, big); cover(); gl_MeshVerticesEXT[big].gl_Position = vec4(1);",
                         "a mesh of 3 vertices and 100000 primitives is left out");
}

TEST_EACH_TIER(a_primitive_with_an_index_past_the_vertices_is_left_out)
{
    expect_nothing_drawn(t, NULL,
                         "SetMeshOutputsEXT(3, 1); cover(); gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, big);",
                         "an index past its 3 vertices");
}

TEST(a_task_that_asks_for_too_many_meshes_gets_none)
{
    expect_nothing_drawn(t, MESH GLSL(layout(local_size_x = 1) in; layout(push_constant) uniform P { uint big; };
                                      void main() { EmitMeshTasksEXT(big, big, 1); }), "SetMeshOutputsEXT(3, 1); cover();",
                                      "workgroups pass the limit");
}

TEST(check_reports_a_write_past_the_outputs_of_a_mesh)
{
    expect_nothing_drawn(t, NULL, "SetMeshOutputsEXT(3, 0); gl_MeshVerticesEXT[big].gl_Position = vec4(1);",
                         "out-of-range");
}

TEST(check_reports_a_write_past_a_payload)
{
    expect_nothing_drawn(t, MESH GLSL(layout(local_size_x = 1) in; layout(push_constant) uniform P { uint big; };
                                      taskPayloadSharedEXT uint words[4];
                                      void main() { words[big] = 1; EmitMeshTasksEXT(0, 1, 1); }), "", "out-of-range");
}

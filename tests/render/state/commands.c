/* Commands that run other commands, or read their sizes from memory. */
#include "scene.h"
#include <stdlib.h>

static const char count_groups[] = GLSL(
    layout(local_size_x = 2) in;
    layout(binding = 0) buffer Out { uint words[]; };
    layout(push_constant) uniform P { uint at; };
    void main() {
        atomicAdd(words[at], 1);
        for (uint i = 0; i < 3; i++)
            atomicMax(words[at + 1 + i], gl_NumWorkGroups[i]);
    });

static void bind_compute(struct test *t, const char *source, const struct test_layout *layout, const char *name)
{
    const VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
    const VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                              .stage = test_stage_new(t, stage, test_compile(t, stage, source), NULL),
                                              .layout = layout->handle};
    VkPipeline pipeline;
    EXPECT_VK(vkCreateComputePipelines(test_gpu(t)->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    TEST_OWN(t, Pipeline, pipeline);
    test_name_object(t, VK_OBJECT_TYPE_PIPELINE, pipeline, name);
    test_bind(t, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline, layout, &(uint32_t){0}, 4);
}

static void push(struct test *t, const struct test_layout *layout, uint32_t value)
{
    vkCmdPushConstants(test_commands(t), layout->handle, VK_SHADER_STAGE_ALL, 0, sizeof(value), &value);
}

static struct test_layout layout_of(struct test *t, const struct test_buffer *buffer)
{
    return test_layout_new(t, (struct test_binding[TEST_MAX_BINDINGS]){{.buffer = buffer}});
}

TEST_EACH_TIER(an_indirect_dispatch_reads_its_size_when_it_runs)
{
    struct test_buffer *buffer = test_buffer_new(t, 64, NULL);
    const struct test_layout layout = layout_of(t, buffer);
    bind_compute(t, count_groups, &layout, NULL);
    vkCmdDispatch(test_commands(t), 5, 3, 2);
    test_barrier(t);
    push(t, &layout, 4);
    vkCmdDispatchIndirect(test_commands(t), buffer->handle, 4);
    test_barrier(t);
    push(t, &layout, 8);
    vkCmdDispatchIndirect(test_commands(t), buffer->handle, 24); /* 3, 2 and then zero. */
    test_submit(t);
    EXPECT_BYTES(buffer->data, ((uint32_t[16]){60, 5, 3, 2, 60, 5, 3, 2}), 64);
}

TEST(secondary_buffers_run_in_order_each_time_they_are_executed)
{
    static const char append_digit[] =
        GLSL(
        layout(binding = 0) buffer Out { uint number; };
        layout(push_constant) uniform P { uint digit; };
        void main() { number = 10 * number + digit; });
    struct test_buffer *buffer = test_buffer_new(t, 4, NULL);
    const struct test_layout layout = layout_of(t, buffer);
    VkCommandBuffer digits[4];
    for (uint32_t digit = 1; digit < ARRAY_COUNT(digits); digit++) {
        VkCommandBuffer outer = test_begin_secondary(t, NULL);
        bind_compute(t, append_digit, &layout, NULL);
        push(t, &layout, digit);
        vkCmdDispatch(test_commands(t), 1, 1, 1);
        test_barrier(t);
        digits[digit] = test_end_secondary(t, outer);
    }
    vkCmdExecuteCommands(test_commands(t), 4, (VkCommandBuffer[]){digits[2], digits[1], digits[2], digits[3]});
    bind_compute(t, append_digit, &layout, NULL);
    push(t, &layout, 9);
    vkCmdDispatch(test_commands(t), 1, 1, 1);
    test_submit(t);
    EXPECT_EQ(*(uint32_t *)buffer->data, 21239);
}

TEST(secondary_buffers_nest_as_deep_as_the_limit_says)
{
    VkPhysicalDeviceNestedCommandBufferPropertiesEXT limits = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_NESTED_COMMAND_BUFFER_PROPERTIES_EXT};
    vkGetPhysicalDeviceProperties2(
        test_gpu(t)->physical, &(VkPhysicalDeviceProperties2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &limits});
    const uint32_t depth = MIN(limits.maxCommandBufferNestingLevel, 256U);
    struct test_buffer *buffer = test_buffer_new(t, 8 * (size_t)depth + 4, NULL);
    VkCommandBuffer inner = VK_NULL_HANDLE;
    /* Each level writes its own word and the next before the inner one runs, and another word after it. */
    for (uint32_t level = depth; level--;) {
        VkCommandBuffer outer = test_begin_secondary(t, NULL);
        vkCmdFillBuffer(test_commands(t), buffer->handle, 4 * (VkDeviceSize)level, 8, level + 1);
        test_barrier(t);
        if (inner)
            vkCmdExecuteCommands(test_commands(t), 1, &inner);
        test_barrier(t);
        vkCmdFillBuffer(test_commands(t), buffer->handle, 8 * (VkDeviceSize)depth, 4, level + 1);
        inner = test_end_secondary(t, outer);
    }
    vkCmdExecuteCommands(test_commands(t), 1, &inner);
    test_submit(t);
    const uint32_t *words = buffer->data;
    for (uint32_t level = 0; level < depth; level++)
        EXPECT_EQ(words[level], level + 1);
    EXPECT_EQ(words[2 * (size_t)depth], 1);
}

static VkCommandBuffer record_scene(struct scene *scene, const struct scene_settings *settings, bool clears)
{
    static const struct scene_dynamic dynamic = {2, {VK_DYNAMIC_STATE_CULL_MODE, VK_DYNAMIC_STATE_VIEWPORT}};
    VkCommandBuffer outer = test_begin_secondary(scene->test, scene->target);
    if (clears)
        scene_clear(scene);
    scene_bind_buffers(scene, settings);
    scene_bind(scene, settings, &dynamic);
    scene_set(scene, settings, &dynamic);
    scene_draw(scene, settings);
    return test_end_secondary(scene->test, outer);
}

TEST(a_secondary_buffer_draws_what_its_commands_would_in_the_primary)
{
    struct scene *scene = scene_new(t);
    struct scene_settings first = scene_defaults(), second = first;
    first.raster.cullMode = VK_CULL_MODE_BACK_BIT;
    first.viewports[0].width = 20;
    const uint64_t picture = scene_picture(scene, &second);

    const VkCommandBuffer secondaries[] = {record_scene(scene, &first, true), record_scene(scene, &second, true)};
    test_begin_pass(scene->target, VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
    vkCmdExecuteCommands(test_commands(t), 2, secondaries);
    EXPECT_EQ(scene_end(scene), picture);
}

TEST(a_pass_mixes_its_own_draws_with_nested_secondary_buffers)
{
    struct scene *scene = scene_new(t);
    struct scene_settings first = scene_defaults(), second = first;
    first.viewports[0].width = 20;
    second.depth.depthCompareOp = VK_COMPARE_OP_ALWAYS;
    scene_begin(scene, &first);
    for (uint32_t i = 0; i < 2; i++) {
        scene_bind(scene, i ? &second : &first, NULL);
        scene_draw(scene, i ? &second : &first);
    }
    const uint64_t picture = scene_end(scene);

    VkCommandBuffer inner = record_scene(scene, &first, false), primary = test_begin_secondary(t, scene->target);
    vkCmdExecuteCommands(test_commands(t), 1, &inner);
    VkCommandBuffer middle = test_end_secondary(t, primary);
    test_begin_pass(scene->target,
                    VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT | VK_RENDERING_CONTENTS_INLINE_BIT_EXT);
    scene_clear(scene);
    vkCmdExecuteCommands(primary, 1, &middle);
    scene_bind_buffers(scene, &second);
    scene_bind(scene, &second, NULL);
    scene_draw(scene, &second);
    EXPECT_EQ(scene_end(scene), picture);
}

static void begin_label(struct test *t, const char *text)
{
    const VkDebugUtilsLabelEXT label = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL, text};
    TEST_PROC(t, vkCmdBeginDebugUtilsLabelEXT)(test_commands(t), &label);
}

static void end_label(struct test *t)
{
    TEST_PROC(t, vkCmdEndDebugUtilsLabelEXT)(test_commands(t));
}

TEST(the_trace_has_labels_and_pipeline_names)
{
    const char *path = test_format(t, "%s/trace.json", test_directory(t));
    setenv("SCORIA_TRACE", path, true);
    const struct test_layout layout = layout_of(t, test_buffer_new(t, 16, NULL));
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, 8, 8);

    begin_label(t, "frame");
    begin_label(t, "physics");
    bind_compute(t, count_groups, &layout, "collide");
    vkCmdDispatch(test_commands(t), 1, 1, 1);
    end_label(t);
    test_submit(t);
    test_draw_all(target, (struct test_draw[]){{.name = "sky"}, {.name = "ground"}, {.name = "sky"}}, 3);
    end_label(t);
    test_draw(target, &(struct test_draw){.name = "menu"});
    test_submit(t);

    const char *trace = test_read_file(t, path, NULL);
    EXPECT_CONTAINS(trace, "\"cat\":\"dispatch\",\"name\":\"frame / physics: collide\"");
    EXPECT_CONTAINS(trace, "\"cat\":\"pass\",\"name\":\"frame: sky, ground\"");
    EXPECT_CONTAINS(trace, "\"cat\":\"pass\",\"name\":\"menu\"");
}

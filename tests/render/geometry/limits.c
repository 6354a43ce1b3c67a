/* The limits of vertex input, of the interfaces between stages, of views, of dispatches and of time. */
#include "capture.h"
#include <stdlib.h>

enum { LOCATIONS = 32, VERTICES = 2 };

struct widest_input {
    VkPhysicalDeviceLimits limits;
    VkVertexInputBindingDescription bindings[LOCATIONS];
    VkVertexInputAttributeDescription attributes[LOCATIONS];
};

static void use_widest_input(struct test_pipeline_state *state, void *context)
{
    struct widest_input *input = context;
    for (uint32_t i = 0; i < LOCATIONS; i++) {
        input->bindings[i] = (VkVertexInputBindingDescription){i, input->limits.maxVertexInputBindingStride};
        input->attributes[i] = (VkVertexInputAttributeDescription){i, LOCATIONS - 1 - i, VK_FORMAT_R8G8B8A8_UINT,
                                                                   input->limits.maxVertexInputAttributeOffset};
    }
    state->vertex_input.vertexBindingDescriptionCount = state->vertex_input.vertexAttributeDescriptionCount = LOCATIONS;
    state->vertex_input.pVertexBindingDescriptions = input->bindings;
    state->vertex_input.pVertexAttributeDescriptions = input->attributes;
}

/* Component c of the attribute at location l of vertex v is 128 * v + 4 * l + c. */
static void draw_widest_input(struct test *t, VkCommandBuffer commands, void *context)
{
    const VkPhysicalDeviceLimits *limits = &((const struct widest_input *)context)->limits;
    const size_t stride_bytes = limits->maxVertexInputBindingStride;
    const size_t first_byte = limits->maxVertexInputAttributeOffset;
    struct test_buffer *buffer = test_buffer_new(t, first_byte + VERTICES * stride_bytes, NULL);
    for (size_t i = 0; i < (size_t)VERTICES * 4 * LOCATIONS; i++)
        ((uint8_t *)buffer->data)[first_byte + i / 128 * stride_bytes + i % 128] = (uint8_t)i;
    for (uint32_t binding = 0; binding < LOCATIONS; binding++)
        vkCmdBindVertexBuffers(commands, binding, 1, &buffer->handle, &(VkDeviceSize){124 - 4 * binding});
    vkCmdDraw(commands, VERTICES, 1, 0, 0);
}

TEST_EACH_TIER(every_component_passes_through_every_stage)
{
    struct widest_input input = {test_gpu(t)->properties.limits};
    EXPECT_EQ(input.limits.maxVertexInputAttributes, LOCATIONS);
    EXPECT_EQ(input.limits.maxVertexOutputComponents, 4 * LOCATIONS);
    const struct test_draw draw = {
        .vertex = GLSL(
            layout(location = 0) in uvec4 fetched[32];
            layout(location = 0) out uvec4 next[32];
            void main() { next = fetched; }),
        .tess_control = GLSL(
            layout(vertices = 2) out;
            layout(location = 0) in uvec4 previous[][32];
            layout(location = 0) out uvec4 next[][32];
            void main() {
                next[gl_InvocationID] = previous[gl_InvocationID];
                gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = 1;
            }),
        .tess_eval = GLSL(
            layout(isolines) in;
            layout(location = 0) in uvec4 previous[][32];
            layout(location = 0) out uvec4 next[32];
            void main() { next = previous[int(gl_TessCoord.x)]; }),
        .geometry = GLSL(
            layout(lines) in;
            layout(points, max_vertices = 2) out;
            layout(location = 0) in uvec4 previous[][32];
            layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out uvec4 low[16];
            layout(location = 16, xfb_buffer = 1, xfb_offset = 0) out uvec4 high[16];
            void main() {
                for (int corner = 0; corner < 2; corner++) {
                    for (int i = 0; i < 16; i++) {
                        low[i] = previous[corner][i];
                        high[i] = previous[corner][16 + i];
                    }
                    EmitVertex();
                }
            }),
        .patch_size = VERTICES,
    };
    struct capture capture = {
        .record = draw_widest_input, .adjust = use_widest_input, .context = &input, .capacity_bytes = {512, 512}};
    capture_draw(t, draw, &capture);
    for (uint32_t i = 0; i < VERTICES * 4 * LOCATIONS; i++)
        EXPECT_EQ(((const uint32_t *)capture.data[i / 64 % 2])[i / 128 * 64 + i % 64], i);
}

TEST(the_most_views_are_all_drawn)
{
    VkPhysicalDeviceVulkan11Properties eleven = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
    vkGetPhysicalDeviceProperties2(
        test_gpu(t)->physical, &(VkPhysicalDeviceProperties2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &eleven});
    struct test_target *target = test_target_with(
        t, &(struct test_image_desc){VK_FORMAT_R8_UNORM, 5, 5, .layers = eleven.maxMultiviewViewCount});
    test_clear(target, 0);
    target->view_mask = UINT32_MAX >> (32 - eleven.maxMultiviewViewCount);
    test_draw(target, &(struct test_draw){.red = 0.2F, .blend = TEST_BLEND_ADD});
    EXPECT_EVERY_PIXEL_U8(target, 51);
}

TEST(the_most_workgroups_run_along_each_axis)
{
    const char *shader = GLSL(
        layout(binding = 0) buffer Out { uint runs[]; };
        void main() { runs[gl_WorkGroupID.x + gl_WorkGroupID.y + gl_WorkGroupID.z]++; });
    for (uint32_t axis = 0; axis < 3; axis++) {
        const size_t count = test_gpu(t)->properties.limits.maxComputeWorkGroupCount[axis];
        struct test_dispatch dispatch = {shader, .bindings = {{.buffer = test_buffer_new(t, 4 * (count + 1), NULL)}}};
        dispatch.groups[axis] = (uint32_t)count;
        test_dispatch(t, &dispatch);
        for (size_t i = 0; i <= count; i++)
            EXPECT_EQ(((const uint32_t *)dispatch.bindings[0].buffer->data)[i], i < count);
    }
}

/* The stuck stage is neither in the last draw, nor the last of its pipeline that has a loop. */
TEST(the_watchdog_names_the_stage_that_is_stuck)
{
    setenv("SCORIA_TIMEOUT_MS", "300", 1);
    setenv("SCORIA_TIER", "interp", 1);
    test_gpu_with(t, &(struct test_gpu_options){.expect_messages = true});
    const char *vertex = GLSL(
        void main() {
            for (gl_Position = vec4(0); gl_Position.x <= gl_VertexIndex;)
                gl_Position.x = -gl_Position.x;
        });
    const char *fragment = GLSL(
        layout(location = 0) out vec4 color;
        void main() { for (color = vec4(0); color.x < gl_FragCoord.x;) color += 1; });
    const struct test_draw draws[] = {
        {.vertex = vertex, .fragment = fragment, .count = 3, .name = "stuck"},
        {.fragment = fragment, .name = "innocent"},
    };
    test_draw_all(test_target_new(t, VK_FORMAT_R8_UNORM, 4, 4), draws, ARRAY_COUNT(draws));
    test_capture_begin(t);
    const VkResult result = test_try_submit(t);
    const char *log = test_capture_end(t);
    EXPECT_EQ(result, VK_ERROR_DEVICE_LOST);
    EXPECT_CONTAINS(log, "vkCmdDraw, in the vertex stage of pipeline \"stuck\"");
}

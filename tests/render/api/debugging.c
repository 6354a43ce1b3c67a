/* The older debugging extensions, and the trace's account of shaders' time. */
#include "support.h"
#include <stdio.h>
#include <stdlib.h>

struct heard {
    uint32_t count;
    VkDebugReportFlagsEXT flags;
    char text[256];
};

static VKAPI_ATTR VkBool32 VKAPI_CALL hear(VkDebugReportFlagsEXT flags, VkDebugReportObjectTypeEXT type,
                                           uint64_t object, size_t location, int32_t code, const char *prefix,
                                           const char *text, void *context)
{
    struct heard *heard = context;
    heard->count++;
    heard->flags = flags;
    snprintf(heard->text, sizeof(heard->text), "%s: %s", prefix, text);
    return false;
}

static void ask_for_too_much_memory(struct test *t)
{
    VkDeviceMemory memory;
    EXPECT_EQ(vkAllocateMemory(test_gpu(t)->device,
                               &(VkMemoryAllocateInfo){STYPE(MEMORY_ALLOCATE_INFO), NULL, UINT64_C(1) << 60}, NULL,
                               &memory),
              VK_ERROR_OUT_OF_DEVICE_MEMORY);
}

TEST(a_report_callback_hears_once_what_it_asked_for)
{
    VkInstance instance = test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true})->instance;
    const VkDebugReportFlagsEXT flags[] = {VK_DEBUG_REPORT_INFORMATION_BIT_EXT, VK_DEBUG_REPORT_ERROR_BIT_EXT};
    struct heard heard[2] = {0};
    VkDebugReportCallbackEXT callbacks[2];
    for (int i = 0; i < 2; i++) {
        const VkDebugReportCallbackCreateInfoEXT info = {STYPE(DEBUG_REPORT_CALLBACK_CREATE_INFO_EXT), NULL, flags[i],
                                                         hear, &heard[i]};
        EXPECT_VK(TEST_PROC(t, vkCreateDebugReportCallbackEXT)(instance, &info, NULL, &callbacks[i]));
    }
    ask_for_too_much_memory(t);
    EXPECT(heard[0].count == 1 && heard[0].flags == flags[0] && heard[1].count == 0);
    EXPECT_CONTAINS(heard[0].text, "Scoria: the heap has no room");

    TEST_PROC(t, vkDestroyDebugReportCallbackEXT)(instance, callbacks[0], NULL);
    ask_for_too_much_memory(t);
    TEST_PROC(t, vkDebugReportMessageEXT)(instance, flags[1], VK_DEBUG_REPORT_OBJECT_TYPE_UNKNOWN_EXT, 0, 0, 0, "own",
                                          "words");
    EXPECT(heard[0].count == 1 && heard[1].count == 1);
    EXPECT_CONTAINS(heard[1].text, "own: words");
    TEST_PROC(t, vkDestroyDebugReportCallbackEXT)(instance, callbacks[1], NULL);
}

static const char *start_trace(struct test *t)
{
    const char *path = test_format(t, "%s/trace.json", test_directory(t));
    setenv("SCORIA_TRACE", path, true);
    return path;
}

TEST(debug_markers_name_pipelines_and_label_commands)
{
    const char *trace = start_trace(t);
    VkDevice device = test_gpu(t)->device;
    VkPipeline pipeline =
        api_compute_pipeline(t, api_pipeline_layout(t, 0, NULL), VK_NULL_HANDLE, GLSL(void main() {}), NULL);
    const VkDebugMarkerObjectNameInfoEXT name = {STYPE(DEBUG_MARKER_OBJECT_NAME_INFO_EXT), NULL,
                                                 VK_DEBUG_REPORT_OBJECT_TYPE_PIPELINE_EXT, (uint64_t)pipeline, "idler"};
    const VkDebugMarkerObjectTagInfoEXT tag = {
        STYPE(DEBUG_MARKER_OBJECT_TAG_INFO_EXT), NULL, name.objectType, name.object, 1, 3, "tag"};
    EXPECT_VK(TEST_PROC(t, vkDebugMarkerSetObjectNameEXT)(device, &name));
    EXPECT_VK(TEST_PROC(t, vkDebugMarkerSetObjectTagEXT)(device, &tag));

    const VkDebugMarkerMarkerInfoEXT marker = {STYPE(DEBUG_MARKER_MARKER_INFO_EXT), NULL, "marked"};
    TEST_PROC(t, vkCmdDebugMarkerBeginEXT)(test_commands(t), &marker);
    TEST_PROC(t, vkCmdDebugMarkerInsertEXT)(test_commands(t), &marker);
    api_dispatch(t, pipeline);
    TEST_PROC(t, vkCmdDebugMarkerEndEXT)(test_commands(t));
    api_dispatch(t, pipeline);
    test_submit(t);
    EXPECT_CONTAINS(test_read_file(t, trace, NULL), "\"dispatch\",\"name\":\"marked: idler\"");
    EXPECT_CONTAINS(test_read_file(t, trace, NULL), "\"dispatch\",\"name\":\"idler\"");
}

TEST_EACH_TIER(the_trace_gives_each_pipeline_of_a_pass_its_time_on_its_tier)
{
    const char *trace = start_trace(t);
    const struct test_draw draws[] = {
        {.fragment = GLSL(layout(location = 0) out vec4 color; void main() { color = sin(gl_FragCoord); }), .name = "sines"},
         {.fragment = GLSL(layout(location = 0) out vec4 color; void main() { color = cos(gl_FragCoord); }),
                                                                   .blend = TEST_BLEND_ADD, .name = "cosines"},
         };
    test_draw_all(test_target_new(t, VK_FORMAT_R8G8B8A8_UNORM, 128, 128), draws, ARRAY_COUNT(draws));
    test_submit(t);
    for (size_t i = 0; i < ARRAY_COUNT(draws); i++) {
        const char *event =
            strstr(test_read_file(t, trace, NULL), test_format(t, "\"shader\",\"name\":\"%s\"", draws[i].name));
        const char *key = test_format(t, "\"%s\":", getenv("SCORIA_TIER"));
        EXPECT(event && strtod(strstr(event, key) + strlen(key), NULL) > 0);
    }
}

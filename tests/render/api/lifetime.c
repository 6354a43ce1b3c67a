/* What a process keeps of devices that are gone, and the trace of one that works. */
#include "support.h"
#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

/* Every sanitizer that replaces malloc() defines this. */
extern size_t sanitizer_heap_bytes(void) __asm__("__sanitizer_get_current_allocated_bytes") __attribute__((weak));

static long count_entries(const char *path)
{
    DIR *folder = opendir(path);
    EXPECT(folder);
    long count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

struct footprint {
    long threads, descriptors, mappings, resident_bytes;
};

static struct footprint footprint(struct test *t)
{
    struct footprint now = {count_entries("/proc/self/task"), count_entries("/proc/self/fd")};
    for (const char *at = test_read_file(t, "/proc/self/maps", NULL); *at; at++)
        now.mappings += *at == '\n';
    now.resident_bytes =
        strtol(strchr(test_read_file(t, "/proc/self/statm", NULL), ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
    return now;
}

static void run_and_wait(VkDevice device, VkPipeline pipeline)
{
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkQueue queue;
    EXPECT_VK(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){STYPE(COMMAND_POOL_CREATE_INFO)}, NULL, &pool));
    EXPECT_VK(vkAllocateCommandBuffers(
        device,
        &(VkCommandBufferAllocateInfo){STYPE(COMMAND_BUFFER_ALLOCATE_INFO), NULL, pool, .commandBufferCount = 1},
        &commands));
    EXPECT_VK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){STYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    /* Enough to start the queue's thread and the pool's. */
    vkCmdDispatch(commands, 256, 1, 1);
    EXPECT_VK(vkEndCommandBuffer(commands));
    vkGetDeviceQueue(device, 0, 0, &queue);
    EXPECT_VK(vkQueueSubmit(queue, 1,
                            &(VkSubmitInfo){STYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands},
                            VK_NULL_HANDLE));
    EXPECT_VK(vkDeviceWaitIdle(device));
    vkDestroyCommandPool(device, pool, NULL);
}

static void use_a_device(VkPhysicalDevice physical, struct test_spirv spirv)
{
    const VkDeviceQueueCreateInfo queue = {STYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    const VkPhysicalDeviceVulkan14Features features = {STYPE(PHYSICAL_DEVICE_VULKAN_1_4_FEATURES),
                                                       .maintenance5 = true};
    VkDevice device;
    EXPECT_VK(vkCreateDevice(physical, &(VkDeviceCreateInfo){STYPE(DEVICE_CREATE_INFO), &features, 0, 1, &queue}, NULL,
                             &device));
    VkDeviceMemory memory;
    EXPECT_VK(
        vkAllocateMemory(device, &(VkMemoryAllocateInfo){STYPE(MEMORY_ALLOCATE_INFO), NULL, 3 << 20}, NULL, &memory));

    const VkShaderModuleCreateInfo code = {STYPE(SHADER_MODULE_CREATE_INFO), NULL, 0, spirv.word_count * 4,
                                           spirv.words};
    VkComputePipelineCreateInfo info = {
        STYPE(COMPUTE_PIPELINE_CREATE_INFO),
        .stage = {STYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), &code, 0, VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"},
    };
    VkPipeline pipeline;
    EXPECT_VK(vkCreatePipelineLayout(device, &(VkPipelineLayoutCreateInfo){STYPE(PIPELINE_LAYOUT_CREATE_INFO)}, NULL,
                                     &info.layout));
    EXPECT_VK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    run_and_wait(device, pipeline);

    vkDestroyPipeline(device, pipeline, NULL);
    vkDestroyPipelineLayout(device, info.layout, NULL);
    vkFreeMemory(device, memory, NULL);
    vkDestroyDevice(device, NULL);
}

TEST(a_thousand_devices_leave_nothing_behind)
{
    enum { WARM_UP = 50, DEVICES = 1000, SPARE_MAPPINGS = 8, SPARE_BYTES = 1 << 20 };
    setenv("SCORIA_TIER", "interp", true);
    setenv("SCORIA_THREADS", "2", true);
    setenv("TEST_VALIDATION", "off", true);
    struct test_spirv spirv =
        test_compile(t, VK_SHADER_STAGE_COMPUTE_BIT, GLSL(layout(local_size_x = 64) in; void main() {}));
    for (int i = 0; i < WARM_UP; i++)
        use_a_device(test_gpu(t)->physical, spirv);
    struct footprint before = footprint(t);
    for (int i = 0; i < DEVICES; i++)
        use_a_device(test_gpu(t)->physical, spirv);
    struct footprint after = footprint(t);

    /* A thread that has been joined may stay listed for a moment, and the C library keeps a few stacks and heaps. */
    EXPECT(after.threads <= before.threads + 2);
    EXPECT_EQ(after.descriptors, before.descriptors);
    /* Sanitizers hold on to freed memory, and find leaks themselves. QEMU keeps some of its own for every thread. */
    if (sanitizer_heap_bytes || TEST_IS_EMULATED)
        return;
    EXPECT_MSG(after.mappings <= before.mappings + SPARE_MAPPINGS, "%ld more mappings",
               after.mappings - before.mappings);
    EXPECT_MSG(after.resident_bytes <= before.resident_bytes + SPARE_BYTES, "%ld more bytes",
               after.resident_bytes - before.resident_bytes);
}

TEST(the_trace_shows_pipelines_submissions_and_passes)
{
    const char *path = test_format(t, "%s/trace.json", test_directory(t));
    setenv("SCORIA_TRACE", path, true);
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, 8, 8);
    test_draw(target, &(struct test_draw){.red = 1});
    EXPECT_EVERY_PIXEL_U8(target, 255);

    const char *trace = test_read_file(t, path, NULL);
    EXPECT_CONTAINS(trace, "\"create pipeline\"");
    EXPECT_CONTAINS(trace, "\"submission\"");
    EXPECT_CONTAINS(trace, "\"cat\":\"pass\"");
}

/* The largest resources. */
#include "shaders.h"
#include "workload.h"

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static void check_target(void)
{
    enum { BAND_ROWS = 256 };
    Gpu gpu = {0};
    gpu_open(&gpu);
    const VkPhysicalDeviceLimits *limits = &gpu.limits;
    uint32_t side = (uint32_t)smaller(smaller(16384, limits->maxImageDimension2D),
                                      smaller(limits->maxFramebufferWidth, limits->maxFramebufferHeight));
    figure("%ux%u", side, side);

    Job job;
    job_open(&job, &gpu);
    Target target = make_target(&job, side, side, VK_SAMPLE_COUNT_1_BIT);
    use_program(&job, (Program){.vertex = cover_vert, .fragment = coordinates_frag, .target = &target});
    begin_pass(&job, &target);
    vkCmdDraw(job.commands, 3, 1, 0, 0);
    vkCmdEndRenderPass(job.commands);
    job_run(&job);

    Buffer band = make_buffer(&job, sizeof(uint32_t) * side * BAND_ROWS);
    for (uint32_t y = 0; y < side; y++) {
        if (y % BAND_ROWS == 0) {
            copy_rows(&job, &target.image, y, &band);
            job_run(&job);
        }
        const uint32_t *row = (const uint32_t *)band.data + y % BAND_ROWS * side;
        for (uint32_t x = 0; x < side; x++)
            REQUIRE(row[x] == (x | y << 16), "pixel %u,%u is 0x%08x", x, y, row[x]);
    }
    figure("peak RSS %.0f MiB", peak_rss_mib());
    job_close(&job);
    gpu_close(&gpu);
}

static void check_storage_buffer(void)
{
    enum { BYTES = 1 << 30, WORDS = BYTES / 4, VECTORS = WORDS / 4, GROUPS = 16384 };
    Gpu gpu = {0};
    gpu_open(&gpu);
    if (gpu.limits.maxStorageBufferRange < BYTES)
        unsupported("maxStorageBufferRange is %zu MiB", gpu.limits.maxStorageBufferRange / MIB);

    Job job;
    job_open(&job, &gpu);
    Buffer buffer = make_buffer(&job, BYTES);
    uint32_t *words = buffer.data;
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = i;
    use_program(&job, (Program){.compute = sweep_comp});
    use_resources(&job, (Resources){.storage = &buffer});
    push(&job, VECTORS / GROUPS, 0, 0);
    vkCmdDispatch(job.commands, GROUPS, 1, 1);
    double start = wall_seconds();
    job_run(&job);
    figure("1 GiB rewritten in %.2f s, peak RSS %.0f MiB", wall_seconds() - start, peak_rss_mib());
    for (uint32_t i = 0; i < WORDS; i++)
        REQUIRE(words[i] == 3 * i + VECTORS, "word %u is 0x%08x, not 0x%08x", i, words[i], 3 * i + VECTORS);
    job_close(&job);
    gpu_close(&gpu);
}

typedef struct {
    Job *job;
    VkDeviceSize size;
    uint32_t type;
} Request;

static void allocate_and_touch(void *argument)
{
    const Request *request = argument;
    VkDeviceMemory memory = make_memory(request->job, request->size, request->type);
    void *data;
    VK(vkMapMemory(request->job->gpu->device, memory, 0, VK_WHOLE_SIZE, 0, &data));
    volatile uint8_t *bytes = data;
    bytes[0] = 1;
    bytes[request->size - 1] = 2;
    REQUIRE(bytes[0] == 1 && bytes[request->size - 1] == 2, "the memory does not hold its contents");
}

/* Holds 32 of the largest allocations that valid usage allows, all at once. */
static void check_allocation(void)
{
    enum { REQUESTS = 32, MAX_RESIDENT_MIB = 256 };
    Gpu gpu = {0};
    gpu_open(&gpu);
    Job job;
    job_open(&job, &gpu);
    Request request = {.job = &job, .type = host_memory_type(&gpu, UINT32_MAX)};
    VkDeviceSize heap = gpu.memory.memoryHeaps[gpu.memory.memoryTypes[request.type].heapIndex].size;
    request.size = smaller(heap, gpu.max_allocation);

    double baseline = reset_peak_rss_mib();
    int granted = 0;
    for (int i = 1; i <= REQUESTS; i++) {
        stage("allocation %d of %zu MiB", i, (size_t)(request.size / MIB));
        Outcome outcome = attempt(allocate_and_touch, &request);
        granted += outcome.result == VK_SUCCESS;
        REQUIRE(outcome.result == VK_SUCCESS || outcome.result == VK_ERROR_OUT_OF_DEVICE_MEMORY ||
                    outcome.result == VK_ERROR_OUT_OF_HOST_MEMORY || outcome.result == VK_ERROR_MEMORY_MAP_FAILED,
                "%s returned %s", outcome.call, result_name(outcome.result));
        REQUIRE(peak_rss_mib() - baseline <= MAX_RESIDENT_MIB, "untouched memory made %.0f MiB resident",
                peak_rss_mib() - baseline);
    }
    figure("%d of %d x %zu MiB granted, RSS %+.0f MiB", granted, REQUESTS, (size_t)(request.size / MIB),
           peak_rss_mib() - baseline);
    job_close(&job);
    stage("ordinary work afterwards");
    exercise(&gpu, 1);
    gpu_close(&gpu);
}

const Check size_checks[] = {
    {"size-target", check_target, 60, 2048},
    {"size-storage-buffer", check_storage_buffer, 60, 2048},
    {"size-allocation", check_allocation, 30, 1536},
    {0},
};

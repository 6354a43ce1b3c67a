/* Pipeline-cache files as a killed job, a bad disk or another machine leaves them. */
#include <stdlib.h>
#include <string.h>

#include "workload.h"

enum { HEADER = sizeof(VkPipelineCacheHeaderVersionOne), VARIANTS = 24 };

typedef struct {
    uint8_t *bytes;
    size_t size;
} Blob;

/* Runs the workload on a new device from `initial`, and optionally saves the resulting cache. */
static void run_with_cache(Blob initial, uint32_t seed, Blob *saved)
{
    Gpu gpu = {0};
    gpu_open(&gpu);
    VkPipelineCacheCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
        .initialDataSize = initial.size,
        .pInitialData = initial.bytes,
    };
    Job job;
    job_open(&job, &gpu);
    VK(vkCreatePipelineCache(gpu.device, &info, NULL, &job.cache));
    exercise_job(&job, seed);
    if (saved) {
        VK(vkGetPipelineCacheData(gpu.device, job.cache, &saved->size, NULL));
        saved->bytes = allocate(saved->size);
        VK(vkGetPipelineCacheData(gpu.device, job.cache, &saved->size, saved->bytes));
    }
    job_close(&job);
    vkDestroyPipelineCache(gpu.device, job.cache, NULL);
    gpu_close(&gpu);
}

static Blob good_cache(void)
{
    Blob blob;
    stage("intact data");
    run_with_cache((Blob){0}, 1, &blob);
    REQUIRE(blob.size >= HEADER, "the cache data has no header");
    run_with_cache(blob, 1, NULL);
    figure("%zu bytes of cache data", blob.size);
    return blob;
}

/* A copy that is cut, or padded with zeros, to `size`. */
static Blob resized(Blob blob, size_t size)
{
    Blob copy = {allocate(size), size};
    memcpy(copy.bytes, blob.bytes, size < blob.size ? size : blob.size);
    return copy;
}

static void try_and_free(Blob blob)
{
    run_with_cache(blob, 1, NULL);
    free(blob.bytes);
}

static void check_truncated(void)
{
    static const size_t early[] = {1, 4, HEADER - 1, HEADER, HEADER + 1, HEADER + 4, HEADER + 9};
    Blob good = good_cache();
    for (size_t i = 0; i < VARIANTS; i++) {
        size_t size =
            i < COUNT(early) ? early[i] : (good.size - 1) * (i + 1 - COUNT(early)) / (VARIANTS - COUNT(early));
        if (size >= good.size)
            continue;
        stage("cut to %zu bytes", size);
        try_and_free(resized(good, size));
    }
    free(good.bytes);
}

static void check_bit_flipped(void)
{
    Blob good = good_cache();
    uint32_t random = 0;
    for (size_t i = 0; i < VARIANTS; i++) {
        /* Single bits in the header and what follows it, then single bits anywhere, then many. */
        size_t range = i < VARIANTS / 3 && good.size > 2 * HEADER ? 2 * HEADER : good.size;
        size_t skip = i >= VARIANTS / 3 && good.size > HEADER ? HEADER : 0;
        int flips = i < 2 * VARIANTS / 3 ? 1 : 32;
        stage("variant %zu, %d bits flipped", i, flips);
        Blob blob = resized(good, good.size);
        for (int flip = 0; flip < flips; flip++) {
            size_t bit = 8 * skip + random_word(&random) % (8 * (range - skip));
            blob.bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
        }
        try_and_free(blob);
    }
    free(good.bytes);
}

static void check_foreign(void)
{
    static const struct {
        const char *name;
        size_t changed_byte, noise_from;
    } cases[] = {
        {"another header version", offsetof(VkPipelineCacheHeaderVersionOne, headerVersion), HEADER},
        {"another vendor", offsetof(VkPipelineCacheHeaderVersionOne, vendorID), HEADER},
        {"another device", offsetof(VkPipelineCacheHeaderVersionOne, deviceID), HEADER},
        {"another build", offsetof(VkPipelineCacheHeaderVersionOne, pipelineCacheUUID) + 15, HEADER},
        {"no cache at all", 0, 0},
    };
    Blob good = good_cache();
    uint32_t random = 0;
    for (size_t i = 0; i < COUNT(cases); i++) {
        stage("%s", cases[i].name);
        Blob blob = resized(good, 4096);
        blob.bytes[cases[i].changed_byte] ^= 0x40;
        for (size_t at = cases[i].noise_from; at < blob.size; at++)
            blob.bytes[at] = (uint8_t)random_word(&random);
        try_and_free(blob);
    }
    stage("the cache of other pipelines");
    run_with_cache(good, 2, NULL);
    free(good.bytes);
}

const Check cache_checks[] = {
    {"cache-truncated", check_truncated, 30, 1024},
    {"cache-bit-flipped", check_bit_flipped, 30, 1024},
    {"cache-foreign", check_foreign, 30, 1024},
    {0},
};

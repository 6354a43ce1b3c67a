/* Any bytes as a saved shader, as a shader or pipeline binary, as pipeline-cache data and as a file of the disk cache.
 * Checksums are made right first, or nothing behind them would be reached. */
#include "fuzz.h"
#include "program/code/disk_cache.h"
#include "program/program.h"
#include "vk/pipeline/stage.h"
#include <glob.h>
#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size_bytes, size_t max_bytes);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size_bytes, size_t max_bytes, unsigned seed);

static VkDevice device(void)
{
    static VkInstance instance;
    static VkDevice handle;
    if (!handle) {
        VkPhysicalDevice physical;
        const VkDeviceQueueCreateInfo queue = {.queueCount = 1, .pQueuePriorities = &(float){1}};
        const VkDeviceCreateInfo info = {.queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
        if (scoria_CreateInstance(&(VkInstanceCreateInfo){0}, NULL, &instance) ||
            scoria_EnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical) ||
            scoria_CreateDevice(physical, &info, NULL, &handle))
            abort();
    }
    return handle;
}

/* The seeds are modules, which this turns into saved shaders. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size_bytes, size_t max_bytes, unsigned seed)
{
    for (enum shader_stage stage = 0; stage < SHADER_STAGE_COUNT; stage++) {
        struct lower_binding bindings[FUZZ_BINDINGS];
        struct spirv_request request = fuzz_request((const uint32_t *)data, size_bytes, stage, bindings);
        struct program_shader *shader =
            program_shader_create(vk_device_from_handle(device())->programs, &request, &(struct program_error){0});
        void *saved = shader ? program_shader_save(shader, &size_bytes) : NULL;
        program_shader_unref(shader);
        if (saved) {
            memcpy(data, saved, MIN(size_bytes, max_bytes));
            free(saved);
            return MIN(size_bytes, max_bytes);
        }
    }
    return LLVMFuzzerMutate(data, size_bytes, max_bytes);
}

/* Both a saved shader and a pipeline cache's record start with the hash of the rest. */
static void seal(uint8_t *bytes, size_t size_bytes)
{
    if (size_bytes >= sizeof(uint64_t))
        memcpy(bytes, &(uint64_t){util_hash(bytes + sizeof(uint64_t), size_bytes - sizeof(uint64_t))},
               sizeof(uint64_t));
}

static void load_as_shader(const uint8_t *bytes, size_t size_bytes)
{
    struct program_context *programs = vk_device_from_handle(device())->programs;
    program_shader_unref(program_shader_load(programs, (struct util_digest){0}, bytes, size_bytes));
}

static void load_as_binary(const uint8_t *bytes, size_t size_bytes)
{
    const VkShaderCreateInfoEXT object = {.stage = VK_SHADER_STAGE_FRAGMENT_BIT,
                                          .codeType = VK_SHADER_CODE_TYPE_BINARY_EXT,
                                          .codeSize = size_bytes,
                                          .pCode = bytes};
    VkShaderEXT shader;
    if ((scoria_CreateShadersEXT(device(), 1, &object, NULL, &shader) == VK_SUCCESS) != (shader != VK_NULL_HANDLE))
        abort();
    scoria_DestroyShaderEXT(device(), shader, NULL);
    const char *reason;
    program_shader_unref(vk_binary_load(vk_device_from_handle(device()), bytes, size_bytes, &reason));
}

/* A binary starts with the driver's UUID and the digest of the rest. */
static void load_as_binary_with_header(const uint8_t *bytes, size_t size_bytes)
{
    const struct util_digest digest = util_digest(bytes, size_bytes);
    const size_t header_bytes = VK_UUID_SIZE + sizeof(digest);
    uint8_t *binary = malloc(header_bytes + size_bytes);
    if (!binary)
        abort();
    vk_binary_uuid(binary);
    memcpy(binary + VK_UUID_SIZE, &digest, sizeof(digest));
    memcpy(binary + header_bytes, bytes, size_bytes);
    load_as_binary(binary, header_bytes + size_bytes);
    free(binary);
}

static void load_as_pipeline_cache(const uint8_t *bytes, size_t size_bytes)
{
    size_t header_bytes = sizeof(VkPipelineCacheHeaderVersionOne), kept_bytes;
    uint8_t *data = malloc(header_bytes + size_bytes);
    VkPipelineCacheCreateInfo info = {.pInitialData = data};
    VkPipelineCache empty, loaded;
    if (!data || scoria_CreatePipelineCache(device(), &info, NULL, &empty) ||
        scoria_GetPipelineCacheData(device(), empty, &header_bytes, data))
        abort();
    memcpy(data + header_bytes, bytes, size_bytes);
    info.initialDataSize = header_bytes + size_bytes;
    if (scoria_CreatePipelineCache(device(), &info, NULL, &loaded) ||
        scoria_GetPipelineCacheData(device(), loaded, &kept_bytes, NULL) || kept_bytes > info.initialDataSize)
        abort();
    scoria_DestroyPipelineCache(device(), loaded, NULL);
    scoria_DestroyPipelineCache(device(), empty, NULL);
    free(data);
}

/* Overwrites the one entry of the cache that SCORIA_CACHE names. No input has its key and digest, so it must miss. */
static void load_as_disk_entry(const uint8_t *bytes, size_t size_bytes)
{
    static glob_t found;
    const struct util_digest key = util_digest("key", 3);
    if (!found.gl_pathc) {
        char pattern[UTIL_PATH_BYTES + 8];
        program_disk_cache_store(util_options(), key, (const uint8_t *)"code", 4);
        snprintf(pattern, sizeof(pattern), "%s/*/*/*", util_options()->cache_dir);
        if (!util_options()->cache_dir[0] || glob(pattern, 0, NULL, &found) || found.gl_pathc != 1)
            abort();
    }
    FILE *file = fopen(found.gl_pathv[0], "wb");
    if (!file || fwrite(bytes, 1, size_bytes, file) != size_bytes || fclose(file) ||
        program_disk_cache_load(util_options(), key, &size_bytes))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
    uint8_t *bytes = malloc(size_bytes);
    if (!bytes)
        return 0;
    seal(memcpy(bytes, data, size_bytes), size_bytes);
    load_as_shader(bytes, size_bytes);
    load_as_binary(bytes, size_bytes);
    load_as_binary_with_header(bytes, size_bytes);
    load_as_pipeline_cache(bytes, size_bytes);
    load_as_disk_entry(bytes, size_bytes);
    free(bytes);
    return 0;
}

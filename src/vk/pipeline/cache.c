/* Pipeline caches: lowered shaders as bytes, by the digest of what they were made from.
 *
 * The data is Vulkan's header and then entries, each with a checksum of its own. Reading stops at the first entry that
 * is cut short or damaged, so bad data only makes a smaller cache.
 *
 * Ownership: entries are on the driver's heap, and stay until the cache is destroyed; a look-up may therefore read one
 *            after it has let go of the lock. */
#include "vk/compiler_digest.h"
#include "vk/pipeline/stage.h"
#include <stdlib.h>

UTIL_BYTES_BEGIN
struct record {
    uint64_t checksum; /* Of all that follows it, the shader's bytes included. */
    uint64_t shader_bytes;
    struct util_digest digest;
};
UTIL_BYTES_END

/* The shader's bytes follow the record directly. */
struct entry {
    struct entry *next;
    struct record record;
};

struct vk_pipeline_cache {
    struct vk_object object;
    pthread_mutex_t lock;
    struct util_map by_digest;
    struct entry *first, **end;
};

VK_DEFINE_CASTS(vk_pipeline_cache, VkPipelineCache)

void vk_pipeline_cache_uuid(uint8_t uuid[VK_UUID_SIZE])
{
    static const uint8_t digest[VK_UUID_SIZE] = VK_COMPILER_DIGEST;
    memcpy(uuid, digest, sizeof(digest));
}

static VkPipelineCacheHeaderVersionOne make_header(void)
{
    VkPipelineCacheHeaderVersionOne header = {.headerSize = sizeof(header),
                                              .headerVersion = VK_PIPELINE_CACHE_HEADER_VERSION_ONE};
    vk_pipeline_cache_uuid(header.pipelineCacheUUID);
    return header;
}

static uint64_t checksum_at(const void *record, size_t shader_bytes)
{
    return util_hash((const uint8_t *)record + sizeof(uint64_t),
                     sizeof(struct record) - sizeof(uint64_t) + shader_bytes);
}

static void insert(struct vk_pipeline_cache *cache, struct util_digest digest, const void *shader, size_t shader_bytes)
{
    struct entry *entry = malloc(sizeof(*entry) + shader_bytes);
    if (!entry)
        return;
    *entry = (struct entry){.record = {.shader_bytes = shader_bytes, .digest = digest}};
    memcpy(entry + 1, shader, shader_bytes);
    entry->record.checksum = checksum_at(&entry->record, shader_bytes);

    pthread_mutex_lock(&cache->lock);
    bool added = !util_map_find(&cache->by_digest, &digest, sizeof(digest)) &&
                 util_map_add(&cache->by_digest, &entry->record.digest, sizeof(digest), entry);
    if (added) {
        *cache->end = entry;
        cache->end = &entry->next;
    }
    pthread_mutex_unlock(&cache->lock);
    if (!added)
        free(entry);
}

static void read_data(struct vk_pipeline_cache *cache, const uint8_t *data, size_t size_bytes)
{
    const VkPipelineCacheHeaderVersionOne header = make_header();
    if (size_bytes < sizeof(header) || memcmp(data, &header, sizeof(header)) != 0)
        return;

    struct record record;
    for (size_t at = sizeof(header); size_bytes - at >= sizeof(record); at += sizeof(record) + record.shader_bytes) {
        memcpy(&record, data + at, sizeof(record));
        if (record.shader_bytes > size_bytes - at - sizeof(record) ||
            record.checksum != checksum_at(data + at, record.shader_bytes))
            return;
        insert(cache, record.digest, data + at + sizeof(record), record.shader_bytes);
    }
}

struct program_shader *vk_pipeline_cache_find(struct vk_device *device, VkPipelineCache handle,
                                              struct util_digest digest)
{
    struct vk_pipeline_cache *cache = vk_pipeline_cache_from_handle(handle);
    pthread_mutex_lock(&cache->lock);
    const struct entry *entry = util_map_find(&cache->by_digest, &digest, sizeof(digest));
    pthread_mutex_unlock(&cache->lock);
    return entry ? program_shader_load(device->programs, digest, entry + 1, entry->record.shader_bytes) : NULL;
}

void vk_pipeline_cache_add(VkPipelineCache cache, struct util_digest digest, const struct program_shader *shader)
{
    size_t size_bytes;
    void *bytes = program_shader_save(shader, &size_bytes);
    if (bytes)
        insert(vk_pipeline_cache_from_handle(cache), digest, bytes, size_bytes);
    free(bytes);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreatePipelineCache(VkDevice device_handle, const VkPipelineCacheCreateInfo *info,
                                                          const VkAllocationCallbacks *allocator, VkPipelineCache *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_pipeline_cache *cache = vk_object_new(device, allocator, sizeof(*cache), VK_OBJECT_TYPE_PIPELINE_CACHE);
    if (!cache)
        return vk_no_memory(device, "a pipeline cache");
    pthread_mutex_init(&cache->lock, NULL);
    cache->end = &cache->first;
    read_data(cache, info->pInitialData, info->initialDataSize);
    *out = vk_pipeline_cache_to_handle(cache);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyPipelineCache(VkDevice device, VkPipelineCache handle,
                                                       const VkAllocationCallbacks *allocator)
{
    struct vk_pipeline_cache *cache = vk_pipeline_cache_from_handle(handle);
    if (!cache)
        return;
    for (struct entry *entry = cache->first, *next; entry; entry = next) {
        next = entry->next;
        free(entry);
    }
    util_map_free(&cache->by_digest);
    pthread_mutex_destroy(&cache->lock);
    vk_object_free(vk_device_from_handle(device), allocator, cache);
}

/* The entry after `entry`, or the first for NULL. */
static const struct entry *entry_after(struct vk_pipeline_cache *cache, const struct entry *entry)
{
    pthread_mutex_lock(&cache->lock);
    const struct entry *next = entry ? entry->next : cache->first;
    pthread_mutex_unlock(&cache->lock);
    return next;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetPipelineCacheData(VkDevice device, VkPipelineCache handle, size_t *size_bytes,
                                                           void *data)
{
    struct vk_pipeline_cache *cache = vk_pipeline_cache_from_handle(handle);
    const VkPipelineCacheHeaderVersionOne header = make_header();
    size_t room_bytes = data ? *size_bytes : SIZE_MAX;
    *size_bytes = 0;
    if (room_bytes < sizeof(header))
        return VK_INCOMPLETE;
    if (data)
        memcpy(data, &header, sizeof(header));
    *size_bytes = sizeof(header);

    for (const struct entry *entry = entry_after(cache, NULL); entry; entry = entry_after(cache, entry)) {
        size_t entry_bytes = sizeof(entry->record) + entry->record.shader_bytes;
        if (entry_bytes > room_bytes - *size_bytes)
            return VK_INCOMPLETE;
        if (data)
            memcpy(vk_at(data, *size_bytes), (const uint8_t *)entry + offsetof(struct entry, record), entry_bytes);
        *size_bytes += entry_bytes;
    }
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_MergePipelineCaches(VkDevice device, VkPipelineCache target, uint32_t count,
                                                          const VkPipelineCache *sources)
{
    for (uint32_t i = 0; i < count; i++) {
        struct vk_pipeline_cache *source = vk_pipeline_cache_from_handle(sources[i]);
        for (const struct entry *entry = entry_after(source, NULL); entry; entry = entry_after(source, entry))
            insert(vk_pipeline_cache_from_handle(target), entry->record.digest, entry + 1, entry->record.shader_bytes);
    }
    return VK_SUCCESS;
}

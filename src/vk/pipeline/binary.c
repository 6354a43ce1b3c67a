/* The bytes of shader binaries and pipeline binaries: a header, and a saved shader. They hold IR and no machine code.
 */
#include "vk/pipeline/stage.h"
#include <stdlib.h>

UTIL_BYTES_BEGIN
struct header {
    uint8_t uuid[VK_UUID_SIZE];
    struct util_digest digest; /* Of the shader's bytes. It shows damage, and is the shader's identity once loaded. */
};
UTIL_BYTES_END

/* The sanitizer's checks are in a shader's IR, so binaries with and without them must not stand in for each other. */
void vk_binary_uuid(uint8_t uuid[VK_UUID_SIZE])
{
    vk_pipeline_cache_uuid(uuid);
    uuid[0] ^= util_options()->check != UTIL_CHECK_OFF;
}

VkResult vk_binary_save(struct vk_device *device, const struct program_shader *shader, size_t *size_bytes, void *data,
                        struct util_digest *digest)
{
    size_t shader_bytes;
    void *saved = program_shader_save(shader, &shader_bytes);
    if (!saved)
        return vk_no_memory(device, "a shader's binary");
    struct header header = {.digest = util_digest(saved, shader_bytes)};
    *digest = header.digest;
    const bool fits = data && *size_bytes >= sizeof(header) + shader_bytes;
    *size_bytes = sizeof(header) + shader_bytes;
    if (fits) {
        vk_binary_uuid(header.uuid);
        memcpy(data, &header, sizeof(header));
        memcpy((uint8_t *)data + sizeof(header), saved, shader_bytes);
    }
    free(saved);
    return fits || !data ? VK_SUCCESS : VK_INCOMPLETE;
}

struct program_shader *vk_binary_load(struct vk_device *device, const void *data, size_t size_bytes,
                                      const char **reason)
{
    struct header header;
    *reason = "it is cut short or damaged";
    if (size_bytes < sizeof(header))
        return NULL;
    memcpy(&header, data, sizeof(header));
    const uint8_t *saved = (const uint8_t *)data + sizeof(header);
    const struct util_digest digest = util_digest(saved, size_bytes - sizeof(header));
    if (memcmp(&header.digest, &digest, sizeof(digest)) != 0)
        return NULL;

    uint8_t uuid[VK_UUID_SIZE];
    vk_binary_uuid(uuid);
    if (memcmp(header.uuid, uuid, sizeof(uuid)) != 0) {
        *reason = "it is from another version of the driver, or another setting of SCORIA_CHECK";
        return NULL;
    }
    struct program_shader *shader = program_shader_load(device->programs, digest, saved, size_bytes - sizeof(header));
    if (shader && program_shader_info(shader)->stage >= SHADER_STAGE_COUNT) {
        program_shader_unref(shader);
        return NULL;
    }
    return shader;
}

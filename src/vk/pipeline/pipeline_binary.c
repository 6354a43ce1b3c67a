/* VK_KHR_pipeline_binary. A pipeline has one binary for each of its shaders, and a binary's key is its digest. */
#include "vk/pipeline/pipeline.h"

struct vk_pipeline_binary {
    struct vk_object object;
    struct program_shader *shader;
};

VK_DEFINE_CASTS(vk_pipeline_binary, VkPipelineBinaryKHR)

struct program_shader *vk_pipeline_binary_shader(VkPipelineBinaryKHR binary)
{
    return vk_pipeline_binary_from_handle(binary)->shader;
}

static void write_key(VkPipelineBinaryKeyKHR *key, struct util_digest digest)
{
    key->keySize = sizeof(digest);
    memcpy(key->key, &digest, sizeof(digest));
}

/* Takes the reference to the shader. */
static VkResult binary_new(struct vk_device *device, const VkAllocationCallbacks *allocator,
                           struct program_shader *shader, VkPipelineBinaryKHR *out)
{
    struct vk_pipeline_binary *binary =
        vk_object_new(device, allocator, sizeof(*binary), VK_OBJECT_TYPE_PIPELINE_BINARY_KHR);
    *out = vk_pipeline_binary_to_handle(binary);
    if (!binary) {
        program_shader_unref(shader);
        return vk_no_memory(device, "a pipeline binary");
    }
    binary->shader = shader;
    return VK_SUCCESS;
}

static VkResult binary_load(struct vk_device *device, const VkAllocationCallbacks *allocator,
                            const VkPipelineBinaryDataKHR *data, VkPipelineBinaryKHR *out)
{
    const char *reason;
    struct program_shader *shader = vk_binary_load(device, data->pData, data->dataSize, &reason);
    if (shader)
        return binary_new(device, allocator, shader, out);
    *out = VK_NULL_HANDLE;
    return vk_fail(device, VK_ERROR_INITIALIZATION_FAILED, "a pipeline binary is refused: %s", reason);
}

/* The disk cache holds machine code, not shaders, so a create info alone finds nothing. */
VKAPI_ATTR VkResult VKAPI_CALL scoria_CreatePipelineBinariesKHR(VkDevice device_handle,
                                                                const VkPipelineBinaryCreateInfoKHR *info,
                                                                const VkAllocationCallbacks *allocator,
                                                                VkPipelineBinaryHandlesInfoKHR *binaries)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    const struct vk_pipeline *pipeline = vk_pipeline_from_handle(info->pipeline);
    const VkPipelineBinaryKeysAndDataKHR *saved = info->pKeysAndDataInfo;
    struct vk_list list = VK_LIST(binaries->pPipelineBinaries, &binaries->pipelineBinaryCount);
    if (!pipeline && !saved)
        return VK_PIPELINE_BINARY_MISSING_KHR;

    uint32_t count = saved ? saved->binaryCount : 0;
    struct program_shader *const *shaders = saved ? NULL : vk_pipeline_shaders(pipeline, &count);
    VkResult first_failure = VK_SUCCESS;
    for (uint32_t i = 0; i < count; i++) {
        VkPipelineBinaryKHR *out = saved || shaders[i] ? (VkPipelineBinaryKHR *)vk_list_add(&list) : NULL;
        if (!out)
            continue;
        if (!saved)
            program_shader_ref(shaders[i]);
        const VkResult result = saved ? binary_load(device, allocator, &saved->pPipelineBinaryData[i], out)
                                      : binary_new(device, allocator, shaders[i], out);
        if (first_failure == VK_SUCCESS)
            first_failure = result;
    }
    return first_failure == VK_SUCCESS ? list.result : first_failure;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyPipelineBinaryKHR(VkDevice device, VkPipelineBinaryKHR handle,
                                                           const VkAllocationCallbacks *allocator)
{
    struct vk_pipeline_binary *binary = vk_pipeline_binary_from_handle(handle);
    if (binary)
        program_shader_unref(binary->shader);
    vk_object_free(vk_device_from_handle(device), allocator, binary);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetPipelineBinaryDataKHR(VkDevice device, const VkPipelineBinaryDataInfoKHR *info,
                                                               VkPipelineBinaryKeyKHR *key, size_t *size_bytes,
                                                               void *data)
{
    const struct program_shader *shader = vk_pipeline_binary_shader(info->pipelineBinary);
    struct util_digest digest = {0};
    const VkResult result = vk_binary_save(vk_device_from_handle(device), shader, size_bytes, data, &digest);
    write_key(key, digest);
    return result == VK_INCOMPLETE ? VK_ERROR_NOT_ENOUGH_SPACE_KHR : result;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetPipelineKeyKHR(VkDevice device, const VkPipelineCreateInfoKHR *info,
                                                        VkPipelineBinaryKeyKHR *key)
{
    uint8_t identity[VK_UUID_SIZE + 1] = {[VK_UUID_SIZE] = vk_device_from_handle(device)->has_sparse_buffers};
    vk_binary_uuid(identity);
    struct util_digest digest = util_digest(identity, sizeof(identity));
    const VkResult result = info ? vk_pipeline_digest(vk_device_from_handle(device), info->pNext, &digest) : VK_SUCCESS;
    write_key(key, digest);
    return result;
}

/* A pipeline keeps its shaders in any case, and nothing more for its binaries. */
VKAPI_ATTR VkResult VKAPI_CALL scoria_ReleaseCapturedPipelineDataKHR(VkDevice device,
                                                                     const VkReleaseCapturedPipelineDataInfoKHR *info,
                                                                     const VkAllocationCallbacks *allocator)
{
    return VK_SUCCESS;
}

/* VK_EXT_shader_object. A shader object binds as a pipeline with one stage does. Stages are linked when they draw,
 * however they were made, so linking them here would gain nothing. */
#include "util/trace.h"
#include "vk/pipeline/pipeline.h"

static VkResult lower(VkDevice device, const VkShaderCreateInfoEXT *info, const VkAllocationCallbacks *allocator,
                      struct program_shader **shader)
{
    const VkPipelineLayoutCreateInfo layout = {VK_STYPE_VkPipelineLayoutCreateInfo,
                                               NULL,
                                               0,
                                               info->setLayoutCount,
                                               info->pSetLayouts,
                                               info->pushConstantRangeCount,
                                               info->pPushConstantRanges};
    const VkShaderModuleCreateInfo code = {VK_STYPE_VkShaderModuleCreateInfo, info->pNext, 0, info->codeSize,
                                           info->pCode};
    const VkPipelineShaderStageCreateInfo stage = {VK_STYPE_VkPipelineShaderStageCreateInfo, &code,
                                                   .stage = info->stage, .pName = info->pName,
                                                   .pSpecializationInfo = info->pSpecializationInfo};
    struct vk_stage_order order = {vk_device_from_handle(device), allocator, .is_portable = true};
    if (info->flags & VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT)
        order.flags = VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT;
    VkResult result = scoria_CreatePipelineLayout(device, &layout, allocator, &order.layout);
    if (result != VK_SUCCESS)
        return result;
    result = vk_stage_lower(&order, &stage, shader, &(bool){false});
    scoria_DestroyPipelineLayout(device, order.layout, allocator);
    return result == VK_BAD_SHADER ? VK_ERROR_INITIALIZATION_FAILED : result;
}

static VkResult load(struct vk_device *device, const VkShaderCreateInfoEXT *info, struct program_shader **shader)
{
    const char *reason;
    *shader = vk_binary_load(device, info->pCode, info->codeSize, &reason);
    if (*shader && program_shader_info(*shader)->stage == shader_stage_of_vulkan_bit(info->stage))
        return VK_SUCCESS;
    program_shader_unref(*shader);
    return vk_fail(device, VK_INCOMPATIBLE_SHADER_BINARY_EXT, "a shader binary is refused: %s",
                   *shader ? "it is of another stage" : reason);
}

static VkResult shader_object_new(VkDevice device_handle, const VkShaderCreateInfoEXT *info,
                                  const VkAllocationCallbacks *allocator, VkShaderEXT *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct program_shader *shader;
    const VkResult result = info->codeType == VK_SHADER_CODE_TYPE_BINARY_EXT
                                ? load(device, info, &shader)
                                : lower(device_handle, info, allocator, &shader);
    if (result != VK_SUCCESS)
        return result;
    struct vk_shader_object *object = vk_object_new(device, allocator, sizeof(*object), VK_OBJECT_TYPE_SHADER_EXT);
    if (!object) {
        program_shader_unref(shader);
        return vk_no_memory(device, "a shader object");
    }

    const enum shader_stage stage = shader_stage_of_vulkan_bit(info->stage);
    object->bind = (struct exec_cmd_bind_shaders){.stage_mask = 1U << stage, .name.is_shader_object = true};
    object->bind.shaders[stage] = shader;
    /* What no command sets must not stay as the last pipeline left it. */
    if (shader_stages[stage].bind_point == SHADER_BIND_GRAPHICS) {
        object->bind.state = &state_defaults;
        object->bind.row_mask = state_rows_made_dynamic_by(STATE_NOT_DYNAMIC) & ~state_rows_in(STATE_GROUP_PASS);
    }
    *out = vk_shader_object_to_handle(object);
    return VK_SUCCESS;
}

/* The first failure ends the call, and leaves its handle and the later ones null. */
VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateShadersEXT(VkDevice device, uint32_t count,
                                                       const VkShaderCreateInfoEXT *infos,
                                                       const VkAllocationCallbacks *allocator, VkShaderEXT *shaders)
{
    VkResult result = VK_SUCCESS;
    memset((void *)shaders, 0, count * sizeof(VkShaderEXT));
    const uint64_t traced = util_trace_begin();
    for (uint32_t i = 0; i < count && result == VK_SUCCESS; i++)
        result = shader_object_new(device, &infos[i], allocator, &shaders[i]);
    util_trace_end(traced, "lower", "create shader objects");
    return result;
}

static struct program_shader *shader_of(const struct vk_shader_object *object)
{
    return object->bind.shaders[util_log2(object->bind.stage_mask)];
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyShaderEXT(VkDevice device, VkShaderEXT handle,
                                                   const VkAllocationCallbacks *allocator)
{
    struct vk_shader_object *object = vk_shader_object_from_handle(handle);
    if (object)
        program_shader_unref(shader_of(object));
    vk_object_free(vk_device_from_handle(device), allocator, object);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetShaderBinaryDataEXT(VkDevice device, VkShaderEXT handle, size_t *size_bytes,
                                                             void *data)
{
    const VkResult result =
        vk_binary_save(vk_device_from_handle(device), shader_of(vk_shader_object_from_handle(handle)), size_bytes, data,
                       &(struct util_digest){0});
    if (result == VK_INCOMPLETE)
        *size_bytes = 0;
    return result;
}

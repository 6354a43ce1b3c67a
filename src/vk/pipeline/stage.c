/* Shader modules, and the request that a stage's create info makes of the front end. */
#include "vk/pipeline/stage.h"
#include "compiler/spirv/spirv.h"
#include "vk/descriptor/descriptor.h"
#include "vk/descriptor/mapping.h"
#include "vk/device/checks.h"

struct vk_shader_module {
    struct vk_object object;
    size_t size_bytes;
    uint32_t words[];
};

VK_DEFINE_CASTS(vk_shader_module, VkShaderModule)

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateShaderModule(VkDevice device_handle, const VkShaderModuleCreateInfo *info,
                                                         const VkAllocationCallbacks *allocator, VkShaderModule *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct spirv_error error;
    if (!spirv_check_module(info->pCode, info->codeSize, &error))
        return vk_fail(device, VK_BAD_SHADER, "a shader module is refused: %s", error.message);

    struct vk_shader_module *module =
        vk_object_new(device, allocator, sizeof(*module) + info->codeSize, VK_OBJECT_TYPE_SHADER_MODULE);
    if (!module)
        return vk_no_memory(device, "a shader module");
    module->size_bytes = info->codeSize;
    memcpy(module->words, info->pCode, info->codeSize);
    *out = vk_shader_module_to_handle(module);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyShaderModule(VkDevice device, VkShaderModule module,
                                                      const VkAllocationCallbacks *allocator)
{
    vk_object_free(vk_device_from_handle(device), allocator, vk_shader_module_from_handle(module));
}

static struct spirv_specialization specialization_at(const VkSpecializationInfo *info, uint32_t index)
{
    const VkSpecializationMapEntry *entry = &info->pMapEntries[index];
    struct spirv_specialization constant = {.id = entry->constantID};
    if (entry->size && entry->size <= info->dataSize && entry->offset <= info->dataSize - entry->size)
        memcpy(&constant.bits, (const uint8_t *)info->pData + entry->offset, MIN(entry->size, sizeof(constant.bits)));
    return constant;
}

static struct program_shader *find_or_lower(const struct vk_stage_order *order, const struct spirv_request *request,
                                            bool *cached, struct program_error *error)
{
    if (!order->cache)
        return program_shader_create(order->device->programs, request, error);

    struct util_digest digest = program_request_digest(request);
    struct program_shader *shader = vk_pipeline_cache_find(order->device, order->cache, digest);
    *cached = shader;
    if (!shader) {
        shader = program_shader_create(order->device->programs, request, error);
        if (shader)
            vk_pipeline_cache_add(order->cache, digest, shader);
    }
    return shader;
}

static const VkAllocationCallbacks *allocator_of(const struct vk_stage_order *order)
{
    return order->allocator ? order->allocator : &order->device->allocator;
}

static bool add_mappings(struct spirv_request *request, const struct vk_stage_order *order,
                         const VkPipelineShaderStageCreateInfo *info)
{
    const VkShaderDescriptorSetAndBindingMappingInfoEXT *list =
        VK_FIND(info, VkShaderDescriptorSetAndBindingMappingInfoEXT);
    if (!(order->flags & VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT) || !list || !list->mappingCount)
        return true;
    struct lower_mapping *mappings =
        vk_host_alloc(allocator_of(order), list->mappingCount * sizeof(*mappings), VK_SYSTEM_ALLOCATION_SCOPE_COMMAND);
    if (!mappings)
        return false;
    for (uint32_t i = 0; i < list->mappingCount; i++)
        vk_read_mapping(&mappings[i], &list->pMappings[i]);
    request->mappings = mappings;
    request->mapping_count = list->mappingCount;
    return true;
}

/* On success, the caller ends with request_finish(). */
static VkResult request_init(struct spirv_request *request, const struct vk_stage_order *order,
                             const VkPipelineShaderStageCreateInfo *info)
{
    const struct vk_shader_module *module = vk_shader_module_from_handle(info->module);
    const VkShaderModuleCreateInfo *code = VK_FIND(info, VkShaderModuleCreateInfo);
    const enum shader_stage stage = shader_stage_of_vulkan_bit(info->stage);
    *request = (struct spirv_request){0};
    if (stage == SHADER_STAGE_COUNT || (!module && !code))
        return vk_fail(order->device, VK_BAD_SHADER, "shader stage 0x%x is unsupported or has no code", info->stage);

    uint32_t constant_count = info->pSpecializationInfo ? info->pSpecializationInfo->mapEntryCount : 0;
    struct spirv_specialization *constants = NULL;
    if (constant_count) {
        constants =
            vk_host_alloc(allocator_of(order), constant_count * sizeof(*constants), VK_SYSTEM_ALLOCATION_SCOPE_COMMAND);
        if (!constants)
            return vk_no_memory(order->device, "specialization constants");
    }
    for (uint32_t i = 0; i < constant_count; i++)
        constants[i] = specialization_at(info->pSpecializationInfo, i);

    const struct vk_pipeline_layout *layout = vk_pipeline_layout_from_handle(order->layout);
    *request = (struct spirv_request){
        .words = module ? module->words : code->pCode,
        .size_bytes = module ? module->size_bytes : code->codeSize,
        .stage = stage,
        .entry_point = info->pName,
        .specializations = constants,
        .specialization_count = constant_count,
        .bindings = layout ? layout->bindings : NULL,
        .binding_count = layout ? layout->binding_count : 0,
        .checks = vk_stage_checks(order->device, order->chain, info->pNext),
        .has_sparse_buffers = order->device->has_sparse_buffers || order->is_portable,
        .view_index_is_zero = order->flags & VK_PIPELINE_CREATE_2_VIEW_INDEX_FROM_DEVICE_INDEX_BIT,
    };
    if (add_mappings(request, order, info))
        return VK_SUCCESS;
    vk_host_free(allocator_of(order), constants);
    return vk_no_memory(order->device, "descriptor mappings");
}

static void request_finish(const struct spirv_request *request, const struct vk_stage_order *order)
{
    vk_host_free(allocator_of(order), (void *)request->specializations);
    vk_host_free(allocator_of(order), (void *)request->mappings);
}

VkResult vk_stage_lower(const struct vk_stage_order *order, const VkPipelineShaderStageCreateInfo *info,
                        struct program_shader **shader, bool *cached)
{
    struct spirv_request request;
    const VkResult result = request_init(&request, order, info);
    if (result != VK_SUCCESS)
        return result;
    struct program_error error;
    *shader = find_or_lower(order, &request, cached, &error);
    request_finish(&request, order);
    if (*shader)
        return VK_SUCCESS;
    if (error.status == PROGRAM_NO_MEMORY)
        return vk_no_memory(order->device, "a shader");
    const struct vk_shader_module *module = vk_shader_module_from_handle(info->module);
    return vk_fail(order->device, VK_BAD_SHADER, "the %s shader \"%s\" is refused: %s",
                   shader_stages[request.stage].name, module && module->object.name ? module->object.name : info->pName,
                   error.message);
}

VkResult vk_stage_digest(const struct vk_stage_order *order, const VkPipelineShaderStageCreateInfo *info,
                         struct util_digest *digest)
{
    struct spirv_request request;
    const VkResult result = request_init(&request, order, info);
    if (result == VK_SUCCESS) {
        *digest = program_request_digest(&request);
        request_finish(&request, order);
    }
    return result;
}

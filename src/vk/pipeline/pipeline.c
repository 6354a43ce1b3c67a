/* Shader modules, and creating pipelines from them. */
#include "vk/pipeline/pipeline.h"
#include "util/trace.h"
#include "vk/descriptor/descriptor.h"
#include "vk/device/checks.h"

struct vk_shader_module {
    struct vk_object object;
    size_t size_bytes;
    uint32_t words[];
};

VK_DEFINE_CASTS(vk_shader_module, VkShaderModule)

/* Vulkan has no error for a bad shader, since it allows none. */
#define BAD_SHADER VK_ERROR_UNKNOWN

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateShaderModule(VkDevice device_handle, const VkShaderModuleCreateInfo *info,
                                                         const VkAllocationCallbacks *allocator, VkShaderModule *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct spirv_error error;
    if (!spirv_check_module(info->pCode, info->codeSize, &error))
        return vk_fail(device, BAD_SHADER, "a shader module is refused: %s", error.message);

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

/* What graphics and compute pipelines are both made from. */
struct order {
    struct vk_device *device;
    const VkAllocationCallbacks *allocator;
    VkPipelineCache cache;
    const void *chain;
    VkPipelineCreateFlags2 flags;
    VkPipelineLayout layout;
    const VkPipelineShaderStageCreateInfo *stages;
    uint32_t stage_count;
    const VkGraphicsPipelineCreateInfo *graphics; /* NULL for compute. */
};

static struct spirv_specialization specialization_at(const VkSpecializationInfo *info, uint32_t index)
{
    const VkSpecializationMapEntry *entry = &info->pMapEntries[index];
    struct spirv_specialization constant = {.id = entry->constantID};
    if (entry->size && entry->size <= info->dataSize && entry->offset <= info->dataSize - entry->size)
        memcpy(&constant.bits, (const uint8_t *)info->pData + entry->offset, MIN(entry->size, sizeof(constant.bits)));
    return constant;
}

static struct program_shader *find_or_lower(const struct order *order, const struct spirv_request *request,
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

static VkResult add_stage(const struct order *order, struct vk_pipeline *pipeline,
                          const VkPipelineShaderStageCreateInfo *info, bool *cached)
{
    const struct vk_shader_module *module = vk_shader_module_from_handle(info->module);
    const VkShaderModuleCreateInfo *code = VK_FIND(info, VkShaderModuleCreateInfo);
    enum shader_stage stage = shader_stage_of_vulkan_bit(info->stage);
    if (stage >= SHADER_STAGE_COUNT || pipeline->bind.shaders[stage] || (!module && !code))
        return vk_fail(order->device, BAD_SHADER, "shader stage 0x%x is unsupported, repeated or without code",
                       info->stage);

    uint32_t constant_count = info->pSpecializationInfo ? info->pSpecializationInfo->mapEntryCount : 0;
    const VkAllocationCallbacks *allocator = order->allocator ? order->allocator : &order->device->allocator;
    struct spirv_specialization *constants = NULL;
    if (constant_count) {
        constants = vk_host_alloc(allocator, constant_count * sizeof(*constants), VK_SYSTEM_ALLOCATION_SCOPE_COMMAND);
        if (!constants)
            return vk_no_memory(order->device, "specialization constants");
    }
    for (uint32_t i = 0; i < constant_count; i++)
        constants[i] = specialization_at(info->pSpecializationInfo, i);

    const struct vk_pipeline_layout *layout = vk_pipeline_layout_from_handle(order->layout);
    const struct spirv_request request = {
        .words = module ? module->words : code->pCode,
        .size_bytes = module ? module->size_bytes : code->codeSize,
        .stage = stage,
        .entry_point = info->pName,
        .specializations = constants,
        .specialization_count = constant_count,
        .bindings = layout ? layout->bindings : NULL,
        .binding_count = layout ? layout->binding_count : 0,
        .checks = vk_stage_checks(order->device, order->chain, info->pNext),
        .view_index_is_zero = order->flags & VK_PIPELINE_CREATE_2_VIEW_INDEX_FROM_DEVICE_INDEX_BIT,
    };
    struct program_error error;
    pipeline->bind.shaders[stage] = find_or_lower(order, &request, cached, &error);
    vk_host_free(allocator, constants);
    if (pipeline->bind.shaders[stage])
        return VK_SUCCESS;
    if (error.status == PROGRAM_NO_MEMORY)
        return vk_no_memory(order->device, "a shader");
    return vk_fail(order->device, BAD_SHADER, "the %s shader \"%s\" is refused: %s", shader_stages[stage].name,
                   module && module->object.name ? module->object.name : info->pName, error.message);
}

static VkPipelineCreationFeedback feedback_since(uint64_t start_ns, bool cached)
{
    return (VkPipelineCreationFeedback){
        .flags = VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT |
                 (cached ? VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT : 0),
        .duration = util_time_ns() - start_ns,
    };
}

static VkResult add_stages(const struct order *order, struct vk_pipeline *pipeline)
{
    const VkPipelineCreationFeedbackCreateInfo *feedback =
        vk_find_struct(order->chain, VK_STYPE_VkPipelineCreationFeedbackCreateInfo);
    uint64_t start_ns = util_time_ns();
    bool all_cached = true;
    for (uint32_t i = 0; i < order->stage_count; i++) {
        uint64_t stage_start_ns = util_time_ns();
        bool cached = false;
        VkResult result = add_stage(order, pipeline, &order->stages[i], &cached);
        if (result != VK_SUCCESS)
            return result;
        all_cached &= cached;
        if (feedback && i < feedback->pipelineStageCreationFeedbackCount)
            feedback->pPipelineStageCreationFeedbacks[i] = feedback_since(stage_start_ns, cached);
    }
    if (feedback)
        *feedback->pPipelineCreationFeedback = feedback_since(start_ns, all_cached);
    return VK_SUCCESS;
}

static void pipeline_free(struct vk_device *device, const VkAllocationCallbacks *allocator,
                          struct vk_pipeline *pipeline)
{
    for (uint32_t stage = 0; pipeline && stage < SHADER_STAGE_COUNT; stage++)
        program_shader_unref(pipeline->bind.shaders[stage]);
    vk_object_free(device, allocator, pipeline);
}

/* VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT never applies, since nothing is compiled here. */
static VkResult pipeline_new(const struct order *order, VkPipeline *out)
{
    size_t size_bytes = sizeof(struct vk_pipeline) + (order->graphics ? sizeof(struct vk_static_state) : 0);
    struct vk_pipeline *pipeline = vk_object_new(order->device, order->allocator, size_bytes, VK_OBJECT_TYPE_PIPELINE);
    if (!pipeline)
        return vk_no_memory(order->device, "a pipeline");

    uint64_t traced = util_trace_begin();
    VkResult result = add_stages(order, pipeline);
    util_trace_end(traced, "lower", "create pipeline");
    if (result != VK_SUCCESS) {
        pipeline_free(order->device, order->allocator, pipeline);
        return result;
    }
    pipeline->bind.stage_mask = shader_stages_at(order->graphics ? SHADER_BIND_GRAPHICS : SHADER_BIND_COMPUTE);
    if (order->graphics) {
        pipeline->bind.state = &pipeline->graphics->values;
        pipeline->bind.row_mask = vk_static_state_init(pipeline->graphics, order->graphics, order->flags,
                                                       pipeline->bind.shaders[SHADER_TESS_CONTROL]);
    }
    *out = vk_pipeline_to_handle(pipeline);
    return VK_SUCCESS;
}

static void read_graphics_info(struct order *order, const VkGraphicsPipelineCreateInfo *info)
{
    order->chain = info->pNext;
    order->flags = info->flags;
    order->layout = info->layout;
    order->stages = info->pStages;
    order->stage_count = info->stageCount;
    order->graphics = info;
}

static void read_compute_info(struct order *order, const VkComputePipelineCreateInfo *info)
{
    order->chain = info->pNext;
    order->flags = info->flags;
    order->layout = info->layout;
    order->stages = &info->stage;
    order->stage_count = 1;
}

/* One of `graphics` and `compute` is given. A failure leaves its handle null, and the others are still made. */
static VkResult create_pipelines(struct order order, uint32_t count, const VkGraphicsPipelineCreateInfo *graphics,
                                 const VkComputePipelineCreateInfo *compute, VkPipeline *pipelines)
{
    VkResult first_failure = VK_SUCCESS;
    memset((void *)pipelines, 0, count * sizeof(VkPipeline));
    for (uint32_t i = 0; i < count; i++) {
        if (graphics)
            read_graphics_info(&order, &graphics[i]);
        else if (compute)
            read_compute_info(&order, &compute[i]);
        const VkPipelineCreateFlags2CreateInfo *wide =
            vk_find_struct(order.chain, VK_STYPE_VkPipelineCreateFlags2CreateInfo);
        if (wide)
            order.flags = wide->flags;

        VkResult result = pipeline_new(&order, &pipelines[i]);
        if (first_failure == VK_SUCCESS)
            first_failure = result;
        if (result != VK_SUCCESS && order.flags & VK_PIPELINE_CREATE_2_EARLY_RETURN_ON_FAILURE_BIT)
            break;
    }
    return first_failure;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateGraphicsPipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                                              const VkGraphicsPipelineCreateInfo *infos,
                                                              const VkAllocationCallbacks *allocator,
                                                              VkPipeline *pipelines)
{
    return create_pipelines((struct order){vk_device_from_handle(device), allocator, cache}, count, infos, NULL,
                            pipelines);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                                             const VkComputePipelineCreateInfo *infos,
                                                             const VkAllocationCallbacks *allocator,
                                                             VkPipeline *pipelines)
{
    return create_pipelines((struct order){vk_device_from_handle(device), allocator, cache}, count, NULL, infos,
                            pipelines);
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyPipeline(VkDevice device, VkPipeline pipeline,
                                                  const VkAllocationCallbacks *allocator)
{
    pipeline_free(vk_device_from_handle(device), allocator, vk_pipeline_from_handle(pipeline));
}

/* Creating pipelines. One takes the shaders and state of its libraries, and adds what its own create info has. */
#include "vk/pipeline/pipeline.h"
#include "util/trace.h"

#define FIND(order, Type) ((const Type *)vk_find_struct((order)->common.chain, VK_STYPE_##Type))

/* What graphics and compute pipelines are both made from. */
struct order {
    struct vk_stage_order common;
    const VkPipelineShaderStageCreateInfo *stages;
    uint32_t stage_count;
    const VkPipelineLibraryCreateInfoKHR *libraries; /* Never NULL. */
    const VkGraphicsPipelineCreateInfo *graphics;    /* NULL for compute. */
    VkGraphicsPipelineLibraryFlagsEXT subsets;       /* That `graphics` describes. */
};

static void read_subsets(struct order *order)
{
    const VkGraphicsPipelineLibraryCreateInfoEXT *chosen = FIND(order, VkGraphicsPipelineLibraryCreateInfoEXT);
    const bool links = order->libraries->libraryCount || order->common.flags & VK_PIPELINE_CREATE_2_LIBRARY_BIT_KHR;
    order->subsets = chosen  ? chosen->flags
                     : links ? 0
                             : VK_SUBSET_INPUT | VK_SUBSET_GEOMETRY | VK_SUBSET_FRAGMENT | VK_SUBSET_OUTPUT;
    if (!(order->subsets & (VK_SUBSET_GEOMETRY | VK_SUBSET_FRAGMENT)))
        order->stage_count = 0;
}

/* One of `graphics` and `compute` is given. */
static struct order read_order(struct vk_stage_order common, const VkGraphicsPipelineCreateInfo *graphics,
                               const VkComputePipelineCreateInfo *compute)
{
    static const VkPipelineLibraryCreateInfoKHR no_libraries;
    assert(graphics || compute);
    struct order order = {common, .graphics = graphics};
    order.common.chain = graphics ? graphics->pNext : compute->pNext;
    order.common.flags = graphics ? graphics->flags : compute->flags;
    order.common.layout = graphics ? graphics->layout : compute->layout;
    order.stages = graphics ? graphics->pStages : &compute->stage;
    order.stage_count = graphics ? graphics->stageCount : 1;

    const VkPipelineCreateFlags2CreateInfo *wide = FIND(&order, VkPipelineCreateFlags2CreateInfo);
    if (wide)
        order.common.flags = wide->flags;
    const VkPipelineLibraryCreateInfoKHR *libraries = graphics ? FIND(&order, VkPipelineLibraryCreateInfoKHR) : NULL;
    order.libraries = libraries ? libraries : &no_libraries;
    if (graphics)
        read_subsets(&order);
    return order;
}

/* A stage of a subset that the create info does not describe is ignored. */
static bool is_described(const void *context, const VkPipelineShaderStageCreateInfo *info)
{
    const struct order *order = context;
    return !order->graphics ||
           order->subsets & (info->stage == VK_SHADER_STAGE_FRAGMENT_BIT ? VK_SUBSET_FRAGMENT : VK_SUBSET_GEOMETRY);
}

/* Takes the reference. The binaries of a linked pipeline repeat the shaders of its libraries. */
static void put_shader(struct vk_pipeline *pipeline, uint32_t index, struct program_shader *shader)
{
    struct program_shader **place = &pipeline->bind.shaders[program_shader_info(shader)->stage];
    program_shader_unref(*place);
    *place = shader;
}

static void share_shader(struct vk_pipeline *pipeline, struct program_shader *shader)
{
    if (shader) {
        program_shader_ref(shader);
        put_shader(pipeline, 0, shader);
    }
}

static void add_library(struct vk_pipeline *pipeline, const struct vk_pipeline *library)
{
    for (uint32_t stage = 0; stage < SHADER_STAGE_COUNT; stage++)
        share_shader(pipeline, library->bind.shaders[stage]);
    vk_static_state_link(pipeline->graphics, library->graphics);
}

static VkPipelineCreationFeedback feedback_since(uint64_t start_ns, bool cached)
{
    return (VkPipelineCreationFeedback){
        .flags = VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT |
                 (cached ? VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT : 0),
        .duration = util_time_ns() - start_ns,
    };
}

VkResult vk_pipeline_add_stages(const struct vk_stage_order *order, const struct vk_stage_list *stages,
                                struct vk_pipeline *pipeline)
{
    const VkPipelineCreationFeedbackCreateInfo *feedback =
        vk_find_struct(order->chain, VK_STYPE_VkPipelineCreationFeedbackCreateInfo);
    const VkPipelineBinaryInfoKHR *binaries = vk_find_struct(order->chain, VK_STYPE_VkPipelineBinaryInfoKHR);
    const uint32_t binary_count = binaries ? binaries->binaryCount : 0;
    uint64_t start_ns = util_time_ns();
    for (uint32_t i = 0; i < binary_count; i++) {
        struct program_shader *shader = vk_pipeline_binary_shader(binaries->pPipelineBinaries[i]);
        program_shader_ref(shader);
        stages->take(pipeline, i, shader);
    }

    bool all_cached = order->cache && stages->count;
    for (uint32_t i = 0; i < stages->count; i++) {
        uint64_t stage_start_ns = util_time_ns();
        bool cached = false;
        if (!binary_count && (!stages->is_wanted || stages->is_wanted(stages->context, &stages->infos[i]))) {
            struct program_shader *shader;
            VkResult result = vk_stage_lower(order, &stages->infos[i], &shader, &cached);
            if (result != VK_SUCCESS)
                return result;
            stages->take(pipeline, i, shader);
            all_cached &= cached;
        }
        if (feedback && i < feedback->pipelineStageCreationFeedbackCount)
            feedback->pPipelineStageCreationFeedbacks[i] = feedback_since(stage_start_ns, cached);
    }
    for (uint32_t i = stages->count; feedback && i < feedback->pipelineStageCreationFeedbackCount; i++)
        feedback->pPipelineStageCreationFeedbacks[i] = (VkPipelineCreationFeedback){0};
    if (feedback)
        *feedback->pPipelineCreationFeedback = feedback_since(start_ns, all_cached);
    return VK_SUCCESS;
}

static void pipeline_free(struct vk_device *device, const VkAllocationCallbacks *allocator,
                          struct vk_pipeline *pipeline)
{
    uint32_t count = 0;
    struct program_shader *const *shaders = pipeline ? vk_pipeline_shaders(pipeline, &count) : NULL;
    for (uint32_t i = 0; i < count; i++)
        program_shader_unref(shaders[i]);
    vk_object_free(device, allocator, pipeline);
}

/* VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT never applies, since nothing is compiled here. */
static VkResult pipeline_new(const struct order *order, VkPipeline *out)
{
    const struct vk_stage_order *common = &order->common;
    size_t size_bytes = sizeof(struct vk_pipeline) + (order->graphics ? sizeof(struct vk_static_state) : 0);
    struct vk_pipeline *pipeline =
        vk_object_new(common->device, common->allocator, size_bytes, VK_OBJECT_TYPE_PIPELINE);
    if (!pipeline)
        return vk_no_memory(common->device, "a pipeline");
    if (order->graphics)
        pipeline->graphics->values = state_defaults;
    for (uint32_t i = 0; i < order->libraries->libraryCount; i++)
        add_library(pipeline, vk_pipeline_from_handle(order->libraries->pLibraries[i]));

    uint64_t traced = util_trace_begin();
    VkResult result = vk_pipeline_add_stages(
        common, &(struct vk_stage_list){order->stages, order->stage_count, is_described, order, put_shader}, pipeline);
    util_trace_end(traced, "lower", "create pipeline");
    if (result != VK_SUCCESS) {
        pipeline_free(common->device, common->allocator, pipeline);
        return result;
    }
    pipeline->bind.stage_mask = shader_stages_at(order->graphics ? SHADER_BIND_GRAPHICS : SHADER_BIND_COMPUTE);
    if (order->graphics) {
        pipeline->graphics->tessellates = pipeline->bind.shaders[SHADER_TESS_CONTROL];
        pipeline->graphics->has_meshes = pipeline->bind.shaders[SHADER_MESH];
        vk_static_state_read(pipeline->graphics, order->graphics, common->flags, order->subsets);
        pipeline->bind.state = &pipeline->graphics->values;
        pipeline->bind.row_mask = vk_static_state_rows(pipeline->graphics);
    }
    *out = vk_pipeline_to_handle(pipeline);
    return VK_SUCCESS;
}

VkResult vk_pipeline_digest(struct vk_device *device, const void *create_info, struct util_digest *digest)
{
    if (((const VkBaseInStructure *)create_info)->sType == VK_STYPE_VkRayTracingPipelineCreateInfoKHR)
        return vk_ray_pipeline_digest(device, create_info, digest);
    const bool graphics = ((const VkBaseInStructure *)create_info)->sType == VK_STYPE_VkGraphicsPipelineCreateInfo;
    const struct order order = read_order((struct vk_stage_order){device}, graphics ? create_info : NULL, create_info);
    struct util_digest digests[SHADER_STAGE_COUNT + 1] = {[SHADER_STAGE_COUNT] = *digest};
    for (uint32_t i = 0; i < order.libraries->libraryCount; i++) {
        const struct vk_pipeline *library = vk_pipeline_from_handle(order.libraries->pLibraries[i]);
        for (uint32_t stage = 0; stage < SHADER_STAGE_COUNT; stage++) {
            const struct program_shader *shader = library->bind.shaders[stage];
            const VkResult result =
                shader ? vk_binary_save(device, shader, &(size_t){0}, NULL, &digests[stage]) : VK_SUCCESS;
            if (result != VK_SUCCESS)
                return result;
        }
    }
    for (const VkPipelineShaderStageCreateInfo *info = order.stages; info < order.stages + order.stage_count; info++) {
        struct util_digest *place = &digests[shader_stage_of_vulkan_bit(info->stage)];
        const VkResult result = is_described(&order, info) ? vk_stage_digest(&order.common, info, place) : VK_SUCCESS;
        if (result != VK_SUCCESS)
            return result;
    }
    *digest = util_digest(digests, sizeof(digests));
    return VK_SUCCESS;
}

/* One of `graphics` and `compute` is given. A failure leaves its handle null, and the others are still made. */
static VkResult create_pipelines(struct vk_stage_order common, uint32_t count,
                                 const VkGraphicsPipelineCreateInfo *graphics,
                                 const VkComputePipelineCreateInfo *compute, VkPipeline *pipelines)
{
    VkResult first_failure = VK_SUCCESS;
    memset((void *)pipelines, 0, count * sizeof(VkPipeline));
    for (uint32_t i = 0; i < count; i++) {
        const struct order order = read_order(common, graphics ? &graphics[i] : NULL, graphics ? NULL : &compute[i]);
        VkResult result = pipeline_new(&order, &pipelines[i]);
        if (first_failure == VK_SUCCESS)
            first_failure = result;
        if (result != VK_SUCCESS && order.common.flags & VK_PIPELINE_CREATE_2_EARLY_RETURN_ON_FAILURE_BIT)
            break;
    }
    return first_failure;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateGraphicsPipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                                              const VkGraphicsPipelineCreateInfo *infos,
                                                              const VkAllocationCallbacks *allocator,
                                                              VkPipeline *pipelines)
{
    return create_pipelines((struct vk_stage_order){vk_device_from_handle(device), allocator, cache}, count, infos,
                            NULL, pipelines);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                                             const VkComputePipelineCreateInfo *infos,
                                                             const VkAllocationCallbacks *allocator,
                                                             VkPipeline *pipelines)
{
    return create_pipelines((struct vk_stage_order){vk_device_from_handle(device), allocator, cache}, count, NULL,
                            infos, pipelines);
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyPipeline(VkDevice device, VkPipeline pipeline,
                                                  const VkAllocationCallbacks *allocator)
{
    pipeline_free(vk_device_from_handle(device), allocator, vk_pipeline_from_handle(pipeline));
}

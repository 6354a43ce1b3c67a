/* Ray pipelines. A group keeps its handle in every pipeline that its library is linked into. */
#include "vk/device/device.h"
#include "vk/pipeline/pipeline.h"
#include "vk/pipeline/stage.h"

#include <stdlib.h>
#include <string.h>

static struct vk_stage_order order_of(struct vk_stage_order order, const VkRayTracingPipelineCreateInfoKHR *info)
{
    const VkPipelineCreateFlags2CreateInfo *wide = VK_FIND(info, VkPipelineCreateFlags2CreateInfo);
    order.chain = info->pNext;
    order.flags = wide ? wide->flags : info->flags;
    order.layout = info->layout;
    return order;
}

static uint32_t library_count(const VkRayTracingPipelineCreateInfoKHR *info)
{
    return info->pLibraryInfo ? info->pLibraryInfo->libraryCount : 0;
}

static const struct vk_ray_pipeline *library_at(const VkRayTracingPipelineCreateInfoKHR *info, uint32_t index)
{
    return vk_pipeline_from_handle(info->pLibraryInfo->pLibraries[index])->rays;
}

/* With room for all shaders and groups, and none yet. */
static struct vk_pipeline *pipeline_new(const struct vk_stage_order *order,
                                        const VkRayTracingPipelineCreateInfoKHR *info)
{
    size_t shader_count = info->stageCount, group_count = info->groupCount, size_bytes = sizeof(struct vk_pipeline);
    for (uint32_t i = 0; i < library_count(info); i++) {
        shader_count += library_at(info, i)->exec.shader_count;
        group_count += library_at(info, i)->exec.group_count;
    }
    const size_t rays_at = vk_reserve(&size_bytes, 1, sizeof(struct vk_ray_pipeline));
    const size_t shaders_at = vk_reserve(&size_bytes, shader_count, sizeof(struct program_shader *));
    const size_t groups_at = vk_reserve(&size_bytes, 2 * group_count, sizeof(struct exec_ray_group));
    struct vk_pipeline *pipeline = vk_object_new(order->device, order->allocator, size_bytes, VK_OBJECT_TYPE_PIPELINE);
    if (!pipeline)
        return NULL;

    struct vk_ray_pipeline *rays = pipeline->rays = vk_at(pipeline, rays_at);
    rays->groups = vk_at(pipeline, groups_at);
    rays->exec = (struct exec_ray_pipeline){
        .shaders = (struct program_shader **)vk_at(pipeline, shaders_at),
        .shader_count = info->stageCount,
        .max_recursion = MIN(info->maxPipelineRayRecursionDepth, (uint32_t)ABI_MAX_RAY_RECURSION),
        .ray_flags =
            (order->flags & VK_PIPELINE_CREATE_2_RAY_TRACING_SKIP_TRIANGLES_BIT_KHR ? ABI_RAY_SKIPS_TRIANGLES : 0) |
            (order->flags & VK_PIPELINE_CREATE_2_RAY_TRACING_SKIP_AABBS_BIT_KHR ? ABI_RAY_SKIPS_BOXES : 0),
    };
    pipeline->bind =
        (struct exec_cmd_bind_shaders){.stage_mask = shader_stages_at(SHADER_BIND_RAYS), .rays = &rays->exec};
    return pipeline;
}

/* The binaries of a linked pipeline go on to repeat the shaders of its libraries. */
static void take_shader(struct vk_pipeline *pipeline, uint32_t index, struct program_shader *shader)
{
    if (index < pipeline->rays->exec.shader_count)
        pipeline->rays->exec.shaders[index] = shader;
    else
        program_shader_unref(shader);
}

/* The shaders of the libraries count on from the pipeline's own. Returns false if a group names one that is not there.
 */
static bool add_own_groups(struct vk_device *device, struct vk_ray_pipeline *rays,
                           const VkRayTracingPipelineCreateInfoKHR *info)
{
    /* Garbage is unlikely to look like a handle. */
    const uint64_t first_id = UINT64_C(0x5c0a1a) << 40 | atomic_fetch_add(&device->ray_groups_made, info->groupCount);
    uint32_t shader_count = info->stageCount;
    for (uint32_t i = 0; i < library_count(info); i++)
        shader_count += library_at(info, i)->exec.shader_count;
    bool complete = true;
    for (uint32_t i = 0; i < info->stageCount; i++)
        complete &= rays->exec.shaders[i] != NULL;
    for (uint32_t i = 0; i < info->groupCount; i++) {
        const VkRayTracingShaderGroupCreateInfoKHR *group = &info->pGroups[i];
        const bool is_general = group->type == VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR;
        const uint32_t shaders[EXEC_GROUP_MEMBERS] = {
            [EXEC_MAIN_SHADER] = is_general ? group->generalShader : group->closestHitShader,
            [EXEC_ANY_HIT_SHADER] = is_general ? VK_SHADER_UNUSED_KHR : group->anyHitShader,
            [EXEC_INTERSECTION_SHADER] = is_general ? VK_SHADER_UNUSED_KHR : group->intersectionShader,
        };
        rays->groups[i].id = first_id + i;
        for (uint32_t member = 0; member < EXEC_GROUP_MEMBERS; member++) {
            complete &= shaders[member] < shader_count || shaders[member] == VK_SHADER_UNUSED_KHR;
            rays->groups[i].shaders[member] =
                shaders[member] < shader_count ? (int32_t)shaders[member] : EXEC_NO_SHADER;
        }
    }
    rays->exec.group_count = info->groupCount;
    return complete;
}

static void add_library(struct vk_ray_pipeline *rays, const struct vk_ray_pipeline *library)
{
    for (uint32_t i = 0; i < library->exec.group_count; i++) {
        struct exec_ray_group *group = &rays->groups[rays->exec.group_count++];
        *group = library->groups[i];
        for (uint32_t member = 0; member < EXEC_GROUP_MEMBERS; member++)
            group->shaders[member] += group->shaders[member] == EXEC_NO_SHADER ? 0 : (int32_t)rays->exec.shader_count;
    }
    for (uint32_t i = 0; i < library->exec.shader_count; i++)
        program_shader_ref(rays->exec.shaders[rays->exec.shader_count++] = library->exec.shaders[i]);
}

static int compare_ids(const void *first, const void *second)
{
    const struct exec_ray_group *a = first, *b = second;
    return (a->id > b->id) - (a->id < b->id);
}

static VkResult create(const struct vk_stage_order *order, const VkRayTracingPipelineCreateInfoKHR *info,
                       VkPipeline *out)
{
    struct vk_pipeline *pipeline = pipeline_new(order, info);
    if (!pipeline)
        return vk_no_memory(order->device, "a pipeline");
    struct vk_ray_pipeline *rays = pipeline->rays;
    const uint64_t traced = util_trace_begin();
    VkResult result = vk_pipeline_add_stages(
        order, &(struct vk_stage_list){info->pStages, info->stageCount, .take = take_shader}, pipeline);
    util_trace_end(traced, "lower", "create pipeline");
    if (result == VK_SUCCESS && !add_own_groups(order->device, rays, info))
        result = vk_fail(order->device, VK_BAD_SHADER,
                         "a shader group names a stage that the pipeline lacks, or a stage has no binary");
    if (result != VK_SUCCESS) {
        scoria_DestroyPipeline(vk_device_to_handle(order->device), vk_pipeline_to_handle(pipeline), order->allocator);
        return result;
    }

    for (uint32_t i = 0; i < library_count(info); i++)
        add_library(rays, library_at(info, i));
    struct exec_ray_group *by_id = rays->groups + rays->exec.group_count;
    rays->exec.groups = memcpy(by_id, rays->groups, rays->exec.group_count * sizeof(*by_id));
    qsort(by_id, rays->exec.group_count, sizeof(*by_id), compare_ids);
    *out = vk_pipeline_to_handle(pipeline);
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateRayTracingPipelinesKHR(VkDevice device, VkDeferredOperationKHR deferred,
                                                                   VkPipelineCache cache, uint32_t count,
                                                                   const VkRayTracingPipelineCreateInfoKHR *infos,
                                                                   const VkAllocationCallbacks *allocator,
                                                                   VkPipeline *pipelines)
{
    VkResult first_failure = VK_SUCCESS;
    memset((void *)pipelines, 0, count * sizeof(VkPipeline));
    for (uint32_t i = 0; i < count; i++) {
        const struct vk_stage_order order =
            order_of((struct vk_stage_order){vk_device_from_handle(device), allocator, cache}, &infos[i]);
        const VkResult result = create(&order, &infos[i], &pipelines[i]);
        if (first_failure == VK_SUCCESS)
            first_failure = result;
        if (result != VK_SUCCESS && order.flags & VK_PIPELINE_CREATE_2_EARLY_RETURN_ON_FAILURE_BIT)
            break;
    }
    return first_failure == VK_SUCCESS && deferred ? VK_OPERATION_NOT_DEFERRED_KHR : first_failure;
}

VkResult vk_ray_pipeline_digest(struct vk_device *device, const VkRayTracingPipelineCreateInfoKHR *info,
                                struct util_digest *digest)
{
    const struct vk_stage_order order = order_of((struct vk_stage_order){device}, info);
    struct util_digest pair[2] = {*digest};
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < info->stageCount && result == VK_SUCCESS; i++) {
        result = vk_stage_digest(&order, &info->pStages[i], &pair[1]);
        pair[0] = util_digest(pair, sizeof(pair));
    }
    for (uint32_t i = 0; i < library_count(info); i++) {
        const struct exec_ray_pipeline *library = &library_at(info, i)->exec;
        for (uint32_t j = 0; j < library->shader_count && result == VK_SUCCESS; j++) {
            result = vk_binary_save(device, library->shaders[j], &(size_t){0}, NULL, &pair[1]);
            pair[0] = util_digest(pair, sizeof(pair));
        }
    }
    *digest = pair[0];
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetRayTracingShaderGroupHandlesKHR(VkDevice device, VkPipeline pipeline,
                                                                         uint32_t first, uint32_t count,
                                                                         size_t size_bytes, void *data)
{
    const struct vk_ray_pipeline *rays = vk_pipeline_from_handle(pipeline)->rays;
    if ((uint64_t)first + count > rays->exec.group_count || (uint64_t)count * EXEC_HANDLE_BYTES > size_bytes)
        return vk_fail(vk_device_from_handle(device), VK_ERROR_VALIDATION_FAILED,
                       "the pipeline has no %u groups from %u on, or their handles do not fit %zu bytes", count, first,
                       size_bytes);
    memset(data, 0, (size_t)count * EXEC_HANDLE_BYTES);
    for (size_t i = 0; i < count; i++)
        memcpy((uint8_t *)data + i * EXEC_HANDLE_BYTES, &rays->groups[first + i].id, sizeof(uint64_t));
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetRayTracingCaptureReplayShaderGroupHandlesKHR(VkDevice device,
                                                                                      VkPipeline pipeline,
                                                                                      uint32_t first, uint32_t count,
                                                                                      size_t size_bytes, void *data)
{
    return vk_fail(vk_device_from_handle(device), VK_ERROR_VALIDATION_FAILED,
                   "capture and replay of shader groups is not supported");
}

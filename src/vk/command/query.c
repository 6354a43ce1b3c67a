/* Query pools. What a query counts, and how results are laid out, is exec's. */
#include "vk/command/command_buffer.h"
#include "vk/resource/memory.h"
#include "vk/resource/structure.h"

struct vk_query_pool {
    struct vk_object object;
    struct exec_query_pool state;
    struct exec_query queries[];
};

VK_DEFINE_CASTS(vk_query_pool, VkQueryPool)

static const struct exec_query_pool *state_of(VkQueryPool pool)
{
    return &vk_query_pool_from_handle(pool)->state;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateQueryPool(VkDevice device_handle, const VkQueryPoolCreateInfo *info,
                                                      const VkAllocationCallbacks *allocator, VkQueryPool *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    size_t size_bytes = sizeof(struct vk_query_pool) + info->queryCount * sizeof(struct exec_query);
    struct vk_query_pool *pool = vk_object_new(device, allocator, size_bytes, VK_OBJECT_TYPE_QUERY_POOL);
    if (!pool)
        return vk_no_memory(device, "a query pool");
    pool->state = (struct exec_query_pool){
        .type = info->queryType,
        .statistics = info->queryType == VK_QUERY_TYPE_PIPELINE_STATISTICS ? info->pipelineStatistics : 0,
        .count = info->queryCount,
        .queries = pool->queries,
    };
    *out = vk_query_pool_to_handle(pool);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyQueryPool(VkDevice device, VkQueryPool pool,
                                                   const VkAllocationCallbacks *allocator)
{
    vk_object_free(vk_device_from_handle(device), allocator, vk_query_pool_from_handle(pool));
}

VKAPI_ATTR void VKAPI_CALL scoria_ResetQueryPool(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count)
{
    exec_queries_reset((struct exec_query_range){state_of(pool), first, count});
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetQueryPoolResults(VkDevice device_handle, VkQueryPool pool, uint32_t first,
                                                          uint32_t count, size_t size_bytes, void *data,
                                                          VkDeviceSize stride_bytes, VkQueryResultFlags flags)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    const struct exec_query_read read = {{state_of(pool), first, count}, data, stride_bytes, flags};
    VkResult result = exec_queries_read(&read, device->programs) ? VK_SUCCESS : VK_NOT_READY;
    VkResult status = vk_device_status(device);
    return status != VK_SUCCESS ? status : result;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdResetQueryPool(VkCommandBuffer cmd, VkQueryPool pool, uint32_t first,
                                                    uint32_t count)
{
    EXEC_RECORD(vk_cmd_stream(cmd), reset_queries, {state_of(pool), first, count});
}

/* Occlusion queries are always precise. */
VKAPI_ATTR void VKAPI_CALL scoria_CmdBeginQueryIndexedEXT(VkCommandBuffer cmd, VkQueryPool pool, uint32_t query,
                                                          VkQueryControlFlags flags, uint32_t stream)
{
    EXEC_RECORD(vk_cmd_stream(cmd), begin_query, state_of(pool), query, stream);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBeginQuery(VkCommandBuffer cmd, VkQueryPool pool, uint32_t query,
                                                VkQueryControlFlags flags)
{
    scoria_CmdBeginQueryIndexedEXT(cmd, pool, query, flags, 0);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdEndQueryIndexedEXT(VkCommandBuffer cmd, VkQueryPool pool, uint32_t query,
                                                        uint32_t stream)
{
    EXEC_RECORD(vk_cmd_stream(cmd), end_query, state_of(pool), query);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdEndQuery(VkCommandBuffer cmd, VkQueryPool pool, uint32_t query)
{
    scoria_CmdEndQueryIndexedEXT(cmd, pool, query, 0);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdWriteTimestamp2(VkCommandBuffer cmd, VkPipelineStageFlags2 stage, VkQueryPool pool,
                                                     uint32_t query)
{
    EXEC_RECORD(vk_cmd_stream(cmd), write_timestamp, state_of(pool), query);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdWriteTimestamp(VkCommandBuffer cmd, VkPipelineStageFlagBits stage,
                                                    VkQueryPool pool, uint32_t query)
{
    scoria_CmdWriteTimestamp2(cmd, stage, pool, query);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdCopyQueryPoolResults(VkCommandBuffer cmd, VkQueryPool pool, uint32_t first,
                                                          uint32_t count, VkBuffer buffer, VkDeviceSize offset,
                                                          VkDeviceSize stride_bytes, VkQueryResultFlags flags)
{
    EXEC_RECORD(vk_cmd_stream(cmd), copy_queries,
                {{state_of(pool), first, count}, vk_buffer_at(buffer, offset), stride_bytes, flags});
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdWriteAccelerationStructuresPropertiesKHR(
    VkCommandBuffer cmd, uint32_t count, const VkAccelerationStructureKHR *structures, VkQueryType type,
    VkQueryPool pool, uint32_t first)
{
    for (uint32_t i = 0; i < count; i++)
        EXEC_RECORD(vk_cmd_stream(cmd), query_structure, vk_structure_span(structures[i]).data, state_of(pool),
                    first + i);
}

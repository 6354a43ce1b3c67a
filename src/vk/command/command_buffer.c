/* Command pools, and the life of a command buffer. A reset keeps the stream's memory unless it is told to release it.
 */
#include "vk/command/command_buffer.h"

struct vk_command_pool {
    struct vk_object object;
    VkAllocationCallbacks allocator;
    struct vk_cmd *buffers;
};

VK_DEFINE_CASTS(vk_command_pool, VkCommandPool)

static void *stream_allocate(void *allocator, size_t size_bytes)
{
    return vk_host_alloc(allocator, size_bytes, VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
}

static void stream_release(void *allocator, void *memory)
{
    vk_host_free(allocator, memory);
}

static struct vk_cmd *cmd_new(struct vk_device *device, struct vk_command_pool *pool)
{
    struct vk_cmd *cmd = vk_object_new(device, &pool->allocator, sizeof(*cmd), VK_OBJECT_TYPE_COMMAND_BUFFER);
    if (!cmd)
        return NULL;
    cmd->device = device;
    cmd->stream = (struct exec_stream){.allocate = stream_allocate, .free = stream_release, .owner = &pool->allocator};
    cmd->next = pool->buffers;
    cmd->link = &pool->buffers;
    if (cmd->next)
        cmd->next->link = &cmd->next;
    pool->buffers = cmd;
    return cmd;
}

static void cmd_free(struct vk_command_pool *pool, struct vk_cmd *cmd)
{
    *cmd->link = cmd->next;
    if (cmd->next)
        cmd->next->link = cmd->link;
    exec_stream_free(&cmd->stream);
    vk_object_free(cmd->device, &pool->allocator, cmd);
}

static void cmd_reset(struct vk_cmd *cmd, bool release)
{
    (release ? exec_stream_free : exec_stream_reset)(&cmd->stream);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateCommandPool(VkDevice device_handle, const VkCommandPoolCreateInfo *info,
                                                        const VkAllocationCallbacks *allocator, VkCommandPool *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_command_pool *pool = vk_object_new(device, allocator, sizeof(*pool), VK_OBJECT_TYPE_COMMAND_POOL);
    if (!pool)
        return vk_no_memory(device, "a command pool");
    pool->allocator = allocator ? *allocator : device->allocator;
    *out = vk_command_pool_to_handle(pool);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyCommandPool(VkDevice device, VkCommandPool handle,
                                                     const VkAllocationCallbacks *allocator)
{
    struct vk_command_pool *pool = vk_command_pool_from_handle(handle);
    if (!pool)
        return;
    for (struct vk_cmd *cmd = pool->buffers, *next; cmd; cmd = next) {
        next = cmd->next;
        cmd_free(pool, cmd);
    }
    vk_object_free(vk_device_from_handle(device), allocator, pool);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_ResetCommandPool(VkDevice device, VkCommandPool pool,
                                                       VkCommandPoolResetFlags flags)
{
    for (struct vk_cmd *cmd = vk_command_pool_from_handle(pool)->buffers; cmd; cmd = cmd->next)
        cmd_reset(cmd, flags & VK_COMMAND_POOL_RESET_RELEASE_RESOURCES_BIT);
    return VK_SUCCESS;
}

/* A pool keeps no memory of its own. */
VKAPI_ATTR void VKAPI_CALL scoria_TrimCommandPool(VkDevice device, VkCommandPool pool, VkCommandPoolTrimFlags flags)
{
}

VKAPI_ATTR void VKAPI_CALL scoria_FreeCommandBuffers(VkDevice device, VkCommandPool pool, uint32_t count,
                                                     const VkCommandBuffer *buffers)
{
    for (uint32_t i = 0; i < count; i++) {
        if (buffers[i])
            cmd_free(vk_command_pool_from_handle(pool), vk_cmd_from_handle(buffers[i]));
    }
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_AllocateCommandBuffers(VkDevice device_handle,
                                                             const VkCommandBufferAllocateInfo *info,
                                                             VkCommandBuffer *buffers)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    for (uint32_t i = 0; i < info->commandBufferCount; i++) {
        struct vk_cmd *cmd = cmd_new(device, vk_command_pool_from_handle(info->commandPool));
        if (!cmd) {
            scoria_FreeCommandBuffers(device_handle, info->commandPool, i, buffers);
            memset((void *)buffers, 0, info->commandBufferCount * sizeof(VkCommandBuffer));
            return vk_no_memory(device, "a command buffer");
        }
        buffers[i] = vk_cmd_to_handle(cmd);
    }
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_ResetCommandBuffer(VkCommandBuffer cmd, VkCommandBufferResetFlags flags)
{
    cmd_reset(vk_cmd_from_handle(cmd), flags & VK_COMMAND_BUFFER_RESET_RELEASE_RESOURCES_BIT);
    return VK_SUCCESS;
}

/* A secondary buffer runs inside its primary's pass and queries, so it needs none of its inheritance info. */
VKAPI_ATTR VkResult VKAPI_CALL scoria_BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info)
{
    struct vk_cmd *cmd = vk_cmd_from_handle(handle);
    cmd_reset(cmd, false);
    memset(&cmd->now, 0, sizeof(cmd->now));
    cmd->now.in_pass = info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_EndCommandBuffer(VkCommandBuffer handle)
{
    struct vk_cmd *cmd = vk_cmd_from_handle(handle);
    return cmd->stream.failed ? vk_no_memory(cmd->device, "commands") : VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdExecuteCommands(VkCommandBuffer handle, uint32_t count,
                                                     const VkCommandBuffer *secondaries)
{
    struct vk_cmd *cmd = vk_cmd_from_handle(handle);
    for (uint32_t i = 0; i < count; i++) {
        cmd->stream.failed |= vk_cmd_stream(secondaries[i])->failed;
        EXEC_RECORD(&cmd->stream, execute, .secondary = vk_cmd_stream(secondaries[i]));
    }
}

/* Only the trace shows labels. */
VKAPI_ATTR void VKAPI_CALL scoria_CmdBeginDebugUtilsLabelEXT(VkCommandBuffer cmd, const VkDebugUtilsLabelEXT *label)
{
    const char *text = label->pLabelName ? label->pLabelName : "";
    if (util_options()->trace_file[0])
        EXEC_RECORD(vk_cmd_stream(cmd), set_label, exec_stream_copy(vk_cmd_stream(cmd), text, strlen(text) + 1));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdEndDebugUtilsLabelEXT(VkCommandBuffer cmd)
{
    if (util_options()->trace_file[0])
        EXEC_RECORD(vk_cmd_stream(cmd), set_label, NULL);
}

/* Such a label covers no command. */
VKAPI_ATTR void VKAPI_CALL scoria_CmdInsertDebugUtilsLabelEXT(VkCommandBuffer cmd, const VkDebugUtilsLabelEXT *label)
{
}

/* A group has one device, which every mask names. */
VKAPI_ATTR void VKAPI_CALL scoria_CmdSetDeviceMask(VkCommandBuffer cmd, uint32_t mask)
{
}

/* VK_EXT_device_generated_commands: layouts of tokens, execution sets, and the command that exec/generated.c runs. */
#include "vk/command/command_buffer.h"
#include "vk/pipeline/pipeline.h"
#include "vk/resource/memory.h"

struct vk_token_layout {
    struct vk_object object;
    struct exec_token_layout layout;
    struct exec_token tokens[];
};

/* A slot borrows the shaders and state of what was written to it, and owns a copy of its name. */
struct vk_execution_set {
    struct vk_object object;
    struct exec_execution_set set;
    struct exec_cmd_bind_shaders slots[];
};

VK_DEFINE_CASTS(vk_token_layout, VkIndirectCommandsLayoutEXT)
VK_DEFINE_CASTS(vk_execution_set, VkIndirectExecutionSetEXT)

static bool read_push(struct exec_token *token, const VkPushConstantRange *range, bool is_index)
{
    token->kind = is_index ? EXEC_TOKEN_PUSH_INDEX : EXEC_TOKEN_PUSH;
    token->target = range->offset;
    token->size_bytes = is_index ? 0 : range->size;
    return (uint64_t)range->offset + (is_index ? sizeof(uint32_t) : range->size) <= ABI_PUSH_CONSTANT_BYTES;
}

/* Returns false for a token that is unknown or past a limit. */
static bool read_token(struct exec_token *token, const VkIndirectCommandsLayoutTokenEXT *info)
{
    token->offset_bytes = info->offset;
    switch (info->type) {
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_EXECUTION_SET_EXT: {
        const VkIndirectCommandsExecutionSetTokenEXT *set = info->data.pExecutionSet;
        const bool is_pipeline = set->type == VK_INDIRECT_EXECUTION_SET_INFO_TYPE_PIPELINES_EXT;
        token->kind = EXEC_TOKEN_SHADERS;
        token->size_bytes = sizeof(uint32_t) * (is_pipeline ? 1 : (uint32_t)__builtin_popcount(set->shaderStages));
        return true;
    }
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_PUSH_CONSTANT_EXT:
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_PUSH_DATA_EXT:
        return read_push(token, &info->data.pPushConstant->updateRange, false);
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_SEQUENCE_INDEX_EXT:
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_PUSH_DATA_SEQUENCE_INDEX_EXT:
        return read_push(token, &info->data.pPushConstant->updateRange, true);
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_INDEX_BUFFER_EXT:
        token->kind = EXEC_TOKEN_INDEX_BUFFER;
        token->size_bytes = sizeof(VkBindIndexBufferIndirectCommandEXT);
        token->is_dxgi = info->data.pIndexBuffer->mode == VK_INDIRECT_COMMANDS_INPUT_MODE_DXGI_INDEX_BUFFER_EXT;
        return true;
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_VERTEX_BUFFER_EXT:
        token->kind = EXEC_TOKEN_VERTEX_BUFFER;
        token->size_bytes = sizeof(VkBindVertexBufferIndirectCommandEXT);
        token->target = info->data.pVertexBuffer->vertexBindingUnit;
        return token->target < ABI_MAX_VERTEX_BINDINGS;
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_INDEXED_EXT:
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_EXT:
        token->kind = EXEC_TOKEN_DRAW;
        token->indexed = info->type == VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_INDEXED_EXT;
        token->size_bytes = token->indexed ? sizeof(VkDrawIndexedIndirectCommand) : sizeof(VkDrawIndirectCommand);
        return true;
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_INDEXED_COUNT_EXT:
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_COUNT_EXT:
        token->kind = EXEC_TOKEN_DRAW_MANY;
        token->indexed = info->type == VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_INDEXED_COUNT_EXT;
        token->size_bytes = sizeof(VkDrawIndirectCountIndirectCommandEXT);
        return true;
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_MESH_TASKS_EXT:
        token->kind = EXEC_TOKEN_DRAW;
        token->of_meshes = true;
        token->size_bytes = sizeof(VkDrawMeshTasksIndirectCommandEXT);
        return true;
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_MESH_TASKS_COUNT_EXT:
        token->kind = EXEC_TOKEN_DRAW_MANY;
        token->of_meshes = true;
        token->size_bytes = sizeof(VkDrawIndirectCountIndirectCommandEXT);
        return true;
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_TRACE_RAYS2_EXT:
        token->kind = EXEC_TOKEN_TRACE_RAYS;
        token->size_bytes = offsetof(VkTraceRaysIndirectCommand2KHR, depth) + sizeof(uint32_t);
        return true;
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DISPATCH_EXT:
        token->kind = EXEC_TOKEN_DISPATCH;
        token->size_bytes = sizeof(VkDispatchIndirectCommand);
        return true;
    default: return false;
    }
}

/* Push constants have one place whatever the pipeline layout, so that is not needed. */
VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateIndirectCommandsLayoutEXT(VkDevice device_handle,
                                                                      const VkIndirectCommandsLayoutCreateInfoEXT *info,
                                                                      const VkAllocationCallbacks *allocator,
                                                                      VkIndirectCommandsLayoutEXT *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_token_layout *made =
        vk_object_new(device, allocator, sizeof(*made) + info->tokenCount * sizeof(made->tokens[0]),
                      VK_OBJECT_TYPE_INDIRECT_COMMANDS_LAYOUT_EXT);
    if (!made)
        return vk_no_memory(device, "an indirect commands layout");
    struct exec_token_layout *layout = &made->layout;
    *layout = (struct exec_token_layout){SHADER_BIND_GRAPHICS, info->indirectStride, 0, info->tokenCount, made->tokens};
    for (uint32_t i = 0; i < info->tokenCount; i++) {
        struct exec_token *token = &made->tokens[i];
        if (!read_token(token, &info->pTokens[i])) {
            vk_object_free(device, allocator, made);
            return vk_fail(device, VK_ERROR_UNKNOWN,
                           "token %u of an indirect commands layout, of type %d, is unsupported or past a limit", i,
                           info->pTokens[i].type);
        }
        if (token->size_bytes)
            layout->used_bytes = MAX(layout->used_bytes, (uint64_t)token->offset_bytes + token->size_bytes);
        if (token->kind == EXEC_TOKEN_DISPATCH)
            layout->bind_point = SHADER_BIND_COMPUTE;
        if (token->kind == EXEC_TOKEN_TRACE_RAYS)
            layout->bind_point = SHADER_BIND_RAYS;
    }
    *out = vk_token_layout_to_handle(made);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyIndirectCommandsLayoutEXT(VkDevice device, VkIndirectCommandsLayoutEXT layout,
                                                                   const VkAllocationCallbacks *allocator)
{
    vk_object_free(vk_device_from_handle(device), allocator, vk_token_layout_from_handle(layout));
}

/* Without memory for the name, messages only say less. */
static void write_slot(struct vk_device *device, struct vk_execution_set *set, uint32_t index,
                       const struct exec_cmd_bind_shaders *bind, const struct vk_object *object)
{
    if (index >= set->set.slot_count)
        return;
    struct exec_cmd_bind_shaders *slot = &set->slots[index];
    vk_free(device, NULL, (void *)slot->name.text);
    *slot = *bind;
    const size_t name_bytes = object->name ? strlen(object->name) + 1 : 0;
    char *name = name_bytes ? vk_alloc_array(device, NULL, name_bytes, 1) : NULL;
    slot->name.text = name ? memcpy(name, object->name, name_bytes) : NULL;
}

VKAPI_ATTR void VKAPI_CALL
scoria_UpdateIndirectExecutionSetPipelineEXT(VkDevice device, VkIndirectExecutionSetEXT set, uint32_t count,
                                             const VkWriteIndirectExecutionSetPipelineEXT *writes)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct vk_pipeline *pipeline = vk_pipeline_from_handle(writes[i].pipeline);
        write_slot(vk_device_from_handle(device), vk_execution_set_from_handle(set), writes[i].index, &pipeline->bind,
                   &pipeline->object);
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_UpdateIndirectExecutionSetShaderEXT(
    VkDevice device, VkIndirectExecutionSetEXT set, uint32_t count, const VkWriteIndirectExecutionSetShaderEXT *writes)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct vk_shader_object *shader = vk_shader_object_from_handle(writes[i].shader);
        write_slot(vk_device_from_handle(device), vk_execution_set_from_handle(set), writes[i].index, &shader->bind,
                   &shader->object);
    }
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateIndirectExecutionSetEXT(VkDevice device_handle,
                                                                    const VkIndirectExecutionSetCreateInfoEXT *info,
                                                                    const VkAllocationCallbacks *allocator,
                                                                    VkIndirectExecutionSetEXT *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    const bool of_pipelines = info->type == VK_INDIRECT_EXECUTION_SET_INFO_TYPE_PIPELINES_EXT;
    const uint32_t slot_count =
        of_pipelines ? info->info.pPipelineInfo->maxPipelineCount : info->info.pShaderInfo->maxShaderCount;
    struct vk_execution_set *set = vk_object_new(device, allocator, sizeof(*set) + slot_count * sizeof(set->slots[0]),
                                                 VK_OBJECT_TYPE_INDIRECT_EXECUTION_SET_EXT);
    if (!set)
        return vk_no_memory(device, "an indirect execution set");
    set->set = (struct exec_execution_set){slot_count, set->slots};

    if (of_pipelines) {
        const struct vk_pipeline *pipeline = vk_pipeline_from_handle(info->info.pPipelineInfo->initialPipeline);
        write_slot(device, set, 0, &pipeline->bind, &pipeline->object);
    }
    for (uint32_t i = 0; !of_pipelines && i < info->info.pShaderInfo->shaderCount; i++) {
        const struct vk_shader_object *shader =
            vk_shader_object_from_handle(info->info.pShaderInfo->pInitialShaders[i]);
        write_slot(device, set, i, &shader->bind, &shader->object);
    }
    *out = vk_execution_set_to_handle(set);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyIndirectExecutionSetEXT(VkDevice device_handle,
                                                                 VkIndirectExecutionSetEXT handle,
                                                                 const VkAllocationCallbacks *allocator)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_execution_set *set = vk_execution_set_from_handle(handle);
    for (uint32_t i = 0; set && i < set->set.slot_count; i++)
        vk_free(device, NULL, (void *)set->slots[i].name.text);
    vk_object_free(device, allocator, set);
}

/* Sequences run as they stand, so there is no preprocessing, and no buffer for it. */
VKAPI_ATTR void VKAPI_CALL scoria_GetGeneratedCommandsMemoryRequirementsEXT(
    VkDevice device, const VkGeneratedCommandsMemoryRequirementsInfoEXT *info, VkMemoryRequirements2 *out)
{
    out->memoryRequirements = (VkMemoryRequirements){0, sizeof(uint32_t), VK_MEMORY_TYPE_BITS};
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdPreprocessGeneratedCommandsEXT(VkCommandBuffer cmd,
                                                                    const VkGeneratedCommandsInfoEXT *info,
                                                                    VkCommandBuffer state)
{
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdExecuteGeneratedCommandsEXT(VkCommandBuffer cmd, VkBool32 is_preprocessed,
                                                                 const VkGeneratedCommandsInfoEXT *info)
{
    const struct vk_execution_set *set = vk_execution_set_from_handle(info->indirectExecutionSet);
    EXEC_RECORD(vk_cmd_stream(cmd), generated,
                .layout = &vk_token_layout_from_handle(info->indirectCommandsLayout)->layout,
                .set = set ? &set->set : NULL, .address = info->indirectAddress,
                .size_bytes = info->indirectAddressSize, .count_address = info->sequenceCountAddress,
                .max_count = info->maxSequenceCount, .max_draw_count = info->maxDrawCount);
}

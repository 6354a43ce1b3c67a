/* Binding descriptor sets, and pushing descriptors and constants. */
#include "vk/command/resources.h"
#include "vk/descriptor/descriptor.h"

static void record(VkCommandBuffer cmd, uint32_t bind_points, size_t offset_bytes, const void *data, size_t size_bytes)
{
    UTIL_FOR_EACH_BIT(bind_point, bind_points)
        exec_record_resources(vk_cmd_stream(cmd), (enum shader_bind_point)bind_point, offset_bytes, data, size_bytes);
}

/* Sets one element of an array of ranges, which starts at `array_offset_bytes`. */
static void record_range(VkCommandBuffer cmd, uint32_t bind_points, size_t array_offset_bytes, uint32_t set,
                         const void *data, size_t size_bytes)
{
    const struct abi_range range = {.address = (uintptr_t)data, .size_bytes = (uint32_t)size_bytes};
    if (set < ABI_MAX_SETS)
        record(cmd, bind_points, array_offset_bytes + set * sizeof(range), &range, sizeof(range));
}

void vk_cmd_bind_set(VkCommandBuffer cmd, uint32_t bind_points, uint32_t set, struct abi_span bytes)
{
    record_range(cmd, bind_points, offsetof(struct abi_resources, sets), set, bytes.data,
                 MIN(bytes.size_bytes, ABI_MAX_BUFFER_RANGE));
}

/* A range that its offset moves past the buffer's end is cut off there. */
static struct abi_range move_dynamic_buffer(struct vk_device *device, const struct vk_dynamic_buffer *buffer,
                                            uint32_t set, uint32_t offset_bytes)
{
    if (!buffer->data)
        return (struct abi_range){0};
    struct abi_range range = {(uintptr_t)buffer->data + offset_bytes, buffer->size_bytes};
    if (LIKELY(offset_bytes <= buffer->largest_offset_bytes))
        return range;
    const uint32_t excess_bytes = offset_bytes - buffer->largest_offset_bytes;
    range.size_bytes -= MIN(excess_bytes, range.size_bytes);
    if (device->shader_checks)
        vk_fail(device, VK_ERROR_VALIDATION_FAILED,
                "out-of-range dynamic offset: %u, in set %u, moves a range of %u bytes %u past the end of its buffer",
                offset_bytes, set, buffer->size_bytes, excess_bytes);
    return range;
}

static void bind_dynamic_buffers(VkCommandBuffer cmd, uint32_t bind_points, uint32_t index,
                                 const struct vk_descriptors *set, const uint32_t *offsets)
{
    size_t size_bytes = set->layout->dynamic_buffer_count * sizeof(struct abi_range);
    struct abi_range *buffers = exec_stream_copy(vk_cmd_stream(cmd), NULL, size_bytes);
    if (!buffers)
        return;
    for (uint32_t i = 0; i < set->layout->dynamic_buffer_count; i++)
        buffers[i] = move_dynamic_buffer(vk_cmd_from_handle(cmd)->device, &set->dynamic_buffers[i], index, offsets[i]);
    record_range(cmd, bind_points, offsetof(struct abi_resources, dynamic_buffers), index, buffers, size_bytes);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBindDescriptorSets2(VkCommandBuffer cmd, const VkBindDescriptorSetsInfo *info)
{
    uint32_t bind_points = vk_bind_points_of(info->stageFlags), offsets_used = 0;
    for (uint32_t i = 0; i < info->descriptorSetCount; i++) {
        if (!info->pDescriptorSets[i])
            continue;
        const struct vk_descriptors *set = &vk_descriptor_set_from_handle(info->pDescriptorSets[i])->contents;
        vk_cmd_bind_set(cmd, bind_points, info->firstSet + i, (struct abi_span){set->data, set->size_bytes});
        uint32_t dynamic_count = set->layout->dynamic_buffer_count;
        if (dynamic_count && offsets_used + dynamic_count <= info->dynamicOffsetCount)
            bind_dynamic_buffers(cmd, bind_points, info->firstSet + i, set, info->pDynamicOffsets + offsets_used);
        offsets_used += dynamic_count;
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBindDescriptorSets(VkCommandBuffer cmd, VkPipelineBindPoint bind_point,
                                                        VkPipelineLayout layout, uint32_t first, uint32_t count,
                                                        const VkDescriptorSet *sets, uint32_t offset_count,
                                                        const uint32_t *offsets)
{
    const VkBindDescriptorSetsInfo info = {VK_STYPE_VkBindDescriptorSetsInfo,
                                           NULL,
                                           vk_stages_of(bind_point),
                                           layout,
                                           first,
                                           count,
                                           sets,
                                           offset_count,
                                           offsets};
    scoria_CmdBindDescriptorSets2(cmd, &info);
}

void vk_cmd_push_bytes(VkCommandBuffer cmd, uint32_t bind_points, uint32_t offset_bytes, const void *data,
                       size_t size_bytes)
{
    if (offset_bytes < ABI_PUSH_CONSTANT_BYTES)
        record(cmd, bind_points, offsetof(struct abi_resources, push_constants) + offset_bytes, data,
               MIN(size_bytes, ABI_PUSH_CONSTANT_BYTES - offset_bytes));
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdPushConstants2(VkCommandBuffer cmd, const VkPushConstantsInfo *info)
{
    vk_cmd_push_bytes(cmd, vk_bind_points_of(info->stageFlags), info->offset, info->pValues, info->size);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdPushConstants(VkCommandBuffer cmd, VkPipelineLayout layout,
                                                   VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                                                   const void *values)
{
    scoria_CmdPushConstants2(
        cmd, &(VkPushConstantsInfo){VK_STYPE_VkPushConstantsInfo, NULL, layout, stages, offset, size, values});
}

/* Binds a copy of the set that was last pushed here, which earlier commands still use, for the caller to write to.
 * It has no data when the stream has failed, or there is no such set. */
static struct vk_descriptors push_set(VkCommandBuffer cmd, uint64_t bind_point, VkPipelineLayout pipeline_layout,
                                      uint32_t index)
{
    struct vk_set_layout *layout = vk_pipeline_layout_set(pipeline_layout, index);
    if (!layout)
        return (struct vk_descriptors){0};
    struct abi_span *last = &vk_cmd_from_handle(cmd)->now.pushed_sets[bind_point][index];
    const void *kept = last->size_bytes == layout->size_bytes ? last->data : NULL;
    uint8_t *data = exec_stream_copy(vk_cmd_stream(cmd), kept, layout->size_bytes);
    const struct vk_descriptors set = {.layout = layout, .data = data, .size_bytes = data ? layout->size_bytes : 0};
    *last = (struct abi_span){set.data, set.size_bytes};
    vk_descriptors_write_immutable_samplers(&set);
    vk_cmd_bind_set(cmd, 1U << bind_point, index, (struct abi_span){set.data, set.size_bytes});
    return set;
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdPushDescriptorSet2(VkCommandBuffer cmd, const VkPushDescriptorSetInfo *info)
{
    UTIL_FOR_EACH_BIT(bind_point, vk_bind_points_of(info->stageFlags)) {
        const struct vk_descriptors set = push_set(cmd, bind_point, info->layout, info->set);
        for (uint32_t i = 0; set.data && i < info->descriptorWriteCount; i++)
            vk_descriptors_write(&set, &info->pDescriptorWrites[i]);
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdPushDescriptorSet(VkCommandBuffer cmd, VkPipelineBindPoint bind_point,
                                                       VkPipelineLayout layout, uint32_t set, uint32_t count,
                                                       const VkWriteDescriptorSet *writes)
{
    const VkPushDescriptorSetInfo info = {
        VK_STYPE_VkPushDescriptorSetInfo, NULL, vk_stages_of(bind_point), layout, set, count, writes};
    scoria_CmdPushDescriptorSet2(cmd, &info);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdPushDescriptorSetWithTemplate2(VkCommandBuffer cmd,
                                                                    const VkPushDescriptorSetWithTemplateInfo *info)
{
    const struct vk_update_template *template = vk_update_template_from_handle(info->descriptorUpdateTemplate);
    const uint32_t bind_point = util_log2(vk_bind_points_of(vk_stages_of(template->bind_point)));
    const struct vk_descriptors set = push_set(cmd, bind_point, info->layout, info->set);
    if (set.data)
        vk_descriptors_write_template(&set, template, info->pData);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdPushDescriptorSetWithTemplate(VkCommandBuffer cmd,
                                                                   VkDescriptorUpdateTemplate template,
                                                                   VkPipelineLayout layout, uint32_t set,
                                                                   const void *data)
{
    const VkPushDescriptorSetWithTemplateInfo info = {
        VK_STYPE_VkPushDescriptorSetWithTemplateInfo, NULL, template, layout, set, data};
    scoria_CmdPushDescriptorSetWithTemplate2(cmd, &info);
}

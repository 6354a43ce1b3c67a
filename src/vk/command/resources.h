/* What the commands that bind descriptors share. Each changes the struct abi_resources of some bind points. */
#pragma once
#include "vk/command/command_buffer.h"

/* A bit for each enum shader_bind_point that the stages belong to. */
static inline uint32_t vk_bind_points_of(VkShaderStageFlags stages)
{
    uint32_t bind_points = 0;
#define STAGE(name, text, bit, model, point, traits)                                                                   \
    bind_points |= stages & VK_SHADER_STAGE_##bit ? 1U << SHADER_BIND_##point : 0;
#include "compiler/stages.def"
#undef STAGE
    return bind_points;
}

static inline VkShaderStageFlags vk_stages_of(VkPipelineBindPoint bind_point)
{
    const enum shader_bind_point ours = bind_point == VK_PIPELINE_BIND_POINT_GRAPHICS  ? SHADER_BIND_GRAPHICS
                                        : bind_point == VK_PIPELINE_BIND_POINT_COMPUTE ? SHADER_BIND_COMPUTE
                                                                                       : SHADER_BIND_RAYS;
    VkShaderStageFlags stages = 0;
#define STAGE(name, text, bit, model, point, traits) stages |= ours == SHADER_BIND_##point ? VK_SHADER_STAGE_##bit : 0;
#include "compiler/stages.def"
#undef STAGE
    return stages;
}

/* These ignore a set, or bytes of the push constants, past the device's limit. */
void vk_cmd_bind_set(VkCommandBuffer cmd, uint32_t bind_points, uint32_t set, struct abi_span bytes);
void vk_cmd_push_bytes(VkCommandBuffer cmd, uint32_t bind_points, uint32_t offset_bytes, const void *data,
                       size_t size_bytes);

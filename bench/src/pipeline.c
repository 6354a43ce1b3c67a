#include "pipeline.h"

typedef struct {
    VkAttachmentDescription descriptions[MAX_COLORS + 2];
    VkImageView views[MAX_COLORS + 2];
} Attachments;

static VkAttachmentReference attach(Pass *pass, Attachments *list, const Image *image, const VkClearValue *clear)
{
    VkImageLayout layout = format_is_depth(image->desc.format) ? VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL
                                                               : VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
    VkImageLayout final = layout;
    if (image->desc.usage & VK_IMAGE_USAGE_SAMPLED_BIT)
        final = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
    else if (image->desc.usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT)
        final = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;

    uint32_t index = pass->attachment_count++;
    if (clear)
        pass->clears[index] = *clear;
    list->views[index] = image->view;
    list->descriptions[index] = (VkAttachmentDescription){
        .format = image->desc.format,
        .samples = image->desc.samples,
        .loadOp = clear ? VK_ATTACHMENT_LOAD_OP_CLEAR : VK_ATTACHMENT_LOAD_OP_DONT_CARE,
        .storeOp = final == layout ? VK_ATTACHMENT_STORE_OP_DONT_CARE : VK_ATTACHMENT_STORE_OP_STORE,
        .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
        .stencilStoreOp = VK_ATTACHMENT_STORE_OP_DONT_CARE,
        .finalLayout = final,
    };
    return (VkAttachmentReference){index, layout};
}

static VkSubpassDependency full_dependency(uint32_t from, uint32_t to)
{
    const VkPipelineStageFlags inside = VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT;
    const VkPipelineStageFlags outside = inside | VK_PIPELINE_STAGE_TRANSFER_BIT;
    return (VkSubpassDependency){
        .srcSubpass = from,
        .dstSubpass = to,
        .srcStageMask = from == VK_SUBPASS_EXTERNAL ? outside : inside,
        .dstStageMask = to == VK_SUBPASS_EXTERNAL ? outside : inside,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
    };
}

Pass pass_create(Gpu *gpu, PassDesc desc)
{
    const ImageDesc *first = desc.colors[0] ? &desc.colors[0]->desc : &desc.depth->desc;
    Pass pass = {
        .extent = {first->width, first->height},
        .samples = first->samples,
        .has_depth = desc.depth != NULL,
    };
    Attachments list;
    VkAttachmentReference colors[MAX_COLORS], depth, resolve;
    VkClearValue background = {.color = desc.clear};
    for (uint32_t i = 0; i < MAX_COLORS && desc.colors[i]; i++)
        colors[pass.color_count++] = attach(&pass, &list, desc.colors[i], desc.overwrites ? NULL : &background);
    if (desc.depth)
        depth = attach(&pass, &list, desc.depth, &(VkClearValue){.depthStencil = {1, 0}});
    if (desc.resolve)
        resolve = attach(&pass, &list, desc.resolve, NULL);

    VkSubpassDescription subpass = {
        .colorAttachmentCount = pass.color_count,
        .pColorAttachments = colors,
        .pResolveAttachments = desc.resolve ? &resolve : NULL,
        .pDepthStencilAttachment = desc.depth ? &depth : NULL,
    };
    VkSubpassDependency dependencies[] = {full_dependency(VK_SUBPASS_EXTERNAL, 0),
                                          full_dependency(0, VK_SUBPASS_EXTERNAL)};
    VkRenderPassCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
        .attachmentCount = pass.attachment_count,
        .pAttachments = list.descriptions,
        .subpassCount = 1,
        .pSubpasses = &subpass,
        .dependencyCount = COUNT(dependencies),
        .pDependencies = dependencies,
    };
    CHECK(vkCreateRenderPass(gpu->device, &info, NULL, &pass.handle));
    gpu_own(gpu, VK_OBJECT_TYPE_RENDER_PASS, (uint64_t)pass.handle);

    VkFramebufferCreateInfo framebuffer = {
        .sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
        .renderPass = pass.handle,
        .attachmentCount = pass.attachment_count,
        .pAttachments = list.views,
        .width = first->width,
        .height = first->height,
        .layers = 1,
    };
    CHECK(vkCreateFramebuffer(gpu->device, &framebuffer, NULL, &pass.framebuffer));
    gpu_own(gpu, VK_OBJECT_TYPE_FRAMEBUFFER, (uint64_t)pass.framebuffer);
    return pass;
}

void layout_create(Gpu *gpu, const PipelineDesc *desc, VkDescriptorSetLayoutCreateFlags flags, Pipeline *pipeline)
{
    VkDescriptorSetLayoutBinding bindings[MAX_BINDINGS];
    for (uint32_t i = 0; i < MAX_BINDINGS && desc->bindings[i]; i++) {
        bindings[i] = (VkDescriptorSetLayoutBinding){i, desc->bindings[i], 1, pipeline->stages, NULL};
        pipeline->bindings[pipeline->binding_count++] = desc->bindings[i];
    }
    pipeline->array_size = desc->array_size ? desc->array_size : 1;
    if (pipeline->binding_count) {
        bindings[pipeline->binding_count - 1].descriptorCount = pipeline->array_size;
        VkDescriptorSetLayoutCreateInfo set = {
            .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
            .flags = flags,
            .bindingCount = pipeline->binding_count,
            .pBindings = bindings,
        };
        CHECK(vkCreateDescriptorSetLayout(gpu->device, &set, NULL, &pipeline->set_layout));
        gpu_own(gpu, VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, (uint64_t)pipeline->set_layout);
    }
    VkPipelineLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = pipeline->binding_count > 0,
        .pSetLayouts = &pipeline->set_layout,
        .pushConstantRangeCount = desc->push_size > 0,
        .pPushConstantRanges = &(VkPushConstantRange){pipeline->stages, 0, desc->push_size},
    };
    CHECK(vkCreatePipelineLayout(gpu->device, &info, NULL, &pipeline->layout));
    gpu_own(gpu, VK_OBJECT_TYPE_PIPELINE_LAYOUT, (uint64_t)pipeline->layout);
}

VkShaderModule module_create(Gpu *gpu, const Shader *shader)
{
    VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = shader->size,
        .pCode = shader->code,
    };
    VkShaderModule module;
    CHECK(vkCreateShaderModule(gpu->device, &info, NULL, &module));
    gpu_own(gpu, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)module);
    return module;
}

VkPipelineColorBlendAttachmentState blend_state(Blend blend)
{
    static const VkBlendFactor factors[BLEND_COUNT][2] = {
        [BLEND_ALPHA] = {VK_BLEND_FACTOR_SRC_ALPHA, VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA},
        [BLEND_ADD] = {VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE},
        [BLEND_MULTIPLY] = {VK_BLEND_FACTOR_DST_COLOR, VK_BLEND_FACTOR_ZERO},
    };
    return (VkPipelineColorBlendAttachmentState){
        .blendEnable = blend != BLEND_NONE,
        .srcColorBlendFactor = factors[blend][0],
        .dstColorBlendFactor = factors[blend][1],
        .srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE,
        .dstAlphaBlendFactor = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
        .colorWriteMask =
            VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT | VK_COLOR_COMPONENT_B_BIT | VK_COLOR_COMPONENT_A_BIT,
    };
}

static void create_graphics(Gpu *gpu, const PipelineDesc *desc, const VkPipelineShaderStageCreateInfo *stages,
                            uint32_t stage_count, Pipeline *pipeline)
{
    static const VkPrimitiveTopology topologies[] = {
        [DRAW_TRIANGLES] = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
        [DRAW_POINTS] = VK_PRIMITIVE_TOPOLOGY_POINT_LIST,
        [DRAW_QUAD_PATCHES] = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST,
        [DRAW_LINE_STRIP] = VK_PRIMITIVE_TOPOLOGY_LINE_STRIP,
    };
    static const VkDynamicState dynamic_states[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    VkVertexInputAttributeDescription attributes[MAX_ATTRIBUTES];
    uint32_t attribute_count = 0;
    for (uint32_t i = 0, offset = 0; i < MAX_ATTRIBUTES && desc->attributes[i]; i++) {
        attributes[attribute_count++] = (VkVertexInputAttributeDescription){i, 0, desc->attributes[i], offset};
        offset += format_size(desc->attributes[i]);
    }
    VkPipelineColorBlendAttachmentState blends[MAX_COLORS];
    for (uint32_t i = 0; i < MAX_COLORS; i++)
        blends[i] = desc->no_color ? (VkPipelineColorBlendAttachmentState){0} : blend_state(desc->blend);

    VkPipelineVertexInputStateCreateInfo input = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
        .vertexBindingDescriptionCount = attribute_count > 0,
        .pVertexBindingDescriptions = &(VkVertexInputBindingDescription){.stride = desc->stride},
        .vertexAttributeDescriptionCount = attribute_count,
        .pVertexAttributeDescriptions = attributes,
    };
    VkPipelineInputAssemblyStateCreateInfo assembly = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = topologies[desc->primitive],
    };
    VkPipelineTessellationStateCreateInfo tessellation = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
        .patchControlPoints = 4,
    };
    VkPipelineViewportStateCreateInfo viewport = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
        .viewportCount = 1,
        .scissorCount = 1,
    };
    VkPipelineRasterizationStateCreateInfo raster = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
        .cullMode = desc->cull,
        .frontFace = VK_FRONT_FACE_COUNTER_CLOCKWISE,
        .lineWidth = desc->line_width ? desc->line_width : 1,
    };
    VkPipelineMultisampleStateCreateInfo multisample = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = desc->pass->samples,
    };
    VkPipelineDepthStencilStateCreateInfo depth = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
        .depthTestEnable = desc->pass->has_depth,
        .depthWriteEnable = desc->pass->has_depth,
        .depthCompareOp = VK_COMPARE_OP_LESS,
    };
    VkPipelineColorBlendStateCreateInfo blend = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = desc->pass->color_count,
        .pAttachments = blends,
    };
    VkPipelineDynamicStateCreateInfo dynamic = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
        .dynamicStateCount = COUNT(dynamic_states),
        .pDynamicStates = dynamic_states,
    };
    VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .stageCount = stage_count,
        .pStages = stages,
        .pVertexInputState = &input,
        .pInputAssemblyState = &assembly,
        .pTessellationState = desc->tess_control ? &tessellation : NULL,
        .pViewportState = &viewport,
        .pRasterizationState = &raster,
        .pMultisampleState = &multisample,
        .pDepthStencilState = desc->tests ? desc->tests : &depth,
        .pColorBlendState = &blend,
        .pDynamicState = &dynamic,
        .layout = pipeline->layout,
        .renderPass = desc->pass->handle,
    };
    CHECK(vkCreateGraphicsPipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline->handle));
}

VkSpecializationInfo specialization_of(const PipelineDesc *desc, VkSpecializationMapEntry entries[MAX_CONSTANTS])
{
    for (uint32_t i = 0; i < MAX_CONSTANTS; i++)
        entries[i] = (VkSpecializationMapEntry){i, i * sizeof(Constant), sizeof(Constant)};
    return (VkSpecializationInfo){desc->constant_count, entries, desc->constant_count * sizeof(Constant),
                                  desc->constants};
}

Pipeline pipeline_create(Gpu *gpu, PipelineDesc desc)
{
    Pipeline pipeline = {
        .bind_point = desc.compute ? VK_PIPELINE_BIND_POINT_COMPUTE : VK_PIPELINE_BIND_POINT_GRAPHICS,
        .push_size = desc.push_size,
    };
    VkSpecializationMapEntry entries[MAX_CONSTANTS];
    VkSpecializationInfo specialization = specialization_of(&desc, entries);

    /* In the order of VkShaderStageFlagBits. */
    const Shader *shaders[] = {desc.vertex,   desc.tess_control, desc.tess_eval, desc.geometry,
                               desc.fragment, desc.compute,      desc.task,      desc.mesh};
    VkPipelineShaderStageCreateInfo stages[COUNT(shaders)];
    uint32_t stage_count = 0;
    for (uint32_t i = 0; i < COUNT(shaders); i++) {
        if (!shaders[i])
            continue;
        pipeline.stages |= 1u << i;
        stages[stage_count++] = (VkPipelineShaderStageCreateInfo){
            .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
            .stage = 1u << i,
            .module = module_create(gpu, shaders[i]),
            .pName = "main",
            .pSpecializationInfo = desc.constant_count ? &specialization : NULL,
        };
    }
    layout_create(gpu, &desc, 0, &pipeline);

    if (desc.compute) {
        VkComputePipelineCreateInfo info = {
            .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
            .stage = stages[0],
            .layout = pipeline.layout,
        };
        CHECK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline.handle));
    } else {
        create_graphics(gpu, &desc, stages, stage_count, &pipeline);
    }
    gpu_own(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline.handle);
    return pipeline;
}

static VkDescriptorSet allocate_set(Gpu *gpu, const Pipeline *pipeline)
{
    VkDescriptorPoolSize sizes[MAX_BINDINGS];
    for (uint32_t i = 0; i < pipeline->binding_count; i++)
        sizes[i] =
            (VkDescriptorPoolSize){pipeline->bindings[i], i + 1 == pipeline->binding_count ? pipeline->array_size : 1};
    VkDescriptorPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = 1,
        .poolSizeCount = pipeline->binding_count,
        .pPoolSizes = sizes,
    };
    VkDescriptorSetAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorSetCount = 1,
        .pSetLayouts = &pipeline->set_layout,
    };
    CHECK(vkCreateDescriptorPool(gpu->device, &pool, NULL, &info.descriptorPool));
    gpu_own(gpu, VK_OBJECT_TYPE_DESCRIPTOR_POOL, (uint64_t)info.descriptorPool);
    VkDescriptorSet set;
    CHECK(vkAllocateDescriptorSets(gpu->device, &info, &set));
    return set;
}

VkDescriptorSet set_create(Gpu *gpu, const Pipeline *pipeline, const Binding *bindings)
{
    VkDescriptorSet set = allocate_set(gpu, pipeline);
    uint32_t last = pipeline->binding_count - 1;
    for (uint32_t i = 0; i < last + pipeline->array_size; i++) {
        const Binding *binding = &bindings[i];
        uint32_t number = i < last ? i : last;
        VkDescriptorBufferInfo buffer;
        VkDescriptorImageInfo image;
        VkWriteDescriptorSet write = {
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstSet = set,
            .dstBinding = number,
            .dstArrayElement = i - number,
            .descriptorCount = 1,
            .descriptorType = pipeline->bindings[number],
        };
        const VkWriteDescriptorSetAccelerationStructureKHR structure = {
            VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, NULL, 1, &binding->structure};
        if (binding->structure) {
            write.pNext = &structure;
        } else if (binding->buffer) {
            buffer = (VkDescriptorBufferInfo){binding->buffer->handle, 0, VK_WHOLE_SIZE};
            write.pBufferInfo = &buffer;
        } else {
            VkImageLayout layout =
                binding->sampler ? VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL : VK_IMAGE_LAYOUT_GENERAL;
            image = (VkDescriptorImageInfo){binding->sampler, binding->image->view, layout};
            write.pImageInfo = &image;
        }
        vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
    }
    return set;
}

void cmd_begin_pass(VkCommandBuffer cmd, const Pass *pass)
{
    VkRenderPassBeginInfo begin = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
        .renderPass = pass->handle,
        .framebuffer = pass->framebuffer,
        .renderArea = {.extent = pass->extent},
        .clearValueCount = pass->attachment_count,
        .pClearValues = pass->clears,
    };
    vkCmdBeginRenderPass(cmd, &begin, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdSetViewport(cmd, 0, 1, &(VkViewport){0, 0, pass->extent.width, pass->extent.height, 0, 1});
    vkCmdSetScissor(cmd, 0, 1, &begin.renderArea);
}

void cmd_bind(VkCommandBuffer cmd, const Pipeline *pipeline, VkDescriptorSet set)
{
    vkCmdBindPipeline(cmd, pipeline->bind_point, pipeline->handle);
    if (set)
        cmd_bind_set(cmd, pipeline, set);
}

void cmd_bind_set(VkCommandBuffer cmd, const Pipeline *pipeline, VkDescriptorSet set)
{
    vkCmdBindDescriptorSets(cmd, pipeline->bind_point, pipeline->layout, 0, 1, &set, 0, NULL);
}

void cmd_bind_vertices(VkCommandBuffer cmd, const Buffer *vertices)
{
    vkCmdBindVertexBuffers(cmd, 0, 1, &vertices->handle, &(VkDeviceSize){0});
}

void cmd_push(VkCommandBuffer cmd, const Pipeline *pipeline, const void *constants)
{
    vkCmdPushConstants(cmd, pipeline->layout, pipeline->stages, 0, pipeline->push_size, constants);
}

void cmd_fullscreen_pass(VkCommandBuffer cmd, const Pass *pass, const Pipeline *pipeline, VkDescriptorSet set,
                         const void *constants)
{
    cmd_begin_pass(cmd, pass);
    cmd_bind(cmd, pipeline, set);
    if (constants)
        cmd_push(cmd, pipeline, constants);
    vkCmdDraw(cmd, 3, 1, 0, 0);
    vkCmdEndRenderPass(cmd);
}

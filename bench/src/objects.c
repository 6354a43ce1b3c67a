#include "objects.h"

#define HOLDS_DESCRIPTORS                                                                                              \
    (VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT | VK_BUFFER_USAGE_SAMPLER_DESCRIPTOR_BUFFER_BIT_EXT |          \
     VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT)

static const VkShaderStageFlagBits stages[] = {VK_SHADER_STAGE_VERTEX_BIT, VK_SHADER_STAGE_FRAGMENT_BIT};

Objects objects_create(Gpu *gpu, PipelineDesc desc, uint32_t set_count)
{
    Objects objects = {
#define LOAD(name) .name = (PFN_vk##name)vkGetDeviceProcAddr(gpu->device, "vk" #name),
        OBJECT_COMMANDS(LOAD)
#undef LOAD
            .desc = desc,
        .layout = {.stages = stages[0] | stages[1], .push_size = desc.push_size},
        .sizes = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT},
    };
    VkPhysicalDeviceProperties2 properties = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &objects.sizes};
    vkGetPhysicalDeviceProperties2(gpu->physical, &properties);
    layout_create(gpu, &desc, VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT, &objects.layout);
    objects.GetDescriptorSetLayoutSizeEXT(gpu->device, objects.layout.set_layout, &objects.set_size);
    const VkDeviceSize alignment = objects.sizes.descriptorBufferOffsetAlignment;
    objects.set_size = (objects.set_size + alignment - 1) / alignment * alignment;
    objects.descriptors = buffer_create(gpu, set_count * objects.set_size, HOLDS_DESCRIPTORS, NULL);
    return objects;
}

Program program_create(Gpu *gpu, const Objects *objects, PipelineDesc desc)
{
    Program program = {.cull = desc.cull, .blend = desc.blend};
    VkSpecializationMapEntry entries[MAX_CONSTANTS];
    VkSpecializationInfo specialization = specialization_of(&desc, entries);
    VkPushConstantRange push = {objects->layout.stages, 0, objects->layout.push_size};
    for (uint32_t i = 0; i < COUNT(stages); i++) {
        const Shader *shader = i ? desc.fragment : desc.vertex;
        VkShaderCreateInfoEXT info = {
            .sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
            .stage = stages[i],
            .nextStage = i ? 0 : stages[1],
            .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
            .codeSize = shader->size,
            .pCode = shader->code,
            .pName = "main",
            .setLayoutCount = 1,
            .pSetLayouts = &objects->layout.set_layout,
            .pushConstantRangeCount = push.size > 0,
            .pPushConstantRanges = &push,
            .pSpecializationInfo = desc.constant_count ? &specialization : NULL,
        };
        CHECK(objects->CreateShadersEXT(gpu->device, 1, &info, NULL, &program.shaders[i]));
        gpu_own(gpu, VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)program.shaders[i]);
    }
    return program;
}

void objects_write_set(Gpu *gpu, const Objects *objects, uint32_t set, const Binding *bindings)
{
    for (uint32_t i = 0; i < objects->layout.binding_count; i++) {
        const Binding *binding = &bindings[i];
        VkDescriptorGetInfoEXT info = {VK_STRUCTURE_TYPE_DESCRIPTOR_GET_INFO_EXT, NULL, objects->layout.bindings[i]};
        VkDescriptorAddressInfoEXT buffer = {VK_STRUCTURE_TYPE_DESCRIPTOR_ADDRESS_INFO_EXT};
        VkDescriptorImageInfo image = {binding->sampler, .imageLayout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
        if (binding->buffer) {
            buffer.address = binding->buffer->address;
            buffer.range = binding->buffer->size;
            info.data.pUniformBuffer = &buffer;
        } else {
            image.imageView = binding->image->view;
            info.data.pCombinedImageSampler = &image;
        }
        VkDeviceSize offset;
        objects->GetDescriptorSetLayoutBindingOffsetEXT(gpu->device, objects->layout.set_layout, i, &offset);
        size_t size = binding->buffer ? objects->sizes.uniformBufferDescriptorSize
                                      : objects->sizes.combinedImageSamplerDescriptorSize;
        objects->GetDescriptorEXT(gpu->device, &info, size,
                                  (char *)objects->descriptors.data + set * objects->set_size + offset);
    }
}

static void set_shared_state(VkCommandBuffer cmd, const Objects *objects, VkRect2D area)
{
    const PipelineDesc *desc = &objects->desc;
    VkVertexInputBindingDescription2EXT binding = {VK_STRUCTURE_TYPE_VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT,
                                                   .stride = desc->stride, .divisor = 1};
    VkVertexInputAttributeDescription2EXT attributes[MAX_ATTRIBUTES];
    uint32_t count = 0;
    for (uint32_t offset = 0; count < MAX_ATTRIBUTES && desc->attributes[count]; count++) {
        attributes[count] =
            (VkVertexInputAttributeDescription2EXT){VK_STRUCTURE_TYPE_VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT,
                                                    NULL,
                                                    count,
                                                    0,
                                                    desc->attributes[count],
                                                    offset};
        offset += format_size(desc->attributes[count]);
    }
    objects->CmdSetVertexInputEXT(cmd, 1, &binding, count, attributes);
    vkCmdSetPrimitiveTopology(cmd, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST);
    vkCmdSetPrimitiveRestartEnable(cmd, false);
    vkCmdSetViewportWithCount(cmd, 1, &(VkViewport){0, 0, area.extent.width, area.extent.height, 0, 1});
    vkCmdSetScissorWithCount(cmd, 1, &area);
    vkCmdSetRasterizerDiscardEnable(cmd, false);
    objects->CmdSetPolygonModeEXT(cmd, VK_POLYGON_MODE_FILL);
    vkCmdSetFrontFace(cmd, VK_FRONT_FACE_COUNTER_CLOCKWISE);
    vkCmdSetDepthBiasEnable(cmd, false);
    objects->CmdSetRasterizationSamplesEXT(cmd, VK_SAMPLE_COUNT_1_BIT);
    objects->CmdSetSampleMaskEXT(cmd, VK_SAMPLE_COUNT_1_BIT, &(VkSampleMask){1});
    objects->CmdSetAlphaToCoverageEnableEXT(cmd, false);
    vkCmdSetDepthTestEnable(cmd, true);
    vkCmdSetDepthWriteEnable(cmd, true);
    vkCmdSetDepthCompareOp(cmd, VK_COMPARE_OP_LESS);
    vkCmdSetStencilTestEnable(cmd, false);
}

void cmd_begin_objects(VkCommandBuffer cmd, const Objects *objects, const Image *color, const Image *depth,
                       VkClearColorValue clear)
{
    const VkImageLayout layout = VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL;
    cmd_transition(cmd, color, 0, 1, VK_IMAGE_LAYOUT_UNDEFINED, layout);
    cmd_transition(cmd, depth, 0, 1, VK_IMAGE_LAYOUT_UNDEFINED, layout);
    VkRenderingAttachmentInfo attachments[] = {
        {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, NULL, color->view, layout, .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
         .clearValue.color = clear},
        {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, NULL, depth->view, layout, .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
         .storeOp = VK_ATTACHMENT_STORE_OP_DONT_CARE, .clearValue.depthStencil = {1, 0}},
    };
    VkRenderingInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
        .renderArea.extent = {color->desc.width, color->desc.height},
        .layerCount = 1,
        .colorAttachmentCount = 1,
        .pColorAttachments = &attachments[0],
        .pDepthAttachment = &attachments[1],
    };
    vkCmdBeginRendering(cmd, &info);
    set_shared_state(cmd, objects, info.renderArea);
    VkDescriptorBufferBindingInfoEXT buffer = {VK_STRUCTURE_TYPE_DESCRIPTOR_BUFFER_BINDING_INFO_EXT, NULL,
                                               objects->descriptors.address, HOLDS_DESCRIPTORS};
    objects->CmdBindDescriptorBuffersEXT(cmd, 1, &buffer);
}

void cmd_end_objects(VkCommandBuffer cmd, const Image *color)
{
    vkCmdEndRendering(cmd);
    cmd_transition(cmd, color, 0, 1, VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
}

void cmd_bind_program(VkCommandBuffer cmd, const Objects *objects, const Program *program)
{
    VkPipelineColorBlendAttachmentState blend = blend_state(program->blend);
    VkColorBlendEquationEXT equation = {blend.srcColorBlendFactor, blend.dstColorBlendFactor, blend.colorBlendOp,
                                        blend.srcAlphaBlendFactor, blend.dstAlphaBlendFactor, blend.alphaBlendOp};
    objects->CmdBindShadersEXT(cmd, COUNT(stages), stages, program->shaders);
    vkCmdSetCullMode(cmd, program->cull);
    objects->CmdSetColorBlendEnableEXT(cmd, 0, 1, &blend.blendEnable);
    objects->CmdSetColorBlendEquationEXT(cmd, 0, 1, &equation);
    objects->CmdSetColorWriteMaskEXT(cmd, 0, 1, &blend.colorWriteMask);
}

void cmd_choose_set(VkCommandBuffer cmd, const Objects *objects, uint32_t set)
{
    objects->CmdSetDescriptorBufferOffsetsEXT(cmd, VK_PIPELINE_BIND_POINT_GRAPHICS, objects->layout.layout, 0, 1,
                                              &(uint32_t){0}, &(VkDeviceSize){set * objects->set_size});
}

/* Shader objects and a descriptor buffer, in place of pipelines and sets. They need FEATURE_OBJECTS. */
#pragma once

#include "pipeline.h"

/* clang-format off */
#define OBJECT_COMMANDS(X)                                                                                             \
    X(CreateShadersEXT) X(CmdBindShadersEXT) X(CmdSetVertexInputEXT) X(CmdSetPolygonModeEXT)                           \
    X(CmdSetRasterizationSamplesEXT) X(CmdSetSampleMaskEXT) X(CmdSetAlphaToCoverageEnableEXT)                          \
    X(CmdSetColorBlendEnableEXT) X(CmdSetColorBlendEquationEXT) X(CmdSetColorWriteMaskEXT)                             \
    X(GetDescriptorSetLayoutSizeEXT) X(GetDescriptorSetLayoutBindingOffsetEXT) X(GetDescriptorEXT)                     \
    X(CmdBindDescriptorBuffersEXT) X(CmdSetDescriptorBufferOffsetsEXT)
/* clang-format on */

/* What all programs of a scene share. Their sets lie one after another in one buffer. */
typedef struct {
#define MEMBER(name) PFN_vk##name name;
    OBJECT_COMMANDS(MEMBER)
#undef MEMBER
    PipelineDesc desc;
    Pipeline layout; /* without a handle */
    Buffer descriptors;
    VkDeviceSize set_size;
    VkPhysicalDeviceDescriptorBufferPropertiesEXT sizes;
} Objects;

/* A vertex and a fragment shader, and the state that differs between the programs of a scene. */
typedef struct {
    VkShaderEXT shaders[2];
    VkCullModeFlags cull;
    Blend blend;
} Program;

/* Takes the bindings, push constants and vertex input from `desc`. */
Objects objects_create(Gpu *gpu, PipelineDesc desc, uint32_t set_count);
Program program_create(Gpu *gpu, const Objects *objects, PipelineDesc desc);
/* `bindings` has one entry for each descriptor: a uniform buffer or a texture. */
void objects_write_set(Gpu *gpu, const Objects *objects, uint32_t set, const Binding *bindings);

/* A pass that clears both attachments, with all the state set that programs share. It leaves `color` ready to copy. */
void cmd_begin_objects(VkCommandBuffer cmd, const Objects *objects, const Image *color, const Image *depth,
                       VkClearColorValue clear);
void cmd_end_objects(VkCommandBuffer cmd, const Image *color);
void cmd_bind_program(VkCommandBuffer cmd, const Objects *objects, const Program *program);
void cmd_choose_set(VkCommandBuffer cmd, const Objects *objects, uint32_t set);

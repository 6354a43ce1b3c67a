/* Render passes, pipelines and descriptor sets. The Gpu owns them all. */
#pragma once

#include "resource.h"

enum { MAX_COLORS = 3, MAX_BINDINGS = 6, MAX_ATTRIBUTES = 8, MAX_CONSTANTS = 4 };

#define BIND_UNIFORMS VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
#define BIND_BUFFER VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
#define BIND_TEXTURE VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER
#define BIND_IMAGE VK_DESCRIPTOR_TYPE_STORAGE_IMAGE
#define BIND_STRUCTURE VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR

typedef struct {
    const uint32_t *code;
    size_t size;
} Shader;

/* One subpass. An attachment ends up ready for sampling or for copying if its usage allows that,
 * and is discarded otherwise. */
typedef struct {
    const Image *colors[MAX_COLORS];
    const Image *depth;
    const Image *resolve; /* of the only colour attachment */
    VkClearColorValue clear;
    bool overwrites; /* every pixel is drawn, so colour is not cleared */
} PassDesc;

typedef struct {
    VkRenderPass handle;
    VkFramebuffer framebuffer;
    VkExtent2D extent;
    VkSampleCountFlagBits samples;
    uint32_t color_count, attachment_count;
    bool has_depth;
    VkClearValue clears[MAX_COLORS + 2];
} Pass;

typedef enum { BLEND_NONE, BLEND_ALPHA, BLEND_ADD, BLEND_MULTIPLY, BLEND_COUNT } Blend;
typedef enum { DRAW_TRIANGLES, DRAW_POINTS, DRAW_QUAD_PATCHES, DRAW_LINE_STRIP } Primitive;

typedef union {
    uint32_t u;
    float f;
} Constant;

/* Either `compute`, or `pass` and its stages. Arrays end at their first zero. */
typedef struct {
    const Shader *compute, *vertex, *tess_control, *tess_eval, *geometry, *fragment, *task, *mesh;
    Constant constants[MAX_CONSTANTS]; /* specialization constants, by id */
    uint32_t constant_count;
    VkDescriptorType bindings[MAX_BINDINGS];
    uint32_t array_size; /* of the last binding, which holds images; 0 means 1 */
    uint32_t push_size;
    const Pass *pass;
    VkFormat attributes[MAX_ATTRIBUTES]; /* interleaved and tightly packed */
    uint32_t stride;
    Primitive primitive;
    VkCullModeFlags cull;
    Blend blend;
    bool no_color;
    float line_width;                                   /* 0 means 1 */
    const VkPipelineDepthStencilStateCreateInfo *tests; /* in place of the usual depth test */
} PipelineDesc;

typedef struct {
    VkPipeline handle;
    VkPipelineLayout layout;
    VkDescriptorSetLayout set_layout;
    VkPipelineBindPoint bind_point;
    VkShaderStageFlags stages;
    VkDescriptorType bindings[MAX_BINDINGS];
    uint32_t binding_count, array_size, push_size;
} Pipeline;

typedef struct {
    const Buffer *buffer;
    const Image *image;
    VkSampler sampler;
    VkAccelerationStructureKHR structure;
} Binding;

Pass pass_create(Gpu *gpu, PassDesc desc);
Pipeline pipeline_create(Gpu *gpu, PipelineDesc desc);
/* `bindings` has one entry for each of the pipeline's descriptors. */
VkDescriptorSet set_create(Gpu *gpu, const Pipeline *pipeline, const Binding *bindings);

/* What shader objects share with pipelines. The first fills in the layouts for the stages that `pipeline` has. */
void layout_create(Gpu *gpu, const PipelineDesc *desc, VkDescriptorSetLayoutCreateFlags flags, Pipeline *pipeline);
VkSpecializationInfo specialization_of(const PipelineDesc *desc, VkSpecializationMapEntry entries[MAX_CONSTANTS]);
VkShaderModule module_create(Gpu *gpu, const Shader *shader);
VkPipelineColorBlendAttachmentState blend_state(Blend blend);

/* Also sets the viewport and scissor to the whole target. */
void cmd_begin_pass(VkCommandBuffer cmd, const Pass *pass);
/* `set` may be null. */
void cmd_bind(VkCommandBuffer cmd, const Pipeline *pipeline, VkDescriptorSet set);
void cmd_bind_set(VkCommandBuffer cmd, const Pipeline *pipeline, VkDescriptorSet set);
void cmd_bind_vertices(VkCommandBuffer cmd, const Buffer *vertices);
void cmd_push(VkCommandBuffer cmd, const Pipeline *pipeline, const void *constants);
/* A whole pass that draws one screen-filling triangle. `set` and `constants` may be null. */
void cmd_fullscreen_pass(VkCommandBuffer cmd, const Pass *pass, const Pipeline *pipeline, VkDescriptorSet set,
                         const void *constants);

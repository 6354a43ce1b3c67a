/* A scene in which every piece of graphics state can matter, and the ways to give the driver that state. */
#pragma once
#include "harness/inputs.h"

enum { SCENE_SIDE = 48, SCENE_COLORS = 2, SCENE_STAGES = 5, SCENE_INDICES = 36, SCENE_MAX_DYNAMIC = 80 };

/* Plain values, so that a copy stands alone. */
struct scene_settings {
    bool tessellates, has_geometry;
    VkVertexInputBindingDescription binding;
    VkVertexInputAttributeDescription attributes[2];
    VkPipelineInputAssemblyStateCreateInfo assembly;
    uint32_t patch_control_points;
    VkTessellationDomainOrigin origin;
    uint32_t viewport_count;
    VkViewport viewports[2];
    VkRect2D scissors[2];
    VkBool32 negative_one_to_one;
    VkPipelineRasterizationStateCreateInfo raster;
    VkDepthBiasRepresentationInfoEXT bias;
    VkPipelineRasterizationLineStateCreateInfo line;
    VkProvokingVertexModeEXT provoking;
    uint32_t stream;
    bool chooses_depth_clip;
    VkBool32 depth_clip;
    VkPipelineRasterizationConservativeStateCreateInfoEXT conservative;
    VkExtent2D shading_rate;
    VkPipelineMultisampleStateCreateInfo multisample;
    VkSampleMask sample_mask;
    VkBool32 moves_samples;
    VkSampleLocationEXT sample_locations[4];
    VkPipelineDepthStencilStateCreateInfo depth;
    VkPipelineColorBlendStateCreateInfo blend;
    VkPipelineColorBlendAttachmentState colors[SCENE_COLORS];
    VkPipelineColorBlendAdvancedStateCreateInfoEXT advanced;
    VkBool32 writes_color[SCENE_COLORS];
    bool has_no_format[SCENE_COLORS + 2]; /* Depth and stencil come last. */
    uint32_t locations[SCENE_COLORS];
    bool feedback_loop;
};

struct scene_dynamic {
    uint32_t count;
    VkDynamicState states[SCENE_MAX_DYNAMIC];
};

struct scene {
    struct test *test;
    struct test_layout layout;
    struct test_buffer *vertices, *indices;
    struct test_target *targets[2]; /* With one sample, and with four. */
    struct test_target *target;     /* Of the pass that is being recorded. */
    VkPipelineShaderStageCreateInfo stages[SCENE_STAGES];
    struct test_spirv spirv[SCENE_STAGES];
};

struct scene *scene_new(struct test *t);
struct scene_settings scene_defaults(void);
bool scene_blends_advanced(const struct scene_settings *settings);
VkSampleLocationsInfoEXT scene_sample_locations(const struct scene_settings *settings);
bool scene_has_stage(const struct scene_settings *settings, VkShaderStageFlagBits stage);

/* `dynamic` may be NULL. */
VkGraphicsPipelineCreateInfo *scene_pipeline_info(const struct scene *scene, const struct scene_settings *settings,
                                                  const struct scene_dynamic *dynamic);
VkPipeline scene_create(const struct scene *scene, const VkGraphicsPipelineCreateInfo *info);
void scene_bind(const struct scene *scene, const struct scene_settings *settings, const struct scene_dynamic *dynamic);
/* The create info of the shader object for one of the scene's stages. */
VkShaderCreateInfoEXT scene_shader_info(const struct scene *scene, uint32_t index);
VkShaderEXT scene_create_shader(const struct scene *scene, const VkShaderCreateInfoEXT *info);
/* Binds those of the shaders that the settings ask for, and sets all state. */
void scene_bind_shaders(const struct scene *scene, const struct scene_settings *settings,
                        const VkShaderEXT shaders[SCENE_STAGES]);
/* Calls the command of each dynamic state, with the settings' values. */
void scene_set(const struct scene *scene, const struct scene_settings *settings, const struct scene_dynamic *dynamic);

void scene_bind_buffers(const struct scene *scene, const struct scene_settings *settings);
/* Begins a pass, clears its attachments and binds the buffers. */
void scene_begin(struct scene *scene, const struct scene_settings *settings);
void scene_clear(const struct scene *scene);
void scene_draw(const struct scene *scene, const struct scene_settings *settings);
/* Ends the pass, and returns a hash of all that it left in the attachments. */
uint64_t scene_end(struct scene *scene);
/* All three, with one pipeline in which nothing is dynamic. */
uint64_t scene_picture(struct scene *scene, const struct scene_settings *settings);

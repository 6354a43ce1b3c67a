/* Pipelines and shader objects. Either is some shaders, lowered once without regard to state, and the rows of state
 * that it includes; a library is a pipeline with fewer of both. Creating or linking one compiles nothing, and how it
 * was made makes no difference to the code that runs. */
#pragma once
#include "exec/commands.h"
#include "vk/pipeline/stage.h"

/* The four subsets of a graphics pipeline that a library can have. */
enum {
    VK_SUBSET_INPUT = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT,
    VK_SUBSET_GEOMETRY = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT,
    VK_SUBSET_FRAGMENT = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT,
    VK_SUBSET_OUTPUT = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT,
};

/* Graphics state as a pipeline or a library gives it. */
struct vk_static_state {
    struct state_graphics values;
    uint64_t dynamic_rows;
    uint32_t given_groups; /* enum state_group. The others have their default values. */
    bool tessellates, has_meshes;
};

struct vk_ray_pipeline {
    struct exec_ray_pipeline exec; /* It has a reference to each shader. Its own come before its libraries'. */
    struct exec_ray_group *groups; /* As the application counts them. */
};

struct vk_pipeline {
    struct vk_object object;
    struct exec_cmd_bind_shaders bind; /* It has a reference to each shader. */
    struct vk_ray_pipeline *rays;      /* NULL but in a ray pipeline. */
    struct vk_static_state graphics[]; /* One, in a graphics pipeline. */
};

struct vk_shader_object {
    struct vk_object object;
    struct exec_cmd_bind_shaders bind; /* It has a reference to its shader. */
};

VK_DEFINE_CASTS(vk_pipeline, VkPipeline)
VK_DEFINE_CASTS(vk_shader_object, VkShaderEXT)

/* Adds what a library gives. */
void vk_static_state_link(struct vk_static_state *state, const struct vk_static_state *library);
/* Then adds the subsets that `info` describes, and reads nothing of it that Vulkan says to ignore. */
void vk_static_state_read(struct vk_static_state *state, const VkGraphicsPipelineCreateInfo *info,
                          VkPipelineCreateFlags2 flags, VkGraphicsPipelineLibraryFlagsEXT subsets);
/* The rows that a complete pipeline includes. */
uint64_t vk_static_state_rows(const struct vk_static_state *state);

/* Its shaders, among which some may be NULL. */
static inline struct program_shader *const *vk_pipeline_shaders(const struct vk_pipeline *pipeline, uint32_t *count)
{
    *count = pipeline->rays ? pipeline->rays->exec.shader_count : SHADER_STAGE_COUNT;
    return pipeline->rays ? pipeline->rays->exec.shaders : pipeline->bind.shaders;
}

struct vk_stage_order;
/* Lowers the stages that are wanted, or all without `is_wanted`, or takes the binaries that stand in for them; hands
 * each shader to `take` with its reference; and fills in the creation feedback. */
struct vk_stage_list {
    const VkPipelineShaderStageCreateInfo *infos;
    uint32_t count;
    bool (*is_wanted)(const void *context, const VkPipelineShaderStageCreateInfo *info);
    const void *context;
    void (*take)(struct vk_pipeline *pipeline, uint32_t index, struct program_shader *shader);
};
MUST_USE VkResult vk_pipeline_add_stages(const struct vk_stage_order *order, const struct vk_stage_list *stages,
                                         struct vk_pipeline *pipeline);
MUST_USE VkResult vk_ray_pipeline_digest(struct vk_device *device, const VkRayTracingPipelineCreateInfoKHR *info,
                                         struct util_digest *digest);

/* Mixes into `digest` the shaders that a create info of any kind would give. */
MUST_USE VkResult vk_pipeline_digest(struct vk_device *device, const void *create_info, struct util_digest *digest);
struct program_shader *vk_pipeline_binary_shader(VkPipelineBinaryKHR binary);

/* These are shared with the commands that set the same state. `chain` may have the bias's representation. */
uint32_t vk_depth_bias_unit(const void *chain);
struct state_shading_rate vk_shading_rate(VkExtent2D size, const VkFragmentShadingRateCombinerOpKHR combiners[2]);
void vk_sample_locations(uint8_t locations[ABI_MAX_SAMPLES], const VkSampleLocationsInfoEXT *info);
uint8_t vk_advanced_blend(bool source_premultiplied, bool destination_premultiplied, VkBlendOverlapEXT overlap);
uint8_t vk_unwritten_colors(uint32_t count, const VkBool32 *enables);
void vk_set_vertex_binding(struct state_vertex_input *input, const VkVertexInputBindingDescription *binding);
void vk_set_vertex_attribute(struct state_vertex_input *input, const VkVertexInputAttributeDescription *attribute);

#include "scene.h"

enum { VERTEX_COUNT = 512, VERTEX_BYTES = 32 };
static const VkFormat color_format = VK_FORMAT_R8G8B8A8_UNORM;
static const VkFormat depth_format = VK_FORMAT_D32_SFLOAT_S8_UINT;

static const struct {
    VkShaderStageFlagBits stage;
    VkShaderStageFlags next;
    const char *source;
} sources[SCENE_STAGES] = {
    {VK_SHADER_STAGE_VERTEX_BIT, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT | VK_SHADER_STAGE_GEOMETRY_BIT | VK_SHADER_STAGE_FRAGMENT_BIT, GLSL(
        layout(location = 0) in vec4 position;
        layout(location = 1) in vec4 color;
        layout(location = 0) out vec4 smoothly;
        layout(location = 1) out vec4 flatly;
        void main() {
            gl_Position = vec4(position.xy * 2.4 - 1.2, position.z * 1.5 - 0.25, 1);
            gl_PointSize = 3;
            smoothly = flatly = color;
        })},
    {VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, GLSL(
        layout(vertices = 3) out;
        void main() {
            gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
            gl_TessLevelOuter = float[](2, 2, 2, 2);
            gl_TessLevelInner = float[](2, 2);
        })},
    {VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, VK_SHADER_STAGE_FRAGMENT_BIT, GLSL(
        layout(triangles, equal_spacing, ccw) in;
        layout(location = 0) out vec4 smoothly;
        layout(location = 1) out vec4 flatly;
        void main() {
            gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord;
            smoothly = flatly = vec4(gl_TessCoord, 1);
        })},
    {VK_SHADER_STAGE_GEOMETRY_BIT, VK_SHADER_STAGE_FRAGMENT_BIT, GLSL(
        layout(triangles) in;
        layout(triangle_strip, max_vertices = 3) out;
        layout(push_constant) uniform P { int viewport_count; };
        layout(location = 0) out vec4 smoothly;
        layout(location = 1) out vec4 flatly;
        void main() {
            for (int i = 0; i < 3; i++) {
                gl_Position = smoothly = flatly = gl_in[i].gl_Position;
                gl_ViewportIndex = gl_PrimitiveIDIn % viewport_count;
                EmitVertex();
            }
        })},
    {VK_SHADER_STAGE_FRAGMENT_BIT, 0, GLSL(
        layout(location = 0) in vec4 smoothly;
        layout(location = 1) flat in vec4 flatly;
        layout(location = 0) out vec4 first;
        layout(location = 1) out vec4 second;
        void main() {
            first = fract(smoothly * 7);
            second = flatly;
        })},
};

static struct test_target *target_new(struct test *t, VkSampleCountFlagBits samples)
{
    struct test_image_desc desc = {color_format, SCENE_SIDE, SCENE_SIDE, .samples = samples};
    struct test_target *target = test_target_with(t, &desc);
    target->colors[1] = test_image_new(t, &desc);
    desc.format = depth_format;
    desc.flags = VK_IMAGE_CREATE_SAMPLE_LOCATIONS_COMPATIBLE_DEPTH_BIT_EXT;
    target->depth_stencil = test_image_new(t, &desc);
    return target;
}

/* The same vertices for any seed, since each piece of state must be seen to matter. */
struct scene *scene_new(struct test *t)
{
    struct scene *scene = test_alloc(t, sizeof(*scene));
    *scene = (struct scene){t, test_layout_new(t, (struct test_binding[TEST_MAX_BINDINGS]){{0}}),
                            .targets = {target_new(t, VK_SAMPLE_COUNT_1_BIT), target_new(t, VK_SAMPLE_COUNT_4_BIT)}};
    float vertices[VERTEX_COUNT * VERTEX_BYTES / sizeof(float)];
    for (uint32_t i = 0, noise = 1; i < ARRAY_COUNT(vertices); i++) {
        noise = noise * 1664525 + 1013904223;
        vertices[i] = (float)(noise >> 16) / 65536;
    }
    uint8_t indices[SCENE_INDICES];
    for (uint32_t i = 0; i < SCENE_INDICES; i++)
        indices[i] = i == SCENE_INDICES - 5 ? UINT8_MAX : (uint8_t)i;
    scene->vertices = test_buffer_new(t, sizeof(vertices), vertices);
    scene->indices = test_buffer_new(t, sizeof(indices), indices);
    for (uint32_t i = 0; i < SCENE_STAGES; i++) {
        scene->spirv[i] = test_compile(t, sources[i].stage, sources[i].source);
        scene->stages[i] = test_stage_new(t, sources[i].stage, scene->spirv[i], NULL);
    }
    return scene;
}

struct scene_settings scene_defaults(void)
{
    const VkStencilOpState face = {VK_STENCIL_OP_INVERT,
                                   VK_STENCIL_OP_INCREMENT_AND_WRAP,
                                   VK_STENCIL_OP_KEEP,
                                   VK_COMPARE_OP_GREATER,
                                   0xff,
                                   0xff,
                                   6};
    const VkPipelineColorBlendAttachmentState color = {true,
                                                       VK_BLEND_FACTOR_SRC_ALPHA,
                                                       VK_BLEND_FACTOR_CONSTANT_COLOR,
                                                       VK_BLEND_OP_ADD,
                                                       VK_BLEND_FACTOR_ONE,
                                                       VK_BLEND_FACTOR_ZERO,
                                                       VK_BLEND_OP_ADD,
                                                       0xf};
    return (struct scene_settings){
        .binding = {1, VERTEX_BYTES},
        .attributes = {{0, 1, VK_FORMAT_R32G32B32_SFLOAT, 0}, {1, 1, VK_FORMAT_R32G32B32A32_SFLOAT, 16}},
        .assembly = {VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                     .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .patch_control_points = 3,
        .viewport_count = 1,
        .viewports = {{0, 0, SCENE_SIDE, SCENE_SIDE, 0.125F, 0.875F}, {8, 4, 30, 20, 0, 1}},
        .scissors = {{.extent = {SCENE_SIDE, SCENE_SIDE}}, {.extent = {SCENE_SIDE, SCENE_SIDE}}},
        .raster = {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .depthBiasEnable = true,
                   .depthBiasConstantFactor = 1000, .depthBiasClamp = 0.25F, .depthBiasSlopeFactor = 1, .lineWidth = 2},
        .bias = {VK_STRUCTURE_TYPE_DEPTH_BIAS_REPRESENTATION_INFO_EXT},
        .line = {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO,
                 .lineRasterizationMode = VK_LINE_RASTERIZATION_MODE_RECTANGULAR, .stippledLineEnable = true,
                 .lineStippleFactor = 1, .lineStipplePattern = 0xf0f3},
        .multisample = {VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT},
        .sample_mask = 0xf,
        .sample_locations = {{0.125F, 0.125F}, {0.25F, 0.875F}, {0.75F, 0.5F}, {0.5F, 0.25F}},
        .conservative = {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT},
        .shading_rate = {1, 1},
        .advanced = {VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_ADVANCED_STATE_CREATE_INFO_EXT, NULL, true, true},
        .depth = {VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO, .depthTestEnable = true,
                  .depthWriteEnable = true, .depthCompareOp = VK_COMPARE_OP_LESS, .depthBoundsTestEnable = true,
                  .stencilTestEnable = true, .front = face, .back = face, .minDepthBounds = 0.5F, .maxDepthBounds = 1},
        .blend = {VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .logicOp = VK_LOGIC_OP_XOR,
                  .attachmentCount = SCENE_COLORS, .blendConstants = {0.5F, 0.25F, 0.75F, 1}},
        .colors = {color, color},
        .writes_color = {true, true},
        .locations = {0, 1},
    };
}

bool scene_blends_advanced(const struct scene_settings *settings)
{
    return settings->colors[0].colorBlendOp > VK_BLEND_OP_MAX;
}

VkSampleLocationsInfoEXT scene_sample_locations(const struct scene_settings *settings)
{
    return (VkSampleLocationsInfoEXT){VK_STRUCTURE_TYPE_SAMPLE_LOCATIONS_INFO_EXT,
                                      NULL,
                                      VK_SAMPLE_COUNT_4_BIT,
                                      {1, 1},
                                      4,
                                      settings->sample_locations};
}

bool scene_has_stage(const struct scene_settings *settings, VkShaderStageFlagBits stage)
{
    switch (stage) {
    case VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT:
    case VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT: return settings->tessellates;
    case VK_SHADER_STAGE_GEOMETRY_BIT: return settings->has_geometry;
    case VK_SHADER_STAGE_FRAGMENT_BIT: return !settings->raster.rasterizerDiscardEnable;
    default: return true;
    }
}

static bool is_dynamic(const struct scene_dynamic *dynamic, VkDynamicState state)
{
    for (uint32_t i = 0; dynamic && i < dynamic->count; i++) {
        if (dynamic->states[i] == state)
            return true;
    }
    return false;
}

static void *keep(struct test *t, const void *data, size_t size_bytes)
{
    return memcpy(test_alloc(t, size_bytes), data, size_bytes);
}
#define KEEP(Type, stype, ...)                                                                                         \
    ((Type *)keep(scene->test, &(Type){VK_STRUCTURE_TYPE_##stype, __VA_ARGS__}, sizeof(Type)))

static void chain_rasterization(const struct scene *scene, struct scene_settings *s)
{
    s->conservative.pNext = &s->line;
    s->line.pNext = KEEP(VkPipelineRasterizationProvokingVertexStateCreateInfoEXT,
                         PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT, &s->bias, s->provoking);
    s->raster.pNext = KEEP(VkPipelineRasterizationStateStreamCreateInfoEXT,
                           PIPELINE_RASTERIZATION_STATE_STREAM_CREATE_INFO_EXT, &s->conservative, 0, s->stream);
    if (s->chooses_depth_clip)
        s->raster.pNext =
            KEEP(VkPipelineRasterizationDepthClipStateCreateInfoEXT,
                 PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT, s->raster.pNext, 0, s->depth_clip);
}

VkGraphicsPipelineCreateInfo *scene_pipeline_info(const struct scene *scene, const struct scene_settings *settings,
                                                  const struct scene_dynamic *dynamic)
{
    struct scene_settings *s = keep(scene->test, settings, sizeof(*s));
    chain_rasterization(scene, s);
    s->multisample.pSampleMask = &s->sample_mask;
    s->multisample.pNext =
        KEEP(VkPipelineSampleLocationsStateCreateInfoEXT, PIPELINE_SAMPLE_LOCATIONS_STATE_CREATE_INFO_EXT, NULL,
             s->moves_samples, scene_sample_locations(s));
    s->blend.pAttachments = s->colors;
    s->blend.pNext = KEEP(VkPipelineColorWriteCreateInfoEXT, PIPELINE_COLOR_WRITE_CREATE_INFO_EXT, &s->advanced,
                          SCENE_COLORS, s->writes_color);
    VkFormat *formats = test_alloc(scene->test, ARRAY_COUNT(s->has_no_format) * sizeof(VkFormat));
    for (uint32_t i = 0; i < ARRAY_COUNT(s->has_no_format); i++)
        formats[i] = s->has_no_format[i] ? VK_FORMAT_UNDEFINED : i < SCENE_COLORS ? color_format : depth_format;

    VkPipelineShaderStageCreateInfo *stages = test_alloc(scene->test, sizeof(scene->stages));
    uint32_t stage_count = 0;
    for (uint32_t i = 0; i < SCENE_STAGES; i++) {
        if (scene_has_stage(s, sources[i].stage))
            stages[stage_count++] = scene->stages[i];
    }
    return KEEP(VkGraphicsPipelineCreateInfo, GRAPHICS_PIPELINE_CREATE_INFO,
                KEEP(VkPipelineRenderingCreateInfo, PIPELINE_RENDERING_CREATE_INFO,
                     KEEP(VkRenderingAttachmentLocationInfo, RENDERING_ATTACHMENT_LOCATION_INFO,
                          KEEP(VkPipelineFragmentShadingRateStateCreateInfoKHR,
                               PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR, NULL, s->shading_rate),
                          SCENE_COLORS, s->locations),
                     0, SCENE_COLORS, formats, formats[SCENE_COLORS], formats[SCENE_COLORS + 1]),
                s->feedback_loop ? VK_PIPELINE_CREATE_COLOR_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT : 0, stage_count, stages,
                KEEP(VkPipelineVertexInputStateCreateInfo, PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, NULL, 0, 1,
                     &s->binding, ARRAY_COUNT(s->attributes), s->attributes),
                &s->assembly,
                KEEP(VkPipelineTessellationStateCreateInfo, PIPELINE_TESSELLATION_STATE_CREATE_INFO,
                     KEEP(VkPipelineTessellationDomainOriginStateCreateInfo,
                          PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO, NULL, s->origin),
                     0, s->patch_control_points),
                KEEP(VkPipelineViewportStateCreateInfo, PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                     KEEP(VkPipelineViewportDepthClipControlCreateInfoEXT,
                          PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT, NULL, s->negative_one_to_one),
                     0, is_dynamic(dynamic, VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT) ? 0 : s->viewport_count, s->viewports,
                     is_dynamic(dynamic, VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT) ? 0 : s->viewport_count, s->scissors),
                &s->raster, &s->multisample, &s->depth, &s->blend,
                dynamic ? KEEP(VkPipelineDynamicStateCreateInfo, PIPELINE_DYNAMIC_STATE_CREATE_INFO, NULL, 0,
                               dynamic->count, dynamic->states)
                        : NULL,
                scene->layout.handle);
}

VkPipeline scene_create(const struct scene *scene, const VkGraphicsPipelineCreateInfo *info)
{
    VkPipeline pipeline;
    EXPECT_VK(vkCreateGraphicsPipelines(test_gpu(scene->test)->device, VK_NULL_HANDLE, 1, info, NULL, &pipeline));
    TEST_OWN(scene->test, Pipeline, pipeline);
    return pipeline;
}

void scene_bind(const struct scene *scene, const struct scene_settings *settings, const struct scene_dynamic *dynamic)
{
    vkCmdBindPipeline(test_commands(scene->test), VK_PIPELINE_BIND_POINT_GRAPHICS,
                      scene_create(scene, scene_pipeline_info(scene, settings, dynamic)));
}

VkShaderCreateInfoEXT scene_shader_info(const struct scene *scene, uint32_t index)
{
    static const VkPushConstantRange push = {VK_SHADER_STAGE_ALL, 0, TEST_PUSH_BYTES};
    return (VkShaderCreateInfoEXT){VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                   NULL,
                                   0,
                                   sources[index].stage,
                                   sources[index].next,
                                   VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                   scene->spirv[index].word_count * sizeof(uint32_t),
                                   scene->spirv[index].words,
                                   "main",
                                   1,
                                   &scene->layout.set_layout,
                                   1,
                                   &push};
}

VkShaderEXT scene_create_shader(const struct scene *scene, const VkShaderCreateInfoEXT *info)
{
    VkShaderEXT shader;
    EXPECT_VK(TEST_PROC(scene->test, vkCreateShadersEXT)(test_gpu(scene->test)->device, 1, info, NULL, &shader));
    test_own(scene->test, test_proc(scene->test, "vkDestroyShaderEXT"), shader);
    return shader;
}

void scene_clear(const struct scene *scene)
{
    const VkClearAttachment clears[] = {
        {VK_IMAGE_ASPECT_COLOR_BIT, 0, {{{0.25F, 0.5F, 0.75F, 0.5F}}}},
        {VK_IMAGE_ASPECT_COLOR_BIT, 1, {{{0.25F, 0.5F, 0.75F, 0.5F}}}},
        {VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT, 0, {.depthStencil = {0.9375F, 3}}},
    };
    vkCmdClearAttachments(test_commands(scene->test), ARRAY_COUNT(clears), clears, 1,
                          &(VkClearRect){{.extent = {SCENE_SIDE, SCENE_SIDE}}, 0, 1});
}

void scene_bind_buffers(const struct scene *scene, const struct scene_settings *settings)
{
    VkCommandBuffer commands = test_commands(scene->test);
    vkCmdBindVertexBuffers(commands, settings->binding.binding, 1, &scene->vertices->handle, &(VkDeviceSize){0});
    vkCmdBindIndexBuffer(commands, scene->indices->handle, 0, VK_INDEX_TYPE_UINT8);
}

void scene_begin(struct scene *scene, const struct scene_settings *settings)
{
    scene->target = scene->targets[settings->multisample.rasterizationSamples > 1];
    test_begin_pass(scene->target, 0);
    scene_clear(scene);
    scene_bind_buffers(scene, settings);
}

void scene_draw(const struct scene *scene, const struct scene_settings *settings)
{
    VkCommandBuffer commands = test_commands(scene->test);
    const VkRenderingAttachmentLocationInfo locations = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_LOCATION_INFO, NULL,
                                                         SCENE_COLORS, settings->locations};
    if (settings->locations[0] != 0)
        TEST_PROC(scene->test, vkCmdSetRenderingAttachmentLocations)(commands, &locations);
    vkCmdPushConstants(commands, scene->layout.handle, VK_SHADER_STAGE_ALL, 0, 4, &settings->viewport_count);
    vkCmdDrawIndexed(commands, SCENE_INDICES, 1, 0, 0, 0);
}

static uint64_t add_to_hash(uint64_t hash, const uint8_t *texels, uint32_t texel_bytes)
{
    for (uint32_t i = 0; i < SCENE_SIDE * SCENE_SIDE * texel_bytes; i++)
        hash = (hash ^ texels[i]) * UINT64_C(0x100000001b3);
    return hash;
}

uint64_t scene_end(struct scene *scene)
{
    const struct test_target *target = scene->target;
    test_end_pass(target);
    uint64_t hash = add_to_hash(1, test_read(target), 4);
    if (target->resolve)
        return hash;
    hash = add_to_hash(hash, test_image_read(target->colors[1], 0, 0), 4);
    hash = add_to_hash(hash, test_image_read(target->depth_stencil, VK_IMAGE_ASPECT_DEPTH_BIT, 0), 4);
    return add_to_hash(hash, test_image_read(target->depth_stencil, VK_IMAGE_ASPECT_STENCIL_BIT, 0), 1);
}

uint64_t scene_picture(struct scene *scene, const struct scene_settings *settings)
{
    scene_begin(scene, settings);
    scene_bind(scene, settings, NULL);
    scene_draw(scene, settings);
    return scene_end(scene);
}

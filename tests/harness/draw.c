/* Graphics pipelines and passes for tests. */
#include "harness/inputs.h"

static const char default_vertex[] = GLSL(
    layout(location = 0) in vec4 position;
    layout(location = 1) in vec4 value;
    layout(location = 0) out vec4 passed;
    void main() {
        gl_Position = position;
        gl_PointSize = 1;
        passed = value;
    });

/* The constant ids stay clear of a test's own. */
enum { COLOR_CONSTANT_ID = 1000 };
static const char default_fragment[] = GLSL(
    layout(constant_id = 1000) const float red = 0;
    layout(constant_id = 1001) const float green = 0;
    layout(constant_id = 1002) const float blue = 0;
    layout(constant_id = 1003) const float alpha = 0;
    layout(location = 0) out vec4 color;);
static const char flat_color[] = GLSL(void main() { color = vec4(red, green, blue, alpha); });
static const char interpolated_color[] =
    GLSL(
    layout(location = 0) in vec4 value;
    void main() { color = vec4(red, green, blue, alpha) + value; });

static const float covering_triangle[][2] = {{-1, -1}, {3, -1}, {-1, 3}};

static uint32_t color_count(const struct test_target *target)
{
    uint32_t count = TEST_MAX_COLORS;
    while (count && !target->colors[count - 1])
        count--;
    return count;
}

static const struct test_image *with_aspect(const struct test_target *target, VkImageAspectFlags aspect)
{
    return target->depth_stencil && target->depth_stencil->aspects & aspect ? target->depth_stencil : NULL;
}

static VkFormat format_of(const struct test_image *image)
{
    return image ? image->desc.format : VK_FORMAT_UNDEFINED;
}

static void add_stage(struct test *t, struct test_pipeline_state *state, VkShaderStageFlagBits stage,
                      const char *source, const VkSpecializationInfo *specialization)
{
    if (source)
        state->stages[state->info.stageCount++] =
            test_stage_new(t, stage, test_compile(t, stage, source), specialization);
}

static void add_default_fragment(struct test *t, struct test_pipeline_state *state, const struct test_draw *draw)
{
    struct constants {
        VkSpecializationInfo info;
        VkSpecializationMapEntry entries[4];
        float color[4];
    } *constants = test_alloc(t, sizeof(*constants));
    *constants = (struct constants){{4, constants->entries, sizeof(constants->color), constants->color},
                                    .color = {draw->red, draw->green, draw->blue, draw->alpha}};
    for (uint32_t i = 0; i < 4; i++)
        constants->entries[i] = (VkSpecializationMapEntry){COLOR_CONSTANT_ID + i, i * sizeof(float), sizeof(float)};
    const char *source = test_format(t, "%s%s", default_fragment, draw->values ? interpolated_color : flat_color);
    add_stage(t, state, VK_SHADER_STAGE_FRAGMENT_BIT, source, &constants->info);
}

static void add_stages(const struct test_target *target, struct test_pipeline_state *state,
                       const struct test_draw *draw)
{
    struct test *t = target->test;
    add_stage(t, state, VK_SHADER_STAGE_TASK_BIT_EXT, draw->task, draw->specialization);
    add_stage(t, state, VK_SHADER_STAGE_MESH_BIT_EXT, draw->mesh, draw->specialization);
    if (!draw->mesh)
        add_stage(t, state, VK_SHADER_STAGE_VERTEX_BIT, draw->vertex ? draw->vertex : default_vertex,
                  draw->specialization);
    add_stage(t, state, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, draw->tess_control, draw->specialization);
    add_stage(t, state, VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, draw->tess_eval, draw->specialization);
    add_stage(t, state, VK_SHADER_STAGE_GEOMETRY_BIT, draw->geometry, draw->specialization);
    add_stage(t, state, VK_SHADER_STAGE_FRAGMENT_BIT, draw->fragment, draw->specialization);
    if (!draw->fragment && color_count(target))
        add_default_fragment(t, state, draw);
}

/* Attribute N comes from binding N. */
static void add_attribute(struct test *t, struct test_pipeline_state *state, const void *data, uint32_t count,
                          uint32_t components)
{
    uint32_t index = state->vertex_input.vertexBindingDescriptionCount++;
    uint32_t stride_bytes = components * sizeof(float);
    state->vertex_input.vertexAttributeDescriptionCount++;
    state->vertex_bindings[index] = (VkVertexInputBindingDescription){index, stride_bytes};
    state->attributes[index] = (VkVertexInputAttributeDescription){
        index, index, components == 2 ? VK_FORMAT_R32G32_SFLOAT : VK_FORMAT_R32G32B32A32_SFLOAT};
    struct test_buffer *buffer = test_buffer_new(t, (size_t)count * stride_bytes, data);
    vkCmdBindVertexBuffers(test_commands(t), index, 1, &buffer->handle, &(VkDeviceSize){0});
}

static VkPipelineColorBlendAttachmentState blend_state(enum test_blend blend)
{
    VkBlendFactor source = blend == TEST_BLEND_ALPHA ? VK_BLEND_FACTOR_SRC_ALPHA : VK_BLEND_FACTOR_ONE;
    VkBlendFactor destination = blend == TEST_BLEND_ALPHA ? VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA : VK_BLEND_FACTOR_ONE;
    return (VkPipelineColorBlendAttachmentState){
        blend != TEST_BLEND_NONE, source, destination, VK_BLEND_OP_ADD, source, destination, VK_BLEND_OP_ADD, 0xf};
}

static VkPrimitiveTopology topology_of(const struct test_draw *draw)
{
    if (draw->patch_size)
        return VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
    return draw->topology || draw->points ? draw->topology : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
}

static struct test_pipeline_state *state_new(const struct test_target *target, const struct test_draw *draw)
{
    struct test_pipeline_state *state = test_alloc(target->test, sizeof(*state));
    const struct test_image *first = target->colors[0] ? target->colors[0] : target->depth_stencil;
    VkFormat *formats = test_alloc(target->test, TEST_MAX_COLORS * sizeof(*formats));
    *state = (struct test_pipeline_state){
        .info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, &state->rendering, 0, 0, state->stages,
                 &state->vertex_input, &state->input_assembly, &state->tessellation, &state->viewport_state,
                 &state->rasterization, &state->multisample, &state->depth_stencil, &state->blend, &state->dynamic},
        .rendering = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, NULL, target->view_mask, color_count(target),
                      formats, format_of(with_aspect(target, VK_IMAGE_ASPECT_DEPTH_BIT)),
                      format_of(with_aspect(target, VK_IMAGE_ASPECT_STENCIL_BIT))},
        .vertex_input = {VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                         .pVertexBindingDescriptions = state->vertex_bindings,
                         .pVertexAttributeDescriptions = state->attributes},
        .input_assembly = {VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, .topology = topology_of(draw)},
        .tessellation = {VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
                         .patchControlPoints = draw->patch_size},
        .viewport_state = {VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1,
                           .pViewports = state->viewports, .scissorCount = 1, .pScissors = state->scissors},
        .viewports = {{0, 0, (float)target->width, (float)target->height, 0, 1}},
        .scissors = {{.extent = {target->width, target->height}}},
        .rasterization = {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .cullMode = draw->cull,
                          .lineWidth = 1},
        .multisample = {VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                        .rasterizationSamples = first ? first->desc.samples : VK_SAMPLE_COUNT_1_BIT},
        .depth_stencil = {VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
                          .depthTestEnable = !!draw->depth_compare, .depthWriteEnable = !!draw->depth_compare,
                          .depthCompareOp = draw->depth_compare},
        .blend = {VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = color_count(target),
                  .pAttachments = state->blends},
        .dynamic = {VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, .pDynamicStates = state->dynamic_states},
    };
    for (uint32_t i = 0; i < TEST_MAX_COLORS; i++) {
        formats[i] = format_of(target->colors[i]);
        state->blends[i] = blend_state(draw->blend);
    }
    return state;
}

static void record_draw(const struct test_target *target, struct test_draw draw)
{
    struct test *t = target->test;
    if (!draw.xy && !draw.xyzw && !draw.vertex && !draw.mesh) {
        draw.xy = covering_triangle;
        draw.count = ARRAY_COUNT(covering_triangle);
    }

    struct test_layout layout = test_layout_new(t, draw.bindings);
    struct test_pipeline_state *state = state_new(target, &draw);
    state->info.layout = layout.handle;
    add_stages(target, state, &draw);
    if (draw.xy || draw.xyzw)
        add_attribute(t, state, draw.xy ? *draw.xy : *draw.xyzw, draw.count, draw.xy ? 2 : 4);
    if (draw.values || !(draw.vertex || draw.mesh))
        add_attribute(t, state, draw.values, draw.count, 4);
    if (draw.adjust)
        draw.adjust(state, draw.context);

    VkPipeline pipeline;
    EXPECT_VK(vkCreateGraphicsPipelines(test_gpu(t)->device, VK_NULL_HANDLE, 1, &state->info, NULL, &pipeline));
    TEST_OWN(t, Pipeline, pipeline);
    test_name_object(t, VK_OBJECT_TYPE_PIPELINE, pipeline, draw.name);
    test_bind(t, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline, &layout, draw.push, draw.push_bytes);

    VkCommandBuffer commands = test_commands(t);
    if (draw.indices) {
        struct test_buffer *indices = test_buffer_new(t, draw.index_count * sizeof(uint32_t), draw.indices);
        vkCmdBindIndexBuffer(commands, indices->handle, 0, VK_INDEX_TYPE_UINT32);
    }
    if (draw.record)
        draw.record(t, commands, draw.context);
    else if (draw.mesh)
        TEST_PROC(t, vkCmdDrawMeshTasksEXT)(commands, draw.count, 1, 1);
    else if (draw.indices)
        vkCmdDrawIndexed(commands, draw.index_count, MAX(draw.instance_count, 1), 0, 0, 0);
    else
        vkCmdDraw(commands, draw.count, MAX(draw.instance_count, 1), 0, 0);
}

static VkRenderingAttachmentInfo attachment_info(const struct test_image *image, const VkClearValue *clear)
{
    return (VkRenderingAttachmentInfo){
        .sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
        .imageView = image ? image->view : VK_NULL_HANDLE,
        .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
        .loadOp = clear ? VK_ATTACHMENT_LOAD_OP_CLEAR : VK_ATTACHMENT_LOAD_OP_LOAD,
        .clearValue = clear ? *clear : (VkClearValue){.depthStencil = {0}},
    };
}

static void begin_pass(const struct test_target *target, VkRenderingFlags flags, const VkClearValue *color,
                       const VkClearValue *depth_stencil)
{
    VkRenderingAttachmentInfo colors[TEST_MAX_COLORS];
    for (uint32_t i = 0; i < TEST_MAX_COLORS; i++)
        colors[i] = attachment_info(target->colors[i], color);
    if (target->resolve) {
        colors[0].resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT;
        colors[0].resolveImageView = target->resolve->view;
        colors[0].resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL;
    }
    VkRenderingAttachmentInfo depth = attachment_info(with_aspect(target, VK_IMAGE_ASPECT_DEPTH_BIT), depth_stencil);
    VkRenderingAttachmentInfo stencil =
        attachment_info(with_aspect(target, VK_IMAGE_ASPECT_STENCIL_BIT), depth_stencil);
    VkRenderingInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
        .flags = flags,
        .renderArea.extent = {target->width, target->height},
        .layerCount = MAX(target->layers, 1),
        .viewMask = target->view_mask,
        .colorAttachmentCount = color_count(target),
        .pColorAttachments = colors,
        .pDepthAttachment = &depth,
        .pStencilAttachment = &stencil,
    };
    vkCmdBeginRendering(test_commands(target->test), &info);
}

void test_begin_pass(const struct test_target *target, VkRenderingFlags flags)
{
    begin_pass(target, flags, NULL, NULL);
}

void test_end_pass(const struct test_target *target)
{
    vkCmdEndRendering(test_commands(target->test));
    test_barrier(target->test);
}

VkCommandBuffer test_begin_secondary(struct test *t, const struct test_target *target)
{
    VkCommandBufferInheritanceInfo inheritance = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL,
                                      VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, &inheritance};
    VkCommandBufferInheritanceRenderingInfo pass = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO};
    if (target) {
        const struct test_pipeline_state *state = state_new(target, &(struct test_draw){0});
        pass.viewMask = target->view_mask;
        pass.colorAttachmentCount = state->rendering.colorAttachmentCount;
        pass.pColorAttachmentFormats = state->rendering.pColorAttachmentFormats;
        pass.depthAttachmentFormat = state->rendering.depthAttachmentFormat;
        pass.stencilAttachmentFormat = state->rendering.stencilAttachmentFormat;
        pass.rasterizationSamples = state->multisample.rasterizationSamples;
        inheritance.pNext = &pass;
        begin.flags |= VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    }
    const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, test_gpu(t)->pool,
                                              VK_COMMAND_BUFFER_LEVEL_SECONDARY, 1};
    VkCommandBuffer secondary;
    EXPECT_VK(vkAllocateCommandBuffers(test_gpu(t)->device, &info, &secondary));
    EXPECT_VK(vkBeginCommandBuffer(secondary, &begin));
    return test_switch_commands(t, secondary);
}

VkCommandBuffer test_end_secondary(struct test *t, VkCommandBuffer outer)
{
    EXPECT_VK(vkEndCommandBuffer(test_commands(t)));
    return test_switch_commands(t, outer);
}

void test_clear_to(const struct test_target *target, VkClearColorValue color, VkClearDepthStencilValue depth_stencil)
{
    begin_pass(target, 0, &(VkClearValue){.color = color}, &(VkClearValue){.depthStencil = depth_stencil});
    test_end_pass(target);
}

void test_clear(const struct test_target *target, float value)
{
    test_clear_to(target, (VkClearColorValue){{value, value, value, value}}, (VkClearDepthStencilValue){1, 0});
}

void test_draw_all(const struct test_target *target, const struct test_draw *draws, uint32_t draw_count)
{
    test_begin_pass(target, 0);
    for (uint32_t i = 0; i < draw_count; i++)
        record_draw(target, draws[i]);
    test_end_pass(target);
}

void test_draw(const struct test_target *target, const struct test_draw *draw)
{
    test_draw_all(target, draw, 1);
}

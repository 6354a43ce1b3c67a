/* Attachments that are read in their own pass, for each aspect, tiling, sample count and way of recording.
 *
 * A source attachment is cleared to 1, and then set to 2, and to 3 in sample 0. Before and after each write, a draw
 * adds what it reads to a result, in a decimal digit of its own. The source is not stored, so nothing else needs its
 * image. */
#include "harness/inputs.h"
#include "model.h"
#include <stdlib.h>

#define STYPE(name) VK_STRUCTURE_TYPE_##name

/* A lane beyond an image's edge reads the first texel and drops it, which ThreadSanitizer takes for a race with the
 * tile that writes that texel. So under it, the image is whole stamps. */
#ifdef __has_feature
#define WHOLE_STAMPS __has_feature(thread_sanitizer)
#else
#define WHOLE_STAMPS false
#endif

enum { WIDTH = WHOLE_STAMPS ? 72 : 70, HEIGHT = WHOLE_STAMPS ? 12 : 9, STEPS = 5 };

enum way { RENDER_PASS, RENDER_PASS_SECONDARIES, DYNAMIC, DYNAMIC_SECONDARIES, SUSPENDED, WAY_COUNT };

enum reader {
    INPUT_ATTACHMENT,
    FEEDBACK_LOOP, /* In the general layout, as VK_KHR_unified_image_layouts allows. */
    /* Mistakes that work on other CPU drivers. */
    SAMPLED,
    SAMPLED_WITHOUT_BARRIERS,
    SAMPLED_BY_INDEX,
};

struct source {
    VkFormat format;
    VkImageAspectFlagBits aspect;
    VkSampleCountFlagBits samples;
    VkImageTiling tiling;
};

struct scene {
    struct test *t;
    enum way way;
    enum reader reader;
    struct source kind;
    uint32_t color_count;
    VkFormat color_formats[2], depth_format, stencil_format;
    VkRenderingInputAttachmentIndexInfo indices;
    VkClearValue clears[2];
    struct test_image *result, *source;
    struct test_layout layout;
    VkRenderPass pass;
    VkFramebuffer framebuffer;
    VkPipeline reading, writing[2];
};

static bool has_pass_object(const struct scene *s)
{
    return s->way <= RENDER_PASS_SECONDARIES;
}

static bool is_color(const struct scene *s)
{
    return s->kind.aspect == VK_IMAGE_ASPECT_COLOR_BIT;
}

static const VkPipelineStageFlags writing_stages =
    VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT | VK_PIPELINE_STAGE_EARLY_FRAGMENT_TESTS_BIT |
    VK_PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT;
static const VkAccessFlags writes = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT | VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT;

static VkAccessFlags reads_of(const struct scene *s)
{
    return s->reader == INPUT_ATTACHMENT ? VK_ACCESS_INPUT_ATTACHMENT_READ_BIT : VK_ACCESS_SHADER_READ_BIT;
}

static void create_pass(struct scene *s)
{
    VkAttachmentDescription attachments[2];
    for (uint32_t i = 0; i < 2; i++) {
        VkAttachmentStoreOp store = i ? VK_ATTACHMENT_STORE_OP_DONT_CARE : VK_ATTACHMENT_STORE_OP_STORE;
        attachments[i] = (VkAttachmentDescription){0,
                                                   i ? s->kind.format : VK_FORMAT_R32_SFLOAT,
                                                   s->kind.samples,
                                                   VK_ATTACHMENT_LOAD_OP_CLEAR,
                                                   store,
                                                   VK_ATTACHMENT_LOAD_OP_CLEAR,
                                                   store,
                                                   VK_IMAGE_LAYOUT_GENERAL,
                                                   VK_IMAGE_LAYOUT_GENERAL};
    }
    const VkAttachmentReference drawn[] = {{0, VK_IMAGE_LAYOUT_GENERAL}, {1, VK_IMAGE_LAYOUT_GENERAL}};
    const VkAttachmentReference inputs[] = {drawn[1], drawn[1]};
    const VkSubpassDescription subpass = {.inputAttachmentCount = s->reader == INPUT_ATTACHMENT ? 2 : 0,
                                          .pInputAttachments = inputs,
                                          .colorAttachmentCount = s->color_count,
                                          .pColorAttachments = drawn,
                                          .pDepthStencilAttachment = is_color(s) ? NULL : &drawn[1]};
    const VkSubpassDependency self = {
        0, 0, writing_stages, writing_stages, writes, writes | reads_of(s), VK_DEPENDENCY_BY_REGION_BIT};
    const VkRenderPassCreateInfo pass = {
        STYPE(RENDER_PASS_CREATE_INFO), NULL, 0, 2, attachments, 1, &subpass, 1, &self};
    EXPECT_VK(vkCreateRenderPass(test_gpu(s->t)->device, &pass, NULL, &s->pass));
    TEST_OWN(s->t, RenderPass, s->pass);

    const VkImageView views[] = {s->result->view, s->source->view};
    const VkFramebufferCreateInfo framebuffer = {
        STYPE(FRAMEBUFFER_CREATE_INFO), NULL, 0, s->pass, 2, views, WIDTH, HEIGHT, 1};
    EXPECT_VK(vkCreateFramebuffer(test_gpu(s->t)->device, &framebuffer, NULL, &s->framebuffer));
    TEST_OWN(s->t, Framebuffer, s->framebuffer);
}

#define PUSHED "layout(push_constant) uniform Step { float value; uint index; };"

static const char *reading_shader(const struct scene *s)
{
    const char *type = s->kind.aspect == VK_IMAGE_ASPECT_STENCIL_BIT ? "u" : "", *ms = s->kind.samples > 1 ? "MS" : "";
    const char *declaration = test_format(s->t, "layout(binding = 0) uniform %ssampler2D%s sources[2];", type, ms);
    const char *read = test_format(s->t, "texelFetch(sources[%s], ivec2(gl_FragCoord), %s)",
                                   s->reader == SAMPLED_BY_INDEX ? "index" : "1", *ms ? "gl_SampleID" : "0");
    if (s->reader == INPUT_ATTACHMENT) {
        declaration =
            test_format(s->t, "layout(binding = 0, input_attachment_index = %d) uniform %ssubpassInput%s source;",
                        s->color_count - 1, type, ms);
        read = *ms ? "subpassLoad(source, gl_SampleID)" : "subpassLoad(source)";
    }
    return test_format(
        s->t, PUSHED "%s layout(location = 0) out vec4 result; void main() { result = vec4(value * %d * %s.x); }",
        declaration, *type ? 1 : 4, read);
}

/* With a value of zero it reads. A colour or depth is a quarter of the value. */
static VkPipeline create_pipeline(const struct scene *s, uint32_t value, VkSampleMask sample_mask)
{
    struct test *t = s->t;
    const char *vertex = PUSHED GLSL(void main() { gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, fract(value / 4), 1); });
    const char *writing = PUSHED GLSL(layout(location = 1) out vec4 source; void main() { source = vec4(value / 4); });
    const char *fragment = !value ? reading_shader(s) : is_color(s) ? writing : "void main() {}";
    const VkPipelineShaderStageCreateInfo stages[] = {
        test_stage_new(t, VK_SHADER_STAGE_VERTEX_BIT, test_compile(t, VK_SHADER_STAGE_VERTEX_BIT, vertex), NULL),
        test_stage_new(t, VK_SHADER_STAGE_FRAGMENT_BIT, test_compile(t, VK_SHADER_STAGE_FRAGMENT_BIT, fragment), NULL)};
    const VkStencilOpState replace = {
        .passOp = VK_STENCIL_OP_REPLACE, .compareOp = VK_COMPARE_OP_ALWAYS, .writeMask = 255, .reference = value};
    const VkPipelineColorBlendAttachmentState blends[] = {
        {true, VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE, .colorWriteMask = !value}, {.colorWriteMask = value != 0}};
    const VkPipelineRenderingCreateInfo rendering = {STYPE(PIPELINE_RENDERING_CREATE_INFO),
                                                     &s->indices,
                                                     0,
                                                     s->color_count,
                                                     s->color_formats,
                                                     s->depth_format,
                                                     s->stencil_format};
    const VkPipelineCreateFlags loop = is_color(s) ? VK_PIPELINE_CREATE_COLOR_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT
                                                   : VK_PIPELINE_CREATE_DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT;
    const VkGraphicsPipelineCreateInfo info = {
        STYPE(GRAPHICS_PIPELINE_CREATE_INFO),
        has_pass_object(s) ? NULL : &rendering,
        s->reader == FEEDBACK_LOOP && !value ? loop : 0,
        2,
        stages,
        &(VkPipelineVertexInputStateCreateInfo){STYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)},
        &(VkPipelineInputAssemblyStateCreateInfo){STYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                                                  .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .pViewportState = &(VkPipelineViewportStateCreateInfo){STYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), NULL, 0, 1,
                                                               &(VkViewport){0, 0, WIDTH, HEIGHT, 0, 1}, 1,
                                                               &(VkRect2D){.extent = {WIDTH, HEIGHT}}},
        &(VkPipelineRasterizationStateCreateInfo){STYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1},
        &(VkPipelineMultisampleStateCreateInfo){STYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                .rasterizationSamples = s->kind.samples, .pSampleMask = &sample_mask},
        &(VkPipelineDepthStencilStateCreateInfo){STYPE(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO),
                                                 .depthTestEnable = value != 0, .depthWriteEnable = value != 0,
                                                 .depthCompareOp = VK_COMPARE_OP_ALWAYS,
                                                 .stencilTestEnable = value != 0, .front = replace, .back = replace},
        &(VkPipelineColorBlendStateCreateInfo){STYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO),
                                               .attachmentCount = s->color_count, .pAttachments = blends},
        .layout = s->layout.handle,
        s->pass,
    };
    VkPipeline pipeline;
    EXPECT_VK(vkCreateGraphicsPipelines(test_gpu(t)->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    TEST_OWN(t, Pipeline, pipeline);
    return pipeline;
}

static void record_step(const struct scene *s, VkCommandBuffer commands, uint32_t step)
{
    static const float values[STEPS] = {1, 2, 10, 3, 100};
    const struct {
        float value;
        uint32_t index;
    } pushed = {values[step], 1};
    const VkMemoryBarrier barrier = {STYPE(MEMORY_BARRIER), NULL, writes, writes | reads_of(s)};
    if (s->reader != SAMPLED_WITHOUT_BARRIERS)
        vkCmdPipelineBarrier(commands, writing_stages, writing_stages, VK_DEPENDENCY_BY_REGION_BIT, 1, &barrier, 0,
                             NULL, 0, NULL);
    if (s->way == DYNAMIC || s->way == SUSPENDED)
        TEST_PROC(s->t, vkCmdSetRenderingInputAttachmentIndices)(commands, &s->indices);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, step % 2 ? s->writing[step / 2] : s->reading);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, s->layout.handle, 0, 1, &s->layout.set, 0, NULL);
    vkCmdPushConstants(commands, s->layout.handle, VK_SHADER_STAGE_ALL, 0, sizeof(pushed), &pushed);
    vkCmdDraw(commands, 3, 1, 0, 0);
}

static void execute_step(const struct scene *s, uint32_t step)
{
    VkCommandBuffer secondary;
    const VkCommandBufferAllocateInfo allocation = {STYPE(COMMAND_BUFFER_ALLOCATE_INFO), NULL, test_gpu(s->t)->pool,
                                                    VK_COMMAND_BUFFER_LEVEL_SECONDARY, 1};
    EXPECT_VK(vkAllocateCommandBuffers(test_gpu(s->t)->device, &allocation, &secondary));
    const VkCommandBufferInheritanceRenderingInfo rendering = {STYPE(COMMAND_BUFFER_INHERITANCE_RENDERING_INFO),
                                                               &s->indices,
                                                               0,
                                                               0,
                                                               s->color_count,
                                                               s->color_formats,
                                                               s->depth_format,
                                                               s->stencil_format,
                                                               s->kind.samples};
    const VkCommandBufferInheritanceInfo inheritance = {STYPE(COMMAND_BUFFER_INHERITANCE_INFO),
                                                        has_pass_object(s) ? NULL : &rendering, s->pass};
    const VkCommandBufferBeginInfo begin = {STYPE(COMMAND_BUFFER_BEGIN_INFO), NULL,
                                            VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT, &inheritance};
    EXPECT_VK(vkBeginCommandBuffer(secondary, &begin));
    record_step(s, secondary, step);
    EXPECT_VK(vkEndCommandBuffer(secondary));
    vkCmdExecuteCommands(test_commands(s->t), 1, &secondary);
}

static void begin_rendering(const struct scene *s, VkRenderingFlags flags)
{
    const VkAttachmentFeedbackLoopInfoEXT loop = {STYPE(ATTACHMENT_FEEDBACK_LOOP_INFO_EXT), NULL, true};
    VkRenderingAttachmentInfo attachments[2];
    for (uint32_t i = 0; i < 2; i++)
        attachments[i] =
            (VkRenderingAttachmentInfo){STYPE(RENDERING_ATTACHMENT_INFO),
                                        i && s->reader == FEEDBACK_LOOP ? &loop : NULL,
                                        i ? s->source->view : s->result->view,
                                        VK_IMAGE_LAYOUT_GENERAL,
                                        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                        i ? VK_ATTACHMENT_STORE_OP_DONT_CARE : VK_ATTACHMENT_STORE_OP_STORE,
                                        s->clears[i]};
    const VkRenderingInfo info = {STYPE(RENDERING_INFO),
                                  NULL,
                                  flags,
                                  {.extent = {WIDTH, HEIGHT}},
                                  1,
                                  0,
                                  s->color_count,
                                  attachments,
                                  s->depth_format ? &attachments[1] : NULL,
                                  s->stencil_format ? &attachments[1] : NULL};
    vkCmdBeginRendering(test_commands(s->t), &info);
}

static void record_pass(const struct scene *s)
{
    VkCommandBuffer commands = test_commands(s->t);
    const bool secondaries = s->way == RENDER_PASS_SECONDARIES || s->way == DYNAMIC_SECONDARIES;
    const VkRenderPassBeginInfo begin = {STYPE(RENDER_PASS_BEGIN_INFO), NULL, s->pass,  s->framebuffer,
                                         {.extent = {WIDTH, HEIGHT}},   2,    s->clears};
    if (has_pass_object(s))
        vkCmdBeginRenderPass(commands, &begin,
                             secondaries ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS : VK_SUBPASS_CONTENTS_INLINE);
    else if (s->way == SUSPENDED)
        begin_rendering(s, VK_RENDERING_SUSPENDING_BIT);
    else
        begin_rendering(s, secondaries ? VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT : 0);
    if (s->way == DYNAMIC_SECONDARIES)
        TEST_PROC(s->t, vkCmdSetRenderingInputAttachmentIndices)(commands, &s->indices);

    for (uint32_t step = 0; step < STEPS; step++) {
        if (s->way == SUSPENDED) {
            vkCmdEndRendering(commands);
            begin_rendering(s, VK_RENDERING_RESUMING_BIT | (step + 1 < STEPS ? VK_RENDERING_SUSPENDING_BIT : 0));
        }
        if (secondaries)
            execute_step(s, step);
        else
            record_step(s, commands, step);
    }
    (has_pass_object(s) ? vkCmdEndRenderPass : vkCmdEndRendering)(commands);
    test_barrier(s->t);
}

static void check_reads(struct test *t, enum reader reader, enum way way, struct source kind)
{
    static const uint32_t source_index = 0, color_indices[] = {VK_ATTACHMENT_UNUSED, 1};
    test_context("way %d, format %d, %d samples, tiling %d", way, kind.format, kind.samples, kind.tiling);
    struct scene s = {t, way, reader, kind, .color_formats = {VK_FORMAT_R32_SFLOAT, kind.format}};
    s.color_count = is_color(&s) ? 2 : 1;
    s.indices = (VkRenderingInputAttachmentIndexInfo){STYPE(RENDERING_INPUT_ATTACHMENT_INDEX_INFO), NULL, s.color_count,
                                                      color_indices};
    s.clears[1].depthStencil = (VkClearDepthStencilValue){0.25F, 1};
    if (kind.aspect == VK_IMAGE_ASPECT_DEPTH_BIT) {
        s.depth_format = kind.format;
        s.indices.pDepthInputAttachmentIndex = &source_index;
    } else if (kind.aspect == VK_IMAGE_ASPECT_STENCIL_BIT) {
        s.stencil_format = kind.format;
        s.indices.pStencilInputAttachmentIndex = &source_index;
    }

    const VkImageUsageFlags usage =
        (reader == INPUT_ATTACHMENT ? VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT : VK_IMAGE_USAGE_SAMPLED_BIT) |
        (reader == FEEDBACK_LOOP ? VK_IMAGE_USAGE_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT : 0) |
        (is_color(&s) ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT : VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);
    s.result =
        test_image_new(t, &(struct test_image_desc){VK_FORMAT_R32_SFLOAT, WIDTH, HEIGHT, .samples = kind.samples});
    s.source = test_image_new(t, &(struct test_image_desc){kind.format, WIDTH, HEIGHT, .samples = kind.samples,
                                                           .tiling = kind.tiling, .usage = usage});
    const struct test_binding sampled = {.image = s.source, .sampler = test_sampler_new(t, (VkSamplerCreateInfo){0})};
    struct test_binding bindings[TEST_MAX_BINDINGS] = {
        {.elements = (struct test_binding[]){sampled, sampled}, .count = 2}};
    if (reader == INPUT_ATTACHMENT)
        bindings[0] = (struct test_binding){VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, .image = s.source};
    s.layout = test_layout_new(t, bindings);
    if (has_pass_object(&s))
        create_pass(&s);
    s.reading = create_pipeline(&s, 0, UINT32_MAX);
    s.writing[0] = create_pipeline(&s, 2, UINT32_MAX);
    s.writing[1] = create_pipeline(&s, 3, 1);
    record_pass(&s);

    const float *results = model_read_samples(&(struct test_target){t, WIDTH, HEIGHT, .colors = {s.result}});
    for (uint32_t i = 0; i < WIDTH * HEIGHT * kind.samples; i++)
        EXPECT_NEAR(results[i], i % kind.samples ? 221 : 321, 0);
}

static void check_all_reads(struct test *t, enum reader reader)
{
    static const struct source kinds[] = {
        {VK_FORMAT_R32_SFLOAT, VK_IMAGE_ASPECT_COLOR_BIT, 1},
        {VK_FORMAT_R32_SFLOAT, VK_IMAGE_ASPECT_COLOR_BIT, 1, VK_IMAGE_TILING_LINEAR},
        {VK_FORMAT_R16G16B16A16_SFLOAT, VK_IMAGE_ASPECT_COLOR_BIT, 4},
        {VK_FORMAT_D32_SFLOAT, VK_IMAGE_ASPECT_DEPTH_BIT, 1},
        {VK_FORMAT_D32_SFLOAT, VK_IMAGE_ASPECT_DEPTH_BIT, 8},
        {VK_FORMAT_S8_UINT, VK_IMAGE_ASPECT_STENCIL_BIT, 1},
        {VK_FORMAT_S8_UINT, VK_IMAGE_ASPECT_STENCIL_BIT, 2},
    };
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = reader >= SAMPLED});
    for (size_t i = 0; i < ARRAY_COUNT(kinds); i++) {
        for (enum way way = 0; way < WAY_COUNT; way++)
            check_reads(t, reader, way, kinds[i]);
    }
}

TEST(an_input_attachment_is_current_after_a_barrier_by_region)
{
    check_all_reads(t, INPUT_ATTACHMENT);
}

TEST(a_feedback_loop_is_current_after_a_barrier_by_region)
{
    check_all_reads(t, FEEDBACK_LOOP);
}

TEST(an_attachment_that_is_sampled_without_a_feedback_loop_is_current)
{
    check_all_reads(t, SAMPLED);
}

TEST(an_attachment_that_is_sampled_without_a_barrier_is_current_with_the_sanitizer_too)
{
    setenv("SCORIA_CHECK", "1", 1);
    check_all_reads(t, SAMPLED_WITHOUT_BARRIERS);
}

TEST(an_attachment_that_is_sampled_without_a_barrier_is_current)
{
    check_all_reads(t, SAMPLED_WITHOUT_BARRIERS);
}

TEST(an_attachment_that_is_sampled_from_an_array_is_current_after_a_barrier)
{
    check_all_reads(t, SAMPLED_BY_INDEX);
}

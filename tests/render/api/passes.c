/* Render pass objects as dynamic rendering, and graphics state as it is recorded. */
#include "support.h"
#include <sys/mman.h>

enum { SIZE = 8 };

static VkAttachmentDescription2 cleared(const struct test_image *image)
{
    return (VkAttachmentDescription2){
        STYPE(ATTACHMENT_DESCRIPTION_2),
        .format = image->desc.format,
        .samples = image->desc.samples,
        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
        .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
        .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
        .finalLayout = VK_IMAGE_LAYOUT_GENERAL,
    };
}

static const VkAttachmentReference2 references[] = {
    {STYPE(ATTACHMENT_REFERENCE_2), NULL, 0, VK_IMAGE_LAYOUT_GENERAL},
    {STYPE(ATTACHMENT_REFERENCE_2), NULL, 1, VK_IMAGE_LAYOUT_GENERAL},
};

/* Begins a pass of one or two attachments, all of which are cleared. */
static void begin(struct test *t, uint32_t count, struct test_image *const *images, const VkClearValue *clears,
                  uint32_t subpass_count, const VkSubpassDescription2 *subpasses)
{
    VkAttachmentDescription2 attachments[2];
    VkImageView views[2];
    for (uint32_t i = 0; i < count; i++) {
        attachments[i] = cleared(images[i]);
        views[i] = images[i]->view;
    }
    VkRenderPassBeginInfo info = {STYPE(RENDER_PASS_BEGIN_INFO), .renderArea.extent = {SIZE, SIZE},
                                  .clearValueCount = count, .pClearValues = clears};
    const VkRenderPassCreateInfo2 pass = {
        STYPE(RENDER_PASS_CREATE_INFO_2), NULL, 0, count, attachments, subpass_count, subpasses};
    EXPECT_VK(vkCreateRenderPass2(test_gpu(t)->device, &pass, NULL, &info.renderPass));
    TEST_OWN(t, RenderPass, info.renderPass);
    const VkFramebufferCreateInfo framebuffer = {
        STYPE(FRAMEBUFFER_CREATE_INFO), NULL, 0, info.renderPass, count, views, SIZE, SIZE, 1};
    EXPECT_VK(vkCreateFramebuffer(test_gpu(t)->device, &framebuffer, NULL, &info.framebuffer));
    TEST_OWN(t, Framebuffer, info.framebuffer);
    vkCmdBeginRenderPass(test_commands(t), &info, VK_SUBPASS_CONTENTS_INLINE);
}

static void end(struct test *t)
{
    vkCmdEndRenderPass(test_commands(t));
    test_barrier(t);
}

TEST(each_view_is_cleared_by_the_first_subpass_that_has_it)
{
    struct test_image *image = test_image_new(t, &(struct test_image_desc){VK_FORMAT_R8_UINT, SIZE, SIZE, .layers = 3});
    const VkSubpassDescription2 subpasses[] = {
        {STYPE(SUBPASS_DESCRIPTION_2), .viewMask = 1, .colorAttachmentCount = 1, .pColorAttachments = references},
        {STYPE(SUBPASS_DESCRIPTION_2), .viewMask = 5, .colorAttachmentCount = 1, .pColorAttachments = references},
    };
    begin(t, 1, &image, &(VkClearValue){.color.uint32 = {7}}, 2, subpasses);
    vkCmdClearAttachments(test_commands(t), 1,
                          &(VkClearAttachment){VK_IMAGE_ASPECT_COLOR_BIT, 0, {.color.uint32 = {9}}}, 1,
                          &(VkClearRect){{.extent = {SIZE, SIZE}}, 0, 1});
    vkCmdNextSubpass(test_commands(t), VK_SUBPASS_CONTENTS_INLINE);
    end(t);

    const uint8_t *texels = test_image_read(image, 0, 0), by_layer[] = {9, 0, 7};
    for (int i = 0; i < 3 * SIZE * SIZE; i++)
        EXPECT_EQ(texels[i], by_layer[i / (SIZE * SIZE)]);
}

TEST(an_aspect_that_is_not_resolved_is_still_cleared)
{
    struct test_image_desc desc = {VK_FORMAT_D32_SFLOAT_S8_UINT, SIZE, SIZE, .samples = VK_SAMPLE_COUNT_4_BIT,
                                   .usage =
                                       VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    struct test_image *images[2] = {test_image_new(t, &desc)};
    desc.samples = VK_SAMPLE_COUNT_1_BIT;
    images[1] = test_image_new(t, &desc);
    const VkSubpassDescriptionDepthStencilResolve resolve = {STYPE(SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE), NULL,
                                                             VK_RESOLVE_MODE_MAX_BIT, VK_RESOLVE_MODE_NONE,
                                                             &references[1]};
    const VkClearValue clears[] = {{.depthStencil = {0.25F, 3}}, {.depthStencil = {0.75F, 5}}};
    begin(t, 2, images, clears, 1,
          &(VkSubpassDescription2){STYPE(SUBPASS_DESCRIPTION_2), &resolve, .pDepthStencilAttachment = references});
    end(t);

    const float *depths = test_image_read(images[1], VK_IMAGE_ASPECT_DEPTH_BIT, 0);
    const uint8_t *stencils = test_image_read(images[1], VK_IMAGE_ASPECT_STENCIL_BIT, 0);
    for (int i = 0; i < SIZE * SIZE; i++)
        EXPECT(depths[i] == 0.25F && stencils[i] == 5);
}

static void blend_by_constant(struct test_pipeline_state *state, void *dynamic)
{
    state->blends[0].srcColorBlendFactor = VK_BLEND_FACTOR_CONSTANT_COLOR;
    state->blend.blendConstants[0] = 1.0F / 255;
    if (dynamic)
        state->dynamic_states[state->dynamic.dynamicStateCount++] = VK_DYNAMIC_STATE_BLEND_CONSTANTS;
}

static void draw_with_constants(struct test *t, VkCommandBuffer commands, void *amounts)
{
    for (const int *amount = amounts; *amount; amount++) {
        vkCmdSetBlendConstants(commands, (float[4]){1});
        vkCmdSetBlendConstants(commands, (float[4]){(float)*amount / 255});
        vkCmdDraw(commands, 3, 1, 0, 0);
    }
}

TEST(each_draw_gets_the_state_that_was_last_set_or_bound)
{
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, SIZE, SIZE);
    int amounts[] = {2, 2, 16, 0};
    const struct test_draw fixed = {.red = 1, .blend = TEST_BLEND_ADD, .adjust = blend_by_constant};
    struct test_draw draws[] = {fixed, fixed, fixed, fixed};
    draws[1].record = draw_with_constants;
    draws[1].context = amounts;
    draws[2].context = amounts; /* Dynamic too, and sets nothing: the last value stays. */
    test_clear(target, 0);
    test_draw_all(target, draws, ARRAY_COUNT(draws));
    EXPECT_EVERY_PIXEL_U8(target, 1 + (2 + 2 + 16) + 16 + 1);
}

static void poison_ignored_state(struct test_pipeline_state *state, void *nowhere)
{
    state->rasterization.rasterizerDiscardEnable = true;
    state->info.pTessellationState = nowhere;
    state->info.pViewportState = nowhere;
    state->info.pMultisampleState = nowhere;
    state->info.pDepthStencilState = nowhere;
    state->info.pColorBlendState = nowhere;
}

TEST(pointers_to_ignored_state_are_not_followed)
{
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    void *nowhere = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, SIZE, SIZE);
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){.red = 1, .adjust = poison_ignored_state, .context = nowhere});
    EXPECT_EVERY_PIXEL_U8(target, 0);
    munmap(nowhere, 1);
}

TEST_EACH_TIER(an_attribute_without_a_description_reads_zeros)
{
    struct test_target *target = test_target_new(t, VK_FORMAT_R8G8B8A8_UNORM, SIZE, SIZE);
    test_clear(target, 1);
    test_draw(
        target, &(struct test_draw) {
            .xy = (const float[][2]){{-1, -1}, {3, -1}, {-1, 3}},
        .count = 3,
        .vertex = GLSL(layout(location = 0) in vec4 position; layout(location = 9) in vec4 missing; layout(location = 0) out vec4 value;
                       void main() { gl_Position = position; value = missing + 0.2; }),
        .fragment = GLSL(layout(location = 0) in vec4 value; layout(location = 0) out vec4 colour; void main() { colour = value; })
        });
    EXPECT_EVERY_PIXEL_U8(target, 51);
}

/* What VK_KHR_maintenance7, 8 and 10 add. */
#include "support.h"

enum { WIDTH = 21, HEIGHT = 6, PIXELS = WIDTH * HEIGHT };

TEST(no_other_api_lies_under_the_driver)
{
    VkPhysicalDeviceLayeredApiPropertiesKHR api = {STYPE(PHYSICAL_DEVICE_LAYERED_API_PROPERTIES_KHR)};
    VkPhysicalDeviceLayeredApiPropertiesListKHR list = {STYPE(PHYSICAL_DEVICE_LAYERED_API_PROPERTIES_LIST_KHR), NULL, 1,
                                                        &api};
    api_get_properties(t, &list);
    EXPECT_EQ(list.layeredApiCount, 0);
    EXPECT(list.pLayeredApis == &api);
}

TEST(a_pass_mixes_its_own_draws_with_secondaries_in_order)
{
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UINT, WIDTH, HEIGHT);
    test_begin_pass(target, VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT | VK_RENDERING_CONTENTS_INLINE_BIT_KHR);
    for (uint32_t x = 0; x < WIDTH; x++) {
        VkCommandBuffer primary = x % 2 ? test_begin_secondary(t, target) : NULL;
        vkCmdClearAttachments(test_commands(t), 1,
                              &(VkClearAttachment){VK_IMAGE_ASPECT_COLOR_BIT, 0, {.color.uint32 = {x}}}, 1,
                              &(VkClearRect){{{(int32_t)x, 0}, {WIDTH - x, HEIGHT}}, 0, 1});
        if (primary)
            vkCmdExecuteCommands(primary, 1, (VkCommandBuffer[]){test_end_secondary(t, primary)});
    }
    TEST_PROC(t, vkCmdEndRendering2KHR)(test_commands(t), NULL);
    test_barrier(t);
    const uint8_t *pixels = test_read(target);
    for (uint32_t i = 0; i < PIXELS; i++)
        EXPECT_EQ(pixels[i], i % WIDTH);
}

static void copy_image(const struct test_image *from, VkImageAspectFlags from_aspect, const struct test_image *to,
                       VkImageAspectFlags to_aspect)
{
    const VkImageCopy region = {{from_aspect, 0, 0, 1}, {0}, {to_aspect, 0, 0, 1}, {0}, {WIDTH, HEIGHT, 1}};
    vkCmdCopyImage(test_commands(from->test), from->handle, VK_IMAGE_LAYOUT_GENERAL, to->handle,
                   VK_IMAGE_LAYOUT_GENERAL, 1, &region);
    test_barrier(from->test);
}

TEST(depth_and_stencil_are_copied_to_and_from_colours_on_any_queue)
{
    static const struct {
        VkFormat format, color;
        VkImageAspectFlags aspect;
        uint32_t bits;
    } cases[] = {
        {VK_FORMAT_D32_SFLOAT_S8_UINT, VK_FORMAT_R32_UINT, VK_IMAGE_ASPECT_DEPTH_BIT, 0x3effffff},
        {VK_FORMAT_D32_SFLOAT_S8_UINT, VK_FORMAT_R8_SINT, VK_IMAGE_ASPECT_STENCIL_BIT, UINT32_MAX},
        {VK_FORMAT_D24_UNORM_S8_UINT, VK_FORMAT_R32_SFLOAT, VK_IMAGE_ASPECT_DEPTH_BIT, 0xffffff},
        {VK_FORMAT_D16_UNORM, VK_FORMAT_R16_UNORM, VK_IMAGE_ASPECT_DEPTH_BIT, UINT32_MAX},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        test_context("case %zu", i);
        uint32_t words[PIXELS];
        for (uint32_t k = 0; k < PIXELS; k++)
            words[k] = (uint32_t)test_random(t) & cases[i].bits;
        struct test_image *first = test_image_new(t, &(struct test_image_desc){cases[i].color, WIDTH, HEIGHT});
        struct test_image *middle = test_image_new(t, &(struct test_image_desc){cases[i].format, WIDTH, HEIGHT});
        struct test_image *last = test_image_new(t, &first->desc);
        test_image_write(first, 0, 0, words);
        copy_image(first, VK_IMAGE_ASPECT_COLOR_BIT, middle, cases[i].aspect);
        copy_image(middle, cases[i].aspect, last, VK_IMAGE_ASPECT_COLOR_BIT);
        const size_t size_bytes = (size_t)PIXELS * test_texel_bytes(cases[i].color, VK_IMAGE_ASPECT_COLOR_BIT);
        EXPECT_BYTES(test_image_read(middle, cases[i].aspect, 0), words, size_bytes);
        EXPECT_BYTES(test_image_read(last, 0, 0), words, size_bytes);

        VkFormatProperties3 features = {STYPE(FORMAT_PROPERTIES_3)};
        vkGetPhysicalDeviceFormatProperties2(test_gpu(t)->physical, cases[i].format,
                                             &(VkFormatProperties2){STYPE(FORMAT_PROPERTIES_2), &features});
        EXPECT(features.optimalTilingFeatures & VK_FORMAT_FEATURE_2_DEPTH_COPY_ON_TRANSFER_QUEUE_BIT_KHR);
        EXPECT_EQ(!(features.optimalTilingFeatures & VK_FORMAT_FEATURE_2_STENCIL_COPY_ON_COMPUTE_QUEUE_BIT_KHR),
                  cases[i].format == VK_FORMAT_D16_UNORM);
    }
}

TEST(a_blit_goes_between_a_volume_and_any_layer)
{
    uint8_t texels[3][PIXELS];
    for (uint32_t i = 0; i < 3 * PIXELS; i++)
        texels[i / PIXELS][i % PIXELS] = (uint8_t)test_random(t);
    struct test_image *volume =
        test_image_new(t, &(struct test_image_desc){VK_FORMAT_R8_UNORM, WIDTH, HEIGHT, .depth = 3});
    struct test_image *layers =
        test_image_new(t, &(struct test_image_desc){VK_FORMAT_R8_UNORM, WIDTH, HEIGHT, .layers = 3});
    test_image_write(volume, 0, 0, texels);
    /* Depth 1 goes to layer 2 mirrored, and from there to depth 0 as it is. */
    const VkImageSubresourceLayers all = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                   layer = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 2, 1};
    const VkImageBlit out = {all, {{WIDTH, 0, 1}, {0, HEIGHT, 2}}, layer, {{0}, {WIDTH, HEIGHT, 1}}};
    const VkImageBlit back = {layer, {{0}, {WIDTH, HEIGHT, 1}}, all, {{0}, {WIDTH, HEIGHT, 1}}};
    vkCmdBlitImage(test_commands(t), volume->handle, VK_IMAGE_LAYOUT_GENERAL, layers->handle, VK_IMAGE_LAYOUT_GENERAL,
                   1, &out, VK_FILTER_LINEAR);
    test_barrier(t);
    vkCmdBlitImage(test_commands(t), layers->handle, VK_IMAGE_LAYOUT_GENERAL, volume->handle, VK_IMAGE_LAYOUT_GENERAL,
                   1, &back, VK_FILTER_LINEAR);
    test_barrier(t);
    const uint8_t *seen = test_image_read(volume, 0, 0);
    for (uint32_t i = 0; i < PIXELS; i++)
        EXPECT_EQ(seen[i], texels[1][i / WIDTH * WIDTH + WIDTH - 1 - i % WIDTH]);
}

/* The offsets go from the least that the limits allow to the greatest, which is many times round the image. */
TEST_EACH_TIER(each_invocation_has_an_offset_of_its_own_and_signed_remainders)
{
    enum { COUNT = 64, SIDE = 5 };
    const char *shader = "#extension GL_EXT_texture_offset_non_const : require\n" GLSL(
        layout(local_size_x = 64) in;
        layout(binding = 0) uniform usampler2D numbers;
        layout(binding = 1) buffer Out { ivec4 results[]; };
        void main() {
            int offset = int(gl_LocalInvocationIndex) - 32;
            results[gl_LocalInvocationIndex] = ivec4(textureLodOffset(numbers, vec2(0.1), 0, ivec2(offset, 0)).x,
                texelFetchOffset(numbers, ivec2(3 - offset, 0), 0, ivec2(offset, offset & 3)).x, offset % 7, offset % -7);
        });
    uint8_t numbers[SIDE * SIDE];
    for (uint32_t i = 0; i < SIDE * SIDE; i++)
        numbers[i] = (uint8_t)i;
    struct test_image *image = test_image_new(t, &(struct test_image_desc){VK_FORMAT_R8_UINT, SIDE, SIDE});
    test_image_write(image, 0, 0, numbers);
    struct test_buffer *out = test_buffer_new(t, sizeof(int32_t[COUNT][4]), NULL);
    test_dispatch(t, &(struct test_dispatch){
                         .shader = shader,
                         .bindings = {{.image = image, .sampler = test_sampler_new(t, (VkSamplerCreateInfo){0})},
                                      {.buffer = out}}});
    const int32_t(*results)[4] = out->data;
    for (int32_t offset = -32; offset < 32; offset++) {
        const int32_t expected[4] = {(offset + 35) % SIDE, 3 + SIDE * (offset & 3), (offset + 35) % 7,
                                     (offset - 35) % 7};
        test_context("offset %d", offset);
        EXPECT_BYTES(results[offset + 32], expected, sizeof(expected));
    }
}

static void resolve_image(const struct test_image *from, const struct test_image *to, VkResolveImageModeInfoKHR mode,
                          int32_t target_x)
{
    const VkImageResolve2 region = {STYPE(IMAGE_RESOLVE_2),
                                    NULL,
                                    {from->aspects, 0, 0, 1},
                                    {0},
                                    {to->aspects, 0, 0, 1},
                                    {target_x},
                                    {WIDTH - (uint32_t)target_x, HEIGHT, 1}};
    mode.sType = VK_STRUCTURE_TYPE_RESOLVE_IMAGE_MODE_INFO_KHR;
    vkCmdResolveImage2(test_commands(from->test),
                       &(VkResolveImageInfo2){STYPE(RESOLVE_IMAGE_INFO_2), &mode, from->handle, VK_IMAGE_LAYOUT_GENERAL,
                                              to->handle, VK_IMAGE_LAYOUT_GENERAL, 1, &region});
    test_barrier(from->test);
}

static void replace_stencil(struct test_pipeline_state *state, void *context)
{
    state->depth_stencil.stencilTestEnable = true;
    state->depth_stencil.front = state->depth_stencil.back =
        (VkStencilOpState){.passOp = VK_STENCIL_OP_REPLACE, .compareOp = VK_COMPARE_OP_ALWAYS, .writeMask = 255};
}

TEST_EACH_TIER(the_resolve_command_takes_a_mode_for_depth_and_one_for_stencil)
{
    static const struct {
        VkResolveModeFlagBits depth_mode, stencil_mode;
        float depth;
        uint8_t stencil;
    } cases[] = {
        {VK_RESOLVE_MODE_SAMPLE_ZERO_BIT, VK_RESOLVE_MODE_MIN_BIT, 0.25F, 1},
        {VK_RESOLVE_MODE_AVERAGE_BIT, VK_RESOLVE_MODE_MAX_BIT, 0.40625F, 200},
        {VK_RESOLVE_MODE_MIN_BIT, VK_RESOLVE_MODE_SAMPLE_ZERO_BIT, 0.125F, 7},
        {VK_RESOLVE_MODE_MAX_BIT, VK_RESOLVE_MODE_MIN_BIT, 0.75F, 1},
    };
    const char *fragment = "#extension GL_ARB_shader_stencil_export : require\n" GLSL(void main() {
        gl_FragDepth = vec4(0.25, 0.75, 0.125, 0.5)[gl_SampleID];
        gl_FragStencilRefARB = ivec4(7, 1, 9, 200)[gl_SampleID];
    });
    struct test_target *source =
        test_target_with(t, &(struct test_image_desc){VK_FORMAT_D32_SFLOAT_S8_UINT, WIDTH, HEIGHT, .samples = 4});
    struct test_image *target =
        test_image_new(t, &(struct test_image_desc){VK_FORMAT_D32_SFLOAT_S8_UINT, WIDTH, HEIGHT});
    test_draw(source, &(struct test_draw){
                          .fragment = fragment, .depth_compare = VK_COMPARE_OP_ALWAYS, .adjust = replace_stencil});
    for (uint32_t i = 0; i < ARRAY_COUNT(cases); i++) {
        test_context("case %u", i);
        resolve_image(source->depth_stencil, target,
                      (VkResolveImageModeInfoKHR){.resolveMode = cases[i].depth_mode,
                                                  .stencilResolveMode = cases[i].stencil_mode},
                      i % 2);
        const float *depths = test_image_read(target, VK_IMAGE_ASPECT_DEPTH_BIT, 0);
        const uint8_t *stencils = test_image_read(target, VK_IMAGE_ASPECT_STENCIL_BIT, 0);
        for (uint32_t k = 0; k < PIXELS; k++) {
            const uint32_t last = k % WIDTH < i % 2 ? i - 1 : i;
            EXPECT_NEAR(depths[k], cases[last].depth, 0);
            EXPECT_EQ(stencils[k], cases[last].stencil);
        }
    }
}

static void resolve_by_rendering(const struct test_target *target, bool skip)
{
    const VkRenderingAttachmentFlagsInfoKHR flags = {
        STYPE(RENDERING_ATTACHMENT_FLAGS_INFO_KHR), NULL,
        skip ? VK_RENDERING_ATTACHMENT_RESOLVE_SKIP_TRANSFER_FUNCTION_BIT_KHR
             : VK_RENDERING_ATTACHMENT_RESOLVE_ENABLE_TRANSFER_FUNCTION_BIT_KHR};
    const VkRenderingAttachmentInfo color = {STYPE(RENDERING_ATTACHMENT_INFO), &flags,
                                             target->colors[0]->view,          VK_IMAGE_LAYOUT_GENERAL,
                                             VK_RESOLVE_MODE_AVERAGE_BIT,      target->resolve->view,
                                             VK_IMAGE_LAYOUT_GENERAL};
    vkCmdBeginRendering(
        test_commands(target->test),
        &(VkRenderingInfo){STYPE(RENDERING_INFO), NULL, 0, {.extent = {WIDTH, HEIGHT}}, 1, 0, 1, &color});
    test_end_pass(target);
}

static void resolve_by_render_pass(const struct test_target *target, bool skip)
{
    struct test *t = target->test;
    VkAttachmentDescription attachments[2];
    for (uint32_t i = 0; i < 2; i++)
        attachments[i] = (VkAttachmentDescription){
            i && skip ? VK_ATTACHMENT_DESCRIPTION_RESOLVE_SKIP_TRANSFER_FUNCTION_BIT_KHR : 0,
            target->resolve->desc.format, i ? 1 : 2, .initialLayout = VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_GENERAL};
    const VkAttachmentReference references[] = {{0, VK_IMAGE_LAYOUT_GENERAL}, {1, VK_IMAGE_LAYOUT_GENERAL}};
    const VkSubpassDescription subpass = {.colorAttachmentCount = 1, &references[0], &references[1]};
    const VkImageView views[] = {target->colors[0]->view, target->resolve->view};
    VkRenderPassBeginInfo begin = {STYPE(RENDER_PASS_BEGIN_INFO), .renderArea.extent = {WIDTH, HEIGHT}};
    EXPECT_VK(vkCreateRenderPass(
        test_gpu(t)->device,
        &(VkRenderPassCreateInfo){STYPE(RENDER_PASS_CREATE_INFO), NULL, 0, 2, attachments, 1, &subpass}, NULL,
        &begin.renderPass));
    TEST_OWN(t, RenderPass, begin.renderPass);
    EXPECT_VK(vkCreateFramebuffer(test_gpu(t)->device,
                                  &(VkFramebufferCreateInfo){STYPE(FRAMEBUFFER_CREATE_INFO), NULL, 0, begin.renderPass,
                                                             2, views, WIDTH, HEIGHT, 1},
                                  NULL, &begin.framebuffer));
    TEST_OWN(t, Framebuffer, begin.framebuffer);
    vkCmdBeginRenderPass(test_commands(t), &begin, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdEndRenderPass(test_commands(t));
    test_barrier(t);
}

static void resolve_by_command(const struct test_target *target, bool skip)
{
    resolve_image(target->colors[0], target->resolve,
                  (VkResolveImageModeInfoKHR){.flags = skip ? VK_RESOLVE_IMAGE_SKIP_TRANSFER_FUNCTION_BIT_KHR : 0,
                                              VK_RESOLVE_MODE_AVERAGE_BIT},
                  0);
}

/* Half of the light is code 188. */
TEST(every_resolve_of_srgb_can_average_codes_in_place_of_light)
{
    static void (*const ways[])(const struct test_target *, bool) = {resolve_by_rendering, resolve_by_render_pass,
                                                                     resolve_by_command};
    static const VkFormat formats[] = {VK_FORMAT_R8_SRGB, VK_FORMAT_R8G8_SRGB, VK_FORMAT_B8G8R8A8_SRGB,
                                       VK_FORMAT_A8B8G8R8_SRGB_PACK32};
    for (size_t i = 0; i < ARRAY_COUNT(formats); i++) {
        struct test_target *target =
            test_target_with(t, &(struct test_image_desc){formats[i], WIDTH, HEIGHT, .samples = 2});
        test_draw(
            target, &(struct test_draw) {
                .fragment = GLSL(layout(location = 0) out vec4 color; void main() { color = vec4(gl_SampleID); })
            });
        for (size_t k = 0; k < 2 * ARRAY_COUNT(ways); k++) {
            test_context("format %d, way %zu", formats[i], k);
            ways[k / 2](target, k % 2 == 0);
            EXPECT_EQ(*(const uint8_t *)test_read(target), k % 2 ? 188 : 128);
        }
    }
}

#include "subpass.h"

static const VkSubpassDependency self_dependency = {
    .srcStageMask = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT | VK_PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT,
    .dstStageMask = VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT,
    .srcAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT | VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT,
    .dstAccessMask = VK_ACCESS_INPUT_ATTACHMENT_READ_BIT,
    .dependencyFlags = VK_DEPENDENCY_BY_REGION_BIT,
};

Target make_subpass(Job *job, Subpass subpass)
{
    const Image *images[3];
    uint32_t count = 0;
    for (; count < COUNT(subpass.colours) && subpass.colours[count]; count++)
        images[count] = subpass.colours[count];
    VkAttachmentReference references[COUNT(images)];
    VkSubpassDescription description = {
        .colorAttachmentCount = count,
        .pColorAttachments = references,
    };
    if (subpass.depth_stencil) {
        description.pDepthStencilAttachment = &references[count];
        images[count++] = subpass.depth_stencil;
    }
    REQUIRE(count > 0, "the check made a subpass without attachments");

    VkAttachmentDescription attachments[COUNT(images)];
    VkImageView views[COUNT(images)];
    for (uint32_t i = 0; i < count; i++) {
        attachments[i] = (VkAttachmentDescription){
            .format = images[i]->format,
            .samples = VK_SAMPLE_COUNT_1_BIT,
            .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
            .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
            .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
            .finalLayout = VK_IMAGE_LAYOUT_GENERAL,
        };
        references[i] = (VkAttachmentReference){i, VK_IMAGE_LAYOUT_GENERAL};
        views[i] = images[i]->view;
        if (images[i] == subpass.input) {
            description.inputAttachmentCount = 1;
            description.pInputAttachments = &references[i];
        }
    }
    VkRenderPassCreateInfo pass = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
        .attachmentCount = count,
        .pAttachments = attachments,
        .subpassCount = 1,
        .pSubpasses = &description,
        .dependencyCount = description.inputAttachmentCount,
        .pDependencies = &self_dependency,
    };
    Target target = {.image = *images[0], .samples = VK_SAMPLE_COUNT_1_BIT};
    CREATE(job, RenderPass, RENDER_PASS, &pass, &target.pass);
    VkFramebufferCreateInfo framebuffer = {
        .sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
        .renderPass = target.pass,
        .attachmentCount = count,
        .pAttachments = views,
        .width = target.image.width,
        .height = target.image.height,
        .layers = 1,
    };
    CREATE(job, Framebuffer, FRAMEBUFFER, &framebuffer, &target.framebuffer);
    return target;
}

Image make_linear_attachment(Job *job, VkFormat format, uint32_t width, uint32_t height)
{
    VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = format,
        .extent = {width, height, 1},
        .mipLevels = 1,
        .arrayLayers = 1,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .tiling = VK_IMAGE_TILING_LINEAR,
        .usage =
            VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
    };
    VkImageFormatProperties properties;
    if (vkGetPhysicalDeviceImageFormatProperties(job->gpu->physical, format, info.imageType, info.tiling, info.usage, 0,
                                                 &properties) < 0)
        unsupported("no linear attachments of format %d", format);
    Image image = {.format = format, .width = width, .height = height};
    CREATE(job, Image, IMAGE, &info, &image.handle);
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(job->gpu->device, image.handle, &needs);
    uint32_t type = (uint32_t)__builtin_ctz(needs.memoryTypeBits);
    bind_image(job, &image, make_memory(job, needs.size, type), 0);
    return image;
}

void input_barrier(VkCommandBuffer commands)
{
    VkMemoryBarrier memory = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = self_dependency.srcAccessMask,
        .dstAccessMask = self_dependency.dstAccessMask,
    };
    vkCmdPipelineBarrier(commands, self_dependency.srcStageMask, self_dependency.dstStageMask,
                         self_dependency.dependencyFlags, 1, &memory, 0, NULL, 0, NULL);
}

/* Attachments that are read in their own pass, or blended from two sources. */
#include "shaders.h"
#include "subpass.h"
#include "workload.h"

enum { SIDE = 96 };
static const VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
static const VkImageUsageFlags usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;

/* Each draw reads its pixel and adds 1, 2, 3 and 4 to the channels. */
static void increment_in_place(Job *job, Image image)
{
    enum { DRAWS = 5 };
    Target target = make_subpass(job, (Subpass){.colours = {&image}, .input = &image});
    VkDescriptorImageInfo input = {.imageView = image.view, .imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    VkDescriptorSet set = make_lone_descriptor(job, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, &input, NULL);
    use_program(job, (Program){.vertex = cover_vert, .fragment = increment_frag, .target = &target});
    vkCmdBindDescriptorSets(job->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, job->layout, 0, 1, &set, 0, NULL);
    begin_pass(job, &target);
    for (uint32_t i = 0; i < DRAWS; i++) {
        input_barrier(job->commands);
        vkCmdDraw(job->commands, 3, 1, 0, 0);
    }
    require_pixels(finish_pass(job, &target), SIDE * SIDE, DRAWS * 0x04030201);
}

static void check_linear_input(void)
{
    Gpu gpu = {0};
    gpu_open(&gpu);
    Job job;
    job_open(&job, &gpu);
    stage("optimal tiling");
    increment_in_place(
        &job, make_image(&job, format, SIDE, SIDE, VK_SAMPLE_COUNT_1_BIT, usage | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT));
    stage("linear tiling");
    increment_in_place(&job, make_linear_attachment(&job, format, SIDE, SIDE));
    job_close(&job);
    gpu_close(&gpu);
}

static void scale_by_second_source(VkGraphicsPipelineCreateInfo *info)
{
    static VkPipelineColorBlendAttachmentState attachments[2];
    static const VkPipelineColorBlendStateCreateInfo blend = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = COUNT(attachments),
        .pAttachments = attachments,
    };
    attachments[0] = attachments[1] = (VkPipelineColorBlendAttachmentState){
        .blendEnable = VK_TRUE,
        .srcColorBlendFactor = VK_BLEND_FACTOR_SRC1_COLOR,
        .srcAlphaBlendFactor = VK_BLEND_FACTOR_SRC1_ALPHA,
        .colorWriteMask = 0xf,
    };
    info->pColorBlendState = &blend;
}

static void blend_two_attachments(Gpu *gpu)
{
    Job job;
    job_open(&job, gpu);
    Image first = make_image(&job, format, SIDE, SIDE, VK_SAMPLE_COUNT_1_BIT, usage);
    Image second = make_image(&job, format, SIDE, SIDE, VK_SAMPLE_COUNT_1_BIT, usage);
    Target target = make_subpass(&job, (Subpass){.colours = {&first, &second}});
    use_program(&job, (Program){.vertex = cover_vert,
                                .fragment = dual_source_frag,
                                .target = &target,
                                .adjust = scale_by_second_source});
    begin_pass(&job, &target);
    vkCmdDraw(job.commands, 3, 1, 0, 0);
    stage("attachment 0");
    require_pixels(finish_pass(&job, &target), SIDE * SIDE, 0xff0000ff);

    stage("attachment 1");
    Buffer pixels = make_buffer(&job, SIDE * SIDE * sizeof(uint32_t));
    copy_rows(&job, &second, 0, &pixels);
    job_run(&job);
    require_pixels(pixels.data, SIDE * SIDE, 0xff00ff00);
    job_close(&job);
}

/* A limit of 1 is allowed, and leaves nothing to try. */
static void check_dual_source(void)
{
    Gpu gpu = {.all_features = true};
    gpu_open(&gpu);
    if (!gpu.features.dualSrcBlend)
        unsupported("no dualSrcBlend");
    figure("maxFragmentDualSrcAttachments is %u", gpu.limits.maxFragmentDualSrcAttachments);
    if (gpu.limits.maxFragmentDualSrcAttachments >= 2)
        blend_two_attachments(&gpu);
    gpu_close(&gpu);
}

const Check attachment_checks[] = {
    {"attachment-linear-input", check_linear_input, 20, 1024},
    {"attachment-dual-source", check_dual_source, 20, 1024},
    {0},
};
